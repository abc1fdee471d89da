//! Finding which rows are at their bounds.
//!
//! The rows that a linear solve shows to have been wrongly taken to be at a bound, or off it, are switched, and it is solved
//! again: a semi-smooth Newton method (Hintermüller, Ito and Kunisch 2002).
//!
//! That takes one iteration while nothing changes, and a few for most blows. Where it goes round in circles, `interior.rs`
//! takes over. Whatever either ends with meets the locks and keeps momentum.

use std::ops::Range;

use glam::DVec3;

use super::node::Node;
use super::row::{Bound, Row};
use super::system::System;
use crate::math::Dimension;
use crate::math::sparse::Pattern;

/// After so many, the active set is given up.
const MAX_ITERATIONS: u32 = 6;
/// In tolerances. A one-sided row that opens slower than this takes hold with any that closes, so that a load passes down
/// a stack in one iteration.
const NEARLY_CLOSED: f64 = 500.0;
/// The fraction of its radius by which the impulse of a sliding ball may be off. Friction follows its load one iteration behind,
/// which may converge slowly, so this doubles in each iteration after the second.
const SLIDING_TOLERANCE: f64 = 0.01;
/// The fraction of a rigid row's stiffness that weighs its speed against its impulse in telling which way it slides.
const SLIDING_WEIGHT: f64 = 1e-3;

impl<D: Dimension> System<D> {
    /// Guesses which rows are at their bounds, from their guessed impulses and their last speeds.
    pub fn guess_states(&mut self) {
        let mut index = 0;
        self.first_bounded = self.rows.len();
        while let Some(row) = self.rows.get_mut(index) {
            let count = row.bound.rows();
            row.state.was_released = false;
            if !matches!(row.bound, Bound::None) {
                self.first_bounded = self.first_bounded.min(index);
            }
            match row.bound {
                Bound::None | Bound::Shared => self.is_factored &= !row.set_free(),
                Bound::Between(low, high) => {
                    let wanted = row.preload - row.stiffness * f64::from(row.speed + row.bias);
                    let slack = row.stiffness * f64::from(row.tolerance);
                    let is_low = row.impulse <= low && wanted + slack <= low;
                    let is_high = row.impulse >= high && wanted - slack >= high;
                    self.is_factored &= !match () {
                        () if is_low || low == high => row.saturate(low),
                        () if is_high => row.saturate(high),
                        () => row.set_free(),
                    };
                }
                Bound::Ball { .. } | Bound::Friction { .. } => {
                    let rows = index..index + count;
                    let (radius, trial) = (self.radius(index), self.trial(rows.clone()));
                    let is_still = self.vector(rows.clone(), |row| (row.speed + row.bias).into()).length()
                        <= self.rows[index].tolerance.into();
                    // A contact that has no load yet is about to be given one, if it is closed.
                    let is_closing =
                        radius == 0.0 && is_still && self.normals(index).any(|row| !row.state.is_saturated);
                    if trial.length() < radius || is_closing {
                        self.stick(rows);
                    } else {
                        self.slide(rows, radius, trial);
                    }
                }
            }
            index += count;
        }
    }

    /// Finds the impulses, and applies them. After each iteration `revise` may change rows that have no bound, and then
    /// returns `true`.
    pub fn solve(&mut self, nodes: &mut [Node<D>], pattern: &Pattern, mut revise: impl FnMut(&mut [Row<D>]) -> bool) {
        self.note_first_speeds(nodes);
        let is_settled = (0..MAX_ITERATIONS).any(|iteration| {
            self.solve_linear(pattern);
            let is_revised = revise(&mut self.rows);
            if is_revised {
                self.follow_laws();
            }
            !(is_revised | self.switch_rows(SLIDING_TOLERANCE * f64::from(1 << iteration.saturating_sub(1))))
        });
        if !is_settled {
            let mut interior = std::mem::take(&mut self.interior);
            interior.solve(self, pattern, &mut revise);
            self.interior = interior;
        }
        self.accelerate(nodes, 1.0);
    }

    /// Switches the rows that the last iteration shows to be in the wrong state, and returns whether there were any.
    fn switch_rows(&mut self, sliding_tolerance: f64) -> bool {
        let mut has_changed = false;
        for row in self.rows[self.first_bounded..].iter_mut().filter(|row| !row.state.is_saturated) {
            let Bound::Between(low, high) = row.bound else { continue };
            if row.matters(row.impulse - row.impulse.max(low).min(high)) {
                row.state.was_released = true;
                has_changed |= row.saturate(row.impulse.max(low).min(high));
            }
        }
        self.is_factored &= !has_changed;
        has_changed |= self.close_rows();
        for index in self.first_bounded..self.rows.len() {
            if let Bound::Ball { rows, .. } | Bound::Friction { rows, .. } = self.rows[index].bound {
                has_changed |= self.switch_ball(index..index + usize::from(rows), sliding_tolerance);
            }
        }
        has_changed
    }

