//! The part of a collider that identical colliders share.

use std::ops::Deref;
use std::sync::Arc;

use super::inner_balls::InnerBalls;
use super::{ColliderOptions, Shared};
use crate::math::Dimension;

/// A collider's options, and the values derived from them alone.
#[derive(Debug)]
#[repr(C)] // Keeps the shape first.
pub struct ColliderDesign<D: Dimension> {
    options: ColliderOptions<D>,
    /// A lower bound on half the width of the thinnest part, in m.
    pub thickness: f32,
    /// About half the distance from one part to the next, in m.
    pub part_size: f32,
    pub(super) inner_balls: InnerBalls<D>,
}

impl<D: Dimension> ColliderDesign<D> {
    /// Makes a design, or reuses an equal one. A design whose data may be large is not shared, since it would be slow
    /// to compare and would outlive its level.
    pub fn share(options: ColliderOptions<D>, known: &mut Shared<Self>) -> Arc<Self> {
        let is_small = options.shape.as_convex().is_some() && options.part_materials.is_empty();
        let design = Self {
            thickness: options.shape.thickness(),
            part_size: options.shape.part_size(),
            options,
            inner_balls: InnerBalls::default(),
        };
        if is_small { known.share(design) } else { Arc::new(design) }
    }
}

impl<D: Dimension> PartialEq for ColliderDesign<D> {
    fn eq(&self, other: &Self) -> bool {
        self.options == other.options
    }
}

impl<D: Dimension> Deref for ColliderDesign<D> {
    type Target = ColliderOptions<D>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.options
    }
}
