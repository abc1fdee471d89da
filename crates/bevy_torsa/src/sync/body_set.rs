//! Visiting some bodies, each with its components and its row of the plugin's table, on all threads.
//!
//! Bevy can split a query among threads, but not a table of ours beside it. [`BodySet::visit`] does that, and no safe
//! caller can make it alias: it holds the table and the query exclusively, and the set derives its own pairs of body
//! and entity.

use std::marker::PhantomData;

use bevy::ecs::query::{ArchetypeFilter, IterQueryData};
use bevy::prelude::*;
use bevy::utils::Parallel;
use torsa::{BodyId, Workers};

use super::prefetch::prefetch;
use super::{Simulation, Slot, SyncedBody};
use crate::Space;
use crate::workers::ComputePool;

/// Finding one entity's components takes about as long as passing over this many rows of a table.
const ROWS_PER_LOOKUP: usize = 16;
/// The fewest bodies to visit in parallel. Fewer are finished before another thread has woken.
const MIN_PARALLEL_BODIES: usize = 2048;
/// The number of rows to prefetch ahead, which is enough to hide the memory latency.
const ROWS_AHEAD: usize = 12;

/// Bodies with their entities, as a sparse set. No two entities in it have the same world and body index.
#[derive(Default)]
pub struct BodySet {
    entries: Vec<Entry>,
    /// The position of each entity's entry, if it has one, by the entity's index.
    places: Vec<u32>,
}

#[derive(Clone, Copy)]
pub struct Entry {
    pub world: Slot,
    pub id: BodyId,
    pub entity: Entity,
}

impl BodySet {
    /// Refills the set with the bodies that `ids` gives for each world. Each body index has exactly one entity.
    pub fn refill<'a, D: Space, I: Iterator<Item = BodyId>>(
        &mut self,
        worlds: &'a [Simulation<D>],
        ids: impl Fn(&'a Simulation<D>) -> Option<I>,
    ) {
        self.entries.clear();
        for (world, simulation) in worlds.iter().enumerate() {
            ids(simulation).into_iter().flatten().for_each(|id| {
                let entity = simulation.entities[id.index()];
                let index = entity.index_u32() as usize;
                if self.places.len() <= index {
                    self.places.resize(index + 1, 0);
                }
                if self.entry_of(entity).is_none() {
                    self.places[index] = self.entries.len() as u32;
                    self.entries.push(Entry { world, id, entity });
                }
            });
        }
    }

    #[inline(always)]
    fn entry_of(&self, entity: Entity) -> Option<Entry> {
        let entry = self.entries.get(*self.places.get(entity.index_u32() as usize)? as usize)?;
        (entry.entity == entity).then_some(*entry)
    }

    /// Visits each body with its engine, its row of `synced` and its components, in no set order.
    pub fn visit<D: Space, Q: IterQueryData, F: ArchetypeFilter, N: Default + Send>(
        &self,
        worlds: &mut [Simulation<D>],
        components: &mut Query<(Entity, Q), F>,
        notes: &mut Parallel<N>,
        visit: impl Fn(&mut N, Entry, &torsa::World<D>, &mut SyncedBody<D>, Q::Item<'_, '_>) + Sync,
    ) {
        if self.entries.len() * ROWS_PER_LOOKUP < components.count() {
            let notes = &mut *notes.borrow_local_mut();
            for &entry in &self.entries {
                let Simulation { engine, synced, .. } = &mut worlds[entry.world];
                if let Ok((_, item)) = components.get_mut(entry.entity) {
                    visit(notes, entry, engine, &mut synced[entry.id.index()], item);
                }
            }
            return;
        }
        let tables: Vec<_> = worlds.iter_mut().map(|it| (&it.engine, SharedTable::new(&mut it.synced))).collect();
        let visit_row = |notes: &mut N, (entity, item): (Entity, Q::Item<'_, '_>)| {
            let Some(entry @ Entry { world, id, .. }) = self.entry_of(entity) else { return };
            let (engine, table) = &tables[world];
            prefetch(table.address(id.index() + ROWS_AHEAD), SyncedBody::<D>::HOT_BYTES);
            #[expect(unsafe_code, reason = "see the head of this file")]
            // SAFETY: the query gives each entity once, and no other entity of this set has this world and index.
            let Some(row) = (unsafe { table.take(id.index()) }) else { return };
            visit(notes, entry, engine, row, item);
        };
        if self.entries.len() < MIN_PARALLEL_BODIES || ComputePool::get().count() == 1 {
            let notes = &mut *notes.borrow_local_mut();
            components.iter_mut().for_each(|row| visit_row(notes, row));
        } else {
            components.par_iter_mut().for_each_init(|| notes.borrow_local_mut(), |notes, row| visit_row(notes, row));
        }
    }
}

/// A borrowed table whose rows threads take one each.
struct SharedTable<'a, T> {
    start: *mut T,
    len: usize,
    borrow: PhantomData<&'a mut [T]>,
}

#[expect(unsafe_code, reason = "a pointer is not `Sync`")]
// SAFETY: `take` gives each row to one thread, so sharing the table only sends rows between threads.
unsafe impl<T: Send> Sync for SharedTable<'_, T> {}

impl<'a, T> SharedTable<'a, T> {
    fn new(rows: &'a mut [T]) -> Self {
        Self { len: rows.len(), start: rows.as_mut_ptr(), borrow: PhantomData }
    }

    #[inline(always)]
    fn address(&self, index: usize) -> *const T {
        self.start.wrapping_add(index)
    }

    /// # Safety
    ///
    /// Each index may be taken only once.
    #[expect(unsafe_code, reason = "the caller keeps the rows apart")]
    #[inline(always)]
    unsafe fn take(&self, index: usize) -> Option<&'a mut T> {
        // SAFETY: the row is within the borrowed table, and the caller takes it only once.
        (index < self.len).then(|| unsafe { &mut *self.start.add(index) })
    }
}
