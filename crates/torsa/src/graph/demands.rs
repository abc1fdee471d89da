//! The substeps that a body's last island called for, which it brings to its next one.

use crate::base::{BodyId, entry_at};

/// Each body's demand, by the index of its id. It is zero for a body that has borne no load yet.
#[derive(Clone, Default)]
pub struct Demands(Vec<f32>);

impl Demands {
    #[inline]
    pub fn of(&self, id: BodyId) -> f32 {
        self.0.get(id.index()).copied().unwrap_or(0.0)
    }

    #[inline]
    pub fn set(&mut self, id: BodyId, demand: f32) {
        *entry_at(&mut self.0, id.index(), 0.0) = demand;
    }
}
