//! A vehicle's wheels.

use bevy::ecs::entity::MapEntities;
use bevy::prelude::*;
use torsa::Dimension;
use torsa::vehicle::{self as engine, WheelOptions};

/// m, of a car's.
const DEFAULT_RADIUS: f32 = 0.35;

/// A wheel of the [`Vehicle3d`](crate::vehicle::Vehicle3d) above it. It has no collider, and casts for the ground.
///
/// Spawn it where its centre is while the vehicle rests. The plugin then moves, steers and rolls its `Transform`, about
/// the chassis' axes, so a mesh on it or below it follows. What is `None` is made to suit the vehicle.
///
/// ```
/// # use bevy_torsa::vehicle::*;
/// let rear = Wheel3d::new(0.35).with_suspension(2.0, 0.6, 0.12);
/// let front = rear.with_drive(0.0);
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
#[type_path = "bevy_torsa"]
#[reflect(Component, Default, Clone, Debug, PartialEq)]
#[require(Transform, WheelState)]
#[non_exhaustive]
pub struct Wheel3d {
    /// Its `Transform` at rest. `None` becomes the one that it has when it is taken in.
    pub rest: Option<Isometry3d>,
    /// m, whatever the scale of its `Transform`.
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
}

macro_rules! convert_wheel {
    ($($field:ident),+; $($part:ident),+) => {
        impl Wheel3d {
            pub(crate) fn to_engine<D: Dimension>(self, position: D::Vector) -> WheelOptions<D> {
                let mut options = WheelOptions::new(position, self.radius);
                $(options.$field = self.$field;)+
                $(options.$part = self.$part.into();)+
                options
            }

            pub(crate) fn from_engine<D: Dimension>(options: &WheelOptions<D>) -> Self {
                Self { rest: None, $($field: options.$field,)+ $($part: options.$part.into()),+ }
            }
        }
    };
}

convert_wheel!(radius, width, inertia, max_steering, drive, brake_torque, hand_brake_torque; cast, suspension, tyre);

impl Default for Wheel3d {
    fn default() -> Self {
        Self::new(DEFAULT_RADIUS)
    }
}

impl Wheel3d {
    /// A driven and braked wheel.
    pub fn new(radius: f32) -> Self {
        Self::from_engine(&WheelOptions::<torsa::Dim3>::new(Vec3::ZERO, radius))
    }

    /// Finding the ground in this way.
    pub fn with_cast(self, cast: WheelCast) -> Self {
        Self { cast, ..self }
    }

    /// With this part of the engine's torque.
    pub fn with_drive(self, drive: f32) -> Self {
        Self { drive, ..self }
    }

    /// Steering by this many radians at full lock.
    pub fn with_steering(self, max_steering: f32) -> Self {
        Self { max_steering: Some(max_steering), ..self }
    }

    /// With a suspension of this frequency, in Hz, and damping ratio, and this travel each way, in m.
    pub fn with_suspension(self, frequency: f32, damping_ratio: f32, travel: f32) -> Self {
        Self { suspension: Suspension { frequency, damping_ratio, travel: Some(travel) }, ..self }
    }
}

/// How a wheel finds the ground.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[type_path = "bevy_torsa"]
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

convert_enum!(WheelCast, engine::WheelCast, [Ray, Ball, Cylinder]);

/// The spring and the damper of a wheel, by how the fraction of the chassis that it bears bounces on them.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[type_path = "bevy_torsa"]
#[non_exhaustive]
pub struct Suspension {
    /// Hz
    pub frequency: f32,
    /// 0 bounces for ever, and 1 just does not bounce.
    pub damping_ratio: f32,
    /// m that the wheel can move each way from where it rests. At the top is a hard stop. `None` suits its radius.
    pub travel: Option<f32>,
}

convert_struct!(Suspension, engine::Suspension, [frequency, damping_ratio, travel]);

/// A tyre's grip rises evenly with its slip to a peak, and then falls to that of sliding. The coefficient of friction is
/// the grip times the ground's.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[type_path = "bevy_torsa"]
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

impl From<GripCurve> for engine::GripCurve {
    fn from(GripCurve { peak_slip, peak_grip, sliding_slip, sliding_grip }: GripCurve) -> Self {
        Self { peak_slip, peak_grip, sliding_slip, sliding_grip }
    }
}

impl From<engine::GripCurve> for GripCurve {
    fn from(engine::GripCurve { peak_slip, peak_grip, sliding_slip, sliding_grip }: engine::GripCurve) -> Self {
        Self { peak_slip, peak_grip, sliding_slip, sliding_grip }
    }
}

/// How a wheel holds the ground. Its two ways share their grip, as an ellipse.
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[type_path = "bevy_torsa"]
#[non_exhaustive]
pub struct Tyre {
    /// By the speed of slip over that of the ground.
    pub forward: GripCurve,
    /// By the slip angle, in rad.
    pub sideways: GripCurve,
    /// The fraction of its load with which it holds back.
    pub rolling_resistance: f32,
}

convert_struct!(Tyre, engine::Tyre, [forward, sideways, rolling_resistance]);

/// A wheel as of the last step. The plugin writes it.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[type_path = "bevy_torsa"]
#[reflect(Component, Default, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct WheelState {
    /// Where it stands on the ground, if it does.
    #[entities]
    #[reflect(skip_serializing)]
    pub contact: Option<WheelContact>,
    /// N, along the ground's normal.
    pub load: f32,
    /// m. How far above its place of rest it is.
    pub compression: f32,
    /// rad, to the right.
    pub steering_angle: f32,
    /// rad/s, rolling ahead.
    pub spin: f32,
    /// How much faster than the ground its tread goes, as a fraction: -1 if it is locked, and above 0 if it is driven.
    pub slip: f32,
    /// rad. How far to the right of its heading it is going.
    pub slip_angle: f32,
}

/// Where a wheel stands.
#[derive(Clone, Copy, Debug, PartialEq, MapEntities, Reflect)]
#[type_path = "bevy_torsa"]
#[non_exhaustive]
pub struct WheelContact {
    /// The collider.
    #[entities]
    pub collider: Entity,
    /// m, in the world.
    pub point: Vec3,
    /// Out of the collider.
    pub normal: Vec3,
    /// The triangle, cell or piece of the collider.
    #[reflect(ignore, clone)]
    pub part: torsa::ShapePart,
    /// Which of the collider's [`PartMaterials`](crate::collision::PartMaterials) that has, if any.
    pub material: Option<usize>,
}
