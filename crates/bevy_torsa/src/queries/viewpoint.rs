//! Which world a [`Physics`] looks into.

use bevy::ecs::change_detection::Tick;
use bevy::ecs::query::FilteredAccessSet;
use bevy::ecs::system::{ReadOnlySystemParam, SystemMeta, SystemParam, SystemParamValidationError};
use bevy::ecs::world::unsafe_world_cell::UnsafeWorldCell;
use bevy::prelude::*;

use crate::sync::{Owner, Simulation, Slot};
use crate::{Physics, Space};

/// As a system parameter, it is the default world.
#[derive(Clone, Copy, Default)]
pub struct Viewpoint {
    pub world: Slot,
}

#[expect(unsafe_code, reason = "Bevy has no parameter that is a plain value, and `Local` needs a second lifetime")]
// SAFETY: it touches nothing of the world.
unsafe impl SystemParam for Viewpoint {
    type State = ();
    type Item<'w, 's> = Self;

    fn init_state(_: &mut World) {}

    fn init_access(_: &(), _: &mut SystemMeta, _: &mut FilteredAccessSet, _: &mut World) {}

    unsafe fn get_param(
        _: &mut (),
        _: &SystemMeta,
        _: UnsafeWorldCell,
        _: Tick,
    ) -> Result<Self, SystemParamValidationError> {
        Ok(Self::default())
    }
}

#[expect(unsafe_code, reason = "as above")]
// SAFETY: it touches nothing of the world.
unsafe impl ReadOnlySystemParam for Viewpoint {}

impl<D: Space> Physics<'_, D> {
    /// The same, for another world. `None` unless that entity was a world in the last step or refresh.
    pub fn in_world(&self, world: Entity) -> Option<Self> {
        self.state.slot_for(Some(world)).map(|slot| self.in_slot(slot))
    }

    /// The same, for the world that a body, a collider or a joint is in. For any other entity that is the default one.
    pub fn in_world_of(&self, entity: Entity) -> Self {
        self.in_slot(self.state.slot_of(entity))
    }

    /// The same for each world, the default one first.
    pub fn worlds(&self) -> impl Iterator<Item = Self> {
        let is_open = |world: &Simulation<D>| matches!(world.owner, Owner::App | Owner::Entity(_));
        self.state.worlds.iter().enumerate().filter(move |entry| is_open(entry.1)).map(|entry| self.in_slot(entry.0))
    }

    /// The world that it looks into, unless that is the default one.
    pub fn world(&self) -> Option<Entity> {
        self.simulation().entity()
    }

    /// s. The length of this tick's step in its world, as [`PhysicsTime`](crate::PhysicsTime) gives it.
    pub fn delta_secs(&self) -> f32 {
        self.simulation().dt
    }

    pub(crate) fn simulation(&self) -> &Simulation<D> {
        &self.state.worlds[self.viewpoint.world]
    }

    fn in_slot(&self, world: Slot) -> Self {
        Self { state: Res::clone(&self.state), viewpoint: Viewpoint { world } }
    }
}
