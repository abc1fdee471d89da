//! Taking back the energy that an island gains when its links whip faster than a substep can follow, or when the
//! solve of a bounce is cut short.
//!
//! RATTLE's energy swings about the true one. Taking back every rise would drain a pendulum, so what is taken is only
//! what stands too far above the lowest energy so far.

use super::{DirectSolver, Problem};
use crate::math::{Dimension, Spatial};
use crate::solver::energy::EnergyAudit;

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
            || self.contacts.iter().any(|contact| contact.is_conveyor())
            || self
                .joints
                .iter()
                .any(|joint| island.joint(joint.id).rows.iter().any(|row| row.role.does_work(row.speed)))
    }

    /// Returns how far the energy is left above its lowest.
    fn limit_excess(&mut self, island: &Problem<D>) -> f32 {
        let (own, immovables) = self.bodies.split_at_mut(island.ids.len());
        let mut audit = EnergyAudit::default();
        let mut excess = 0.0;
        for state in own.iter() {
            let body = island.body(state.id);
            // Undoing an overlap may lift a body, and that is no fault.
            audit.add(island.context, body, state.now.motion - state.recovery, state.now.rotation, state.velocity);
            excess += body.links.as_ref().filter(|_| body.was_solved_directly).map_or(0.0, |links| links.excess_energy);
        }
        excess = (excess + audit.gain()).max(0.0);
        if excess > audit.allowance {
            let slowing = audit.slowing(excess - audit.allowance, !immovables.is_empty());
            own.iter_mut().for_each(|state| state.velocity = slowing.applied_to(state.velocity));
        }
        excess.min(audit.allowance)
    }
}
