//! From a layout to the keys of a file.

use torsa::{
    BodyOptions, ColliderOptions, Dimension, ForceField, JointAxis, JointKind, JointOptions, Linear, Pose, Rotation,
    Settings, SpinSubsteps,
};

use crate::file::*;
use crate::layout::{BodyLayout, Layout};

fn unless<T: PartialEq>(value: T, default: T) -> Option<T> {
    (value != default).then_some(value)
}

/// Sets each key of `$file` whose value is not the default.
macro_rules! give {
    ($file:expr, $source:expr, $default:expr, $($key:ident),+) => {
        $($file.$key = unless($source.$key, $default.$key);)+
    };
}

/// JSON has no infinity. As a limit, the largest number does as well.
fn bounded(limit: f32) -> f32 {
    limit.clamp(f32::MIN, f32::MAX)
}

impl<D: Dimension> Layout<D> {
    pub fn write(&self, hz: f64, steps: u64) -> SceneFile<D> {
        let settings = &self.settings;
        let bodies = self.bodies.iter().map(write_body).collect();
        let mut file = SceneFile::new(D::Vector::LEN as u32, hz, steps, settings.gravity, bodies);
        let default = Settings::<D>::default();
        with_setting_keys!(give!(file, settings, default));
        if let Some(SpinSubsteps::MaxAngle(angle)) = &mut file.spin_substeps {
            *angle = bounded(*angle);
        }
        file.version = Some(VERSION);
        file.substeps = settings.substeps;
        file.max_angular_speed = file.max_angular_speed.map(bounded);
        file.joints = Some(self.joints.iter().map(|(bodies, options)| write_joint(*bodies, options)).collect());
        let forces =
            self.fields.iter().flat_map(|(field, bodies)| write_force(field, bodies.clone(), self.bodies.len()));
        file.forces = Some(forces.collect());
        file
    }
}

fn write_body<D: Dimension>(body: &BodyLayout<D>) -> BodyFile<D> {
    let mut file = BodyFile::new();
    let options = &body.options;
    give!(file, options, BodyOptions::default(), kind, bullet, gravity_scale, can_sleep, drops_through);
    give!(file, body.pose, Pose::<D>::IDENTITY, position, rotation);
    file.velocity = unless(body.velocity, D::Vector::ZERO);
    file.angular_velocity = unless(body.angular_velocity, D::Angular::ZERO);
    file.damping = options.damping;
    file.integrator = options.integrator;
    file.max_angular_speed = options.max_angular_speed.map(bounded);
    file.lock_translation = unless(options.locks.translation(), [false; 3]);
    file.lock_rotation = unless(options.locks.rotation(), [false; 3]);
    file.mass_override = unless(body.mass, Default::default());
    match &body.colliders[..] {
        [only] if only.pose == Pose::IDENTITY => file.swap_collider(&mut write_collider(only)),
        all => file.colliders = Some(all.iter().map(write_collider).collect()),
    }
    file
}

fn write_collider<D: Dimension>(collider: &ColliderOptions<D>) -> ColliderFile<D> {
    let mut file = ColliderFile::new();
    let default = ColliderOptions::new(collider.shape.clone());
    let coefficients = collider.material.coefficients;
    give!(file, collider, default, density, surface_velocity, layers, sensor);
    give!(file, collider.pose, default.pose, position, rotation);
    give!(file, coefficients, default.material.coefficients, restitution, rolling_resistance);
    file.friction = unless(coefficients.sliding_friction, default.material.coefficients.sliding_friction);
    file.static_friction = unless(coefficients.static_friction, coefficients.sliding_friction);
    file.friction_combine = collider.material.friction_combine;
    file.restitution_combine = collider.material.restitution_combine;
    file.shape = collider.shape.to_data().ok();
    file.one_way = collider.one_way;
    file
}

fn write_axis(&(mut axis): &JointAxis) -> JointAxis {
    axis.limits = axis.limits.map(|limits| limits.map(bounded));
    if let Some(motor) = &mut axis.motor {
        motor.speed = bounded(motor.speed);
        motor.max_force = bounded(motor.max_force);
    }
    axis
}

