//! Sharing the plugin's work on bodies among the threads of the compute pool.

use bevy::ecs::query::{ArchetypeFilter, IterQueryData};
use bevy::prelude::*;
use bevy::tasks::{ComputeTaskPool, TaskPool};
use bevy::utils::Parallel;
use torsa::{BodyId, Workers, prefetch};

use crate::Space;
use crate::state::Mirror;

/// Finding one entity's components takes about as long as passing over this many rows of a table.
const ROWS_PER_LOOKUP: usize = 16;
/// Fewer bodies are done before another thread has woken.
const FEW: usize = 2048;
/// Enough to hide a wait for memory.
const MIRRORS_AHEAD: usize = 12;

pub struct ComputePool(Option<&'static TaskPool>);

impl ComputePool {
    pub fn get() -> Self {
        Self(ComputeTaskPool::try_get().map(|pool| &**pool))
    }
}

impl Workers for ComputePool {
    fn count(&self) -> usize {
        self.0.map_or(1, |pool| pool.thread_num().max(1))
    }

    fn run(&self, copies: usize, job: &(dyn Fn() + Sync)) {
        let Some(pool) = self.0 else { return job() };
        pool.scope(|scope| {
            (1..copies).for_each(|_| scope.spawn(async move { job() }));
            job();
        });
    }
}

/// Bodies with their entities, as a sparse set.
#[derive(Default)]
pub struct Roll {
    entries: Vec<(BodyId, Entity)>,
    /// By an entity's index, where its entry stands if it has one.
    places: Vec<u32>,
}

impl Roll {
    /// `entities` goes by the index of a body's id.
    pub fn call(&mut self, ids: impl Iterator<Item = BodyId>, entities: &[Entity]) -> &Self {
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
        self
    }

    #[inline(always)]
    fn body_of(&self, entity: Entity) -> Option<BodyId> {
        let &(id, listed) = self.entries.get(*self.places.get(entity.index_u32() as usize)? as usize)?;
        (listed == entity).then_some(id)
    }

    /// Visits each body with its mirror and its components, in no set order.
    pub fn visit<D: Space, Q: IterQueryData, F: ArchetypeFilter, N: Default + Send>(
        &self,
        mirrors: &mut [Mirror<D>],
        components: &mut Query<(Entity, Q), F>,
        notes: &mut Parallel<N>,
        visit: impl Fn(&mut N, (BodyId, Entity), &mut Mirror<D>, Q::Item<'_, '_>) + Sync,
    ) {
        if self.entries.len() * ROWS_PER_LOOKUP < components.count() {
            let notes = &mut *notes.borrow_local_mut();
            for &(id, entity) in &self.entries {
                if let Ok((_, item)) = components.get_mut(entity) {
                    visit(notes, (id, entity), &mut mirrors[id.index()], item);
                }
            }
            return;
        }
        let (count, mirrors) = (mirrors.len(), &Slots(mirrors.as_mut_ptr()));
        let visit_row = |notes: &mut N, (entity, item): (Entity, Q::Item<'_, '_>)| {
            let Some(id) = self.body_of(entity).filter(|id| id.index() < count) else { return };
            prefetch(mirrors.0.wrapping_add(id.index() + MIRRORS_AHEAD), std::mem::offset_of!(Mirror<D>, scale));
            #[expect(unsafe_code, reason = "Bevy can share out a query, but not a table of our own beside it")]
            // SAFETY: in bounds. The query gives each entity once, and an entity was found from its body's index.
            visit(notes, (id, entity), unsafe { &mut *mirrors.0.add(id.index()) }, item);
        };
        if self.entries.len() < FEW || ComputePool::get().count() == 1 {
            let notes = &mut *notes.borrow_local_mut();
            components.iter_mut().for_each(|row| visit_row(notes, row));
        } else {
            components.par_iter_mut().for_each_init(|| notes.borrow_local_mut(), |notes, row| visit_row(notes, row));
        }
    }
}

/// The start of a table whose items threads take one each.
struct Slots<T>(*mut T);

#[expect(unsafe_code, reason = "a pointer is not `Sync`")]
// SAFETY: no item is reached from two threads, so this only sends items from one thread to another.
unsafe impl<T: Send> Sync for Slots<T> {}
