//! Giving kinematic bodies the velocities that take them to their targets.

use bevy::ecs::change_detection::Tick;
use bevy::ecs::system::SystemChangeTick;
use bevy::prelude::*;
use torsa::{BodyKind, InputError, Pose, Rotation};

use crate::components::motion::Animated;
use crate::debug::problems::Source;
use crate::sync::hierarchy::MAX_DEPTH;
use crate::sync::{AllowDisabled, Simulation, State, SyncedBody};
use crate::{PhysicsProblems, Space};

/// A body with no more than this many steps' time left arrives in the next. The excess over 1 is for rounding.
const ARRIVAL_RATIO: f32 = 1.001;

/// Gives each body whose target the last frame has moved that frame's time to get there.
///
/// Frames and steps do not come in turn, so a body that arrived in the next step would go by fits and starts, and shed its cargo.
/// With the frames' own time it trails its target by a frame or so, at the target's speed.
pub fn allow_frame_time<D: Space>(
    mut state: ResMut<State<D>>,
    led: Query<(Entity, Option<Ref<D::TargetPose>>), Or<(With<D::TargetPose>, With<Animated>)>>,
    places: Query<(Option<Ref<Transform>>, Option<&ChildOf>), AllowDisabled>,
    (fixed, ticks): (Option<Res<Time<Fixed>>>, SystemChangeTick),
) {
    let Some(((began, frame), fixed)) = state.frame.zip(fixed) else { return };
    let is_new = |tick: Tick| tick.is_newer_than(began, ticks.this_run());
    let is_moved = |entity| {
        let parent = |place: &(_, Option<&ChildOf>)| places.get(place.1?.parent()).ok();
        let mut lineage = std::iter::successors(places.get(entity).ok(), parent).take(MAX_DEPTH);
        lineage.any(|place| place.0.is_some_and(|transform| is_new(transform.last_changed())))
    };
    // After a long frame, the body catches up to within this time of its target.
    let most = 2.0 * (frame + fixed.timestep().as_secs_f32());
    for (entity, target) in &led {
        let is_due = target.as_ref().map_or_else(|| is_moved(entity), |target| is_new(target.last_changed()));
        let is_kinematic = state.body(entity).is_some_and(|body| body.options().kind == BodyKind::Kinematic);
        let Some((slot, id)) = state.locate(entity).filter(|_| is_due && is_kinematic) else { continue };
        let synced = &mut state.worlds[slot].synced[id.index()];
        synced.is_trailing = target.is_none();
        let lead = synced.lead.get_or_insert_default();
        lead.time_left = (lead.time_left + frame).min(most);
    }
}

fn between<D: Space>(start: Pose<D>, end: Pose<D>, fraction: f32) -> Pose<D> {
    let turn = end.rotation.compose(start.rotation.inverted()).log();
    Pose::new(start.position + (end.position - start.position) * fraction, start.rotation.turned(turn * fraction))
}

pub fn lead_to_targets<D: Space>(
    mut state: ResMut<State<D>>,
    led: Query<
        (Entity, Option<&D::TargetPose>, Has<D::Character>, Option<&Name>),
        Or<(With<D::TargetPose>, With<Animated>)>,
    >,
    time: Option<Res<Time>>,
    mut problems: ResMut<PhysicsProblems>,
) {
    let tick = time.map_or(0.0, |time| time.delta_secs());
    let source = Source::Target(D::AXES);
    problems.bypass_change_detection().retain(source, |entity| led.contains(entity));
    let mut entities = std::mem::take(&mut state.led);
    for entity in entities.drain(..).filter(|&entity| !led.contains(entity)) {
        // A body that no longer follows targets stops, unless the game has since given it a velocity.
        if let Some((slot, id)) = state.locate(entity)
            && let Simulation { engine, synced, .. } = &mut state.worlds[slot]
            && let Some(body) = engine.body(id).filter(|body| body.options().kind == BodyKind::Kinematic)
            && synced[id.index()].lead.as_ref().is_some_and(|lead| lead.velocity == body.velocity())
        {
            _ = engine.set_velocity(id, default(), default());
        }
    }
    entities.extend(led.iter().map(|entry| entry.0));
    state.in_order(&mut entities);
    for (entity, target, is_character, name) in entities.iter().flat_map(|&entity| led.get(entity)) {
        let Some((slot, id)) = state.locate(entity) else { continue };
        let Simulation { engine, synced, dt, .. } = &mut state.worlds[slot];
        let Some(body) = engine.body(id).filter(|_| *dt > 0.0) else { continue };
        let SyncedBody { lead, is_trailing, .. } = &mut synced[id.index()];
        let lead = lead.get_or_insert_default();
        let target = target.map(|target| D::pose(**target)).or(lead.target).unwrap_or(body.pose());
        let arrives = lead.time_left <= ARRIVAL_RATIO * tick || target == body.pose();
        let waypoint = if arrives { target } else { between(body.pose(), target, tick / lead.time_left) };
        lead.time_left = if arrives { 0.0 } else { lead.time_left - tick };
        (lead.target, *is_trailing) = (lead.target.filter(|_| !arrives), *is_trailing && !arrives);
        let outcome = if body.options().kind == BodyKind::Kinematic && !is_character {
            engine.move_to(id, waypoint, *dt).inspect_err(|_| _ = engine.set_velocity(id, default(), default()))
        } else {
            Err(InputError::new("target pose", "cannot lead this body", "make it kinematic, and no character"))
        };
        lead.followed = Some(target);
        lead.velocity = engine.body(id).map(|body| body.velocity()).unwrap_or_default();
        match outcome {
            Ok(()) => problems.bypass_change_detection().clear(entity, source),
            Err(error) => problems.report(entity, source, name, error),
        }
    }
    state.led = entities;
}
