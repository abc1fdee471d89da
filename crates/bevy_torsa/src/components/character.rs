//! A kinematic character controller.

use bevy::ecs::entity::MapEntities;
use bevy::prelude::*;
use torsa::{ColliderId, Footing, Walker};

use super::internal::CharacterComponent;

macro_rules! character {
    ($dimension:ty, $vector:ty, $angular:ty, $rot:ty, $name:ident, $surface:ident, $body:ident) => {
        /// Makes a kinematic body with a collider walk: along walls, up slopes and stairs, and on moving platforms.
        ///
        /// Steer it from [`PhysicsSystems::Forces`](crate::PhysicsSystems). It falls along -up with the strength of
        /// the world's gravity, times any [`GravityScale`](crate::GravityScale), and sets its body's velocity itself.
        /// It keeps clear of what it walks into, so that gives no collision event: see [`wall`](Self::wall).
        #[derive(Component, Clone, Debug, PartialEq, Reflect)]
        #[type_path = "bevy_torsa"]
        #[reflect(Component, Default, Clone, Debug, PartialEq)]
        #[require(crate::$body::Kinematic)]
        pub struct $name {
            /// m/s, relative to its floor. Gravity, floors and ceilings change the part along `up`; the rest is yours.
            pub velocity: $vector,
            /// Any direction. By default +y.
            pub up: $vector,
            /// rad. The steepest slope that it can stand on and climb, under 1.57. By default 50°.
            pub max_slope: f32,
            /// m. The highest stair that it climbs, and follows down. By default a fifth of its height.
            pub step_height: Option<f32>,
            /// kg, for its weight on loose bodies and its push. By default that of its collider.
            pub mass: Option<f32>,
            /// The greatest force that it pushes with, over its weight in the world's gravity, or in Earth's if that
            /// is stronger. By default 2.
            pub strength: f32,
            drift: $vector,
            #[reflect(skip_serializing)]
            foothold: Option<[$vector; 2]>,
            #[entities]
            #[reflect(skip_serializing)]
            floor: Option<$surface>,
            #[entities]
            #[reflect(skip_serializing)]
            wall: Option<$surface>,
            #[entities]
            #[reflect(skip_serializing)]
            ceiling: Option<$surface>,
            is_crushed: bool,
        }

        /// A surface that a character met in the last step.
        #[derive(Clone, Copy, Debug, PartialEq, MapEntities, Reflect)]
        #[type_path = "bevy_torsa"]
        #[non_exhaustive]
        pub struct $surface {
            /// The collider.
            #[entities]
            pub collider: Entity,
            /// Its body, or the collider again if it has none.
            #[entities]
            pub body: Entity,
            /// m, in the world.
            pub point: $vector,
            /// Out of the surface.
            pub normal: $vector,
        }

        impl Default for $name {
            fn default() -> Self {
                Self {
                    velocity: <$vector>::ZERO,
                    up: <$vector>::Y,
                    max_slope: 50f32.to_radians(),
                    step_height: None,
                    mass: None,
                    strength: 2.0,
                    drift: <$vector>::ZERO,
                    foothold: None,
                    floor: None,
                    wall: None,
                    ceiling: None,
                    is_crushed: false,
                }
            }
        }

        impl $name {
            /// With this step height, in m.
            pub fn with_step_height(self, height: f32) -> Self {
                Self { step_height: Some(height), ..self }
            }

            /// With this slope limit, in rad.
            pub fn with_max_slope(self, max_slope: f32) -> Self {
                Self { max_slope, ..self }
            }

            /// With this mass, in kg.
            pub fn with_mass(self, mass: f32) -> Self {
                Self { mass: Some(mass), ..self }
            }

            /// Pushing with at most this many times its own weight.
            pub fn with_strength(self, strength: f32) -> Self {
                Self { strength, ..self }
            }

            /// With this direction as up.
            pub fn with_up(self, up: $vector) -> Self {
                Self { up, ..self }
            }

            /// Sets the level part of its velocity, in m/s, until it is set again.
            pub fn walk(&mut self, velocity: $vector) {
                self.velocity = velocity.reject_from(self.up) + self.velocity.project_onto(self.up);
            }

            /// Sets its upward speed, in m/s, whether or not it is on a floor. It will rise by speed² / 2g.
            pub fn jump(&mut self, speed: f32) {
                self.velocity = self.velocity.reject_from(self.up) + self.up.normalize() * speed;
            }

            /// Whether it stands on something.
            pub fn is_on_floor(&self) -> bool {
                self.floor.is_some()
            }

            /// What it stands on.
            pub fn floor(&self) -> Option<$surface> {
                self.floor
            }

            /// What it walked into, or slid down.
            pub fn wall(&self) -> Option<$surface> {
                self.wall
            }

            /// What it hit its head on.
            pub fn ceiling(&self) -> Option<$surface> {
                self.ceiling
            }

            /// Whether it is squeezed between colliders, with no way out.
            pub fn is_crushed(&self) -> bool {
                self.is_crushed
            }
        }

        impl CharacterComponent<$dimension> for $name {
            fn walker(&self, collider: impl Fn(Entity) -> Option<ColliderId>) -> Walker<$dimension> {
                let Self { up, max_slope, step_height, mass, strength, velocity, drift, foothold, is_crushed, .. } =
                    *self;
                let floor = self.floor.and_then(|floor| {
                    Some(Footing { collider: collider(floor.collider)?, point: floor.point, normal: floor.normal })
                });
                Walker {
                    up,
                    max_slope,
                    step_height,
                    mass,
                    strength,
                    velocity,
                    drift,
                    foothold,
                    floor,
                    wall: None,
                    ceiling: None,
                    is_crushed,
                }
            }

            fn update(&mut self, walker: &Walker<$dimension>, world: &torsa::World<$dimension>) {
                [self.floor, self.wall, self.ceiling] = [walker.floor, walker.wall, walker.ceiling].map(|footing| {
                    let Footing { collider, point, normal } = footing?;
                    let collider = world.collider(collider)?;
                    let [collider, body] = [collider.tag(), world.body(collider.body())?.tag()].map(Entity::from_bits);
                    Some($surface { collider, body, point, normal })
                });
                self.velocity = walker.velocity;
                self.drift = walker.drift;
                self.foothold = walker.foothold;
                self.is_crushed = walker.is_crushed;
            }
        }
    };
}

for_both!(character, 2d: [Character2d, CharacterContact2d, RigidBody2d], 3d: [Character3d, CharacterContact3d, RigidBody3d]);
