//! Distance and contact between two convex polygons, by separating axes.

use glam::{Vec2, Vec4, Vec4Swizzles};

use crate::geometry::shape::{Core, Patch, Polygon, Separation};
use crate::math::fours::greatest_of_fours;
use crate::math::{Dim2, Linear, Pose, Rotation, greatest, nearest_on_segment};

/// The rounding error to allow for in a length, as a fraction of that length.
pub const ROUNDING_FRACTION: f32 = 1e-6;

/// The edge of `polygon` with the greatest separation from `other`, which is at `pose`, and that separation.
#[inline(always)]
fn best_edge(polygon: &Polygon, other: &Polygon, pose: &Pose<Dim2>) -> (usize, f32) {
    greatest_of_fours(polygon.fours().iter().map(|four| {
        let [along_x, along_y] = four.normals();
        let [start_x, start_y] = four.vertices();
        let height = |x: Vec4, y: Vec4| along_x * x + along_y * y;
        let lowest = other.fours().iter().fold(Vec4::MAX, |lowest, four| {
            let [x, y] = four.turned_vertices(pose.rotation);
            let first = height(x.xxxx(), y.xxxx()).min(height(x.yyyy(), y.yyyy()));
            lowest.min(first.min(height(x.zzzz(), y.zzzz()).min(height(x.wwww(), y.wwww()))))
        });
        lowest + height(pose.position.x - start_x, pose.position.y - start_y)
    }))
}

/// The normal from a polygon towards a point, and the distance.
#[inline(always)]
fn to_point(polygon: &Polygon, point: Vec2) -> (Vec2, f32) {
    let (edge, separation) = polygon.edge_under(point);
    let [start, end] = polygon.edge(edge);
    let normal = polygon.normal(edge);
    let along = (point - start).dot(end - start);
    if (along > 0.0) & (along < (end - start).length_squared()) | (separation < 0.0) & (polygon.count() > 2) {
        return (normal, separation);
    }
    let offset = point - std::hint::select_unpredictable(along <= 0.0, start, end);
    (offset.direction().unwrap_or(if polygon.count() > 1 { normal } else { Vec2::Y }), offset.length())
}

/// The edge whose normal is nearest to `direction`. A polygon with no edges gives its one vertex twice.
#[inline(always)]
fn facing_edge(polygon: &Polygon, pose: &Pose<Dim2>, direction: Vec2) -> [Vec2; 2] {
    let [start, end] = polygon.edge(polygon.facing(pose.rotation.unrotate(direction)));
    [pose.transform_point(start), pose.transform_point(end)]
}

pub fn separation(a: &Polygon, b: &Polygon, pose: &Pose<Dim2>, limit: f32) -> Separation<Dim2> {
    with_sizes_known(
        [a, b],
        #[inline(always)]
        || separation_of_any(a, b, pose, limit),
    )
}

/// Compiles a second copy of `work` for polygons that each fit one register, so that this copy has no loops.
#[inline(always)]
fn with_sizes_known<R>([a, b]: [&Polygon; 2], work: impl FnOnce() -> R) -> R {
    #[inline(never)]
    fn in_general<R>(work: impl FnOnce() -> R) -> R {
        work()
    }
    if a.is_small() && b.is_small() { work() } else { in_general(work) }
}

#[inline(always)]
fn separation_of_any(a: &Polygon, b: &Polygon, pose: &Pose<Dim2>, limit: f32) -> Separation<Dim2> {
    if b.count() == 1 {
        let point = pose.transform_point(b.vertex(0));
        let (normal, distance) = to_point(a, point);
        return Separation { normal, distance, point };
    }
    if a.count() == 1 {
        let center = a.vertex(0);
        let (outward, distance) = to_point(b, pose.inverse_transform_point(center));
        let normal = -pose.rotation.rotate(outward);
        return Separation { normal, distance, point: center + normal * distance };
    }
    let (edge_a, separation_a) = best_edge(a, b, pose);
    if separation_a > limit {
        return Separation { normal: a.normal(edge_a), distance: separation_a, point: pose.position };
    }
    let (edge_b, separation_b) = best_edge(b, a, &pose.relative(&Pose::IDENTITY));
    let normal = if separation_b > separation_a { -pose.rotation.rotate(b.normal(edge_b)) } else { a.normal(edge_a) };
    if separation_b > limit {
        return Separation { normal, distance: separation_b, point: pose.position };
    }
    // Find the reference edge, and the corner of the other polygon that is nearest to it.
    let (distance, corner, [start, end]) = if separation_b > separation_a {
        (separation_b, a.support(normal), b.edge(edge_b).map(|vertex| pose.transform_point(vertex)))
    } else {
        (separation_a, pose.transform_point(b.support(pose.rotation.unrotate(-normal))), a.edge(edge_a))
    };
    let along_axis = Separation {
        normal,
        distance,
        point: if separation_b > separation_a { corner + normal * distance } else { corner },
    };
    if (corner - start).dot(corner - end) - distance * distance < 0.0 {
        return along_axis;
    }

    let [a0, a1] = a.edge(a.facing(normal));
    let [b0, b1] = facing_edge(b, pose, -normal);
    // No edge normal separates two collinear segments that lie end to end.
    let both_thin = a.count() <= 2 && b.count() <= 2;
    let rounding = ROUNDING_FRACTION * ((a1 - a0).abs() + (b1 - b0).abs()).greatest();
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
        // The nearest features are two corners.
        Some(normal) if offset.perp_dot(along_axis.normal).abs() > rounding => {
            Separation { normal, distance: offset.length(), point: to }
        }
        _ => Separation { point: to, ..along_axis },
    }
}

#[inline]
pub fn clip(a: &Polygon, b: &Polygon, pose: &Pose<Dim2>, normal: Vec2, patch: &mut Patch<Dim2>) {
    with_sizes_known(
        [a, b],
        #[inline(always)]
        || clip_any(a, b, pose, normal, patch),
    );
}

#[inline(always)]
fn clip_any(a: &Polygon, b: &Polygon, pose: &Pose<Dim2>, normal: Vec2, patch: &mut Patch<Dim2>) {
    let tangent = normal.perp();
    let [a0, a1] = a.edge(a.facing(normal));
    let [b0, b1] = facing_edge(b, pose, -normal);
    // Facing edges run opposite ways, so along the tangent a0 <= a1 and b1 <= b0.
    let [at_a0, at_a1, at_b0, at_b1] = [a0, a1, b0, b1].map(|point| point.dot(tangent));
    let low = if at_a0 > at_b1 { at_a0 } else { at_b1 };
    let high = if at_a1 < at_b0 { at_a1 } else { at_b0 };
    let between = |start: Vec2, end: Vec2, from: f32, to: f32, at: f32| {
        if to > from { start + (end - start) * ((at - from) / (to - from)) } else { start }
    };
    let contact = |at| {
        let point = between(b1, b0, at_b1, at_b0, at);
        (point, normal.dot(point - between(a0, a1, at_a0, at_a1, at)))
    };
    let count = usize::from(low <= high) + usize::from(low < high);
    for at in [low, high].into_iter().take(count) {
        patch.push(contact(at));
    }
}
