//! The impulses that satisfy all of an island's factored rows at once.
//!
//! Each row's impulse is a clamped, linear function of its speed: λ = clamp(λ₀ - ρ (J v + b)). Given which rows are at
//! their bounds, the change of velocity follows from (M + Jᵀ ρ J) Δv = Jᵀ (λ₀ - ρ (J v + b) - applied), which is
//! factored in blocks of one body. So loops and redundant rows need no special care.

use std::ops::Range;

use glam::DMat3;

use super::node::Node;
use super::row::{Bound, Row, Stage, coupling};
use super::search::Search;
use crate::base::SimdWidth;
use crate::base::tuning::REDUNDANT_FRACTION;
use crate::math::sparse::{
    AllLanes, BlockMatrix, BlockVector, Entries, Pattern, Strip, StripJob, Target, add_scaled, dispatch, zero_vector,
};
use crate::math::wide::{Entry, Number, Real, in_lanes};
use crate::math::{Dimension, Few};

pub struct System<D: Dimension, L: Real = f32> {
    pub rows: Vec<Row<D, L>>,
    pub(super) matrix: BlockMatrix<D, L::Double>,
    pub(super) is_factored: bool,
    /// The matrix of the locks alone, for a set that has a loop and other rows too.
    lock_matrix: BlockMatrix<D, L::Double>,
    pub(super) are_locks_factored: bool,
    /// The τ that the last search ended with, in J, if it was smoothed and the next is to go on from there.
    pub(super) last_smoothing: Option<f64>,
    /// Whether the forces act in the current stage.
    is_steady: bool,
    /// No row before this one has a bound in this solve.
    pub(super) first_bounded: usize,
    pub(super) search: Search,
    /// The original bounds of the friction rows whose radii are fixed for a while.
    pub(super) frictions: Vec<(usize, Bound)>,
    /// For each movable node, the change of its velocity in this solve, in coordinates in which it has unit mass.
    pub(super) changes: Vec<BlockVector<D, L::Double>>,
    /// The kinetic energy that the impulses of locks and cones have added since this was last cleared, in J.
    pub(super) lock_work: L,
    zero: L,
}

impl<D: Dimension, L: Real> System<D, L> {
    pub fn new(zero: L) -> Self {
        let (matrix, lock_matrix, frictions) = Default::default();
        Self {
            rows: Vec::new(),
            matrix,
            is_factored: false,
            lock_matrix,
            are_locks_factored: false,
            last_smoothing: None,
            is_steady: false,
            first_bounded: 0,
            search: Search::Settled,
            frictions,
            changes: Vec::new(),
            lock_work: zero,
            zero,
        }
    }

    /// Empties the system for another set.
    pub fn clear(&mut self) {
        self.rows.clear();
        self.last_smoothing = None;
    }

    /// Updates the rows for new Jacobians or masses.
    pub fn weigh(&mut self, nodes: &[Node<D, L>]) {
        (self.is_factored, self.are_locks_factored) = (false, false);
        in_lanes!(self.zero, {
            for row in &mut self.rows {
                row.weigh(nodes);
            }
        });
    }

    /// Updates the rows' speeds from the nodes' velocities.
    pub fn measure_speeds(&mut self, nodes: &[Node<D, L>]) {
        in_lanes!(self.zero, {
            for row in &mut self.rows {
                row.speed = L::narrowed(row.speed_at(nodes));
            }
        });
    }

    /// Updates the linear laws of the rows that have no bound, after their laws have changed.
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

    /// Gives the nodes their changes of velocity where `mask` holds, and elsewhere takes the new impulses back.
    pub(super) fn accelerate(&mut self, nodes: &mut [Node<D, L>], mask: L) {
        in_lanes!(self.zero, {
            self.keep_impulses(mask);
            for (node, change) in nodes.iter_mut().zip(&self.changes) {
                node.accelerate(change, mask);
            }
        });
    }

    /// Counts the work of the impulses that a solve has found, where `mask` holds, before they are applied.
    pub(super) fn count_lock_work(&mut self, mask: L) {
        in_lanes!(self.zero, {
            let mut twice_work = self.zero.widened();
            for row in self.rows.iter().filter(|row| row.is_lock || row.is_cone) {
                twice_work += (row.impulse - row.applied) * (row.state.first_speed + row.state.speed);
            }
            self.lock_work += mask.select(L::narrowed(twice_work) * 0.5, mask);
        });
    }

    #[inline(always)]
    pub(super) fn keep_impulses(&mut self, mask: L) {
        for row in &mut self.rows {
            row.impulse = mask.widened().select(row.impulse, row.applied);
            row.applied = row.impulse;
        }
    }

