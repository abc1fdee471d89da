//! The character controller.

use bevy::ecs::entity::MapEntities;
use bevy::prelude::*;
use torsa::{Character, ColliderId, Footing, Rotation as _, ShapePart, Walker};

use super::internal::CharacterComponent;

fn default_grip() -> f32 {
    1.0
}

fn default_buoyancy() -> f32 {
    1.25
}

macro_rules! character {
    ($dimension:ty, $vector:ty, $angular:ty, $rot:ty, $name:ident, $surface:ident, $body:ident) => {
        /// Makes a body with a collider walk: along walls, up slopes and stairs, and on moving platforms.
        ///
        /// Steer it from [`PhysicsSystems::Forces`](crate::PhysicsSystems). It falls along -up with the strength of
        /// the world's gravity, times any [`GravityScale`](crate::GravityScale), and sets its body's velocity itself.
        ///
        /// Its body is kinematic, and nothing loose pushes it, unless you make that dynamic. It then has knock-back from
        /// impulses, forces, its velocity component, contacts and joints, by its mass.
        ///
        /// ```
        /// # use bevy::prelude::*;
        /// # use bevy_torsa::prelude::*;
        /// fn steer(keys: Res<ButtonInput<KeyCode>>, mut player: Single<&mut Character2d>) {
        ///     let way = f32::from(keys.pressed(KeyCode::KeyD)) - f32::from(keys.pressed(KeyCode::KeyA));
        ///     player.walk(Vec2::X * way * 5.0);
        ///     if keys.pressed(KeyCode::Space) && player.is_on_floor() {
        ///         player.jump(6.0);
        ///     }
        /// }
        /// # bevy::ecs::system::assert_is_system(steer);
        /// ```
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
            /// kg. By default that of its collider, or of its body if that is dynamic.
            pub mass: Option<f32>,
            /// The greatest force that it pushes with, over its weight in the world's gravity, or in Earth's if that
            /// is stronger. By default 2.
            pub strength: f32,
            /// The force with which a dynamic one's feet resist a push, likewise. By default 1.
            #[reflect(default = "default_grip")]
            pub grip: f32,
            /// Its lift when it is wholly in a fluid, over its weight. By default 1.25, which keeps a fifth of it dry.
            #[reflect(default = "default_buoyancy")]
            pub buoyancy: f32,
            /// Whether it has no up, no fall and no floor.
            #[reflect(default)]
            pub is_top_down: bool,
            /// Whether what it walks into or stands on gives collision events. By default it does.
            #[reflect(default)]
            pub sends_events: bool,
            /// Whether its body turns about its up as its floor does.
            #[reflect(default)]
            pub turns_with_floor: bool,
            /// Whether its body is turned to keep its own y along `up`. [`turn_up`](Self::turn_up) sets it.
            #[reflect(default)]
            pub stays_upright: bool,
            #[reflect(default)]
            stroke: f32,
            #[reflect(default)]
            knock_back: $vector,
            #[reflect(default)]
            immersion: f32,
            #[reflect(default)]
            floor_turn: f32,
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
            /// The triangle, cell or piece of the collider.
            #[reflect(ignore, clone)]
            pub part: ShapePart,
            /// Which of the collider's [`PartMaterials`](crate::collision::PartMaterials) that has, if any.
            #[reflect(default)]
            pub material: Option<usize>,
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
                    grip: default_grip(),
                    buoyancy: default_buoyancy(),
                    is_top_down: false,
                    sends_events: true,
                    turns_with_floor: false,
                    stays_upright: false,
                    stroke: 0.0,
                    knock_back: <$vector>::ZERO,
                    immersion: 0.0,
                    floor_turn: 0.0,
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
            /// For a game that is seen from above, or for flying. [`walk`](Self::walk) sets all of its velocity.
            pub fn top_down() -> Self {
                Self { is_top_down: true, ..Self::default() }
            }

            /// Turning as its floor does.
            pub fn turning_with_floor(self) -> Self {
                Self { turns_with_floor: true, ..self }
            }

            /// Resisting a push with this many times its own weight.
            pub fn with_grip(self, grip: f32) -> Self {
                Self { grip, ..self }
            }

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
                let with_own_fall = || velocity.reject_from(self.up) + self.velocity.project_onto(self.up);
                self.velocity = if self.is_top_down { velocity } else { with_own_fall() };
                self.stroke = 0.0;
            }

            /// As [`walk`](Self::walk), and in a fluid it also swims up or down by the rest of `velocity`.
            pub fn swim(&mut self, velocity: $vector) {
                self.walk(velocity);
                self.stroke = velocity.dot(self.up.normalize_or_zero());
            }

            /// Changes its up, and turns its body and its velocity with that. On a small planet, call it in every step.
            pub fn turn_up(&mut self, up: $vector) {
                if let Some((old, new)) = self.up.try_normalize().zip(up.try_normalize()) {
                    let turn = <$dimension as torsa::Dimension>::Rotation::between(old, new);
                    for velocity in [&mut self.velocity, &mut self.drift, &mut self.knock_back] {
                        *velocity = turn.rotate(*velocity);
                    }
                }
                self.up = up;
                self.stays_upright = true;
            }

            /// Sets its upward speed, in m/s, whether or not it is on a floor. It will rise by speed² / 2g.
            pub fn jump(&mut self, speed: f32) {
                if !self.is_top_down {
                    self.velocity = self.velocity.reject_from(self.up) + self.up.normalize() * speed;
                }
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

            /// m/s. What pushes have added to its level velocity, and its grip has yet to take away.
            pub fn knock_back(&self) -> $vector {
                self.knock_back
            }

            /// The fraction of its height that is in a fluid.
            pub fn immersion(&self) -> f32 {
                self.immersion
            }

            /// rad, about its up, that its floor turned in the last step. Add it to a heading that you keep yourself.
            pub fn floor_turn(&self) -> f32 {
                self.floor_turn
            }

            /// Whether it is squeezed between colliders, with no way out.
            pub fn is_crushed(&self) -> bool {
                self.is_crushed
            }
        }

        impl CharacterComponent<$dimension> for $name {
            fn to_engine(&self, collider: impl Fn(Entity) -> Option<ColliderId>) -> Character<$dimension> {
                let Self { up, max_slope, step_height, mass, strength, velocity, drift, foothold, is_crushed, .. } =
                    *self;
                let floor = self.floor.and_then(|floor| {
                    Some(Footing { collider: collider(floor.collider)?, point: floor.point, normal: floor.normal })
                });
                let mut character = Character::from(Walker {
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
                });
                character.grip = self.grip;
                character.buoyancy = self.buoyancy;
                character.is_top_down = self.is_top_down;
                character.sends_events = self.sends_events;
                character.turns_with_floor = self.turns_with_floor;
                character.stays_upright = self.stays_upright;
                character.stroke = self.stroke;
                character.knock_back = self.knock_back;
                character
            }

            fn update(&mut self, character: &Character<$dimension>, world: &torsa::World<$dimension>) {
                let walker = &character.walker;
                [self.floor, self.wall, self.ceiling] = [0, 1, 2].map(|place| {
                    let Footing { collider, point, normal } = [walker.floor, walker.wall, walker.ceiling][place]?;
                    let (collider, part) = (world.collider(collider)?, character.parts[place]);
                    let material = collider.options().part_materials.index_of(part);
                    let [collider, body] = [collider.tag(), world.body(collider.body())?.tag()].map(Entity::from_bits);
                    Some($surface { collider, body, point, normal, part, material })
                });
                self.knock_back = character.knock_back;
                self.immersion = character.immersion;
                self.floor_turn = character.floor_turn;
                self.velocity = walker.velocity;
                self.drift = walker.drift;
                self.foothold = walker.foothold;
                self.is_crushed = walker.is_crushed;
            }
        }
    };
}

for_both!(character, 2d: [Character2d, CharacterContact2d, RigidBody2d], 3d: [Character3d, CharacterContact3d, RigidBody3d]);
