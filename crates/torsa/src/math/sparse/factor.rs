//! A matrix of blocks with a symmetric pattern, factored in place as A = L D U, with ones on the diagonals of L and U.
//!
//! The matrix is usually symmetric and positive definite, and then L is Uᵀ and is not stored. Matrices with the same
//! pattern can be factored side by side, one in each lane.

use super::{Block, BlockVector, Line, Pattern, Strip, Target, add_scaled, dot, entrywise};
use crate::math::wide::{Entry, Number, in_lanes};
use crate::math::{Dimension, Few, Spatial};

/// The two nodes of a row, and the block that couples them.
type Place = ([u32; 2], Option<u32>);

/// The entries are `f64`, since a rigid row's stiffness is many orders of magnitude above a light body's mass.
#[derive(Clone)]
pub struct BlockMatrix<D: Dimension, N: Entry = f64> {
    upper: Triangle<D, N>,
    /// The upper triangle of the transpose. It is unused while the matrix is symmetric.
    lower: Triangle<D, N>,
    /// The mask of the lanes that are not symmetric, if there are any.
    asymmetry: Option<N>,
}

/// The entries on the diagonal and above it.
#[derive(Clone)]
struct Triangle<D: Dimension, N: Entry> {
    /// The diagonal blocks, of which only the upper triangles are used. Once factored, each holds D⁻¹ on its diagonal
    /// and U above that.
    diagonal: Vec<Block<D, N>>,
    /// The off-diagonal blocks, in the order of the pattern. Once factored, each holds D U.
    blocks: Vec<Block<D, N>>,
}

impl<D: Dimension, N: Entry> Default for BlockMatrix<D, N> {
    fn default() -> Self {
        let empty = || Triangle { diagonal: Vec::new(), blocks: Vec::new() };
        Self { upper: empty(), lower: empty(), asymmetry: None }
    }
}

impl<D: Dimension, N: Entry> BlockMatrix<D, N> {
    const SIZE: usize = Spatial::<D>::LEN;

    /// Sets the matrix to `scale` times the identity.
    #[inline(always)]
    pub fn reset(&mut self, strip: impl Strip<D, N>, pattern: &Pattern, scale: N) {
        let Triangle { diagonal, blocks } = &mut self.upper;
        self.asymmetry = None;
        if (diagonal.len(), blocks.len()) != (pattern.nodes(), pattern.blocks()) {
            let zeros = Few::all(Few::all(scale.zero()));
            diagonal.resize(pattern.nodes(), zeros);
            blocks.resize(pattern.blocks(), zeros);
        }
        let zeros: BlockVector<D, N> = Few::all(scale.zero());
        for block in diagonal {
            for_each_freedom!(i, {
                let mut row = zeros;
                row[i] = scale;
                strip.of_vector(&row).store(&mut block[i], i);
            });
        }
        for block in blocks {
            for i in 0..Self::SIZE {
                strip.of_vector(&zeros).store(&mut block[i], 0);
            }
        }
    }

