//! Rays, casts and overlaps. A query that is given NaN, a zero direction or an invalid shape finds nothing.

mod from_origin;

use super::World;
use crate::math::{Dimension, PrecisePoint};
use crate::query::QueryView;
pub use from_origin::Queries;

impl<D: Dimension> World<D> {
    pub(super) fn view(&self) -> QueryView<'_, D> {
        QueryView::new(&self.model, &self.broad_phase)
    }

    /// Lets queries see the edits made since the last step.
    pub fn refresh_queries(&mut self) {
        self.broad_phase.rebuild();
    }

    /// The same as [`queries`](Self::queries), with every position measured from `origin`.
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

    /// The world's rays, casts and overlaps.
    #[inline]
    pub fn queries(&self) -> Queries<'_, D> {
        Queries { view: self.view(), dt: self.clock.dt }
    }
}
