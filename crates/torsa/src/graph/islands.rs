//! The islands, which last from step to step.
//!
//! A new link merges two islands at once, by moving the smaller into the larger. An island that has lost a link may
//! have to be split (`splitting.rs`). The others are left as they are.

use std::sync::{Mutex, PoisonError};

use super::articulations::Articulations;
use super::demands::Demands;
use super::effort::MAX_JAMMED_CONSTRAINTS;
use super::layout::{FactoredSet, Island};
use super::links::{End, Link, MISFILED, Tie, UNCOLORED};
use crate::base::tuning::GROUP_CONSTRAINTS;
use crate::base::{Arena, BodyId, IslandId, JointId, Name, Scratch, entry_at};
use crate::contacts::ManifoldId;
use crate::math::Dimension;
use crate::model::Model;

/// The work that an island needs before its next step. Each variant includes those before it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Due {
    #[default]
    Nothing,
    /// The island's bodies move, so it must be checked for impacts.
    Watch,
    Plan,
    /// The island has gained links. This variant and the later ones are handled only in a step that finds the graph
    /// stale.
    Coloring,
    /// The island has lost contacts, and may have come apart.
    Loss,
    /// The island has lost a body or another link, or an edit has moved one of its bodies, or its split is overdue.
    Split,
}

/// An island's bodies and links, and its plan.
#[derive(Clone, Default)]
pub struct IslandGraph {
    /// The movable bodies. The world's ground stands in for a removed body until the island is split.
    pub members: Vec<BodyId>,
    /// How many members, from the first, were in the last plan. Each later member has brought a demand of its own.
    pub planned_members: usize,
    /// For each member, a bit for the colour of each of its contacts.
    pub colors: Vec<u64>,
    pub contacts: Vec<Link<ManifoldId>>,
    pub joints: Vec<Link<JointId>>,
    pub ties: Vec<Link<Tie>>,
    pub articulations: Articulations,
    /// The island as it was last planned.
    pub summary: Island,
    /// The factored sets, which name bodies by their index in `members`. Sets that the summary does not count are
    /// spare.
    pub sets: Vec<FactoredSet>,
    pub due: Due,
    /// The number of steps for which a split has been put off.
    pub unsplit_steps: u8,
    /// The set of lists that holds the swept manifolds, and whether each manifold is known to be in the right list.
    pub list_set: Option<u32>,
    pub is_filed: bool,
}

impl IslandGraph {
    /// Whether the island is too large for extra substeps at an impact. It is then surveyed in sections, and may put
    /// off a split.
    #[inline]
    pub fn is_large(&self) -> bool {
        self.contacts.len() + self.joints.len() > MAX_JAMMED_CONSTRAINTS
    }

    /// Stores the island's demand for each member that was in its last plan.
    fn hand_out_demand(&self, demands: &mut Demands) {
        self.members[..self.planned_members].iter().for_each(|&id| demands.set(id, self.summary.demand));
    }

    #[inline(always)]
    pub fn require(&mut self, due: Due) {
        self.due = self.due.max(due);
    }

    /// Marks the swept manifolds to be filed anew, unless they are in this set of lists already.
    #[inline]
    pub fn move_to_list_set(&mut self, set: Option<u32>) {
        if std::mem::replace(&mut self.list_set, set) != set {
            self.is_filed = false;
            let swept = self.contacts.iter_mut().filter(|link| link.filed_under != UNCOLORED);
            swept.for_each(|link| link.filed_under = MISFILED);
        }
    }

    /// Appends the members and links of another island.
    fn absorb(&mut self, other: &mut Self) {
        self.list_set = self.list_set.or(other.list_set);
        other.move_to_list_set(self.list_set);
        let first = self.members.len();
        if !other.joints.is_empty() {
            self.articulations.absorb(&other.articulations, first);
        }
        let shifted = |place| first + place;
        self.members.extend_from_slice(&other.members);
        self.colors.extend_from_slice(&other.colors);
        self.contacts.extend(other.contacts.iter().map(|link| link.renumbered(shifted)));
        self.joints.extend(other.joints.iter().map(|link| link.renumbered(shifted)));
        self.ties.extend(other.ties.iter().map(|link| link.renumbered(shifted)));
        self.require(other.due);
        self.unsplit_steps = self.unsplit_steps.max(other.unsplit_steps);
    }
}

/// A pool of empty islands whose lists keep their capacity, so that a step need not allocate.
#[derive(Default)]
pub struct Spares(Mutex<Vec<IslandGraph>>);

impl Spares {
    pub fn take(&self) -> IslandGraph {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).pop().unwrap_or_default()
    }

    fn keep(&mut self, mut island: IslandGraph) {
        // A lone box must not come to hold the memory of a pile.
        if island.members.capacity() > GROUP_CONSTRAINTS {
            return;
        }
        island.members.clear();
        island.colors.clear();
        island.contacts.clear();
        island.joints.clear();
        island.ties.clear();
        island.articulations.are_known = false;
        (island.planned_members, island.unsplit_steps, island.summary, island.due, island.list_set) =
            Default::default();
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner).push(island);
    }
}

