//! The solver that advances touching and jointed bodies.
//!
//! The graph has chosen, for each constraint, whether it is swept or factored. The sweeps are Erin Catto's soft step,
//! with one constraint in each SIMD lane. The [`factored`] ones of an island are solved all at once, and are rigid.
//! Both take part in the same substeps, which [`group`] lists, and no step is taken twice.
//!
//! The graph packs islands into groups and colours their constraints. A group then runs all its substeps before the
//! next one starts, so that it stays in the cache. Groups are shared among threads, and so are a large group's colours.

#![expect(clippy::needless_range_loop, reason = "a plain loop is sure to be inlined into the SIMD kernel")]

mod batches;
mod bodies;
mod contacts;
mod context;
mod coordinates;
mod directory;
mod factored;
mod factors;
mod field_kicks;
mod group;
mod jacobian;
mod joints;
mod loans;
mod resistances;
mod review;
mod softness;
mod start_pose;
mod tables;
mod timing;

use std::any::Any;
use std::sync::{Mutex, PoisonError};

use crate::base::tuning::GROUP_CONSTRAINTS;
use crate::base::{BodyId, JointId, PairId, PerWorker, Team, Teamwork, Workers, share};
use crate::contacts::{LaneList, Pairs};
use crate::graph::{Attachments, Effort, Group, IslandKind, Layout};
use crate::math::wide::{Lanes, WideJob, dispatch};
use crate::math::{Dimension, Spatial};
use crate::model::{Bodies, Clock, Colliders, Fields, Joints, Settings};
use context::Context;
pub use factored::{Bound, ControlledRow, Controller, Controllers, Rigidity, Row, SLIDING_TOLERANCE, Scales, Stage};
use group::Workspace;
use loans::{Ledger, Loans};
use review::Review;

/// How many contacts take as long to solve as one joint.
const JOINT_WORK: usize = 3;
/// A pile's colours are wider than a grain once it has about this many contacts for each batch of the grain. That is a
/// dozen colours of 8 lanes.
const CONTACTS_PER_GRAIN: usize = 96;

/// How many 2D constraints take as long to solve as one of this dimension.
const fn work_in<D: Dimension>() -> usize {
    2 * D::AXES - 3
}

/// Whether a group is an island that is too large to be packed with others, and has colours that are wider than
/// `grain`.
fn is_wide<D: Dimension>(group: &Group, grain: usize) -> bool {
    let work = (group.contacts + JOINT_WORK * group.joints.len()) * work_in::<D>();
    group.kind != IslandKind::Factored && group.work > GROUP_CONSTRAINTS && work >= CONTACTS_PER_GRAIN * grain
}

/// Whether any wide group is more than one thread's part of the work, and so would keep the other threads waiting.
fn is_uneven<D: Dimension>(groups: &[Group], grain: usize, workers: &dyn Workers) -> bool {
    let work = |group: &Group| group.work as u64 * u64::from(group.substeps);
    let even_part = groups.iter().map(work).sum::<u64>() / workers.count().max(1) as u64;
    groups.iter().any(|group| is_wide::<D>(group, grain) && work(group) > even_part)
}

/// A [`Workspace`], whose type depends on the lane width.
type AnyWorkspace = Option<Box<dyn Any + Send + Sync>>;

/// The solver, which holds only working memory.
#[derive(Default)]
pub struct Solver<D: Dimension> {
    workspaces: PerWorker<AnyWorkspace>,
    /// The workspace for the groups that the workers take together, and for the largest group, so that not every
    /// worker's workspace grows to that size.
    main_workspace: AnyWorkspace,
    /// A review for each island of the layout.
    reviews: Vec<Review>,
    ledgers: [Ledger; 2],
    /// The lists of swept manifolds during a solve. It is empty between steps.
    contact_lists: Vec<LaneList<D>>,
}

/// What is left to do after a solve, listed in no particular order.
#[derive(Clone, Default)]
pub struct Solved<D: Dimension> {
    /// The bodies whose state blew up.
    pub runaways: Vec<BodyId>,
    /// The fast pairs that bounced, each with the fraction of the step at which it did.
    pub bounces: Vec<(PairId, f32)>,
    /// The load that ground friction put on each body in the last substep.
    pub frictions: Vec<(BodyId, Spatial<D>)>,
    /// The pairs whose touch may have begun or ended.
    pub touch_changes: Vec<PairId>,
    pub broken: Vec<JointId>,
}

