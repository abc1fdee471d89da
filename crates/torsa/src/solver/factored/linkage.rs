//! The nodes and the joints of a factored set, in each lane: how they are read as a step begins, and stored as it ends.
//!
//! A [`FactoredIsland`](super::FactoredIsland) has a linkage with a single lane, and adds its other rows. Islands whose
//! joints have only locks, laid out alike, share the lanes of one linkage. Each lane gives the bits that it would give
//! alone.

use arrayvec::ArrayVec;

use super::joint::{FactoredJoint, JointError};
use super::node::Node;
use super::scales::Scales;
use super::system::System;
use crate::base::UnionFind;
use crate::graph::{FactoredSet, Group, IslandKind, substeps_for_joint, substeps_for_swing};
use crate::math::sparse::Pattern;
use crate::math::wide::{Columns, MAX_LANES, Number, Real, in_lanes};
use crate::math::{Dimension, Spatial};
use crate::model::Body;
use crate::solver::context::{Context, Outcome};

/// Working memory for the nodes and the joints of a factored set.
pub struct Linkage<D: Dimension, L: Real = f32> {
    pub(super) zero: L,
    /// For each lane that is in use, the indices in the layout of its island and of its factored set.
    islands: ArrayVec<(u32, usize), MAX_LANES>,
    /// The scales of the first lane. Only the masses differ in the others.
    pub(super) scales: Scales,
    /// The stiffness of a linear lock, and of an angular one.
    pub(super) lock_stiffnesses: [L::Double; 2],
    /// The movable nodes, in their order of elimination, then one that is at rest, and then other immovable ones.
    pub(super) nodes: Vec<Node<D, L>>,
    pub(super) movable: usize,
    pub(super) joints: Vec<FactoredJoint<D, L>>,
    pub(super) errors: Vec<JointError<L>>,
    pub(super) system: System<D, L>,
    linked: UnionFind,
    /// Whether the joints close a loop.
    pub(super) has_loops: bool,
    /// The time into the step, and the time for which the forces have acted in this substep, in s.
    pub(super) elapsed: f32,
    pub(super) span: f32,
    /// The nodes' kinetic energy, as last measured in this step, in J.
    pub(super) energy: L,
    /// The length of the kick that ends the step, in s. It is half a substep unless there are sweeps to keep in step
    /// with.
    pub(super) last_kick: f32,
}

/// How a node ends its step.
#[derive(Clone, Copy)]
pub struct NodeOutcome<D: Dimension> {
    pub outcome: Outcome<D>,
    pub is_held: bool,
    pub least_inertia: f32,
}

/// A group, with the node that each of its factored bodies is in its own island.
#[derive(Clone, Copy)]
pub struct NumberedGroup<'a> {
    pub group: &'a Group,
    /// Each body's node, by the body's row less one.
    pub nodes: &'a [u32],
}

impl NumberedGroup<'_> {
    /// The node for a row of the group's tables, or `None` for an immovable body.
    #[inline(always)]
    pub fn node_of(&self, row: u32) -> Option<u32> {
        self.nodes.get(row as usize - 1).copied()
    }

    pub fn scales<D: Dimension>(&self, context: &Context<D>, set: &FactoredSet) -> Scales {
        let bodies = set.bodies.iter().map(|&(row, _)| self.carrier(context, row));
        let mass = context.layout.islands[set.island as usize].mass;
        Scales::new(bodies, mass, context.settings, context.dt / self.group.substeps as f32)
    }

    #[inline(always)]
    pub fn carrier<'a, D: Dimension>(&self, context: &'a Context<D>, row: u32) -> &'a Body<D> {
        context.welds.carrier_of(context.bodies.at(self.group.bodies.start + row as usize - 1))
    }
}

impl<D: Dimension> Default for Linkage<D> {
    fn default() -> Self {
        Self::new(0.0)
    }
}

impl<D: Dimension, L: Real> Linkage<D, L> {
    pub fn new(zero: L) -> Self {
        Self {
            zero,
            islands: ArrayVec::new(),
            scales: Scales::default(),
            lock_stiffnesses: [zero.widened(); 2],
            nodes: Vec::new(),
            movable: 0,
            joints: Vec::new(),
            errors: Vec::new(),
            system: System::new(zero),
            linked: UnionFind::default(),
            has_loops: false,
            elapsed: 0.0,
            span: 0.0,
            energy: zero,
            last_kick: 0.0,
        }
    }