    /// Frees the rows that are held at a bound which their laws would have them leave, and returns whether there were any.
    fn close_rows(&mut self) -> bool {
        let (rows, mut has_closed) = (&mut self.rows[self.first_bounded..], false);
        for row in rows.iter_mut().filter(|row| row.state.is_saturated) {
            has_closed |= row.intrusion() > f64::from(row.tolerance) && row.set_free();
        }
        for row in rows.iter_mut().filter(|row| has_closed && row.state.is_saturated && !row.state.was_released) {
            if row.intrusion() > -NEARLY_CLOSED * f64::from(row.tolerance) {
                row.set_free();
            }
        }
        self.is_factored &= !has_closed;
        has_closed
    }

    fn switch_ball(&mut self, rows: Range<usize>, sliding_tolerance: f64) -> bool {
        let (radius, trial) = (self.radius(rows.start), self.trial(rows.clone()));
        let impulse = self.vector(rows.clone(), |row| row.impulse);
        let first = &self.rows[rows.start];
        if !first.state.is_saturated {
            let slips = first.matters((impulse.length() - radius).max(0.0));
            if slips {
                self.slide(rows, radius, impulse);
            }
            return slips;
        }
        // An impulse that drives its own sliding has overshot a stop.
        let error = self.vector(rows.clone(), |row| (row.speed + row.bias).into());
        let direction = self.vector(rows.clone(), |row| row.state.direction);
        let allowed = trial.clamp_length_max(radius);
        let miss = (allowed - impulse).length();
        if radius > 0.0 && error.dot(direction) > first.tolerance.into() && impulse != DVec3::ZERO {
            self.stick(rows);
        } else if !first.matters(miss) || miss <= sliding_tolerance * radius {
            return false;
        } else if trial.length() < radius {
            self.stick(rows);
        } else {
            self.slide(rows, radius, trial);
        }
        true
    }

    #[inline(always)]
    fn vector(&self, rows: Range<usize>, component: impl Fn(&Row<D>) -> f64) -> DVec3 {
        let mut vector = DVec3::ZERO;
        self.rows[rows].iter().take(3).enumerate().for_each(|(axis, row)| vector[axis] = component(row));
        vector
    }

    /// The rows whose impulses bound the friction that starts at a row.
    #[inline(always)]
    fn normals(&self, first: usize) -> impl Iterator<Item = &Row<D>> {
        self.rows[self.rows[first].bound.normals().0].iter()
    }

    #[inline(always)]
    pub(super) fn radius(&self, first: usize) -> f64 {
        match self.rows[first].bound {
            Bound::Ball { radius, .. } => radius,
            Bound::Friction { coefficient, .. } => {
                let load: f64 = self.normals(first).map(|row| row.impulse).sum();
                f64::from(coefficient) * load.max(0.0)
            }
            Bound::None | Bound::Between(..) | Bound::Shared => f64::INFINITY,
        }
    }

    /// A ball's impulse, moved against its speed. It is beyond the radius if the ball slides, and points the way of its impulse.
    #[inline(always)]
    fn trial(&self, rows: Range<usize>) -> DVec3 {
        let weight = SLIDING_WEIGHT * self.rows[rows.start].stiffness;
        self.vector(rows, |row| row.impulse - weight * f64::from(row.speed + row.bias))
    }

    fn stick(&mut self, rows: Range<usize>) {
        self.rows[rows].iter_mut().for_each(|row| self.is_factored &= !row.set_free());
    }

    /// Across its direction, a sliding ball is as stiff as its radius over its speed.
    fn slide(&mut self, rows: Range<usize>, radius: f64, trial: DVec3) {
        let (length, stiffness) = (trial.length(), self.rows[rows.start].stiffness);
        let slope = (SLIDING_WEIGHT * stiffness * radius / (length - radius).max(f64::MIN_POSITIVE)).min(stiffness);
        let slope = if rows.len() > 1 { slope } else { 0.0 };
        for (axis, row) in self.rows[rows].iter_mut().enumerate() {
            let direction = if length > 0.0 { trial[axis] / length } else { 0.0 };
            self.is_factored &= slope == 0.0 && row.state.slope == 0.0;
            (row.state.base, row.state.slope) = (radius * direction, slope);
            (row.state.direction, row.state.is_saturated) = (direction, true);
        }
    }
}

impl<D: Dimension> Row<D> {
    /// Whether a change of its impulse would change its own speed by enough to matter.
    #[inline(always)]
    fn matters(&self, change: f64) -> bool {
        change.abs() * self.inverse_mass > f64::from(self.tolerance)
    }

    /// For a row that is held at one end of its range: by how much speed its law would have it inside.
    #[inline(always)]
    fn intrusion(&self) -> f64 {
        match self.bound {
            Bound::Between(low, high) if low < high && self.stiffness > 0.0 => {
                let inward = (self.preload - self.state.base) / self.stiffness - f64::from(self.speed + self.bias);
                if self.state.base == low { inward } else { -inward }
            }
            _ => f64::NEG_INFINITY,
        }
    }

    /// Has it give this impulse. Returns whether that changes the matrix.
    #[inline(always)]
    pub(super) fn saturate(&mut self, impulse: f64) -> bool {
        (self.state.base, self.state.direction, self.state.is_saturated) = (impulse, 0.0, true);
        std::mem::replace(&mut self.state.slope, 0.0) != 0.0
    }
}
