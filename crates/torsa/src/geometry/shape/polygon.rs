//! The polygon, which is the only convex core in 2D: a circle has one vertex, and a capsule two.

use std::f32::consts::PI;
use std::sync::Arc;

use glam::{Vec2, Vec4};
use smallvec::SmallVec;

use super::convex::{Convex, Core, Patch, Separation, around_circle, cyclic_pairs};
use crate::base::{Checked, InputError, prefetch};
use crate::geometry::MassProperties;
use crate::geometry::outline::convex_polygon;
use crate::geometry::polygons;
use crate::geometry::wide::{Kernel, WidePolygons};
use crate::math::fours::{Four, four_of, greatest_of_fours, highest_of_fours, span_of_fours};
use crate::math::wide::Real;
use crate::math::{Aabb, Dim2, Linear, Pose, Rotation2};

/// An offset of the centre of mass is only rounding error if its square is below this fraction of the area.
const CENTER_ROUNDING: f32 = 1e-12;

/// A convex polygon, whose vertices run anticlockwise.
#[derive(Clone, Debug, PartialEq)]
pub struct Polygon {
    corners: Corners,
    count: u32,
}

#[derive(Clone, Debug, PartialEq)]
enum Corners {
    Few(FourCorners),
    Many(Arc<[FourCorners]>),
}

/// Four vertices and their normals, each held as a register of x and a register of y.
#[derive(Clone, Debug, PartialEq)]
pub struct FourCorners {
    vertices: [Four; 2],
    /// The normal of the edge that starts at each vertex. A lone vertex has a zero normal.
    normals: [Four; 2],
}

impl FourCorners {
    #[inline(always)]
    pub fn vertices(&self) -> [Vec4; 2] {
        self.vertices.map(Vec4::from_array)
    }

    #[inline(always)]
    pub fn normals(&self) -> [Vec4; 2] {
        self.normals.map(Vec4::from_array)
    }

    #[inline(always)]
    pub fn turned_vertices(&self, Rotation2 { cos, sin }: Rotation2) -> [Vec4; 2] {
        let [x, y] = self.vertices();
        [x * cos - y * sin, x * sin + y * cos]
    }
}

impl Polygon {
    #[inline]
    fn new(vertices: &[Vec2]) -> Self {
        let outward = |(start, end): (Vec2, Vec2)| (start - end).perp().direction();
        match cyclic_pairs(vertices).map(outward).collect::<Option<SmallVec<[_; 8]>>>() {
            Some(normals) => Self::with_normals(vertices, &normals),
            None => Self::with_normals(&vertices[..1], &[Vec2::ZERO]),
        }
    }

    #[inline]
    fn with_normals(vertices: &[Vec2], normals: &[Vec2]) -> Self {
        let four = |first: usize| {
            let [vertices, normals] = [vertices, normals].map(|all| [0, 1].map(|i| four_of(all, first, |v| v.at(i))));
            FourCorners { vertices, normals }
        };
        let corners = match vertices.len() {
            ..=4 => Corners::Few(four(0)),
            count => Corners::Many((0..count).step_by(4).map(four).collect()),
        };
        Self { corners, count: vertices.len() as u32 }
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        self.count as usize
    }

    /// Whether the polygon has at most four vertices.
    #[inline(always)]
    pub fn is_small(&self) -> bool {
        matches!(self.corners, Corners::Few(_))
    }

    #[inline(always)]
    pub fn fours(&self) -> &[FourCorners] {
        match &self.corners {
            Corners::Few(four) => std::slice::from_ref(four),
            Corners::Many(fours) => fours,
        }
    }

    #[inline(always)]
    pub fn vertex(&self, index: usize) -> Vec2 {
        Vec2::from_fn(|i| self.fours()[index / 4].vertices[i][index % 4])
    }

    #[inline(always)]
    pub fn normal(&self, index: usize) -> Vec2 {
        Vec2::from_fn(|i| self.fours()[index / 4].normals[i][index % 4])
    }

    #[inline(always)]
    pub fn edge(&self, index: usize) -> [Vec2; 2] {
        [self.vertex(index), self.vertex(std::hint::select_unpredictable(index + 1 < self.count(), index + 1, 0))]
    }

