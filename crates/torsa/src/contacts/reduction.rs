//! Manifold reduction: two shapes that meet at many parts get one manifold for each plane that they meet in.
//!
//! The widest manifolds come first. They belong to faces that rest on each other, so their planes are known before the
//! slivers at the seams between parts, which those planes hide.

use smallvec::SmallVec;

use super::editor::PairEditor;
use super::internal_edges::is_hidden_by;
use super::manifold::Manifold;
use crate::base::tuning::FACE_COSINE;
use crate::geometry::shape::Patch;
use crate::math::{Dimension, Linear, invert_or_zero};
use crate::model::Model;

/// A pair with at most this many manifolds keeps them all, each with its own parts. It is also the most for one plane.
pub const FEW_MANIFOLDS: usize = 3;
/// The number of planes, the first or the widest, that a new manifold is tested against for merging or hiding.
pub const COMPARED_PLANES: usize = 8;
/// A pair that meets in more planes than this keeps the nearest.
const MAX_PLANES: usize = 256;

/// Coplanar manifolds that are being merged.
struct Plane<D: Dimension, M> {
    /// The deepest of the manifolds, which stands for the rest.
    deepest: Manifold<D>,
    materials: M,
    points: Patch<D>,
}

impl<D: Dimension> PairEditor<'_, D> {
    /// Merges coplanar manifolds, except those for which `materials` differs.
    #[inline(never)]
    pub(super) fn reduce_manifolds<M: PartialEq>(&mut self, model: &Model<D>, materials: impl Fn(&Manifold<D>) -> M) {
        let tolerance = self.pair.tolerance;
        let mut order: SmallVec<[_; 16]> =
            self.manifolds.iter().map(|manifold| (patch_size(manifold), manifold)).collect();
        order.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut planes = SmallVec::<[Plane<D, M>; 4]>::new();
        for (_, manifold) in order {
            let materials = materials(manifold);
            let points = manifold.points().iter().map(|point| (point.arm, point.separation));
            let holds = |plane: &&mut Plane<D, M>| {
                plane.materials == materials && is_in_plane(&plane.deepest, manifold, tolerance)
            };
            if let Some(plane) = planes.iter_mut().find(holds) {
                plane.points.extend(points);
                if manifold.least_separation() < plane.deepest.least_separation() {
                    plane.deepest = manifold.along(&plane.deepest);
                }
            } else if !planes
                .iter()
                .take(COMPARED_PLANES)
                .any(|it| is_hidden_by(model, self.pair, manifold, &it.deepest))
            {
                if planes.len() == 2 * MAX_PLANES {
                    keep_nearest(&mut planes);
                }
                planes.push(Plane { deepest: *manifold, materials, points: points.collect() });
            }
        }
        keep_nearest(&mut planes);
        if planes.len() == self.manifolds.len() {
            return;
        }
        self.pair.make_extras().is_reduced = true;
        self.manifolds.clear();
        for Plane { mut deepest, mut points, .. } in planes {
            // The outermost points cannot stand for a ridge or a stud between them, which gets a manifold of its own.
            for _ in 0..FEW_MANIFOLDS {
                deepest.set_outermost_points(&points, tolerance);
                self.manifolds.push(deepest);
                let (first, slope) = (deepest.points()[0], separation_slope(&deepest));
                points.retain(|&mut (arm, separation)| {
                    separation < first.separation + slope.dot(arm - first.arm) - tolerance
                });
                points.retain(|&mut (arm, _)| deepest.points().iter().all(|kept| kept.arm != arm));
                if points.is_empty() {
                    break;
                }
            }
        }
    }
}

impl<D: Dimension> Manifold<D> {
    /// Returns this manifold with the normal of `other`, so that a plane's normal does not drift as it gains members.
    fn along(mut self, other: &Self) -> Self {
        (self.normal, self.is_on_face) = (other.normal, other.is_on_face);
        self
    }
}

fn keep_nearest<D: Dimension, M>(planes: &mut SmallVec<[Plane<D, M>; 4]>) {
    if planes.len() > MAX_PLANES {
        planes.sort_by(|a, b| a.deepest.least_separation().total_cmp(&b.deepest.least_separation()));
        planes.truncate(MAX_PLANES);
    }
}

/// The gradient of the separation along the surface, estimated from the manifold's first points.
fn separation_slope<D: Dimension>(manifold: &Manifold<D>) -> D::Vector {
    let first = manifold.points()[0];
    let (mut slope, mut known) = (D::Vector::ZERO, D::Vector::ZERO);
    for point in manifold.points().iter().take(D::AXES).skip(1) {
        let offset = (point.arm - first.arm).reject_from_unit(manifold.normal);
        known = offset.reject_from_unit(known).direction().unwrap_or_default();
        slope += known
            * ((point.separation - first.separation - slope.dot(offset)) * invert_or_zero(known.dot(offset).abs()));
    }
    slope
}

/// A measure of the length that a manifold's points span in 2D, or of their area in 3D.
pub(super) fn patch_size<D: Dimension>(manifold: &Manifold<D>) -> f32 {
    match manifold.points() {
        [first, second] if D::AXES == 2 => (second.arm - first.arm).length(),
        [first, second, rest @ ..] => {
            rest.iter().map(|point| D::cross(second.arm - first.arm, point.arm - first.arm).length()).sum()
        }
        _ => 0.0,
    }
}

/// Whether two manifolds have the same normal, and one shape's surface is at the same height under all their points.
fn is_in_plane<D: Dimension>(plane: &Manifold<D>, other: &Manifold<D>, tolerance: f32) -> bool {
    let is_level_on_b = || {
        let level = plane.points()[0].arm.dot(plane.normal);
        plane.points().iter().chain(other.points()).all(|it| (it.arm.dot(plane.normal) - level).abs() <= tolerance)
    };
    plane.normal.dot(other.normal) >= FACE_COSINE && (plane.is_coplanar_with(other, tolerance) || is_level_on_b())
}
