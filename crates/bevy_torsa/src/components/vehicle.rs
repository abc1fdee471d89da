//! A vehicle, and what its driver does.

use bevy::prelude::*;
use torsa::Dimension;
use torsa::vehicle::{Engine, Gearbox, VehicleOptions, WheelOptions};

use crate::RigidBody3d;

/// Makes a body the chassis of the [`Wheel3d`](crate::vehicle::Wheel3d)s below it. Its y is up, and -z is ahead.
///
/// The default is a car with automatic gears, drive to all its wheels and every aid, and suits any mass.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_torsa::prelude::*;
/// # use bevy_torsa::vehicle::*;
/// fn setup(mut commands: Commands) {
///     let mut vehicle = Vehicle3d::default();
///     vehicle.engine.torque = Some(450.0);
///     let car = commands.spawn((vehicle, Collider3d::cuboid(1.8, 0.6, 4.2), Mass(1200.0))).id();
///     for [x, z] in [[-0.8, -1.3], [0.8, -1.3], [-0.8, 1.3], [0.8, 1.3]] {
///         commands.spawn((Wheel3d::new(0.35), Transform::from_xyz(x, -0.35, z), ChildOf(car)));
///     }
/// }
/// # bevy::ecs::system::assert_is_system(setup);
/// ```
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[type_path = "bevy_torsa"]
#[reflect(Component, Default, Clone, Debug, PartialEq)]
#[require(RigidBody3d, VehicleControls, VehicleState)]
#[non_exhaustive]
pub struct Vehicle3d {
    /// What turns its wheels.
    pub engine: Engine,
    /// What lies between.
    pub gearbox: Gearbox,
    /// No wheel is driven to more than this many times the speed of the slowest, which gets its torque instead.
    /// Infinity is an open differential.
    pub limited_slip: f32,
    /// The stiffness of the anti-roll bar between each wheel and its mirror image, as a fraction of their springs'.
    pub anti_roll: f32,
    /// Where the tyres' forces act, from 0 at the ground to 1 at the height of the centre of mass, where no turn and no
    /// braking can tip it over.
    pub roll_center: f32,
    /// The fraction by which wheels that do not steer have more sideways grip, so that it runs wide and does not spin.
    pub understeer: f32,
    /// s. How long the steering takes from straight to full lock.
    pub steering_time: f32,
    /// Whether full lock is less at speed, and it steers into a slide by itself while the hand brake is off.
    pub steering_assist: bool,
    /// Whether the foot brake keeps the tyres at the peak of their grip.
    pub anti_lock: bool,
    /// Whether the engine does.
    pub traction_control: bool,
}

impl Default for Vehicle3d {
    fn default() -> Self {
        Self::from_engine(&VehicleOptions::<torsa::Dim3>::new(Vec::new()))
    }
}

macro_rules! convert_vehicle {
    ($($field:ident),+) => {
        impl Vehicle3d {
            pub(crate) fn to_engine<D: Dimension>(&self, wheels: Vec<WheelOptions<D>>) -> VehicleOptions<D> {
                let mut options = VehicleOptions::new(wheels);
                (options.engine, options.gearbox) = (self.engine.clone(), self.gearbox.clone());
                $(options.$field = self.$field;)+
                options
            }

            pub(crate) fn from_engine<D: Dimension>(options: &VehicleOptions<D>) -> Self {
                Self { engine: options.engine.clone(), gearbox: options.gearbox.clone(), $($field: options.$field),+ }
            }
        }
    };
}

convert_vehicle!(
    limited_slip,
    anti_roll,
    roll_center,
    understeer,
    steering_time,
    steering_assist,
    anti_lock,
    traction_control
);

/// What a vehicle's driver does. It holds until it is changed, and what is out of range counts as the nearest end.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[type_path = "bevy_torsa"]
#[reflect(Component, Default, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct VehicleControls {
    /// From -1 to 1. With automatic gears, against the way that it is going it first brakes, and then goes the other way.
    /// In a gear of your choice, below zero it only brakes.
    pub throttle: f32,
    /// From 0 to 1.
    pub brake: f32,
    /// From 0 to 1.
    pub hand_brake: f32,
    /// From -1, left, to 1, right.
    pub steering: f32,
    /// -1 for reverse, 0 for neutral, and up from 1. `None` changes gear by itself.
    pub gear: Option<i32>,
}

impl From<VehicleControls> for torsa::vehicle::VehicleControls {
    fn from(VehicleControls { throttle, brake, hand_brake, steering, gear }: VehicleControls) -> Self {
        let mut to = Self::default();
        (to.throttle, to.brake, to.hand_brake, to.steering, to.gear) = (throttle, brake, hand_brake, steering, gear);
        to
    }
}

impl From<torsa::vehicle::VehicleControls> for VehicleControls {
    fn from(from: torsa::vehicle::VehicleControls) -> Self {
        let torsa::vehicle::VehicleControls { throttle, brake, hand_brake, steering, gear, .. } = from;
        Self { throttle, brake, hand_brake, steering, gear }
    }
}

/// What a vehicle's dashboard shows, as of the last step. The plugin writes it.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[type_path = "bevy_torsa"]
#[reflect(Component, Default, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct VehicleState {
    /// m/s, ahead and over the ground that it stands on.
    pub speed: f32,
    /// -1 for reverse, 0 for neutral, and up from 1.
    pub gear: i32,
    /// The engine's turns in a minute.
    pub rpm: f32,
}
