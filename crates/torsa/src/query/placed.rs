//! Rays, casts and nearest points against one shape.

use super::{Cast, GRAZING_COSINE, ROUNDING, checked_ray};
use crate::base::tuning::LARGEST_INPUT;
use crate::geometry::ray::Ray;
use crate::geometry::shape::{Hint, Part, PartEntry, Shape, ShapePart, Verdict};
use crate::geometry::sweep::{Path, SweepSample, SweptPair};
use crate::geometry::{SweptShape, for_each_part_pair};
use crate::math::{Dimension, Linear, Pose, PrecisePoint, Rotation, Spatial, check};
use crate::model::{Body, Collider};

/// An edge that comes no nearer than this fraction of the skin only grazes it.
const GRAZING_SKIN_FRACTION: f32 = 0.7;
/// The first stretch of a cast, in its shape's sizes.
const FIRST_STRETCH: f32 = 4.0;
/// Fraction of its shape's size that a cast stops within, where there is no world to give a length.
const LONE_PRECISION: f32 = 1e-4;

/// A place on a shape that a query found.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ShapeHit<D: Dimension> {
    /// m, along the cast or from the query's point or shape. For those, it is negative in an overlap.
    pub distance: f32,
    /// m. On the shape, in the world.
    pub point: D::Vector,
    /// Out of the shape.
    pub normal: D::Vector,
    /// Which of its parts was found.
    pub part: ShapePart,
}

/// A shape at a pose, to ask questions of by itself. It needs no world.
///
/// A query that is given NaN, a zero direction or an invalid shape finds nothing. So does one between two half-spaces.
///
/// ```
/// use torsa::glam::Vec2;
/// use torsa::{Dim2, Pose, Shape};
///
/// let ball = Shape::<Dim2>::ball(1.0);
/// let hit = ball.at(Pose::at(Vec2::new(5.0, 0.0))).cast_ray(Vec2::ZERO, Vec2::X, 100.0).unwrap();
/// assert_eq!(hit.distance, 4.0);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct PlacedShape<'a, D: Dimension> {
    shape: &'a Shape<D>,
    /// Its pose is measured from here.
    base: PrecisePoint<D>,
    pose: Pose<D>,
}

impl<D: Dimension> Shape<D> {
    /// For queries against it alone.
    pub fn at(&self, pose: Pose<D>) -> PlacedShape<'_, D> {
        let rotation = check::unit_pose(pose).map_or(pose.rotation, |pose| pose.rotation);
        PlacedShape { shape: self, base: PrecisePoint::new(pose.position), pose: Pose::new(D::Vector::ZERO, rotation) }
    }
}

impl<D: Dimension> Collider<D> {
    #[inline(always)]
    pub(crate) fn placed(&self, body: &Body<D>, origin: PrecisePoint<D>) -> PlacedShape<'_, D> {
        let pose = self.path(body, D::Vector::ZERO, Spatial::ZERO).start;
        PlacedShape { shape: &self.options.shape, base: body.center.measured_from(origin), pose }
    }
}

