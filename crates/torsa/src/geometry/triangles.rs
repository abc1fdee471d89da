//! The distance from a triangle to a solid, where that needs no search. Its three edges are tried at once.

use glam::{Vec3, Vec4};

use super::four_points::FourPoints;
use crate::geometry::shape::{Convex, Core, Separation, Solid};
use crate::math::fours::greatest_of_fours;
use crate::math::{Dim3, Linear, Pose, Rotation};

/// Fraction of a solid's size. In so shallow an overlap a triangle's own normal is the least way out, and over so short a separation
/// the way between two edges is lost to rounding.
pub const SHALLOW_FRACTION: f32 = 0.01;

/// The first is there twice.
struct Edges {
    starts: FourPoints,
    ways: FourPoints,
}

/// NaN, as from an edge with no length, gives zero.
#[inline(always)]
fn within_unit(shares: Vec4) -> Vec4 {
    Vec4::select(shares.cmpgt(Vec4::ZERO), Vec4::select(shares.cmplt(Vec4::ONE), shares, Vec4::ONE), Vec4::ZERO)
}

/// The lane of the shortest.
#[inline(always)]
fn shortest(vectors: FourPoints) -> usize {
    greatest_of_fours([-vectors.dot_each(vectors)].into_iter()).0
}

impl Edges {
    #[inline(always)]
    fn is_under(&self, point: Vec3, normal: Vec3) -> bool {
        self.ways.cross(FourPoints::splat(point) - self.starts).dot(normal).cmpge(Vec4::ZERO).all()
    }

    /// The point of each that is nearest to one of `points`.
    #[inline(always)]
    fn nearest_to(&self, points: FourPoints) -> FourPoints {
        self.starts
            + self.ways * within_unit((points - self.starts).dot_each(self.ways) / self.ways.dot_each(self.ways))
    }

    /// The point of any that is nearest to a segment, and that of the segment.
    #[inline(always)]
    fn nearest_to_segment(&self, [start, end]: [Vec3; 2]) -> [Vec3; 2] {
        let (first, way, scale) =
            (FourPoints::splat(start), FourPoints::splat(end - start), (end - start).length_squared().recip());
        let both = self.ways.cross(way);
        let along = within_unit((first - self.starts).cross(way).dot_each(both) / both.dot_each(both));
        let on_segment = first + way * within_unit((self.starts + self.ways * along - first).dot_each(way) * scale);
        let on_edges = self.nearest_to(on_segment);
        let on_segment = first + way * within_unit((on_edges - first).dot_each(way) * scale);
        let lane = shortest(on_segment - on_edges);
        [on_edges.at(lane), on_segment.at(lane)]
    }
}

/// Most triangles near a solid are either right under it or well clear of it. A ball's or a capsule's core needs a search
/// only where it all but touches.
#[inline]
pub fn separation(
    [a, b, c]: [Vec3; 3],
    normal: Vec3,
    solid: &Convex<Dim3>,
    pose: &Pose<Dim3>,
    limit: f32,
) -> Option<Separation<Dim3>> {
    let starts = FourPoints::new([a, b, c, a]);
    let edges = Edges { starts, ways: FourPoints::new([b, c, a, b]) - starts };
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