    /// The edge whose normal is nearest to `direction`.
    #[inline(always)]
    pub fn facing(&self, direction: Vec2) -> usize {
        let normals = self.fours().iter().map(FourCorners::normals);
        greatest_of_fours(normals.map(|[x, y]| x * direction.x + y * direction.y)).0
    }

    /// The edge with the greatest separation from a point, and that separation.
    #[inline(always)]
    pub fn edge_under(&self, point: Vec2) -> (usize, f32) {
        greatest_of_fours(self.fours().iter().map(|four| {
            let [along_x, along_y] = four.normals();
            let [x, y] = four.vertices();
            along_x * (point.x - x) + along_y * (point.y - y)
        }))
    }

    fn solid_mass(&self) -> MassProperties<Dim2> {
        let apex = self.vertex(0);
        let triangle = |(b, c): (Vec2, Vec2)| {
            let u = b - apex;
            let v = c - apex;
            let mass = 0.5 * u.perp_dot(v).max(0.0);
            let inertia = mass * (u.length_squared() + v.length_squared() + (u - v).length_squared()) / 36.0;
            MassProperties { mass, center: apex + (u + v) / 3.0, inertia }
        };
        cyclic_pairs(&self.corners()).map(triangle).fold(MassProperties::NOTHING, |sum, part| sum + part)
    }

    /// The normal of the edge before a vertex, and the angle from that normal to the next edge's.
    fn corner(&self, index: usize) -> (Vec2, f32) {
        let before = self.normal((index + self.count() - 1) % self.count());
        let after = self.normal(index);
        (before, libm::atan2f(before.perp_dot(after).abs(), before.dot(after)))
    }
}

fn turned(unit: Vec2, angle: f32) -> Vec2 {
    let (sin, cos) = libm::sincosf(angle);
    unit * cos + unit.perp() * sin
}

impl Core<Dim2> for Polygon {
    type Hint = ();
    type Wide<L: Real> = WidePolygons<L>;

    #[inline(always)]
    fn simplex(vertices: &[Vec2]) -> Self {
        if let &[start, end] = vertices
            && let Some(normal) = (start - end).perp().direction()
        {
            let fours = |first: Vec2, second: Vec2| [0, 1].map(|i| Vec4::splat(first[i]).with_y(second[i]).to_array());
            let four = FourCorners { vertices: fours(start, end), normals: fours(normal, -normal) };
            return Self { corners: Corners::Few(four), count: 2 };
        }
        Self::new(vertices)
    }

    fn cuboid(half: Vec2) -> Self {
        let vertices = [-half, Vec2::new(half.x, -half.y), half, Vec2::new(-half.x, half.y)];
        Self::with_normals(&vertices, &[Vec2::NEG_Y, Vec2::X, Vec2::Y, Vec2::NEG_X])
    }

    fn hull(points: &[Vec2]) -> Checked<Self> {
        let flat = || InputError::new("hull", "has no area", "give at least three points that are not in one line");
        convex_polygon(points).map(|corners| Self::new(&corners)).filter(|polygon| polygon.count > 2).ok_or_else(flat)
    }

    fn family(&self) -> u8 {
        self.count.next_power_of_two().ilog2().min(3) as u8
    }

    #[inline(always)]
    fn prefetch(&self) {
        if let Corners::Many(fours) = &self.corners {
            prefetch(fours.as_ptr().cast::<[FourCorners; 3]>(), usize::MAX);
        }
    }

    #[inline(always)]
    fn support(&self, direction: Vec2) -> Vec2 {
        let vertices = self.fours().iter().map(FourCorners::vertices);
        self.vertex(greatest_of_fours(vertices.map(|[x, y]| x * direction.x + y * direction.y)).0)
    }

    #[inline(always)]
    fn reach(&self, direction: Vec2) -> f32 {
        let vertices = self.fours().iter().map(FourCorners::vertices);
        highest_of_fours(vertices.map(|[x, y]| x * direction.x + y * direction.y))
    }

    #[inline]
    fn bounds(&self, rotation: Rotation2) -> Aabb<Dim2> {
        let [min, max] = span_of_fours(self.fours().iter().map(|four| four.turned_vertices(rotation)));
        Aabb { min: min.into(), max: max.into() }
    }

