//! The solver's sharing of memory among threads.
//!
//! It rests on two properties of the [`Layout`](super::Plan), which `World::validate` checks: a movable body belongs to
//! one group, with all its constraints, and no two constraints of one colour share a movable body. So the types here
//! are sound only as the solver uses them, and none leaves it.

#![allow(unsafe_code)]

use std::marker::PhantomData;

use crate::base::{Arena, BodyId, Id, JointId, PairId, Positions, prefetch};
use crate::contacts::{Pair, Pairs};
use crate::math::Dimension;
use crate::math::wide::Table;
use crate::model::{Body, Joint};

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

pub(super) struct ArenaCells<'a, I, T> {
    positions: Positions<'a, I>,
    items: Cells<'a, T>,
}

impl<'a, I: Id, T> ArenaCells<'a, I, T> {
    fn new<N>(arena: &'a mut Arena<I, T, N>) -> Self {
        let (positions, items) = arena.split();
        Self { positions, items: Cells::new(items) }
    }

    #[inline(always)]
    pub fn get(&self, id: I) -> &'a T {
        self.items.get(self.positions.of(id))
    }

    /// Asks for the first bytes of an item, which another thread may be writing, to be brought into the cache.
    #[inline(always)]
    pub fn fetch(&self, bytes: usize, id: Option<I>) {
        if let Some(id) = id {
            prefetch(self.items.start.wrapping_add(self.positions.of(id)), bytes);
        }
    }

    #[inline(always)]
    pub fn get_mut(&self, id: I) -> &'a mut T {
        self.items.get_mut(self.positions.of(id))
    }
}

/// What the groups read and write of the world.
pub(super) struct Access<'a, D: Dimension> {
    pub bodies: ArenaCells<'a, BodyId, Body<D>>,
    pub pairs: ArenaCells<'a, PairId, Pair<D>>,
    pub joints: ArenaCells<'a, JointId, Joint<D>>,
}

impl<'a, D: Dimension> Access<'a, D> {
    pub fn new(
        bodies: &'a mut Arena<BodyId, Body<D>>,
        pairs: &'a mut Pairs<D>,
        joints: &'a mut Arena<JointId, Joint<D>>,
    ) -> Self {
        Self { bodies: ArenaCells::new(bodies), pairs: ArenaCells::new(pairs), joints: ArenaCells::new(joints) }
    }
}
