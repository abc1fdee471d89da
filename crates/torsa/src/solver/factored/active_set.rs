//! Finding which rows are at their bounds, by a semi-smooth Newton method (Alart and Curnier 1991).
//!
//! A row's trial impulse z is the one that would meet its law if no other row changed. The answer has λ = clamp(z) in
//! every row. Each iteration takes the clamp as linear about the last z: a row that is inside its bound follows its
//! law, and one that is outside stays at the bound. Friction that slides is μ Σ λₙ, with its load solved for at the
//! same time.
//!
//! That takes one iteration while nothing changes, and a few for most impacts. Many rows that change at once may cycle,
//! and then `smoothing.rs` takes over. The result of either method meets the locks and keeps momentum.

use std::ops::Range;

use glam::DVec3;

use super::row::{Bound, Row, Slide};
use super::system::System;
use crate::math::Dimension;

/// The fraction of its bound by which the impulse of anything that slides may be off.
pub const SLIDING_TOLERANCE: f64 = 0.02;

impl<D: Dimension> System<D> {
    /// Reads the rows' laws, and guesses which rows are at their bounds from their guessed impulses and their last
    /// speeds.
    pub fn guess_states(&mut self) {
        self.first_bounded = self.rows.len();
        let mut index = 0;
        while let Some(first) = self.rows.get_mut(index) {
            let count = first.bound.rows();
            if let Bound::None = first.bound {
                self.is_factored &= !first.set_free();
            } else {
                self.first_bounded = self.first_bounded.min(index);
                // The rows of a ball bound are weighted alike, so that it favours no axis.
                let rows = &mut self.rows[index..index + count];
                let (stiffness, inverse_mass) =
                    rows[1..].iter().fold((rows[0].stiffness, rows[0].inverse_mass), |sum, row| {
                        (sum.0.min(row.stiffness), sum.1.max(row.inverse_mass))
                    });
                let give = (1.0 + stiffness * inverse_mass).recip();
                rows.iter_mut().for_each(|row| (row.stiffness, row.state.give) = (stiffness, give));
                rows.iter_mut().for_each(|row| row.state.speed = row.speed.into());
            }
            index += count;
        }
        self.are_locks_factored = false;
        self.switch_rows();
        if let Some(product) = self.last_smoothing {
            self.round_laws(product);
        }
    }

    /// Whether every impulse is near enough to its clamped trial.
    pub(super) fn meets_bounds(&self) -> bool {
        self.rows.iter().enumerate().skip(self.first_bounded).all(|(index, row)| match row.bound {
            Bound::None | Bound::Shared => true,
            Bound::Between(low, high) => row.is_negligible(row.impulse - row.trial().max(low).min(high)),
            Bound::Ball { .. } | Bound::Friction { .. } => {
                let (rows, radius) = (index..index + row.bound.rows(), self.radius(index));
                let (trial, impulse) =
                    (self.vector(rows.clone(), Row::trial), self.vector(rows.clone(), |row| row.impulse));
                let slides = trial.length_squared() > radius * radius;
                let allowed = if radius == 0.0 { DVec3::ZERO } else { trial.clamp_length_max(radius) };
                let miss = (allowed - impulse).length();
                slides && miss <= SLIDING_TOLERANCE * radius
                    || self.rows[rows].iter().all(|row| row.is_negligible(miss))
            }
        })
    }

    /// Gives each row the linear law that its trial impulse calls for.
    pub(super) fn switch_rows(&mut self) {
        for index in self.first_bounded..self.rows.len() {
            let row = &mut self.rows[index];
            let has_changed = match row.bound {
                Bound::None | Bound::Shared => false,
                Bound::Between(low, high) => {
                    // A row that is just at its bound counts as inside it, so that a load passes down a stack in one
                    // iteration.
                    let (trial, slack) = (row.trial(), row.weight() * f64::from(row.tolerance));
                    match () {
                        () if trial + slack <= low || low == high => row.saturate(low),
                        () if trial - slack >= high => row.saturate(high),
                        () => row.set_free(),
                    }
                }
                Bound::Ball { rows, .. } | Bound::Friction { rows, .. } => {
                    self.switch_ball(index..index + usize::from(rows))
                }
            };
            self.is_factored &= !has_changed;
        }
    }

