//! One step of one group of islands.

use std::ops::Range;

use super::bodies::{BodyBatch, apply_fields, outcome, write_back_body};
use super::contacts::ContactBatch;
use super::context::Context;
use super::direct::{Constraint, DirectSolver};
use super::energy::EnergyAudit;
use super::jacobian::TableMemory;
use super::joints::JointBatch;
use super::softness::Softness;
use crate::base::tuning::{
    CONTACT_DAMPING_RATIO, CONTACT_FREQUENCY_SHARE, GROUP_CONSTRAINTS, JOINT_DAMPING_RATIO, JOINT_FREQUENCY_SHARE,
    MAX_PUSH_SPEED, SLIP_SPEED, SUBSTEPS,
};
use crate::base::{BodyId, Team, make_room, prefetch};
use crate::graph::{Color, Group, HYSTERESIS, IslandKind, substeps_for_spin};
use crate::math::wide::Lanes;
use crate::math::{Dimension, Spatial};

/// The constants of a group's substeps.
pub(super) struct Timing {
    pub h: f32,
    pub inverse_h: f32,
    /// Between movable bodies, and against an immovable one.
    pub contact: [Softness; 2],
    pub joint: Softness,
    /// The usual number of substeps over this group's, if that is less than 1. Extra substeps bear more load, but undo
    /// an error no faster, so that a change in their number does no work on the bodies.
    pub recovery_share: f32,
    pub max_push_speed: f32,
    pub slip_speed: f32,
    pub gravity: f32,
    /// Whether load can get any of its islands more effort.
    pub adapts: bool,
    pub last_body_row: u32,
    /// Whether the batches take more than [`CACHE_BYTES`].
    is_cold: bool,
}

impl Timing {
    fn new<D: Dimension>(context: &Context<D>, group: &Group, is_cold: bool) -> Self {
        let (h, unit) = (context.dt / group.substeps as f32, context.settings.length_unit);
        let is_automatic = context.settings.substeps.is_none();
        Self {
            h,
            inverse_h: 1.0 / h,
            contact: [1.0, 2.0].map(|factor| Softness::new(factor * CONTACT_FREQUENCY_SHARE, CONTACT_DAMPING_RATIO, h)),
            joint: Softness::new(JOINT_FREQUENCY_SHARE, JOINT_DAMPING_RATIO, h),
            recovery_share: if is_automatic { SUBSTEPS as f32 / group.substeps as f32 } else { 1.0 },
            max_push_speed: MAX_PUSH_SPEED * unit,
            slip_speed: SLIP_SPEED * unit,
            gravity: context.settings.reference_gravity(),
            adapts: is_automatic && context.layout.islands[group.islands.start].can_stiffen(),
            last_body_row: group.bodies.len() as u32,
            is_cold,
        }
    }

    /// Asks for one of `parts` equal parts of the batch after this one. A kernel spreads these calls over its length,
    /// since a burst of prefetches for a whole batch is more than a core can have under way.
    #[inline(always)]
    pub fn fetch_next<B>(&self, batch: &B, part: usize, parts: usize) {
        self.fetch_next_front(batch, size_of::<B>(), part, parts);
    }

    /// The same for only its first `bytes`.
    #[inline(always)]
    pub fn fetch_next_front<B>(&self, batch: &B, bytes: usize, part: usize, parts: usize) {
        if self.is_cold {
            let bytes = bytes.div_ceil(64 * parts) * 64;
            prefetch(std::ptr::from_ref(batch).wrapping_add(1).wrapping_byte_add(part * bytes), bytes);
        }
    }
}

/// Batches of one sort of constraint, colour after colour.
struct Batches<B> {
    batches: Vec<B>,
    /// The edges of each batch.
    spans: Vec<Range<usize>>,
    /// The batches of each colour, and whether they share bodies.
    colors: Vec<(Range<usize>, bool)>,
}

