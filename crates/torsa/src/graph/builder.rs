//! Building the [`Layout`]: islands, groups and colours.
//!
//! A churning pile needs a new one in every step. So the work is done on small tables, with bodies numbered by their
//! place among the awake ones, and each pass over the bodies or the pairs themselves goes in the order of memory.

use std::ops::Range;

use super::Attachments;
use super::blows::{Blows, in_space};
use super::demands::Demands;
use super::effort::{
    IDLE_LANES, MAX_LOAD_SUBSTEPS, first_demand, substeps_for_drag, substeps_for_spin, substeps_for_swing,
};
use super::factoring::Factoring;
use super::first_loads::hand_down_weights;
use super::layout::{Color, Edge, Group, Island, IslandKind, Layout};
use super::mechanisms::Mechanisms;
use super::nodes::{Edges, FACTORED, Node, Nodes, OVERFLOW, Priority, RawEdge};
use super::sources::Sources;
use crate::base::tuning::GROUP_CONSTRAINTS;
use crate::base::{BodyId, JointId};
use crate::contacts::{Manifolds, Pairs};
use crate::math::wide::MAX_LANES;
use crate::math::{Dimension, Linear};
use crate::model::{Bodies, BodyKind, JointKind, Model, NO_CLUSTER, NO_SOLVER_INDEX, Role, RowSet};
use crate::welds::Welds;

/// A small world is packed into this many groups, for threads to share, unless their lanes would be half idle. The number of
/// threads has no say, since the results must not depend on it.
const LEAST_GROUPS: usize = 4;

/// s. With this a pendulum of 20 cm keeps its energy to within 1%.
const LONGEST_JOINT_SUBSTEP: f32 = 0.0042;

/// Working memory.
#[derive(Default)]
pub struct GraphBuilder {
    nodes: Nodes,
    edges: Edges,
    mechanisms: Mechanisms,
    blows: Blows,
    factoring: Factoring,
    /// The rank of each joint's rows.
    joint_ranks: Vec<u32>,
    joints_by_rows: Vec<((RowSet, bool), Vec<RawEdge<JointId>>)>,
    /// By number, which is the order that they were met in.
    islands: Vec<Island>,
    /// The substeps, the kind, the likeness and the number of each, as one number to sort by.
    island_order: Vec<u64>,
    /// By an island's number, its place in the layout and its group.
    places: Vec<(u32, u32)>,
    /// The bodies of the last layout that are no longer awake.
    fell_asleep: Vec<BodyId>,
    /// Of the contacts, and of the joints.
    sorters: [Sorter; 2],
}

/// A counting sort of edges by group, colour and size.
#[derive(Default)]
struct Sorter {
    keys: Vec<u32>,
    ends: Vec<u32>,
    order: Vec<u32>,
}

impl Sorter {
    const SIZES: u32 = 4;
    const KEYS_IN_GROUP: u32 = (FACTORED + 1) * Self::SIZES;

    fn sort<T>(&mut self, edges: &[RawEdge<T>], nodes: &mut Nodes, groups: usize) {
        nodes.all.iter_mut().for_each(|node| node.colors = 0);
        self.ends.clear();
        self.ends.resize(groups * Self::KEYS_IN_GROUP as usize, 0);
        self.keys.clear();
        self.keys.extend(edges.iter().map(|edge| {
            let (color, group) = nodes.assign_color(edge);
            let key = group * Self::KEYS_IN_GROUP + color * Self::SIZES + u32::from(edge.size);
            self.ends[key as usize] += 1;
            key
        }));
        self.ends.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        self.order.resize(self.keys.len(), 0);
        for (&key, index) in self.keys.iter().zip(0..) {
            self.order[self.ends[key as usize] as usize] = index;
            self.ends[key as usize] += 1;
        }
    }

