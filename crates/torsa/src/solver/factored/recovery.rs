//! Undoing overlap and joint error by moving the bodies, which leaves them no speed. Substeps only keep those from
//! growing.
//!
//! The displacement is solved for as a velocity that lasts one second.

use super::linkage::Linkage;
use crate::base::tuning::{MAX_PUSH_SPEED, SUBSTEP_ANGLE};
use crate::math::Dimension;
use crate::math::wide::{Columns, Motion, Real, in_lanes};
use crate::solver::context::Context;

/// Overlap or joint error under this many touch distances is left as it is.
pub const SLOP: f32 = 0.25;
/// The slop for the joints of a set that has a loop. Their locks may be redundant only while they are met, and
/// otherwise brake the loop.
const LOOP_SLOP: f32 = 0.005;

impl<D: Dimension, L: Real> Linkage<D, L> {
    /// The worst violation of a lock or a limit after the move that is being tried, in m.
    fn violation(&self) -> L {
        in_lanes!(self.zero, {
            let mut worst = self.zero;
            for error in &self.errors {
                worst = error.violation(&self.scales).max(worst);
            }
            worst
        })
    }

    /// Ends the preparation of a step. Where a joint is open, or `is_overlapping` holds, `solve` is given that mask and
    /// finds the displacement. Returns the fraction of it that was made, if there was any.
    pub(super) fn recover(
        &mut self,
        context: &Context<D>,
        is_overlapping: L,
        solve: impl FnOnce(&mut Self, L),
    ) -> Option<L> {
        let (zero, violation) = (self.zero, self.violation());
        let slop = zero.splat(if self.has_loops { LOOP_SLOP } else { SLOP } * self.scales.touch_distance());
        let mask = slop.is_below(violation).max(is_overlapping);
        if !mask.any() {
            return None;
        }
        in_lanes!(zero, {
            for node in &mut self.nodes {
                node.saved_velocity = std::mem::replace(&mut node.velocity, Motion::zeroed(zero));
            }
            for row in &mut self.system.rows {
                row.speed = zero;
            }
        });
        solve(self, mask);
        Some(in_lanes!(zero, {
            let farthest = (violation * 0.5).max(zero.splat(MAX_PUSH_SPEED * self.scales.length_unit * context.dt));
            let mut excess = zero.splat(1.0);
            for Motion { linear, angular } in self.nodes.iter().map(|node| &node.velocity) {
                excess = (linear.length() / farthest).max(excess);
                excess = (angular.length() * (1.0 / SUBSTEP_ANGLE)).max(excess);
            }
            // Joints that cannot all be met, as in a chain that is too short, would have their bodies flung to and fro.
            let mut fraction = mask / excess;
            let allowed = violation.max(is_overlapping.select(zero.splat(SLOP * self.scales.touch_distance()), slop));
            for retreat in [0.25, 0.0, 0.0] {
                for node in &mut self.nodes {
                    node.displace(node.velocity * fraction);
                }
                self.measure_joints(context);
                let is_worse = allowed.is_below(self.violation()) * fraction;
                if !is_worse.any() {
                    break;
                }
                fraction = is_worse.select(fraction * retreat, fraction);
            }
            for node in &mut self.nodes {
                (node.now, node.velocity) = (node.ahead, node.saved_velocity);
                node.find_inertia();
            }
            self.place_joints(context);
            fraction
        }))
    }
}
