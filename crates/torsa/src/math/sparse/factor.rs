//! A matrix of blocks with a symmetric pattern, factored in place as A = L D U, with ones on the diagonals of L and U.
//!
//! It is mostly symmetric and positive definite, and then L is Uᵀ and is not stored. Matrices with one pattern can be factored
//! side by side, one in each lane.

use super::{AllLanes, BlockVector, Pattern, Target, add_scaled, dot};
use crate::math::wide::{Number, in_lanes};
use crate::math::{Dimension, Few, Spatial};

type Block<D, N> = <D as Dimension>::Freedoms<BlockVector<D, N>>;

/// The two nodes of a row, and the block that couples them.
type Place = ([u32; 2], Option<u32>);

/// It is kept in `f64`, since a rigid row is many orders of magnitude stiffer than a light body is heavy.
#[derive(Clone)]
pub struct BlockMatrix<D: Dimension, N: Number = f64> {
    upper: Triangle<D, N>,
    /// That of its transpose, unless it is symmetric.
    lower: Triangle<D, N>,
    /// The mask of the lanes that are not symmetric, if there are any.
    asymmetry: Option<N>,
}

/// The entries on the diagonal and above it.
#[derive(Clone)]
struct Triangle<D: Dimension, N: Number> {
    /// Only the upper triangles count. Once factored, each holds D⁻¹ on its diagonal and U above that.
    diagonal: Vec<Block<D, N>>,
    /// In the order of the pattern. Once factored, each holds D U.
    blocks: Vec<Block<D, N>>,
}

impl<D: Dimension, N: Number> Default for BlockMatrix<D, N> {
    fn default() -> Self {
        let empty = || Triangle { diagonal: Vec::new(), blocks: Vec::new() };
        Self { upper: empty(), lower: empty(), asymmetry: None }
    }
}

impl<D: Dimension, N: Number> BlockMatrix<D, N> {
    const SIZE: usize = Spatial::<D>::LEN;

    /// Makes it `scale` times the identity.
    #[inline(always)]
    pub fn reset(&mut self, pattern: &Pattern, scale: N) {
        let (Triangle { diagonal, blocks }, zeros) = (&mut self.upper, Few::all(scale.zero()));
        self.asymmetry = None;
        if (diagonal.len(), blocks.len()) != (pattern.nodes(), pattern.blocks()) {
            diagonal.resize(pattern.nodes(), Few::all(zeros));
            blocks.resize(pattern.blocks(), Few::all(zeros));
        }
        for block in diagonal {
            for i in 0..Self::SIZE {
                for j in first_column::<N>(i)..Self::SIZE {
                    block[i][j] = if i == j { scale } else { scale.zero() };
                }
            }
        }
        for block in blocks {
            for i in 0..Self::SIZE {
                block[i] = zeros;
            }
        }
    }

    /// Adds `weight` Jᵀ J for a row J between two nodes, which `block` couples. A node that it lacks is left out.
    #[inline(always)]
    pub fn add_row(&mut self, nodes: [u32; 2], block: Option<u32>, row: &[BlockVector<D, N>; 2], weight: N) {
        self.add_row_to(AllLanes, (nodes, block), row, weight);
    }

    /// The same for some of its lanes.
    #[inline(always)]
    pub fn add_row_to<T: Target<N>>(
        &mut self,
        target: T,
        place: Place,
        row: &[BlockVector<D, T::Term>; 2],
        weight: T::Term,
    ) {
        self.upper.add(target, place, [row, row], weight);
        if self.asymmetry.is_some() {
            self.lower.add(target, place, [row, row], weight);
        }
    }

