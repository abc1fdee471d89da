//! The lanes of a matrix that a row is added to.

use super::{Block, BlockVector, Strip};
use crate::math::wide::{Entry, Number};
use crate::math::{Dimension, Spatial};

pub trait Target<D: Dimension, N: Entry>: Copy {
    /// The type of the row's entries.
    type Term: Number;

    /// Adds `weight` leftᵀ right to a block, or to the upper triangle of a diagonal block.
    fn add_product<const IS_DIAGONAL: bool>(
        self,
        block: &mut Block<D, N>,
        left_and_right: [&BlockVector<D, Self::Term>; 2],
        weight: Self::Term,
    );

    /// Sets `mask` in the target's lanes.
    fn mark(self, mask: &mut N);
}

/// The target for a row that has as many lanes as the matrix. The row is added in strips of kind `S`.
#[derive(Clone, Copy)]
pub struct AllLanes<S>(pub S);

/// The target for a row of scalars, which is added to the lane with this index.
#[derive(Clone, Copy)]
pub struct OneLane(pub usize);

impl<D: Dimension, N: Entry, S: Strip<D, N>> Target<D, N> for AllLanes<S> {
    type Term = N;

    #[inline(always)]
    fn add_product<const IS_DIAGONAL: bool>(
        self,
        block: &mut Block<D, N>,
        [left, right]: [&BlockVector<D, N>; 2],
        weight: N,
    ) {
        let (left, right) = (self.0.of_vector(left).times(weight), self.0.of_vector(right));
        for_each_freedom!(i, {
            let sum = self.0.load(&block[i]).plus(right.times(left.at(i)));
            sum.store(&mut block[i], if IS_DIAGONAL { i } else { 0 });
        });
    }

    #[inline(always)]
    fn mark(self, mask: &mut N) {
        *mask = mask.splat(1.0);
    }
}

impl<D: Dimension, N: Entry> Target<D, N> for OneLane {
    type Term = f64;

    #[inline(always)]
    fn add_product<const IS_DIAGONAL: bool>(
        self,
        block: &mut Block<D, N>,
        [left, right]: [&BlockVector<D>; 2],
        weight: f64,
    ) {
        let (left, right) = (*left, *right);
        for i in 0..Spatial::<D>::LEN {
            for j in if IS_DIAGONAL { i } else { 0 }..Spatial::<D>::LEN {
                let sum = block[i][j].lane(self.0) + right[j] * (left[i] * weight);
                block[i][j].set_lane(self.0, sum);
            }
        }
    }

    #[inline(always)]
    fn mark(self, mask: &mut N) {
        mask.set_lane(self.0, 1.0);
    }
}
