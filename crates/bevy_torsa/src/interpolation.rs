//! Between fixed steps, a moving body's `Transform` shows a blend of the last two.

use bevy::ecs::system::SystemChangeTick;
use bevy::prelude::*;
use bevy::utils::Parallel;

use crate::Space;
use crate::spread::Roll;
use crate::state::{Local, State};

/// Shows the truth again, for the systems of a fixed step.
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

fn draw<D: Space>(world: &mut World, share: f32) {
    if !world.resource::<State<D>>().moving.is_empty() {
        // Commands that were just applied carry the present tick, which must not pass for the plugin's own.
        world.increment_change_tick();
        _ = world.run_system_cached_with(show::<D>, share);
    }
}

fn show<D: Space>(
    In(share): In<f32>,
    mut state: ResMut<State<D>>,
    mut transforms: Query<(Entity, &mut Transform), With<D::Position>>,
    (mut roll, mut notes): (bevy::prelude::Local<Roll>, bevy::prelude::Local<Parallel<Vec<Entity>>>),
    ticks: SystemChangeTick,
) {
    let State { engine, mirrors, entities, moving, ticks: own, retouched, .. } = &mut *state;
    let roll = roll.call(moving.iter().copied().filter(|&id| engine.body(id).is_some()), entities);
    roll.visit(
        mirrors,
        &mut transforms,
        &mut notes,
        #[inline(always)]
        |retouched, (_, entity), mirror, mut transform| {
            retouched.extend(own.is_users(transform.last_changed(), ticks.this_run()).then_some(entity));
            let (from, to) = (mirror.before, mirror.now);
            let rotation = if share == 1.0 || from.rotation == to.rotation {
                to.rotation
            } else {
                from.rotation.lerp(to.rotation, share)
            };
            mirror.show(
                Local { translation: to.translation + (from.translation - to.translation) * (1.0 - share), rotation },
                &mut transform,
            );
        },
    );
    notes.drain_into(retouched);
    (own.drawn, own.is_blended) = (ticks.this_run(), share < 1.0);
}
