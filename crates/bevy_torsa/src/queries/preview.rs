//! Looking ahead, in a copy of the simulation.

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use torsa::{Body, BodyId, InputError};

use crate::Space;

use crate::workers::ComputePool;

/// A separate copy of the simulation, which updates no entities and runs none of the game's systems, characters or
/// hooks.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_torsa::prelude::*;
/// fn aim(physics: Physics2d, ball: Single<Entity, With<Bullet>>) -> Result {
///     let mut preview = physics.preview();
///     preview.set_velocity(*ball, Vec2::new(6.0, 8.0), 0.0)?;
///     (0..64).for_each(|_| preview.step(1.0 / 64.0));
///     info!("in a second it is at {:?}", preview.body(*ball).map(|body| body.center_of_mass()));
///     Ok(())
/// }
/// # App::new().add_systems(Update, aim);
/// ```
#[derive(Clone)]
pub struct Preview<D: Space> {
    world: torsa::World<D>,
    bodies: EntityHashMap<BodyId>,
}

/// A copy of a 2D simulation that can be stepped separately.
#[cfg(feature = "2d")]
pub type Preview2d = Preview<torsa::Dim2>;

/// A copy of a 3D simulation that can be stepped separately.
#[cfg(feature = "3d")]
pub type Preview3d = Preview<torsa::Dim3>;

impl<D: Space> Preview<D> {
    pub(crate) fn of(engine: &torsa::World<D>) -> Self {
        Self {
            world: engine.clone(),
            bodies: engine.bodies().map(|(id, body)| (Entity::from_bits(body.tag()), id)).collect(),
        }
    }

    /// Advances the preview by `dt` seconds.
    pub fn step(&mut self, dt: f32) {
        self.world.step(dt, &ComputePool::get());
    }

    /// An entity's body, with its pose and velocity.
    pub fn body(&self, entity: Entity) -> Option<&Body<D>> {
        self.world.body(*self.bodies.get(&entity)?)
    }

    /// Sets a body's linear velocity, in m/s, and its angular velocity, in rad/s.
    pub fn set_velocity(&mut self, entity: Entity, linear: D::Vector, angular: D::Angular) -> Result<(), InputError> {
        let unknown = || {
            InputError::new("entity", format!("{entity} is not a body"), "name one that was stepped before the preview")
        };
        self.world.set_velocity(*self.bodies.get(&entity).ok_or_else(unknown)?, linear, angular)
    }
}
