//! The order in which constraints are solved. It is kept until a constraint comes or goes, or a plan changes.
//!
//! Nothing here depends on the lane width or the number of threads, so neither do the results.

use std::ops::Range;

use crate::base::{BodyId, IslandId, JointId};
use crate::contacts::{ListId, ManifoldId};
use crate::math::sparse::Pattern;

/// A constraint, with the rows of its bodies in its group's tables.
#[derive(Clone, Copy)]
pub struct Edge<T> {
    pub constraint: T,
    pub rows: [u32; 2],
    /// Its island's place in the group, which has at most some hundreds.
    pub island: u16,
}

/// Joints that have the same rows, and share no movable body unless `is_serial`.
#[derive(Clone)]
pub struct Color {
    pub edges: Range<usize>,
    pub is_serial: bool,
}

/// Bodies that constraints or fields join, as they were when their step was planned.
#[derive(Clone, Default)]
pub struct Island {
    pub bodies: Range<usize>,
    /// Manifolds.
    pub contacts: usize,
    /// With the wheels of vehicles, and without merged welds.
    pub joints: usize,
    /// Those of its joints that are the rows of controllers.
    pub(super) controlled: usize,
    /// Those of its joints that have only locks, and are no machines, and never break.
    pub(super) plain_joints: usize,
    /// Those that may come to a bound, or leave one.
    pub(super) bounded_joints: usize,
    /// Those of all its constraints that have an immovable body.
    pub(super) anchors: usize,
    /// Those that need a row for it.
    pub(super) anchored_joints: usize,
    pub(super) kinematic_contacts: usize,
    /// kg
    pub mass: f32,
    /// N. The most that can bear on it for long: its weight, or twice what its strongest motor or spring pushes with.
    pub steady_force: f32,
    /// Whether it has any motor or spring.
    pub(super) is_driven: bool,
    /// 1/kg, of the lightest body of its mechanisms.
    pub(super) lightest_link: f32,
    /// m. Of its lowest and its highest centre of mass, above that of its first body.
    pub(super) heights: [f32; 2],
    /// kg m/s
    pub(super) momentum: glam::Vec3,
    /// Whether a constraint joins it to an immovable body.
    pub is_anchored: bool,
    pub has_mechanism: bool,
    /// Whether it is about to take an impact.
    pub(super) expects_impact: bool,
    /// The substeps that sweeps would need to stop the impact that it is about to take.
    pub jam_substeps: f32,
    /// Whether a force field or a resistance acts on any of its bodies.
    pub has_fields: bool,
    pub has_resistance: bool,
    /// The substeps that its load has lately called for.
    pub demand: f32,
    /// Those that its fastest spin and its hardest impact call for.
    pub spin_substeps: u32,
    pub impact_substeps: f32,
    /// The same for its bodies' drag. As a spin does, that calls for them even if all its constraints are factored.
    pub(super) drag_substeps: u32,
    /// Those that it needs even if nothing is swept.
    pub least_substeps: u32,
    pub plan: Plan,
    /// How many of its constraints are those of mechanisms, and how many are factored.
    pub mechanism_constraints: usize,
    pub factored: usize,
    /// How many of its bodies the solver moves, which leaves out all but the root of a cluster, and how many are factored.
    pub carriers: usize,
    pub factored_bodies: usize,
    /// Whether its mechanisms are swept, with so many substeps that they are rigid all the same.
    pub(super) is_finely_swept: bool,
    /// Their places among the layout's. One that is wholly factored has one.
    pub factored_sets: Range<usize>,
    /// Zero unless it may share lanes. Those that can share them with each other have the same.
    pub(super) likeness: u16,
}

/// What an island's loads decide. The island is planned anew when it changes.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Plan {
    pub substeps: u32,
    pub is_overloaded: bool,
}

/// Islands of one kind share groups.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum IslandKind {
    /// It has only swept contacts.
    #[default]
    Pile,
    /// Sweeps do more than that, or meet factored constraints.
    Mixed,
    /// Nothing is swept.
    Factored,
}

impl Island {
    /// Every likeness is less.
    pub(super) const LIKENESSES: u16 = 1 << 14;

    pub fn is_wholly_factored(&self) -> bool {
        self.factored == self.constraints() && self.factored_bodies == self.carriers && !self.has_fields
    }

    /// Whether its joints have only locks, and are most of its work, so that it may share lanes with its like.
    pub fn may_share_lanes(&self) -> bool {
        let has_few_contacts = 2 * self.contacts <= if self.is_anchored { self.joints } else { 0 };
        self.plain_joints == self.joints
            && has_few_contacts
            && !self.has_resistance
            && self.kind() == IslandKind::Factored
    }

    /// Whether nothing outside it bears on it, and so its angular momentum is to be kept exactly.
    pub fn is_adrift(&self) -> bool {
        !self.is_anchored && self.is_wholly_factored()
    }

    pub fn kind(&self) -> IslandKind {
        match self.factored_sets.is_empty() {
            false if self.is_wholly_factored() => IslandKind::Factored,
            true if self.joints == 0 && !self.has_fields && !self.has_resistance => IslandKind::Pile,
            _ => IslandKind::Mixed,
        }
    }
}

/// Factored constraints that hang together, and so are solved all at once, and their movable bodies.
#[derive(Clone, Default)]
pub struct FactoredSet {
    /// Its island's place in the layout.
    pub island: u32,
    /// In the order of elimination: the row of each in its group's tables, and whether it is part of a mechanism. Until the set is
    /// laid out, a body's place in its island stands for its row.
    pub bodies: Vec<(u32, bool)>,
    pub pattern: Pattern,
    /// Every immovable body has the row of the static ones here.
    pub contacts: Vec<Edge<ManifoldId>>,
    /// Places among the layout's.
    pub joints: Vec<u32>,
    /// The numbers of its controllers.
    pub controllers: Vec<u32>,
}

impl FactoredSet {
    /// Whether a node is part of a mechanism. The immovable ones follow its bodies.
    #[inline(always)]
    pub fn is_mechanism(&self, node: u32) -> bool {
        self.bodies.get(node as usize).is_some_and(|body| body.1)
    }
}

/// Islands that are solved together. Row 0 is for unused lanes, then come the bodies, then the immovable ones.
#[derive(Clone, Default)]
pub struct Group {
    pub islands: Range<usize>,
    pub bodies: Range<usize>,
    /// The first stands for every static body in a contact. So many `kinematics` follow, one for each of their contacts, and then the
    /// immovable bodies of joints, one for each joint.
    pub immovables: Range<usize>,
    pub kinematics: usize,
    /// How many manifolds it has, and the lists of the swept ones, one for each colour.
    pub contacts: usize,
    pub contact_lists: Range<usize>,
    /// Its swept joints, colour by colour, and then its factored ones.
    pub joints: Range<usize>,
    pub factored_sets: Range<usize>,
    pub joint_colors: Vec<Color>,
    pub kind: IslandKind,
    /// Of one substep, in swept constraints.
    pub work: usize,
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
    pub(super) island_ids: Vec<IslandId>,
    pub groups: Vec<Group>,
    pub contact_lists: Vec<ListId>,
    pub joints: Vec<Edge<JointId>>,
    /// Those that no island names are spare.
    pub factored_sets: Vec<FactoredSet>,
}

impl Layout {
    /// Of the body of a group that has this solver index.
    pub fn island_of(&self, group: &Group, index: usize) -> &Island {
        let islands = &self.islands[group.islands.clone()];
        &islands[islands.partition_point(|island| island.bodies.end <= index)]
    }
}
