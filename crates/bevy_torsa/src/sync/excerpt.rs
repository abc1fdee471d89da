//! Copying one world's part of the state out, and putting it back.

use bevy::ecs::entity::{EntityHashMap, EntityHashSet};
use bevy::prelude::*;

use super::state::WheelMount;
use super::{DEFAULT_WORLD, Record, Simulation, Slot, State};
use crate::Space;

impl<D: Space> State<D> {
    /// A state whose only world is a copy of `world`.
    pub fn excerpt(&self, world: Slot) -> Self {
        let is_own = |entity: Entity| self.slot_of(entity) == world;
        let mut excerpt = Self {
            records: part_of(&self.records, is_own),
            nested: part_of(&self.nested, is_own),
            clones: part_of(&self.clones, is_own),
            fluids: part_of(&self.fluids, is_own),
            wheels: part_of(&self.wheels, is_own),
            next_serial: self.next_serial,
            ticks: self.ticks.clone(),
            ..default()
        };
        excerpt.worlds[DEFAULT_WORLD] = self.worlds[world].clone();
        for (own, all) in excerpt.lists_mut().into_iter().zip(self.lists()) {
            own.extend(all.iter().filter(|&&entity| is_own(entity)));
        }
        excerpt
    }

    /// Replaces a world with an excerpt. Any of the excerpt's entities that have moved to another world are removed
    /// from it.
    pub fn put_back(&mut self, world: Slot, mut excerpt: Self) {
        let mut replaced: EntityHashSet = excerpt.records.keys().copied().collect();
        for &entity in excerpt.records.keys() {
            if self.slot_of(entity) != world {
                self.evict(entity);
            }
        }
        replaced.extend(self.records.iter().filter(|entry| entry.1.world == world).map(|entry| *entry.0));
        excerpt.records.values_mut().for_each(|record| record.world = world);
        for (all, own) in self.lists_mut().into_iter().zip(excerpt.lists()) {
            all.retain(|entity| !replaced.contains(entity));
            all.extend(own);
        }
        replace_part(&mut self.records, &replaced, excerpt.records);
        replace_part(&mut self.nested, &replaced, excerpt.nested);
        replace_part(&mut self.clones, &replaced, excerpt.clones);
        replace_part(&mut self.fluids, &replaced, excerpt.fluids);
        replace_part(&mut self.wheels, &replaced, excerpt.wheels);
        self.next_serial = self.next_serial.max(excerpt.next_serial);
        self.ticks.is_blended |= excerpt.ticks.is_blended;
        self.worlds[world] =
            Simulation { owner: self.worlds[world].owner, ..excerpt.worlds.swap_remove(DEFAULT_WORLD) };
    }

    /// Replaces each entity in an excerpt with its successor in `map`.
    pub fn map_entities(&mut self, map: &EntityHashMap<Entity>) {
        if map.is_empty() {
            return;
        }
        let new = |entity: Entity| map.get(&entity).copied().unwrap_or(entity);
        let Simulation { engine, entities, .. } = &mut self.worlds[DEFAULT_WORLD];
        engine.retag(|tag| Entity::try_from_bits(tag).map_or(tag, |entity| new(entity).to_bits()));
        entities.iter_mut().for_each(|entity| *entity = new(*entity));
        rekey(&mut self.records, new, |record| Record { blocks: record.blocks.map(new), ..record });
        rekey(&mut self.nested, new, |depth| depth);
        rekey(&mut self.clones, new, |place| place);
        rekey(&mut self.fluids, new, |id| id);
        rekey(&mut self.wheels, new, |mount| WheelMount { chassis: new(mount.chassis), ..mount });
        self.lists_mut().into_iter().flatten().for_each(|entity| *entity = new(*entity));
    }

    fn lists(&self) -> [&Vec<Entity>; 8] {
        let Self {
            dirty, edited_transforms, edited_velocities, with_forces, waiting, listed_fields, gears, led, ..
        } = self;
        [dirty, edited_transforms, edited_velocities, with_forces, waiting, listed_fields, gears, led]
    }

    fn lists_mut(&mut self) -> [&mut Vec<Entity>; 8] {
        let Self {
            dirty, edited_transforms, edited_velocities, with_forces, waiting, listed_fields, gears, led, ..
        } = self;
        [dirty, edited_transforms, edited_velocities, with_forces, waiting, listed_fields, gears, led]
    }
}

fn part_of<V: Clone>(all: &EntityHashMap<V>, is_own: impl Fn(Entity) -> bool) -> EntityHashMap<V> {
    all.iter().filter(|entry| is_own(*entry.0)).map(|(&entity, value)| (entity, value.clone())).collect()
}

fn replace_part<V>(all: &mut EntityHashMap<V>, replaced: &EntityHashSet, part: EntityHashMap<V>) {
    all.retain(|entity, _| !replaced.contains(entity));
    all.extend(part);
}

fn rekey<V>(map: &mut EntityHashMap<V>, new: impl Fn(Entity) -> Entity, change: impl Fn(V) -> V) {
    *map = map.drain().map(|(entity, value)| (new(entity), change(value))).collect();
}
