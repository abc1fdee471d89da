//! Converts the keys of a file to a layout.

use torsa::fluid::Fluid;
use torsa::vehicle::{VehicleControls, VehicleOptions, WheelOptions};
use torsa::{
    BodyKind, BodyOptions, Character, ColliderOptions, Dimension, ForceField, JointAxis, JointKind, JointOptions,
    JointPath, Layers, Linear, Locks, Pose, Rotation, Settings, Shape, ShapeData,
};

use crate::axes::{AxisFile, Role};
use crate::file::*;
use crate::layout::{BodyLayout, JointLayout, Layout};
use crate::{SceneColor, SceneError};

/// Sets each field of `$target` whose key the file has.
macro_rules! take {
    ($target:expr, $file:expr, $($key:ident),+) => {
        $($target.$key = $file.$key.unwrap_or($target.$key);)+
    };
}

impl<D: Dimension> Layout<D> {
    pub fn read(file: SceneFile<D>) -> Result<Self, SceneError> {
        check_body_count(file.worlds.iter().flatten().chain([&file]).map(|world| world.bodies.len()).sum())?;
        let mut settings = Settings::default();
        settings.gravity = file.gravity;
        settings.substeps = file.substeps;
        with_setting_keys!(take!(settings, file));
        let layout = Self {
            settings,
            bodies: read_each(Some(file.bodies), read_body)?,
            joints: read_each(file.joints, read_joint)?,
            fields: read_each(file.forces, read_force)?,
            fluids: file.fluids.into_iter().flatten().map(read_fluid).collect(),
            explosions: file.explosions.unwrap_or_default(),
            worlds: read_each(file.worlds, read_world)?,
        };
        // Building the world has the engine validate every value.
        layout.build()?;
        Ok(layout)
    }
}

fn read_each<F, T>(list: Option<Vec<F>>, read: fn(usize, F) -> Result<T, SceneError>) -> Result<Vec<T>, SceneError> {
    list.into_iter().flatten().enumerate().map(|(index, item)| read(index, item)).collect()
}

fn read_world<D: Dimension>(index: usize, file: SceneFile<D>) -> Result<Layout<D>, SceneError> {
    let own_keys = [
        ("dimension", file.dimension.is_some()),
        ("hz", file.hz.is_some()),
        ("steps", file.steps.is_some()),
        ("version", file.version.is_some()),
        ("view", file.view.is_some()),
        ("worlds", file.worlds.is_some()),
    ];
    let misplaced = own_keys.into_iter().find(|key| key.1);
    let layout = match misplaced {
        Some((key, _)) => Err(SceneError::new(key, "belongs to the scene as a whole; move it to the top")),
        None => Layout::read(file),
    };
    layout.map_err(|error| SceneError::new(format_args!("worlds[{index}].{}", error.place), error.cause))
}

fn read_body<D: Dimension>(index: usize, mut file: BodyFile<D>) -> Result<BodyLayout<D>, SceneError> {
    let mut options = BodyOptions::default();
    if file.character.is_some() {
        options.kind = BodyKind::Kinematic;
    }
    take!(options, file, kind, bullet, gravity_scale, can_sleep, drops_through, dominance, max_speed, ground_friction);
    options.sleep_speed = file.sleep_speed;
    options.damping = file.damping;
    options.integrator = file.integrator;
    options.max_angular_speed = file.max_angular_speed;
    options.locks = Locks::new(file.lock_translation.unwrap_or_default(), file.lock_rotation.unwrap_or_default());

    let mut colliders = Vec::new();
    let mut own = ColliderFile::new();
    file.swap_collider(&mut own);
    let has_own_collider = file.colliders.is_none() || !own.is_blank();
    if has_own_collider {
        colliders.push(read_collider(format_args!("bodies[{index}]"), &own)?);
    }
    for (number, collider) in file.colliders.iter().flatten().enumerate() {
        colliders.push(read_collider(format_args!("bodies[{index}].colliders[{number}]"), collider)?);
    }
    let files = has_own_collider.then_some(&own).into_iter().chain(file.colliders.iter().flatten());
    Ok(BodyLayout {
        options,
        colors: files.map(|collider| collider.color.map(SceneColor)).collect(),
        pose: Pose::new(file.position.unwrap_or_default(), file.rotation.unwrap_or(D::Rotation::NONE)),
        velocity: file.velocity.unwrap_or_default(),
        angular_velocity: file.angular_velocity.unwrap_or_default(),
        mass: file.mass_override.unwrap_or_default(),
        colliders,
        has_own_collider,
        vehicle: file.vehicle.map(|vehicle| Box::new(read_vehicle(*vehicle))),
        character: file.character.map(|character| Box::new(read_character(&character))),
        is_disabled: file.disabled.unwrap_or(false),
    })
}

