//! Syncing a game's edits of its entities to the engine.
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
mod masses;
mod precise;
mod scan;
mod targets;
#[cfg(feature = "3d")]
mod vehicles;
mod velocities;
mod worlds;

use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::system::{SystemChangeTick, SystemParam};
use bevy::prelude::*;
pub use characters::{crouch_characters, steer_characters};
pub use explosions::set_off_explosions;

pub use forces::{take_forces, weigh_forces};
pub use scan::{Descriptions, watch};
pub use targets::{allow_frame_time, lead_to_targets};
use torsa::{BodyId, InputError};
#[cfg(feature = "3d")]
pub use vehicles::take_controls;

pub use worlds::begin_ticks;

use crate::debug::problems::Source;
use crate::sync::membership::Membership;
use crate::sync::{DEFAULT_WORLD, Hierarchy, Simulation, Slot, State, disabling};

use crate::{PhysicsProblems, Space, systems};

/// Brings the engine up to date with the entities.
pub fn sync_to_engine<D: Space>(world: &mut World) {
    disabling::watch::<D>(world);
    systems::run(world, scan::scan::<D>);
    systems::run(world, worlds::sync_worlds::<D>);
    let state = world.resource::<State<D>>();
    if !state.dirty.is_empty() || !state.edited_velocities.is_empty() {
        systems::run(world, reconcile::<D>);
        let mut state = world.resource_mut::<State<D>>();
        state.synced_serial = state.next_serial;
    }
}

/// Marks what a game has touched, and notes which world each new entity is for. It adds nothing to any engine.
pub fn note_edits<D: Space>(world: &mut World) {
    systems::run(world, scan::scan::<D>);
    if world.resource::<State<D>>().uses_worlds {
        systems::run(world, worlds::sync_worlds::<D>);
        systems::run(world, note_worlds_of_newcomers::<D>);
    }
}

fn note_worlds_of_newcomers<D: Space>(mut state: ResMut<State<D>>, ecs: Entities<D>) {
    for entity in state.dirty.clone().into_iter().filter(|&entity| ecs.hierarchy.contains(entity)) {
        let named = ecs.links.named_bodies(entity).next();
        let world = state.slot_for(ecs.membership.world_of(named.unwrap_or(entity)));
        let is_fluid = state.fluids.contains_key(&entity);
        let record = state.record(entity);
        if !is_fluid && (record.body, record.collider, record.joint, record.field) == default() {
            record.world = world.unwrap_or(record.world);
        }
    }
}

#[derive(SystemParam)]
struct Entities<'w, 's, D: Space> {
    hierarchy: Hierarchy<'w, 's, D>,
    membership: Membership<'w, 's>,
    explosions: Query<'w, 's, (), With<<D as Space>::Explosion>>,
    precise_positions: Query<'w, 's, &'static mut <D as Space>::PrecisePosition>,
    bodies: bodies::Bodies<'w, 's, D>,
    masses: masses::Masses<'w, 's, D>,
    velocities: velocities::Velocities<'w, 's, D>,
    colliders: colliders::Colliders<'w, 's, D>,
    links: links::Links<'w, 's, D>,
    fluids: fluids::Fluids<'w, 's, D>,
    #[cfg(feature = "3d")]
    vehicles: vehicles::Vehicles<'w, 's>,
    names: Query<'w, 's, &'static Name>,
    commands: Commands<'w, 's>,
}

/// Compares marked entities with the engine, and edits the engine to match.
struct Reconciler<'a, 'w, 's, D: Space> {
    state: &'a mut State<D>,
    ecs: Entities<'w, 's, D>,
    problems: &'a mut PhysicsProblems,
    ticks: SystemChangeTick,
    /// The world of the entity being synced.
    slot: Slot,
    /// Bodies whose mass may have changed.
    stale_masses: Vec<(Slot, BodyId)>,
    /// Bodies whose linear velocity a game has written since the last sync.
    written_velocities: EntityHashSet,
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
        slot: DEFAULT_WORLD,
        stale_masses: Vec::new(),
        written_velocities: default(),
        have_bodies_changed: false,
    };
    reconciler.take_velocities();
    let mut queue = reconciler.queue();
    queue.iter().for_each(|&entity| _ = reconciler.take_velocity(entity, true));
    queue.retain(|&entity| reconciler.is_routed(entity));
    let mut links = Vec::new();
    reconciler.make_room(&queue);
    for entity in queue {
        reconciler.slot = reconciler.state.slot_of(entity);
        let outcome = reconciler.sync_body(entity).and_then(|()| reconciler.sync_collider(entity));
        if reconciler.is_link(entity) && outcome.is_ok() {
            links.push(entity);
        } else {
            reconciler.conclude(entity, outcome);
        }
    }
    reconciler.sync_links(links);
    reconciler.settle_velocities();
    reconciler.write_masses();
    reconciler.state.worlds.iter_mut().for_each(|world| world.engine.refresh_queries());
}

impl<D: Space> Reconciler<'_, '_, '_, D> {
    fn world(&self) -> &Simulation<D> {
        &self.state.worlds[self.slot]
    }

    fn engine(&mut self) -> &mut torsa::World<D> {
        &mut self.state.worlds[self.slot].engine
    }

    /// Assigns an entity its world, and returns whether it has one. If it has none, its sync ends here.
    fn is_routed(&mut self, entity: Entity) -> bool {
        let outcome = self.route(entity);
        let is_routed = !self.state.uses_worlds || !self.state.record(entity).is_stranded;
        if !is_routed {
            self.note_ancestors(entity);
            self.conclude(entity, outcome);
        }
        is_routed
    }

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
        let mut counts = vec![(0, 0); if queue.is_empty() { 0 } else { self.state.worlds.len() }];
        for &entity in queue {
            let record = self.state.record(entity);
            if record.body.is_none() && record.collider.is_none() {
                let (bodies, colliders) = &mut counts[record.world];
                let is_collider = self.ecs.colliders.shapes.contains(entity);
                *bodies += usize::from(self.ecs.hierarchy.owner(entity).map_or(is_collider, |owner| owner == entity));
                *colliders += usize::from(is_collider);
            }
        }
        for (world, (bodies, colliders)) in self.state.worlds.iter_mut().zip(counts) {
            world.engine.reserve(bodies, colliders);
            world.synced.reserve(bodies);
        }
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
