//! The graph's working tables: the awake bodies, numbered by their place in the arena, and the constraints between them.

use crate::base::{JointId, PairId, UnionFind};

/// Colours from here on are for constraints with an immovable body, which so have the last word.
const FIRST_ANCHORED_COLOR: u32 = 40;
/// Takes what found no colour. Its constraints are solved one by one.
pub const OVERFLOW: u32 = 64;
/// Stands in for the colour of the constraints that are factored.
pub const FACTORED: u32 = 65;

/// How badly a constraint needs to be factored. An island factors all up to some priority, as far as it can afford to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// A gear, a pulley, a path or a wheel, which the sweeps do not know.
    #[default]
    Machine,
    /// A joint with a servo. Sweeps do not know the inertia of all that it drives, and so cannot tell when it must brake.
    Servo,
    /// Any other joint of a mechanism.
    Joint,
    /// A contact of a mechanism with something immovable. Were that swept, a light wheel would sink under its load.
    Support,
    /// Any other contact of a mechanism.
    Contact,
    /// Any other, in an island that is overloaded.
    Load,
    /// A contact that pushes one body and not the other, which a symmetric matrix cannot say.
    Never,
}

/// A constraint before it has its place.
#[derive(Clone, Copy)]
pub struct RawEdge<T> {
    pub constraint: T,
    /// Where its bodies, or the roots of their clusters, stand in their arena.
    pub ends: [u32; 2],
    /// Constraints of one size stand together in their colour, so that no lane waits for a longer neighbour.
    pub size: u8,
    pub priority: Priority,
    pub is_factored: bool,
}

impl<T> RawEdge<T> {
    #[inline(always)]
    pub fn new(constraint: T, ends: [u32; 2], size: u8, priority: Priority) -> Self {
        Self { constraint, ends, size, priority, is_factored: false }
    }
}

#[derive(Default)]
pub struct Edges {
    /// Each manifold, by its pair and its place there.
    pub contacts: Vec<RawEdge<(PairId, u32)>>,
    /// Those with the same rows stand together.
    pub joints: Vec<RawEdge<JointId>>,
    /// Each by its controller's number.
    pub controlled: Vec<RawEdge<u32>>,
}

/// An awake body.
#[derive(Clone, Copy, Default)]
pub struct Node {
    pub colors: u64,
    /// Those of which it is the last movable body.
    pub contacts: u32,
    pub joints: u32,
    /// Those of both that have an immovable body.
    pub anchors: u32,
    pub island: u32,
    pub group: u32,
    /// The factored set that it is in, if any.
    pub set: u32,
    /// In its group's tables. Zero unless it is constrained.
    pub row: u32,
    /// How far it, or anything that is welded to it, is to travel in this step.
    pub max_travel: f32,
    pub is_movable: bool,
    pub is_constrained: bool,
    pub is_anchored: bool,
    /// Whether it has a contact or a joint. Only a body with a resistance is told.
    pub is_touched: bool,
    /// Whether it has a joint or a wheel, or is the root of a cluster, or is a light float under a load.
    pub is_articulated: bool,
    /// Whether it is part of something that the sweeps would not do for.
    pub is_mechanism: bool,
}

/// The awake bodies, and one immovable one that stands for all the rest.
#[derive(Default)]
pub struct Nodes {
    pub all: Vec<Node>,
    pub islands: UnionFind,
}

impl Nodes {
    #[inline(always)]
    pub fn at(&mut self, position: u32) -> &mut Node {
        let last = self.all.len() - 1;
        &mut self.all[last.min(position as usize)]
    }

    #[inline(always)]
    pub fn get(&self, position: u32) -> &Node {
        &self.all[(self.all.len() - 1).min(position as usize)]
    }

    /// Of a constraint. An immovable body's is zero.
    #[inline(always)]
    pub fn island_of(&self, ends: [u32; 2]) -> u32 {
        self.get(ends[0]).island.max(self.get(ends[1]).island)
    }

    /// The same for the set of one that is factored.
    pub fn set_of(&self, ends: [u32; 2]) -> usize {
        self.get(ends[0]).set.max(self.get(ends[1]).set) as usize
    }

    /// Puts two bodies in one island, and counts so many constraints between them.
    #[inline(always)]
    pub fn link(&mut self, ends: [u32; 2], contacts: u32, joints: u32) {
        let movable = ends.map(|end| self.at(end).is_movable);
        if movable == [true; 2] {
            self.islands.join(ends[0], ends[1]);
            self.at(ends[0]).is_constrained = true;
        }
        let owner = self.at(ends[usize::from(movable[1])]);
        owner.is_constrained = true;
        owner.contacts += contacts;
        owner.joints += joints;
        owner.anchors += (contacts + joints) * u32::from(movable != [true; 2]);
        owner.is_anchored |= movable != [true; 2];
    }

    /// The first colour that both bodies lack, and their group.
    #[inline(always)]
    pub fn assign_color<T>(&mut self, edge: &RawEdge<T>) -> (u32, u32) {
        let [a, b] = edge.ends.map(|end| *self.at(end));
        let early = (1 << FIRST_ANCHORED_COLOR) - 1;
        let barred = if a.is_movable & b.is_movable { !early } else { early };
        let color = if edge.is_factored { FACTORED } else { (barred | a.colors | b.colors).trailing_ones() };
        for (end, node) in edge.ends.into_iter().zip([a, b]) {
            self.at(end).colors |= u64::from(node.is_movable).checked_shl(color).unwrap_or(0);
        }
        (color, a.group.max(b.group))
    }
}
