//! One step of one group of islands. Each substep is:
//!
//! 1. Bounces: the factored ones, and then sweeps of the others.
//! 2. Forces, and the warm start of the swept constraints.
//! 3. A factored solve, a sweep with a spring's bias, and the factored solve again until the joints hold.
//! 4. The move.
//! 5. A sweep without bias, which adds friction.
//!
//! A last factored solve then makes the speeds agree. A group that has nothing of one sort leaves those parts out.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use super::batches::Batches;
use super::bodies::BodyBatch;
use super::contacts::ContactBatch;
use super::context::Context;
use super::directory::Directory;
use super::factored::{AlikeIslands, FactoredIsland, NodeOutcome, NumberedGroup, count_alike};
use super::field_kicks::FieldKicks;
use super::joints::JointBatch;
use super::resistances::ResistanceBatch;
use super::tables::Tables;
use super::timing::Timing;
use super::{JOINT_WORK, work_in};
use crate::base::tuning::{RESTITUTION_THRESHOLD, restitution_rounds};
use crate::base::{BodyId, PerWorker, Team, Work, Workers, run_length, share};
use crate::contacts::{LaneBatch, LaneList};
use crate::graph::{Group, IslandKind, squared_spin};
use crate::math::wide::Lanes;
use crate::math::{Dimension, Linear, Spatial, Tensor};
use crate::model::Body;
use crate::welds::Cluster;

/// Batches that take more bytes than this do not stay in a core's own cache from one sweep to the next.
const CACHE_BYTES: usize = 1 << 20;
/// How many bodies ahead a pass over bodies prefetches.
const BODIES_AHEAD: usize = 6;
/// How many contacts take as long to solve as one body does to prepare.
const PREPARATION_WORK: usize = 8;

pub struct Workspace<D: Dimension, L: Lanes> {
    tables: Tables<D>,
    /// The layout version, the group's first island and the number of threads that the workspace was laid out for.
    laid_out_for: Option<(u64, usize, usize)>,
    /// The group's own bodies, then the immovable ones.
    ids: Vec<BodyId>,
    directory: Directory,
    bodies: Batches<BodyBatch<D, L>, L>,
    contacts: Batches<ContactBatch<D, L>, L>,
    joints: Batches<JointBatch<D, L>, L>,
    kicks: FieldKicks<D>,
    resistances: Batches<ResistanceBatch<D, L>, L>,
    /// The factored sets. Those past `factored_count` are spare.
    factored: Vec<FactoredIsland<D>>,
    factored_count: usize,
    /// The working memory for islands that share lanes.
    alike: Option<AlikeIslands<D, L>>,
    /// The node of each of the group's own bodies, if the group has factored sets.
    node_of: Vec<u32>,
    node_outcomes: Vec<Option<NodeOutcome<D>>>,
}

impl<D: Dimension, L: Lanes> Default for Workspace<D, L> {
    fn default() -> Self {
        Self {
            tables: Tables::default(),
            laid_out_for: None,
            ids: Vec::new(),
            directory: Directory::default(),
            bodies: Batches::default(),
            contacts: Batches::default(),
            joints: Batches::default(),
            kicks: FieldKicks::default(),
            resistances: Batches::default(),
            factored: Vec::new(),
            factored_count: 0,
            alike: None,
            node_of: Vec::new(),
            node_outcomes: Vec::new(),
        }
    }
}

/// Runs a kernel on each of some [`Batches`], inlined, as its SIMD needs. `$pass` is a [`Pass`].
macro_rules! sweep {
    ($pass:ident, $batches:ident, $grain:expr, |$batch:ident, $rows:ident| $kernel:expr) => {
        sweep!($pass, $batches.sweep, $grain, |$batch, $rows| $kernel)
    };
    ($pass:ident, $batches:ident.$method:ident, $grain:expr, |$batch:ident, $rows:ident| $kernel:expr) => {
        $batches.$method(
            $pass.zero,
            $pass.tables,
            $pass.team,
            $grain,
            #[inline(always)]
            |$batch, $rows| $kernel,
        )
    };
}

