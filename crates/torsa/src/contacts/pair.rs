//! Two colliders whose fat boxes overlap.

use smallvec::SmallVec;

use super::lanes::{Lane, LaneId, LaneStore};
use super::listing::ListPlace;
use super::manifold::Manifold;
use super::near_parts::NearParts;
use crate::base::tuning::{TOUCH_DISTANCE, TOUCH_FRACTION};
use crate::base::{BodyId, ColliderId, Short, prefetch};
use crate::geometry::shape::Hint;
use crate::math::Dimension;
use crate::model::{Collider, Colliders, Model};

/// Whether the colliders stop each other for now.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Solidity {
    Solid,
    /// A hook has rejected the contact for this step.
    Rejected,
    /// One collider has entered the other, which is one-way, and has not yet left.
    PassingThrough,
}

/// The cause of any overlap between the colliders, which decides how it is resolved.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Overlap {
    /// The overlap arose in the solver, which pushes it out.
    Solved,
    /// The overlap comes from an edit, or the pair is new. Depenetration moves the bodies apart.
    Edited,
    /// B is buried in A, which is a mesh or a grid, and is being moved out.
    Leaving,
    /// B is buried in A, and has no way out.
    Trapped,
}

impl Overlap {
    #[inline(always)]
    pub fn needs_depenetration(self) -> bool {
        matches!(self, Self::Edited | Self::Leaving)
    }

    #[inline(always)]
    pub fn is_buried(self) -> bool {
        matches!(self, Self::Leaving | Self::Trapped)
    }
}

/// The first collider, A, is the immovable or the larger one. Normals point from it to the second, B.
#[derive(Clone, Debug)]
pub struct Pair<D: Dimension> {
    /// Whether the colliders touch, as last reported by an event.
    pub is_touching: bool,
    pub solidity: Solidity,
    pub overlap: Overlap,
    /// Whether the manifolds' surface properties are set, and stay valid until an edit.
    pub knows_surfaces: bool,
    /// The number of manifolds that the pair has, and the number that are linked in the graph.
    pub manifold_count: u16,
    pub in_graph: u16,
    /// The touch distance: surfaces within this separation are touching.
    pub tolerance: f32,
    pub colliders: [Short<ColliderId>; 2],
    pub(super) place: ListPlace,
    first_lane: LaneId,
    extras: Option<Box<Extras<D>>>,
}

/// The data that a pair of two simple convex shapes does not need, kept on the heap.
#[derive(Clone, Debug, Default)]
pub struct Extras<D: Dimension> {
    /// The cache of near parts, for shapes that are not both convex.
    pub near_parts: NearParts<D>,
    /// The lanes of the manifolds after the first.
    lanes: SmallVec<[LaneId; 2]>,
    /// The part indices of each manifold. The list may be empty if every manifold is between two whole shapes.
    parts: SmallVec<[[u32; 2]; 2]>,
    /// Whether the manifolds have been reduced, so that each stands for many parts.
    pub is_reduced: bool,
    /// The side, if any, whose body the contact does not move, though both bodies are movable.
    pub dominant: Option<u8>,
    /// The start of the next distance search, for two convex shapes that have no kernel.
    pub hint: Hint<D>,
    /// The velocity of B's surface relative to A's, in addition to that from their bodies' motion.
    pub surface_velocity: D::Vector,
}

impl<D: Dimension> Pair<D> {
    /// `ids` are in the order A, B.
    #[inline(always)]
    pub(super) fn new(ids: [ColliderId; 2], [a, b]: [&Collider<D>; 2], length_unit: f32) -> Self {
        Self {
            is_touching: false,
            solidity: Solidity::Solid,
            manifold_count: 0,
            in_graph: 0,
            tolerance: (TOUCH_DISTANCE * length_unit).min(TOUCH_FRACTION * a.max_extent.min(b.max_extent)),
            colliders: ids.map(Short::from),
            place: ListPlace::default(),
            overlap: Overlap::Edited,
            knows_surfaces: false,
            first_lane: LaneId::NONE,
            extras: None,
        }
    }

    /// The bodies of the two colliders.
    #[inline(always)]
    pub fn bodies(&self, colliders: &Colliders<D>) -> [BodyId; 2] {
        self.colliders.map(|collider| colliders[collider].body)
    }

    #[inline]
    pub fn collider_ids(&self, model: &Model<D>) -> [ColliderId; 2] {
        self.colliders.map(|short| model.colliders.id_of(short))
    }

    #[inline(always)]
    pub(super) fn extras(&self) -> Option<&Extras<D>> {
        self.extras.as_deref()
    }

