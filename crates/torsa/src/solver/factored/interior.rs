//! The impulses of a system whose active set will not settle, by a primal-dual interior point method (Wright 1997).
//!
//! At each of its bounds a row has room z, by which its impulse is inside, and slack s, by which its speed is clear. One of
//! the two must be zero. This asks only for z s = μ, which makes the row a soft one, and shrinks μ in each iteration. That
//! takes about a dozen iterations, however many rows change their state or repeat each other. A ball is smoothed to match, and
//! linearised as Chan, Golub and Mulet (1999) do.

use std::ops::Range;

use super::row::{Bound, Row, State};
use super::system::System;
use crate::math::Dimension;
use crate::math::sparse::Pattern;

const MAX_ITERATIONS: u32 = 24;
/// From this iteration on no ball grows. Friction that feeds its own load has no answer, and this makes the problem convex.
const GROWING_ITERATIONS: u32 = 8;
/// From this one on each ball is a plain damper, which converges more slowly but can do no work.
const NEWTON_ITERATIONS: u32 = 16;
/// The fraction of the mean of z s that an iteration aims for.
const CENTERING: f64 = 0.2;
/// No room or slack falls to less than this fraction in one iteration.
const LEAST_FRACTION: f64 = 0.1;
/// In tolerances. It ends once no row's speed changes by more.
const FINAL_CHANGE: f32 = 5.0;

/// One bound of one row.
#[derive(Clone, Copy)]
pub struct Barrier {
    row: usize,
    /// 1 for a lower bound, and -1 for an upper one.
    sign: f64,
    bound: f64,
    room: f64,
    slack: f64,
}

impl<D: Dimension> System<D> {
    pub(super) fn solve_from_inside(&mut self, pattern: &Pattern, revise: &mut impl FnMut(&mut [Row<D>]) -> bool) {
        self.begin_barriers();
        self.revise(revise);
        for iteration in 0..MAX_ITERATIONS {
            let products = self.barriers.iter().map(|it| it.room * it.slack);
            let aim = CENTERING * products.sum::<f64>() / self.barriers.len().max(1) as f64;
            self.soften_bounds(aim);
            for index in 0..self.rows.len() {
                if let Bound::Ball { rows, .. } | Bound::Friction { rows, .. } = self.rows[index].bound {
                    self.soften_ball(index..index + usize::from(rows), aim, iteration);
                }
            }
            self.rows.iter_mut().for_each(|row| row.state.last_speed = row.speed);
            self.is_factored = false;
            self.solve_linear(pattern);
            for it in &mut self.barriers {
                let room = it.sign * (self.rows[it.row].impulse - it.bound);
                let slack = it.slack + (aim - it.slack * room) / it.room;
                (it.room, it.slack) = (room.max(LEAST_FRACTION * it.room), slack.max(LEAST_FRACTION * it.slack));
            }
            if self.rows.iter().all(|row| (row.speed - row.state.last_speed).abs() <= FINAL_CHANGE * row.tolerance) {
                break;
            }
            self.revise(revise);
        }
        // What is left of the impulse of a row that is clear would count as a touch.
        for it in &self.barriers {
            let row = &mut self.rows[it.row];
            if (row.impulse - it.bound).abs() * row.inverse_mass
                < it.slack.min((10.0 * FINAL_CHANGE * row.tolerance).into())
            {
                row.impulse = it.bound;
            }
        }
        self.guess_states();
    }

    /// Starts with impulses that would stop the fastest intrusion, and with every row at least that clear.
    fn begin_barriers(&mut self) {
        self.barriers.clear();
        let (mut fastest, mut masses) = (0f64, 0.0);
        for (index, row) in self.rows.iter_mut().enumerate() {
            (row.speed, row.impulse) = (row.state.first_speed as f32, row.applied);
            let Bound::Between(low, high) = row.bound else { continue };
            let is_soft = low < high && row.stiffness > 0.0 && row.inverse_mass > 0.0;
            for (sign, bound) in [(1.0, low), (-1.0, high)].into_iter().filter(|it| is_soft && it.1.is_finite()) {
                let speed = sign * (row.state.first_speed + f64::from(row.bias));
                self.barriers.push(Barrier {
                    row: index,
                    sign,
                    bound,
                    room: 0.5 * (high - low),
                    slack: speed.max(0.0),
                });
                fastest = fastest.max(-speed).max(f64::from(10.0 * FINAL_CHANGE * row.tolerance));
                masses += row.inverse_mass.recip().min(row.stiffness);
            }
        }
        let product = fastest * fastest * masses / self.barriers.len() as f64;
        for it in &mut self.barriers {
            it.slack += fastest;
            it.room = it.room.min(product / it.slack);
        }
        for row in &mut self.rows {
            if let Bound::Ball { .. } | Bound::Friction { .. } | Bound::Shared = row.bound {
                row.impulse = 0.0;
            }
        }
    }

    /// The tangent of z s = `aim` at each bound is put in series with the row's own law.
    fn soften_bounds(&mut self, aim: f64) {
        for own in self.barriers.chunk_by(|a, b| a.row == b.row) {
            let row = &mut self.rows[own[0].row];
            let (mut compliance, mut speed) = (row.stiffness.recip(), row.preload / row.stiffness);
            for it in own {
                compliance += it.slack / it.room;
                speed += it.sign * (it.slack + aim / it.room) + it.slack / it.room * it.bound;
            }
            row.state = State { base: speed / compliance, slope: compliance.recip(), is_saturated: false, ..row.state };
            // Friction is bounded by an impulse that is inside its own bounds.
            row.impulse = own[0].bound + own[0].sign * own[0].room;
        }
    }

    /// Its impulse is -r u / √(u² + ε²), for a radius r and a speed u.
    fn soften_ball(&mut self, rows: Range<usize>, aim: f64, iteration: u32) {
        let most = if iteration < GROWING_ITERATIONS { f64::INFINITY } else { self.rows[rows.start].state.last_radius };
        let radius = self.radius(rows.start).min(most).max(f64::MIN_POSITIVE);
        let speed = self.vector(rows.clone(), |row| (row.speed + row.bias).into());
        let impulse = self.vector(rows.clone(), |row| row.impulse);
        let first = &self.rows[rows.start];
        let rounding = (aim / radius).min(1e30) + f64::from(first.tolerance);
        let smoothed = (speed.length_squared() + rounding * rounding).sqrt();
        let slope = (radius / smoothed).min(first.stiffness);
        // The nearer that it was to sliding this way, the less it resists a change of speed along that way.
        let greatest = first.state.last_radius.max(impulse.length()).max(f64::MIN_POSITIVE);
        let sliding = (-(impulse / greatest).dot(speed) / smoothed).max(0.0);
        let sliding = if iteration < NEWTON_ITERATIONS { sliding } else { 0.0 };
        let direction = speed.normalize_or_zero() * sliding.sqrt();
        let is_scalar = rows.len() == 1;
        for (axis, row) in self.rows[rows].iter_mut().enumerate() {
            row.state = State {
                base: -slope * sliding * speed[axis],
                slope: if is_scalar { slope * (1.0 - sliding) } else { slope },
                direction: direction[axis],
                is_saturated: true,
                last_radius: radius,
                ..row.state
            };
        }
    }
}
