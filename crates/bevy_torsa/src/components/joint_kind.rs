//! The kinds of joint, and their degrees of freedom.

use bevy::prelude::*;
use torsa::{Dimension, JointAxis, JointKind, JointPath};

/// The kind of a 2D joint: how its second frame may move relative to its first.
#[cfg(feature = "2d")]
#[derive(Clone, Debug, PartialEq, Reflect)]
#[type_path = "bevy_torsa"]
#[non_exhaustive]
pub enum JointKind2d {
    /// A weld, which allows no relative motion.
    Fixed,
    /// A revolute joint, which allows rotation.
    Hinge(JointAxis),
    /// A prismatic joint, which allows translation along x.
    Slider(JointAxis),
    /// Only the distance between the anchors is held: a rod, a rope or a spring.
    Distance(JointAxis),
    /// A wheel on a suspension strut.
    Wheel {
        /// The translation along y.
        suspension: JointAxis,
        /// The wheel's rotation.
        spin: JointAxis,
    },
    /// Each axis is locked, limited or free.
    Generic {
        /// The translations along x and y.
        slides: [JointAxis; 2],
        /// The rotation.
        turn: JointAxis,
    },
    /// Couples the rotations of two bodies, each of which turns on a hinge of its own.
    Gear {
        /// The second body's turns for each turn of the first. It is negative for meshing teeth on axes that point the
        /// same way.
        ratio: f32,
    },
    /// The first body turns on a hinge of its own, and drives the second along a slider.
    RackAndPinion {
        /// The travel along the slider for each radian, in m. It may be negative.
        radius: f32,
    },
    /// A rope runs from the first anchor over two fixed wheels to the second. It can go slack.
    Pulley {
        /// The world points at which the rope leaves each wheel, in m.
        wheels: [Vec2; 2],
        /// How many times the second side counts in the length, as in a block and tackle.
        ratio: f32,
        /// The maximum of the first side's length plus `ratio` times the second's, in m. `None` is replaced by that sum
        /// when the joint takes effect.
        length: Option<f32>,
    },
    /// The second anchor runs along a smooth curve.
    Path {
        /// The points that the curve passes through, in m in the first body's frame.
        points: Vec<Vec2>,
        /// Whether the curve continues from the last point to the first.
        is_closed: bool,
        /// The distance along the curve. An open path also limits it at both ends.
        travel: JointAxis,
        /// Whether the second body rotates with the path, instead of rotating freely.
        aligns: bool,
    },
}

/// The kind of a 3D joint: how its second frame may move relative to its first.
#[cfg(feature = "3d")]
#[derive(Clone, Debug, PartialEq, Reflect)]
#[type_path = "bevy_torsa"]
#[non_exhaustive]
#[expect(clippy::large_enum_variant, reason = "a box could not be reflected")]
pub enum JointKind3d {
    /// A weld, which allows no relative motion.
    Fixed,
    /// A revolute joint, which allows rotation about z.
    Hinge(JointAxis),
    /// A prismatic joint, which allows translation along x.
    Slider(JointAxis),
    /// Only the distance between the anchors is held: a rod, a rope or a spring.
    Distance(JointAxis),
    /// A wheel on a suspension strut.
    Wheel {
        /// The translation along y.
        suspension: JointAxis,
        /// The rotation about the wheel's own z.
        spin: JointAxis,
        /// The rotation about y.
        steering: JointAxis,
    },
    /// A spherical joint, which allows rotation about any axis.
    Ball {
        /// The greatest angle between the two frames' z axes, in rad.
        max_swing: Option<f32>,
        /// The rotation about z.
        twist: JointAxis,
        /// The motor that drives the joint, if any.
        motor: Option<BallMotor3d>,
    },
    /// Each axis is locked, limited or free.
    Generic {
        /// The translations along x, y and z.
        slides: [JointAxis; 3],
        /// The rotations about x, y and z.
        turns: [JointAxis; 3],
    },
    /// Couples the rotations of two bodies, each of which turns on a hinge of its own.
    Gear {
        /// The second body's turns for each turn of the first. It is negative for meshing teeth on axes that point the
        /// same way.
        ratio: f32,
    },
    /// The first body turns on a hinge of its own, and drives the second along a slider.
    RackAndPinion {
        /// The travel along the slider for each radian, in m. It may be negative.
        radius: f32,
    },
    /// A rope runs from the first anchor over two fixed wheels to the second. It can go slack.
    Pulley {
        /// The world points at which the rope leaves each wheel, in m.
        wheels: [Vec3; 2],
        /// How many times the second side counts in the length, as in a block and tackle.
        ratio: f32,
        /// The maximum of the first side's length plus `ratio` times the second's, in m. `None` is replaced by that sum
        /// when the joint takes effect.
        length: Option<f32>,
    },
    /// The second anchor runs along a smooth curve.
    Path {
        /// The points that the curve passes through, in m in the first body's frame.
        points: Vec<Vec3>,
        /// Whether the curve continues from the last point to the first.
        is_closed: bool,
        /// The distance along the curve. An open path also limits it at both ends.
        travel: JointAxis,
        /// Whether the second body rotates with the path, instead of rotating freely.
        aligns: bool,
    },
}

