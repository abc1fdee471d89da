//! A flat floor of separate colliders is flat.
//!
//! A face that a collider rests on holds it up, for one step, as if it were an endless plane. So a neighbour that
//! lies wholly beneath that plane cannot be hit, and a contact with its edge or its side is no contact.

use smallvec::SmallVec;

use super::{Moving, for_each_encounter};
use crate::math::{Dimension, Linear};
use crate::roster::{ColliderId, PairId};
use crate::tuning::{CONTACT_MARGIN, FACE_COSINE};
use crate::world::World;

/// A manifold, by its pair and its place there.
type Contact = (PairId, usize);

impl<D: Dimension> World<D> {
    /// Reports each pair that lost a manifold.
    pub(super) fn drop_seam_contacts(&mut self, mover: ColliderId, mut report: impl FnMut(PairId)) {
        let mut contacts = SmallVec::<[Contact; 16]>::new();
        for &(id, _) in &self.colliders[mover].pairs {
            let pair = &self.pairs[id];
            if pair.colliders[1] == mover && !pair.manifolds.is_empty() && !self.bodies[pair.bodies[0]].is_movable {
                contacts.extend((0..pair.manifolds.len()).map(|place| (id, place)));
            }
        }
        let covers: SmallVec<[(Contact, Contact); 16]> = (contacts.iter())
            .flat_map(|&face| contacts.iter().map(move |&other| (face, other)))
            .filter(|&(face, other)| self.covers(face, other))
            .collect();
        let is_real = |face: Contact| covers.iter().all(|&(_, covered)| covered != face);
        for &(id, place) in contacts.iter().rev() {
            if covers.iter().any(|&(face, covered)| covered == (id, place) && is_real(face)) {
                let pair = &mut self.pairs[id];
                pair.manifolds.remove(place);
                pair.active = pair.manifolds.len() as u32;
                self.pairs.note_mut(id).expire();
                report(id);
            }
        }
    }

    fn covers(&self, face: Contact, other: Contact) -> bool {
        let [first, second] = [face, other].map(|(id, place)| &self.pairs[id].manifolds[place]);
        let is_candidate =
            first.is_on_face && first.parts[1] == second.parts[1] && first.normal.dot(second.normal) < FACE_COSINE;
        // A mesh or a grid has judged its own joins.
        let is_judged =
            || face.0 == other.0 && !self.colliders[self.pairs[face.0].colliders[0]].options.shape.is_compound();
        if !is_candidate || is_judged() {
            return false;
        }
        let heights = self.height(face, first.normal).zip(self.height(other, first.normal));
        heights.is_some_and(|(plane, top)| top <= plane + self.pairs[face.0].tolerance)
    }

    /// How far the immovable part of a contact reaches along `up`, from the mover's centre of mass.
    fn height(&self, (id, place): Contact, up: D::Vector) -> Option<f32> {
        let pair = &self.pairs[id];
        let (manifold, origin) = (&pair.manifolds[place], self.bodies[pair.bodies[1]].center);
        let [a, b] = pair.colliders.map(|id| {
            let (collider, body) = (&self.colliders[id], &self.bodies[self.colliders[id].body]);
            Moving { shape: &collider.options.shape, path: collider.path(body, body.center - origin, body.motion) }
        });
        if a.shape.is_half_space() && manifold.normal.dot(up) < FACE_COSINE {
            return None;
        }
        let mut height = None;
        for_each_encounter(&a, &b, 2.0 * CONTACT_MARGIN * self.settings.length_unit, |parts, encounter| {
            if parts.map(|part| part.index) == manifold.parts {
                height = Some(encounter.a.convex.reach_along(&encounter.a.path.start, up));
            }
        });
        height
    }
}
