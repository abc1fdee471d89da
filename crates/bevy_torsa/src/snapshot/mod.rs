//! Saving the whole simulation, to go back to it or to step it on its own.

mod columns;

use std::sync::Arc;

use bevy::ecs::entity::{EntityHashMap, EntityHashSet, EntityMapper};
use bevy::math::DVec3;
use bevy::prelude::*;
use columns::Column;
use torsa::InputError;

use crate::components::internal::WorldComponent;
use crate::debug::problems::Source;
use crate::sync::disabling::is_disabled;
use crate::sync::origin::origin_mut;
use crate::sync::to_engine::{note_edits, sync_to_engine};
use crate::sync::{DEFAULT_WORLD, Record, Simulation, Slot, State};
use crate::worlds::{DefaultWorld, ShiftOrigin};
use crate::{PhysicsProblems, Preview, Space};

/// A snapshot of one world between two steps, warm starts and sleep included, with the physics components of its
/// entities. Use it as [`PhysicsSnapshot2d`] or [`PhysicsSnapshot3d`]. Clones share their data.
///
/// After a restore, the same inputs give the same steps again, bit for bit.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_torsa::prelude::*;
/// # let mut app = App::new();
/// # app.add_plugins((MinimalPlugins, Physics2dPlugin::default()));
/// # app.insert_resource(bevy::time::TimeUpdateStrategy::FixedTimesteps(1)).update();
/// let ball = app.world_mut().spawn((RigidBody2d::Dynamic, Velocity2d(Vec2::X))).id();
/// let snapshot = PhysicsSnapshot2d::save(app.world_mut()).unwrap();
/// app.update();
/// let first_time = *app.world().get::<Position2d>(ball).unwrap();
///
/// snapshot.restore(app.world_mut());
/// app.update();
/// assert_eq!(app.world().get(ball), Some(&first_time));
/// ```
#[derive(Clone)]
pub struct PhysicsSnapshot<D: Space>(Arc<Saved<D>>);

/// A saved 2D simulation.
#[cfg(feature = "2d")]
pub type PhysicsSnapshot2d = PhysicsSnapshot<torsa::Dim2>;

/// A saved 3D simulation.
#[cfg(feature = "3d")]
pub type PhysicsSnapshot3d = PhysicsSnapshot<torsa::Dim3>;

struct Saved<D: Space> {
    /// An excerpt of the state that holds only this world.
    state: State<D>,
    /// The entity of a world that is not the default one.
    owner: Option<(Entity, D::PhysicsWorld)>,
    settings: D::Settings,
    problems: [(Source, Vec<(Entity, InputError)>); 3],
    entities: Vec<Entity>,
    disabled: EntityHashSet,
    columns: Vec<Box<dyn Column>>,
}

impl<D: Space> PhysicsSnapshot<D> {
    /// Saves the default world. Returns `None` without the plugin, or between `Detect` and `WriteBack`.
    pub fn save(world: &mut World) -> Option<Self> {
        Self::take(world, None)
    }

    /// Saves the world on this entity. Returns `None` as [`save`](Self::save) does, and also if the entity is not a
    /// world.
    pub fn save_world(world: &mut World, entity: Entity) -> Option<Self> {
        Self::take(world, world.get_resource::<DefaultWorld>()?.unless_default(Some(entity)))
    }

