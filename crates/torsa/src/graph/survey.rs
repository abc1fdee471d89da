//! What an island is made of: the sums over its bodies and its links that its plan begins with.
//!
//! A large island is summed in sections, which threads share. The sections do not depend on the threads, so neither
//! does the rounding.

use glam::Vec3;

use super::effort::{first_demand, squared_spin, substeps_for_drag, substeps_for_swing};
use super::impacts::in_space;
use super::islands::IslandGraph;
use super::layout::Island;
use super::links::{Link, Tie};
use super::nodes::{Node, Nodes};
use super::sources::Sources;
use crate::base::{JointId, PerWorker, Work, Workers, share};
use crate::contacts::ManifoldId;
use crate::math::{Dimension, Linear};
use crate::model::{Joint, JointKind, Model, Role};

/// The roles of the rows that can push with a force of their own indefinitely.
const DRIVES: [Role; 3] = [Role::Motor, Role::Servo, Role::Spring];

/// Working memory for a survey.
#[derive(Default)]
pub struct Survey {
    sections: Vec<(BodySums, LinkSums)>,
}

/// Sums over bodies. Most fields are those of an [`Island`].
#[derive(Clone, Copy, Default)]
struct BodySums {
    mass: f32,
    heights: [f32; 2],
    momentum: Vec3,
    /// Each demand is measured from that of the first member, so that the mean of equal ones is exact.
    excess_demand: f32,
    squared_spin: f32,
    has_fields: bool,
}

#[derive(Clone, Copy, Default)]
struct LinkSums {
    anchored_contacts: usize,
    kinematic_contacts: usize,
    /// How far the fastest kinematic body that the island touches will travel in this step, in m.
    kinematic_travel: f32,
    anchored_joints: usize,
    bounded_joints: usize,
    plain_joints: usize,
    is_grounded: bool,
    is_driven: bool,
    /// The largest force of any motor or spring, in N.
    thrust: f32,
    swing_substeps: u32,
}

impl Survey {
    /// Sums up an island, and fills its `nodes`. `demand` is used for the members that have brought none of their own.
    pub fn take<D: Dimension>(
        &mut self,
        nodes: &mut Nodes,
        (graph, demand): (&IslandGraph, f32),
        sources: &Sources<D>,
        workers: &dyn Workers,
    ) -> Island {
        let (Sources { model, dt, .. }, count) = (sources, graph.members.len());
        let members = Members { graph, demand, sources };
        nodes.0.resize(count + 1, Node::default());
        let (bodies, links) = match graph.is_large() {
            true => self.sum_sections(&members, &mut nodes.0[..count], workers),
            false => {
                (members.sum(0, &mut nodes.0[..count]), LinkSums::of(&graph.contacts, &graph.joints, graph, sources))
            }
        };
        nodes.0[count] = Node { max_travel: links.kinematic_travel, ..Node::default() };

        let mut island = Island {
            bodies: 0..count,
            carriers: count,
            contacts: graph.contacts.len(),
            joints: graph.joints.len(),
            plain_joints: links.plain_joints,
            bounded_joints: links.bounded_joints,
            anchors: links.anchored_contacts + links.anchored_joints,
            anchored_joints: links.anchored_joints,
            kinematic_contacts: links.kinematic_contacts,
            mass: bodies.mass,
            // The margin lets a force grow without a new plan in every step.
            steady_force: (bodies.mass * model.settings.reference_gravity()).max(2.0 * links.thrust),
            is_driven: links.is_driven,
            heights: if model.settings.gravity.direction().is_some() { bodies.heights } else { [f32::MIN, f32::MAX] },
            momentum: bodies.momentum,
            has_fields: bodies.has_fields,
            spin_substeps: links.swing_substeps,
            least_substeps: 1,
            ..Island::default()
        };
        if model.settings.substeps.is_none() {
            let for_spin = model.settings.spin_substeps.count(bodies.squared_spin.sqrt(), *dt);
            island.spin_substeps = island.spin_substeps.max(for_spin);
            // The demand is the mean over the members, so a stone that falls on a heap neither stiffens it nor softens
            // it.
            island.demand = members.demand_at(0) + bodies.excess_demand / count as f32;
        }
        add_ties(nodes, graph, sources, &mut island);
        island.is_anchored = links.is_grounded || island.anchors > 0;
        island
    }

