//! One step of one group of islands.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::bodies::{self, BodyBatch};
use super::contacts::ContactBatch;
use super::jacobian::Tables;
use super::joints::JointBatch;
use super::plan::{Color, Group, Plan};
use super::shared::{Access, Cells};
use super::softness::Softness;
use super::stance::StanceRow;
use crate::crew::Crew;
use crate::dynamics::Fields;
use crate::math::{Dimension, Linear, Rotation, Spatial};
use crate::roster::{BodyId, make_room};
use crate::settings::Settings;
use crate::tuning::*;
use crate::wide::{Lanes, prefetch};
use crate::world::Tally;

/// What every group shares.
pub(super) struct Context<'a, D: Dimension> {
    pub access: Access<'a, D>,
    pub plan: &'a Plan,
    pub settings: &'a Settings<D>,
    pub fields: &'a Fields<D>,
    pub time: f64,
    pub dt: f32,
    pub tally: &'a Mutex<Tally>,
}

impl<D: Dimension> Context<'_, D> {
    pub fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Notes that a constraint between these bodies calls for more substeps.
    pub fn hurry(&self, bodies: [BodyId; 2], substeps: f32) {
        for id in bodies.into_iter().filter(|&id| self.access.bodies.get(id).is_movable) {
            let body = self.access.bodies.get_mut(id);
            body.pace = body.pace.max(substeps.min(2.0 * MAX_LOAD_SUBSTEPS as f32));
        }
    }
}

/// The constants of a group's substeps.
pub(super) struct Timing {
    pub h: f32,
    pub inverse_h: f32,
    /// Between movable bodies, and against an immovable one.
    pub contact: [Softness; 2],
    pub joint: Softness,
    pub max_push_speed: f32,
    pub slip_speed: f32,
    pub gravity: f32,
    /// Whether load can change the number of substeps.
    pub adapts: bool,
    pub last_body_row: u32,
    /// Whether the batches take more than [`CACHE_BYTES`].
    is_cold: bool,
}

impl Timing {
    fn new<D: Dimension>(context: &Context<D>, group: &Group, is_cold: bool) -> Self {
        let (h, unit) = (context.dt / group.substeps as f32, context.settings.length_unit);
        Self {
            h,
            inverse_h: 1.0 / h,
            contact: [1.0, 2.0].map(|factor| Softness::new(factor * CONTACT_FREQUENCY_SHARE, CONTACT_DAMPING_RATIO, h)),
            joint: Softness::new(JOINT_FREQUENCY_SHARE, JOINT_DAMPING_RATIO, h),
            max_push_speed: MAX_PUSH_SPEED * unit,
            slip_speed: SLIP_SPEED * unit,
            gravity: context.settings.gravity.length().max(9.81 * unit),
            adapts: context.settings.substeps.is_none() && 2 * SUBSTEPS as usize * group.constraints <= SUBSTEP_BUDGET,
            last_body_row: group.bodies.len() as u32,
            is_cold,
        }
    }

