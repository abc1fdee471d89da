//! Planning the step of each island that needs a new plan: what it is made of, the blows that it is about to take, what is
//! factored, and how many substeps it takes. No island's plan depends on another, so threads share them.

use super::blows::{Blows, in_space};
use super::effort::{first_demand, least_joint_substeps, squared_spin, substeps_for_drag, substeps_for_swing};
use super::factoring::Factoring;
use super::islands::{Due, IslandGraph};
use super::layout::Island;
use super::links::{End, Link, Tie};
use super::mechanisms::Mechanisms;
use super::nodes::{Node, Nodes};
use super::sources::Sources;
use crate::math::{Dimension, Linear};
use crate::model::{Joint, JointKind, Model, Role};

/// The rows that can push with a force of their own for as long as they like.
const DRIVES: [Role; 3] = [Role::Motor, Role::Servo, Role::Spring];

/// Working memory.
#[derive(Default)]
pub struct Planner {
    nodes: Nodes,
    mechanisms: Mechanisms,
    blows: Blows,
    factoring: Factoring,
    /// Whether it has planned any island, and whether any of those no longer fits its place in the layout.
    pub has_planned: bool,
    pub needs_layout: bool,
}

impl Planner {
    /// Plans an island anew, if that is due.
    #[inline]
    pub fn update<D: Dimension>(&mut self, graph: &mut IslandGraph, sources: &Sources<D>) {
        let due = std::mem::take(&mut graph.due);
        if due < Due::Plan && !(due == Due::Watch && sources.is_any_closing(&graph.contacts)) {
            return;
        }
        let old = std::mem::take(&mut graph.summary);
        graph.summary = self.plan(graph, old.demand, sources);
        let Island { plan, factored_sets, expects_blow, .. } = &graph.summary;
        (self.has_planned, graph.is_filed) = (true, false);
        self.needs_layout |= (plan.substeps, graph.summary.kind()) != (old.plan.substeps, old.kind())
            || !(factored_sets.is_empty() && old.factored_sets.is_empty());
        // A plan for a blow lasts for one step.
        graph.due = if *expects_blow { Due::Plan } else { Due::Nothing };
    }

    fn plan<D: Dimension>(&mut self, graph: &mut IslandGraph, demand: f32, sources: &Sources<D>) -> Island {
        let mut island = Island { least_substeps: 1, ..Island::default() };
        self.sum_bodies(graph, demand, sources, &mut island);
        self.sum_links(graph, sources, &mut island);
        self.mechanisms.find(&mut self.nodes, graph, sources, &mut island);
        if island.may_jam() && sources.model.settings.substeps.is_none() {
            self.blows.find(&self.nodes, &graph.contacts, sources, &mut island);
        } else if !island.may_jam() {
            island.jam_substeps = 0.0;
        }
        self.factoring.choose(&self.nodes, graph, sources, &mut island);
        // Contact rows are frozen for a step, so under steady forces one substep solves them exactly.
        if island.joints > 0 || island.has_resistance {
            island.least_substeps = least_joint_substeps(sources.dt);
        }
        let for_blow = island.blow_substeps.max(island.jam_substeps);
        island.plan = island.choose_plan(island.spin_substeps, for_blow, &sources.model.settings);
        if island.may_share_lanes() {
            island.likeness = 1 + (graph.sets[0].pattern.digest() % u64::from(Island::LIKENESSES - 1)) as u16;
        }
        island
    }