    /// Adds `weight` Jᵀ J for a row J to the lanes that `target` selects. A node that is not in the matrix is skipped.
    #[inline(always)]
    pub fn add_row<T: Target<D, N>>(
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

    /// Adds weight Jᵀ J in every lane, for several rows between the same two nodes. The matrix must be symmetric.
    #[inline(always)]
    pub fn add_rows<const ROWS: usize>(
        &mut self,
        (nodes, block): Place,
        rows: [&[BlockVector<D, N>; 2]; ROWS],
        weights: &[N; ROWS],
    ) {
        debug_assert!(self.asymmetry.is_none());
        let parts = |side: usize| rows.map(|row| &row[side]);
        for side in 0..2 {
            if let Some(diagonal) = self.upper.diagonal.get_mut(nodes[side] as usize) {
                entrywise::add_products::<D, N, true, ROWS>(diagonal, [parts(side); 2], weights);
            }
        }
        if let Some(block) = block {
            let (block, earlier) = (&mut self.upper.blocks[block as usize], usize::from(nodes[1] < nodes[0]));
            entrywise::add_products::<D, N, false, ROWS>(block, [parts(earlier), parts(1 - earlier)], weights);
        }
    }

    /// Adds leftᵀ right to the lanes that `target` selects, and marks those lanes as asymmetric.
    #[inline(always)]
    pub fn add_product<T: Target<D, N>>(
        &mut self,
        target: T,
        place: Place,
        [left, right]: [&[BlockVector<D, T::Term>; 2]; 2],
    ) {
        let Self { upper, lower, asymmetry } = self;
        let Some(first) = upper.diagonal.first() else { return };
        if asymmetry.is_none() {
            lower.copy_from(upper);
        }
        target.mark(asymmetry.get_or_insert(first[0][0].zero()));
        let one = left[0][0].splat(1.0.into());
        upper.add(target, place, [left, right], one);
        lower.add(target, place, [right, left], one);
    }

    /// Factors the matrix in place. The caller knows that no exact pivot of a symmetric matrix is below `least_pivot`,
    /// so a pivot that rounding takes lower is clamped to that. The pivots of an asymmetric matrix are not clamped.
    pub fn factor(&mut self, strip: impl Strip<D, N>, pattern: &Pattern, least_pivot: N) {
        if let Some(mask) = self.asymmetry {
            return self.factor_asymmetric(strip, pattern, mask, least_pivot);
        }
        strip.vectorize(
            #[inline(always)]
            || {
                for node in 0..pattern.nodes() {
                    let (pivots, own, mut later) = self.upper.split(node, pattern);
                    factor_diagonal(strip, pivots, least_pivot);
                    reduce(strip, own, pivots);
                    later.update(strip, pattern, own, pivots, own);
                }
            },
        );
    }

    /// Factors a matrix that has asymmetric lanes. A symmetric lane gets the same bits as it would alone.
    #[inline(never)]
    fn factor_asymmetric(&mut self, strip: impl Strip<D, N>, pattern: &Pattern, mask: N, least_pivot: N) {
        strip.vectorize(
            #[inline(always)]
            || {
                for node in 0..pattern.nodes() {
                    let (upper_pivots, upper, mut later_upper) = self.upper.split(node, pattern);
                    let (lower_pivots, lower, mut later_lower) = self.lower.split(node, pattern);
                    let (mut rows, mut columns) = (load(strip, upper_pivots), load(strip, lower_pivots));
                    for_each_freedom!(i, {
                        let (row, column) = (rows[i], columns[i]);
                        let value = mask.select(row.at(i), row.at(i).max(least_pivot));
                        pivot::<D, N, _>(&mut rows, i, column, value, &mut upper_pivots[i]);
                        pivot::<D, N, _>(&mut columns, i, row, value, &mut lower_pivots[i]);
                    });
                    reduce(strip, upper, lower_pivots);
                    reduce(strip, lower, upper_pivots);
                    later_upper.update(strip, pattern, lower, upper_pivots, upper);
                    later_lower.update(strip, pattern, upper, upper_pivots, lower);
                }
            },
        );
    }

    /// Replaces `x` with A⁻¹ x. The matrix must have been factored.
    pub fn solve(&self, pattern: &Pattern, x: &mut [BlockVector<D, N>]) {
        let Some(first) = x.first() else { return };
        in_lanes!(first[0], {
            if self.asymmetry.is_none() { &self.upper } else { &self.lower }.substitute_forward(pattern, x);
            self.upper.substitute_back(pattern, x);
        });
    }
}

/// Factors a diagonal block of a symmetric matrix.
#[inline(always)]
fn factor_diagonal<D: Dimension, N: Entry>(strip: impl Strip<D, N>, block: &mut Block<D, N>, least_pivot: N) {
    if const { N::COUNT > 1 } {
        return entrywise::factor_diagonal::<D, N>(block, least_pivot);
    }
    let mut rows = load(strip, block);
    for_each_freedom!(i, {
        let row = rows[i];
        pivot::<D, N, _>(&mut rows, i, row, row.at(i).max(least_pivot), &mut block[i]);
    });
}

#[inline(always)]
fn load<D: Dimension, N: Entry, S: Strip<D, N>>(strip: S, block: &Block<D, N>) -> D::Freedoms<S> {
    let mut rows: D::Freedoms<S> = Few::all(strip);
    for i in 0..Spatial::<D>::LEN {
        rows[i] = strip.load(&block[i]);
    }
    rows
}

/// A row of a block, without its padding.
#[inline(always)]
fn entries<D: Dimension, N: Entry>(line: &Line<D, N>) -> BlockVector<D, N> {
    let mut vector: BlockVector<D, N> = Few::all(line[0]);
    for i in 0..Spatial::<D>::LEN {
        vector[i] = line[i];
    }
    vector
}

/// Eliminates unknown `i` from the rows of a diagonal block, and stores its row in `factored`. `value` is the pivot,
/// and `column` holds the entries below it.
#[inline(always)]
fn pivot<D: Dimension, N: Entry, S: Strip<D, N>>(
    rows: &mut D::Freedoms<S>,
    i: usize,
    column: S,
    value: N,
    factored: &mut Line<D, N>,
) {
    let (row, inverse) = (rows[i], value.splat(1.0) / value);
    row.times(inverse).store(factored, i + 1);
    factored[i] = inverse;
    for j in i + 1..Spatial::<D>::LEN {
        rows[j] = rows[j].minus(row.times(column.at(j) * inverse));
    }
}

/// Multiplies each block by L⁻¹, where `pivots` holds Lᵀ.
#[inline(always)]
fn reduce<D: Dimension, N: Entry>(strip: impl Strip<D, N>, blocks: &mut [Block<D, N>], pivots: &Block<D, N>) {
    for block in blocks {
        if const { N::COUNT > 1 } {
            entrywise::reduce::<D, N>(block, pivots);
            continue;
        }
        for i in 1..Spatial::<D>::LEN {
            let mut row = strip.load(&block[i]);
            for j in 0..i {
                row = row.minus(strip.load(&block[j]).times(pivots[j][i]));
            }
            row.store(&mut block[i], 0);
        }
    }
}

/// The trailing submatrix of a triangle: the blocks of the nodes after `node`.
struct Later<'a, D: Dimension, N: Entry> {
    node: usize,
    diagonal: &'a mut [Block<D, N>],
    blocks: &'a mut [Block<D, N>],
}

