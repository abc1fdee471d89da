//! A scene in the engine's own terms, and how a file becomes one.

use torsa::math::Rotation;
use torsa::{
    BodyId, BodyOptions, ColliderOptions, Dimension, ForceField, InputError, JointAxis, JointKind, JointOptions,
    Layers, Locks, MassOverride, Pose, Settings, Shape, ShapeData, World,
};

use crate::SceneError;
use crate::file::{AxisJoint, BodyFile, ColliderFile, ForceFile, JointFile, MAX_BODIES, SceneFile};

#[derive(Clone)]
pub struct Layout<D: Dimension> {
    pub settings: Settings<D>,
    pub bodies: Vec<BodyLayout<D>>,
    /// Bodies are named by their place in the list.
    pub joints: Vec<((Option<usize>, usize), JointOptions<D>)>,
    pub fields: Vec<(ForceField<D>, Option<Vec<usize>>)>,
}

#[derive(Clone)]
pub struct BodyLayout<D: Dimension> {
    pub options: BodyOptions,
    pub pose: Pose<D>,
    pub velocity: D::Vector,
    pub angular_velocity: D::Angular,
    pub mass: MassOverride<D>,
    pub colliders: Vec<ColliderOptions<D>>,
}

/// Sets each field of `$target` whose key the file has.
macro_rules! take {
    ($target:expr, $file:expr, $($key:ident),+) => {
        $($target.$key = $file.$key.unwrap_or($target.$key);)+
    };
}

/// Places an engine's error at the key that it names, within `owner`.
fn placed(owner: std::fmt::Arguments, error: InputError) -> SceneError {
    let key = match error.field {
        "sliding friction" | "static friction" => "friction".to_owned(),
        "linear damping" | "angular damping" => format!("damping.{}", error.field.trim_end_matches(" damping")),
        "mass" | "centre of mass" | "inertia" => "mass_properties".to_owned(),
        "maximum angular speed" | "minimum angular speed" => format!("{}_angular_speed", &error.field[..3]),
        "one-way side" => "one_way".to_owned(),
        "substep angle" => "spin_substeps".to_owned(),
        field => field.replace(' ', "_"),
    };
    SceneError::new(format!("{owner}{key}"), error)
}

impl<D: Dimension> Layout<D> {
    pub fn read(file: SceneFile<D>) -> Result<Self, SceneError> {
        if file.bodies.len() > MAX_BODIES {
            return Err(SceneError::new(
                "bodies",
                format!("has {} items; use at most {MAX_BODIES}", file.bodies.len()),
            ));
        }
        let mut settings = Settings::default();
        (settings.gravity, settings.substeps) = (file.gravity, file.substeps);
        take!(
            settings,
            file,
            sleeping,
            integrator,
            damping,
            spin_substeps,
            max_angular_speed,
            min_angular_speed,
            length_unit
        );
        let layout = Self {
            settings,
            bodies: file
                .bodies
                .into_iter()
                .enumerate()
                .map(|(index, body)| read_body(index, body))
                .collect::<Result<_, _>>()?,
            joints: file.joints.iter().flatten().map(read_joint).collect(),
            fields: file.forces.into_iter().flatten().map(read_force).collect(),
        };
        // The engine is the judge of every value.
        layout.build()?;
        Ok(layout)
    }

    /// The world, and its bodies in the file's order.
    pub fn build(&self) -> Result<(World<D>, Vec<BodyId>), SceneError> {
        let mut world = World::default();
        world.set_settings(self.settings).map_err(|error| placed(format_args!(""), error))?;
        let mut ids = Vec::with_capacity(self.bodies.len());
        for (index, body) in self.bodies.iter().enumerate() {
            let mut add = || {
                let id = world.add_body(body.options, body.pose, index as u64)?;
                world.set_velocity(id, body.velocity, body.angular_velocity)?;
                world.set_mass_override(id, body.mass)?;
                body.colliders
                    .iter()
                    .try_for_each(|collider| world.add_collider(id, collider.clone(), index as u64).map(drop))?;
                Ok(id)
            };
            ids.push(add().map_err(|error| placed(format_args!("bodies[{index}]."), error))?);
        }
        let find = |body: usize| {
            let problem = || {
                InputError::new(
                    "body",
                    format!("is {body}, but there are {} bodies", ids.len()),
                    "count them from zero",
                )
            };
            ids.get(body).copied().ok_or_else(problem)
        };
        for (index, &((first, second), ref options)) in self.joints.iter().enumerate() {
            let mut add =
                || world.add_joint(first.map(find).transpose()?, find(second)?, options.clone(), index as u64);
            add().map_err(|error| SceneError::new(format_args!("joints[{index}]"), error))?;
        }
        for (index, (field, bodies)) in self.fields.iter().enumerate() {
            let bodies = bodies
                .as_ref()
                .map(|list| list.iter().map(|&body| find(body)).collect::<Result<Vec<_>, _>>())
                .transpose();
            let added = bodies.and_then(|bodies| world.add_field(field.clone(), bodies.as_deref()));
            added.map_err(|error| SceneError::new(format_args!("forces[{index}]"), error))?;
        }
        Ok((world, ids))
    }
}

