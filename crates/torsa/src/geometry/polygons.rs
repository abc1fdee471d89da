//! Distance and contact between two convex polygons, by separating axes.

use glam::{Vec2, Vec4};

use crate::math::{Dim2, Linear, Pose, Rotation, greatest, nearest_on_segment};
use crate::shape::{Core, Patch, Polygon, Separation, farthest};

/// The edge of `polygon` that `other`, placed at `pose`, stands farthest outside, and how far.
#[inline(always)]
fn best_edge(polygon: &Polygon, other: &Polygon, pose: &Pose<Dim2>) -> (usize, f32) {
    let gap = |(&normal, &vertex): (&Vec2, &Vec2)| {
        let seen = pose.rotation.unrotate(normal);
        let heights = other.fours.iter().map(|[x, y]| *x * seen.x + *y * seen.y);
        let lowest = heights.fold(Vec4::MAX, |lowest, height| Vec4::select(height.cmplt(lowest), height, lowest));
        let [a, b, c, d] = lowest.to_array();
        let lesser = |a: f32, b: f32| if a < b { a } else { b };
        lesser(lesser(a, b), lesser(c, d)) + normal.dot(pose.position - vertex)
    };
    greatest(polygon.normals.iter().zip(&polygon.vertices[..]).map(gap))
}

/// The normal from a polygon towards a point, and the distance.
#[inline(always)]
fn to_point(polygon: &Polygon, point: Vec2) -> (Vec2, f32) {
    let (edge, gap) =
        greatest(polygon.normals.iter().zip(&polygon.vertices[..]).map(|(normal, vertex)| normal.dot(point - *vertex)));
    let [start, end] = polygon.edge(edge);
    let along = (point - start).dot(end - start);
    let is_beside = along > 0.0 && along < (end - start).length_squared();
    let offset = point - if along <= 0.0 { start } else { end };
    match polygon.normals.get(edge) {
        Some(&normal) if is_beside || gap < 0.0 && polygon.normals.len() > 2 => (normal, gap),
        normal => (offset.direction().or(normal.copied()).unwrap_or(Vec2::Y), offset.length()),
    }
}

/// The edge that looks most nearly along `direction`, or twice the vertex of a polygon that has no edges.
#[inline]
fn facing_edge(polygon: &Polygon, pose: &Pose<Dim2>, direction: Vec2) -> [Vec2; 2] {
    let [start, end] = polygon.edge(farthest(&polygon.normals, pose.rotation.unrotate(direction)));
    [pose.transform_point(start), pose.transform_point(end)]
}

pub fn separation(a: &Polygon, b: &Polygon, pose: &Pose<Dim2>, limit: f32) -> Separation<Dim2> {
    if let [center] = b.vertices[..] {
        let point = pose.transform_point(center);
        let (normal, distance) = to_point(a, point);
        return Separation { normal, distance, point };
    }
    if let [center] = a.vertices[..] {
        let (outward, distance) = to_point(b, pose.inverse_transform_point(center));
        let normal = -pose.rotation.rotate(outward);
        return Separation { normal, distance, point: center + normal * distance };
    }
    let (edge_a, gap_a) = best_edge(a, b, pose);
    if gap_a > limit {
        return Separation { normal: a.normals[edge_a], distance: gap_a, point: pose.position };
    }
    let (edge_b, gap_b) = best_edge(b, a, &pose.relative(&Pose::IDENTITY));
    let normal = if gap_b > gap_a { -pose.rotation.rotate(b.normals[edge_b]) } else { a.normals[edge_a] };
    if gap_b > limit {
        return Separation { normal, distance: gap_b, point: pose.position };
    }
    // The corner of the one that is nearest to the edge of the other.
    let (distance, corner, [start, end]) = if gap_b > gap_a {
        (gap_b, a.support(normal), b.edge(edge_b).map(|vertex| pose.transform_point(vertex)))
    } else {
        (gap_a, pose.transform_point(b.support(pose.rotation.unrotate(-normal))), a.edge(edge_a))
    };
    let along_axis =
        Separation { normal, distance, point: if gap_b > gap_a { corner + normal * distance } else { corner } };
    if (corner - start).dot(corner - end) - distance * distance < 0.0 {
        return along_axis;
    }

    let ([a0, a1], [b0, b1]) = (facing_edge(a, &Pose::IDENTITY, normal), facing_edge(b, pose, -normal));
    // No edge's normal parts two segments that lie end to end in one line.
    let both_thin = a.vertices.len() <= 2 && b.vertices.len() <= 2;
    let rounding = 1e-6 * ((a1 - a0).abs() + (b1 - b0).abs()).greatest();
    if distance < if both_thin { -rounding } else { 0.0 } {
        return along_axis;
    }
    let candidates = [
        (nearest_on_segment(a0, a1, b0), b0),
        (nearest_on_segment(a0, a1, b1), b1),
        (a0, nearest_on_segment(b0, b1, a0)),
        (a1, nearest_on_segment(b0, b1, a1)),
    ];
    let (from, to) = candidates[greatest(candidates.iter().map(|(from, to)| -from.distance_squared(*to))).0];
    let offset = to - from;
    match offset.direction() {
        // Corner to corner.
        Some(normal) if offset.perp_dot(along_axis.normal).abs() > rounding => {
            Separation { normal, distance: offset.length(), point: to }
        }
        _ => Separation { point: to, ..along_axis },
    }
}

#[inline]
pub fn clip(a: &Polygon, b: &Polygon, pose: &Pose<Dim2>, normal: Vec2, patch: &mut Patch<Dim2>) {
    let tangent = normal.perp();
    let ([a0, a1], [b0, b1]) = (facing_edge(a, &Pose::IDENTITY, normal), facing_edge(b, pose, -normal));
    // Facing edges run opposite ways, so along the tangent a0 <= a1 and b1 <= b0.
    let [at_a0, at_a1, at_b0, at_b1] = [a0, a1, b0, b1].map(|point| point.dot(tangent));
    let (low, high) = (if at_a0 > at_b1 { at_a0 } else { at_b1 }, if at_a1 < at_b0 { at_a1 } else { at_b0 });
    let between = |start: Vec2, end: Vec2, from: f32, to: f32, at: f32| {
        if to > from { start + (end - start) * ((at - from) / (to - from)) } else { start }
    };
    let mut add = |at| {
        let point = between(b1, b0, at_b1, at_b0, at);
        patch.push((point, normal.dot(point - between(a0, a1, at_a0, at_a1, at))));
    };
    if low <= high {
        add(low);
    }
    if low < high {
        add(high);
    }
}
