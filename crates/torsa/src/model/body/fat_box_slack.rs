//! Telling that a body's colliders are still inside their fat boxes, without reading them.

use crate::math::{Aabb, Dimension, Linear, Spatial};

/// How much further a body can move down each axis, and up it, from where its motion ends.
#[derive(Clone, Copy, Debug)]
pub struct FatBoxSlack<D: Dimension> {
    down: D::Vector,
    up: D::Vector,
}

/// An unknown one, which has the boxes looked at before they are next relied on.
impl<D: Dimension> Default for FatBoxSlack<D> {
    #[inline(always)]
    fn default() -> Self {
        Self::all_round(f32::MIN)
    }
}

impl<D: Dimension> FatBoxSlack<D> {
    #[inline(always)]
    pub fn all_round(distance: f32) -> Self {
        Self { down: D::Vector::splat(distance), up: D::Vector::splat(distance) }
    }

    /// No more than `inner` has within `outer`.
    #[inline(always)]
    pub fn within(self, outer: &Aabb<D>, inner: &Aabb<D>) -> Self {
        Self { down: self.down.lesser(inner.min - outer.min), up: self.up.lesser(outer.max - inner.max) }
    }

    /// What is left after a motion of a body whose colliders extend this far.
    #[inline(always)]
    pub fn after(self, motion: Spatial<D>, max_extent: f32) -> Self {
        let swing = D::Vector::splat(motion.angular.length() * max_extent);
        Self { down: self.down + (motion.linear - swing), up: self.up - (motion.linear + swing) }
    }

    #[inline(always)]
    pub fn is_spent(&self) -> bool {
        self.down.lesser(self.up).least() < 0.0
    }
}
