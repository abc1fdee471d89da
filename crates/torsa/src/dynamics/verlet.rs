//! What position Verlet carries from one step to the next, for the bodies that fields act on.

use std::sync::{Mutex, PoisonError};

use crate::base::{BodyId, Scratch};
use crate::math::{Dimension, Spatial};

/// What it needs to find x - x_before again from the velocity.
#[derive(Clone, Copy, Debug)]
pub struct VerletMemory<D: Dimension> {
    /// The part of the last rate that came from fields, and the length of that step.
    pub rate: Spatial<D>,
    pub h: f32,
}

#[derive(Clone, Default)]
pub struct VerletMemories<D: Dimension> {
    /// Of the last step, in order.
    known: Vec<(BodyId, VerletMemory<D>)>,
    /// Of the step that is under way.
    fresh: Scratch<Mutex<Vec<(BodyId, VerletMemory<D>)>>>,
}

impl<D: Dimension> VerletMemories<D> {
    pub fn of(&self, id: BodyId) -> Option<VerletMemory<D>> {
        self.known.binary_search_by_key(&id, |entry| entry.0).ok().map(|place| self.known[place].1)
    }

    pub fn remember(&self, id: BodyId, memory: VerletMemory<D>) {
        self.fresh.lock().unwrap_or_else(PoisonError::into_inner).push((id, memory));
    }

    /// Forgets all but what this step remembered.
    pub fn end_step(&mut self) {
        self.known.clear();
        self.known.append(self.fresh.get_mut().unwrap_or_else(PoisonError::into_inner));
        self.known.sort_unstable_by_key(|entry| entry.0);
    }
}
