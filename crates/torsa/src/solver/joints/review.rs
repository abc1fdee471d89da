//! How joints fared in the iterative solver, and which of them break.

use super::JointBatch;
use crate::base::JointId;
use crate::base::tuning::{JOINT_FREQUENCY_SHARE, JOINT_TIPPING_ANGLE};
use crate::graph::{Edge, JOINT_DEFLECTION, substeps_for_load};
use crate::math::wide::{Columns, Lanes};
use crate::math::{Dimension, Spatial};
use crate::model::Role;
use crate::solver::batches::Rows;
use crate::solver::context::Context;
use crate::solver::jacobian::AngularJacobian;
use crate::solver::review::{JOINT_GAP, JOINT_SKEW};
use crate::solver::timing::Timing;

impl<D: Dimension, L: Lanes> JointBatch<D, L> {
    /// The mean force and torque over the step, if they are more than a joint can bear.
    fn overload(&self, lane: usize, id: JointId, context: &Context<D>) -> Option<Spatial<D>> {
        let joint = context.joints.get(id);
        let total = Spatial::<D>::new(self.total_impulse.linear.lane(lane), self.total_impulse.angular.lane(lane));
        let mean = total * (1.0 / context.dt) + Spatial::ZERO;
        (!joint.is_broken && joint.options.overload(mean) > 1.0).then_some(mean)
    }

    /// Returns whether there were any.
    pub fn break_overloaded(&self, edges: &[Edge<JointId>], context: &mut Context<D>) -> bool {
        let mut any = false;
        for (lane, edge) in edges.iter().enumerate().take(if self.is_breakable { L::COUNT } else { 0 }) {
            if let Some(reaction) = self.overload(lane, edge.constraint, context)
                && !context.is_solved(edge.island)
            {
                context.break_joint(edge.constraint, reaction);
                any = true;
            }
        }
        any
    }

    /// Tells each island how its joint fared.
    #[inline(always)]
    pub fn review(&self, zero: L, rows: &Rows<D, L>, context: &Context<D>, timing: &Timing) {
        let edges = &context.layout.joints[rows.span()];
        let unit = context.settings.length_unit;
        let impulse = self.impulse(zero).linear;
        let force = impulse.dot(impulse).square_root() * timing.inverse_h;
        let mut linear_inverse_mass = zero;
        for axis in 0..D::AXES {
            linear_inverse_mass =
                linear_inverse_mass.at_least(self.inverse_masses.linear[0][axis] + self.inverse_masses.linear[1][axis]);
        }
        let for_deflection = substeps_for_load(
            force * linear_inverse_mass,
            zero.filled(JOINT_DEFLECTION * unit),
            JOINT_FREQUENCY_SHARE,
            context.dt,
        );
        let for_tipping = (force * self.tipping(zero)).square_root() * (context.dt / JOINT_TIPPING_ANGLE);
        let load_substeps = for_deflection.at_least(for_tipping);
        // The last term is zero, unless the step has blown up.
        let strain = self.error_share(zero, unit) + force * 0.0;
        for (lane, edge) in edges.iter().enumerate().take(L::COUNT) {
            let review = &context.reviews[edge.island as usize];
            review.load_substeps.raise(load_substeps[lane]);
            review.joint_substeps.raise(load_substeps[lane]);
            review.strain.raise(strain[lane]);
            let does_work = self.rows.iter().any(|row| row.role.does_work(row.speed[lane]));
            if does_work || rows.is_driven(lane, timing.last_body_row) {
                review.is_powered.raise();
            }
            if self.is_breakable && self.overload(lane, edge.constraint, context).is_some() {
                review.strain.raise(f32::INFINITY);
            }
        }
    }

    /// How far its worst lock or limit is off, over how far one may be.
    #[inline(always)]
    fn error_share(&self, zero: L, length_unit: f32) -> L {
        let per_gap = 1.0 / (JOINT_GAP * length_unit);
        let mut worst = if self.has_point_constraint {
            self.point_constraint.error.dot(self.point_constraint.error).square_root() * per_gap
        } else {
            zero
        };
        for row in &self.rows {
            let error = match row.role {
                Role::Lock => row.error.at_least(-row.error),
                Role::Lower if row.upper_source.is_some() => (-row.error).at_least(row.upper_error),
                Role::Lower => -row.error,
                Role::Upper => row.error,
                Role::Spring | Role::SoftLimits | Role::Motor | Role::Servo => continue,
            };
            worst = worst.at_least(error * if row.coordinate.is_angular() { 1.0 / JOINT_SKEW } else { per_gap });
        }
        worst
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