/// A motor that rotates the second body of a ball joint about any axis.
#[cfg(feature = "3d")]
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[type_path = "bevy_torsa"]
#[non_exhaustive]
pub struct BallMotor3d {
    /// The rotation of the second frame within the first to reach and hold, if any.
    pub target: Option<Quat>,
    /// The angular velocity to maintain when there is no target, in rad/s in the first frame.
    pub angular_velocity: Vec3,
    /// The motor's maximum torque, in N m. It may be infinite.
    pub max_torque: f32,
}

#[cfg(feature = "3d")]
impl BallMotor3d {
    /// A motor that maintains an angular velocity, in rad/s. At zero, it acts as a brake or as joint friction.
    pub const fn spin(angular_velocity: Vec3, max_torque: f32) -> Self {
        Self { target: None, angular_velocity, max_torque }
    }

    /// A motor that reaches a rotation as fast as its torque allows, and holds it.
    pub const fn rotation(target: Quat, max_torque: f32) -> Self {
        Self { target: Some(target), angular_velocity: Vec3::ZERO, max_torque }
    }
}

/// Builds a joint's path. Fitting a curve is slow, so an unchanged path is reused, as when only the motor is edited.
fn path<D: Dimension>(
    points: &[D::Vector],
    is_closed: bool,
    scale: D::Vector,
    old: Option<&JointKind<D>>,
) -> JointPath<D> {
    let points: Vec<_> = points.iter().map(|&point| point * scale).collect();
    match old {
        Some(JointKind::Path { path, .. }) if path.points() == points && path.is_closed() == is_closed => path.clone(),
        _ => JointPath::new(&points, is_closed),
    }
}

#[cfg(feature = "2d")]
impl JointKind2d {
    pub(super) fn axis_mut(&mut self) -> Option<&mut JointAxis> {
        match self {
            Self::Hinge(axis) | Self::Slider(axis) | Self::Distance(axis) | Self::Wheel { spin: axis, .. } => {
                Some(axis)
            }
            Self::Path { travel, .. } => Some(travel),
            Self::Fixed
            | Self::Generic { .. }
            | Self::Gear { .. }
            | Self::RackAndPinion { .. }
            | Self::Pulley { .. } => None,
        }
    }

    pub(super) fn to_engine(&self, scale: Vec2, old: Option<&JointKind<torsa::Dim2>>) -> JointKind<torsa::Dim2> {
        let locked = JointAxis::LOCKED;
        match *self {
            Self::Fixed => JointKind::Fixed,
            Self::Gear { ratio } => JointKind::Gear { ratio },
            Self::RackAndPinion { radius } => JointKind::RackAndPinion { radius },
            Self::Pulley { wheels, ratio, length } => {
                JointKind::Pulley { wheels, ratio, length: length.unwrap_or(0.0) }
            }
            Self::Path { ref points, is_closed, travel, aligns } => {
                JointKind::Path { path: path(points, is_closed, scale, old), travel, aligns }
            }
            Self::Hinge(axis) => JointKind::Hinge(axis),
            Self::Slider(axis) => JointKind::Slider(axis),
            Self::Distance(axis) => JointKind::Distance(axis),
            Self::Wheel { suspension, spin } => JointKind::Wheel(Box::new([suspension, spin, locked])),
            Self::Generic { slides: [x, y], turn } => {
                JointKind::Generic(Box::new([x, y, locked, locked, locked, turn]))
            }
        }
    }