impl<'a, D: Dimension> PlacedShape<'a, D> {
    /// The shape itself.
    pub fn shape(&self) -> &'a Shape<D> {
        self.shape
    }

    /// Where it is.
    pub fn pose(&self) -> Pose<D> {
        self.pose_from(PrecisePoint::default())
    }

    /// The first hit of a ray. One that starts inside a solid shape hits it at once.
    pub fn cast_ray(&self, origin: D::Vector, direction: D::Vector, max_distance: f32) -> Option<ShapeHit<D>> {
        let (ray, limit) = checked_ray(origin, direction, max_distance).filter(|_| self.is_valid())?;
        D::routines().ray_at(self, ray, limit)
    }

    /// Where `moving` first hits it, without turning. An overlap at the start counts, and a touch only if it moves in.
    pub fn cast_shape(&self, moving: &PlacedShape<D>, direction: D::Vector, max_distance: f32) -> Option<ShapeHit<D>> {
        let Pose { position, rotation } = moving.pose();
        let is_possible = self.is_valid() && moving.is_valid() && !moving.shape.is_half_space();
        let (ray, limit) = checked_ray(position, direction, max_distance).filter(|_| is_possible)?;
        let tolerance = LONE_PRECISION * moving.shape.max_extent();
        let accepts = |hit: &ShapeHit<D>| hit.normal.dot(ray.direction) < -GRAZING_COSINE || hit.distance < -tolerance;
        let cast = Cast { rotation, ray, limit, skin: 0.0, accepts: &|_| true };
        D::routines().sweep_at(self, &Sweep::new(moving.shape, &cast, tolerance), &accepts)
    }

    /// The nearest point of its surface. The distance is negative if `point` is inside.
    #[doc(alias = "closest_point")]
    pub fn project_point(&self, point: D::Vector) -> Option<ShapeHit<D>> {
        self.nearest_to(&Shape::point().at(Pose::at(point)), f32::INFINITY)
    }

    /// Its point that is nearest to `other`, or deepest in it, if they are within `max_distance` metres.
    /// The other's own point is `distance` along the normal from there.
    #[doc(alias("closest_points", "contact", "distance"))]
    pub fn nearest_to(&self, other: &PlacedShape<D>, max_distance: f32) -> Option<ShapeHit<D>> {
        if !(self.is_valid() && other.is_valid() && max_distance >= 0.0) {
            return None;
        }
        if other.shape.is_half_space() {
            let hit = other.nearest_to(Some(self).filter(|it| !it.shape.is_half_space())?, max_distance)?;
            let point = hit.point + hit.normal * hit.distance;
            return Some(ShapeHit { point, normal: -hit.normal, part: self.project_point(point)?.part, ..hit });
        }
        // Looking ever further keeps a large mesh from being searched whole.
        let mut radius = other.shape.max_extent().max(ROUNDING.sqrt());
        loop {
            let limit = radius.min(max_distance);
            let mut nearest = None::<ShapeHit<D>>;
            D::routines().nearby_at(self, other.shape, other.pose(), limit, &mut |hit| {
                nearest = nearest.filter(|nearest| nearest.distance <= hit.distance).or(Some(hit));
            });
            if nearest.is_some() || limit < radius || radius > LARGEST_INPUT {
                return nearest;
            }
            radius *= 4.0;
        }
    }

    /// Whether the two touch or overlap.
    pub fn overlaps(&self, other: &PlacedShape<D>) -> bool {
        self.nearest_to(other, 0.0).is_some()
    }

    /// Whether a point is inside it.
    pub fn contains(&self, point: D::Vector) -> bool {
        self.overlaps(&Shape::point().at(Pose::at(point)))
    }

    fn is_valid(&self) -> bool {
        self.shape.check().is_ok() && check::unit_pose(self.pose()).is_ok()
    }

    #[inline(always)]
    fn pose_from(&self, origin: PrecisePoint<D>) -> Pose<D> {
        Pose::new((self.base - origin) + self.pose.position, self.pose.rotation)
    }

    fn standing(&self, origin: PrecisePoint<D>) -> SweptShape<'a, D> {
        SweptShape { shape: self.shape, path: Path::straight(self.pose_from(origin), D::Vector::ZERO) }
    }

    pub(crate) fn shifted(self, shift: D::Vector) -> Self {
        Self { base: self.base + shift, ..self }
    }

    #[inline]
    pub(crate) fn trace(&self, ray: Ray<D>, limit: f32) -> Option<ShapeHit<D>> {
        let local = Ray { origin: D::Vector::ZERO, ..ray }.seen_from(&self.pose_from(PrecisePoint::new(ray.origin)));
        let entry = self.shape.cast_ray(&local, limit)?;
        Some(self.hit_of_ray(entry, &local, ray.at(entry.0)))
    }

    /// Visits where each of some rays, by its place, first meets it. They come with their limits, and their origins are measured
    /// from `origin`.
    #[inline]
    pub(crate) fn trace_each(
        &self,
        origin: PrecisePoint<D>,
        rays: &[(Ray<D>, f32)],
        mut visit: impl FnMut(usize, ShapeHit<D>),
    ) {
        let pose = self.pose_from(origin);
        for (place, (ray, limit)) in rays.iter().enumerate() {
            let local = ray.seen_from(&pose);
            if let Some(entry) = self.shape.cast_ray(&local, *limit) {
                visit(place, self.hit_of_ray(entry, &local, (origin + ray.at(entry.0)).rounded()));
            }
        }
    }

    #[inline(always)]
    fn hit_of_ray(&self, (distance, normal, index): PartEntry<D>, local: &Ray<D>, point: D::Vector) -> ShapeHit<D> {
        let part = self.shape.name_near(index, local.at(distance));
        ShapeHit { distance, point, normal: self.pose.rotation.rotate(normal), part }
    }

    /// The first hit that `accepts` takes, which is shown each with the separation as its distance.
    pub(crate) fn first_swept(
        &self,
        sweep: &Sweep<D>,
        mut limit: f32,
        accepts: &dyn Fn(&ShapeHit<D>) -> bool,
    ) -> Option<ShapeHit<D>> {
        let &Sweep { shape, rotation, ray, skin, tolerance, .. } = sweep;
        let inverse = ray.direction.map_each(f32::recip);
        let bounds = self.shape.bounds(&self.pose());
        let (mut from, end) = bounds.widened(sweep.half_size).crossing(sweep.middle.origin, inverse, limit)?;
        // Stretches that double in length keep a long cast precise, and from visiting all of a mesh.
        let mut stretch = (FIRST_STRETCH * shape.max_extent()).max(ROUNDING * from).max(ROUNDING);
        let mut first = None;
        while from <= end.min(limit) {
            let origin = PrecisePoint::new(ray.origin) + ray.direction * from;
            // Whether an edge only grazes depends on the length, so that must not depend on what has been found so far.
            let length = stretch.min(sweep.limit - from);
            let path = Path::straight(Pose::new(D::Vector::ZERO, rotation), ray.direction * length);
            for_each_part_pair(
                &self.standing(origin),
                &SweptShape { shape, path },
                skin + tolerance,
                |parts, swept| {
                    if let Some(sample) = first_touch(swept, skin, tolerance)
                        && from + sample.time * length <= limit
                        && let Some(hit) = self.hit_at(parts[0], &sample, origin).filter(accepts)
                    {
                        limit = from + sample.time * length;
                        first = Some(ShapeHit { distance: limit, ..hit });
                    }
                },
            );
            from += stretch;
            stretch *= 2.0;
        }
        first
    }

    /// Visits the nearest point of each part that is within `limit` of a shape.
    pub(crate) fn for_each_nearby(
        &self,
        shape: &Shape<D>,
        pose: Pose<D>,
        limit: f32,
        visit: &mut dyn FnMut(ShapeHit<D>),
    ) {
        let origin = PrecisePoint::new(pose.position);
        if let Some(hit) = self.engulfing(shape, pose) {
            return visit(hit);
        }
        let probe =
            SweptShape { shape, path: Path::straight(Pose::new(D::Vector::ZERO, pose.rotation), D::Vector::ZERO) };
        for_each_part_pair(&self.standing(origin), &probe, limit.max(ROUNDING), |[part, _], swept| {
            let sample = swept.at_start(limit, &mut Default::default());
            if sample.separation.distance <= limit {
                // Deep in a grid every way out is a join, but the overlap is real.
                let in_overlap = || {
                    (sample.separation.distance < 0.0)
                        .then(|| self.hit_along(sample.separation.normal, part, &sample, origin))
                };
                self.hit_at(part, &sample, origin).or_else(in_overlap).map(&mut *visit);
            }
        });
    }

    /// The way out of a filled mesh for a convex shape whose centre is in it, where its parts may not reach.
    #[inline]
    fn engulfing(&self, shape: &Shape<D>, pose: Pose<D>) -> Option<ShapeHit<D>> {
        let (filled, convex) = self.shape.as_filled().zip(shape.as_convex())?;
        let center = pose.rotation.rotate(convex.mass().center);
        let own = self.pose_from(PrecisePoint::new(pose.position) + center);
        let (depth, normal, index) = filled.way_out(own.inverse_transform_point(D::Vector::ZERO))?;
        let normal = own.rotation.rotate(normal);
        let below = convex.extent_along(&Pose::new(-center, pose.rotation), -normal);
        let part = self.shape.name_near(index, D::Vector::ZERO);
        Some(ShapeHit { distance: -depth - below, point: pose.position + center + normal * depth, normal, part })
    }

    /// `None` at a join between two parts, where a neighbour has the true hit.
    fn hit_at(&self, part: &Part<D>, sample: &SweepSample<D>, origin: PrecisePoint<D>) -> Option<ShapeHit<D>> {
        match part.judge(sample.separation.normal) {
            Verdict::Keep => Some(self.hit_along(sample.separation.normal, part, sample, origin)),
            Verdict::Replace(normal) => Some(self.hit_along(normal, part, sample, origin)),
            Verdict::Drop => None,
        }
    }

    fn hit_along(
        &self,
        normal: D::Vector,
        part: &Part<D>,
        sample: &SweepSample<D>,
        origin: PrecisePoint<D>,
    ) -> ShapeHit<D> {
        let SweepSample { frame, separation, .. } = sample;
        let point = origin + frame.transform_point(separation.point - separation.normal * separation.distance);
        ShapeHit {
            distance: separation.distance,
            point: point.rounded(),
            normal: frame.rotation.rotate(normal),
            part: self.shape.name_of(part),
        }
    }
}