    /// Where a group's constraints of some colours stand in `order`.
    fn span(&self, group: usize, colors: Range<u32>) -> Range<usize> {
        let start = |color: u32| {
            let key = (group as u32 * Self::KEYS_IN_GROUP + color * Self::SIZES).checked_sub(1);
            key.map_or(0, |key| self.ends[key as usize] as usize)
        };
        start(colors.start)..start(colors.end)
    }

    /// A group's colours, as ranges of `order`.
    fn colors(&self, group: usize) -> impl Iterator<Item = Color> {
        let color = move |color| Color { edges: self.span(group, color..color + 1), is_serial: color == OVERFLOW };
        (0..=OVERFLOW).map(color).filter(|color| !color.edges.is_empty())
    }
}

impl GraphBuilder {
    /// Returns whether a blow may come in the next step.
    pub fn build<D: Dimension>(
        &mut self,
        (layout, demands): (&mut Layout, &mut Demands),
        (model, pairs): (&Model<D>, &mut Pairs<D>),
        attachments: &Attachments<D>,
        jolted: &[BodyId],
        dt: f32,
    ) -> bool {
        let has_newcomers = self.list_nodes(model);
        self.list_contacts(model, pairs, attachments.welds);
        if has_newcomers {
            hand_down_weights(&self.nodes, &self.edges, model, (pairs, demands), dt);
        }
        let sources = &Sources {
            model,
            pairs,
            welds: attachments.welds,
            resistances: attachments.resistances,
            jolted,
            dt,
            expects_blow: false.into(),
        };
        self.list_joints(sources);
        self.link_attachments(sources, attachments);
        self.mechanisms.find(&mut self.nodes, &mut self.edges, sources);
        self.find_islands(model, attachments, demands, dt);
        self.blows.find(&self.nodes, &self.edges, &mut self.islands, sources);
        let expects_blow = sources.expects_blow.get();
        let sets = self.factoring.choose(
            sources,
            &mut self.nodes,
            &mut self.edges,
            &mut self.islands,
            &mut layout.factored_sets,
        );
        for island in &mut self.islands {
            island.plan = island.choose_plan(
                island.spin_substeps,
                island.blow_substeps.max(island.jam_substeps),
                &model.settings,
            );
        }
        layout.pack(self);
        self.list_bodies(layout, model);
        self.index_constraints(layout, model);
        self.index_factored(layout, sets);
        expects_blow
    }

    /// Returns whether any body is at rest, and was not constrained in the last step.
    fn list_nodes<D: Dimension>(&mut self, model: &Model<D>) -> bool {
        let mut has_newcomers = false;
        let awake = model.bodies.awake().map(|(_, body)| {
            has_newcomers |= body.is_movable && !body.is_constrained() && body.velocity == Default::default();
            Node { is_movable: body.is_movable, max_travel: body.max_travel, ..Node::default() }
        });
        self.nodes.all.clear();
        self.nodes.all.extend(awake.chain([Node::default()]));
        self.nodes.islands.reset(self.nodes.all.len());
        has_newcomers
    }

    /// Lists the contacts, and joins their bodies.
    fn list_contacts<D: Dimension>(&mut self, model: &Model<D>, pairs: &mut Pairs<D>, welds: &Welds<D>) {
        let contacts = &mut self.edges.contacts;
        contacts.clear();
        let (ids, pairs, recycling_states) = pairs.awake_noted();
        for ((&id, pair), recycling) in ids
            .iter()
            .zip(pairs)
            .zip(recycling_states)
            .filter(|(_, recycling)| recycling.manifolds != Manifolds::Nothing)
        {
            let mut ends = recycling.bodies.map(|body| model.bodies.position_at(body) as u32);
            for (end, &id) in ends.iter_mut().zip(&pair.bodies).filter(|_| !welds.is_empty()) {
                if let Some(cluster) = welds.cluster_of(&model.bodies[id]) {
                    *end = model.bodies.position(cluster.members[0]) as u32;
                }
            }
            let priority = if recycling.is_one_sided { Priority::Never } else { Priority::Load };
            let mut add = |place: u32, points: u8| {
                contacts.extend((ends[0] != ends[1]).then_some(RawEdge::new((id, place), ends, points - 1, priority)));
            };
            if let Manifolds::Single(points) = recycling.manifolds {
                add(0, points);
            } else {
                (0..pair.active)
                    .zip(&pair.manifolds)
                    .for_each(|(place, manifold)| add(place, manifold.points().len() as u8));
                pair.in_graph = pair.active;
                recycling.manifolds = Manifolds::of(pair);
            }
        }
        contacts.iter().for_each(|edge| self.nodes.link(edge.ends, 1, 0));
    }

