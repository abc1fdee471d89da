//! Walking each character, which sets its body's velocity for the coming step.

use bevy::prelude::*;

use crate::components::internal::CharacterComponent;
use crate::debug::problems::Source;
use crate::sync::State;
use crate::{PhysicsProblems, PhysicsTime, Space};

pub fn steer_characters<D: Space>(
    mut state: ResMut<State<D>>,
    mut characters: Query<(Entity, &mut D::Character, Option<&Name>)>,
    mut problems: ResMut<PhysicsProblems>,
    time: Res<PhysicsTime>,
    mut order: Local<Vec<(torsa::BodyId, Entity)>>,
) {
    order.extend(characters.iter().filter_map(|(entity, ..)| Some((state.body_of(entity)?, entity))));
    order.sort_unstable();
    let source = Source::Character(D::AXES);
    problems.bypass_change_detection().retain(source, |entity| order.iter().any(|entry| entry.1 == entity));
    for (id, entity) in order.drain(..) {
        let Ok((_, mut character, name)) = characters.get_mut(entity) else { continue };
        let mut walker = character.walker(|floor| state.collider_of(floor));
        match state.engine.walk(id, &mut walker, time.delta_secs()) {
            Ok(()) => {
                character.update(&walker, &state.engine);
                problems.bypass_change_detection().clear(entity, source);
            }
            Err(error) => {
                if state.engine.body(id).is_some_and(|body| body.options().kind == torsa::BodyKind::Kinematic) {
                    _ = state.engine.set_velocity(id, default(), default());
                }
                problems.report(entity, source, name, error);
            }
        }
    }
}