    fn take(world: &mut World, owner: Option<Entity>) -> Option<Self> {
        if world.get_resource::<State<D>>().filter(|state| !state.is_in_step)?.uses_worlds {
            // Only a sync determines which world each entity is in.
            sync_to_engine::<D>(world);
        }
        // Edits that have not yet reached the engine are saved as pending.
        note_edits::<D>(world);
        crate::step::weigh_pending_forces::<D>(world);
        #[cfg(feature = "3d")]
        if D::AXES == 3 {
            crate::ragdolls::before_saving(world);
        }
        let all = world.resource::<State<D>>();
        let state = all.excerpt(all.slot_for(owner)?);
        let owner = owner.and_then(|entity| Some((entity, world.get::<D::PhysicsWorld>(entity)?.clone())));
        let existing = || state.records.keys().filter_map(|&entity| world.get_entity(entity).ok());
        let entities: Vec<_> = existing().map(|entity| entity.id()).collect();
        let lasting = [Source::Sync(D::AXES), Source::Material(D::AXES), Source::GroundFriction(D::AXES)];
        let listed = world.resource::<PhysicsProblems>();
        Some(Self(Arc::new(Saved {
            settings: owner.as_ref().map(|owner| owner.1.parts().0).or(world.get_resource()).cloned()?,
            problems: lasting.map(|source| (source, listed.of(source, |entity| state.records.contains_key(&entity)))),
            disabled: existing().filter(|&entity| is_disabled(world, entity)).map(|entity| entity.id()).collect(),
            columns: columns::save::<D>(world, &entities),
            entities,
            owner,
            state,
        })))
    }

    /// Restores the saved world and its entities, and leaves the other worlds alone.
    ///
    /// Entities that have gained physics since are despawned. Those that have been despawned since come back as new
    /// entities, with their physics components, `Transform` and parent only; the returned map leads from each old
    /// entity to its new one. An entity that has come from another world since stays.
    pub fn restore(&self, world: &mut World) -> EntityHashMap<Entity> {
        self.restore_mapped(world, |entity| entity)
    }

    /// Restores as [`restore`](Self::restore) does, after something else, such as a rollback library, has respawned
    /// entities. `successor` maps each saved entity to its current one.
    pub fn restore_mapped(
        &self,
        world: &mut World,
        mut successor: impl FnMut(Entity) -> Entity,
    ) -> EntityHashMap<Entity> {
        let saved = &*self.0;
        let mut map = EntityHashMap::default();
        if !world.contains_resource::<State<D>>() {
            return map;
        }
        let slot = saved.restore_owner(world, &mut successor, &mut map);
        saved.restore_origin(world, saved.owner.as_ref().map(|owner| map.get_mapped(owner.0)));
        // Pending edits in other worlds must not be lost among the restored values.
        note_edits::<D>(world);
        let records = world.resource::<State<D>>().records.iter();
        let is_own = |&(&entity, record): &(&Entity, &Record)| record.world == slot && has_physics::<D>(world, entity);
        let mut newcomers: EntityHashMap<[u64; 2]> =
            records.filter(is_own).map(|(&entity, it)| (entity, [it.serial, it.migrated])).collect();
        let mut entities = saved.entities.clone();
        let mut taken = EntityHashSet::default();
        saved.state.in_order(&mut entities);
        for &old in &entities {
            let new = Some(successor(old))
                .filter(|&new| world.get_entity(new).is_ok() && taken.insert(new))
                .unwrap_or_else(|| world.spawn_empty().id());
            map.extend((new != old).then_some((old, new)));
            newcomers.remove(&new);
        }
        saved.columns.iter().for_each(|column| column.restore(world, &entities, &mut map));
        world.flush();
        let uses_worlds = world.resource::<State<D>>().uses_worlds;
        let migrants: Vec<_> =
            newcomers.extract_if(|_, &mut [_, migrated]| migrated > saved.state.next_serial).collect();
        newcomers.keys().for_each(|&entity| _ = world.try_despawn(entity));
        #[cfg(feature = "3d")]
        if D::AXES == 3 {
            crate::ragdolls::after_restoring(world);
        }

        let mut excerpt = saved.state.clone();
        excerpt.map_entities(&map);
        for (entity, [serial, migrated]) in migrants {
            excerpt.records.insert(entity, Record { serial, migrated, was_body: true, ..default() });
            excerpt.mark(entity);
        }
        // An app's own disabling components are not saved, so their current state applies.
        for &old in &entities {
            let new = map.get_mapped(old);
            if world.get_entity(new).is_ok_and(|it| is_disabled(world, it) != saved.disabled.contains(&old)) {
                excerpt.mark_with_shape(new);
            }
        }
        saved.restore_problems(world, slot, &mut map);
        let guests = if uses_worlds { children_elsewhere(world, &excerpt) } else { Vec::new() };
        let now = world.increment_change_tick();
        let mut state = world.resource_mut::<State<D>>();
        state.put_back(slot, excerpt);
        state.ticks.scanned = Some(now);
        guests.into_iter().for_each(|entity| state.mark_if_known(entity));
        map
    }