    fn sum_sections<D: Dimension>(
        &mut self,
        members @ &Members { graph, sources, .. }: &Members<D>,
        nodes: &mut [Node],
        workers: &dyn Workers,
    ) -> (BodySums, LinkSums) {
        let sections = nodes.chunks_mut(Work::Light as usize);
        let count = sections.len();
        self.sections.resize(count, Default::default());
        let tasks = sections.zip(&mut self.sections).enumerate();
        share(workers, &mut PerWorker::default(), tasks, |(), (turn, (nodes, sums))| {
            let part =
                |len: usize| turn * (len / count)..if turn + 1 < count { (turn + 1) * (len / count) } else { len };
            let (contacts, joints) =
                (&graph.contacts[part(graph.contacts.len())], &graph.joints[part(graph.joints.len())]);
            *sums = (members.sum(turn * Work::Light as usize, nodes), LinkSums::of(contacts, joints, graph, sources));
        });
        self.sections.iter().fold(Default::default(), |all, own| (all.0.with(&own.0), all.1.with(&own.1)))
    }
}

/// An island's bodies.
struct Members<'a, D: Dimension> {
    graph: &'a IslandGraph,
    demand: f32,
    sources: &'a Sources<'a, D>,
}

impl<D: Dimension> Members<'_, D> {
    #[inline(always)]
    fn demand_at(&self, place: usize) -> f32 {
        let (Sources { model, demands, dt, .. }, id) = (self.sources, self.graph.members[place]);
        let demand = if place < self.graph.planned_members { self.demand } else { demands.of(id) };
        if demand > 0.0 { demand } else { first_demand(&model.bodies[id], &model.settings, *dt) }
    }

    /// Sums over as many members as there are `nodes`, from the index `first` on, and fills those nodes.
    #[inline]
    fn sum(&self, first: usize, nodes: &mut [Node]) -> BodySums {
        let (Model { bodies, fields, settings, .. }, members) = (self.sources.model, &self.graph.members);
        let (down, origin) = (settings.gravity.direction().unwrap_or_default(), bodies[members[0]].center);
        let (mut sums, first_demand) = (BodySums::default(), self.demand_at(0));
        for ((node, &id), place) in nodes.iter_mut().zip(&members[first..]).zip(first..) {
            let body = &bodies[id];
            *node = Node { max_travel: body.max_travel, ..Node::default() };
            sums.has_fields |= fields.act_on(body);
            if settings.substeps.is_none() {
                let (mass, height) = (body.mass(), -down.dot(body.center - origin));
                sums = sums.with(&BodySums {
                    mass,
                    heights: [height; 2],
                    momentum: in_space::<D>(body.velocity.linear * mass),
                    excess_demand: self.demand_at(place) - first_demand,
                    squared_spin: squared_spin(body),
                    has_fields: false,
                });
            }
        }
        sums
    }
}

impl BodySums {
    #[inline(always)]
    fn with(self, other: &Self) -> Self {
        Self {
            mass: self.mass + other.mass,
            heights: [self.heights[0].lesser(other.heights[0]), self.heights[1].greater(other.heights[1])],
            momentum: self.momentum + other.momentum,
            excess_demand: self.excess_demand + other.excess_demand,
            squared_spin: other.squared_spin.greater(self.squared_spin),
            has_fields: self.has_fields | other.has_fields,
        }
    }
}

