//! Telling which bodies are due for a sweep, without a look at any shape.

use crate::base::BodyId;
use crate::base::tuning::SINK_SHARE;
use crate::math::{Dimension, Linear};
use crate::model::{Bodies, Body, Clearance, Colliders, FatBoxSlack, Fields};

/// A body that has been advanced, with what is known of the room around it.
#[derive(Clone, Copy)]
pub struct Mover<'a, D: Dimension> {
    pub body: &'a Body<D>,
    pub clearance: &'a Clearance<D>,
    pub fat_box_slack: &'a FatBoxSlack<D>,
}

impl<'a, D: Dimension> Mover<'a, D> {
    pub(super) fn of(bodies: &'a Bodies<D>, id: BodyId) -> Self {
        Self { body: &bodies[id], clearance: bodies.clearance(id), fat_box_slack: bodies.fat_box_slack(id) }
    }

    /// Whether it may have gone into something.
    #[inline(always)]
    pub fn needs_sweep(&self, fields: &Fields<D>) -> bool {
        let has_strayed = self.fat_box_slack.is_spent() & self.clearance.bounced_at().is_some();
        self.body.design.is_movable & (self.clearance.is_spent() | has_strayed | self.may_have_sunk(fields))
    }

    /// Whether it is fast, may have left the predicted path that the narrow phase swept, and is not known to be clear of all that
    /// could hold it back.
    #[inline(always)]
    pub(super) fn may_have_sunk(&self, fields: &Fields<D>) -> bool {
        let Self { body, clearance, fat_box_slack } = self;
        body.is_fast()
            & (body.is_constrained() | fields.act_on(body))
            & (clearance.is_within(body.design.max_extent) | fat_box_slack.is_spent() | body.design.options.bullet)
    }
}

/// After a bounce at the fraction `time` of a step of `dt`. Sweeps and sensors then follow the body's way since the bounce, which
/// its motion carries on over the whole step. Returns `false` for a body so slow that its straight way will do.
pub fn note_bounce<D: Dimension>(bodies: &mut Bodies<D>, id: BodyId, time: f32, dt: f32) -> bool {
    let body = &mut bodies[id];
    if !body.design.is_movable || body.velocity.linear.length() * dt <= SINK_SHARE * body.design.thickness {
        return false;
    }
    body.motion.linear = body.velocity.linear * dt;
    bodies.clearance_mut(id).note_bounce(time);
    bodies.forget_fat_box_slack(id);
    true
}

/// Counts a kinematic body's motion against the bodies near it, and adds those that it may have reached to `due`.
pub fn spend_clearances_near<D: Dimension>(
    bodies: &mut Bodies<D>,
    (colliders, fields): (&Colliders<D>, &Fields<D>),
    id: BodyId,
    due: &mut Vec<BodyId>,
) {
    let Body { center, motion, .. } = bodies[id];
    let shift = motion.linear.length();
    let turn = motion.angular.length();
    for index in 0..bodies[id].colliders().len() {
        for &(_, other) in &colliders[bodies[id].colliders()[index]].pairs {
            let neighbour = colliders[other].body;
            let arm = (bodies[neighbour].center - center).length() + bodies[neighbour].max_travel + shift;
            bodies.clearance_mut(neighbour).count_obstacle(shift, turn, arm);
            if Mover::of(bodies, neighbour).needs_sweep(fields) {
                due.push(neighbour);
            }
        }
    }
}

/// After a pair of these bodies was made or edited.
pub fn forget_clearance<D: Dimension>(bodies: &mut Bodies<D>, [a, b]: [BodyId; 2]) {
    match (bodies[a].design.is_movable, bodies[b].design.is_movable) {
        (true, false) => bodies.clearance_mut(a).forget(),
        (false, true) => bodies.clearance_mut(b).forget(),
        (true, true) | (false, false) => {}
    }
}