struct Solve<'a, D: Dimension> {
    context: Context<'a, D>,
    workspaces: &'a mut PerWorker<AnyWorkspace>,
    main_workspace: &'a mut AnyWorkspace,
    workers: &'a dyn Workers,
    /// Whether the workers take a group together, colour by colour.
    is_shared: &'a (dyn Fn(&Group) -> bool + Sync),
}

impl<D: Dimension> WideJob for Solve<'_, D> {
    fn run<L: Lanes>(self, zero: L) {
        let Self { mut context, workspaces, main_workspace, workers, is_shared } = self;
        let solve = |slot: &mut AnyWorkspace, mut context: Context<D>, group: &Group, team: &Team| {
            let mut workspace: Box<Workspace<D, L>> =
                slot.take().and_then(|any| any.downcast().ok()).unwrap_or_default();
            workspace.solve(&mut context, group, zero, team);
            *slot = Some(workspace);
        };
        let groups = &context.layout.groups;
        let mut rest = context.reborrow();
        let most_work = groups.iter().map(|group| group.work).fold(GROUP_CONSTRAINTS + 1, usize::max);
        let mut main = Some(&mut *main_workspace);
        let tasks =
            groups.iter().map(|group| (group, rest.split_off(group), main.take_if(|_| group.work == most_work)));
        share(workers, workspaces, tasks, |slot, (group, own, main)| {
            if !is_shared(group) {
                solve(main.unwrap_or(slot), own, group, &Team::alone());
            }
        });
        for group in groups {
            let own = context.split_off(group);
            if is_shared(group) {
                Team::gather(workers, |team| solve(main_workspace, own, group, team));
            }
        }
    }
}

impl<D: Dimension> Solver<D> {
    /// Advances the bodies of a layout by a step, and stores the impulses in their constraints.
    pub fn solve(
        &mut self,
        (bodies, joints, pairs): (&mut Bodies<D>, &mut Joints<D>, &mut Pairs<D>),
        (layout, colliders, fields, settings): (&Layout, &Colliders<D>, &Fields<D>, &Settings<D>),
        (attachments, controllers): (&Attachments<D>, &dyn Controllers<D>),
        clock: Clock,
        (workers, teamwork): (&dyn Workers, Teamwork),
        solved: &mut Solved<D>,
    ) {
        let grain = teamwork.color_grain().filter(|&grain| is_uneven::<D>(&layout.groups, grain, workers));
        let is_shared = &|group: &Group| grain.is_some_and(|grain| is_wide::<D>(group, grain));
        self.reviews.clear();
        for group in &layout.groups {
            let is_shared = is_shared(group);
            self.reviews.extend(layout.islands[group.islands.clone()].iter().map(|it| Review::new(it, is_shared)));
        }
        if layout.groups.is_empty() {
            return;
        }

        let lists = Mutex::new(std::mem::take(solved));
        self.contact_lists.extend(layout.contact_lists.iter().map(|&id| std::mem::take(pairs.lanes.list_mut(id))));
        let [body_ledger, joint_ledger] = &mut self.ledgers;
        let context = Context {
            bodies: Loans::new(bodies, layout.bodies.iter().copied(), layout.version, body_ledger),
            contact_lists: &mut self.contact_lists,
            pairs,
            joints: Loans::new(joints, layout.joints.iter().map(|edge| edge.constraint), layout.version, joint_ledger),
            colliders,
            layout,
            settings,
            fields,
            welds: attachments.welds,
            resistances: attachments.resistances,
            controllers,
            time: clock.time,
            dt: clock.dt,
            color_grain: grain.unwrap_or(1),
            first_island: 0,
            reviews: &self.reviews,
            solved: &lists,
        };
        let (workspaces, main_workspace) = (&mut self.workspaces, &mut self.main_workspace);
        dispatch(settings.simd_width, Solve { context, workspaces, main_workspace, workers, is_shared });
        for (&id, list) in layout.contact_lists.iter().zip(self.contact_lists.drain(..)) {
            *pairs.lanes.list_mut(id) = list;
        }
        *solved = lists.into_inner().unwrap_or_else(PoisonError::into_inner);
    }

    /// What each island of the last solve called for.
    pub fn efforts(&self) -> impl Iterator<Item = Effort> {
        self.reviews.iter().map(Review::effort)
    }
}
