//! How contacts fared in the iterative solver.

use super::ContactBatch;
use crate::base::tuning::CONTACT_FREQUENCY_SHARE;
use crate::graph::{VISIBLE_DEFLECTION, allowed_deflection, substeps_for_load};
use crate::math::Dimension;
use crate::math::wide::{Columns, Lanes};
use crate::solver::batches::Rows;
use crate::solver::context::Context;
use crate::solver::review::{CLOSING_SPEED, CONTACT_DEPTH};
use crate::solver::timing::Timing;

impl<D: Dimension, L: Lanes> ContactBatch<D, L> {
    /// Tells each island how its contact fared.
    #[inline(always)]
    pub fn review(&self, zero: L, rows: &Rows<D, L>, context: &Context<D>, timing: &Timing) {
        let edges = &context.layout.contacts[rows.span()];
        let mut strain = self.bounce_strain(zero);
        let [mut load_substeps, mut least_substeps, mut closing, mut rebound] = [zero; 4];
        if timing.adapts {
            [load_substeps, least_substeps] = self.load_substeps(zero, rows, context, timing);
            let depth;
            [depth, closing, rebound] = self.errors(zero, rows, context.settings.length_unit);
            strain = strain.at_least(depth).at_least(self.flat_landing_strain(zero, rows, context));
        }
        // Zero, unless the step has blown up.
        strain += self.total_impulse * 0.0;
        let blow = self.blow_speed(zero) - self.least_bounce_speed;
        let conveying = self.friction.surface_speed_squared();
        for (lane, edge) in edges.iter().enumerate().take(L::COUNT) {
            let review = &context.reviews[edge.island as usize];
            review.strain.raise(strain[lane]);
            review.closing.raise(closing[lane]);
            review.rebound.raise(rebound[lane]);
            review.load_substeps.raise(load_substeps[lane]);
            review.least_substeps.raise(least_substeps[lane]);
            if blow[lane] > 0.0 {
                review.is_struck.raise();
            }
            let is_uneven = (self.dominant[0] | self.dominant[1]) >> lane & 1 == 1;
            let is_active = conveying[lane] > 0.0 || self.restitution[lane] > 1.0 || is_uneven;
            if is_active || rows.is_anchored() && rows.is_driven(lane, timing.last_body_row) {
                review.is_powered.raise();
            }
        }
    }

    /// How deep its points are, how fast they still close, and how fast a blow rebounds, each over how much it may.
    #[inline(always)]
    fn errors(&self, zero: L, rows: &Rows<D, L>, length_unit: f32) -> [L; 3] {
        let velocities = rows.velocities(zero);
        let linear_speed = self.normal.dot(velocities[1].linear - velocities[0].linear);
        let mut depth = zero;
        let mut closing = zero;
        let mut rebound = self.blow_speed(zero);
        for point in self.points.as_ref().iter().take(self.count) {
            let speed = linear_speed + point.jacobian.speed(&velocities);
            depth = depth.at_least(-point.gap);
            closing = closing.at_least(point.gap.if_below(zero, -speed, zero));
            rebound = zero.if_below(point.mass, rebound.at_most(speed), rebound);
        }
        let per_speed = 1.0 / (CLOSING_SPEED * length_unit);
        [depth / (self.tolerance * CONTACT_DEPTH), closing * per_speed, rebound * per_speed]
    }

    /// The speed of an approach that it had to stop.
    #[inline(always)]
    fn blow_speed(&self, zero: L) -> L {
        zero.if_below(self.total_impulse, self.approach_speed, zero)
    }

    /// Infinite for a bounce. Only the direct solver finds its time, and the flight after it.
    #[inline(always)]
    fn bounce_strain(&self, zero: L) -> L {
        let mut speed = zero;
        for &approach in self.approaches.as_ref().iter().take(if self.is_bouncy { self.count } else { 0 }) {
            speed = speed.at_least(approach).at_least(-approach);
        }
        self.least_bounce_speed.if_below(zero.if_below(self.restitution, speed, zero), zero.filled(f32::INFINITY), zero)
    }

    /// Infinite for a face that lands hard and flat, which points that are solved one by one would tip.
    #[inline(always)]
    fn flat_landing_strain(&self, zero: L, rows: &Rows<D, L>, context: &Context<D>) -> L {
        let edges = &context.layout.contacts[rows.span()];
        let mut blow_speed = self.blow_speed(zero);
        for (lane, edge) in edges.iter().enumerate().take(if rows.is_anchored() { 0 } else { L::COUNT }) {
            // Within a pile, the neighbours soon take that turn away.
            if context.layout.islands[edge.island as usize].is_anchored {
                blow_speed[lane] = 0.0;
            }
        }
        let mut least_gap = zero.filled(Self::ABSENT);
        for point in self.points.as_ref().iter().take(self.count) {
            least_gap = least_gap.at_most(point.first_gap);
        }
        let mut level_points = zero;
        for point in self.points.as_ref().iter().take(self.count) {
            level_points += point.first_gap.if_below(least_gap + self.tolerance, zero.filled(1.0), zero);
        }
        let flat_speed = level_points.if_below(zero.filled(D::AXES as f32), zero, blow_speed);
        self.least_bounce_speed.if_below(flat_speed, zero.filled(f32::INFINITY), zero)
    }

    /// The substeps at which it would give way no further than it may, and those at which that would not show.
    #[inline(always)]
    fn load_substeps(&self, zero: L, rows: &Rows<D, L>, context: &Context<D>, timing: &Timing) -> [L; 2] {
        let edges = &context.layout.contacts[rows.span()];
        let mut mass = zero;
        let mut bodies = zero;
        for (lane, edge) in edges.iter().enumerate().take(L::COUNT) {
            let island = &context.layout.islands[edge.island as usize];
            mass[lane] = island.mass;
            bodies[lane] = island.bodies.len() as u32 as f32;
        }
        let mut load = zero;
        for point in self.points.as_ref().iter().take(self.count) {
            load += point.impulse;
        }
        // After a step of the direct solver the springs start slack, and would hide the load that it found.
        load = load.at_least(self.first_impulse) * timing.inverse_h;
        // A blow is over before more substeps could help, so no more than the island's weight counts.
        let acceleration = load.at_most(mass * timing.gravity) * self.linear_inverse_mass;
        let storeys = (acceleration * (0.5 / timing.gravity)).at_most(bodies);
        let deflection = allowed_deflection(storeys, self.tolerance, self.thickness);
        let share = CONTACT_FREQUENCY_SHARE * if rows.is_anchored() { 2.0 } else { 1.0 };
        let visible = zero.filled(VISIBLE_DEFLECTION * context.settings.length_unit);
        [
            substeps_for_load(acceleration, deflection, share, context.dt),
            substeps_for_load(acceleration, visible, share, context.dt),
        ]
    }
}