    /// The factored set of the first lane.
    #[inline(always)]
    pub(super) fn set<'a>(&self, context: &Context<'a, D>) -> &'a FactoredSet {
        &context.layout.factored_sets[self.islands[0].1]
    }

    #[inline(always)]
    pub(super) fn pattern<'a>(&self, context: &Context<'a, D>) -> &'a Pattern {
        &self.set(context).pattern
    }

    /// Lays out the nodes and the joints of some factored sets that are alike, one in each lane. [`Self::place_joints`]
    /// must follow.
    pub(super) fn begin(&mut self, context: &Context<D>, group: NumberedGroup, sets: impl Iterator<Item = usize>) {
        self.islands = sets.map(|set| (context.layout.factored_sets[set].island, set)).collect();
        let h = context.dt / group.group.substeps as f32;
        self.elapsed = 0.0;
        self.last_kick = if group.group.kind == IslandKind::Factored { 0.5 * h } else { 0.0 };
        for (lane, &(_, set)) in self.islands.iter().enumerate().rev() {
            let set = &context.layout.factored_sets[set];
            self.scales = group.scales(context, set);
            for (stiffness, is_angular) in self.lock_stiffnesses.iter_mut().zip([false, true]) {
                stiffness.set_lane(lane, self.scales.lock_stiffness(set.pattern.diameter(), is_angular));
            }
        }
        in_lanes!(self.zero, {
            self.lay_out(context, group);
            self.fill_lanes(context, group);
            for node in &mut self.nodes[..self.movable] {
                node.find_inertia();
            }
        });
    }

    #[inline(always)]
    fn lay_out(&mut self, context: &Context<D>, group: NumberedGroup) {
        let set = self.set(context);
        let Self { zero, nodes, joints, errors, system, scales, linked, .. } = self;
        nodes.clear();
        for &(row, _) in &set.bodies {
            nodes.push(Node::blank(*zero, group.carrier(context, row).design.principal_inertia.is_some()));
        }
        self.movable = nodes.len();
        let still = nodes.len() as u32;
        nodes.push(Node::blank(*zero, false));
        system.clear();
        joints.clear();
        errors.clear();
        linked.reset(nodes.len());
        self.has_loops = false;
        for &edge in &set.joints {
            let mut ends = [0; 2];
            for (end, row) in ends.iter_mut().zip(context.layout.joints[edge as usize].rows) {
                *end = group.node_of(row).unwrap_or(nodes.len() as u32);
                if *end > still {
                    nodes.push(Node::blank(*zero, false));
                }
            }
            let [a, b] = ends.map(|end| linked.root(end.min(still)));
            linked.join(a, b);
            self.has_loops |= a == b;
            let given = (context, &*scales, &set.pattern);
            joints.push(FactoredJoint::blank(*zero, edge as usize, ends, given, &mut system.rows, errors));
        }
    }

    #[inline(always)]
    fn fill_lanes(&mut self, context: &Context<D>, group: NumberedGroup) {
        let sets = self.sets(context);
        for (index, node) in self.nodes[..self.movable].iter_mut().enumerate() {
            for (lane, set) in sets.iter().enumerate().take(L::COUNT) {
                node.set_body(lane, group.carrier(context, set.bodies[index].0), context.settings, self.scales.h);
            }
        }
        for (index, own) in self.joints.iter_mut().enumerate() {
            for (lane, set) in sets.iter().enumerate().take(L::COUNT) {
                let joint = context.joints.at(set.joints[index] as usize);
                own.set_joint(lane, joint, context, &mut self.system.rows, &mut self.errors);
                for (end, id) in own.nodes.into_iter().zip(joint.bodies).filter(|it| it.0 as usize > self.movable) {
                    self.nodes[end as usize].set_motion(lane, context.bodies.get(id));
                }
            }
        }
    }

    /// Drops the forces, and the raised inertias, of an island whose numbers are no longer finite. See
    /// [`System::forget_runaways`].
    pub(super) fn forget_runaways(&mut self, may_be_sound: L) -> L {
        let is_sound = self.system.forget_runaways(may_be_sound);
        in_lanes!(self.zero, {
            for node in &mut self.nodes {
                node.steady_inertia = is_sound.select(node.steady_inertia, self.zero);
            }
        });
        is_sound
    }

    /// The factored set of each lane.
    pub(super) fn sets<'a>(&self, context: &Context<'a, D>) -> ArrayVec<&'a FactoredSet, MAX_LANES> {
        self.islands.iter().map(|it| &context.layout.factored_sets[it.1]).collect()
    }

    /// Reports the joints' loads to their islands.
    pub(super) fn review(&self, context: &Context<D>) {
        if context.settings.substeps.is_none() {
            in_lanes!(self.zero, { self.review_joints(context, &self.sets(context)) });
        }
    }

    /// Stores the forces in the joints, and each node's outcome, by its row, in `outcomes`. All the island's
    /// constraints must have been reviewed.
    pub(super) fn write_back(&self, context: &mut Context<D>, outcomes: &mut [Option<NodeOutcome<D>>]) {
        let sets = self.sets(context);
        in_lanes!(self.zero, { self.write_back_joints(context, &sets) });
        for (index, node) in self.nodes[..self.movable].iter().enumerate() {
            for (lane, set) in sets.iter().enumerate() {
                let moved = node.now.lane(lane);
                outcomes[set.bodies[index].0 as usize - 1] = Some(NodeOutcome {
                    outcome: (moved.motion + Spatial::ZERO, moved.rotation, node.velocity.lane(lane) + Spatial::ZERO),
                    is_held: node.is_held.lane(lane) > 0.0,
                    least_inertia: node.steady_inertia.lane(lane),
                });
            }
        }
    }

    /// Reports to each island the substeps that sweeps would need for its joints' loads, except for the joints of
    /// mechanisms.
    #[inline(always)]
    fn review_joints(&self, context: &Context<D>, sets: &[&FactoredSet]) {
        for (index, own) in self.joints.iter().enumerate() {
            let forces = own.reaction::<true>(&self.system.rows).linear.length();
            for (lane, (set, &(island, _))) in sets.iter().zip(&self.islands).enumerate().take(L::COUNT) {
                let (review, force) = (&context.reviews[island as usize], forces.lane(lane));
                let joint = || context.joints.at(set.joints[index] as usize);
                if own.has_rope() {
                    let bodies = joint().bodies.map(|id| context.bodies.get(id));
                    let velocities = own.nodes.map(|node| self.nodes[node as usize].velocity.linear.lane(lane));
                    review.note_spin(substeps_for_swing(joint(), bodies, velocities, context.settings, context.dt));
                }
                let mut substeps = [0.0; 2];
                if !own.nodes.into_iter().any(|node| set.is_mechanism(node)) {
                    let bodies = joint().bodies.map(|id| context.welds.carrier_of(context.bodies.get(id)));
                    let inverse_mass = bodies[0].design.mass.inverse_mass + bodies[1].design.mass.inverse_mass;
                    let (steady_force, unit) =
                        (context.layout.islands[island as usize].steady_force, context.settings.length_unit);
                    substeps = substeps_for_joint(force, steady_force, inverse_mass, unit, context.dt);
                }
                review.note_load(substeps, force, false);
            }
        }
    }

    #[inline(always)]
    fn write_back_joints(&self, context: &mut Context<D>, sets: &[&FactoredSet]) {
        let warm_fractions: ArrayVec<_, MAX_LANES> =
            self.islands.iter().map(|it| context.warm_fraction(it.0 as usize)).collect();
        let (layout, dt) = (context.layout, context.dt);
        for (index, own) in self.joints.iter().enumerate() {
            let reactions = own.reaction::<true>(&self.system.rows);
            for (lane, (set, &warm_fraction)) in sets.iter().zip(&warm_fractions).enumerate().take(L::COUNT) {
                let edge = set.joints[index] as usize;
                let joint = context.joints.at_mut(edge);
                let impulse = own.total_impulse.lane(lane) + Spatial::ZERO;
                (joint.warm_fraction, joint.was_factored) = (warm_fraction, true);
                if own.is_broken {
                    (joint.reaction, joint.mean_reaction) = (impulse, Spatial::ZERO);
                    context.solved().broken.push(layout.joints[edge].constraint);
                    continue;
                }
                joint.reaction = reactions.lane(lane) + Spatial::ZERO;
                joint.bear(impulse * (1.0 / dt), dt);
                for (model, row) in joint.rows.iter_mut().zip(own.rows.clone()) {
                    model.force = self.system.rows[row].force.lane(lane);
                    if model.winds && self.errors[row].reference.lane(lane).is_finite() {
                        model.reference = self.errors[row].reference.lane(lane);
                    }
                }
            }
        }
    }
}
