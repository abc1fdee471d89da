//! The engine, the gears and the pedals, which turn the driver's controls into a torque for the wheels.

use std::f32::consts::TAU;

use super::setup::Setup;
use super::{Engine, Gearbox, VehicleControls, VehicleOptions, Wheel};
use crate::math::{Dimension, Linear, invert_or_zero};

/// One revolution per minute, in rad/s.
const RPM: f32 = TAU / 60.0;
/// Automatic gears go into or out of reverse only below this speed, in m/s.
const REVERSING_SPEED: f32 = 1.0;
/// Automatic gears change down only to below this fraction of the speed at which they would change up again.
const HUNTING_FRACTION: f32 = 0.9;
/// The rev limiter fades the torque out over this fraction of the maximum speed.
const LIMITER_FRACTION: f32 = 0.02;
/// The rate at which a disengaged engine follows the throttle, in 1/s.
const REVVING_RATE: f32 = 5.0;

#[derive(Clone, Debug)]
pub struct Drivetrain {
    pub gear: i32,
    pub rpm: f32,
    /// The time that remains of a gear change, in s.
    shifting: f32,
}

/// The torques and the brake inputs that the wheels receive in a step.
#[derive(Clone, Copy, Debug, Default)]
pub struct Drive {
    /// The total drive torque, in N m. It is negative in reverse.
    pub torque: f32,
    /// The total torque of engine braking, which opposes the wheels' spin, in N m.
    pub engine_braking: f32,
    /// The rise in the wheels' mean spin that would bring the engine to its limit, in rad/s.
    pub spin_room: f32,
    pub brake: f32,
    pub hand_brake: f32,
}

impl Gearbox {
    fn ratio(&self, gear: i32) -> f32 {
        self.final_ratio
            * match gear {
                ..0 => -self.reverse_ratio,
                0 => 0.0,
                _ => self.ratios[(gear as usize).min(self.ratios.len()) - 1],
            }
    }

    /// Chooses the forward gear. `speed` is the engine's speed at a ratio of 1, as a fraction of its maximum.
    fn choose(&self, gear: i32, speed: f32) -> i32 {
        let speed_in = |gear: i32| speed * self.ratio(gear);
        let mut next = gear;
        while next < self.ratios.len() as i32 && speed_in(next) > self.shift_up {
            next += 1;
        }
        let is_slow =
            |gear: i32| speed_in(gear) < self.shift_down && speed_in(gear - 1) < HUNTING_FRACTION * self.shift_up;
        while next > 1 && is_slow(next) {
            next -= 1;
        }
        next
    }
}

impl Engine {
    /// The fraction of the peak torque at a fraction of the maximum speed.
    fn torque_fraction(&self, speed: f32) -> f32 {
        let next = self.curve.partition_point(|point| point[0] < speed);
        let [[from, low], [to, high]] =
            [next.saturating_sub(1), next.min(self.curve.len() - 1)].map(|it| self.curve[it]);
        let limiter = ((1.0 - speed) / LIMITER_FRACTION).clamp(0.0, 1.0);
        (low + (high - low) * (speed - from) * invert_or_zero(to - from)) * limiter
    }
}

impl Drivetrain {
    pub fn new(engine: &Engine) -> Self {
        Self { gear: 0, rpm: engine.idle_rpm, shifting: 0.0 }
    }

    /// Advances the drivetrain by a step. `speed` is the vehicle's forward speed over the ground.
    pub fn step<D: Dimension>(
        &mut self,
        (options, setup): (&VehicleOptions<D>, &Setup<D>),
        controls: &VehicleControls,
        wheels: &[Wheel<D>],
        speed: f32,
        [dt, unit]: [f32; 2],
    ) -> Drive {
        let VehicleOptions { engine, gearbox, .. } = options;
        let driven_mean = |of: &dyn Fn(usize) -> f32| -> f32 {
            setup.wheels.iter().enumerate().map(|(index, wheel)| wheel.drive_fraction * of(index)).sum()
        };
        let (mut throttle, mut brake) = (controls.throttle.clamp_length_to(1.0), controls.brake.clamp(0.0, 1.0));
        let gear = match controls.gear {
            Some(gear) => {
                (throttle, brake) = (throttle.max(0.0), brake.max(-throttle));
                gear.clamp(-1, gearbox.ratios.len() as i32)
            }
            None => {
                if throttle * speed < 0.0 && speed.abs() > REVERSING_SPEED * unit {
                    brake = brake.max(std::mem::take(&mut throttle).abs());
                }
                // The gear is chosen by the road speed, so that wheelspin does not cause a change up.
                let rolling = speed * driven_mean(&|index| 1.0 / options.wheels[index].radius);
                let is_reversing = throttle < 0.0 || throttle == 0.0 && self.gear < 0;
                if is_reversing { -1 } else { gearbox.choose(self.gear.max(1), rolling / (engine.max_rpm * RPM)) }
            }
        };
        if gear != self.gear {
            self.shifting = if gear.min(self.gear) > 0 { gearbox.shift_time } else { 0.0 };
            self.gear = gear;
        }
        let engaged = if gear == 0 { 0.0 } else { (1.0 - self.shifting / dt).max(0.0) };
        self.shifting = (self.shifting - dt).max(0.0);

        let (throttle, ratio) = (throttle.abs(), gearbox.ratio(gear));
        let geared_rpm = driven_mean(&|index| wheels[index].spin) * ratio / RPM;
        let free_rpm =
            if gear == 0 { engine.idle_rpm + throttle * (engine.max_rpm - engine.idle_rpm) } else { geared_rpm };
        let rpm =
            if engaged > 0.0 { geared_rpm } else { self.rpm + (free_rpm - self.rpm) * (REVVING_RATE * dt).min(1.0) };
        self.rpm = rpm.max(engine.idle_rpm).min(engine.max_rpm);

        let geared_torque = setup.engine_torque * ratio * engaged;
        let above_idle = (self.rpm - engine.idle_rpm) / (engine.max_rpm - engine.idle_rpm);
        Drive {
            torque: geared_torque * throttle * engine.torque_fraction(self.rpm / engine.max_rpm),
            engine_braking: if throttle == 0.0 { geared_torque.abs() * engine.braking * above_idle } else { 0.0 },
            spin_room: (engine.max_rpm - geared_rpm) * RPM * invert_or_zero(ratio.abs()),
            brake,
            hand_brake: controls.hand_brake.clamp(0.0, 1.0),
        }
    }
}
