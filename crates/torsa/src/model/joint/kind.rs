//! The kinds of joint, and what can be set on each of their axes.

use super::path::JointPath;
use super::spring::JointSpring;
use crate::base::Checked;
use crate::math::{Dimension, Linear, Pose, check};

/// A motor that drives a joint's coordinate.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(deny_unknown_fields))]
#[cfg_attr(feature = "bevy_reflect", derive(bevy_reflect::Reflect), type_path = "bevy_torsa")]
#[non_exhaustive]
pub struct JointMotor {
    /// The position to reach and hold, if any, in m or rad.
    pub target: Option<f32>,
    /// The speed to keep or, with a target, the speed limit, in m/s or rad/s.
    pub speed: f32,
    /// The maximum force or torque, in N or N m. It may be infinite.
    pub max_force: f32,
}

impl JointMotor {
    /// A motor that keeps a speed. At zero speed, it acts as a brake or as joint friction.
    pub const fn speed(speed: f32, max_force: f32) -> Self {
        Self { target: None, speed, max_force }
    }

    /// A motor that reaches a position as fast as its force allows, and holds it.
    pub const fn position(target: f32, max_force: f32) -> Self {
        Self { target: Some(target), speed: f32::INFINITY, max_force }
    }

    /// Sets the speed, in m/s or rad/s. A motor with a target goes no faster than this on its way there.
    pub const fn with_speed(self, speed: f32) -> Self {
        Self { speed, ..self }
    }
}

/// A motor that rotates the second body of a ball joint about any axis.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(bound = "", deny_unknown_fields))]
#[non_exhaustive]
pub struct BallMotor<D: Dimension> {
    /// The rotation of the second frame within the first to reach and hold, if any.
    pub target: Option<D::Rotation>,
    /// The angular velocity to keep when there is no target, in the first frame, in rad/s.
    pub angular_velocity: D::Angular,
    /// The maximum torque, in N m. It may be infinite.
    pub max_torque: f32,
}

impl<D: Dimension> BallMotor<D> {
    /// A motor that keeps an angular velocity, in rad/s. At zero, it acts as a brake or as joint friction.
    pub const fn spin(angular_velocity: D::Angular, max_torque: f32) -> Self {
        Self { target: None, angular_velocity, max_torque }
    }

    /// A motor that reaches a rotation as fast as its torque allows, and holds it.
    pub const fn rotation(target: D::Rotation, max_torque: f32) -> Self {
        Self { target: Some(target), angular_velocity: D::Angular::ZERO, max_torque }
    }
}

/// One degree of freedom of a joint, with its limits, spring and motor.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "bevy_reflect", derive(bevy_reflect::Reflect), type_path = "bevy_torsa")]
#[non_exhaustive]
pub struct JointAxis {
    /// The lower and upper limits of the coordinate, in m or rad. Equal limits lock the axis.
    pub limits: Option<[f32; 2]>,
    /// The spring that pulls the coordinate towards a target.
    pub spring: Option<JointSpring>,
    /// The motor that drives the coordinate.
    pub motor: Option<JointMotor>,
    /// The spring that pushes the coordinate back inside its limits, which are otherwise rigid. Its target is not used.
    #[cfg_attr(feature = "bevy_reflect", reflect(default))]
    pub soft_limits: Option<JointSpring>,
}

impl JointAxis {
    /// An axis that moves freely.
    pub const FREE: Self = Self { limits: None, spring: None, motor: None, soft_limits: None };
    /// An axis that is locked at zero.
    pub const LOCKED: Self = Self::limited(0.0, 0.0);

    /// An axis that moves freely between two limits.
    pub const fn limited(min: f32, max: f32) -> Self {
        Self { limits: Some([min, max]), ..Self::FREE }
    }

    /// Sets the spring.
    pub const fn with_spring(self, spring: JointSpring) -> Self {
        Self { spring: Some(spring), ..self }
    }

    /// Sets the motor.
    pub const fn with_motor(self, motor: JointMotor) -> Self {
        Self { motor: Some(motor), ..self }
    }

    /// Makes the limits soft, so that they yield as this spring does.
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

/// The ways in which a joint's second frame may move in its first.
/// In 2D, only translation along x and y and rotation about z apply.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum JointKind<D: Dimension> {
    /// A weld, which allows no relative motion.
    Fixed,
    /// A hinge, which allows rotation about z.
    Hinge(JointAxis),
    /// A slider, which allows translation along x.
    Slider(JointAxis),
    /// A rod, a rope or a spring, which constrains only the distance between the anchors.
    Distance(JointAxis),
    /// A wheel, which slides along y, rotates about its own z and, in 3D, is steered about y.
    Wheel(Box<[JointAxis; 3]>),
    /// A ball joint, which allows rotation about every axis.
    Ball {
        /// The greatest angle between the two frames' z axes, in rad.
        max_swing: Option<f32>,
        /// The rotation about z.
        twist: JointAxis,
        /// The motor that drives the rotation.
        motor: Option<BallMotor<D>>,
    },
    /// A joint with six separate axes: the translations along x, y and z, and then the rotations about them.
    Generic(Box<[JointAxis; 6]>),
    /// A gear, which couples the rotations of two bodies that each have their own hinge. The frames are not used.
    Gear {
        /// The second body's turns for each turn of the first.
        /// It is negative for meshing teeth on axes that point the same way.
        ratio: f32,
    },
    /// A pinion, the first body, which rotates on its own hinge and drives the second along a slider.
    /// The frames are not used.
    RackAndPinion {
        /// The travel along the slider for each radian, in m. It may be negative.
        radius: f32,
    },
    /// A rope that runs from the first anchor over two fixed wheels to the second. It can go slack.
    Pulley {
        /// The world points at which the rope leaves each wheel, in m.
        wheels: [D::Vector; 2],
        /// How many times the second side counts in the length, as in a block and tackle.
        ratio: f32,
        /// The limit on the first side's length plus `ratio` times the second's, in m.
        length: f32,
    },
    /// A joint whose second anchor runs along a path that lies in the first frame.
    Path {
        /// The path that the anchor follows.
        path: JointPath<D>,
        /// The axis of the distance along the path. An open path also stops the anchor at both ends.
        travel: JointAxis,
        /// Whether the second frame follows [the path's rotation](JointPath::pose_at), instead of rotating freely.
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
