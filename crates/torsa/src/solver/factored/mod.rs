//! A connected set of an island's factored constraints, which are solved all at once, and so are rigid whatever their
//! masses.
//!
//! Their bodies are the set's nodes. `rattle.rs` moves them, in step with the sweeps over the island's other
//! constraints.

mod active_set;
mod alike;
mod contact;
mod controller;
mod drives;
mod impacts;
mod joint;
mod joint_laws;
mod lane_contacts;
mod linkage;
mod machines;
mod node;
mod rattle;
mod recovery;
mod resistance;
mod row;
mod scales;
mod search;
mod smoothing;
mod substep;
mod system;

use std::ops::Range;

use super::context::Context;
use super::tables::Tables;
use crate::base::BodyId;
use crate::graph::Group;
use crate::math::{Dimension, Rotation, Spatial};
pub use active_set::SLIDING_TOLERANCE;
pub use alike::{AlikeIslands, count_alike};
use contact::FactoredContact;
pub use controller::{ControlledRow, Controller, Controllers};
use linkage::Linkage;
pub use linkage::{NodeOutcome, NumberedGroup};
use node::Node;
use resistance::FactoredResistance;
pub use row::{Bound, Row, Stage};
pub use scales::{Rigidity, Scales};

/// One factored set of an island, on its way through a step.
#[derive(Default)]
pub struct FactoredIsland<D: Dimension> {
    linkage: Linkage<D>,
    others: Others<D>,
    is_adrift: bool,
}

/// The sources of rows other than the joints.
#[derive(Default)]
struct Others<D: Dimension> {
    contacts: Vec<FactoredContact<D>>,
    resistances: Vec<FactoredResistance<D>>,
    /// Each controller's number, with its rows.
    controllers: Vec<(usize, Range<usize>)>,
    /// Whether any joint is breakable.
    is_breakable: bool,
}

impl<D: Dimension> FactoredIsland<D> {
    /// Lays out a factored set's nodes and rows, and undoes their errors.
    pub fn begin(&mut self, context: &Context<D>, group: NumberedGroup, set: usize) {
        let island = context.layout.factored_sets[set].island as usize;
        self.linkage.begin(context, group, [set].into_iter());
        self.add_other_rows(context, group, island);
        let Self { linkage, others, .. } = self;
        self.is_adrift = context.layout.islands[island].is_adrift() && !others.contacts.is_empty();
        others.is_breakable = linkage.joints.iter().any(|joint| joint.is_breakable);
        linkage.scales.allow_for_crushing(&linkage.nodes[linkage.movable..], 0, &others.contacts);
        linkage.place_joints(context);
        let is_overlapping = others.contacts.iter().any(|contact| contact.is_deeper_than(recovery::SLOP));
        let fraction = linkage.recover(context, is_overlapping.into(), |linkage, _| {
            others.ask(linkage, context, Stage::Recover);
            others.solve(linkage, context, Stage::Recover);
        });
        if let Some(fraction) = fraction {
            others.contacts.iter_mut().for_each(|it| it.advance(fraction, &linkage.system.rows, &linkage.nodes));
        }
        linkage.system.measure_speeds(&linkage.nodes);
    }

