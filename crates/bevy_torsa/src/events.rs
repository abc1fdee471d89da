//! The events that physics sends to the game, both as messages and to observers.

use bevy::prelude::*;
use torsa::{ShapePart, Touch};

use crate::components::for_both;

macro_rules! collision_event {
    ($(#[$doc:meta])* $name:ident, $dimension:ty, |$touch:ident, $sign:ident| { $($(#[$field_doc:meta])* $field:ident: $type:ty = $value:expr,)* }) => {
        $(#[$doc])*
        ///
        /// As a message it comes once for the pair. Observers get it on each collider, and on each collider's body if
        /// that is another entity, always with their own side first. A world that is an entity gets it once.
        #[derive(EntityEvent, Message, Clone, Copy, Debug, PartialEq)]
        #[non_exhaustive]
        pub struct $name {
            /// The entity whose observers receive the event: `collider`, `body` or `world`.
            pub entity: Entity,
            /// The collider on this side.
            pub collider: Entity,
            /// The body of `collider`, or `collider` itself if it has no body.
            pub body: Entity,
            /// The collider on the other side.
            pub other_collider: Entity,
            /// The body of `other_collider`, or `other_collider` itself if it has no body.
            pub other_body: Entity,
            /// Whether either collider is a sensor.
            pub is_sensor: bool,
            /// The world of the collision, or `None` for the default world.
            pub world: Option<Entity>,
            $($(#[$field_doc])* pub $field: $type,)*
        }

        impl $name {
            /// The body on the opposite side from `entity`, if `entity` is the collider or the body of one side.
            pub fn other_than(&self, entity: Entity) -> Option<Entity> {
                let is_first = [self.collider, self.body].contains(&entity);
                if is_first { Some(self.other_body) } else { [self.other_collider, self.other_body].contains(&entity).then_some(self.body) }
            }

            pub(crate) fn announce(world: &mut World, $touch: &Touch<$dimension>, place: Option<Entity>) {
                let (colliders, bodies) = ($touch.tags.map(Entity::from_bits), $touch.body_tags.map(Entity::from_bits));
                for (own, other, $sign) in [(0, 1, 1.0), (1, 0, -1.0)] {
                    let event = Self {
                        entity: colliders[own],
                        collider: colliders[own],
                        body: bodies[own],
                        other_collider: colliders[other],
                        other_body: bodies[other],
                        is_sensor: $touch.is_sensor,
                        world: place,
                        $($field: $value,)*
                    };
                    if own == 0 {
                        world.write_message(event);
                        place.into_iter().for_each(|entity| world.trigger(Self { entity, ..event }));
                    }
                    world.trigger(event);
                    if event.body != event.collider {
                        world.trigger(Self { entity: event.body, ..event });
                    }
                }
            }
        }
    };
}

/// Defines a collision event that also says where and how hard the colliders hit.
macro_rules! meeting_event {
    ($(#[$doc:meta])* $name:ident, $dimension:ty, $vector:ty) => {
        collision_event! {
            $(#[$doc])*
            $name, $dimension, |touch, sign| {
                /// The contact point in the world, in m.
                point: $vector = touch.point,
                /// The contact normal, pointing from `collider` towards `other_collider`.
                normal: $vector = touch.normal * sign,
                /// The approach speed along the normal before the collision, in m/s.
                approach_speed: f32 = touch.approach_speed,
                /// The impulse along the normal in the step of the collision, in N s.
                impulse: f32 = touch.impulse,
                /// The triangle, cell or piece of `collider`.
                part: ShapePart = touch.parts[usize::from(sign < 0.0)],
                /// The triangle, cell or piece of `other_collider`.
                other_part: ShapePart = touch.parts[usize::from(sign > 0.0)],
            }
        }
    };
}

macro_rules! collision_events {
    ($dimension:ty, $vector:ty, $angular:ty, $rot:ty, $start:ident, $end:ident) => {
        meeting_event! {
            /// Sent when two colliders begin to touch, or one enters a sensor. Exactly one end event follows.
            ///
            /// ```
            /// # use bevy::prelude::*;
            /// # use bevy_torsa::prelude::*;
            /// fn setup(mut commands: Commands) {
            ///     commands.spawn((Collider2d::circle(0.3), Sensor)).observe(|touch: On<CollisionStart2d>, mut commands: Commands| {
            ///         info!("{} took the coin", touch.other_body);
            ///         commands.entity(touch.collider).try_despawn();
            ///     });
            /// }
            /// # bevy::ecs::system::assert_is_system(setup);
            /// ```
            $start, $dimension, $vector
        }
        collision_event! {
            /// Sent when two colliders stop touching. It is also sent when one is despawned or disabled, so its
            /// entities may be gone.
            ///
            /// ```
            /// # use bevy::prelude::*;
            /// # use bevy_torsa::prelude::*;
            /// fn note_partings(mut partings: MessageReader<CollisionEnd3d>) {
            ///     partings.read().for_each(|parting| info!("{} left {}", parting.body, parting.other_body));
            /// }
            /// # bevy::ecs::system::assert_is_system(note_partings);
            /// ```
            $end, $dimension, |touch, _sign| {}
        }
    };
}

for_both!(collision_events, 2d: [CollisionStart2d, CollisionEnd2d], 3d: [CollisionStart3d, CollisionEnd3d]);

macro_rules! impact {
    ($dimension:ty, $vector:ty, $angular:ty, $rot:ty, $name:ident) => {
        meeting_event! {
            /// Sent when two colliders hit each other with at least the [`ImpactThreshold`](crate::ImpactThreshold) of
            /// either, whether or not they already touched.
            $name, $dimension, $vector
        }
    };
}

for_both!(impact, 2d: [Impact2d], 3d: [Impact3d]);

/// Sent when a joint breaks. The joint is given [`PhysicsDisabled`](crate::PhysicsDisabled), and holds again if that is
/// removed.
///
/// A joint that shares its entity with a body or a collider is removed instead.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_torsa::prelude::*;
/// fn setup(mut commands: Commands) {
///     let lamp = commands.spawn((RigidBody2d::Dynamic, Collider2d::circle(0.3))).id();
///     commands
///         .spawn(Joint2d::hinge(None, lamp).at(Vec2::Y).breaking_above(50.0, f32::INFINITY))
///         .observe(|broke: On<JointBroke>| info!("it gave way at {} N", broke.force));
/// }
/// # bevy::ecs::system::assert_is_system(setup);
/// ```
#[derive(EntityEvent, Message, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct JointBroke {
    /// The joint's entity.
    pub entity: Entity,
    /// The force under which the joint broke, in N.
    pub force: f32,
    /// The torque under which the joint broke, in N m.
    pub torque: f32,
    /// The joint's world, or `None` for the default world.
    pub world: Option<Entity>,
}