impl<D: Dimension, N: Entry> Later<'_, D, N> {
    /// Subtracts leftᵀ D⁻¹ right for each pair of the node's blocks, which leaves the Schur complement.
    #[inline(always)]
    fn update(
        &mut self,
        strip: impl Strip<D, N>,
        pattern: &Pattern,
        left: &[Block<D, N>],
        pivots: &Block<D, N>,
        right: &[Block<D, N>],
    ) {
        let own = pattern.blocks_of(self.node);
        for (first, left) in left.iter().enumerate() {
            let neighbour = pattern.column(own.start + first);
            subtract_product::<D, N, true>(
                strip,
                &mut self.diagonal[neighbour - self.node - 1],
                left,
                pivots,
                &right[first],
            );
            let mut target = pattern.blocks_of(neighbour).start;
            for second in first + 1..right.len() {
                while pattern.column(target) != pattern.column(own.start + second) {
                    target += 1;
                }
                subtract_product::<D, N, false>(
                    strip,
                    &mut self.blocks[target - own.end],
                    left,
                    pivots,
                    &right[second],
                );
            }
        }
    }
}

#[inline(always)]
fn subtract_product<D: Dimension, N: Entry, const IS_DIAGONAL: bool>(
    strip: impl Strip<D, N>,
    sum: &mut Block<D, N>,
    left: &Block<D, N>,
    pivots: &Block<D, N>,
    right: &Block<D, N>,
) {
    if const { N::COUNT > 1 } {
        return entrywise::subtract_product::<D, N, IS_DIAGONAL>(sum, [left, pivots, right]);
    }
    for_each_freedom!(i, {
        let mut row = strip.load(&sum[i]);
        for k in 0..Spatial::<D>::LEN {
            row = row.minus(strip.load(&right[k]).times(strip.load(&left[k]).times(pivots[k][k]).at(i)));
        }
        row.store(&mut sum[i], if IS_DIAGONAL { i } else { 0 });
    });
}

impl<D: Dimension, N: Entry> Triangle<D, N> {
    const SIZE: usize = Spatial::<D>::LEN;

    /// Adds `weight` leftᵀ right.
    #[inline(always)]
    fn add<T: Target<D, N>>(
        &mut self,
        target: T,
        (nodes, block): Place,
        [left, right]: [&[BlockVector<D, T::Term>; 2]; 2],
        weight: T::Term,
    ) {
        for side in 0..2 {
            if let Some(diagonal) = self.diagonal.get_mut(nodes[side] as usize) {
                target.add_product::<true>(diagonal, [&left[side], &right[side]], weight);
            }
        }
        if let Some(block) = block {
            let earlier = usize::from(nodes[1] < nodes[0]);
            let block = &mut self.blocks[block as usize];
            target.add_product::<false>(block, [&left[earlier], &right[1 - earlier]], weight);
        }
    }

    #[inline(never)]
    fn copy_from(&mut self, other: &Self) {
        self.diagonal.clone_from(&other.diagonal);
        self.blocks.clone_from(&other.blocks);
    }

    /// Splits out a node's diagonal block, its off-diagonal blocks, and the trailing submatrix.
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
                    add_scaled::<D, N>(&mut later, &entries::<D, N>(&self.blocks[block][i]), -pivots[i][i] * own[i]);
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
                    own[i] -= dot::<D, N>(&entries::<D, N>(&self.blocks[block][i]), &x[pattern.column(block)]);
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
