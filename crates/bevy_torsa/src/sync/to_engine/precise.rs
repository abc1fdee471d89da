//! Syncing a position that is written in double precision.

use bevy::prelude::*;
use torsa::PrecisePoint;
use torsa::{BodyId, InputError};

use super::Reconciler;
use crate::Space;
use crate::sync::Slot;

impl<D: Space> Reconciler<'_, '_, '_, D> {
    /// The position from a body's precise-position component, if that takes priority over `chosen`, which its other
    /// components give.
    ///
    /// `cloned_from` is the position of the original, if the body is a new clone.
    pub(super) fn written_precise_position(
        &mut self,
        entity: Entity,
        chosen: D::Vector,
        cloned_from: Option<D::Vector>,
    ) -> Option<D::PreciseVector> {
        let component = self.ecs.precise_positions.get_mut(entity).ok()?;
        let (written, tick) = (**component, component.last_changed());
        let position = self.state.worlds[self.slot].shifted(written);
        let rounded = PrecisePoint::<D>::exactly(position).rounded();
        let is_set = written != default();
        let has_say = match (self.state.synced(entity), cloned_from) {
            (Some(synced), _) => {
                synced.precise.as_ref().map_or(is_set, |last| **last != written && (is_set || !component.is_added()))
            }
            (None, Some(original)) => is_set && (rounded == chosen || rounded != original),
            (None, None) if self.state.records[&entity].was_body => {
                let others = [
                    self.ecs.hierarchy.transforms.get_mut(entity).ok().map(|it| it.last_changed()),
                    self.ecs.bodies.poses.get_mut(entity).ok().map(|it| it.0.last_changed()),
                ];
                is_set
                    && (rounded == chosen
                        || others.into_iter().flatten().all(|other| tick.is_newer_than(other, self.ticks.this_run())))
            }
            (None, None) => is_set,
        };
        has_say.then_some(position)
    }

    /// Puts the body at `written`, if that is given, and brings the component up to date.
    pub(super) fn settle_precise_position(
        &mut self,
        entity: Entity,
        id: BodyId,
        written: Option<D::PreciseVector>,
    ) -> Result<(), InputError> {
        let world = &mut self.state.worlds[self.slot];
        written.map_or(Ok(()), |position| world.engine.set_precise_position(id, position))?;
        world.synced[id.index()].precise = None;
        if let Some((mut component, position)) =
            self.ecs.precise_positions.get_mut(entity).ok().zip(world.precise_position(id))
        {
            component.set_if_neq(D::PrecisePosition::from(position));
            world.synced[id.index()].precise = Some(Box::new(position));
        }
        Ok(())
    }

    /// A body that goes to another world keeps its `Position`, though the two worlds' origins may differ.
    pub(super) fn carry_precise_position(&mut self, entity: Entity, to: Slot) {
        let last = self.state.synced(entity).and_then(|synced| synced.precise.as_deref());
        if let Some(mut component) = self.ecs.precise_positions.get_mut(entity).ok().filter(|it| Some(&***it) == last) {
            let between = self.state.worlds[to].origin - self.state.worlds[self.slot].origin;
            **component.bypass_change_detection() = **component + D::flatten_precise(between);
        }
    }
}
