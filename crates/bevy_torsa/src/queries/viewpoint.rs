//! The world that a [`Physics`] queries, and the point that it measures from.

use bevy::ecs::change_detection::Tick;
use bevy::ecs::system::{ReadOnlySystemParam, SystemMeta, SystemParam, SystemParamValidationError};
use bevy::ecs::world::unsafe_world_cell::UnsafeWorldCell;
use bevy::prelude::*;

use crate::bevy_version::SystemAccess;
use crate::sync::{DEFAULT_WORLD, Owner, Simulation, Slot};
use crate::{Physics, Space};

/// The world and the reference point of a query. As a system parameter, it starts as the default world.
#[derive(Clone, Copy, Default)]
pub struct Viewpoint<D: Space> {
    pub world: Slot,
    /// A precise position that casts are measured from.
    from: Option<D::PreciseVector>,
}

#[expect(unsafe_code, reason = "Bevy has no parameter that is a plain value, and `Local` needs a second lifetime")]
// SAFETY: the parameter accesses nothing in the world.
unsafe impl<D: Space> SystemParam for Viewpoint<D> {
    type State = ();
    type Item<'w, 's> = Self;

    fn init_state(_: &mut World) {}

    fn init_access(_: &(), _: &mut SystemMeta, _: &mut SystemAccess, _: &mut World) {}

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
// SAFETY: the parameter accesses nothing in the world.
unsafe impl<D: Space> ReadOnlySystemParam for Viewpoint<D> {}

impl<D: Space> Physics<'_, D> {
    /// A view of another world, or `None` unless that entity was a world in the last step or refresh.
    pub fn in_world(&self, world: Entity) -> Option<Self> {
        self.state.slot_for(Some(world)).map(|slot| self.in_slot(slot))
    }

    /// A view of the default world.
    pub fn in_default_world(&self) -> Self {
        self.in_slot(DEFAULT_WORLD)
    }

    /// A view of the world that a body, a collider or a joint is in. For any other entity, it is the default world.
    pub fn in_world_of(&self, entity: Entity) -> Self {
        self.in_slot(self.state.slot_of(entity))
    }

    /// A view of each world, the default one first.
    pub fn worlds(&self) -> impl Iterator<Item = Self> {
        let is_open = |world: &Simulation<D>| matches!(world.owner, Owner::Open { .. });
        self.state.worlds.iter().enumerate().filter(move |entry| is_open(entry.1)).map(|entry| self.in_slot(entry.0))
    }

    /// The world that this view queries, or `None` for the default world.
    pub fn world(&self) -> Option<Entity> {
        self.simulation().entity()
    }

    /// The length of this tick's step in the viewed world, in s, as [`PhysicsTime`](crate::PhysicsTime) gives it.
    pub fn delta_secs(&self) -> f32 {
        self.simulation().dt
    }

    /// A view whose casts and overlap tests take and return points relative to a precise position. Near that position,
    /// they are as exact as near the origin.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_torsa::prelude::*;
    /// # use bevy_torsa::worlds::PrecisePosition3d;
    /// fn look_down(physics: Physics3d, lander: Single<(Entity, &PrecisePosition3d)>) {
    ///     let filter = CastFilter::default().excluding(lander.0);
    ///     if let Some(hit) = physics.measured_from(**lander.1).cast_ray(Vec3::ZERO, Vec3::NEG_Y, 100.0, &filter) {
    ///         info!("the ground is at {}", **lander.1 + hit.point.as_dvec3());
    ///     }
    /// }
    /// ```
    pub fn measured_from(&self, position: D::PreciseVector) -> Self {
        Self { state: Res::clone(&self.state), viewpoint: Viewpoint { from: Some(position), ..self.viewpoint } }
    }

    /// The precise position of the viewed world's origin, in m, which is the sum of that world's shifts.
    pub fn origin(&self) -> D::PreciseVector {
        D::flatten_precise(self.simulation().origin)
    }

    #[inline]
    pub(super) fn queries_of(&self, world: Slot) -> torsa::Queries<'_, D> {
        let world = &self.state.worlds[world];
        world.engine.queries_from(self.viewpoint.from.map(|from| world.shifted(from)).unwrap_or_default())
    }

    #[inline]
    pub(super) fn queries(&self) -> torsa::Queries<'_, D> {
        self.queries_of(self.viewpoint.world)
    }

    pub(crate) fn simulation(&self) -> &Simulation<D> {
        &self.state.worlds[self.viewpoint.world]
    }

    fn in_slot(&self, world: Slot) -> Self {
        Self { state: Res::clone(&self.state), viewpoint: Viewpoint { world, ..self.viewpoint } }
    }
}
