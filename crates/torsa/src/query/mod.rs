//! Rays, shape casts and nearest points, against the colliders in the broad phase.

mod way_out;

use crate::base::ColliderId;
use crate::base::tuning::{FACE_COSINE, LARGEST_INPUT, TOUCH_DISTANCE, TOUCH_SHARE};
use crate::broad_phase::BroadPhase;
use crate::geometry::ray::Ray;
use crate::geometry::shape::{Core, Hint, Part, Shape, Verdict};
use crate::geometry::sweep::{Path, SweepSample, SweptPair};
use crate::geometry::{SweptShape, for_each_part_pair};
use crate::math::{Aabb, Dimension, Linear, Pose, PrecisePoint, Rotation, check};
use crate::model::{Collider, Model};

/// A motion that goes into a surface by less than this cosine slides along it.
pub const GRAZING_COSINE: f32 = 1e-4;
/// Share of the touch distance that a cast stops within.
const CAST_PRECISION: f32 = 0.2;
/// An edge that comes no nearer than this share of the skin only grazes it.
const GRAZING_SKIN_SHARE: f32 = 0.7;
/// The first stretch of a cast, in its shape's sizes.
const FIRST_STRETCH: f32 = 4.0;
/// The least length, and share of a length, that is not lost to rounding.
const ROUNDING: f32 = 1e-6;

/// Is told of a hit, and returns how far to go on looking.
pub type Report<'a, D> = &'a mut dyn FnMut(Hit<D>) -> f32;

/// Says which colliders a query may find.
pub type Filter<'a, D> = &'a dyn Fn(&Collider<D>) -> bool;

/// A place on a collider that a query found.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit<D: Dimension> {
    /// What was found.
    pub collider: ColliderId,
    /// m, along the cast or from the query's point or shape. For those, it is negative inside the collider.
    pub distance: f32,
    /// m. On the collider, in the world.
    pub point: D::Vector,
    /// Out of the collider.
    pub normal: D::Vector,
}

/// The way that a shape is swept.
pub struct Cast<'a, D: Dimension> {
    pub rotation: D::Rotation,
    pub ray: Ray<D>,
    pub limit: f32,
    /// How far short of a surface it stops.
    pub skin: f32,
    /// Is shown each hit with the gap as its distance.
    pub accepts: &'a dyn Fn(&Hit<D>) -> bool,
}

pub fn checked_ray<D: Dimension>(origin: D::Vector, direction: D::Vector, limit: f32) -> Option<(Ray<D>, f32)> {
    let ray = Ray { origin, direction: direction.direction()? };
    (check::finite("origin", origin).is_ok() && limit >= 0.0).then_some((ray, limit.min(LARGEST_INPUT)))
}

/// What a query reads.
#[derive(Clone, Copy)]
pub struct QueryView<'a, D: Dimension> {
    pub model: &'a Model<D>,
    broad_phase: &'a BroadPhase<D>,
}

impl<'a, D: Dimension> QueryView<'a, D> {
    pub fn new(model: &'a Model<D>, broad_phase: &'a BroadPhase<D>) -> Self {
        Self { model, broad_phase }
    }

    pub fn first_on_ray(
        &self,
        origin: D::Vector,
        direction: D::Vector,
        limit: f32,
        filter: Filter<D>,
    ) -> Option<Hit<D>> {
        let (ray, limit) = checked_ray(origin, direction, limit)?;
        let mut first = None;
        self.trace_ray(ray, limit, filter, &mut |hit| first.insert(hit).distance);
        first
    }

    pub fn for_each_in(&self, bounds: &Aabb<D>, filter: Filter<D>, mut visit: impl FnMut(ColliderId, &Collider<D>)) {
        for tree in self.broad_phase.trees() {
            tree.overlapping(bounds, |index| {
                self.model
                    .colliders
                    .at_index(index)
                    .filter(|found| filter(found.1))
                    .into_iter()
                    .for_each(|(id, found)| visit(id, found));
            });
        }
    }

    /// Visits the colliders of dynamic and kinematic bodies whose fat boxes overlap `bounds`.
    pub fn for_each_moving_in(&self, bounds: &Aabb<D>, mut visit: impl FnMut(&Collider<D>)) {
        let [_, moving] = self.broad_phase.trees();
        moving.overlapping(bounds, |index| self.model.colliders.at_index(index).into_iter().for_each(|it| visit(it.1)));
    }

    /// Visits the colliders that a box of `half_size` meets along a ray, roughly the nearest first.
    #[inline]
    fn for_each_along(
        &self,
        (ray, half_size): (Ray<D>, D::Vector),
        mut limit: f32,
        filter: Filter<D>,
        mut visit: impl FnMut(ColliderId, &Collider<D>, &mut f32),
    ) {
        let ray_slabs = ray.ray_slabs(half_size);
        for tree in self.broad_phase.trees() {
            tree.along(&ray_slabs, &mut limit, |index, limit| {
                if let Some((id, collider)) = self.model.colliders.at_index(index).filter(|found| filter(found.1)) {
                    visit(id, collider, limit);
                }
            });
        }
    }

