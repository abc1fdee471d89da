//! The convex hull of points in a plane, by Quickhull, without the corners that only rounding makes.

use glam::DVec2;

/// Points count as collinear or coplanar within this fraction of their coordinates. Exported models are this coarse.
const COPLANAR_FRACTION: f64 = 1e-5;
/// The tolerance is at most this fraction of a hull's thickness, so that a thin hull keeps its shape.
const THICKNESS_FRACTION: f64 = 1e-3;
/// A set of points that is thinner than this fraction of its coordinates is flat, to within the rounding of an `f32`.
pub const FLAT_FRACTION: f64 = 1e-6;

/// The distance that a point may lie outside an edge or a face without becoming a vertex of the hull. `max_extent` is
/// how far the points reach from the origin.
pub fn hull_tolerance(max_extent: f64, thickness: f64) -> f64 {
    (COPLANAR_FRACTION * max_extent).min(THICKNESS_FRACTION * thickness)
}

/// The first of the items with the greatest score, and that score.
pub fn highest<T>(items: impl IntoIterator<Item = T>, score: impl Fn(&T) -> f64) -> Option<(T, f64)> {
    let scored = items.into_iter().map(|item| (score(&item), item));
    scored.reduce(|best, next| if next.0 > best.0 { next } else { best }).map(|(score, item)| (item, score))
}

/// The indices in `points` of their hull's corners, anticlockwise. No point is much more than `tolerance` outside the
/// hull.
pub fn outline(points: &[DVec2], tolerance: f64) -> Vec<usize> {
    let Some([start, end]) = long_chord(points) else { return Vec::new() };
    let all: Vec<usize> = (0..points.len()).collect();
    let mut ring = Vec::new();
    add_corners(points, &all, [start, end], tolerance, &mut ring);
    add_corners(points, &all, [end, start], tolerance, &mut ring);

    // The farthest point from a chord can be in the middle of an edge that is parallel to it.
    let mut place = 0;
    while place < ring.len() && ring.len() > 2 {
        let before = ring[(place + ring.len() - 1) % ring.len()];
        let after = ring[(place + 1) % ring.len()];
        let is_chord_end = ring[place] == start || ring[place] == end;
        if !is_chord_end && height(points, [before, after], ring[place]) <= tolerance {
            ring.remove(place);
        } else {
            place += 1;
        }
    }
    ring
}

/// The corners of the hull, anticlockwise, or `None` if the points are collinear.
#[cfg(feature = "2d")]
pub fn convex_polygon(points: &[glam::Vec2]) -> Option<Vec<glam::Vec2>> {
    let mut precise: Vec<DVec2> = points.iter().map(|point| point.as_dvec2()).collect();
    // The first corner must not depend on the order of the points, or a shape that is saved and loaded would round
    // differently.
    precise.sort_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
    let chord = long_chord(&precise)?;
    let (_, thickness) = highest(0..points.len(), |&point| height(&precise, chord, point).abs())?;
    let along = precise[chord[1]] - precise[chord[0]];
    let largest = precise.iter().fold(DVec2::ZERO, |largest, point| largest.max(point.abs()));
    let coordinates = largest.dot(along.normalize().perp().abs()).max(0.5 * along.length());
    if thickness <= FLAT_FRACTION * coordinates {
        return None;
    }
    let ring = outline(&precise, hull_tolerance(largest.length(), thickness));
    Some(ring.into_iter().map(|index| precise[index].as_vec2()).collect())
}

/// Two corners that are far apart. `None` if all the points are the same.
fn long_chord(points: &[DVec2]) -> Option<[usize; 2]> {
    let farthest_from = |from: DVec2| highest(0..points.len(), |&index| points[index].distance_squared(from));
    let (start, _) = farthest_from(*points.first()?)?;
    let (end, distance) = farthest_from(points[start])?;
    (distance > 0.0).then_some([start, end])
}

/// How far a point is to the right of a chord, which is the outside of an anticlockwise ring.
fn height(points: &[DVec2], [start, end]: [usize; 2], point: usize) -> f64 {
    let along = points[end] - points[start];
    (points[point] - points[start]).perp_dot(along) / along.length()
}

/// Adds the chord's start, and then the corners on the way to its end.
fn add_corners(points: &[DVec2], candidates: &[usize], chord: [usize; 2], tolerance: f64, ring: &mut Vec<usize>) {
    let outside: Vec<usize> = candidates.iter().copied().filter(|&point| height(points, chord, point) > 0.0).collect();
    match highest(&outside, |&&point| height(points, chord, point)) {
        Some((&corner, distance)) if distance > tolerance => {
            add_corners(points, &outside, [chord[0], corner], tolerance, ring);
            add_corners(points, &outside, [corner, chord[1]], tolerance, ring);
        }
        _ => ring.push(chord[0]),
    }
}
