//! Sharing a large shape among the colliders that have it at the same scale.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use foldhash::HashMap;

use crate::base::Checked;
use crate::math::Linear;

/// The scaled copies of a shape that are still in use, keyed by the bits of their scale.
#[derive(Debug)]
pub struct ScaledCopies<T>(Mutex<HashMap<[u32; 3], Weak<T>>>);

impl<T> Default for ScaledCopies<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> ScaledCopies<T> {
    pub fn get_or_make<V: Linear>(&self, scale: V, make: impl FnOnce() -> Checked<T>) -> Checked<Arc<T>> {
        let key = [0, 1, V::LEN - 1].map(|axis| scale.at(axis).to_bits());
        let mut copies = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(copy) = copies.get(&key).and_then(Weak::upgrade) {
            return Ok(copy);
        }
        if copies.len() == copies.capacity() {
            copies.retain(|_, copy| copy.strong_count() > 0);
        }
        let copy = Arc::new(make()?);
        copies.insert(key, Arc::downgrade(&copy));
        Ok(copy)
    }
}
