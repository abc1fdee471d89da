//! Lending the items of an arena to threads, in an order of the solver's choosing.
//!
//! [`Loans`] are to a list of ids what `&mut [T]` is to a range: they can be split, and the parts used at once. An item
//! may be in the list only once, and belongs to the part that holds its place there, which is checked at each use. So
//! no list, however wrong, can make two threads share an item.

#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ops::Range;

use crate::base::{Arena, Id, Positions, Tables, prefetch};

const NOT_LENT: u32 = u32::MAX;

/// The memory of [`Loans`].
#[derive(Default)]
pub struct Ledger {
    /// For each loan, the position of its item in the arena.
    positions: Vec<u32>,
    /// For each awake item, its loan.
    loans: Vec<u32>,
    /// The version of the list, and the arena's count of moves, that the ledger was made for.
    made_for: Option<[u64; 2]>,
    /// An exclusive upper bound on the positions.
    bound: usize,
}

impl Ledger {
    /// Records the loans. Panics unless each position is less than `bound`, and comes once.
    fn record(&mut self, positions: impl Iterator<Item = usize>, bound: usize) {
        assert!(bound < NOT_LENT as usize);
        self.bound = bound;
        self.loans.clear();
        self.loans.resize(bound, NOT_LENT);
        self.positions.clear();
        self.positions.extend(positions.zip(0..NOT_LENT).map(|(position, index)| {
            assert!(std::mem::replace(&mut self.loans[position], index) == NOT_LENT, "an item is lent once");
            position as u32
        }));
    }
}

/// Exclusive access to some successive loans, and shared access to the items that are not lent.
pub struct Loans<'a, I, T> {
    items: *mut T,
    item_count: usize,
    positions: Positions<'a, I>,
    ledger: &'a Ledger,
    own: Range<usize>,
    borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: a `Loans` acts as a `&mut T` for each of its own items, and as a `&T` for each item that is not lent.
unsafe impl<I: Sync, T: Send + Sync> Send for Loans<'_, I, T> {}
// SAFETY: a shared `Loans` gives only `&T`.
unsafe impl<I: Sync, T: Sync> Sync for Loans<'_, I, T> {}

impl<'a, I: Id, T> Loans<'a, I, T> {
    /// Lends awake items. Each loan is then known by its index in `ids`. If `version` is that of the last call, `ids`
    /// are assumed to be the same too.
    pub fn new<N: Tables>(
        arena: &'a mut Arena<I, T, N>,
        ids: impl Iterator<Item = I>,
        version: u64,
        ledger: &'a mut Ledger,
    ) -> Self {
        let awake = arena.awake_ids().len();
        let wanted = Some([version, arena.moves()]);
        let (positions, items) = arena.split();
        if ledger.made_for != wanted || ledger.bound > items.len() {
            ledger.made_for = None;
            ledger.record(ids.map(|id| positions.of(id)), awake);
            ledger.made_for = wanted;
        }
        let own = 0..ledger.positions.len();
        Self { items: items.as_mut_ptr(), item_count: items.len(), positions, ledger, own, borrow: PhantomData }
    }

    #[inline(always)]
    pub fn indices(&self) -> Range<usize> {
        self.own.clone()
    }

    pub fn reborrow(&mut self) -> Loans<'_, I, T> {
        Loans { own: self.indices(), ..*self }
    }

    /// Splits off the first `count` loans, or all if there are fewer.
    #[inline]
    pub fn split_front(&mut self, count: usize) -> Self {
        let front = self.own.start..self.own.start + count.min(self.own.len());
        self.own.start = front.end;
        Self { own: front, ..*self }
    }

    pub fn take(&mut self) -> Self {
        self.split_front(usize::MAX)
    }

    #[inline]
    pub fn into_runs(mut self, run: usize) -> impl ExactSizeIterator<Item = Self> {
        (0..self.own.len().div_ceil(run)).map(move |_| self.split_front(run))
    }

    /// The arena position of a loan's item. Panics unless this part holds the loan.
    #[inline(always)]
    fn own_position(&self, index: usize) -> usize {
        assert!(self.own.contains(&index), "a group uses only its own loans");
        self.ledger.positions[index] as usize
    }

    /// Panics if the item belongs to another part.
    #[inline(always)]
    pub fn at(&self, index: usize) -> &T {
        // SAFETY: `new` checked the position, and no other part has the item's loan.
        unsafe { &*self.items.add(self.own_position(index)) }
    }

    /// Panics if the item belongs to another part.
    #[inline(always)]
    pub fn at_mut(&mut self, index: usize) -> &mut T {
        // SAFETY: as in `at`.
        unsafe { &mut *self.items.add(self.own_position(index)) }
    }

    /// An item that this part holds, or one that is not lent. Panics for any other.
    #[inline(always)]
    pub fn get(&self, id: I) -> &T {
        let position = self.positions.of(id);
        let loan = self.ledger.loans.get(position).copied().unwrap_or(NOT_LENT);
        assert!(self.own.contains(&(loan as usize)) || loan == NOT_LENT && position < self.item_count);
        // SAFETY: the position is in bounds, and only the part with an item's loan can write that item.
        unsafe { &*self.items.add(position) }
    }

    /// Prefetches the first bytes of any loan's item. An index past the end is ignored.
    #[inline(always)]
    pub fn prefetch(&self, index: usize, bytes: usize) {
        if let Some(&position) = self.ledger.positions.get(index) {
            prefetch(self.items.wrapping_add(position as usize), bytes);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::BodyId;

    fn numbers() -> (Arena<BodyId, u32>, Vec<BodyId>) {
        let mut arena = Arena::default();
        let ids: Vec<BodyId> = (0..4).map(|number| arena.insert(number)).collect();
        ids.iter().for_each(|&id| _ = arena.set_awake(id, true));
        (arena, ids)
    }

    #[test]
    fn each_item_goes_to_one_thread() {
        let (mut arena, ids) = numbers();
        let mut ledger = Ledger::default();
        let loans = Loans::new(&mut arena, [2, 0, 1].map(|place| ids[place]).into_iter(), 0, &mut ledger);
        std::thread::scope(|scope| {
            for mut part in loans.into_runs(2) {
                let unlent = ids[3];
                scope.spawn(move || {
                    let step = 10 * *part.get(unlent);
                    part.indices().for_each(|index| *part.at_mut(index) += step);
                });
            }
        });
        assert_eq!(ids.iter().map(|&id| arena[id]).collect::<Vec<_>>(), [30, 31, 32, 3]);
    }

    #[test]
    #[should_panic = "lent once"]
    fn item_cannot_be_lent_twice() {
        let (mut arena, ids) = numbers();
        Loans::new(&mut arena, [ids[1], ids[1]].into_iter(), 0, &mut Ledger::default());
    }

    #[test]
    #[should_panic = "assertion failed"]
    fn item_of_another_part_cannot_be_read() {
        let (mut arena, ids) = numbers();
        let mut ledger = Ledger::default();
        let mut loans = Loans::new(&mut arena, ids.iter().copied(), 0, &mut ledger);
        loans.split_front(1).get(ids[1]);
    }
}
