//! One step of one group of islands.

use std::ops::Range;

use super::audit::{audit_energy, hold_diverged, is_strained};
use super::batches::Batches;
use super::bodies::BodyBatch;
use super::contacts::ContactBatch;
use super::context::Context;
use super::direct::{ChainSolver, Constraint, DirectSolver};
use super::field_kicks::FieldKicks;
use super::joints::JointBatch;
use super::tables::Tables;
use super::timing::Timing;
use super::{JOINT_WORK, work_in};
use crate::base::tuning::{GROUP_CONSTRAINTS, SUBSTEPS};
use crate::base::{BodyId, PerWorker, Team, Workers, share};
use crate::contacts::Pair;
use crate::graph::{Group, IslandKind, substeps_for_spin};
use crate::math::Dimension;
use crate::math::wide::Lanes;
use crate::model::Body;

/// Batches that take more than this do not stay in a core's own cache from one sweep to the next.
const CACHE_BYTES: usize = 1 << 20;
/// The fewest batches of contacts of the plane that are worth giving to another thread.
const GRAIN: usize = 16;
/// The same for work that goes lane by lane.
const SCALAR_GRAIN: usize = 4;
/// Bodies that one thread writes back at a time.
const BODY_RUN: usize = 256;
/// A step in which joints break is taken again without them, up to this many times in all.
const MAX_TRIES: u32 = 3;

pub struct Workspace<D: Dimension, L: Lanes> {
    tables: Tables<D>,
    /// The version of the layout, the first island of the group and the number of threads that it was laid out for.
    laid_out_for: Option<(u64, usize, usize)>,
    /// The group's own bodies, then the immovable ones.
    ids: Vec<BodyId>,
    bodies: Batches<BodyBatch<D, L>, L>,
    contacts: Batches<ContactBatch<D, L>, L>,
    joints: Batches<JointBatch<D, L>, L>,
    kicks: FieldKicks<D>,
    chains: ChainSolver<D, L>,
    direct: DirectSolver<D>,
    /// Those of the islands that the direct solver is to take, each with its island.
    direct_constraints: Vec<(u32, Constraint)>,
}

impl<D: Dimension, L: Lanes> Default for Workspace<D, L> {
    fn default() -> Self {
        Self {
            tables: Tables::default(),
            laid_out_for: None,
            ids: Vec::new(),
            bodies: Batches::default(),
            contacts: Batches::default(),
            joints: Batches::default(),
            kicks: FieldKicks::default(),
            chains: ChainSolver::default(),
            direct: DirectSolver::default(),
            direct_constraints: Vec::new(),
        }
    }
}

/// Runs a kernel on each of some [`Batches`], inlined, as its SIMD needs. `$pass` is a [`Pass`].
macro_rules! sweep {
    ($pass:ident, $batches:ident, $grain:expr, |$batch:ident, $rows:ident| $kernel:expr) => {
        $batches.sweep(
            $pass.zero,
            $pass.tables,
            $pass.team,
            $grain,
            #[inline(always)]
            |$batch, $rows| $kernel,
        )
    };
}

/// What every sweep of a group needs.
struct Pass<'a, D: Dimension, L> {
    zero: L,
    tables: &'a mut Tables<D>,
    team: &'a Team,
}

impl<D: Dimension, L: Lanes> Workspace<D, L> {
    pub fn solve(&mut self, context: &mut Context<D>, group: &Group, zero: L, team: &Team) {
        let is_mechanism = context.layout.islands[group.islands.start].kind == IslandKind::Mechanism;
        if is_mechanism {
            self.chains.solve(context, group, zero);
            self.solve_directly(context, group, |context, island| !context.is_solved(island as u32));
        }
        if !group.islands.clone().all(|island| context.is_solved(island as u32)) {
            self.lay_out(context, group, zero, team);
            let timing = &Timing::new(context, group, self.contacts.bytes() + self.joints.bytes() > CACHE_BYTES);
            self.iterate(context, group, zero, team, timing);
            if self.review(context, zero, team, timing) {
                if timing.adapts {
                    audit_energy(context, group, &mut self.tables);
                }
                if !is_mechanism {
                    self.solve_directly(context, group, is_strained);
                }
                hold_diverged(context, group);
            }
            for tries in 1..=MAX_TRIES {
                if !self.break_overloaded_joints(context) || tries == MAX_TRIES {
                    break;
                }
                self.iterate(context, group, zero, team, timing);
                if timing.adapts {
                    audit_energy(context, group, &mut self.tables);
                    hold_diverged(context, group);
                }
            }
            let has_retaken = group.islands.clone().any(|island| context.is_solved(island as u32));
            self.write_back_constraints(context, zero, team, &Timing { has_retaken, ..*timing });
        }
        self.write_back_bodies(context, group, team);
    }