    fn corners(&self) -> SmallVec<[Vec2; 8]> {
        (0..self.count()).map(|index| self.vertex(index)).collect()
    }

    #[inline]
    fn face_normal(&self, direction: Vec2) -> Option<Vec2> {
        (self.count > 1).then(|| self.normal(self.facing(direction)))
    }

    #[inline]
    fn face_towards(&self, point: Vec2) -> Option<Vec2> {
        (self.count > 1).then(|| self.normal(self.edge_under(point).0))
    }

    fn inner_radius(&self) -> f32 {
        let center = self.solid_mass().center;
        self.planes().map_or(0.0, |planes| planes.map(|(n, offset)| offset - n.dot(center)).fold(f32::MAX, f32::min))
    }

    fn stretched(&self, scale: Vec2) -> Option<Self> {
        let mut vertices = self.corners();
        vertices.iter_mut().for_each(|vertex| *vertex *= scale);
        if scale.x * scale.y < 0.0 {
            vertices.reverse();
        }
        Some(Self::new(&vertices))
    }

    /// Sums the mass of the polygon, of a strip along each edge, and of a sector at each vertex.
    fn mass(&self, radius: f32) -> Option<MassProperties<Dim2>> {
        let square = radius * radius;
        if self.count == 1 {
            let mass = PI * square;
            return Some(MassProperties { mass, center: self.vertex(0), inertia: 0.5 * mass * square });
        }
        let mut total = self.solid_mass();
        for index in (0..self.count()).filter(|_| radius > 0.0) {
            let [start, end] = self.edge(index);
            let normal = self.normal(index);
            let mass = radius * (end - start).length();
            let inertia = mass * (square + (end - start).length_squared()) / 12.0;
            total = total + MassProperties { mass, center: (start + end + normal * radius) * 0.5, inertia };

            let (before, angle) = self.corner(index);
            let mass = 0.5 * angle * square;
            let offset = 4.0 / 3.0 * radius * libm::sinf(0.5 * angle) / angle.max(1e-9);
            let center = start + turned(before, 0.5 * angle) * offset;
            total = total + MassProperties { mass, center, inertia: mass * (0.5 * square - offset * offset) };
        }
        // Rounding must not move the centre of a symmetric shape off its origin.
        let is_centered = total.center.length_squared() < CENTER_ROUNDING * total.mass;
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

    #[inline(always)]
    fn fits_lanes(&self) -> bool {
        self.count <= 8
    }

    /// Two points have no kernel, since neither has an edge to give a separating axis.
    #[inline(always)]
    fn kernel(&self, other: &Self) -> Option<Kernel> {
        (self.fits_lanes() & other.fits_lanes() & (self.count + other.count > 2)).then_some(Kernel::Faces)
    }

    fn planes(&self) -> Option<impl Iterator<Item = (Vec2, f32)>> {
        let planes = (0..self.count()).map(|index| (self.normal(index), self.normal(index).dot(self.vertex(index))));
        (self.count > 2).then_some(planes)
    }

    fn outline(&self, radius: f32, line: &mut dyn FnMut(Vec2, Vec2)) {
        let mut ring = Vec::new();
        for (index, vertex) in self.corners().into_iter().enumerate() {
            let (before, angle) = if self.count == 1 { (Vec2::X, 2.0 * PI) } else { self.corner(index) };
            let pieces = if radius > 0.0 { (angle * 5.0).ceil() as u32 } else { 0 };
            ring.extend(
                (0..=pieces).map(|i| vertex + turned(before, angle * i as f32 / pieces.max(1) as f32) * radius),
            );
        }
        cyclic_pairs(&ring).for_each(|(start, end)| line(start, end));
        if let [center] = self.corners()[..] {
            // A spoke makes a circle's rotation visible.
            line(center, center + Vec2::X * radius);
        }
    }

    fn triangles(&self, triangle: &mut dyn FnMut([Vec2; 3])) {
        self.corners()[1..].windows(2).for_each(|edge| triangle([self.vertex(0), edge[0], edge[1]]));
    }

    fn directions() -> impl Iterator<Item = Vec2> {
        around_circle(32).map(Vec2::from)
    }
}