/// Like `sweep!`, for [`Batches::visit`].
macro_rules! visit {
    ($pass:ident, $batches:ident, $item_for:expr, |$batch:ident, $rows:pat_param, $item:pat_param| $kernel:expr) => {
        $batches.visit(
            $pass.zero,
            $pass.tables,
            ($pass.team, $item_for),
            #[inline(always)]
            |$batch, $rows, $item| $kernel,
        )
    };
}

/// A group, with its lists of manifolds.
type Listed<'a, D> = (&'a Group, &'a mut [LaneList<D>]);

/// What every sweep of a group needs.
struct Pass<'a, D: Dimension, L> {
    zero: L,
    tables: &'a mut Tables<D>,
    team: &'a Team,
}

impl<D: Dimension, L: Lanes> Workspace<D, L> {
    pub fn solve(&mut self, context: &mut Context<D>, group: &Group, zero: L, team: &Team) {
        self.number_nodes(context, group);
        if group.kind == IslandKind::Factored {
            self.step_factored(context, group, zero);
        } else {
            self.begin_factored(context, group);
            self.lay_out(context, group, zero, team);
            let timing = &Timing::new(context, group, self.contacts.bytes() + self.joints.bytes() > CACHE_BYTES);
            let lists = std::mem::take(&mut context.contact_lists);
            self.prepare(context, (group, lists), zero, team, timing);
            self.step(context, group, zero, team, timing);
            self.write_back_factored(context);
            self.write_back_swept(context, (group, lists), zero, team, timing);
        }
        self.write_back_bodies(context, group, team);
    }

    fn number_nodes(&mut self, context: &Context<D>, group: &Group) {
        self.node_outcomes.clear();
        for set in group.factored_sets.clone() {
            self.node_of.resize(group.bodies.len(), 0);
            self.node_outcomes.resize(group.bodies.len(), None);
            let bodies = context.layout.factored_sets[set].bodies.iter().zip(0..);
            bodies.for_each(|(&(row, _), node)| self.node_of[row as usize - 1] = node);
        }
    }

    /// Takes the whole step of a group that has no swept constraints. Its islands go one after another, or side by
    /// side.
    fn step_factored(&mut self, context: &mut Context<D>, group: &Group, zero: L) {
        let (numbered, mut rest) = (NumberedGroup { group, nodes: &self.node_of }, group.islands.clone());
        self.factored.resize_with(self.factored.len().max(1), FactoredIsland::default);
        while !rest.is_empty() {
            let count = count_alike(context, numbered, rest.clone(), L::COUNT);
            if count > 1 {
                let alike = self.alike.get_or_insert_with(|| AlikeIslands::new(zero));
                alike.step(context, numbered, rest.start..rest.start + count, &mut self.node_outcomes);
            } else {
                let island = &mut self.factored[0];
                island.begin(context, numbered, context.layout.islands[rest.start].factored_sets.start);
                island.step_alone(context, group.substeps);
                island.write_back(context, &mut self.node_outcomes);
            }
            rest.start += count.max(1);
        }
    }

    fn begin_factored(&mut self, context: &Context<D>, group: &Group) {
        self.factored_count = 0;
        for set in group.factored_sets.clone() {
            self.factored.resize_with(self.factored.len().max(self.factored_count + 1), FactoredIsland::default);
            self.factored[self.factored_count].begin(context, NumberedGroup { group, nodes: &self.node_of }, set);
            self.factored_count += 1;
        }
    }

