//! Bringing the islands whose links have changed up to date, each by itself: lost contacts go, new links get their
//! colours, and an island that has come apart is split.
//!
//! A contact keeps its colour for as long as it lasts. Islands are split at once, and not one in each step as Box2D
//! does, since an island's size decides its plan. A large pile loses a contact in every step, and a split would not
//! change its plan, so it waits a few steps.

use super::changes::Losses;
use super::islands::{Due, IslandGraph, Islands, Spares};
use super::links::{Link, OVERFLOW, Priority, Tie, UNCOLORED};
use crate::base::{BodyId, IslandId, PerWorker, UnionFind, Work, Workers, run_length, share_runs};
use crate::contacts::Pairs;
use crate::math::Dimension;

/// The most steps that a large pile puts off its split for. A body that has left it is meanwhile moved by the pile's
/// substeps.
const MAX_UNSPLIT_STEPS: u8 = 8;

/// Working memory, and what one worker has split off.
#[derive(Default)]
pub struct Splitter {
    joint_colors: Vec<u64>,
    components: UnionFind,
    /// Each component's size, and whether a constraint holds it, at the index of its first member.
    sizes: Vec<u32>,
    is_held: Vec<bool>,
    /// Each member's destination and its index there, by its old index.
    moves: Vec<(Destination, u32)>,
    /// The islands whose members have been renumbered, and the new islands that were split off them.
    split: Vec<IslandId>,
    born: Vec<IslandGraph>,
    /// The bodies that are left with no link, each with its island's demand unless it has its own.
    freed: Vec<(BodyId, Option<f32>)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Destination {
    Stays,
    Free,
    /// A new island, by its index in [`Splitter::born`].
    Born(u32),
}

impl Islands {
    pub fn reconnect<D: Dimension>(
        &mut self,
        (pairs, losses): (&Pairs<D>, &Losses),
        workers: &dyn Workers,
        splitters: &mut PerWorker<Splitter>,
    ) {
        let ((ids, islands), spares) = (self.all.awake_mut(), &*self.spares);
        let run = run_length(workers, ids.len(), Work::Heavy);
        share_runs(workers, splitters, ids.chunks(run).zip(islands.chunks_mut(run)), |splitter, (ids, islands)| {
            for (&id, island) in ids.iter().zip(islands).filter(|(_, island)| island.due >= Due::Coloring) {
                if island.due >= Due::Loss {
                    island.drop_lost_contacts(pairs, losses);
                }
                island.color(&mut splitter.joint_colors);
                if island.takes_split() && splitter.split(island, spares) {
                    splitter.split.push(id);
                }
            }
        });
        for (id, demand) in splitters.iter_mut().flat_map(|it| it.freed.drain(..)) {
            self.unseat(id);
            demand.into_iter().for_each(|demand| self.demands.set(id, demand));
        }
        let Some((all, others)) = splitters.split_first_mut() else { return };
        for other in others {
            all.split.append(&mut other.split);
            all.born.append(&mut other.born);
        }
        all.split.sort_unstable();
        for id in all.split.drain(..) {
            if self.all[id].members.is_empty() { self.dissolve(id) } else { self.seat_from(id, 0) }
        }
        all.born.sort_unstable_by_key(|island| island.members[0]);
        for island in all.born.drain(..) {
            let id = self.all.insert_awake(island, ());
            self.seat_from(id, 0);
        }
    }
}

impl IslandGraph {
    /// Whether the island is to be split now. If the split is put off, this starts the count of steps.
    fn takes_split(&mut self) -> bool {
        let may_be_apart = self.due >= Due::Loss || self.unsplit_steps > 0;
        let is_only_swept = self.ties.is_empty() && self.summary.factored_sets.is_empty() && !self.summary.has_fields;
        let waits = may_be_apart && self.due < Due::Split && is_only_swept && self.is_large();
        self.unsplit_steps = if waits { self.unsplit_steps.max(1) } else { 0 };
        may_be_apart && !waits
    }

    /// Counts one step of a split that was put off. Returns whether the split is now due.
    #[inline]
    pub fn count_unsplit_step(&mut self) -> bool {
        self.unsplit_steps += u8::from(self.unsplit_steps > 0);
        let is_due = self.unsplit_steps > MAX_UNSPLIT_STEPS;
        self.require(if is_due { Due::Split } else { Due::Nothing });
        is_due
    }

    /// Removes the lost contacts. Before a split it also updates the others' priority, since a body's dominance may
    /// have been edited.
    fn drop_lost_contacts<D: Dimension>(&mut self, pairs: &Pairs<D>, losses: &Losses) {
        let Self { contacts, colors, .. } = self;
        let mut index = 0;
        while let Some(kept) = contacts[index..].iter().position(|link| losses.has(link, pairs)) {
            index += kept;
            contacts.swap_remove(index).release_color(colors);
        }
        for link in contacts.iter_mut().filter(|_| self.due == Due::Split) {
            link.priority = Priority::of_contact(pairs.note(link.constraint.0).kind);
        }
    }

