//! Handing the accumulated forces and impulses to the engine.

use bevy::ecs::system::SystemChangeTick;
use bevy::prelude::*;

use super::characters::ignored_by_kinematic;
use crate::components::internal::Gathered;
use crate::debug::problems::Source;
use crate::sync::watch::{Changes, EditWindow, Watch};
use crate::sync::{Simulation, State};
use crate::{PhysicsProblems, Space};

pub fn take_forces<D: Space>(
    mut state: ResMut<State<D>>,
    mut gathered: Query<(&mut D::Forces, Has<D::Character>, Option<&Name>)>,
    mut problems: ResMut<PhysicsProblems>,
) {
    let state = &mut *state;
    let mut with_forces = std::mem::take(&mut state.with_forces);
    state.in_order(&mut with_forces);
    with_forces.retain(|&entity| {
        let Ok((mut forces, is_character, name)) = gathered.get_mut(entity) else { return false };
        let forces = forces.bypass_change_detection();
        let Some((slot, id)) = state.locate(entity) else {
            *forces = default();
            return false;
        };
        let Simulation { engine, synced, applied, dt, .. } = &mut state.worlds[slot];
        let Some(body) = engine.body(id) else { return false };
        if *dt == 0.0 {
            // Forces would pile up over a pause, while an impulse is meant once.
            forces.drop_forces();
            return !forces.is_empty();
        }
        if is_character && body.options().kind == torsa::BodyKind::Kinematic {
            problems.warn(entity, Source::KinematicCharacter(D::AXES), name, ignored_by_kinematic("force or impulse"));
        }
        let [load, impulse] = forces.take(body, synced[id.index()].scale, |point, force| applied.push((point, force)));
        match engine.apply_load(id, load).and_then(|()| engine.apply_impulse(id, impulse.force, impulse.torque)) {
            Ok(()) if problems.is_empty() => {}
            Ok(()) => problems.clear(entity, Source::Motion(D::AXES)),
            Err(error) => problems.report(entity, Source::Motion(D::AXES), name, error),
        }
        false
    });
    state.with_forces = with_forces;
}

/// Scales each force applied since the last run, so that it acts as if for `weight` steps. The impulse is then the same
/// at any frame rate.
pub fn weigh_forces<D: Space>(
    In(weight): In<f32>,
    mut forces: ParamSet<(Watch<D::Forces>, Query<&mut D::Forces>)>,
    mut changed: Local<Vec<Entity>>,
    ticks: SystemChangeTick,
) {
    let window = EditWindow::between(ticks.last_run(), ticks.this_run());
    forces.p0().for_each_changed(&window, &mut |entity| changed.push(entity));
    let mut forces = forces.p1();
    for entity in changed.drain(..) {
        forces.get_mut(entity).into_iter().for_each(|mut it| it.bypass_change_detection().weigh(weight));
    }
}
