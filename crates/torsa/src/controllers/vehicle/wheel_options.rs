//! What a vehicle's wheel is made of.

use crate::base::{Checked, InputError};
use crate::math::{Dimension, check};

/// Of the radius.
const WIDTH_FRACTION: f32 = 0.7;
const TRAVEL_FRACTION: f32 = 0.45;
/// rad. A wheel that stood across the way would not steer.
const MAX_STEERING_ANGLE: f32 = 1.5;

/// How a wheel finds the ground.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[cfg_attr(feature = "bevy_reflect", derive(bevy_reflect::Reflect), type_path = "bevy_torsa")]
#[non_exhaustive]
pub enum WheelCast {
    /// Straight down from its centre. It is the quickest, and drops into any gap.
    #[default]
    Ray,
    /// As a ball of its radius.
    Ball,
    /// As a cylinder of its radius and its width.
    Cylinder,
}

/// The spring and the damper of a wheel, by how the fraction of the chassis that it bears bounces on them.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default, deny_unknown_fields))]
#[cfg_attr(feature = "bevy_reflect", derive(bevy_reflect::Reflect), type_path = "bevy_torsa")]
#[non_exhaustive]
pub struct Suspension {
    /// Hz
    pub frequency: f32,
    /// 0 bounces for ever, and 1 just does not bounce.
    pub damping_ratio: f32,
    /// m that the wheel can move each way from where it rests. At the top is a hard stop. `None` suits its radius.
    pub travel: Option<f32>,
}

impl Default for Suspension {
    fn default() -> Self {
        Self { frequency: 1.5, damping_ratio: 0.5, travel: None }
    }
}

/// A tyre's grip rises evenly with its slip to a peak, and then falls to that of sliding. The coefficient of friction is
/// the grip times the ground's.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(deny_unknown_fields))]
#[cfg_attr(feature = "bevy_reflect", derive(bevy_reflect::Reflect), type_path = "bevy_torsa")]
pub struct GripCurve {
    /// Where the grip is greatest.
    pub peak_slip: f32,
    /// That grip.
    pub peak_grip: f32,
    /// A greater slip, from which on the tyre slides.
    pub sliding_slip: f32,
    /// The grip then.
    pub sliding_grip: f32,
}

impl GripCurve {
    fn check(&self, field: &'static str) -> Checked {
        let numbers = [self.peak_slip, self.peak_grip, self.sliding_slip, self.sliding_grip];
        numbers.into_iter().try_for_each(|number| check::positive(field, number))?;
        check::require(
            self.peak_slip < self.sliding_slip,
            field,
            self,
            "make the peak's slip less than that of sliding",
        )
    }
}

/// How a wheel holds the ground. Its two ways share their grip, as an ellipse.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default, deny_unknown_fields))]
#[cfg_attr(feature = "bevy_reflect", derive(bevy_reflect::Reflect), type_path = "bevy_torsa")]
#[non_exhaustive]
pub struct Tyre {
    /// By the speed of slip over that of the ground.
    pub forward: GripCurve,
    /// By the slip angle, in rad.
    pub sideways: GripCurve,
    /// The fraction of its load with which it holds back.
    pub rolling_resistance: f32,
}

impl Default for Tyre {
    /// The shape of Jolt's curves.
    fn default() -> Self {
        Self {
            forward: GripCurve { peak_slip: 0.06, peak_grip: 1.2, sliding_slip: 0.2, sliding_grip: 1.0 },
            sideways: GripCurve { peak_slip: 0.07, peak_grip: 1.2, sliding_slip: 0.35, sliding_grip: 1.0 },
            rolling_resistance: 0.015,
        }
    }
}

/// A wheel of a vehicle. Start from [`WheelOptions::new`]. What is `None` is made to suit the vehicle.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct WheelOptions<D: Dimension> {
    /// m, in the chassis' frame. Where its centre is while the vehicle rests on level ground.
    pub position: D::Vector,
    /// m
    pub radius: f32,
    /// m
    pub width: Option<f32>,
    /// kg m², about its axle, with all that turns with it.
    pub inertia: Option<f32>,
    /// How it finds the ground.
    pub cast: WheelCast,
    /// What holds the chassis up.
    pub suspension: Suspension,
    /// How it holds the ground.
    pub tyre: Tyre,
    /// rad at full lock, and negative to steer the other way. By default the wheels ahead of the middle have 0.6.
    pub max_steering: Option<f32>,
    /// Its part of the engine's torque, beside the other wheels' parts. Zero is not driven.
    pub drive: f32,
    /// N m
    pub brake_torque: Option<f32>,
    /// N m. By default the wheels behind the middle have a hand brake.
    pub hand_brake_torque: Option<f32>,
    /// Yours to use.
    pub tag: u64,
}

impl<D: Dimension> WheelOptions<D> {
    /// A driven and braked wheel.
    pub fn new(position: D::Vector, radius: f32) -> Self {
        Self {
            position,
            radius,
            width: None,
            inertia: None,
            cast: WheelCast::default(),
            suspension: Suspension::default(),
            tyre: Tyre::default(),
            max_steering: None,
            drive: 1.0,
            brake_torque: None,
            hand_brake_torque: None,
            tag: 0,
        }
    }

    /// m, as given or as suits its radius.
    pub fn width(&self) -> f32 {
        self.width.unwrap_or(WIDTH_FRACTION * self.radius)
    }

    /// m, as given or as suits its radius.
    pub fn travel(&self) -> f32 {
        self.suspension.travel.unwrap_or(TRAVEL_FRACTION * self.radius)
    }

    /// Whether a world would take it.
    pub fn check(&self) -> Result<(), InputError> {
        check::finite("wheel position", self.position)?;
        check::positive("wheel radius", self.radius)?;
        check::positive("wheel width", self.width())?;
        check::positive("wheel inertia", self.inertia.unwrap_or(1.0))?;
        check::positive("suspension frequency", self.suspension.frequency)?;
        check::non_negative("suspension damping ratio", self.suspension.damping_ratio)?;
        check::positive("suspension travel", self.travel())?;
        self.tyre.forward.check("forward grip")?;
        self.tyre.sideways.check("sideways grip")?;
        check::non_negative("rolling resistance", self.tyre.rolling_resistance)?;
        let steering = self.max_steering.unwrap_or(0.0);
        check::require(steering.abs() <= MAX_STEERING_ANGLE, "steering angle", steering, "use radians, up to 1.5")?;
        check::non_negative("wheel's drive", self.drive)?;
        check::non_negative("brake torque", self.brake_torque.unwrap_or(0.0))?;
        check::non_negative("hand brake torque", self.hand_brake_torque.unwrap_or(0.0))
    }
}
