//! Where a ray enters a convex shape.

use super::sweep::{Path, SweptConvex, SweptPair};
use crate::geometry::shape::{Convex, Core};
use crate::geometry::tree::RaySlabs;
use crate::math::{Aabb, Dimension, Linear, Pose, Rotation};

/// The box around each stretch of a march is widened by this fraction of the stretch's length, so that no border is
/// missed.
const STRETCH_OVERLAP: f32 = 1e-3;
/// The most stretches in a march, which bounds its cost.
const MAX_STRETCHES: f32 = 65536.0;
/// The tolerance of a ray's hit on a curved shape, as a fraction of the shape's size.
const SWEEP_TOLERANCE: f32 = 2e-5;

#[derive(Clone, Copy, Debug)]
pub struct Ray<D: Dimension> {
    pub origin: D::Vector,
    /// The direction, which has unit length.
    pub direction: D::Vector,
}

/// A distance along the ray, and the surface's normal there. A ray that starts inside hits at distance zero, with a
/// normal that opposes its direction.
pub type Entry<D> = Option<(f32, <D as Dimension>::Vector)>;

impl<D: Dimension> Ray<D> {
    #[inline]
    pub fn at(&self, distance: f32) -> D::Vector {
        self.origin + self.direction * distance
    }

    #[inline]
    pub fn seen_from(&self, pose: &Pose<D>) -> Self {
        Self { origin: pose.inverse_transform_point(self.origin), direction: pose.rotation.unrotate(self.direction) }
    }

    /// Prepares the ray for traversing a tree, as the path of a box with this `half_size`.
    #[inline(always)]
    pub fn ray_slabs(&self, half_size: D::Vector) -> RaySlabs {
        RaySlabs::new(self.origin, self.direction, half_size)
    }

    /// Visits the boxes of successive stretches of the ray within `bounds`. `visit` may lower the limit.
    pub fn march(&self, bounds: &Aabb<D>, stretch: f32, limit: &mut f32, mut visit: impl FnMut(&Aabb<D>, &mut f32)) {
        let bounds = bounds.inflated(STRETCH_OVERLAP * stretch);
        let inverse = self.direction.map_each(f32::recip);
        let Some((enter, leave)) = bounds.crossing(self.origin, inverse, *limit) else { return };
        let count = ((leave - enter) / stretch).ceil().clamp(1.0, MAX_STRETCHES);
        let distance = |index: u32| enter + (leave - enter) * (index as f32 / count);
        for index in 0..count as u32 {
            if distance(index) <= *limit {
                let ends = [self.at(distance(index)), self.at(distance(index + 1))];
                visit(&Aabb::around(ends).inflated(STRETCH_OVERLAP * stretch), limit);
            } else {
                break;
            }
        }
    }

    pub fn cast_against(&self, convex: &Convex<D>, limit: f32) -> Entry<D> {
        if let Some(half_size) = convex.as_sharp_box() {
            return self.enter_box(half_size, limit);
        }
        match convex.core.planes() {
            Some(planes) if convex.radius == 0.0 => self.enter_planes(planes, limit),
            _ if convex.extent == 0.0 => self.enter_ball(convex.radius, limit),
            _ => self.cast_by_sweep(convex, limit),
        }
    }

    /// Where the ray enters the region that is behind all the planes.
    #[inline]
    pub fn enter_planes(&self, planes: impl Iterator<Item = (D::Vector, f32)>, limit: f32) -> Entry<D> {
        let mut enter = (0.0, -self.direction);
        let mut leave = limit;
        for (normal, offset) in planes {
            let height = normal.dot(self.origin) - offset;
            let climb = normal.dot(self.direction);
            if climb < 0.0 && -height / climb >= enter.0 {
                enter = (-height / climb, normal);
            } else if climb > 0.0 {
                leave = leave.min(-height / climb);
            } else if climb == 0.0 && height > 0.0 {
                return None;
            }
        }
        (enter.0 <= leave).then_some(enter)
    }

    /// Where the ray enters a box about the origin. Opposite faces are tested as a pair.
    #[inline(always)]
    pub fn enter_box(&self, half_size: D::Vector, limit: f32) -> Entry<D> {
        let inverse = self.direction.map_each(f32::recip);
        let (enter, _) = Aabb::<D>::centered(D::Vector::ZERO, half_size).crossing(self.origin, inverse, limit)?;
        let side = |axis: usize| -inverse.at(axis).signum();
        let is_entered =
            |&axis: &usize| (side(axis) * half_size.at(axis) - self.origin.at(axis)) * inverse.at(axis) == enter;
        Some((enter, (0..D::AXES).rfind(is_entered).map_or(-self.direction, |axis| D::Vector::axis(axis) * side(axis))))
    }

    /// Where the ray crosses a segment in 2D or a triangle in 3D, from either side. A ray cannot slip between two
    /// adjacent facets.
    #[inline]
    pub fn enter_facet(&self, vertices: &[D::Vector], normal: D::Vector, limit: f32) -> Entry<D> {
        let climb = normal.dot(self.direction);
        let distance = normal.dot(vertices[0] - self.origin) / climb;
        if !(0.0..=limit).contains(&distance) {
            return None;
        }
        // `side` tells which side of an edge, or of a vertex in 2D, the ray passes. Both facets that meet there compute
        // the same number.
        let side = |i: usize| {
            let from = vertices[i] - self.origin;
            let to = vertices[(i + 1) % D::AXES] - self.origin;
            match D::AXES {
                2 => D::cross(self.direction, from).at(0) * if i == 0 { 1.0 } else { -1.0 },
                _ => D::Vector::from_fn(|axis| D::cross(from + to, to - from).at(axis)).dot(self.direction),
            }
        };
        let sides = D::Vector::from_fn(side);
        let passes_through = sides.least() >= 0.0 || sides.greatest() <= 0.0;
        passes_through.then_some((distance, if climb < 0.0 { normal } else { -normal }))
    }

    fn enter_ball(&self, radius: f32, limit: f32) -> Entry<D> {
        if self.origin.length() <= radius {
            return Some((0.0, -self.direction));
        }
        let nearest = self.origin.reject_from_unit(self.direction);
        let half_chord = (radius * radius - nearest.length_squared()).sqrt();
        let distance = -self.origin.dot(self.direction) - half_chord;
        let normal = (nearest - self.direction * half_chord).direction()?;
        (0.0..=limit).contains(&distance).then_some((distance, normal))
    }

    fn cast_by_sweep(&self, convex: &Convex<D>, limit: f32) -> Entry<D> {
        // Starting from the shape's bounding ball keeps the numbers small.
        let size = convex.extent + convex.radius;
        let (skipped, _) = self.enter_ball(1.01 * size, limit)?;
        let length = (limit - skipped).min(2.1 * size);
        let point = Convex::point();
        let swept = SweptPair {
            a: SweptConvex { convex, path: Path::straight(Pose::IDENTITY, D::Vector::ZERO) },
            b: SweptConvex {
                convex: &point,
                path: Path::straight(Pose::at(self.at(skipped)), self.direction * length),
            },
        };
        let mut hint = Default::default();
        let start = swept.at_start(f32::MAX, &mut hint);
        if start.separation.distance < 0.0 {
            return Some((skipped, -self.direction));
        }
        let hit = swept.time_of_impact(start, 0.0, SWEEP_TOLERANCE * size, hint)?;
        Some((skipped + hit.time * length, hit.separation.normal))
    }
}
