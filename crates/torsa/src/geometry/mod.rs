//! Shapes, their mass, and pure functions of them: distance, contact points and time of impact.

mod burial;
#[cfg(feature = "3d")]
mod cuboids;
#[cfg(feature = "3d")]
pub mod cylinders;
#[cfg(feature = "3d")]
mod epa;
#[cfg(feature = "3d")]
pub mod features;
#[cfg(feature = "3d")]
pub mod formulas;
#[cfg(feature = "3d")]
mod four_points;
#[cfg(feature = "3d")]
pub mod gjk;
mod mass;
pub mod outline;
mod part_pairs;
#[cfg(feature = "2d")]
pub mod polygons;
#[cfg(feature = "3d")]
pub mod quickhull;
pub mod ray;
#[cfg(feature = "3d")]
mod ring;
pub mod shape;
mod skin;
pub mod sweep;
#[cfg(feature = "2d")]
pub mod tracing;
pub mod tree;
#[cfg(feature = "3d")]
pub mod triangles;
pub mod wide;

pub use burial::{Intruder, WayOut, WaysOut, candidate_shifts, overlaps_deeper};
pub use mass::MassProperties;
pub use part_pairs::{
    PartIndices, SweptShape, for_each_listed_part_pair, for_each_outer_part_pair, for_each_part_pair, list_part_pairs,
    with_part_pair,
};
pub use skin::{Facet, Skin, SkinPart};
