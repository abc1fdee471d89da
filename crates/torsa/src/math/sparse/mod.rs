//! Sparse symmetric matrices with one block row for each body, and their factors.
#![expect(clippy::needless_range_loop, reason = "indices follow the equations")]

mod factor;
mod ordering;

pub use factor::BlockMatrix;
pub use ordering::{MinimumDegree, Pattern};

use super::wide::Number;
use super::{Dimension, Spatial};

/// One number for each of a body's degrees of freedom.
pub type BlockVector<D, N = f64> = <D as Dimension>::Freedoms<N>;

/// The lanes of a matrix that a row is added to.
pub trait Target<N>: Copy {
    /// What the row is made of.
    type Term: Number;

    fn add(self, sum: &mut N, term: Self::Term);
}

/// For a row that has as many lanes.
#[derive(Clone, Copy)]
pub struct AllLanes;

/// For a row of plain numbers.
#[derive(Clone, Copy)]
pub struct OneLane(pub usize);

impl<N: Number> Target<N> for AllLanes {
    type Term = N;

    #[inline(always)]
    fn add(self, sum: &mut N, term: N) {
        *sum += term;
    }
}

impl<N: Number<Element = f64>> Target<N> for OneLane {
    type Term = f64;

    #[inline(always)]
    fn add(self, sum: &mut N, term: f64) {
        sum.set_lane(self.0, sum.lane(self.0) + term);
    }
}

/// The sums run in pairs, which fill a register on every platform and round alike on all.
#[inline(always)]
pub fn dot<D: Dimension, N: Number>(a: &BlockVector<D, N>, b: &BlockVector<D, N>) -> N {
    if D::AXES == 2 {
        return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
    }
    (a[0] * b[0] + a[2] * b[2] + a[4] * b[4]) + (a[1] * b[1] + a[3] * b[3] + a[5] * b[5])
}

#[inline(always)]
pub fn add_scaled<D: Dimension, N: Number>(sum: &mut BlockVector<D, N>, term: &BlockVector<D, N>, factor: N) {
    for i in 0..Spatial::<D>::LEN {
        sum[i] += term[i] * factor;
    }
}

#[inline(always)]
pub fn zero_vector<D: Dimension>() -> BlockVector<D> {
    super::Few::all(0.0)
}

#[cfg(all(test, feature = "2d", feature = "3d"))]
mod tests;
