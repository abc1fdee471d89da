//! Sleeping and waking.

use super::World;
use crate::base::{BodyId, ColliderId, PairId};
use crate::geometry::shape::Shape;
use crate::graph::{Sleepers, Wakefulness};
use crate::math::{Aabb, Dimension, Pose};

impl<D: Dimension> World<D> {
    /// The reason that a dynamic body is awake, with the body of its island that the reason applies to.
    pub fn wakefulness(&self, id: BodyId) -> Option<(Wakefulness, BodyId)> {
        self.graph.wakefulness(&self.model, self.contacts.pairs(), self.clock.dt, id)
    }

    /// Whether the body exists and is awake. A static body is never awake.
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
        if self.model.bodies[id].design.is_movable {
            self.wake_island(id);
        }
    }

    pub(super) fn wake_island(&mut self, id: BodyId) {
        self.graph.wake_island(Sleepers::of(&mut self.model, &mut self.contacts), id);
    }

    pub(super) fn wake_all(&mut self) {
        self.graph.wake_all(Sleepers::of(&mut self.model, &mut self.contacts));
    }

    /// Resets a body's contacts after an edit, and wakes the bodies that depend on it.
    pub(super) fn disturb(&mut self, id: BodyId) {
        self.wake_movable(id);
        for index in 0..self.model.bodies[id].colliders().len() {
            self.disturb_collider(self.model.bodies[id].colliders()[index]);
        }
        for index in 0..self.model.bodies[id].joints().len() {
            let ends = self.model.joints[self.model.bodies[id].joints()[index]].bodies;
            ends.into_iter().for_each(|end| self.wake_movable(end));
        }
    }

    pub(super) fn disturb_collider(&mut self, id: ColliderId) {
        self.model.colliders[id].revision = self.model.colliders[id].revision.wrapping_add(1);
        for index in 0..self.model.colliders[id].pairs.len() {
            self.disturb_pair(self.model.colliders[id].pairs[index].0);
        }
    }

    /// Resets only the contacts near these cells of a grid, after an edit to them.
    pub(super) fn disturb_near(&mut self, id: ColliderId, cells: &Shape<D>) {
        let to_grid = self.model.pose_of(&self.model.colliders[id]).relative(&Pose::IDENTITY);
        let is_near = |bounds: Aabb<D>| {
            // A cell also decides which edges of its neighbours are internal.
            let (bounds, mut is_near) =
                (bounds.transformed(&to_grid).widened(cells.cell_size().unwrap_or_default()), false);
            cells.for_each_part(&bounds, |_| is_near = true);
            is_near
        };
        for index in 0..self.model.colliders[id].pairs.len() {
            let (pair, other) = self.model.colliders[id].pairs[index];
            match is_near(self.model.colliders[other].bounds) {
                true => self.disturb_pair(pair),
                false => self.contacts.forget_distance(&mut self.model.bodies, pair),
            }
        }
        let parked: Vec<_> = self.vehicles.standing_on(&self.model, id).filter(|entry| is_near(entry.1)).collect();
        parked.into_iter().for_each(|(chassis, _)| self.wake_island(chassis));
    }

    fn disturb_pair(&mut self, id: PairId) {
        let pair = &self.contacts.pairs()[id];
        if pair.manifold_count > 0 {
            pair.bodies(&self.model.colliders).into_iter().for_each(|body| self.wake_movable(body));
        }
        self.contacts.reset_pair(&mut self.model.bodies, id);
    }
}
