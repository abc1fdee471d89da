//! Adding and removing pairs. Each pair is listed by both its colliders.
//!
//! The colliders are divided among the threads, and each thread edits its colliders' lists in the order of the pairs.
//! So the lists do not depend on the threads.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::continuous::forget_clearance;
use super::recycling::Recycling;
use super::{Contacts, Pair};
use crate::base::tuning::FEW_PAIRS;
use crate::base::{ColliderId, MAX_RUN, PairId, Short, Work, Workers, share_edits, share_map};
use crate::math::Dimension;
use crate::model::{Bodies, Collider, Colliders};

/// A hint of a pair's index in a list that is too long to search, such as a floor's. If the hint is wrong the list is
/// searched anyway, so it does not matter which of two threads writes it last.
#[derive(Debug, Default)]
pub struct ListPlace(AtomicU32);

impl Clone for ListPlace {
    fn clone(&self) -> Self {
        Self(self.0.load(Relaxed).into())
    }
}

#[derive(Default)]
pub struct ListingMemory<D: Dimension> {
    new_pairs: Vec<Option<(Pair<D>, Recycling<D>)>>,
    /// The position of a collider, and the entry that it gains or loses.
    edits: Vec<(u32, Entry)>,
}

#[derive(Clone, Copy)]
struct Entry {
    pair: PairId,
    /// The side of the collider that lists the entry: 0 for A, and 1 for B.
    side: u8,
    /// Whether that collider is B, and A is immovable.
    is_anchored: bool,
}

impl<D: Dimension> Contacts<D> {
    /// Creates the pairs in `found`, adds them to their colliders' lists, and invalidates the affected clearances.
    pub fn add_pairs(
        &mut self,
        (bodies, colliders): (&mut Bodies<D>, &mut Colliders<D>),
        found: &[[ColliderId; 2]],
        length_unit: f32,
        workers: &dyn Workers,
    ) {
        let (pairs, ListingMemory { new_pairs, edits }) = (&mut self.pairs, &mut *self.listing);
        pairs.reserve_amply(found.len());
        // The pairs are taken a few runs at a time, so that they stay in the cache.
        for found in found.chunks(MAX_RUN * workers.count()) {
            share_map(workers, (found, Work::Medium), new_pairs, |&ids| {
                Some(new_pair(ids, bodies, colliders, length_unit))
            });
            for (pair, recycling) in new_pairs.drain(..).flatten() {
                let ends = pair.colliders;
                edits.extend(edits_for(pairs.insert_awake(pair, recycling), ends, &recycling, colliders));
                forget_clearance(bodies, &recycling);
            }
            let pairs = &*pairs;
            share_edits(workers, colliders.split().1, edits, |collider, &Entry { pair, side, is_anchored }| {
                if collider.pairs.len() >= FEW_PAIRS {
                    pairs[pair].place.0.fetch_max(collider.pairs.len() as u32, Relaxed);
                }
                collider.list_pair(pair, pairs[pair].colliders[usize::from(1 - side)]);
                collider.anchored_pairs += u32::from(is_anchored);
            });
            edits.clear();
        }
    }

    /// Takes pairs out of their colliders' lists. [`Self::remove_unlisted_pair`] must follow for each.
    pub fn unlist_pairs(&mut self, colliders: &mut Colliders<D>, ids: &[PairId], workers: &dyn Workers) {
        let (pairs, edits) = (&self.pairs, &mut self.listing.edits);
        ids.iter().for_each(|&id| edits.extend(edits_for(id, pairs[id].colliders, pairs.note(id), colliders)));
        share_edits(workers, colliders.split().1, edits, |collider, &Entry { pair, is_anchored, .. }| {
            collider.anchored_pairs -= u32::from(is_anchored);
            let list = &mut collider.pairs;
            let likely_place = (list.len() > FEW_PAIRS).then(|| pairs[pair].place.0.load(Relaxed) as usize);
            let is_at = |place: &usize| list.get(*place).is_some_and(|entry| entry.0 == pair);
            let Some(place) = likely_place.filter(is_at).or_else(|| (0..list.len()).find(is_at)) else { return };
            list.swap_remove(place);
            if let Some(&(moved, _)) = list.get(place).filter(|_| place >= FEW_PAIRS) {
                pairs[moved].place.0.store(place as u32, Relaxed);
            }
        });
        edits.clear();
    }

    #[inline]
    pub fn remove_unlisted_pair(&mut self, id: PairId) {
        self.pairs.remove(id);
    }
}

#[inline(always)]
fn edits_for<D: Dimension>(
    pair: PairId,
    ends: [Short<ColliderId>; 2],
    recycling: &Recycling<D>,
    colliders: &Colliders<D>,
) -> [(u32, Entry); 2] {
    [0, 1].map(|side| {
        let is_anchored = (side == 1) & recycling.is_anchored();
        (colliders.position(ends[usize::from(side)]) as u32, Entry { pair, side, is_anchored })
    })
}

#[inline(always)]
fn new_pair<D: Dimension>(
    mut ids: [ColliderId; 2],
    bodies: &Bodies<D>,
    colliders: &Colliders<D>,
    length_unit: f32,
) -> (Pair<D>, Recycling<D>) {
    let ranks = ids.map(|id| rank(bodies, &colliders[id]));
    if ranks[0] < ranks[1] {
        ids.reverse();
    }
    let [a, b] = ids.map(|id| &colliders[id]);
    (Pair::new(ids, [a, b], length_unit), Recycling::new(a, b, [a, b].map(|it| bodies[it.body].design.is_movable)))
}

/// The collider of higher rank is a pair's A.
#[inline(always)]
fn rank<D: Dimension>(bodies: &Bodies<D>, collider: &Collider<D>) -> u64 {
    let shape = &collider.options.shape;
    let traits = [shape.is_half_space(), !bodies[collider.body].design.is_movable, shape.as_convex().is_none()];
    // The bits of non-negative floats sort in the same order as their values.
    traits.into_iter().fold(0, |rank, has| rank << 1 | u64::from(has)) << 32 | u64::from(collider.max_extent.to_bits())
}
