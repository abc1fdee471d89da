//! Between fixed steps, a moving body's `Transform` shows a blend of the last two.

use bevy::ecs::system::SystemChangeTick;
use bevy::prelude::*;
use bevy::utils::Parallel;

use crate::sync::body_set::{BodySet, Entry};
use crate::sync::{LocalPose, State};
use crate::{Space, systems};

/// Restores the uninterpolated `Transform`s, for the systems of a fixed step.
pub fn unblend<D: Space>(world: &mut World) {
    let delta = world.get_resource::<Time<Virtual>>().map(|time| time.delta()).unwrap_or_default();
    let is_step_due =
        world.get_resource::<Time<Fixed>>().is_some_and(|time| time.overstep() + delta >= time.timestep());
    if is_step_due && world.resource::<State<D>>().ticks.is_blended {
        draw::<D>(world, 1.0);
    }
}

pub fn blend<D: Space>(world: &mut World) {
    if let Some(time) = world.get_resource::<Time<Fixed>>() {
        draw::<D>(world, time.overstep_fraction().min(1.0));
    }
}

fn draw<D: Space>(world: &mut World, fraction: f32) {
    if world.resource::<State<D>>().worlds.iter().any(|world| !world.moving.is_empty()) {
        // Commands that were just applied carry the current tick, which must not be mistaken for the plugin's own.
        world.increment_change_tick();
        systems::run_with(world, show::<D>, fraction);
    }
}

fn show<D: Space>(
    In(fraction): In<f32>,
    mut state: ResMut<State<D>>,
    mut transforms: Query<(Entity, &mut Transform), With<D::Position>>,
    mut blended: Local<BodySet>,
    mut notes: Local<Parallel<Vec<Entity>>>,
    ticks: SystemChangeTick,
) {
    let State { worlds, ticks: own, edited_transforms, .. } = &mut *state;
    blended.refill(worlds, |world| Some(world.moving.iter().copied().filter(|&id| world.engine.body(id).is_some())));
    blended.visit(
        worlds,
        &mut transforms,
        &mut notes,
        #[inline(always)]
        |edited_transforms, Entry { entity, .. }, _, synced, mut transform| {
            edited_transforms.extend(own.is_users(transform.last_changed(), ticks.this_run()).then_some(entity));
            if fraction == 1.0 {
                synced.steered = synced.show(synced.now, &mut transform);
                return;
            }
            let (mut from, to) = (synced.before, synced.now);
            if synced.steered != default() {
                from = from.with_parts_of(&to, synced.steered);
            }
            let rotation =
                if from.rotation == to.rotation { to.rotation } else { from.rotation.lerp(to.rotation, fraction) };
            synced.show(
                LocalPose {
                    translation: to.translation + (from.translation - to.translation) * (1.0 - fraction),
                    rotation,
                },
                &mut transform,
            );
        },
    );
    notes.drain_into(edited_transforms);
    own.drawn = ticks.this_run();
    own.is_blended = fraction < 1.0;
}
