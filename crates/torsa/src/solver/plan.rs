//! The order in which constraints are solved. It is kept until a constraint comes or goes.
//!
//! Nothing here depends on the lane width or the number of threads, so neither do the results.

use std::ops::Range;

use super::pace;
use crate::body::{BodyKind, NO_SEAT};
use crate::math::{Dimension, invert_or_zero};
use crate::partition::Partition;
use crate::roster::{BodyId, JointId, PairId};
use crate::tuning::GROUP_CONSTRAINTS;
use crate::world::World;

/// Colours from here on are for constraints with an immovable body, which so have the last word.
const FIRST_ANCHORED_COLOR: u32 = 40;
/// Takes what found no colour. Its constraints are solved one by one.
const OVERFLOW: u32 = 64;

/// A constraint, with the rows of its bodies in its group's tables.
#[derive(Clone, Copy)]
pub struct Edge<T> {
    pub constraint: T,
    pub rows: [u32; 2],
    pub island: u32,
}

/// Constraints that share no movable body, unless `is_serial`.
#[derive(Clone)]
pub struct Color {
    pub edges: Range<usize>,
    pub is_serial: bool,
}

/// Bodies that constraints or fields join.
#[derive(Clone, Default)]
pub struct Island {
    pub bodies: Range<usize>,
    pub constraints: usize,
    pub substeps: u32,
    /// kg
    pub mass: f32,
    /// Whether a constraint joins it to an immovable body.
    pub is_anchored: bool,
    has_joints: bool,
}

/// Islands that are solved together. Row 0 is any static body, then come the bodies, then the drivers.
#[derive(Clone, Default)]
pub struct Group {
    pub bodies: Range<usize>,
    /// Immovable bodies that may be moving, once for each of their constraints.
    pub drivers: Range<usize>,
    pub contact_colors: Range<usize>,
    pub joint_colors: Range<usize>,
    pub constraints: usize,
    pub substeps: u32,
}

#[derive(Clone, Default)]
pub struct Plan {
    pub is_stale: bool,
    /// A body's seat is its place here.
    pub bodies: Vec<BodyId>,
    pub drivers: Vec<BodyId>,
    pub islands: Vec<Island>,
    pub groups: Vec<Group>,
    pub colors: Vec<Color>,
    /// Each manifold, by its pair and its place there.
    pub contacts: Vec<Edge<(PairId, u32)>>,
    pub joints: Vec<Edge<JointId>>,
}

/// A constraint before it has its place.
#[derive(Clone, Copy)]
struct Draft<T> {
    constraint: T,
    ends: [End; 2],
    /// Constraints of one size stand together in their colour, so that no lane waits for a longer neighbour.
    size: u8,
}

#[derive(Clone, Copy)]
enum End {
    Member(u32),
    Static,
    Driver(BodyId),
}

impl<T> Draft<T> {
    fn members(&self) -> impl Iterator<Item = usize> {
        self.ends.into_iter().filter_map(|end| if let End::Member(member) = end { Some(member as usize) } else { None })
    }
}

/// A constrained body, numbered in the order that it was met.
#[derive(Clone, Copy)]
struct Member {
    id: BodyId,
    island: u32,
    group: u32,
    seat: u32,
    colors: u64,
}

/// Working memory.
#[derive(Default)]
pub struct Planner {
    members: Vec<Member>,
    contacts: Vec<Draft<(PairId, u32)>>,
    joints: Vec<Draft<JointId>>,
    partition: Partition,
    islands: Vec<(Island, u32)>,
    places: Vec<(u32, u32)>,
    sorter: Sorter,
}

/// A counting sort.
#[derive(Default)]
struct Sorter {
    keys: Vec<u32>,
    starts: Vec<u32>,
    order: Vec<u32>,
}

impl Sorter {
    fn sort(&mut self, key_count: usize) {
        self.starts.clear();
        self.starts.resize(key_count + 1, 0);
        self.keys.iter().for_each(|&key| self.starts[key as usize + 1] += 1);
        (1..=key_count).for_each(|key| self.starts[key] += self.starts[key - 1]);
        self.order.resize(self.keys.len(), 0);
        for (&key, index) in self.keys.iter().zip(0..) {
            self.order[self.starts[key as usize] as usize] = index;
            self.starts[key as usize] += 1;
        }
    }
}

