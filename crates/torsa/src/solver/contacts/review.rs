//! What the loads on swept contacts call for.

use super::ContactBatch;
use crate::graph::{ContactLoad, max_storeys};
use crate::math::Dimension;
use crate::math::wide::Lanes;
use crate::solver::batches::Rows;
use crate::solver::context::Context;
use crate::solver::timing::Timing;

impl<D: Dimension, L: Lanes> ContactBatch<D, L> {
    /// Tells each island how its contact fared.
    #[inline(always)]
    pub fn review(&self, zero: L, rows: &Rows<D, L>, context: &Context<D>, timing: &Timing) {
        let edges = &context.layout.contacts[rows.span()];
        let force = self.load(zero) * timing.inverse_h;
        let mut load = ContactLoad {
            force: force.at_least(self.first_impulse * timing.inverse_h),
            inverse_mass: self.linear_inverse_mass,
            thickness: self.thickness,
            steady_force: zero,
            max_storeys: zero,
            is_face: self.is_face(zero),
            is_anchored: rows.is_anchored(),
        };
        let (mut counts, mut heights) = (zero, zero);
        for (lane, edge) in edges.iter().enumerate().take(L::COUNT) {
            let island = &context.layout.islands[context.island_of(edge)];
            load.steady_force[lane] = island.steady_force;
            (counts[lane], heights[lane]) = (island.bodies.len() as u32 as f32, island.height());
        }
        load.max_storeys = max_storeys(counts, heights, self.thickness);
        let [substeps, least_substeps] = load.substeps(context.settings, context.dt);
        let blow = zero.if_below(self.total_impulse, self.approach_speed, zero) - self.least_bounce_speed;
        for (lane, edge) in edges.iter().enumerate().take(L::COUNT) {
            context.reviews[context.island_of(edge)].note_load(
                [substeps[lane], least_substeps[lane]],
                force[lane],
                blow[lane] > 0.0,
            );
        }
    }
}
