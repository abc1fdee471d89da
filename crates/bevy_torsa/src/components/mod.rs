//! The components that make bodies, colliders, joints and all that acts on them.

/// Stamps out a macro for the plane and for space. It is given the dimension, its vector, angular and rotation
/// types, and then the names that follow `2d:` or `3d:`.
macro_rules! for_both {
    ($stamp:ident, 2d: [$($plane:tt)*], 3d: [$($space:tt)*]) => {
        #[cfg(feature = "2d")]
        $stamp!(torsa::Dim2, Vec2, f32, Rot2, $($plane)*);
        #[cfg(feature = "3d")]
        $stamp!(torsa::Dim3, Vec3, Vec3, Quat, $($space)*);
    };
}
pub(crate) use for_both;

/// A component that is one value.
macro_rules! value_component {
    ($(#[$doc:meta])* $name:ident($type:ty) = $default:expr) => {
        $(#[$doc])*
        #[derive(Component, Clone, Copy, Debug, PartialEq, Deref, DerefMut, Reflect)]
        #[type_path = "bevy_torsa"]
        #[reflect(Component, Default, Clone, Debug, PartialEq)]
        pub struct $name(pub $type);

        impl Default for $name {
            fn default() -> Self {
                Self($default)
            }
        }

        impl From<$type> for $name {
            fn from(value: $type) -> Self {
                Self(value)
            }
        }
    };
}

/// A component that is one value, for the plane and for space, with the same docs.
macro_rules! value_components {
    ($(#[$doc:meta])* $plane:ident($plane_type:ty) = $plane_default:expr, $space:ident($space_type:ty) = $space_default:expr) => {
        #[cfg(feature = "2d")]
        value_component! { $(#[$doc])* $plane($plane_type) = $plane_default }
        #[cfg(feature = "3d")]
        value_component! { $(#[$doc])* $space($space_type) = $space_default }
    };
}

/// A component that is there or not.
macro_rules! marker_component {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
        #[type_path = "bevy_torsa"]
        #[reflect(Component, Default, Clone, Debug, PartialEq)]
        pub struct $name;
    };
}

/// Conversions both ways between an enum and the engine's, which Bevy cannot reflect.
macro_rules! convert_enum {
    ($ours:ty, $theirs:ty, [$($variant:ident),+]) => {
        impl From<$ours> for $theirs {
            fn from(value: $ours) -> Self {
                match value {
                    $(<$ours>::$variant => Self::$variant,)+
                }
            }
        }

        impl From<$theirs> for $ours {
            fn from(value: $theirs) -> Self {
                match value {
                    $(<$theirs>::$variant => Self::$variant,)+
                    #[allow(unreachable_patterns, reason = "only some of the engine's enums are non-exhaustive")]
                    other => unreachable!("the plugin has no counterpart of {other:?}"),
                }
            }
        }
    };
}
pub(crate) use convert_enum;

/// The same for a struct with the same fields as the engine's, whose default it takes.
#[cfg(feature = "3d")]
macro_rules! convert_struct {
    ($ours:ty, $theirs:ty, [$($field:ident),+]) => {
        impl From<$ours> for $theirs {
            fn from(ours: $ours) -> Self {
                let mut theirs = Self::default();
                $(theirs.$field = ours.$field.into();)+
                theirs
            }
        }

        impl From<$theirs> for $ours {
            fn from(theirs: $theirs) -> Self {
                Self { $($field: theirs.$field.into()),+ }
            }
        }

        impl Default for $ours {
            fn default() -> Self {
                <$theirs>::default().into()
            }
        }
    };
}

mod body;
mod character;
mod collider;
pub(crate) mod collider_shape;
pub(crate) mod collision;
pub(crate) mod crouch;
mod field;
pub(crate) mod fluid;
mod forces;
mod joint;
mod joint_axis;
mod joint_kind;
#[cfg(feature = "mesh")]
mod mesh;
pub(crate) mod motion;
mod options;
pub(crate) mod origin;
#[cfg(feature = "3d")]
pub(crate) mod ragdoll;
mod surface;
pub(crate) mod templates;
#[cfg(feature = "3d")]
pub(crate) mod vehicle;
#[cfg(feature = "3d")]
pub(crate) mod wheel;
pub(crate) mod world;

pub use body::*;
pub use character::*;
pub use collider::*;
pub use field::*;
pub use forces::*;
pub use joint::*;
pub use joint_axis::*;
pub use joint_kind::*;
#[cfg(feature = "mesh")]
pub use mesh::*;
pub use options::*;
pub use surface::*;

/// How the plugin reads the components whose types differ with the dimension.
#[expect(missing_docs, reason = "not part of the stable API")]
pub(crate) mod internal {
    use bevy::prelude::*;
    use torsa::fluid::{Explosion, Fluid};
    use torsa::{Body, Character, ColliderId, Dimension, ForceField, JointKind, JointOptions, Load, Pose};

    pub trait CharacterComponent<D: Dimension> {
        fn to_engine(&self, collider: impl Fn(Entity) -> Option<ColliderId>) -> Character<D>;
        fn update(&mut self, character: &Character<D>, world: &torsa::World<D>);
    }

    pub trait CrouchComponent<Collider> {
        /// Unless it has that already.
        fn wanted_collider(&self) -> Option<&Collider>;
        fn swap(&mut self, collider: &mut Collider);
    }

    pub trait Gathered<D: Dimension> {
        fn is_empty(&self) -> bool;
        /// Takes the force and the impulse, each about the centre of mass, and shows each force with its point.
        fn take(&mut self, body: &Body<D>, scale: D::Vector, show: impl FnMut(D::Vector, D::Vector)) -> [Load<D>; 2];
        fn drop_forces(&mut self);
        /// Moves each of its points that is in the world.
        fn shift(&mut self, moved: impl Fn(D::Vector) -> D::Vector);
    }

    pub trait JointComponent<D: Dimension> {
        fn bodies(&self) -> (Option<Entity>, Entity);
        fn is_settled(&self) -> bool;
        fn is_gear(&self) -> bool;
        fn misplaced_setting(&self) -> Option<&'static str>;
        /// Moves each of its points that is in the world. `anchor` is where the engine has put the first.
        fn shift(&mut self, moved: impl Fn(D::Vector) -> D::Vector, anchor: Option<D::Vector>);
        fn turns_mut(&mut self) -> &mut Option<i32>;
        /// Unless it has anchors, puts both at the second body's origin, which is this point of the first.
        fn anchor_at_second(&mut self, on_first: D::Vector);
        /// Turns what is given in the world into the frames of bodies with these poses and scales.
        fn settle(&mut self, bodies: [(Pose<D>, D::Vector); 2]);
        fn options(&self, scales: [D::Vector; 2], old: Option<&JointKind<D>>) -> JointOptions<D>;
        fn from_options(bodies: (Option<Entity>, Entity), options: &JointOptions<D>) -> Self;
    }

    pub trait FluidComponent<D: Dimension> {
        fn to_engine(&self) -> Fluid<D>;
        fn from_engine(fluid: &Fluid<D>) -> Self;
    }

    pub trait ExplosionComponent<D: Dimension>: From<Explosion<D>> {
        /// With the layers that it reaches.
        fn to_engine(&self) -> (Explosion<D>, u32);
        fn position_mut(&mut self) -> &mut D::Vector;
    }

    pub trait WorldComponent<Settings> {
        /// With the name of its diagnostics.
        fn parts(&self) -> (&Settings, &crate::PhysicsTime, Option<&str>);
        fn parts_mut(&mut self) -> (&mut Settings, &mut crate::PhysicsTime);
    }

    pub trait SettingsResource {
        /// Settings that name no unit of their own take this one, and so does a gravity that was not given.
        fn in_unit(self, unit: f32) -> Self;
    }

    pub trait FieldComponent<D: Dimension>: Sized {
        fn to_engine(&self) -> ForceField<D>;
        fn from_engine(field: &ForceField<D>) -> Option<Self>;
    }
}
