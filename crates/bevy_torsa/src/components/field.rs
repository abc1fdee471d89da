//! Force fields: forces that the integrator evaluates at every stage of a step.

use std::sync::Arc;

use bevy::prelude::*;
use torsa::{ForceField, Load};

use super::internal::FieldComponent;
use crate::Space;
use crate::bevy_version::scene_enum;

/// Limits the force field on this entity to some bodies. Without it, a field acts on every dynamic body.
#[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
#[type_path = "bevy_torsa"]
#[reflect(Component, Default, Clone, Debug, PartialEq)]
pub struct ActsOn(#[entities] pub Vec<Entity>);

macro_rules! fields {
    ($dimension:ty, $vector:ty, $angular:ty, $rot:ty, $name:ident, $custom:ident, $sample:ident) => {
        scene_enum! {
            /// A force on centres of mass that depends on where they are and how they move. See [`ActsOn`].
            ///
            /// ```
            /// # use bevy::prelude::*;
            /// # use bevy_torsa::prelude::*;
            /// fn setup(mut commands: Commands) {
            ///     let moon = commands.spawn((RigidBody2d::Dynamic, Position2d(Vec2::X * 4.0), Velocity2d(Vec2::Y * 5.0))).id();
            ///     commands.spawn((ForceField2d::Attractor { position: Vec2::ZERO, strength: 100.0 }, ActsOn(vec![moon])));
            /// }
            /// # bevy::ecs::system::assert_is_system(setup);
            /// ```
            #[derive(Component, Clone, Copy, Debug, PartialEq, Reflect)]
            #[type_path = "bevy_torsa"]
            #[reflect(Component, Clone, Debug, PartialEq)]
            #[non_exhaustive]
            pub enum $name {
                /// A uniform acceleration, in m/s², added to the world's gravity.
                Gravity($vector),
                /// Attracts bodies with an acceleration of strength / r², in m/s².
                Attractor {
                    /// The world point that bodies are pulled towards, in m.
                    position: $vector,
                    /// The strength of the attraction, in m³/s².
                    strength: f32,
                },
                /// Each pair of bodies attracts with a force of constant m₁ m₂ / (r² + softening²).
                MutualGravity {
                    /// The gravitational constant, in N m²/kg².
                    constant: f32,
                    /// The softening length, in m, which bounds the force in a close pass.
                    softening: f32,
                },
                /// A spring that pulls with a force of stiffness (r - rest_length) + damping r'.
                Spring {
                    /// The world point at the spring's other end, in m, or `None` for a spring between the two bodies
                    /// that the field acts on.
                    anchor: Option<$vector>,
                    /// The stiffness, in N/m.
                    stiffness: f32,
                    /// The damping coefficient, in N s/m.
                    damping: f32,
                    /// The rest length, in m.
                    rest_length: f32,
                },
                /// A drag force of -(linear + quadratic |u|) u, where u is the velocity relative to the wind.
                Drag {
                    /// The linear drag coefficient, in N s/m.
                    linear: f32,
                    /// The quadratic drag coefficient, in N s²/m².
                    quadratic: f32,
                    /// The angular drag coefficient, in N m s. The torque is -angular times the angular velocity.
                    angular: f32,
                    /// The wind's velocity, in m/s.
                    wind: $vector,
                },
                /// Attracts bodies with an acceleration of strength r / (r² + softening²)^(3/2), in m/s². This is
                /// Plummer softening.
                SoftenedAttractor {
                    /// The world point that bodies are pulled towards, in m.
                    position: $vector,
                    /// The strength of the attraction, in m³/s².
                    strength: f32,
                    /// The softening length, in m, which bounds the force in a close pass.
                    softening: f32,
                },
            }
        }

        /// The default field applies no force.
        impl Default for $name {
            fn default() -> Self {
                Self::Gravity(<$vector>::ZERO)
            }
        }

        impl FieldComponent<$dimension> for $name {
            fn to_engine(&self) -> ForceField<$dimension> {
                match *self {
                    Self::Gravity(acceleration) => ForceField::Gravity(acceleration),
                    Self::Attractor { position, strength } => ForceField::Attractor { position, strength },
                    Self::SoftenedAttractor { position, strength, softening } => {
                        ForceField::SoftenedAttractor { position, strength, softening }
                    }
                    Self::MutualGravity { constant, softening } => ForceField::MutualGravity { constant, softening },
                    Self::Spring { anchor, stiffness, damping, rest_length } => {
                        ForceField::Spring { anchor, stiffness, damping, rest_length }
                    }
                    Self::Drag { linear, quadratic, angular, wind } => {
                        ForceField::Drag { linear, quadratic, angular, wind }
                    }
                }
            }

            fn from_engine(field: &ForceField<$dimension>) -> Option<Self> {
                Some(match *field {
                    ForceField::Gravity(acceleration) => Self::Gravity(acceleration),
                    ForceField::Attractor { position, strength } => Self::Attractor { position, strength },
                    ForceField::SoftenedAttractor { position, strength, softening } => {
                        Self::SoftenedAttractor { position, strength, softening }
                    }
                    ForceField::MutualGravity { constant, softening } => Self::MutualGravity { constant, softening },
                    ForceField::Spring { anchor, stiffness, damping, rest_length } => {
                        Self::Spring { anchor, stiffness, damping, rest_length }
                    }
                    ForceField::Drag { linear, quadratic, angular, wind } => {
                        Self::Drag { linear, quadratic, angular, wind }
                    }
                    ForceField::Custom(_) => return None,
                    ref other => unreachable!("the plugin has no counterpart of {other:?}"),
                })
            }
        }

        /// A body as a custom field sees it, part of the way through a step.
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[non_exhaustive]
        pub struct $sample {
            /// The body's entity.
            pub entity: Entity,
            /// The simulated time, in s.
            pub time: f64,
            /// The body's mass, in kg.
            pub mass: f32,
            /// The position of the centre of mass, in m.
            pub position: $vector,
            /// The body's rotation in the world.
            pub rotation: $rot,
            /// The linear velocity, in m/s.
            pub velocity: $vector,
            /// The angular velocity, in rad/s.
            pub angular_velocity: $angular,
        }

        /// A force field of your own. It is code, so it is not serialised. See [`ActsOn`].
        ///
        /// ```
        /// # use bevy::prelude::*;
        /// # use bevy_torsa::prelude::*;
        /// fn setup(mut commands: Commands) {
        ///     // A whirlpool: a force, and no torque.
        ///     commands.spawn(CustomField2d::new(|body| (body.mass * body.position.perp(), 0.0)));
        /// }
        /// # bevy::ecs::system::assert_is_system(setup);
        /// ```
        #[derive(Component, Clone, Reflect)]
        #[type_path = "bevy_torsa"]
        #[reflect(opaque)]
        #[reflect(Clone)]
        pub struct $custom(ForceField<$dimension>);

        impl $custom {
            /// Creates a field from a function that returns the force, in N, and the torque, in N m, on a body.
            ///
            /// The function may be called from several threads.
            pub fn new(law: impl Fn(&$sample) -> ($vector, $angular) + Send + Sync + 'static) -> Self {
                Self(ForceField::Custom(Arc::new(move |sample| {
                    let torsa::FieldSample { time, mass, position, velocity, angular_velocity, .. } = *sample;
                    let entity = Entity::from_bits(sample.tag);
                    let rotation = <$dimension>::from_engine(sample.rotation);
                    let (force, torque) =
                        law(&$sample { entity, time, mass, position, rotation, velocity, angular_velocity });
                    Load { force, torque }
                })))
            }
        }

        impl From<$custom> for ForceField<$dimension> {
            fn from(field: $custom) -> Self {
                field.0
            }
        }
    };
}

for_both!(fields, 2d: [ForceField2d, CustomField2d, FieldSample2d], 3d: [ForceField3d, CustomField3d, FieldSample3d]);
