//! The direct solver: one step of one small island, with rigid joints and contacts, whatever their masses.
//!
//! All of an island's rows are solved at once by a sparse factoring, so nothing is a spring and nothing is stored that
//! could come out as a kick. `substep.rs` moves the bodies, and `impacts.rs` bounces them at the time that they meet.

mod body;
mod chains;
mod contact;
mod energy_excess;
mod impacts;
mod joint;
mod order;
mod row;
mod skyline;
mod substep;
mod system;

use super::context::Context;
use crate::base::tuning::{SUBSTEPS, TOUCH_DISTANCE};
use crate::base::{BodyId, JointId, PairId, UnionFind};
use crate::contacts::Pair;
use crate::graph::substeps_for_spin;
use crate::math::{Dimension, Spatial};
use crate::model::{Body, BodyKind, FatBoxSlack, Joint, Role, Settings};
use body::DirectBody;
pub use chains::ChainSolver;
use contact::DirectContact;
use joint::{DirectJoint, JointError};
use order::Ordering;
use system::System;

/// m/s or rad/s. A row that is off by less is left so.
const SPEED_TOLERANCE: f32 = 2e-4;
/// Multiplications that one factoring may take: so many for any island, and so many more for each row.
const FACTORING_ALLOWANCE: usize = 150_000;
const FACTORING_ALLOWANCE_PER_ROW: usize = 300;
/// An island's joints times its substeps. The swing of a few bodies shows an error that a long chain's hides.
const JOINT_SUBSTEP_BUDGET: u32 = 16;
/// Joints that are loaded within this share of the worst one break with it. Less takes more tries of a step.
const BREAKING_TOGETHER: f32 = 0.5;
/// m/s. A contact crushes an island if it could give all of it this much more speed than a bounce does, in a substep.
const CRUSHING_SPEED: f32 = 5.0;
/// A bounce counts as no later in the step than this share of it, so that there is a way since then.
const LATEST_BOUNCE: f32 = 0.999;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Constraint {
    Joint(JointId),
    /// A manifold, by its pair and its place there.
    Contact(PairId, u32),
}

#[derive(Clone, Copy)]
struct Tolerances {
    speed: f32,
    spin: f32,
    touch: f32,
}

impl Tolerances {
    fn new<D: Dimension>(settings: &Settings<D>) -> Self {
        let unit = settings.length_unit;
        Self { speed: SPEED_TOLERANCE * unit, spin: SPEED_TOLERANCE, touch: TOUCH_DISTANCE * unit }
    }
}

/// For an island of these bodies and so many joints. `is_elastic` says that its forces change as it moves.
fn substeps_for<'a, D: Dimension>(
    context: &Context<D>,
    bodies: impl Iterator<Item = &'a Body<D>>,
    joints: usize,
    is_elastic: bool,
    most: u32,
) -> u32 {
    let least = match joints {
        _ if is_elastic => SUBSTEPS,
        // Frozen rows under steady forces are solved exactly, however long the substep.
        0 => 1,
        count => (JOINT_SUBSTEP_BUDGET / count as u32).clamp(1, SUBSTEPS),
    };
    let for_spin = bodies.map(|body| substeps_for_spin(body, context.settings, context.dt));
    context.settings.substeps.unwrap_or_else(|| for_spin.fold(least, u32::max).min(most))
}

/// The island that is being solved, and its part of the world.
struct Problem<'a, D: Dimension> {
    context: &'a Context<'a, D>,
    settings: &'a Settings<D>,
    ids: &'a [BodyId],
    tolerances: Tolerances,
    has_fields: bool,
    dt: f32,
    /// s, unless a bounce or a failed move cuts one short.
    substep: f32,
}

impl<D: Dimension> Problem<'_, D> {
    #[inline(always)]
    fn body(&self, id: BodyId) -> &Body<D> {
        self.context.bodies.get(id)
    }

    #[inline(always)]
    fn pair(&self, id: PairId) -> &Pair<D> {
        self.context.pairs.get(id)
    }

    #[inline(always)]
    fn joint(&self, id: JointId) -> &Joint<D> {
        self.context.joints.get(id)
    }

    /// The length that a unit of a coordinate counts as.
    #[inline(always)]
    fn length_of(&self, is_angular: bool) -> f32 {
        if is_angular { self.settings.length_unit } else { 1.0 }
    }
}

