//! The order in which constraints are solved. It is kept until a constraint comes or goes.
//!
//! Nothing here depends on the lane width or the number of threads, so neither do the results.

use std::ops::Range;

use crate::base::{BodyId, JointId, PairId};

/// A constraint, with the rows of its bodies in its group's tables.
#[derive(Clone, Copy)]
pub struct Edge<T> {
    pub constraint: T,
    pub rows: [u32; 2],
    pub island: u32,
}

/// Constraints that share no movable body, unless `is_serial`. Joints of one colour also have the same rows.
#[derive(Clone)]
pub struct Color {
    pub edges: Range<usize>,
    pub is_serial: bool,
}

/// Bodies that constraints or fields join.
#[derive(Clone, Default)]
pub struct Island {
    pub bodies: Range<usize>,
    /// Manifolds.
    pub contacts: usize,
    pub joints: usize,
    pub kind: IslandKind,
    /// The substeps that its load has lately called for.
    pub demand: f32,
    /// Those that its fastest spin called for when it was laid out.
    pub spin_substeps: u32,
    pub substeps: u32,
    /// kg
    pub mass: f32,
    /// Whether a constraint joins it to an immovable body.
    pub is_anchored: bool,
    /// Whether a joint does.
    pub is_mounted: bool,
    /// Whether a motor holds one of its joints at a position.
    pub has_servo: bool,
    /// Whether one has a motor, a brake or a limit, so that it does not keep its energy in any case.
    pub has_losses: bool,
}

/// Islands of one kind share groups.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum IslandKind {
    /// It has no joints.
    #[default]
    Pile,
    Jointed,
    /// It swings from a mount, flies free with no losses or holds a pose, where any error shows. The direct solver has it first.
    Mechanism,
}

/// Islands that are solved together. Row 0 is for unused lanes, then come the bodies, then the immovable ones.
#[derive(Clone, Default)]
pub struct Group {
    pub islands: Range<usize>,
    pub bodies: Range<usize>,
    /// Immovable bodies, once for each of their constraints. The first stands for every static body in a contact.
    pub immovables: Range<usize>,
    pub contact_colors: Range<usize>,
    pub joint_colors: Range<usize>,
    pub constraints: usize,
    pub substeps: u32,
}

#[derive(Clone, Default)]
pub struct Layout {
    /// Counts the times that it was built.
    pub version: u64,
    /// A body's solver index is its place here.
    pub bodies: Vec<BodyId>,
    pub immovables: Vec<BodyId>,
    pub islands: Vec<Island>,
    pub groups: Vec<Group>,
    pub colors: Vec<Color>,
    /// Each manifold, by its pair and its place there.
    pub contacts: Vec<Edge<(PairId, u32)>>,
    pub joints: Vec<Edge<JointId>>,
}

impl Layout {
    /// Where the constraints of some successive colours stand.
    pub fn edges_of(&self, colors: &Range<usize>) -> Range<usize> {
        match &self.colors[colors.clone()] {
            [] => 0..0,
            [only] => only.edges.clone(),
            [first, .., last] => first.edges.start..last.edges.end,
        }
    }
}
