//! The options and the controls of a vehicle.

use super::wheel_options::WheelOptions;
use crate::base::{Checked, InputError};
use crate::math::{Dimension, check};

const MAX_WHEELS: usize = 256;

/// A vehicle's engine.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default, deny_unknown_fields))]
#[cfg_attr(feature = "bevy_reflect", derive(bevy_reflect::Reflect), type_path = "bevy_torsa")]
#[non_exhaustive]
pub struct Engine {
    /// The peak torque, in N m. `None` chooses one to suit the chassis' mass and the wheels' size.
    pub torque: Option<f32>,
    /// The torque curve, in ascending order of speed.
    /// Each point is a fraction of `max_rpm` and a fraction of the peak torque.
    pub curve: Vec<[f32; 2]>,
    /// The idle speed, in revolutions per minute. Below this, the clutch slips.
    pub idle_rpm: f32,
    /// The maximum speed, in revolutions per minute.
    pub max_rpm: f32,
    /// The engine braking at maximum speed with no throttle, as a fraction of the peak torque.
    pub braking: f32,
}

impl Default for Engine {
    fn default() -> Self {
        let curve = vec![[0.0, 0.8], [0.65, 1.0], [1.0, 0.8]];
        Self { torque: None, curve, idle_rpm: 1000.0, max_rpm: 6500.0, braking: 0.15 }
    }
}

/// A vehicle's gearbox. Each ratio is the number of input turns for each output turn.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default, deny_unknown_fields))]
#[cfg_attr(feature = "bevy_reflect", derive(bevy_reflect::Reflect), type_path = "bevy_torsa")]
#[non_exhaustive]
pub struct Gearbox {
    /// The ratios of the forward gears, starting with first gear.
    pub ratios: Vec<f32>,
    /// The ratio of the reverse gear.
    pub reverse_ratio: f32,
    /// The final drive ratio, which multiplies every gear's ratio.
    pub final_ratio: f32,
    /// The fraction of the engine's maximum speed above which automatic gears change up.
    pub shift_up: f32,
    /// The fraction of the engine's maximum speed below which automatic gears change down.
    pub shift_down: f32,
    /// The time for which a gear change leaves the wheels without drive, in s.
    pub shift_time: f32,
}

impl Default for Gearbox {
    fn default() -> Self {
        let ratios = vec![3.2, 2.1, 1.5, 1.15, 0.92];
        Self { ratios, reverse_ratio: 3.2, final_ratio: 3.7, shift_up: 0.9, shift_down: 0.45, shift_time: 0.2 }
    }
}

/// The options that make a body a vehicle, with y up and -z forward. Start from [`VehicleOptions::new`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct VehicleOptions<D: Dimension> {
    /// The wheels, of which there may be from 1 to 256.
    pub wheels: Vec<WheelOptions<D>>,
    /// The engine that drives the wheels.
    pub engine: Engine,
    /// The gearbox between the engine and the wheels.
    pub gearbox: Gearbox,
    /// The limited-slip ratio. No wheel is driven to more than this many times the speed of the slowest, which gets its
    /// torque instead. Infinity is an open differential.
    pub limited_slip: f32,
    /// The stiffness of the anti-roll bar between each wheel and its mirror image, as a fraction of their springs'.
    pub anti_roll: f32,
    /// The height at which the tyres' forces act, from 0 at the ground to 1 at the centre of mass, where neither
    /// cornering nor braking can tip the vehicle over.
    pub roll_center: f32,
    /// The fraction of extra sideways grip on wheels that do not steer, so that the vehicle runs wide
    /// instead of spinning.
    pub understeer: f32,
    /// The time that the steering takes from straight to full lock, in s.
    pub steering_time: f32,
    /// Whether full lock is reduced at speed, and the vehicle countersteers in a slide while the hand brake is off.
    pub steering_assist: bool,
    /// Whether the foot brake keeps the tyres at the peak of their grip.
    pub anti_lock: bool,
    /// Whether the engine's torque is limited to keep the tyres at the peak of their grip.
    pub traction_control: bool,
}

