use std::fmt::Debug;
use std::ops::{Add, IndexMut, Mul};

use super::sealed::Sealed;
use super::wide::{Real, WideSpace};
use super::{Linear, Storable};
use crate::per_dimension::PerDimension;

/// The plane ([`Dim2`](crate::Dim2)) or space ([`Dim3`](crate::Dim3)). No other type can implement it.
pub trait Dimension:
    PerDimension<Self> + Storage<Self> + Copy + Debug + Default + PartialEq + Send + Sync + 'static
{
    /// A position, velocity or force: `Vec2` or `Vec3`.
    type Vector: Linear;
    /// An angular velocity or a torque: `f32`, anticlockwise, or `Vec3`.
    type Angular: Linear;
    /// An orientation: [`Rotation2`](crate::Rotation2) or `Quat`.
    type Rotation: Rotation<Self>;
    /// A moment of inertia or its inverse: `f32` or `Mat3`.
    type Inertia: Tensor<Self>;

    /// A position in double precision: `DVec2` or `DVec3`.
    type PreciseVector: Copy
        + Debug
        + Default
        + PartialEq
        + Send
        + Sync
        + std::ops::Add<Output = Self::PreciseVector>
        + std::ops::Sub<Output = Self::PreciseVector>
        + From<Self::Precise>
        + Into<Self::Precise>;

    /// The number of axes, 2 or 3.
    const AXES: usize = Self::Vector::LEN;
    /// The most points that a contact manifold has.
    const MANIFOLD_POINTS: usize = 2 * (Self::AXES - 1);

    /// The torque of a force at an arm: arm × force.
    fn cross(arm: Self::Vector, force: Self::Vector) -> Self::Angular;
    /// The velocity that an angular velocity gives the end of an arm: spin × arm.
    fn cross_spin(spin: Self::Angular, arm: Self::Vector) -> Self::Vector;
    /// The cross product of two angular vectors, which is zero in 2D.
    fn commutator(a: Self::Angular, b: Self::Angular) -> Self::Angular;
    /// A unit vector at right angles to `unit`.
    fn perpendicular(unit: Self::Vector) -> Self::Vector;
}

/// The types that the engine lays its data out in. Other crates cannot name this trait.
pub trait Storage<D: Dimension> {
    /// One `f64` for each axis.
    type Precise: Copy + Debug + Default + PartialEq + Send + Sync + AsRef<[f64]> + AsMut<[f64]>;
    /// One `T` for each point that a manifold can hold.
    type Points<T: Copy + Send + Sync>: Few<T>;
    /// One `T` for each tangent direction of a normal.
    type Tangents<T: Copy + Send + Sync>: Few<T>;
    /// One `T` for each degree of freedom of a body.
    type Freedoms<T: Copy + Send + Sync>: Few<T>;
    /// One `f64` for each degree of freedom, padded to fill a register.
    type PaddedFreedoms: Few<f64>;
    /// One `T` in 3D, and none in 2D.
    type InSpace<T: Copy + Send + Sync>: Few<T>;
    /// A linear and an angular vector, padded to whole blocks of four numbers for the solver's gathers.
    type Row: Copy + Default + Send + Sync + AsRef<[[f32; 4]]> + AsMut<[[f32; 4]]>;
    /// The same algebra on SIMD lanes.
    type Wide<L: Real>: WideSpace<D, L>;
}

/// An array whose length depends on the dimension.
pub trait Few<T>: Copy + Send + Sync + AsRef<[T]> + AsMut<[T]> + IndexMut<usize, Output = T> {
    fn all(value: T) -> Self;
}

impl<T: Copy + Send + Sync, const LEN: usize> Few<T> for [T; LEN] {
    #[inline(always)]
    fn all(value: T) -> Self {
        [value; LEN]
    }
}

