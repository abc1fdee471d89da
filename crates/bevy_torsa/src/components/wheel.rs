//! A vehicle's wheels.

use bevy::ecs::entity::MapEntities;
use bevy::prelude::*;
use torsa::Dimension;
use torsa::vehicle::{Suspension, Tyre, WheelCast, WheelOptions};

/// The radius of a car's wheel, in m.
const DEFAULT_RADIUS: f32 = 0.35;

/// A wheel of the [`Vehicle3d`](crate::vehicle::Vehicle3d) above it. It has no collider, and casts for the ground.
///
/// Spawn it where its centre is while the vehicle rests. The plugin then moves, steers and rolls its `Transform`, about
/// the chassis' axes, so a mesh on it or below it follows. Fields that are `None` are chosen to suit the vehicle.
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
    /// The wheel's `Transform` at rest. `None` is replaced by its `Transform` when the plugin first syncs it.
    pub rest: Option<Isometry3d>,
    /// The radius, in m, whatever the scale of the wheel's `Transform`.
    pub radius: f32,
    /// The width, in m.
    pub width: Option<f32>,
    /// The inertia about the axle, in kg m², including everything that turns with the wheel.
    pub inertia: Option<f32>,
    /// The kind of cast that finds the ground.
    pub cast: WheelCast,
    /// The suspension that holds the chassis up.
    pub suspension: Suspension,
    /// The tyre, which sets how the wheel grips the ground.
    pub tyre: Tyre,
    /// The steering angle at full lock, in rad. A negative angle steers the other way. By default the wheels ahead of
    /// the middle have 0.6.
    pub max_steering: Option<f32>,
    /// The wheel's share of the engine's torque, relative to the other wheels' shares. Zero is not driven.
    pub drive: f32,
    /// The foot brake's torque, in N m.
    pub brake_torque: Option<f32>,
    /// The hand brake's torque, in N m. By default the wheels behind the middle have a hand brake.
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

    /// Sets the kind of cast that finds the ground.
    pub fn with_cast(self, cast: WheelCast) -> Self {
        Self { cast, ..self }
    }

    /// Sets the wheel's share of the engine's torque.
    pub fn with_drive(self, drive: f32) -> Self {
        Self { drive, ..self }
    }

    /// Sets the steering angle at full lock, in rad.
    pub fn with_steering(self, max_steering: f32) -> Self {
        Self { max_steering: Some(max_steering), ..self }
    }

    /// Sets the suspension's frequency, in Hz, its damping ratio, and its travel each way, in m.
    pub fn with_suspension(mut self, frequency: f32, damping_ratio: f32, travel: f32) -> Self {
        let own = &mut self.suspension;
        (own.frequency, own.damping_ratio, own.travel) = (frequency, damping_ratio, Some(travel));
        self
    }
}

/// A wheel's state after the last step. The plugin writes it.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[type_path = "bevy_torsa"]
#[reflect(Component, Default, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct WheelState {
    /// The wheel's contact with the ground, if it has one.
    #[entities]
    #[reflect(skip_serializing)]
    pub contact: Option<WheelContact>,
    /// The force along the ground's normal, in N.
    pub load: f32,
    /// The height of the wheel above its rest position, in m.
    pub compression: f32,
    /// The steering angle, in rad. Positive is to the right.
    pub steering_angle: f32,
    /// The angular velocity about the axle, in rad/s. Positive rolls forward.
    pub spin: f32,
    /// The slip ratio: the fraction by which the tread is faster than the ground. It is -1 for a locked wheel, and
    /// above 0 for a driven one.
    pub slip: f32,
    /// The angle by which the wheel's motion is to the right of its heading, in rad.
    pub slip_angle: f32,
}

/// A wheel's contact with the ground.
#[derive(Clone, Copy, Debug, PartialEq, MapEntities, Reflect)]
#[type_path = "bevy_torsa"]
#[non_exhaustive]
pub struct WheelContact {
    /// The collider's entity.
    #[entities]
    pub collider: Entity,
    /// The contact point in the world, in m.
    pub point: Vec3,
    /// The normal, pointing out of the collider.
    pub normal: Vec3,
    /// The triangle, cell or piece of the collider.
    #[reflect(ignore, clone)]
    pub part: torsa::ShapePart,
    /// The index of that part's material in the collider's [`PartMaterials`](crate::collision::PartMaterials), if it
    /// has one.
    pub material: Option<usize>,
}
