//! Worlds beside the default one.

use bevy::prelude::*;

use super::internal::WorldComponent;
use crate::*;

macro_rules! physics_world {
    ($dimension:ty, $vector:ty, $angular:ty, $rot:ty, $name:ident, $settings:ident) => {
        /// Makes an entity a world of its own. Its descendants are in it, and so is whatever names it with [`InWorld`].
        ///
        /// The resources of the default world have no bearing on it.
        ///
        /// ```
        /// # use bevy::prelude::*;
        /// # use bevy_torsa::prelude::*;
        /// # use bevy_torsa::worlds::*;
        /// fn start_match(mut commands: Commands) {
        ///     let pitch = (Collider2d::rectangle(40.0, 1.0), Transform::from_xyz(0.0, -1.0, 0.0));
        ///     let ball = (RigidBody2d::Dynamic, Collider2d::circle(0.2));
        ///     commands.spawn((PhysicsWorld2d::default(), Transform::default(), children![pitch, ball]));
        /// }
        /// # bevy::ecs::system::assert_is_system(start_match);
        /// ```
        #[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
        #[type_path = "bevy_torsa"]
        #[reflect(Component, Default, Clone, Debug, PartialEq)]
        #[require(super::origin::WorldOrigin)]
        #[non_exhaustive]
        pub struct $name {
            /// The world's gravity, damping and other settings.
            pub settings: $settings,
            /// The world's clock, which pauses, single-steps and slows it.
            pub time: PhysicsTime,
            /// The name of the world's [diagnostics](PhysicsDiagnostics::named), if it has any. Bevy never removes
            /// diagnostics, so reuse names.
            pub diagnostics: Option<String>,
        }

        impl $name {
            /// Creates a world with these settings.
            pub fn new(settings: $settings) -> Self {
                Self { settings, ..default() }
            }

            /// Enables diagnostics under this name.
            pub fn with_diagnostics(self, name: impl Into<String>) -> Self {
                Self { diagnostics: Some(name.into()), ..self }
            }
        }

        impl WorldComponent<$settings> for $name {
            fn parts(&self) -> (&$settings, &PhysicsTime, Option<&str>) {
                (&self.settings, &self.time, self.diagnostics.as_deref())
            }

            fn parts_mut(&mut self) -> (&mut $settings, &mut PhysicsTime) {
                (&mut self.settings, &mut self.time)
            }
        }
    };
}

for_both!(physics_world, 2d: [PhysicsWorld2d, PhysicsSettings2d], 3d: [PhysicsWorld3d, PhysicsSettings3d]);

/// Puts an entity and its descendants in a world. If this is replaced or removed, a body changes world and keeps its
/// velocity.
///
/// A joint, and a field that names bodies, are in the world of their bodies and need none. If the world is gone, all
/// that was in it is ignored and is listed in [`PhysicsProblems`].
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_torsa::prelude::*;
/// # use bevy_torsa::worlds::*;
/// fn land(lander: Single<Entity, With<Character3d>>, moon: Single<Entity, With<PhysicsWorld3d>>, mut commands: Commands) {
///     commands.entity(*lander).insert(InWorld(*moon));
/// }
/// # bevy::ecs::system::assert_is_system(land);
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Reflect, FromTemplate)]
#[type_path = "bevy_torsa"]
#[reflect(Component, Clone, Debug, PartialEq)]
#[component(immutable)]
pub struct InWorld(#[entities] pub Entity);

#[cfg(feature = "gizmos")]
value_component! {
    /// Selects the gizmos that are drawn for the world on this entity. A world without it uses the resource.
    WorldGizmos(PhysicsGizmos) = default()
}

/// The entity that stands for the default world, whose settings, time and origin are resources.
///
/// It can be named wherever a world can: in [`InWorld`], in [`Physics::in_world`] and in [`PhysicsProblems`].
/// A saved game does not hold this entity, so a loaded [`InWorld`] that names it is reported as naming no world.
#[derive(Resource, Clone, Copy, Debug, PartialEq, Eq, Deref)]
pub struct DefaultWorld(Entity);

impl DefaultWorld {
    /// Gives the app its default world, unless it has one. The entity is the resource's own, which games neither save
    /// nor despawn.
    pub(crate) fn of(world: &mut World) -> Self {
        if !world.contains_resource::<Self>() {
            world.insert_resource(Self(Entity::PLACEHOLDER));
            let own = world.component_id::<Self>().and_then(|id| world.resource_entities().get(id));
            world.resource_mut::<Self>().0 = own.expect("a resource has an entity");
        }
        *world.resource()
    }

    /// The default world's name in the log.
    pub(crate) fn name() -> Name {
        Name::new("the default world")
    }

    /// Converts a world to the form that events use, in which the default world is `None`.
    pub(crate) fn unless_default(self, world: Option<Entity>) -> Option<Entity> {
        world.filter(|&world| world != self.0)
    }
}