fn read_body<D: Dimension>(index: usize, mut file: BodyFile<D>) -> Result<BodyLayout<D>, SceneError> {
    let mut options = BodyOptions::default();
    take!(options, file, kind, bullet, gravity_scale, can_sleep, drops_through);
    (options.damping, options.integrator, options.max_angular_speed) =
        (file.damping, file.integrator, file.max_angular_speed);
    options.locks = Locks::new(file.lock_translation.unwrap_or_default(), file.lock_rotation.unwrap_or_default());

    let (mut own, mut colliders) = (ColliderFile::new(), Vec::new());
    file.swap_collider(&mut own);
    if file.colliders.is_none() || !own.is_blank() {
        colliders.push(read_collider(format_args!("bodies[{index}]"), &own)?);
    }
    for (number, collider) in file.colliders.iter().flatten().enumerate() {
        colliders.push(read_collider(format_args!("bodies[{index}].colliders[{number}]"), collider)?);
    }
    Ok(BodyLayout {
        options,
        pose: Pose::new(file.position.unwrap_or_default(), file.rotation.unwrap_or(D::Rotation::NONE)),
        velocity: file.velocity.unwrap_or_default(),
        angular_velocity: file.angular_velocity.unwrap_or_default(),
        mass: file.mass_properties.unwrap_or_default(),
        colliders,
    })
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
    if file.collides == Some(false) {
        collider.layers = Layers::NONE;
    }
    let material = &mut collider.material;
    *material = material.with_friction(file.friction.unwrap_or(material.coefficients.sliding_friction));
    take!(material.coefficients, file, static_friction, restitution, rolling_resistance);
    (material.friction_combine, material.restitution_combine) = (file.friction_combine, file.restitution_combine);
    Ok(collider)
}

/// The key that a shape is written under.
fn name_of<D: Dimension>(data: &ShapeData<D>) -> String {
    serde_json::to_string(data).unwrap_or_default().split('"').nth(1).unwrap_or_default().to_owned()
}

fn read_joint<D: Dimension>(file: &JointFile<D>) -> ((Option<usize>, usize), JointOptions<D>) {
    let axis = |joint: &AxisJoint<D>| JointAxis { limits: joint.limits, spring: joint.spring, motor: joint.motor };
    let (ends, kind) = match file {
        JointFile::Pin(joint) => (joint.ends(), JointKind::PIN),
        JointFile::Fixed(joint) => (joint.ends(), JointKind::Fixed),
        JointFile::Hinge(joint) => (joint.ends(), JointKind::Hinge(axis(joint))),
        JointFile::Slider(joint) => (joint.ends(), JointKind::Slider(axis(joint))),
        JointFile::Distance(joint) => (joint.ends(), JointKind::Distance(axis(joint))),
        JointFile::Wheel(joint) => {
            let [suspension, steering] =
                [joint.suspension, joint.steering].map(|axis| axis.unwrap_or(JointAxis::LOCKED));
            (joint.ends(), JointKind::Wheel(Box::new([suspension, joint.spin.unwrap_or_default(), steering])))
        }
        JointFile::Ball(joint) => (
            joint.ends(),
            JointKind::Ball { max_swing: joint.max_swing, twist: joint.twist.unwrap_or_default(), motor: joint.motor },
        ),
        JointFile::Generic(joint) => {
            let axes = [joint.slides, joint.turns].map(|axes| axes.unwrap_or([JointAxis::LOCKED; 3]));
            (joint.ends(), JointKind::Generic(Box::new(std::array::from_fn(|i| axes[i / 3][i % 3]))))
        }
    };
    let rotations = ends.rotations.unwrap_or([D::Rotation::NONE; 2]);
    let mut options = JointOptions::new(kind, [0, 1].map(|side| Pose::new(ends.anchors[side], rotations[side])));
    take!(options, ends, break_force, break_torque);
    options.bodies_collide = ends.collides.unwrap_or(false);
    (ends.bodies, options)
}

fn read_force<D: Dimension>(file: ForceFile<D>) -> (ForceField<D>, Option<Vec<usize>>) {
    match file {
        ForceFile::Spring(spring) => {
            let [damping, rest_length] = [spring.damping, spring.rest_length].map(Option::unwrap_or_default);
            let field = ForceField::Spring { anchor: spring.anchor, stiffness: spring.stiffness, damping, rest_length };
            (field, Some([spring.body].into_iter().chain(spring.other).collect()))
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
    }
}
