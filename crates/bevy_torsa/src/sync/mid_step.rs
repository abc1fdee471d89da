//! What a game's systems write between the phases of a step.
//!
//! A velocity goes to the engine at once. A pose cannot, since the step's contacts were found for the old one. So it
//! stays in its component, moves as the body does for the rest of the step, and is synced when the step ends.

use bevy::ecs::change_detection::Tick;
use bevy::ecs::system::SystemChangeTick;
use bevy::prelude::*;
use torsa::{Pose, Rotation};

use super::frame::compose;
use super::watch::{Changes, Watch};
use super::{LocalPose, State};
use crate::Space;

/// Where the engine had a body when its written pose was last brought up to date.
#[derive(Clone, Copy)]
pub struct Displaced<D: Space> {
    pose: Pose<D>,
    precise: D::PreciseVector,
}

impl<D: Space> Displaced<D> {
    fn of(body: &torsa::Body<D>) -> Self {
        Self { pose: body.pose(), precise: body.precise_position() }
    }
}

type Watches<'w, 's, D> = (
    (Watch<'w, 's, <D as Space>::Position>, Watch<'w, 's, <D as Space>::Orientation>),
    (Watch<'w, 's, <D as Space>::Velocity>, Watch<'w, 's, <D as Space>::AngularVelocity>),
);

type Motion<D> = (
    &'static mut <D as Space>::Position,
    &'static mut <D as Space>::Orientation,
    &'static mut <D as Space>::Velocity,
    &'static mut <D as Space>::AngularVelocity,
);

/// Syncs mid-step writes before a phase. The plugin may overwrite a written component again once it agrees with the
/// engine.
pub fn take_writes<D: Space>(
    mut state: ResMut<State<D>>,
    mut components: ParamSet<(Watches<D>, Query<Motion<D>>)>,
    other_places: (Watch<Transform, With<D::Position>>, Watch<D::PrecisePosition>),
    mut written: Local<Vec<Entity>>,
    ticks: SystemChangeTick,
) {
    let (state, now) = (&mut *state, ticks.this_run());
    let (window, mut displaced) = (state.ticks.edit_window(now), Vec::new());
    components.p0().for_each_changed(&window, &mut |entity| written.push(entity));
    other_places.for_each_changed(&window, &mut |entity| displaced.push(entity));
    state.in_order(&mut written);
    let mut bodies = components.p1();
    for entity in written.drain(..) {
        let (Some((slot, id)), Ok(motion)) = (state.locate(entity), bodies.get_mut(entity)) else { continue };
        let (mut position, mut rotation, mut velocity, mut spin) = motion;
        let engine = &mut state.worlds[slot].engine;
        // If this step cannot accept the velocity, the next step accepts or reports it.
        let is_taken = engine.set_velocity_within_step(id, **velocity, **spin).unwrap_or(false);
        let Some(body) = engine.body(id) else { continue };
        if is_taken {
            // The engine removes any velocity on a locked axis.
            velocity.set_if_neq(body.velocity().into());
            spin.set_if_neq(body.angular_velocity().into());
        }
        let is_users = |tick| state.ticks.is_users(tick, now);
        release(&mut velocity, body.velocity().into(), is_users);
        release(&mut spin, body.angular_velocity().into(), is_users);
        let pose = body.pose();
        let agrees = release(&mut position, pose.position.into(), is_users)
            & release(&mut rotation, D::from_engine(pose.rotation).into(), is_users);
        displaced.extend((!agrees).then_some(entity));
    }
    for entity in displaced {
        if let Some(place) = state.body(entity).map(Displaced::of) {
            state.displaced.insert(entity, place);
        }
    }
    state.ticks.within_step.push(now);
}

/// Gives a user's write the current tick if it equals the engine's `value`. Returns whether the two are equal.
fn release<C: Component + PartialEq>(component: &mut Mut<C>, value: C, is_users: impl Fn(Tick) -> bool) -> bool {
    let agrees = **component == value;
    if agrees && is_users(component.last_changed()) {
        component.set_changed();
    }
    agrees
}

/// Moves each pose that a user wrote by its body's motion since then, and keeps it marked as the user's write. It runs
/// before components are written.
pub fn carry_written_poses<D: Space>(
    mut state: ResMut<State<D>>,
    mut bodies: Query<(&mut D::Position, &mut D::Orientation, &mut Transform, Option<&mut D::PrecisePosition>)>,
    ticks: SystemChangeTick,
) {
    let State { worlds, records, displaced, ticks: own, .. } = &mut *state;
    let is_users = |tick| own.is_users(tick, ticks.this_run());
    for (&entity, last) in displaced {
        let Some((world, id)) = records.get(&entity).and_then(|it| Some((&worlds[it.world], it.body?))) else {
            continue;
        };
        let (Some(body), Ok(components)) = (world.engine.body(id), bodies.get_mut(entity)) else { continue };
        let (mut position, mut rotation, mut transform, precise) = components;
        let (old, new, synced) = (std::mem::replace(last, Displaced::of(body)), *last, &world.synced[id.index()]);
        // A pose written to a body that follows targets is its target, and so stays fixed.
        if synced.lead.is_some() || old.pose == new.pose {
            continue;
        }
        if is_users(position.last_changed()) {
            **position.bypass_change_detection() = new.pose.position + (**position - old.pose.position);
        }
        if is_users(rotation.last_changed()) && old.pose.rotation != new.pose.rotation {
            let turn = new.pose.rotation.compose(old.pose.rotation.inverted());
            **rotation.bypass_change_detection() = D::from_engine(turn.compose(D::to_engine(**rotation)));
        }
        if let Some(mut precise) = precise.filter(|it| synced.precise.as_deref().is_some_and(|last| ***it != *last)) {
            **precise.bypass_change_detection() = new.precise + (**precise - old.precise);
        }
        let ([old, new], found) = ([old, new].map(|it| synced.localize(it.pose)), LocalPose::<D>::of(&transform));
        let carried = LocalPose {
            translation: new.translation + (found.translation - old.translation),
            rotation: compose(compose(new.rotation, old.rotation.conjugate()), found.rotation),
        };
        found.with_parts_of(&carried, found.differences(&synced.shown)).put(transform.bypass_change_detection());
    }
}
