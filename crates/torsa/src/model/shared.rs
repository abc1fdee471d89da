//! Sharing one copy of their design among bodies or colliders, which mostly have one of a few.

use std::sync::Arc;

use arrayvec::ArrayVec;

/// A game that spawns more sorts than this in turn has some copies.
const REMEMBERED: usize = 16;

/// The values that were last given out. The latest are last.
pub struct Shared<T>(ArrayVec<Arc<T>, REMEMBERED>);

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Default for Shared<T> {
    fn default() -> Self {
        Self(ArrayVec::new())
    }
}

impl<T: PartialEq> Shared<T> {
    pub fn share(&mut self, value: T) -> Arc<T> {
        let shared = match self.0.iter().rposition(|known| **known == value) {
            Some(place) => self.0.remove(place),
            None => Arc::new(value),
        };
        if self.0.is_full() {
            self.0.remove(0);
        }
        self.0.push(shared.clone());
        shared
    }
}
