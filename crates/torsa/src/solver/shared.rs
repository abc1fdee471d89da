//! The solver's sharing of memory among threads.
//!
//! It rests on two properties of the [`Plan`](super::Plan), which `World::validate` checks: a movable body belongs to
//! one group, with all its constraints, and no two constraints of one colour share a movable body. So the types here
//! are sound only as the solver uses them, and none leaves it.

#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use crate::body::Body;
use crate::collision::{Pair, Pairs};
use crate::joint::Joint;
use crate::math::Dimension;
use crate::roster::{BodyId, Id, JointId, PairId, Positions, Roster};
use crate::wide::{Table, prefetch};
use crate::workers::Workers;

/// A slice whose items are each used by one thread at a time, or only read.
pub(super) struct Cells<'a, T> {
    start: *mut T,
    len: usize,
    borrow: PhantomData<&'a mut [T]>,
}

impl<T> Clone for Cells<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Cells<'_, T> {}

// SAFETY: it hands out `&T` and `&mut T` to other threads, as a split slice does.
unsafe impl<T: Send + Sync> Sync for Cells<'_, T> {}

impl<'a, T> Cells<'a, T> {
    pub fn new(items: &'a mut [T]) -> Self {
        Self { start: items.as_mut_ptr(), len: items.len(), borrow: PhantomData }
    }

    pub fn len(self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn get(self, index: usize) -> &'a T {
        assert!(index < self.len);
        // SAFETY: in bounds, and by the plan no other thread writes this item during the stage.
        unsafe { &*self.start.add(index) }
    }

    #[inline(always)]
    pub fn get_mut(self, index: usize) -> &'a mut T {
        assert!(index < self.len);
        // SAFETY: in bounds, and by the plan no other thread uses this item during the stage.
        unsafe { &mut *self.start.add(index) }
    }
}

/// Each row is used dozens of times in a step, so it is checked only once, when its batch is prepared.
impl<R: AsRef<[[f32; 4]]> + AsMut<[[f32; 4]]>> Table for Cells<'_, R> {
    #[inline(always)]
    fn read(&self, row: u32, part: usize) -> &[f32; 4] {
        debug_assert!((row as usize) < self.len);
        // SAFETY: the row is in bounds, and by the plan no other thread writes this one.
        &unsafe { &*self.start.add(row as usize) }.as_ref()[part]
    }

    #[inline(always)]
    fn write(&self, row: u32, part: usize, block: [f32; 4]) {
        debug_assert!((row as usize) < self.len);
        // SAFETY: as above. Row 0 takes the unused lanes, which only one batch of a stage has.
        unsafe { &mut *self.start.add(row as usize) }.as_mut()[part] = block;
    }
}

pub(super) struct RosterCells<'a, I, T> {
    positions: Positions<'a, I>,
    items: Cells<'a, T>,
}

impl<'a, I: Id, T> RosterCells<'a, I, T> {
    fn new<N>(roster: &'a mut Roster<I, T, N>) -> Self {
        let (positions, items) = roster.split();
        Self { positions, items: Cells::new(items) }
    }

    #[inline(always)]
    pub fn get(&self, id: I) -> &'a T {
        self.items.get(self.positions.of(id))
    }

    /// Asks for the first bytes of some items, which another thread may be writing, to be brought into the cache.
    #[inline(always)]
    pub fn fetch<const BYTES: usize>(&self, ids: impl Iterator<Item = I>) {
        for id in ids {
            prefetch(self.items.start.wrapping_add(self.positions.of(id)), BYTES);
        }
    }

    #[inline(always)]
    pub fn get_mut(&self, id: I) -> &'a mut T {
        self.items.get_mut(self.positions.of(id))
    }
}

/// What the groups read and write of the world.
pub(super) struct Access<'a, D: Dimension> {
    pub bodies: RosterCells<'a, BodyId, Body<D>>,
    pub pairs: RosterCells<'a, PairId, Pair<D>>,
    pub joints: RosterCells<'a, JointId, Joint<D>>,
}

impl<'a, D: Dimension> Access<'a, D> {
    pub fn new(
        bodies: &'a mut Roster<BodyId, Body<D>>,
        pairs: &'a mut Pairs<D>,
        joints: &'a mut Roster<JointId, Joint<D>>,
    ) -> Self {
        Self { bodies: RosterCells::new(bodies), pairs: RosterCells::new(pairs), joints: RosterCells::new(joints) }
    }
}

type Stage<'a> = &'a (dyn Fn(usize) + Sync);

/// Threads that work through the stages of one group. A stage ends when its blocks are done, whoever did them.
#[derive(Default)]
pub(super) struct Crew {
    helpers: usize,
    stage: AtomicPtr<Stage<'static>>,
    /// The blocks that are left, as a range: its start in the high half and its end in the low half. The leader takes
    /// from the start and helpers from the end, so that each keeps to much the same bodies from stage to stage.
    open: AtomicU64,
    unfinished: AtomicUsize,
    is_dismissed: AtomicBool,
}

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

impl Crew {
    pub fn alone() -> Self {
        Self::default()
    }

    /// The first worker to arrive leads, and the others help until it is done.
    pub fn gather(workers: &dyn Workers, lead: impl FnOnce(&Self) + Send) {
        let (crew, lead) = (Self { helpers: workers.count() - 1, ..Self::default() }, Mutex::new(Some(lead)));
        workers.run(workers.count(), &|| {
            let lead = lead.lock().unwrap_or_else(PoisonError::into_inner).take();
            if let Some(lead) = lead {
                let _dismiss = Finally(|| crew.is_dismissed.store(true, Ordering::Release));
                return lead(&crew);
            }
            while !crew.is_dismissed.load(Ordering::Acquire) {
                wait_until(|| crew.work(false) || crew.is_dismissed.load(Ordering::Acquire));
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
        let items = Cells::new(items);
        self.run(blocks, &|block| {
            let items = &items;
            let [from, to] = [block, block + 1].map(|end| end * items.len / blocks);
            // SAFETY: the blocks are disjoint parts of the slice, and each is claimed once.
            work(from, unsafe { std::slice::from_raw_parts_mut(items.start.add(from), to - from) });
        });
    }

    fn run(&self, blocks: usize, stage: Stage) {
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
        // SAFETY: `run` published the stage before opening its blocks, and does not return while one is claimed.
        let stage = unsafe { *self.stage.load(Ordering::Relaxed) };
        stage(if is_leader { open >> 32 } else { (open & 0xffff_ffff) - 1 } as usize);
        true
    }
}
