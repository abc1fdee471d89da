//! What position Verlet carries from one step to the next, for the bodies that fields act on.

use std::sync::{Mutex, PoisonError};

use crate::base::{BodyId, Scratch};
use crate::math::{Dimension, Spatial};

/// The data that position Verlet needs to recover x - x_before from the velocity.
#[derive(Clone, Copy, Debug)]
pub struct VerletMemory<D: Dimension> {
    /// The part of the last rate that came from fields, and the length of that step.
    pub rate: Spatial<D>,
    pub h: f32,
}

#[derive(Clone, Default)]
pub struct VerletMemories<D: Dimension> {
    /// The memories from the last step, in order of id.
    known: Vec<(BodyId, VerletMemory<D>)>,
    /// The memories from the current step.
    fresh: Scratch<Mutex<Vec<(BodyId, VerletMemory<D>)>>>,
}

impl<D: Dimension> VerletMemories<D> {
    pub fn of(&self, id: BodyId) -> Option<VerletMemory<D>> {
        self.known.binary_search_by_key(&id, |entry| entry.0).ok().map(|place| self.known[place].1)
    }

    pub fn remember(&self, id: BodyId, memory: VerletMemory<D>) {
        self.fresh.lock().unwrap_or_else(PoisonError::into_inner).push((id, memory));
    }

    /// Replaces the last step's memories with those of this step.
    pub fn end_step(&mut self) {
        self.known.clear();
        self.known.append(self.fresh.get_mut().unwrap_or_else(PoisonError::into_inner));
        self.known.sort_unstable_by_key(|entry| entry.0);
    }
}
