//! The manifolds of a pair that has a mesh, a grid or a compound. Its parts are listed first, so that they can be
//! collided in lanes with those of other pairs.

use super::collide::Sides;
use super::editor::PairEditor;
use super::manifold::Manifold;
use super::manifold_builder::{ManifoldBuilder, Outcome};
use super::near_parts::{Parting, SeparatingAxis};
use super::pair::Pair;
use super::reduction::{COMPARED_PLANES, FEW_MANIFOLDS};
use crate::base::tuning::{FACE_COSINE, TOUCH_BAND};
use crate::geometry::shape::{Core, Hint, Part, Verdict};
use crate::geometry::sweep::SweptPair;
use crate::geometry::{SweptShape, for_each_outer_part_pair, with_part_pair};
use crate::math::{Dimension, Linear, Rotation};
use crate::model::Model;

/// The most travel that a list of near parts allows for, in part sizes.
const LISTED_PARTS: f32 = 2.0;
/// A pair with this many manifolds is reduced before more are built, which bounds their memory.
const MAX_UNREDUCED: usize = 16_384;

/// A function that is called for each listed part in turn, and returns the kernel's outcome, if there is one. A
/// separating axis is given along the world's axes. For a contact, the manifold is added to the list.
pub type TakeFound<'a, D> = &'a mut dyn FnMut(&mut Vec<Manifold<D>>) -> Option<Outcome<D>>;

/// A pair whose parts have been listed.
pub struct ListedParts<'a, D: Dimension> {
    pub sides: Sides<'a, D>,
    shapes: [SweptShape<'a, D>; 2],
    pub builder: ManifoldBuilder<D>,
    /// How far the bodies can move before a part that is not listed may need a manifold.
    room: f32,
    /// Whether the shapes are so far apart that no part needs listing.
    is_clear: bool,
}

impl<D: Dimension> ListedParts<'_, D> {
    fn are_numbered(&self) -> bool {
        self.shapes.iter().all(|side| side.shape.has_numbered_parts())
    }

    /// Whether the listed parts may have a kernel. Kernels do not handle B's internal edges, or the tips of a filled
    /// mesh's spikes.
    pub fn may_fit_lanes(&self) -> bool {
        let [a, b] = self.shapes.map(|side| side.shape);
        let is_simple = b.as_convex().map_or(b.is_compound(), |it| it.core.fits_lanes());
        !self.is_clear && self.are_numbered() && a.as_filled().is_none() && is_simple
    }
}

impl<D: Dimension> Pair<D> {
    /// Finds which of the pair's parts are due for a test. [`PairEditor::collide_parts`] does the rest.
    pub(super) fn list_parts<'a>(&mut self, sides: &Sides<'a, D>, length_unit: f32) -> ListedParts<'a, D> {
        let Sides { bodies, colliders, .. } = *sides;
        let a = SweptShape { shape: &colliders[0].options.shape, path: sides.path(0) };
        let b = SweptShape { shape: &colliders[1].options.shape, path: sides.path(1) };
        let builder = sides.builder(self.tolerance, length_unit);
        let mut listed = ListedParts { sides: *sides, shapes: [a, b], builder, room: 0.0, is_clear: false };
        if self.manifold_count == 0 && self.extras().is_none_or(|extras| extras.near_parts.is_empty()) {
            let clearance = a.shape.clearance(a.path.start.inverse_transform_point(b.path.start.position));
            listed.room = clearance - colliders[1].max_extent - listed.builder.margin;
            listed.is_clear = listed.room > bodies[0].max_travel + bodies[1].max_travel;
            if listed.is_clear {
                return listed;
            }
        }
        // Shapes with small parts have many pairs of parts in a small space, so the margin shrinks with the parts.
        let part_size = colliders[0].options.part_size.greater(colliders[1].options.part_size);
        let margin = listed.builder.margin.lesser(part_size.greater(TOUCH_BAND * self.tolerance));
        let size = sides.size().lesser(LISTED_PARTS * part_size);
        let unlisted = match listed.are_numbered() {
            true => self.make_extras().near_parts.list_due([&a, &b], margin, size),
            false => margin,
        };
        (listed.builder.margin, listed.room) = (margin, unlisted - 0.5 * margin);
        listed
    }

    /// Visits the parts that are due, if they are numbered, in the order that they will be collided.
    #[inline(always)]
    pub(super) fn for_each_listed_part(&self, listed: &ListedParts<D>, mut visit: impl FnMut(&SweptPair<D>)) {
        let [a, b] = &listed.shapes;
        for indices in self.extras().into_iter().flat_map(|extras| extras.near_parts.due()) {
            with_part_pair(
                a,
                b,
                indices,
                #[inline(always)]
                |_, swept| visit(swept),
            );
        }
    }
}

