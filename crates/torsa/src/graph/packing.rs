//! Making the [`Layout`] of the islands. They are packed into groups, and threads then sort each group's joints by
//! colour.

use std::ops::Range;

use super::effort::IDLE_LANES;
use super::islands::{IslandGraph, Islands};
use super::layout::{Color, Edge, FactoredSet, Group, Island, Layout};
use super::links::{End, Link, OVERFLOW, Tie};
use crate::base::tuning::GROUP_CONSTRAINTS;
use crate::base::{BodyId, JointId, PerWorker, Workers, share};
use crate::math::Dimension;
use crate::math::wide::MAX_LANES;
use crate::model::Model;

/// A small world is packed into this many groups, for threads to share, unless their lanes would be half idle. It does
/// not depend on the number of threads, since the results must not.
const LEAST_GROUPS: usize = 4;
/// Stands in for the colour of the constraints that are factored.
const FACTORED: u8 = OVERFLOW + 1;

/// Working memory for packing.
#[derive(Default)]
pub struct Packer {
    /// The substeps, the kind, the likeness and the position of each island, as one number to sort by.
    order: Vec<u64>,
    sorters: PerWorker<GroupSorter>,
}

/// A group, and its parts of the layout's lists.
struct GroupLists<'a> {
    group: &'a mut Group,
    bodies: &'a mut [BodyId],
    immovables: &'a mut [BodyId],
    joints: &'a mut [Edge<JointId>],
    sets: &'a mut [FactoredSet],
}

impl Packer {
    /// Builds the layout. `joint_forms` is the number of distinct forms of joint.
    pub fn lay_out<D: Dimension>(
        &mut self,
        layout: &mut Layout,
        (islands, joint_forms): (&Islands, usize),
        model: &Model<D>,
        workers: &dyn Workers,
    ) {
        self.pack(layout, islands);
        layout.version += 1;
        let Layout { bodies, immovables, islands: summaries, groups, joints, factored_sets, .. } = layout;
        let (graphs, none) = (islands.all.awake_items(), Group::default());
        let last = groups.last().unwrap_or(&none);
        bodies.resize(last.bodies.end, model.ground);
        immovables.resize(last.immovables.end, model.ground);
        // Any edge will do to fill the new entries, since they are overwritten.
        match graphs.iter().flat_map(|graph| &graph.joints).next() {
            Some(link) => joints.resize(last.joints.end, Edge { constraint: link.constraint, rows: [0; 2], island: 0 }),
            None => joints.clear(),
        }
        factored_sets.resize_with(factored_sets.len().max(last.factored_sets.end), FactoredSet::default);

        let (mut bodies, mut immovables, mut sets) = (&mut bodies[..], &mut immovables[..], &mut factored_sets[..]);
        let mut joints = &mut joints[..];
        let lists = groups.iter_mut().map(|group| GroupLists {
            bodies: split_front(&mut bodies, &group.bodies),
            immovables: split_front(&mut immovables, &group.immovables),
            joints: split_front(&mut joints, &group.joints),
            sets: split_front(&mut sets, &group.factored_sets),
            group,
        });
        let order = &self.order;
        share(workers, &mut self.sorters, lists, |sorter, lists| {
            let own = lists.group.islands.clone();
            let own = own.map(|index| (index as u32, &summaries[index], &graphs[order[index] as u32 as usize]));
            sorter.fill(lists, own, joint_forms, model);
        });
    }

    /// Packs islands of one kind into groups, and fills the lanes of those that may share them.
    fn pack(&mut self, layout: &mut Layout, islands: &Islands) {
        let Layout { groups, islands: packed, island_ids, .. } = layout;
        let (ids, graphs) = (islands.all.awake_ids(), islands.all.awake_items());
        let work_of = |island: &Island| island.work().max(island.carriers);
        let mut work = 0;
        self.order.clear();
        self.order.extend(graphs.iter().zip(0..).map(|(IslandGraph { summary, .. }, position)| {
            work += work_of(summary);
            let class = u64::from(summary.plan.substeps) << 2 | summary.kind() as u64;
            (class * u64::from(Island::LIKENESSES) + u64::from(summary.likeness)) << 32 | position
        }));
        self.order.sort_unstable();
        let most = (work / LEAST_GROUPS).clamp(2 * IDLE_LANES, GROUP_CONSTRAINTS);
        packed.clear();
        island_ids.clear();
        let mut count = 0;
        for position in self.order.iter().map(|&key| key as u32 as usize) {
            let island = &graphs[position].summary;
            let has_room = |group: &Group| {
                let is_alike = || island.likeness > 0 && island.likeness == packed[group.islands.start].likeness;
                (group.substeps, group.kind) == (island.plan.substeps, island.kind())
                    && (group.work + work_of(island) <= most
                        || !group.islands.len().is_multiple_of(MAX_LANES) && is_alike())
            };
            if !groups[..count].last().is_some_and(has_room) {
                count += 1;
                groups.resize_with(groups.len().max(count), Group::default);
                let (before, rest) = groups.split_at_mut(count - 1);
                rest[0].begin(before.last().unwrap_or(&Group::default()), island);
            }
            packed.push(groups[count - 1].add(island, work_of(island)));
            island_ids.push(ids[position]);
        }
        groups.truncate(count);
    }
}

