//! Visiting some bodies, each with its components and its row of the plugin's table, on all threads.
//!
//! Bevy can share out a query, but not a table of ours beside it. [`BodySet::visit`] does that, and no safe caller can
//! make it alias: it holds the table and the query exclusively, and the set derives its own pairs of body and entity.

use std::marker::PhantomData;

use bevy::ecs::query::{ArchetypeFilter, IterQueryData};
use bevy::prelude::*;
use bevy::utils::Parallel;
use torsa::{BodyId, Workers};

use super::SyncedBody;
use super::prefetch::prefetch;
use crate::Space;
use crate::workers::ComputePool;

/// Finding one entity's components takes about as long as passing over this many rows of a table.
const ROWS_PER_LOOKUP: usize = 16;
/// Fewer bodies are done before another thread has woken.
const MIN_PARALLEL_BODIES: usize = 2048;
/// Enough to hide a wait for memory.
const ROWS_AHEAD: usize = 12;

/// Bodies with their entities, as a sparse set. No two entities in it have the same index of body.
#[derive(Default)]
pub struct BodySet {
    entries: Vec<(BodyId, Entity)>,
    /// By an entity's index, where its entry stands if it has one.
    places: Vec<u32>,
}

impl BodySet {
    /// Makes it the set of these bodies. `entities` goes by the index of a body's id, so each index has one entity.
    pub fn refill(&mut self, ids: impl Iterator<Item = BodyId>, entities: &[Entity]) {
        self.entries.clear();
        ids.for_each(|id| {
            let entity = entities[id.index()];
            let index = entity.index_u32() as usize;
            if self.places.len() <= index {
                self.places.resize(index + 1, 0);
            }
            if self.body_of(entity).is_none() {
                self.places[index] = self.entries.len() as u32;
                self.entries.push((id, entity));
            }
        });
    }

    #[inline(always)]
    fn body_of(&self, entity: Entity) -> Option<BodyId> {
        let &(id, listed) = self.entries.get(*self.places.get(entity.index_u32() as usize)? as usize)?;
        (listed == entity).then_some(id)
    }

    /// Visits each body with its row of `synced` and its components, in no set order.
    pub fn visit<D: Space, Q: IterQueryData, F: ArchetypeFilter, N: Default + Send>(
        &self,
        synced: &mut [SyncedBody<D>],
        components: &mut Query<(Entity, Q), F>,
        notes: &mut Parallel<N>,
        visit: impl Fn(&mut N, (BodyId, Entity), &mut SyncedBody<D>, Q::Item<'_, '_>) + Sync,
    ) {
        if self.entries.len() * ROWS_PER_LOOKUP < components.count() {
            let notes = &mut *notes.borrow_local_mut();
            for &(id, entity) in &self.entries {
                if let Ok((_, item)) = components.get_mut(entity) {
                    visit(notes, (id, entity), &mut synced[id.index()], item);
                }
            }
            return;
        }
        let table = &SharedTable::new(synced);
        let visit_row = |notes: &mut N, (entity, item): (Entity, Q::Item<'_, '_>)| {
            let Some(id) = self.body_of(entity) else { return };
            prefetch(table.address(id.index() + ROWS_AHEAD), SyncedBody::<D>::HOT_BYTES);
            #[expect(unsafe_code, reason = "see the head of this file")]
            // SAFETY: the query gives each entity once, and no other entity of this set has this index.
            let Some(row) = (unsafe { table.take(id.index()) }) else { return };
            visit(notes, (id, entity), row, item);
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
