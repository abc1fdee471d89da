//! Moving each character, which sets its body's velocity for the next step.

use bevy::prelude::*;
use torsa::{BodyId, BodyKind, Character, InputError, Linear};

use crate::components::internal::{CharacterComponent, CrouchComponent};
use crate::debug::problems::Source;
use crate::sync::{Simulation, Slot, State};
use crate::{PhysicsProblems, Space};

/// The warning about an input that only a dynamic character responds to.
pub fn ignored_by_kinematic(field: &'static str) -> InputError {
    InputError::new(
        field,
        "has no effect on a kinematic character",
        "make its rigid body dynamic, or steer it with `walk`, `jump` and `state.velocity`",
    )
}

pub fn steer_characters<D: Space>(
    mut state: ResMut<State<D>>,
    mut characters: Query<(Entity, &mut D::Character, Option<&Name>)>,
    mut problems: ResMut<PhysicsProblems>,
    mut order: Local<Vec<((Slot, BodyId), Entity)>>,
) {
    order.extend(characters.iter().filter_map(|(entity, ..)| Some((state.locate(entity)?, entity))));
    order.retain(|&((slot, _), _)| state.worlds[slot].is_stepping());
    order.sort_unstable();
    let (source, of_kinematic) = (Source::Character(D::AXES), Source::KinematicCharacter(D::AXES));
    let quiet = problems.bypass_change_detection();
    quiet.retain(source, |entity| characters.contains(entity) && state.body_of(entity).is_some());
    let kind = |entity| state.body(entity).filter(|_| characters.contains(entity)).map(|body| body.options().kind);
    quiet.retain_warnings(source, |entity| kind(entity).is_some());
    quiet.retain_warnings(of_kinematic, |entity| kind(entity) == Some(BodyKind::Kinematic));
    for ((slot, id), entity) in order.drain(..) {
        let Ok((_, mut component, name)) = characters.get_mut(entity) else { continue };
        let mut character = component.to_engine(|floor| state.collider_in(slot, floor));
        let Simulation { engine, dt, .. } = &mut state.worlds[slot];
        let is_kinematic = engine.body(id).is_some_and(|body| body.options().kind == BodyKind::Kinematic);
        for_each_ignored(engine, id, |warning| problems.warn(entity, source, name, warning));
        if is_kinematic {
            for_each_push(engine, id, &character, |field| {
                problems.warn(entity, of_kinematic, name, ignored_by_kinematic(field))
            });
        }
        match engine.move_character(id, &mut character, *dt) {
            Ok(()) => {
                component.update(&character.state, engine);
                problems.bypass_change_detection().clear(entity, source);
            }
            Err(error) => {
                if is_kinematic {
                    _ = engine.set_velocity(id, default(), default());
                }
                problems.report(entity, source, name, error);
            }
        }
    }
}

/// Warns of each setting that has no effect on a character. Forces are checked where they are handed to the engine.
fn for_each_ignored<D: Space>(engine: &torsa::World<D>, id: BodyId, mut warn: impl FnMut(InputError)) {
    let Some(body) = engine.body(id) else { return };
    let options = body.options();
    if options.ground_friction > 0.0 {
        warn(InputError::new("GroundFriction", "has no effect on a character", "set its `grip`"));
    }
    if options.max_speed.is_finite() {
        warn(InputError::new(
            "MaxSpeed",
            "does not suit a character",
            "remove it, and limit the character's `velocity`",
        ));
    }
    if body.colliders().iter().any(|&id| engine.collider(id).is_some_and(|it| it.options().impact_threshold.is_some()))
    {
        let remedy = "for those, read the approach speed of a collision's start";
        warn(InputError::new(
            "ImpactThreshold",
            "tells of what hits a character, and not of what it walks into or lands on",
            remedy,
        ));
    }
    if body.colliders().iter().filter_map(|&id| engine.collider(id)).filter(|it| !it.options().sensor).count() > 1 {
        let remedy = "make the others sensors, or give the character one collider that holds them all";
        warn(InputError::new("character", "has several solid colliders, and only the first stops it", remedy));
    }
}

/// Names each input that would move a character if it were dynamic.
fn for_each_push<D: Space>(
    engine: &torsa::World<D>,
    id: BodyId,
    character: &Character<D>,
    mut warn: impl FnMut(&'static str),
) {
    let Some(body) = engine.body(id) else { return };
    // A character from a saved game comes with the velocity that it gave itself.
    let is_new = character.state.velocity + character.state.drift == D::Vector::ZERO;
    if engine.character_velocity(id).or(is_new.then_some(D::Vector::ZERO)).is_some_and(|own| own != body.velocity()) {
        warn("velocity");
    }
    if body.joints().iter().any(|&id| engine.joint(id).is_some_and(torsa::Joint::has_constraints)) {
        warn("joint");
    }
}

/// Swaps the colliders of characters that want to crouch or to stand, and have room. They are marked for the next sync.
pub fn crouch_characters<D: Space>(
    mut state: ResMut<State<D>>,
    mut crouchers: Query<(
        Entity,
        &mut D::Crouch,
        Option<(&D::Character, &mut D::Collider, &mut D::Position)>,
        Option<&Name>,
    )>,
    mut problems: ResMut<PhysicsProblems>,
) {
    let source = Source::Crouch(D::AXES);
    problems
        .bypass_change_detection()
        .retain(source, |entity| crouchers.get(entity).is_ok_and(|it| it.1.wanted_collider().is_some()));
    for (entity, mut crouch, parts, name) in &mut crouchers {
        let located = state.locate(entity).filter(|&(slot, _)| state.worlds[slot].is_stepping());
        let Some((wanted, (slot, id))) = crouch.wanted_collider().zip(located) else { continue };
        let Some((character, mut collider, mut position)) = parts else {
            let error = InputError::new("crouch", "has no character or no collider", "put all three on one entity");
            problems.report(entity, source, name, error);
            continue;
        };
        let character = character.to_engine(|floor| state.collider_in(slot, floor));
        let Simulation { engine, synced, .. } = &mut state.worlds[slot];
        let shape = wanted.scaled(synced[id.index()].scale);
        match engine.room_for_character(id, &character, &shape) {
            Ok(Some(shift)) => {
                crouch.swap(&mut collider);
                **position += shift;
                state.mark(entity);
            }
            Ok(None) => {}
            Err(error) => problems.report(entity, source, name, error),
        }
    }
}
