//! The work on blocks, entry by entry, for matrices that share lanes.
//!
//! A row of such a block is more than the registers hold, so a [`Strip`](super::Strip) of it would be copied to the stack and back.
//! Each entry sees the operations that it would see in a strip, in the same order, so the bits are the same.

use super::{Block, BlockVector};
use crate::math::wide::Entry;
use crate::math::{Dimension, Spatial};

/// Factors a symmetric block of the diagonal.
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

/// Takes leftᵀ D⁻¹ right from a block, or from the upper triangle of one that is on the diagonal.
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

/// Adds weight leftᵀ right for each of some rows to such a block, and so loads and stores it only once.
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