    fn lay_out(&mut self, context: &Context<D>, group: &Group, zero: L, team: &Team) {
        let layout = context.layout;
        let purpose = Some((layout.version, group.islands.start, team.count()));
        if std::mem::replace(&mut self.laid_out_for, purpose) == purpose {
            return;
        }
        self.ids.clear();
        self.ids.extend(layout.bodies[group.bodies.clone()].iter().chain(&layout.immovables[group.immovables.clone()]));
        self.tables.make_room(self.ids.len().next_multiple_of(L::COUNT) + 1, !group.joint_colors.is_empty());
        self.bodies.lay_out_bodies(self.ids.len(), || BodyBatch::zeroed(zero));

        let has_resistance = layout.islands[group.islands.clone()].iter().any(|island| island.has_resistance);
        self.resistances
            .lay_out_bodies(if has_resistance { group.bodies.len() } else { 0 }, || ResistanceBatch::zeroed(zero));
        let row_count = self.ids.len() + 1;
        let colors = group.joint_colors.iter().map(|color| (color.edges.clone(), color.is_serial));
        self.joints.lay_out(colors, row_count, || JointBatch::zeroed(zero));
        let colors = context.contact_lists.iter().map(|list| (0..list.manifold_count(), list.is_serial()));
        self.contacts.lay_out(colors, row_count, || ContactBatch::zeroed(zero));
        if !context.contact_lists.is_empty() {
            self.directory.make(layout, group);
        }
    }

    /// Fills the tables and the batches.
    fn prepare(&mut self, context: &Context<D>, (group, lists): Listed<D>, zero: L, team: &Team, timing: &Timing) {
        let Self { tables, ids, directory, bodies, contacts, joints, resistances, kicks, .. } = self;
        let pass = Pass { zero, tables, team };
        let grain = context.color_grain.div_ceil(PREPARATION_WORK);
        kicks.list(context, group);
        sweep!(pass, bodies, grain, |batch, rows| batch.prepare(zero, rows, ids, context, timing.h));
        sweep!(pass, resistances, grain, |batch, rows| batch.prepare(zero, rows, context, group, timing.h));
        joints.prepare(
            zero,
            tables,
            (team, |span| context.layout.joints.get(span)),
            // Each end of a joint has a row of its own, even an immovable one.
            (u32::MAX, |edges, lane| edges[lane].rows),
            #[inline(always)]
            |batch, rows, _| batch.prepare(zero, rows, context, timing),
        );
        let mut lanes = lists.iter_mut().flat_map(|list| list.batches(L::COUNT));
        contacts.prepare(
            zero,
            tables,
            (team, |_| lanes.next().inspect(LaneBatch::prefetch)),
            (group.bodies.len() as u32, |lanes, lane| lanes.bodies(lane).map(|body| directory.row_of(body))),
            #[inline(always)]
            |batch, rows, lanes| batch.prepare(zero, rows, &lanes, context, timing),
        );
    }

