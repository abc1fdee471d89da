//! What overlaps a sensor once the step is done, or passed through it on the way.

use super::{Moving, for_each_encounter};
use crate::math::Place;
use crate::math::{Dimension, Rotation};
use crate::roster::{ColliderId, PairId};
use crate::shape::Hint;
use crate::world::World;

impl<D: Dimension> World<D> {
    /// The way that a collider has come in the last `share` of this step, measured from `origin`.
    pub(super) fn trail(&self, id: ColliderId, origin: Place<D>, share: f32) -> Moving<'_, D> {
        let (collider, body) = (&self.colliders[id], &self.bodies[self.colliders[id].body]);
        Moving {
            shape: &collider.options.shape,
            path: collider.path(body, body.center - origin, body.motion).rewound(share),
        }
    }

    pub(crate) fn sense(&mut self, id: PairId) {
        let [a, b] = self.pairs[id].bodies.map(|id| &self.bodies[id]);
        let budget = &mut self.pairs.note_mut(id).budget;
        *budget -= a.stride + b.stride;
        if *budget > 0.0 {
            return;
        }
        let share = 1.0 - a.bounced_at.unwrap_or(0.0).max(b.bounced_at.unwrap_or(0.0));
        let (pair, origin) = (&self.pairs[id], b.center);
        let [a, b] = pair.colliders.map(|id| self.trail(id, origin, share));
        let margin = 20.0 * pair.tolerance;
        let is_simple = a.shape.as_convex().is_some() && b.shape.as_convex().is_some();
        let (mut nearest, mut found) = (if is_simple { f32::MAX } else { margin }, None);
        for_each_encounter(&a, &b, margin, |_, encounter| {
            let mut hint = Hint::<D>::default();
            let end = encounter.at(1.0, f32::MAX, &mut hint);
            nearest = nearest.min(end.separation.distance);
            if end.separation.distance <= 0.0 {
                found = Some(end);
            } else if !pair.is_touching && found.is_none() && end.separation.distance < encounter.stride() {
                let start = encounter.outset(f32::MAX, &mut hint);
                let passage = encounter.first_within(start, -pair.tolerance, pair.tolerance, hint);
                found = passage.filter(|moment| moment.time > 0.0 && moment.separation.distance <= 0.0);
            }
        });
        let touch = found.map(|moment| {
            let point = (origin + moment.frame.transform_point(moment.separation.point)).rounded();
            (point, moment.frame.rotation.rotate(moment.separation.normal))
        });
        self.pairs.note_mut(id).budget = if touch.is_some() { -nearest } else { nearest };
        self.report_overlap(id, touch);
    }
}
