//! Converts a layout to the keys of a file.

use torsa::fluid::Fluid;
use torsa::vehicle::{VehicleControls, VehicleOptions, WheelOptions};
use torsa::{
    BodyOptions, Character, ColliderOptions, Dimension, ForceField, JointAxis, JointKind, Linear, Pose, Rotation,
    Settings, SpinSubsteps,
};

use crate::SceneColor;
use crate::axes::{AxisFile, Role};
use crate::file::*;
use crate::layout::{BodyLayout, JointLayout, Layout};

fn unless<T: PartialEq>(value: T, default: T) -> Option<T> {
    (value != default).then_some(value)
}

/// Sets each key of `$file` whose value is not the default.
macro_rules! give {
    ($file:expr, $source:expr, $default:expr, $($key:ident),+) => {
        $($file.$key = unless($source.$key, $default.$key);)+
    };
}

/// Clamps a limit to a finite value. JSON has no infinity, and the largest `f32` has the same effect.
pub fn bounded(limit: f32) -> f32 {
    limit.clamp(f32::MIN, f32::MAX)
}

impl<D: Dimension> Layout<D> {
    /// Returns the keys of one world, without those of the scene as a whole.
    pub fn write(&self) -> SceneFile<D> {
        let settings = &self.settings;
        let bodies = self.bodies.iter().map(write_body).collect();
        let mut file = SceneFile::new(None, None, None, settings.gravity, bodies);
        let default = Settings::<D>::default();
        with_setting_keys!(give!(file, settings, default));
        if let Some(SpinSubsteps::MaxAngle(angle)) = &mut file.spin_substeps {
            *angle = bounded(*angle);
        }

        file.substeps = settings.substeps;
        file.max_angular_speed = file.max_angular_speed.map(bounded);
        file.joints = Some(self.joints.iter().map(write_joint).collect());
        let forces =
            self.fields.iter().flat_map(|(field, bodies)| write_force(field, bodies.clone(), self.bodies.len()));
        file.forces = Some(forces.collect());
        file.fluids = (!self.fluids.is_empty()).then(|| self.fluids.iter().map(write_fluid).collect());
        file.explosions = unless(self.explosions.clone(), Vec::new());
        file.worlds = (!self.worlds.is_empty()).then(|| self.worlds.iter().map(Self::write).collect());
        file
    }
}

fn write_body<D: Dimension>(body: &BodyLayout<D>) -> BodyFile<D> {
    let mut file = BodyFile::new();
    let options = &body.options;
    give!(file, options, BodyOptions::default(), kind, bullet, gravity_scale, can_sleep, drops_through);
    give!(file, options, BodyOptions::default(), dominance, max_speed, ground_friction);
    file.sleep_speed = options.sleep_speed;
    give!(file, body.pose, Pose::<D>::IDENTITY, position, rotation);
    file.velocity = unless(body.velocity, D::Vector::ZERO);
    file.angular_velocity = unless(body.angular_velocity, D::Angular::ZERO);
    file.damping = options.damping;
    file.integrator = options.integrator;
    file.max_angular_speed = options.max_angular_speed.map(bounded);
    file.lock_translation = unless(options.locks.translation(), [false; 3]);
    file.lock_rotation = unless(options.locks.rotation(), [false; 3]);
    file.mass_override = unless(body.mass, Default::default());
    file.vehicle = body.vehicle.as_deref().map(|(options, controls)| Box::new(write_vehicle(options, *controls)));
    file.character = body.character.as_deref().map(|character| Box::new(write_character(character)));
    file.kind = file.kind.or(body.character.is_some().then_some(options.kind));
    file.disabled = unless(body.is_disabled, false);
    match &body.colliders[..] {
        [only] if only.pose == Pose::IDENTITY => file.swap_collider(&mut write_collider((only, &body.colors[0]))),
        all => file.colliders = Some(all.iter().zip(&body.colors).map(write_collider).collect()),
    }
    file
}

fn write_character<D: Dimension>(character: &Character<D>) -> CharacterFile<D> {
    let (mut file, default) = (CharacterFile::new(), Character::<D>::default());
    give!(
        file,
        character,
        default,
        up,
        max_slope,
        strength,
        grip,
        buoyancy,
        is_top_down,
        turns_with_floor,
        stays_upright
    );
    give!(file, character.state, default.state, velocity, stroke, drift, knock_back);
    (file.step_height, file.mass) = (character.step_height, character.mass);
    file
}

fn write_vehicle<D: Dimension>(options: &VehicleOptions<D>, controls: VehicleControls) -> VehicleFile<D> {
    let write_wheel = |wheel: &WheelOptions<D>| {
        let mut file = WheelFile::new(wheel.position, wheel.radius);
        give!(file, wheel, WheelOptions::<D>::new(wheel.position, wheel.radius), cast, suspension, tyre, drive);
        (file.width, file.inertia, file.max_steering) = (wheel.width, wheel.inertia, wheel.max_steering);
        (file.brake_torque, file.hand_brake_torque) = (wheel.brake_torque, wheel.hand_brake_torque);
        file
    };
    let mut file = VehicleFile::new(options.wheels.iter().map(write_wheel).collect());
    let default = VehicleOptions::<D>::new(Vec::new());
    give!(file, options, default, limited_slip, anti_roll, roll_center, understeer);
    give!(file, options, default, steering_time, steering_assist, anti_lock, traction_control);
    file.limited_slip = file.limited_slip.map(bounded);
    file.engine = unless(options.engine.clone(), default.engine);
    file.gearbox = unless(options.gearbox.clone(), default.gearbox);
    file.controls = unless(controls, VehicleControls::default());
    file
}

