//! What shields a point from a blast.

use std::cell::RefCell;

use arrayvec::ArrayVec;

use crate::base::BodyId;
use crate::geometry::ray::Ray;
use crate::geometry::shape::Shape;
use crate::math::{Dimension, PrecisePoint, Rotation};
use crate::query::{Filter, QueryView};

/// A body in a stack is shaded by about this many neighbours.
const RECENT_SHIELDS: usize = 4;

/// A collider, as the blast sees it.
struct Shield<'a, D: Dimension> {
    body: BodyId,
    shape: &'a Shape<D>,
    rotation: D::Rotation,
    /// The blast, in the shape's frame.
    origin: D::Vector,
}

/// Rays from one point. Those that follow each other mostly end on the same few colliders, which are tried before the tree.
pub struct Shadows<'a, D: Dimension> {
    view: QueryView<'a, D>,
    origin: D::Vector,
    shields: Filter<'a, D>,
    /// The latest is first.
    recent: RefCell<ArrayVec<Shield<'a, D>, RECENT_SHIELDS>>,
}

impl<'a, D: Dimension> Shadows<'a, D> {
    pub fn new(view: QueryView<'a, D>, origin: D::Vector, shields: Filter<'a, D>) -> Self {
        Self { view, origin, shields, recent: RefCell::default() }
    }

    /// Whether anything is in the way of a point of `target`. That body itself may be met up to `slack` short of the point.
    pub fn is_occluded(&self, direction: D::Vector, distance: f32, target: BodyId, slack: f32) -> bool {
        // What the blast goes off inside of, such as a grenade, is met at once, and does not muffle it.
        let is_in_the_way =
            |body: BodyId, at: f32| at > 0.0 && at < if body == target { distance - slack } else { distance };
        let stops = |shield: &Shield<D>| {
            let ray = Ray { origin: shield.origin, direction: shield.rotation.unrotate(direction) };
            shield.shape.cast_ray(&ray, distance).is_some_and(|(at, ..)| is_in_the_way(shield.body, at))
        };
        let mut recent = self.recent.borrow_mut();
        if let Some(place) = recent.iter().position(stops) {
            recent.swap(0, place);
            return true;
        }

        let (model, mut found) = (self.view.model, None);
        self.view.trace_ray(Ray { origin: self.origin, direction }, distance, self.shields, &mut |hit| {
            let collider = &model.colliders[hit.collider];
            found = found.or(is_in_the_way(collider.body, hit.distance).then_some(collider));
            if found.is_some() { 0.0 } else { distance }
        });
        let Some(collider) = found else { return false };
        let pose = collider.pose_from(PrecisePoint::new(self.origin), &model.bodies[collider.body]);
        let origin = pose.inverse_transform_point(D::Vector::default());
        recent.truncate(RECENT_SHIELDS - 1);
        recent
            .insert(0, Shield { body: collider.body, shape: &collider.options.shape, rotation: pose.rotation, origin });
        true
    }
}
