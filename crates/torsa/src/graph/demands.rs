//! The substeps that each body's island has lately called for. Islands come and go, so their bodies carry that between them.

use super::layout::Layout;
use crate::base::BodyId;
use crate::math::Dimension;
use crate::model::Bodies;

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

    /// Takes them from the islands of a layout that is about to be replaced.
    pub fn take_from<D: Dimension>(&mut self, layout: &Layout, bodies: &Bodies<D>) {
        for island in &layout.islands {
            for &id in layout.bodies[island.bodies.clone()].iter().filter(|&&id| bodies.get(id).is_some()) {
                self.set(id, island.demand);
            }
        }
    }
}