impl<B> Default for Batches<B> {
    fn default() -> Self {
        Self { batches: Vec::new(), spans: Vec::new(), colors: Vec::new() }
    }
}

/// Runs `$work` on each `$item` of a slice, with its index, shared among a crew and with SIMD turned on.
macro_rules! sweep {
    ($zero:expr, $team:expr, $items:expr, $grain:expr, |$index:pat_param, $item:ident| $work:expr) => {
        $team.share($items, $grain, |first, items| {
            $zero.vectorize(
                #[inline(always)]
                || {
                    for (offset, $item) in items.iter_mut().enumerate() {
                        let $index = first + offset;
                        $work;
                    }
                },
            )
        })
    };
}

/// The same for each batch of some [`Batches`], one colour at a time, with the range of its edges.
macro_rules! sweep_colors {
    ($zero:expr, $team:expr, $all:expr, $grain:expr, |$span:pat_param, $batch:ident| $work:expr) => {
        for (range, is_serial) in &$all.colors {
            let grain = if *is_serial { usize::MAX } else { $grain };
            let spans = &$all.spans[range.clone()];
            sweep!($zero, $team, &mut $all.batches[range.clone()], grain, |index, $batch| {
                let $span = spans.get(index).cloned().unwrap_or_default();
                $work
            });
        }
    };
}

impl<B: Clone> Batches<B> {
    fn bytes(&self) -> usize {
        self.spans.len() * size_of::<B>()
    }

    fn used(&self) -> &[B] {
        &self.batches[..self.spans.len()]
    }

    fn lay_out(&mut self, colors: &[Color], lanes: usize, blank: impl FnOnce() -> B) {
        self.spans.clear();
        self.colors.clear();
        for color in colors {
            let (first, lanes) = (self.spans.len(), if color.is_serial { 1 } else { lanes });
            self.spans
                .extend(color.edges.clone().step_by(lanes).map(|start| start..(start + lanes).min(color.edges.end)));
            self.colors.push((first..self.spans.len(), color.is_serial));
        }
        if self.batches.len() < self.spans.len() {
            let more = self.spans.len() - self.batches.len();
            make_room(&mut self.batches, more);
            self.batches.resize(self.spans.len(), blank());
        }
    }
}

/// A batch's edges, and those after it, so that each lane can prefetch for the same lane of the next batch.
#[inline(always)]
fn with_later<T>(edges: &[T], span: Range<usize>) -> [&[T]; 2] {
    [&edges[span.clone()], &edges[span.end..]]
}

/// Batches that take more than this do not stay in a core's own cache from one sweep to the next.
const CACHE_BYTES: usize = 1 << 20;
/// The fewest batches that are worth giving to another thread.
const GRAIN: usize = 16;
/// The same for work that goes lane by lane.
const SCALAR_GRAIN: usize = 4;
/// A step in which joints break is taken again without them, up to this many times in all.
const MAX_TRIES: u32 = 3;

pub(super) struct Workspace<D: Dimension, L: Lanes> {
    rows: TableMemory<D>,
    /// The bodies, then the drivers.
    ids: Vec<BodyId>,
    bodies: Vec<BodyBatch<D, L>>,
    contacts: Batches<ContactBatch<D, L>>,
    joints: Batches<JointBatch<D, L>>,
    kicks: Vec<Spatial<D>>,
    direct: DirectSolver<D>,
    /// Those of the islands that the direct solver is to take, each with its island.
    direct_constraints: Vec<(u32, Constraint)>,
}

impl<D: Dimension, L: Lanes> Default for Workspace<D, L> {
    fn default() -> Self {
        Self {
            rows: TableMemory::default(),
            ids: Vec::new(),
            bodies: Vec::new(),
            contacts: Batches::default(),
            joints: Batches::default(),
            kicks: Vec::new(),
            direct: DirectSolver::default(),
            direct_constraints: Vec::new(),
        }
    }
}

