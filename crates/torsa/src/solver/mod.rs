//! The solver that advances touching and jointed bodies.
//!
//! Its iterative half is Erin Catto's soft step, with one constraint in each SIMD lane. Small islands that this is not
//! good enough for go to its [`direct`] half, and [`audit`] says which.
//!
//! The graph packs islands into groups and colours their constraints. A group then runs all its substeps before the
//! next one starts, so that it stays in the cache. Groups are shared among threads, and a large group's colours are.

#![expect(clippy::needless_range_loop, reason = "a plain loop is sure to be inlined into the SIMD kernel")]

mod audit;
mod batches;
mod bodies;
mod contacts;
mod context;
mod coordinates;
mod direct;
mod energy;
mod factors;
mod field_kicks;
mod group;
mod jacobian;
mod joints;
mod loans;
mod machines;
mod momentum;
mod review;
mod softness;
mod start_pose;
mod tables;
mod timing;

use std::any::Any;
use std::sync::{Mutex, PoisonError};

use crate::base::tuning::TEAM_WORK;
use crate::base::{BodyId, JointId, PairId, PerWorker, Team, Workers, share};
use crate::contacts::Pairs;
use crate::graph::{Effort, Group, Layout};
use crate::math::Dimension;
use crate::math::wide::{Lanes, WideJob, dispatch};
use crate::model::{Advanced, Clock, Model};
use context::Context;
use group::Workspace;
use loans::{Ledger, Loans};
use momentum::FloatingIslands;
use review::Review;

/// How many contacts take as long to solve as one joint.
const JOINT_WORK: usize = 3;

/// How many constraints of the plane take as long to solve as one of this dimension.
const fn work_in<D: Dimension>() -> usize {
    2 * D::AXES - 3
}

/// It holds only working memory, whose type depends on the lane width.
#[derive(Default)]
pub struct Solver<D: Dimension> {
    workspaces: PerWorker<Option<Box<dyn Any + Send + Sync>>>,
    /// One for each island of the layout.
    reviews: Vec<Review>,
    ledgers: [Ledger; 3],
    floating: FloatingIslands<D>,
}

/// What is left to do after a solve, in no order.
#[derive(Clone, Default)]
pub struct Solved {
    pub advanced: Advanced,
    /// They left their predicted path, along which their contacts were found.
    pub bounced: Vec<BodyId>,
    /// Their touch may have begun or ended.
    pub touch_changes: Vec<PairId>,
    pub broken: Vec<JointId>,
}

struct Solve<'a, D: Dimension> {
    context: Context<'a, D>,
    workspaces: &'a mut PerWorker<Option<Box<dyn Any + Send + Sync>>>,
    workers: &'a dyn Workers,
}

impl<D: Dimension> WideJob for Solve<'_, D> {
    fn run<L: Lanes>(self, zero: L) {
        let Self { mut context, workspaces, workers } = self;
        let solve =
            |slot: &mut Option<Box<dyn Any + Send + Sync>>, mut context: Context<D>, group: &Group, team: &Team| {
                let mut workspace: Box<Workspace<D, L>> =
                    slot.take().and_then(|any| any.downcast().ok()).unwrap_or_default();
                workspace.solve(&mut context, group, zero, team);
                *slot = Some(workspace);
            };
        let groups = &context.layout.groups;
        let layout = context.layout;
        let is_large = |group: &Group| {
            let joints = layout.edges_of(&group.joint_colors).len();
            workers.count() > 1 && (group.constraints + (JOINT_WORK - 1) * joints) * work_in::<D>() >= TEAM_WORK
        };
        let mut rest = context.reborrow();
        share(workers, workspaces, groups.iter().map(|group| (group, rest.split_off(group))), |slot, (group, own)| {
            if !is_large(group) {
                solve(slot, own, group, &Team::alone());
            }
        });
        for group in groups {
            let own = context.split_off(group);
            if is_large(group) {
                Team::gather(workers, |team| solve(&mut workspaces[0], own, group, team));
            }
        }
    }
}

impl<D: Dimension> Solver<D> {
    /// Advances the bodies of a layout by a step, and stores the impulses in their constraints.
    pub fn solve(
        &mut self,
        model: &mut Model<D>,
        pairs: &mut Pairs<D>,
        layout: &Layout,
        clock: Clock,
        workers: &dyn Workers,
        solved: &mut Solved,
    ) {
        self.reviews.clear();
        self.reviews.resize_with(layout.islands.len(), Review::default);
        if layout.groups.is_empty() {
            return;
        }
        self.floating.note_momenta(model, layout, clock.dt);

        let lists = Mutex::new(std::mem::take(solved));
        let Model { bodies, joints, settings, fields, .. } = model;
        let [body_ledger, pair_ledger, joint_ledger] = &mut self.ledgers;
        let context = Context {
            bodies: Loans::new(bodies, layout.bodies.iter().copied(), layout.version, body_ledger),
            pairs: Loans::new(pairs, layout.contacts.iter().map(|edge| edge.constraint.0), layout.version, pair_ledger),
            joints: Loans::new(joints, layout.joints.iter().map(|edge| edge.constraint), layout.version, joint_ledger),
            layout,
            settings,
            fields,
            time: clock.time,
            dt: clock.dt,
            workers: workers.count(),
            reviews: &self.reviews,
            solved: &lists,
        };
        dispatch(settings.simd_width, Solve { context, workspaces: &mut self.workspaces, workers });
        *solved = lists.into_inner().unwrap_or_else(PoisonError::into_inner);

        self.floating.restore_momenta(model, layout, &self.reviews);
    }

    /// What each island of the last solve called for.
    pub fn efforts(&self) -> impl Iterator<Item = Effort> {
        self.reviews.iter().map(Review::effort)
    }
}
