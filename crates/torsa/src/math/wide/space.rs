//! The algebra of each dimension, in lanes.

use super::columns::Wide;
use super::{Columns, Lanes, Motion, Real, Table};
use crate::math::Dimension;

pub type Vector<D, L> = <<D as crate::math::Storage<D>>::Wide<L> as WideSpace<D, L>>::Vector;
pub type Angular<D, L> = <<D as crate::math::Storage<D>>::Wide<L> as WideSpace<D, L>>::Angular;
pub type Inertia<D, L> = <<D as crate::math::Storage<D>>::Wide<L> as WideSpace<D, L>>::Inertia;
pub type Turn<D, L> = <<D as crate::math::Storage<D>>::Wide<L> as WideSpace<D, L>>::Turn;

/// The wide counterpart of [`Dimension`].
///
/// # Safety
///
/// `gather` and `scatter` may use only the rows that they are given, and `gather` may only read, with no reference
/// kept.
pub unsafe trait WideSpace<D: Dimension, L: Real> {
    type Vector: Columns<L>;
    type Angular: Columns<L>;
    /// The entries of a symmetric tensor that [`WideSpace::ENTRIES`] lists.
    type Inertia: Columns<L>;
    /// The components of a rotation.
    type Turn: Columns<L>;

    const ENTRIES: &[(usize, usize)];

    fn cross(arm: Self::Vector, force: Self::Vector) -> Self::Angular;
    fn apply(tensor: Self::Inertia, angular: Self::Angular) -> Self::Angular;
    /// Unit vectors at right angles to `normal` and to each other. In 2D only the first is used.
    fn tangents(normal: Self::Vector) -> [Self::Vector; 2];
    /// Rotates `rotation` further by a small angle about the world's axes.
    fn turned(rotation: Self::Turn, angle: Self::Angular) -> Self::Turn;
    /// The exponential map: the rotation about `angle` by its length, however great that is.
    fn exp(angle: Self::Angular) -> Self::Turn;
    fn inverted(rotation: Self::Turn) -> Self::Turn;
    fn unturned(zero: L) -> Self::Turn;
    /// The rotation that applies `inner` and then `outer`.
    fn compose(outer: Self::Turn, inner: Self::Turn) -> Self::Turn;
    fn rotate(rotation: Self::Turn, vector: Self::Vector) -> Self::Vector;
    /// The angular axes after `rotation`. In 2D only the first is used.
    fn axes(rotation: Self::Turn) -> [Self::Angular; 3];
    /// The cross product spin × arm, which is the velocity of the point at `arm`.
    fn cross_spin(spin: Self::Angular, arm: Self::Vector) -> Self::Vector;
    /// The cross product of two angular vectors, which is zero in 2D.
    fn commutator(a: Self::Angular, b: Self::Angular) -> Self::Angular;
    /// Converts a vector to an angular vector about the same axis, which is zero in 2D.
    fn axial(vector: Self::Vector) -> Self::Angular;
    fn rotate_angular(rotation: Self::Turn, angular: Self::Angular) -> Self::Angular;
    fn gather(zero: L, rows: &impl Table, indices: &L::Indices) -> Motion<D, L>
    where
        L: Lanes;
    fn scatter(motion: Motion<D, L>, rows: &impl Table, indices: &L::Indices)
    where
        L: Lanes;
}

/// Computes cos x and (sin x) / x from x² by series, which are exact to rounding below 0.5 rad and usable up to 2 rad.
#[inline(always)]
fn cos_sinc<L: Real>(square: L) -> (L, L) {
    let cos = (((square * (1.0 / 40320.0) - 1.0 / 720.0) * square + 1.0 / 24.0) * square - 0.5) * square + 1.0;
    let sinc =
        (((square * (1.0 / 362880.0) - 1.0 / 5040.0) * square + 1.0 / 120.0) * square - 1.0 / 6.0) * square + 1.0;
    (cos, sinc)
}

/// Computes cos x and (sin x) / x from x² for any x. Lanes beyond the range of the series use `libm`.
#[inline(always)]
fn exact_cos_sinc<L: Real>(square: L) -> (L, L) {
    const SERIES_END: f32 = 0.25;
    let (mut cos, mut sinc) = cos_sinc(square);
    if square.splat(SERIES_END).any_below(square) {
        for lane in 0..L::COUNT {
            if square.lane(lane) > SERIES_END {
                let angle = square.lane(lane).sqrt();
                let (own_sin, own_cos) = libm::sincosf(angle);
                cos.set_lane(lane, own_cos);
                sinc.set_lane(lane, own_sin / angle);
            }
        }
    }
    (cos, sinc)
}

#[cfg(feature = "2d")]
pub struct Wide2;

