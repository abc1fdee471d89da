//! A symmetric, positive definite matrix of blocks, factored in place as A = Uᵀ D U, with ones on the diagonal of U.
//!
//! Matrices with one pattern can be factored side by side, one in each lane.

use super::{BlockVector, Pattern, add_scaled, dot};
use crate::math::wide::{Number, in_lanes};
use crate::math::{Dimension, Few, Spatial};

type Block<D, N> = <D as Dimension>::Freedoms<BlockVector<D, N>>;

/// It is kept in `f64`, since a rigid row is many orders of magnitude stiffer than a light body is heavy.
#[derive(Clone)]
pub struct BlockMatrix<D: Dimension, N: Number = f64> {
    /// Only the upper triangles count. Once factored, each holds D⁻¹ on its diagonal and U above that.
    diagonal: Vec<Block<D, N>>,
    /// In the order of the pattern. Once factored, each holds D U.
    blocks: Vec<Block<D, N>>,
}

impl<D: Dimension, N: Number> Default for BlockMatrix<D, N> {
    fn default() -> Self {
        Self { diagonal: Vec::new(), blocks: Vec::new() }
    }
}

impl<D: Dimension, N: Number> BlockMatrix<D, N> {
    const SIZE: usize = Spatial::<D>::LEN;

    /// Where the sums in a row of a diagonal block begin. Plain numbers go in pairs, which fill a register.
    #[inline(always)]
    fn upper(row: usize) -> usize {
        if N::COUNT == 1 { row & !1 } else { row }
    }

    /// Makes it `scale` times the identity.
    #[inline(always)]
    pub fn reset(&mut self, pattern: &Pattern, scale: N) {
        let zero: Block<D, N> = Few::all(Few::all(scale.zero()));
        self.diagonal.resize(pattern.nodes(), zero);
        self.blocks.resize(pattern.blocks(), zero);
        for block in &mut self.diagonal {
            for i in 0..Self::SIZE {
                for j in Self::upper(i)..Self::SIZE {
                    block[i][j] = if i == j { scale } else { scale.zero() };
                }
            }
        }
        for block in &mut self.blocks {
            for i in 0..Self::SIZE {
                block[i] = Few::all(scale.zero());
            }
        }
    }

    /// Adds `weight` Jᵀ J for a row J between two nodes, which `block` couples. A node that it lacks is left out.
    #[inline(always)]
    pub fn add_row(&mut self, nodes: [u32; 2], block: Option<u32>, row: &[BlockVector<D, N>; 2], weight: N) {
        for side in 0..2 {
            if let Some(diagonal) = self.diagonal.get_mut(nodes[side] as usize) {
                let own = row[side];
                for i in 0..Self::SIZE {
                    for j in Self::upper(i)..Self::SIZE {
                        diagonal[i][j] += own[j] * (weight * own[i]);
                    }
                }
            }
        }
        if let Some(block) = block {
            let earlier = usize::from(nodes[1] < nodes[0]);
            let (block, left, right) = (&mut self.blocks[block as usize], row[earlier], row[1 - earlier]);
            for i in 0..Self::SIZE {
                add_scaled::<D, N>(&mut block[i], &right, weight * left[i]);
            }
        }
    }

    /// The caller knows that no pivot is truly under `least_pivot`, so one that rounding takes there is raised to it.
    pub fn factor(&mut self, pattern: &Pattern, least_pivot: N) {
        in_lanes!(least_pivot, {
            for node in 0..pattern.nodes() {
                self.eliminate(node, pattern, least_pivot);
            }
        });
    }

