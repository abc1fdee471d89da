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
    /// The index of the constraint's island in its group, which has at most some hundreds.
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
    /// The number of manifolds.
    pub contacts: usize,
    /// The number of joints, counting the wheels of vehicles but not merged welds.
    pub joints: usize,
    /// How many of the joints are the rows of controllers.
    pub(super) controlled: usize,
    /// How many joints have only locks, are not machines, and never break.
    pub(super) plain_joints: usize,
    /// How many joints have a row that may reach a bound or leave one.
    pub(super) bounded_joints: usize,
    /// How many constraints have an immovable body.
    pub(super) anchors: usize,
    /// How many joints have an immovable body, which needs a row in the group's tables.
    pub(super) anchored_joints: usize,
    pub(super) kinematic_contacts: usize,
    /// The total mass, in kg.
    pub mass: f32,
    /// The largest lasting force, in N: the island's weight, or twice the force of its strongest motor or spring.
    pub steady_force: f32,
    /// Whether the island has any motor or spring.
    pub(super) is_driven: bool,
    /// The inverse mass of the lightest body of the island's mechanisms, in 1/kg.
    pub(super) lightest_link: f32,
    /// The heights of the lowest and the highest centre of mass above that of the first body, in m.
    pub(super) heights: [f32; 2],
    /// The total linear momentum, in kg m/s.
    pub(super) momentum: glam::Vec3,
    /// Whether a constraint joins the island to an immovable body.
    pub is_anchored: bool,
    pub has_mechanism: bool,
    /// Whether the island is about to take an impact.
    pub(super) expects_impact: bool,
    /// The substeps that sweeps would need to stop the coming impact.
    pub jam_substeps: f32,
    /// Whether a force field or a resistance acts on any of its bodies.
    pub has_fields: bool,
    pub has_resistance: bool,
    /// The substeps that the island's load has lately called for.
    pub demand: f32,
    /// The substeps that the fastest spin and the hardest impact call for.
    pub spin_substeps: u32,
    pub impact_substeps: f32,
    /// The substeps that drag calls for. Like those for spin, they are needed even if all constraints are factored.
    pub(super) drag_substeps: u32,
    /// The substeps that the island needs even if nothing is swept.
    pub least_substeps: u32,
    pub plan: Plan,
    /// How many constraints belong to mechanisms, and how many are factored.
    pub mechanism_constraints: usize,
    pub factored: usize,
    /// How many bodies the solver moves, which for a cluster is only its root, and how many of those are factored.
    pub carriers: usize,
    pub factored_bodies: usize,
    /// Whether the mechanisms are swept, with enough substeps to be rigid all the same.
    pub(super) is_finely_swept: bool,
    /// The island's range in [`Layout::factored_sets`]. A wholly factored island has one set.
    pub factored_sets: Range<usize>,
    /// A hash that is equal for islands that can share lanes with each other. It is zero for one that may share none.
    pub(super) likeness: u16,
}

/// What an island's loads decide. The island is planned anew when its plan would change.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Plan {
    pub substeps: u32,
    pub is_overloaded: bool,
}

/// Islands of one kind share groups.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum IslandKind {
    /// The island has only swept contacts.
    #[default]
    Pile,
    /// The island also sweeps other things than contacts, or has both swept and factored constraints.
    Mixed,
    /// Nothing is swept.
    Factored,
}

impl Island {
    /// An exclusive upper bound on `likeness`.
    pub(super) const LIKENESSES: u16 = 1 << 14;

    pub fn is_wholly_factored(&self) -> bool {
        self.factored == self.constraints() && self.factored_bodies == self.carriers && !self.has_fields
    }

    /// Whether the joints have only locks and are most of the work, so that the island may share lanes with like ones.
    pub fn may_share_lanes(&self) -> bool {
        let has_few_contacts = 2 * self.contacts <= if self.is_anchored { self.joints } else { 0 };
        self.plain_joints == self.joints
            && has_few_contacts
            && !self.has_resistance
            && self.kind() == IslandKind::Factored
    }

    /// Whether nothing outside bears on the island, so that its angular momentum is to be kept exactly.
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

/// A connected set of factored constraints, which are solved all at once, and their movable bodies.
#[derive(Clone, Default)]
pub struct FactoredSet {
    /// The index of the set's island in the layout.
    pub island: u32,
    /// Each body's row in its group's tables, and whether it is part of a mechanism, in the order of elimination. Until
    /// the set is laid out, a body's index in its island stands for its row.
    pub bodies: Vec<(u32, bool)>,
    pub pattern: Pattern,
    /// The factored manifolds. In these edges every immovable body has the row of the static bodies.
    pub contacts: Vec<Edge<ManifoldId>>,
    /// The factored joints, as indices into [`Layout::joints`].
    pub joints: Vec<u32>,
    /// The numbers of the set's controllers.
    pub controllers: Vec<u32>,
}

impl FactoredSet {
    /// Whether a node is part of a mechanism. Immovable nodes are numbered after `bodies`, and never are.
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
    /// The first immovable body stands for every static body in a contact. Then come `kinematics` bodies, one for each
    /// kinematic contact, and then the immovable bodies of joints, one for each joint.
    pub immovables: Range<usize>,
    pub kinematics: usize,
    /// The number of manifolds, and the lists of the swept ones, one for each colour.
    pub contacts: usize,
    pub contact_lists: Range<usize>,
    /// The swept joints, colour by colour, and then the factored ones.
    pub joints: Range<usize>,
    pub factored_sets: Range<usize>,
    pub joint_colors: Vec<Color>,
    pub kind: IslandKind,
    /// The work of one substep, in swept constraints.
    pub work: usize,
    pub substeps: u32,
}

#[derive(Clone, Default)]
pub struct Layout {
    /// The number of times that the layout has been built.
    pub version: u64,
    /// The bodies to solve. A body's solver index is its index here.
    pub bodies: Vec<BodyId>,
    pub immovables: Vec<BodyId>,
    pub islands: Vec<Island>,
    pub(super) island_ids: Vec<IslandId>,
    pub groups: Vec<Group>,
    pub contact_lists: Vec<ListId>,
    pub joints: Vec<Edge<JointId>>,
    /// The factored sets of all islands. Sets that no island names are spare.
    pub factored_sets: Vec<FactoredSet>,
}

impl Layout {
    /// The island of the group's body that has this solver index.
    pub fn island_of(&self, group: &Group, index: usize) -> &Island {
        let islands = &self.islands[group.islands.clone()];
        &islands[islands.partition_point(|island| island.bodies.end <= index)]
    }
}