fn write_fluid<D: Dimension>((fluid, carrier): &(Fluid<D>, Option<usize>)) -> FluidFile<D> {
    let endless = D::Vector::splat(f32::INFINITY);
    let default = if fluid.has_surface { Fluid::<D>::water(endless) } else { Fluid::wind(D::Vector::ZERO) };
    let mut keys = FluidKeys::new();
    keys.carrier = *carrier;
    give!(keys, fluid.pose, default.pose, position, rotation);
    give!(keys, fluid, default, density, flow, drag, linear_drag, bobbing_damping, layers);
    keys.size = unless(fluid.size, endless).map(|size| size.map_each(bounded));
    if fluid.has_surface { FluidFile::Water(keys) } else { FluidFile::Wind(keys) }
}

fn write_collider<D: Dimension>((collider, color): (&ColliderOptions<D>, &Option<SceneColor>)) -> ColliderFile<D> {
    let mut file = ColliderFile::new();
    file.color = color.map(|color| color.0);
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
    file.impact_threshold = collider.impact_threshold.map(bounded);
    file.part_materials = unless(collider.part_materials.clone(), default.part_materials);
    file
}

fn write_axis(axis: &JointAxis) -> AxisFile {
    AxisFile::write(axis, Role::Other)
}

#[deny(clippy::wildcard_enum_match_arm, reason = "a new kind of joint needs an arm here")]
fn write_joint<D: Dimension>(&JointLayout { bodies, ref options, turns }: &JointLayout<D>) -> JointFile<D> {
    let ends = Ends {
        bodies,
        anchors: options.frames.map(|frame| frame.position),
        rotations: unless(options.frames.map(|frame| frame.rotation), [D::Rotation::NONE; 2]),
        bodies_collide: unless(options.bodies_collide, false),
        break_force: unless(options.break_force, f32::INFINITY),
        break_torque: unless(options.break_torque, f32::INFINITY),
    };
    let with_axis = |ends, axis| {
        let AxisFile { limits, spring, motor, soft_limits } = write_axis(axis);
        Box::new(AxisJoint::with(ends, limits, spring, motor, soft_limits, turns))
    };
    match &options.kind {
        kind if *kind == JointKind::PIN && turns.is_none() => JointFile::Pin(PlainJoint::with(ends)),
        JointKind::Hinge(axis) => JointFile::Hinge(with_axis(ends, axis)),
        JointKind::Slider(axis) => JointFile::Slider(with_axis(ends, axis)),
        JointKind::Distance(axis) => JointFile::Distance(with_axis(ends, axis)),
        JointKind::Wheel(axes) => {
            let [suspension, spin, steering] =
                [AxisFile::write(&axes[0], Role::Suspension), write_axis(&axes[1]), write_axis(&axes[2])].map(Some);
            JointFile::Wheel(Box::new(WheelJoint::with(ends, suspension, spin, steering, turns)))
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
        &JointKind::Gear { ratio } => JointFile::Gear(GearJoint::with(ends, ratio)),
        &JointKind::RackAndPinion { radius } => JointFile::RackAndPinion(RackJoint::with(ends, radius)),
        &JointKind::Pulley { wheels, ratio, length } => {
            JointFile::Pulley(PulleyJoint::with(ends, Some(wheels), unless(ratio, 1.0), Some(length)))
        }
        JointKind::Path { path, travel, aligns } => {
            let (points, closed) = (Some(path.points().to_vec()), unless(path.is_closed(), false));
            let travel = unless(travel, &JointAxis::FREE).map(write_axis);
            JointFile::Path(Box::new(PathJoint::with(ends, points, closed, travel, unless(*aligns, true))))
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
            ForceFile::Attractor(AttractorFile { position, strength, softening: None, bodies })
        }
        ForceField::SoftenedAttractor { position, strength, softening } => {
            ForceFile::Attractor(AttractorFile { position, strength, softening: Some(softening), bodies })
        }
        ForceField::MutualGravity { constant, softening } => ForceFile::MutualGravity { constant, softening, bodies },
        ForceField::Drag { linear, quadratic, angular, wind } => {
            let [linear, quadratic, angular] = [linear, quadratic, angular].map(Some);
            ForceFile::Drag(DragFile { linear, quadratic, angular, wind: Some(wind), bodies })
        }
        ForceField::Spring { anchor, stiffness, damping, rest_length } => {
            let damping = unless(damping, 0.0);
            let rest_length = unless(rest_length, 0.0);
            let spring = |body, other| {
                ForceFile::Spring(SpringForceFile { body, stiffness, anchor, other, damping, rest_length })
            };
            return match (anchor, &bodies.unwrap_or_else(|| (0..count).collect())[..]) {
                (None, &[body, other]) => vec![spring(body, Some(other))],
                (_, bodies) => bodies.iter().map(|&body| spring(body, None)).collect(),
            };
        }
        // A custom field is code, which a file cannot hold.
        ForceField::Custom(_) => return Vec::new(),
        ref other => unreachable!("a scene file has no key for {other:?}"),
    };
    vec![force]
}
