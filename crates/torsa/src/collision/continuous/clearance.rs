//! Telling that a body's inner balls cannot have reached anything immovable, without a look at any shape.

use crate::math::{Dimension, Linear, Place, Pose, Rotation};
use crate::roster::BodyId;
use crate::world::World;

/// Where a body began its step, and how much further it can go before its inner balls must be swept.
#[derive(Clone, Copy, Debug)]
pub struct Clearance<D: Dimension> {
    /// Infinite while the body has no pair with anything immovable.
    distance: f32,
    /// From the centre of mass to the centre of the farthest inner ball.
    reach: f32,
    start_center: Place<D>,
    start_rotation: D::Rotation,
}

impl<D: Dimension> Clearance<D> {
    pub fn new(center: Place<D>, rotation: D::Rotation) -> Self {
        Self { distance: f32::INFINITY, reach: 0.0, start_center: center, start_rotation: rotation }
    }

    #[inline(always)]
    pub fn begin_step(&mut self, center: Place<D>, rotation: D::Rotation) {
        self.start_center = center;
        self.start_rotation = rotation;
    }

    /// Counts all that has moved the body since the step began, bounces and depenetration included.
    #[inline(always)]
    pub fn end_step(&mut self, center: Place<D>, rotation: D::Rotation) {
        if self.distance == f32::INFINITY {
            return;
        }
        self.distance -= (center - self.start_center).length();
        if self.reach > 0.0 {
            // A unit arm moves as far as the complex number does, or at most twice as far as the quaternion.
            let (from, to) = (self.start_rotation.parts(), rotation.parts());
            let chord = (0..4).map(|i| (to[i] - from[i]) * (to[i] - from[i])).sum::<f32>().sqrt();
            self.distance -= (D::AXES - 1) as f32 * chord * self.reach;
        }
    }

    /// Has the inner balls swept in the next step, since something new may be near.
    #[inline(always)]
    pub fn forget(&mut self) {
        self.distance = -1.0;
    }

    #[inline(always)]
    pub fn is_spent(&self) -> bool {
        self.distance < 0.0
    }

    /// Whether something immovable may be this near to the centre of mass.
    #[inline(always)]
    pub(super) fn is_within(&self, distance: f32) -> bool {
        self.distance - self.reach < distance
    }

    pub(super) fn renew(&mut self, distance: f32, reach: f32) {
        self.distance = distance;
        self.reach = reach;
    }

    /// The pose of the centre of mass as the step began, measured from `origin`.
    pub(super) fn start(&self, origin: Place<D>) -> Pose<D> {
        Pose::new(self.start_center - origin, self.start_rotation)
    }
}

impl<D: Dimension> World<D> {
    /// Counts a kinematic body's motion against the bodies near it, and adds those that it may have reached to `due`.
    pub(crate) fn spend_clearances_near(&mut self, id: BodyId, due: &mut Vec<BodyId>) {
        let (center, motion) = (self.bodies[id].center, self.bodies[id].motion);
        let (shift, turn) = (motion.linear.length(), motion.angular.length());
        for index in 0..self.bodies[id].colliders.len() {
            for &(_, other) in &self.colliders[self.bodies[id].colliders[index]].pairs {
                let neighbour = self.colliders[other].body;
                let body = &mut self.bodies[neighbour];
                let arm = (body.center - center).length() + body.clearance.reach + body.stride + shift;
                body.clearance.distance -= shift + turn * arm;
                if body.needs_sweep(body.is_constrained() || self.fields.act_on(body)) {
                    due.push(neighbour);
                }
            }
        }
    }

    /// After a pair of these bodies was made or edited.
    pub(crate) fn forget_clearance(&mut self, [a, b]: [BodyId; 2]) {
        match (self.bodies[a].is_movable, self.bodies[b].is_movable) {
            (true, false) => self.bodies[a].clearance.forget(),
            (false, true) => self.bodies[b].clearance.forget(),
            _ => {}
        }
    }
}
