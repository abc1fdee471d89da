//! The impulses of a system whose active set will not settle, by smoothing (Chen and Harker 1993; Kanzow 1996).
//!
//! The corner of each clamp is rounded off, so that a row's room λ and its slack u have λ u = τ and not λ u = 0. Every
//! row then feels its bound coming, and Newton's method converges however many change their state. τ shrinks as fast as
//! the rows follow.
//!
//! What has cycled once mostly does so again. So the next search of the step first tries the rounded laws at the τ that
//! this one ended with, which takes one linear solve.
//!
//! Friction that feeds its own load can lead Newton's method astray (Painlevé 1895). Once a step has stalled, each ball
//! bound takes its radius from the load of the iteration before. From half way through the iterations it keeps the
//! radius that it has come to, which makes the problem convex. Such friction is too strong or too weak for its load,
//! but it does no work.

use std::ops::Range;

use glam::DVec3;

use super::active_set::SLIDING_TOLERANCE;
use super::row::{Bound, Row};
use super::search::Search;
use super::system::System;
use crate::math::Dimension;

/// Bounds the cost of one search.
const MAX_SMOOTH_ITERATIONS: u32 = 40;
/// The smallest fraction of itself that τ shrinks to in an iteration.
const SHRINK_FRACTION: f64 = 0.1;
/// After a step that stalls, τ is at least this fraction of the miss. Far from sharper corners, Newton's method would
/// leap from one side of them to the other for ever.
const STALLED_FRACTION: f64 = 1e-3;
/// A step that leaves the rows further from their laws is halved up to this many times.
const MAX_HALVINGS: u32 = 3;

/// How far smoothing has come.
#[derive(Clone, Copy)]
pub struct Smoothing {
    iteration: u32,
    has_stalled: bool,
    /// Whether τ has just been shrunk as far as it may be.
    has_shrunk: bool,
    /// The product τ, and the mean miss before this iteration, both in J.
    product: f64,
    last_miss: f64,
}

/// Returns max(x, 0) and max(-x, 0), rounded off so that their product is `product`.
#[inline(always)]
fn ramps(x: f64, product: f64) -> [f64; 2] {
    /// Keeps both ramps positive, and the products of their inverses finite.
    const LEAST_PRODUCT: f64 = 1e-200;
    let product = product + LEAST_PRODUCT;
    let greater = 0.5 * (x.abs() + (x * x + 4.0 * product).sqrt());
    if x > 0.0 { [greater, product / greater] } else { [product / greater, greater] }
}

/// A ball's trial impulse, and what the rounded clamp makes of it.
struct RoundedBall {
    trial: DVec3,
    length: f64,
    radius: f64,
    /// How far the trial is outside the radius, and inside it.
    ramps: [f64; 2],
}

impl RoundedBall {
    /// The rounded max(length, radius).
    fn reach(&self) -> f64 {
        self.radius + self.ramps[0]
    }
}

impl<D: Dimension> Row<D> {
    /// The row's nearer bound, which way is inside from there, and how far the trial impulse is inside and outside.
    #[inline(always)]
    fn rounded_clamp(&self, [low, high]: [f64; 2], smoothing: f64) -> (f64, f64, [f64; 2]) {
        let trial = self.trial();
        let (bound, inward) = if trial - low < high - trial { (low, 1.0) } else { (high, -1.0) };
        (bound, inward, ramps(inward * (trial - bound), smoothing * self.weight()))
    }

    /// The row's range of impulses, or `None` if that leaves it no choice.
    #[inline(always)]
    fn range(&self) -> Option<[f64; 2]> {
        let Bound::Between(low, high) = self.bound else { return None };
        (low < high && self.can_move()).then_some([low, high])
    }

    #[inline(always)]
    fn is_ball(&self) -> bool {
        matches!(self.bound, Bound::Ball { .. } | Bound::Friction { .. }) && self.stiffness > 0.0
    }

    #[inline(always)]
    fn can_move(&self) -> bool {
        self.stiffness > 0.0 && self.inverse_mass > 0.0
    }
}

impl<D: Dimension> System<D> {
    pub(super) fn start_smoothing(&mut self) -> Search {
        let product = self.mean_miss::<false>(0.0);
        self.linearize(Smoothing { iteration: 0, has_stalled: false, has_shrunk: false, product, last_miss: product })
    }

    pub(super) fn resume_smoothing(&mut self, product: f64, revise: &mut impl FnMut(&mut [Row<D>]) -> bool) -> Search {
        let is_revised = self.revise(revise);
        if !is_revised && self.meets_bounds() {
            return Search::Smoothed(product);
        }
        self.start_smoothing()
    }

