//! What every group of islands shares in a step.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::Solved;
use super::review::Review;
use super::shared::Access;
use crate::base::tuning::BOUNCE_SPEED;
use crate::base::{BodyId, JointId};
use crate::graph::Layout;
use crate::math::wide::{Lanes, Vector};
use crate::math::{Dimension, Linear, Spatial};
use crate::model::{Fields, Settings};

pub(super) struct Context<'a, D: Dimension> {
    pub access: Access<'a, D>,
    pub layout: &'a Layout,
    pub settings: &'a Settings<D>,
    pub fields: &'a Fields<D>,
    pub time: f64,
    pub dt: f32,
    /// One for each island of the plan.
    pub reviews: &'a [Review],
    pub solved: &'a Mutex<Solved>,
}

impl<D: Dimension> Context<'_, D> {
    pub fn solved(&self) -> MutexGuard<'_, Solved> {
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
    pub fn break_joint(&self, id: JointId, reaction: Spatial<D>) {
        let joint = self.access.joints.get_mut(id);
        joint.reaction = reaction;
        joint.is_broken = true;
        self.solved().broken.push(id);
    }

    /// Ends a body's step.
    #[inline(always)]
    pub fn arrive(&self, id: BodyId, motion: Spatial<D>, rotation: D::Rotation, velocity: Spatial<D>) {
        let body = self.access.bodies.get_mut(id);
        let is_sound = body.arrive(motion, rotation, velocity);
        body.restart();
        if !is_sound || body.aabb_margin.is_spent() || body.needs_sweep(true) {
            self.solved().advanced.note(id, body, is_sound, true);
        }
    }
}
