//! Dropping contacts with the internal edges of a flat surface made of separate colliders, or of a compound's parts.
//!
//! Where two bodies meet on a face, its plane is taken to separate them for one step, as if it were infinite. So a part
//! that lies wholly beneath that plane cannot hit one that lies wholly above it, and a contact between their edges or
//! sides is dropped. All immovable bodies count as one.

use smallvec::SmallVec;

use super::lanes::{Lane, ManifoldId};
use super::manifold::Manifold;
use super::pair::Pair;
use super::pairs::Pairs;
use super::reduction::patch_size;
use crate::base::tuning::{CONTACT_MARGIN, FACE_COSINE};
use crate::base::{BodyId, ColliderId, Short};
use crate::geometry::shape::Part;
use crate::geometry::sweep::SweptConvex;
use crate::geometry::{SweptShape, for_each_part_pair, with_part_pair};
use crate::math::{Dimension, Linear, Rotation};
use crate::model::Model;

/// A movable body and the body that it touches. `None` stands for all immovable bodies.
pub type Meeting = (BodyId, Option<BodyId>);

/// A manifold, oriented so that the meeting's first body is on top.
#[derive(Clone, Copy)]
struct OrientedManifold<'a, D: Dimension> {
    /// The manifold's id, or `None` while the pair's manifolds are still being built.
    key: Option<ManifoldId>,
    pair: &'a Pair<D>,
    manifold: &'a Manifold<D>,
    /// The side of the pair that the top body is on.
    top: usize,
    /// The normal, pointing towards the top body.
    normal: D::Vector,
}

/// The extents of a manifold's two parts along a direction, measured from the top body's centre of mass.
struct Reach {
    lower_top: f32,
    upper_bottom: f32,
    /// Whether either part has a face towards the other along that direction.
    has_face: bool,
}

