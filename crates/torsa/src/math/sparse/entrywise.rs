//! Block operations that go entry by entry, for matrices that share lanes.
//!
//! A row of such a block does not fit in the registers, so a [`Strip`](super::Strip) of it would be copied to the stack
//! and back. Each entry gets the same operations as in a strip, in the same order, so the results match bit for bit.

use super::{Block, BlockVector};
use crate::math::wide::Entry;
use crate::math::{Dimension, Spatial};

/// Factors a symmetric diagonal block.
#[inline(always)]
pub fn factor_diagonal<D: Dimension, N: Entry>(block: &mut Block<D, N>, least_pivot: N) {
    for_each_freedom!(i, {
        let inverse = least_pivot.splat(1.0) / block[i][i].max(least_pivot);
        block[i][i] = inverse;
        for j in i + 1..Spatial::<D>::LEN {
            let ratio = block[i][j] * inverse;
            for column in j..Spatial::<D>::LEN {
                block[j][column] = block[j][column] - block[i][column] * ratio;
            }
            block[i][j] = ratio;
        }
    });
}

/// Multiplies a block by L⁻¹, where `pivots` holds Lᵀ.
#[inline(always)]
pub fn reduce<D: Dimension, N: Entry>(block: &mut Block<D, N>, pivots: &Block<D, N>) {
    for column in 0..Spatial::<D>::LEN {
        for_each_freedom!(i, {
            let mut entry = block[i][column];
            for j in 0..i {
                entry -= block[j][column] * pivots[j][i];
            }
            block[i][column] = entry;
        });
    }
}

/// Subtracts leftᵀ D⁻¹ right from a block, or from the upper triangle of a diagonal block.
#[inline(always)]
pub fn subtract_product<D: Dimension, N: Entry, const IS_DIAGONAL: bool>(
    sum: &mut Block<D, N>,
    [left, pivots, right]: [&Block<D, N>; 3],
) {
    for i in 0..Spatial::<D>::LEN {
        let mut factors = [left[0][i]; 6];
        for k in 0..Spatial::<D>::LEN {
            factors[k] = left[k][i] * pivots[k][k];
        }
        for column in if IS_DIAGONAL { i } else { 0 }..Spatial::<D>::LEN {
            let mut entry = sum[i][column];
            for k in 0..Spatial::<D>::LEN {
                entry -= right[k][column] * factors[k];
            }
            sum[i][column] = entry;
        }
    }
}

/// Adds weight leftᵀ right for several rows at once, so that the block is loaded and stored only once. A diagonal block
/// gets only its upper triangle.
#[inline(always)]
pub fn add_products<D: Dimension, N: Entry, const IS_DIAGONAL: bool, const ROWS: usize>(
    sum: &mut Block<D, N>,
    [left, right]: [[&BlockVector<D, N>; ROWS]; 2],
    weights: &[N; ROWS],
) {
    for i in 0..Spatial::<D>::LEN {
        let mut factors = *weights;
        for row in 0..ROWS {
            factors[row] = left[row][i] * weights[row];
        }
        for column in if IS_DIAGONAL { i } else { 0 }..Spatial::<D>::LEN {
            let mut entry = sum[i][column];
            for row in 0..ROWS {
                entry += right[row][column] * factors[row];
            }
            sum[i][column] = entry;
        }
    }
}
