//! Checking the persistent graph against the current constraints.

use std::collections::HashSet;

use super::Graph;
use super::articulations::ArticulationFinder;
use super::islands::{IslandGraph, Seat};
use super::layout::Layout;
use super::links::{End, Link, Tie};
use super::sources::Sources;
use crate::base::{BodyId, UnionFind};
use crate::contacts::{Lane, ListId, ManifoldId, Pairs};
use crate::math::Dimension;
use crate::model::{BodyKind, Model, Resistances};
use crate::welds::Welds;

impl Graph {
    pub fn validate<D: Dimension>(&self, model: &Model<D>, pairs: &Pairs<D>, welds: &Welds<D>) -> Result<(), String> {
        if self.is_stale() {
            return Ok(());
        }
        self.validate_constraints(model, pairs)?;
        self.validate_islands(model)?;
        self.validate_articulations(model, pairs, welds)?;
        self.validate_groups(model, pairs, welds)
    }

    /// Checks that the layout has each awake constraint once, and no other.
    fn validate_constraints<D: Dimension>(&self, model: &Model<D>, pairs: &Pairs<D>) -> Result<(), String> {
        let is_linked = |bodies: [BodyId; 2]| {
            let [a, b] = bodies.map(|id| &model.bodies[id]);
            !a.is_welded_to(b)
                && bodies.iter().any(|&id| model.bodies[id].design.is_movable && model.bodies.is_awake(id))
        };
        for (id, pair) in pairs.iter() {
            ensure!(pair.in_graph == if pairs.is_awake(id) { pair.manifold_count } else { 0 }, id);
        }
        let linked = pairs.awake().filter(|(_, pair)| is_linked(pair.bodies(&model.colliders)));
        let contacts = linked.flat_map(|(id, pair)| (0..pair.manifold_count).map(move |place| ManifoldId(id, place)));
        let swept = self.layout.contact_lists.iter().flat_map(|&list| lanes_of(pairs, list)).map(Lane::id);
        let sets = self.layout.groups.iter().flat_map(|group| &self.layout.factored_sets[group.factored_sets.clone()]);
        let factored = sets.flat_map(|set| &set.contacts).map(|edge| edge.constraint);
        ensure!(sorted(contacts) == sorted(swept.chain(factored)), "contacts");
        let joints = model.joints.awake().filter(|(_, joint)| !joint.is_merged && is_linked(joint.bodies));
        ensure!(
            sorted(joints.map(|it| it.0)) == sorted(self.layout.joints.iter().map(|edge| edge.constraint)),
            "joints"
        );
        Ok(())
    }

    /// Checks that an island's cached articulations match fresh ones. It caches none while it has ties, so this needs
    /// no resistances.
    fn validate_articulations<D: Dimension>(
        &self,
        model: &Model<D>,
        pairs: &Pairs<D>,
        welds: &Welds<D>,
    ) -> Result<(), String> {
        let (resistances, demands) = (&Resistances::default(), &self.islands.demands);
        let sources = Sources { model, pairs, welds, resistances, demands, jolted: &[], dt: 0.0 };
        for (island, graph) in self.islands.all.iter().filter(|(_, graph)| graph.articulations.are_known) {
            let mut fresh = IslandGraph { articulations: Default::default(), ..graph.clone() };
            ArticulationFinder::default().update(&mut fresh, &sources);
            let (kept, fresh) = (&graph.articulations, &fresh.articulations);
            let mut members = (0..graph.members.len()).map(End::member);
            ensure!(kept.all == fresh.all && members.all(|it| kept.number_of(it) == fresh.number_of(it)), island);
        }
        Ok(())
    }

