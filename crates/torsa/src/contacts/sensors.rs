//! What overlaps a sensor once the step is done, or passed through it on the way.

use super::Contacts;
use super::touches::TouchChange;
use crate::base::PairId;
use crate::geometry::for_each_part_pair;
use crate::geometry::shape::Hint;
use crate::math::{Dimension, Rotation};
use crate::model::Model;

/// In touch distances. The parts of a shape are looked at this far out, so that a miss holds for some steps.
const SENSOR_MARGIN: f32 = 20.0;

impl<D: Dimension> Contacts<D> {
    pub(super) fn sense(&mut self, model: &Model<D>, id: PairId) -> Option<TouchChange<D>> {
        let [a, b] = self.pairs[id].bodies.map(|id| &model.bodies[id]);
        let recycle_distance = &mut self.pairs.note_mut(id).recycle_distance;
        *recycle_distance -= a.max_travel + b.max_travel;
        if *recycle_distance > 0.0 {
            return None;
        }
        let share = 1.0 - a.bounced_at.unwrap_or(0.0).max(b.bounced_at.unwrap_or(0.0));
        let pair = &self.pairs[id];
        let origin = b.center;
        let [a, b] = pair.colliders.map(|id| model.trail(id, origin, share));
        let margin = SENSOR_MARGIN * pair.tolerance;
        let is_simple = a.shape.as_convex().is_some() && b.shape.as_convex().is_some();
        let mut nearest = if is_simple { f32::MAX } else { margin };
        let mut found = None;
        for_each_part_pair(&a, &b, margin, |_, swept| {
            let mut hint = Hint::<D>::default();
            let end = swept.at(1.0, f32::MAX, &mut hint);
            nearest = nearest.min(end.separation.distance);
            if end.separation.distance <= 0.0 {
                found = Some(end);
            } else if !pair.is_touching && found.is_none() && end.separation.distance < swept.max_travel() {
                let start = swept.at_start(f32::MAX, &mut hint);
                let passage = swept.time_of_impact(start, -pair.tolerance, pair.tolerance, hint);
                found = passage.filter(|sample| sample.time > 0.0 && sample.separation.distance <= 0.0);
            }
        });
        let touch = found.map(|sample| {
            let point = (origin + sample.frame.transform_point(sample.separation.point)).rounded();
            (point, sample.frame.rotation.rotate(sample.separation.normal))
        });
        self.pairs.note_mut(id).recycle_distance = if touch.is_some() { -nearest } else { nearest };
        self.report_overlap(model, id, touch)
    }
}
