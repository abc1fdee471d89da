//! The kinds of joint, and what can be set on each of their axes.

use super::path::JointPath;
use super::spring::JointSpring;
use crate::base::Checked;
use crate::math::{Dimension, Linear, Pose, check};

/// Drives a joint's coordinate.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(deny_unknown_fields))]
#[cfg_attr(feature = "bevy_reflect", derive(bevy_reflect::Reflect), type_path = "bevy_torsa")]
#[non_exhaustive]
pub struct JointMotor {
    /// m or rad. The position to reach and hold, if any.
    pub target: Option<f32>,
    /// m/s or rad/s. The speed to keep or, with a target, not to pass.
    pub speed: f32,
    /// N or N m. May be infinite.
    pub max_force: f32,
}

impl JointMotor {
    /// Keeps a speed. At zero, it is a brake or the joint's friction.
    pub const fn speed(speed: f32, max_force: f32) -> Self {
        Self { target: None, speed, max_force }
    }

    /// Reaches a position as fast as its force allows, and holds it.
    pub const fn position(target: f32, max_force: f32) -> Self {
        Self { target: Some(target), speed: f32::INFINITY, max_force }
    }

    /// Going no faster than `speed`, in m/s or rad/s, on its way to a position.
    pub const fn with_speed(self, speed: f32) -> Self {
        Self { speed, ..self }
    }
}

/// Turns the second body of a ball joint about any axis.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(bound = "", deny_unknown_fields))]
#[non_exhaustive]
pub struct BallMotor<D: Dimension> {
    /// The rotation of the second frame within the first to reach and hold, if any.
    pub target: Option<D::Rotation>,
    /// rad/s, in the first frame. The spin to keep where there is no target.
    pub angular_velocity: D::Angular,
    /// N m. May be infinite.
    pub max_torque: f32,
}

impl<D: Dimension> BallMotor<D> {
    /// Keeps a spin, in rad/s. At zero, it is a brake or the joint's friction.
    pub const fn spin(angular_velocity: D::Angular, max_torque: f32) -> Self {
        Self { target: None, angular_velocity, max_torque }
    }

    /// Reaches a rotation as fast as its torque allows, and holds it.
    pub const fn rotation(target: D::Rotation, max_torque: f32) -> Self {
        Self { target: Some(target), angular_velocity: D::Angular::ZERO, max_torque }
    }
}

/// One way in which a joint can move.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "bevy_reflect", derive(bevy_reflect::Reflect), type_path = "bevy_torsa")]
#[non_exhaustive]
pub struct JointAxis {
    /// The least and the greatest coordinate, in m or rad. Equal limits lock the axis.
    pub limits: Option<[f32; 2]>,
    /// What pulls it.
    pub spring: Option<JointSpring>,
    /// What drives it.
    pub motor: Option<JointMotor>,
    /// What pushes it back from beyond its limits, which are rigid without one. Its target is not used.
    #[cfg_attr(feature = "bevy_reflect", reflect(default))]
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

    fn check(&self) -> Checked {
        if let Some(limits @ [min, max]) = self.limits {
            let is_ordered = min <= max && min < f32::INFINITY && max > f32::NEG_INFINITY;
            check::require(is_ordered, "joint limits", limits, "give the lesser first")?;
        }
        self.spring.iter().chain(&self.soft_limits).try_for_each(JointSpring::check)?;
        if let Some(motor) = self.motor {
            check::finite("motor target", motor.target.unwrap_or(0.0))?;
            if motor.target.is_some() {
                check::limit("motor speed", motor.speed)
            } else {
                check::finite("motor speed", motor.speed)
            }?;
            check::limit("motor force", motor.max_force)?;
        }
        Ok(())
    }
}

