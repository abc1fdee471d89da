//! Distance and contact between two convex polygons, by separating axes.

use glam::Vec2;

use crate::math::{Dim2, Linear, Pose, Rotation, nearest_on_segment};
use crate::shape::{Core, Patch, Polygon, Separation, farthest};

/// The edge of `polygon` that `other`, placed at `pose`, stands farthest outside, and how far.
#[inline]
fn best_edge(polygon: &Polygon, other: &Polygon, pose: &Pose<Dim2>) -> (usize, f32) {
    let (corners, mut best) = (&other.vertices[..], (0, f32::NEG_INFINITY));
    for (index, (&normal, &vertex)) in polygon.normals.iter().zip(&polygon.vertices[..]).enumerate() {
        let seen = pose.rotation.unrotate(normal);
        let lowest = corners.iter().map(|corner| corner.dot(seen)).fold(f32::MAX, |a, b| if b < a { b } else { a });
        let gap = lowest + normal.dot(pose.position - vertex);
        if gap > best.1 {
            best = (index, gap);
        }
    }
    best
}

/// The edge that looks most nearly along `direction`, or twice the vertex of a polygon that has no edges.
#[inline]
fn facing_edge(polygon: &Polygon, pose: &Pose<Dim2>, direction: Vec2) -> [Vec2; 2] {
    let [start, end] = polygon.edge(farthest(&polygon.normals, pose.rotation.unrotate(direction)));
    [pose.transform_point(start), pose.transform_point(end)]
}

pub fn separation(a: &Polygon, b: &Polygon, pose: &Pose<Dim2>, limit: f32) -> Separation<Dim2> {
    if let ([center_a], [center_b]) = (&a.vertices[..], &b.vertices[..]) {
        let point = pose.transform_point(*center_b);
        let offset = point - *center_a;
        return Separation { normal: offset.direction().unwrap_or(Vec2::Y), distance: offset.length(), point };
    }
    let (edge_a, gap_a) = best_edge(a, b, pose);
    if gap_a > limit {
        return Separation { normal: a.normals[edge_a], distance: gap_a, point: pose.position };
    }
    let (edge_b, gap_b) = best_edge(b, a, &pose.relative(&Pose::IDENTITY));
    let of_b = |edge: usize| b.normals.get(edge).map(|&normal| -pose.rotation.rotate(normal));
    let use_b = gap_b > gap_a || a.normals.is_empty();
    let (normal, distance) = if use_b { (of_b(edge_b), gap_b) } else { (a.normals.get(edge_a).copied(), gap_a) };
    let normal = normal.unwrap_or(Vec2::Y);
    let point = if use_b {
        a.support(normal) + normal * distance
    } else {
        pose.transform_point(b.support(pose.rotation.unrotate(-normal)))
    };
    let along_axis = Separation { normal, distance, point };

    let ([a0, a1], [b0, b1]) = (facing_edge(a, &Pose::IDENTITY, normal), facing_edge(b, pose, -normal));
    // No edge's normal parts two segments that lie end to end in one line.
    let both_thin = a.vertices.len() <= 2 && b.vertices.len() <= 2;
    let rounding = 1e-6 * ((a1 - a0).abs() + (b1 - b0).abs()).greatest();
    if distance > limit || distance < if both_thin { -rounding } else { 0.0 } {
        return along_axis;
    }
    let candidates = [
        (nearest_on_segment(a0, a1, b0), b0),
        (nearest_on_segment(a0, a1, b1), b1),
        (a0, nearest_on_segment(b0, b1, a0)),
        (a1, nearest_on_segment(b0, b1, a1)),
    ];
    let span = |(from, to): &(Vec2, Vec2)| from.distance_squared(*to);
    let (from, to) =
        candidates.into_iter().fold(candidates[0], |best, x| if span(&x) < span(&best) { x } else { best });
    let offset = to - from;
    match offset.direction() {
        // Corner to corner.
        Some(normal) if offset.perp_dot(along_axis.normal).abs() > rounding => {
            Separation { normal, distance: offset.length(), point: to }
        }
        _ => Separation { point: to, ..along_axis },
    }
}

pub fn clip(a: &Polygon, b: &Polygon, pose: &Pose<Dim2>, normal: Vec2, patch: &mut Patch<Dim2>) {
    let tangent = normal.perp();
    let ([a0, a1], [b0, b1]) = (facing_edge(a, &Pose::IDENTITY, normal), facing_edge(b, pose, -normal));
    // Facing edges run opposite ways, so along the tangent a0 <= a1 and b1 <= b0.
    let [at_a0, at_a1, at_b0, at_b1] = [a0, a1, b0, b1].map(|point| point.dot(tangent));
    let (low, high) = (at_a0.max(at_b1), at_a1.min(at_b0));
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