    /// `demand` is that of the members which have brought none.
    fn sum_bodies<D: Dimension>(
        &mut self,
        graph: &mut IslandGraph,
        demand: f32,
        Sources { model, demands, dt, .. }: &Sources<D>,
        island: &mut Island,
    ) {
        let (down, origin) = (model.settings.gravity.direction(), model.bodies[graph.members[0]].center);
        island.bodies = 0..graph.members.len();
        island.carriers = graph.members.len();
        island.heights = if down.is_some() { [0.0; 2] } else { [f32::MIN, f32::MAX] };
        // Each demand is measured from the first, so that the mean of equal ones is exact.
        let (mut first, mut excess, mut fastest_spin) = (None, 0.0, 0.0);
        self.nodes.0.clear();
        let planned = std::mem::replace(&mut graph.planned_members, graph.members.len());
        self.nodes.0.extend(graph.members.iter().enumerate().map(|(place, &id)| {
            let body = &model.bodies[id];
            let demand = if place < planned { demand } else { demands.of(id) };
            island.has_fields |= model.fields.act_on(body);
            if model.settings.substeps.is_none() {
                let demand = if demand > 0.0 { demand } else { first_demand(body, &model.settings, *dt) };
                excess += demand - *first.get_or_insert(demand);
                let (mass, height) = (body.mass(), -down.unwrap_or_default().dot(body.center - origin));
                island.mass += mass;
                island.heights = [island.heights[0].lesser(height), island.heights[1].greater(height)];
                island.momentum += in_space::<D>(body.velocity.linear * mass);
                fastest_spin = squared_spin(body).greater(fastest_spin);
            }
            Node { max_travel: body.max_travel, ..Node::default() }
        }));
        self.nodes.0.push(Node::default());
        if model.settings.substeps.is_none() {
            island.spin_substeps = model.settings.spin_substeps.count(fastest_spin.sqrt(), *dt);
        }
        // By the mean, a stone that falls on a heap neither stiffens it nor softens it.
        island.demand = first.unwrap_or(0.0) + excess / graph.members.len() as f32;
    }

    fn sum_links<D: Dimension>(&mut self, graph: &IslandGraph, sources: &Sources<D>, island: &mut Island) {
        let (nodes, Sources { model, dt, .. }) = (&mut self.nodes, sources);
        (island.contacts, island.joints) = (graph.contacts.len(), graph.joints.len());
        for link in &graph.contacts {
            island.anchors += usize::from(link.is_anchored());
            if link.ends[0].immovable_index().is_some() {
                let travel = &mut nodes.at(End::STATIC).max_travel;
                *travel = travel.max(sources.body_at(graph, link.ends[0]).max_travel);
                island.kinematic_contacts += 1;
            }
        }
        island.steady_force = island.mass * model.settings.reference_gravity();
        for link in &graph.joints {
            let joint = &model.joints[link.constraint];
            if DRIVES.iter().any(|&role| joint.row_set.has(role)) {
                island.is_driven = true;
                // The margin lets a force grow without a new plan in every step.
                island.steady_force = island.steady_force.max(2.0 * thrust(joint, model));
            }
            island.anchored_joints += usize::from(link.is_anchored());
            island.is_anchored |= joint.is_grounded();
            // A rope that is taut mostly stays so, as those of a suspension bridge do.
            let is_taut =
                matches!(joint.options.kind, JointKind::Distance(_)) && joint.reaction.linear != D::Vector::ZERO;
            island.bounded_joints += usize::from(joint.row_set.has_bounds() && !is_taut);
            island.plain_joints += usize::from(joint.row_set.has_only_locks() && !joint.options.is_breakable());
            if let JointKind::Distance(_) | JointKind::Pulley { .. } = joint.options.kind {
                let bodies = joint.bodies.map(|id| &model.bodies[id]);
                let swing =
                    substeps_for_swing(joint, bodies, bodies.map(|it| it.velocity.linear), &model.settings, *dt);
                island.spin_substeps = island.spin_substeps.max(swing);
            }
        }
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
                        island.drag_substeps.max(resistance.map_or(0, |it| substeps_for_drag(it, *dt)));
                }
                Tie::Controller(_) => {
                    island.joints += 1;
                    island.controlled += 1;
                    island.anchors += usize::from(link.is_anchored());
                }
                Tie::Field => {}
            }
        }
        island.anchors += island.anchored_joints;
        island.is_anchored |= island.anchors > 0;
    }
}

/// N. The most that a joint's motors and springs push with. One that turns does so at the end of the shorter of its movable bodies.
fn thrust<D: Dimension>(joint: &Joint<D>, model: &Model<D>) -> f32 {
    let movable = joint.bodies.iter().map(|&id| &model.bodies[id]).filter(|body| body.design.is_movable);
    let arm = movable.map(|body| body.design.max_extent + body.design.thickness).fold(f32::MAX, f32::min);
    let drives = joint.rows.iter().filter(|row| DRIVES.contains(&row.role));
    drives.map(|row| row.force.abs() / if row.coordinate.is_angular() { arm } else { 1.0 }).fold(0.0, f32::max)
}
