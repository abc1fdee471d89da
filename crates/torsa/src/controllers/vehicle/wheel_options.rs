//! The options of a vehicle's wheel.

use crate::base::{Checked, InputError};
use crate::math::{Dimension, check};

/// The default width and suspension travel, as fractions of the radius.
const WIDTH_FRACTION: f32 = 0.7;
const TRAVEL_FRACTION: f32 = 0.45;
/// The largest steering angle allowed, in rad. A wheel at right angles to its travel would not steer.
const MAX_STEERING_ANGLE: f32 = 1.5;

/// How a wheel finds the ground.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[cfg_attr(feature = "bevy_reflect", derive(bevy_reflect::Reflect), type_path = "bevy_torsa")]
#[non_exhaustive]
pub enum WheelCast {
    /// A ray straight down from the wheel's centre. It is the fastest, but drops into any gap.
    #[default]
    Ray,
    /// A cast of a ball with the wheel's radius.
    Ball,
    /// A cast of a cylinder with the wheel's radius and width.
    Cylinder,
}

/// The spring and the damper of a wheel, given by how the mass that the wheel bears oscillates on them.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default, deny_unknown_fields))]
#[cfg_attr(feature = "bevy_reflect", derive(bevy_reflect::Reflect), type_path = "bevy_torsa")]
#[non_exhaustive]
pub struct Suspension {
    /// The undamped frequency, in Hz.
    pub frequency: f32,
    /// The damping ratio. At 0 the chassis oscillates for ever, and at 1 it is critically damped.
    pub damping_ratio: f32,
    /// The distance that the wheel can move each way from its rest position, in m. There is a hard stop at the top.
    /// `None` chooses a travel to suit the radius.
    pub travel: Option<f32>,
}

impl Default for Suspension {
    fn default() -> Self {
        Self { frequency: 1.5, damping_ratio: 0.5, travel: None }
    }
}

/// A tyre's grip as a function of slip. It rises linearly to a peak, and then falls to the sliding grip. The
/// coefficient of friction is the grip times the ground's coefficient.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(deny_unknown_fields))]
#[cfg_attr(feature = "bevy_reflect", derive(bevy_reflect::Reflect), type_path = "bevy_torsa")]
pub struct GripCurve {
    /// The slip at which the grip is greatest.
    pub peak_slip: f32,
    /// The grip at the peak.
    pub peak_grip: f32,
    /// The slip from which the tyre slides fully. It must be greater than `peak_slip`.
    pub sliding_slip: f32,
    /// The grip while sliding.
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

/// A tyre's friction. The forward and sideways directions share their grip, in a friction ellipse.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default, deny_unknown_fields))]
#[cfg_attr(feature = "bevy_reflect", derive(bevy_reflect::Reflect), type_path = "bevy_torsa")]
#[non_exhaustive]
pub struct Tyre {
    /// The forward grip, by the slip ratio: the speed of slip divided by the speed over the ground.
    pub forward: GripCurve,
    /// The sideways grip, by the slip angle in rad.
    pub sideways: GripCurve,
    /// The force that resists rolling, as a fraction of the load.
    pub rolling_resistance: f32,
}

impl Default for Tyre {
    /// The default curves have the shape of Jolt's.
    fn default() -> Self {
        Self {
            forward: GripCurve { peak_slip: 0.06, peak_grip: 1.2, sliding_slip: 0.2, sliding_grip: 1.0 },
            sideways: GripCurve { peak_slip: 0.07, peak_grip: 1.2, sliding_slip: 0.35, sliding_grip: 1.0 },
            rolling_resistance: 0.015,
        }
    }
}

/// A wheel of a vehicle. Start from [`WheelOptions::new`]. A field that is `None` gets a value to suit the vehicle.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct WheelOptions<D: Dimension> {
    /// The position of the wheel's centre in the chassis' frame while the vehicle rests on level ground, in m.
    pub position: D::Vector,
    /// The radius, in m.
    pub radius: f32,
    /// The width, in m.
    pub width: Option<f32>,
    /// The moment of inertia about the axle, including everything that turns with the wheel, in kg m².
    pub inertia: Option<f32>,
    /// The kind of cast that finds the ground.
    pub cast: WheelCast,
    /// The suspension, which holds the chassis up.
    pub suspension: Suspension,
    /// The tyre, which grips the ground.
    pub tyre: Tyre,
    /// The angle at full lock, in rad. A negative angle steers the other way.
    /// By default, wheels ahead of the middle have 0.6.
    pub max_steering: Option<f32>,
    /// The wheel's share of the engine's torque, relative to the other wheels' shares.
    /// At zero, the wheel is not driven.
    pub drive: f32,
    /// The foot brake's torque, in N m.
    pub brake_torque: Option<f32>,
    /// The hand brake's torque, in N m. By default, the wheels behind the middle have a hand brake.
    pub hand_brake_torque: Option<f32>,
    /// A number for your own use.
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

    /// The width, as given or else to suit the radius, in m.
    pub fn width(&self) -> f32 {
        self.width.unwrap_or(WIDTH_FRACTION * self.radius)
    }

    /// The suspension's travel, as given or else to suit the radius, in m.
    pub fn travel(&self) -> f32 {
        self.suspension.travel.unwrap_or(TRAVEL_FRACTION * self.radius)
    }

    /// Checks that a world would accept these options.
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
