//! The lanes of a matrix that a row is added to.

use super::{Block, BlockVector, Strip};
use crate::math::wide::{Entry, Number};
use crate::math::{Dimension, Spatial};

pub trait Target<D: Dimension, N: Entry>: Copy {
    /// What the row is made of.
    type Term: Number;

    /// Adds `weight` leftᵀ right to a block, or to the upper triangle of one that is on the diagonal.
    fn add_product<const IS_DIAGONAL: bool>(
        self,
        block: &mut Block<D, N>,
        left_and_right: [&BlockVector<D, Self::Term>; 2],
        weight: Self::Term,
    );

    /// Has a mask hold in these lanes.
    fn mark(self, mask: &mut N);
}

/// For a row that has as many lanes, which is added in strips of this kind.
#[derive(Clone, Copy)]
pub struct AllLanes<S>(pub S);

/// For a row of plain numbers.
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
