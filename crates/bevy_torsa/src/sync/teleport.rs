//! Teleporting a body with all that is jointed to it, in the engine and in the components alike.

use bevy::prelude::*;
use torsa::{InputError, Pose};

use super::frame::Frame;
use super::to_engine::sync_to_engine;
use super::{Hierarchy, Simulation, State};
use crate::debug::problems::Source;
use crate::{PhysicsProblems, Space, systems};

/// A command that moves a body at once, and with it every dynamic body that is connected to it by joints, as one rigid
/// whole. Their velocities rotate with them. Use it as [`Teleport2d`] or [`Teleport3d`].
///
/// The body itself may be of any kind, and jumps even if it is [`Animated`](crate::body::Animated) or has a target
/// pose. The world and other immovable bodies stay, and so does what lies beyond them. In the middle of a step, the
/// command waits for the step's end. A refusal is listed in [`PhysicsProblems`] until that entity's next teleport.
///
/// ```
/// use bevy::prelude::*;
/// use bevy_torsa::body::Teleport3d;
///
/// fn back_to_the_start(car: Single<Entity, With<Name>>, mut commands: Commands) {
///     commands.queue(Teleport3d::new(*car, Vec3::Y).with_rotation(Quat::IDENTITY));
/// }
/// ```
#[derive(Clone, Copy)]
pub struct Teleport<D: Space> {
    body: Entity,
    position: D::Vector,
    rotation: Option<D::Rot>,
}

/// Teleports a 2D body with all that is jointed to it.
#[cfg(feature = "2d")]
pub type Teleport2d = Teleport<torsa::Dim2>;

/// Teleports a 3D body with all that is jointed to it.
#[cfg(feature = "3d")]
pub type Teleport3d = Teleport<torsa::Dim3>;

impl<D: Space> Teleport<D> {
    /// Puts the body's origin at a world position, in m, without rotating it.
    pub fn new(body: Entity, position: D::Vector) -> Self {
        Self { body, position, rotation: None }
    }

    /// Also gives the body this rotation in the world.
    pub fn with_rotation(self, rotation: D::Rot) -> Self {
        Self { rotation: Some(rotation), ..self }
    }

    /// Teleports the bodies in the engine. Returns the entities that moved.
    fn move_in_engine(self, state: &mut State<D>) -> Result<Vec<Entity>, InputError> {
        let ((slot, id), body) = state.locate(self.body).zip(state.body(self.body)).ok_or_else(no_body::<D>)?;
        let pose = Pose::new(self.position, self.rotation.map_or(body.pose().rotation, D::to_engine));
        let Simulation { engine, entities, .. } = &mut state.worlds[slot];
        Ok(engine.teleport(id, pose)?.into_iter().map(|id| entities[id.index()]).collect())
    }
}

impl<D: Space> Command for Teleport<D> {
    type Out = ();

    fn apply(self, world: &mut World) {
        match world.get_resource_mut::<State<D>>() {
            Some(mut state) => {
                state.due_teleports.push(self);
                carry_out_teleports::<D>(world);
            }
            None => report::<D>(world, self.body, Some(no_body::<D>())),
        }
    }
}

fn no_body<D: Space>() -> InputError {
    let remedy = "name an enabled rigid body of that dimension, and add that dimension's physics plugin";
    InputError::new("teleport", format!("names no {}D body", D::AXES), remedy)
}

/// Lists a refusal, or withdraws the entity's last one for `None`. The refusals of despawned entities are withdrawn
/// too.
fn report<D: Space>(world: &mut World, entity: Entity, refusal: Option<InputError>) {
    let source = Source::Teleport(D::AXES);
    world.init_resource::<PhysicsProblems>();
    world.resource_scope(|world, mut problems: Mut<PhysicsProblems>| {
        problems.bypass_change_detection().retain(source, |listed| world.get_entity(listed).is_ok());
        match refusal {
            Some(error) => problems.report(entity, source, world.get(entity), error),
            None => problems.bypass_change_detection().clear(entity, source),
        }
    });
}

pub fn carry_out_teleports<D: Space>(world: &mut World) {
    let state = world.resource::<State<D>>();
    if state.due_teleports.is_empty() || state.is_in_step {
        return;
    }
    // The first sync adds new bodies and joints. Each later one carries children along, and refreshes queries.
    sync_to_engine::<D>(world);
    for teleport in std::mem::take(&mut world.resource_mut::<State<D>>().due_teleports) {
        let outcome = teleport.move_in_engine(&mut world.resource_mut());
        report::<D>(world, teleport.body, outcome.as_ref().err().cloned());
        if let Ok(moved) = outcome {
            systems::run_with(world, write_components::<D>, moved);
            sync_to_engine::<D>(world);
        }
    }
}

/// Makes the components of moved bodies agree with the engine, with nothing left to interpolate or to follow.
fn write_components<D: Space>(
    In(mut moved): In<Vec<Entity>>,
    mut state: ResMut<State<D>>,
    mut hierarchy: Hierarchy<D>,
    mut bodies: Query<(&mut D::Position, &mut D::Orientation, &mut D::Velocity, &mut D::AngularVelocity)>,
    mut targets: Query<&mut D::TargetPose>,
) {
    moved.sort_by_cached_key(|&entity| hierarchy.ancestors(entity).count());
    for entity in moved {
        let Some((slot, id)) = state.locate(entity) else { continue };
        state.mark(entity);
        let parent = hierarchy.parent_frame(&state, entity, None, Frame::IDENTITY);
        let Simulation { engine, synced, .. } = &mut state.worlds[slot];
        let Some(body) = engine.body(id) else { continue };
        let (pose, synced) = (body.pose(), &mut synced[id.index()]);
        if let Ok((mut position, mut rotation, mut velocity, mut spin)) = bodies.get_mut(entity) {
            (**position, **rotation) = (pose.position, D::from_engine(pose.rotation));
            (**velocity, **spin) = (body.velocity(), body.angular_velocity());
        }
        if let Ok(mut target) = targets.get_mut(entity) {
            **target = D::isometry_of_pose(pose);
        }
        synced.lead.iter_mut().for_each(|lead| (lead.target, lead.time_left) = (None, 0.0));
        synced.is_trailing = false;
        if let Ok(mut transform) = hierarchy.transforms.get_mut(entity) {
            synced.place(parent, &parent.child(&transform));
            let local = synced.localize(pose);
            (synced.before, synced.now, synced.shown) = (local, local, local);
            local.put(&mut transform);
        }
    }
}
