//! Static bodies that edits have moved. Only they get pairs with other static bodies, and only where a collider is a
//! sensor, so that a trigger does not report the floor that it was built on.

use crate::base::tuning::TOUCH_DISTANCE;
use crate::base::{BodyId, ColliderId};
use crate::geometry::tree::Tree;
use crate::math::{Dimension, Linear, PrecisePoint, Rotation};
use crate::model::{Bodies, Body, Model};

type Place<D> = (PrecisePoint<D>, <D as Dimension>::Rotation);

/// The static bodies that have been added or moved since the last step.
#[derive(Clone, Default)]
pub struct MovedStatics<D: Dimension> {
    /// The bodies that were added. Placing a new body does not count as a move.
    added: Vec<BodyId>,
    /// The bodies that were moved, each with its previous pose.
    moved: Vec<(BodyId, Place<D>)>,
}

impl<D: Dimension> MovedStatics<D> {
    pub fn note_addition(&mut self, id: BodyId) {
        self.added.push(id);
    }

    /// Records a body's pose. Call it before the body is moved.
    pub fn note_move(&mut self, id: BodyId, body: &Body<D>) {
        self.moved.extend(body.has_stepped.then_some((id, (body.center, body.rotation))));
    }

    pub fn begin_step(&mut self, bodies: &mut Bodies<D>) {
        for id in std::mem::take(&mut self.added) {
            bodies.get_mut(id).into_iter().for_each(|body| body.has_stepped = true);
        }
        self.moved.retain(|entry| bodies.get(entry.0).is_some());
        self.moved.sort_by_key(|entry| entry.0);
        self.moved.dedup_by_key(|entry| entry.0);
    }

    /// Adds the moved bodies' new pairs in the static tree to `found`, and clears the list of moved bodies. Returns
    /// whether there were any new pairs.
    pub(super) fn find_pairs(&mut self, model: &Model<D>, fixed: &Tree<D>, found: &mut Vec<[ColliderId; 2]>) -> bool {
        let known = found.len();
        for &(body, _) in &self.moved {
            for &id in model.bodies[body].colliders() {
                let own = &model.colliders[id];
                fixed.overlapping(&own.bounds, |index| {
                    let is_due = model.colliders.at_index(index).is_some_and(|(_, other)| {
                        (own.options.sensor || other.options.sensor) && !self.moved_as_one(model, [body, other.body])
                    });
                    found.extend(is_due.then(|| super::new_pair(model, [id.index() as u32, index])).flatten());
                });
            }
        }
        self.moved.clear();
        found.len() > known
    }

    /// Whether two bodies kept their relative pose, as the parts of a level do when all of it is moved.
    fn moved_as_one(&self, model: &Model<D>, ids: [BodyId; 2]) -> bool {
        let old = |id| Some(self.moved[self.moved.binary_search_by_key(&id, |entry| entry.0).ok()?].1);
        let [Some(a), Some(b)] = ids.map(old) else { return false };
        let relative = |[a, b]: [Place<D>; 2]| (a.1.inverted().rotate(b.0 - a.0), a.1.inverted().compose(b.1));
        let (old, new) =
            (relative([a, b]), relative(ids.map(|id| (model.bodies[id].center, model.bodies[id].rotation))));
        let turn = new.1.compose(old.1.inverted()).log().length();
        (new.0 - old.0).length() / model.settings.length_unit + turn < TOUCH_DISTANCE
    }
}
