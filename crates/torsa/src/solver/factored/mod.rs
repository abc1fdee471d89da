//! The factored constraints of one island, which are solved all at once, and so are rigid whatever their masses.
//!
//! Their bodies are its nodes. `substep.rs` moves them, in step with the sweeps over the island's other constraints.

mod cone;
mod contact;
mod controller;
mod drives;
mod impacts;
mod interior;
mod joint;
mod machines;
mod node;
mod recovery;
mod resistance;
mod row;
mod scales;
mod substep;
mod system;

use std::ops::Range;

use super::context::{Context, Outcome};
use super::tables::Tables;
use crate::base::{BodyId, UnionFind};
use crate::graph::{Group, IslandKind};
use crate::math::{Dimension, Rotation, Spatial};
use contact::FactoredContact;
pub use controller::{ControlledRow, Controller, Controllers};
use joint::{FactoredJoint, JointError};
use node::Node;
use resistance::FactoredResistance;
pub use row::{Bound, Row, Stage};
pub use scales::{Rigidity, Scales};
use system::System;

/// Working memory.
#[derive(Default)]
pub struct FactoredIsland<D: Dimension> {
    /// Its place among the layout's factored sets.
    set: usize,
    scales: Scales,
    /// The movable ones, in their order of elimination, and then the immovable ones that they touch or hang on.
    nodes: Vec<Node<D>>,
    movable: usize,
    joints: Vec<FactoredJoint<D>>,
    joint_errors: Vec<JointError>,
    contacts: Vec<FactoredContact<D>>,
    resistances: Vec<FactoredResistance<D>>,
    /// Each with its rows.
    controllers: Vec<(usize, Range<usize>)>,
    system: System<D>,
    linked: UnionFind,
    /// Whether its joints do.
    has_loops: bool,
    is_breakable: bool,
    is_adrift: bool,
    /// s. How far into the step it is, and how long the forces have acted for in this substep.
    elapsed: f32,
    span: f32,
    /// s. The kick that ends the step, which is half a substep unless there are sweeps to keep in step with.
    last_kick: f32,
    /// s. How far the velocities are behind the positions.
    lag: f32,
}

/// How a node ends its step.
#[derive(Clone, Copy)]
pub struct NodeOutcome<D: Dimension> {
    pub outcome: Outcome<D>,
    pub is_held: bool,
    pub least_inertia: f32,
}

impl<D: Dimension> FactoredIsland<D> {
    /// Lays out an island's nodes and rows, and undoes their errors. `node_of` is working memory, with a place for each
    /// body of the group.
    pub fn begin(&mut self, context: &Context<D>, group: &Group, island: usize, node_of: &mut [u32]) {
        let (layout, settings) = (context.layout, context.settings);
        self.set = layout.islands[island].factored_set.unwrap_or_default() as usize;
        let set = &layout.factored_sets[self.set];
        let h = context.dt / group.substeps as f32;
        let index_of = |row: u32| group.bodies.start + row as usize - 1;
        let carrier = |row: u32| context.welds.carrier_of(context.bodies.at(index_of(row)));
        self.scales =
            Scales::new(set.bodies.iter().map(|&(row, _)| carrier(row)), layout.islands[island].mass, settings, h);
        (self.elapsed, self.lag) = (0.0, 0.0);
        self.last_kick = if group.kind == IslandKind::Factored { 0.5 * h } else { 0.0 };
        self.movable = set.bodies.len();
        self.is_adrift = layout.islands[island].is_adrift() && !set.contacts.is_empty();

        let Self { nodes, joints, joint_errors, contacts, resistances, controllers, system, scales, linked, .. } = self;
        nodes.clear();
        for &(row, _) in &set.bodies {
            node_of[row as usize - 1] = nodes.len() as u32;
            nodes.push(Node::new(row, carrier(row), settings));
        }
        let still = nodes.len() as u32;
        nodes.push(Node::new(0, context.bodies.get(context.ground), settings));
        // To a contact, all that is immovable and at rest is the same.
        let node_for = |nodes: &mut Vec<Node<D>>, id: BodyId, has_frame: bool| {
            let body = context.welds.carrier_of(context.bodies.get(id));
            if body.is_movable {
                return node_of[body.solver_index as usize - group.bodies.start];
            } else if !has_frame && body.velocity == Spatial::ZERO {
                return still;
            }
            nodes.push(Node::new(0, body, settings));
            nodes.len() as u32 - 1
        };

        let (rows, given) = (&mut system.rows, (context, &*scales, &set.pattern));
        rows.clear();
        joints.clear();
        joint_errors.clear();
        linked.reset(still as usize + 1);
        (self.has_loops, self.is_breakable) = (false, false);
        for &edge in &set.joints {
            let joint = context.joints.at(edge as usize);
            let ends = joint.bodies.map(|id| node_for(nodes, id, true));
            let [a, b] = ends.map(|end| linked.root(end.min(still)));
            linked.join(a, b);
            self.has_loops |= a == b;
            self.is_breakable |= joint.options.is_breakable();
            joints.push(FactoredJoint::new(edge as usize, ends, given, rows, joint_errors));
        }
        contacts.clear();
        for &edge in &set.contacts {
            let ends = context.pairs.at(edge as usize).bodies.map(|id| node_for(nodes, id, false));
            contacts.push(FactoredContact::new(edge as usize, ends, given, nodes, rows));
        }
        resistances.clear();
        for (&(row, _), node) in set.bodies.iter().zip(0..).filter(|_| layout.islands[island].has_resistance) {
            let id = layout.bodies[index_of(row)];
            if let Some(law) = context.resistance_of(id) {
                resistances.push(FactoredResistance::new(
                    (id, carrier(row)),
                    law,
                    [still, node],
                    (scales, &set.pattern),
                    nodes,
                    rows,
                ));
            }
        }
        controllers.clear();
        for &controller in &set.controllers {
            let first = rows.len();
            let mut add = |ControlledRow { bodies, jacobian, force }| {
                let ends = bodies.map(|id| node_for(nodes, id, false));
                let mut row = Row::new(ends, &set.pattern, scales.tolerance(false), force);
                for (side, Spatial { linear, angular }) in jacobian.into_iter().enumerate() {
                    let offset = context.offset_of(context.bodies.get(bodies[side]));
                    row.jacobian[side] = Spatial::new(linear, angular + D::cross(offset, linear));
                }
                rows.push(row);
            };
            context.controllers.with(controller as usize, &mut |it| it.list_rows(&mut add));
            controllers.push((controller as usize, first..rows.len()));
        }
        let approach = contacts.iter().map(|contact| contact.approach_speed).fold(0.0, f32::max);
        scales.allow_for_crushing(&nodes[still as usize..], approach);
        self.place_joints(context);
        self.system.rows.iter_mut().for_each(|row| row.speed = row.speed_at(&self.nodes) as f32);
        self.recover(context);
    }

