//! The impulses that satisfy all of an island's factored rows at once.
//!
//! Each row's impulse is a clamped, linear function of its speed: λ = clamp(λ₀ - ρ (J v + b)). Given which rows are at their
//! bounds, the change of velocity follows from (M + Jᵀ ρ J) Δv = Jᵀ (λ₀ - ρ (J v + b) - applied), which is factored in blocks
//! of one body. So loops and rows that repeat each other need no special care.

use std::ops::Range;

use glam::DMat3;

use super::node::Node;
use super::row::{Bound, Row, coupling};
use crate::base::tuning::REDUNDANT_FRACTION;
use crate::math::sparse::{BlockMatrix, BlockVector, Pattern, add_scaled, zero_vector};
use crate::math::wide::{Number, Real, in_lanes};
use crate::math::{Dimension, Few};

pub struct System<D: Dimension, L: Real = f32> {
    pub rows: Vec<Row<D, L>>,
    pub(super) matrix: BlockMatrix<D, L::Double>,
    pub(super) is_factored: bool,
    /// No row before this one has a bound in this solve.
    pub(super) first_bounded: usize,
    /// The bounds of the rows whose radii have been fixed for a while.
    pub(super) frictions: Vec<(usize, Bound)>,
    /// For each movable node, the change of its velocity in this solve, in coordinates in which it has unit mass.
    pub(super) changes: Vec<BlockVector<D, L::Double>>,
    zero: L,
}

impl<D: Dimension, L: Real> System<D, L> {
    pub fn new(zero: L) -> Self {
        let (matrix, frictions) = Default::default();
        Self { rows: Vec::new(), matrix, is_factored: false, first_bounded: 0, frictions, changes: Vec::new(), zero }
    }

    /// Takes up new Jacobians or masses.
    pub fn weigh(&mut self, nodes: &[Node<D, L>]) {
        self.is_factored = false;
        in_lanes!(self.zero, {
            for row in &mut self.rows {
                row.weigh(nodes);
            }
        });
    }

    /// Takes up new velocities.
    pub fn measure_speeds(&mut self, nodes: &[Node<D, L>]) {
        in_lanes!(self.zero, {
            for row in &mut self.rows {
                row.speed = L::narrowed(row.speed_at(nodes));
            }
        });
    }

    /// Takes up new laws of the rows that have no bound.
    pub fn follow_laws(&mut self) {
        in_lanes!(self.zero, {
            for row in &mut self.rows {
                if let Bound::None = row.bound {
                    self.is_factored &= !row.set_free();
                }
            }
        });
    }

    pub(super) fn note_first_speeds(&mut self, nodes: &[Node<D, L>]) {
        in_lanes!(self.zero, {
            for row in &mut self.rows {
                row.state.first_speed = row.speed_at(nodes);
            }
        });
    }

    /// Finds and applies the impulses of rows that have no bounds, where `mask` holds.
    pub fn solve_unbounded(&mut self, nodes: &mut [Node<D, L>], pattern: &Pattern, mask: L) {
        self.note_first_speeds(nodes);
        self.solve_linear(pattern);
        self.accelerate(nodes, mask);
    }

    /// Gives the nodes their changes of velocity where `mask` holds, and elsewhere takes the new impulses back.
    pub(super) fn accelerate(&mut self, nodes: &mut [Node<D, L>], mask: L) {
        in_lanes!(self.zero, {
            self.keep_impulses(mask);
            for (node, change) in nodes.iter_mut().zip(&self.changes) {
                node.accelerate(change, mask);
            }
        });
    }

    #[inline(always)]
    fn keep_impulses(&mut self, mask: L) {
        for row in &mut self.rows {
            row.impulse = mask.widened().select(row.impulse, row.applied);
            row.applied = row.impulse;
        }
    }