/// Which ways a joint's second frame may move in its first. The plane has x, y and turns about z, and ignores the rest.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum JointKind<D: Dimension> {
    /// None.
    Fixed,
    /// It turns about z.
    Hinge(JointAxis),
    /// It slides along x.
    Slider(JointAxis),
    /// Only the distance between the anchors is held: a rod, a rope or a spring.
    Distance(JointAxis),
    /// It slides along y, turns about its own z and, in space, is steered about y.
    Wheel(Box<[JointAxis; 3]>),
    /// It turns any way.
    Ball {
        /// rad. The greatest angle between the two frames' z axes.
        max_swing: Option<f32>,
        /// The turn about z.
        twist: JointAxis,
        /// What drives it.
        motor: Option<BallMotor<D>>,
    },
    /// It slides along x, y and z, and turns about x, y and z, each as its axis says.
    Generic(Box<[JointAxis; 6]>),
    /// Each body turns on a hinge of its own, and this ties the two turns together. The frames are not used.
    Gear {
        /// The second's turns for each of the first's. It is negative for teeth that mesh on axes that point one way.
        ratio: f32,
    },
    /// The first body turns on a hinge of its own, and drives the second along a slider. The frames are not used.
    RackAndPinion {
        /// m along the slider for each radian. It may be negative.
        radius: f32,
    },
    /// A rope runs from the first anchor over two fixed wheels to the second. It can go slack.
    Pulley {
        /// m, in the world. Where the rope leaves each wheel.
        wheels: [D::Vector; 2],
        /// How many times the second side counts in the length, as in a block and tackle.
        ratio: f32,
        /// m. The most that the first side plus `ratio` times the second comes to.
        length: f32,
    },
    /// The second anchor runs along a path that lies in the first frame.
    Path {
        /// The way that it runs.
        path: JointPath<D>,
        /// The distance along it. An open path also stops it at both ends.
        travel: JointAxis,
        /// Whether the second frame is turned as [the path's](JointPath::pose_at) is, and not free to turn.
        aligns: bool,
    },
}

impl<D: Dimension> JointKind<D> {
    /// Holds the anchors together and lets the bodies turn: a hinge in the plane, a ball joint in space.
    pub const PIN: Self = Self::Ball { max_swing: None, twist: JointAxis::FREE, motor: None };

    pub(super) fn check(&mut self) -> Checked {
        match self {
            Self::Fixed => Ok(()),
            Self::Hinge(axis) | Self::Slider(axis) | Self::Distance(axis) => axis.check(),
            Self::Wheel(axes) => axes.iter().try_for_each(JointAxis::check),
            Self::Generic(axes) => axes.iter().try_for_each(JointAxis::check),
            Self::Gear { ratio } => check::finite("gear ratio", *ratio),
            Self::RackAndPinion { radius } => check::finite("pinion radius", *radius),
            Self::Pulley { wheels, ratio, length } => {
                wheels.iter().try_for_each(|&wheel| check::finite("pulley wheel", wheel))?;
                check::positive("pulley ratio", *ratio).and(check::positive("pulley length", *length))
            }
            Self::Path { path, travel, .. } => {
                path.check()?;
                travel.check()?;
                let [min, max] = travel.limits.unwrap_or([0.0; 2]);
                let is_on_path = path.is_closed() || min <= path.length() && max >= 0.0;
                check::require(is_on_path, "joint limits", [min, max], "keep them between 0 and the path's length")
            }
            Self::Ball { max_swing, twist, motor } => {
                check::non_negative("swing limit", max_swing.unwrap_or(0.0))?;
                if let Some(motor) = motor {
                    check::require(D::Vector::LEN == 3, "ball motor", "in the plane", "use a hinge with a motor")?;
                    let unit = |rotation| check::unit_pose(Pose::<D>::new(D::Vector::default(), rotation));
                    motor.target = motor.target.map(unit).transpose()?.map(|pose| pose.rotation);
                    check::finite("motor speed", motor.angular_velocity)?;
                    check::limit("motor torque", motor.max_torque)?;
                }
                twist.check()
            }
        }
    }
}
