//! The search for pairs in a world that has too many, such as one with thousands of sensors in one place.
//!
//! Each pair counts against the smaller of its colliders, so a floor or a large sensor can have any number of
//! neighbours. Visiting every neighbour would take quadratic time. So colliders are sorted into classes, each with a
//! tree of its own, and a search leaves a class once it has visited enough. A dense class thus cannot hide another.

use std::collections::BTreeMap;

use crate::base::ColliderId;
use crate::geometry::tree::Tree;
use crate::math::{Dimension, Linear};
use crate::model::{Collider, Layers, Model, TreeKind};

/// Pairs are rationed in a world that would have more than this many per collider. It is then also the most pairs that
/// a collider makes with larger colliders of each kind.
pub const PAIRS_PER_COLLIDER: usize = 256;
/// A search leaves a class after this many visits, and leaves a kind once it has this many candidates.
const MAX_VISITS: usize = 4 * PAIRS_PER_COLLIDER;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Immovable,
    Movable,
    Sensor,
}

/// Colliders that collide with the same others, and are within a factor of two in size.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Class {
    /// The binary exponent of the colliders' size.
    magnitude: i32,
    kind: Kind,
    is_static: bool,
    is_crowded: bool,
    layers: [u32; 2],
}

impl Class {
    fn of<D: Dimension>(model: &Model<D>, collider: &Collider<D>) -> Option<Self> {
        let solid = if model.bodies[collider.body].design.is_movable { Kind::Movable } else { Kind::Immovable };
        let Layers { member_of, collides_with } = collider.options.layers;
        Some(Self {
            magnitude: libm::ilogbf(collider.max_extent),
            kind: if collider.options.sensor { Kind::Sensor } else { solid },
            is_static: collider.tree? == TreeKind::Static,
            is_crowded: collider.is_crowded,
            layers: [member_of, collides_with],
        })
    }

    fn may_meet(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|it| Layers { member_of: it.layers[0], collides_with: it.layers[1] });
        own.meets(others) && !(self.is_static && other.is_static || self.is_crowded && other.is_crowded)
    }
}

/// The colliders of a world, by class.
pub struct Rationing<D: Dimension>(BTreeMap<Class, Tree<D>>);

impl<D: Dimension> Rationing<D> {
    pub fn new(model: &Model<D>) -> Self {
        let mut classes = BTreeMap::<_, Vec<_>>::new();
        for (id, collider) in model.colliders.iter() {
            if let Some(class) = Class::of(model, collider) {
                classes.entry(class).or_default().push((collider.bounds, id.index() as u32));
            }
        }
        Self(classes.into_iter().map(|(class, leaves)| (class, Tree::of_leaves(leaves.into_iter()))).collect())
    }

    /// Adds a collider's missing pairs with larger colliders to `found`, up to its ration, preferring the nearest of
    /// those visited. Returns whether the ration had room for all.
    pub fn find_pairs(&self, model: &Model<D>, id: ColliderId, found: &mut Vec<[ColliderId; 2]>) -> bool {
        let own = &model.colliders[id];
        let Some(class) = Class::of(model, own) else { return true };
        let is_larger = |other_id: ColliderId, other: &Collider<D>| (other.max_extent, other_id) > (own.max_extent, id);
        let ration = |other: &Class| if class.kind == Kind::Sensor { Kind::Sensor } else { other.kind } as usize;
        let mut known: Vec<_> = own.pairs.iter().map(|entry| model.colliders.id_of(entry.1)).collect();
        known.retain(|&other| is_larger(other, &model.colliders[other]));
        known.sort_unstable();
        let mut rooms = [PAIRS_PER_COLLIDER; 3];
        for other in known.iter().filter_map(|&other| Class::of(model, &model.colliders[other])) {
            rooms[ration(&other)] = rooms[ration(&other)].saturating_sub(1);
        }

        let (mut candidates, mut has_room) = (<[Vec<_>; 3]>::default(), true);
        for (other, tree) in self.0.iter().filter(|it| it.0.magnitude >= class.magnitude && class.may_meet(it.0)) {
            let (candidates, mut met) = (&mut candidates[ration(other)], 0);
            // A world may have as many sets of layers as colliders.
            if candidates.len() >= MAX_VISITS {
                continue;
            }
            has_room &= !tree.any_overlapping(&own.bounds, id.index() as u32, &mut |index| {
                if let Some((other_id, other)) = model.colliders.at_index(index)
                    && is_larger(other_id, other)
                    && super::is_pair_due(model, own, other)
                    && known.binary_search(&other_id).is_err()
                {
                    candidates
                        .push(((other.bounds.center() - own.bounds.center()).length_squared().to_bits(), other_id));
                }
                met += 1;
                met == MAX_VISITS
            });
        }
        for (mut candidates, room) in candidates.into_iter().zip(rooms) {
            if candidates.len() > room {
                candidates.select_nth_unstable(room);
                has_room = false;
            }
            found.extend(candidates.iter().take(room).map(|&(_, other)| [id.min(other), id.max(other)]));
        }
        has_room
    }
}
