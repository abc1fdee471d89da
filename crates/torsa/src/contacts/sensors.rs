//! Finding what overlaps a sensor at the end of a step, or passed through it during the step. A pair of immovable
//! bodies is tested in the same way.

use super::Contacts;
use super::pair::Pair;
use super::touches::TouchChange;
use crate::base::tuning::{TOUCH_BAND, contact_margin};
use crate::base::{PairId, Work, Workers, runs_of, share};
use crate::geometry::for_each_listed_part_pair;
use crate::geometry::shape::{Hint, ShapePart};
use crate::math::{Dimension, Rotation};
use crate::model::Model;

/// A pair, the distance that its bodies can move before it is tested again, and its overlap, if any.
pub type Reading<D> = (PairId, f32, Option<SensorOverlap<D>>);

pub struct SensorOverlap<D: Dimension> {
    pub point: D::Vector,
    pub normal: D::Vector,
    pub parts: [ShapePart; 2],
}

impl<D: Dimension> Contacts<D> {
    /// Reports what entered and left a sensor in this step.
    pub fn report_sensors(&mut self, model: &Model<D>, workers: &dyn Workers, mut report: impl FnMut(TouchChange<D>)) {
        let Self { pairs, lists, readings, .. } = self;
        lists.sensors.retain(|&id| {
            let recycling = pairs.note_mut(id);
            let travel = |side: usize| model.bodies[recycling.bodies[side]].max_travel;
            recycling.leeway.distance -= travel(0) + travel(1);
            recycling.leeway.distance <= 0.0
        });
        share(workers, readings, runs_of(workers, &lists.sensors, Work::Medium), |readings, ids| {
            readings.extend(ids.iter().map(|&id| sense(model, id, &pairs[id])));
        });
        lists.sensors.clear();
        let mut readings = std::mem::take(readings);
        if let [all, others @ ..] = &mut readings[..] {
            others.iter_mut().for_each(|other| all.append(other));
            all.sort_unstable_by_key(|reading| reading.0);
            for (id, recycle_distance, overlap) in all.drain(..) {
                self.pairs.note_mut(id).leeway.distance = recycle_distance;
                self.report_overlap(model, id, overlap).map(&mut report);
            }
        }
        self.readings = readings;
    }
}

fn sense<D: Dimension>(model: &Model<D>, id: PairId, pair: &Pair<D>) -> Reading<D> {
    let are_solid = pair.colliders.iter().all(|&id| !model.colliders[id].options.sensor);
    // A character finds its own touches.
    if are_solid && pair.bodies(&model.colliders).iter().any(|&id| model.bodies[id].design.is_character) {
        return (id, 0.0, None);
    }
    // A platform that slides along a wall must not begin and end a touch with each rounding error.
    let reach = if are_solid { pair.tolerance * if pair.is_touching { TOUCH_BAND } else { 1.0 } } else { 0.0 };
    let [a, b] = pair.bodies(&model.colliders).map(|id| model.bodies.clearance(id).bounced_at().unwrap_or(0.0));
    let (fraction, origin) = (1.0 - a.max(b), model.bodies[pair.bodies(&model.colliders)[1]].center);
    let [a, b] = pair.collider_ids(model).map(|id| model.trail(id, origin, fraction));
    // Parts are tested out to this margin, so that a miss stays valid for several steps.
    let sizes = pair.colliders.map(|id| model.colliders[id].max_extent);
    let margin = contact_margin(sizes[0].min(sizes[1]), model.settings.length_unit);
    let is_simple = a.shape.as_convex().is_some() && b.shape.as_convex().is_some();
    let mut nearest = if is_simple { f32::MAX } else { margin };
    let mut found = None;
    let is_whole = for_each_listed_part_pair(&a, &b, margin, |parts, swept| {
        let with_parts = |sample| (sample, [a.shape.name_of(parts[0]), b.shape.name_of(parts[1])]);
        let mut hint = Hint::<D>::default();
        let end = swept.at(1.0, f32::MAX, &mut hint);
        nearest = nearest.min(end.separation.distance);
        if end.separation.distance <= reach {
            found = Some(with_parts(end));
        } else if !pair.is_touching && found.is_none() && end.separation.distance < swept.max_travel() {
            let start = swept.at_start(f32::MAX, &mut hint);
            let passage = swept.time_of_impact(start, -pair.tolerance, pair.tolerance, hint);
            found = passage.filter(|sample| sample.time > 0.0 && sample.separation.distance <= 0.0).map(with_parts);
        }
    });
    // If only a sample of the parts was tested, the distance to the others is unknown.
    let nearest = if is_whole { nearest - reach } else { 0.0 };
    let touch = found.map(|(sample, parts)| {
        let point = (origin + sample.frame.transform_point(sample.separation.point)).rounded();
        SensorOverlap { point, normal: sample.frame.rotation.rotate(sample.separation.normal), parts }
    });
    (id, if touch.is_some() { -nearest } else { nearest }, touch)
}
