//! Lending Bevy's compute pool to the engine.

use std::cell::Cell;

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
                scope.spawn(async move { help_with(job) });
            }
            work_on(job);
        });
    }
}

thread_local! {
    static IS_IN_JOB: Cell<bool> = const { Cell::new(false) };
}

/// Runs a copy of a job, unless this thread is already inside one.
///
/// A custom field that opens a scope on the pool runs the pool's tasks while it waits, and may pick up such a copy.
/// That copy would wait for the step to end, and the step for the field beneath it.
fn help_with(job: &(dyn Fn() + Sync)) {
    if !IS_IN_JOB.get() {
        work_on(job);
    }
}

fn work_on(job: &(dyn Fn() + Sync)) {
    /// The pool's threads outlive a job that panics.
    struct Restore(bool);

    impl Drop for Restore {
        fn drop(&mut self) {
            IS_IN_JOB.set(self.0);
        }
    }

    let _restore = Restore(IS_IN_JOB.replace(true));
    job();
}
