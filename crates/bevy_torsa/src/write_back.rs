//! Writing the results of a step to the components of the bodies that it moved.

use bevy::ecs::change_detection::Tick;
use bevy::ecs::system::SystemChangeTick;
use bevy::prelude::*;
use bevy::utils::Parallel;
use torsa::math::Linear;
use torsa::{BodyId, Event, InputError, prefetch_later};

use crate::frame::Frame;
use crate::intake::Hierarchy;
use crate::problems::Source;
use crate::spread::Roll;
use crate::state::{Placement, State};
use crate::{JointBroke, PhysicsDisabled, PhysicsProblems, Space};

pub fn write_components<D: Space>(
    mut state: ResMut<State<D>>,
    mut bodies: Query<(
        Entity,
        (&mut D::Position, &mut D::Orientation, &mut D::Velocity, &mut D::AngularVelocity, &mut Transform),
    )>,
    (mut roll, mut notes): (Local<Roll>, Local<Parallel<Notes>>),
    ticks: SystemChangeTick,
) {
    let State { engine, mirrors, entities, moving, ticks: own, retouched, .. } = &mut *state;
    let is_users = |tick| own.is_users(tick, ticks.this_run());
    for id in moving.drain(..).filter(|&id| !engine.is_awake(id)) {
        mirrors[id.index()].before = mirrors[id.index()].now;
    }
    let roll = roll.call(engine.stirred_bodies().map(|(id, _)| id), entities);
    roll.visit(
        mirrors,
        &mut bodies,
        &mut notes,
        #[inline(always)]
        |notes, (id, entity), mirror, components| {
            let Some(body) = engine.body(id) else { return };
            // Tables and the engine both keep bodies in about the order of their arrival.
            prefetch_later(body);
            let (pose, (mut position, mut rotation, mut velocity, mut spin, mut transform)) = (body.pose(), components);
            mirror.before = mirror.now;
            if **position != pose.position || **rotation != D::from_engine(pose.rotation) {
                notes.retouched.extend(is_users(transform.last_changed()).then_some(entity));
                mirror.now = mirror.localize(pose);
                mirror.show(mirror.now, &mut transform);
                notes.moving.extend(mirror.interpolates.then_some(id));
            }
            write(&mut position, pose.position.into(), is_users);
            write(&mut rotation, D::from_engine(pose.rotation).into(), is_users);
            write(&mut velocity, body.velocity().into(), is_users);
            write(&mut spin, body.angular_velocity().into(), is_users);
        },
    );
    for notes in notes.iter_mut() {
        moving.append(&mut notes.moving);
        retouched.append(&mut notes.retouched);
    }
    own.written = ticks.this_run();
}

/// What one thread adds to the state's lists of these names.
#[derive(Default)]
pub struct Notes {
    moving: Vec<BodyId>,
    retouched: Vec<Entity>,
}

/// What a user wrote during the step stays, as an edit for the next one.
#[inline]
fn write<C: Component + PartialEq>(component: &mut Mut<C>, value: C, is_users: impl Fn(Tick) -> bool) {
    if **component != value && !is_users(component.last_changed()) {
        **component = value;
    }
}

/// A body below another keeps its own place in the world, so its `Transform` must undo what the step did to that one.
pub fn write_nested<D: Space>(mut state: ResMut<State<D>>, mut hierarchy: Hierarchy<D>) {
    let mut nested: Vec<_> =
        state.nested.iter().filter_map(|(&entity, &depth)| Some((depth, state.body_of(entity)?, entity))).collect();
    nested.sort_unstable();
    let mut moving: std::collections::HashSet<_> = state.moving.iter().copied().collect();
    for (_, id, entity) in nested {
        let parent = hierarchy.parent_frame(&state, entity, None, Frame::IDENTITY);
        let State { engine, mirrors, moving: list, .. } = &mut *state;
        let (Some(body), Ok(mut transform), mirror) =
            (engine.body(id), hierarchy.transforms.get_mut(entity), &mut mirrors[id.index()])
        else {
            continue;
        };
        let upright = Placement { parent: Frame::IDENTITY, tilt: Quat::IDENTITY, z: transform.translation.z };
        if std::mem::replace(&mut mirror.placement.get_or_insert_with(|| Box::new(upright)).parent, parent) != parent {
            mirror.now = mirror.localize(body.pose());
            mirror.show(mirror.now, &mut transform);
            list.extend((mirror.interpolates && moving.insert(id)).then_some(id));
        }
    }
}

pub fn announce_events<D: Space>(world: &mut World, events: &mut Vec<Event<D>>) {
    events.extend(world.resource_mut::<State<D>>().engine.drain_events());
    for event in events.drain(..) {
        match event {
            Event::Started(touch) => D::announce(world, &touch, true),
            Event::Ended(touch) => D::announce(world, &touch, false),
            Event::JointBroke { tag, force, torque, .. } => {
                let event =
                    JointBroke { entity: Entity::from_bits(tag), force: force.length(), torque: torque.length() };
                match world.get_entity_mut(event.entity) {
                    Ok(mut host) if host.contains::<D::RigidBody>() || host.contains::<D::Collider>() => {
                        _ = host.remove::<D::Joint>()
                    }
                    Ok(mut joint) => _ = joint.insert(PhysicsDisabled),
                    Err(_) => {}
                }
                world.write_message(event);
                world.trigger(event);
            }
            Event::Runaway { tag, .. } => {
                let entity = Entity::from_bits(tag);
                let remedy = "look for a force field that gives NaN, or is too stiff for its integrator";
                let (name, error) = (
                    world.get::<Name>(entity).cloned(),
                    InputError::new("motion", "ran away, and the body was stopped", remedy),
                );
                world.resource_mut::<PhysicsProblems>().report(entity, Source::Motion(D::AXES), name.as_ref(), error);
            }
            _ => {}
        }
    }
    world.flush();
}
