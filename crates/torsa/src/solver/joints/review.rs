//! What the loads on swept joints call for.

use super::JointBatch;
use crate::graph::substeps_for_joint;
use crate::math::Dimension;
use crate::math::wide::{Columns, Lanes};
use crate::solver::batches::Rows;
use crate::solver::context::Context;
use crate::solver::jacobian::AngularJacobian;
use crate::solver::timing::Timing;

impl<D: Dimension, L: Lanes> JointBatch<D, L> {
    /// Tells each island how its joint fared.
    #[inline(always)]
    pub fn review(&self, zero: L, rows: &Rows<D, L>, context: &Context<D>, timing: &Timing) {
        let impulse = self.impulse(zero).linear;
        let force = impulse.dot(impulse).square_root() * timing.inverse_h;
        let edges = &context.layout.joints[rows.span()];
        let (inverse_mass, steady_force) = (self.linear_inverse_mass(zero), Self::steady_forces(zero, rows, context));
        let (tipping, unit) = (self.tipping(zero), context.settings.length_unit);
        let whole = substeps_for_joint(force * inverse_mass, force * tipping, unit, context.dt);
        let steady = whole * (steady_force * force.inverse_or_zero()).at_most(zero.filled(1.0)).square_root();
        for (lane, edge) in edges.iter().enumerate().take(L::COUNT) {
            context.reviews[edge.island as usize].note_load([whole[lane], steady[lane]], force[lane], false);
        }
    }

    /// 1/kg, of its two bodies together.
    #[inline(always)]
    fn linear_inverse_mass(&self, zero: L) -> L {
        let mut most = zero;
        for axis in 0..D::AXES {
            most = most.at_least(self.inverse_masses.linear[0][axis] + self.inverse_masses.linear[1][axis]);
        }
        most
    }

    #[inline(always)]
    fn steady_forces(zero: L, rows: &Rows<D, L>, context: &Context<D>) -> L {
        let mut forces = zero;
        for (lane, edge) in context.layout.joints[rows.span()].iter().enumerate().take(L::COUNT) {
            forces[lane] = context.steady_force_of(edge.island);
        }
        forces
    }

    /// 1/(kg m). A force F at the anchors makes a body rock about its centre of mass at up to ω² = F |arm| / I.
    #[inline(always)]
    fn tipping(&self, zero: L) -> L {
        let mut most = zero;
        for axis in 0..D::AXES {
            for spin in
                AngularJacobian::along(Columns::unit(zero, axis), self.point_constraint.arms, &self.inverse_masses)
                    .spins
            {
                most = most.at_least(spin.dot(spin));
            }
        }
        most.square_root()
    }
}
