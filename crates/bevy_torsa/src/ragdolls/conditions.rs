//! The world that a ragdoll is in.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use crate::sync::membership::Membership;
use crate::worlds::PhysicsWorld3d;
use crate::{PhysicsSettings3d, PhysicsTime};

#[derive(SystemParam)]
pub struct Conditions<'w, 's> {
    membership: Membership<'w, 's>,
    worlds: Query<'w, 's, &'static PhysicsWorld3d>,
    time: Res<'w, PhysicsTime>,
    settings: Res<'w, PhysicsSettings3d>,
}

impl Conditions<'_, '_> {
    /// The length of the next step in a ragdoll's world, in s.
    pub fn dt(&self, root: Entity) -> f32 {
        match self.membership.world_of(root) {
            Some(world) => self.worlds.get(world).map_or(0.0, |world| world.time.delta_secs()),
            None => self.time.delta_secs(),
        }
    }

    pub fn length_unit(&self, root: Entity) -> f32 {
        let world = self.membership.world_of(root).and_then(|world| self.worlds.get(world).ok());
        world.map_or(self.settings.length_unit, |world| world.settings.length_unit)
    }
}
