//! Lists of manifolds that the solver processes side by side, in SIMD lanes.

use std::marker::PhantomData;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

use super::fields::{Block, Fields, QUAD, header};
use super::{Lane, LaneBatch, ManifoldId};
use crate::base::tuning::GROUP_CONSTRAINTS;
use crate::math::Dimension;

/// A list of lanes. A new manifold is appended, and a removed one leaves a hole until the list is tidied.
#[derive(Default)]
pub struct LaneList<D> {
    /// The storage, in whole quads. The lanes past the last manifold are blank.
    blocks: Vec<Block>,
    /// The number of lanes in use, holes included, and the number of holes.
    len: u32,
    holes: u32,
    is_serial: bool,
    /// Whether the list may have holes or be out of order.
    is_untidy: AtomicBool,
    dimension: PhantomData<D>,
}

#[derive(Default)]
pub struct TidyingMemory {
    counts: Vec<u8>,
    strays: Vec<(usize, u8)>,
}

impl<D> Clone for LaneList<D> {
    fn clone(&self) -> Self {
        let copy = |block: &Block| block.each_ref().map(|bits| AtomicU32::new(bits.load(Relaxed)));
        Self { blocks: self.blocks.iter().map(copy).collect(), is_untidy: self.is_untidy.load(Relaxed).into(), ..*self }
    }
}

impl<D: Dimension> LaneList<D> {
    /// Whether the list's manifolds may share bodies, and so are solved one by one. Each then has a quad to itself.
    #[inline(always)]
    pub fn is_serial(&self) -> bool {
        self.is_serial
    }

    #[inline(always)]
    pub fn manifold_count(&self) -> usize {
        (self.len - self.holes) as usize
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(self.blocks.as_slice())
    }

    /// The index of the lane that comes at position `turn` in the solver's order.
    #[inline(always)]
    fn index_at(&self, turn: usize) -> usize {
        if self.is_serial { turn * QUAD } else { turn }
    }

    #[inline(always)]
    pub fn lane(&self, index: usize) -> Lane<'_, D> {
        Lane::new(&self.blocks, index, &self.is_untidy)
    }

    #[inline(always)]
    pub fn lane_at(&self, turn: usize) -> Lane<'_, D> {
        self.lane(self.index_at(turn))
    }

    /// Splits the list into batches for registers with this many `lanes`. The list must have no holes.
    #[inline(always)]
    pub fn batches(&mut self, lanes: usize) -> impl Iterator<Item = LaneBatch<'_, D>> {
        let quads = if self.is_serial { 1 } else { lanes / QUAD };
        self.blocks.chunks_mut(quads * Fields::<D>::COUNT).map(LaneBatch::new)
    }

    /// Empties the list.
    pub(in crate::contacts) fn reset(&mut self, is_serial: bool) {
        self.blocks.clear();
        // A list that is reused for a lone box must not keep the memory of a pile.
        self.blocks.shrink_to(GROUP_CONSTRAINTS / QUAD * Fields::<D>::COUNT);
        (self.len, self.holes, self.is_serial) = (0, 0, is_serial);
    }

    /// Returns the index of a lane for one more manifold: the given `hole`, or else a blank lane at the end.
    #[inline]
    pub(in crate::contacts) fn take_lane(&mut self, hole: Option<u32>) -> u32 {
        *self.is_untidy.get_mut() = true;
        if let Some(index) = hole {
            self.holes -= 1;
            return index;
        }
        let index = self.index_at(self.len as usize);
        self.len += 1;
        if index.is_multiple_of(QUAD) {
            let blank = &Fields::<D>::BLANK[..Fields::<D>::COUNT];
            self.blocks.extend(blank.iter().map(|block| block.map(|number| AtomicU32::new(number.to_bits()))));
        }
        index as u32
    }

    #[inline]
    pub(super) fn vacate(&mut self, index: usize) {
        self.lane(index).vacate();
        self.holes += 1;
        *self.is_untidy.get_mut() = true;
    }

    #[inline]
    pub(in crate::contacts) fn is_untidy(&self) -> bool {
        self.is_untidy.load(Relaxed)
    }

    /// Closes the holes, and puts the manifolds with the most points first, so that no lane waits for a neighbour with
    /// more points. This is an American flag sort, which does not move a manifold that is already in the right range.
    ///
    /// Adds each moved manifold to `moved`, with its new index.
    pub(in crate::contacts) fn tidy(&mut self, memory: &mut TidyingMemory, moved: &mut Vec<(ManifoldId, u32)>) {
        let TidyingMemory { counts, strays } = memory;
        self.count_points(counts);
        // A stray is a misplaced lane, listed with its position and the point count that belongs there.
        let (mut turns, mut len) = (0..0, 0);
        strays.clear();
        for count in (0..=D::MANIFOLD_POINTS as u8).rev() {
            (len, turns) = (turns.end, turns.end..turns.end + counts.iter().filter(|&&own| own == count).count());
            let own = counts[turns.clone()].iter().zip(turns.clone());
            strays.extend(own.filter(|&(&own, _)| own != count).map(|(_, turn)| (turn, count)));
        }
        for (own, count) in strays.chunk_by(|a, b| a.1 == b.1).map(|own| (own, own[0].1)).filter(|it| it.1 > 0) {
            let mut later = strays.iter().filter(|stray| stray.1 < count).map(|stray| stray.0);
            for &(turn, _) in own {
                if counts[turn] != count
                    && let Some(other) = later.find(|&other| counts[other] == count)
                {
                    self.exchange([turn, other], counts[turn] == 0, moved);
                    counts.swap(turn, other);
                }
            }
        }
        self.truncate(len);
        *self.is_untidy.get_mut() = false;
    }

    /// Lists the point count of each lane, in the solver's order.
    fn count_points(&self, counts: &mut Vec<u8>) {
        let headers = self.blocks.chunks_exact(Fields::<D>::COUNT).map(|quad| &quad[Fields::<D>::HEADER]);
        let count = |header: &AtomicU32| (header.load(Relaxed) & header::POINTS) as u8;
        counts.clear();
        match self.is_serial {
            true => counts.extend(headers.map(|block| count(&block[0]))),
            false => counts.extend(headers.flat_map(|block| block.each_ref().map(count))),
        }
        counts.truncate(self.len as usize);
    }

    /// Swaps the lanes at two positions in the solver's order. The first may be a hole.
    #[inline(always)]
    fn exchange(&self, turns: [usize; 2], is_hole: bool, moved: &mut Vec<(ManifoldId, u32)>) {
        let [first, second] = turns.map(|turn| self.lane_at(turn));
        if is_hole {
            first.copy_from(second);
        } else {
            first.swap_with(second);
            moved.push((second.id(), self.index_at(turns[1]) as u32));
        }
        moved.push((first.id(), self.index_at(turns[0]) as u32));
    }

    fn truncate(&mut self, len: usize) {
        let (end, old_end) = (self.index_at(len), self.index_at(self.len as usize));
        (end..end.next_multiple_of(QUAD).min(old_end)).for_each(|index| self.lane(index).make_blank());
        self.blocks.truncate(end.div_ceil(QUAD) * Fields::<D>::COUNT);
        (self.len, self.holes) = (len as u32, 0);
    }

    pub(super) fn release_memory(&mut self) {
        self.blocks.shrink_to_fit();
    }
}