#[cfg(feature = "2d")]
// SAFETY: its gather and scatter keep to the given rows.
unsafe impl<L: Real> WideSpace<crate::Dim2, L> for Wide2 {
    type Vector = Wide<L, 2>;
    type Angular = Wide<L, 1>;
    type Inertia = Wide<L, 1>;
    type Turn = Wide<L, 2>;

    const ENTRIES: &[(usize, usize)] = &[(0, 0)];

    #[inline(always)]
    fn cross(arm: Wide<L, 2>, force: Wide<L, 2>) -> Wide<L, 1> {
        Wide([arm[0] * force[1] - arm[1] * force[0]])
    }

    #[inline(always)]
    fn apply(tensor: Wide<L, 1>, angular: Wide<L, 1>) -> Wide<L, 1> {
        tensor.times(angular)
    }

    #[inline(always)]
    fn tangents(normal: Wide<L, 2>) -> [Wide<L, 2>; 2] {
        [Wide([-normal[1], normal[0]]); 2]
    }

    #[inline(always)]
    fn turned(rotation: Wide<L, 2>, Wide([angle]): Wide<L, 1>) -> Wide<L, 2> {
        let (cos, sinc) = cos_sinc(angle * angle);
        Self::compose(Wide([cos, sinc * angle]), rotation).renormalized_fast()
    }

    #[inline(always)]
    fn exp(Wide([angle]): Wide<L, 1>) -> Wide<L, 2> {
        let (cos, sinc) = exact_cos_sinc(angle * angle);
        Wide([cos, sinc * angle])
    }

    #[inline(always)]
    fn inverted(Wide([cos, sin]): Wide<L, 2>) -> Wide<L, 2> {
        Wide([cos, -sin])
    }

    #[inline(always)]
    fn unturned(zero: L) -> Wide<L, 2> {
        Wide([zero.splat(1.0), zero])
    }

    #[inline(always)]
    fn compose(outer: Wide<L, 2>, inner: Wide<L, 2>) -> Wide<L, 2> {
        Self::rotate(outer, inner)
    }

    #[inline(always)]
    fn rotate(Wide([cos, sin]): Wide<L, 2>, Wide([x, y]): Wide<L, 2>) -> Wide<L, 2> {
        Wide([cos * x - sin * y, sin * x + cos * y])
    }

    #[inline(always)]
    fn axes(rotation: Wide<L, 2>) -> [Wide<L, 1>; 3] {
        [Wide([rotation[0].splat(1.0)]); 3]
    }

    #[inline(always)]
    fn cross_spin(Wide([spin]): Wide<L, 1>, Wide([x, y]): Wide<L, 2>) -> Wide<L, 2> {
        Wide([-y * spin, x * spin])
    }

    #[inline(always)]
    fn commutator(a: Wide<L, 1>, _: Wide<L, 1>) -> Wide<L, 1> {
        Wide([a[0].splat(0.0)])
    }

    #[inline(always)]
    fn axial(vector: Wide<L, 2>) -> Wide<L, 1> {
        Wide([vector[0].splat(0.0)])
    }

    #[inline(always)]
    fn rotate_angular(_: Wide<L, 2>, angular: Wide<L, 1>) -> Wide<L, 1> {
        angular
    }

    #[inline(always)]
    fn gather(zero: L, rows: &impl Table, indices: &L::Indices) -> Motion<crate::Dim2, L>
    where
        L: Lanes,
    {
        let [x, y, angle, _] = zero.gather(rows, indices, 0);
        Motion { linear: Wide([x, y]), angular: Wide([angle]) }
    }

    #[inline(always)]
    fn scatter(Motion { linear, angular }: Motion<crate::Dim2, L>, rows: &impl Table, indices: &L::Indices)
    where
        L: Lanes,
    {
        L::scatter([linear[0], linear[1], angular[0], angular[0].splat(0.0)], rows, indices, 0);
    }
}

#[cfg(feature = "3d")]
pub struct Wide3;

#[cfg(feature = "3d")]
// SAFETY: its gather and scatter keep to the given rows.
unsafe impl<L: Real> WideSpace<crate::Dim3, L> for Wide3 {
    type Vector = Wide<L, 3>;
    type Angular = Wide<L, 3>;
    type Inertia = Wide<L, 6>;
    type Turn = Wide<L, 4>;

    const ENTRIES: &[(usize, usize)] = &[(0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2)];

