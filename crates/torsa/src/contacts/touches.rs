//! Touches that begin and end.

use super::sensors::SensorOverlap;
use super::{Contacts, Lane, Manifold, Pair, Pairs};
use crate::base::tuning::TOUCH_BAND;
use crate::base::{ColliderId, MAX_RUN, PairId, Work, Workers, share_map};
use crate::geometry::shape::ShapePart;
use crate::math::{Dimension, Linear, invert_or_zero};
use crate::model::Model;

/// Two colliders, as they begin or cease to touch.
#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(alias("collision", "contact event"))]
#[non_exhaustive]
pub struct Touch<D: Dimension> {
    /// The two colliders. They may have been removed since.
    pub colliders: [ColliderId; 2],
    /// The colliders' tags.
    pub tags: [u64; 2],
    /// The tags of the colliders' bodies.
    pub body_tags: [u64; 2],
    /// Whether either collider is a sensor.
    pub is_sensor: bool,
    /// The point where the colliders met, in world space, in m. When a touch ends, this and the numbers below are zero.
    pub point: D::Vector,
    /// The normal, from the first collider towards the second.
    pub normal: D::Vector,
    /// The approach speed along the normal before the colliders met, in m/s.
    pub approach_speed: f32,
    /// The normal impulse in the step when the colliders met, in N s.
    pub impulse: f32,
    /// The part of each collider's shape where they met.
    pub parts: [ShapePart; 2],
}

impl<D: Dimension> Touch<D> {
    /// A touch between two colliders, with no point, normal, speed or impulse.
    pub(crate) fn between(model: &Model<D>, ids: [ColliderId; 2]) -> Self {
        let colliders = ids.map(|id| &model.colliders[id]);
        Self {
            colliders: ids,
            tags: colliders.map(|collider| collider.tag),
            body_tags: colliders.map(|collider| model.bodies[collider.body].tag),
            is_sensor: colliders.iter().any(|collider| collider.options.sensor),
            point: D::Vector::ZERO,
            normal: D::Vector::ZERO,
            approach_speed: 0.0,
            impulse: 0.0,
            parts: [ShapePart::Whole; 2],
        }
    }
}

impl<D: Dimension> Pair<D> {
    /// The touch that one of the pair's manifolds made in the last step.
    pub(super) fn touch_at(&self, manifold: &Manifold<D>, model: &Model<D>) -> Touch<D> {
        let deepest = manifold.least_separation() + TOUCH_BAND * self.tolerance;
        let nearest = manifold.points().iter().filter(|point| point.separation <= deepest);
        let (sum, count) = nearest.fold((D::Vector::ZERO, 0.0), |(sum, count), point| (sum + point.arm, count + 1.0));
        // A is the immovable or the larger body, so the impact deflects it least from its path.
        let id = model.colliders[self.colliders[0]].body;
        let first = &model.bodies[id];
        let travel = match model.bodies.is_awake(id) {
            true => model.bodies.clearance(id).start(first.center).position * (manifold.time - 1.0),
            false => D::Vector::ZERO,
        };
        Touch {
            point: (first.center + manifold.offset + (sum * invert_or_zero(count) - travel)).rounded(),
            normal: manifold.normal,
            approach_speed: manifold.approach_speed,
            impulse: manifold.impulse,
            parts: self.parts_of(manifold, model),
            ..Touch::between(model, self.collider_ids(model))
        }
    }
}

pub enum TouchChange<D: Dimension> {
    Started(Touch<D>),
    Ended(Touch<D>),
}

impl<D: Dimension> Pairs<D> {
    #[inline]
    fn touch_change(&self, model: &Model<D>, id: PairId, is_touching: bool) -> TouchChange<D> {
        let pair = &self[id];
        let touching = || self.lanes_of(pair).filter(|lane| lane.is_touching());
        let Some(hardest) = touching().max_by(|a, b| a.impulse().total_cmp(&b.impulse())).filter(|_| is_touching)
        else {
            return TouchChange::Ended(Touch::between(model, pair.collider_ids(model)));
        };
        let impulse = touching().map(Lane::impulse).sum();
        TouchChange::Started(Touch { impulse, ..pair.touch_at(&pair.manifold_in(hardest), model) })
    }
}

impl<D: Dimension> Contacts<D> {
    /// Reports the touches that began or ended in this step. `solved` lists the pairs whose touch the solver changed,
    /// and is emptied.
    pub fn report_touches(
        &mut self,
        model: &Model<D>,
        solved: &mut Vec<PairId>,
        workers: &dyn Workers,
        mut report: impl FnMut(TouchChange<D>),
    ) {
        let Self { pairs, lists, touch_changes: changes, .. } = self;
        solved.append(&mut lists.touch_changes);
        solved.sort_unstable();
        solved.dedup();
        // The pairs are taken a few runs at a time, so that they stay in the cache.
        for ids in solved.chunks(MAX_RUN * workers.count()) {
            share_map(workers, (ids, Work::Medium), changes, |&id| {
                pairs.is_touch_unreported(id).then(|| pairs.touch_change(model, id, !pairs[id].is_touching))
            });
            for (&id, change) in ids.iter().zip(changes.drain(..)).filter_map(|(id, change)| Some((id, change?))) {
                pairs[id].is_touching = matches!(change, TouchChange::Started(_));
                report(change);
            }
        }
        solved.clear();
    }

    /// Sets whether a pair touches, and returns the event. Returns `None` if the last event already said so.
    #[inline]
    pub fn report_touch(&mut self, model: &Model<D>, id: PairId, is_touching: bool) -> Option<TouchChange<D>> {
        let was_touching = std::mem::replace(&mut self.pairs[id].is_touching, is_touching);
        (was_touching != is_touching).then(|| self.pairs.touch_change(model, id, is_touching))
    }

    /// Sets whether a sensor pair overlaps, and returns the event if that has changed.
    pub(super) fn report_overlap(
        &mut self,
        model: &Model<D>,
        id: PairId,
        overlap: Option<SensorOverlap<D>>,
    ) -> Option<TouchChange<D>> {
        let Some(SensorOverlap { point, normal, parts }) = overlap else { return self.report_touch(model, id, false) };
        if std::mem::replace(&mut self.pairs[id].is_touching, true) {
            return None;
        }
        let [a, b] = self.pairs[id].bodies(&model.colliders).map(|id| model.bodies[id].velocity_at(point));
        let approach_speed = normal.dot(a - b).max(0.0);
        Some(TouchChange::Started(Touch {
            point,
            normal,
            approach_speed,
            parts,
            ..Touch::between(model, self.pairs[id].collider_ids(model))
        }))
    }
}
