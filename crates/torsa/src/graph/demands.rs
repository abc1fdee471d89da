//! The substeps that a body's last island called for, which it brings to its next one.

use crate::base::BodyId;

/// By the index of a body's id. Zero for a body that has borne no load yet.
#[derive(Clone, Default)]
pub struct Demands(Vec<f32>);

impl Demands {
    #[inline]
    pub fn of(&self, id: BodyId) -> f32 {
        self.0.get(id.index()).copied().unwrap_or(0.0)
    }

    #[inline]
    pub fn set(&mut self, id: BodyId, demand: f32) {
        if self.0.len() <= id.index() {
            self.0.resize(id.index() + 1, 0.0);
        }
        self.0[id.index()] = demand;
    }
}