impl<D: Dimension> World<D> {
    pub(crate) fn update_plan(&mut self) {
        if !std::mem::take(&mut self.plan.is_stale) {
            return;
        }
        let mut planner = std::mem::take(&mut self.scratch.planner);
        self.draft(&mut planner);
        self.find_islands(&mut planner);
        self.plan.pack(&mut planner);
        planner.members.iter().for_each(|member| self.bodies[member.id].seat = member.seat);

        let Planner { members, contacts, joints, sorter, .. } = &mut planner;
        let Plan { groups, colors, drivers, contacts: contact_edges, joints: joint_edges, .. } = &mut self.plan;
        colors.clear();
        color(contacts, members, groups, sorter, colors, contact_edges, |group| &mut group.contact_colors);
        color(joints, members, groups, sorter, colors, joint_edges, |group| &mut group.joint_colors);
        drivers.clear();
        for group in groups {
            group.drivers = drivers.len()..drivers.len();
            seat_edges(contact_edges, &colors[group.contact_colors.clone()], contacts, members, group, drivers);
            seat_edges(joint_edges, &colors[group.joint_colors.clone()], joints, members, group, drivers);
            for color in &colors[group.joint_colors.clone()] {
                joint_edges[color.edges.clone()].sort_by_key(|edge| self.joints[edge.constraint].layout());
            }
        }
        self.scratch.planner = planner;
    }

    /// Lists the constraints, and numbers their bodies.
    fn draft(&mut self, planner: &mut Planner) {
        let Planner { members, contacts, joints, partition, .. } = planner;
        for id in self.plan.bodies.drain(..) {
            self.bodies.get_mut(id).into_iter().for_each(|body| body.seat = NO_SEAT);
        }
        members.clear();
        contacts.clear();
        joints.clear();
        let mut end = |bodies: &mut crate::world::Bodies<D>, id: BodyId| {
            let body = &mut bodies[id];
            if !body.is_movable {
                return if body.options.kind == BodyKind::Static { End::Static } else { End::Driver(id) };
            }
            if body.seat == NO_SEAT {
                body.seat = members.len() as u32;
                members.push(Member { id, island: 0, group: 0, seat: 0, colors: 0 });
            }
            End::Member(body.seat)
        };
        let (ids, pairs) = self.pairs.awake_mut();
        for (&id, pair) in ids.iter().zip(pairs) {
            // Most pairs are only read, which saves writing them back to memory.
            if pair.planned != pair.active {
                pair.planned = pair.active;
            }
            if pair.active > 0 {
                let ends = pair.bodies.map(|id| end(&mut self.bodies, id));
                for (manifold, place) in pair.manifolds.iter().zip(0..pair.active) {
                    contacts.push(Draft { constraint: (id, place), ends, size: manifold.points().len() as u8 - 1 });
                }
            }
        }
        for (id, joint) in self.joints.awake() {
            if joint.bodies.iter().any(|&id| self.bodies[id].is_movable && self.bodies.is_awake(id)) {
                joints.push(Draft { constraint: id, ends: joint.bodies.map(|id| end(&mut self.bodies, id)), size: 0 });
            }
        }
        // Bodies that fields couple must see each other at the same stage, so the solver takes all of them or none.
        for system in &self.fields.systems {
            if system.iter().any(|&id| self.bodies[id].is_constrained()) {
                system.iter().for_each(|&id| _ = end(&mut self.bodies, id));
            }
        }
        partition.reset(members.len());
        for system in self.fields.systems.iter().filter(|system| self.bodies[system[0]].is_constrained()) {
            system.iter().for_each(|&id| partition.join(self.bodies[system[0]].seat, self.bodies[id].seat));
        }
        for ends in contacts.iter().map(|draft| draft.ends).chain(joints.iter().map(|draft| draft.ends)) {
            if let [End::Member(a), End::Member(b)] = ends {
                partition.join(a, b);
            }
        }
    }

    fn find_islands(&self, planner: &mut Planner) {
        let Planner { members, contacts, joints, partition, islands, .. } = planner;
        islands.clear();
        for index in 0..members.len() {
            let root = partition.root(index as u32) as usize;
            members[index].island = if root == index { islands.len() as u32 } else { members[root].island };
            islands.extend((root == index).then(|| (Island::default(), islands.len() as u32)));
            let (island, body) = (&mut islands[members[index].island as usize].0, &self.bodies[members[index].id]);
            island.bodies.end += 1;
            island.mass += invert_or_zero(body.mass.inverse_mass);
            island.substeps = island.substeps.max(pace::wanted(body, &self.settings, self.dt));
        }
        let contacts = contacts.iter().map(|draft| (draft.ends, false));
        for (ends, is_joint) in contacts.chain(joints.iter().map(|draft| (draft.ends, true))) {
            if let [End::Member(member), other] | [other, End::Member(member)] = ends {
                let island = &mut islands[members[member as usize].island as usize].0;
                island.constraints += 1;
                island.is_anchored |= !matches!(other, End::Member(_));
                island.has_joints |= is_joint;
            }
        }
        for (island, _) in islands {
            island.substeps = pace::granted(island.substeps, island.constraints, &self.settings);
        }
    }
}

