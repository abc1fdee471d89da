//! A symmetric matrix kept from each row's first entry to its diagonal, and its factors, A = L D Lᵀ.
//!
//! Factoring fills in nothing outside that envelope (Jennings 1966), so a chain of any length takes linear time.

/// A row whose pivot is a smaller share of its diagonal than this repeats earlier rows, as the fourth corner of a box
/// on a floor does. Rounding in `f32` Jacobians leaves about 1e-13; a speck on a long arm truly has 1e-8.
const REDUNDANT_PIVOT: f64 = 1e-11;

#[derive(Clone, Copy)]
struct Line {
    first_column: usize,
    /// Of its first entry.
    start: usize,
    /// Zero for a redundant row.
    inverse_pivot: f64,
}

#[derive(Default)]
pub struct Skyline {
    lines: Vec<Line>,
    /// The entries of L, left of its diagonal.
    entries: Vec<f64>,
}

impl Skyline {
    /// Keeps its first rows, whose factors do not depend on the rest.
    pub fn truncate(&mut self, rows: usize) {
        if let Some(line) = self.lines.get(rows) {
            self.entries.truncate(line.start);
        }
        self.lines.truncate(rows);
    }

    /// Adds a row and factors it. `fill` adds up its entries from `first_column` to just before the diagonal.
    #[inline]
    pub fn push(&mut self, first_column: usize, diagonal: f64, fill: impl FnOnce(&mut [f64])) {
        let start = self.entries.len();
        self.entries.resize(start + self.lines.len() - first_column, 0.0);
        let (earlier, row) = self.entries.split_at_mut(start);
        fill(row);

        let above = &self.lines[first_column..];
        for (place, line) in above.iter().enumerate().skip(1) {
            let width = first_column + place - line.first_column;
            let shared = width.min(place);
            let end = line.start + width;
            row[place] -= dot(&row[place - shared..place], &earlier[end - shared..end]);
        }
        let mut pivot = diagonal;
        for (entry, line) in row.iter_mut().zip(above) {
            let share = *entry * line.inverse_pivot;
            pivot -= *entry * share;
            *entry = share;
        }
        let inverse_pivot = if pivot > REDUNDANT_PIVOT * diagonal { 1.0 / pivot } else { 0.0 };
        self.lines.push(Line { first_column, start, inverse_pivot });
    }

    pub fn is_redundant(&self, row: usize) -> bool {
        self.lines[row].inverse_pivot == 0.0
    }

    /// L⁻¹ x. A redundant row is left with what the rows before it cannot satisfy.
    #[inline]
    pub fn eliminate(&self, x: &mut [f64]) {
        for (row, line) in self.lines.iter().enumerate() {
            x[row] -= dot(self.entries_of(row), &x[line.first_column..row]);
        }
    }

    /// D⁻¹ x, which leaves out the redundant rows.
    #[inline]
    pub fn divide(&self, x: &mut [f64]) {
        x.iter_mut().zip(&self.lines).for_each(|(x, line)| *x *= line.inverse_pivot);
    }

    /// L⁻ᵀ x
    #[inline]
    pub fn substitute(&self, x: &mut [f64]) {
        for (row, line) in self.lines.iter().enumerate().rev() {
            let known = x[row];
            for (x, entry) in x[line.first_column..row].iter_mut().zip(self.entries_of(row)) {
                *x -= entry * known;
            }
        }
    }

    #[inline(always)]
    fn entries_of(&self, row: usize) -> &[f64] {
        let line = &self.lines[row];
        &self.entries[line.start..line.start + row - line.first_column]
    }
}

/// Two running sums fill a register on every platform, and round alike on all.
#[inline(always)]
fn dot(a: &[f64], b: &[f64]) -> f64 {
    let (pairs_of_a, last_of_a) = a.as_chunks::<2>();
    let (pairs_of_b, last_of_b) = b.as_chunks::<2>();
    let mut sums = [0.0; 2];
    for (a, b) in pairs_of_a.iter().zip(pairs_of_b) {
        sums = [sums[0] + a[0] * b[0], sums[1] + a[1] * b[1]];
    }
    if let ([a], [b]) = (last_of_a, last_of_b) {
        sums[0] += a * b;
    }
    sums[0] + sums[1]
}