impl Layout {
    /// Copies the islands' new plans into the layout, when none of those has changed an island's place there.
    pub(super) fn renew_summaries(&mut self, islands: &Islands) {
        for (island, &id) in self.islands.iter_mut().zip(&self.island_ids) {
            let (bodies, factored_sets) = (island.bodies.clone(), island.factored_sets.clone());
            *island = Island { bodies, factored_sets, ..islands.all[id].summary.clone() };
        }
    }
}

impl Group {
    /// Resets the group, to follow `before` and to take islands of the same kind and substeps as `island`.
    fn begin(&mut self, before: &Self, island: &Island) {
        let after = |range: &Range<usize>| range.end..range.end;
        *self = Self {
            islands: after(&before.islands),
            bodies: after(&before.bodies),
            immovables: before.immovables.end..before.immovables.end + 1,
            kinematics: 0,
            contacts: 0,
            contact_lists: 0..0,
            joints: after(&before.joints),
            factored_sets: after(&before.factored_sets),
            joint_colors: std::mem::take(&mut self.joint_colors),
            kind: island.kind(),
            work: 0,
            substeps: island.plan.substeps,
        };
    }

    /// Adds an island to the group, and returns a copy that has its ranges in the layout.
    #[inline]
    fn add(&mut self, island: &Island, work: usize) -> Island {
        let grow = |range: &mut Range<usize>, count: usize| {
            range.end += count;
            range.end - count..range.end
        };
        self.work += work;
        self.islands.end += 1;
        self.immovables.end += island.kinematic_contacts + island.anchored_joints;
        self.kinematics += island.kinematic_contacts;
        self.contacts += island.contacts;
        self.joints.end += island.joints - island.controlled;
        let bodies = grow(&mut self.bodies, island.bodies.len());
        Island { bodies, factored_sets: grow(&mut self.factored_sets, island.factored_sets.len()), ..island.clone() }
    }
}

fn split_front<'a, T>(list: &mut &'a mut [T], range: &Range<usize>) -> &'a mut [T] {
    list.split_off_mut(..range.len()).unwrap_or_default()
}

/// A counting sort of joints by colour and form.
#[derive(Default)]
struct Buckets {
    forms: usize,
    /// Each bucket's count, and after the counting the index of its next joint.
    cursors: Vec<u32>,
}

impl Buckets {
    fn begin(&mut self, forms: usize) {
        self.forms = forms;
        self.cursors.clear();
        self.cursors.resize(usize::from(FACTORED + 1) * forms, 0);
    }

    #[inline(always)]
    fn count(&mut self, links: &[Link<JointId>]) {
        for link in links {
            *self.cursor_of(link) += 1;
        }
    }

    #[inline(always)]
    fn cursor_of(&mut self, link: &Link<JointId>) -> &mut u32 {
        let color = if link.is_factored { FACTORED } else { link.color };
        &mut self.cursors[usize::from(color) * self.forms + usize::from(link.form)]
    }

    /// Ends the counting, and lists the colours of edges that begin at `first`. Each form is listed as a colour of its
    /// own.
    fn list_colors(&mut self, first: usize, colors: &mut Vec<Color>) {
        colors.clear();
        let mut start = 0;
        for (cursors, color) in self.cursors.chunks_mut(self.forms.max(1)).zip(0..) {
            for cursor in cursors.iter_mut().filter(|count| **count > 0) {
                let edges = first + start as usize..first + (start + *cursor) as usize;
                start += std::mem::replace(cursor, start);
                colors.extend((color != FACTORED).then_some(Color { edges, is_serial: color == OVERFLOW }));
            }
        }
    }

