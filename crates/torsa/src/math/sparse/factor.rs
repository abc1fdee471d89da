//! A symmetric, positive definite matrix of blocks, factored in place as A = Uᵀ D U, with ones on the diagonal of U.

use super::{BlockVector, Pattern, add_scaled, dot, zero_vector};
use crate::math::{Dimension, Few, Spatial};

type Block<D> = <D as Dimension>::Freedoms<BlockVector<D>>;

/// It is kept in `f64`, since a rigid row is many orders of magnitude stiffer than a light body is heavy.
#[derive(Clone, Default)]
pub struct BlockMatrix<D: Dimension> {
    /// Once factored, each holds D⁻¹ on its diagonal and U above that.
    diagonal: Vec<Block<D>>,
    /// In the order of the pattern. Once factored, each holds D U.
    blocks: Vec<Block<D>>,
}

impl<D: Dimension> BlockMatrix<D> {
    const SIZE: usize = Spatial::<D>::LEN;

    /// Makes it `scale` times the identity.
    #[inline]
    pub fn reset(&mut self, pattern: &Pattern, scale: f64) {
        let zero: Block<D> = Few::all(zero_vector::<D>());
        let mut identity = zero;
        (0..Self::SIZE).for_each(|i| identity[i][i] = scale);
        self.diagonal.clear();
        self.diagonal.resize(pattern.nodes(), identity);
        self.blocks.clear();
        self.blocks.resize(pattern.blocks(), zero);
    }

    /// Adds `weight` Jᵀ J for a row J between two nodes, which `block` couples. A node that it lacks is left out.
    #[inline(always)]
    pub fn add_row(&mut self, nodes: [u32; 2], block: Option<u32>, row: &[BlockVector<D>; 2], weight: f64) {
        let add = |block: &mut Block<D>, left: &BlockVector<D>, right: &BlockVector<D>| {
            let (left, right) = (*left, *right);
            (0..Self::SIZE).for_each(|i| add_scaled::<D>(&mut block[i], &right, weight * left[i]));
        };
        for side in 0..2 {
            if let Some(diagonal) = self.diagonal.get_mut(nodes[side] as usize) {
                add(diagonal, &row[side], &row[side]);
            }
        }
        if let Some(block) = block {
            let earlier = usize::from(nodes[1] < nodes[0]);
            add(&mut self.blocks[block as usize], &row[earlier], &row[1 - earlier]);
        }
    }

    /// The caller knows that no pivot is truly under `least_pivot`, so one that rounding takes there is raised to it.
    pub fn factor(&mut self, pattern: &Pattern, least_pivot: f64) {
        for node in 0..pattern.nodes() {
            let pivots = Self::factor_block(self.diagonal[node], least_pivot);
            self.diagonal[node] = pivots;
            let own = pattern.blocks_of(node);
            let (done, later) = self.blocks.split_at_mut(own.end);
            for block in &mut done[own.clone()] {
                let mut rows = *block;
                for i in 0..Self::SIZE {
                    let row = rows[i];
                    (i + 1..Self::SIZE).for_each(|j| add_scaled::<D>(&mut rows[j], &row, -pivots[i][j]));
                }
                *block = rows;
            }
            for first in own.clone() {
                let mut left: Block<D> = Few::all(zero_vector::<D>());
                (0..Self::SIZE).for_each(|i| add_scaled::<D>(&mut left[i], &done[first][i], -pivots[i][i]));
                let neighbour = pattern.column(first);
                Self::add_product(&mut self.diagonal[neighbour], &left, &done[first]);
                let mut target = pattern.blocks_of(neighbour).start;
                for second in first + 1..own.end {
                    while pattern.column(target) != pattern.column(second) {
                        target += 1;
                    }
                    Self::add_product(&mut later[target - own.end], &left, &done[second]);
                }
            }
        }
    }

    #[inline(always)]
    fn factor_block(mut block: Block<D>, least_pivot: f64) -> Block<D> {
        for i in 0..Self::SIZE {
            let row = block[i];
            block[i][i] = 1.0 / if row[i] > least_pivot { row[i] } else { least_pivot };
            for j in i + 1..Self::SIZE {
                let ratio = row[j] * block[i][i];
                block[i][j] = ratio;
                (j..Self::SIZE).for_each(|k| block[j][k] -= ratio * row[k]);
            }
        }
        block
    }

    /// Adds leftᵀ right.
    #[inline(always)]
    fn add_product(sum: &mut Block<D>, left: &Block<D>, right: &Block<D>) {
        for i in 0..Self::SIZE {
            let mut row = sum[i];
            (0..Self::SIZE).for_each(|k| add_scaled::<D>(&mut row, &right[k], left[k][i]));
            sum[i] = row;
        }
    }

    /// Replaces `x` with A⁻¹ x, once it has been factored.
    pub fn solve(&self, pattern: &Pattern, x: &mut [BlockVector<D>]) {
        for (node, pivots) in self.diagonal.iter().enumerate() {
            let mut own = x[node];
            for i in 0..Self::SIZE {
                let known = own[i];
                (i + 1..Self::SIZE).for_each(|j| own[j] -= pivots[i][j] * known);
            }
            x[node] = own;
            for block in pattern.blocks_of(node) {
                let mut later = x[pattern.column(block)];
                (0..Self::SIZE)
                    .for_each(|i| add_scaled::<D>(&mut later, &self.blocks[block][i], -pivots[i][i] * own[i]));
                x[pattern.column(block)] = later;
            }
        }
        for (node, pivots) in self.diagonal.iter().enumerate().rev() {
            let mut own = x[node];
            for block in pattern.blocks_of(node) {
                (0..Self::SIZE).for_each(|i| own[i] -= dot::<D>(&self.blocks[block][i], &x[pattern.column(block)]));
            }
            for i in (0..Self::SIZE).rev() {
                own[i] = (i + 1..Self::SIZE).rev().fold(own[i] * pivots[i][i], |sum, j| sum - pivots[i][j] * own[j]);
            }
            x[node] = own;
        }
    }
}
