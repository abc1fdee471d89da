//! One world: its engine, and the plugin's data that is indexed by the engine's ids.

use bevy::math::DVec3;
use bevy::prelude::*;
use torsa::BodyId;
use torsa::fluid::Explosion;

use super::SyncedBody;
use crate::Space;
use crate::debug::diagnostics::Measurements;

/// A world's index among the app's worlds.
pub type Slot = usize;

pub const DEFAULT_WORLD: Slot = 0;

#[derive(Clone, Default)]
pub struct Simulation<D: Space> {
    pub owner: Owner,
    /// The length of this tick's step, in s. It is zero while the world is paused.
    pub dt: f32,
    /// The sum of the world's origin shifts.
    pub origin: DVec3,
    pub engine: torsa::World<D>,
    /// What the plugin last wrote for each body, by the index of the body's id.
    pub synced: Vec<SyncedBody<D>>,
    /// The entity of each body, by the same index.
    pub entities: Vec<Entity>,
    /// Bodies whose `Transform` moved in the last step.
    pub moving: Vec<BodyId>,
    /// The forces of the last step, as pairs of point and force.
    pub applied: Vec<(D::Vector, D::Vector)>,
    /// The recent explosions, each with the time that it went off.
    pub explosions: Vec<(f64, Explosion<D>)>,
    /// The world's own diagnostics, if it has asked for them.
    pub measurements: Option<Box<Measurements<D>>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Owner {
    Open {
        entity: Entity,
        /// Whether this is the default world, which events do not name.
        is_default: bool,
    },
    /// The world is being emptied, and has yet to report the collisions that this ends.
    Gone(Entity),
    /// The slot is free.
    #[default]
    Nobody,
}

impl<D: Space> Simulation<D> {
    /// The world as events name it, which is `None` for the default world.
    pub fn entity(&self) -> Option<Entity> {
        match self.owner {
            Owner::Open { entity, is_default: false } | Owner::Gone(entity) => Some(entity),
            Owner::Open { is_default: true, .. } | Owner::Nobody => None,
        }
    }

    /// Converts a precise position to the engine's coordinates, which are relative to the shifted origin.
    pub fn shifted(&self, position: D::PreciseVector) -> D::PreciseVector {
        position - D::flatten_precise(self.origin)
    }

    pub fn precise_position(&self, id: BodyId) -> Option<D::PreciseVector> {
        self.engine.body(id).map(|body| body.precise_position() + D::flatten_precise(self.origin))
    }

    #[inline]
    pub fn is_stepping(&self) -> bool {
        self.dt > 0.0
    }
}
