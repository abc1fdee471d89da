//! The worlds, and the bookkeeping that ties them to entities.

use bevy::ecs::change_detection::{MAX_CHANGE_AGE, Tick};
use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use torsa::fluid::FluidId;
use torsa::{BodyId, ColliderId, FieldId, JointId};

use super::clones::Place;
use super::frame::Frame;
use super::mid_step::Displaced;
use super::teleport::Teleport;
use super::watch::EditWindow;
use super::{DEFAULT_WORLD, Owner, Simulation, Slot, SyncedBody};
use crate::Space;

#[derive(Resource, Clone, Default)]
pub struct State<D: Space> {
    pub worlds: Worlds<D>,
    pub slots: EntityHashMap<Slot>,
    /// Whether the app has ever had, or named, a world beside the default one. Until then the plugin looks for none.
    pub uses_worlds: bool,
    pub records: EntityHashMap<Record>,
    pub next_serial: u64,
    /// Records with a later serial are new since the last sync.
    pub synced_serial: u64,
    /// The marked entities, which need a full sync.
    pub dirty: Vec<Entity>,
    /// The entities whose `Transform` a user wrote, where the plugin's own write has since hidden the change tick.
    pub edited_transforms: Vec<Entity>,
    /// The entities of which only the velocities were written.
    pub edited_velocities: Vec<Entity>,
    /// The entities that have accumulated forces.
    pub with_forces: Vec<Entity>,
    /// Joints and fields that name an entity which is not yet a body.
    pub waiting: Vec<Entity>,
    /// Fields that name bodies.
    pub listed_fields: Vec<Entity>,
    /// Gears and racks, which need other joints.
    pub gears: Vec<Entity>,
    /// The kinematic bodies that were driven to a target in the last step.
    pub led: Vec<Entity>,
    /// Cloned bodies that have yet to be synced, each with the place of its original.
    pub clones: EntityHashMap<Place<D>>,
    pub fluids: EntityHashMap<FluidId>,
    pub wheels: EntityHashMap<WheelMount>,
    /// Bodies below other bodies, whose `Transform` changes even when they do not move.
    pub nested: EntityHashMap<u32>,
    /// The teleports that are waiting for the end of the step in which they were requested.
    pub due_teleports: Vec<Teleport<D>>,
    /// The bodies whose poses a game has written in the step that is under way.
    pub displaced: EntityHashMap<Displaced<D>>,
    /// How often each immovable body has jumped since advice was last given.
    pub jumps: EntityHashMap<u32>,
    pub ticks: Ticks,
    /// Whether a step is in progress, from `Detect` to `WriteBack`.
    pub is_in_step: bool,
    /// The tick at which a frame's fixed steps ended, and that frame's length in s. It is `None` within the fixed steps.
    pub frame: Option<(Tick, f32)>,
    /// Whether components have been written in this step, and whether that was after its latest phase, for a game's
    /// system to see.
    pub is_written: bool,
    pub is_shown: bool,
}

/// The simulations of all worlds, indexed by slot.
#[derive(Clone, Deref, DerefMut)]
pub struct Worlds<D: Space>(Vec<Simulation<D>>);

impl<D: Space> Default for Worlds<D> {
    fn default() -> Self {
        Self(vec![Simulation::default()])
    }
}

/// Where a wheel is on its chassis.
#[derive(Clone, Copy)]
pub struct WheelMount {
    pub chassis: Entity,
    /// The frame of the wheel's parent, and the wheel's own frame at rest, both relative to the chassis.
    pub parent: Frame,
    pub rest: Frame,
    /// The wheel's local `Transform` at rest.
    pub local_rest: Isometry3d,
}

/// The change ticks that distinguish a user's write from the plugin's own, without reading the value.
#[derive(Clone, Default)]
pub struct Ticks {
    /// All changes up to this tick have been seen.
    pub scanned: Option<Tick>,
    pub written: Tick,
    pub drawn: Tick,
    /// The plugin's writes between phases since the last scan. Most games have none.
    pub within_step: Vec<Tick>,
    /// The world's tick when the sync of `Prepare` ended.
    pub prepared: Tick,
    /// Whether `Transform`s now show a blend of two steps.
    pub is_blended: bool,
}

impl Ticks {
    /// Whether a write at `tick` was a user's, and has yet to be seen.
    #[inline]
    pub fn is_users(&self, tick: Tick, now: Tick) -> bool {
        tick != self.written
            && tick != self.drawn
            && tick.is_newer_than(self.scanned.unwrap_or_default(), now)
            && !self.within_step.contains(&tick)
    }

    /// The test of `is_users`, in a form that suits whole columns of ticks.
    pub fn edit_window(&self, now: Tick) -> EditWindow {
        EditWindow {
            now: now.get(),
            age: self.scanned.map_or(MAX_CHANGE_AGE, |since| now.get().wrapping_sub(since.get())),
            own: [self.written.get(), self.drawn.get()],
            within_step: self.within_step.clone(),
        }
    }
}

