//! The search for pairs in a world that has too many, such as one with thousands of sensors in one place.
//!
//! Each pair counts against the smaller of its colliders, so a floor or a large sensor can have any number of neighbours.
//! A search that met every neighbour would take time as the square of their number. So colliders are sorted into classes, each
//! with a tree of its own, and a search leaves a class once it has met plenty. No throng of one class can hide another.

use std::collections::BTreeMap;

use crate::base::ColliderId;
use crate::geometry::tree::Tree;
use crate::math::{Dimension, Linear};
use crate::model::{Collider, Layers, Model, TreeKind};

/// Pairs are rationed in a world that would have more than this many for each collider. It is then also the most that a
/// collider takes with larger ones of each kind.
pub const PAIRS_PER_COLLIDER: usize = 256;
/// A search leaves a class once it has met so many of it, and a kind once it has so many to choose from.
const MOST_MET: usize = 4 * PAIRS_PER_COLLIDER;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Immovable,
    Movable,
    Sensor,
}

/// Colliders that meet the same others, and are within a factor of two in size.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Class {
    /// The exponent of its size.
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

    /// Adds the pairs that a collider lacks with larger ones to `found`, the nearest of those that it meets first, while it has
    /// room for them. Returns whether it had room for all.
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
            if candidates.len() >= MOST_MET {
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
                met == MOST_MET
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
