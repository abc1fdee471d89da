//! The search for pairs in a world that has too many, such as one with thousands of sensors in one place.
//!
//! Each pair counts against the smaller of its colliders, so a floor or a large sensor can have any number of neighbours.

use crate::base::ColliderId;
use crate::geometry::tree::Tree;
use crate::math::{Dimension, Linear};
use crate::model::{Collider, Model};

/// Pairs are rationed in a world that would have more than this many for each collider. It is then also the most that a
/// collider takes with larger ones of each kind: sensors, movable and immovable.
pub const PAIRS_PER_COLLIDER: usize = 256;

/// Adds the pairs that a collider lacks with larger ones to `found`, the nearest first, while it has room for them.
/// Returns whether it had room for all.
pub fn find_rationed_pairs<D: Dimension>(
    model: &Model<D>,
    trees: [&Tree<D>; 2],
    id: ColliderId,
    found: &mut Vec<[ColliderId; 2]>,
) -> bool {
    let own = &model.colliders[id];
    let is_larger = |other_id: ColliderId, other: &Collider<D>| (other.max_extent, other_id) > (own.max_extent, id);
    let kind = |other: &Collider<D>| match own.options.sensor || other.options.sensor {
        true => 2,
        false => usize::from(model.bodies[other.body].is_movable),
    };
    let mut known: Vec<_> = own.pairs.iter().map(|entry| entry.1).collect();
    known.retain(|&other| is_larger(other, &model.colliders[other]));
    known.sort_unstable();
    let mut rooms = [PAIRS_PER_COLLIDER; 3];
    for kind in known.iter().map(|&other| kind(&model.colliders[other])) {
        rooms[kind] = rooms[kind].saturating_sub(1);
    }

    let mut candidates: [Vec<_>; 3] = Default::default();
    let is_static = own.leaf.is_some_and(|leaf| leaf.1);
    for tree in &trees[usize::from(is_static)..] {
        tree.overlapping(&own.bounds, |index| {
            let Some((other_id, other)) = model.colliders.at_index(index) else { return };
            if is_larger(other_id, other)
                && super::is_pair_due(model, own, other)
                && known.binary_search(&other_id).is_err()
            {
                let distance = (other.bounds.center() - own.bounds.center()).length_squared();
                candidates[kind(other)].push((distance.to_bits(), other_id));
            }
        });
    }
    let mut has_room = true;
    for (mut candidates, room) in candidates.into_iter().zip(rooms) {
        if candidates.len() > room {
            candidates.select_nth_unstable(room);
            has_room = false;
        }
        found.extend(candidates.iter().take(room).map(|&(_, other)| [id.min(other), id.max(other)]));
    }
    has_room
}