    #[inline(always)]
    fn cross(a: Wide<L, 3>, b: Wide<L, 3>) -> Wide<L, 3> {
        Wide([a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]])
    }

    #[inline(always)]
    fn apply(Wide([xx, yy, zz, xy, xz, yz]): Wide<L, 6>, a: Wide<L, 3>) -> Wide<L, 3> {
        Wide([Wide([xx, xy, xz]).dot(a), Wide([xy, yy, yz]).dot(a), Wide([xz, yz, zz]).dot(a)])
    }

    /// This follows Duff and others, "Building an Orthonormal Basis, Revisited" (2017).
    #[inline(always)]
    fn tangents(Wide([x, y, z]): Wide<L, 3>) -> [Wide<L, 3>; 2] {
        let sign = z.select_lt(z.splat(0.0), z.splat(-1.0), z.splat(1.0));
        let a = z.splat(-1.0) / (sign + z);
        let b = x * y * a;
        [Wide([sign * x * x * a + 1.0, sign * b, -sign * x]), Wide([b, sign + y * y * a, -y])]
    }

    #[inline(always)]
    fn turned(rotation: Wide<L, 4>, angle: Wide<L, 3>) -> Wide<L, 4> {
        let (cos, sinc) = cos_sinc(angle.dot(angle) * 0.25);
        let Wide([x, y, z]) = angle * (sinc * 0.5);
        Self::compose(Wide([x, y, z, cos]), rotation).renormalized_fast()
    }

    #[inline(always)]
    fn exp(angle: Wide<L, 3>) -> Wide<L, 4> {
        let (cos, sinc) = exact_cos_sinc(angle.dot(angle) * 0.25);
        let Wide([x, y, z]) = angle * (sinc * 0.5);
        Wide([x, y, z, cos])
    }

    #[inline(always)]
    fn inverted(Wide([x, y, z, w]): Wide<L, 4>) -> Wide<L, 4> {
        Wide([-x, -y, -z, w])
    }

    #[inline(always)]
    fn unturned(zero: L) -> Wide<L, 4> {
        Wide([zero, zero, zero, zero.splat(1.0)])
    }

    #[inline(always)]
    fn compose(Wide([i, j, k, s]): Wide<L, 4>, Wide([x, y, z, w]): Wide<L, 4>) -> Wide<L, 4> {
        let outer = Wide([i, j, k]);
        let inner = Wide([x, y, z]);
        let Wide([x, y, z]) = inner * s + outer * w + Self::cross(outer, inner);
        Wide([x, y, z, s * w - outer.dot(inner)])
    }

    #[inline(always)]
    fn rotate(rotation: Wide<L, 4>, vector: Wide<L, 3>) -> Wide<L, 3> {
        Self::rotate_angular(rotation, vector)
    }

    #[inline(always)]
    fn axes(Wide([x, y, z, w]): Wide<L, 4>) -> [Wide<L, 3>; 3] {
        let (x2, y2, z2, one) = (x + x, y + y, z + z, w.splat(1.0));
        [
            Wide([one - (y * y2 + z * z2), x * y2 + w * z2, x * z2 - w * y2]),
            Wide([x * y2 - w * z2, one - (x * x2 + z * z2), y * z2 + w * x2]),
            Wide([x * z2 + w * y2, y * z2 - w * x2, one - (x * x2 + y * y2)]),
        ]
    }

    #[inline(always)]
    fn cross_spin(spin: Wide<L, 3>, arm: Wide<L, 3>) -> Wide<L, 3> {
        Self::cross(spin, arm)
    }

    #[inline(always)]
    fn commutator(a: Wide<L, 3>, b: Wide<L, 3>) -> Wide<L, 3> {
        Self::cross(a, b)
    }

    #[inline(always)]
    fn axial(vector: Wide<L, 3>) -> Wide<L, 3> {
        vector
    }

    #[inline(always)]
    fn rotate_angular(Wide([x, y, z, w]): Wide<L, 4>, angular: Wide<L, 3>) -> Wide<L, 3> {
        let cross = Self::cross(Wide([x, y, z]), angular);
        let twice = cross + cross;
        angular + twice * w + Self::cross(Wide([x, y, z]), twice)
    }

    #[inline(always)]
    fn gather(zero: L, rows: &impl Table, indices: &L::Indices) -> Motion<crate::Dim3, L>
    where
        L: Lanes,
    {
        let [[x, y, z, i], [j, k, ..]] = zero.gather_two(rows, indices);
        Motion { linear: Wide([x, y, z]), angular: Wide([i, j, k]) }
    }

    #[inline(always)]
    fn scatter(Motion { linear, angular }: Motion<crate::Dim3, L>, rows: &impl Table, indices: &L::Indices)
    where
        L: Lanes,
    {
        let zero = angular[0].splat(0.0);
        let columns = [[linear[0], linear[1], linear[2], angular[0]], [angular[1], angular[2], zero, zero]];
        L::scatter_two(columns, rows, indices);
    }
}
