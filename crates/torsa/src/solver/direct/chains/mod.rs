//! The direct solver's step for ropes and chains, with one in each SIMD lane.
//!
//! A chain is an island that touches nothing, and whose bodies are pinned one after another. Its rows have no bounds and
//! the same pattern as any other chain's. One that is not solved here, in `f32`, is left as it was for the general case.

mod batch;
mod link;

use std::ops::Range;

use super::energy_excess::EnergyExcess;
use super::{Tolerances, substeps_for};
use crate::base::{BodyId, JointId};
use crate::graph::Group;
use crate::math::wide::{Columns, Lanes};
use crate::math::{Dimension, Linear, Rotation, Spatial, Tensor};
use crate::model::{Body, Joint, Locks};
use crate::solver::context::{Context, Outcome};
use batch::{ChainBatch, Pin};
use link::{Link, principal_axes};

/// rad in a substep. The series for a turn in lanes is exact up to twice this, which a disc's tumbling needs.
const MAX_TURN: f32 = 0.5;

struct Chain {
    island: usize,
    substeps: u32,
    /// Among the solver's `members`.
    members: Range<usize>,
}

/// A body of a chain, which may be an immovable one at an end, and the joint to it from the one before.
type Member = (BodyId, Option<JointId>);

/// Working memory.
pub struct ChainSolver<D: Dimension, L: Lanes> {
    chains: Vec<Chain>,
    members: Vec<Member>,
    batch: ChainBatch<D, L>,
    outcomes: Vec<Outcome<D>>,
}

impl<D: Dimension, L: Lanes> Default for ChainSolver<D, L> {
    fn default() -> Self {
        let batch = ChainBatch { links: Vec::new(), pins: Vec::new() };
        Self { chains: Vec::new(), members: Vec::new(), batch, outcomes: Vec::new() }
    }
}

impl<D: Dimension, L: Lanes> ChainSolver<D, L> {
    /// Advances the chains of a group that it can, and marks them as solved.
    pub fn solve(&mut self, context: &mut Context<D>, group: &Group, zero: L) {
        let Self { chains, members, batch, outcomes } = self;
        chains.clear();
        members.clear();
        chains.extend(group.islands.clone().filter_map(|island| find_chain(context, island, group.substeps, members)));
        chains.sort_unstable_by_key(|chain| (chain.substeps, chain.members.len()));
        for alike in chains.chunk_by(|a, b| a.substeps == b.substeps).flat_map(|alike| alike.chunks(L::COUNT)) {
            let substeps = alike[0].substeps;
            let h = context.dt / substeps as f32;
            let longest = alike[alike.len() - 1].members.len();
            let has_failed = zero.vectorize(
                #[inline(always)]
                || {
                    batch.links.clear();
                    batch.links.resize(longest, Link::blank(zero));
                    batch.pins.clear();
                    batch.pins.resize(longest - 1, Pin::blank(zero));
                    for (lane, chain) in alike.iter().enumerate() {
                        batch.set(lane, context, &members[chain.members.clone()], h);
                    }
                    batch.advance(zero, substeps, h, Tolerances::new(context.settings))
                },
            );
            for (lane, chain) in alike.iter().enumerate().filter(|&(lane, _)| has_failed[lane] == 0.0) {
                if batch.write_back(lane, context, &members[chain.members.clone()], outcomes) {
                    context.reviews[chain.island].is_solved.raise();
                }
            }
        }
    }
}

/// Adds its members, from one end to the other.
fn find_chain<D: Dimension>(
    context: &Context<D>,
    index: usize,
    most_substeps: u32,
    members: &mut Vec<Member>,
) -> Option<Chain> {
    let island = &context.layout.islands[index];
    let bodies = || island.bodies.clone().map(|index| context.bodies.at(index));
    if island.contacts > 0 || !bodies().all(|body| is_link(context, body)) {
        return None;
    }
    let across = |joint: JointId, from: BodyId| {
        let [a, b] = context.joints.get(joint).bodies;
        if a == from { b } else { a }
    };
    // A ring has no end.
    let (mut body, mut next) = context.layout.bodies[island.bodies.clone()].iter().find_map(|&id| {
        let joints = context.bodies.get(id).joints();
        let mut mounts = joints.iter().map(|&joint| (across(joint, id), Some(joint)));
        let mount = mounts.find(|&(other, _)| !context.bodies.get(other).is_movable);
        mount.or((joints.len() == 1).then(|| (id, joints.first().copied())))
    })?;
    let first = members.len();
    members.push((body, None));
    while let Some(joint) = next {
        if !is_pin(context.joints.get(joint)) {
            return None;
        }
        body = across(joint, body);
        members.push((body, Some(joint)));
        let link = context.bodies.get(body);
        next = link.joints().iter().copied().find(|&other| other != joint).filter(|_| link.is_movable);
    }
    let substeps = substeps_for(context, bodies(), island.joints, false, most_substeps);
    let is_slow =
        |&(id, _): &Member| context.bodies.get(id).velocity.angular.length() * context.dt <= MAX_TURN * substeps as f32;
    let is_closed = |pair: &[Member]| {
        let ends = [pair[0].0, pair[1].0].map(|id| context.bodies.get(id));
        pair[1].1.is_some_and(|joint| {
            let arms = arms(context.joints.get(joint), pair[0].0, ends);
            let [a, b] = [0, 1].map(|side| ends[side].center + ends[side].rotation.rotate(arms[side]));
            // A wider gap must be closed without giving speed.
            (b - a).length() <= Tolerances::new(context.settings).touch
        })
    };
    let own = &members[first..];
    let suits = own.len() == island.joints + 1 && own.iter().all(is_slow) && own.windows(2).all(is_closed);
    suits.then_some(Chain { island: index, substeps, members: first..members.len() })
}

