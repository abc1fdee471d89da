//! The sparse factoring, against Gaussian elimination on a dense copy.

use super::*;
use crate::base::SimdWidth;
use crate::math::{Dim2, Dim3};

struct Random(u64);

impl Random {
    /// A random number from 0 to 1.
    fn next(&mut self) -> f64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 11) as f64 / (1u64 << 53) as f64
    }

    fn below(&mut self, count: usize) -> u32 {
        (self.next() * count as f64) as u32
    }

    fn vector<D: Dimension>(&mut self) -> BlockVector<D> {
        let mut vector = zero_vector::<D>();
        vector.as_mut().iter_mut().for_each(|entry| *entry = 2.0 * self.next() - 1.0);
        vector
    }
}

/// Solves a dense system, in which each row ends with its right-hand side.
fn solve_dense(mut rows: Vec<Vec<f64>>) -> Vec<f64> {
    let size = rows.len();
    for column in 0..size {
        let best = (column..size).max_by(|&a, &b| rows[a][column].abs().total_cmp(&rows[b][column].abs())).unwrap();
        rows.swap(column, best);
        let pivot = rows[column].clone();
        for row in (0..size).filter(|&row| row != column) {
            let ratio = rows[row][column] / pivot[column];
            rows[row].iter_mut().zip(&pivot).for_each(|(entry, other)| *entry -= ratio * other);
        }
    }
    (0..size).map(|row| rows[row][size] / rows[row][row]).collect()
}

/// Returns the bits of the solution. With an odd seed, some rows are not symmetric.
fn agrees_with_dense<D: Dimension>(strip: impl Strip<D, f64>, seed: u64) -> Vec<u64> {
    let mut random = Random(seed);
    let (size, nodes) = (Spatial::<D>::LEN, 1 + random.below(24) as usize);
    // One more node stands for what is immovable. Edges repeat and close loops.
    let edges: Vec<_> = (0..random.below(8 * nodes)).map(|_| [0; 2].map(|_| random.below(nodes + 1))).collect();
    let (mut ordering, mut pattern) = (MinimumDegree::default(), Pattern::default());
    let inner = edges.iter().copied().filter(|ends| !ends.contains(&(nodes as u32)));
    assert!(ordering.order(nodes, inner, usize::MAX, &mut pattern));

    let mut matrix = BlockMatrix::<D>::default();
    matrix.reset(strip, &pattern, 1.0);
    let mut x: Vec<_> = (0..nodes).map(|_| random.vector::<D>()).collect();
    let unknowns = nodes * size;
    let identity = |row: usize| (0..unknowns).map(move |column| f64::from(row == column));
    let mut dense: Vec<Vec<_>> =
        (0..unknowns).map(|row| identity(row).chain([x[row / size][row % size]]).collect()).collect();
    for ends in edges.iter().filter(|[a, b]| a != b) {
        let ends = ends.map(|end| ordering.ranks().get(end as usize).copied().unwrap_or(end));
        let (row, mut weight) = ([0; 2].map(|_| random.vector::<D>()), 1e8f64.powf(random.next()));
        let mut other = row;
        if seed % 2 == 1 && random.next() < 0.3 {
            other.iter_mut().for_each(|part| add_scaled::<D, _>(part, &random.vector::<D>(), 0.3));
            matrix.add_product(AllLanes(strip), (ends, pattern.block_between(ends)), [&row, &other]);
            weight = 1.0;
        } else {
            matrix.add_row(AllLanes(strip), (ends, pattern.block_between(ends)), &row, weight);
        }
        let entries = |row: [BlockVector<D>; 2]| {
            let all = (0..2 * size).map(move |i| (ends[i / size] as usize * size + i % size, row[i / size][i % size]));
            all.filter(move |entry| entry.0 < unknowns)
        };
        for (i, left) in entries(row) {
            entries(other).for_each(|(j, right)| dense[i][j] += weight * left * right);
        }
    }
    matrix.factor(strip, &pattern, 1.0);
    matrix.solve(&pattern, &mut x);
    for (row, expected) in solve_dense(dense).into_iter().enumerate() {
        let found = x[row / size][row % size];
        assert!((found - expected).abs() < 1e-6, "seed {seed}: {found} for {expected}");
    }
    x.iter().flat_map(|vector| vector.as_ref().iter().map(|entry| entry.to_bits())).collect()
}

/// Solves the system that a seed gives, both with a kind of strip and with scalars, and compares the bits.
struct Comparison(u64);

impl<D: Dimension> StripJob<D> for Comparison {
    fn run(self, strip: impl Strip<D, f64>) {
        assert_eq!(agrees_with_dense(strip, self.0), agrees_with_dense::<D>(Entries::new(0.0), self.0));
    }
}

#[test]
fn solution_is_that_of_a_dense_solve_with_the_same_bits_at_any_width() {
    for (seed, width) in (0..60).flat_map(|seed| [(seed, SimdWidth::Eight), (seed, SimdWidth::Sixteen)]) {
        dispatch::<Dim2>(width, Comparison(seed));
        dispatch::<Dim3>(width, Comparison(seed));
    }
}

#[test]
fn tree_has_no_fill() {
    let mut random = Random(1);
    let edges: Vec<_> = (1..500).map(|node| [node as u32, random.below(node)]).collect();
    let mut pattern = Pattern::default();
    assert!(MinimumDegree::default().order(500, edges.iter().copied(), 499, &mut pattern));
    assert_eq!(pattern.blocks(), 499);
}

#[test]
fn ordering_gives_up_past_its_budget() {
    // Eliminating a clique of n nodes takes (n³ - n) / 6 products.
    let clique = || (0..20).flat_map(|a| (0..a).map(move |b| [a, b]));
    let (mut ordering, mut pattern) = (MinimumDegree::default(), Pattern::default());
    assert!(!ordering.order(20, clique(), 1329, &mut pattern));
    assert!(ordering.order(20, clique(), 1330, &mut pattern));
}