    /// The same for the joints.
    fn list_joints<D: Dimension>(&mut self, sources: &Sources<D>) {
        let Self { nodes, edges: Edges { joints, .. }, joint_ranks, joints_by_rows, .. } = self;
        for (id, joint) in sources.model.joints.awake().filter(|(_, joint)| !joint.is_merged) {
            let ends = joint.bodies.map(|id| sources.position(id));
            if ends[0] != ends[1] && ends.iter().any(|&end| nodes.at(end).is_movable) {
                nodes.link(ends, 0, 1);
                ends.into_iter().for_each(|end| nodes.at(end).is_anchored |= joint.is_grounded());
                let rows = joint.layout();
                let place = joints_by_rows.binary_search_by_key(&rows, |entry| entry.0).unwrap_or_else(|place| {
                    joints_by_rows.insert(place, (rows, Vec::new()));
                    place
                });
                let priority = match joint.machine {
                    Some(_) => Priority::Machine,
                    None if joint.row_set.has(Role::Servo) => Priority::Servo,
                    None => Priority::Load,
                };
                joints_by_rows[place].1.push(RawEdge::new(id, ends, 0, priority));
            }
        }
        joints.clear();
        joint_ranks.clear();
        for ((_, alike), rank) in joints_by_rows.iter_mut().zip(0..) {
            joints.append(alike);
            joint_ranks.resize(joints.len(), rank);
        }
    }

    fn link_attachments<D: Dimension>(&mut self, sources: &Sources<D>, attachments: &Attachments<D>) {
        let Self { nodes, edges, .. } = self;
        let position = |id: BodyId| sources.model.bodies.position(id) as u32;
        for cluster in sources.welds.awake(&sources.model.bodies) {
            for ends in cluster.members.iter().map(|&id| [cluster.members[0], id].map(position)) {
                nodes.link(ends, 0, 0);
                nodes.at(ends[0]).max_travel = nodes.get(ends[0]).max_travel.max(nodes.get(ends[1]).max_travel);
            }
        }
        for &(id, _) in attachments.resistances.all() {
            let node = nodes.at(position(id));
            node.is_touched = std::mem::replace(&mut node.is_constrained, true);
        }
        edges.controlled.clear();
        for &(controller, bodies) in attachments.controlled {
            let ends = bodies.map(|id| sources.position(id));
            nodes.link(ends, 0, 1);
            edges.controlled.push(RawEdge::new(controller, ends, 0, Priority::Machine));
        }
        // Bodies that fields couple must see each other at the same stage, so the solver takes all of them or none.
        for system in sources.model.fields.systems() {
            if system.iter().any(|&id| nodes.at(position(id)).is_constrained) {
                system.iter().for_each(|&id| nodes.link([system[0], id].map(position), 0, 0));
            }
        }
    }