    fn add_other_rows(&mut self, context: &Context<D>, group: NumberedGroup, island: usize) {
        let (layout, set, still) = (context.layout, self.linkage.set(context), self.linkage.movable as u32);
        let Linkage { nodes, system, scales, .. } = &mut self.linkage;
        let Others { contacts, resistances, controllers, .. } = &mut self.others;
        // Contacts share one node for all the immovable bodies that are at rest.
        let node_for = |nodes: &mut Vec<Node<D>>, id: BodyId| {
            let body = context.welds.carrier_of(context.bodies.get(id));
            if body.design.is_movable {
                return group.nodes[body.solver_index as usize - group.group.bodies.start];
            } else if body.velocity == Spatial::ZERO {
                return still;
            }
            nodes.push(Node::immovable(body));
            nodes.len() as u32 - 1
        };
        let (rows, given) = (&mut system.rows, (context, &*scales, &set.pattern));
        contacts.clear();
        for &edge in &set.contacts {
            let ends = context.pairs[edge.constraint.0].bodies(context.colliders).map(|id| node_for(nodes, id));
            contacts.push(FactoredContact::new(edge, ends, given, nodes, rows));
        }
        resistances.clear();
        for (&(row, _), node) in set.bodies.iter().zip(0..).filter(|_| layout.islands[island].has_resistance) {
            let id = layout.bodies[group.group.bodies.start + row as usize - 1];
            if let Some(law) = context.resistance_of(id) {
                let (body, ends) = ((id, group.carrier(context, row)), [still, node]);
                resistances.push(FactoredResistance::new(body, law, ends, (scales, &set.pattern), nodes, rows));
            }
        }
        controllers.clear();
        for &controller in &set.controllers {
            let first = rows.len();
            let mut add = |ControlledRow { bodies, jacobian, force }| {
                let ends = bodies.map(|id| node_for(nodes, id));
                let row = rows.push_mut(Row::new(ends, &set.pattern, scales.tolerance(false), force));
                for (side, Spatial { linear, angular }) in jacobian.into_iter().enumerate() {
                    let offset = context.offset_of(context.bodies.get(bodies[side]));
                    row.jacobian[side] = Spatial::new(linear, angular + D::cross(offset, linear)).into();
                }
            };
            context.controllers.with(controller as usize, &mut |it| it.list_rows(&mut add));
            controllers.push((controller as usize, first..rows.len()));
        }
    }

    /// Each movable node, with its row in its group's tables.
    fn nodes<'a>(&'a mut self, context: &Context<'a, D>) -> impl Iterator<Item = (&'a mut Node<D>, usize)> {
        let rows = self.linkage.set(context).bodies.iter().map(|&(row, _)| row as usize);
        self.linkage.nodes.iter_mut().zip(rows)
    }

    /// Copies the nodes' velocities to the tables, for the sweeps.
    pub fn store_velocities(&mut self, context: &Context<D>, tables: &mut Tables<D>) {
        self.nodes(context).for_each(|(node, row)| tables.velocities[row] = node.velocity.lane(0).to_row());
    }

    /// Copies the nodes' velocities, motions and rotations to the tables.
    pub fn store(&mut self, context: &Context<D>, group: &Group, tables: &mut Tables<D>) {
        self.store_velocities(context, tables);
        for (node, row) in self.nodes(context) {
            let first = context.welds.carrier_of(context.bodies.at(group.bodies.start + row - 1)).rotation;
            tables.motions[row] = (node.now.motion + node.shift).lane(0).to_row();
            tables.turns[row] = [node.now.lane(0).rotation.compose(first.inverted()).parts()];
        }
    }

    /// Reads back what the sweeps have done to the nodes' velocities.
    pub fn load_velocities(&mut self, context: &Context<D>, tables: &Tables<D>) {
        self.nodes(context)
            .for_each(|(node, row)| node.velocity = node.after_sweeps(node.velocity, tables.velocity(row)));
    }

    /// Reads back the velocities after swept bounces, and the shifts that those gave the nodes.
    pub fn load(&mut self, context: &Context<D>, tables: &Tables<D>) {
        self.load_velocities(context, tables);
        self.nodes(context).for_each(|(node, row)| {
            node.shift = node.after_sweeps(node.shift, tables.motion(row) - node.now.motion.lane(0))
        });
    }

    /// Reports the constraints' loads to the island. All the island's sets do so before any is written back.
    pub fn review(&mut self, context: &Context<D>) {
        let Self { linkage, others, .. } = self;
        linkage.forget_runaways(1.0);
        linkage.review(context);
        others.contacts.iter().for_each(|contact| contact.review(context, &linkage.system.rows, linkage.set(context)));
    }

    /// Stores the forces in the constraints, and each node's outcome, by its row, in `outcomes`.
    pub fn write_back(&mut self, context: &mut Context<D>, outcomes: &mut [Option<NodeOutcome<D>>]) {
        let Self { linkage, others: Others { contacts, resistances, controllers, .. }, .. } = self;
        let rows = &linkage.system.rows;
        linkage.write_back(context, outcomes);
        contacts.iter().for_each(|contact| contact.write_back(context, rows));
        for friction in resistances.iter().filter_map(|resistance| resistance.friction(rows)) {
            context.solved().frictions.push(friction);
        }
        for (controller, own) in controllers {
            context.controllers.with(*controller, &mut |it| it.finish(&rows[own.clone()]));
        }
    }
}
