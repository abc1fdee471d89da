//! The one convex core of the plane: a circle has one vertex, a capsule two.

use std::f32::consts::PI;

use glam::{Vec2, Vec4};
use smallvec::{SmallVec, smallvec};

use super::convex::{Convex, Core, Patch, Separation, around_circle, cyclic_pairs, farthest};
use crate::error::{Checked, InputError};
use crate::geometry::polygons;
use crate::mass::MassProperties;
use crate::math::{Dim2, Linear, Pose};

#[derive(Clone, Debug, PartialEq)]
pub struct Polygon {
    /// Anticlockwise.
    pub vertices: SmallVec<[Vec2; 4]>,
    /// Of the edge that starts at each vertex. A lone vertex has none.
    pub normals: SmallVec<[Vec2; 4]>,
    /// The vertices again, in fours of x and of y. The last four is filled with repeats.
    pub fours: SmallVec<[[Vec4; 2]; 1]>,
}

impl Polygon {
    fn new(mut vertices: SmallVec<[Vec2; 4]>) -> Self {
        let outward = |(start, end): (Vec2, Vec2)| (start - end).perp().direction();
        let normals = cyclic_pairs(&vertices).map(outward).collect::<Option<_>>().unwrap_or_else(|| {
            vertices.truncate(1);
            SmallVec::new()
        });
        Self::with_normals(vertices, normals)
    }

    #[inline]
    fn with_normals(vertices: SmallVec<[Vec2; 4]>, normals: SmallVec<[Vec2; 4]>) -> Self {
        let four = |run: &[Vec2]| {
            [0, 1].map(|axis| Vec4::from_array([0, 1, 2, 3].map(|lane| run.get(lane).unwrap_or(&run[0])[axis])))
        };
        Self { fours: vertices.chunks(4).map(four).collect(), vertices, normals }
    }

    #[inline]
    pub fn edge(&self, index: usize) -> [Vec2; 2] {
        [self.vertices[index], self.vertices[if index + 1 < self.vertices.len() { index + 1 } else { 0 }]]
    }

    fn solid_mass(&self) -> MassProperties<Dim2> {
        let apex = self.vertices[0];
        let triangle = |(b, c): (Vec2, Vec2)| {
            let (u, v) = (b - apex, c - apex);
            let mass = 0.5 * u.perp_dot(v).max(0.0);
            let inertia = mass * (u.length_squared() + v.length_squared() + (u - v).length_squared()) / 36.0;
            MassProperties { mass, center: apex + (u + v) / 3.0, inertia }
        };
        cyclic_pairs(&self.vertices).map(triangle).fold(MassProperties::NOTHING, |sum, part| sum + part)
    }

    /// The normals on either side of a vertex, and the angle from one to the other.
    fn corner(&self, index: usize) -> (Vec2, f32) {
        let count = self.normals.len();
        let (before, after) = (self.normals[(index + count - 1) % count], self.normals[index]);
        (before, libm::atan2f(before.perp_dot(after).abs(), before.dot(after)))
    }
}

fn turned(unit: Vec2, angle: f32) -> Vec2 {
    let (sin, cos) = libm::sincosf(angle);
    unit * cos + unit.perp() * sin
}

/// The corners of the hull, anticlockwise, without those that rounding alone sets off a straight edge.
fn convex_outline(points: &[Vec2]) -> Vec<Vec2> {
    // The library panics on fewer points.
    if points.iter().filter(|&&point| point != points[0]).count() < 2 {
        return Vec::new();
    }
    let mut ring = quickhull::ConvexHull2d::from_points(points).into_vertices();
    let mut index = 0;
    while index < ring.len() && ring.len() > 2 {
        let (before, after) = (ring[(index + ring.len() - 1) % ring.len()], ring[(index + 1) % ring.len()]);
        if (ring[index] - before).perp_dot(after - before).abs() <= 1e-5 * (after - before).length_squared() {
            ring.remove(index);
        } else {
            index += 1;
        }
    }
    if cyclic_pairs(&ring).map(|(a, b)| (a - ring[0]).perp_dot(b - ring[0])).sum::<f32>() < 0.0 {
        ring.reverse();
    }
    ring
}

impl Core<Dim2> for Polygon {
    type Hint = ();

    #[inline]
    fn simplex(vertices: &[Vec2]) -> Self {
        Self::new(SmallVec::from_slice(vertices))
    }

    fn cuboid(half: Vec2) -> Self {
        let vertices = smallvec![-half, Vec2::new(half.x, -half.y), half, Vec2::new(-half.x, half.y)];
        Self::with_normals(vertices, smallvec![Vec2::NEG_Y, Vec2::X, Vec2::Y, Vec2::NEG_X])
    }

