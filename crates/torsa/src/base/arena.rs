//! Dense storage with stable ids, which keeps its awake items together at the front.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use super::ids::{Id, Key, Name, Short};

/// A view that maps the ids of an arena's items to their positions.
#[derive(Clone, Copy)]
pub struct Positions<'a, I>(&'a [u32], PhantomData<I>);

impl<I: Id> Positions<'_, I> {
    #[inline(always)]
    pub fn of(&self, id: I) -> usize {
        self.0[id.slot() as usize] as usize
    }
}

/// Lists that run parallel to an arena's items, with one entry for each item. A pass that needs nothing else from most
/// items reads only one such list.
pub trait Tables: Default {
    /// One item's entries in all the lists.
    type Row;

    fn push(&mut self, row: Self::Row);
    fn swap(&mut self, a: usize, b: usize);
    fn swap_remove(&mut self, position: usize);
    fn make_room(&mut self, more: usize);
    fn shrink_to(&mut self, capacity: usize);
}

impl<N> Tables for Vec<N> {
    type Row = N;

    #[inline(always)]
    fn push(&mut self, row: N) {
        Vec::push(self, row);
    }

    #[inline(always)]
    fn swap(&mut self, a: usize, b: usize) {
        self[..].swap(a, b);
    }

    #[inline(always)]
    fn swap_remove(&mut self, position: usize) {
        Vec::swap_remove(self, position);
    }

    #[inline(always)]
    fn make_room(&mut self, more: usize) {
        make_room(self, more);
    }

    fn shrink_to(&mut self, capacity: usize) {
        Vec::shrink_to(self, capacity);
    }
}

/// Items stored densely, with the awake ones first. A step walks only [`Arena::awake`], so sleeping and static items
/// cost it nothing.
#[derive(Clone)]
pub struct Arena<I, T, N = Vec<()>> {
    items: Vec<T>,
    tables: N,
    ids: Vec<I>,
    /// The position of each slot's item.
    positions: Vec<u32>,
    /// The ids for the next items to be inserted. Each reuses a freed slot.
    vacant: Vec<I>,
    awake: usize,
    /// The number of times that items have changed position.
    moves: u64,
}

impl<I, T, N: Default> Default for Arena<I, T, N> {
    fn default() -> Self {
        Self {
            items: Vec::new(),
            tables: N::default(),
            ids: Vec::new(),
            positions: Vec::new(),
            vacant: Vec::new(),
            awake: 0,
            moves: 0,
        }
    }
}

impl<I: Id, T, N: Tables<Row: Default>> Arena<I, T, N> {
    /// Adds an item, which starts asleep.
    pub fn insert(&mut self, item: T) -> I {
        self.insert_with(item, Default::default())
    }
}

/// In an arena with only one table, the table's entries are called notes.
impl<I: Id, T, N> Arena<I, T, Vec<N>> {
    pub fn awake_noted(&mut self) -> (&[I], &mut [T], &mut [N]) {
        (&self.ids[..self.awake], &mut self.items[..self.awake], &mut self.tables[..self.awake])
    }

    #[inline(always)]
    pub fn note(&self, id: I) -> &N {
        &self.tables[self.position(id)]
    }

    #[inline(always)]
    pub fn note_mut(&mut self, id: I) -> &mut N {
        let position = self.position(id);
        &mut self.tables[position]
    }
}

impl<I: Id, T, N: Tables> Arena<I, T, N> {
    #[inline(always)]
    pub fn insert_awake(&mut self, item: T, row: N::Row) -> I {
        let id = self.insert_with(item, row);
        self.set_awake(id, true);
        id
    }

    #[inline(always)]
    fn insert_with(&mut self, item: T, row: N::Row) -> I {
        self.reserve(1);
        let id = self.vacant.pop().unwrap_or_else(|| {
            self.positions.push(0);
            I::from_key(Key::first_in(self.positions.len() as u32 - 1))
        });
        self.positions[id.slot() as usize] = self.items.len() as u32;
        self.items.push(item);
        self.tables.push(row);
        self.ids.push(id);
        id
    }

    pub fn reserve(&mut self, more: usize) {
        make_room(&mut self.items, more);
        self.tables.make_room(more);
        make_room(&mut self.ids, more);
        make_room(&mut self.positions, more.saturating_sub(self.vacant.len()));
    }

    /// Reserves room for items that arrive in bursts. Each growth copies all the items to fresh pages, so the capacity
    /// at least quadruples. Pages that stay unused are never touched.
    pub fn reserve_amply(&mut self, more: usize) {
        if self.items.capacity() - self.items.len() < more {
            self.reserve(more.max(3 * self.items.len()));
        }
    }

    /// Frees most of the spare capacity that a burst of items has left.
    pub fn release_memory(&mut self) {
        let wanted = self.items.len() + self.items.len() / 8;
        if self.items.capacity() > wanted + wanted / 8 {
            self.items.shrink_to(wanted);
            self.tables.shrink_to(wanted);
            self.ids.shrink_to(wanted);
            self.positions.shrink_to(wanted);
        }
    }

    #[inline]
    pub fn remove(&mut self, id: I) -> Option<T> {
        self.get(id)?;
        if self.awake == self.items.len() {
            self.awake -= 1;
        } else {
            self.set_awake(id, false);
        }
        let position = self.position(id);
        self.tables.swap_remove(position);
        self.ids.swap_remove(position);
        if let Some(moved) = self.ids.get(position) {
            self.moves += 1;
            self.positions[moved.slot() as usize] = position as u32;
        }
        self.positions[id.slot() as usize] = u32::MAX;
        self.vacant.push(I::from_key(id.key().next()));
        Some(self.items.swap_remove(position))
    }

