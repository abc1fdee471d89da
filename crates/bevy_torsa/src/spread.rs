//! Sharing the plugin's work on bodies among the threads of the compute pool.

use std::sync::{Mutex, PoisonError};

use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use bevy::tasks::{ComputeTaskPool, TaskPool};
use torsa::{BodyId, Workers};

use crate::Space;
use crate::state::Mirror;

/// Bodies that one thread takes at a time.
const RUN: usize = 512;
/// Fewer bodies are done before another thread has woken.
const FEW: usize = 4 * RUN;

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

/// Bodies with their entities, no two of which share either.
#[derive(Default)]
pub struct Roll {
    entries: Vec<(BodyId, Entity)>,
    /// By an entity's index. All false between calls.
    is_listed: Vec<bool>,
}

impl Roll {
    /// `entities` goes by the index of a body's id.
    pub fn call(&mut self, ids: impl Iterator<Item = BodyId>, entities: &[Entity]) -> &Self {
        self.entries.clear();
        ids.for_each(|id| {
            let entity = entities[id.index()];
            let index = entity.index_u32() as usize;
            if self.is_listed.len() <= index {
                self.is_listed.resize(index + 1, false);
            }
            if !std::mem::replace(&mut self.is_listed[index], true) {
                self.entries.push((id, entity));
            }
        });
        self.entries.iter().for_each(|entry| self.is_listed[entry.1.index_u32() as usize] = false);
        self
    }

    /// Visits each body with its mirror and its components. Returns what each thread noted, in no set order.
    #[expect(
        unsafe_code,
        reason = "Bevy can share out all of a query, but not a part with a table of our own beside it"
    )]
    pub fn visit<D: Space, Q: QueryData, N: Default + Send>(
        &self,
        mirrors: &mut [Mirror<D>],
        components: &mut Query<(Entity, Q)>,
        visit: impl Fn(&mut N, (BodyId, Entity), &mut Mirror<D>, Q::Item<'_, '_>) + Sync,
    ) -> Vec<N> {
        let (count, mirrors, components) = (mirrors.len(), &Slots(mirrors.as_mut_ptr()), &*components);
        let (runs, notes) = (Mutex::new(self.entries.chunks(RUN)), Mutex::new(Vec::new()));
        let job = || {
            let mut noted = N::default();
            let next_run = || runs.lock().unwrap_or_else(PoisonError::into_inner).next();
            for run in std::iter::from_fn(next_run) {
                // SAFETY: the query is borrowed mutably for this call, each run goes to one thread, and no two entries
                // have one entity.
                let mut found = unsafe { components.iter_many_unsafe(run.iter().map(|entry| entry.1)) };
                let mut entries = run.iter();
                while let Some((entity, item)) = found.fetch_next() {
                    let Some(&(id, _)) = entries.find(|entry| entry.1 == entity) else { break };
                    assert!(id.index() < count);
                    // SAFETY: likewise, and in bounds. An entry's entity was found from its index, so none share that.
                    visit(&mut noted, (id, entity), unsafe { &mut *mirrors.0.add(id.index()) }, item);
                }
            }
            notes.lock().unwrap_or_else(PoisonError::into_inner).push(noted);
        };
        let pool = ComputePool::get();
        match pool.count().min(1 + self.entries.len() / FEW) {
            1 => job(),
            copies => pool.run(copies, &job),
        }
        notes.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The start of a table whose items threads take one each.
struct Slots<T>(*mut T);

#[expect(unsafe_code, reason = "a pointer is not `Sync`")]
// SAFETY: no item is reached from two threads, so this only sends items from one thread to another.
unsafe impl<T: Send> Sync for Slots<T> {}
