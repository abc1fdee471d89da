//! Rays, shape casts and nearest points, against the colliders in the broad phase.

mod placed;
mod way_out;

use crate::base::ColliderId;
use crate::base::tuning::{LARGEST_INPUT, TOUCH_DISTANCE, TOUCH_FRACTION};
use crate::broad_phase::BroadPhase;
use crate::geometry::ray::Ray;
use crate::geometry::shape::{Shape, ShapePart};
use crate::math::{Aabb, Dimension, Linear, Pose, PrecisePoint, check};
use crate::model::{Body, Collider, Model};
pub use placed::{PlacedShape, ShapeHit, Sweep};

/// A motion whose cosine with a surface's inward normal is less than this slides along the surface.
pub const GRAZING_COSINE: f32 = 1e-4;
/// The tolerance of a shape cast, as a fraction of the touch distance.
const CAST_PRECISION: f32 = 0.2;
/// The smallest length, and the smallest fraction of a length, that is not lost to rounding.
const ROUNDING: f32 = 1e-6;

/// A callback that receives a hit, and returns the distance up to which the search continues.
pub type Report<'a, D> = &'a mut dyn FnMut(Hit<D>) -> f32;

/// A predicate that selects the colliders that a query may find.
pub type Filter<'a, D> = &'a dyn Fn(&Collider<D>) -> bool;

/// A point on a collider that a query found.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit<D: Dimension> {
    /// The collider that was found.
    pub collider: ColliderId,
    /// The distance along a cast, or from the query's point or shape, in m. The latter is negative inside the collider.
    pub distance: f32,
    /// The point on the collider, in world space, in m.
    pub point: D::Vector,
    /// The normal, pointing out of the collider.
    pub normal: D::Vector,
    /// The part of the collider's shape that was found.
    pub part: ShapePart,
}

impl<D: Dimension> Hit<D> {
    #[inline(always)]
    pub(crate) fn on(collider: ColliderId, ShapeHit { distance, point, normal, part }: ShapeHit<D>) -> Self {
        Self { collider, distance, point, normal, part }
    }
}

/// The parameters of a shape cast.
pub struct Cast<'a, D: Dimension> {
    pub rotation: D::Rotation,
    pub ray: Ray<D>,
    pub limit: f32,
    /// The distance short of a surface at which the shape stops.
    pub skin: f32,
    /// A filter on hits. Each hit that it receives has the separation as its `distance`.
    pub accepts: &'a dyn Fn(&Hit<D>) -> bool,
}

pub fn checked_ray<D: Dimension>(origin: D::Vector, direction: D::Vector, limit: f32) -> Option<(Ray<D>, f32)> {
    let ray = Ray { origin, direction: direction.direction()? };
    (check::finite("origin", origin).is_ok() && limit >= 0.0).then_some((ray, limit.min(LARGEST_INPUT)))
}

/// The data that a query reads.
#[derive(Clone, Copy)]
pub struct QueryView<'a, D: Dimension> {
    pub model: &'a Model<D>,
    broad_phase: &'a BroadPhase<D>,
    /// The point from which every position that the view takes or returns is measured.
    pub origin: PrecisePoint<D>,
    /// The origin rounded to `f32` for the trees, and a bound on that rounding error.
    rough_origin: D::Vector,
    rounding: f32,
}

impl<'a, D: Dimension> QueryView<'a, D> {
    pub fn new(model: &'a Model<D>, broad_phase: &'a BroadPhase<D>) -> Self {
        Self { model, broad_phase, origin: PrecisePoint::default(), rough_origin: D::Vector::ZERO, rounding: 0.0 }
    }

    #[inline]
    pub fn from(self, origin: PrecisePoint<D>) -> Self {
        let rough_origin = origin.rounded();
        Self { origin, rough_origin, rounding: f32::EPSILON * rough_origin.map_each(f32::abs).greatest(), ..self }
    }

    #[inline]
    pub fn velocity_at(&self, body: &Body<D>, point: D::Vector) -> D::Vector {
        body.velocity.at_arm(self.origin + point - body.center)
    }

    /// The pose of a body's own frame, measured from the view's origin.
    #[inline]
    pub fn pose_of(&self, body: &Body<D>) -> Pose<D> {
        Pose::new(body.origin() - self.origin, body.rotation)
    }

    /// Converts a hit's point to world space.
    #[inline]
    pub fn in_world(&self, hit: Hit<D>) -> Hit<D> {
        Hit { point: (self.origin + hit.point).rounded(), ..hit }
    }

