//! Sleeping and waking.

use super::World;
use crate::base::{BodyId, ColliderId};
use crate::graph::Wakefulness;
use crate::math::Dimension;

impl<D: Dimension> World<D> {
    /// Why a dynamic body is awake, with the body of its island that the reason belongs to.
    pub fn wakefulness(&self, id: BodyId) -> Option<(Wakefulness, BodyId)> {
        self.graph.wakefulness(&self.model, self.contacts.pairs(), self.clock.dt, id)
    }

    /// Whether the body is there and takes part in steps. A static body never does.
    pub fn is_awake(&self, id: BodyId) -> bool {
        self.model.bodies.get(id).is_some() && self.model.bodies.is_awake(id)
    }

    /// Wakes a dynamic body, and all that it touches or is joined to.
    pub fn wake(&mut self, id: BodyId) {
        self.finish_step();
        if self.model.bodies.get(id).is_some() {
            self.wake_movable(id);
        }
    }

    pub(super) fn wake_movable(&mut self, id: BodyId) {
        if self.model.bodies[id].is_movable {
            self.wake_island(id);
        }
    }

    pub(super) fn wake_island(&mut self, id: BodyId) {
        self.graph.wake_island(&mut self.model, self.contacts.pairs_mut(), id);
    }

    pub(super) fn wake_all(&mut self) {
        self.graph.wake_all(&mut self.model, self.contacts.pairs_mut());
    }

    /// After an edit: has a body's contacts found anew, and wakes what depends on it.
    pub(super) fn disturb(&mut self, id: BodyId) {
        self.wake_movable(id);
        for index in 0..self.model.bodies[id].colliders.len() {
            self.disturb_collider(self.model.bodies[id].colliders[index]);
        }
        for index in 0..self.model.bodies[id].joints().len() {
            let ends = self.model.joints[self.model.bodies[id].joints()[index]].bodies;
            ends.into_iter().for_each(|end| self.wake_movable(end));
        }
    }

    pub(super) fn disturb_collider(&mut self, id: ColliderId) {
        self.model.colliders[id].revision = self.model.colliders[id].revision.wrapping_add(1);
        for index in 0..self.model.colliders[id].pairs.len() {
            let (id, _) = self.model.colliders[id].pairs[index];
            let pair = &self.contacts.pairs()[id];
            if !pair.manifolds.is_empty() {
                pair.bodies.into_iter().for_each(|body| self.wake_movable(body));
            }
            self.contacts.reset_pair(&mut self.model, id);
        }
    }
}