    /// Leaves the locks the least impulses that do the same to the nodes, where `mask` holds. In a loop, the rounding
    /// of positions would otherwise set them against each other with many times their load. `has_others` says whether
    /// the last solve had rows from outside this system.
    pub fn remove_self_stress(&mut self, pattern: &Pattern, mask: L, has_others: bool) {
        // Any other row in the matrix would take a part of the locks' load, which would then be lost.
        let is_idle = |row: &Row<D, L>| !row.state.slope.any() && row.state.slide.is_none();
        let has_only_locks = self.is_factored && !has_others && self.rows.iter().all(|row| row.is_lock || is_idle(row));
        if !has_only_locks && !std::mem::replace(&mut self.are_locks_factored, true) {
            in_lanes!(self.zero, {
                let unit_mass = self.zero.splat(1.0).widened();
                let strip = Entries::new(unit_mass);
                self.lock_matrix.reset(strip, pattern, unit_mass);
                for row in self.rows.iter().filter(|row| row.is_lock && row.state.slope.any()) {
                    self.lock_matrix.add_row(AllLanes(strip), (row.nodes, row.block), &row.weighted, row.state.slope);
                }
                self.lock_matrix.factor(strip, pattern, unit_mass);
            });
        }
        in_lanes!(self.zero, {
            self.clear_changes(pattern);
            for row in self.rows.iter().filter(|row| row.is_lock) {
                row.push(row.impulse, &mut self.changes);
            }
            if has_only_locks { &self.matrix } else { &self.lock_matrix }.solve(pattern, &mut self.changes);
            for row in self.rows.iter_mut().filter(|row| row.is_lock) {
                row.impulse = row.stiffness * row.gained(&self.changes);
            }
            self.keep_impulses(mask);
        });
    }

    #[inline(always)]
    pub(super) fn clear_changes(&mut self, pattern: &Pattern) {
        self.changes.clear();
        self.changes.resize(pattern.nodes(), Few::all(self.zero.widened()));
    }

    /// Builds and factors the matrix, unless it is up to date. `add_others` may add rows from outside this system.
    pub(super) fn factor(
        &mut self,
        strip: impl Strip<D, L::Double>,
        pattern: &Pattern,
        add_others: impl FnOnce(&mut BlockMatrix<D, L::Double>),
    ) {
        if std::mem::replace(&mut self.is_factored, true) {
            return;
        }
        strip.vectorize(
            #[inline(always)]
            || {
                let unit_mass = self.zero.splat(1.0).widened();
                self.matrix.reset(strip, pattern, unit_mass);
                if const { L::COUNT == 1 } {
                    add_laws(&self.rows, &mut self.matrix, AllLanes(strip));
                } else {
                    add_laws_in_lanes(&self.rows, &mut self.matrix);
                }
                add_others(&mut self.matrix);
                self.matrix.factor(strip, pattern, unit_mass);
            },
        );
    }

    /// Sums the impulses that the rows would give if no speed changed. Rows from outside may add to that sum.
    #[inline]
    pub(super) fn begin_linear(&mut self, pattern: &Pattern) {
        in_lanes!(self.zero, {
            self.clear_changes(pattern);
            self.find_impulses::<false>();
        });
    }

    /// Once the matrix has been factored, finds the changes of velocity from that sum, and the impulses from those.
    #[inline]
    pub(super) fn end_linear(&mut self, pattern: &Pattern) {
        in_lanes!(self.zero, {
            self.matrix.solve(pattern, &mut self.changes);
            self.find_impulses::<true>();
        });
    }

    /// Sets each row's guess for a stage.
    pub(super) fn guess_impulses(&mut self, stage: Stage) {
        // A bounce or a recovery has little in common with the solve before it, or with the one after.
        let is_steady = stage.span() > 0.0;
        if !(std::mem::replace(&mut self.is_steady, is_steady) && is_steady) {
            self.last_smoothing = None;
        }
        in_lanes!(self.zero, {
            for row in &mut self.rows {
                row.applied = if let Stage::Settle { .. } = stage { row.applied } else { self.zero.widened() };
                row.impulse = (row.force * stage.span()).widened();
            }
        });
    }

    /// Stores the impulses that were found for a stage as the rows' forces.
    pub(super) fn note_forces(&mut self, stage: Stage) {
        in_lanes!(self.zero, {
            for row in &mut self.rows {
                let mut impulse = row.impulse;
                if let Bound::Between(low, high) = row.bound {
                    impulse = impulse.max(impulse.splat(low)).min(impulse.splat(high));
                }
                row.force = L::narrowed(impulse) / self.zero.splat(stage.span());
            }
        });
    }

    /// Drops the forces of a lane whose numbers are no longer finite, or which `may_be_sound` leaves out. Returns the
    /// mask of the others.
    pub(super) fn forget_runaways(&mut self, may_be_sound: L) -> L {
        in_lanes!(self.zero, {
            let mut zero_or_nan = self.zero;
            for row in &self.rows {
                zero_or_nan += row.force * 0.0;
            }
            let is_sound = zero_or_nan.is_below(may_be_sound);
            for row in &mut self.rows {
                // Whether a kernel skipped a zero depends on the other lanes, so -0 is turned into 0.
                row.force = is_sound.select(row.force + 0.0, self.zero);
            }
            is_sound
        })
    }

