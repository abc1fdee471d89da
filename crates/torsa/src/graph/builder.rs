//! Building the [`Layout`]: islands, groups and colours.
//!
//! A churning pile needs a new one in every step. So the work is done on small tables, with bodies numbered by their
//! place among the awake ones, and each pass over the bodies or the pairs themselves goes in the order of memory.

use std::ops::Range;

use super::effort::{first_demand, substeps_for_spin};
use super::layout::{Color, Edge, Group, Island, Layout};
use crate::base::tuning::GROUP_CONSTRAINTS;
use crate::base::{BodyId, JointId, PairId, UnionFind, make_room};
use crate::contacts::{Manifolds, Pairs};
use crate::math::Dimension;
use crate::model::{BodyKind, Model, NO_SOLVER_INDEX, Role, RowSet};

/// Colours from here on are for constraints with an immovable body, which so have the last word.
const FIRST_ANCHORED_COLOR: u32 = 40;
/// Takes what found no colour. Its constraints are solved one by one.
const OVERFLOW: u32 = 64;

/// A small world is packed into this many groups, for threads to share, but none for that reason smaller than this.
/// The number of threads has no say, since the results must not depend on it.
const LEAST_GROUPS: usize = 4;
const SMALL_GROUP_CONSTRAINTS: usize = 48;

/// A constraint before it has its place.
#[derive(Clone, Copy)]
struct RawEdge<T> {
    constraint: T,
    /// Where its bodies stand in their arena.
    ends: [u32; 2],
    /// Constraints of one size stand together in their colour, so that no lane waits for a longer neighbour.
    size: u8,
}

/// An awake body.
#[derive(Clone, Copy, Default)]
struct Node {
    colors: u64,
    /// Those of which it is the last movable body.
    contacts: u32,
    joints: u32,
    island: u32,
    group: u32,
    /// In its group's tables. Zero unless it is constrained.
    row: u32,
    is_movable: bool,
    is_constrained: bool,
    is_anchored: bool,
    is_mounted: bool,
    has_servo: bool,
    has_losses: bool,
}

/// The awake bodies, and one immovable one that stands for all the rest.
#[derive(Default)]
struct Nodes {
    all: Vec<Node>,
    union_find: UnionFind,
}

impl Nodes {
    #[inline(always)]
    fn at(&mut self, position: u32) -> &mut Node {
        let last = self.all.len() - 1;
        &mut self.all[last.min(position as usize)]
    }

    /// Puts two bodies in one island, and counts so many constraints between them.
    #[inline(always)]
    fn link(&mut self, ends: [u32; 2], contacts: u32, joints: u32) {
        let movable = ends.map(|end| self.at(end).is_movable);
        if movable == [true; 2] {
            self.union_find.join(ends[0], ends[1]);
            self.at(ends[0]).is_constrained = true;
        }
        let owner = self.at(ends[usize::from(movable[1])]);
        owner.is_constrained = true;
        owner.contacts += contacts;
        owner.joints += joints;
        owner.is_anchored |= movable != [true; 2];
        owner.is_mounted |= movable != [true; 2] && joints > 0;
    }

    /// The first colour that both bodies lack, and their group.
    #[inline(always)]
    fn assign_color(&mut self, ends: [u32; 2]) -> (u32, u32) {
        let [a, b] = ends.map(|end| *self.at(end));
        let early = (1 << FIRST_ANCHORED_COLOR) - 1;
        let barred = if a.is_movable & b.is_movable { !early } else { early };
        let color = (barred | a.colors | b.colors).trailing_ones();
        for (end, node) in ends.into_iter().zip([a, b]) {
            self.at(end).colors |= u64::from(node.is_movable).checked_shl(color).unwrap_or(0);
        }
        (color, a.group.max(b.group))
    }
}

/// Working memory.
#[derive(Default)]
pub struct GraphBuilder {
    nodes: Nodes,
    contacts: Vec<RawEdge<(PairId, u32)>>,
    /// Those with the same rows stand together. The rank of their rows is listed beside them.
    joints: Vec<RawEdge<JointId>>,
    joint_ranks: Vec<u32>,
    joints_by_rows: Vec<((RowSet, bool), Vec<RawEdge<JointId>>)>,
    /// By number, which is the order that they were met in.
    islands: Vec<Island>,
    /// The substeps, the kind and the number of each, as one number to sort by.
    island_order: Vec<u64>,
    /// By an island's number, its place in the layout and its group.
    places: Vec<(u32, u32)>,
    sorter: Sorter,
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
    const KEYS_IN_GROUP: u32 = (OVERFLOW + 1) * Self::SIZES;