impl LinkSums {
    /// Sums over some of an island's links.
    #[inline]
    fn of<D: Dimension>(
        contacts: &[Link<ManifoldId>],
        joints: &[Link<JointId>],
        graph: &IslandGraph,
        sources: &Sources<D>,
    ) -> Self {
        let mut sums = Self::default();
        for link in contacts {
            sums.anchored_contacts += usize::from(link.is_anchored());
            if link.ends[0].immovable_index().is_some() {
                sums.kinematic_travel = sums.kinematic_travel.max(sources.body_at(graph, link.ends[0]).max_travel);
                sums.kinematic_contacts += 1;
            }
        }
        for link in joints {
            sums.anchored_joints += usize::from(link.is_anchored());
            sums.add_joint(&sources.model.joints[link.constraint], sources);
        }
        sums
    }

    #[inline(always)]
    fn add_joint<D: Dimension>(&mut self, joint: &Joint<D>, Sources { model, dt, .. }: &Sources<D>) {
        if DRIVES.iter().any(|&role| joint.row_set.has(role)) {
            (self.is_driven, self.thrust) = (true, self.thrust.max(thrust(joint, model)));
        }
        self.is_grounded |= joint.is_grounded();
        // A rope that is taut mostly stays so, as those of a suspension bridge do.
        let is_taut = matches!(joint.options.kind, JointKind::Distance(_)) && joint.reaction.linear != D::Vector::ZERO;
        self.bounded_joints += usize::from(joint.row_set.has_bounds() && !is_taut);
        self.plain_joints += usize::from(joint.row_set.has_only_locks() && !joint.options.is_breakable());
        if let JointKind::Distance(_) | JointKind::Pulley { .. } = joint.options.kind {
            let bodies = joint.bodies.map(|id| &model.bodies[id]);
            let swing = substeps_for_swing(joint, bodies, bodies.map(|it| it.velocity.linear), &model.settings, *dt);
            self.swing_substeps = self.swing_substeps.max(swing);
        }
    }

    fn with(self, other: &Self) -> Self {
        Self {
            anchored_contacts: self.anchored_contacts + other.anchored_contacts,
            kinematic_contacts: self.kinematic_contacts + other.kinematic_contacts,
            kinematic_travel: self.kinematic_travel.max(other.kinematic_travel),
            anchored_joints: self.anchored_joints + other.anchored_joints,
            bounded_joints: self.bounded_joints + other.bounded_joints,
            plain_joints: self.plain_joints + other.plain_joints,
            is_grounded: self.is_grounded | other.is_grounded,
            is_driven: self.is_driven | other.is_driven,
            thrust: self.thrust.max(other.thrust),
            swing_substeps: self.swing_substeps.max(other.swing_substeps),
        }
    }
}

fn add_ties<D: Dimension>(nodes: &mut Nodes, graph: &IslandGraph, sources: &Sources<D>, island: &mut Island) {
    for link @ &Link { ends: [a, b], .. } in &graph.ties {
        match link.constraint {
            Tie::Weld => {
                island.carriers -= usize::from(a != b);
                nodes.at(a).max_travel = nodes.get(a).max_travel.max(nodes.get(b).max_travel);
            }
            Tie::Resistance => {
                let resistance = sources.resistances.of(graph.members[b.place()]);
                island.has_resistance = true;
                island.drag_substeps =
                    island.drag_substeps.max(resistance.map_or(0, |it| substeps_for_drag(it, sources.dt)));
            }
            Tie::Controller(_) => {
                island.joints += 1;
                island.controlled += 1;
                island.anchors += usize::from(link.is_anchored());
            }
            Tie::Field => {}
        }
    }
}

/// The largest force of a joint's motors and springs, in N. A torque counts as a force at the end of the shorter of the
/// joint's movable bodies.
fn thrust<D: Dimension>(joint: &Joint<D>, model: &Model<D>) -> f32 {
    let movable = joint.bodies.iter().map(|&id| &model.bodies[id]).filter(|body| body.design.is_movable);
    let arm = movable.map(|body| body.design.max_extent + body.design.thickness).fold(f32::MAX, f32::min);
    let drives = joint.rows.iter().filter(|row| DRIVES.contains(&row.role));
    drives.map(|row| row.force.abs() / if row.coordinate.is_angular() { arm } else { 1.0 }).fold(0.0, f32::max)
}