    fn find_islands<D: Dimension>(
        &mut self,
        model: &Model<D>,
        attachments: &Attachments<D>,
        demands: &Demands,
        dt: f32,
    ) {
        let Self { nodes: Nodes { all, islands: sets }, islands, mechanisms, .. } = self;
        islands.clear();
        let down = model.settings.gravity.direction();
        for (index, (id, body)) in model.bodies.awake().enumerate() {
            if !all[index].is_constrained {
                continue;
            }
            let root = sets.root(index as u32) as usize;
            all[index].island = if root == index { islands.len() as u32 } else { all[root].island };
            if root == index {
                islands.push(Island { least_substeps: 1, heights: [f32::MAX, f32::MIN], ..Island::default() });
            }
            let island = &mut islands[all[index].island as usize];
            let node = &all[index];
            island.bodies.end += 1;
            island.carriers += usize::from(body.cluster == NO_CLUSTER || node.is_articulated);
            island.contacts += node.contacts as usize;
            island.joints += node.joints as usize;
            island.anchors += node.anchors as usize;
            island.is_anchored |= node.is_anchored;
            island.has_fields |= model.fields.act_on(body);
            if node.is_mechanism {
                island.has_mechanism = true;
                island.lightest_link = island.lightest_link.max(body.mass.inverse_mass);
                if mechanisms.is_jammed(index as u32) {
                    island.jam_substeps = f32::INFINITY;
                }
            } else if node.is_articulated {
                island.blow_substeps = island.blow_substeps.max(mechanisms.blow_on(index as u32));
            }
            if model.settings.substeps.is_none() {
                island.mass += body.mass();
                let height = down.map(|down| -down.dot(body.center - model.bodies[model.bodies.ids()[root]].center));
                let [low, high] = height.map_or([f32::MIN, f32::MAX], |height| [height; 2]);
                island.heights = [island.heights[0].min(low), island.heights[1].max(high)];
                island.momentum += in_space::<D>(body.momentum());
                // By the mean, a stone that falls on a heap neither stiffens it nor softens it. A running one of equal demands is exact.
                let demand =
                    if demands.of(id) > 0.0 { demands.of(id) } else { first_demand(body, &model.settings, dt) };
                island.demand += (demand - island.demand) / island.bodies.len() as f32;
                island.spin_substeps = island.spin_substeps.max(substeps_for_spin(body, &model.settings, dt));
            }
        }
        for (id, resistance) in attachments.resistances.all() {
            let island = &mut islands[all[model.bodies.position(*id)].island as usize];
            island.has_resistance = true;
            island.drag_substeps = island.drag_substeps.max(substeps_for_drag(resistance, dt));
        }
        for edge in &self.edges.joints {
            let joint = &model.joints[edge.constraint];
            let island = &mut islands[self.nodes.island_of(edge.ends) as usize];
            // A rope that is taut mostly stays so, as those of a suspension bridge do.
            let is_taut =
                matches!(joint.options.kind, JointKind::Distance(_)) && joint.reaction.linear != D::Vector::ZERO;
            island.bounded_joints += usize::from(!joint.row_set.has_only_locks() && !is_taut);
            island.plain_joints += usize::from(joint.row_set.has_only_locks() && !joint.options.is_breakable());
            if let JointKind::Distance(_) = joint.options.kind {
                let [a, b] = joint.bodies.map(|id| model.bodies[id].velocity.linear);
                island.spin_substeps = island.spin_substeps.max(substeps_for_swing(joint, b - a, &model.settings, dt));
            }
        }
        for island in islands {
            if !island.may_jam() {
                island.jam_substeps = 0.0;
            }
            // Contact rows are frozen for a step, so under steady forces one substep solves them exactly.
            if island.joints > 0 || island.has_resistance {
                island.least_substeps = ((dt / LONGEST_JOINT_SUBSTEP).ceil() as u32).clamp(1, MAX_LOAD_SUBSTEPS as u32);
            }
        }
    }

    fn list_bodies<D: Dimension>(&mut self, layout: &mut Layout, model: &Model<D>) {
        let Self { nodes, places, fell_asleep, .. } = self;
        fell_asleep
            .extend(layout.bodies.drain(..).filter(|&id| model.bodies.get(id).is_some() && !model.bodies.is_awake(id)));
        layout.bodies.resize(layout.groups.last().map_or(0, |group| group.bodies.end), model.ground);
        for (&id, node) in model.bodies.awake_ids().iter().zip(&mut nodes.all).filter(|(_, node)| node.is_constrained) {
            (node.island, node.group) = places[node.island as usize];
            let solver_indices = &mut layout.islands[node.island as usize].bodies;
            layout.bodies[solver_indices.end] = id;
            solver_indices.end += 1;
            node.row = (solver_indices.end - layout.groups[node.group as usize].bodies.start) as u32;
        }
    }