    /// Leaves the locks the least impulses that do the same to the nodes, where `mask` holds. In a loop, the rounding of
    /// positions would otherwise set them against each other with many times their load.
    pub fn remove_self_stress(&mut self, pattern: &Pattern, mask: L) {
        // Any other row in the matrix would take a part of the locks' load, which would then be lost.
        let has_only_locks =
            self.rows.iter().all(|row| row.is_lock || !row.state.slope.any() && row.state.slide.is_none());
        self.is_factored &= has_only_locks;
        self.factor(pattern, true);
        self.is_factored = has_only_locks;
        in_lanes!(self.zero, {
            self.clear_changes(pattern);
            for row in self.rows.iter().filter(|row| row.is_lock) {
                row.push(row.impulse, &mut self.changes);
            }
            self.matrix.solve(pattern, &mut self.changes);
            for row in self.rows.iter_mut().filter(|row| row.is_lock) {
                row.impulse = row.stiffness * row.gained(&self.changes);
            }
            self.keep_impulses(mask);
        });
    }

    #[inline(always)]
    fn clear_changes(&mut self, pattern: &Pattern) {
        self.changes.clear();
        self.changes.resize(pattern.nodes(), Few::all(self.zero.widened()));
    }

    fn factor(&mut self, pattern: &Pattern, takes_only_locks: bool) {
        if std::mem::replace(&mut self.is_factored, true) {
            return;
        }
        in_lanes!(self.zero, {
            let unit_mass = self.zero.filled(1.0).widened();
            self.matrix.reset(pattern, unit_mass);
            let mut has_slides = false;
            for row in self.rows.iter().filter(|row| row.is_lock || !takes_only_locks) {
                if row.state.slope.any() {
                    self.matrix.add_row(row.nodes, row.block, &row.weighted, row.state.slope);
                }
                has_slides |= row.state.slide.is_some();
            }
            if has_slides {
                self.add_slides();
            }
            self.matrix.factor(pattern, unit_mass);
        });
    }

    /// Friction that follows its load makes the matrix asymmetric.
    #[inline(never)]
    fn add_slides(&mut self) {
        let nil = self.zero.widened();
        for follows_load in [false, true] {
            for (index, first) in self.rows.iter().enumerate().filter(|(_, row)| !matches!(row.bound, Bound::Shared)) {
                let Some(slide) = first.state.slide.filter(|it| (it.load_ratio != 0.0) == follows_load) else {
                    continue;
                };
                let (mut along, mut cause) = ([Few::all(nil); 2], [Few::all(nil); 2]);
                for row in &self.rows[index..index + first.bound.rows()] {
                    add_rows::<D, _>(&mut along, &row.weighted, nil.filled(row.direction()));
                }
                if !follows_load {
                    if slide.extra_slope != 0.0 {
                        self.matrix.add_row(first.nodes, first.block, &along, nil.filled(slide.extra_slope));
                    }
                    continue;
                }
                add_rows::<D, _>(&mut cause, &along, nil.filled(slide.extra_slope));
                for row in &self.rows[first.bound.normals().0] {
                    add_rows::<D, _>(&mut cause, &row.weighted, row.state.slope * nil.filled(slide.load_ratio));
                }
                self.matrix.add_product(first.nodes, first.block, &along, &cause);
            }
        }
    }

    /// Finds the impulses, and the changes of velocity, with each row in the state that it has.
    pub(super) fn solve_linear(&mut self, pattern: &Pattern) {
        self.factor(pattern, false);
        in_lanes!(self.zero, {
            self.clear_changes(pattern);
            self.find_impulses::<false>();
            self.matrix.solve(pattern, &mut self.changes);
            self.find_impulses::<true>();
        });
    }

