//! The components that make bodies, colliders, joints and all that acts on them.

/// Invokes a macro once for 2D and once for 3D. The macro is given the dimension, its vector, angular and rotation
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

/// Defines a component that wraps one value.
macro_rules! value_component {
    ($(#[$doc:meta])* $name:ident($type:ty) = $default:expr) => {
        #[derive(Component, Clone, Copy, Debug, PartialEq, Deref, DerefMut, Reflect)]
        $(#[$doc])*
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

/// Defines a 2D and a 3D component that each wrap one value, with the same docs.
macro_rules! value_components {
    ($(#[$doc:meta])* $plane:ident($plane_type:ty) = $plane_default:expr, $space:ident($space_type:ty) = $space_default:expr) => {
        #[cfg(feature = "2d")]
        value_component! { $(#[$doc])* $plane($plane_type) = $plane_default }
        #[cfg(feature = "3d")]
        value_component! { $(#[$doc])* $space($space_type) = $space_default }
    };
}

/// Defines a marker component.
macro_rules! marker_component {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Component, Clone, Copy, Debug, Default, PartialEq, Reflect)]
        #[type_path = "bevy_torsa"]
        #[reflect(Component, Default, Clone, Debug, PartialEq)]
        pub struct $name;
    };
}

/// Defines conversions both ways between a component enum and the engine's enum, which cannot be a component.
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

pub(crate) mod body;
pub(crate) mod character;
pub(crate) mod collider;
pub(crate) mod collider_shape;
pub(crate) mod collision;
pub(crate) mod crouch;
pub(crate) mod field;
pub(crate) mod fluid;
pub(crate) mod forces;
pub(crate) mod internal;
pub(crate) mod joint;
pub(crate) mod joint_kind;
#[cfg(feature = "mesh")]
pub(crate) mod mesh;
pub(crate) mod motion;
pub(crate) mod options;
pub(crate) mod origin;
#[cfg(feature = "3d")]
pub(crate) mod ragdoll;
pub(crate) mod surface;
pub(crate) mod templates;
#[cfg(feature = "3d")]
pub(crate) mod vehicle;
#[cfg(feature = "3d")]
pub(crate) mod wheel;
pub(crate) mod world;