    fn lay_out(&mut self, context: &Context<D>, group: &Group, zero: L, team: &Team) {
        let layout = context.layout;
        let purpose = Some((layout.version, group.islands.start, team.count()));
        if std::mem::replace(&mut self.laid_out_for, purpose) == purpose {
            return;
        }
        self.ids.clear();
        self.ids.extend(layout.bodies[group.bodies.clone()].iter().chain(&layout.immovables[group.immovables.clone()]));
        self.tables.make_room(self.ids.len() + 1, !group.joint_colors.is_empty());
        self.bodies.lay_out_bodies(self.ids.len(), || BodyBatch::zeroed(zero));

        let colors = &layout.colors[group.contact_colors.clone()];
        let last_body_row = group.bodies.len() as u32;
        self.contacts.lay_out_edges(colors, &layout.contacts, last_body_row, team, || ContactBatch::zeroed(zero));
        // Each end of a joint has a row of its own, even an immovable one.
        let colors = &layout.colors[group.joint_colors.clone()];
        self.joints.lay_out_edges(colors, &layout.joints, u32::MAX, team, || JointBatch::zeroed(zero));
    }

    /// Advances the chosen islands that the direct solver can.
    fn solve_directly(
        &mut self,
        context: &mut Context<D>,
        group: &Group,
        is_chosen: impl Fn(&Context<D>, usize) -> bool,
    ) {
        let layout = context.layout;
        if !group.islands.clone().any(|island| is_chosen(context, island)) {
            return;
        }
        let contacts = layout.contacts[layout.edges_of(&group.contact_colors)].iter();
        let contacts = contacts.map(|edge| (edge.island, Constraint::Contact(edge.constraint.0, edge.constraint.1)));
        let joints = layout.joints[layout.edges_of(&group.joint_colors)].iter();
        let joints = joints.map(|edge| (edge.island, Constraint::Joint(edge.constraint)));
        self.direct_constraints.clear();
        self.direct_constraints
            .extend(contacts.chain(joints).filter(|&(island, _)| is_chosen(context, island as usize)));
        self.direct_constraints.sort_unstable();
        for constraints in self.direct_constraints.chunk_by(|a, b| a.0 == b.0) {
            let island = constraints[0].0 as usize;
            let ids = &layout.bodies[layout.islands[island].bodies.clone()];
            if self.direct.solve(context, ids, constraints, group.substeps) {
                context.reviews[island].is_solved.raise();
            }
        }
    }

    /// Takes the step by the soft step, in the tables and the batches alone.
    fn iterate(&mut self, context: &Context<D>, group: &Group, zero: L, team: &Team, timing: &Timing) {
        let Self { tables, ids, bodies, contacts, joints, kicks, .. } = self;
        let pass = Pass { zero, tables, team };
        let grain = GRAIN.div_ceil(work_in::<D>());
        let joint_grain = grain.div_ceil(JOINT_WORK);
        kicks.list(context, group);
        let has_fields = !kicks.is_empty();
        let has_joints = !group.joint_colors.is_empty();

        sweep!(pass, bodies, SCALAR_GRAIN, |batch, rows| batch.prepare(zero, rows, ids, context, timing.h));
        sweep!(pass, joints, SCALAR_GRAIN, |batch, rows| batch.prepare(zero, rows, context, timing));
        sweep!(pass, contacts, SCALAR_GRAIN, |batch, rows| batch.prepare(zero, rows, context, timing));

        let pairs_ahead = context.workers * context.layout.edges_of(&group.contact_colors).len();
        for substep in 0..group.substeps {
            let repeats = !has_joints && substep > 0;
            let is_last = substep + 1 == group.substeps;
            let stores_turn = is_last || has_joints || has_fields;
            if has_fields {
                kicks.apply(context, group, pass.tables, bodies, substep as f32 * timing.h, timing.h);
            }
            sweep!(pass, bodies, 4 * grain, |batch, rows| batch.accelerate(zero, rows, repeats));
            if !repeats {
                sweep!(pass, joints, joint_grain, |batch, rows| batch.warm_start(zero, rows, timing));
                sweep!(pass, contacts, grain, |batch, rows| batch.warm_start(zero, rows, timing));
            }
            sweep!(pass, joints, joint_grain, |batch, rows| batch.pull_together(zero, rows, timing));
            sweep!(pass, contacts, grain, |batch, rows| batch.push_apart(zero, rows, timing));
            sweep!(pass, bodies, 2 * grain, |batch, rows| batch.advance(zero, rows, timing, stores_turn));
            sweep!(pass, joints, joint_grain, |batch, rows| batch.relax(zero, rows, context, timing));
            sweep!(pass, contacts, grain, |batch, rows| {
                if !timing.is_cold {
                    prefetch_later_pairs::<D, L>(context, rows.span().start + pairs_ahead, substep);
                }
                batch.relax(zero, rows, timing, is_last)
            });
        }

        if contacts.iter().any(|(batch, _)| batch.is_bouncy()) {
            sweep!(pass, contacts, grain, |batch, rows| batch.bounce(zero, rows));
            sweep!(pass, joints, joint_grain, |batch, rows| batch.pass_on_bounce(zero, rows));
        }
    }

