//! Rays, casts and overlaps. A query that is given NaN, a zero direction or an invalid shape finds nothing.

use super::World;
use super::routines::Report;
use crate::collider::Collider;
use crate::collision::{Moving, for_each_encounter};
use crate::error;
use crate::geometry::ray::Ray;
use crate::geometry::sweep::{Encounter, Moment, Path};
use crate::math::{Aabb, Dimension, Linear, Place, Pose, Rotation};
use crate::roster::ColliderId;
use crate::shape::{Core, Hint, Part, Shape, Verdict};
use crate::tuning::{FACE_COSINE, LARGEST_INPUT, TOUCH_DISTANCE, TOUCH_SHARE};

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

fn checked_ray<D: Dimension>(origin: D::Vector, direction: D::Vector, limit: f32) -> Option<(Ray<D>, f32)> {
    let ray = Ray { origin, direction: direction.direction()? };
    (error::finite("origin", origin).is_ok() && limit >= 0.0).then_some((ray, limit.min(LARGEST_INPUT)))
}

impl<D: Dimension> World<D> {
    /// Lets queries see the edits made since the last step.
    pub fn refresh_queries(&mut self) {
        self.broad.rebuild();
    }

    /// The first hit of a ray. One that starts inside a solid collider hits it at once.
    pub fn cast_ray(
        &self,
        origin: D::Vector,
        direction: D::Vector,
        max_distance: f32,
        filter: Filter<D>,
    ) -> Option<Hit<D>> {
        let ((ray, limit), mut first) = (checked_ray(origin, direction, max_distance)?, None);
        D::routines().ray(self, ray, limit, filter, &mut |hit| first.insert(hit).distance);
        first
    }

    /// Where a ray first meets each collider, nearest first.
    pub fn cast_ray_all(
        &self,
        origin: D::Vector,
        direction: D::Vector,
        max_distance: f32,
        filter: Filter<D>,
    ) -> Vec<Hit<D>> {
        let mut hits = Vec::new();
        if let Some((ray, limit)) = checked_ray(origin, direction, max_distance) {
            D::routines().ray(self, ray, limit, filter, &mut |hit| {
                hits.push(hit);
                limit
            });
        }
        hits.sort_by(|a, b| a.distance.total_cmp(&b.distance));
        hits
    }

    /// The first hit of a shape that moves without turning. What it starts out touching counts only if it moves in.
    pub fn cast_shape(
        &self,
        shape: &Shape<D>,
        pose: Pose<D>,
        direction: D::Vector,
        max_distance: f32,
        filter: Filter<D>,
    ) -> Option<Hit<D>> {
        let (ray, limit) = checked_ray(pose.position, direction, max_distance).filter(|_| !shape.is_half_space())?;
        let depth = -self.cast_tolerance(shape);
        let accepts = &|hit: &Hit<D>| hit.normal.dot(ray.direction) < -1e-4 || hit.distance < depth;
        D::routines().sweep(
            self,
            shape,
            &Cast { rotation: error::unit_pose(pose).ok()?.rotation, ray, limit, skin: 0.0, accepts },
            filter,
        )
    }

    /// The nearest point of any collider's surface, within `max_distance` metres of `point`.
    pub fn project_point(&self, point: D::Vector, max_distance: f32, filter: Filter<D>) -> Option<Hit<D>> {
        // Looking ever further keeps a large mesh from being searched whole.
        let mut radius = self.settings.length_unit;
        loop {
            let (limit, mut nearest) = (radius.min(max_distance), None::<Hit<D>>);
            self.for_each_nearby(&Shape::point(), Pose::at(point), limit, filter, |hit| {
                nearest = nearest.filter(|nearest| nearest.distance <= hit.distance).or(Some(hit));
            });
            if nearest.is_some() || limit < radius || radius > LARGEST_INPUT {
                return nearest.filter(|_| max_distance >= 0.0);
            }
            radius *= 4.0;
        }
    }

