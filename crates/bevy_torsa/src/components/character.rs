//! The character controller.

use bevy::ecs::entity::MapEntities;
use bevy::prelude::*;
use torsa::{Character, CharacterContact, ColliderId, Rotation as _, ShapePart};

use super::internal::CharacterComponent;

/// Copies the fields that a component shares with the engine's type.
macro_rules! copy_fields {
    ($from:expr => $to:expr, $($field:ident),+) => {
        $($to.$field = $from.$field;)+
    };
}

macro_rules! copy_motion {
    ($from:expr => $to:expr) => {
        copy_fields!($from => $to, velocity, stroke, knock_back, drift, immersion, floor_turn, is_crushed, foothold)
    };
}

macro_rules! character {
    ($dimension:ty, $vector:ty, $angular:ty, $rot:ty, $name:ident, $state:ident, $surface:ident, $body:ident) => {
        /// Makes a body with a collider walk: along walls, up slopes and stairs, and on moving platforms.
        ///
        /// Steer it from [`PhysicsSystems::Forces`](crate::PhysicsSystems). The character falls along -up with the
        /// strength of the world's gravity, times any [`GravityScale`](crate::GravityScale), and sets its body's
        /// velocity itself.
        ///
        /// Its body is kinematic, and nothing loose pushes it, unless you make the body dynamic. The character is then
        /// knocked back, according to its mass, by impulses, forces, its velocity component, contacts and joints.
        ///
        /// The plugin writes only [`state`](Self::state). The other fields are settings.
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
            /// The direction opposite to the character's fall. By default it is +y.
            pub up: $vector,
            /// The steepest slope that the character can stand on and climb, in rad and under 1.57. By default it is
            /// 50°.
            pub max_slope: f32,
            /// The highest stair that the character climbs, and follows down, in m. `None` is a fifth of its height.
            pub step_height: Option<f32>,
            /// The mass in kg. `None` uses the collider's mass, or the body's if the body is dynamic.
            pub mass: Option<f32>,
            /// The greatest force that the character pushes with, as a multiple of its weight in the world's gravity,
            /// or in the Earth's if that is stronger. By default it is 2.
            pub strength: f32,
            /// The force with which a dynamic character's feet resist a push, as a multiple of the same weight as for
            /// `strength`. By default it is 1.
            pub grip: f32,
            /// The lift when the character is wholly in a fluid, as a multiple of its weight. The default of 1.25 keeps
            /// a fifth of it dry.
            pub buoyancy: f32,
            /// Whether the character has no up, no fall and no floor.
            pub is_top_down: bool,
            /// Whether the body turns about `up` as its floor does.
            pub turns_with_floor: bool,
            /// Whether the body is turned to keep its own y along `up`. [`turn_up`](Self::turn_up) sets this.
            pub stays_upright: bool,
            /// The character's motion and contacts.
            #[entities]
            pub state: $state,
        }

        /// What a character carries from one step to the next. The plugin keeps it current, and you may write any of
        /// it. The default is a character at rest, so assign it to forget all motion, as after a respawn.
        #[derive(Clone, Copy, Debug, Default, PartialEq, MapEntities, Reflect)]
        #[type_path = "bevy_torsa"]
        #[reflect(Default)]
        #[non_exhaustive]
        pub struct $state {
            /// The velocity relative to the floor, in m/s. Gravity, floors and ceilings change the part along `up`, and
            /// the rest is yours.
            pub velocity: $vector,
            /// The speed along `up` at which the character swims, in m/s.
            pub stroke: f32,
            /// The horizontal velocity that pushes have added, and that the character's grip has yet to remove, in m/s.
            pub knock_back: $vector,
            /// The velocity that the character keeps, in the air, from the floor that it left, in m/s.
            pub drift: $vector,
            /// The fraction of the character's height that is in a fluid.
            pub immersion: f32,
            /// The angle about `up` through which the floor turned in the last step, in rad.
            pub floor_turn: f32,
            /// Whether the character is squeezed between colliders, with no way out.
            pub is_crushed: bool,
            /// Where the character stood in its floor's frame, and where in the world that point was expected to be by
            /// now.
            #[reflect(skip_serializing)]
            pub foothold: Option<[$vector; 2]>,
            /// The surface that the character stands on.
            #[entities]
            #[reflect(skip_serializing)]
            pub floor: Option<$surface>,
            /// The surface that the character walked into, or slid down.
            #[entities]
            #[reflect(skip_serializing)]
            pub wall: Option<$surface>,
            /// The surface that the character hit its head on.
            #[entities]
            #[reflect(skip_serializing)]
            pub ceiling: Option<$surface>,
        }

        /// A surface that a character met in the last step.
        #[derive(Clone, Copy, Debug, PartialEq, MapEntities, Reflect)]
        #[type_path = "bevy_torsa"]
        #[non_exhaustive]
        pub struct $surface {
            /// The collider's entity.
            #[entities]
            pub collider: Entity,
            /// The collider's body, or the collider itself if it has no body.
            #[entities]
            pub body: Entity,
            /// The contact point in the world, in m.
            pub point: $vector,
            /// The normal, pointing out of the surface.
            pub normal: $vector,
            /// The triangle, cell or piece of the collider.
            #[reflect(ignore, clone)]
            pub part: ShapePart,
            /// The index of that part's material in the collider's [`PartMaterials`](crate::collision::PartMaterials),
            /// if it has one.
            #[reflect(default)]
            pub material: Option<usize>,
        }

        impl Default for $name {
            fn default() -> Self {
                Character::default().into()
            }
        }

        impl $name {
            /// Creates a character for a top-down game, or for flying. [`walk`](Self::walk) sets its whole velocity.
            pub fn top_down() -> Self {
                Self { is_top_down: true, ..Self::default() }
            }

            /// Makes the character turn with its floor.
            pub fn turning_with_floor(self) -> Self {
                Self { turns_with_floor: true, ..self }
            }

            /// Sets the force with which the character resists a push, as a multiple of its weight.
            pub fn with_grip(self, grip: f32) -> Self {
                Self { grip, ..self }
            }

            /// Sets the step height, in m.
            pub fn with_step_height(self, height: f32) -> Self {
                Self { step_height: Some(height), ..self }
            }

            /// Sets the slope limit, in rad.
            pub fn with_max_slope(self, max_slope: f32) -> Self {
                Self { max_slope, ..self }
            }

            /// Sets the mass, in kg.
            pub fn with_mass(self, mass: f32) -> Self {
                Self { mass: Some(mass), ..self }
            }

            /// Sets the greatest force that the character pushes with, as a multiple of its weight.
            pub fn with_strength(self, strength: f32) -> Self {
                Self { strength, ..self }
            }

            /// Sets the up direction.
            pub fn with_up(self, up: $vector) -> Self {
                Self { up, ..self }
            }

            /// Sets the horizontal part of the character's velocity, in m/s, until it is set again.
            pub fn walk(&mut self, velocity: $vector) {
                let with_own_fall = || velocity.reject_from(self.up) + self.state.velocity.project_onto(self.up);
                self.state.velocity = if self.is_top_down { velocity } else { with_own_fall() };
                self.state.stroke = 0.0;
            }

            /// Moves as [`walk`](Self::walk) does. In a fluid, the vertical part of `velocity` also swims up or down.
            pub fn swim(&mut self, velocity: $vector) {
                self.walk(velocity);
                self.state.stroke = velocity.dot(self.up.normalize_or_zero());
            }

            /// Changes the up direction, and rotates the body and its velocity to match. On a small planet, call this
            /// in every step.
            pub fn turn_up(&mut self, up: $vector) {
                if let Some((old, new)) = self.up.try_normalize().zip(up.try_normalize()) {
                    let turn = <$dimension as torsa::Dimension>::Rotation::between(old, new);
                    for velocity in [&mut self.state.velocity, &mut self.state.drift, &mut self.state.knock_back] {
                        *velocity = turn.rotate(*velocity);
                    }
                }
                self.up = up;
                self.stays_upright = true;
            }

            /// Sets the character's upward speed, in m/s, whether or not it is on a floor. It will rise by speed² / 2g.
            pub fn jump(&mut self, speed: f32) {
                if !self.is_top_down {
                    self.state.velocity = self.state.velocity.reject_from(self.up) + self.up.normalize() * speed;
                }
            }

            /// Whether the character stands on something.
            pub fn is_on_floor(&self) -> bool {
                self.state.floor.is_some()
            }

            /// The surface that the character stands on.
            pub fn floor(&self) -> Option<$surface> {
                self.state.floor
            }

            /// The surface that the character walked into, or slid down.
            pub fn wall(&self) -> Option<$surface> {
                self.state.wall
            }

            /// The surface that the character hit its head on.
            pub fn ceiling(&self) -> Option<$surface> {
                self.state.ceiling
            }

            /// The horizontal velocity that pushes have added, and that the character's grip has yet to remove, in m/s.
            pub fn knock_back(&self) -> $vector {
                self.state.knock_back
            }

            /// The fraction of the character's height that is in a fluid.
            pub fn immersion(&self) -> f32 {
                self.state.immersion
            }

            /// The angle about `up` through which the floor turned in the last step, in rad. Add it to any heading that
            /// you keep yourself.
            pub fn floor_turn(&self) -> f32 {
                self.state.floor_turn
            }

            /// Whether the character is squeezed between colliders, with no way out.
            pub fn is_crushed(&self) -> bool {
                self.state.is_crushed
            }
        }

        impl From<Character<$dimension>> for $name {
            fn from(character: Character<$dimension>) -> Self {
                let Character { up, max_slope, step_height, mass, strength, grip, buoyancy, .. } = character;
                let Character { is_top_down, turns_with_floor, stays_upright, .. } = character;
                let mut state = $state::default();
                copy_motion!(character.state => state);
                Self {
                    up,
                    max_slope,
                    step_height,
                    mass,
                    strength,
                    grip,
                    buoyancy,
                    is_top_down,
                    turns_with_floor,
                    stays_upright,
                    state,
                }
            }
        }

        /// The engine's form leaves out the surfaces, since those name entities.
        impl From<$name> for Character<$dimension> {
            fn from(component: $name) -> Self {
                component.to_engine(|_| None)
            }
        }

        impl CharacterComponent<$dimension> for $name {
            fn to_engine(&self, collider: impl Fn(Entity) -> Option<ColliderId>) -> Character<$dimension> {
                let mut character = Character::default();
                copy_fields!(self => character, up, max_slope, step_height, mass, strength, grip, buoyancy);
                copy_fields!(self => character, is_top_down, turns_with_floor, stays_upright);
                copy_motion!(self.state => character.state);
                character.state.floor = self.state.floor.and_then(|$surface { collider: entity, point, normal, part, .. }| {
                    Some(CharacterContact { collider: collider(entity)?, point, normal, part })
                });
                character
            }

            fn update(&mut self, found: &torsa::CharacterState<$dimension>, world: &torsa::World<$dimension>) {
                let state = &mut self.state;
                copy_motion!(found => state);
                [state.floor, state.wall, state.ceiling] = [found.floor, found.wall, found.ceiling].map(|contact| {
                    let CharacterContact { collider, point, normal, part } = contact?;
                    let collider = world.collider(collider)?;
                    let material = collider.options().part_materials.index_of(part);
                    let [collider, body] = [collider.tag(), world.body(collider.body())?.tag()].map(Entity::from_bits);
                    Some($surface { collider, body, point, normal, part, material })
                });
            }
        }
    };
}

for_both!(character, 2d: [Character2d, CharacterState2d, CharacterContact2d, RigidBody2d], 3d: [Character3d, CharacterState3d, CharacterContact3d, RigidBody3d]);
