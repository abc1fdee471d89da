//! A flat floor of separate colliders is flat.
//!
//! A face that a collider rests on holds it up, for one step, as if it were an endless plane. So a neighbour that
//! lies wholly beneath that plane cannot be hit, and a contact with its edge or its side is no contact.

use smallvec::SmallVec;

use super::pair::Pairs;
use crate::base::tuning::{CONTACT_MARGIN, FACE_COSINE};
use crate::base::{ColliderId, PairId};
use crate::geometry::{SweptShape, for_each_part_pair};
use crate::math::{Dimension, Linear};
use crate::model::Model;

/// A manifold, by its pair and its place there.
type ManifoldKey = (PairId, usize);

/// Reports each pair that lost a manifold.
pub fn drop_internal_edges<D: Dimension>(
    model: &Model<D>,
    pairs: &mut Pairs<D>,
    mover: ColliderId,
    mut report: impl FnMut(PairId),
) {
    let mut contacts = SmallVec::<[ManifoldKey; 16]>::new();
    for &(id, _) in &model.colliders[mover].pairs {
        let pair = &pairs[id];
        if pair.colliders[1] == mover && !pair.manifolds.is_empty() && !model.bodies[pair.bodies[0]].is_movable {
            contacts.extend((0..pair.manifolds.len()).map(|place| (id, place)));
        }
    }
    let coverings: SmallVec<[(ManifoldKey, ManifoldKey); 16]> = (contacts.iter())
        .flat_map(|&face| contacts.iter().map(move |&other| (face, other)))
        .filter(|&(face, other)| covers(model, pairs, face, other))
        .collect();
    let is_real = |face: ManifoldKey| coverings.iter().all(|&(_, covered)| covered != face);
    for &(id, place) in contacts.iter().rev() {
        if coverings.iter().any(|&(face, covered)| covered == (id, place) && is_real(face)) {
            let pair = &mut pairs[id];
            pair.manifolds.remove(place);
            pair.active = pair.manifolds.len() as u32;
            pairs.note_mut(id).expire();
            report(id);
        }
    }
}

fn covers<D: Dimension>(model: &Model<D>, pairs: &Pairs<D>, face: ManifoldKey, other: ManifoldKey) -> bool {
    let [first, second] = [face, other].map(|(id, place)| &pairs[id].manifolds[place]);
    let is_candidate =
        first.is_on_face && first.parts[1] == second.parts[1] && first.normal.dot(second.normal) < FACE_COSINE;
    // A mesh or a grid has judged its own joins.
    let is_judged = || face.0 == other.0 && !model.colliders[pairs[face.0].colliders[0]].options.shape.is_compound();
    if !is_candidate || is_judged() {
        return false;
    }
    let heights = height(model, pairs, face, first.normal).zip(height(model, pairs, other, first.normal));
    heights.is_some_and(|(plane, top)| top <= plane + pairs[face.0].tolerance)
}

/// How far the immovable part of a contact reaches along `up`, from the mover's centre of mass.
fn height<D: Dimension>(model: &Model<D>, pairs: &Pairs<D>, (id, place): ManifoldKey, up: D::Vector) -> Option<f32> {
    let pair = &pairs[id];
    let manifold = &pair.manifolds[place];
    let origin = model.bodies[pair.bodies[1]].center;
    let [a, b] = pair.colliders.map(|id| {
        let collider = &model.colliders[id];
        let body = &model.bodies[model.colliders[id].body];
        SweptShape { shape: &collider.options.shape, path: collider.path(body, body.center - origin, body.motion) }
    });
    if a.shape.is_half_space() && manifold.normal.dot(up) < FACE_COSINE {
        return None;
    }
    let mut height = None;
    for_each_part_pair(&a, &b, 2.0 * CONTACT_MARGIN * model.settings.length_unit, |parts, swept| {
        if parts.map(|part| part.index) == manifold.parts {
            height = Some(swept.a.convex.extent_along(&swept.a.path.start, up));
        }
    });
    height
}
