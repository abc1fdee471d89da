//! Bounces of swept contacts, one pair of bodies at a time.
//!
//! A contact that will close τ into the coming substep, at a speed u, is given the impulse (1 + e) m u. That keeps the
//! energy of an elastic pair exactly, in whatever order the pairs come. The change Δv is given at the start of the
//! substep, with a shift of -τ Δv, which leads to the same place. A contact that the sweeps for bounces have not
//! reached is ignored by the others, and bounces in the next substep with a negative τ. One that has bounced in this
//! step and still overlaps is not ignored: it is in a pile whose bounces have no end, and which would sink into itself.

use super::ContactBatch;
use crate::math::wide::{Columns, Lanes, Motion};
use crate::math::{Dimension, Few};
use crate::solver::batches::Rows;
use crate::solver::jacobian::AngularJacobian;
use crate::solver::timing::Timing;

/// A contact bounces only while its load is under this fraction of the impulse that would stop it.
const MAX_LOAD_FRACTION: f32 = 0.1;
impl<D: Dimension, L: Lanes> ContactBatch<D, L> {
    /// 1 where a point that approaches at this speed is on its way to a bounce, and elsewhere 0.
    #[inline(always)]
    pub(super) fn is_incoming(&self, zero: L, approach: L, mass: L, load: L) -> L {
        let is_unloaded = load.select_lt(mass * approach * MAX_LOAD_FRACTION, zero.splat(1.0), zero);
        self.restitution_threshold.select_lt(approach, zero.select_lt(self.restitution, is_unloaded, zero), zero)
    }

    /// Bounces the contacts that are due, and returns whether any lane did. `elapsed` is the time at which the substep
    /// begins.
    #[inline(always)]
    pub fn apply_restitution(&mut self, zero: L, rows: &mut Rows<D, L>, timing: &Timing, elapsed: f32) -> bool {
        if !self.is_bouncy {
            return false;
        }
        let before = rows.velocities(zero);
        let linear_speed = self.normal.dot(before[1].linear - before[0].linear);
        let mut approaches: D::Points<L> = Few::all(zero);
        let mut fastest = zero;
        for (index, point) in self.points.as_ref().iter().enumerate().take(self.count) {
            approaches[index] = zero.select_lt(point.mass, -linear_speed - point.jacobian.speed(&before), zero);
            fastest = fastest.max(approaches[index]);
        }
        if !self.restitution_threshold.any_below(fastest) {
            return false;
        }

        let mut motions = rows.motions(zero);
        let opening = self.normal.dot(motions[1].linear - motions[0].linear);
        let (load, never) = (self.load(zero), zero.splat(f32::MAX));
        let mut times: D::Points<L> = Few::all(never);
        let (mut separations, mut is_any_due) = (approaches, zero);
        let mut are_due: D::Points<L> = Few::all(zero);
        for (index, point) in self.points.as_ref().iter().enumerate().take(self.count) {
            separations[index] = point.first_separation + opening + point.jacobian.speed(&motions);
            let is_incoming = self.is_incoming(zero, approaches[index], point.mass, load);
            let reach = (approaches[index] + self.closing_acceleration * (0.5 * timing.h)) * timing.h + self.tolerance;
            are_due[index] = separations[index].select_lt(reach, is_incoming, zero);
            is_any_due += are_due[index];
        }
        if !is_any_due.any() {
            return false;
        }

        let mut time = never;
        for index in (0..D::MANIFOLD_POINTS).take(self.count) {
            let (approach, separation) = (approaches[index], separations[index]);
            let arrival = (approach * approach + self.closing_acceleration * separation * 2.0).max(zero).square_root();
            let own = (separation * 2.0 / (approach + arrival)).min(zero.splat(timing.h)).max(zero.splat(-timing.dt));
            times[index] = are_due[index].select(own, never);
            time = time.min(times[index]);
        }

        // Points that strike together do so at their middle, so that a face that lands flat leaves flat.
        let (mut jacobian, mut count) = (AngularJacobian::<D, L>::zeroed(zero), zero);
        for (index, point) in self.points.as_ref().iter().enumerate().take(self.count) {
            let is_together =
                ((times[index] - time) * approaches[index]).select_lt(self.tolerance, zero.splat(1.0), zero);
            let weight = times[index].select_lt(never, is_together, zero);
            jacobian.subtract(&point.jacobian, -weight);
            count += weight;
        }
        jacobian.scale(count.inverse_or_zero());
        let time = zero.select_lt(count, time, zero);
        let speed = self.closing_acceleration * time - linear_speed - jacobian.speed(&before);
        let mass = (self.linear_inverse_mass + jacobian.coupling(&jacobian)).inverse_or_zero();
        let impulse = zero.select_lt(count, (speed * mass * (self.restitution + 1.0)).max(zero), zero);
        let mut velocities = before;
        jacobian.push(impulse, &mut velocities);
        self.inverse_masses.push(self.normal * impulse, &mut velocities);
        self.friction.solve_for_bounce(impulse, &self.inverse_masses, &mut velocities);
        for side in 0..2 {
            let Motion { linear, angular } = &mut motions[side];
            *linear += (before[side].linear - velocities[side].linear) * time;
            *angular += (before[side].angular - velocities[side].angular) * time;
        }
        rows.set_velocities(velocities);
        rows.set_motions(motions);
        self.total_impulse += impulse;
        self.approach_speed =
            zero.select_lt(count, self.bounce_time.select_lt(zero, speed, self.approach_speed), self.approach_speed);
        self.bounce_time = zero.select_lt(count, (time + elapsed).max(zero), self.bounce_time);
        true
    }
}