    /// Colours the new links, and tries again for overflow contacts. `joint_colors` is working memory.
    fn color(&mut self, joint_colors: &mut Vec<u64>) {
        for link in self.contacts.iter_mut().filter(|link| link.color >= OVERFLOW) {
            link.take_color(&mut self.colors);
        }
        // Joints are coloured in one order, so that those of islands that are built alike fill each other's lanes.
        if self.joints.iter().any(|link| link.color == UNCOLORED) {
            self.joints.sort_unstable_by_key(|link| (link.form, link.constraint));
            joint_colors.clear();
            joint_colors.resize(self.members.len(), 0);
            self.joints.iter_mut().for_each(|link| link.take_color(joint_colors));
        }
    }
}

impl Splitter {
    /// Splits off all but an island's largest component. Returns whether it had another, or none that a constraint
    /// holds.
    fn split(&mut self, island: &mut IslandGraph, spares: &Spares) -> bool {
        let count = island.members.len();
        self.components.reset(count);
        let joins = self.join(&island.contacts) + self.join(&island.joints) + self.join(&island.ties);
        let holding_ties = || island.ties.iter().filter(|link| link.constraint != Tie::Field);
        let held = || {
            let (contacts, joints) = (island.contacts.iter(), island.joints.iter());
            contacts.map(Link::members).chain(joints.map(Link::members)).chain(holding_ties().map(Link::members))
        };
        if joins + 1 == count && held().next().is_some() {
            return false;
        }
        let Self { components, sizes, is_held, .. } = self;
        components.flatten();
        sizes.clear();
        sizes.resize(count, 0);
        is_held.clear();
        is_held.resize(count, false);
        held().for_each(|[_, place]| is_held[place] = true);
        for place in 0..count {
            let root = components.parent(place as u32) as usize;
            sizes[root] += 1;
            is_held[root] |= is_held[place];
        }
        let largest = (0..count).filter(|&root| is_held[root]).max_by_key(|&root| sizes[root]);
        self.move_members(island, largest, spares);
        self.move_links(island, |island| &mut island.contacts);
        self.move_links(island, |island| &mut island.joints);
        self.move_links(island, |island| &mut island.ties);
        true
    }

    /// Returns how many of the links joined two components.
    #[inline]
    fn join<T>(&mut self, links: &[Link<T>]) -> usize {
        links.iter().map(Link::members).filter(|&[a, b]| self.components.join(a as u32, b as u32)).count()
    }

    /// Moves each member to its component's island. The component whose first member is at `kept` stays.
    fn move_members(&mut self, island: &mut IslandGraph, kept: Option<usize>, spares: &Spares) {
        self.moves.clear();
        island.articulations.are_known = false;
        let (mut staying, planned) = (0, std::mem::take(&mut island.planned_members));
        for place in 0..island.members.len() {
            let (member, colors) = (island.members[place], island.colors[place]);
            let destination = match self.components.parent(place as u32) as usize {
                root if root < place => self.moves[root].0,
                root if Some(root) == kept => Destination::Stays,
                root if !self.is_held[root] => Destination::Free,
                _ => {
                    let born = self.born.push_mut(spares.take());
                    (born.summary.demand, born.due, born.list_set) =
                        (island.summary.demand, Due::Plan, island.list_set);
                    Destination::Born(self.born.len() as u32 - 1)
                }
            };
            let new_place = match destination {
                Destination::Stays => {
                    (island.members[staying], island.colors[staying]) = (member, colors);
                    island.planned_members += usize::from(place < planned);
                    staying += 1;
                    staying - 1
                }
                Destination::Free => {
                    self.freed.push((member, (place < planned).then_some(island.summary.demand)));
                    0
                }
                Destination::Born(number) => {
                    let born = &mut self.born[number as usize];
                    born.planned_members += usize::from(place < planned);
                    born.members.push(member);
                    born.colors.push(colors);
                    born.members.len() - 1
                }
            };
            self.moves.push((destination, new_place as u32));
        }
        island.members.truncate(staying);
        island.colors.truncate(staying);
    }

    #[inline]
    fn move_links<T: Copy>(&mut self, island: &mut IslandGraph, list: impl Fn(&mut IslandGraph) -> &mut Vec<Link<T>>) {
        let Self { moves, born, .. } = self;
        list(island).retain_mut(|link| {
            let destination = moves[link.members()[1]].0;
            *link = link.renumbered(|place| moves[place].1 as usize);
            if let Destination::Born(number) = destination {
                list(&mut born[number as usize]).push(*link);
            }
            destination == Destination::Stays
        });
    }
}
