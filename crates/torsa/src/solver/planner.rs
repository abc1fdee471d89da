//! Making the [`Plan`]: islands, groups and colours.
//!
//! A churning pile needs a new plan in every step. So the work is done on small tables, with bodies numbered by their
//! place among the awake ones, and each pass over the bodies or the pairs themselves goes in the order of memory.

use std::ops::Range;

use super::effort::{first_demand, substeps_for_spin};
use super::plan::{Color, Edge, Group, Island, Plan, Sort};
use crate::body::{BodyKind, NO_SEAT};
use crate::collision::Hold;
use crate::joint::Role;
use crate::math::Dimension;
use crate::partition::Partition;
use crate::roster::{BodyId, JointId, PairId, make_room};
use crate::tuning::GROUP_CONSTRAINTS;
use crate::world::World;

/// Colours from here on are for constraints with an immovable body, which so have the last word.
const FIRST_ANCHORED_COLOR: u32 = 40;
/// Takes what found no colour. Its constraints are solved one by one.
const OVERFLOW: u32 = 64;

/// A constraint before it has its place.
#[derive(Clone, Copy)]
struct Draft<T> {
    constraint: T,
    /// Where its bodies stand in their roster.
    ends: [u32; 2],
    /// Constraints of one size stand together in their colour, so that no lane waits for a longer neighbour.
    size: u8,
}

/// An awake body.
#[derive(Clone, Copy, Default)]
struct Member {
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
}

/// The awake bodies, and one immovable one that stands for all the rest.
#[derive(Default)]
struct Members {
    all: Vec<Member>,
    partition: Partition,
}

impl Members {
    #[inline(always)]
    fn at(&mut self, position: u32) -> &mut Member {
        let last = self.all.len() - 1;
        &mut self.all[last.min(position as usize)]
    }