    /// Returns the sorted index of a joint that was counted.
    #[inline(always)]
    fn place(&mut self, link: &Link<JointId>) -> usize {
        let cursor = self.cursor_of(link);
        *cursor += 1;
        *cursor as usize - 1
    }
}

/// Working memory for filling one group's lists.
#[derive(Default)]
struct GroupSorter {
    joints: Buckets,
    /// The factored set of each of an island's members that is in one.
    set_of: Vec<u32>,
}

impl GroupSorter {
    /// Fills a group's lists. Each of its `islands` comes with its index, its summary in the layout and its graph.
    fn fill<'a, D: Dimension>(
        &mut self,
        GroupLists { group, bodies, immovables, joints, sets }: GroupLists,
        islands: impl Iterator<Item = (u32, &'a Island, &'a IslandGraph)> + Clone,
        joint_forms: usize,
        model: &Model<D>,
    ) {
        self.joints.begin(joint_forms);
        islands.clone().for_each(|(_, _, graph)| self.joints.count(&graph.joints));
        self.joints.list_colors(group.joints.start, &mut group.joint_colors);

        // The rows of immovable bodies follow those of the group's own. The first stands for every static body in a
        // contact.
        let (static_row, mut kinematics, mut last_immovable) = (bodies.len() as u32 + 1, 0, group.kinematics);
        let immovable_at = |end: End| Some(model.bodies.at_index(end.immovable_index()?)?.0);
        immovables[0] = model.ground;
        for (island, summary, graph) in islands {
            let first = summary.bodies.start - group.bodies.start;
            bodies[first..][..graph.members.len()].copy_from_slice(&graph.members);
            let member_row = |end: End| (first + 1).saturating_add(end.place()).min(static_row as usize) as u32;
            for id in graph.contacts.iter().filter_map(|it| immovable_at(it.ends[0])).take(summary.kinematic_contacts) {
                kinematics += 1;
                immovables[kinematics] = id;
            }
            let in_group = (island as usize - group.islands.start) as u16;
            let sets = &mut sets[summary.factored_sets.start - group.factored_sets.start..];
            let sets = self.begin_sets(&mut sets[..summary.factored_sets.len()], graph, island, first);
            if !sets.is_empty() {
                for link in graph.contacts.iter().filter(|link| link.is_factored) {
                    let edge = Edge { constraint: link.constraint, rows: link.ends.map(member_row), island: in_group };
                    sets[self.set_of[link.members()[0]] as usize].contacts.push(edge);
                }
            }
            let mut row_of = |end: End| {
                let Some(id) = immovable_at(end) else { return member_row(end) };
                last_immovable += 1;
                immovables[last_immovable] = id;
                static_row + last_immovable as u32
            };
            for link in &graph.joints {
                let place = self.joints.place(link);
                joints[place] =
                    Edge { constraint: link.constraint, rows: link.ends.map(&mut row_of), island: in_group };
                if link.is_factored {
                    sets[self.set_of[link.members()[0]] as usize].joints.push((group.joints.start + place) as u32);
                }
            }
        }
    }

    /// Copies an island's sets, with their controllers. Its first body has the index `first` in its group.
    #[inline]
    fn begin_sets<'a>(
        &mut self,
        sets: &'a mut [FactoredSet],
        graph: &IslandGraph,
        island: u32,
        first: usize,
    ) -> &'a mut [FactoredSet] {
        if sets.is_empty() {
            return sets;
        }
        self.set_of.resize(graph.members.len(), 0);
        for ((set, own), number) in sets.iter_mut().zip(&graph.sets).zip(0..) {
            own.bodies.iter().for_each(|&(place, _)| self.set_of[place as usize] = number);
            set.contacts.clear();
            [&mut set.joints, &mut set.controllers].into_iter().for_each(Vec::clear);
            set.island = island;
            set.pattern.copy_from(&own.pattern);
            set.bodies.clear();
            set.bodies.extend(own.bodies.iter().map(|&(place, is_mechanism)| (first as u32 + 1 + place, is_mechanism)));
        }
        for link in &graph.ties {
            if let Tie::Controller(controller) = link.constraint {
                let controllers = &mut sets[self.set_of[link.members()[0]] as usize].controllers;
                if let Err(place) = controllers.binary_search(&controller) {
                    controllers.insert(place, controller);
                }
            }
        }
        sets
    }
}