    #[inline(always)]
    fn for_trees(&self, bounds: &Aabb<D>) -> Aabb<D> {
        bounds.shifted(self.rough_origin).inflated(self.rounding)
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
        let bounds = &self.for_trees(bounds);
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
        moving.overlapping(&self.for_trees(bounds), |index| {
            self.model.colliders.at_index(index).into_iter().for_each(|it| visit(it.1))
        });
    }

    /// Visits the colliders whose fat boxes a box of `half_size` meets along a ray, roughly the nearest first.
    #[inline]
    fn for_each_along(
        &self,
        (ray, half_size): (Ray<D>, D::Vector),
        mut limit: f32,
        filter: Filter<D>,
        mut visit: impl FnMut(ColliderId, &Collider<D>, &mut f32),
    ) {
        let rough = Ray { origin: ray.origin + self.rough_origin, ..ray };
        let ray_slabs = rough.ray_slabs(half_size + D::Vector::splat(self.rounding));
        for tree in self.broad_phase.trees() {
            tree.along(&ray_slabs, &mut limit, |index, limit| {
                if let Some((id, collider)) = self.model.colliders.at_index(index).filter(|found| filter(found.1)) {
                    visit(id, collider, limit);
                }
            });
        }
    }

    #[inline(always)]
    pub fn placed(&self, collider: &'a Collider<D>) -> PlacedShape<'a, D> {
        collider.placed(&self.model.bodies[collider.body], self.origin)
    }

    pub fn trace_ray(&self, ray: Ray<D>, limit: f32, filter: Filter<D>, report: Report<D>) {
        self.for_each_along((ray, D::Vector::ZERO), limit, filter, |id, collider, limit| {
            if let Some(hit) = self.placed(collider).trace(ray, *limit) {
                *limit = report(Hit::on(id, hit));
            }
        });
    }

    /// Visits the first hit of each short ray on each collider, with the ray's index. Each ray comes with its limit,
    /// and starts at a point measured from `origin`. For rays that lie close together, this is quicker than casting
    /// them one by one.
    #[inline]
    pub fn trace_short_rays(
        &self,
        origin: PrecisePoint<D>,
        rays: &[(Ray<D>, f32)],
        filter: Filter<D>,
        mut visit: impl FnMut(usize, Hit<D>),
    ) {
        let bounds = rays.iter().fold(Aabb::empty(), |all, (ray, limit)| all.union(&ray.bounds(*limit)));
        self.for_each_in(&bounds.shifted(origin.rounded()), filter, |id, collider| {
            self.placed(collider).trace_each(origin, rays, |place, hit| visit(place, Hit::on(id, hit)));
        });
    }

    pub fn cast_tolerance(&self, shape: &Shape<D>) -> f32 {
        CAST_PRECISION * (TOUCH_DISTANCE * self.model.settings.length_unit).min(TOUCH_FRACTION * shape.max_extent())
    }

    pub fn sweep(&self, shape: &Shape<D>, cast: &Cast<D>, filter: Filter<D>) -> Option<Hit<D>> {
        let sweep = Sweep::new(shape, cast, self.cast_tolerance(shape));
        let mut first = None;
        self.for_each_along((sweep.middle, sweep.half_size), cast.limit, filter, |id, collider, limit| {
            let accepts = &|hit: &ShapeHit<D>| (cast.accepts)(&Hit::on(id, *hit));
            if let Some(hit) = self.placed(collider).first_swept(&sweep, *limit, accepts) {
                *limit = hit.distance;
                first = Some(Hit::on(id, hit));
            }
        });
        first
    }

    /// Casts a shape against one collider, as if the collider had been moved by `shift`.
    pub fn sweep_against(&self, shape: &Shape<D>, cast: &Cast<D>, id: ColliderId, shift: D::Vector) -> Option<Hit<D>> {
        let sweep = Sweep::new(shape, cast, self.cast_tolerance(shape));
        let collider = &self.model.colliders[id];
        let accepts = &|hit: &ShapeHit<D>| (cast.accepts)(&Hit::on(id, *hit));
        let target = self.placed(collider).shifted(shift);
        target.first_swept(&sweep, cast.limit, accepts).map(|hit| Hit::on(id, hit))
    }

    pub fn find_nearby(&self, shape: &Shape<D>, pose: Pose<D>, limit: f32, filter: Filter<D>, report: Report<D>) {
        self.for_each_in(&shape.bounds(&pose).inflated(limit), filter, |id, collider| {
            self.placed(collider).for_each_nearby(shape, pose, limit, &mut |hit| _ = report(Hit::on(id, hit)));
        });
    }
}
