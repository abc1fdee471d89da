//! Closed-form distances between solids, which need no iterative search.

use glam::Vec3;

use super::{cuboids, triangles};
use crate::base::tuning::ROUNDING;
use crate::geometry::shape::{Convex, Core, Separation, Solid};
use crate::math::{Dim3, Linear, Pose, Rotation, invert_or_zero, nearest_on_segment};

/// The separation of two cores, or `None` if no formula covers the case.
#[inline]
pub fn separation(a: &Solid, b: &Convex<Dim3>, pose: &Pose<Dim3>, limit: f32) -> Option<Separation<Dim3>> {
    let (from, to) = match (a, &b.core) {
        (&Solid::Triangle { vertices, normal }, _) => return triangles::separation(vertices, normal, b, pose, limit),
        (&Solid::Point(from), &Solid::Point(point)) => (from, pose.transform_point(point)),
        (&Solid::Segment([start, end]), &Solid::Point(point)) => {
            let to = pose.transform_point(point);
            (nearest_on_segment(start, end, to), to)
        }
        (&Solid::Point(from), &Solid::Segment([start, end])) => {
            (from, nearest_on_segment(pose.transform_point(start), pose.transform_point(end), from))
        }
        (&Solid::Segment(ends), &Solid::Segment([start, end])) => {
            nearest_between(ends, [pose.transform_point(start), pose.transform_point(end)])
        }
        (&Solid::Cuboid(half), &Solid::Point(point)) => {
            let point = pose.transform_point(point);
            let (normal, distance) = outside_cuboid(half, point);
            return Some(Separation { normal, distance, point });
        }
        (&Solid::Point(from), &Solid::Cuboid(half)) => {
            let (outward, distance) = outside_cuboid(half, pose.inverse_transform_point(from));
            let normal = -pose.rotation.rotate(outward);
            return Some(Separation { normal, distance, point: from + normal * distance });
        }
        (&Solid::Cuboid(a), &Solid::Cuboid(b)) => return cuboids::separation(a, b, pose, limit),
        (&Solid::Cuboid(half), _) => return from_cuboid(half, b, pose, limit),
        _ => return None,
    };
    let distance = (to - from).length();
    // Cores that intersect have no nearest direction: their offset is only rounding error.
    (distance > ROUNDING * to.length()).then(|| Separation { normal: (to - from) / distance, distance, point: to })
}

/// Tries one face of the cuboid, since a solid that is near a cuboid is usually right over one of its faces.
#[inline]
fn from_cuboid(half: Vec3, b: &Convex<Dim3>, pose: &Pose<Dim3>, limit: f32) -> Option<Separation<Dim3>> {
    let axis = (pose.position.abs() - half).greatest_axis();
    let normal = Vec3::axis(axis).copysign(pose.position);
    let point = pose.transform_point(b.core.support(pose.rotation.unrotate(-normal)));
    let distance = normal.dot(point) - half[axis];
    // An overlap is at least as deep as any of its points.
    let beyond = point.abs() - half;
    let is_over = beyond[(axis + 1) % 3].max(beyond[(axis + 2) % 3]) <= distance.min(0.0) && distance > -half[axis];
    (distance > limit || is_over).then_some(Separation { normal, distance, point })
}

#[inline]
fn outside_cuboid(half: Vec3, point: Vec3) -> (Vec3, f32) {
    let beyond = point.abs() - half;
    let outside = beyond.greater(Vec3::ZERO);
    match outside.direction() {
        Some(unit) => (unit.copysign(point), outside.length()),
        None => (Vec3::axis(beyond.greatest_axis()).copysign(point), beyond.greatest()),
    }
}

#[inline(always)]
fn nearest_between([a0, a1]: [Vec3; 2], [b0, b1]: [Vec3; 2]) -> (Vec3, Vec3) {
    let u = a1 - a0;
    let v = b1 - b0;
    let both = u.cross(v);
    let along = ((b0 - a0).cross(v).dot(both) * invert_or_zero(both.length_squared())).clamp(0.0, 1.0);
    let on_b = nearest_on_segment(b0, b1, a0 + u * along);
    let on_a = nearest_on_segment(a0, a1, on_b);
    (on_a, nearest_on_segment(b0, b1, on_a))
}