#[cfg(all(test, feature = "3d"))]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::Dim3;
    use crate::base::PairId;
    use crate::contacts::lanes::ABSENT_SEPARATION;
    use crate::contacts::manifold::{Manifold, ManifoldPoint};

    /// Each point's force is the number of its pair.
    fn manifold(pair: u32, points: usize) -> Manifold<Dim3> {
        Manifold::with_points(points, |_| ManifoldPoint { force: pair as f32, ..Default::default() })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]
        #[test]
        fn tidying_keeps_each_manifold_and_says_where_it_went(
            rounds in prop::collection::vec(prop::collection::vec((0..40u32, 0..=4usize), 0..20), 6),
            is_serial: bool,
        ) {
            let mut list = LaneList::<Dim3>::default();
            list.reset(is_serial);
            // This maps each pair to its lane and its point count.
            let mut known = BTreeMap::<u32, (u32, usize)>::new();
            for edits in rounds {
                for (pair, points) in edits {
                    let index = known.remove(&pair).map_or_else(|| list.take_lane(None), |it| it.0);
                    list.lane(index as usize).begin(ManifoldId(PairId::at_index(pair), 0), 0.0);
                    if points == 0 {
                        list.vacate(index as usize);
                    } else {
                        list.lane(index as usize).set(&manifold(pair, points));
                        known.insert(pair, (index, points));
                    }
                }
                let mut moved = Vec::new();
                list.tidy(&mut TidyingMemory::default(), &mut moved);
                for (ManifoldId(pair, _), index) in moved {
                    known.get_mut(&(pair.index() as u32)).unwrap().0 = index;
                }
                assert_eq!(list.manifold_count(), known.len());
                for (&pair, &(index, points)) in &known {
                    let forces: Vec<_> = list.lane(index as usize).points().map(|point| point.force).collect();
                    assert_eq!(forces, vec![pair as f32; points]);
                }
                assert!((0..known.len()).rev().map(|turn| list.lane_at(turn).point_count()).is_sorted());
                let lanes = (0..list.blocks.len() / Fields::<Dim3>::COUNT * QUAD).map(|index| list.lane(index));
                assert_eq!(lanes.filter(|lane| lane.point(0).separation != ABSENT_SEPARATION).count(), known.len());

                let mut moved = Vec::new();
                list.tidy(&mut TidyingMemory::default(), &mut moved);
                assert!(moved.is_empty());
            }
        }
    }
}
