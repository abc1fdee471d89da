//! Rays, casts and overlaps. A query that is given NaN, a zero direction or an invalid shape finds nothing.

mod from_origin;

use super::World;
use crate::base::ColliderId;
use crate::controllers::Slide;
use crate::geometry::shape::Shape;
use crate::math::{Aabb, Dimension, Pose, PrecisePoint};
use crate::query::{Filter, Hit, PlacedShape, QueryView};
pub use from_origin::Queries;

impl<D: Dimension> World<D> {
    pub(super) fn view(&self) -> QueryView<'_, D> {
        QueryView::new(&self.model, &self.broad_phase)
    }

    /// Lets queries see the edits made since the last step.
    pub fn refresh_queries(&mut self) {
        self.broad_phase.rebuild();
    }

    /// The same queries, with every position measured from `origin`.
    ///
    /// ```
    /// use torsa::glam::{DVec2, Vec2};
    /// use torsa::{BodyKind, ColliderOptions, Dim2, Pose, Shape, World};
    ///
    /// let mut world = World::<Dim2>::default();
    /// let rock = world.add_body(BodyKind::Static, Pose::IDENTITY, 0)?;
    /// world.add_collider(rock, ColliderOptions::new(Shape::ball(0.25)), 0)?;
    /// world.set_precise_position(rock, DVec2::new(1e7 + 0.5, 0.0))?;
    /// world.refresh_queries();
    /// let hit = world.queries_from(DVec2::new(1e7, 0.0)).cast_ray(Vec2::ZERO, Vec2::X, 10.0, &|_| true);
    /// assert_eq!(hit.unwrap().distance, 0.25);
    /// # Ok::<(), torsa::InputError>(())
    /// ```
    #[inline]
    pub fn queries_from(&self, origin: D::PreciseVector) -> Queries<'_, D> {
        Queries { view: self.view().from(PrecisePoint::exactly(origin)), dt: self.clock.dt }
    }

    #[inline]
    fn queries(&self) -> Queries<'_, D> {
        Queries { view: self.view(), dt: self.clock.dt }
    }

    /// A collider's shape where it is now, for queries against it alone.
    pub fn placed(&self, id: ColliderId) -> Option<PlacedShape<'_, D>> {
        self.queries().placed(id)
    }

    /// The first hit of a ray. One that starts inside a solid collider hits it at once.
    pub fn cast_ray(
        &self,
        origin: D::Vector,
        direction: D::Vector,
        max_distance: f32,
        filter: Filter<D>,
    ) -> Option<Hit<D>> {
        self.queries().cast_ray(origin, direction, max_distance, filter)
    }

    /// Where a ray first meets each collider, nearest first.
    pub fn cast_ray_all(
        &self,
        origin: D::Vector,
        direction: D::Vector,
        max_distance: f32,
        filter: Filter<D>,
    ) -> Vec<Hit<D>> {
        self.queries().cast_ray_all(origin, direction, max_distance, filter)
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
        self.queries().cast_shape(shape, pose, direction, max_distance, filter)
    }

    /// The nearest point of any collider's surface, within `max_distance` metres of `point`.
    pub fn project_point(&self, point: D::Vector, max_distance: f32, filter: Filter<D>) -> Option<Hit<D>> {
        self.queries().project_point(point, max_distance, filter)
    }

    /// Visits the nearest point of each convex part of each collider that is within `max_distance` metres of a shape.
    pub fn for_each_nearby(
        &self,
        shape: &Shape<D>,
        pose: Pose<D>,
        max_distance: f32,
        filter: Filter<D>,
        visit: impl FnMut(Hit<D>),
    ) {
        self.queries().for_each_nearby(shape, pose, max_distance, filter, visit)
    }

    /// The colliders that a shape overlaps.
    pub fn overlap_shape(&self, shape: &Shape<D>, pose: Pose<D>, filter: Filter<D>) -> Vec<ColliderId> {
        self.queries().overlap_shape(shape, pose, filter)
    }

    /// The colliders that hold a point.
    pub fn overlap_point(&self, point: D::Vector, filter: Filter<D>) -> Vec<ColliderId> {
        self.queries().overlap_point(point, filter)
    }

    /// The colliders whose bounding boxes overlap `bounds`.
    pub fn overlap_bounds(&self, bounds: Aabb<D>, filter: Filter<D>) -> Vec<ColliderId> {
        self.queries().overlap_bounds(bounds, filter)
    }

    /// Moves a shape by `motion` without turning it, sliding along what it meets. It first leaves any overlap.
    ///
    /// It stops a fortieth of its half width short of a surface. One-way colliders stop it only from their solid side.
    pub fn move_and_slide(&self, shape: &Shape<D>, pose: Pose<D>, motion: D::Vector, filter: Filter<D>) -> Slide<D> {
        self.queries().move_and_slide(shape, pose, motion, filter)
    }
}
