//! Which ways a joint may move.

use bevy::prelude::*;
use torsa::JointKind;

use super::JointAxis;

/// Which ways the second frame of a 2D joint may move in the first.
#[cfg(feature = "2d")]
#[derive(Clone, Debug, PartialEq, Reflect)]
#[type_path = "bevy_torsa"]
#[non_exhaustive]
pub enum JointKind2d {
    /// None.
    Fixed,
    /// It turns.
    Hinge(JointAxis),
    /// It slides along x.
    Slider(JointAxis),
    /// Only the distance between the anchors is held: a rod, a rope or a spring.
    Distance(JointAxis),
    /// It is a wheel on a strut.
    Wheel {
        /// Along y.
        suspension: JointAxis,
        /// The wheel's turn.
        spin: JointAxis,
    },
    /// Each axis is locked, limited or free.
    Generic {
        /// Along x and y.
        slides: [JointAxis; 2],
        /// The turn.
        turn: JointAxis,
    },
}

/// Which ways the second frame of a 3D joint may move in the first.
#[cfg(feature = "3d")]
#[derive(Clone, Debug, PartialEq, Reflect)]
#[type_path = "bevy_torsa"]
#[non_exhaustive]
pub enum JointKind3d {
    /// None.
    Fixed,
    /// It turns about z.
    Hinge(JointAxis),
    /// It slides along x.
    Slider(JointAxis),
    /// Only the distance between the anchors is held: a rod, a rope or a spring.
    Distance(JointAxis),
    /// It is a wheel on a strut.
    Wheel {
        /// Along y.
        suspension: JointAxis,
        /// About the wheel's own z.
        spin: JointAxis,
        /// About y.
        steering: JointAxis,
    },
    /// It turns any way.
    Ball {
        /// rad. The greatest angle between the two frames' z axes.
        max_swing: Option<f32>,
        /// The turn about z.
        twist: JointAxis,
        /// What drives it.
        motor: Option<BallMotor3d>,
    },
    /// Each axis is locked, limited or free.
    Generic {
        /// Along x, y and z.
        slides: [JointAxis; 3],
        /// About x, y and z.
        turns: [JointAxis; 3],
    },
}

/// Turns the second body of a ball joint about any axis.
#[cfg(feature = "3d")]
#[derive(Clone, Copy, Debug, PartialEq, Reflect)]
#[type_path = "bevy_torsa"]
#[non_exhaustive]
pub struct BallMotor3d {
    /// The rotation of the second frame within the first to reach and hold, if any.
    pub target: Option<Quat>,
    /// rad/s, in the first frame. The spin to keep where there is no target.
    pub angular_velocity: Vec3,
    /// N m. May be infinite.
    pub max_torque: f32,
}

#[cfg(feature = "3d")]
impl BallMotor3d {
    /// Keeps a spin, in rad/s. At zero, it is a brake or the joint's friction.
    pub const fn spin(angular_velocity: Vec3, max_torque: f32) -> Self {
        Self { target: None, angular_velocity, max_torque }
    }

    /// Reaches a rotation as fast as its torque allows, and holds it.
    pub const fn rotation(target: Quat, max_torque: f32) -> Self {
        Self { target: Some(target), angular_velocity: Vec3::ZERO, max_torque }
    }
}

#[cfg(feature = "2d")]
impl JointKind2d {
    pub(super) fn axis_mut(&mut self) -> Option<&mut JointAxis> {
        match self {
            Self::Hinge(axis) | Self::Slider(axis) | Self::Distance(axis) | Self::Wheel { spin: axis, .. } => {
                Some(axis)
            }
            Self::Fixed | Self::Generic { .. } => None,
        }
    }

    pub(super) fn to_engine(&self) -> JointKind<torsa::Dim2> {
        let locked = JointAxis::LOCKED;
        match *self {
            Self::Fixed => JointKind::Fixed,
            Self::Hinge(axis) => JointKind::Hinge(axis.into()),
            Self::Slider(axis) => JointKind::Slider(axis.into()),
            Self::Distance(axis) => JointKind::Distance(axis.into()),
            Self::Wheel { suspension, spin } => JointKind::Wheel(Box::new([suspension, spin, locked].map(Into::into))),
            Self::Generic { slides: [x, y], turn } => {
                JointKind::Generic(Box::new([x, y, locked, locked, locked, turn].map(Into::into)))
            }
        }
    }

    #[deny(clippy::wildcard_enum_match_arm, reason = "a new kind of joint needs an arm here")]
    pub(super) fn from_engine(kind: &JointKind<torsa::Dim2>) -> Self {
        match kind {
            &JointKind::Hinge(axis) => Self::Hinge(axis.into()),
            // In the plane, a ball joint can only twist.
            &JointKind::Ball { twist, .. } => Self::Hinge(twist.into()),
            &JointKind::Slider(axis) => Self::Slider(axis.into()),
            &JointKind::Distance(axis) => Self::Distance(axis.into()),
            JointKind::Wheel(axes) => Self::Wheel { suspension: axes[0].into(), spin: axes[1].into() },
            JointKind::Generic(axes) => {
                Self::Generic { slides: [axes[0].into(), axes[1].into()], turn: axes[5].into() }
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
            Self::Fixed | Self::Generic { .. } => None,
        }
    }

    pub(super) fn to_engine(&self) -> JointKind<torsa::Dim3> {
        match *self {
            Self::Fixed => JointKind::Fixed,
            Self::Hinge(axis) => JointKind::Hinge(axis.into()),
            Self::Slider(axis) => JointKind::Slider(axis.into()),
            Self::Distance(axis) => JointKind::Distance(axis.into()),
            Self::Wheel { suspension, spin, steering } => {
                JointKind::Wheel(Box::new([suspension, spin, steering].map(Into::into)))
            }
            Self::Ball { max_swing, twist, motor } => {
                let motor = motor.map(|ours| {
                    let mut theirs = torsa::BallMotor::spin(ours.angular_velocity, ours.max_torque);
                    theirs.target = ours.target;
                    theirs
                });
                JointKind::Ball { max_swing, twist: twist.into(), motor }
            }
            Self::Generic { slides: [x, y, z], turns: [i, j, k] } => {
                JointKind::Generic(Box::new([x, y, z, i, j, k].map(Into::into)))
            }
        }
    }

    #[deny(clippy::wildcard_enum_match_arm, reason = "a new kind of joint needs an arm here")]
    pub(super) fn from_engine(kind: &JointKind<torsa::Dim3>) -> Self {
        match kind {
            &JointKind::Hinge(axis) => Self::Hinge(axis.into()),
            &JointKind::Slider(axis) => Self::Slider(axis.into()),
            &JointKind::Distance(axis) => Self::Distance(axis.into()),
            JointKind::Wheel(axes) => {
                Self::Wheel { suspension: axes[0].into(), spin: axes[1].into(), steering: axes[2].into() }
            }
            &JointKind::Ball { max_swing, twist, motor } => {
                let motor = motor.map(|torsa::BallMotor { target, angular_velocity, max_torque, .. }| BallMotor3d {
                    target,
                    angular_velocity,
                    max_torque,
                });
                Self::Ball { max_swing, twist: twist.into(), motor }
            }
            JointKind::Generic(axes) => {
                let [x, y, z, i, j, k] = axes.map(Into::into);
                Self::Generic { slides: [x, y, z], turns: [i, j, k] }
            }
            JointKind::Fixed => Self::Fixed,
            other => unreachable!("the plugin has no counterpart of {other:?}"),
        }
    }
}
