//! Taking what a game has done to its entities into the engine.
//!
//! Every kind of change only marks an entity. Each marked entity is then compared with the engine and brought up to
//! date, parents first, so no order of spawns, edits and despawns needs code of its own.

mod bodies;
mod characters;
mod colliders;
mod explosions;
mod fluids;
mod forces;
mod links;
mod scan;
mod targets;
#[cfg(feature = "3d")]
mod vehicles;

use bevy::ecs::system::{SystemChangeTick, SystemParam};
use bevy::prelude::*;
pub use characters::{crouch_characters, steer_characters};
pub use explosions::set_off_explosions;
pub use forces::take_forces;
pub use scan::{Descriptions, scan, watch};
pub use targets::lead_to_targets;
use torsa::{BodyId, InputError};
#[cfg(feature = "3d")]
pub use vehicles::take_controls;

use crate::debug::problems::Source;
use crate::sync::{Hierarchy, State, disabling};
use crate::{PhysicsProblems, Space, systems};

/// Brings the engine up to date with the entities.
pub fn sync_to_engine<D: Space>(world: &mut World) {
    disabling::watch::<D>(world);
    systems::run(world, scan::<D>);
    let settings: torsa::Settings<D> = world.get_resource::<D::Settings>().cloned().unwrap_or_default().into();
    let mut state = world.resource_mut::<State<D>>();
    let old = *state.engine.settings();
    let outcome = if settings == old { Ok(()) } else { state.engine.set_settings(settings) };
    if state.engine.settings().length_unit != old.length_unit {
        // Their masses have changed with it.
        let bodies: Vec<_> = state.engine.bodies().map(|(_, body)| Entity::from_bits(body.tag())).collect();
        bodies.into_iter().for_each(|entity| state.mark(entity));
    }
    let is_due = !state.dirty.is_empty() || !state.edited_velocities.is_empty();
    let mut problems = world.resource_mut::<PhysicsProblems>();
    match outcome {
        Ok(()) => problems.bypass_change_detection().clear(Entity::PLACEHOLDER, Source::Sync(D::AXES)),
        Err(error) => problems.report(Entity::PLACEHOLDER, Source::Sync(D::AXES), None, error),
    }
    if is_due {
        systems::run(world, reconcile::<D>);
    }
}

#[derive(SystemParam)]
struct Entities<'w, 's, D: Space> {
    hierarchy: Hierarchy<'w, 's, D>,
    bodies: bodies::Bodies<'w, 's, D>,
    colliders: colliders::Colliders<'w, 's, D>,
    links: links::Links<'w, 's, D>,
    fluids: fluids::Fluids<'w, 's, D>,
    #[cfg(feature = "3d")]
    vehicles: vehicles::Vehicles<'w, 's>,
    names: Query<'w, 's, &'static Name>,
}

/// Compares marked entities with the engine, and edits the engine to match.
struct Reconciler<'a, 'w, 's, D: Space> {
    state: &'a mut State<D>,
    ecs: Entities<'w, 's, D>,
    problems: &'a mut PhysicsProblems,
    ticks: SystemChangeTick,
    /// Bodies whose mass may have changed.
    stale_masses: Vec<BodyId>,
    /// Whether a body came, went or was rescaled, which the joints and fields that name it must follow.
    have_bodies_changed: bool,
}

fn reconcile<D: Space>(
    mut state: ResMut<State<D>>,
    ecs: Entities<D>,
    mut problems: ResMut<PhysicsProblems>,
    ticks: SystemChangeTick,
) {
    state.ticks.scanned = Some(ticks.this_run());
    let mut reconciler = Reconciler {
        state: &mut state,
        ecs,
        problems: &mut problems,
        ticks,
        stale_masses: Vec::new(),
        have_bodies_changed: false,
    };
    reconciler.take_velocities();
    let queue = reconciler.queue();
    let mut links = Vec::new();
    reconciler.make_room(&queue);
    for entity in queue {
        let outcome = reconciler.sync_body(entity).and_then(|()| reconciler.sync_collider(entity));
        if reconciler.is_link(entity) && outcome.is_ok() {
            links.push(entity);
        } else {
            reconciler.conclude(entity, outcome);
        }
    }
    reconciler.sync_links(links);
    reconciler.write_masses();
    reconciler.state.engine.refresh_queries();
}

impl<D: Space> Reconciler<'_, '_, '_, D> {
    /// The marked entities and all that depend on them, parents first.
    fn queue(&mut self) -> Vec<Entity> {
        let mut next = 0;
        while let Some(&entity) = self.state.dirty.get(next) {
            next += 1;
            let record = self.state.record(entity);
            let blocked = record.blocks.take();
            let has_physics_below = record.has_physics_below;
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
        self.state.synced.reserve(bodies);
    }

    /// Reports or withdraws an entity's problem, and forgets it if it is gone.
    fn conclude(&mut self, entity: Entity, outcome: Result<(), InputError>) {
        self.problems.clear(entity, Source::Motion(D::AXES));
        self.problems.update(entity, Source::Sync(D::AXES), &self.ecs.names, outcome.err());
        if !self.ecs.hierarchy.contains(entity) {
            self.state.records.remove(&entity);
            self.state.clones.remove(&entity);
        }
    }
}