    /// Checks that each island is connected, unless it has put off its split, and has a constraint.
    fn validate_islands<D: Dimension>(&self, model: &Model<D>) -> Result<(), String> {
        let mut components = UnionFind::default();
        for (island, graph) in self.islands.all.iter() {
            for (&member, place) in graph.members.iter().zip(0..) {
                ensure!(self.islands.seat_of(member) == Some(Seat { island, place }), member);
            }
            components.reset(graph.members.len());
            let links = graph.contacts.iter().map(Link::members).chain(graph.joints.iter().map(Link::members));
            let links = links.chain(graph.ties.iter().map(Link::members));
            ensure!(
                links.filter(|&[a, b]| components.join(a as u32, b as u32)).count() + 1 == graph.members.len()
                    || graph.unsplit_steps > 0,
                island
            );
            let has_tie = graph.ties.iter().any(|link| link.constraint != Tie::Field);
            ensure!(has_tie || graph.contacts.len() + graph.joints.len() > 0, island);
        }
        for id in
            self.changes.attached_bodies().filter(|&id| model.bodies.get(id).is_some_and(|it| it.design.is_movable))
        {
            let has_tie = |seat: Seat| !self.islands.all[seat.island].ties.is_empty();
            ensure!(self.islands.seat_of(id).is_some_and(has_tie) || !model.bodies.is_awake(id), id);
        }
        for (id, body) in model.bodies.iter() {
            ensure!(body.is_constrained() == self.islands.seat_of(id).is_some(), id);
        }
        Ok(())
    }

    /// Checks that a movable body belongs to one group, with all its constraints, and that no two of one colour share
    /// it.
    fn validate_groups<D: Dimension>(
        &self,
        model: &Model<D>,
        pairs: &Pairs<D>,
        welds: &Welds<D>,
    ) -> Result<(), String> {
        let Layout { bodies, groups, contact_lists, joints, .. } = &self.layout;
        for (&id, solver_index) in bodies.iter().zip(0..) {
            ensure!(
                model.bodies.get(id).is_some_and(|body| body.solver_index == solver_index && body.design.is_movable)
                    && model.bodies.is_awake(id),
                id
            );
        }
        for group in groups {
            let is_own = |id: BodyId| group.bodies.contains(&(model.bodies[id].solver_index as usize));
            let kinematics = &self.layout.immovables[group.immovables.clone()][1..][..group.kinematics];
            for &list in &contact_lists[group.contact_lists.clone()] {
                let (mut taken, is_serial) = (HashSet::new(), pairs.lanes.list(list).is_serial());
                for lane in lanes_of(pairs, list) {
                    let [a, b] = pairs[lane.id().0].bodies(&model.colliders).map(|id| welds.root_of(&model.bodies, id));
                    let is_static = model.bodies[a].design.options.kind == BodyKind::Static;
                    ensure!(
                        lane.bodies() == [if is_static { u32::MAX } else { a.index() as u32 }, b.index() as u32],
                        b
                    );
                    let mut is_written = |id| is_own(id) && (is_serial || taken.insert(id));
                    ensure!(is_written(b) && (is_static || is_written(a) || kinematics.contains(&a)), a, b);
                }
            }
            for color in &group.joint_colors {
                let mut taken = HashSet::new();
                for edge in &joints[color.edges.clone()] {
                    for (id, row) in model.joints[edge.constraint].bodies.into_iter().zip(edge.rows) {
                        ensure!(row > 0 && (color.is_serial || taken.insert(row)), id, row);
                        let own = bodies[group.bodies.clone()].get((row as usize).wrapping_sub(1));
                        let root = welds.root_of(&model.bodies, id);
                        ensure!(own == model.bodies[id].design.is_movable.then_some(&root), id, row);
                    }
                }
            }
        }
        Ok(())
    }
}

fn lanes_of<D: Dimension>(pairs: &Pairs<D>, list: ListId) -> impl Iterator<Item = Lane<'_, D>> {
    let list = pairs.lanes.list(list);
    (0..list.manifold_count()).map(|turn| list.lane_at(turn))
}

fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<_> = items.collect();
    items.sort_unstable();
    items
}
