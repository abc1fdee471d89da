//! What the loads on swept joints call for.

use super::JointBatch;
use crate::graph::substeps_for_joint;
use crate::math::Dimension;
use crate::math::wide::{Columns, Lanes};
use crate::solver::batches::Rows;
use crate::solver::context::Context;
use crate::solver::timing::Timing;

impl<D: Dimension, L: Lanes> JointBatch<D, L> {
    /// Reports each joint's load to the review of its island.
    #[inline(always)]
    pub fn review(&self, zero: L, rows: &Rows<D, L>, context: &Context<D>, timing: &Timing) {
        let impulse = self.impulse(zero).linear;
        let force = impulse.dot(impulse).square_root() * timing.inverse_h;
        let edges = &context.layout.joints[rows.span()];
        let (inverse_mass, steady_force) = (self.linear_inverse_mass(zero), Self::steady_forces(zero, rows, context));
        let [whole, steady] =
            substeps_for_joint(force, steady_force, inverse_mass, context.settings.length_unit, context.dt);
        for (lane, edge) in edges.iter().enumerate().take(L::COUNT) {
            context.reviews[context.island_of(edge)].note_load([whole[lane], steady[lane]], force[lane], false);
        }
    }

    /// The sum of the two bodies' inverse masses, in 1/kg, along the axis where that is greatest.
    #[inline(always)]
    pub(super) fn linear_inverse_mass(&self, zero: L) -> L {
        let mut most = zero;
        for axis in 0..D::AXES {
            most = most.max(self.inverse_masses.linear[0][axis] + self.inverse_masses.linear[1][axis]);
        }
        most
    }

    #[inline(always)]
    fn steady_forces(zero: L, rows: &Rows<D, L>, context: &Context<D>) -> L {
        let mut forces = zero;
        for (lane, edge) in context.layout.joints[rows.span()].iter().enumerate().take(L::COUNT) {
            forces[lane] = context.layout.islands[context.island_of(edge)].steady_force;
        }
        forces
    }
}
