//! The springs and the motors of factored joints.

use std::ops::Range;

use glam::{DMat3, DVec3};

use super::joint::JointError;
use super::row::{Bound, Row, Stage};
use super::scales::{Rigidity, Scales};
use super::system::System;
use crate::base::tuning::SERVO_FRACTION;
use crate::math::Dimension;
use crate::model::{Coordinate, JointRow, Role};

/// No motor's impulse is more than would give its whole island this speed, in m/s or rad/s. So a motor with no force
/// limit of its own still yields to a stop.
const MOTOR_SPEED_CEILING: f64 = 1e4;
/// The fraction of a substep for which motors act in a bounce. Only a motor with next to no limit then counts.
const IMPACT_FRACTION: f32 = 1e-3;

/// Sets a spring's law. Over a time t it adds λ = -t (k (C + θ h v) + c v), with v the speed after it. θ is near 0 for
/// a soft spring, which then keeps its energy, and near 1 for one that is too stiff for the substep, which then stays
/// stable.
pub fn ask_spring<D: Dimension>(
    stage: Stage,
    h: f32,
    model: &JointRow,
    error: f32,
    inverse_mass: f64,
    row: &mut Row<D>,
) {
    let time = f64::from(if let Stage::Settle { extra, .. } = stage { extra } else { stage.span() });
    let (h, rate) = (f64::from(h), f64::from(model.speed));
    let stiffness = f64::from(model.stiffness) + rate * rate / inverse_mass;
    let square = stiffness * inverse_mass * h * h;
    let damping = f64::from(model.damping) + 2.0 * f64::from(model.damping_ratio) * rate / inverse_mass;
    let damping = damping + stiffness * h * square / (square + 1.0);
    let (error, bound) = match model.slack {
        _ if !(time * damping > 0.0 && inverse_mass > 0.0) => return row.hold(),
        _ if model.role == Role::Spring => (error, Bound::None),
        [lower, _] if error < lower => (error - lower, Bound::Between(row.applied, f64::INFINITY)),
        [_, upper] if error > upper => (error - upper, Bound::Between(f64::NEG_INFINITY, row.applied)),
        _ => return row.hold(),
    };
    row.ask_rigid((f64::from(error) * stiffness / damping) as f32, time * damping, bound);
    row.preload = row.applied;
}

/// Sets a motor's law. `models` and `errors` start at the row `first`. The first row of a ball motor sets all three.
pub fn ask_motor<D: Dimension>(
    stage: Stage,
    scales: &Scales,
    models: &[JointRow],
    errors: &[JointError],
    (first, locks): (usize, Range<usize>),
    system: &mut System<D>,
) {
    let count = match models[0].coordinate {
        Coordinate::Aim(0) => 3,
        Coordinate::Aim(_) => return,
        _ => 1,
    };
    let rows = first..first + count;
    let mut wanted = DVec3::ZERO;
    if stage == Stage::Impact {
        system.rows[rows.clone()].iter().enumerate().for_each(|(axis, row)| wanted[axis] = row.speed.into());
    } else if models[0].role == Role::Motor {
        (0..count).for_each(|axis| wanted[axis] = models[axis].speed.into());
    } else {
        (0..count).for_each(|axis| wanted[axis] = (-errors[axis].now).into());
        let inverse_mass = system.inverse_mass_within(rows.clone(), locks);
        let rate = braking_rate(wanted, inverse_mass, models[0].max_force).min((SERVO_FRACTION / scales.h).into());
        wanted = (wanted * rate).clamp_length_max(models[0].speed.into());
    }
    let duration = if stage == Stage::Impact { IMPACT_FRACTION * scales.h } else { stage.span() };
    let stiffness = scales.stiffness(Rigidity::Motor, models[0].coordinate.is_angular());
    let unit = if models[0].coordinate.is_angular() { 1.0 } else { f64::from(scales.length_unit) };
    let ceiling = MOTOR_SPEED_CEILING * unit * stiffness / f64::from(Rigidity::Motor as u32) / f64::from(scales.h);
    let radius = f64::from(models[0].max_force).min(ceiling) * f64::from(duration);
    for (axis, row) in system.rows[rows].iter_mut().enumerate() {
        let bound = if axis == 0 { Bound::Ball { rows: count as u8, radius } } else { Bound::Shared };
        row.ask_rigid(-wanted[axis] as f32, stiffness, bound);
    }
}

/// The highest rate r, in 1/s, at which a servo may close `way` and still stop with half its force. Stopping takes the
/// force r² |K⁻¹ way| / 2.
fn braking_rate(way: DVec3, inverse_mass: DMat3, max_force: f32) -> f64 {
    // Axes that are absent or locked leave the matrix without an inverse.
    let trace = inverse_mass.x_axis.x + inverse_mass.y_axis.y + inverse_mass.z_axis.z;
    let moment = (inverse_mass + DMat3::IDENTITY * (1e-7 * trace + 1e-30)).inverse() * way;
    (f64::from(max_force) / moment.length()).sqrt()
}
