//! Sharing one copy of a design among bodies or colliders, since most worlds have only a few distinct designs.

use std::sync::Arc;

use arrayvec::ArrayVec;

/// The number of designs that are cached. A game that cycles through more than this gets some duplicates.
const REMEMBERED: usize = 16;

/// A cache of the values that were shared most recently, with the newest last.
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