    /// Has each constraint tell its island how it fared.
    /// Where effort does not adapt, only bounces can send an island to the direct solver, and only in a small group.
    /// Returns whether there was anything to review.
    fn review(&mut self, context: &Context<D>, zero: L, team: &Team, timing: &Timing) -> bool {
        let Self { tables, ids, contacts, joints, .. } = self;
        let may_bounce = || ids.len() <= 2 * GROUP_CONSTRAINTS && contacts.iter().any(|(batch, _)| batch.is_bouncy());
        if !timing.adapts && !may_bounce() {
            return false;
        }
        let pass = Pass { zero, tables, team };
        if timing.adapts {
            sweep!(pass, joints, SCALAR_GRAIN, |batch, rows| batch.review(zero, rows, context, timing));
        }
        sweep!(pass, contacts, SCALAR_GRAIN, |batch, rows| if timing.adapts || batch.is_bouncy() {
            batch.review(zero, rows, context, timing)
        });
        true
    }

    /// Returns whether there were any.
    fn break_overloaded_joints(&self, context: &mut Context<D>) -> bool {
        let edges = &context.layout.joints;
        self.joints.iter().fold(false, |any, (batch, span)| batch.break_overloaded(&edges[span], context) | any)
    }

    fn write_back_constraints(&mut self, context: &mut Context<D>, zero: L, team: &Team, timing: &Timing) {
        let joints = context.joints.take();
        let pairs = context.pairs.take();
        let context = &*context;
        self.joints.write_back(
            zero,
            joints,
            team,
            #[inline(always)]
            |batch, span, joints| batch.write_back(zero, span, joints, context, timing),
        );
        self.contacts.write_back(
            zero,
            pairs,
            team,
            #[inline(always)]
            |batch, span, pairs| batch.write_back(zero, span, pairs, context, timing),
        );
    }

    fn write_back_bodies(&self, context: &mut Context<D>, group: &Group, team: &Team) {
        let runs = context.bodies.take().into_runs(BODY_RUN);
        let context = &*context;
        let islands = &context.layout.islands[group.islands.clone()];
        let is_cold = group.bodies.len() * size_of::<Body<D>>() > CACHE_BYTES / 2;
        share(team, &mut PerWorker::default(), runs, |(): &mut (), mut bodies| {
            let Range { start, end } = bodies.indices();
            let first = islands.partition_point(|island| island.bodies.end <= start);
            let reviewed = islands[first..].iter().zip(&context.reviews[group.islands.start + first..]);
            for (island, review) in reviewed.take_while(|(island, _)| island.bodies.start < end) {
                let is_solved = review.is_solved.is_raised();
                let demand =
                    context.settings.substeps.is_none().then(|| island.next_demand(&review.effort(), context.dt));
                for index in island.bodies.start.max(start)..island.bodies.end.min(end) {
                    let Some(body) = bodies.at_mut(index) else { continue };
                    if is_cold {
                        body.prefetch_later();
                    }
                    if !is_solved {
                        let outcome = self.tables.outcome(1 + index - group.bodies.start, body);
                        context.arrive(context.layout.bodies[index], body, outcome);
                    }
                    body.was_solved_directly = is_solved;
                    if let Some(demand) = demand {
                        body.substep_demand = demand;
                        review.spin_substeps.raise(substeps_for_spin(body, context.settings, context.dt) as f32);
                    }
                }
            }
        });
    }
}

/// While a small group computes, memory is idle. So each substep asks for a share of one batch's worth of pairs of the
/// group that this thread is likely to take next.
#[inline(always)]
fn prefetch_later_pairs<D: Dimension, L: Lanes>(context: &Context<D>, first: usize, substep: u32) {
    let count = L::COUNT / SUBSTEPS as usize;
    for lane in (count * substep as usize..L::COUNT).take(count) {
        context.pairs.prefetch(first + lane, Pair::<D>::SOLVER_BYTES);
    }
}
