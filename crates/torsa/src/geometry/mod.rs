//! Convex hulls, and questions about two convex shapes: how far apart, where they meet, and when.

#[cfg(feature = "3d")]
mod epa;
#[cfg(feature = "3d")]
pub mod features;
#[cfg(feature = "3d")]
pub mod gjk;
pub mod outline;
#[cfg(feature = "2d")]
pub mod polygons;
#[cfg(feature = "3d")]
pub mod quickhull;
pub mod ray;
pub mod sweep;
