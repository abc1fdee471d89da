//! The articulations of an island: the sets of its bodies that joints link, and the sums over each.
//!
//! Contacts do not change them, so an island keeps them from one plan to the next.

use super::impacts::MAX_SWEPT_MASS_RATIO;
use super::islands::IslandGraph;
use super::links::{End, Link, Tie};
use super::sources::Sources;
use crate::base::UnionFind;
use crate::base::tuning::SUBSTEPS;
use crate::math::{Dimension, Linear, invert_or_zero};
use crate::model::{Body, NO_CLUSTER, Resistance, Role};

/// Sweeps can pass loads through a link that is at most this many times lighter than the heaviest body of its
/// articulation.
pub const MAX_LINK_MASS_RATIO: f32 = 30.0;
/// The largest ratio of a swept link's moments of inertia, since swept contacts keep the inertia from the start of the
/// step. It is that of a stick about 12 times as long as it is thick.
const MAX_SLENDERNESS: f32 = 80.0;
/// The articulation number of a body that is in none.
const LOOSE: u32 = u32::MAX;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Articulation {
    pub mass: f32,
    /// The mass of the heaviest body, in kg, and the inverse mass of the lightest link between two others, in 1/kg.
    heaviest: f32,
    lightest_link: f32,
    /// The inverse mass of the lightest body, in 1/kg.
    pub lightest: f32,
    /// Whether the articulation has a light floating body under a load.
    pub is_pinched: bool,
    pub needs_factoring: bool,
    /// Whether any of its joints has a motor or a limit.
    pub has_losses: bool,
}

#[derive(Clone, Default)]
pub struct Articulations {
    /// The articulations, in the order of their first members.
    pub all: Vec<Articulation>,
    /// The articulation number of each member of the island. Members past the end of this list are in none.
    numbers: Vec<u32>,
    /// Whether the articulations are up to date with the island's joints and masses.
    pub are_known: bool,
}

/// Working memory for finding articulations.
#[derive(Default)]
pub struct ArticulationFinder {
    linked: UnionFind,
    /// What each member's own links say of its articulation, if it is in one.
    marks: Vec<Option<Articulation>>,
}

/// Whether water holds a floating body far more stiffly than its own mass does, so that any load pinches it.
pub fn is_pinched_float<D: Dimension>(resistance: &Resistance<D>, dt: f32) -> bool {
    resistance.added_mass + resistance.rates[0] * dt / SUBSTEPS as f32 > MAX_SWEPT_MASS_RATIO
}

impl Articulation {
    /// Adds a body. `mass` includes all that is welded to it, and `mark` has the flags that its links gave it.
    fn add<D: Dimension>(&mut self, body: &Body<D>, mass: f32, mark: &Self) {
        self.mass += mass;
        self.heaviest = self.heaviest.greater(mass);
        self.lightest = self.lightest.greater(invert_or_zero(mass));
        if body.joints().len() > 1 {
            self.lightest_link = self.lightest_link.greater(invert_or_zero(mass));
        }
        let is_slender = body.design.principal_inertia.as_ref().is_some_and(|it| it.slenderness() > MAX_SLENDERNESS);
        self.needs_factoring |= mark.needs_factoring
            || self.heaviest * self.lightest_link > MAX_LINK_MASS_RATIO
            || is_slender && body.cluster == NO_CLUSTER;
        self.is_pinched |= mark.is_pinched;
        self.has_losses |= mark.has_losses;
    }
}

impl Articulations {
    /// The number of the articulation that an end is in.
    #[inline(always)]
    pub fn number_of(&self, end: End) -> Option<usize> {
        self.numbers.get(end.place()).filter(|&&number| number != LOOSE).map(|&number| number as usize)
    }

    /// Appends the articulations of another island, whose members now start at the index `first`.
    pub fn absorb(&mut self, other: &Self, first: usize) {
        self.are_known &= other.are_known;
        if self.are_known {
            self.numbers.resize(first, LOOSE);
            self.numbers.extend(other.numbers.iter().map(|number| number.saturating_add(self.all.len() as u32)));
            self.all.extend_from_slice(&other.all);
        }
    }
}

impl ArticulationFinder {
    /// Brings an island's articulations up to date. Ties come and go with what holds their bodies, so an island that
    /// has any finds them anew each time.
    pub fn update<D: Dimension>(&mut self, graph: &mut IslandGraph, sources: &Sources<D>) {
        if std::mem::replace(&mut graph.articulations.are_known, graph.ties.is_empty()) && graph.ties.is_empty() {
            return;
        }
        self.link(graph, sources);
        let Articulations { all, numbers, .. } = &mut graph.articulations;
        all.clear();
        numbers.clear();
        numbers.resize(graph.members.len(), LOOSE);
        for (place, (mark, &member)) in self.marks.iter().zip(&graph.members).enumerate() {
            let (Some(mark), root) = (mark, self.linked.parent(place as u32) as usize) else { continue };
            if root == place {
                numbers[root] = all.len() as u32;
                all.push(Articulation::default());
            }
            numbers[place] = numbers[root];
            let body = &sources.model.bodies[member];
            all[numbers[place] as usize].add(body, sources.mass_of(body), mark);
        }
    }

    fn link<D: Dimension>(&mut self, graph: &IslandGraph, sources: &Sources<D>) {
        let Self { linked, marks } = self;
        linked.reset(graph.members.len());
        marks.clear();
        marks.resize(graph.members.len(), None);
        let joints = graph.joints.iter().map(|link| (link.members(), Some(&sources.model.joints[link.constraint])));
        let controlled = graph.ties.iter().filter(|link| matches!(link.constraint, Tie::Controller(_)));
        for ([a, b], joint) in joints.chain(controlled.map(|link| (link.members(), None))) {
            // A joint to something immovable counts as a loop.
            let closes_loop = !linked.join(a as u32, b as u32);
            let has_role = |role: &Role| joint.is_some_and(|joint| joint.row_set.has(*role));
            marks[b].get_or_insert_default();
            let mark = marks[a].get_or_insert_default();
            mark.needs_factoring |= closes_loop || joint.is_none_or(|joint| joint.needs_factoring());
            mark.has_losses |= [Role::Motor, Role::Lower, Role::Upper].iter().any(has_role);
        }
        linked.flatten();
        let is_welded = graph.ties.iter().any(|link| link.constraint == Tie::Weld);
        let is_alone = graph.contacts.is_empty() && graph.joints.is_empty() && !is_welded;
        for &Link { constraint, ends: [own, member], .. } in &graph.ties {
            let resistance = || sources.resistances.of(graph.members[member.place()]);
            let is_pinched = constraint == Tie::Resistance
                && !is_alone
                && resistance().is_some_and(|it| is_pinched_float(it, sources.dt));
            if let Some(mark) = marks.get_mut(own.place()).filter(|_| constraint == Tie::Weld || is_pinched) {
                let mark = mark.get_or_insert_default();
                mark.needs_factoring |= is_pinched;
                mark.is_pinched |= is_pinched;
            }
        }
    }
}
