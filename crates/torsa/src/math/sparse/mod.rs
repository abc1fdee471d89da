//! Sparse symmetric matrices with one block row for each body, and their factors.
#![expect(clippy::needless_range_loop, reason = "indices follow the equations")]

/// Unrolls a block of code over a body's degrees of freedom. A loop that the compiler left rolled would keep its strips
/// in memory.
macro_rules! for_each_freedom {
    ($index:ident, $body:block) => {
        for_each_freedom!($index in [0, 1, 2, 3, 4, 5], $body)
    };
    ($index:ident in [$($value:literal),*], $body:block) => {$(
        if const { $value < Spatial::<D>::LEN } {
            let $index: usize = $value;
            $body
        }
    )*};
}

mod entrywise;
mod factor;
mod ordering;
mod strip;
mod target;

pub use factor::BlockMatrix;
pub use ordering::{MinimumDegree, Pattern};
pub use strip::{Entries, Strip, StripJob, dispatch};
pub use target::{AllLanes, OneLane, Target};

use super::wide::{Entry, Number};
use super::{Dimension, Spatial};

/// One number for each of a body's degrees of freedom.
pub type BlockVector<D, N = f64> = <D as crate::math::Storage<D>>::Freedoms<N>;

/// A row of a block, as it is stored.
type Line<D, N> = <N as Entry>::Line<D>;
type Block<D, N> = <D as crate::math::Storage<D>>::Freedoms<Line<D, N>>;

/// The dot product. Its terms are summed in pairs, which fill a register on every platform and round alike on all.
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