    #[inline]
    pub fn get(&self, id: I) -> Option<&T> {
        self.items.get(self.checked_position(id)?)
    }

    #[inline]
    pub fn get_mut(&mut self, id: I) -> Option<&mut T> {
        let position = self.checked_position(id)?;
        self.items.get_mut(position)
    }

    /// The live item whose id has this index.
    #[inline(always)]
    pub fn at_index(&self, index: u32) -> Option<(I, &T)> {
        let position = *self.positions.get(index as usize)? as usize;
        Some((*self.ids.get(position)?, self.items.get(position)?))
    }

    /// The full id of a live item.
    #[inline(always)]
    pub fn id_of(&self, short: Short<I>) -> I {
        self.ids[self.position(short)]
    }

    /// The position of a live item, which is valid until any item is inserted, removed, woken or put to sleep.
    #[inline(always)]
    pub fn position(&self, id: impl Name<I>) -> usize {
        debug_assert!(id.whole().is_none_or(|id| self.get(id).is_some()));
        self.positions[id.slot() as usize] as usize
    }

    #[inline(always)]
    pub fn is_awake(&self, id: impl Name<I>) -> bool {
        self.position(id) < self.awake
    }

    /// Wakes an item or puts it to sleep, and returns whether its state changed.
    pub fn set_awake(&mut self, id: I, awake: bool) -> bool {
        if self.is_awake(id) == awake {
            return false;
        }
        let boundary = if awake { self.awake } else { self.awake - 1 };
        self.swap(self.position(id), boundary);
        self.awake = boundary + usize::from(awake);
        true
    }

    /// A count of the moves of items. While the count stays the same, so does the position of every item.
    pub fn moves(&self) -> u64 {
        self.moves
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub fn ids(&self) -> &[I] {
        &self.ids
    }

    pub fn iter(&self) -> impl Iterator<Item = (I, &T)> {
        self.ids.iter().copied().zip(&self.items)
    }

    pub fn awake_ids(&self) -> &[I] {
        &self.ids[..self.awake]
    }

    pub fn awake(&self) -> impl ExactSizeIterator<Item = (I, &T)> {
        self.awake_ids().iter().copied().zip(&self.items)
    }

    pub fn awake_items(&self) -> &[T] {
        &self.items[..self.awake]
    }

    pub fn awake_mut(&mut self) -> (&[I], &mut [T]) {
        (&self.ids[..self.awake], &mut self.items[..self.awake])
    }

    /// The awake ids and items, with the whole tables. The first entries of each table belong to the awake items.
    pub fn awake_with_tables(&mut self) -> (&[I], &mut [T], &mut N) {
        (&self.ids[..self.awake], &mut self.items[..self.awake], &mut self.tables)
    }

    /// The tables, which are indexed by [`Self::position`].
    #[inline(always)]
    pub fn tables(&self) -> &N {
        &self.tables
    }

    pub fn tables_mut(&mut self) -> &mut N {
        &mut self.tables
    }

    /// An item, its position, and the tables.
    #[inline(always)]
    pub fn locate_mut(&mut self, id: I) -> (&mut T, usize, &mut N) {
        let position = self.position(id);
        (&mut self.items[position], position, &mut self.tables)
    }

    pub fn split(&mut self) -> (Positions<'_, I>, &mut [T]) {
        (Positions(&self.positions, PhantomData), &mut self.items)
    }

    #[inline(always)]
    fn checked_position(&self, id: I) -> Option<usize> {
        let position = *self.positions.get(id.slot() as usize)? as usize;
        (self.ids.get(position) == Some(&id)).then_some(position)
    }

    fn swap(&mut self, a: usize, b: usize) {
        if a != b {
            self.moves += 1;
            self.items.swap(a, b);
            self.tables.swap(a, b);
            self.ids.swap(a, b);
            for position in [a, b] {
                self.positions[self.ids[position].slot() as usize] = position as u32;
            }
        }
    }
}

/// Grows a long-lived list by an eighth, where a `Vec` would double and leave half of its memory idle.
#[inline]
pub fn make_room<T>(list: &mut Vec<T>, more: usize) {
    if list.capacity() - list.len() < more {
        list.reserve_exact(more.max(list.len() / 8).max(4));
    }
}

/// The entry at `index` of a long-lived list. A list that is too short is first extended with `blank` entries.
#[inline(always)]
pub fn entry_at<T: Copy>(list: &mut Vec<T>, index: usize, blank: T) -> &mut T {
    if list.len() <= index {
        make_room(list, index + 1 - list.len());
        list.resize(index + 1, blank);
    }
    &mut list[index]
}

impl<I: Id, K: Name<I>, T, N: Tables> Index<K> for Arena<I, T, N> {
    type Output = T;

    #[inline(always)]
    fn index(&self, id: K) -> &T {
        &self.items[self.position(id)]
    }
}

impl<I: Id, K: Name<I>, T, N: Tables> IndexMut<K> for Arena<I, T, N> {
    #[inline(always)]
    fn index_mut(&mut self, id: K) -> &mut T {
        let position = self.position(id);
        &mut self.items[position]
    }
}
