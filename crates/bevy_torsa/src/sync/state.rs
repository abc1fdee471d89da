//! The engine's world, and the bookkeeping that ties it to entities.

use bevy::ecs::change_detection::Tick;
use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use torsa::fluid::{Explosion, FluidId};
use torsa::{BodyId, ColliderId, FieldId, JointId};

use super::SyncedBody;
use super::clones::Place;
use super::frame::Frame;
use crate::Space;

#[derive(Resource, Clone, Default)]
pub struct State<D: Space> {
    pub engine: torsa::World<D>,
    pub records: EntityHashMap<Record>,
    /// By the index of each body's id.
    pub synced: Vec<SyncedBody<D>>,
    /// Likewise.
    pub entities: Vec<Entity>,
    next_serial: u64,
    /// To be brought wholly up to date.
    pub dirty: Vec<Entity>,
    /// A user wrote their `Transform`, and the plugin's own write has since hidden its tick.
    pub edited_transforms: Vec<Entity>,
    /// Only their velocities were written.
    pub edited_velocities: Vec<Entity>,
    /// They have gathered forces.
    pub with_forces: Vec<Entity>,
    /// Joints and fields that name an entity which is not yet a body.
    pub waiting: Vec<Entity>,
    /// Fields that name bodies.
    pub listed_fields: Vec<Entity>,
    /// Gears and racks, which need other joints.
    pub gears: Vec<Entity>,
    /// The bodies that were led to a target in the last step.
    pub led: Vec<Entity>,
    /// Cloned bodies that have yet to be taken in, each with the place of its original.
    pub clones: EntityHashMap<Place<D>>,
    pub fluids: EntityHashMap<FluidId>,
    pub wheels: EntityHashMap<WheelMount>,
    /// Those that have lately gone off, each after its time.
    pub explosions: Vec<(f64, Explosion<D>)>,
    /// Bodies below other bodies, whose `Transform` changes even when they do not move.
    pub nested: EntityHashMap<u32>,
    /// Bodies whose `Transform` moved in the last step.
    pub moving: Vec<BodyId>,
    /// The forces of the last step, each after its point.
    pub applied: Vec<(D::Vector, D::Vector)>,
    pub ticks: Ticks,
    /// From `Detect` to `WriteBack`.
    pub is_in_step: bool,
}

/// Where a wheel is on its chassis.
#[derive(Clone, Copy)]
pub struct WheelMount {
    pub chassis: Entity,
    /// The frame that its `Transform` is given in, and its own at rest, both within the chassis'.
    pub parent: Frame,
    pub rest: Frame,
    /// Its own `Transform` at rest.
    pub local_rest: Isometry3d,
}

/// What tells a user's write from the plugin's own, without reading the value.
#[derive(Clone, Copy, Default)]
pub struct Ticks {
    /// All changes up to here have been seen.
    pub scanned: Option<Tick>,
    pub written: Tick,
    pub drawn: Tick,
    /// The world's tick when the sync of `Prepare` ended.
    pub prepared: Tick,
    /// Whether `Transform`s now show a blend of two steps.
    pub is_blended: bool,
}

impl Ticks {
    /// Whether a write at `tick` was a user's, and has yet to be seen.
    #[inline]
    pub fn is_users(&self, tick: Tick, now: Tick) -> bool {
        tick != self.written && tick != self.drawn && tick.is_newer_than(self.scanned.unwrap_or_default(), now)
    }
}

/// Kept for each entity that has physics on it or below it.
#[derive(Clone, Copy, Default)]
pub struct Record {
    /// The order of arrival, which decides the order of every edit, so that entity ids and archetypes do not.
    pub serial: u64,
    pub body: Option<BodyId>,
    pub collider: Option<ColliderId>,
    pub joint: Option<JointId>,
    pub field: Option<FieldId>,
    /// What its collider's shape was scaled by, unless that shape has changed since.
    pub shape_scale: Option<Vec3>,
    /// The body that its bad collider keeps out of the world.
    pub blocks: Option<Entity>,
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

    /// Has its shape read again too. Changes to a disabled entity go unseen.
    pub fn mark_with_shape(&mut self, entity: Entity) {
        if let Some(record) = self.records.get_mut(&entity) {
            record.shape_scale = None;
            self.mark(entity);
        }
    }

    #[inline]
    pub fn body_of(&self, entity: Entity) -> Option<BodyId> {
        self.records.get(&entity)?.body
    }

    /// Its collider's id, which goes stale when its body is taken out.
    pub fn collider_of(&self, entity: Entity) -> Option<ColliderId> {
        self.records.get(&entity)?.collider.filter(|&id| self.engine.collider(id).is_some())
    }

    /// Puts each entity's successor in its place.
    pub fn map_entities(&mut self, map: &EntityHashMap<Entity>) {
        if map.is_empty() {
            return;
        }
        let new = |entity: Entity| map.get(&entity).copied().unwrap_or(entity);
        self.engine.retag(|tag| Entity::try_from_bits(tag).map_or(tag, |entity| new(entity).to_bits()));
        self.records = self
            .records
            .drain()
            .map(|(entity, record)| (new(entity), Record { blocks: record.blocks.map(new), ..record }))
            .collect();
        self.nested = self.nested.drain().map(|(entity, depth)| (new(entity), depth)).collect();
        self.clones = self.clones.drain().map(|(entity, place)| (new(entity), place)).collect();
        self.fluids = self.fluids.drain().map(|(entity, id)| (new(entity), id)).collect();
        let remount =
            |(entity, mount): (Entity, WheelMount)| (new(entity), WheelMount { chassis: new(mount.chassis), ..mount });
        self.wheels = self.wheels.drain().map(remount).collect();
        let lists = [
            &mut self.gears,
            &mut self.led,
            &mut self.entities,
            &mut self.dirty,
            &mut self.edited_transforms,
            &mut self.edited_velocities,
            &mut self.with_forces,
            &mut self.waiting,
            &mut self.listed_fields,
        ];
        lists.into_iter().flatten().for_each(|entity| *entity = new(*entity));
    }

    pub fn in_order(&self, entities: &mut Vec<Entity>) {
        entities.sort_by_cached_key(|entity| self.records.get(entity).map(|record| record.serial));
        entities.dedup();
    }
}