    /// Finds the impulses by each row's linear law. Before the solve they are summed into `changes`, and after it they
    /// follow from `changes`.
    #[inline(always)]
    pub(super) fn find_impulses<const IS_SOLVED: bool>(&mut self) {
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
                along += rows[normal].impulse * along.splat(slide.load_ratio);
            }
            index = ball.end;
            for row in &mut rows[ball.clone()] {
                along -= row.follow_speed::<IS_SOLVED>(changes) * along.splat(row.direction() * slide.extra_slope);
            }
            for row in &mut rows[ball] {
                row.impulse += along * along.splat(row.direction());
                if !IS_SOLVED {
                    row.push_change(changes);
                }
            }
        }
    }
}

/// Adds the slopes of the rows' linear laws to a matrix.
#[inline(always)]
pub(super) fn add_laws<D: Dimension, L: Real, N: Entry>(
    rows: &[Row<D, L>],
    matrix: &mut BlockMatrix<D, N>,
    target: impl Target<D, N, Term = L::Double>,
) {
    let mut has_slides = false;
    for row in rows {
        if row.state.slope.any() {
            matrix.add_row(target, (row.nodes, row.block), &row.weighted, row.state.slope);
        }
        has_slides |= row.state.slide.is_some();
    }
    if has_slides {
        add_slides(rows, matrix, target);
    }
}

/// Like [`add_laws`], for rows in lanes, which have no bounds. The locks that hold two anchors together are added at
/// once.
#[inline(always)]
fn add_laws_in_lanes<D: Dimension, L: Real>(mut rows: &[Row<D, L>], matrix: &mut BlockMatrix<D, L::Double>) {
    while let [first, rest @ ..] = rows {
        let (place, joins) = ((first.nodes, first.block), |row: &Row<D, L>| row.nodes == first.nodes && row.is_lock);
        rows = match rest {
            _ if !first.state.slope.any() => rest,
            [second, third, rest @ ..] if D::AXES == 3 && joins(second) && joins(third) => {
                let slopes = [first.state.slope, second.state.slope, third.state.slope];
                matrix.add_rows(place, [&first.weighted, &second.weighted, &third.weighted], &slopes);
                rest
            }
            [second, rest @ ..] if joins(second) => {
                matrix.add_rows(place, [&first.weighted, &second.weighted], &[first.state.slope, second.state.slope]);
                rest
            }
            _ => {
                matrix.add_rows(place, [&first.weighted], &[first.state.slope]);
                rest
            }
        };
    }
}

/// Adds the terms of sliding ball bounds to a matrix. Friction that follows its load makes the matrix asymmetric.
#[inline(always)]
fn add_slides<D: Dimension, L: Real, N: Entry>(
    rows: &[Row<D, L>],
    matrix: &mut BlockMatrix<D, N>,
    target: impl Target<D, N, Term = L::Double>,
) {
    for follows_load in [false, true] {
        for (index, first) in rows.iter().enumerate().filter(|(_, row)| !matches!(row.bound, Bound::Shared)) {
            let Some(slide) = first.state.slide.filter(|it| (it.load_ratio != 0.0) == follows_load) else { continue };
            let (place, nil) = ((first.nodes, first.block), first.impulse.zero());
            let (mut along, mut cause) = ([Few::all(nil); 2], [Few::all(nil); 2]);
            for row in &rows[index..index + first.bound.rows()] {
                add_rows::<D, _>(&mut along, &row.weighted, nil.splat(row.direction()));
            }
            if !follows_load {
                if slide.extra_slope != 0.0 {
                    matrix.add_row(target, place, &along, nil.splat(slide.extra_slope));
                }
                continue;
            }
            add_rows::<D, _>(&mut cause, &along, nil.splat(slide.extra_slope));
            for row in &rows[first.bound.normals().0] {
                add_rows::<D, _>(&mut cause, &row.weighted, row.state.slope * nil.splat(slide.load_ratio));
            }
            matrix.add_product(target, place, [&along, &cause]);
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
    /// Sets the impulse that the row's linear law gives. Returns the row's speed plus its bias.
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

struct FactorJob<'a, D: Dimension>(&'a mut System<D>, &'a Pattern);

impl<D: Dimension> StripJob<D> for FactorJob<'_, D> {
    fn run(self, strip: impl Strip<D, f64>) {
        self.0.factor(strip, self.1, |_| {});
    }
}

impl<D: Dimension> System<D> {
    /// Finds the impulses, and the changes of velocity, with each row in the state that it has.
    pub(super) fn solve_linear(&mut self, pattern: &Pattern, width: SimdWidth) {
        if !self.is_factored {
            dispatch(width, FactorJob(self, pattern));
        }
        self.begin_linear(pattern);
        self.end_linear(pattern);
    }

    /// Applies the impulses as they are.
    pub fn apply(&mut self, nodes: &mut [Node<D>], pattern: &Pattern) {
        self.clear_changes(pattern);
        self.rows.iter().for_each(|row| row.push(row.impulse - row.applied, &mut self.changes));
        self.accelerate(nodes, 1.0);
        self.measure_speeds(nodes);
    }

    /// The inverse mass matrix of up to three rows while `locks` hold. All the rows are between the same two nodes.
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
