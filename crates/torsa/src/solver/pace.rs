//! How many substeps an island takes.
//!
//! A constraint is a spring whose frequency ω is a share of the substep rate, so under a force F it gives way by
//! F (1/m₁ + 1/m₂) / ω². An island whose load would make that show takes more substeps, and so becomes stiffer.

use std::f32::consts::TAU;

use crate::body::Body;
use crate::math::{Dimension, Linear, invert_or_zero};
use crate::roster::PairId;
use crate::settings::{Settings, SpinSubsteps};
use crate::tuning::{CONTACT_FREQUENCY_SHARE, CONTACT_SAG, MAX_LOAD_SUBSTEPS, MAX_SAG_SHARE, SUBSTEP_BUDGET, SUBSTEPS};
use crate::wide::Lanes;
use crate::world::World;

/// The substeps at which a constraint with this acceleration, F (1/m₁ + 1/m₂), gives way by `sag`.
#[inline]
pub fn needed(acceleration: f32, sag: f32, frequency_share: f32, dt: f32) -> f32 {
    (acceleration / sag).sqrt() * dt / (TAU * frequency_share)
}

/// How far a contact may give way under a column of `storeys` bodies.
///
/// A column of n bodies of width s buckles unless ω² > 1.3 g n³ / s (Greenhill 1881). This leaves a factor of two.
#[inline(always)]
pub fn sag_under<L: Lanes>(storeys: L, tolerance: L, thickness: L) -> L {
    let share = (storeys.filled(1.5) / (storeys * storeys)).at_most(storeys.filled(MAX_SAG_SHARE));
    (tolerance * CONTACT_SAG).at_most(thickness * share)
}

/// For a body's load and its spin.
#[inline]
pub fn wanted<D: Dimension>(body: &Body<D>, settings: &Settings<D>, dt: f32) -> u32 {
    let for_spin = settings.spin_substeps.count(body.velocity.angular.length(), dt);
    if for_spin <= SUBSTEPS && body.pace <= SUBSTEPS as f32 {
        return SUBSTEPS;
    }
    for_spin.max((body.pace.ceil() as u32).min(MAX_LOAD_SUBSTEPS)).next_power_of_two()
}

/// A large island gets less than it wants, so that no pile can stall a game.
pub fn granted<D: Dimension>(wanted: u32, constraints: usize, settings: &Settings<D>) -> u32 {
    let affordable = 1 << (SUBSTEP_BUDGET / constraints.max(1)).max(1).ilog2();
    let limit = if settings.spin_substeps == SpinSubsteps::Precise { u32::MAX } else { affordable };
    settings.substeps.unwrap_or(wanted.min(limit).max(SUBSTEPS))
}

impl<D: Dimension> World<D> {
    /// A new contact has no load to measure yet. It is taken to bear a few bodies, or the heavier of its two.
    pub(crate) fn anticipate_load(&mut self, id: PairId) {
        let (pair, unit) = (&self.pairs[id], self.settings.length_unit);
        let [a, b] = pair.bodies.map(|id| self.bodies[id].mass.inverse_mass);
        let ratio = a.max(b) * invert_or_zero(a.min(b));
        let acceleration = self.settings.gravity.length().min(9.81 * unit) * (1.5 * ratio).max(8.0);
        let sag = (CONTACT_SAG * pair.tolerance).min(MAX_SAG_SHARE * pair.thickness);
        let pace = needed(acceleration, sag, CONTACT_FREQUENCY_SHARE, self.dt).min(MAX_LOAD_SUBSTEPS as f32);
        let body = &mut self.bodies[pair.bodies[1]];
        body.pace = body.pace.max(pace);
    }

    pub(super) fn update_paces(&mut self) {
        if self.settings.substeps.is_some() {
            return;
        }
        let hurried = &mut self.tally.hurried;
        hurried.sort_unstable();
        for island in &self.plan.islands {
            let first = hurried.partition_point(|entry| (entry.0 as usize) < island.bodies.start);
            let own = hurried[first..].iter().take_while(|entry| (entry.0 as usize) < island.bodies.end);
            let wanted = own.map(|entry| entry.1).max().unwrap_or(SUBSTEPS);
            self.plan.is_stale |= granted(wanted, island.constraints, &self.settings) != island.substeps;
        }
        hurried.clear();
    }
}
