//! Contact with the side of a cylinder, computed from the capsule that encloses it.
//!
//! GJK converges slowly on a curved surface, but takes only an iteration or two on a segment.

use glam::Vec3;

use super::{formulas, gjk};
use crate::geometry::shape::{Convex, Separation, Solid};
use crate::math::{Dim3, Pose, Rotation};

/// A normal is on the cylinder's side if its cosine with the axis is below this.
const SIDE_COSINE: f32 = 1e-4;
/// If the previous normal's cosine with the axis was below this, the new normal is likely to be on the side.
const LIKELY_COSINE: f32 = 0.02;

/// The capsule that encloses a cylinder, if `normal` points roughly out of the cylinder's side or is zero.
#[inline(always)]
fn capsule_around(convex: &Convex<Dim3>, normal: Vec3) -> Option<Convex<Dim3>> {
    let Solid::Frustum { bottom, top, half_height } = convex.core else { return None };
    let core = Solid::Segment([Vec3::Y * -half_height, Vec3::Y * half_height]);
    (bottom == top && normal.y.abs() < LIKELY_COSINE).then_some(Convex { core, radius: top, extent: half_height })
}

/// Returns `None` unless a shape is a cylinder, and either the contact is on its side or the separation exceeds
/// `limit`.
#[inline]
pub fn separation(
    a: &Convex<Dim3>,
    b: &Convex<Dim3>,
    pose: &Pose<Dim3>,
    limit: f32,
    hint: &mut gjk::Hint,
) -> Option<Separation<Dim3>> {
    let capsules = [capsule_around(a, hint.normal), capsule_around(b, pose.rotation.unrotate(hint.normal))];
    if capsules.iter().all(Option::is_none) {
        return None;
    }
    let radii = capsules.each_ref().map(|capsule| capsule.as_ref().map_or(0.0, |capsule| capsule.radius));
    let (a, b) = (capsules[0].as_ref().unwrap_or(a), capsules[1].as_ref().unwrap_or(b));
    let (total_radius, mut new_hint) = (radii[0] + radii[1], *hint);
    let Separation { normal, distance, point } = formulas::separation(&a.core, b, pose, limit + total_radius)
        .unwrap_or_else(|| gjk::separation(a, b, pose, limit + total_radius, &mut new_hint));
    let distance = distance - total_radius;
    // An overlap near a rim may have a shorter way out, past the cap.
    let is_on_side = |capsule: &Option<Convex<Dim3>>, normal: Vec3, point: Vec3| {
        let is_clear_of_rims = |half_height: f32| distance >= 0.0 || point.y.abs() - distance <= half_height;
        capsule.as_ref().is_none_or(|capsule| normal.y.abs() < SIDE_COSINE && is_clear_of_rims(capsule.extent))
    };
    let is_found = distance > limit
        || distance > -total_radius
            && is_on_side(&capsules[0], normal, point)
            && is_on_side(&capsules[1], pose.rotation.unrotate(normal), pose.inverse_transform_point(point));
    is_found.then(|| {
        *hint = new_hint;
        hint.normal = normal;
        Separation { normal, distance, point: point - normal * radii[1] }
    })
}
