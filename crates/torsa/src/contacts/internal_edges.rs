//! A flat floor of separate colliders is flat.
//!
//! A face that a collider rests on holds it up, for one step, as if it were an endless plane. So a neighbour that
//! lies wholly beneath that plane cannot be hit, and a contact with its edge or its side is no contact.

use smallvec::SmallVec;

use super::manifold::Manifold;
use super::pair::Pairs;
use crate::base::tuning::{CONTACT_MARGIN, FACE_COSINE};
use crate::base::{ColliderId, PairId};
use crate::geometry::{SweptShape, for_each_part_pair};
use crate::math::{Dimension, Linear};
use crate::model::Model;

/// A manifold, by its pair and its place there.
pub type ManifoldKey = (PairId, usize);

/// Adds those of a collider's manifolds that are to be dropped to `found`.
pub fn find_internal_edges<D: Dimension>(
    model: &Model<D>,
    pairs: &Pairs<D>,
    mover: ColliderId,
    found: &mut Vec<ManifoldKey>,
) {
    let mut contacts = SmallVec::<[ManifoldKey; 16]>::new();
    for &(id, _) in model.colliders[mover].pairs.iter().filter(|entry| pairs.note(entry.0).may_be_supported()) {
        let pair = &pairs[id];
        if pair.colliders[1] == mover && !pair.manifolds.is_empty() && !model.bodies[pair.bodies[0]].is_movable {
            contacts.extend((0..pair.manifolds.len()).map(|place| (id, place)));
        }
    }
    if contacts.first().zip(contacts.last()).is_none_or(|(a, b)| a.0 == b.0 && has_judged_joins(model, pairs, a.0)) {
        return;
    }
    let faces = highest_faces(model, pairs, &contacts);
    let coverings: SmallVec<[[usize; 2]; 16]> = (faces.iter())
        .flat_map(|&face| (0..contacts.len()).map(move |other| [face, other]))
        .filter(|&[face, other]| covers(model, pairs, contacts[face], contacts[other]))
        .collect();
    // A face that is itself covered hides nothing.
    let mut is_covered = SmallVec::<[bool; 16]>::from_elem(false, contacts.len());
    let mut is_dropped = is_covered.clone();
    coverings.iter().for_each(|&[_, other]| is_covered[other] = true);
    coverings.iter().for_each(|&[face, other]| is_dropped[other] |= !is_covered[face]);
    found.extend(contacts.iter().zip(is_dropped).filter_map(|(&key, is_dropped)| is_dropped.then_some(key)));
}

/// The places among `contacts` of the faces that may cover others. Of the tiles that look one way under one part of the
/// mover only the highest counts, so a floor of hundreds takes linear time.
fn highest_faces<D: Dimension>(model: &Model<D>, pairs: &Pairs<D>, contacts: &[ManifoldKey]) -> SmallVec<[usize; 4]> {
    let manifold = |index: usize| &pairs[contacts[index].0].manifolds[contacts[index].1];
    // A facet covers nothing of its own mesh, and so cannot stand for a tile.
    let is_tile = |index: usize| !has_judged_joins(model, pairs, contacts[index].0);
    let mut faces = SmallVec::<[usize; 4]>::new();
    for index in (0..contacts.len()).filter(|&index| manifold(index).is_on_face) {
        let face = manifold(index);
        let level = |other: &Manifold<D>| other.points()[0].arm.dot(other.normal) - other.points()[0].gap;
        let is_alike = |other: &&mut usize| {
            let known = manifold(**other);
            known.parts[1] == face.parts[1] && known.normal.dot(face.normal) >= FACE_COSINE && is_tile(**other)
        };
        match if is_tile(index) { faces.iter_mut().find(is_alike) } else { None } {
            Some(known) if level(face) > level(manifold(*known)) => *known = index,
            Some(_) => {}
            None => faces.push(index),
        }
    }
    faces
}

/// Whether a pair's immovable collider is a mesh, a height field or a grid, which knows its own internal edges.
fn has_judged_joins<D: Dimension>(model: &Model<D>, pairs: &Pairs<D>, id: PairId) -> bool {
    let shape = &model.colliders[pairs[id].colliders[0]].options.shape;
    shape.as_convex().is_none() && !shape.is_compound()
}

fn covers<D: Dimension>(model: &Model<D>, pairs: &Pairs<D>, face: ManifoldKey, other: ManifoldKey) -> bool {
    let [first, second] = [face, other].map(|(id, place)| &pairs[id].manifolds[place]);
    let is_candidate =
        first.is_on_face && first.parts[1] == second.parts[1] && first.normal.dot(second.normal) < FACE_COSINE;
    let is_judged = || face.0 == other.0 && has_judged_joins(model, pairs, face.0);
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
    // A manifold of a mesh or a grid may stand for several level parts, and names only one.
    let is_merged = manifold.is_on_face && has_judged_joins(model, pairs, id);
    let on_surface = manifold.points().iter().map(|point| (point.arm - manifold.normal * point.gap).dot(up));
    height.map(|height| if is_merged { on_surface.fold(height, f32::max) } else { height })
}
