//! What an island is made of: the sums over its bodies and its links that its plan begins with.

use glam::Vec3;

use super::blows::in_space;
use super::effort::{first_demand, squared_spin, substeps_for_drag, substeps_for_swing};
use super::islands::IslandGraph;
use super::layout::Island;
use super::links::{End, Link, Tie};
use super::nodes::{Node, Nodes};
use super::sources::Sources;
use crate::base::{Workers, share_reads};
use crate::math::{Dimension, Linear};
use crate::model::{Joint, JointKind, Model, Role};

/// The rows that can push with a force of their own for as long as they like.
const DRIVES: [Role; 3] = [Role::Motor, Role::Servo, Role::Spring];

/// Working memory.
#[derive(Default)]
pub struct Survey {
    bodies: Vec<BodyTerms>,
    joints: Vec<JointTerms>,
}

/// What a body adds to its island's sums.
#[derive(Default)]
struct BodyTerms {
    mass: f32,
    height: f32,
    momentum: Vec3,
    squared_spin: f32,
    max_travel: f32,
    has_fields: bool,
}

/// The same of a joint.
#[derive(Default)]
struct JointTerms {
    /// N. It has none unless it has a motor or a spring.
    thrust: Option<f32>,
    swing_substeps: u32,
    is_grounded: bool,
    is_bounded: bool,
    is_plain: bool,
}

impl Survey {
    /// `demand` is that of the members which have brought none.
    pub fn sum_bodies<D: Dimension>(
        &mut self,
        nodes: &mut Nodes,
        (graph, demand): (&mut IslandGraph, f32),
        (Sources { model, demands, dt, .. }, workers): (&Sources<D>, &dyn Workers),
        island: &mut Island,
    ) {
        let (down, origin) = (model.settings.gravity.direction(), model.bodies[graph.members[0]].center);
        island.bodies = 0..graph.members.len();
        island.carriers = graph.members.len();
        island.heights = if down.is_some() { [0.0; 2] } else { [f32::MIN, f32::MAX] };
        // Each demand is measured from the first, so that the mean of equal ones is exact.
        let (mut first, mut excess, mut fastest_spin) = (None, 0.0, 0.0);
        let planned = std::mem::replace(&mut graph.planned_members, graph.members.len());
        nodes.0.clear();
        share_reads(
            workers,
            (&graph.members, &mut self.bodies),
            #[inline(always)]
            |&id| {
                let body = &model.bodies[id];
                BodyTerms {
                    mass: body.mass(),
                    height: -down.unwrap_or_default().dot(body.center - origin),
                    momentum: in_space::<D>(body.velocity.linear * body.mass()),
                    squared_spin: squared_spin(body),
                    max_travel: body.max_travel,
                    has_fields: model.fields.act_on(body),
                }
            },
            #[inline(always)]
            |&id, BodyTerms { mass, height, momentum, squared_spin, max_travel, has_fields }| {
                island.has_fields |= has_fields;
                if model.settings.substeps.is_none() {
                    let demand = if nodes.0.len() < planned { demand } else { demands.of(id) };
                    let demand =
                        if demand > 0.0 { demand } else { first_demand(&model.bodies[id], &model.settings, *dt) };
                    excess += demand - *first.get_or_insert(demand);
                    island.mass += mass;
                    island.heights = [island.heights[0].lesser(height), island.heights[1].greater(height)];
                    island.momentum += momentum;
                    fastest_spin = squared_spin.greater(fastest_spin);
                }
                nodes.0.push(Node { max_travel, ..Node::default() });
            },
        );
        nodes.0.push(Node::default());
        if model.settings.substeps.is_none() {
            island.spin_substeps = model.settings.spin_substeps.count(fastest_spin.sqrt(), *dt);
        }
        // By the mean, a stone that falls on a heap neither stiffens it nor softens it.
        island.demand = first.unwrap_or(0.0) + excess / graph.members.len() as f32;
    }

    pub fn sum_links<D: Dimension>(
        &mut self,
        nodes: &mut Nodes,
        graph: &IslandGraph,
        (sources, workers): (&Sources<D>, &dyn Workers),
        island: &mut Island,
    ) {
        let Sources { model, dt, .. } = sources;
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
        share_reads(
            workers,
            (&graph.joints, &mut self.joints),
            #[inline(always)]
            |link| JointTerms::of(&model.joints[link.constraint], model, *dt),
            #[inline(always)]
            |link, joint| {
                if let Some(thrust) = joint.thrust {
                    island.is_driven = true;
                    // The margin lets a force grow without a new plan in every step.
                    island.steady_force = island.steady_force.max(2.0 * thrust);
                }
                island.anchored_joints += usize::from(link.is_anchored());
                island.is_anchored |= joint.is_grounded;
                island.bounded_joints += usize::from(joint.is_bounded);
                island.plain_joints += usize::from(joint.is_plain);
                island.spin_substeps = island.spin_substeps.max(joint.swing_substeps);
            },
        );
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

impl JointTerms {
    #[inline(always)]
    fn of<D: Dimension>(joint: &Joint<D>, model: &Model<D>, dt: f32) -> Self {
        // A rope that is taut mostly stays so, as those of a suspension bridge do.
        let is_taut = matches!(joint.options.kind, JointKind::Distance(_)) && joint.reaction.linear != D::Vector::ZERO;
        let mut swing_substeps = 0;
        if let JointKind::Distance(_) | JointKind::Pulley { .. } = joint.options.kind {
            let bodies = joint.bodies.map(|id| &model.bodies[id]);
            swing_substeps =
                substeps_for_swing(joint, bodies, bodies.map(|it| it.velocity.linear), &model.settings, dt);
        }
        Self {
            thrust: DRIVES.iter().any(|&role| joint.row_set.has(role)).then(|| thrust(joint, model)),
            swing_substeps,
            is_grounded: joint.is_grounded(),
            is_bounded: joint.row_set.has_bounds() && !is_taut,
            is_plain: joint.row_set.has_only_locks() && !joint.options.is_breakable(),
        }
    }
}

/// N. The most that a joint's motors and springs push with. One that turns does so at the end of the shorter of its movable bodies.
fn thrust<D: Dimension>(joint: &Joint<D>, model: &Model<D>) -> f32 {
    let movable = joint.bodies.iter().map(|&id| &model.bodies[id]).filter(|body| body.design.is_movable);
    let arm = movable.map(|body| body.design.max_extent + body.design.thickness).fold(f32::MAX, f32::min);
    let drives = joint.rows.iter().filter(|row| DRIVES.contains(&row.role));
    drives.map(|row| row.force.abs() / if row.coordinate.is_angular() { arm } else { 1.0 }).fold(0.0, f32::max)
}
