//! Per-body data that only one subsystem uses. It is kept in tables beside the bodies, so that no other pass reads it.

use super::{Body, Clearance, FatBoxSlack, Rest, SpinMemory};
use crate::base::{Arena, BodyId, Tables};
use crate::math::{Dimension, Spatial};

pub type Bodies<D> = Arena<BodyId, Body<D>, BodyTables<D>>;

#[derive(Clone, Default)]
pub struct BodyTables<D: Dimension> {
    /// The broad phase's table.
    pub fat_box_slacks: Vec<FatBoxSlack<D>>,
    /// The table of continuous collision.
    pub clearances: Vec<Clearance<D>>,
    /// The table of free flight.
    pub spin_memories: Vec<SpinMemory<D>>,
    /// The table of sleep timers.
    pub rests: Vec<Rest>,
}

/// Calls a method of [`Tables`] on each table.
macro_rules! on_each {
    ($tables:ident.$method:ident($($argument:expr),*)) => {{
        let BodyTables { fat_box_slacks, clearances, spin_memories, rests } = $tables;
        Tables::$method(fat_box_slacks, $($argument),*);
        Tables::$method(clearances, $($argument),*);
        Tables::$method(spin_memories, $($argument),*);
        Tables::$method(rests, $($argument),*);
    }};
}

impl<D: Dimension> Tables for BodyTables<D> {
    type Row = ();

    fn push(&mut self, (): ()) {
        on_each!(self.push(Default::default()));
    }

    fn swap(&mut self, a: usize, b: usize) {
        on_each!(self.swap(a, b));
    }

    fn swap_remove(&mut self, position: usize) {
        on_each!(self.swap_remove(position));
    }

    fn make_room(&mut self, more: usize) {
        on_each!(self.make_room(more));
    }

    fn shrink_to(&mut self, capacity: usize) {
        on_each!(self.shrink_to(capacity));
    }
}

impl<D: Dimension> Bodies<D> {
    #[inline(always)]
    pub fn fat_box_slack(&self, id: BodyId) -> &FatBoxSlack<D> {
        &self.tables().fat_box_slacks[self.position(id)]
    }

    /// Forces a check of a body's fat boxes before they are next used.
    #[inline]
    pub fn forget_fat_box_slack(&mut self, id: BodyId) {
        let (_, position, tables) = self.locate_mut(id);
        tables.fat_box_slacks[position] = FatBoxSlack::default();
    }

    #[inline(always)]
    pub fn clearance(&self, id: BodyId) -> &Clearance<D> {
        &self.tables().clearances[self.position(id)]
    }

    #[inline(always)]
    pub fn clearance_mut(&mut self, id: BodyId) -> &mut Clearance<D> {
        let (_, position, tables) = self.locate_mut(id);
        &mut tables.clearances[position]
    }

    #[inline(always)]
    pub fn rest(&self, id: BodyId) -> &Rest {
        &self.tables().rests[self.position(id)]
    }

    #[inline(always)]
    pub fn rest_mut(&mut self, id: BodyId) -> &mut Rest {
        let (_, position, tables) = self.locate_mut(id);
        &mut tables.rests[position]
    }

    /// Stops a body and puts it to sleep. If a contact wakes it during a step, its motion starts from this pose.
    pub fn put_to_sleep(&mut self, id: BodyId) {
        let (body, position, tables) = self.locate_mut(id);
        body.velocity = Spatial::ZERO;
        body.set_out(Spatial::ZERO);
        tables.clearances[position].begin_step(body);
        self.set_awake(id, false);
    }
}
