//! All the pairs, with the lanes that their manifolds live in.

use std::ops::{Deref, DerefMut};

use super::editor::{EditorMemory, PairEditor};
use super::lanes::{Lane, LaneId, LaneList, LaneStore, ListId, ManifoldId, TidyingMemory};
use super::manifold::Manifold;
use super::pair::Pair;
use super::recycling::Recycling;
use crate::base::tuning::GROUP_CONSTRAINTS;
use crate::base::{Arena, PairId, PerWorker, Scratch, SingleThread, Workers, share};
use crate::math::Dimension;

pub type PairArena<D> = Arena<PairId, Pair<D>, Vec<Recycling<D>>>;

#[derive(Clone, Default)]
pub struct Pairs<D: Dimension> {
    pub(super) arena: PairArena<D>,
    pub lanes: LaneStore<D>,
    memory: Scratch<EditorMemory<D>>,
    tidiers: PerWorker<Tidier>,
}

/// Working memory, and the manifolds that one worker has moved within their lists.
#[derive(Default)]
struct Tidier {
    memory: TidyingMemory,
    moved: Vec<(ManifoldId, u32)>,
}

impl<D: Dimension> Deref for Pairs<D> {
    type Target = PairArena<D>;

    #[inline(always)]
    fn deref(&self) -> &PairArena<D> {
        &self.arena
    }
}

impl<D: Dimension> DerefMut for Pairs<D> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut PairArena<D> {
        &mut self.arena
    }
}

impl<D: Dimension> Pairs<D> {
    #[inline(always)]
    pub fn lane(&self, ManifoldId(id, place): ManifoldId) -> Lane<'_, D> {
        self.lanes.lane(self.arena[id].lane_id(place))
    }

    /// The lanes of a pair's manifolds.
    #[inline(always)]
    pub fn lanes_of<'a>(&'a self, pair: &'a Pair<D>) -> impl Iterator<Item = Lane<'a, D>> + Clone {
        pair.lanes_in(&self.lanes)
    }

    /// Copies of a pair's manifolds.
    #[inline(always)]
    pub fn manifolds_of<'a>(&'a self, pair: &'a Pair<D>) -> impl Iterator<Item = Manifold<D>> {
        self.lanes_of(pair).map(|lane| pair.manifold_in(lane))
    }

    /// Whether a pair's touch has begun or ended since the last event.
    #[inline]
    pub fn is_touch_unreported(&self, id: PairId) -> bool {
        !self.note(id).is_sensor() && self[id].is_touch_unreported(self.lanes_of(&self[id]))
    }

    /// Edits a pair outside the narrow phase's own pass. The edit may change the number of manifolds.
    pub(super) fn edit(&mut self, id: PairId, change: impl FnOnce(&mut PairEditor<D>)) {
        let mut memory = std::mem::take(&mut *self.memory);
        change(&mut PairEditor::new(id, &mut self.arena[id], &self.lanes, &mut memory));
        self.take_in(&mut memory.begun);
        *self.memory = memory;
    }

    /// Moves a thread's newly created manifolds from `begun` to the loose list.
    pub(super) fn take_in(&mut self, begun: &mut LaneList<D>) {
        for lane in (0..begun.manifold_count()).map(|index| begun.lane(index)) {
            let (ManifoldId(id, place), loose) = (lane.id(), self.lanes.take_lane(ListId::LOOSE));
            self.lanes.lane(loose).copy_from(lane);
            *self.arena[id].lane_id_mut(place) = loose;
        }
        begun.reset(false);
    }

    /// Moves a manifold to `list`, and returns its new lane.
    #[inline]
    pub fn move_manifold(&mut self, ManifoldId(id, place): ManifoldId, list: ListId) -> Lane<'_, D> {
        let lane = self.arena[id].lane_id_mut(place);
        if lane.list != list {
            *lane = self.lanes.relocate(*lane, list);
        }
        self.lanes.lane(*lane)
    }

    /// Moves a pair's manifolds to the loose list, after the graph has unlinked them all.
    pub fn unlink(&mut self, id: PairId) {
        for place in 0..std::mem::take(&mut self.arena[id].in_graph).min(self.arena[id].manifold_count) {
            self.move_manifold(ManifoldId(id, place), ListId::LOOSE);
        }
    }

    /// Frees the lanes of a pair's lost manifolds. Until then, a new manifold reuses such a lane and its link.
    #[inline]
    pub(super) fn vacate_spare_lanes(&mut self, id: PairId) {
        while let Some(lane) = self.arena[id].pop_spare_lane() {
            self.lanes.vacate(lane);
        }
    }

    pub(super) fn remove(&mut self, id: PairId) {
        self.arena[id].manifold_count = 0;
        self.vacate_spare_lanes(id);
        self.arena.remove(id);
    }

    /// Readies the lists of swept manifolds for the solver.
    pub fn tidy_lanes(&mut self, workers: &dyn Workers) {
        let sizes = self.lanes.swept_lists().filter(|list| list.is_untidy()).map(|list| list.manifold_count());
        let (count, work) = sizes.fold((0, 0), |(count, work), size| (count + 1, work + size));
        let mut untidy = self.lanes.swept_lists().filter(|list| list.is_untidy());
        let workers = if work > GROUP_CONSTRAINTS { workers } else { &SingleThread };
        share(workers, &mut self.tidiers, (0..count).map(|_| untidy.next()), |Tidier { memory, moved }, list| {
            list.into_iter().for_each(|list| list.tidy(memory, moved));
        });
        drop(untidy);
        if self.lanes.is_loose_list_sparse()
            && let Some(Tidier { memory, moved }) = self.tidiers.first_mut()
        {
            self.lanes.tidy_loose_list(memory, moved);
        }
        self.tidiers.iter_mut().for_each(|tidier| follow_moves(&mut self.arena, &mut tidier.moved));
    }

    pub(super) fn release_memory(&mut self) {
        let mut moved = Vec::new();
        self.lanes.tidy_loose_list(&mut TidyingMemory::default(), &mut moved);
        follow_moves(&mut self.arena, &mut moved);
        self.lanes.release_memory();
        self.arena.release_memory();
        (self.memory, self.tidiers) = Default::default();
    }

    /// Checks that each manifold has a lane that refers back to it, and that no other lane is in use.
    pub(super) fn validate_lanes(&self) -> Result<(), String> {
        for (id, pair) in self.arena.iter() {
            for (lane, place) in self.lanes_of(pair).zip(0..) {
                ensure!(lane.id() == ManifoldId(id, place) && lane.point_count() > 0, id, place);
                ensure!(place < pair.in_graph || pair.lane_id(place).list == ListId::LOOSE, id, place);
            }
        }
        ensure!(self.lanes.len() == self.arena.iter().map(|(_, pair)| pair.lane_count()).sum::<usize>(), "lanes");
        Ok(())
    }
}

/// Updates the pairs with the new indices of their lanes, and empties `moved`.
fn follow_moves<D: Dimension>(arena: &mut PairArena<D>, moved: &mut Vec<(ManifoldId, u32)>) {
    for (ManifoldId(id, place), index) in moved.drain(..) {
        let LaneId { index: own, .. } = arena[id].lane_id_mut(place);
        *own = index;
    }
}
