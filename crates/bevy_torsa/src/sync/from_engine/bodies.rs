//! Writing the results of a step to the components of the bodies that it moved.

use bevy::ecs::change_detection::Tick;
use bevy::ecs::system::SystemChangeTick;
use bevy::prelude::*;
use bevy::utils::Parallel;
use torsa::BodyId;

use crate::Space;
use crate::sync::body_set::{BodySet, Entry};
use crate::sync::frame::Frame;
use crate::sync::prefetch::prefetch;
use crate::sync::{Hierarchy, Placement, Simulation, Slot, State};

/// The number of bodies to prefetch ahead, which is enough to hide the memory latency.
const BODIES_AHEAD: usize = 6;
/// The most bytes of a body that are prefetched.
const BODY_BYTES: usize = 384;

/// Writes the poses and velocities of awake bodies. `is_first` says that no earlier phase of this step has written
/// them.
pub fn write_components<D: Space>(
    In(is_first): In<bool>,
    mut state: ResMut<State<D>>,
    mut bodies: Query<(
        Entity,
        (&mut D::Position, &mut D::Orientation, &mut D::Velocity, &mut D::AngularVelocity, &mut Transform),
    )>,
    mut stepped: Local<BodySet>,
    mut notes: Local<Parallel<Notes>>,
    ticks: SystemChangeTick,
) {
    let State { worlds, ticks: own, edited_transforms, .. } = &mut *state;
    let is_users = |tick| own.is_users(tick, ticks.this_run());
    for Simulation { engine, synced, moving, .. } in worlds.iter_mut().filter(|it| is_first && it.is_stepping()) {
        for id in moving.drain(..).filter(|&id| !engine.is_awake(id)) {
            synced[id.index()].before = synced[id.index()].now;
        }
    }
    stepped.refill(worlds, |world| world.is_stepping().then(|| world.engine.active_bodies().map(|(id, _)| id)));
    stepped.visit(
        worlds,
        &mut bodies,
        &mut notes,
        #[inline(always)]
        |notes, Entry { world, id, entity }, engine, synced, components| {
            let Some(body) = engine.body(id) else { return };
            // Tables and the engine both keep bodies in about the order of their arrival.
            prefetch(std::ptr::from_ref(body).wrapping_add(BODIES_AHEAD), BODY_BYTES);
            let pose = body.pose();
            let (mut position, mut rotation, mut velocity, mut spin, mut transform) = components;
            if is_first {
                synced.before = synced.now;
            }
            if (**position != pose.position || **rotation != D::from_engine(pose.rotation)) && !synced.is_trailing {
                notes.edited_transforms.extend(is_users(transform.last_changed()).then_some(entity));
                synced.now = synced.localize(pose);
                synced.show(synced.now, &mut transform);
                notes.moving.extend(synced.interpolates.then_some((world, id)));
            }
            write(&mut position, pose.position.into(), is_users);
            write(&mut rotation, D::from_engine(pose.rotation).into(), is_users);
            write(&mut velocity, body.velocity().into(), is_users);
            write(&mut spin, body.angular_velocity().into(), is_users);
        },
    );
    for notes in notes.iter_mut() {
        notes.moving.drain(..).for_each(|(world, id)| worlds[world].moving.push(id));
        edited_transforms.append(&mut notes.edited_transforms);
    }
    if !is_first {
        own.within_step.push(own.written);
    }
    own.written = ticks.this_run();
}

/// Writes precise positions. It runs after the other components are written, so that it can use their change tick.
pub fn write_precise_positions<D: Space>(mut state: ResMut<State<D>>, mut positions: Query<&mut D::PrecisePosition>) {
    let State { worlds, ticks, .. } = &mut *state;
    for world in worlds.iter_mut().filter(|world| world.is_stepping()) {
        let origin = D::flatten_precise(world.origin);
        for (id, body) in world.engine.active_bodies() {
            let Some(last) = world.synced[id.index()].precise.as_deref_mut() else { continue };
            let now = body.precise_position() + origin;
            // A value that a user wrote during the step is kept until it is synced.
            if let Some(mut position) =
                positions.get_mut(world.entities[id.index()]).ok().filter(|it| ***it == *last && now != *last)
            {
                (**position, *last) = (now, now);
                position.set_last_changed(ticks.written);
            }
        }
    }
}

/// One thread's additions to the state's lists with the same names.
#[derive(Default)]
pub struct Notes {
    moving: Vec<(Slot, BodyId)>,
    edited_transforms: Vec<Entity>,
}

/// Writes a component, unless a user wrote it during the step. Such a value is kept until it is synced.
#[inline]
fn write<C: Component + PartialEq>(component: &mut Mut<C>, value: C, is_users: impl Fn(Tick) -> bool) {
    if **component != value && !is_users(component.last_changed()) {
        **component = value;
    }
}

/// Updates the `Transform`s of bodies below other bodies. Each keeps its own world pose, so its `Transform` must undo
/// the ancestor's motion.
pub fn write_nested<D: Space>(mut state: ResMut<State<D>>, mut hierarchy: Hierarchy<D>) {
    let mut nested: Vec<_> =
        state.nested.iter().filter_map(|(&entity, &depth)| Some((depth, state.locate(entity)?, entity))).collect();
    nested.sort_unstable();
    let mut moving = std::collections::HashSet::new();
    for (world, simulation) in state.worlds.iter().enumerate() {
        moving.extend(simulation.moving.iter().map(|&id| (world, id)));
    }
    for (_, (world, id), entity) in nested {
        let parent = hierarchy.parent_frame(&state, entity, None, Frame::IDENTITY);
        let Simulation { engine, synced, moving: list, .. } = &mut state.worlds[world];
        let Some(body) = engine.body(id) else { continue };
        let Ok(mut transform) = hierarchy.transforms.get_mut(entity) else { continue };
        let synced = &mut synced[id.index()];
        let upright = Placement { parent: Frame::IDENTITY, tilt: Quat::IDENTITY, z: transform.translation.z };
        if std::mem::replace(&mut synced.placement.get_or_insert_with(|| Box::new(upright)).parent, parent) != parent {
            synced.now = synced.localize(synced.pose_to_show(body));
            synced.show(synced.now, &mut transform);
            list.extend((synced.interpolates && moving.insert((world, id))).then_some(id));
        }
    }
}
