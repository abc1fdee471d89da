//! The course of one search for the impulses: the active set, and where that will not settle, smoothing.
//!
//! A search only gives the rows linear laws and looks at what a linear solve made of them. So several searches can
//! share each such solve, one in each lane.

use super::node::Node;
use super::row::{Bound, Row};
use super::smoothing::Smoothing;
use super::system::System;
use crate::base::SimdWidth;
use crate::math::Dimension;
use crate::math::sparse::Pattern;

/// An active set that has not settled after this many iterations is likely to cycle, and smoothing is quicker. Freeing
/// one row at a time would settle more of them, but leaves tiny stacks and pressed queues with lopsided loads that
/// topple them.
const MAX_ITERATIONS: u32 = 8;

/// What the coming linear solve is for.
#[derive(Clone, Copy)]
pub enum Search {
    /// An iteration of the active set, numbered from 1.
    ActiveSet(u32),
    /// A try with the rounded laws, at the τ that the last search ended with.
    Resumed(f64),
    /// The solve for the speeds at which smoothing starts.
    Start,
    Smoothing(Smoothing),
    /// A retreat tries none of the bounded impulses and then all of them. This holds the slope of the energy at none.
    Retreat(Option<f64>),
    /// The solve for the rows that have no bound, once a retreat has chosen the other rows' impulses.
    Last,
    /// No solve follows: the active set has settled.
    Settled,
    /// No solve follows: smoothing has converged, at this τ.
    Smoothed(f64),
    /// No solve follows: smoothing did not converge, and the search has retreated.
    Retreated,
}

impl<D: Dimension> System<D> {
    /// Finds the impulses, and applies them. After each iteration `revise` may change rows that have no bound, and then
    /// returns `true`.
    pub fn solve(
        &mut self,
        nodes: &mut [Node<D>],
        pattern: &Pattern,
        width: SimdWidth,
        mut revise: impl FnMut(&mut [Row<D>]) -> bool,
    ) {
        self.begin_search(nodes);
        self.solve_linear(pattern, width);
        while self.continue_search(&mut revise) {
            self.solve_linear(pattern, width);
        }
        self.end_search();
        self.count_lock_work(1.0);
        self.accelerate(nodes, 1.0);
    }

    pub(super) fn begin_search(&mut self, nodes: &[Node<D>]) {
        self.note_first_speeds(nodes);
        self.search = self.last_smoothing.map_or(Search::ActiveSet(1), Search::Resumed);
    }

    /// Takes up a linear solve, and returns whether the search needs another. If not, the laws stay as they are.
    pub(super) fn continue_search(&mut self, revise: &mut impl FnMut(&mut [Row<D>]) -> bool) -> bool {
        self.search = match self.search {
            Search::ActiveSet(iteration) => self.iterate(iteration, revise),
            Search::Resumed(product) => self.resume_smoothing(product, revise),
            Search::Start => self.start_smoothing(),
            Search::Smoothing(smoothing) => self.iterate_smoothly(smoothing, revise),
            Search::Retreat(first_slope) => self.continue_retreat(first_slope),
            Search::Last => Search::Retreated,
            ended @ (Search::Settled | Search::Smoothed(_) | Search::Retreated) => ended,
        };
        !matches!(self.search, Search::Settled | Search::Smoothed(_) | Search::Retreated)
    }

    /// Leaves the rows the laws that the next search is to start from.
    pub(super) fn end_search(&mut self) {
        self.release_radii();
        self.last_smoothing = None;
        if let Search::Smoothed(product) = self.search {
            self.clear_open_rows();
            self.last_smoothing = Some(product);
        } else if let Search::Retreated = self.search {
            self.switch_rows();
        }
    }

    fn iterate(&mut self, iteration: u32, revise: &mut impl FnMut(&mut [Row<D>]) -> bool) -> Search {
        let is_revised = self.revise(revise);
        if !self.meets_bounds() {
            self.switch_rows();
        } else if !is_revised {
            return Search::Settled;
        }
        if iteration < MAX_ITERATIONS {
            return Search::ActiveSet(iteration + 1);
        }
        self.prescribe(|row| {
            if let Bound::Between(low, high) = row.bound { row.preload.max(low).min(high) } else { row.preload }
        });
        Search::Start
    }

    pub(super) fn revise(&mut self, revise: &mut impl FnMut(&mut [Row<D>]) -> bool) -> bool {
        let is_revised = revise(&mut self.rows);
        if is_revised {
            self.follow_laws();
        }
        is_revised
    }

    /// Fixes the impulse of each row that has a bound.
    pub(super) fn prescribe(&mut self, impulse_of: impl Fn(&Row<D>) -> f64) {
        for row in self.rows[self.first_bounded..].iter_mut().filter(|row| row.bound != Bound::None) {
            self.is_factored &= !row.saturate(impulse_of(row));
        }
    }
}