    /// Visits the nearest point of each convex part of each collider that is within `max_distance` metres of a shape.
    pub fn for_each_nearby(
        &self,
        shape: &Shape<D>,
        pose: Pose<D>,
        max_distance: f32,
        filter: Filter<D>,
        mut visit: impl FnMut(Hit<D>),
    ) {
        if let Ok(pose) = error::unit_pose(pose)
            && !shape.is_half_space()
        {
            D::routines().nearby(self, shape, pose, max_distance.min(LARGEST_INPUT), filter, &mut |hit| {
                visit(hit);
                max_distance
            });
        }
    }

    /// The colliders that a shape overlaps.
    pub fn overlap_shape(&self, shape: &Shape<D>, pose: Pose<D>, filter: Filter<D>) -> Vec<ColliderId> {
        let mut found = Vec::new();
        self.for_each_nearby(shape, pose, 0.0, filter, |hit| found.push(hit.collider));
        found.dedup();
        found
    }

    /// The colliders that hold a point.
    pub fn overlap_point(&self, point: D::Vector, filter: Filter<D>) -> Vec<ColliderId> {
        self.overlap_shape(&Shape::point(), Pose::at(point), filter)
    }

    /// The colliders whose bounding boxes overlap `bounds`.
    pub fn overlap_bounds(&self, bounds: Aabb<D>, filter: Filter<D>) -> Vec<ColliderId> {
        let mut found = Vec::new();
        self.for_each_in(&bounds, filter, |id, _| {
            found.extend(self.collider_bounds(id).filter(|own| own.overlaps(&bounds)).map(|_| id))
        });
        found
    }

    pub(super) fn for_each_in(
        &self,
        bounds: &Aabb<D>,
        filter: Filter<D>,
        mut visit: impl FnMut(ColliderId, &Collider<D>),
    ) {
        for tree in [&self.broad.fixed, &self.broad.moving] {
            tree.overlapping(bounds, |index| {
                self.colliders
                    .at_index(index)
                    .filter(|found| filter(found.1))
                    .into_iter()
                    .for_each(|(id, found)| visit(id, found));
            });
        }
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
        let beam = ray.beam(half_size);
        for tree in [&self.broad.fixed, &self.broad.moving] {
            tree.along(&beam, &mut limit, |index, limit| {
                if let Some((id, collider)) = self.colliders.at_index(index).filter(|found| filter(found.1)) {
                    visit(id, collider, limit);
                }
            });
        }
    }