impl<D: Dimension, L: Lanes> Workspace<D, L> {
    fn lay_out(&mut self, context: &Context<D>, group: &Group, zero: L) {
        let layout = context.layout;
        self.ids.clear();
        self.ids.extend(layout.bodies[group.bodies.clone()].iter().chain(&layout.immovables[group.immovables.clone()]));
        self.rows.make_room(self.ids.len() + 1, !group.joint_colors.is_empty());
        self.bodies.resize_with(self.ids.len().div_ceil(L::COUNT).max(self.bodies.len()), || BodyBatch::zeroed(zero));
        self.contacts.lay_out(&layout.colors[group.contact_colors.clone()], L::COUNT, || ContactBatch::zeroed(zero));
        self.joints.lay_out(&layout.colors[group.joint_colors.clone()], L::COUNT, || JointBatch::zeroed(zero));
    }

    pub fn solve(&mut self, context: &Context<D>, group: &Group, zero: L, team: &Team) {
        let islands = group.islands.start as u32..group.islands.end as u32;
        let is_mechanism = context.layout.islands[group.islands.start].kind == IslandKind::Mechanism;
        if is_mechanism {
            self.solve_directly(context, group, |_| true);
        }
        if !islands.clone().all(|island| context.is_solved(island)) {
            self.lay_out(context, group, zero);
            let timing = &Timing::new(context, group, self.contacts.bytes() + self.joints.bytes() > CACHE_BYTES);
            self.iterate(context, group, zero, team, timing);
            self.review(context, zero, team, timing);
            self.audit_energy(context, group, timing);
            if !is_mechanism {
                self.solve_directly(context, group, |island| is_strained(context, island));
            }
            hold_diverged(context, group);
            for tries in 1..=MAX_TRIES {
                if !self.break_overloaded_joints(context) || tries == MAX_TRIES {
                    break;
                }
                self.iterate(context, group, zero, team, timing);
            }
            self.write_back_constraints(context, zero, team, timing);
        }
        self.write_back_bodies(context, group, team);
    }

    /// Advances the chosen islands that the direct solver can.
    fn solve_directly(&mut self, context: &Context<D>, group: &Group, is_chosen: impl Fn(usize) -> bool) {
        let layout = context.layout;
        if !group.islands.clone().any(&is_chosen) {
            return;
        }
        let contacts = layout.contacts[layout.edges_of(&group.contact_colors)].iter();
        let contacts = contacts.map(|edge| (edge.island, Constraint::Contact(edge.constraint.0, edge.constraint.1)));
        let joints = layout.joints[layout.edges_of(&group.joint_colors)].iter();
        let joints = joints.map(|edge| (edge.island, Constraint::Joint(edge.constraint)));
        self.direct_constraints.clear();
        self.direct_constraints.extend(contacts.chain(joints).filter(|&(island, _)| is_chosen(island as usize)));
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
        let Self { rows, ids, bodies, contacts, joints, kicks, .. } = self;
        let tables = &rows.tables();
        let layout = context.layout;
        let bodies = &mut bodies[..ids.len().div_ceil(L::COUNT)];
        let has_fields =
            !context.fields.is_empty() && ids.iter().any(|&id| context.fields.act_on(context.access.bodies.get(id)));
        let only_contacts_act = !has_fields && group.joint_colors.is_empty();

        sweep!(zero, team, bodies, SCALAR_GRAIN, |index, batch| {
            let first = index * L::COUNT;
            batch.prepare(zero, first + 1, &ids[first..(first + L::COUNT).min(ids.len())], context, tables, timing.h)
        });
        sweep_colors!(zero, team, joints, SCALAR_GRAIN, |span, batch| {
            batch.prepare(zero, with_later(&layout.joints, span), context, tables, timing)
        });
        sweep_colors!(zero, team, contacts, SCALAR_GRAIN, |span, batch| {
            batch.prepare(zero, with_later(&layout.contacts, span), context, tables, timing)
        });

        for substep in 0..group.substeps {
            let (repeats, is_last) = (only_contacts_act && substep > 0, substep + 1 == group.substeps);
            if has_fields {
                apply_fields(context, group.bodies.clone(), tables, kicks, (substep as f32 * timing.h, timing.h));
            }
            sweep!(zero, team, bodies, 4 * GRAIN, |_, batch| batch.accelerate(zero, tables, repeats));
            if !repeats {
                sweep_colors!(zero, team, joints, GRAIN, |_, batch| batch.warm_start(zero, tables, timing));
                sweep_colors!(zero, team, contacts, GRAIN, |_, batch| batch.warm_start(zero, tables, timing));
            }
            sweep_colors!(zero, team, joints, GRAIN, |_, batch| batch.pull_together(zero, tables, timing));
            sweep_colors!(zero, team, contacts, GRAIN, |_, batch| batch.push_apart(zero, tables, timing));
            sweep!(zero, team, bodies, 2 * GRAIN, |_, batch| batch.advance(zero, tables, timing));
            sweep_colors!(zero, team, joints, GRAIN, |_, batch| batch.relax(zero, tables, timing));
            sweep_colors!(zero, team, contacts, GRAIN, |_, batch| batch.relax(zero, tables, timing, is_last));
        }

        if contacts.used().iter().any(ContactBatch::is_bouncy) {
            sweep_colors!(zero, team, contacts, GRAIN, |_, batch| batch.bounce(zero, tables));
            sweep_colors!(zero, team, joints, GRAIN, |_, batch| batch.pass_on_bounce(zero, tables));
        }
    }