    /// The same for leftᵀ right, which is not symmetric.
    #[inline]
    pub fn add_product_to<T: Target<N>>(
        &mut self,
        target: T,
        place: Place,
        [left, right]: [&[BlockVector<D, T::Term>; 2]; 2],
    ) {
        let Self { upper, lower, asymmetry } = self;
        let Some(first) = upper.diagonal.first() else { return };
        let mask = asymmetry.get_or_insert_with(|| {
            lower.diagonal.clone_from(&upper.diagonal);
            lower.blocks.clone_from(&upper.blocks);
            first[0][0].zero()
        });
        let one = left[0][0].filled(1.0.into());
        target.add(mask, one);
        upper.add(target, place, [left, right], one);
        lower.add(target, place, [right, left], one);
    }

    /// The caller knows that no pivot of a symmetric matrix is truly under `least_pivot`, so one that rounding takes there is
    /// raised to it. Those of any other are taken as they come.
    pub fn factor(&mut self, pattern: &Pattern, least_pivot: N) {
        if let Some(mask) = self.asymmetry {
            return self.factor_asymmetric(pattern, mask, least_pivot);
        }
        in_lanes!(least_pivot, {
            for node in 0..pattern.nodes() {
                let (pivots, own, mut later) = self.upper.split(node, pattern);
                for i in 0..Self::SIZE {
                    let row = pivots[i];
                    pivot::<D, N>(pivots, i, &row, row[i].at_least(least_pivot));
                }
                reduce::<D, N>(own, pivots);
                later.update(pattern, own, pivots, own);
            }
        });
    }

    /// A lane that is symmetric gets the bits that it would get alone.
    #[inline(never)]
    fn factor_asymmetric(&mut self, pattern: &Pattern, mask: N, least_pivot: N) {
        in_lanes!(mask, {
            for node in 0..pattern.nodes() {
                let (upper_pivots, upper, mut later_upper) = self.upper.split(node, pattern);
                let (lower_pivots, lower, mut later_lower) = self.lower.split(node, pattern);
                for i in 0..Self::SIZE {
                    let (row, column) = (upper_pivots[i], lower_pivots[i]);
                    let value = mask.select(row[i], row[i].at_least(least_pivot));
                    pivot::<D, N>(upper_pivots, i, &column, value);
                    pivot::<D, N>(lower_pivots, i, &row, value);
                }
                reduce::<D, N>(upper, lower_pivots);
                reduce::<D, N>(lower, upper_pivots);
                later_upper.update(pattern, lower, upper_pivots, upper);
                later_lower.update(pattern, upper, upper_pivots, lower);
            }
        });
    }

    /// Replaces `x` with A⁻¹ x, once it has been factored.
    pub fn solve(&self, pattern: &Pattern, x: &mut [BlockVector<D, N>]) {
        let Some(first) = x.first() else { return };
        in_lanes!(first[0], {
            if self.asymmetry.is_none() { &self.upper } else { &self.lower }.substitute_forward(pattern, x);
            self.upper.substitute_back(pattern, x);
        });
    }
}

/// Where the sums in a row of a diagonal block begin. Plain numbers go in pairs, which fill a register.
#[inline(always)]
fn first_column<N: Number>(row: usize) -> usize {
    if N::COUNT == 1 { row & !1 } else { row }
}

/// Eliminates unknown `i` within a diagonal block. `column` is what stands below the pivot, which is `value`.
#[inline(always)]
fn pivot<D: Dimension, N: Number>(block: &mut Block<D, N>, i: usize, column: &BlockVector<D, N>, value: N) {
    let (row, inverse) = (block[i], value.filled(1.0.into()) / value);
    block[i][i] = inverse;
    for j in i + 1..Spatial::<D>::LEN {
        block[i][j] = row[j] * inverse;
        for k in j..Spatial::<D>::LEN {
            block[j][k] -= column[j] * inverse * row[k];
        }
    }
}