    pub(crate) fn standing<'a>(&self, collider: &'a Collider<D>, origin: Place<D>) -> Moving<'a, D> {
        let pose = collider.pose_from(origin, &self.bodies[collider.body]);
        Moving { shape: &collider.options.shape, path: Path::straight(pose, D::Vector::ZERO) }
    }

    pub(super) fn trace_ray(&self, ray: Ray<D>, limit: f32, filter: Filter<D>, report: Report<D>) {
        self.for_each_along((ray, D::Vector::ZERO), limit, filter, |id, collider, limit| {
            let pose = collider.pose_from(Place::new(ray.origin), &self.bodies[collider.body]);
            let local = Ray { origin: D::Vector::ZERO, ..ray }.seen_from(&pose);
            if let Some((distance, normal)) = collider.options.shape.enter(&local, *limit) {
                *limit = report(Hit {
                    collider: id,
                    distance,
                    point: ray.at(distance),
                    normal: pose.rotation.rotate(normal),
                });
            }
        });
    }

    fn cast_tolerance(&self, shape: &Shape<D>) -> f32 {
        0.2 * (TOUCH_DISTANCE * self.settings.length_unit).min(TOUCH_SHARE * shape.reach())
    }

    pub(super) fn sweep(&self, shape: &Shape<D>, cast: &Cast<D>, filter: Filter<D>) -> Option<Hit<D>> {
        let (&Cast { ray, skin, .. }, start) = (cast, Pose::new(D::Vector::ZERO, cast.rotation));
        let (bounds, tolerance) = (shape.bounds(&start), self.cast_tolerance(shape));
        let (middle, half_size) =
            (Ray { origin: ray.origin + bounds.center(), ..ray }, bounds.inflated(skin + tolerance).half_size());
        let mut first = None;
        self.for_each_along((middle, half_size), cast.limit, filter, |id, collider, limit| {
            let inverse = ray.direction.map_each(f32::recip);
            let Some((mut from, end)) = collider.bounds.widened(half_size).crossing(middle.origin, inverse, *limit)
            else {
                return;
            };
            // Stretches that double in length keep a long cast precise, and from visiting all of a mesh.
            let mut stretch = (4.0 * shape.reach()).max(1e-6 * from).max(1e-6);
            while from <= end.min(*limit) {
                let (origin, length) = (Place::new(ray.origin) + ray.direction * from, stretch.min(*limit - from));
                let moving = Moving { shape, path: Path::straight(start, ray.direction * length) };
                for_each_encounter(&self.standing(collider, origin), &moving, skin + tolerance, |parts, encounter| {
                    if let Some(moment) = first_touch(encounter, skin, tolerance)
                        && from + moment.time * length <= *limit
                        && let Some(hit) = hit_at(id, parts[0], &moment, origin).filter(cast.accepts)
                    {
                        *limit = from + moment.time * length;
                        first = Some(Hit { distance: *limit, ..hit });
                    }
                });
                (from, stretch) = (from + stretch, 2.0 * stretch);
            }
        });
        first
    }

    pub(super) fn find_nearby(
        &self,
        shape: &Shape<D>,
        pose: Pose<D>,
        limit: f32,
        filter: Filter<D>,
        report: Report<D>,
    ) {
        let origin = Place::new(pose.position);
        let probe = Moving { shape, path: Path::straight(Pose::new(D::Vector::ZERO, pose.rotation), D::Vector::ZERO) };
        self.for_each_in(&shape.bounds(&pose).inflated(limit), filter, |id, collider| {
            for_each_encounter(&self.standing(collider, origin), &probe, limit.max(1e-6), |parts, encounter| {
                let moment = encounter.outset(limit, &mut Default::default());
                if moment.separation.distance <= limit {
                    // Deep in a grid every way out is a join, but the overlap is real.
                    let whole =
                        || hit_at(id, &Part::whole(parts[0].convex), &moment, origin).filter(|hit| hit.distance < 0.0);
                    hit_at(id, parts[0], &moment, origin).or_else(whole).map(&mut *report);
                }
            });
        });
    }
}

/// When the gap closes to `skin`. An edge that only grazes the skin, as the next tile of a floor does, is no hit.
fn first_touch<D: Dimension>(encounter: &Encounter<D>, skin: f32, tolerance: f32) -> Option<Moment<D>> {
    let mut hint = Hint::<D>::default();
    let outset = encounter.outset(encounter.stride() + skin + tolerance, &mut hint);
    let moment = encounter.first_within(outset, skin, tolerance, hint)?;
    let normal = moment.separation.normal;
    let is_on_face = encounter.a.convex.core.face_normal(normal).is_some_and(|face| face.dot(normal) >= FACE_COSINE);
    (skin == 0.0 || is_on_face || encounter.first_within(moment, 0.7 * skin, tolerance, hint).is_some())
        .then_some(moment)
}

/// `None` at a join between two parts, where a neighbour has the true hit.
fn hit_at<D: Dimension>(collider: ColliderId, part: &Part<D>, moment: &Moment<D>, origin: Place<D>) -> Option<Hit<D>> {
    let Moment { frame, separation, .. } = moment;
    let normal = match part.judge(separation.normal) {
        Verdict::Keep => separation.normal,
        Verdict::Replace(normal) => normal,
        Verdict::Drop => return None,
    };
    let point = (origin + frame.transform_point(separation.point - separation.normal * separation.distance)).rounded();
    Some(Hit { collider, distance: separation.distance, point, normal: frame.rotation.rotate(normal) })
}