    /// By each row's linear law. Before the solve they are summed in the changes, and after it they follow from those.
    #[inline(always)]
    fn find_impulses<const IS_SOLVED: bool>(&mut self) {
        let (rows, changes, mut index) = (&mut self.rows[..], &mut self.changes[..], 0);
        while let Some(row) = rows.get_mut(index) {
            let Some(slide) = row.state.slide else {
                row.follow_speed::<IS_SOLVED>(changes);
                if !IS_SOLVED {
                    row.push_change(changes);
                }
                index += 1;
                continue;
            };
            let (ball, mut along) = (index..index + row.bound.rows(), self.zero.widened());
            for normal in row.bound.normals().0 {
                along += rows[normal].impulse * along.filled(slide.load_ratio);
            }
            index = ball.end;
            for row in &mut rows[ball.clone()] {
                along -= row.follow_speed::<IS_SOLVED>(changes) * along.filled(row.direction() * slide.extra_slope);
            }
            for row in &mut rows[ball] {
                row.impulse += along * along.filled(row.direction());
                if !IS_SOLVED {
                    row.push_change(changes);
                }
            }
        }
    }
}

#[inline(always)]
fn add_rows<D: Dimension, N: Number>(sum: &mut [BlockVector<D, N>; 2], term: &[BlockVector<D, N>; 2], factor: N) {
    for side in 0..2 {
        add_scaled::<D, N>(&mut sum[side], &term[side], factor);
    }
}

impl<D: Dimension, L: Real> Row<D, L> {
    /// Takes the impulse that its linear law gives. Returns its speed plus its bias.
    #[inline(always)]
    fn follow_speed<const IS_SOLVED: bool>(&mut self, changes: &[BlockVector<D, L::Double>]) -> L::Double {
        let mut speed = self.state.first_speed;
        if IS_SOLVED {
            speed += self.gained(changes);
            (self.speed, self.state.speed) = (L::narrowed(speed), speed);
        }
        let error = speed + self.bias.widened();
        self.impulse = self.state.base - self.state.slope * error;
        error
    }

    #[inline(always)]
    fn push_change(&self, changes: &mut [BlockVector<D, L::Double>]) {
        if (self.impulse - self.applied).magnitude().any() {
            self.push(self.impulse - self.applied, changes);
        }
    }

    #[inline(always)]
    fn direction(&self) -> f64 {
        self.state.slide.map_or(0.0, |slide| slide.direction)
    }
}

impl<D: Dimension> System<D> {
    /// Applies the impulses as they are.
    pub fn apply(&mut self, nodes: &mut [Node<D>], pattern: &Pattern) {
        self.sum_impulses(pattern, |row| row.impulse - row.applied);
        self.accelerate(nodes, 1.0);
        self.measure_speeds(nodes);
    }

    #[inline(always)]
    pub(super) fn sum_impulses(&mut self, pattern: &Pattern, mut impulse_of: impl FnMut(&Row<D>) -> f64) {
        self.clear_changes(pattern);
        self.rows.iter().for_each(|row| row.push(impulse_of(row), &mut self.changes));
    }

    /// The couplings of up to three rows while `locks` hold. All are between the same two nodes.
    pub fn inverse_mass_within(&self, rows: Range<usize>, locks: Range<usize>) -> DMat3 {
        let mut basis = arrayvec::ArrayVec::<([BlockVector<D>; 2], f64), 6>::new();
        let reduce = |basis: &[([BlockVector<D>; 2], f64)], row: &Row<D>| {
            let mut jacobian = row.weighted;
            for (lock, inverse_mass) in basis {
                let ratio = coupling::<D, _>(&jacobian, lock) / inverse_mass;
                add_rows::<D, _>(&mut jacobian, lock, -ratio);
            }
            jacobian
        };
        for lock in &self.rows[locks] {
            let jacobian = reduce(&basis, lock);
            let inverse_mass = coupling::<D, _>(&jacobian, &jacobian);
            if inverse_mass > f64::from(REDUNDANT_FRACTION) * lock.inverse_mass {
                basis.push((jacobian, inverse_mass));
            }
        }
        let mut reduced = [[zero_vector::<D>(); 2]; 3];
        self.rows[rows].iter().zip(&mut reduced).for_each(|(row, jacobian)| *jacobian = reduce(&basis, row));
        DMat3::from_cols_array_2d(&reduced.map(|a| reduced.map(|b| coupling::<D, _>(&a, &b))))
    }
}
