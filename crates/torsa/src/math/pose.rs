use std::ops::{Add, AddAssign, Mul, Sub};

use super::{Dimension, Linear, Rotation};

/// A position and an orientation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pose<D: Dimension> {
    /// The position of the frame's origin, in m.
    pub position: D::Vector,
    /// The frame's rotation.
    pub rotation: D::Rotation,
}

impl<D: Dimension> Pose<D> {
    /// The pose at the origin, with no rotation.
    pub const IDENTITY: Self = Self { position: D::Vector::ZERO, rotation: D::Rotation::NONE };

    /// A pose from its parts.
    #[inline(always)]
    pub fn new(position: D::Vector, rotation: D::Rotation) -> Self {
        Self { position, rotation }
    }

    /// The pose at `position`, with no rotation.
    #[inline(always)]
    pub fn at(position: D::Vector) -> Self {
        Self { position, ..Self::IDENTITY }
    }

    /// Transforms a point from this frame to its parent frame.
    #[inline(always)]
    pub fn transform_point(&self, point: D::Vector) -> D::Vector {
        self.rotation.rotate(point) + self.position
    }

    /// Transforms a point from the parent frame to this frame.
    #[inline(always)]
    pub fn inverse_transform_point(&self, point: D::Vector) -> D::Vector {
        self.rotation.unrotate(point - self.position)
    }

    /// The pose of `other` relative to this frame.
    #[inline(always)]
    pub(crate) fn relative(&self, other: &Self) -> Self {
        Self::new(self.inverse_transform_point(other.position), self.rotation.inverted().compose(other.rotation))
    }
}

impl<D: Dimension> Default for Pose<D> {
    fn default() -> Self {
        Self::IDENTITY
    }
}

impl<D: Dimension> Mul for Pose<D> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, inner: Self) -> Self {
        Self::new(self.transform_point(inner.position), self.rotation.compose(inner.rotation))
    }
}

/// A position in the world, in double precision: at 10 km an `f32` moves in jumps of 1 mm.
///
/// Everything else is measured from a nearby place, and needs only `f32`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PrecisePoint<D: Dimension>(D::Precise);

impl<D: Dimension> PrecisePoint<D> {
    /// Makes a point from a position in single precision.
    #[inline(always)]
    pub fn new(position: D::Vector) -> Self {
        Self::default() + position
    }

    /// Makes a point from a position in double precision.
    #[inline(always)]
    pub fn exactly(position: D::PreciseVector) -> Self {
        Self(position.into())
    }

    /// The position in double precision.
    #[inline(always)]
    pub fn exact(self) -> D::PreciseVector {
        self.0.into()
    }

    /// The point's coordinates once `origin` has become the origin.
    #[inline(always)]
    pub fn measured_from(self, origin: Self) -> Self {
        Self::exactly(self.exact() - origin.exact())
    }

    /// The position, rounded to single precision.
    #[inline(always)]
    pub fn rounded(self) -> D::Vector {
        D::Vector::from_fn(|i| self.0.as_ref()[i] as f32)
    }
}

impl<D: Dimension> AddAssign<D::Vector> for PrecisePoint<D> {
    #[inline(always)]
    fn add_assign(&mut self, shift: D::Vector) {
        for (i, coordinate) in self.0.as_mut().iter_mut().enumerate() {
            *coordinate += f64::from(shift.at(i));
        }
    }
}

impl<D: Dimension> Add<D::Vector> for PrecisePoint<D> {
    type Output = Self;

    #[inline(always)]
    fn add(mut self, shift: D::Vector) -> Self {
        self += shift;
        self
    }
}

impl<D: Dimension> Sub for PrecisePoint<D> {
    type Output = D::Vector;

    #[inline(always)]
    fn sub(self, from: Self) -> D::Vector {
        D::Vector::from_fn(|i| (self.0.as_ref()[i] - from.0.as_ref()[i]) as f32)
    }
}
