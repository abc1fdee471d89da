//! What a group of islands may read and write in a step.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::Solved;
use super::loans::Loans;
use super::review::Review;
use crate::base::tuning::BOUNCE_SPEED;
use crate::base::{BodyId, JointId, PairId};
use crate::contacts::Pair;
use crate::graph::{Group, Layout};
use crate::math::wide::{Lanes, Vector};
use crate::math::{Dimension, Linear, Spatial};
use crate::model::{Body, Fields, Joint, Settings};

/// The motion, the rotation and the velocity that a body ends its step with.
pub type Outcome<D> = (Spatial<D>, <D as Dimension>::Rotation, Spatial<D>);

pub struct Context<'a, D: Dimension> {
    /// Lent in the order of the layout.
    pub bodies: Loans<'a, BodyId, Body<D>>,
    pub pairs: Loans<'a, PairId, Pair<D>>,
    pub joints: Loans<'a, JointId, Joint<D>>,
    pub layout: &'a Layout,
    pub settings: &'a Settings<D>,
    pub fields: &'a Fields<D>,
    pub time: f64,
    pub dt: f32,
    /// How many threads take groups.
    pub workers: usize,
    /// One for each island of the layout.
    pub reviews: &'a [Review],
    pub solved: &'a Mutex<Solved>,
}

impl<'a, D: Dimension> Context<'a, D> {
    pub fn reborrow(&mut self) -> Context<'_, D> {
        Context {
            bodies: self.bodies.reborrow(),
            pairs: self.pairs.reborrow(),
            joints: self.joints.reborrow(),
            ..*self
        }
    }

    /// Gives up the loans of a group, which must be the first that it has.
    pub fn split_off(&mut self, group: &Group) -> Self {
        Self {
            bodies: self.bodies.split_front(group.bodies.len()),
            pairs: self.pairs.split_front(self.layout.edges_of(&group.contact_colors).len()),
            joints: self.joints.split_front(self.layout.edges_of(&group.joint_colors).len()),
            ..*self
        }
    }

    pub fn solved(&self) -> MutexGuard<'a, Solved> {
        self.solved.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether the direct solver has advanced an island.
    #[inline(always)]
    pub fn is_solved(&self, island: u32) -> bool {
        self.reviews[island as usize].is_solved.is_raised()
    }

    /// A slower impact does not bounce, nor does one slower than two steps of falling, so that bouncing ends.
    #[inline(always)]
    pub fn least_bounce_speed<L: Lanes>(&self, normal: Vector<D, L>) -> L {
        let mut falling = normal[0].filled(0.0);
        for axis in 0..D::AXES {
            falling += normal[axis] * (self.settings.gravity.at(axis) * 2.0 * self.dt);
        }
        falling.at_least(-falling).at_least(falling.filled(BOUNCE_SPEED * self.settings.length_unit))
    }

    /// `reaction` is what it would have had to bear.
    pub fn break_joint(&mut self, id: JointId, reaction: Spatial<D>) {
        let joint = self.joints.get_mut(id);
        joint.reaction = reaction;
        joint.is_broken = true;
        self.solved().broken.push(id);
    }

    /// Ends a body's step.
    #[inline(always)]
    pub fn arrive(&self, id: BodyId, body: &mut Body<D>, (motion, rotation, velocity): Outcome<D>) {
        let is_sound = body.arrive(motion, rotation, velocity);
        body.restart();
        if !is_sound || body.fat_box_slack.is_spent() || body.needs_sweep(true) {
            self.solved().advanced.note(id, body, is_sound, true);
        }
    }
}