#[deny(clippy::wildcard_enum_match_arm, reason = "a new kind of joint needs an arm here")]
fn write_joint<D: Dimension>(bodies: (Option<usize>, usize), options: &JointOptions<D>) -> JointFile<D> {
    let ends = Ends {
        bodies,
        anchors: options.frames.map(|frame| frame.position),
        rotations: unless(options.frames.map(|frame| frame.rotation), [D::Rotation::NONE; 2]),
        bodies_collide: unless(options.bodies_collide, false),
        break_force: unless(options.break_force, f32::INFINITY),
        break_torque: unless(options.break_torque, f32::INFINITY),
    };
    let with_axis = |ends, axis| {
        let JointAxis { limits, spring, motor, .. } = write_axis(axis);
        AxisJoint::with(ends, limits, spring, motor)
    };
    match &options.kind {
        kind if *kind == JointKind::PIN => JointFile::Pin(PlainJoint::with(ends)),
        JointKind::Hinge(axis) => JointFile::Hinge(with_axis(ends, axis)),
        JointKind::Slider(axis) => JointFile::Slider(with_axis(ends, axis)),
        JointKind::Distance(axis) => JointFile::Distance(with_axis(ends, axis)),
        JointKind::Wheel(axes) => {
            let [suspension, spin, steering] = axes.each_ref().map(|axis| Some(write_axis(axis)));
            JointFile::Wheel(Box::new(WheelJoint::with(ends, suspension, spin, steering)))
        }
        JointKind::Ball { twist, .. } if D::Vector::LEN == 2 => JointFile::Hinge(with_axis(ends, twist)),
        JointKind::Ball { max_swing, twist, motor } => {
            let mut motor = *motor;
            motor.iter_mut().for_each(|motor| motor.max_torque = bounded(motor.max_torque));
            JointFile::Ball(Box::new(BallJoint::with(ends, *max_swing, Some(write_axis(twist)), motor)))
        }
        JointKind::Generic(axes) => {
            let [slides, turns] = [0, 3].map(|first| Some(std::array::from_fn(|i| write_axis(&axes[first + i]))));
            JointFile::Generic(Box::new(GenericJoint::with(ends, slides, turns)))
        }
        JointKind::Fixed => JointFile::Fixed(PlainJoint::with(ends)),
        other => unreachable!("a scene file has no key for {other:?}"),
    }
}

#[deny(clippy::wildcard_enum_match_arm, reason = "a new kind of field needs an arm here")]
fn write_force<D: Dimension>(field: &ForceField<D>, bodies: Option<Vec<usize>>, count: usize) -> Vec<ForceFile<D>> {
    let force = match *field {
        ForceField::Gravity(acceleration) => ForceFile::Gravity(GravityFile { acceleration, bodies }),
        ForceField::Attractor { position, strength } => {
            ForceFile::Attractor(AttractorFile { position, strength, bodies })
        }
        ForceField::MutualGravity { constant, softening } => ForceFile::MutualGravity { constant, softening, bodies },
        ForceField::Drag { linear, quadratic, angular, wind } => {
            let [linear, quadratic, angular] = [linear, quadratic, angular].map(Some);
            ForceFile::Drag(DragFile { linear, quadratic, angular, wind: Some(wind), bodies })
        }
        ForceField::Spring { anchor, stiffness, damping, rest_length } => {
            let damping = unless(damping, 0.0);
            let rest_length = unless(rest_length, 0.0);
            let spring =
                |body, other| ForceFile::Spring(SpringFile { body, stiffness, anchor, other, damping, rest_length });
            return match (anchor, &bodies.unwrap_or_else(|| (0..count).collect())[..]) {
                (None, &[body, other]) => vec![spring(body, Some(other))],
                (_, bodies) => bodies.iter().map(|&body| spring(body, None)).collect(),
            };
        }
        // It is code, which a file cannot hold.
        ForceField::Custom(_) => return Vec::new(),
        ref other => unreachable!("a scene file has no key for {other:?}"),
    };
    vec![force]
}