    #[deny(clippy::wildcard_enum_match_arm, reason = "a new kind of joint needs an arm here")]
    pub(super) fn from_engine(kind: &JointKind<torsa::Dim2>) -> Self {
        match kind {
            &JointKind::Hinge(axis) => Self::Hinge(axis),
            // In 2D, a ball joint can only twist.
            &JointKind::Ball { twist, .. } => Self::Hinge(twist),
            &JointKind::Slider(axis) => Self::Slider(axis),
            &JointKind::Distance(axis) => Self::Distance(axis),
            JointKind::Wheel(axes) => Self::Wheel { suspension: axes[0], spin: axes[1] },
            JointKind::Generic(axes) => Self::Generic { slides: [axes[0], axes[1]], turn: axes[5] },
            &JointKind::Gear { ratio } => Self::Gear { ratio },
            &JointKind::RackAndPinion { radius } => Self::RackAndPinion { radius },
            &JointKind::Pulley { wheels, ratio, length } => Self::Pulley { wheels, ratio, length: Some(length) },
            &JointKind::Path { ref path, travel, aligns } => {
                Self::Path { points: path.points().to_vec(), is_closed: path.is_closed(), travel, aligns }
            }
            JointKind::Fixed => Self::Fixed,
            other => unreachable!("the plugin has no counterpart of {other:?}"),
        }
    }
}

#[cfg(feature = "3d")]
impl JointKind3d {
    pub(super) fn axis_mut(&mut self) -> Option<&mut JointAxis> {
        match self {
            Self::Hinge(axis) | Self::Slider(axis) | Self::Distance(axis) => Some(axis),
            Self::Wheel { spin: axis, .. } | Self::Ball { twist: axis, .. } => Some(axis),
            Self::Path { travel, .. } => Some(travel),
            Self::Fixed
            | Self::Generic { .. }
            | Self::Gear { .. }
            | Self::RackAndPinion { .. }
            | Self::Pulley { .. } => None,
        }
    }

    pub(super) fn to_engine(&self, scale: Vec3, old: Option<&JointKind<torsa::Dim3>>) -> JointKind<torsa::Dim3> {
        match *self {
            Self::Fixed => JointKind::Fixed,
            Self::Gear { ratio } => JointKind::Gear { ratio },
            Self::RackAndPinion { radius } => JointKind::RackAndPinion { radius },
            Self::Pulley { wheels, ratio, length } => {
                JointKind::Pulley { wheels, ratio, length: length.unwrap_or(0.0) }
            }
            Self::Path { ref points, is_closed, travel, aligns } => {
                JointKind::Path { path: path(points, is_closed, scale, old), travel, aligns }
            }
            Self::Hinge(axis) => JointKind::Hinge(axis),
            Self::Slider(axis) => JointKind::Slider(axis),
            Self::Distance(axis) => JointKind::Distance(axis),
            Self::Wheel { suspension, spin, steering } => JointKind::Wheel(Box::new([suspension, spin, steering])),
            Self::Ball { max_swing, twist, motor } => {
                let motor = motor.map(|ours| {
                    let mut theirs = torsa::BallMotor::spin(ours.angular_velocity, ours.max_torque);
                    theirs.target = ours.target;
                    theirs
                });
                JointKind::Ball { max_swing, twist, motor }
            }
            Self::Generic { slides: [x, y, z], turns: [i, j, k] } => JointKind::Generic(Box::new([x, y, z, i, j, k])),
        }
    }

    #[deny(clippy::wildcard_enum_match_arm, reason = "a new kind of joint needs an arm here")]
    pub(super) fn from_engine(kind: &JointKind<torsa::Dim3>) -> Self {
        match kind {
            &JointKind::Hinge(axis) => Self::Hinge(axis),
            &JointKind::Slider(axis) => Self::Slider(axis),
            &JointKind::Distance(axis) => Self::Distance(axis),
            JointKind::Wheel(axes) => Self::Wheel { suspension: axes[0], spin: axes[1], steering: axes[2] },
            &JointKind::Ball { max_swing, twist, motor } => {
                let motor = motor.map(|torsa::BallMotor { target, angular_velocity, max_torque, .. }| BallMotor3d {
                    target,
                    angular_velocity,
                    max_torque,
                });
                Self::Ball { max_swing, twist, motor }
            }
            JointKind::Generic(axes) => {
                let [x, y, z, i, j, k] = **axes;
                Self::Generic { slides: [x, y, z], turns: [i, j, k] }
            }
            &JointKind::Gear { ratio } => Self::Gear { ratio },
            &JointKind::RackAndPinion { radius } => Self::RackAndPinion { radius },
            &JointKind::Pulley { wheels, ratio, length } => Self::Pulley { wheels, ratio, length: Some(length) },
            &JointKind::Path { ref path, travel, aligns } => {
                Self::Path { points: path.points().to_vec(), is_closed: path.is_closed(), travel, aligns }
            }
            JointKind::Fixed => Self::Fixed,
            other => unreachable!("the plugin has no counterpart of {other:?}"),
        }
    }
}