fn read_character<D: Dimension>(file: &CharacterFile<D>) -> Character<D> {
    let mut character = Character::default();
    take!(character, file, up, max_slope, strength, grip, buoyancy, is_top_down, turns_with_floor, stays_upright);
    take!(character.state, file, velocity, stroke, drift, knock_back);
    (character.step_height, character.mass) = (file.step_height, file.mass);
    character
}

fn read_vehicle<D: Dimension>(file: VehicleFile<D>) -> (VehicleOptions<D>, VehicleControls) {
    let read_wheel = |file: &WheelFile<D>| {
        let mut wheel = WheelOptions::new(file.position, file.radius);
        take!(wheel, file, cast, suspension, tyre, drive);
        (wheel.width, wheel.inertia, wheel.max_steering) = (file.width, file.inertia, file.max_steering);
        (wheel.brake_torque, wheel.hand_brake_torque) = (file.brake_torque, file.hand_brake_torque);
        wheel
    };
    let mut options = VehicleOptions::new(file.wheels.iter().map(read_wheel).collect());
    take!(options, file, engine, gearbox, limited_slip, anti_roll, roll_center, understeer);
    take!(options, file, steering_time, steering_assist, anti_lock, traction_control);
    (options, file.controls.unwrap_or_default())
}

fn read_fluid<D: Dimension>(file: FluidFile<D>) -> (Fluid<D>, Option<usize>) {
    let (mut fluid, keys) = match file {
        FluidFile::Water(keys) => (Fluid::water(D::Vector::splat(f32::INFINITY)), keys),
        FluidFile::Wind(keys) => (Fluid::wind(D::Vector::ZERO), keys),
    };
    take!(fluid.pose, keys, position, rotation);
    take!(fluid, keys, size, density, flow, drag, linear_drag, bobbing_damping, layers);
    (fluid, keys.carrier)
}

fn read_collider<D: Dimension>(
    place: std::fmt::Arguments,
    file: &ColliderFile<D>,
) -> Result<ColliderOptions<D>, SceneError> {
    let data = file.shape.as_ref().ok_or_else(|| SceneError::new(place, "missing key `shape`"))?;
    let shape = Shape::from_data(data)
        .map_err(|error| SceneError::new(format_args!("{place}.shape.{}", name_of(data)), error))?;
    let mut collider = ColliderOptions::new(shape);
    take!(collider.pose, file, position, rotation);
    take!(collider, file, density, surface_velocity, layers, sensor);
    collider.one_way = file.one_way;
    collider.impact_threshold = file.impact_threshold;
    collider.part_materials = file.part_materials.clone().unwrap_or_default();
    if file.collides == Some(false) {
        if file.layers.is_some() {
            return Err(SceneError::new(place, "has `layers`, but `collides` is false; give one or the other"));
        }
        collider.layers = Layers::NONE;
    }
    let material = &mut collider.material;
    *material = material.with_friction(file.friction.unwrap_or(material.coefficients.sliding_friction));
    take!(material.coefficients, file, static_friction, restitution, rolling_resistance);
    material.friction_combine = file.friction_combine;
    material.restitution_combine = file.restitution_combine;
    Ok(collider)
}

/// Returns the key that a shape is written under.
fn name_of<D: Dimension>(data: &ShapeData<D>) -> String {
    let written = serde_json::to_value(data).unwrap_or_default();
    written.as_object().and_then(|object| object.keys().next().cloned()).unwrap_or_default()
}