    /// For the layout that it has just built.
    pub fn give_indices<D: Dimension>(&mut self, layout: &Layout, bodies: &mut Bodies<D>) {
        self.fell_asleep.drain(..).for_each(|id| bodies[id].solver_index = NO_SOLVER_INDEX);
        for (body, node) in bodies.awake_mut().1.iter_mut().zip(&self.nodes.all) {
            body.solver_index = match node.row {
                0 => NO_SOLVER_INDEX,
                row => layout.groups[node.group as usize].bodies.start as u32 + row - 1,
            };
        }
    }

    fn index_constraints<D: Dimension>(&mut self, layout: &mut Layout, model: &Model<D>) {
        let Self { nodes, edges: Edges { contacts, joints, .. }, joint_ranks, sorters, .. } = self;
        layout.colors.clear();
        layout.contacts.clear();
        layout.joints.clear();
        if !contacts.is_empty() {
            let sorter = &mut sorters[0];
            sorter.sort(contacts, nodes, layout.groups.len());
            layout.contacts.extend(sorter.order.iter().map(|&edge| contacts[edge as usize].unindexed()));
            for (index, group) in layout.groups.iter_mut().enumerate() {
                group.contacts = sorter.span(index, 0..FACTORED + 1);
                group.contact_colors = append(&mut layout.colors, sorter.colors(index));
            }
        }
        if !joints.is_empty() {
            let sorter = &mut sorters[1];
            sorter.sort(joints, nodes, layout.groups.len());
            layout.joints.extend(sorter.order.iter().map(|&edge| joints[edge as usize].unindexed()));
            for (index, group) in layout.groups.iter_mut().enumerate() {
                let first = layout.colors.len();
                for color in sorter.colors(index) {
                    let mut start = color.edges.start;
                    let have_same_rows = |&a: &u32, &b: &u32| joint_ranks[a as usize] == joint_ranks[b as usize];
                    for run in sorter.order[color.edges.clone()].chunk_by(have_same_rows) {
                        layout.colors.push(Color { edges: start..start + run.len(), ..color });
                        start += run.len();
                    }
                }
                group.joints = sorter.span(index, 0..FACTORED + 1);
                group.joint_colors = first..layout.colors.len();
            }
        }
        layout.immovables.clear();
        for group in &mut layout.groups {
            group.immovables = append(&mut layout.immovables, [model.ground]);
            let mut index = |ends: [u32; 2], is_contact: bool| {
                let rows = ends.map(|end| match nodes.at(end).row {
                    0 => Self::index_immovable(
                        model,
                        end,
                        is_contact,
                        group.bodies.len(),
                        &mut group.immovables,
                        &mut layout.immovables,
                    ),
                    row => row,
                });
                (rows, nodes.island_of(ends))
            };
            for edge in &mut layout.contacts[group.contacts.clone()] {
                (edge.rows, edge.island) = index(edge.rows, true);
            }
            for edge in &mut layout.joints[group.joints.clone()] {
                (edge.rows, edge.island) = index(edge.rows, false);
            }
        }
    }