    /// Rounds off the laws for a search that is to be resumed. Rows whose bounds leave them no choice keep their laws.
    pub(super) fn round_laws(&mut self, product: f64) {
        self.mean_miss::<true>(product);
    }

    /// Gives the rows the tangents of their rounded laws.
    fn linearize(&mut self, state: Smoothing) -> Search {
        let halfway = MAX_SMOOTH_ITERATIONS / 2;
        if state.has_stalled && state.iteration < halfway || state.iteration == halfway {
            self.fix_radii();
        }
        self.rows.iter_mut().for_each(|row| row.state.last = [row.impulse, row.state.speed]);
        Search::Smoothing(Smoothing { last_miss: self.mean_miss::<true>(state.product), ..state })
    }

    pub(super) fn iterate_smoothly(
        &mut self,
        Smoothing { iteration, mut has_stalled, has_shrunk, product, last_miss }: Smoothing,
        revise: &mut impl FnMut(&mut [Row<D>]) -> bool,
    ) -> Search {
        let meets_bounds = self.meets_bounds();
        // The first step is taken whole, since it starts far from every law.
        let allowed = if iteration == 0 || meets_bounds { f64::MAX } else { last_miss.max(product) };
        let miss = self.search_line(product, allowed);
        has_stalled |= !miss.is_finite() || miss > allowed;
        let is_revised = self.revise(revise);
        let is_last = iteration + 1 == MAX_SMOOTH_ITERATIONS;
        if meets_bounds && (is_last || !is_revised && has_shrunk && self.is_unstressed()) {
            Search::Smoothed(product)
        } else if is_last {
            self.begin_retreat()
        } else {
            let has_shrunk = meets_bounds || miss <= SHRINK_FRACTION * product;
            let product = match () {
                () if has_shrunk => SHRINK_FRACTION * product,
                () if miss > allowed && miss.is_finite() => product.max(STALLED_FRACTION * miss),
                () => miss.min(product),
            };
            self.linearize(Smoothing { iteration: iteration + 1, has_stalled, has_shrunk, product, last_miss })
        }
    }

    /// Makes each friction a ball of the radius that its load gives it now.
    fn fix_radii(&mut self) {
        self.release_radii();
        for index in self.first_bounded..self.rows.len() {
            if let bound @ Bound::Friction { rows, .. } = self.rows[index].bound {
                self.frictions.push((index, bound));
                self.rows[index].bound = Bound::Ball { rows, radius: self.radius(index) };
            }
        }
    }

    /// Makes each friction follow its load again.
    pub(super) fn release_radii(&mut self) {
        self.frictions.drain(..).for_each(|(index, bound)| self.rows[index].bound = bound);
    }

    #[inline(always)]
    fn rounded_ball(&self, rows: Range<usize>, smoothing: f64) -> RoundedBall {
        let (radius, weight) = (self.radius(rows.start), self.rows[rows.start].weight());
        let trial = self.vector(rows, Row::trial);
        let length = trial.length();
        RoundedBall { trial, length, radius, ramps: ramps(length - radius, smoothing * weight) }
    }

    /// How far the impulses are from their rounded clamps, in J: the mean of each miss squared over its weight. With
    /// `LINEARIZES` each row is also given the tangent of its rounded law.
    fn mean_miss<const LINEARIZES: bool>(&mut self, smoothing: f64) -> f64 {
        let (mut sum, mut count) = (0.0, f64::MIN_POSITIVE);
        self.is_factored &= !LINEARIZES;
        for index in self.first_bounded..self.rows.len() {
            let row = &mut self.rows[index];
            let weight = row.weight();
            let square = if let Some(range) = row.range() {
                let (bound, inward, [inside, outside]) = row.rounded_clamp(range, smoothing);
                if LINEARIZES {
                    // The clamp's slope is inside / (inside + outside).
                    let held = inside * row.state.give;
                    let scale = (outside + held).recip();
                    row.state.base = (outside * (bound + 2.0 * inward * inside) + held * row.preload) * scale;
                    row.state.slope = row.stiffness * held * scale;
                }
                let miss = row.impulse - bound - inward * inside;
                miss * miss
            } else if row.is_ball() {
                let rows = index..index + row.bound.rows();
                let ball = self.rounded_ball(rows.clone(), smoothing);
                if LINEARIZES {
                    self.linearize_ball(rows.clone(), &ball);
                }
                (self.vector(rows, |row| row.impulse) - ball.trial * (ball.radius / ball.reach())).length_squared()
            } else {
                continue;
            };
            (sum, count) = (sum + square / weight, count + 1.0);
        }
        sum / count
    }

