//! Deciding which bodies need a sweep, without reading any shape.

use crate::base::tuning::SINK_FRACTION;
use crate::base::{BodyId, Work, Workers, share_map};
use crate::contacts::recycling::{PairKind, Recycling};
use crate::math::{Dimension, Linear};
use crate::model::{Bodies, Body, Clearance, Colliders, FatBoxSlack, Fields};

/// A body that has been advanced, with the known free space around it.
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

    /// Whether the body may have penetrated something.
    #[inline(always)]
    pub fn needs_sweep(&self, fields: &Fields<D>) -> bool {
        let has_strayed = self.fat_box_slack.is_spent() & self.clearance.bounced_at().is_some();
        self.body.design.is_movable & (self.clearance.is_spent() | has_strayed | self.may_have_sunk(fields))
    }

    /// Whether the body is fast, may have left the predicted path that the narrow phase swept, and is not known to be
    /// clear of every obstacle.
    #[inline(always)]
    pub(super) fn may_have_sunk(&self, fields: &Fields<D>) -> bool {
        let Self { body, clearance, fat_box_slack } = self;
        self.may_have_turned(fields)
            & (clearance.is_within(body.design.max_extent) | fat_box_slack.is_spent() | body.design.options.bullet)
    }

    /// Whether the body is fast and may have left its predicted path.
    #[inline(always)]
    fn may_have_turned(&self, fields: &Fields<D>) -> bool {
        self.body.is_fast()
            & (self.body.is_constrained() | fields.act_on(self.body) | self.clearance.bounced_at().is_some())
    }
}

/// Records that a body bounced at the fraction `time` of a step of `dt`. Sweeps and sensors then follow its path since
/// the bounce, which its motion extends over the whole step. Returns `false` if the body is so slow that a straight
/// path will do.
pub fn note_bounce<D: Dimension>(bodies: &mut Bodies<D>, id: BodyId, time: f32, dt: f32) -> bool {
    let body = &mut bodies[id];
    if !body.design.is_movable || body.velocity.linear.length() * dt <= SINK_FRACTION * body.design.thickness {
        return false;
    }
    body.motion.linear = body.velocity.linear * dt;
    bodies.clearance_mut(id).note_bounce(time);
    bodies.forget_fat_box_slack(id);
    true
}

/// The effect of a kinematic body's motion on the clearance of a body near it.
#[derive(Clone, Copy, Default)]
pub struct Approach {
    /// The position of the nearby body in the array of bodies.
    position: u32,
    /// The clearance that the nearby body loses, in m.
    distance: f32,
    /// The clearance below which the nearby body needs a sweep, in m.
    least_clearance: f32,
}

/// Subtracts a kinematic body's motion from the clearances of nearby bodies, and adds those that it may have reached to
/// `due`. `due` must already hold the awake bodies that need a sweep. `approaches` is working memory.
pub fn spend_clearances_near<D: Dimension>(
    bodies: &mut Bodies<D>,
    (colliders, fields): (&Colliders<D>, &Fields<D>),
    id: BodyId,
    (workers, approaches): (&dyn Workers, &mut Vec<Approach>),
    due: &mut Vec<BodyId>,
) {
    let Body { center, motion, .. } = bodies[id];
    let (shift, turn) = (motion.linear.length(), motion.angular.length());
    for &collider in bodies[id].colliders() {
        share_map(workers, (&colliders[collider].pairs, Work::Light), approaches, |&(_, other)| {
            let id = colliders[other].body;
            let mover @ Mover { body, clearance, .. } = Mover::of(bodies, id);
            let arm = (body.center - center).length() + body.max_travel + shift;
            let is_listed = bodies.is_awake(id) && mover.needs_sweep(fields);
            let least_clearance = match mover.may_have_turned(fields) {
                _ if is_listed || !body.design.is_movable => f32::NEG_INFINITY,
                true => clearance.for_reach(body.design.max_extent),
                false => 0.0,
            };
            let distance = clearance.taken_by_obstacle(shift, turn, arm);
            Approach { position: bodies.position(id) as u32, distance, least_clearance }
        });
    }
    for Approach { position, distance, least_clearance } in approaches.drain(..) {
        if bodies.tables_mut().clearances[position as usize].spend(distance) < least_clearance {
            due.push(bodies.ids()[position as usize]);
        }
    }
}

/// Invalidates a movable body's clearance after its pair with an immovable body was added or edited.
#[inline]
pub fn forget_clearance<D: Dimension>(bodies: &mut Bodies<D>, pair: &Recycling<D>) {
    if let PairKind::Mutual | PairKind::OneSided = pair.kind {
        return;
    }
    let [a, b] = pair.bodies.map(|body| bodies.id_of(body));
    match (bodies[a].design.is_movable, bodies[b].design.is_movable) {
        (true, false) => bodies.clearance_mut(a).forget(),
        (false, true) => bodies.clearance_mut(b).forget(),
        (true, true) | (false, false) => {}
    }
}
