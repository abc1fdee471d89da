//! Holding back a fast body that was turned from its foreseen path, before it sinks into something.
//!
//! It keeps its velocity. The contact that it is left in stops it, or bounces it, in the next step.

use super::for_each_encounter;
use crate::body::Body;
use crate::collider::Collider;
use crate::math::{Dimension, Linear, Rotation, Spatial};
use crate::roster::{BodyId, ColliderId};
use crate::shape::Hint;
use crate::tuning::{ONE_WAY_COSINE, SINK_SHARE};
use crate::workers::{Workers, share};
use crate::world::World;

use super::broad::Fit;

impl<D: Dimension> World<D> {
    /// Adds the bodies that it moves to `moved`.
    pub(crate) fn hold_back(&mut self, fast: &[BodyId], moved: &mut Vec<BodyId>, workers: &dyn Workers) {
        let mut locals = std::mem::take(&mut self.scratch.setbacks);
        share(workers, &mut locals, fast.chunks(64), |setbacks, ids| {
            setbacks.extend(ids.iter().filter_map(|&id| Some((id, self.setback(id)?))));
        });
        for (id, setback) in locals.iter_mut().flat_map(|local| local.drain(..)) {
            let body = &mut self.bodies[id];
            body.center += setback.linear;
            body.rotation = body.rotation.turned(setback.angular);
            body.motion += setback;
            body.restart();
            moved.push(id);
            for &collider in &body.colliders {
                self.colliders[collider].pairs.iter().for_each(|&(pair, _)| self.pairs.note_mut(pair).expire());
            }
        }
        self.scratch.setbacks = locals;
    }

    /// The motion that takes a body back to where it first sank too deep.
    fn setback(&self, id: BodyId) -> Option<Spatial<D>> {
        let body = &self.bodies[id];
        let share = 1.0 - body.bounced_at.unwrap_or(0.0);
        let mut first: Option<(f32, D::Vector)> = None;
        for &own in &body.colliders {
            let collider = &self.colliders[own];
            if collider.options.sensor || collider.leaf.is_none() {
                continue;
            }
            let trail = Fit::new(collider, body, self.settings.length_unit).through(body.motion * -share);
            let mut consider = |index: u32| {
                if let Some((other_id, other)) = self.colliders.at_index(index)
                    && self.can_stop([other_id, own], other, collider)
                    && let Some(time) = self.sinking_time([other_id, own], body, share)
                    && first.is_none_or(|first| time < first.0)
                {
                    first = Some((time, self.bodies[other.body].motion.linear));
                }
            };
            self.broad.fixed.overlapping(&trail, &mut consider);
            if body.options.bullet {
                self.broad.moving.overlapping(&trail, &mut consider);
            }
        }
        // It goes along with what it hit for the rest of the step.
        first.map(|(time, carried)| (Spatial::new(carried, D::Angular::ZERO) - body.motion) * (share * (1.0 - time)))
    }

    fn can_stop(&self, ids: [ColliderId; 2], obstacle: &Collider<D>, mover: &Collider<D>) -> bool {
        let other = &self.bodies[obstacle.body];
        // Of two bullets, one is enough to hold back.
        let yields = other.options.bullet
            && other.is_movable
            && (other.stride, obstacle.body) > (self.bodies[mover.body].stride, mover.body);
        let is_let_through = |id| self.pairs[id].is_rejected || self.pairs[id].is_passing_through;
        !obstacle.options.sensor
            && !yields
            && self.can_meet(obstacle, mover)
            && !self.pair_of(ids).is_some_and(is_let_through)
    }

    fn sinking_time(&self, ids: [ColliderId; 2], body: &Body<D>, share: f32) -> Option<f32> {
        let [a, b] = ids.map(|id| self.trail(id, body.center, share));
        let [obstacle, mover] = ids.map(|id| &self.colliders[id]);
        let sides = [
            obstacle.options.one_way.map(|up| a.path.start.rotation.rotate(up)),
            mover.options.one_way.map(|up| -b.path.start.rotation.rotate(up)),
        ];
        let allowance = SINK_SHARE * mover.thickness.max(1e-3 * mover.reach);
        let mut first = None;
        for_each_encounter(&a, &b, 0.0, |_, encounter| {
            let mut hint = Hint::<D>::default();
            let start = encounter.outset(encounter.stride(), &mut hint);
            let target = start.separation.distance.min(0.0) - allowance;
            if let Some(moment) = encounter.first_within(start, target, 0.25 * allowance, hint) {
                let normal = moment.frame.rotation.rotate(moment.separation.normal);
                let lands = |side: &D::Vector| !body.options.drops_through && side.dot(normal) >= ONE_WAY_COSINE;
                if sides.iter().flatten().all(lands) && first.is_none_or(|time| moment.time < time) {
                    // A one-way collider lets through whatever is found inside it.
                    let is_one_way = sides.iter().any(Option::is_some);
                    let surface = || encounter.first_within(start, 0.0, 0.01 * allowance, hint).unwrap_or(moment);
                    first = Some(if is_one_way { surface().time } else { moment.time });
                }
            }
        });
        first
    }
}