    /// Completes the first `count` factored sets.
    fn index_factored(&mut self, layout: &mut Layout, count: usize) {
        let (mut sets, Self { nodes, edges, sorters, .. }) = (std::mem::take(&mut layout.factored_sets), self);
        for set in &mut sets[..count] {
            set.island = nodes.get(set.bodies[0].0).island;
            set.bodies.iter_mut().for_each(|(body, _)| *body = nodes.get(*body).row);
        }
        for group in layout.groups.iter().filter(|group| group.kind != IslandKind::Pile) {
            for index in group.contacts.start + layout.edges_of(&group.contact_colors).len()..group.contacts.end {
                sets[nodes.set_of(edges.contacts[sorters[0].order[index] as usize].ends)].contacts.push(index as u32);
            }
            for index in group.joints.start + layout.edges_of(&group.joint_colors).len()..group.joints.end {
                sets[nodes.set_of(edges.joints[sorters[1].order[index] as usize].ends)].joints.push(index as u32);
            }
        }
        for edges in edges.controlled.chunk_by(|a, b| a.constraint == b.constraint) {
            sets[nodes.set_of(edges[0].ends)].controllers.push(edges[0].constraint);
        }
        layout.factored_sets = sets;
    }

    /// The row of an immovable body, which follows those of the group's own bodies.
    fn index_immovable<D: Dimension>(
        model: &Model<D>,
        end: u32,
        is_contact: bool,
        bodies: usize,
        own: &mut Range<usize>,
        all: &mut Vec<BodyId>,
    ) -> u32 {
        let id = model.bodies.ids()[end as usize];
        if is_contact && model.bodies[id].options.kind == BodyKind::Static {
            return bodies as u32 + 1;
        }
        own.end = append(all, [id]).end;
        (bodies + own.len()) as u32
    }
}

impl<T: Copy> RawEdge<T> {
    /// Until it is indexed, its rows are its ends.
    fn unindexed(&self) -> Edge<T> {
        Edge { constraint: self.constraint, rows: self.ends, island: 0 }
    }
}

/// Returns where the new items stand.
fn append<T>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Range<usize> {
    let first = list.len();
    list.extend(items);
    first..list.len()
}

impl Layout {
    /// Packs islands of one kind into groups, and fills the lanes of those that may share them.
    /// Each island's range of solver indices is left empty, to be filled.
    fn pack(&mut self, GraphBuilder { islands, island_order, places, .. }: &mut GraphBuilder) {
        let sets = &self.factored_sets;
        let likeness = |island: &Island| match island.may_share_lanes() {
            true => 1 + sets[island.factored_sets.start].pattern.digest() % 0x3fff,
            false => 0,
        };
        let key = |(island, number): (&Island, u64)| {
            u64::from(island.plan.substeps) << 48 | (island.kind() as u64) << 46 | likeness(island) << 32 | number
        };
        island_order.clear();
        island_order.extend(islands.iter().zip(0..).map(key));
        island_order.sort_unstable();
        places.resize(islands.len(), (0, 0));
        self.groups.clear();
        self.islands.clear();
        let work_of = |island: &Island| island.work().max(island.carriers);
        let work: usize = islands.iter().map(work_of).sum();
        let most = (work / LEAST_GROUPS).clamp(2 * IDLE_LANES, GROUP_CONSTRAINTS);
        let mut solver_indices = 0;
        for number in island_order.iter().map(|&key| key as u32 as usize) {
            let island = &islands[number];
            let (substeps, kind) = (island.plan.substeps, island.kind());
            let has_room = |group: &Group| {
                let is_alike =
                    || likeness(island) > 0 && likeness(island) == likeness(&self.islands[group.islands.start]);
                (group.substeps, group.kind) == (substeps, kind)
                    && (group.work + work_of(island) <= most
                        || !group.islands.len().is_multiple_of(MAX_LANES) && is_alike())
            };
            if !self.groups.last().is_some_and(has_room) {
                let islands = self.islands.len()..self.islands.len();
                self.groups.push(Group {
                    islands,
                    bodies: solver_indices..solver_indices,
                    substeps,
                    kind,
                    ..Group::default()
                });
            }
            places[number] = (self.islands.len() as u32, self.groups.len() as u32 - 1);
            self.islands.push(Island { bodies: solver_indices..solver_indices, ..island.clone() });
            solver_indices += island.bodies.len();
            if let Some(group) = self.groups.last_mut() {
                group.islands.end = self.islands.len();
                group.bodies.end = solver_indices;
                group.work += work_of(island);
            }
        }
    }
}