    /// Puts two bodies in one island, and counts so many constraints between them.
    #[inline(always)]
    fn link(&mut self, ends: [u32; 2], contacts: u32, joints: u32) {
        let movable = ends.map(|end| self.at(end).is_movable);
        if movable == [true; 2] {
            self.partition.join(ends[0], ends[1]);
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
    fn paint(&mut self, ends: [u32; 2]) -> (u32, u32) {
        let ([a, b], early) = (ends.map(|end| *self.at(end)), (1 << FIRST_ANCHORED_COLOR) - 1);
        let barred = if a.is_movable & b.is_movable { !early } else { early };
        let color = (barred | a.colors | b.colors).trailing_ones();
        for (end, member) in ends.into_iter().zip([a, b]) {
            self.at(end).colors |= u64::from(member.is_movable).checked_shl(color).unwrap_or(0);
        }
        (color, a.group.max(b.group))
    }
}

/// Working memory.
#[derive(Default)]
pub struct Planner {
    members: Members,
    contacts: Vec<Draft<(PairId, u32)>>,
    joints: Vec<Draft<JointId>>,
    /// Each with its number, in the order that they were met.
    islands: Vec<(Island, u32)>,
    /// By an island's number, its place in the plan and its group.
    places: Vec<(u32, u32)>,
    sorter: Sorter,
}

/// A counting sort of drafts by group, colour and size.
#[derive(Default)]
struct Sorter {
    keys: Vec<u32>,
    ends: Vec<u32>,
    order: Vec<u32>,
}

impl Sorter {
    const SIZES: u32 = 4;
    const KEYS_IN_GROUP: u32 = (OVERFLOW + 1) * Self::SIZES;

    fn sort<T>(&mut self, drafts: &[Draft<T>], members: &mut Members, groups: usize) {
        members.all.iter_mut().for_each(|member| member.colors = 0);
        self.ends.clear();
        self.ends.resize(groups * Self::KEYS_IN_GROUP as usize, 0);
        self.keys.clear();
        self.keys.extend(drafts.iter().map(|draft| {
            let (color, group) = members.paint(draft.ends);
            let key = group * Self::KEYS_IN_GROUP + color * Self::SIZES + u32::from(draft.size);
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

impl<D: Dimension> World<D> {
    pub(crate) fn update_plan(&mut self) {
        if !std::mem::take(&mut self.plan.is_stale) {
            return;
        }
        self.calm_steps = 0;
        let (mut planner, mut plan) = (std::mem::take(&mut self.scratch.planner), std::mem::take(&mut self.plan));
        self.draft(&mut planner);
        self.find_islands(&mut planner);
        plan.pack(&mut planner);
        self.seat_bodies(&mut plan, &mut planner);
        self.seat_constraints(&mut plan, &mut planner);
        (self.scratch.planner, self.plan) = (planner, plan);
    }

    /// Lists the constraints, and joins their bodies.
    fn draft(&mut self, Planner { members, contacts, joints, .. }: &mut Planner) {
        let awake = self.bodies.awake().map(|(_, body)| Member { is_movable: body.is_movable, ..Member::default() });
        members.all.clear();
        members.all.extend(awake.chain([Member::default()]));
        members.partition.reset(members.all.len());
        let position = |id: BodyId| self.bodies.position(id) as u32;

        contacts.clear();
        let (ids, pairs, watches) = self.pairs.awake_noted();
        for ((&id, pair), watch) in ids.iter().zip(pairs).zip(watches).filter(|(_, watch)| watch.hold != Hold::Nothing)
        {
            let ends = watch.bodies.map(|body| self.bodies.position_at(body) as u32);
            let mut add = |place: u32, points: u8| {
                make_room(contacts, 1);
                contacts.push(Draft { constraint: (id, place), ends, size: points - 1 });
            };
            if let Hold::Single(points) = watch.hold {
                add(0, points);
            } else {
                (0..pair.active)
                    .zip(&pair.manifolds)
                    .for_each(|(place, manifold)| add(place, manifold.points().len() as u8));
                pair.planned = pair.active;
                watch.hold = Hold::of(pair);
            }
        }
        contacts.iter().for_each(|draft| members.link(draft.ends, 1, 0));

        joints.clear();
        for (id, joint) in self.joints.awake() {
            let ends = joint.bodies.map(position);
            if ends.iter().any(|&end| members.at(end).is_movable) {
                members.link(ends, 0, 1);
                let has_servo = joint.rows.iter().any(|row| row.role == Role::Servo);
                ends.into_iter().for_each(|end| members.at(end).has_servo |= has_servo);
                joints.push(Draft { constraint: id, ends, size: 0 });
            }
        }
        // Bodies that fields couple must see each other at the same stage, so the solver takes all of them or none.
        for system in &self.fields.systems {
            if system.iter().any(|&id| members.at(position(id)).is_constrained) {
                system.iter().for_each(|&id| members.link([system[0], id].map(position), 0, 0));
            }
        }
    }

    fn find_islands(&self, Planner { members: Members { all, partition }, islands, .. }: &mut Planner) {
        islands.clear();
        for (index, (_, body)) in self.bodies.awake().enumerate() {
            if !all[index].is_constrained {
                continue;
            }
            let root = partition.root(index as u32) as usize;
            all[index].island = if root == index { islands.len() as u32 } else { all[root].island };
            islands.extend((root == index).then(|| (Island::default(), islands.len() as u32)));
            let (island, member) = (&mut islands[all[index].island as usize].0, &all[index]);
            island.bodies.end += 1;
            island.contacts += member.contacts as usize;
            island.joints += member.joints as usize;
            island.is_anchored |= member.is_anchored;
            island.is_mounted |= member.is_mounted;
            island.has_servo |= member.has_servo;
            if self.settings.substeps.is_none() {
                island.mass += body.mass();
                island.demand += if body.substep_demand > 0.0 {
                    body.substep_demand
                } else {
                    first_demand(body, &self.settings, self.dt)
                };
                island.substeps = island.substeps.max(substeps_for_spin(body, &self.settings, self.dt));
            }
        }
        for (island, _) in islands {
            // By the mean, a stone that falls on a heap neither stiffens it nor softens it.
            island.demand /= island.bodies.len() as f32;
            island.substeps = island.granted_substeps(island.substeps, &self.settings);
            let is_delicate = island.is_mounted || island.has_servo || island.contacts == 0;
            island.sort = match island.joints {
                0 => Sort::Pile,
                _ if is_delicate && island.suits_direct_solver() && self.settings.substeps.is_none() => Sort::Mechanism,
                _ => Sort::Jointed,
            };
        }
    }

    fn seat_bodies(&mut self, plan: &mut Plan, Planner { members, places, .. }: &mut Planner) {
        for id in plan.bodies.drain(..) {
            if self.bodies.get(id).is_some() && !self.bodies.is_awake(id) {
                self.bodies[id].seat = NO_SEAT;
            }
        }
        plan.bodies.resize(plan.groups.last().map_or(0, |group| group.bodies.end), self.ground);
        let (ids, bodies) = self.bodies.awake_mut();
        for ((&id, body), member) in ids.iter().zip(bodies).zip(&mut members.all) {
            body.seat = NO_SEAT;
            if member.is_constrained {
                (member.island, member.group) = places[member.island as usize];
                let seats = &mut plan.islands[member.island as usize].bodies;
                (body.seat, plan.bodies[seats.end]) = (seats.end as u32, id);
                seats.end += 1;
                member.row = (seats.end - plan.groups[member.group as usize].bodies.start) as u32;
            }
        }
    }

    fn seat_constraints(&self, plan: &mut Plan, Planner { members, contacts, joints, sorter, .. }: &mut Planner) {
        plan.colors.clear();
        plan.contacts.clear();
        plan.joints.clear();
        if !contacts.is_empty() {
            sorter.sort(contacts, members, plan.groups.len());
            make_room(&mut plan.contacts, contacts.len());
            plan.contacts.extend(sorter.order.iter().map(|&draft| contacts[draft as usize].unseated()));
            for (index, group) in plan.groups.iter_mut().enumerate() {
                group.contact_colors = append(&mut plan.colors, sorter.colors(index));
            }
        }
        if !joints.is_empty() {
            sorter.sort(joints, members, plan.groups.len());
            plan.joints.extend(sorter.order.iter().map(|&draft| joints[draft as usize].unseated()));
            for (index, group) in plan.groups.iter_mut().enumerate() {
                let first = plan.colors.len();
                sorter.colors(index).for_each(|color| self.split_by_layout(color, &mut plan.joints, &mut plan.colors));
                group.joint_colors = first..plan.colors.len();
            }
        }
        plan.drivers.clear();
        for group in &mut plan.groups {
            group.drivers = append(&mut plan.drivers, [self.ground]);
            let mut seat = |ends: [u32; 2], is_contact: bool| {
                let rows = ends.map(|end| match members.at(end).row {
                    0 => self.seat_driver(end, is_contact, group.bodies.len(), &mut group.drivers, &mut plan.drivers),
                    row => row,
                });
                (rows, members.at(ends[0]).island.max(members.at(ends[1]).island))
            };
            for edge in plan.colors[group.contact_colors.clone()].iter().flat_map(|color| color.edges.clone()) {
                let edge = &mut plan.contacts[edge];
                (edge.rows, edge.island) = seat(edge.rows, true);
            }
            for edge in plan.colors[group.joint_colors.clone()].iter().flat_map(|color| color.edges.clone()) {
                let edge = &mut plan.joints[edge];
                (edge.rows, edge.island) = seat(edge.rows, false);
            }
        }
    }

    fn split_by_layout(&self, color: Color, edges: &mut [Edge<JointId>], colors: &mut Vec<Color>) {
        let (edges, mut start) = (&mut edges[color.edges.clone()], color.edges.start);
        let layout = |edge: &Edge<JointId>| self.joints[edge.constraint].layout();
        edges.sort_by_key(layout);
        for run in edges.chunk_by(|a, b| layout(a) == layout(b)) {
            colors.push(Color { edges: start..start + run.len(), ..color });
            start += run.len();
        }
    }

    /// The row of an immovable body, which follows those of the group's own bodies.
    fn seat_driver(
        &self,
        end: u32,
        is_contact: bool,
        bodies: usize,
        own: &mut Range<usize>,
        all: &mut Vec<BodyId>,
    ) -> u32 {
        let id = self.bodies.ids()[end as usize];
        if is_contact && self.bodies[id].options.kind == BodyKind::Static {
            return bodies as u32 + 1;
        }
        own.end = append(all, [id]).end;
        (bodies + own.len()) as u32
    }
}

impl<T: Copy> Draft<T> {
    /// Until it is seated, its rows are the draft's ends.
    fn unseated(&self) -> Edge<T> {
        Edge { constraint: self.constraint, rows: self.ends, island: 0 }
    }
}

/// Returns where the new items stand.
fn append<T>(list: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Range<usize> {
    let first = list.len();
    list.extend(items);
    first..list.len()
}

impl Plan {
    /// Packs islands of one sort into groups. Each island's range of seats is left empty, to be filled.
    fn pack(&mut self, Planner { islands, places, .. }: &mut Planner) {
        islands.sort_unstable_by_key(|(island, number)| (island.substeps, island.sort, *number));
        places.resize(islands.len(), (0, 0));
        self.groups.clear();
        self.islands.clear();
        let mut seats = 0;
        for (island, number) in islands.iter() {
            let is_alike =
                self.islands.last().is_some_and(|last| (last.substeps, last.sort) == (island.substeps, island.sort));
            if !is_alike
                || self.groups.last().is_none_or(|group| group.constraints + island.constraints() > GROUP_CONSTRAINTS)
            {
                let islands = self.islands.len()..self.islands.len();
                self.groups.push(Group {
                    islands,
                    bodies: seats..seats,
                    substeps: island.substeps,
                    ..Group::default()
                });
            }
            places[*number as usize] = (self.islands.len() as u32, self.groups.len() as u32 - 1);
            self.islands.push(Island { bodies: seats..seats, ..island.clone() });
            seats += island.bodies.len();
            if let Some(group) = self.groups.last_mut() {
                group.islands.end = self.islands.len();
                group.bodies.end = seats;
                group.constraints += island.constraints();
            }
        }
    }
}