/// Working memory.
#[derive(Default)]
pub struct DirectSolver<D: Dimension> {
    /// The island's own, then the immovable ones that they touch or hang on.
    bodies: Vec<DirectBody<D>>,
    /// Each with the places of its bodies.
    constraints: Vec<(Constraint, [u32; 2])>,
    contacts: Vec<DirectContact<D>>,
    joints: Vec<DirectJoint<D>>,
    joint_errors: Vec<JointError>,
    /// With the mean force and torque that each would have had to bear.
    broken: Vec<(JointId, Spatial<D>)>,
    system: System<D>,
    ordering: Ordering,
    /// The bodies that joints link.
    linked: UnionFind,
    /// Seconds into the step.
    elapsed: f32,
    impacts: u32,
}

impl<D: Dimension> DirectSolver<D> {
    /// Advances an island by a step. If that would take too long, or does not converge, it changes nothing and returns
    /// `false`.
    #[inline(never)] // One copy serves every lane width.
    pub(super) fn solve(
        &mut self,
        context: &mut Context<D>,
        ids: &[BodyId],
        constraints: &[(u32, Constraint)],
        substeps: u32,
    ) -> bool {
        let island = &self.island(context, ids, constraints, substeps);
        self.broken.clear();
        // A joint that breaks takes nothing of the blow, so the step is taken again without it.
        loop {
            if !self.gather(island, constraints) || !self.advance(island) {
                return false;
            }
            if !self.break_overloaded_joints(island) {
                break;
            }
        }
        let excess_share = self.take_back_gain(island);
        self.write_back(context, ids.len(), excess_share);
        true
    }