    /// Runs the substeps. They change only the tables, the batches and the nodes, which are written back afterwards.
    fn step(&mut self, context: &Context<D>, group: &Group, zero: L, team: &Team, timing: &Timing) {
        let Self { tables, directory, bodies, contacts, joints, resistances, kicks, .. } = self;
        let factored = &mut self.factored[..self.factored_count];
        let pass = Pass { zero, tables, team };
        let grain = context.color_grain.div_ceil(work_in::<D>());
        let joint_grain = grain.div_ceil(JOINT_WORK);

        let is_bouncy = contacts.iter().any(|(batch, _)| batch.is_bouncy());
        let restitution_sweeps = if is_bouncy { restitution_rounds(group.contacts) } else { 0 };
        for substep in 0..group.substeps {
            let elapsed = substep as f32 * timing.h;
            let repeats = group.kind == IslandKind::Pile && substep > 0;
            let is_last = substep + 1 == group.substeps;

            for island in factored.iter_mut() {
                island.apply_restitution(context);
                island.store(context, group, pass.tables);
            }
            if repeats && is_bouncy {
                sweep!(pass, bodies, 4 * grain, |batch, rows| batch.note_warm_start(zero, rows));
            }
            let mut is_shifted = resistances.bytes() > 0;
            for _ in 0..restitution_sweeps {
                let has_bounced = AtomicBool::new(false);
                sweep!(pass, contacts, grain, |batch, rows| if batch.apply_restitution(zero, rows, timing, elapsed) {
                    has_bounced.store(true, Ordering::Relaxed);
                });
                if !has_bounced.into_inner() {
                    break;
                }
                is_shifted = true;
                for island in factored.iter_mut() {
                    island.load(context, pass.tables);
                    island.store(context, group, pass.tables);
                }
            }

            if !kicks.is_empty() {
                kicks.sample(context, group, pass.tables, elapsed, timing.h);
            }
            sweep!(pass, resistances, 4 * grain, |batch, rows| batch.begin(zero, rows));
            sweep!(pass, bodies, 4 * grain, |batch, rows| {
                if repeats && !is_bouncy {
                    batch.note_warm_start(zero, rows);
                }
                batch.accelerate(zero, rows, repeats)
            });
            sweep!(pass, resistances, 4 * grain, |batch, rows| batch.warm_start(zero, rows));
            for island in factored.iter_mut() {
                island.kick(context);
                island.store_velocities(context, pass.tables);
            }
            kicks.apply(pass.tables);
            if !repeats {
                sweep!(pass, joints, joint_grain, |batch, rows| batch.warm_start(zero, rows, timing));
                sweep!(pass, contacts, grain, |batch, rows| batch.warm_start(zero, rows, timing));
            }

            sweep!(pass, resistances, 2 * grain, |batch, rows| batch.solve(zero, rows));
            for island in factored.iter_mut() {
                island.load_velocities(context, pass.tables);
                island.solve(context);
                island.store_velocities(context, pass.tables);
            }
            sweep!(pass, joints, joint_grain, |batch, rows| batch.solve(zero, rows, timing));
            sweep!(pass, contacts.sweep_velocities, grain, |batch, rows| batch.solve(zero, rows, timing));
            sweep!(pass, resistances, 2 * grain, |batch, rows| {
                batch.solve(zero, rows);
                batch.center_move(zero, rows, timing);
            });
            for island in factored.iter_mut() {
                island.load_velocities(context, pass.tables);
                island.converge(context);
            }

            let stores_turn = is_last || group.kind != IslandKind::Pile;
            sweep!(pass, bodies, 2 * grain, |batch, rows| batch.advance(zero, rows, timing, [stores_turn, is_shifted]));
            for island in factored.iter_mut() {
                island.advance(context, is_last);
                island.store(context, group, pass.tables);
            }

            sweep!(pass, joints, joint_grain, |batch, rows| batch.relax(zero, rows, timing));
            sweep!(pass, contacts.sweep_velocities, grain, |batch, rows| batch.relax(zero, rows, timing, is_last));
            sweep!(pass, resistances, 2 * grain, |batch, rows| batch.solve(zero, rows));
            factored.iter_mut().for_each(|island| island.load_velocities(context, pass.tables));
        }
        factored.iter_mut().for_each(|island| island.settle(context));
        if timing.adapts {
            visit!(pass, joints, |_| Some(()), |batch, rows, ()| batch.review(zero, rows, context, timing));
            visit!(pass, contacts, |_| Some(()), |batch, rows, ()| batch
                .review(zero, rows, directory, context, timing));
        }
    }

    fn write_back_factored(&mut self, context: &mut Context<D>) {
        let factored = &mut self.factored[..self.factored_count];
        factored.iter_mut().for_each(|island| island.review(context));
        factored.iter_mut().for_each(|island| island.write_back(context, &mut self.node_outcomes));
    }