/// A shape on its way, with what every target of its cast needs.
pub struct Sweep<'a, D: Dimension> {
    shape: &'a Shape<D>,
    rotation: D::Rotation,
    ray: Ray<D>,
    pub limit: f32,
    skin: f32,
    tolerance: f32,
    /// The way of its box, and how far that reaches.
    pub middle: Ray<D>,
    pub half_size: D::Vector,
}

impl<'a, D: Dimension> Sweep<'a, D> {
    pub fn new(shape: &'a Shape<D>, &Cast { rotation, ray, limit, skin, .. }: &Cast<D>, tolerance: f32) -> Self {
        let bounds = shape.bounds(&Pose::new(D::Vector::ZERO, rotation));
        let middle = Ray { origin: ray.origin + bounds.center(), ..ray };
        let half_size = bounds.inflated(skin + tolerance).half_size();
        Self { shape, rotation, ray, limit, skin, tolerance, middle, half_size }
    }
}

/// When the separation closes to `skin`. An edge that only grazes the skin, as the next tile of a floor does, is no hit.
fn first_touch<D: Dimension>(swept: &SweptPair<D>, skin: f32, tolerance: f32) -> Option<SweepSample<D>> {
    let mut hint = Hint::<D>::default();
    let at_start = swept.at_start(swept.max_travel() + skin + tolerance, &mut hint);
    let sample = swept.time_of_impact(at_start, skin, tolerance, hint)?;
    let normal = sample.separation.normal;
    let is_on_face = swept.a.convex.face_along(normal).is_some();
    (skin == 0.0 || is_on_face || swept.time_of_impact(sample, GRAZING_SKIN_FRACTION * skin, tolerance, hint).is_some())
        .then_some(sample)
}