    /// Shows the sweeps how the nodes move.
    pub fn store_velocities(&self, tables: &mut Tables<D>) {
        self.nodes[..self.movable]
            .iter()
            .for_each(|node| tables.velocities[node.row as usize] = node.velocity.to_row());
    }

    /// Shows them where the nodes are, too.
    pub fn store(&self, context: &Context<D>, group: &Group, tables: &mut Tables<D>) {
        self.store_velocities(tables);
        for node in &self.nodes[..self.movable] {
            let row = node.row as usize;
            let first = context.welds.carrier_of(context.bodies.at(group.bodies.start + row - 1)).rotation;
            tables.motions[row] = (node.now.motion + node.shift).to_row();
            tables.turns[row] = [node.now.rotation.compose(first.inverted()).parts()];
        }
    }

    /// Takes up what the sweeps have done to the nodes' velocities.
    pub fn load_velocities(&mut self, tables: &Tables<D>) {
        self.nodes[..self.movable].iter_mut().for_each(|node| node.velocity = tables.velocity(node.row as usize));
    }

    /// The same after bounces, which shift them too.
    pub fn load(&mut self, tables: &Tables<D>) {
        self.load_velocities(tables);
        self.nodes[..self.movable]
            .iter_mut()
            .for_each(|node| node.shift = tables.motion(node.row as usize) - node.now.motion);
    }

    /// Stores the forces in the constraints, and gives each node's outcome a place, by its row, in `outcomes`.
    pub fn write_back(&mut self, context: &mut Context<D>, outcomes: &mut [Option<NodeOutcome<D>>]) {
        let rows = &mut self.system.rows;
        let is_sound = rows.iter().all(|row| row.force.is_finite());
        rows.iter_mut().filter(|_| !is_sound).for_each(|row| row.force = 0.0);
        let bodies = &context.layout.factored_sets[self.set].bodies;
        let is_mechanism = |node: u32| bodies.get(node as usize).is_some_and(|body| body.1);
        if context.settings.substeps.is_none() {
            self.contacts.iter().for_each(|contact| contact.review(context, rows, is_mechanism));
            self.joints.iter().for_each(|joint| joint.review(context, &self.nodes, rows, is_mechanism));
        }
        self.joints.iter().for_each(|joint| joint.write_back(context, rows, &self.joint_errors));
        self.contacts.iter().for_each(|contact| contact.write_back(context, rows));
        for friction in self.resistances.iter().filter_map(|resistance| resistance.friction(rows)) {
            context.solved().frictions.push(friction);
        }
        self.controllers.iter().for_each(|(controller, own)| {
            context.controllers.with(*controller, &mut |it| it.finish(&rows[own.clone()]))
        });
        for node in &self.nodes[..self.movable] {
            let outcome = (node.now.motion, node.now.rotation, node.velocity);
            let least_inertia = if is_sound { node.least_inertia } else { 0.0 };
            outcomes[node.row as usize - 1] = Some(NodeOutcome { outcome, is_held: node.is_held, least_inertia });
        }
    }
}
