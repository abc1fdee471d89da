//! The solver that advances touching and jointed bodies.
//!
//! Its iterative half is Erin Catto's soft step, with one constraint in each SIMD lane. Small islands that this is not
//! good enough for go to its [`direct`] half, and [`effort`] says which.
//!
//! [`Plan`] packs islands into groups and colours their constraints. A group then runs all its substeps before the
//! next one starts, so that it stays in the cache. Groups are shared among threads, and a large group's colours are.

#![expect(clippy::needless_range_loop, reason = "a plain loop is sure to be inlined into the SIMD kernel")]

mod ball_motor;
mod bodies;
mod contacts;
mod context;
mod coordinates;
mod direct;
mod effort;
mod energy;
mod factors;
mod friction;
mod group;
mod jacobian;
mod joint_row;
mod joints;
mod momentum;
mod pivot;
mod plan;
mod planner;
mod shared;
mod softness;
mod stance;

use std::any::Any;
use std::sync::Mutex;

use context::Context;
use effort::Review;
use group::Workspace;
pub use plan::Plan;
pub use planner::Planner;
use shared::Access;

use crate::crew::Crew;
use crate::math::Dimension;
use crate::tuning::CREW_CONSTRAINTS;
use crate::wide::{Lanes, WideJob, dispatch};
use crate::workers::{PerWorker, Workers, share};
use crate::world::{Tally, World};

/// Working memory. Its type depends on the lane width.
#[derive(Default)]
pub struct SolverScratch<D: Dimension> {
    workspaces: PerWorker<Option<Box<dyn Any + Send + Sync>>>,
    /// One for each island of the plan.
    reviews: Vec<Review>,
    /// Islands in flight, with the angular momentum that each should end the step with.
    floating: Vec<(usize, D::Angular)>,
}

struct Solve<'a, D: Dimension> {
    context: Context<'a, D>,
    workspaces: &'a mut PerWorker<Option<Box<dyn Any + Send + Sync>>>,
    workers: &'a dyn Workers,
}

impl<D: Dimension> WideJob for Solve<'_, D> {
    fn run<L: Lanes>(self, zero: L) {
        let Self { context, workspaces, workers } = self;
        let solve = |slot: &mut Option<Box<dyn Any + Send + Sync>>, index: usize, crew: &Crew| {
            let mut workspace: Box<Workspace<D, L>> =
                slot.take().and_then(|any| any.downcast().ok()).unwrap_or_default();
            workspace.solve(&context, &context.plan.groups[index], zero, crew);
            *slot = Some(workspace);
        };
        let groups = &context.plan.groups;
        let is_large = |index: usize| workers.count() > 1 && groups[index].constraints >= CREW_CONSTRAINTS;
        share(workers, workspaces, 0..groups.len(), |slot, index| {
            if !is_large(index) {
                solve(slot, index, &Crew::alone());
            }
        });
        for index in (0..groups.len()).filter(|&index| is_large(index)) {
            Crew::gather(workers, |crew| solve(&mut workspaces[0], index, crew));
        }
    }
}

impl<D: Dimension> World<D> {
    pub(crate) fn solve(&mut self, workers: &dyn Workers) {
        if self.plan.groups.is_empty() {
            return;
        }
        let mut scratch = std::mem::take(&mut self.scratch.solver);
        scratch.reviews.clear();
        scratch.reviews.resize_with(self.plan.islands.len(), Review::default);
        self.note_floating_momenta(&mut scratch.floating);

        let tally = Mutex::new(std::mem::take(&mut self.tally));
        let Self { bodies, pairs, joints, plan, settings, fields, time, dt, .. } = self;
        let context = Context {
            access: Access::new(bodies, pairs, joints),
            plan,
            settings,
            fields,
            time: *time,
            dt: *dt,
            reviews: &scratch.reviews,
            tally: &tally,
        };
        dispatch(settings.simd_width, Solve { context, workspaces: &mut scratch.workspaces, workers });
        self.tally = Tally::unlock(tally);
        self.restore_floating_momenta(&mut scratch.floating, &scratch.reviews);

        let is_automatic = self.settings.substeps.is_none();
        for (island, review) in self.plan.islands.iter_mut().zip(&scratch.reviews).filter(|_| is_automatic) {
            island.demand = review.demand(island, self.dt);
            let substeps = island.granted_substeps(review.spin_substeps.get() as u32, &self.settings);
            self.plan.is_stale |= substeps != island.substeps;
        }
        self.scratch.solver = scratch;
    }
}
