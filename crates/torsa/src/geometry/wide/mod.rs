//! Distance and contact between simple convex cores, one pair in each SIMD lane.
//!
//! The kernels handle the usual cases without branching, and report the lanes where they have not found the answer.
//! Those pairs fall back on the scalar code of [`Core`].

#[cfg(feature = "3d")]
mod face;
#[cfg(feature = "2d")]
mod polygons;
#[cfg(feature = "3d")]
mod solids;
#[cfg(feature = "3d")]
mod triangle;

#[cfg(feature = "2d")]
pub use polygons::WidePolygons;
#[cfg(feature = "3d")]
pub use solids::WideSolids;

#[cfg(doc)]
use super::shape::Core;
use crate::math::Dimension;
use crate::math::wide::{Columns, Real, Turn, Vector, WideSpace};

/// The separation that marks a point as missing from a lane.
pub const ABSENT: f32 = f32::MAX;

/// The code that a pair of cores needs. All the lanes of a batch use the same kernel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kernel {
    /// Separating axes, and a face that is clipped to another.
    Faces,
    /// The nearest points of two segments.
    Segments,
    /// A triangle, and a solid that is over it or near its rim.
    Triangle,
}

/// The separation of two cores, in the frame of the first.
#[derive(Clone, Copy)]
pub struct WideSeparation<D: Dimension, L: Real> {
    /// The unit normal, from the first core towards the second.
    pub normal: Vector<D, L>,
    /// The separation along the normal, which is at most the true distance.
    pub distance: L,
    /// The point of the second core that is nearest to the first. It is valid only where `has_point` holds.
    pub point: Vector<D, L>,
    pub has_point: L,
    /// The mask of the lanes in which no untried axis could have a smaller penetration.
    pub is_least_overlap: L,
}

/// A point of the second core, and its separation from the first.
#[derive(Clone, Copy)]
pub struct WidePoint<D: Dimension, L: Real> {
    pub point: Vector<D, L>,
    pub separation: L,
}

impl<D: Dimension, L: Real> WidePoint<D, L> {
    #[inline(always)]
    pub fn absent(zero: L) -> Self {
        Self { point: Columns::repeat(zero), separation: zero.splat(ABSENT) }
    }
}

/// Two cores in each lane, A and B. Everything is given in the frame of A.
pub trait WideCores<D: Dimension, L: Real>: Copy {
    fn zeroed(zero: L) -> Self;
    /// Fills a lane with cores that have a [`Kernel`].
    fn stage(&mut self, lane: usize, cores: [&D::Core; 2]);
    /// Sets B's pose. Call this exactly once after the lanes are filled.
    fn place(&mut self, position: Vector<D, L>, rotation: Turn<D, L>);
    fn separation(&self, kernel: Kernel) -> WideSeparation<D, L>;
    /// The normal of A's face that points most nearly along `direction`, or zero if A has no face.
    fn face_normal(&self, kernel: Kernel, direction: Vector<D, L>) -> Vector<D, L>;
    /// The contact points of B that face A along `normal`, chosen from those within `max_separation` to span the most.
    /// No point is within `tolerance` of another.
    fn clip(&self, kernel: Kernel, normal: Vector<D, L>, max_separation: L, tolerance: L)
    -> D::Points<WidePoint<D, L>>;
}

#[inline(always)]
fn nearest_on_segment<V: Columns<L>, L: Real>([start, end]: [V; 2], point: V) -> V {
    let along = end - start;
    start + along * within_unit((point - start).dot(along) * along.length_squared().inverse_or_zero())
}

/// The nearest points of two segments.
#[inline(always)]
fn nearest_between<D: Dimension, L: Real>(a: [Vector<D, L>; 2], b: [Vector<D, L>; 2]) -> [Vector<D, L>; 2] {
    let (along_a, along_b) = (a[1] - a[0], b[1] - b[0]);
    let across = D::Wide::<L>::cross(along_a, along_b);
    let fraction = D::Wide::<L>::cross(b[0] - a[0], along_b).dot(across) * across.length_squared().inverse_or_zero();
    let on_a = nearest_on_segment(a, nearest_on_segment(b, a[0] + along_a * within_unit(fraction)));
    [on_a, nearest_on_segment(b, on_a)]
}

#[inline(always)]
fn within_unit<L: Real>(fraction: L) -> L {
    fraction.max(fraction.zero()).min(fraction.splat(1.0))
}