    fn review(&mut self, context: &Context<D>, zero: L, team: &Team, timing: &Timing) {
        let layout = context.layout;
        let tables = &self.rows.tables();
        if timing.adapts {
            sweep_colors!(zero, team, self.joints, SCALAR_GRAIN, |span, batch| {
                batch.review(zero, &layout.joints[span], context, tables, timing)
            });
        }
        if timing.adapts
            || self.ids.len() <= 2 * GROUP_CONSTRAINTS && self.contacts.used().iter().any(ContactBatch::is_bouncy)
        {
            sweep_colors!(zero, team, self.contacts, SCALAR_GRAIN, |span, batch| {
                if timing.adapts || batch.is_bouncy() {
                    batch.review(zero, &layout.contacts[span], context, tables, timing)
                }
            });
        }
    }

    /// Strains the islands that gained energy from nowhere, and takes it back in case the direct solver cannot help.
    fn audit_energy(&mut self, context: &Context<D>, group: &Group, timing: &Timing) {
        let tables = &self.rows.tables();
        for index in group.islands.clone().filter(|_| timing.adapts) {
            let (island, review) = (&context.layout.islands[index], &context.reviews[index]);
            if !(2..=GROUP_CONSTRAINTS).contains(&island.constraints()) || review.is_powered.is_raised() {
                continue;
            }
            let mut audit = EnergyAudit::default();
            for solver_index in island.bodies.clone() {
                let body = context.access.bodies.get(context.layout.bodies[solver_index]);
                let (motion, rotation, velocity) = outcome(body, 1 + solver_index - group.bodies.start, tables);
                audit.add(context, body, motion, rotation, velocity);
                if context.fields.act_on(body) {
                    review.is_powered.raise();
                }
            }
            if review.is_powered.is_raised() || audit.gain() <= audit.allowance && audit.allowance.is_finite() {
                continue;
            }
            review.strain.raise(f32::INFINITY);
            if audit.has_diverged(context.settings.length_unit) {
                review.has_diverged.raise();
            }
            // Undoing an overlap may lift the bodies, and that is no reason to slow them.
            let excess = audit.gain().min(audit.kinetic_rise) - audit.allowance;
            let slowing = audit.slowing(excess.max(0.0), island.is_anchored);
            for row in island.bodies.clone().map(|solver_index| 1 + solver_index - group.bodies.start) {
                *tables.velocities.get_mut(row) =
                    slowing.applied_to(Spatial::from_row(tables.velocities.get(row))).to_row();
            }
        }
    }