/// Multiplies each block by L⁻¹, where `pivots` holds Lᵀ.
#[inline(always)]
fn reduce<D: Dimension, N: Number>(blocks: &mut [Block<D, N>], pivots: &Block<D, N>) {
    for block in blocks {
        for i in 1..Spatial::<D>::LEN {
            let mut row = block[i];
            for j in 0..i {
                add_scaled::<D, N>(&mut row, &block[j], -pivots[j][i]);
            }
            block[i] = row;
        }
    }
}

/// What follows a node in a triangle.
struct Later<'a, D: Dimension, N: Number> {
    node: usize,
    diagonal: &'a mut [Block<D, N>],
    blocks: &'a mut [Block<D, N>],
}

impl<D: Dimension, N: Number> Later<'_, D, N> {
    /// Takes away leftᵀ D⁻¹ right, for each two of the node's blocks.
    #[inline(always)]
    fn update(&mut self, pattern: &Pattern, left: &[Block<D, N>], pivots: &Block<D, N>, right: &[Block<D, N>]) {
        let own = pattern.blocks_of(self.node);
        for (first, left) in left.iter().enumerate() {
            let neighbour = pattern.column(own.start + first);
            subtract_product::<D, N, true>(&mut self.diagonal[neighbour - self.node - 1], left, pivots, &right[first]);
            let mut target = pattern.blocks_of(neighbour).start;
            for second in first + 1..right.len() {
                while pattern.column(target) != pattern.column(own.start + second) {
                    target += 1;
                }
                subtract_product::<D, N, false>(&mut self.blocks[target - own.end], left, pivots, &right[second]);
            }
        }
    }
}

#[inline(always)]
fn subtract_product<D: Dimension, N: Number, const IS_DIAGONAL: bool>(
    sum: &mut Block<D, N>,
    left: &Block<D, N>,
    pivots: &Block<D, N>,
    right: &Block<D, N>,
) {
    for i in 0..Spatial::<D>::LEN {
        let columns = if IS_DIAGONAL { first_column::<N>(i) } else { 0 }..Spatial::<D>::LEN;
        let mut row = sum[i];
        for k in 0..Spatial::<D>::LEN {
            let factor = left[k][i] * pivots[k][k];
            for j in columns.clone() {
                row[j] -= right[k][j] * factor;
            }
        }
        for j in columns {
            sum[i][j] = row[j];
        }
    }
}

impl<D: Dimension, N: Number> Triangle<D, N> {
    const SIZE: usize = Spatial::<D>::LEN;

    /// Adds `weight` leftᵀ right.
    #[inline(always)]
    fn add<T: Target<N>>(
        &mut self,
        target: T,
        (nodes, block): Place,
        [left, right]: [&[BlockVector<D, T::Term>; 2]; 2],
        weight: T::Term,
    ) {
        for side in 0..2 {
            if let Some(diagonal) = self.diagonal.get_mut(nodes[side] as usize) {
                let (left, right) = (left[side], right[side]);
                for i in 0..Self::SIZE {
                    for j in first_column::<N>(i)..Self::SIZE {
                        target.add(&mut diagonal[i][j], right[j] * (weight * left[i]));
                    }
                }
            }
        }
        if let Some(block) = block {
            let earlier = usize::from(nodes[1] < nodes[0]);
            let (block, left, right) = (&mut self.blocks[block as usize], left[earlier], right[1 - earlier]);
            for i in 0..Self::SIZE {
                for j in 0..Self::SIZE {
                    target.add(&mut block[i][j], right[j] * (weight * left[i]));
                }
            }
        }
    }

    /// A node's diagonal block, its other blocks, and what follows them.
    #[inline(always)]
    fn split(&mut self, node: usize, pattern: &Pattern) -> (&mut Block<D, N>, &mut [Block<D, N>], Later<'_, D, N>) {
        let own = pattern.blocks_of(node);
        let ((earlier, diagonal), (done, blocks)) =
            (self.diagonal.split_at_mut(node + 1), self.blocks.split_at_mut(own.end));
        (&mut earlier[node], &mut done[own], Later { node, diagonal, blocks })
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