    fn hull(points: &[Vec2]) -> Checked<Self> {
        let polygon = Self::new(convex_outline(points).into());
        if polygon.vertices.len() < 3 {
            return Err(InputError::new("hull", "has no area", "give at least three points that are not in one line"));
        }
        Ok(polygon)
    }

    #[inline]
    fn support(&self, direction: Vec2) -> Vec2 {
        self.vertices[farthest(&self.vertices, direction)]
    }

    fn corners(&self) -> SmallVec<[Vec2; 8]> {
        SmallVec::from_slice(&self.vertices)
    }

    #[inline]
    fn face_normal(&self, direction: Vec2) -> Option<Vec2> {
        self.normals.get(farthest(&self.normals, direction)).copied()
    }

    fn inner_radius(&self) -> f32 {
        let center = self.solid_mass().center;
        self.planes().map_or(0.0, |planes| planes.map(|(n, offset)| offset - n.dot(center)).fold(f32::MAX, f32::min))
    }

    fn stretched(&self, scale: Vec2) -> Option<Self> {
        let mut vertices: SmallVec<_> = self.vertices.iter().map(|&vertex| vertex * scale).collect();
        if scale.x * scale.y < 0.0 {
            vertices.reverse();
        }
        Some(Self::new(vertices))
    }

    /// The polygon, a strip along each edge, and a sector at each vertex.
    fn mass(&self, radius: f32) -> Option<MassProperties<Dim2>> {
        let square = radius * radius;
        if self.normals.is_empty() {
            let mass = PI * square;
            return Some(MassProperties { mass, center: self.vertices[0], inertia: 0.5 * mass * square });
        }
        let mut total = self.solid_mass();
        for (index, &normal) in self.normals.iter().enumerate().filter(|_| radius > 0.0) {
            let [start, end] = self.edge(index);
            let mass = radius * (end - start).length();
            let inertia = mass * (square + (end - start).length_squared()) / 12.0;
            total = total + MassProperties { mass, center: (start + end + normal * radius) * 0.5, inertia };

            let (before, angle) = self.corner(index);
            let (mass, offset) = (0.5 * angle * square, 4.0 / 3.0 * radius * libm::sinf(0.5 * angle) / angle.max(1e-9));
            let center = start + turned(before, 0.5 * angle) * offset;
            total = total + MassProperties { mass, center, inertia: mass * (0.5 * square - offset * offset) };
        }
        // Rounding must not move the centre of a symmetric shape off its origin.
        let is_centered = total.center.length_squared() < 1e-12 * total.mass;
        Some(MassProperties { center: if is_centered { Vec2::ZERO } else { total.center }, ..total })
    }

    #[inline]
    fn separation(a: &Convex<Dim2>, b: &Convex<Dim2>, pose: &Pose<Dim2>, limit: f32, _: &mut ()) -> Separation<Dim2> {
        polygons::separation(&a.core, &b.core, pose, limit)
    }

    #[inline]
    fn clip(a: &Self, b: &Self, pose: &Pose<Dim2>, normal: Vec2, patch: &mut Patch<Dim2>) {
        polygons::clip(a, b, pose, normal, patch);
    }

    fn planes(&self) -> Option<impl Iterator<Item = (Vec2, f32)>> {
        let planes = self.normals.iter().zip(&self.vertices).map(|(&normal, &vertex)| (normal, normal.dot(vertex)));
        (self.vertices.len() > 2).then_some(planes)
    }

    fn outline(&self, radius: f32, line: &mut dyn FnMut(Vec2, Vec2)) {
        let mut ring = Vec::new();
        for (index, &vertex) in self.vertices.iter().enumerate() {
            let (before, angle) = if self.normals.is_empty() { (Vec2::X, 2.0 * PI) } else { self.corner(index) };
            let pieces = if radius > 0.0 { (angle * 5.0).ceil() as u32 } else { 0 };
            ring.extend(
                (0..=pieces).map(|i| vertex + turned(before, angle * i as f32 / pieces.max(1) as f32) * radius),
            );
        }
        cyclic_pairs(&ring).for_each(|(start, end)| line(start, end));
        if let [center] = self.vertices[..] {
            // A spoke shows a circle turning.
            line(center, center + Vec2::X * radius);
        }
    }

    fn triangles(&self, triangle: &mut dyn FnMut([Vec2; 3])) {
        self.vertices[1..].windows(2).for_each(|edge| triangle([self.vertices[0], edge[0], edge[1]]));
    }

    fn directions() -> impl Iterator<Item = Vec2> {
        around_circle(32).map(Vec2::from)
    }
}
