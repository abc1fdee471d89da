//! A vehicle's wheels.

use bevy::ecs::entity::MapEntities;
use bevy::prelude::*;
use torsa::Dimension;
use torsa::vehicle::{Suspension, Tyre, WheelCast, WheelOptions};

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
    ($($field:ident),+) => {
        impl Wheel3d {
            pub(crate) fn to_engine<D: Dimension>(self, position: D::Vector) -> WheelOptions<D> {
                let mut options = WheelOptions::new(position, self.radius);
                $(options.$field = self.$field;)+

                options
            }

            pub(crate) fn from_engine<D: Dimension>(options: &WheelOptions<D>) -> Self {
                Self { rest: None, $($field: options.$field),+ }
            }
        }
    };
}

convert_wheel!(radius, width, inertia, max_steering, drive, brake_torque, hand_brake_torque, cast, suspension, tyre);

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
    pub fn with_suspension(mut self, frequency: f32, damping_ratio: f32, travel: f32) -> Self {
        let own = &mut self.suspension;
        (own.frequency, own.damping_ratio, own.travel) = (frequency, damping_ratio, Some(travel));
        self
    }
}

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
