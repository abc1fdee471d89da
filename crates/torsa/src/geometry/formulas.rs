//! The distances between solids that need no search.

use glam::Vec3;

use super::cuboids;
use crate::base::tuning::ROUNDING;
use crate::geometry::shape::{Convex, Core, Separation, Solid};
use crate::math::{Dim3, Linear, Pose, Rotation, greatest, invert_or_zero, nearest_on_segment};

/// Share of a solid's size. In so shallow an overlap a triangle's own normal is the least way out.
const SHALLOW_SHARE: f32 = 0.01;

/// `None` unless a formula gives it.
#[inline]
pub fn separation(a: &Solid, b: &Convex<Dim3>, pose: &Pose<Dim3>, limit: f32) -> Option<Separation<Dim3>> {
    let (from, to) = match (a, &b.core) {
        (&Solid::Triangle { vertices, normal }, _) => return from_triangle(vertices, normal, b, pose, limit),
        (&Solid::Point(from), &Solid::Point(point)) => (from, pose.transform_point(point)),
        (&Solid::Segment([start, end]), &Solid::Point(point)) => {
            let to = pose.transform_point(point);
            (nearest_on_segment(start, end, to), to)
        }
        (&Solid::Point(from), &Solid::Segment([start, end])) => {
            (from, nearest_on_segment(pose.transform_point(start), pose.transform_point(end), from))
        }
        (&Solid::Segment(ends), &Solid::Segment(others)) => {
            nearest_between(ends, others.map(|point| pose.transform_point(point)))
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
    // Cores that cross have no nearest direction, only rounding.
    (distance > ROUNDING * to.length()).then(|| Separation { normal: (to - from) / distance, distance, point: to })
}

/// Most triangles near a solid are either right under it or well clear of it, and neither needs a search.
#[inline]
fn from_triangle(
    vertices: [Vec3; 3],
    normal: Vec3,
    b: &Convex<Dim3>,
    pose: &Pose<Dim3>,
    limit: f32,
) -> Option<Separation<Dim3>> {
    let edges = [0, 1, 2].map(|i| (vertices[i], vertices[(i + 1) % 3]));
    let is_over = |point: Vec3| {
        edges.iter().fold(true, |all, &(start, end)| all & ((end - start).cross(point - start).dot(normal) >= 0.0))
    };
    let lowest = |up: Vec3| pose.transform_point(b.core.support(pose.rotation.unrotate(-up)));
    let up = if normal.dot(pose.position - vertices[0]) < 0.0 { -normal } else { normal };
    let point = lowest(up);
    let distance = up.dot(point - vertices[0]);
    if distance > limit || distance > -SHALLOW_SHARE * b.extent && is_over(point) {
        return Some(Separation { normal: up, distance, point });
    }
    let middle = if let Solid::Point(_) = b.core { point } else { pose.position };
    let nearest = edges.map(|(start, end)| nearest_on_segment(start, end, middle));
    let nearest = nearest[greatest(nearest.iter().map(|on_edge| -on_edge.distance_squared(middle))).0];
    let away = (middle - nearest).direction().filter(|_| !is_over(middle))?;
    let point = lowest(away);
    let distance = away.dot(point - nearest);
    (distance > limit || point == middle).then_some(Separation { normal: away, distance, point })
}

/// A solid that is near a cuboid is mostly right over one of its faces.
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

fn nearest_between([a0, a1]: [Vec3; 2], [b0, b1]: [Vec3; 2]) -> (Vec3, Vec3) {
    let u = a1 - a0;
    let v = b1 - b0;
    let both = u.cross(v);
    let along = ((b0 - a0).cross(v).dot(both) * invert_or_zero(both.length_squared())).clamp(0.0, 1.0);
    let on_b = nearest_on_segment(b0, b1, a0 + u * along);
    let on_a = nearest_on_segment(a0, a1, on_b);
    (on_a, nearest_on_segment(b0, b1, on_a))
}
