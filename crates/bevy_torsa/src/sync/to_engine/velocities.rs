//! Syncing written velocities, and writing back those that a moved centre of mass has changed.

use bevy::prelude::*;
use torsa::{BodyId, BodyKind, InputError};

use super::Reconciler;
use crate::Space;

pub type Velocities<'w, 's, D> =
    Query<'w, 's, (&'static mut <D as Space>::Velocity, &'static <D as Space>::AngularVelocity)>;

impl<D: Space> Reconciler<'_, '_, '_, D> {
    /// Syncs written velocities, as a fast path for the commonest edit. An entity that fails is marked for a full sync.
    pub(super) fn take_velocities(&mut self) {
        let mut edited_velocities = std::mem::take(&mut self.state.edited_velocities);
        self.state.in_order(&mut edited_velocities);
        let may_move_centers = !self.state.dirty.is_empty();
        for entity in edited_velocities.drain(..) {
            if !self.take_velocity(entity, may_move_centers) {
                self.state.mark_if_known(entity);
            }
        }
        self.state.edited_velocities = edited_velocities;
    }

    /// Syncs one body's velocity. It runs before any other edit, while a component that differs from the engine can
    /// only be a game's write. Returns whether the entity is a body with a valid velocity.
    pub(super) fn take_velocity(&mut self, entity: Entity, notes_write: bool) -> bool {
        let Some((slot, id)) = self.state.locate(entity) else { return false };
        let Ok((linear, angular)) = self.ecs.velocities.get(entity) else { return true };
        let engine = &mut self.state.worlds[slot].engine;
        if notes_write && engine.body(id).is_some_and(|body| body.velocity() != **linear) {
            self.written_velocities.insert(entity);
        }
        engine.set_velocity(id, **linear, **angular).is_ok()
    }

    /// Sets a body's velocity under its present options. A component that no game wrote is older than the engine's
    /// value.
    pub(super) fn update_velocity(&mut self, entity: Entity, id: BodyId, was_known: bool) -> Result<(), InputError> {
        let Ok((linear, angular)) = self.ecs.velocities.get(entity) else { return Ok(()) };
        let engine = &mut self.state.worlds[self.slot].engine;
        let kept = engine.body(id).filter(|_| was_known && !self.written_velocities.contains(&entity));
        engine.set_velocity(id, kept.map_or(**linear, |body| body.velocity()), **angular)
    }

    /// Reconciles velocities once every centre of mass is in place. A written velocity applies to the new centre, and
    /// any other is read from the engine.
    pub(super) fn settle_velocities(&mut self) {
        for &(slot, id) in &self.stale_masses {
            let world = &mut self.state.worlds[slot];
            let Some(body) = world.engine.body(id).filter(|it| it.options().kind == BodyKind::Dynamic) else {
                continue;
            };
            let entity = world.entities[id.index()];
            let Ok((mut linear, angular)) = self.ecs.velocities.get_mut(entity) else { continue };
            if self.written_velocities.contains(&entity) {
                // A refused velocity has already been reported, and its body removed.
                _ = world.engine.set_velocity(id, **linear, **angular);
            } else {
                linear.set_if_neq(body.velocity().into());
            }
        }
    }
}
