//! Giving kinematic bodies the velocities that take them to their targets.

use bevy::prelude::*;
use torsa::{BodyKind, InputError};

use crate::components::motion::Animated;
use crate::debug::problems::Source;
use crate::sync::{Simulation, State};
use crate::{PhysicsProblems, Space};

pub fn lead_to_targets<D: Space>(
    mut state: ResMut<State<D>>,
    led: Query<
        (Entity, Option<&D::TargetPose>, Has<D::Character>, Option<&Name>),
        Or<(With<D::TargetPose>, With<Animated>)>,
    >,
    mut problems: ResMut<PhysicsProblems>,
) {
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
        let lead = synced[id.index()].lead.get_or_insert_default();
        let target = target.map(|target| D::pose(**target)).or(lead.target.take()).unwrap_or(body.pose());
        let outcome = if body.options().kind == BodyKind::Kinematic && !is_character {
            engine.move_to(id, target, *dt).inspect_err(|_| _ = engine.set_velocity(id, default(), default()))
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
