//! Islands sleep and wake as a whole. A sleeping body, and a pair of two such, cost a step nothing.

use super::World;
use crate::body::Body;
use crate::dynamics::Fields;
use crate::math::{Dimension, Linear, Spatial};
use crate::roster::BodyId;
use crate::settings::Settings;
use crate::tuning::{REST_SPEED, REST_TIME};

/// Times a body's rest, and returns whether it has been long enough.
#[inline]
pub fn rests<D: Dimension>(body: &mut Body<D>, settings: &Settings<D>, fields: &Fields<D>, dt: f32) -> bool {
    if !body.is_movable {
        return body.velocity == Spatial::ZERO;
    }
    if !settings.sleeping {
        return false;
    }
    // Nothing will ever stop a free body, however slow it is.
    let limit = if body.is_constrained() { REST_SPEED * settings.length_unit } else { 0.0 };
    let speed = body.velocity.extreme(body.reach + body.thickness.min(settings.length_unit)).max(body.stride / dt);
    if speed > limit || !body.options.can_sleep || body.load != Spatial::ZERO || fields.are_restless(body) {
        body.rest_time = 0.0;
    } else if body.rest_time == 0.0 {
        (body.rest_time, body.rest_speed) = (dt.min(0.5 * REST_TIME), speed);
    } else if body.rest_time < REST_TIME {
        // One that is slow but not slowing is rolling on, or starting to topple.
        let is_settling = speed <= (0.5 * body.rest_speed).max(0.02 * limit);
        body.rest_time = if body.rest_time + dt < REST_TIME || is_settling { body.rest_time + dt } else { 0.0 };
    }
    body.rest_time >= REST_TIME
}

/// What keeps a body awake.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Wakefulness {
    /// The world's settings.
    SleepingIsOff,
    /// Its own options.
    CannotSleep,
    /// A field that couples bodies, or a custom one.
    ChangingField,
    /// A motor, a conveyor or a moving kinematic body.
    Driven,
    /// Its own motion.
    Moving,
    /// Forces or edits that keep coming.
    Disturbed,
    /// Nothing but time.
    Settling,
}

impl<D: Dimension> World<D> {
    /// Why a dynamic body is awake, with the body of its island that the reason belongs to.
    pub fn wakefulness(&self, id: BodyId) -> Option<(Wakefulness, BodyId)> {
        let seat = self.bodies.get(id).filter(|body| body.is_movable && self.bodies.is_awake(id))?.seat as usize;
        let island = self.plan.islands.iter().find(|island| island.bodies.contains(&seat));
        let mates = island.map_or(&[][..], |island| &self.plan.bodies[island.bodies.clone()]);
        let reason = |id: BodyId| {
            let body = self.bodies.get(id)?;
            let limit = if body.is_constrained() { REST_SPEED * self.settings.length_unit } else { 0.0 };
            let reason = match () {
                () if !self.settings.sleeping => Wakefulness::SleepingIsOff,
                () if !body.options.can_sleep => Wakefulness::CannotSleep,
                () if self.fields.are_restless(body) => Wakefulness::ChangingField,
                () if self.is_driven(id) => Wakefulness::Driven,
                () if body.velocity.extreme(body.reach) > limit => Wakefulness::Moving,
                () if body.rest_time <= self.dt => Wakefulness::Disturbed,
                () => return None,
            };
            Some((reason, id))
        };
        reason(id).or_else(|| mates.iter().find_map(|&mate| reason(mate))).or(Some((Wakefulness::Settling, id)))
    }

    /// Whether the body is there and takes part in steps. A static body never does.
    pub fn is_awake(&self, id: BodyId) -> bool {
        self.bodies.get(id).is_some() && self.bodies.is_awake(id)
    }

    /// Wakes a dynamic body, and all that it touches or is joined to.
    pub fn wake(&mut self, id: BodyId) {
        self.finish_step();
        if self.bodies.get(id).is_some() {
            self.wake_movable(id);
        }
    }

    pub(crate) fn wake_movable(&mut self, id: BodyId) {
        if self.bodies[id].is_movable {
            self.rouse(id);
        }
    }

    pub(super) fn wake_all(&mut self) {
        self.plan.is_stale = true;
        let movable: Vec<_> = self.bodies.iter().filter(|(_, body)| body.is_movable).map(|(id, _)| id).collect();
        movable.into_iter().for_each(|id| self.rouse(id));
    }