    /// Asks for one of `parts` equal parts of the batch after this one. A kernel spreads these calls over its length,
    /// since a burst of prefetches for a whole batch is more than a core can have under way.
    #[inline(always)]
    pub fn fetch_next<B>(&self, batch: &B, part: usize, parts: usize) {
        if self.is_cold {
            let bytes = size_of::<B>().div_ceil(64 * parts) * 64;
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
    ($zero:expr, $crew:expr, $items:expr, $grain:expr, |$index:pat_param, $item:ident| $work:expr) => {
        $crew.share($items, $grain, |first, items| {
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
    ($zero:expr, $crew:expr, $all:expr, $grain:expr, |$span:pat_param, $batch:ident| $work:expr) => {
        for (range, is_serial) in &$all.colors {
            let grain = if *is_serial { usize::MAX } else { $grain };
            let spans = &$all.spans[range.clone()];
            sweep!($zero, $crew, &mut $all.batches[range.clone()], grain, |index, $batch| {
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

pub(super) struct Workspace<D: Dimension, L: Lanes> {
    velocities: Vec<D::Row>,
    motions: Vec<D::Row>,
    turns: Vec<[[f32; 4]; 1]>,
    mobilities: Vec<[[f32; 4]; 3]>,
    stances: Vec<StanceRow>,
    /// The bodies, then the drivers.
    ids: Vec<BodyId>,
    bodies: Vec<BodyBatch<D, L>>,
    contacts: Batches<ContactBatch<D, L>>,
    joints: Batches<JointBatch<D, L>>,
    kicks: Vec<Spatial<D>>,
}

impl<D: Dimension, L: Lanes> Default for Workspace<D, L> {
    fn default() -> Self {
        Self {
            velocities: Vec::new(),
            motions: Vec::new(),
            turns: Vec::new(),
            mobilities: Vec::new(),
            stances: Vec::new(),
            ids: Vec::new(),
            bodies: Vec::new(),
            contacts: Batches::default(),
            joints: Batches::default(),
            kicks: Vec::new(),
        }
    }
}

impl<D: Dimension, L: Lanes> Workspace<D, L> {
    fn lay_out(&mut self, context: &Context<D>, group: &Group, zero: L) {
        let plan = context.plan;
        self.ids.clear();
        self.ids.extend(plan.bodies[group.bodies.clone()].iter().chain(&plan.drivers[group.drivers.clone()]));
        let rows = (self.ids.len() + 1).max(self.velocities.len());
        self.velocities.resize(rows, D::Row::default());
        self.motions.resize(rows, D::Row::default());
        self.turns.resize(rows, [D::Rotation::NONE.parts()]);
        self.mobilities.resize(rows, Default::default());
        self.stances.resize(if group.joint_colors.is_empty() { 0 } else { rows }, Default::default());
        self.bodies.resize_with(self.ids.len().div_ceil(L::COUNT).max(self.bodies.len()), || BodyBatch::zeroed(zero));
        self.contacts.lay_out(&plan.colors[group.contact_colors.clone()], L::COUNT, || ContactBatch::zeroed(zero));
        self.joints.lay_out(&plan.colors[group.joint_colors.clone()], L::COUNT, || JointBatch::zeroed(zero));
    }

    pub fn solve(&mut self, context: &Context<D>, group: &Group, zero: L, crew: &Crew) {
        self.lay_out(context, group, zero);
        let Self { velocities, motions, turns, mobilities, stances, ids, bodies, contacts, joints, kicks } = self;
        let tables = &Tables::<D> {
            velocities: Cells::new(velocities),
            motions: Cells::new(motions),
            turns: Cells::new(turns),
            mobilities: Cells::new(mobilities),
            stances: Cells::new(stances),
        };
        let is_cold = contacts.bytes() + joints.bytes() > CACHE_BYTES;
        let (plan, timing, bodies) =
            (context.plan, &Timing::new(context, group, is_cold), &mut bodies[..ids.len().div_ceil(L::COUNT)]);
        let has_fields =
            context.fields.all.len() > 0 && ids.iter().any(|&id| context.fields.act_on(context.access.bodies.get(id)));
        let only_contacts_act = !has_fields && group.joint_colors.is_empty();

        sweep!(zero, crew, bodies, SCALAR_GRAIN, |index, batch| {
            let first = index * L::COUNT;
            batch.prepare(zero, first + 1, &ids[first..(first + L::COUNT).min(ids.len())], context, tables, timing.h)
        });
        sweep_colors!(zero, crew, joints, SCALAR_GRAIN, |span, batch| {
            batch.prepare(zero, with_later(&plan.joints, span), context, tables, timing)
        });
        sweep_colors!(zero, crew, contacts, SCALAR_GRAIN, |span, batch| {
            batch.prepare(zero, with_later(&plan.contacts, span), context, tables, timing)
        });

        for substep in 0..group.substeps {
            let (repeats, is_last) = (only_contacts_act && substep > 0, substep + 1 == group.substeps);
            if has_fields {
                bodies::apply_fields(
                    context,
                    group.bodies.clone(),
                    tables,
                    kicks,
                    (substep as f32 * timing.h, timing.h),
                );
            }
            sweep!(zero, crew, bodies, 4 * GRAIN, |_, batch| batch.accelerate(zero, tables, repeats));
            if !repeats {
                sweep_colors!(zero, crew, joints, GRAIN, |_, batch| batch.warm_start(zero, tables, timing));
                sweep_colors!(zero, crew, contacts, GRAIN, |_, batch| batch.warm_start(zero, tables, timing));
            }
            sweep_colors!(zero, crew, joints, GRAIN, |_, batch| batch.pull_together(zero, tables, timing));
            sweep_colors!(zero, crew, contacts, GRAIN, |_, batch| batch.push_apart(zero, tables, timing));
            sweep!(zero, crew, bodies, 2 * GRAIN, |_, batch| batch.advance(zero, tables, timing));
            sweep_colors!(zero, crew, joints, GRAIN, |_, batch| batch.relax(zero, tables, timing));
            sweep_colors!(zero, crew, contacts, GRAIN, |_, batch| batch.relax(zero, tables, timing, is_last));
        }

        sweep_colors!(zero, crew, joints, SCALAR_GRAIN, |span, batch| {
            batch.write_back(zero, with_later(&plan.joints, span), context, timing)
        });
        sweep_colors!(zero, crew, contacts, SCALAR_GRAIN, |span, batch| {
            batch.write_back(zero, with_later(&plan.contacts, span), context, timing)
        });
        sweep!(zero, crew, &mut ids[..group.bodies.len()], 8 * GRAIN, |index, id| bodies::write_back(
            context,
            *id,
            index + 1,
            tables
        ));
    }
}