    /// The rounded clamp is z r / m, where m is the reach. Its slope is r / m across z, and less along it.
    #[inline(always)]
    fn linearize_ball(&mut self, rows: Range<usize>, ball: &RoundedBall) {
        let RoundedBall { trial, length, radius, ramps: [outside, inside] } = *ball;
        let (first, inverse_reach, inverse_sum) =
            (&self.rows[rows.start], ball.reach().recip(), (outside + inside).recip());
        let (give, (_, coefficient)) = (first.state.give, first.bound.normals());
        let (slope_across, outward) = (radius * inverse_reach, length * inverse_reach * outside * inverse_sum);
        let slope_along = slope_across * inside * inverse_reach * (1.0 + length * inverse_sum);
        let across = slope_across * give / (outside * inverse_reach + slope_across * give);
        let scale = (outside * inverse_reach + slope_across * outward + slope_along * give).recip();
        // The gain is the derivative of the impulse by the radius.
        let gain = length * inverse_reach * outside * inverse_reach * (1.0 + radius * inverse_sum) * scale;
        let magnitude = slope_across * outward * length * scale - if coefficient > 0.0 { gain * radius } else { 0.0 };
        let direction = if length > 0.0 { trial / length } else { DVec3::X };
        let along = slope_along * give * scale;
        let across = if rows.len() > 1 { across } else { along };
        self.slide(rows, direction, [magnitude, across, along], gain * coefficient);
    }

    /// Takes back half of the last step at a time, until the mean miss is allowed. Returns that miss.
    fn search_line(&mut self, smoothing: f64, allowed: f64) -> f64 {
        let mut miss = self.mean_miss::<false>(smoothing);

        for _ in 0..MAX_HALVINGS {
            if miss <= allowed {
                break;
            }
            for row in &mut self.rows {
                let halve = |last: f64, now: f64| if miss.is_finite() { 0.5 * (last + now) } else { last };
                let [impulse, speed] = row.state.last;
                (row.impulse, row.state.speed) = (halve(impulse, row.impulse), halve(speed, row.state.speed));
                row.speed = row.state.speed as f32;
            }
            if !miss.is_finite() {
                break;
            }
            miss = self.mean_miss::<false>(smoothing);
        }
        miss
    }

    /// Where rows oppose each other, smoothing leaves a stress of √(τ stiffness) in them, which falls as τ does. So
    /// there is none to speak of if the last iteration, which shrank τ, has left the sum of the impulses nearly as it
    /// was.
    fn is_unstressed(&self) -> bool {
        let ranged = || self.rows[self.first_bounded..].iter().filter(|row| row.range().is_some());
        let change = ranged().map(|row| row.impulse.abs() - row.state.last[0].abs()).sum::<f64>().abs();
        change == 0.0
            || ranged().any(|row| change <= SLIDING_TOLERANCE * row.impulse.abs() || row.is_negligible(change))
    }

    /// Clamps the rows whose trial impulses are out of bounds. What smoothing leaves in an open contact would count as
    /// a touch.
    pub(super) fn clear_open_rows(&mut self) {
        for row in &mut self.rows[self.first_bounded..] {
            if let Some([low, high]) = row.range().filter(|range| !(range[0]..range[1]).contains(&row.trial())) {
                row.impulse = row.trial().max(low).min(high);
            }
        }
    }

    /// Ends a search that has not converged, whose impulses may be far too great. The bounded rows are given the
    /// fraction of their clamped impulses that leaves the least energy, and the others are solved for. That is never
    /// worse than none.
    fn begin_retreat(&mut self) -> Search {
        for index in self.first_bounded..self.rows.len() {
            let row = &mut self.rows[index];
            if let Bound::Between(low, high) = row.bound {
                let least = 0f64.max(low).min(high);
                row.state.last = [least, row.impulse.max(low).min(high) - least];
            } else if let Bound::Ball { .. } | Bound::Friction { .. } = row.bound {
                let rows = index..index + row.bound.rows();
                let inside = self.vector(rows.clone(), |row| row.impulse).clamp_length_max(self.radius(index));
                self.rows[rows].iter_mut().zip(inside.to_array()).for_each(|(row, part)| row.state.last = [0.0, part]);
            }
        }
        self.prescribe(|row| row.state.last[0]);
        Search::Retreat(None)
    }

    pub(super) fn continue_retreat(&mut self, first_slope: Option<f64>) -> Search {
        let bounded = self.rows.iter().filter(|row| row.bound != Bound::None);
        let slope: f64 = bounded.map(|row| row.state.last[1] * (row.state.speed + f64::from(row.bias))).sum();
        let (fraction, next) = match first_slope {
            None => (1.0, Search::Retreat(Some(slope))),
            Some(first) if slope > 0.0 => (if first < 0.0 { first / (first - slope) } else { 0.0 }, Search::Last),
            Some(_) => return Search::Retreated,
        };
        self.prescribe(|row| row.state.last[0] + fraction * row.state.last[1]);
        next
    }
}
