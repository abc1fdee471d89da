//! One world: its engine, and what the plugin keeps by the ids in it.

use bevy::math::DVec3;
use bevy::prelude::*;
use torsa::BodyId;
use torsa::fluid::Explosion;

use super::SyncedBody;
use crate::Space;
use crate::debug::diagnostics::Measurements;

/// A world's place among the app's.
pub type Slot = usize;

pub const DEFAULT_WORLD: Slot = 0;

#[derive(Clone, Default)]
pub struct Simulation<D: Space> {
    pub owner: Owner,
    /// s. The length of this tick's step, which is zero while it is paused.
    pub dt: f32,
    /// The sum of its shifts.
    pub origin: DVec3,
    pub engine: torsa::World<D>,
    /// By the index of each body's id.
    pub synced: Vec<SyncedBody<D>>,
    /// Likewise.
    pub entities: Vec<Entity>,
    /// Bodies whose `Transform` moved in the last step.
    pub moving: Vec<BodyId>,
    /// The forces of the last step, each after its point.
    pub applied: Vec<(D::Vector, D::Vector)>,
    /// Those that have lately gone off, each after its time.
    pub explosions: Vec<(f64, Explosion<D>)>,
    /// Of a world that has asked for diagnostics of its own.
    pub measurements: Option<Box<Measurements<D>>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Owner {
    Open {
        entity: Entity,
        /// Whether it is the default world, which events do not name.
        is_default: bool,
    },
    /// The world is being emptied, and has yet to tell of the collisions that this ends.
    Gone(Entity),
    /// The slot is free.
    #[default]
    Nobody,
}

impl<D: Space> Simulation<D> {
    /// What events call it.
    pub fn entity(&self) -> Option<Entity> {
        match self.owner {
            Owner::Open { entity, is_default: false } | Owner::Gone(entity) => Some(entity),
            Owner::Open { is_default: true, .. } | Owner::Nobody => None,
        }
    }

    /// A precise position as the engine has it.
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