    /// A copy of the saved simulation that can be stepped separately. It lacks any edits that had not reached the
    /// engine.
    pub fn preview(&self) -> Preview<D> {
        Preview::of(&self.0.state.worlds[DEFAULT_WORLD].engine)
    }

    /// Roughly how much memory the snapshot takes, in bytes, apart from meshes and hulls, which it shares with the
    /// world.
    pub fn bytes(&self) -> usize {
        let Simulation { engine, synced, entities, .. } = &self.0.state.worlds[DEFAULT_WORLD];
        let columns: usize = self.0.columns.iter().map(|column| column.bytes()).sum();
        engine.bytes()
            + self.0.state.records.capacity() * size_of::<(Entity, Record)>()
            + size_of_val(&synced[..])
            + size_of_val(&entities[..])
            + columns
    }
}

impl<D: Space> Saved<D> {
    /// Restores the settings, and respawns the world's entity if it is gone. An existing world's clock is left as it
    /// is.
    fn restore_owner(
        &self,
        world: &mut World,
        mut successor: impl FnMut(Entity) -> Entity,
        map: &mut EntityHashMap<Entity>,
    ) -> Slot {
        let Some((old, component)) = &self.owner else {
            *world.get_resource_or_init() = self.settings.clone();
            return DEFAULT_WORLD;
        };
        let new = Some(successor(*old)).filter(|&new| world.get_entity(new).is_ok());
        let new = new.unwrap_or_else(|| world.spawn_empty().id());
        map.extend((new != *old).then_some((*old, new)));
        let mut entity = world.entity_mut(new);
        let mut own = entity.entry::<D::PhysicsWorld>().or_insert_with(|| component.clone()).into_mut();
        *own.parts_mut().0 = self.settings.clone();
        world.resource_mut::<State<D>>().open_world(new)
    }

    /// Restores the origin with a shift, so that the cameras and the scenery move back too.
    fn restore_origin(&self, world: &mut World, owner: Option<Entity>) {
        let saved = self.state.worlds[DEFAULT_WORLD].origin;
        let offset = saved - *origin_mut(world, owner);
        if offset != DVec3::ZERO {
            ShiftOrigin { offset, world: owner }.apply(world);
            // The shift may leave the origin off by a rounding error.
            *origin_mut(world, owner) = saved;
        }
    }

    fn restore_problems(&self, world: &mut World, slot: Slot, map: &mut EntityHashMap<Entity>) {
        world.resource_scope(|world, mut listed: Mut<PhysicsProblems>| {
            let state = world.resource::<State<D>>();
            let is_elsewhere = |entity| state.slot_of(entity) != slot;
            for (source, problems) in &self.problems {
                listed.retain(*source, is_elsewhere);
                listed.extend(*source, problems.iter().map(|(entity, error)| (map.get_mapped(*entity), error.clone())));
            }
            listed.retain(Source::Motion(D::AXES), is_elsewhere);
        });
    }
}

fn has_physics<D: Space>(world: &World, entity: Entity) -> bool {
    let Ok(it) = world.get_entity(entity) else { return false };
    #[cfg(feature = "3d")]
    if it.contains::<crate::vehicle::Wheel3d>() {
        return true;
    }
    it.contains::<D::RigidBody>()
        || it.contains::<D::Collider>()
        || it.contains::<D::Joint>()
        || it.contains::<D::ForceField>()
        || it.contains::<D::CustomField>()
        || it.contains::<D::Fluid>()
        || it.contains::<D::Explosion>()
}

/// The entities of other worlds whose parents have been restored.
fn children_elsewhere<D: Space>(world: &World, excerpt: &State<D>) -> Vec<Entity> {
    let children = excerpt.records.keys().filter_map(|&parent| world.get::<Children>(parent)).flatten();
    children.copied().filter(|child| !excerpt.records.contains_key(child)).collect()
}
