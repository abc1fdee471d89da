//! Finding the colliders that shield a point from a blast.

use arrayvec::ArrayVec;

use super::exposure::Sight;
use crate::base::BodyId;
use crate::geometry::ray::Ray;
use crate::geometry::shape::Shape;
use crate::math::{Dimension, Linear, PrecisePoint, Rotation};
use crate::model::Collider;
use crate::query::{Filter, QueryView};

/// The number of shields that are cached. A body in a stack is shaded by about this many neighbours.
const RECENT_SHIELDS: usize = 4;

/// A collider, as the blast sees it.
struct Shield<'a, D: Dimension> {
    body: BodyId,
    sight: Sight,
    shape: &'a Shape<D>,
    rotation: D::Rotation,
    /// The blast's position, in the shape's frame.
    origin: D::Vector,
}

/// Rays from one point. Successive rays mostly hit the same few colliders, so those are tried before the tree.
pub struct Shadows<'a, D: Dimension> {
    view: QueryView<'a, D>,
    origin: D::Vector,
    shields: Filter<'a, D>,
    /// The colliders that were hit recently, with the latest first.
    recent: ArrayVec<Shield<'a, D>, RECENT_SHIELDS>,
}

impl<'a, D: Dimension> Shadows<'a, D> {
    pub fn new(view: QueryView<'a, D>, origin: D::Vector, shields: Filter<'a, D>) -> Self {
        Self { view, origin, shields, recent: ArrayVec::new() }
    }

    /// Finds what blocks the ray to `point`, which is on `target` and is measured from the blast. A hit on `target`
    /// itself within `slack` of the point is ignored.
    pub fn sight_of(&mut self, point: D::Vector, target: BodyId, slack: f32) -> Sight {
        let Some(direction) = point.direction() else { return Sight::Blocked };
        let distance = point.dot(direction);
        // A collider that contains the blast, such as a grenade, is hit at distance zero and does not block it.
        let is_in_the_way =
            |body: BodyId, at: f32| at > 0.0 && at < if body == target { distance - slack } else { distance };
        let stops = |shield: &Shield<D>| {
            let ray = Ray { origin: shield.origin, direction: shield.rotation.unrotate(direction) };
            shield.shape.distance_along(&ray, distance).is_some_and(|at| is_in_the_way(shield.body, at))
        };
        if let Some(place) = self.recent.iter().position(stops) {
            self.recent.swap(0, place);
            return self.recent[0].sight;
        }

        let (model, mut found) = (self.view.model, None);
        self.view.trace_ray(Ray { origin: self.origin, direction }, distance, self.shields, &mut |hit| {
            found = found.or(is_in_the_way(model.colliders[hit.collider].body, hit.distance).then_some(hit.collider));
            if found.is_some() { 0.0 } else { distance }
        });
        let Some(id) = found else { return Sight::Clear };
        let collider @ Collider { body, options, .. } = &model.colliders[id];
        let pose = collider.pose_from(PrecisePoint::new(self.origin), &model.bodies[*body]);
        let origin = pose.inverse_transform_point(D::Vector::default());
        let sight = if options.shape.as_convex().is_some() { Sight::Convex(id.into()) } else { Sight::Blocked };
        self.recent.truncate(RECENT_SHIELDS - 1);
        self.recent.insert(0, Shield { body: *body, sight, shape: &options.shape, rotation: pose.rotation, origin });
        sight
    }
}