impl<D: Dimension> VehicleOptions<D> {
    /// A car on these wheels, with automatic gears and every driving aid.
    pub fn new(wheels: Vec<WheelOptions<D>>) -> Self {
        Self {
            wheels,
            engine: Engine::default(),
            gearbox: Gearbox::default(),
            limited_slip: 1.4,
            anti_roll: 0.3,
            roll_center: 0.6,
            understeer: 0.2,
            steering_time: 0.25,
            steering_assist: true,
            anti_lock: true,
            traction_control: true,
        }
    }

    pub(crate) fn check(&self) -> Checked {
        check::require(D::AXES == 3, "vehicle", format_args!("in the plane"), "use wheel joints")?;
        if self.wheels.is_empty() {
            return Err(InputError::new("vehicle", "has no wheels", "give it at least one"));
        }
        check::require(self.wheels.len() <= MAX_WHEELS, "number of wheels", self.wheels.len(), "use at most 256")?;
        self.wheels.iter().try_for_each(WheelOptions::check)?;

        let Engine { torque, ref curve, idle_rpm, max_rpm, braking } = self.engine;
        check::non_negative("engine torque", torque.unwrap_or(0.0))?;
        curve.as_flattened().iter().try_for_each(|&fraction| check::non_negative("engine curve", fraction))?;
        let is_rising = !curve.is_empty() && curve.is_sorted_by(|a, b| a[0] < b[0]);
        check::require(is_rising, "engine curve", curve, "give one or more points, in rising order of speed")?;
        check::non_negative("idle rpm", idle_rpm).and(check::positive("maximum rpm", max_rpm))?;
        check::require(idle_rpm < max_rpm, "idle rpm", idle_rpm, "make it less than the maximum")?;
        check::non_negative("engine braking", braking)?;

        let Gearbox { ref ratios, reverse_ratio, final_ratio, shift_up, shift_down, shift_time } = self.gearbox;
        check::require(!ratios.is_empty(), "list of gear ratios", ratios, "give at least one")?;
        ratios.iter().chain([&reverse_ratio, &final_ratio]).try_for_each(|&it| check::positive("gear ratio", it))?;
        let are_fractions = 0.0 <= shift_down && shift_down < shift_up && shift_up <= 1.0;
        let remedy = "use fractions of the maximum rpm, with the one for down less than the one for up";
        check::require(are_fractions, "pair of shift points", [shift_down, shift_up], remedy)?;
        check::non_negative("shift time", shift_time)?;

        check::require(self.limited_slip >= 1.0, "limited slip", self.limited_slip, "make it 1 or greater")?;
        check::non_negative("anti-roll", self.anti_roll)?;
        check::non_negative("roll centre", self.roll_center)?;
        check::require(self.understeer > -1.0, "understeer", self.understeer, "make it greater than -1")?;
        check::finite("understeer", self.understeer)?;
        check::non_negative("steering time", self.steering_time)
    }
}

/// The driver's inputs. They hold until they are changed, and values that are out of range are clamped.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default, deny_unknown_fields))]
#[non_exhaustive]
pub struct VehicleControls {
    /// The throttle, from -1 to 1. With automatic gears, a throttle against the direction of travel first brakes and
    /// then drives the other way. In a gear of your choice, a negative throttle only brakes.
    pub throttle: f32,
    /// The foot brake, from 0 to 1.
    pub brake: f32,
    /// The hand brake, from 0 to 1.
    pub hand_brake: f32,
    /// The steering, from -1 for left to 1 for right.
    pub steering: f32,
    /// The gear: -1 for reverse, 0 for neutral, and 1 upwards for the forward gears. `None` selects automatic gears.
    pub gear: Option<i32>,
}

impl VehicleControls {
    pub(crate) fn check(&self) -> Checked {
        check::finite("throttle", self.throttle)?;
        check::finite("brake", self.brake)?;
        check::finite("hand brake", self.hand_brake)?;
        check::finite("steering", self.steering)
    }
}
