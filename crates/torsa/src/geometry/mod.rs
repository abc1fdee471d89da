//! Questions about two convex shapes: how far apart, where they meet, and when.

#[cfg(feature = "3d")]
pub mod features;
#[cfg(feature = "3d")]
pub mod gjk;
#[cfg(feature = "2d")]
pub mod polygons;
pub mod ray;
pub mod sweep;