    fn write_back_swept(
        &mut self,
        context: &mut Context<D>,
        (group, lists): Listed<D>,
        zero: L,
        team: &Team,
        timing: &Timing,
    ) {
        for (batch, places) in self.resistances.iter() {
            for (lane, place) in
                places.enumerate().filter(|&(_, place)| self.node_outcomes.get(place).is_none_or(Option::is_none))
            {
                let Some(acceleration) = batch.friction(lane, timing) else { continue };
                let body = context.welds.carrier_of(context.bodies.at(group.bodies.start + place));
                let load =
                    Spatial::new(acceleration.linear * body.mass(), body.world_inertia().apply(acceleration.angular));
                context.solved().frictions.push((self.ids[place], load));
            }
        }
        let Self { tables, directory, contacts, joints, .. } = self;
        let (pass, mut loans, context) = (Pass { zero, tables, team }, context.joints.take(), &*context);
        visit!(pass, joints, |span| Some(loans.split_front(span.len())), |batch, _, loans| {
            batch.write_back(zero, loans, context, timing)
        });
        let mut lanes = lists.iter_mut().flat_map(|list| list.batches(L::COUNT));
        visit!(pass, contacts, |_| lanes.next(), |batch, rows, lanes| {
            batch.write_back(zero, (rows, directory), lanes, context, timing)
        });
    }

    fn write_back_bodies(&self, context: &mut Context<D>, group: &Group, team: &Team) {
        let runs = context.bodies.take().into_runs(run_length(team, group.bodies.len(), Work::Light));
        let context = &*context;
        let islands = &context.layout.islands[group.islands.clone()];
        let least_speed = RESTITUTION_THRESHOLD * context.settings.length_unit;
        share(team, &mut PerWorker::default(), runs, |(): &mut (), mut bodies| {
            let Range { start, end } = bodies.indices();
            let first = islands.partition_point(|island| island.bodies.end <= start);
            let reviewed = islands[first..].iter().zip(&context.reviews[group.islands.start + first..]);
            for (island, review) in reviewed.take_while(|(island, _)| island.bodies.start < end) {
                let (heeds_impacts, mut is_moving, mut fastest_spin) = (island.heeds_impacts(), false, 0.0);
                for index in island.bodies.start.max(start)..island.bodies.end.min(end) {
                    bodies.prefetch(index + BODIES_AHEAD, usize::MAX);
                    let body = bodies.at_mut(index);
                    let NodeOutcome { outcome, is_held, least_inertia } = match context.welds.cluster_of(body) {
                        None => self.outcome(index - group.bodies.start, body),
                        Some(cluster) => self.member_outcome(cluster, body, group),
                    };
                    body.is_held = is_held;
                    body.set_least_inertia(least_inertia);
                    context.arrive(context.layout.bodies[index], body, outcome);
                    fastest_spin = squared_spin(body).greater(fastest_spin);
                    is_moving |= heeds_impacts && body.velocity.extreme(body.design.max_extent) > least_speed;
                }
                if context.settings.substeps.is_none() {
                    review.note_spin(context.settings.spin_substeps.count(fastest_spin.sqrt(), context.dt));
                }
                review.note_motion(is_moving);
            }
        });
    }

    /// The outcome of the body that the solver has moved at this index in the group.
    #[inline(always)]
    fn outcome(&self, place: usize, body: &Body<D>) -> NodeOutcome<D> {
        if let Some(Some(node)) = self.node_outcomes.get(place) {
            return *node;
        }
        let is_held = self.bodies.batch(place / L::COUNT).is_held(place % L::COUNT);
        NodeOutcome { outcome: self.tables.outcome(place + 1, body), is_held, least_inertia: 0.0 }
    }

    /// The outcome of a welded body, derived from that of its carrier.
    #[inline(never)]
    fn member_outcome(&self, cluster: &Cluster<D>, body: &Body<D>, group: &Group) -> NodeOutcome<D> {
        let carried = self.outcome(cluster.carrier.solver_index as usize - group.bodies.start, &cluster.carrier);
        NodeOutcome { outcome: cluster.place(body, carried.outcome), ..carried }
    }
}
