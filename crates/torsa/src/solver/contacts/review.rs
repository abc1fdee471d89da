//! What the loads on swept contacts call for.

use super::ContactBatch;
use crate::contacts::ABSENT_SEPARATION;
use crate::graph::{ContactLoad, max_storeys};
use crate::math::Dimension;
use crate::math::wide::Lanes;
use crate::solver::batches::Rows;
use crate::solver::context::Context;
use crate::solver::directory::Directory;
use crate::solver::timing::Timing;

impl<D: Dimension, L: Lanes> ContactBatch<D, L> {
    /// Reports each contact's load to the review of its island.
    #[inline(always)]
    pub fn review(&self, zero: L, rows: &Rows<D, L>, directory: &Directory, context: &Context<D>, timing: &Timing) {
        let island_at = |lane| directory.island_at(rows.second_row(lane));
        let lanes = 0..rows.span().len().min(L::COUNT);
        let force = self.load(zero) * timing.inverse_h;
        let mut load = ContactLoad {
            force: force.max(self.first_impulse * timing.inverse_h),
            inverse_mass: self.linear_inverse_mass,
            thickness: self.thickness,
            steady_force: zero,
            max_storeys: zero,
            is_face: self.is_face(zero),
            is_anchored: rows.is_anchored(),
        };
        let (mut counts, mut heights) = (zero, zero);
        if let Some(island) = directory.only_island().map(|island| &context.layout.islands[island]) {
            load.steady_force = zero.splat(island.steady_force);
            (counts, heights) = (zero.splat(island.bodies.len() as u32 as f32), zero.splat(island.height()));
        } else {
            for lane in lanes.clone() {
                let island = &context.layout.islands[island_at(lane)];
                load.steady_force[lane] = island.steady_force;
                (counts[lane], heights[lane]) = (island.bodies.len() as u32 as f32, island.height());
            }
        }
        load.max_storeys = max_storeys(counts, heights, self.thickness);
        let [substeps, least_substeps] = load.substeps(context.settings, context.dt);
        let impact = zero.select_lt(self.total_impulse, self.approach_speed, zero) - self.restitution_threshold;
        if let Some(island) = directory.only_island() {
            let is_used = self.points[0].first_separation.is_below(zero.splat(ABSENT_SEPARATION));
            let substeps = [is_used.select(substeps, zero).greatest(), is_used.select(least_substeps, zero).greatest()];
            return context.reviews[island].note_load(substeps, force.greatest(), is_used.select(impact, zero).any());
        }
        for lane in lanes {
            context.reviews[island_at(lane)].note_load(
                [substeps[lane], least_substeps[lane]],
                force[lane],
                impact[lane] > 0.0,
            );
        }
    }
}
