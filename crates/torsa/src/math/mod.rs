//! The algebra that the engine is written in, once for both dimensions.
//!
//! Every operation here gives the same bits on every platform. That rules out fused multiply-add, the platform's
//! trigonometry, and glam's own quaternion arithmetic, which rounds differently with and without SIMD.

mod aabb;
pub(crate) mod check;
#[cfg(feature = "2d")]
mod dim2;
#[cfg(feature = "3d")]
mod dim3;
mod dimension;
pub(crate) mod fours;
mod linear;
mod pose;
pub(crate) mod sparse;
mod spatial;
pub(crate) mod wide;

pub use aabb::Aabb;
#[cfg(feature = "2d")]
pub use dim2::{Dim2, Rotation2};
#[cfg(feature = "3d")]
pub use dim3::Dim3;
pub use dimension::{Dimension, Few, Rotation, Storage, Tensor};
pub use linear::Linear;
pub use pose::{Pose, PrecisePoint};
pub use spatial::Spatial;

mod sealed {
    pub trait Sealed {}

    impl Sealed for f32 {}
    impl Sealed for glam::Vec2 {}
    impl Sealed for glam::Vec3 {}
    impl Sealed for glam::Mat3 {}
    impl Sealed for glam::Quat {}
    #[cfg(feature = "2d")]
    impl Sealed for super::Rotation2 {}
}

/// The sine and the cosine. The series is exact to rounding for the small angles that a step rotates through.
#[inline]
pub(crate) fn sin_cos(angle: f32) -> (f32, f32) {
    if angle.abs() > 0.4 {
        return libm::sincosf(angle);
    }
    let square = angle * angle;
    let sin = angle + angle * square * (-1.0 / 6.0 + square * (1.0 / 120.0 - square * (1.0 / 5040.0)));
    let cos = 1.0 + square * (-0.5 + square * (1.0 / 24.0 + square * (-1.0 / 720.0 + square * (1.0 / 40320.0))));
    (sin, cos)
}

/// 1 / x, with zero standing for infinity in both directions.
#[inline]
pub fn invert_or_zero(x: f32) -> f32 {
    if x > f32::MIN_POSITIVE { 1.0 / x } else { 0.0 }
}

/// The point of the segment from `start` to `end` that is nearest to `point`.
#[inline]
pub(crate) fn nearest_on_segment<V: Linear>(start: V, end: V, point: V) -> V {
    let edge = end - start;
    start + edge * ((point - start).dot(edge) * invert_or_zero(edge.length_squared())).clamp(0.0, 1.0)
}

/// A type that can be serialised, if the `serde` feature is on.
#[cfg(feature = "serde")]
pub trait Storable: serde::Serialize + serde::de::DeserializeOwned {}
#[cfg(feature = "serde")]
impl<T: serde::Serialize + serde::de::DeserializeOwned> Storable for T {}

/// A type that can be serialised, if the `serde` feature is on.
#[cfg(not(feature = "serde"))]
pub trait Storable {}
#[cfg(not(feature = "serde"))]
impl<T> Storable for T {}

/// The index and the value of the first greatest score. The winner is unpredictable, so the search does not branch.
#[inline(always)]
pub(crate) fn greatest(scores: impl Iterator<Item = f32>) -> (usize, f32) {
    scores.enumerate().fold((0, f32::NEG_INFINITY), |(best, highest), (index, score)| {
        (std::hint::select_unpredictable(score > highest, index, best), if score > highest { score } else { highest })
    })
}
