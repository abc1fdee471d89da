//! Taking back the energy that an island gains when its links whip faster than a substep can follow, or when the
//! solve of a bounce is cut short.
//!
//! RATTLE's energy swings about the true one. Taking back every rise would drain a pendulum, so what is taken is only
//! what stands too far above the lowest energy so far.

use super::{DirectSolver, Problem};
use crate::math::{Dimension, Spatial};
use crate::model::Body;
use crate::solver::context::{Context, Outcome};
use crate::solver::energy::{EnergyAudit, Slowing};

/// A sum over an island's bodies.
#[derive(Default)]
pub struct EnergyExcess<D: Dimension> {
    audit: EnergyAudit<D>,
    /// J, from earlier steps.
    carried: f32,
}

impl<D: Dimension> EnergyExcess<D> {
    #[inline]
    pub fn add(&mut self, context: &Context<D>, body: &Body<D>, (motion, rotation, velocity): Outcome<D>) {
        self.audit.add(context, body, motion, rotation, velocity);
        self.carried += body.links.as_ref().filter(|_| body.was_solved_directly).map_or(0.0, |it| it.excess_energy);
    }

    /// What takes back as much as is too much, and how far the energy is then left above its lowest.
    pub fn limit(&self, is_anchored: bool) -> (Option<Slowing<D>>, f32) {
        let allowance = self.audit.allowance;
        let excess = (self.carried + self.audit.gain()).max(0.0);
        ((excess > allowance).then(|| self.audit.slowing(excess - allowance, is_anchored)), excess.min(allowance))
    }
}

impl<D: Dimension> DirectSolver<D> {
    /// Returns each jointed body's share of what is left.
    pub(super) fn take_back_gain(&mut self, island: &Problem<D>) -> f32 {
        let excess = if self.is_powered(island) { 0.0 } else { self.limit_excess(island) };
        let jointed = island.ids.iter().filter(|&&id| island.body(id).links.is_some()).count();
        excess / jointed.max(1) as f32
    }

    fn is_powered(&self, island: &Problem<D>) -> bool {
        island.has_fields
            || self.bodies[island.ids.len()..].iter().any(|immovable| immovable.velocity != Spatial::ZERO)
            || self.contacts.iter().any(|contact| contact.does_work())
            || self
                .joints
                .iter()
                .any(|joint| island.joint(joint.id).rows.iter().any(|row| row.role.does_work(row.speed)))
    }

    /// Returns how far the energy is left above its lowest.
    fn limit_excess(&mut self, island: &Problem<D>) -> f32 {
        let (own, immovables) = self.bodies.split_at_mut(island.ids.len());
        let is_grounded = self.joints.iter().any(|joint| island.joint(joint.id).is_grounded());
        let mut excess = EnergyExcess::default();
        for state in own.iter() {
            // Undoing an overlap may lift a body, and that is no fault.
            let outcome = (state.now.motion - state.recovery, state.now.rotation, state.velocity);
            excess.add(island.context, island.body(state.id), outcome);
        }
        let (slowing, left) = excess.limit(!immovables.is_empty() || is_grounded);
        if let Some(slowing) = slowing {
            own.iter_mut().for_each(|state| state.velocity = slowing.applied_to(state.velocity));
        }
        left
    }
}
