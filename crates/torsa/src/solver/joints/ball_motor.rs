//! The three rows of a ball joint's motor, solved as one block.
//!
//! A limb turns far more easily about its length than across it. Rows that were solved or limited one by one would
//! spill the torque that lifts it into that light axis, and it would chatter.

use super::joint_row::WideJointRow;
use crate::base::tuning::SERVO_FRACTION;
use crate::math::Dimension;
use crate::math::wide::{Columns, Lanes, Motion, Vector};
use crate::model::Role;
use crate::solver::factors::Factors;
use crate::solver::jacobian::InverseMasses;
use crate::solver::timing::Timing;

/// The number of Newton steps towards the torque limit, after which the impulse is clamped.
const ITERATIONS: usize = 4;

/// Finds the impulse λ within the limit that leaves the least energy of slip: (K + μ) λ = b, with μ ≥ 0 from Newton's
/// method on 1 / |λ| (Moré and Sorensen 1983). `rows` starts with the motor's three rows.
#[inline(always)]
pub fn drive_ball<D: Dimension, L: Lanes>(
    zero: L,
    rows: &mut [WideJointRow<D, L>],
    inverse_masses: &InverseMasses<D, L>,
    velocities: &mut [Motion<D, L>; 2],
    timing: &Timing,
) {
    let blank = Vector::<D, L>::repeat(zero);
    let (mut columns, mut error, mut wanted, mut unheld) = ([blank; 3], blank, blank, blank);
    for i in 0..D::AXES {
        error[i] = rows[i].error;
        wanted[i] = rows[i].speed;
        unheld[i] = rows[i].speed_at(velocities);
        for j in 0..D::AXES {
            columns[i][j] = inverse_masses.linear_coupling(rows[i].direction, rows[j].direction)
                + rows[i].jacobian.coupling(&rows[j].jacobian);
            unheld[i] -= columns[i][j] * rows[j].impulse;
        }
    }
    // A direction that locks have taken has only rounding error left, so it is dropped.
    let floors = [(columns[0][0] + columns[1][1] + columns[2][D::AXES - 1]) * (2.0 * f32::EPSILON); 3];
    let mut factors = Factors::<D, L>::of::<true>(zero, columns, floors);
    let limit = rows[0].max_impulse;
    if rows[0].role == Role::Servo {
        // A servo goes no faster than half its torque can brake. At a rate r, braking takes the torque r² |K⁻¹ error| /
        // 2.
        let moment = factors.solve(error);
        let braking = (limit * timing.inverse_h * moment.dot(moment).square_root().inverse_or_zero()).square_root();
        wanted = -error * braking.min(zero.splat(SERVO_FRACTION * timing.inverse_h));
    }
    let mut impulse = factors.solve(wanted - unheld);
    for _ in 0..ITERATIONS {
        let square = impulse.dot(impulse);
        let excess = (square.square_root() * limit.inverse_or_zero() - 1.0).max(zero);
        let shift = excess * (square * impulse.dot(factors.solve(impulse)).inverse_or_zero());
        for i in 0..D::AXES {
            columns[i][i] += shift;
        }
        factors = Factors::of::<true>(zero, columns, floors);
        impulse = factors.solve(wanted - unheld);
    }
    impulse = impulse.clamp_length_to(limit);
    for i in 0..D::AXES {
        rows[i].set_impulse(impulse[i], inverse_masses, velocities);
    }
}
