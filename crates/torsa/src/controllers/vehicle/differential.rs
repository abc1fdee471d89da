//! Sharing the torques of the engine and the brakes among the wheels, with anti-lock braking and traction control.

use super::tyre::{Hub, TyreProblem};
use super::{CRAWLING_SPEED, Vehicle};
use crate::math::{Dimension, invert_or_zero};

/// A wheel in the air is slowed as if it bore this fraction of its load.
const BEARING_FRACTION: f32 = 0.1;
/// The driving aids leave a cornering tyre at least this fraction of its peak slip for braking or driving.
const LEAST_SLIP_FRACTION: f32 = 0.25;

/// The differential's state in one iteration. Spins and torques are positive in the direction that the engine drives.
pub struct Differential {
    /// The time that the impulses cover, in s.
    span: f32,
    direction: f32,
    /// The tread speed of the slowest driven tyre, in m/s.
    slowest: f32,
    /// The factor on each wheel's share of the torque, which passes on what faster wheels do not take.
    boost: f32,
}

impl Differential {
    pub fn new<D: Dimension>(vehicle: &Vehicle<D>, span: f32) -> Self {
        let torque = vehicle.drive.torque;
        let mut new = Self { span, direction: torque.signum(), slowest: f32::MAX, boost: 1.0 };
        // A file cannot hold infinity, so it gives the largest number instead.
        let is_open = vehicle.options.limited_slip >= f32::MAX;
        if torque == 0.0 || is_open {
            return new;
        }
        let (mut left, mut taking) = (1.0, 0.0);
        for (index, setup) in vehicle.setup.wheels.iter().enumerate().filter(|(_, setup)| setup.drive_fraction > 0.0) {
            if Self::braking(vehicle, index) >= torque.abs() * setup.drive_fraction {
                left -= setup.drive_fraction;
                continue;
            }
            let solution = &vehicle.wheels[index].solution;
            new.slowest =
                new.slowest.min((solution.spin * new.direction * vehicle.options.wheels[index].radius).max(0.0));
            if solution.is_held {
                left -= (solution.hub_torque / torque).max(0.0);
            } else {
                taking += setup.drive_fraction;
            }
        }
        new.boost = (left * invert_or_zero(taking)).max(1.0);
        new
    }

    /// The brake torque on a wheel, in N m.
    fn braking<D: Dimension>(vehicle: &Vehicle<D>, index: usize) -> f32 {
        let setup = &vehicle.setup.wheels[index];
        vehicle.drive.brake * setup.brake_torque + vehicle.drive.hand_brake * setup.hand_brake_torque
    }

    /// The hub of a wheel that bears `load` newtons.
    /// `speeds` are the wheel's speeds over the ground at the start of the step and now.
    #[inline]
    pub fn hub<D: Dimension>(
        &self,
        vehicle: &Vehicle<D>,
        index: usize,
        load: f32,
        speeds: Option<[f32; 2]>,
        problem: &mut TyreProblem,
    ) -> Hub {
        let Vehicle { ref options, drive, gravity, length_unit, .. } = *vehicle;
        let (wheel, setup, state, dt) =
            (&options.wheels[index], &vehicle.setup.wheels[index], &vehicle.wheels[index], self.span);
        let (radius, fraction) = (wheel.radius, setup.drive_fraction);
        let crawl = CRAWLING_SPEED * length_unit;
        let peak_slip = wheel.tyre.forward.peak_slip;
        // A wheel that does not steer keeps the vehicle from spinning, so its sideways grip comes first.
        let cornering =
            if setup.max_steering == 0.0 { state.slip_angle.abs() / wheel.tyre.sideways.peak_slip } else { 0.0 };
        let allowed_slip = peak_slip * (1.0 - cornering).max(LEAST_SLIP_FRACTION);
        let load = load.max(BEARING_FRACTION * setup.sprung_mass * gravity);
        let resistance = wheel.tyre.rolling_resistance * load * radius * dt;
        let braking = Self::braking(vehicle, index) * dt;
        let driving = drive.torque.abs() * fraction * dt;

        if braking >= driving {
            problem.free_spin += self.direction * driving * invert_or_zero(problem.inertia);
            let most = braking + resistance + drive.engine_braking * fraction * dt;
            let has_hand_brake = drive.hand_brake * setup.hand_brake_torque > 0.0;
            return match speeds.filter(|[speed, _]| options.anti_lock && !has_hand_brake && speed.abs() > 0.5 * crawl) {
                Some([speed, end_speed]) => {
                    let bounds = if speed > 0.0 { [-most, 0.0] } else { [0.0, most] };
                    Hub { target: (end_speed - allowed_slip * speed) / radius, bounds }
                }
                None => Hub { target: 0.0, bounds: [-most, most] },
            };
        }

        let of_engine = state.first_spin * self.direction + drive.spin_room / fraction;
        let mut fastest = of_engine.min((options.limited_slip * self.slowest + peak_slip * crawl) / radius);
        if let Some([speed, end_speed]) = speeds.filter(|_| options.traction_control) {
            fastest = fastest.min((end_speed * self.direction + allowed_slip * speed.abs().max(crawl)) / radius);
        }
        let [low, high] = [0.0, driving * self.boost].map(|impulse| impulse - braking - resistance);
        Hub { target: fastest * self.direction, bounds: if self.direction > 0.0 { [low, high] } else { [-high, -low] } }
    }
}