/// A unit complex number or quaternion. No other type can implement it.
pub trait Rotation<D: Dimension>: Sealed + Storable + Copy + Debug + PartialEq + Send + Sync + 'static {
    /// The identity rotation.
    const NONE: Self;

    /// The rotation about the vector `angle` by its length, in radians.
    fn exp(angle: D::Angular) -> Self;
    /// The inverse of [`Rotation::exp`], the shorter way round.
    fn log(self) -> D::Angular;
    /// The rotation's components, padded with zeros.
    fn parts(self) -> [f32; 4];
    /// The inverse of [`parts`](Self::parts).
    fn from_parts(parts: [f32; 4]) -> Self;
    /// The inverse rotation.
    fn inverted(self) -> Self;
    /// The rotation that applies `inner`, and then `self`.
    fn compose(self, inner: Self) -> Self;
    /// Rotates a vector.
    fn rotate(self, vector: D::Vector) -> D::Vector;
    /// The displacement that the rotation gives the end of a vector.
    /// Unlike a subtraction, it is precise for a small rotation.
    fn displacement(self, vector: D::Vector) -> D::Vector;
    /// Rotates an angular velocity or a torque.
    fn rotate_angular(self, angular: D::Angular) -> D::Angular;
    /// Rotates an inertia tensor.
    fn rotate_tensor(self, tensor: D::Inertia) -> D::Inertia;

    /// Rotates a vector by the inverse rotation.
    #[inline(always)]
    fn unrotate(self, vector: D::Vector) -> D::Vector {
        self.inverted().rotate(vector)
    }

    /// The length of the [`parts`](Self::parts), which is 1 for a true rotation.
    #[inline(always)]
    fn norm(self) -> f32 {
        let [a, b, c, d] = self.parts();
        ((a * a + b * b) + (c * c + d * d)).sqrt()
    }

    /// The same rotation, with a norm of 1.
    #[inline(always)]
    fn renormalized(self) -> Self {
        let norm = self.norm();
        Self::from_parts(self.parts().map(|part| part / norm))
    }

    /// Removes the rounding error from a product of unit rotations, by one step of Newton's method for 1 / √x.
    #[inline(always)]
    fn renormalized_fast(self) -> Self {
        let [a, b, c, d] = self.parts();
        let excess = 0.5 * ((a * a + b * b) + (c * c + d * d)) - 0.5;
        Self::from_parts(self.parts().map(|part| part - part * excess))
    }

    /// An upper bound on how far the end of a unit arm moves between this rotation and `other`.
    #[inline(always)]
    fn chord_to(self, other: Self) -> f32 {
        self.squared_chord_to(other).sqrt()
    }

    /// The square of [`chord_to`](Self::chord_to).
    #[inline(always)]
    fn squared_chord_to(self, other: Self) -> f32 {
        // The arm's end moves as far as the complex number does, or at most twice as far as the quaternion.
        let (from, to) = (self.parts(), other.parts());
        (D::AXES - 1).pow(2) as f32 * (0..4).map(|i| (to[i] - from[i]) * (to[i] - from[i])).sum::<f32>()
    }

    /// Applies a further rotation by `angle`, about the world's axes.
    #[inline(always)]
    fn turned(self, angle: D::Angular) -> Self {
        if angle == D::Angular::ZERO { self } else { Self::exp(angle).compose(self).renormalized_fast() }
    }

    /// The shortest rotation that takes one unit vector to another.
    fn between(from: D::Vector, to: D::Vector) -> Self {
        let cross = D::cross(from, to);
        let axis = cross.direction().unwrap_or_else(|| D::cross(from, D::perpendicular(from)));
        Self::exp(axis * libm::atan2f(cross.length(), from.dot(to)))
    }
}

/// A symmetric map from one angular vector to another, as an inertia is. No other type can implement it.
pub trait Tensor<D: Dimension>:
    Sealed + Storable + Copy + Debug + PartialEq + Send + Sync + 'static + Add<Output = Self> + Mul<f32, Output = Self>
{
    /// The zero tensor.
    const NIL: Self;

    /// Builds a tensor from a function of the row and the column.
    fn from_entries(entry: impl FnMut(usize, usize) -> f32) -> Self;
    /// The entry at a row and a column.
    fn entry(self, row: usize, column: usize) -> f32;
    /// The product of the tensor and a vector.
    fn apply(self, angular: D::Angular) -> D::Angular;
    /// The sum of the diagonal.
    #[inline(always)]
    fn trace(self) -> f32 {
        (0..D::Angular::LEN).map(|i| self.entry(i, i)).sum()
    }
    /// The inertia of a unit mass at `offset`.
    fn of_point(offset: D::Vector) -> Self;
    /// The eigenvectors, as the axes of a frame, and the eigenvalues in ascending order.
    fn principal(self) -> (D::Rotation, D::Angular);

    /// The diagonal tensor with these moments about the axes.
    fn diagonal(moments: D::Angular) -> Self {
        Self::from_entries(|row, column| if row == column { moments.at(row) } else { 0.0 })
    }
}