/// The plugin's record of an entity that has physics on it or below it.
#[derive(Clone, Copy, Default)]
pub struct Record {
    /// The order of arrival, which decides the order of every edit, so that entity ids and archetypes do not.
    pub serial: u64,
    /// The world that the entity's ids belong to.
    pub world: Slot,
    /// When the entity last moved from another world, on the same counter as `serial`.
    pub migrated: u64,
    pub body: Option<BodyId>,
    pub collider: Option<ColliderId>,
    pub joint: Option<JointId>,
    pub field: Option<FieldId>,
    /// The scale that was applied to the collider's shape, or `None` if the shape has changed since.
    pub shape_scale: Option<Vec3>,
    /// The body that this entity's invalid collider keeps out of the simulation.
    pub blocks: Option<Entity>,
    /// Whether the entity cannot be in the world that it asks for, and so is in none.
    pub is_stranded: bool,
    /// Whether the entity was given a default target pose, which has yet to be replaced by its own pose.
    pub has_unset_target: bool,
    pub was_body: bool,
    pub has_physics_below: bool,
    pub is_queued: bool,
}

impl<D: Space> State<D> {
    pub fn record(&mut self, entity: Entity) -> &mut Record {
        self.records.entry(entity).or_insert_with(|| {
            self.next_serial += 1;
            Record { serial: self.next_serial, ..Record::default() }
        })
    }

    pub fn mark(&mut self, entity: Entity) {
        if !std::mem::replace(&mut self.record(entity).is_queued, true) {
            self.dirty.push(entity);
        }
    }

    pub fn mark_if_known(&mut self, entity: Entity) {
        if self.records.contains_key(&entity) {
            self.mark(entity);
        }
    }

    /// Marks an entity, and has its shape read again too, since changes to a disabled entity go unseen.
    pub fn mark_with_shape(&mut self, entity: Entity) {
        if let Some(record) = self.records.get_mut(&entity) {
            record.shape_scale = None;
            self.mark(entity);
        }
    }

    /// The id of an entity's body, in whichever world the body is.
    #[inline]
    pub fn body_of(&self, entity: Entity) -> Option<BodyId> {
        self.records.get(&entity)?.body
    }

    #[inline]
    pub fn locate(&self, entity: Entity) -> Option<(Slot, BodyId)> {
        self.records.get(&entity).and_then(|record| Some((record.world, record.body?)))
    }

    pub fn body_in(&self, world: Slot, entity: Entity) -> Option<BodyId> {
        self.locate(entity).filter(|found| found.0 == world).map(|found| found.1)
    }

    pub fn body(&self, entity: Entity) -> Option<&torsa::Body<D>> {
        self.locate(entity).and_then(|(world, id)| self.worlds[world].engine.body(id))
    }

    pub fn synced(&self, entity: Entity) -> Option<&SyncedBody<D>> {
        self.locate(entity).map(|(world, id)| &self.worlds[world].synced[id.index()])
    }

    /// The id of an entity's collider. The recorded id goes stale when the body is removed, and `None` is then
    /// returned.
    pub fn collider_in(&self, world: Slot, entity: Entity) -> Option<ColliderId> {
        let id = self.records.get(&entity).filter(|record| record.world == world)?.collider;
        id.filter(|&id| self.worlds[world].engine.collider(id).is_some())
    }

    /// The slot of an entity's world, or of the default world if the entity is in none.
    pub fn slot_of(&self, entity: Entity) -> Slot {
        self.records.get(&entity).map_or(DEFAULT_WORLD, |record| record.world)
    }

    /// The slot of a world's entity, or of the default world for `None`.
    pub fn slot_for(&self, world: Option<Entity>) -> Option<Slot> {
        world.map_or(Some(DEFAULT_WORLD), |world| self.slots.get(&world).copied())
    }

    /// Gives a world's entity a slot, unless it has one.
    pub fn open_world(&mut self, entity: Entity) -> Slot {
        *self.slots.entry(entity).or_insert_with(|| {
            let free = self.worlds.iter().position(|world| world.owner == Owner::Nobody);
            self.worlds.extend(free.is_none().then(Simulation::default));
            let slot = free.unwrap_or(self.worlds.len() - 1);
            self.worlds[slot].owner = Owner::Open { entity, is_default: slot == DEFAULT_WORLD };
            slot
        })
    }

    /// Removes an entity's body from its world. The joints that go with it wait for the body to return.
    pub fn remove_body(&mut self, entity: Entity) -> Option<&SyncedBody<D>> {
        let record = self.records.get_mut(&entity)?;
        let id = record.body.take()?;
        record.was_body = true;
        let Simulation { engine, synced, .. } = &mut self.worlds[record.world];
        let joints = engine.body(id).into_iter().flat_map(|body| body.joints()).filter_map(|&id| engine.joint(id));
        self.waiting.extend(joints.map(|joint| Entity::from_bits(joint.tag())));
        engine.remove_body(id);
        self.nested.remove(&entity);
        Some(&synced[id.index()])
    }

    /// Removes an entity's body, collider, joint, field and fluid from its world.
    pub fn evict(&mut self, entity: Entity) {
        self.remove_body(entity);
        let Some(record) = self.records.get_mut(&entity) else { return };
        let engine = &mut self.worlds[record.world].engine;
        record.collider.take().map(|id| engine.remove_collider(id));
        record.joint.take().map(|id| engine.remove_joint(id));
        record.field.take().map(|id| engine.remove_field(id));
        self.fluids.remove(&entity).map(|id| engine.remove_fluid(id));
    }

    pub fn in_order(&self, entities: &mut Vec<Entity>) {
        entities.sort_by_cached_key(|entity| self.records.get(entity).map(|record| record.serial));
        entities.dedup();
    }
}