    /// Gives the rows of a ball bound their linear law. Returns whether that changes the matrix.
    #[inline]
    fn switch_ball(&mut self, rows: Range<usize>) -> bool {
        let (normals, coefficient) = self.rows[rows.start].bound.normals();
        let follows_load = self.rows[normals].iter().any(|row| row.state.slope > 0.0);
        let radius = self.radius(rows.start);
        if radius == 0.0 && !follows_load {
            return self.rows[rows].iter_mut().fold(false, |any, row| row.saturate(0.0) | any);
        }
        let (first, trial) = (&self.rows[rows.start], self.vector(rows.clone(), Row::trial));
        let length = trial.length();
        // A contact that has no load yet is about to be given one.
        if length <= if radius > 0.0 { radius } else { first.weight() * f64::from(first.tolerance) } {
            return self.rows[rows].iter_mut().fold(false, |any, row| row.set_free() | any);
        }
        // Across its direction, a sliding ball is as stiff as its radius over its speed.
        let held = radius * first.state.give;
        let across = if rows.len() > 1 { held / (length - radius + held) } else { 0.0 };
        let direction = if rows.len() > 1 { trial / length } else { DVec3::X * trial.x.signum() };
        let (load_ratio, magnitude) = if follows_load { (coefficient, 0.0) } else { (0.0, radius) };
        self.slide(rows, direction, [magnitude, across, 0.0], load_ratio)
    }

    /// Gives a ball bound a linear law: `magnitude` along `direction`, plus `load_ratio` times its load, plus the
    /// fractions `across` and `along` of what its rows' own laws give across that direction and along it. Returns
    /// whether that changes the matrix.
    #[inline]
    pub(super) fn slide(
        &mut self,
        rows: Range<usize>,
        direction: DVec3,
        [magnitude, across, along]: [f64; 3],
        load_ratio: f64,
    ) -> bool {
        let preload = self.vector(rows.clone(), |row| row.preload);
        let base = preload * across + direction * (magnitude + preload.dot(direction) * (along - across));
        let mut has_changed = false;
        for (axis, row) in self.rows[rows].iter_mut().take(3).enumerate() {
            let (slope, extra_slope) = (row.stiffness * across, row.stiffness * (along - across));
            let slide = Some(Slide { direction: direction[axis], extra_slope, load_ratio });
            let is_in_matrix = slope != 0.0 || extra_slope != 0.0 || load_ratio != 0.0;
            has_changed |= row.state.slope != slope || row.state.slide != slide.filter(|_| is_in_matrix);
            (row.state.base, row.state.slope, row.state.slide) = (base[axis], slope, slide.filter(|_| is_in_matrix));
        }
        has_changed
    }

    #[inline(always)]
    pub(super) fn vector(&self, rows: Range<usize>, component: impl Fn(&Row<D>) -> f64) -> DVec3 {
        match &self.rows[rows] {
            [x] => DVec3::new(component(x), 0.0, 0.0),
            [x, y] => DVec3::new(component(x), component(y), 0.0),
            [x, y, z] => DVec3::new(component(x), component(y), component(z)),
            _ => DVec3::ZERO,
        }
    }

    /// The radius of the ball bound that starts at a row.
    #[inline(always)]
    pub(super) fn radius(&self, first: usize) -> f64 {
        if let Bound::Ball { radius, .. } = self.rows[first].bound {
            return radius;
        }
        let (normals, coefficient) = self.rows[first].bound.normals();
        coefficient * self.rows[normals].iter().map(|row| row.impulse.max(0.0)).sum::<f64>()
    }
}

impl<D: Dimension> Row<D> {
    /// The impulse that reduces the row's error from its law by one unit of speed, in kg or kg m².
    #[inline(always)]
    pub(super) fn weight(&self) -> f64 {
        self.stiffness * self.state.give
    }

    #[inline(always)]
    pub(super) fn trial(&self) -> f64 {
        let by_law = self.preload - self.stiffness * (self.state.speed + f64::from(self.bias));
        self.impulse + (by_law - self.impulse) * self.state.give
    }

    /// Whether a change of the row's impulse would change its own speed by too little to matter.
    #[inline(always)]
    pub(super) fn is_negligible(&self, change: f64) -> bool {
        change.abs() * self.inverse_mass <= f64::from(self.tolerance)
    }

    /// Fixes the row's impulse at this value. Returns whether that changes the matrix.
    #[inline(always)]
    pub(super) fn saturate(&mut self, impulse: f64) -> bool {
        self.state.base = impulse;
        (std::mem::replace(&mut self.state.slope, 0.0) != 0.0) | self.state.slide.take().is_some()
    }
}
