//! The distance from a triangle to a solid, where that needs no iterative search. The three edges are tested at once.

use glam::{Vec3, Vec4};

use super::four_points::FourPoints;
use crate::geometry::shape::{Convex, Core, Separation, Solid};
use crate::math::fours::greatest_of_fours;
use crate::math::{Dim3, Linear, Pose, Rotation};

/// A small distance, as a fraction of a solid's size. In a shallower overlap the triangle's own normal is the axis of
/// least penetration, and over a shorter separation the direction between two edges is lost to rounding.
pub const SHALLOW_FRACTION: f32 = 0.01;

/// A triangle's three edges in four lanes. The first edge is repeated in the last lane.
struct Edges {
    starts: FourPoints,
    deltas: FourPoints,
}

/// Clamps each fraction to 0..=1. NaN, as from an edge with no length, gives zero.
#[inline(always)]
fn within_unit(ratios: Vec4) -> Vec4 {
    Vec4::select(ratios.cmpgt(Vec4::ZERO), Vec4::select(ratios.cmplt(Vec4::ONE), ratios, Vec4::ONE), Vec4::ZERO)
}

/// The lane of the shortest vector.
#[inline(always)]
fn shortest(vectors: FourPoints) -> usize {
    greatest_of_fours([-vectors.dot_each(vectors)].into_iter()).0
}

impl Edges {
    #[inline(always)]
    fn is_under(&self, point: Vec3, normal: Vec3) -> bool {
        self.deltas.cross(FourPoints::splat(point) - self.starts).dot(normal).cmpge(Vec4::ZERO).all()
    }

    /// The point on each edge that is nearest to the point in the same lane of `points`.
    #[inline(always)]
    fn nearest_to(&self, points: FourPoints) -> FourPoints {
        self.starts
            + self.deltas
                * within_unit((points - self.starts).dot_each(self.deltas) / self.deltas.dot_each(self.deltas))
    }

    /// The nearest points between the edges and a segment: the point on an edge, and then the point on the segment.
    #[inline(always)]
    fn nearest_to_segment(&self, [start, end]: [Vec3; 2]) -> [Vec3; 2] {
        let (first, delta, scale) =
            (FourPoints::splat(start), FourPoints::splat(end - start), (end - start).length_squared().recip());
        let both = self.deltas.cross(delta);
        let along = within_unit((first - self.starts).cross(delta).dot_each(both) / both.dot_each(both));
        let on_segment =
            first + delta * within_unit((self.starts + self.deltas * along - first).dot_each(delta) * scale);
        let on_edges = self.nearest_to(on_segment);
        let on_segment = first + delta * within_unit((on_edges - first).dot_each(delta) * scale);
        let lane = shortest(on_segment - on_edges);
        [on_edges.at(lane), on_segment.at(lane)]
    }
}

/// The separation of a triangle and a solid, or `None` if that needs GJK. Most triangles near a solid are either right
/// under it or well clear of it. The core of a ball or a capsule needs GJK only where it almost touches.
#[inline]
pub fn separation(
    [a, b, c]: [Vec3; 3],
    normal: Vec3,
    solid: &Convex<Dim3>,
    pose: &Pose<Dim3>,
    limit: f32,
) -> Option<Separation<Dim3>> {
    let starts = FourPoints::new([a, b, c, a]);
    let edges = Edges { starts, deltas: FourPoints::new([b, c, a, b]) - starts };
    let up = if normal.dot(pose.position - a) < 0.0 { -normal } else { normal };
    let ends = match solid.core {
        Solid::Segment([start, end]) => Some([pose.transform_point(start), pose.transform_point(end)]),
        _ => None,
    };
    let point = match ends {
        Some(ends) => ends[usize::from(up.dot(ends[1] - ends[0]) < 0.0)],
        None => lowest(solid, pose, up),
    };
    let (height, shallow) = (up.dot(point - a), SHALLOW_FRACTION * solid.extent);
    let is_over = edges.is_under(point, normal);
    if height > limit || height > -shallow && is_over {
        return Some(Separation { normal: up, distance: height, point });
    }
    if let Some([start, end]) = ends {
        let [first, second] = [up.dot(start - a), up.dot(end - a)];
        let pierces =
            first * second < 0.0 && edges.is_under(start + (end - start) * (first / (first - second)), normal);
        let [from, point] = edges.nearest_to_segment([start, end]);
        let distance = (point - from).length();
        let is_over_face = |end: Vec3, height: f32| height.abs() < distance && edges.is_under(end, normal);
        let is_found = distance > shallow && !pierces && !is_over_face(start, first) && !is_over_face(end, second);
        return is_found.then(|| Separation { normal: (point - from) / distance, distance, point });
    }
    let middle = if let Solid::Point(_) = solid.core { point } else { pose.position };
    let nearest = edges.nearest_to(FourPoints::splat(middle));
    let nearest = nearest.at(shortest(nearest - FourPoints::splat(middle)));
    let away = (middle - nearest).direction().filter(|_| !edges.is_under(middle, normal))?;
    let point = lowest(solid, pose, away);
    let distance = away.dot(point - nearest);
    (distance > limit || point == middle).then_some(Separation { normal: away, distance, point })
}

#[inline(always)]
fn lowest(solid: &Convex<Dim3>, pose: &Pose<Dim3>, up: Vec3) -> Vec3 {
    pose.transform_point(solid.core.support(pose.rotation.unrotate(-up)))
}