fn is_link<D: Dimension>(context: &Context<D>, body: &Body<D>) -> bool {
    let turns_freely =
        body.principal_inertia.is_some() || body.is_isotropic() && body.mass.inverse_inertia.entry(0, 0) > 0.0;
    turns_freely && body.joints().len() <= 2 && body.options.locks == Locks::default() && !context.fields.act_on(body)
}

fn is_pin<D: Dimension>(joint: &Joint<D>) -> bool {
    joint.has_point_constraint && joint.loose_rows().is_empty() && !joint.options.is_breakable()
}

/// From the centres of mass of a joint's bodies to its anchors, in their frames. `first` is the first of `ends`.
#[inline(always)]
fn arms<D: Dimension>(joint: &Joint<D>, first: BodyId, ends: [&Body<D>; 2]) -> [D::Vector; 2] {
    let is_reversed = usize::from(joint.bodies[0] != first);
    [0, 1].map(|side| joint.options.frames[side ^ is_reversed].position - ends[side].mass.center)
}

/// Turns a force on the later of two links into one on the joint's second body, and back.
#[inline(always)]
fn sign<D: Dimension>(joint: &Joint<D>, later: BodyId) -> f32 {
    if joint.bodies[1] == later { 1.0 } else { -1.0 }
}

impl<D: Dimension, L: Lanes> ChainBatch<D, L> {
    #[inline(always)]
    fn set(&mut self, lane: usize, context: &Context<D>, members: &[Member], h: f32) {
        for (k, &(id, joint)) in members.iter().enumerate() {
            let body = context.bodies.get(id);
            self.links[k].set(lane, body, context.settings, h);
            let Some(joint) = joint.map(|joint| context.joints.get(joint)) else { continue };
            let earlier = members[k - 1].0;
            let ends = [context.bodies.get(earlier), body];
            let mut arms = arms(joint, earlier, ends);
            let mut centers = ends.map(|end| end.center);
            let pin = &mut self.pins[k - 1];
            for side in 0..2 {
                // A mount that does not turn needs no arm, and a long one would cost precision.
                if !ends[side].is_movable && ends[side].velocity.angular == D::Angular::ZERO {
                    centers[side] += ends[side].rotation.rotate(std::mem::take(&mut arms[side]));
                }
                pin.own_arms[side]
                    .set_lane(lane, principal_axes(ends[side]).map_or(arms[side], |it| it.unrotate(arms[side])));
            }
            pin.is_present[lane] = 1.0;
            pin.offset.set_lane(lane, centers[1] - centers[0]);
            pin.force.set_lane(lane, joint.reaction.linear * sign(joint, id));
        }
    }

    /// Changes nothing, and returns `false`, if the lane's numbers are not finite.
    fn write_back(
        &self,
        lane: usize,
        context: &mut Context<D>,
        members: &[Member],
        outcomes: &mut Vec<Outcome<D>>,
    ) -> bool {
        let mut excess = EnergyExcess::default();
        let (mut movables, mut is_powered, mut size) = (0, false, 0.0);
        outcomes.clear();
        for (link, &(id, _)) in self.links.iter().zip(members) {
            let body = context.bodies.get(id);
            let outcome = link.outcome(lane, body);
            size += outcome.0.dot(&outcome.2);
            if body.is_movable {
                excess.add(context, body, outcome);
                movables += 1;
            } else {
                is_powered |= body.velocity != Spatial::ZERO;
            }
            outcomes.push(outcome);
        }
        if !size.is_finite() {
            return false;
        }
        let (slowing, left) = if is_powered { (None, 0.0) } else { excess.limit(movables < members.len()) };
        let mut bodies = context.bodies.take();
        for (k, (&(id, joint), &(motion, rotation, velocity))) in members.iter().zip(outcomes.iter()).enumerate() {
            if let Some(joint) = joint.map(|joint| context.joints.get_mut(joint)) {
                let force = self.pins[k - 1].force.lane::<D::Vector>(lane) * sign(joint, id) + D::Vector::ZERO;
                joint.reaction = Spatial::new(force, D::Angular::ZERO);
            }
            if self.links[k].is_movable[lane] == 0.0 {
                continue;
            }
            let body = bodies.get_mut(id);
            let links = body.links_mut();
            links.least_inertia = self.links[k].least_inertia[lane];
            links.excess_energy = left / movables as f32;
            context.arrive(id, body, (motion, rotation, slowing.map_or(velocity, |it| it.applied_to(velocity))));
        }
        context.bodies = bodies;
        true
    }
}
