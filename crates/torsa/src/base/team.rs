//! Threads that stay at hand through many short stages, since waking one takes as long as a stage does.

#![allow(unsafe_code)]

use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use super::workers::Workers;

type Stage<'a> = &'a (dyn Fn(usize) + Sync);

/// A stage ends when its blocks are done, whoever did them.
#[derive(Default)]
pub struct Team {
    helpers: usize,
    stage: AtomicPtr<Stage<'static>>,
    /// The blocks that are left, as a range: its start in the high half and its end in the low half. The leader takes
    /// from the start and helpers from the end, so that each keeps to much the same bodies from stage to stage.
    open: AtomicU64,
    unfinished: AtomicUsize,
    is_dismissed: AtomicBool,
}

/// Of a slice that is shared out in blocks.
struct Start<T>(*mut T);

// SAFETY: each item goes to one thread, as with a split slice.
unsafe impl<T: Send> Sync for Start<T> {}

/// Runs a closure when dropped, so that a panic leaves no thread waiting.
struct Finally<F: FnMut()>(F);

impl<F: FnMut()> Drop for Finally<F> {
    fn drop(&mut self) {
        self.0();
    }
}

/// Stages last microseconds, so waiting spins. It gives way in the end, in case the other thread has no core.
fn wait_until(mut is_over: impl FnMut() -> bool) {
    let mut spins = 0u32;
    while !is_over() {
        spins = spins.saturating_add(1);
        if spins < 2000 { std::hint::spin_loop() } else { std::thread::yield_now() }
    }
}

impl Team {
    pub fn alone() -> Self {
        Self::default()
    }

    /// The first worker to arrive leads, and the others help until it is done.
    pub fn gather(workers: &dyn Workers, lead: impl FnOnce(&Self) + Send) {
        let (team, lead) = (Self { helpers: workers.count() - 1, ..Self::default() }, Mutex::new(Some(lead)));
        workers.run(workers.count(), &|| {
            let lead = lead.lock().unwrap_or_else(PoisonError::into_inner).take();
            if let Some(lead) = lead {
                let _dismiss = Finally(|| team.is_dismissed.store(true, Ordering::Release));
                return lead(&team);
            }
            while !team.is_dismissed.load(Ordering::Acquire) {
                wait_until(|| team.work(false) || team.is_dismissed.load(Ordering::Acquire));
            }
        });
    }

    /// Calls `work` on runs of at least `grain` items, each with the index of its first.
    #[inline]
    pub fn share<T: Send + Sync>(&self, items: &mut [T], grain: usize, work: impl Fn(usize, &mut [T]) + Sync) {
        let blocks = (items.len() / grain).min(4 * (self.helpers + 1));
        if self.helpers == 0 || blocks < 2 {
            return work(0, items);
        }
        let (len, items) = (items.len(), Start(items.as_mut_ptr()));
        self.run_stage(blocks, &|block| {
            let items = &items;
            let [from, to] = [block, block + 1].map(|end| end * len / blocks);
            // SAFETY: the blocks are disjoint parts of the slice, and each is claimed once.
            work(from, unsafe { std::slice::from_raw_parts_mut(items.0.add(from), to - from) });
        });
    }

    fn run_stage(&self, blocks: usize, stage: Stage) {
        self.stage.store(std::ptr::from_ref(&stage).cast_mut().cast(), Ordering::Relaxed);
        self.unfinished.store(blocks, Ordering::Relaxed);
        self.open.store(blocks as u64, Ordering::Release);
        let _outlive_helpers = Finally(|| {
            let unclaimed = self.open.swap(0, Ordering::AcqRel);
            let abandoned = (unclaimed as u32 - (unclaimed >> 32) as u32) as usize;
            wait_until(|| self.unfinished.load(Ordering::Acquire) == abandoned);
        });
        while self.work(true) {}
    }

    /// Does one block, if any is left.
    fn work(&self, is_leader: bool) -> bool {
        let claim =
            |open: u64| (open >> 32 < open & 0xffff_ffff).then(|| if is_leader { open + (1 << 32) } else { open - 1 });
        let Ok(open) = self.open.fetch_update(Ordering::Acquire, Ordering::Relaxed, claim) else { return false };
        let _finish = Finally(|| _ = self.unfinished.fetch_sub(1, Ordering::Release));
        // SAFETY: `run_stage` published the stage before opening its blocks, and does not return while one is claimed.
        let stage = unsafe { *self.stage.load(Ordering::Relaxed) };
        stage(if is_leader { open >> 32 } else { (open & 0xffff_ffff) - 1 } as usize);
        true
    }
}

impl Workers for Team {
    fn count(&self) -> usize {
        self.helpers + 1
    }

    fn run(&self, copies: usize, job: &(dyn Fn() + Sync)) {
        self.run_stage(copies, &|_| job());
    }
}
