//! A vehicle, and what its driver does.

use bevy::prelude::*;
use torsa::Dimension;
use torsa::vehicle::{Engine, Gearbox, VehicleOptions, WheelOptions};

use crate::RigidBody3d;

/// Makes a body the chassis of the [`Wheel3d`](crate::vehicle::Wheel3d)s below it. Its y is up, and -z is ahead.
///
/// The default is a car with automatic gears, drive to all its wheels and every driving aid, and suits any mass.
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
    /// The engine that drives the wheels.
    pub engine: Engine,
    /// The gearbox between the engine and the wheels.
    pub gearbox: Gearbox,
    /// The differential's limit: no wheel is driven to more than this many times the speed of the slowest, which gets
    /// its torque instead. Infinity is an open differential.
    pub limited_slip: f32,
    /// The stiffness of the anti-roll bar between each wheel and its mirror image, as a fraction of their springs'.
    pub anti_roll: f32,
    /// The height at which the tyres' forces act, from 0 at the ground to 1 at the height of the centre of mass, where
    /// no turn and no braking can tip the vehicle over.
    pub roll_center: f32,
    /// The fraction by which wheels that do not steer have more sideways grip, so that the vehicle runs wide and does
    /// not spin.
    pub understeer: f32,
    /// The time that the steering takes from straight to full lock, in s.
    pub steering_time: f32,
    /// Whether full lock is reduced at speed, and the vehicle steers into a slide by itself while the hand brake is
    /// off.
    pub steering_assist: bool,
    /// Whether the foot brake keeps the tyres at the peak of their grip.
    pub anti_lock: bool,
    /// Whether the engine's torque is limited to keep the tyres at the peak of their grip.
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

/// The driver's inputs to a vehicle. They hold until they are changed, and values out of range are clamped.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[type_path = "bevy_torsa"]
#[reflect(Component, Default, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct VehicleControls {
    /// The throttle, from -1 to 1. With automatic gears, a throttle against the direction of travel first brakes, and
    /// then drives the other way. In a gear of your choice, a negative throttle only brakes.
    pub throttle: f32,
    /// The foot brake, from 0 to 1.
    pub brake: f32,
    /// The hand brake, from 0 to 1.
    pub hand_brake: f32,
    /// The steering, from -1 for left to 1 for right.
    pub steering: f32,
    /// The gear: -1 for reverse, 0 for neutral, and forward gears from 1. `None` changes gear automatically.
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
    /// The forward speed relative to the ground that the vehicle stands on, in m/s.
    pub speed: f32,
    /// The gear: -1 for reverse, 0 for neutral, and forward gears from 1.
    pub gear: i32,
    /// The engine's speed, in revolutions per minute.
    pub rpm: f32,
}
