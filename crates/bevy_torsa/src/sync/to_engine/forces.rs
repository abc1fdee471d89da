//! Handing the gathered forces and impulses to the engine.

use bevy::prelude::*;

use super::characters::ignored_by_kinematic;
use crate::components::internal::Gathered;
use crate::debug::problems::Source;
use crate::sync::State;
use crate::{PhysicsProblems, PhysicsTime, Space};

pub fn take_forces<D: Space>(
    mut state: ResMut<State<D>>,
    mut gathered: Query<(&mut D::Forces, Has<D::Character>, Option<&Name>)>,
    mut problems: ResMut<PhysicsProblems>,
    time: Res<PhysicsTime>,
) {
    let state = &mut *state;
    let mut with_forces = std::mem::take(&mut state.with_forces);
    state.in_order(&mut with_forces);
    with_forces.retain(|&entity| {
        let Ok((mut forces, is_character, name)) = gathered.get_mut(entity) else { return false };
        let forces = forces.bypass_change_detection();
        let body = state.body_of(entity).and_then(|id| Some((id, state.engine.body(id)?)));
        let Some((id, body)) = body else {
            *forces = default();
            return false;
        };
        if time.delta_secs() == 0.0 {
            // Forces would pile up over a pause, while an impulse is meant once.
            forces.drop_forces();
            return !forces.is_empty();
        }
        if is_character && body.options().kind == torsa::BodyKind::Kinematic {
            problems.warn(entity, Source::Character(D::AXES), name, ignored_by_kinematic("force or impulse"));
        }
        let [load, impulse] =
            forces.take(body, state.synced[id.index()].scale, |point, force| state.applied.push((point, force)));
        match state
            .engine
            .apply_load(id, load)
            .and_then(|()| state.engine.apply_impulse(id, impulse.force, impulse.torque))
        {
            Ok(()) if problems.is_empty() => {}
            Ok(()) => problems.clear(entity, Source::Motion(D::AXES)),
            Err(error) => problems.report(entity, Source::Motion(D::AXES), name, error),
        }
        false
    });
    state.with_forces = with_forces;
}
