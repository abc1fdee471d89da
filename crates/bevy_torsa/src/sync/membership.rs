//! Which world an entity asks to be in.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use torsa::InputError;

use super::AllowDisabled;
use super::hierarchy::MAX_DEPTH;
use crate::Space;
use crate::worlds::{DefaultWorld, InWorld, WorldOrigin};

#[derive(SystemParam)]
pub struct Membership<'w, 's> {
    links: Query<'w, 's, &'static InWorld, AllowDisabled>,
    worlds: Query<'w, 's, (), (With<WorldOrigin>, AllowDisabled)>,
    parents: Query<'w, 's, &'static ChildOf, AllowDisabled>,
    default_world: Res<'w, DefaultWorld>,
}

impl Membership<'_, '_> {
    pub fn is_world(&self, entity: Entity) -> bool {
        self.worlds.contains(entity)
    }

    /// An entity's world, from the nearest `InWorld` at or above it, or world above it. `None` is the default world.
    pub fn world_of(&self, mut entity: Entity) -> Option<Entity> {
        for _ in 0..MAX_DEPTH {
            if let Ok(link) = self.links.get(entity) {
                return self.default_world.unless_default(Some(link.0));
            }
            entity = self.parents.get(entity).ok()?.parent();
            if self.worlds.contains(entity) {
                return Some(entity);
            }
        }
        None
    }
}

pub fn no_such_world<D: Space>(world: Entity) -> InputError {
    let problem = format!("{world} is gone, or has no PhysicsWorld{}", D::SUFFIX);
    InputError::new("world", problem, "put this entity in another world, or despawn it")
}

pub fn across_worlds(field: &'static str) -> InputError {
    InputError::new(field, "reaches from one world into another", "put all its entities in the same world")
}