fn read_joint<D: Dimension>(index: usize, file: JointFile<D>) -> Result<JointLayout<D>, SceneError> {
    let axis = |&AxisJoint { limits, spring, motor, soft_limits, .. }: &AxisJoint<D>| {
        AxisFile { limits, spring, motor, soft_limits }.read(Role::Other)
    };
    let free = |axis: Option<AxisFile>| axis.unwrap_or_default().read(Role::Other);
    let missing = |key: &str| SceneError::new(format_args!("joints[{index}]"), format!("missing key `{key}`"));
    let turns = match &file {
        JointFile::Hinge(joint) | JointFile::Slider(joint) | JointFile::Distance(joint) => joint.turns,
        JointFile::Wheel(joint) => joint.turns,
        _ => None,
    };
    let (ends, kind) = match &file {
        JointFile::Ball(_) if D::Vector::LEN == 2 => {
            return Err(SceneError::new(format_args!("joints[{index}].ball"), "is for 3D; use `hinge`"));
        }
        JointFile::Pin(joint) => (joint.ends(), JointKind::PIN),
        JointFile::Fixed(joint) => (joint.ends(), JointKind::Fixed),
        JointFile::Hinge(joint) => (joint.ends(), JointKind::Hinge(axis(joint))),
        JointFile::Slider(joint) => (joint.ends(), JointKind::Slider(axis(joint))),
        JointFile::Distance(joint) => (joint.ends(), JointKind::Distance(axis(joint))),
        JointFile::Wheel(joint) => {
            let locked = |axis: Option<AxisFile>, role| axis.map_or(JointAxis::LOCKED, |axis| axis.read(role));
            let axes =
                [locked(joint.suspension, Role::Suspension), free(joint.spin), locked(joint.steering, Role::Other)];
            (joint.ends(), JointKind::Wheel(Box::new(axes)))
        }
        JointFile::Ball(joint) => {
            (joint.ends(), JointKind::Ball { max_swing: joint.max_swing, twist: free(joint.twist), motor: joint.motor })
        }
        JointFile::Generic(joint) => {
            let axes = [joint.slides, joint.turns]
                .map(|axes| axes.map_or([JointAxis::LOCKED; 3], |axes| axes.map(|it| it.read(Role::Other))));
            (joint.ends(), JointKind::Generic(Box::new(std::array::from_fn(|i| axes[i / 3][i % 3]))))
        }
        JointFile::Gear(joint) => (joint.ends(), JointKind::Gear { ratio: joint.ratio }),
        JointFile::RackAndPinion(joint) => (joint.ends(), JointKind::RackAndPinion { radius: joint.radius }),
        JointFile::Pulley(joint) => {
            let (wheels, length) =
                (joint.wheels.ok_or_else(|| missing("wheels"))?, joint.length.ok_or_else(|| missing("length"))?);
            (joint.ends(), JointKind::Pulley { wheels, ratio: joint.ratio.unwrap_or(1.0), length })
        }
        JointFile::Path(joint) => {
            let path =
                JointPath::new(joint.points.as_ref().ok_or_else(|| missing("points"))?, joint.closed.unwrap_or(false));
            (joint.ends(), JointKind::Path { path, travel: free(joint.travel), aligns: joint.aligns.unwrap_or(true) })
        }
    };
    let rotations = ends.rotations.unwrap_or([D::Rotation::NONE; 2]);
    let mut options = JointOptions::new(kind, [0, 1].map(|side| Pose::new(ends.anchors[side], rotations[side])));
    take!(options, ends, bodies_collide, break_force, break_torque);
    Ok(JointLayout { bodies: ends.bodies, options, turns })
}

fn read_force<D: Dimension>(
    index: usize,
    file: ForceFile<D>,
) -> Result<(ForceField<D>, Option<Vec<usize>>), SceneError> {
    Ok(match file {
        ForceFile::Spring(spring) if spring.anchor.is_some() == spring.other.is_some() => {
            return Err(SceneError::new(format_args!("forces[{index}].spring"), "needs either `anchor` or `other`"));
        }
        ForceFile::Spring(spring) => {
            let [damping, rest_length] = [spring.damping, spring.rest_length].map(Option::unwrap_or_default);
            let field = ForceField::Spring { anchor: spring.anchor, stiffness: spring.stiffness, damping, rest_length };
            (field, Some([spring.body].into_iter().chain(spring.other).collect()))
        }
        ForceFile::Attractor(AttractorFile { position, strength, softening: Some(softening), bodies }) => {
            (ForceField::SoftenedAttractor { position, strength, softening }, bodies)
        }
        ForceFile::Attractor(file) => {
            (ForceField::Attractor { position: file.position, strength: file.strength }, file.bodies)
        }
        ForceFile::Gravity(file) => (ForceField::Gravity(file.acceleration), file.bodies),
        ForceFile::Drag(file) => {
            let [linear, quadratic, angular] =
                [file.linear, file.quadratic, file.angular].map(Option::unwrap_or_default);
            (ForceField::Drag { linear, quadratic, angular, wind: file.wind.unwrap_or_default() }, file.bodies)
        }
        ForceFile::MutualGravity { constant, softening, bodies } => {
            (ForceField::MutualGravity { constant, softening }, bodies)
        }
    })
}
