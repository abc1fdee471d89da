//! Rays, casts and nearest points against one shape.

use super::{Cast, GRAZING_COSINE, ROUNDING, checked_ray};
use crate::base::tuning::LARGEST_INPUT;
use crate::geometry::ray::Ray;
use crate::geometry::shape::{Hint, Part, PartEntry, Shape, ShapePart, Verdict};
use crate::geometry::sweep::{Path, SweepSample, SweptPair};
use crate::geometry::{SweptShape, for_each_part_pair};
use crate::math::{Dimension, Linear, Pose, PrecisePoint, Rotation, Spatial, check};
use crate::model::{Body, Collider};

/// An edge that comes no nearer than this fraction of the skin only grazes the cast shape.
const GRAZING_SKIN_FRACTION: f32 = 0.7;
/// The length of a cast's first stretch, in sizes of the cast shape.
const FIRST_STRETCH: f32 = 4.0;
/// The tolerance of a cast, as a fraction of the cast shape's size, where no world gives a length unit.
const LONE_PRECISION: f32 = 1e-4;

/// A point on a shape that a query found.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ShapeHit<D: Dimension> {
    /// The distance along a cast, or from the query's point or shape, in m. The latter is negative in an overlap.
    pub distance: f32,
    /// The point on the shape, in world space, in m.
    pub point: D::Vector,
    /// The normal, pointing out of the shape.
    pub normal: D::Vector,
    /// The part of the shape that was found.
    pub part: ShapePart,
}

/// A shape at a pose, which can be queried without a world.
///
/// A query that is given NaN, a zero direction or an invalid shape finds nothing. Nor does a query between two
/// half-spaces.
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
    /// The point from which `pose` is measured.
    base: PrecisePoint<D>,
    pose: Pose<D>,
}

impl<D: Dimension> Shape<D> {
    /// Places the shape at a pose, for queries against it alone.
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

    /// The shape's pose.
    pub fn pose(&self) -> Pose<D> {
        self.pose_from(PrecisePoint::default())
    }

    /// The first hit of a ray. A ray that starts inside a solid shape hits it at once.
    pub fn cast_ray(&self, origin: D::Vector, direction: D::Vector, max_distance: f32) -> Option<ShapeHit<D>> {
        let (ray, limit) = checked_ray(origin, direction, max_distance).filter(|_| self.is_valid())?;
        D::routines().ray_at(self, ray, limit)
    }

    /// The first hit of `moving` on this shape, as it translates without rotating. An overlap at the start counts as a
    /// hit, but a touch counts only if the motion leads inward.
    pub fn cast_shape(&self, moving: &PlacedShape<D>, direction: D::Vector, max_distance: f32) -> Option<ShapeHit<D>> {
        let Pose { position, rotation } = moving.pose();
        let is_possible = self.is_valid() && moving.is_valid() && !moving.shape.is_half_space();
        let (ray, limit) = checked_ray(position, direction, max_distance).filter(|_| is_possible)?;
        let tolerance = LONE_PRECISION * moving.shape.max_extent();
        let accepts = |hit: &ShapeHit<D>| hit.normal.dot(ray.direction) < -GRAZING_COSINE || hit.distance < -tolerance;
        let cast = Cast { rotation, ray, limit, skin: 0.0, accepts: &|_| true };
        D::routines().sweep_at(self, &Sweep::new(moving.shape, &cast, tolerance), &accepts)
    }

    /// The point of the shape's surface that is nearest to `point`. The distance is negative if `point` is inside.
    #[doc(alias = "closest_point")]
    pub fn project_point(&self, point: D::Vector) -> Option<ShapeHit<D>> {
        self.nearest_to(&Shape::point().at(Pose::at(point)), f32::INFINITY)
    }

    /// The point of this shape that is nearest to `other`, or deepest in it, if the two are within `max_distance`
    /// metres. The matching point of `other` is `distance` along the normal from there.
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
        // The search radius grows by steps, so that a large mesh is not searched whole.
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

    /// Whether the two shapes touch or overlap.
    pub fn overlaps(&self, other: &PlacedShape<D>) -> bool {
        self.nearest_to(other, 0.0).is_some()
    }

    /// Whether a point is inside the shape.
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

    /// Visits the first hit of each ray on the shape, with the ray's index. Each ray comes with its limit, and starts
    /// at a point measured from `origin`.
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

    /// The first hit of a shape cast that `accepts` allows. Each hit that `accepts` receives has the separation as its
    /// `distance`.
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
        // Stretches that double in length keep a long cast precise, and keep it from visiting all of a mesh.
        let mut stretch = (FIRST_STRETCH * shape.max_extent()).max(ROUNDING * from).max(ROUNDING);
        let mut first = None;
        while from <= end.min(limit) {
            let origin = PrecisePoint::new(ray.origin) + ray.direction * from;
            // Whether an edge only grazes depends on the length, so the length must not depend on earlier hits.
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
                // Deep in a grid every normal is rejected as an internal edge, but the overlap is real.
                let in_overlap = || {
                    (sample.separation.distance < 0.0)
                        .then(|| self.hit_along(sample.separation.normal, part, &sample, origin))
                };
                self.hit_at(part, &sample, origin).or_else(in_overlap).map(&mut *visit);
            }
        });
    }

    /// The hit that leads a convex shape out of a filled mesh that contains its centre. The mesh's parts may not reach
    /// that deep.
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

    /// The hit for a sample, or `None` at an internal edge between two parts, where a neighbour has the true hit.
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

/// A shape being cast, with the data that is the same for every target.
pub struct Sweep<'a, D: Dimension> {
    shape: &'a Shape<D>,
    rotation: D::Rotation,
    ray: Ray<D>,
    pub limit: f32,
    skin: f32,
    tolerance: f32,
    /// The ray that the centre of the shape's bounding box follows, and the half size of that box.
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

/// Finds when the separation closes to `skin`. An edge that only grazes the skin, as the next tile of a floor does, is
/// not a hit.
fn first_touch<D: Dimension>(swept: &SweptPair<D>, skin: f32, tolerance: f32) -> Option<SweepSample<D>> {
    let mut hint = Hint::<D>::default();
    let at_start = swept.at_start(swept.max_travel() + skin + tolerance, &mut hint);
    let sample = swept.time_of_impact(at_start, skin, tolerance, hint)?;
    let normal = sample.separation.normal;
    let is_on_face = swept.a.convex.face_along(normal).is_some();
    (skin == 0.0 || is_on_face || swept.time_of_impact(sample, GRAZING_SKIN_FRACTION * skin, tolerance, hint).is_some())
        .then_some(sample)
}