/// A body's island, and its index among that island's members.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Seat {
    pub island: IslandId,
    pub place: u32,
}

impl Seat {
    /// The seat of a body that is in no island.
    const NONE: Self = Self { island: IslandId::NONE, place: 0 };
}

#[derive(Clone, Default)]
pub struct Islands {
    pub all: Arena<IslandId, IslandGraph>,
    /// Each body's seat, by the index of its id.
    seats: Vec<Seat>,
    /// The demands of the bodies that are in no island, or have just joined one.
    pub demands: Demands,
    pub spares: Scratch<Spares>,
}

impl Islands {
    #[inline(always)]
    pub fn seat_of(&self, id: impl Name<BodyId>) -> Option<Seat> {
        self.seats.get(id.slot() as usize).copied().filter(|seat| seat.island != IslandId::NONE)
    }

    /// The island that a body is in, if any.
    #[inline]
    pub fn island_of(&mut self, id: impl Name<BodyId>) -> Option<&mut IslandGraph> {
        let seat = self.seat_of(id)?;
        Some(&mut self.all[seat.island])
    }

    /// Puts two bodies in one island. Returns the island and their ends, if either body is movable and awake.
    #[inline]
    pub fn join<D: Dimension>(
        &mut self,
        bodies: [BodyId; 2],
        model: &Model<D>,
    ) -> Option<(&mut IslandGraph, [End; 2])> {
        // A seat is quicker to read than a body.
        let is_movable = |id: BodyId| self.seat_of(id).is_some() || model.bodies[id].design.is_movable;
        let is_member = bodies.map(|id| model.bodies.is_awake(id) && is_movable(id));
        let island = match [0, 1].map(|side| self.seat_of(bodies[side]).filter(|_| is_member[side])) {
            [Some(a), Some(b)] if a.island != b.island => self.merge([a.island, b.island]),
            [Some(seat), _] | [_, Some(seat)] => seat.island,
            [None, None] if is_member == [false; 2] => return None,
            [None, None] => self.all.insert_awake(self.spares.take(), ()),
        };
        let ends = [0, 1].map(|side| match (bodies[side], self.seat_of(bodies[side])) {
            (id, _) if !is_member[side] => End::immovable(id),
            (_, Some(seat)) => End::member(seat.place as usize),
            (id, None) => self.admit(island, id),
        });
        let island = &mut self.all[island];
        island.require(Due::Coloring);
        Some((island, ends))
    }

    fn admit(&mut self, id: IslandId, member: BodyId) -> End {
        let island = &mut self.all[id];
        let place = island.members.len();
        island.members.push(member);
        island.colors.push(0);
        self.seat_from(id, place);
        End::member(place)
    }

    /// Merges the smaller island into the larger, and returns the larger.
    fn merge(&mut self, mut ids: [IslandId; 2]) -> IslandId {
        if self.all[ids[0]].members.len() < self.all[ids[1]].members.len() {
            ids.reverse();
        }
        if let Some(mut smaller) = self.all.remove(ids[1]) {
            let first = self.all[ids[0]].members.len();
            smaller.hand_out_demand(&mut self.demands);
            self.all[ids[0]].absorb(&mut smaller);
            self.seat_from(ids[0], first);
            self.spares.keep(smaller);
        }
        ids[0]
    }

    /// Records the seats of an island's members, from the index `first` on.
    pub fn seat_from(&mut self, island: IslandId, first: usize) {
        for (member, place) in self.all[island].members[first..].iter().zip(first as u32..) {
            *entry_at(&mut self.seats, member.index(), Seat::NONE) = Seat { island, place };
        }
    }

    /// Clears the seat of a body that has left its island.
    pub fn unseat(&mut self, id: BodyId) {
        self.seats.get_mut(id.index()).into_iter().for_each(|seat| *seat = Seat::NONE);
    }

    /// Removes an island, with all its links.
    pub fn dissolve(&mut self, id: IslandId) {
        if let Some(island) = self.all.remove(id) {
            island.hand_out_demand(&mut self.demands);
            island.members.iter().for_each(|&member| self.unseat(member));
            self.spares.keep(island);
        }
    }

    /// Drops a body that has been removed or has become immovable. Its links must be removed before the next step.
    pub fn forget_body(&mut self, id: BodyId, ground: BodyId) {
        if let Some(Seat { island, place }) = self.seat_of(id) {
            self.all[island].members[place as usize] = ground;
            self.all[island].require(Due::Split);
        }
        self.unseat(id);
        self.demands.set(id, 0.0);
    }

    pub fn release_memory(&mut self) {
        self.spares = Scratch::default();
        self.all.release_memory();
        for IslandGraph { members, colors, contacts, .. } in self.all.awake_mut().1 {
            members.shrink_to_fit();
            colors.shrink_to_fit();
            contacts.shrink_to_fit();
        }
    }
}
