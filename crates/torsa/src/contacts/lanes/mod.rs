//! The storage of manifolds and their impulses from step to step. Each manifold has a SIMD lane of its own.
//!
//! The swept manifolds of one colour of one group are a [`LaneList`], which the solver loads and stores a register at a
//! time. The narrow phase writes only the lanes that it renews, so a recycled manifold stays where it is. The manifolds
//! that are not swept, being new, asleep, factored or within a welded cluster, are in the loose list.

mod batch;
mod fields;
mod lane;
mod list;

use crate::base::PairId;
use crate::math::Dimension;
pub use batch::{LaneBatch, SweptForces, WideSurfaces};
pub use fields::ABSENT_SEPARATION;
pub use lane::{Lane, Surface};
pub use list::{LaneList, TidyingMemory};

/// Identifies a manifold by its pair and its index within that pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(C, packed(2))] // A graph link and a graph edge each use the rest of the second word.
pub struct ManifoldId(pub PairId, pub u16);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ListId(u32);

impl ListId {
    pub const LOOSE: Self = Self(0);
    /// The id that stands for a thread's temporary list of newly created manifolds.
    pub(super) const BEGUN: Self = Self(u32::MAX - 1);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LaneId {
    pub list: ListId,
    pub index: u32,
}

impl LaneId {
    /// The id that refers to no lane.
    pub(super) const NONE: Self = Self { list: ListId(u32::MAX), index: 0 };
}

#[derive(Clone)]
pub struct LaneStore<D: Dimension> {
    lists: Vec<LaneList<D>>,
    vacant_lists: Vec<ListId>,
    /// The holes in the loose list. They are reused one by one, since that list holds every sleeping manifold and is
    /// too long to tidy often.
    loose_holes: Vec<u32>,
}

impl<D: Dimension> Default for LaneStore<D> {
    fn default() -> Self {
        Self { lists: vec![LaneList::default()], vacant_lists: Vec::new(), loose_holes: Vec::new() }
    }
}

impl<D: Dimension> LaneStore<D> {
    #[inline(always)]
    pub fn lane(&self, id: LaneId) -> Lane<'_, D> {
        self.list(id.list).lane(id.index as usize)
    }

    #[inline(always)]
    pub fn list(&self, id: ListId) -> &LaneList<D> {
        &self.lists[id.0 as usize]
    }

    #[inline]
    pub fn list_mut(&mut self, id: ListId) -> &mut LaneList<D> {
        &mut self.lists[id.0 as usize]
    }

    /// Returns the id of an empty list. See [`LaneList::is_serial`].
    pub fn open_list(&mut self, is_serial: bool) -> ListId {
        let id = self.vacant_lists.pop().unwrap_or_else(|| {
            self.lists.push(LaneList::default());
            ListId(self.lists.len() as u32 - 1)
        });
        self.list_mut(id).reset(is_serial);
        id
    }

    /// Frees a list for reuse. All its manifolds must have left it.
    pub fn close_list(&mut self, id: ListId) {
        self.list_mut(id).reset(false);
        self.vacant_lists.push(id);
    }

    /// Allocates a lane in a list. Its fields may hold stale data.
    #[inline]
    pub(super) fn take_lane(&mut self, list: ListId) -> LaneId {
        let hole = if list == ListId::LOOSE { self.loose_holes.pop() } else { None };
        LaneId { list, index: self.list_mut(list).take_lane(hole) }
    }

    #[inline]
    pub(super) fn vacate(&mut self, id: LaneId) {
        self.list_mut(id.list).vacate(id.index as usize);
        self.loose_holes.extend((id.list == ListId::LOOSE).then_some(id.index));
    }

    /// Moves a manifold to another list, and returns its new lane.
    #[inline]
    pub(super) fn relocate(&mut self, from: LaneId, list: ListId) -> LaneId {
        let to = self.take_lane(list);
        self.lane(to).copy_from(self.lane(from));
        self.vacate(from);
        to
    }

    /// Every list but the loose one. These lists are [tidied](LaneList::tidy) whenever they change.
    pub(super) fn swept_lists(&mut self) -> impl Iterator<Item = &mut LaneList<D>> {
        self.lists.iter_mut().skip(1)
    }

    /// Whether most of the loose list is holes, as it is once a pile has woken. Every clone would copy those holes.
    pub(super) fn is_loose_list_sparse(&self) -> bool {
        self.loose_holes.len() > self.list(ListId::LOOSE).manifold_count()
    }

    /// Tidies the loose list, and adds each moved manifold to `moved`, with its new index.
    pub(super) fn tidy_loose_list(&mut self, memory: &mut TidyingMemory, moved: &mut Vec<(ManifoldId, u32)>) {
        self.list_mut(ListId::LOOSE).tidy(memory, moved);
        self.loose_holes.clear();
    }

    pub(super) fn release_memory(&mut self) {
        self.loose_holes.shrink_to_fit();
        self.lists.iter_mut().for_each(LaneList::release_memory);
    }

    /// The number of manifolds in all the lists.
    pub fn len(&self) -> usize {
        self.lists.iter().map(LaneList::manifold_count).sum()
    }

    /// The memory that a clone takes, in bytes.
    pub fn bytes(&self) -> usize {
        self.lists.iter().map(LaneList::bytes).sum()
    }
}