impl<D: Dimension> PairEditor<'_, D> {
    /// Adds the manifolds of the listed parts, and returns how far the bodies can move before there may be more.
    #[inline(never)]
    pub(super) fn collide_parts(&mut self, listed: &ListedParts<D>, model: &Model<D>, take_found: TakeFound<D>) -> f32 {
        let ListedParts { sides: Sides { bodies, colliders, .. }, shapes: [a, b], builder, room, is_clear } = listed;
        if *is_clear {
            return *room;
        }
        // Merging facet by facet can lose a corner of a filled mesh's face, so those are left to the reduction.
        let is_one_surface = a.shape.as_filled().is_some() || !a.shape.is_compound() && !bodies[0].design.is_movable;
        let merges = is_one_surface && b.shape.as_filled().is_none();
        let materials = |manifold: &Manifold<D>| {
            let index = || colliders[0].options.part_materials.index_of(manifold.part_of(0, a.shape, &a.path.start));
            let of_b = || colliders[1].options.part_materials.index_of(manifold.part_of(1, b.shape, &b.path.start));
            (colliders[0].has_part_materials.then(index), colliders[1].has_part_materials.then(of_b))
        };
        let identity = |manifold: &Manifold<D>| (manifold.parts[1], materials(manifold));
        let mut recycle_distance = *room;
        let mut take_up = |editor: &mut Self, outcome: &Outcome<D>| {
            recycle_distance = recycle_distance.min(outcome.recycle_distance(builder.margin));
            match *outcome {
                Outcome::Contact(_) if editor.manifolds.len() >= MAX_UNREDUCED => {
                    editor.reduce_manifolds(model, materials)
                }
                Outcome::Contact(time) if merges => merge_last(editor.manifolds, time, builder.tolerance, identity),
                Outcome::Contact(_) | Outcome::Apart(_) | Outcome::Hidden | Outcome::Passing => {}
            }
        };
        if listed.are_numbered() {
            let mut near = std::mem::take(&mut self.pair.make_extras().near_parts);
            near.visit_due(b.shape, |indices, hint| {
                let found = take_found(self.manifolds).and_then(|it| listed.judge(it, indices, self.manifolds));
                let (outcome, parting) = match found {
                    Some(Outcome::Apart(SeparatingAxis { normal, separation })) => {
                        let axis = SeparatingAxis { normal: a.path.start.rotation.unrotate(normal), separation };
                        (Outcome::Apart(axis), Some(Parting { axis, level: None }))
                    }
                    Some(outcome) => (outcome, None),
                    None => listed.build_alone(indices, hint, self.manifolds),
                };
                take_up(self, &outcome);
                parting
            });
            self.pair.make_extras().near_parts = near;
        } else {
            for_each_outer_part_pair(a, b, builder.margin, |parts, swept| {
                let outcome = listed.build(parts, swept, &mut Hint::<D>::default(), self.manifolds);
                take_up(self, &outcome);
            });
        }
        if self.manifolds.len() > FEW_MANIFOLDS {
            self.reduce_manifolds(model, materials);
        }
        recycle_distance
    }
}

impl<D: Dimension> ListedParts<'_, D> {
    /// Filters a kernel's outcome by the internal edges of A's part. Returns `None` if they call for another normal.
    #[inline(always)]
    fn judge(&self, found: Outcome<D>, indices: [u32; 2], manifolds: &mut Vec<Manifold<D>>) -> Option<Outcome<D>> {
        let (Outcome::Contact(_), Some(manifold), [a, _]) = (&found, manifolds.last_mut(), &self.shapes) else {
            return Some(found);
        };
        manifold.parts = indices;
        if manifold.is_on_face || a.shape.is_compound() {
            return Some(found);
        }
        let verdict = a.shape.part(indices[0], &mut None)?.judge(a.path.start.rotation.unrotate(manifold.normal));
        if verdict == Verdict::Keep {
            return Some(found);
        }
        manifolds.pop();
        (verdict == Verdict::Drop).then_some(Outcome::Hidden)
    }

    #[inline(never)]
    fn build(
        &self,
        parts: [&Part<D>; 2],
        swept: &SweptPair<D>,
        hint: &mut Hint<D>,
        manifolds: &mut Vec<Manifold<D>>,
    ) -> Outcome<D> {
        self.builder.build(parts, swept, hint, manifolds)
    }

    /// Collides two numbered parts without a kernel.
    #[inline(always)]
    fn build_alone(
        &self,
        indices: [u32; 2],
        hint: &mut Hint<D>,
        manifolds: &mut Vec<Manifold<D>>,
    ) -> (Outcome<D>, Option<Parting<D>>) {
        let ([a, b], mut found) = (&self.shapes, (Outcome::Hidden, None));
        with_part_pair(
            a,
            b,
            indices,
            #[inline(always)]
            |parts, swept| {
                found.0 = self.build(parts, swept, hint, manifolds);
                if let Outcome::Apart(axis) = found.0 {
                    found.1 = Some(Parting::of(parts[0], axis));
                }
            },
        );
        found
    }
}

/// Merges the last manifold, found at `time`, into another on the same flat surface with the same `identity`.
fn merge_last<D: Dimension, M: PartialEq>(
    manifolds: &mut Vec<Manifold<D>>,
    time: f32,
    tolerance: f32,
    identity: impl Fn(&Manifold<D>) -> M,
) {
    let Some((last, others)) = manifolds.split_last_mut() else { return };
    let is_level = |other: &&mut Manifold<D>| {
        // The separations of a sweep are wound back, and no longer show where the surface is.
        let is_swept_onto_faces = time > 0.0 && other.is_on_face && last.is_on_face;
        other.normal.dot(last.normal) >= FACE_COSINE
            && (is_swept_onto_faces || other.is_coplanar_with(last, tolerance))
            && identity(other) == identity(last)
    };
    if let Some(other) = others.iter_mut().take(COMPARED_PLANES).find(is_level) {
        other.absorb(last, tolerance);
        manifolds.pop();
    }
}