    fn island<'a>(
        &self,
        context: &'a Context<'a, D>,
        ids: &'a [BodyId],
        constraints: &[(u32, Constraint)],
        substeps: u32,
    ) -> Problem<'a, D> {
        let settings = context.settings;
        let dt = context.dt;
        let bodies = || ids.iter().map(|&id| context.bodies.get(id));
        let has_fields = bodies().any(|body| context.fields.act_on(body));
        let joints = || {
            constraints.iter().filter_map(|(_, constraint)| match *constraint {
                Constraint::Joint(id) => Some(context.joints.get(id)),
                Constraint::Contact(..) => None,
            })
        };
        let is_elastic = |joint: &Joint<D>| {
            joint.machine.is_some() || joint.rows.iter().any(|row| row.role.is_spring() || row.role == Role::Servo)
        };
        let substeps =
            substeps_for(context, bodies(), joints().count(), has_fields || joints().any(is_elastic), substeps);
        let tolerances = Tolerances::new(settings);
        Problem { context, settings, ids, tolerances, has_fields, dt, substep: dt / substeps as f32 }
    }

    /// Lays out the bodies and the rows, and returns whether it can solve them, and soon enough.
    fn gather(&mut self, island: &Problem<D>, constraints: &[(u32, Constraint)]) -> bool {
        let Self { bodies, contacts, joints, joint_errors, system, .. } = self;
        let movable = island.ids.len();
        bodies.clear();
        bodies.extend(island.ids.iter().map(|&id| DirectBody::new(id, island.body(id), island.settings)));
        let first_index = island.body(island.ids[0]).solver_index;
        self.constraints.clear();
        for &(_, constraint) in constraints {
            let ends = match constraint {
                Constraint::Joint(id) if self.broken.iter().any(|entry| entry.0 == id) => continue,
                Constraint::Joint(id) => island.joint(id).bodies,
                // It pushes one body and not the other, which a symmetric system cannot say.
                Constraint::Contact(id, _) if island.pair(id).dominant.is_some() => return false,
                Constraint::Contact(id, _) => island.pair(id).bodies,
            };
            let places = ends.map(|id| {
                let body = island.body(id);
                if body.is_movable {
                    return body.solver_index - first_index;
                }
                // To a contact, every static body is the same.
                let is_still = matches!(constraint, Constraint::Contact(..)) && body.options.kind == BodyKind::Static;
                let is_same = |other: &DirectBody<D>| other.id == id || is_still && other.velocity == Spatial::ZERO;
                if bodies.len() == movable || !is_same(&bodies[bodies.len() - 1]) {
                    bodies.push(DirectBody::new(id, body, island.settings));
                }
                bodies.len() as u32 - 1
            });
            self.constraints.push((constraint, places));
        }
        self.ordering.sort(&mut self.constraints, movable, |entry| entry.1);

        contacts.clear();
        joints.clear();
        joint_errors.clear();
        let rows = &mut system.rows;
        rows.clear();
        self.linked.reset(movable + 1);
        for &(constraint, ends) in &self.constraints {
            match constraint {
                Constraint::Joint(id) => {
                    let [a, b] = ends.map(|end| self.linked.root(end.min(movable as u32)));
                    self.linked.join(a, b);
                    joints.push(DirectJoint::new(id, ends, a == b, island, rows, joint_errors));
                }
                Constraint::Contact(id, place) => {
                    contacts.push(DirectContact::new((id, place), ends, island, bodies, rows))
                }
            }
        }
        let cost = self.ordering.factoring_cost(rows.iter().map(|row| row.bodies), movable);
        cost <= FACTORING_ALLOWANCE + FACTORING_ALLOWANCE_PER_ROW * rows.len()
    }

    /// N s. The impulse at one point past which a kinematic body is squeezing the island against something immovable.
    /// Rigid contacts then have no answer, or one that shoots bodies out at any speed, and soft ones do better.
    fn crushing_impulse(&self, island: &Problem<D>) -> f64 {
        let (own, immovables) = self.bodies.split_at(island.ids.len());
        if immovables.iter().all(|immovable| immovable.velocity == Spatial::ZERO) {
            return f64::INFINITY;
        }
        let mass: f32 = own.iter().map(|state| island.body(state.id).mass()).sum();
        let speed = self.contacts.iter().map(DirectContact::approach_speed).fold(0.0, f32::max);
        (mass * (CRUSHING_SPEED * island.settings.length_unit + 2.0 * speed)).into()
    }

    /// Returns whether there were any.
    fn break_overloaded_joints(&mut self, island: &Problem<D>) -> bool {
        let overload = |joint: &DirectJoint<D>| island.joint(joint.id).options.overload(joint.mean_reaction(island));
        let worst = self.joints.iter().map(overload).fold(0.0, f32::max);
        let breaking = self.joints.iter().filter(|joint| overload(joint) > 1.0);
        let breaking = breaking.filter(|joint| overload(joint) >= BREAKING_TOGETHER * worst);
        self.broken.extend(breaking.map(|joint| (joint.id, joint.mean_reaction(island))));
        worst > 1.0
    }

    /// The first `movable` bodies are the island's own.
    fn write_back(&mut self, context: &mut Context<D>, movable: usize, excess_share: f32) {
        let rows = &self.system.rows;
        self.joints.iter().for_each(|joint| joint.write_back(context, rows, &self.joint_errors));
        self.broken.iter().for_each(|&(id, reaction)| context.break_joint(id, reaction));
        self.contacts.iter().for_each(|contact| contact.write_back(context, rows));
        let mut bodies = context.bodies.take();
        for own in &self.bodies[..movable] {
            let body = bodies.get_mut(own.id);
            let mut motion = own.now.motion;
            if let Some((time, until_then)) = own.last_bounce {
                // Sweeps and sensors follow its way since the bounce, which `motion` carries on over the whole step.
                let share = (time / context.dt).min(LATEST_BOUNCE);
                motion = (own.now.motion - until_then) * (1.0 / (1.0 - share));
                body.center += own.now.motion.linear - motion.linear;
                body.bounced_at = Some(share);
                body.fat_box_slack = FatBoxSlack::unknown();
                context.solved().bounced.push(own.id);
            }
            if let Some(links) = &mut body.links {
                links.least_inertia = own.least_inertia;
                links.excess_energy = excess_share;
            }
            context.arrive(own.id, body, (motion, own.now.rotation, own.velocity));
        }
        context.bodies = bodies;
    }
}