impl Plan {
    /// Packs islands of one sort into groups, and seats their bodies.
    fn pack(&mut self, Planner { members, islands, places, .. }: &mut Planner) {
        islands.sort_unstable_by_key(|(island, number)| (island.substeps, island.has_joints, *number));
        places.resize(islands.len(), (0, 0));
        self.groups.clear();
        self.islands.clear();
        let mut seats = 0;
        for (island, number) in islands.iter() {
            let is_alike = self
                .islands
                .last()
                .is_some_and(|last| (last.substeps, last.has_joints) == (island.substeps, island.has_joints));
            if !is_alike
                || self.groups.last().is_none_or(|group| group.constraints + island.constraints > GROUP_CONSTRAINTS)
            {
                self.groups.push(Group { bodies: seats..seats, substeps: island.substeps, ..Group::default() });
            }
            places[*number as usize] = (self.islands.len() as u32, self.groups.len() as u32 - 1);
            self.islands.push(Island { bodies: seats..seats, ..island.clone() });
            seats += island.bodies.len();
            if let Some(group) = self.groups.last_mut() {
                (group.bodies.end, group.constraints) = (seats, group.constraints + island.constraints);
            }
        }
        self.bodies.extend(members.iter().map(|member| member.id));
        for member in members {
            (member.island, member.group) = places[member.island as usize];
            let seats = &mut self.islands[member.island as usize].bodies;
            (member.seat, self.bodies[seats.end]) = (seats.end as u32, member.id);
            seats.end += 1;
        }
    }
}

/// Gives each constraint the first colour that its bodies lack, and sorts them by group, colour and size.
/// Until they are seated, the edges' rows hold the numbers of their drafts.
fn color<T: Copy>(
    drafts: &[Draft<T>],
    members: &mut [Member],
    groups: &mut [Group],
    sorter: &mut Sorter,
    colors: &mut Vec<Color>,
    edges: &mut Vec<Edge<T>>,
    colors_of: impl Fn(&mut Group) -> &mut Range<usize>,
) {
    const SIZES: u32 = 4;
    edges.clear();
    if drafts.is_empty() {
        return;
    }
    members.iter_mut().for_each(|member| member.colors = 0);
    sorter.keys.clear();
    sorter.keys.extend(drafts.iter().map(|draft| {
        let early = (1 << FIRST_ANCHORED_COLOR) - 1;
        let barred = if draft.members().count() == 2 { !early } else { early };
        let color = draft.members().fold(barred, |taken, member| taken | members[member].colors).trailing_ones();
        draft.members().for_each(|member| members[member].colors |= 1u64.checked_shl(color).unwrap_or(0));
        let group = draft.members().next().map_or(0, |member| members[member].group);
        (group * (OVERFLOW + 1) + color) * SIZES + u32::from(draft.size)
    }));
    sorter.sort(groups.len() * ((OVERFLOW + 1) * SIZES) as usize);
    for run in sorter.order.chunk_by(|&a, &b| sorter.keys[a as usize] / SIZES == sorter.keys[b as usize] / SIZES) {
        let key = sorter.keys[run[0] as usize] / SIZES;
        let range = colors_of(&mut groups[(key / (OVERFLOW + 1)) as usize]);
        *range = if range.start == range.end { colors.len() } else { range.start }..colors.len() + 1;
        colors.push(Color { edges: edges.len()..edges.len() + run.len(), is_serial: key % (OVERFLOW + 1) == OVERFLOW });
        edges.extend(run.iter().map(|&draft| Edge {
            constraint: drafts[draft as usize].constraint,
            rows: [draft; 2],
            island: 0,
        }));
    }
}

fn seat_edges<T>(
    edges: &mut [Edge<T>],
    colors: &[Color],
    drafts: &[Draft<T>],
    members: &[Member],
    group: &mut Group,
    drivers: &mut Vec<BodyId>,
) {
    for index in colors.iter().flat_map(|color| color.edges.clone()) {
        let edge = &mut edges[index];
        edge.rows = drafts[edge.rows[0] as usize].ends.map(|end| match end {
            End::Static => 0,
            End::Member(member) => {
                edge.island = members[member as usize].island;
                1 + members[member as usize].seat - group.bodies.start as u32
            }
            End::Driver(id) => {
                drivers.push(id);
                group.drivers.end += 1;
                (group.bodies.len() + group.drivers.len()) as u32
            }
        });
    }
}
