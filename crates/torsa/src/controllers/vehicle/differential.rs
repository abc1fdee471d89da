//! Sharing the engine's torque and the brakes' among the wheels, with the driver's aids.

use super::Wheel;
use super::solve::{CRAWLING_SPEED, VehicleInput, WheelInput};
use super::tyre::{Hub, TyreProblem};
use crate::math::{Dimension, invert_or_zero};

/// A wheel in the air is slowed as if it bore this share of its load.
const BEARING_SHARE: f32 = 0.1;
/// The aids leave a cornering tyre at least this share of its best slip for braking or driving.
const LEAST_SLIP_SHARE: f32 = 0.25;

/// As of one sweep. Spins and torques are along the way that the engine drives.
pub struct Differential<'a, D: Dimension> {
    input: &'a VehicleInput<'a, D>,
    direction: f32,
    /// m/s, of the slowest driven tyre.
    slowest: f32,
    /// Times its own share that a wheel is offered, for what faster ones do not take.
    boost: f32,
}

impl<'a, D: Dimension> Differential<'a, D> {
    pub fn new(input: &'a VehicleInput<'a, D>, wheels: &[WheelInput<D>], states: &[Wheel<D>]) -> Self {
        let mut new = Self { input, direction: input.drive.torque.signum(), slowest: f32::MAX, boost: 1.0 };
        // A file has no infinity, and gives the greatest number.
        let is_open = input.options.limited_slip >= f32::MAX;
        if input.drive.torque == 0.0 || is_open {
            return new;
        }
        let (mut left, mut taking) = (1.0, 0.0);
        for (wheel, state) in wheels.iter().zip(states).filter(|(wheel, _)| wheel.setup.drive_share > 0.0) {
            if new.braking(wheel) >= input.drive.torque.abs() * wheel.setup.drive_share {
                left -= wheel.setup.drive_share;
                continue;
            }
            new.slowest = new.slowest.min((state.solution.spin * new.direction * wheel.options.radius).max(0.0));
            if state.solution.is_held {
                left -= (state.solution.hub_impulse / (input.drive.torque * input.dt)).max(0.0);
            } else {
                taking += wheel.setup.drive_share;
            }
        }
        new.boost = (left * invert_or_zero(taking)).max(1.0);
        new
    }

    /// N m
    fn braking(&self, wheel: &WheelInput<D>) -> f32 {
        self.input.drive.brake * wheel.setup.brake_torque + self.input.drive.hand_brake * wheel.setup.hand_brake_torque
    }

    /// `speeds` are the wheel's over the ground, at the start of the step and at its end.
    #[inline]
    pub fn hub(
        &self,
        wheel: &WheelInput<D>,
        state: &Wheel<D>,
        speeds: Option<[f32; 2]>,
        problem: &mut TyreProblem,
    ) -> Hub {
        let VehicleInput { model, options, drive, gravity, dt, .. } = *self.input;
        let (radius, share) = (wheel.options.radius, wheel.setup.drive_share);
        let crawl = CRAWLING_SPEED * model.settings.length_unit;
        let peak_slip = wheel.options.tyre.forward.peak_slip;
        // A wheel that does not steer keeps the vehicle from spinning, so its sideways grip comes first.
        let cornering = if wheel.setup.max_steering == 0.0 {
            state.slip_angle.abs() / wheel.options.tyre.sideways.peak_slip
        } else {
            0.0
        };
        let allowed_slip = peak_slip * (1.0 - cornering).max(LEAST_SLIP_SHARE);
        let load = state.load.max(BEARING_SHARE * wheel.setup.sprung_mass * gravity);
        let resistance = wheel.options.tyre.rolling_resistance * load * radius * dt;
        let braking = self.braking(wheel) * dt;
        let driving = drive.torque.abs() * share * dt;

        if braking >= driving {
            problem.free_spin += self.direction * driving * invert_or_zero(problem.inertia);
            let most = braking + resistance + drive.engine_braking * share * dt;
            let has_hand_brake = drive.hand_brake * wheel.setup.hand_brake_torque > 0.0;
            return match speeds.filter(|[speed, _]| options.anti_lock && !has_hand_brake && speed.abs() > 0.5 * crawl) {
                Some([speed, end_speed]) => {
                    let bounds = if speed > 0.0 { [-most, 0.0] } else { [0.0, most] };
                    Hub { target: (end_speed - allowed_slip * speed) / radius, bounds }
                }
                None => Hub { target: 0.0, bounds: [-most, most] },
            };
        }

        let of_engine = state.spin * self.direction + drive.spin_room / share;
        let mut fastest = of_engine.min((options.limited_slip * self.slowest + peak_slip * crawl) / radius);
        if let Some([speed, end_speed]) = speeds.filter(|_| options.traction_control) {
            fastest = fastest.min((end_speed * self.direction + allowed_slip * speed.abs().max(crawl)) / radius);
        }
        let [low, high] = [0.0, driving * self.boost].map(|impulse| impulse - braking - resistance);
        Hub { target: fastest * self.direction, bounds: if self.direction > 0.0 { [low, high] } else { [-high, -low] } }
    }
}
