//! The convex hull of points in space, by Quickhull (Barber, Dobkin and Huhdanpaa).
//!
//! Which side of a triangle a point is on is decided exactly, by Shewchuk's predicate. So the surface is closed and
//! convex whatever the points, and needs no repair. Points that are nearly in one plane give slivers.

use foldhash::HashMap;
use glam::{DVec3, Vec3};

use super::outline::{FLAT_FRACTION, highest, hull_tolerance};

/// The indices of a triangle's corners among the points, anticlockwise as seen from outside.
pub type Triangle = [usize; 3];

pub struct Triangulation {
    pub triangles: Vec<Triangle>,
    /// The distance that a point may lie outside an edge or a face without becoming a vertex of the hull.
    pub tolerance: f64,
}

struct Face {
    corners: Triangle,
    /// The points that are above the face. A point is in the list of one face at most.
    outside: Vec<usize>,
    is_removed: bool,
}

struct Builder<'a> {
    points: &'a [Vec3],
    faces: Vec<Face>,
    /// The newest face that has each directed edge.
    owners: HashMap<[usize; 2], usize>,
}

/// The triangles of the points' hull, or `None` if the points are coplanar.
pub fn triangulate(points: &[Vec3]) -> Option<Triangulation> {
    let ([a, b, c, apex], tolerance) = large_tetrahedron(points)?;
    let mut builder = Builder { points, faces: Vec::new(), owners: HashMap::default() };
    let [b, c] = if builder.is_above([a, b, c], apex) { [c, b] } else { [b, c] };
    builder.add_faces([[a, b, c], [b, a, apex], [c, b, apex], [a, c, apex]], (0..points.len()).collect());

    // Only new faces are given points, so one pass finds them all.
    let mut next = 0;
    while let Some(face) = builder.faces.get(next) {
        let normal = area_vector(points, face.corners);
        let origin = points[face.corners[0]].as_dvec3();
        if let Some((&point, _)) = highest(&face.outside, |&&point| normal.dot(points[point].as_dvec3() - origin)) {
            builder.add_point(point, next);
        }
        next += 1;
    }
    let triangles = builder.faces.iter().filter(|face| !face.is_removed).map(|face| face.corners).collect();
    Some(Triangulation { triangles, tolerance })
}

/// The vector along the triangle's normal whose length is twice the triangle's area.
pub fn area_vector(points: &[Vec3], triangle: Triangle) -> DVec3 {
    let [a, b, c] = triangle.map(|index| points[index].as_dvec3());
    (b - a).cross(c - a)
}

pub fn edges([a, b, c]: Triangle) -> [[usize; 2]; 3] {
    [[a, b], [b, c], [c, a]]
}

/// Four points, each the farthest from those before it, and the tolerance that suits a hull of their thickness.
fn large_tetrahedron(points: &[Vec3]) -> Option<([usize; 4], f64)> {
    let at = |index: usize| points[index].as_dvec3();
    let all = || 0..points.len();
    let (a, _) = highest(all(), |&index| at(index).distance_squared(at(0)))?;
    let (b, length) = highest(all(), |&index| at(index).distance(at(a)))?;
    let (c, _) = highest(all(), |&index| area_vector(points, [a, b, index]).length_squared())?;
    let normal = area_vector(points, [a, b, c]).try_normalize()?;
    let (apex, thickness) = highest(all(), |&index| normal.dot(at(index) - at(a)).abs())?;

    let largest = all().fold(DVec3::ZERO, |largest, index| largest.max(at(index).abs()));
    let coordinates = largest.dot(normal.abs()).max(0.5 * length);
    (thickness > FLAT_FRACTION * coordinates).then(|| ([a, b, c, apex], hull_tolerance(largest.length(), thickness)))
}

impl Builder<'_> {
    fn is_above(&self, [a, b, c]: Triangle, point: usize) -> bool {
        let [a, b, c, point] = [a, b, c, point].map(|index| {
            let Vec3 { x, y, z } = self.points[index];
            robust::Coord3D { x, y, z }
        });
        robust::orient3d(a, b, c, point) < 0.0
    }

    /// Adds faces, and distributes `points` among them. Points that are above none of the new faces are inside the
    /// hull.
    fn add_faces(&mut self, triangles: impl IntoIterator<Item = Triangle>, mut points: Vec<usize>) {
        for corners in triangles {
            let outside = points.extract_if(.., |point| self.is_above(corners, *point)).collect();
            self.owners.extend(edges(corners).map(|edge| (edge, self.faces.len())));
            self.faces.push(Face { corners, outside, is_removed: false });
        }
    }

    /// Replaces the faces that are visible from `point` by a fan from `point` to their horizon. `first` is one such
    /// face.
    fn add_point(&mut self, point: usize, first: usize) {
        let mut fan = Vec::new();
        let mut orphans = Vec::new();
        let mut seen = vec![first];
        self.faces[first].is_removed = true;
        while let Some(face) = seen.pop() {
            orphans.extend(std::mem::take(&mut self.faces[face].outside));
            for [start, end] in edges(self.faces[face].corners) {
                let neighbour = self.owners[&[end, start]];
                if self.faces[neighbour].is_removed {
                    continue;
                }
                if self.is_above(self.faces[neighbour].corners, point) {
                    self.faces[neighbour].is_removed = true;
                    seen.push(neighbour);
                } else {
                    fan.push([start, end, point]);
                }
            }
        }
        self.add_faces(fan, orphans);
    }
}
