//! Threads that stay awake through many short stages, since waking a thread takes as long as a stage does.

#![allow(unsafe_code)]

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use crossbeam_utils::CachePadded;

use super::profile::{Sharing, begin_task};
use super::workers::Workers;

/// Each thread gets several blocks, so that a late thread delays the stage only a little.
const BLOCKS_PER_THREAD: usize = 4;
/// A waiting thread spins this many times before it yields, which takes some tens of microseconds.
const SPINS_BEFORE_YIELD: u64 = 2000;
/// An idle helper leaves after this many yields, which take some tens of milliseconds, since the leader may be waiting
/// for whatever the helper's thread was doing before. Every stage can finish without helpers.
const HELPER_PATIENCE: u64 = 50_000;

type Stage<'a> = &'a (dyn Fn(usize) + Sync);

/// A leading thread and its helpers. A stage ends when all its blocks are done, whichever threads did them.
#[derive(Default)]
pub struct Team {
    helpers: usize,
    offer: CachePadded<Offer>,
    /// How many blocks the helpers have done, in all the stages so far.
    helped: CachePadded<AtomicUsize>,
    /// Whether a stage is running. Only the caller that started that stage may write the offer.
    is_busy: CachePadded<AtomicBool>,
}

/// The current stage and its unclaimed blocks, which the helpers poll.
#[derive(Default)]
struct Offer {
    stage: AtomicPtr<Stage<'static>>,
    /// The range of unclaimed blocks, with its start in the high half and its end in the low half. The leader takes
    /// from the start and helpers from the end, so that each thread gets much the same bodies from stage to stage.
    open: AtomicU64,
    is_dismissed: AtomicBool,
}

thread_local! {
    /// Whether this thread is leading or helping some team.
    static IS_ENGAGED: Cell<bool> = const { Cell::new(false) };
}

/// A pointer to the start of a slice that is divided among threads in blocks.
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

/// Spins until `is_over`, since stages last only microseconds. After a while it yields instead, in case the other
/// thread has no core. Returns `false` if the wait is not over after `patience` yields.
fn wait_until(patience: u64, mut is_over: impl FnMut() -> bool) -> bool {
    (0..SPINS_BEFORE_YIELD.saturating_add(patience)).any(|round| {
        if is_over() {
            return true;
        }
        if round < SPINS_BEFORE_YIELD {
            std::hint::spin_loop()
        } else {
            std::thread::yield_now()
        }
        false
    })
}

impl Team {
    pub fn alone() -> Self {
        Self::default()
    }

    /// Runs `lead` on the first worker to arrive. The other workers help with its stages until it returns.
    pub fn gather(workers: &dyn Workers, lead: impl FnOnce(&Self) + Send) {
        let team = Self { helpers: workers.count().saturating_sub(1), ..Self::default() };
        let lead = Mutex::new(Some(lead));
        let is_nested = IS_ENGAGED.get();
        workers.run(workers.count(), &|| {
            let was_engaged = IS_ENGAGED.replace(true);
            let _restore = Finally(|| IS_ENGAGED.set(was_engaged));
            let lead = lead.lock().unwrap_or_else(PoisonError::into_inner).take();
            if let Some(lead) = lead {
                let _dismiss = Finally(|| team.offer.is_dismissed.store(true, Ordering::Release));
                return lead(&team);
            }
            // A force field that waits on the host's pool may be handed this job while it waits. If its thread then
            // helped, it would wait for itself.
            if was_engaged && !is_nested {
                return;
            }
            let is_dismissed = || team.offer.is_dismissed.load(Ordering::Acquire);
            while !is_dismissed() && wait_until(HELPER_PATIENCE, || team.help() || is_dismissed()) {}
        });
    }