impl<D: Dimension> OrientedManifold<'_, D> {
    fn top_part(&self) -> (Short<ColliderId>, u32) {
        (self.pair.colliders[self.top], self.manifold.parts[self.top])
    }

    /// The heights of the manifold's points along `up`, on the lower part and on the upper one.
    fn heights(&self, up: D::Vector) -> impl Iterator<Item = [f32; 2]> {
        let (manifold, top) = (self.manifold, self.top);
        let origin = if top == 1 { D::Vector::ZERO } else { manifold.offset };
        manifold.points().iter().map(move |point| {
            let on_b = point.arm + origin;
            let sides = [on_b - manifold.normal * point.separation, on_b].map(|point| point.dot(up));
            [sides[1 - top], sides[top]]
        })
    }

    /// The height of the lower part's surface along the normal.
    fn level(&self) -> f32 {
        self.heights(self.normal).next().map_or(0.0, |heights| heights[0])
    }

    /// Whether this manifold is higher than `other`, or level with it and wider. A tile that the body has only just
    /// reached may be hidden by its own side.
    fn outranks(&self, other: &Self) -> bool {
        let rise = self.level() - other.level();
        if rise.abs() > self.pair.tolerance {
            rise > 0.0
        } else {
            patch_size(self.manifold) > patch_size(other.manifold)
        }
    }

    /// Whether the lower collider is a mesh, a height field or a grid, which knows its own internal edges.
    fn knows_internal_edges(&self, model: &Model<D>) -> bool {
        let shape = &model.colliders[self.pair.colliders[1 - self.top]].options.shape;
        shape.as_convex().is_none() && !shape.is_compound()
    }

    fn reach(&self, model: &Model<D>, up: D::Vector) -> Option<Reach> {
        let origin = model.bodies[self.pair.bodies(&model.colliders)[self.top]].center;
        let [a, b] = self.pair.colliders.map(|id| {
            let collider = &model.colliders[id];
            let body = &model.bodies[collider.body];
            SweptShape { shape: &collider.options.shape, path: collider.path(body, body.center - origin, body.motion) }
        });
        if a.shape.is_half_space() && self.normal.dot(up) < FACE_COSINE {
            return None;
        }
        let mut reach = None;
        let mut measure = |sides: [&SweptConvex<D>; 2]| {
            let [lower, upper] = [sides[1 - self.top], sides[self.top]];
            let faces = |side: &SweptConvex<D>, way: D::Vector| {
                let way = side.path.start.rotation.unrotate(way);
                side.convex.face_along(way).is_some()
            };
            reach = Some(Reach {
                lower_top: lower.convex.extent_along(&lower.path.start, up),
                upper_bottom: -upper.convex.extent_along(&upper.path.start, -up),
                has_face: faces(lower, up) || faces(upper, -up),
            });
        };
        let names_parts = !self.pair.overlap.is_buried() && self.manifold.parts[0] != Part::<D>::NONE;
        if names_parts && a.shape.has_numbered_parts() && b.shape.has_numbered_parts() {
            with_part_pair(&a, &b, self.manifold.parts, |_, swept| measure([&swept.a, &swept.b]));
        } else {
            for_each_part_pair(&a, &b, 2.0 * CONTACT_MARGIN * model.settings.length_unit, |parts, swept| {
                if parts.map(|part| part.index) == self.manifold.parts {
                    measure([&swept.a, &swept.b]);
                }
            });
        }
        let mut reach = reach?;
        // A manifold of a mesh or a grid may stand for several level parts, and names only one.
        if self.manifold.is_on_face && self.knows_internal_edges(model) {
            reach.lower_top = self.heights(up).fold(reach.lower_top, |top, heights| top.max(heights[0]));
        }
        Some(reach)
    }

    /// Whether this manifold's plane separates the two parts of `other`.
    fn covers(&self, other: &Self, model: &Model<D>) -> bool {
        if self.normal.dot(other.normal) >= FACE_COSINE {
            return false;
        }
        let has_same_top = self.top_part() == other.top_part();
        let is_judged = has_same_top && std::ptr::eq(self.pair, other.pair) && self.knows_internal_edges(model);
        // A contact between parts that the plane separates lies on that plane, which is a quick first test.
        let (level, margin) = (self.level(), CONTACT_MARGIN * model.settings.length_unit);
        let is_near = |heights: [f32; 2]| heights.iter().any(|height| (height - level).abs() <= margin);
        if is_judged || !has_same_top && !other.heights(self.normal).any(is_near) {
            return false;
        }
        let Some(plane) = self.reach(model, self.normal).filter(|reach| reach.has_face) else { return false };
        other.reach(model, self.normal).is_some_and(|reach| {
            reach.lower_top <= plane.lower_top + self.pair.tolerance
                && (has_same_top || reach.upper_bottom >= plane.upper_bottom.min(plane.lower_top) - self.pair.tolerance)
        })
    }
}

/// Whether the plane of `face` separates the two parts of `other`. Both are manifolds of `pair`.
pub fn is_hidden_by<D: Dimension>(model: &Model<D>, pair: &Pair<D>, other: &Manifold<D>, face: &Manifold<D>) -> bool {
    let seen =
        [face, other].map(|manifold| OrientedManifold { key: None, pair, manifold, top: 1, normal: manifold.normal });
    // A grid handles its own internal edges, and looking up two of its cells is slow.
    let has_compound = pair.colliders.iter().any(|&id| model.colliders[id].options.shape.is_compound());
    has_compound && seen[0].covers(&seen[1], model)
}