    fn sort<T>(&mut self, edges: &[RawEdge<T>], nodes: &mut Nodes, groups: usize) {
        nodes.all.iter_mut().for_each(|node| node.colors = 0);
        self.ends.clear();
        self.ends.resize(groups * Self::KEYS_IN_GROUP as usize, 0);
        self.keys.clear();
        self.keys.extend(edges.iter().map(|edge| {
            let (color, group) = nodes.assign_color(edge.ends);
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

    /// A group's colours, as ranges of `order`.
    fn colors(&self, group: usize) -> impl Iterator<Item = Color> {
        let end = move |key: u32| (group as u32 * Self::KEYS_IN_GROUP + key).checked_sub(1);
        let start = move |color| end(color * Self::SIZES).map_or(0, |key| self.ends[key as usize] as usize);
        let color = move |color| Color { edges: start(color)..start(color + 1), is_serial: color == OVERFLOW };
        (0..=OVERFLOW).map(color).filter(|color| !color.edges.is_empty())
    }
}

impl GraphBuilder {
    pub fn build<D: Dimension>(&mut self, layout: &mut Layout, model: &mut Model<D>, pairs: &mut Pairs<D>, dt: f32) {
        self.list_edges(model, pairs);
        self.find_islands(model, dt);
        layout.pack(self);
        self.index_bodies(layout, model);
        self.index_constraints(layout, model);
    }

    /// Lists the constraints, and joins their bodies.
    fn list_edges<D: Dimension>(&mut self, model: &Model<D>, pairs: &mut Pairs<D>) {
        let Self { nodes, contacts, joints, joint_ranks, joints_by_rows, .. } = self;
        let awake = model.bodies.awake().map(|(_, body)| Node { is_movable: body.is_movable, ..Node::default() });
        nodes.all.clear();
        nodes.all.extend(awake.chain([Node::default()]));
        nodes.union_find.reset(nodes.all.len());
        let position = |id: BodyId| model.bodies.position(id) as u32;

        contacts.clear();
        let (ids, pairs, recycling_states) = pairs.awake_noted();
        for ((&id, pair), recycling) in ids
            .iter()
            .zip(pairs)
            .zip(recycling_states)
            .filter(|(_, recycling)| recycling.manifolds != Manifolds::Nothing)
        {
            let ends = recycling.bodies.map(|body| model.bodies.position_at(body) as u32);
            let mut add = |place: u32, points: u8| {
                make_room(contacts, 1);
                contacts.push(RawEdge { constraint: (id, place), ends, size: points - 1 });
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
        contacts.iter().for_each(|edge| nodes.link(edge.ends, 1, 0));

        for (id, joint) in model.joints.awake() {
            let ends = joint.bodies.map(position);
            if ends.iter().any(|&end| nodes.at(end).is_movable) {
                nodes.link(ends, 0, 1);
                let is_grounded = joint.is_grounded();
                let has_servo = joint.row_set.has(Role::Servo);
                let has_losses = [Role::Motor, Role::Lower, Role::Upper].iter().any(|&role| joint.row_set.has(role));
                for end in ends {
                    nodes.at(end).has_servo |= has_servo;
                    nodes.at(end).has_losses |= has_losses;
                    nodes.at(end).is_anchored |= is_grounded;
                    nodes.at(end).is_mounted |= is_grounded;
                }
                let rows = joint.layout();
                let place = joints_by_rows.binary_search_by_key(&rows, |entry| entry.0).unwrap_or_else(|place| {
                    joints_by_rows.insert(place, (rows, Vec::new()));
                    place
                });
                joints_by_rows[place].1.push(RawEdge { constraint: id, ends, size: 0 });
            }
        }
        joints.clear();
        joint_ranks.clear();
        for ((_, alike), rank) in joints_by_rows.iter_mut().zip(0..) {
            joints.append(alike);
            joint_ranks.resize(joints.len(), rank);
        }
        // Bodies that fields couple must see each other at the same stage, so the solver takes all of them or none.
        for system in model.fields.systems() {
            if system.iter().any(|&id| nodes.at(position(id)).is_constrained) {
                system.iter().for_each(|&id| nodes.link([system[0], id].map(position), 0, 0));
            }
        }
    }

    fn find_islands<D: Dimension>(&mut self, model: &Model<D>, dt: f32) {
        let Self { nodes: Nodes { all, union_find }, islands, .. } = self;
        islands.clear();
        for (index, (_, body)) in model.bodies.awake().enumerate() {
            if !all[index].is_constrained {
                continue;
            }
            let root = union_find.root(index as u32) as usize;
            all[index].island = if root == index { islands.len() as u32 } else { all[root].island };
            if root == index {
                islands.push(Island::default());
            }
            let island = &mut islands[all[index].island as usize];
            let node = &all[index];
            island.bodies.end += 1;
            island.contacts += node.contacts as usize;
            island.joints += node.joints as usize;
            island.is_anchored |= node.is_anchored;
            island.is_mounted |= node.is_mounted;
            island.has_servo |= node.has_servo;
            island.has_losses |= node.has_losses;
            if model.settings.substeps.is_none() {
                island.mass += body.mass();
                island.demand += if body.substep_demand > 0.0 {
                    body.substep_demand
                } else {
                    first_demand(body, &model.settings, dt)
                };
                island.spin_substeps = island.spin_substeps.max(substeps_for_spin(body, &model.settings, dt));
            }
        }
        for island in islands {
            // By the mean, a stone that falls on a heap neither stiffens it nor softens it.
            island.demand /= island.bodies.len() as f32;
            island.substeps = island.granted_substeps(island.spin_substeps, &model.settings);
            island.kind = island.choose_kind(&model.settings);
        }
    }

    fn index_bodies<D: Dimension>(&mut self, layout: &mut Layout, model: &mut Model<D>) {
        let Self { nodes, places, .. } = self;
        for id in layout.bodies.drain(..) {
            if model.bodies.get(id).is_some() && !model.bodies.is_awake(id) {
                model.bodies[id].solver_index = NO_SOLVER_INDEX;
            }
        }
        layout.bodies.resize(layout.groups.last().map_or(0, |group| group.bodies.end), model.ground);
        let (ids, bodies) = model.bodies.awake_mut();
        for ((&id, body), node) in ids.iter().zip(bodies).zip(&mut nodes.all) {
            body.solver_index = NO_SOLVER_INDEX;
            if node.is_constrained {
                (node.island, node.group) = places[node.island as usize];
                let solver_indices = &mut layout.islands[node.island as usize].bodies;
                body.solver_index = solver_indices.end as u32;
                layout.bodies[solver_indices.end] = id;
                solver_indices.end += 1;
                node.row = (solver_indices.end - layout.groups[node.group as usize].bodies.start) as u32;
            }
        }
    }

    fn index_constraints<D: Dimension>(&mut self, layout: &mut Layout, model: &Model<D>) {
        let Self { nodes, contacts, joints, joint_ranks, sorter, .. } = self;
        layout.colors.clear();
        layout.contacts.clear();
        layout.joints.clear();
        if !contacts.is_empty() {
            sorter.sort(contacts, nodes, layout.groups.len());
            make_room(&mut layout.contacts, contacts.len());
            layout.contacts.extend(sorter.order.iter().map(|&edge| contacts[edge as usize].unindexed()));
            for (index, group) in layout.groups.iter_mut().enumerate() {
                group.contact_colors = append(&mut layout.colors, sorter.colors(index));
            }
        }
        if !joints.is_empty() {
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
                (rows, nodes.at(ends[0]).island.max(nodes.at(ends[1]).island))
            };
            for edge in layout.colors[group.contact_colors.clone()].iter().flat_map(|color| color.edges.clone()) {
                let edge = &mut layout.contacts[edge];
                (edge.rows, edge.island) = index(edge.rows, true);
            }
            for edge in layout.colors[group.joint_colors.clone()].iter().flat_map(|color| color.edges.clone()) {
                let edge = &mut layout.joints[edge];
                (edge.rows, edge.island) = index(edge.rows, false);
            }
        }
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
    /// Packs islands of one kind into groups. Each island's range of solver indices is left empty, to be filled.
    fn pack(&mut self, GraphBuilder { islands, island_order, places, .. }: &mut GraphBuilder) {
        let key =
            |(island, number): (&Island, u64)| u64::from(island.substeps) << 40 | (island.kind as u64) << 32 | number;
        island_order.clear();
        island_order.extend(islands.iter().zip(0..).map(key));
        island_order.sort_unstable();
        places.resize(islands.len(), (0, 0));
        self.groups.clear();
        self.islands.clear();
        let constraints: usize = islands.iter().map(Island::constraints).sum();
        let most = (constraints / LEAST_GROUPS).clamp(SMALL_GROUP_CONSTRAINTS, GROUP_CONSTRAINTS);
        let mut solver_indices = 0;
        for number in island_order.iter().map(|&key| key as u32 as usize) {
            let island = &islands[number];
            let is_alike =
                self.islands.last().is_some_and(|last| (last.substeps, last.kind) == (island.substeps, island.kind));
            if !is_alike || self.groups.last().is_none_or(|group| group.constraints + island.constraints() > most) {
                let islands = self.islands.len()..self.islands.len();
                self.groups.push(Group {
                    islands,
                    bodies: solver_indices..solver_indices,
                    substeps: island.substeps,
                    ..Group::default()
                });
            }
            places[number] = (self.islands.len() as u32, self.groups.len() as u32 - 1);
            self.islands.push(Island { bodies: solver_indices..solver_indices, ..island.clone() });
            solver_indices += island.bodies.len();
            if let Some(group) = self.groups.last_mut() {
                group.islands.end = self.islands.len();
                group.bodies.end = solver_indices;
                group.constraints += island.constraints();
            }
        }
    }
}