    /// Calls `work` on runs of the items, with the index of each run's first item. Up to `grain` items stay on one
    /// thread. A thread gets several runs only if they are several times `grain` long, since each run has to be
    /// claimed.
    #[inline]
    pub fn share<T: Send + Sync>(&self, items: &mut [T], grain: usize, work: impl Fn(usize, &mut [T]) + Sync) {
        if self.helpers == 0 || items.len() <= grain {
            return work(0, items);
        }
        let (grains, threads) = (items.len().div_ceil(grain), self.helpers.saturating_add(1));
        let blocks = (grains / BLOCKS_PER_THREAD).clamp(grains.min(threads), threads.saturating_mul(BLOCKS_PER_THREAD));
        let _sharing = Sharing::begin();
        let len = items.len();
        let items = Start(items.as_mut_ptr());
        self.run_stage(blocks, &|block| {
            begin_task();
            let items = &items;
            let [from, to] = [block, block + 1].map(|end| end * (len / blocks) + end.min(len % blocks));
            // SAFETY: the blocks are disjoint parts of the slice, and each is claimed once.
            work(from, unsafe { std::slice::from_raw_parts_mut(items.0.add(from), to - from) });
        });
    }

    /// Runs each block once. A caller that finds the team busy runs all its blocks itself.
    fn run_stage(&self, blocks: usize, stage: Stage) {
        if !(2..=u32::MAX as usize).contains(&blocks) || self.is_busy.swap(true, Ordering::Acquire) {
            return (0..blocks).for_each(stage);
        }
        let (Offer { stage: offered, open, .. }, helped) = (&*self.offer, self.helped.load(Ordering::Relaxed));
        offered.store(std::ptr::from_ref(&stage).cast_mut().cast(), Ordering::Relaxed);
        // The leader keeps the first block for itself, so that it can start without making a claim.
        open.store(1 << 32 | blocks as u64, Ordering::Release);
        let _outlive_helpers = Finally(|| {
            // Blocks are left unclaimed only after a panic. The helpers have claimed all those past the range's end.
            let (Ok(left) | Err(left)) = self.claim(|_| 0);
            let all_helped = helped.wrapping_add(blocks - left as u32 as usize);
            wait_until(u64::MAX, || self.helped.load(Ordering::Acquire) == all_helped);
            self.is_busy.store(false, Ordering::Release);
        });
        stage(0);
        while let Ok(open) = self.claim(|open| open + (1 << 32)) {
            stage((open >> 32) as usize);
        }
    }

    /// Replaces the range of unclaimed blocks by `rest` of it, unless the range is empty. Returns the previous range.
    fn claim(&self, rest: impl Fn(u64) -> u64) -> Result<u64, u64> {
        let rest = |open: u64| (open >> 32 < open & 0xffff_ffff).then(|| rest(open));
        self.offer.open.fetch_update(Ordering::Acquire, Ordering::Relaxed, rest)
    }

    /// Does one block, if any is left.
    fn help(&self) -> bool {
        let Ok(open) = self.claim(|open| open - 1) else { return false };
        let _finish = Finally(|| _ = self.helped.fetch_add(1, Ordering::Release));
        // SAFETY: `run_stage` published the stage before opening its blocks, and does not return while one is claimed.
        let stage = unsafe { *self.offer.stage.load(Ordering::Relaxed) };
        stage((open as u32 - 1) as usize);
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::workers::tests::Threads;

    #[test]
    fn stage_that_panics_leaves_the_team_fit_for_the_next() {
        let mut list = [0; 64];
        Team::gather(&Threads(2), |team| {
            let stage = || team.share(&mut [0; 64], 1, |first, _| assert!(first > 0, "the leader's block fails"));
            assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(stage)).is_err());
            team.share(&mut list, 1, |_, run| run.iter_mut().for_each(|item| *item += 1));
        });
        assert_eq!(list, [1; 64]);
    }

    #[test]
    fn callers_at_once_and_nested_ones_each_get_every_item_once() {
        let mut lists = [[0u32; 16]; 2];
        Team::gather(&Threads(3), |team| {
            std::thread::scope(|scope| {
                for list in &mut lists {
                    scope.spawn(|| {
                        team.share(list, 4, |outer, run| {
                            team.share(run, 1, |inner, items| {
                                items.iter_mut().zip(outer + inner..).for_each(|(item, index)| *item += index as u32);
                            })
                        })
                    });
                }
            });
        });
        assert_eq!(lists, [std::array::from_fn(|index| index as u32); 2]);
    }
}