    /// Returns whether there were any.
    fn break_overloaded_joints(&self, context: &Context<D>) -> bool {
        let batches = self.joints.used().iter().zip(&self.joints.spans);
        batches.fold(false, |any, (batch, span)| {
            batch.break_overloaded(&context.layout.joints[span.clone()], context) | any
        })
    }

    fn write_back_constraints(&mut self, context: &Context<D>, zero: L, team: &Team, timing: &Timing) {
        let layout = context.layout;
        sweep_colors!(zero, team, self.joints, SCALAR_GRAIN, |span, batch| {
            batch.write_back(zero, with_later(&layout.joints, span), context, timing)
        });
        sweep_colors!(zero, team, self.contacts, SCALAR_GRAIN, |span, batch| {
            batch.write_back(zero, with_later(&layout.contacts, span), context, timing)
        });
    }

    fn write_back_bodies(&mut self, context: &Context<D>, group: &Group, team: &Team) {
        let tables = &self.rows.tables();
        self.ids.clear();
        self.ids.extend(&context.layout.bodies[group.bodies.clone()]);
        for index in group.islands.clone() {
            let (island, review) = (&context.layout.islands[index], &context.reviews[index]);
            let is_solved = review.is_solved.is_raised();
            let demand = context.settings.substeps.is_none().then(|| island.next_demand(&review.effort(), context.dt));
            let first = island.bodies.start - group.bodies.start;
            team.share(&mut self.ids[first..][..island.bodies.len()], 8 * GRAIN, |offset, ids| {
                for (&id, row) in ids.iter().zip(1 + first + offset..) {
                    if !is_solved {
                        write_back_body(context, id, row, tables);
                    }
                    let body = context.access.bodies.get_mut(id);
                    body.was_solved_directly = is_solved;
                    if let Some(demand) = demand {
                        body.substep_demand = demand;
                        review.spin_substeps.raise(substeps_for_spin(body, context.settings, context.dt) as f32);
                    }
                }
            });
        }
    }
}

/// The last resort: an island whose numbers blew up stays as it was, and starts its next step with no forces.
fn hold_diverged<D: Dimension>(context: &Context<D>, group: &Group) {
    let Context { layout, access, .. } = context;
    for (index, review) in group.islands.clone().zip(&context.reviews[group.islands.clone()]) {
        if !review.has_diverged.is_raised() || review.is_solved.is_raised() {
            continue;
        }
        review.is_solved.raise();
        for &id in &layout.bodies[layout.islands[index].bodies.clone()] {
            let body = access.bodies.get(id);
            context.arrive(id, Spatial::ZERO, body.rotation, body.velocity);
        }
        for edge in
            layout.contacts[layout.edges_of(&group.contact_colors)].iter().filter(|it| it.island as usize == index)
        {
            let (pair, place) = edge.constraint;
            access.pairs.get_mut(pair).manifolds[place as usize].forget_forces();
        }
        for edge in layout.joints[layout.edges_of(&group.joint_colors)].iter().filter(|it| it.island as usize == index)
        {
            let joint = access.joints.get_mut(edge.constraint);
            joint.reaction = Spatial::ZERO;
            joint.rows.iter_mut().for_each(|row| row.force = 0.0);
        }
    }
}

/// Whether the direct solver is to take an island's step again.
fn is_strained<D: Dimension>(context: &Context<D>, index: usize) -> bool {
    let island = &context.layout.islands[index];
    let review = &context.reviews[index];
    let was_direct = || context.access.bodies.get(context.layout.bodies[island.bodies.start]).was_solved_directly;
    let is_overloaded = review.load_strain() > 1.0 || review.load_strain() > HYSTERESIS && was_direct();
    let has_erred = review.strain.get() > 1.0 || review.rebound.get() > 1.0 && review.is_powered.is_raised();
    has_erred && island.suits_direct_solver() || is_overloaded && island.bears_load_directly()
}
