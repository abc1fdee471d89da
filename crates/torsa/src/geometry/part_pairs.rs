//! The pairs of convex parts that two moving shapes bring near each other.

use smallvec::SmallVec;

use super::shape::{Convex, Part, Shape};
use super::sweep::{Path, SweptConvex, SweptPair};
use crate::math::{Aabb, Dimension, Pose};

/// The number of pairs listed for each part before sampling begins. Fewer would sample the pairs of fine meshes that
/// lie face to face. More costs time where the parts all cross.
const PAIRS_PER_PART: usize = 32;

/// A test that must miss nothing lists this many extra pairs before it samples, which takes some milliseconds.
const EXACT_PAIRS: usize = 1 << 16;

/// Pairs of parts, each by its index in A and in B.
pub type PartIndices = SmallVec<[[u32; 2]; 64]>;

#[derive(Clone, Copy)]
pub struct SweptShape<'a, D: Dimension> {
    pub shape: &'a Shape<D>,
    pub path: Path<D>,
}

/// Visits at least the parts that come within `margin` of each other. A half-space must be `a`.
#[inline]
pub fn for_each_part_pair<D: Dimension>(
    a: &SweptShape<D>,
    b: &SweptShape<D>,
    margin: f32,
    visit: impl FnMut([&Part<D>; 2], &SweptPair<D>),
) {
    visit_part_pairs::<D, false>(a, b, margin, visit);
}

/// Works like [`for_each_part_pair`], but skips the inner cells of grids, which nothing can hit before an outer cell.
#[inline]
pub fn for_each_outer_part_pair<D: Dimension>(
    a: &SweptShape<D>,
    b: &SweptShape<D>,
    margin: f32,
    visit: impl FnMut([&Part<D>; 2], &SweptPair<D>),
) {
    visit_part_pairs::<D, true>(a, b, margin, visit);
}

#[inline(always)]
fn visit_parts<D: Dimension, const OUTER: bool>(shape: &Shape<D>, bounds: &Aabb<D>, visit: impl FnMut(&Part<D>)) {
    if OUTER { shape.for_each_outer_part(bounds, visit) } else { shape.for_each_part(bounds, visit) }
}

#[inline(always)]
fn visit_part_pairs<D: Dimension, const OUTER: bool>(
    a: &SweptShape<D>,
    b: &SweptShape<D>,
    margin: f32,
    mut visit: impl FnMut([&Part<D>; 2], &SweptPair<D>),
) {
    let mut with_part_of_b = |of_b: &Part<D>| {
        let second = SweptConvex { convex: of_b.convex, path: b.path.carrying(of_b.pose.as_ref()) };
        let mut with_part_of_a = |of_a: &Part<D>| {
            let first = SweptConvex { convex: of_a.convex, path: a.path.carrying(of_a.pose.as_ref()) };
            visit([of_a, of_b], &SweptPair { a: first, b: second });
        };
        match a.shape.as_convex() {
            Some(convex) => with_part_of_a(&Part::whole(convex)),
            None => visit_parts::<D, OUTER>(
                a.shape,
                &second.path.bounds_from(&a.path, of_b.convex).inflated(margin),
                with_part_of_a,
            ),
        }
    };
    match b.shape.as_convex() {
        Some(convex) => with_part_of_b(&Part::whole(convex)),
        None => visit_parts::<D, OUTER>(b.shape, &rough_bounds(a, &b.path).inflated(margin), with_part_of_b),
    }
}

/// Appends to `listed` the indices of the pairs that [`for_each_part_pair`] would visit. Both shapes must have numbered
/// parts.
///
/// Long, thin parts, such as the fans that close two drums, may all cross each other. So once the list has more than
/// [`PAIRS_PER_PART`] pairs for each part of either shape, plus [`EXACT_PAIRS`] if `is_urgent`, each part of B takes
/// only a sample of [`PAIRS_PER_PART`] neighbours. Returns whether every pair was listed.
pub fn list_part_pairs<D: Dimension>(
    a: &SweptShape<D>,
    b: &SweptShape<D>,
    margin: f32,
    is_urgent: bool,
    listed: &mut PartIndices,
) -> bool {
    let more = if is_urgent { EXACT_PAIRS } else { 0 };
    let (mut parts_of_a, mut parts_of_b, mut is_whole) = (0, 0, true);
    let mut with_part_of_b = |of_b: &Part<D>| {
        let bounds = b.path.carrying(of_b.pose.as_ref()).bounds_from(&a.path, of_b.convex).inflated(margin);
        let has_room = listed.len() <= PAIRS_PER_PART * (parts_of_a + parts_of_b) + more;
        is_whole &= has_room;
        let add = |of_a: u32| {
            parts_of_a = parts_of_a.max(of_a as usize + 1);
            listed.push([of_a, of_b.index]);
        };
        match has_room {
            true => a.shape.for_each_part_index(&bounds, add),
            false => a.shape.sample_part_indices(&bounds, PAIRS_PER_PART, parts_of_b as u32, add),
        }
        parts_of_b += 1;
    };
    match b.shape.as_convex() {
        Some(convex) => with_part_of_b(&Part::whole(convex)),
        None => b.shape.for_each_part(&rough_bounds(a, &b.path).inflated(margin), with_part_of_b),
    }
    is_whole
}

/// Visits the pairs that [`for_each_part_pair`] does, unless they are far more than [`EXACT_PAIRS`]. It then visits a
/// sample, in time proportional to the number of parts, and returns `false`.
#[inline]
pub fn for_each_listed_part_pair<D: Dimension>(
    a: &SweptShape<D>,
    b: &SweptShape<D>,
    margin: f32,
    mut visit: impl FnMut([&Part<D>; 2], &SweptPair<D>),
) -> bool {
    if [a, b].iter().any(|side| side.shape.as_convex().is_some() || !side.shape.has_numbered_parts()) {
        for_each_part_pair(a, b, margin, visit);
        return true;
    }
    let mut listed = PartIndices::new();
    let is_whole = list_part_pairs(a, b, margin, true, &mut listed);
    listed.into_iter().for_each(|indices| with_part_pair(a, b, indices, &mut visit));
    is_whole
}

/// Visits one pair of numbered parts.
#[inline(always)]
pub fn with_part_pair<D: Dimension>(
    a: &SweptShape<D>,
    b: &SweptShape<D>,
    indices: [u32; 2],
    visit: impl FnOnce([&Part<D>; 2], &SweptPair<D>),
) {
    let (mut facet_of_a, mut facet_of_b) = (None, None);
    let (Some(of_a), Some(of_b)) =
        (a.shape.part(indices[0], &mut facet_of_a), b.shape.part(indices[1], &mut facet_of_b))
    else {
        return;
    };
    let first = SweptConvex { convex: of_a.convex, path: a.path.carrying(of_a.pose.as_ref()) };
    let second = SweptConvex { convex: of_b.convex, path: b.path.carrying(of_b.pose.as_ref()) };
    visit([&of_a, &of_b], &SweptPair { a: first, b: second });
}

fn rough_bounds<D: Dimension>(moving: &SweptShape<D>, viewer: &Path<D>) -> Aabb<D> {
    let bounds = moving.shape.bounds(&Pose::IDENTITY);
    moving.path.carrying(Some(&Pose::at(bounds.center()))).bounds_from(viewer, &Convex::cuboid(bounds.half_size()))
}
