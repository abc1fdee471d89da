//! What a group of islands may read and write in a step.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::Solved;
use super::factored::Controllers;
use super::loans::Loans;
use super::review::Review;
use crate::base::tuning::RESTITUTION_THRESHOLD;
use crate::base::{BodyId, JointId};
use crate::contacts::{LaneList, Pair, Pairs};
use crate::graph::{Edge, Group, Layout};
use crate::math::wide::{Real, Vector};
use crate::math::{Dimension, Linear, Pose, Rotation, Spatial};
use crate::model::{Body, Colliders, Fields, Joint, Resistance, Resistances, Settings};
use crate::welds::Welds;

/// The motion, the rotation and the velocity that a body ends its step with.
pub type Outcome<D> = (Spatial<D>, <D as Dimension>::Rotation, Spatial<D>);

pub struct Context<'a, D: Dimension> {
    /// The bodies and the joints, lent in the order of the layout.
    pub bodies: Loans<'a, BodyId, Body<D>>,
    pub joints: Loans<'a, JointId, Joint<D>>,
    /// The lists of swept manifolds, also in the order of the layout. They are taken out of `pairs` during the solve.
    pub contact_lists: &'a mut [LaneList<D>],
    pub pairs: &'a Pairs<D>,
    pub colliders: &'a Colliders<D>,
    pub layout: &'a Layout,
    pub settings: &'a Settings<D>,
    pub fields: &'a Fields<D>,
    pub welds: &'a Welds<D>,
    pub resistances: &'a Resistances<D>,
    pub controllers: &'a dyn Controllers<D>,
    pub time: f64,
    pub dt: f32,
    /// See [`Teamwork::color_grain`](crate::base::Teamwork::color_grain).
    pub color_grain: usize,
    /// The index in the layout of the group's first island.
    pub first_island: usize,
    /// A review for each island of the layout.
    pub reviews: &'a [Review],
    pub solved: &'a Mutex<Solved<D>>,
}

impl<'a, D: Dimension> Context<'a, D> {
    pub fn reborrow(&mut self) -> Context<'_, D> {
        Context {
            bodies: self.bodies.reborrow(),
            contact_lists: self.contact_lists,
            joints: self.joints.reborrow(),
            ..*self
        }
    }

    /// Splits off the loans of a group, which must be the first that this context still has.
    pub fn split_off(&mut self, group: &Group) -> Self {
        Self {
            bodies: self.bodies.split_front(group.bodies.len()),
            contact_lists: self.contact_lists.split_off_mut(..group.contact_lists.len()).unwrap_or_default(),
            joints: self.joints.split_front(group.joints.len()),
            first_island: group.islands.start,
            ..*self
        }
    }

    pub fn solved(&self) -> MutexGuard<'a, Solved<D>> {
        self.solved.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The table row of a body's carrier, which is the body that the solver moves for it.
    #[inline(always)]
    pub fn row_of(&self, body: &Body<D>, group: &Group) -> usize {
        1 + self.welds.carrier_of(body).solver_index as usize - group.bodies.start
    }

    /// The offset from the centre of mass of a body's carrier to the body's own, as the step begins.
    #[inline(always)]
    pub fn offset_of(&self, body: &Body<D>) -> D::Vector {
        self.welds.cluster_of(body).map_or(D::Vector::ZERO, |cluster| body.center - cluster.carrier.center)
    }

    /// The index in the layout of an edge's island.
    #[inline(always)]
    pub fn island_of<T>(&self, edge: &Edge<T>) -> usize {
        self.first_island + usize::from(edge.island)
    }

    /// See [`Review::warm_fraction`].
    #[inline(always)]
    pub fn warm_fraction(&self, island: usize) -> f32 {
        self.reviews[island].warm_fraction()
    }

    /// Returns [`Self::offset_of`] for both bodies of a pair.
    #[inline(always)]
    pub fn offsets_of(&self, pair: &Pair<D>) -> [D::Vector; 2] {
        if self.welds.is_empty() {
            [D::Vector::ZERO; 2]
        } else {
            pair.bodies(self.colliders).map(|id| self.offset_of(self.bodies.get(id)))
        }
    }

    /// A joint's frames, each in that of its body's carrier.
    #[inline(always)]
    pub fn frames_of(&self, joint: &Joint<D>) -> [Pose<D>; 2] {
        let mut frames = joint.options.frames;
        for (frame, id) in frames.iter_mut().zip(joint.bodies).filter(|_| !self.welds.is_empty()) {
            let body = self.bodies.get(id);
            if self.welds.cluster_of(body).is_some() {
                *frame = Pose::new(self.offset_of(body) - body.rotation.rotate(body.design.mass.center), body.rotation)
                    * *frame;
            }
        }
        frames
    }

    /// A body's outcome, from that of its carrier.
    #[inline(always)]
    pub fn place(&self, body: &Body<D>, outcome: Outcome<D>) -> Outcome<D> {
        self.welds.cluster_of(body).map_or(outcome, |cluster| cluster.place(body, outcome))
    }

    /// The resistance on a body, or on the cluster that it is the root of.
    #[inline]
    pub fn resistance_of(&self, id: BodyId) -> Option<&Resistance<D>> {
        match self.welds.cluster_of(self.bodies.get(id)) {
            Some(cluster) => cluster.resistance.as_ref().filter(|_| cluster.members[0] == id),
            None => self.resistances.of(id),
        }
    }

    #[inline(always)]
    pub fn gravity_along<L: Real>(&self, direction: Vector<D, L>) -> L {
        let mut sum = direction[0].splat(0.0);
        for axis in 0..D::AXES {
            sum += direction[axis] * self.settings.gravity.at(axis);
        }
        sum
    }

    /// The approach speed under which an impact does not bounce. It is at least that of two steps of falling, so that
    /// bouncing ends.
    #[inline(always)]
    pub fn restitution_threshold<L: Real>(&self, normal: Vector<D, L>) -> L {
        let falling = self.gravity_along(normal) * (2.0 * self.dt);
        falling.max(-falling).max(falling.splat(RESTITUTION_THRESHOLD * self.settings.length_unit))
    }

    /// Ends a body's step.
    #[inline(always)]
    pub fn arrive(&self, id: BodyId, body: &mut Body<D>, (motion, rotation, velocity): Outcome<D>) {
        if !body.arrive(motion, rotation, velocity) {
            self.solved().runaways.push(id);
        }
        body.restart();
    }
}