    /// Wakes any body, and the movable ones that it holds or is held by.
    pub(super) fn rouse(&mut self, id: BodyId) {
        self.bodies[id].rest_time = 0.0;
        if !self.bodies.set_awake(id, true) {
            return;
        }
        let Self { bodies, colliders, pairs, joints, plan, scratch, .. } = self;
        scratch.waking.push(id);
        while let Some(id) = scratch.waking.pop() {
            let first = scratch.waking.len();
            for &(pair, _) in bodies[id].colliders.iter().flat_map(|&collider| &colliders[collider].pairs) {
                if pairs.set_awake(pair, true) && pairs[pair].active > 0 {
                    scratch.waking.extend(pairs[pair].bodies);
                }
            }
            for &joint in bodies[id].joints() {
                joints.set_awake(joint, true);
                scratch.waking.extend(joints[joint].bodies);
            }
            plan.is_stale |= scratch.waking.len() > first;
            for index in (first..scratch.waking.len()).rev() {
                let other = scratch.waking[index];
                if bodies[other].is_movable && bodies.set_awake(other, true) {
                    bodies[other].rest_time = 0.0;
                } else {
                    scratch.waking.swap_remove(index);
                }
            }
        }
    }

    /// After an edit: has a body's contacts found anew, and wakes what depends on it.
    pub(super) fn disturb(&mut self, id: BodyId) {
        self.wake_movable(id);
        for index in 0..self.bodies[id].colliders.len() {
            self.disturb_collider(self.bodies[id].colliders[index]);
        }
        for index in 0..self.bodies[id].joints().len() {
            let ends = self.joints[self.bodies[id].joints()[index]].bodies;
            ends.into_iter().for_each(|end| self.wake_movable(end));
        }
    }

    pub(super) fn disturb_collider(&mut self, id: crate::ColliderId) {
        for index in 0..self.colliders[id].pairs.len() {
            let pair = self.colliders[id].pairs[index].0;
            if !self.pairs[pair].manifolds.is_empty() {
                self.pairs[pair].bodies.into_iter().for_each(|body| self.wake_movable(body));
            }
            self.pairs.set_awake(pair, true);
            (self.pairs[pair].is_parting, self.pairs[pair].knows_surfaces) = (true, false);
            self.forget_clearance(self.pairs[pair].bodies);
            self.pairs.note_mut(pair).expire();
        }
    }

    /// Wakes the sleepers that have a new contact, and lets pairs of sleepers be.
    pub(super) fn wake_touched(&mut self) {
        for index in 0..self.narrow.changed.len() {
            let id = self.narrow.changed[index];
            let pair = &self.pairs[id];
            for id in pair.bodies.into_iter().take(if pair.active > 0 { 2 } else { 0 }) {
                if !self.bodies.is_awake(id) {
                    self.wake_movable(id);
                }
            }
        }
        for id in self.narrow.idle.drain(..) {
            if !self.pairs[id].bodies.iter().any(|&body| self.bodies.is_awake(body)) {
                self.pairs.set_awake(id, false);
            }
        }
    }

    pub(super) fn put_to_sleep(&mut self) {
        self.dozed.append(&mut self.tally.drowsy);
        self.dozed.sort_unstable();
        // A broken joint leaves the islands out of date.
        for island in self.plan.islands.iter().filter(|_| self.settings.sleeping && !self.plan.is_stale) {
            let ids = &self.plan.bodies[island.bodies.clone()];
            let is_still =
                |body: &Body<D>| body.rest_time >= REST_TIME && (island.is_anchored || body.velocity == Spatial::ZERO);
            if ids.iter().all(|&id| is_still(&self.bodies[id])) && !ids.iter().any(|&id| self.is_driven(id)) {
                self.dozed.extend_from_slice(ids);
            }
        }
        for &id in &self.dozed {
            let body = &mut self.bodies[id];
            body.velocity = Spatial::ZERO;
            body.set_out(Spatial::ZERO);
            self.plan.is_stale |= body.is_constrained();
            self.bodies.set_awake(id, false);
        }
        for body in self.dozed.iter().map(|&id| &self.bodies[id]) {
            let is_asleep = |ends: [BodyId; 2]| !ends.iter().any(|&end| self.bodies.is_awake(end));
            for &(id, _) in body.colliders.iter().flat_map(|&id| &self.colliders[id].pairs) {
                // Its last stride is no longer there to be counted.
                self.pairs.note_mut(id).expire();
                if is_asleep(self.pairs[id].bodies) {
                    self.pairs[id].planned = 0;
                    self.pairs.set_awake(id, false);
                }
            }
            for &id in body.joints() {
                self.joints.set_awake(id, !is_asleep(self.joints[id].bodies));
            }
        }
    }

    /// Whether a motor, a conveyor or a moving kinematic body acts on it, however slowly.
    fn is_driven(&self, id: BodyId) -> bool {
        let body = &self.bodies[id];
        let has_driver =
            |ends: [BodyId; 2]| ends.iter().any(|&end| !self.bodies[end].is_movable && self.bodies.is_awake(end));
        let mut pairs =
            body.colliders.iter().flat_map(|&id| &self.colliders[id].pairs).map(|entry| &self.pairs[entry.0]);
        let mut joints = body.joints().iter().map(|&id| &self.joints[id]);
        pairs.any(|pair| pair.active > 0 && (pair.surface_velocity != D::Vector::ZERO || has_driver(pair.bodies)))
            || joints.any(|joint| joint.is_driving() || has_driver(joint.bodies))
    }
}
