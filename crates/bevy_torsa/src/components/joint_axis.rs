//! The limits, the spring and the motor of one way in which a joint moves.

use bevy::prelude::*;

/// Pulls a joint's coordinate towards a target. It is given by a frequency or by a stiffness, and the two add up.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_torsa::prelude::*;
/// # let [wall, bumper] = [Entity::PLACEHOLDER; 2];
/// let buffer = Joint2d::slider(wall, bumper, Vec2::X).with_spring(JointSpring::new(4.0, 0.7).towards(0.5));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[type_path = "bevy_torsa"]
#[non_exhaustive]
pub struct JointSpring {
    /// m or rad
    pub target: f32,
    /// Hz, undamped, of the mass that it moves.
    pub frequency: f32,
    /// 0 swings for ever, and 1 just does not swing.
    pub damping_ratio: f32,
    /// N/m or N m/rad
    #[reflect(default)]
    pub stiffness: f32,
    /// N s/m or N m s/rad
    #[reflect(default)]
    pub damping: f32,
    /// On a wheel's suspension, the frequency is that of the chassis on its wheels, and not of the wheel.
    #[reflect(default)]
    pub follows_chassis: bool,
}

impl JointSpring {
    /// Towards zero, at a frequency in Hz.
    pub const fn new(frequency: f32, damping_ratio: f32) -> Self {
        Self { target: 0.0, frequency, damping_ratio, stiffness: 0.0, damping: 0.0, follows_chassis: false }
    }

    /// Towards zero, in N/m and N s/m, or in N m/rad and N m s/rad, whatever it moves.
    pub const fn from_stiffness(stiffness: f32, damping: f32) -> Self {
        Self { stiffness, damping, ..Self::new(0.0, 0.0) }
    }

    /// For a wheel joint: the chassis bounces at this frequency, whatever it weighs and however many wheels it has.
    pub const fn suspension(frequency: f32, damping_ratio: f32) -> Self {
        Self { follows_chassis: true, ..Self::new(frequency, damping_ratio) }
    }

    /// Towards `target`, in m or rad.
    pub const fn towards(self, target: f32) -> Self {
        Self { target, ..self }
    }
}

/// Drives a joint's coordinate.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_torsa::prelude::*;
/// fn drive(keys: Res<ButtonInput<KeyCode>>, mut axle: Single<&mut Joint2d>) {
///     axle.set_motor(keys.pressed(KeyCode::KeyD).then_some(JointMotor::speed(-20.0, 300.0)));
/// }
/// # bevy::ecs::system::assert_is_system(drive);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[type_path = "bevy_torsa"]
#[non_exhaustive]
pub struct JointMotor {
    /// m or rad. The position to reach and hold, if any: by the shorter way round, unless limits bar that.
    pub target: Option<f32>,
    /// m/s or rad/s. The speed to keep or, with a target, not to pass.
    pub speed: f32,
    /// N or N m. May be infinite.
    pub max_force: f32,
}

impl JointMotor {
    /// Keeps a speed, in m/s or rad/s, with at most `max_force` N or N m. At zero, it is a brake or the
    /// joint's friction.
    pub const fn speed(speed: f32, max_force: f32) -> Self {
        Self { target: None, speed, max_force }
    }

    /// Reaches a position, in m or rad, as fast as `max_force` N or N m allows, and holds it.
    pub const fn position(target: f32, max_force: f32) -> Self {
        Self { target: Some(target), speed: f32::INFINITY, max_force }
    }

    /// Going no faster than `speed`, in m/s or rad/s, on its way to a position.
    pub const fn with_speed(self, speed: f32) -> Self {
        Self { speed, ..self }
    }
}

/// One way in which a joint can move.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_torsa::prelude::*;
/// # let drawer = Entity::PLACEHOLDER;
/// let slides = [JointAxis::limited(0.0, 0.4), JointAxis::LOCKED];
/// let runner = Joint2d::new(None, drawer, JointKind2d::Generic { slides, turn: JointAxis::LOCKED });
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[type_path = "bevy_torsa"]
#[non_exhaustive]
pub struct JointAxis {
    /// The least and the greatest coordinate, in m or rad, anywhere on the circle. Equal limits lock the axis.
    pub limits: Option<[f32; 2]>,
    /// What pulls it.
    pub spring: Option<JointSpring>,
    /// What drives it.
    pub motor: Option<JointMotor>,
    /// What pushes it back from beyond its limits, which are rigid without one. Its target is not used.
    #[reflect(default)]
    pub soft_limits: Option<JointSpring>,
}

impl JointAxis {
    /// Moves freely.
    pub const FREE: Self = Self { limits: None, spring: None, motor: None, soft_limits: None };
    /// Held at zero.
    pub const LOCKED: Self = Self::limited(0.0, 0.0);

    /// Moves freely between two limits.
    pub const fn limited(min: f32, max: f32) -> Self {
        Self { limits: Some([min, max]), ..Self::FREE }
    }

    /// With a spring.
    pub const fn with_spring(self, spring: JointSpring) -> Self {
        Self { spring: Some(spring), ..self }
    }

    /// With a motor.
    pub const fn with_motor(self, motor: JointMotor) -> Self {
        Self { motor: Some(motor), ..self }
    }

    /// With limits that give way as this spring does.
    pub const fn with_soft_limits(self, spring: JointSpring) -> Self {
        Self { soft_limits: Some(spring), ..self }
    }
}

macro_rules! convert {
    ($from:ty => $to:ty, $spring:path, $motor:path) => {
        impl From<$from> for $to {
            fn from(axis: $from) -> Self {
                use {$motor as Motor, $spring as Spring};
                let mut to = Self::FREE;
                to.limits = axis.limits;
                [to.spring, to.soft_limits] = [axis.spring, axis.soft_limits].map(|spring| {
                    let from = spring?;
                    let mut to = Spring::new(from.frequency, from.damping_ratio).towards(from.target);
                    (to.stiffness, to.damping, to.follows_chassis) =
                        (from.stiffness, from.damping, from.follows_chassis);
                    Some(to)
                });
                to.motor = axis.motor.map(|it| match it.target {
                    Some(target) => Motor::position(target, it.max_force).with_speed(it.speed),
                    None => Motor::speed(it.speed, it.max_force),
                });
                to
            }
        }
    };
}

convert!(JointAxis => torsa::JointAxis, torsa::Spring, torsa::Motor);
convert!(torsa::JointAxis => JointAxis, self::JointSpring, self::JointMotor);
