//! The contacts of one of the islands that share lanes.
//!
//! The contacts differ from lane to lane, and so does their search. So they are plain rows, which are added to their
//! own lane of the matrix that the joints share.

use super::contact::FactoredContact;
use super::linkage::{Linkage, NumberedGroup};
use super::node::Node;
use super::row::Stage;
use super::scales::Scales;
use super::system::System;
use crate::graph::{Edge, FactoredSet};
use crate::math::sparse::BlockVector;
use crate::math::wide::{Number, Real};
use crate::math::{Dimension, Spatial};
use crate::solver::context::Context;

/// Working memory for the contacts of one lane.
pub struct LaneContacts<D: Dimension> {
    pub lane: usize,
    pub contacts: Vec<FactoredContact<D>>,
    /// A system that has only the contacts' rows, and no matrix.
    pub system: System<D>,
    /// Copies of the movable nodes, and then one that is at rest. Only those that are `touched` are kept up to date.
    pub nodes: Vec<Node<D>>,
    touched: Vec<usize>,
    scales: Scales,
}

/// Whether a set's contacts can do without bounces, and touch nothing immovable that moves.
pub fn can_share_lanes<D: Dimension>(context: &Context<D>, set: &FactoredSet) -> bool {
    set.contacts.iter().all(|&edge| {
        let pair = &context.pairs[edge.constraint.0];
        let first = context.bodies.get(pair.bodies(context.colliders)[0]);
        context.pairs.lane(edge.constraint).surface().coefficients.restitution == 0.0
            && (first.design.is_movable || first.velocity == Spatial::ZERO)
    })
}

impl<D: Dimension> Default for LaneContacts<D> {
    fn default() -> Self {
        let (contacts, nodes, touched, scales) = Default::default();
        Self { lane: 0, contacts, system: System::new(0.0), nodes, touched, scales }
    }
}

impl<D: Dimension> LaneContacts<D> {
    /// Lays out the contacts of a lane's set.
    pub fn begin<L: Real>(
        &mut self,
        context: &Context<D>,
        group: NumberedGroup,
        (lane, set): (usize, &FactoredSet),
        linkage: &Linkage<D, L>,
    ) {
        let still = linkage.movable;
        let ends = |edge: Edge<_>| edge.rows.map(|row| group.node_of(row).unwrap_or(still as u32));
        self.lane = lane;
        self.scales = group.scales(context, set);
        self.nodes.truncate(still);
        self.nodes.resize_with(still + 1, || Node::blank(0.0, false));
        self.touched.clear();
        self.touched.extend(
            set.contacts.iter().flat_map(|&edge| ends(edge)).map(|node| node as usize).filter(|&node| node < still),
        );
        self.touched.sort_unstable();
        self.touched.dedup();
        self.system.clear();
        self.system.clear_changes(&set.pattern);
        self.follow(&linkage.nodes);
        self.contacts.clear();
        for &edge in &set.contacts {
            let given = (context, &self.scales, &set.pattern);
            self.contacts.push(FactoredContact::new(edge, ends(edge), given, &self.nodes, &mut self.system.rows));
        }
        self.scales.allow_for_crushing(&linkage.nodes[still..], lane, &self.contacts);
    }

    /// Copies the velocities and masses of the touched nodes from this lane.
    pub fn follow<L: Real>(&mut self, nodes: &[Node<D, L>]) {
        self.touched.iter().for_each(|&node| self.nodes[node].copy_lane(&nodes[node], self.lane));
        self.system.rows.iter_mut().for_each(|row| row.weigh(&self.nodes));
    }

    pub fn ask<L: Real>(&mut self, stage: Stage, nodes: &[Node<D, L>]) {
        self.follow(nodes);
        if stage == Stage::Recover {
            self.system.measure_speeds(&self.nodes);
        }
        self.system.guess_impulses(stage);
        self.contacts.iter().for_each(|contact| contact.ask(stage, &self.scales, &self.nodes, &mut self.system.rows));
        self.system.guess_states();
    }

    /// Does the contacts' part of a linear solve, in its lane of the `changes` of velocity. See
    /// [`System::find_impulses`].
    pub fn find_impulses<const IS_SOLVED: bool, N: Number<Element = f64>>(
        &mut self,
        changes: &mut [BlockVector<D, N>],
    ) {
        let entries = || self.touched.iter().flat_map(|&node| (0..Spatial::<D>::LEN).map(move |i| (node, i)));
        entries().for_each(|(node, i)| self.system.changes[node][i] = changes[node][i].lane(self.lane));
        self.system.find_impulses::<IS_SOLVED>();
        if !IS_SOLVED {
            entries().for_each(|(node, i)| changes[node][i].set_lane(self.lane, self.system.changes[node][i]));
        }
    }

    /// Stores the impulses that were found for a stage as the contacts' forces. The joints' must be stored first.
    pub fn note_forces<L: Real>(&mut self, stage: Stage, nodes: &mut [Node<D, L>]) {
        self.system.note_forces(stage);
        for node in self.system.rows.iter().filter(|row| row.force.abs() > 0.0).flat_map(|row| row.nodes) {
            nodes[node as usize].is_held.set_lane(self.lane, 1.0);
        }
    }
}
