//! Lending Bevy's compute pool to the engine.

use bevy::tasks::{ComputeTaskPool, TaskPool};
use torsa::Workers;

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
            for _ in 1..copies {
                scope.spawn(async move { job() });
            }
            job();
        });
    }
}
