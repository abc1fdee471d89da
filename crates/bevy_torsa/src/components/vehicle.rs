//! A vehicle, and what its driver does.

use bevy::prelude::*;
use torsa::Dimension;
use torsa::vehicle::{self as engine, VehicleOptions, WheelOptions};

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
                (options.engine, options.gearbox) = (self.engine.clone().into(), self.gearbox.clone().into());
                $(options.$field = self.$field;)+
                options
            }

            pub(crate) fn from_engine<D: Dimension>(options: &VehicleOptions<D>) -> Self {
                Self { engine: options.engine.clone().into(), gearbox: options.gearbox.clone().into(), $($field: options.$field),+ }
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

/// What turns a vehicle's wheels.
#[derive(Clone, Debug, PartialEq, Reflect)]
#[type_path = "bevy_torsa"]
#[non_exhaustive]
pub struct Engine {
    /// N m, at its strongest. `None` suits the chassis' mass and the wheels' size.
    pub torque: Option<f32>,
    /// Points, each a fraction of the greatest speed and the fraction of the torque there, in rising order of speed.
    pub curve: Vec<[f32; 2]>,
    /// Turns in a minute. Below this, the clutch slips.
    pub idle_rpm: f32,
    /// Turns in a minute.
    pub max_rpm: f32,
    /// The fraction of its torque with which it holds back, at its greatest speed and with no throttle.
    pub braking: f32,
}

convert_struct!(Engine, engine::Engine, [torque, curve, idle_rpm, max_rpm, braking]);

/// Each ratio is the turns that go in for each that comes out.
#[derive(Clone, Debug, PartialEq, Reflect)]
#[type_path = "bevy_torsa"]
#[non_exhaustive]
pub struct Gearbox {
    /// Of the forward gears, from the first.
    pub ratios: Vec<f32>,
    /// Of the one that goes backwards.
    pub reverse_ratio: f32,
    /// Multiplies them all.
    pub final_ratio: f32,
    /// The fraction of the engine's greatest speed above which it changes up by itself.
    pub shift_up: f32,
    /// The fraction below which it changes down.
    pub shift_down: f32,
    /// s. How long a change leaves the wheels without drive.
    pub shift_time: f32,
}

convert_struct!(Gearbox, engine::Gearbox, [ratios, reverse_ratio, final_ratio, shift_up, shift_down, shift_time]);

/// What a vehicle's driver does. It holds until it is changed, and what is out of range counts as the nearest end.
#[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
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

convert_struct!(VehicleControls, engine::VehicleControls, [throttle, brake, hand_brake, steering, gear]);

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
