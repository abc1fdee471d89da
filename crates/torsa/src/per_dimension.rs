//! The types and routines that the upper layers supply for each dimension.
//!
//! A user's `D: Dimension` must be enough to use a `World<D>`, so that trait has to name them. This file is the one
//! place where a lower layer reaches an upper one.

use crate::geometry::shape::Core;
use crate::math::Dimension;
use crate::world::{Compiled, Routines};

/// The items supplied for one dimension. Other crates cannot name this trait, so it also seals [`Dimension`].
pub trait PerDimension<D: Dimension> {
    /// The convex geometry.
    type Core: Core<D>;

    fn routines() -> &'static dyn Routines<D>;
}

#[cfg(feature = "2d")]
impl PerDimension<Self> for crate::Dim2 {
    type Core = crate::geometry::shape::Polygon;

    #[inline(never)]
    fn routines() -> &'static dyn Routines<Self> {
        &Compiled
    }
}

#[cfg(feature = "3d")]
impl PerDimension<Self> for crate::Dim3 {
    type Core = crate::geometry::shape::Solid;

    #[inline(never)]
    fn routines() -> &'static dyn Routines<Self> {
        &Compiled
    }
}
