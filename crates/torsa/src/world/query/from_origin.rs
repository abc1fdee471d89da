//! The queries themselves, which measure from a point of the caller's choice.

use crate::base::ColliderId;
use crate::base::tuning::LARGEST_INPUT;
use crate::controllers::{Slide, Slider};
use crate::geometry::shape::Shape;
use crate::math::{Aabb, Dimension, Linear, Pose, check};
use crate::query::{Cast, Filter, GRAZING_COSINE, Hit, PlacedShape, QueryView, checked_ray};
#[cfg(doc)]
use crate::world::World;

/// A world's rays, casts and overlaps, from [`World::queries`] or [`World::queries_from`]. A query that is given NaN, a
/// zero direction or an invalid shape finds nothing.
#[derive(Clone, Copy)]
pub struct Queries<'a, D: Dimension> {
    pub(super) view: QueryView<'a, D>,
    /// The time step over which the obstacles last moved, in s.
    pub(super) dt: f32,
}

impl<'a, D: Dimension> Queries<'a, D> {
    /// A collider's shape where it is now, for queries against it alone.
    pub fn placed(&self, id: ColliderId) -> Option<PlacedShape<'a, D>> {
        self.view.model.colliders.get(id).map(|collider| self.view.placed(collider))
    }

    /// The first hit of a ray. A ray that starts inside a solid collider hits it at once.
    pub fn cast_ray(
        &self,
        origin: D::Vector,
        direction: D::Vector,
        max_distance: f32,
        filter: Filter<D>,
    ) -> Option<Hit<D>> {
        let (ray, limit) = checked_ray(origin, direction, max_distance)?;
        let mut first = None;
        D::routines().ray(self.view, ray, limit, filter, &mut |hit| first.insert(hit).distance);
        first
    }

    /// The first hit of a ray on each collider, nearest first.
    pub fn cast_ray_all(
        &self,
        origin: D::Vector,
        direction: D::Vector,
        max_distance: f32,
        filter: Filter<D>,
    ) -> Vec<Hit<D>> {
        let mut hits = Vec::new();
        if let Some((ray, limit)) = checked_ray(origin, direction, max_distance) {
            D::routines().ray(self.view, ray, limit, filter, &mut |hit| {
                hits.push(hit);
                limit
            });
        }
        hits.sort_by(|a, b| a.distance.total_cmp(&b.distance));
        hits
    }

    /// The first hit of a shape that moves without rotating.
    /// A collider that it touches at the start counts only if the shape moves into it.
    pub fn cast_shape(
        &self,
        shape: &Shape<D>,
        pose: Pose<D>,
        direction: D::Vector,
        max_distance: f32,
        filter: Filter<D>,
    ) -> Option<Hit<D>> {
        let (ray, limit) = checked_ray(pose.position, direction, max_distance).filter(|_| !shape.is_half_space())?;
        let depth = -self.view.cast_tolerance(shape);
        let accepts = &|hit: &Hit<D>| hit.normal.dot(ray.direction) < -GRAZING_COSINE || hit.distance < depth;
        D::routines().sweep(
            self.view,
            shape,
            &Cast { rotation: check::unit_pose(pose).ok()?.rotation, ray, limit, skin: 0.0, accepts },
            filter,
        )
    }

    /// The nearest point of any collider's surface, within `max_distance` metres of `point`.
    pub fn project_point(&self, point: D::Vector, max_distance: f32, filter: Filter<D>) -> Option<Hit<D>> {
        // Widening the search gradually avoids searching the whole of a large mesh.
        let mut radius = self.view.model.settings.length_unit;
        loop {
            let limit = radius.min(max_distance);
            let mut nearest = None::<Hit<D>>;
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
        if let Ok(pose) = check::unit_pose(pose)
            && !shape.is_half_space()
        {
            D::routines().nearby(self.view, shape, pose, max_distance.min(LARGEST_INPUT), filter, &mut |hit| {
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

    /// The colliders that contain a point.
    pub fn overlap_point(&self, point: D::Vector, filter: Filter<D>) -> Vec<ColliderId> {
        self.overlap_shape(&Shape::point(), Pose::at(point), filter)
    }

    /// The colliders whose bounding boxes overlap `bounds`.
    pub fn overlap_bounds(&self, bounds: Aabb<D>, filter: Filter<D>) -> Vec<ColliderId> {
        let mut found = Vec::new();
        self.view.for_each_in(&bounds, filter, |id, collider| {
            let own = collider.options.shape.bounds(&self.view.placed(collider).pose());
            found.extend(own.overlaps(&bounds).then_some(id));
        });
        found
    }

    /// Moves a shape by `motion` without rotating it, sliding along what it hits. The shape first leaves any overlap.
    ///
    /// The shape stops a fortieth of its half width short of a surface.
    /// One-way colliders stop it only from their solid side.
    pub fn move_and_slide(&self, shape: &Shape<D>, pose: Pose<D>, motion: D::Vector, filter: Filter<D>) -> Slide<D> {
        match check::unit_pose(pose).ok().filter(|_| check::finite("motion", motion).is_ok() && !shape.is_half_space())
        {
            Some(pose) => D::routines().slide(Slider::new(self.view, self.dt, shape, pose, filter), motion),
            None => Slide { position: pose.position, hits: Vec::new(), is_stuck: false },
        }
    }
}
