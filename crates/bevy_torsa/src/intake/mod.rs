//! Taking what a game has done to its entities into the engine.
//!
//! Every kind of change only marks an entity. Each marked entity is then compared with the engine and brought up to
//! date, parents first, so no order of spawns, edits and despawns needs code of its own.

mod bodies;
mod colliders;
mod forces;
mod hierarchy;
mod links;
mod scan;

use bevy::ecs::system::{SystemChangeTick, SystemParam};
use bevy::prelude::*;
pub use forces::take_forces;
pub use hierarchy::Hierarchy;
pub use scan::{Settable, scan, watch};
use torsa::{BodyId, InputError};

use crate::problems::Source;
use crate::state::State;
use crate::{PhysicsProblems, Space};

/// Brings the engine up to date with the entities.
pub fn take_in<D: Space>(world: &mut World) {
    _ = world.run_system_cached(scan::<D>);
    let settings: torsa::Settings<D> = world.get_resource::<D::Settings>().cloned().unwrap_or_default().into();
    let mut state = world.resource_mut::<State<D>>();
    let old = *state.engine.settings();
    let outcome = if settings == old { Ok(()) } else { state.engine.set_settings(settings) };
    if state.engine.settings().length_unit != old.length_unit {
        // Their masses have changed with it.
        let bodies: Vec<_> = state.engine.bodies().map(|(_, body)| Entity::from_bits(body.tag())).collect();
        bodies.into_iter().for_each(|entity| state.mark(entity));
    }
    let is_due = !state.dirty.is_empty() || !state.nudged.is_empty();
    let mut problems = world.resource_mut::<PhysicsProblems>();
    match outcome {
        Ok(()) => problems.bypass_change_detection().clear(Entity::PLACEHOLDER, Source::Intake(D::AXES)),
        Err(error) => problems.report(Entity::PLACEHOLDER, Source::Intake(D::AXES), None, error),
    }
    if is_due {
        _ = world.run_system_cached(reconcile::<D>);
    }
}

#[derive(SystemParam)]
struct Entities<'w, 's, D: Space> {
    hierarchy: Hierarchy<'w, 's, D>,
    bodies: bodies::Bodies<'w, 's, D>,
    colliders: colliders::Colliders<'w, 's, D>,
    links: links::Links<'w, 's, D>,
    names: Query<'w, 's, &'static Name>,
}

struct Intake<'a, 'w, 's, D: Space> {
    state: &'a mut State<D>,
    ecs: Entities<'w, 's, D>,
    problems: &'a mut PhysicsProblems,
    ticks: SystemChangeTick,
    /// Bodies whose mass may have changed.
    reweighed: Vec<BodyId>,
    has_census_changed: bool,
}

fn reconcile<D: Space>(
    mut state: ResMut<State<D>>,
    ecs: Entities<D>,
    mut problems: ResMut<PhysicsProblems>,
    ticks: SystemChangeTick,
) {
    state.ticks.scanned = Some(ticks.this_run());
    let mut intake = Intake {
        state: &mut state,
        ecs,
        problems: &mut problems,
        ticks,
        reweighed: Vec::new(),
        has_census_changed: false,
    };
    intake.take_velocities();
    let (queue, mut links) = (intake.queue(), Vec::new());
    intake.make_room(&queue);
    for entity in queue {
        let outcome = intake.sync_body(entity).and_then(|()| intake.sync_collider(entity));
        if intake.is_link(entity) && outcome.is_ok() {
            links.push(entity);
        } else {
            intake.conclude(entity, outcome);
        }
    }
    intake.sync_links(links);
    intake.write_masses();
    intake.state.engine.refresh_queries();
}

impl<D: Space> Intake<'_, '_, '_, D> {
    /// The marked entities and all that depend on them, parents first.
    fn queue(&mut self) -> Vec<Entity> {
        let mut next = 0;
        while let Some(&entity) = self.state.dirty.get(next) {
            next += 1;
            let record = self.state.record(entity);
            let (blocked, has_physics_below) = (record.blocks.take(), record.has_physics_below);
            blocked.into_iter().for_each(|body| self.state.mark_if_known(body));
            if has_physics_below {
                self.ecs.hierarchy.children(entity).for_each(|child| self.state.mark_if_known(child));
            }
        }
        let mut queue = std::mem::take(&mut self.state.dirty);
        queue.iter().for_each(|&entity| self.state.record(entity).is_queued = false);
        queue.sort_by_cached_key(|&entity| {
            (self.ecs.hierarchy.ancestors(entity).count(), self.state.record(entity).serial)
        });
        queue
    }

    fn make_room(&mut self, queue: &[Entity]) {
        let (mut bodies, mut colliders) = (0, 0);
        for &entity in queue {
            let record = self.state.record(entity);
            if record.body.is_none() && record.collider.is_none() {
                let is_collider = self.ecs.colliders.shapes.contains(entity);
                bodies += usize::from(self.ecs.hierarchy.owner(entity).map_or(is_collider, |owner| owner == entity));
                colliders += usize::from(is_collider);
            }
        }
        self.state.engine.reserve(bodies, colliders);
        self.state.mirrors.reserve(bodies);
    }

    /// Reports or withdraws an entity's problem, and forgets it if it is gone.
    fn conclude(&mut self, entity: Entity, outcome: Result<(), InputError>) {
        self.problems.clear(entity, Source::Motion(D::AXES));
        match outcome {
            Ok(()) => self.problems.clear(entity, Source::Intake(D::AXES)),
            Err(error) => self.problems.report(entity, Source::Intake(D::AXES), self.ecs.names.get(entity).ok(), error),
        }
        if !self.ecs.hierarchy.contains(entity) {
            self.state.records.remove(&entity);
        }
    }
}