    pub fn trace_ray(&self, ray: Ray<D>, limit: f32, filter: Filter<D>, report: Report<D>) {
        self.for_each_along((ray, D::Vector::ZERO), limit, filter, |id, collider, limit| {
            let pose = collider.pose_from(PrecisePoint::new(ray.origin), &self.model.bodies[collider.body]);
            let local = Ray { origin: D::Vector::ZERO, ..ray }.seen_from(&pose);
            if let Some((distance, normal)) = collider.options.shape.cast_ray(&local, *limit) {
                *limit = report(Hit {
                    collider: id,
                    distance,
                    point: ray.at(distance),
                    normal: pose.rotation.rotate(normal),
                });
            }
        });
    }

    pub fn cast_tolerance(&self, shape: &Shape<D>) -> f32 {
        CAST_PRECISION * (TOUCH_DISTANCE * self.model.settings.length_unit).min(TOUCH_SHARE * shape.max_extent())
    }

    pub fn sweep(&self, shape: &Shape<D>, cast: &Cast<D>, filter: Filter<D>) -> Option<Hit<D>> {
        let &Cast { ray, skin, .. } = cast;
        let start = Pose::new(D::Vector::ZERO, cast.rotation);
        let bounds = shape.bounds(&start);
        let tolerance = self.cast_tolerance(shape);
        let middle = Ray { origin: ray.origin + bounds.center(), ..ray };
        let half_size = bounds.inflated(skin + tolerance).half_size();
        let mut first = None;
        self.for_each_along((middle, half_size), cast.limit, filter, |id, collider, limit| {
            let inverse = ray.direction.map_each(f32::recip);
            let Some((mut from, end)) = collider.bounds.widened(half_size).crossing(middle.origin, inverse, *limit)
            else {
                return;
            };
            // Stretches that double in length keep a long cast precise, and from visiting all of a mesh.
            let mut stretch = (FIRST_STRETCH * shape.max_extent()).max(ROUNDING * from).max(ROUNDING);
            while from <= end.min(*limit) {
                let origin = PrecisePoint::new(ray.origin) + ray.direction * from;
                let length = stretch.min(*limit - from);
                let moving = SweptShape { shape, path: Path::straight(start, ray.direction * length) };
                for_each_part_pair(
                    &self.model.standing(collider, origin),
                    &moving,
                    skin + tolerance,
                    |parts, swept| {
                        if let Some(sample) = first_touch(swept, skin, tolerance)
                            && from + sample.time * length <= *limit
                            && let Some(hit) = hit_at(id, parts[0], &sample, origin).filter(cast.accepts)
                        {
                            *limit = from + sample.time * length;
                            first = Some(Hit { distance: *limit, ..hit });
                        }
                    },
                );
                from += stretch;
                stretch *= 2.0;
            }
        });
        first
    }

    pub fn find_nearby(&self, shape: &Shape<D>, pose: Pose<D>, limit: f32, filter: Filter<D>, report: Report<D>) {
        let origin = PrecisePoint::new(pose.position);
        let probe =
            SweptShape { shape, path: Path::straight(Pose::new(D::Vector::ZERO, pose.rotation), D::Vector::ZERO) };
        self.for_each_in(&shape.bounds(&pose).inflated(limit), filter, |id, collider| {
            for_each_part_pair(&self.model.standing(collider, origin), &probe, limit.max(ROUNDING), |parts, swept| {
                let sample = swept.at_start(limit, &mut Default::default());
                if sample.separation.distance <= limit {
                    // Deep in a grid every way out is a join, but the overlap is real.
                    let whole =
                        || hit_at(id, &Part::whole(parts[0].convex), &sample, origin).filter(|hit| hit.distance < 0.0);
                    hit_at(id, parts[0], &sample, origin).or_else(whole).map(&mut *report);
                }
            });
        });
    }
}

/// When the gap closes to `skin`. An edge that only grazes the skin, as the next tile of a floor does, is no hit.
fn first_touch<D: Dimension>(swept: &SweptPair<D>, skin: f32, tolerance: f32) -> Option<SweepSample<D>> {
    let mut hint = Hint::<D>::default();
    let at_start = swept.at_start(swept.max_travel() + skin + tolerance, &mut hint);
    let sample = swept.time_of_impact(at_start, skin, tolerance, hint)?;
    let normal = sample.separation.normal;
    let is_on_face = swept.a.convex.core.face_normal(normal).is_some_and(|face| face.dot(normal) >= FACE_COSINE);
    (skin == 0.0 || is_on_face || swept.time_of_impact(sample, GRAZING_SKIN_SHARE * skin, tolerance, hint).is_some())
        .then_some(sample)
}

/// `None` at a join between two parts, where a neighbour has the true hit.
fn hit_at<D: Dimension>(
    collider: ColliderId,
    part: &Part<D>,
    sample: &SweepSample<D>,
    origin: PrecisePoint<D>,
) -> Option<Hit<D>> {
    let SweepSample { frame, separation, .. } = sample;
    let normal = match part.judge(separation.normal) {
        Verdict::Keep => separation.normal,
        Verdict::Replace(normal) => normal,
        Verdict::Drop => return None,
    };
    let point = (origin + frame.transform_point(separation.point - separation.normal * separation.distance)).rounded();
    Some(Hit { collider, distance: separation.distance, point, normal: frame.rotation.rotate(normal) })
}