/// Adds to `found` the manifolds of a meeting that lie on internal edges and must be dropped.
pub fn find_internal_edges<D: Dimension>(
    model: &Model<D>,
    pairs: &Pairs<D>,
    meeting: Meeting,
    found: &mut Vec<ManifoldId>,
) {
    let lanes = lanes_of(model, pairs, meeting);
    let Some(&(_, first_pair, _, first_normal)) = lanes.first() else { return };
    if lanes.iter().all(|&(.., normal)| normal.dot(first_normal) >= FACE_COSINE) {
        return;
    }
    let manifolds: SmallVec<[_; 8]> = lanes.iter().map(|it| it.1.manifold_in(it.0)).collect();
    let contacts: SmallVec<[_; 8]> = (lanes.iter().zip(&manifolds))
        .map(|(&(lane, pair, top, normal), manifold)| OrientedManifold {
            key: Some(lane.id()),
            pair,
            manifold,
            top,
            normal,
        })
        .collect();
    let coverings: SmallVec<[[usize; 2]; 16]> = (highest_faces(model, &contacts).into_iter())
        .flat_map(|face| (0..contacts.len()).map(move |other| [face, other]))
        .filter(|&[face, other]| contacts[face].covers(&contacts[other], model))
        .collect();
    // A face that is itself covered hides nothing. If two faces cover each other, the deeper one is the false contact.
    let is_false = |&[face, other]: &[usize; 2]| {
        let [own, others] = [face, other].map(|index| contacts[index].manifold.least_separation());
        own < others.min(0.0) - first_pair.tolerance && coverings.contains(&[other, face])
    };
    let mut is_covered = SmallVec::<[bool; 16]>::from_elem(false, contacts.len());
    let mut is_dropped = is_covered.clone();
    coverings.iter().filter(|covering| !is_false(covering)).for_each(|&[_, other]| is_covered[other] = true);
    coverings.iter().for_each(|&[face, other]| is_dropped[other] |= !is_covered[face]);
    found.extend(contacts.iter().zip(is_dropped).filter_map(|(seen, is_dropped)| seen.key.filter(|_| is_dropped)));
}

/// A manifold's lane and pair, with the `top` and `normal` of its [`OrientedManifold`].
type Found<'a, D> = (Lane<'a, D>, &'a Pair<D>, usize, <D as Dimension>::Vector);

fn lanes_of<'a, D: Dimension>(
    model: &Model<D>,
    pairs: &'a Pairs<D>,
    (body, met): Meeting,
) -> SmallVec<[Found<'a, D>; 8]> {
    let mut found = SmallVec::new();
    for id in model.pairs_of(body).filter(|&id| pairs.note(id).may_touch(met.is_none())) {
        let (pair, bodies) = (&pairs[id], pairs.note(id).bodies);
        let top = usize::from(bodies[1] == body.into());
        if met.is_none_or(|met| bodies[1 - top] == met.into()) {
            let towards_top = |lane: Lane<D>| if top == 1 { lane.normal() } else { -lane.normal() };
            found.extend(pairs.lanes_of(pair).map(|lane| (lane, pair, top, towards_top(lane))));
        }
    }
    found
}

/// The indices of the `contacts` that may cover others. Among the tiles with the same normal under one part of the top
/// body, only the highest counts, so a floor of hundreds takes linear time.
fn highest_faces<D: Dimension>(model: &Model<D>, contacts: &[OrientedManifold<D>]) -> SmallVec<[usize; 4]> {
    let mut faces = SmallVec::<[usize; 4]>::new();
    let has_one_top = contacts.iter().all(|it| it.top_part() == contacts[0].top_part() && it.top == 1);
    for (index, face) in contacts.iter().enumerate().filter(|(_, it)| it.manifold.is_on_face || !has_one_top) {
        // A facet covers nothing of its own mesh, so it cannot stand in for a tile.
        let is_alike = |other: &&mut usize| {
            let known = &contacts[**other];
            known.top_part() == face.top_part()
                && known.normal.dot(face.normal) >= FACE_COSINE
                && !known.knows_internal_edges(model)
        };
        match if face.knows_internal_edges(model) { None } else { faces.iter_mut().find(is_alike) } {
            Some(known) if face.outranks(&contacts[*known]) => *known = index,
            Some(_) => {}
            None => faces.push(index),
        }
    }
    faces
}
