//! A scene in the engine's own terms.

use torsa::fluid::{Explosion, Fluid};
use torsa::vehicle::{VehicleControls, VehicleOptions};
use torsa::{
    BodyId, BodyOptions, Character, ColliderOptions, Dimension, ForceField, InputError, JointKind, JointOptions,
    MassOverride, Pose, Settings, World,
};

use crate::{SceneColor, SceneError};

#[derive(Clone)]
pub struct Layout<D: Dimension> {
    pub settings: Settings<D>,
    pub bodies: Vec<BodyLayout<D>>,
    pub joints: Vec<JointLayout<D>>,
    pub fields: Vec<(ForceField<D>, Option<Vec<usize>>)>,
    /// Each fluid, with the index of the body that carries it.
    pub fluids: Vec<(Fluid<D>, Option<usize>)>,
    /// The explosions, which are applied before the first step.
    pub explosions: Vec<Explosion<D>>,
    /// The additional worlds, which cannot contain worlds themselves.
    pub worlds: Vec<Self>,
}

#[derive(Clone)]
pub struct JointLayout<D: Dimension> {
    /// The indices of the joint's bodies in the layout's list.
    pub bodies: (Option<usize>, usize),
    pub options: JointOptions<D>,
    pub turns: Option<i32>,
}

#[derive(Clone)]
pub struct BodyLayout<D: Dimension> {
    pub options: BodyOptions,
    pub pose: Pose<D>,
    pub velocity: D::Vector,
    pub angular_velocity: D::Angular,
    pub mass: MassOverride<D>,
    pub colliders: Vec<ColliderOptions<D>>,
    /// The colour of each collider.
    pub colors: Vec<Option<SceneColor>>,
    /// Whether the first collider's keys were among the body's own, which decides the location that an error names.
    pub has_own_collider: bool,
    pub vehicle: Option<Box<(VehicleOptions<D>, VehicleControls)>>,
    pub character: Option<Box<Character<D>>>,
    pub is_disabled: bool,
}

/// Locates an engine error at the key that it names, within `owner`. The engine's field names match the file's keys.
fn placed(owner: std::fmt::Arguments, error: InputError) -> SceneError {
    SceneError::new(format!("{owner}{}", error.field), error)
}

impl<D: Dimension> Layout<D> {
    /// Returns this layout, followed by those of its additional worlds.
    pub fn all(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(&self.worlds)
    }

    /// Builds the world, and returns it with its bodies in the file's order. Disabled bodies are checked, then removed.
    pub fn build(&self) -> Result<(World<D>, Vec<BodyId>), SceneError> {
        let mut world = World::default();
        world.set_settings(self.settings).map_err(|error| placed(format_args!(""), error))?;
        world.reserve(self.bodies.len(), self.bodies.iter().map(|body| body.colliders.len()).sum());
        let mut ids = Vec::with_capacity(self.bodies.len());
        for (index, body) in self.bodies.iter().enumerate() {
            let mut add = || {
                let id = world.add_body(body.options, body.pose, index as u64)?;
                world.set_velocity(id, body.velocity, body.angular_velocity)?;

                Ok(id)
            };
            let id = add().map_err(|error| placed(format_args!("bodies[{index}]."), error))?;
            let added = world.set_mass_override(id, body.mass);
            added.map_err(|error| SceneError::new(format_args!("bodies[{index}].mass_override"), error))?;
            for (number, collider) in body.colliders.iter().enumerate() {
                world.add_collider(id, collider.clone(), index as u64).map_err(|error| {
                    match number.checked_sub(body.has_own_collider.into()) {
                        Some(number) => placed(format_args!("bodies[{index}].colliders[{number}]."), error),
                        None => placed(format_args!("bodies[{index}]."), error),
                    }
                })?;
            }
            if let Some((options, controls)) = body.vehicle.as_deref() {
                for (number, wheel) in options.wheels.iter().enumerate() {
                    let place = format_args!("bodies[{index}].vehicle.wheels[{number}]");
                    wheel.check().map_err(|error| SceneError::new(place, error))?;
                }
                let added = world.set_vehicle(id, options.clone()).and_then(|()| world.drive(id, *controls));
                added.map_err(|error| SceneError::new(format_args!("bodies[{index}].vehicle"), error))?;
            }
            if let Some(character) = body.character.as_deref() {
                let checked = world.check_character(id, character);
                checked.map_err(|error| SceneError::new(format_args!("bodies[{index}].character"), error))?;
            }
            ids.push(id);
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
        // Gears and racks are added last, since they need their hinges, which may come later in the list.
        let mut joints: Vec<_> = self.joints.iter().enumerate().collect();
        joints
            .sort_by_key(|(_, it)| matches!(it.options.kind, JointKind::Gear { .. } | JointKind::RackAndPinion { .. }));
        for (index, &JointLayout { bodies: (first, second), ref options, turns }) in joints {
            let mut add = || {
                let id = world.add_joint(first.map(find).transpose()?, find(second)?, options.clone(), index as u64)?;
                turns.map_or(Ok(()), |turns| world.set_joint_turns(id, turns))
            };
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
        for (index, (fluid, carrier)) in self.fluids.iter().enumerate() {
            let mut fluid = fluid.clone();
            let added = carrier.map(find).transpose().and_then(|carrier| {
                fluid.carrier = carrier;
                world.add_fluid(fluid)
            });
            added.map_err(|error| SceneError::new(format_args!("fluids[{index}]"), error))?;
        }
        for (&id, _) in ids.iter().zip(&self.bodies).filter(|entry| entry.1.is_disabled) {
            world.remove_body(id);
        }
        for (index, &explosion) in self.explosions.iter().enumerate() {
            let pushed = world.explode(explosion, &|collider| collider.options().layers.member_of != 0);
            pushed.map_err(|error| SceneError::new(format_args!("explosions[{index}]"), error))?;
        }
        Ok((world, ids))
    }
}