    #[inline(always)]
    pub(super) fn extras_mut(&mut self) -> Option<&mut Extras<D>> {
        self.extras.as_deref_mut()
    }

    /// Returns the extras, allocating them if there are none.
    #[inline(always)]
    pub(super) fn make_extras(&mut self) -> &mut Extras<D> {
        self.extras.get_or_insert_default()
    }

    /// See [`Extras::surface_velocity`].
    #[inline(always)]
    pub fn surface_velocity(&self) -> D::Vector {
        self.extras().map(|extras| extras.surface_velocity).unwrap_or_default()
    }

    /// See [`Extras::dominant`].
    #[inline(always)]
    pub fn dominant(&self) -> Option<u8> {
        self.extras()?.dominant
    }

    /// See [`Extras::is_reduced`].
    #[inline(always)]
    pub(super) fn is_reduced(&self) -> bool {
        self.extras().is_some_and(|extras| extras.is_reduced)
    }

    /// A copy of the manifold in one of the pair's lanes, with its part indices.
    #[inline(always)]
    pub fn manifold_in(&self, lane: Lane<D>) -> Manifold<D> {
        let (mut manifold, place) = (lane.get(), usize::from(lane.id().1));
        manifold.parts = self.extras().and_then(|extras| extras.parts.get(place)).copied().unwrap_or_default();
        manifold
    }

    #[inline(always)]
    pub(super) fn keep_parts_of(&mut self, manifolds: &[Manifold<D>]) {
        if self.extras.is_some() || manifolds.iter().any(|manifold| manifold.parts != [0; 2]) {
            let parts = &mut self.make_extras().parts;
            parts.clear();
            manifolds.iter().for_each(|manifold| parts.push(manifold.parts));
        }
    }

    /// The lane of the manifold with this index.
    #[inline(always)]
    pub fn lane_id(&self, place: u16) -> LaneId {
        match (place.checked_sub(1), self.extras()) {
            (Some(later), Some(extras)) => extras.lanes[usize::from(later)],
            _ => self.first_lane,
        }
    }

    #[inline(always)]
    pub(super) fn lane_id_mut(&mut self, place: u16) -> &mut LaneId {
        match (place.checked_sub(1), &mut self.extras) {
            (Some(later), Some(extras)) => &mut extras.lanes[usize::from(later)],
            _ => &mut self.first_lane,
        }
    }

    /// The lanes of the pair's manifolds.
    #[inline(always)]
    pub(super) fn lanes_in<'a>(&'a self, store: &'a LaneStore<D>) -> impl Iterator<Item = Lane<'a, D>> + Clone {
        (0..self.manifold_count).map(|place| store.lane(self.lane_id(place)))
    }

    /// The number of lanes, including the spare ones whose manifolds were lost in this step.
    #[inline(always)]
    pub(super) fn lane_count(&self) -> usize {
        usize::from(self.first_lane != LaneId::NONE) + self.extras().map_or(0, |extras| extras.lanes.len())
    }

    #[inline(always)]
    pub(super) fn push_lane(&mut self, lane: LaneId) {
        if self.first_lane == LaneId::NONE { self.first_lane = lane } else { self.make_extras().lanes.push(lane) }
    }

    #[inline(always)]
    pub(super) fn pop_spare_lane(&mut self) -> Option<LaneId> {
        (self.lane_count() > usize::from(self.manifold_count)).then(|| {
            let later = self.extras_mut().and_then(|extras| extras.lanes.pop());
            later.unwrap_or_else(|| std::mem::replace(&mut self.first_lane, LaneId::NONE))
        })
    }

    /// Prefetches the pair's extras and its first lane.
    #[inline(always)]
    pub(super) fn prefetch(&self, store: &LaneStore<D>) {
        self.extras().into_iter().for_each(|extras| prefetch(extras, usize::MAX));
        if self.manifold_count > 0 {
            store.lane(self.first_lane).prefetch();
        }
    }

    /// A hook's rejection lasts only until the manifolds are rebuilt.
    #[inline(always)]
    pub(super) fn forget_rejection(&mut self) {
        if self.solidity == Solidity::Rejected {
            self.solidity = Solidity::Solid;
        }
    }

    /// Whether a touch has begun or ended since the last event. The pair must not be a sensor, and `lanes` must be its
    /// own.
    #[inline(always)]
    pub(super) fn is_touch_unreported<'a>(&self, mut lanes: impl Iterator<Item = Lane<'a, D>>) -> bool {
        self.is_touching != lanes.any(Lane::is_touching)
    }
}