    #[inline(always)]
    fn eliminate(&mut self, node: usize, pattern: &Pattern, least_pivot: N) {
        let ([.., pivots], later_diagonal) = self.diagonal.split_at_mut(node + 1) else { return };
        Self::factor_block(pivots, least_pivot);
        let own = pattern.blocks_of(node);
        let (done, later) = self.blocks.split_at_mut(own.end);
        for block in &mut done[own.clone()] {
            for i in 1..Self::SIZE {
                let mut row = block[i];
                for j in 0..i {
                    add_scaled::<D, N>(&mut row, &block[j], -pivots[j][i]);
                }
                block[i] = row;
            }
        }
        for first in own.clone() {
            let neighbour = pattern.column(first);
            let left = &done[first];
            Self::subtract_product::<true>(&mut later_diagonal[neighbour - node - 1], left, pivots, left);
            let mut target = pattern.blocks_of(neighbour).start;
            for second in first + 1..own.end {
                while pattern.column(target) != pattern.column(second) {
                    target += 1;
                }
                Self::subtract_product::<false>(&mut later[target - own.end], left, pivots, &done[second]);
            }
        }
    }

    #[inline(always)]
    fn factor_block(block: &mut Block<D, N>, least_pivot: N) {
        for i in 0..Self::SIZE {
            let row = block[i];
            let inverse = least_pivot.filled(1.0.into()) / row[i].at_least(least_pivot);
            block[i][i] = inverse;
            for j in i + 1..Self::SIZE {
                let ratio = row[j] * inverse;
                block[i][j] = ratio;
                for k in j..Self::SIZE {
                    block[j][k] -= ratio * row[k];
                }
            }
        }
    }

    /// Takes away leftᵀ D⁻¹ right.
    #[inline(always)]
    fn subtract_product<const IS_DIAGONAL: bool>(
        sum: &mut Block<D, N>,
        left: &Block<D, N>,
        pivots: &Block<D, N>,
        right: &Block<D, N>,
    ) {
        for i in 0..Self::SIZE {
            let first = if IS_DIAGONAL { Self::upper(i) } else { 0 };
            let mut row = sum[i];
            for k in 0..Self::SIZE {
                let factor = left[k][i] * pivots[k][k];
                for j in first..Self::SIZE {
                    row[j] -= right[k][j] * factor;
                }
            }
            for j in first..Self::SIZE {
                sum[i][j] = row[j];
            }
        }
    }

    /// Replaces `x` with A⁻¹ x, once it has been factored.
    pub fn solve(&self, pattern: &Pattern, x: &mut [BlockVector<D, N>]) {
        let Some(first) = x.first() else { return };
        in_lanes!(first[0], {
            self.substitute_forward(pattern, x);
            self.substitute_back(pattern, x);
        });
    }

    #[inline(always)]
    fn substitute_forward(&self, pattern: &Pattern, x: &mut [BlockVector<D, N>]) {
        for (node, pivots) in self.diagonal.iter().enumerate() {
            let mut own = x[node];
            for i in 0..Self::SIZE {
                let known = own[i];
                for j in i + 1..Self::SIZE {
                    own[j] -= pivots[i][j] * known;
                }
            }
            x[node] = own;
            for block in pattern.blocks_of(node) {
                let mut later = x[pattern.column(block)];
                for i in 0..Self::SIZE {
                    add_scaled::<D, N>(&mut later, &self.blocks[block][i], -pivots[i][i] * own[i]);
                }
                x[pattern.column(block)] = later;
            }
        }
    }

    #[inline(always)]
    fn substitute_back(&self, pattern: &Pattern, x: &mut [BlockVector<D, N>]) {
        for (node, pivots) in self.diagonal.iter().enumerate().rev() {
            let mut own = x[node];
            for block in pattern.blocks_of(node) {
                for i in 0..Self::SIZE {
                    own[i] -= dot::<D, N>(&self.blocks[block][i], &x[pattern.column(block)]);
                }
            }
            for i in (0..Self::SIZE).rev() {
                let mut sum = own[i] * pivots[i][i];
                for j in (i + 1..Self::SIZE).rev() {
                    sum -= pivots[i][j] * own[j];
                }
                own[i] = sum;
            }
            x[node] = own;
        }
    }
}
