//! The components that make bodies, colliders, joints and force fields.

/// Stamps out a macro for the plane and for space. It is given the feature, the dimension, its vector, angular,
/// rotation and inertia types, and then the names that follow `2d:` or `3d:`.
macro_rules! for_both {
    ($stamp:ident, 2d: [$($plane:tt)*], 3d: [$($space:tt)*]) => {
        #[cfg(feature = "2d")]
        $stamp!(torsa::Dim2, Vec2, f32, Rot2, f32, $($plane)*);
        #[cfg(feature = "3d")]
        $stamp!(torsa::Dim3, Vec3, Vec3, Quat, Mat3, $($space)*);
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
macro_rules! mirror {
    ($ours:ty, $theirs:ty, $first:ident $(, $variant:ident)*) => {
        impl From<$ours> for $theirs {
            fn from(value: $ours) -> Self {
                match value {
                    <$ours>::$first => Self::$first,
                    $(<$ours>::$variant => Self::$variant,)*
                }
            }
        }

        impl From<$theirs> for $ours {
            fn from(value: $theirs) -> Self {
                match value {
                    $(<$theirs>::$variant => Self::$variant,)*
                    _ => Self::$first,
                }
            }
        }
    };
}
pub(crate) use mirror;

mod body;
mod collider;
mod field;
mod forces;
mod joint;
mod joint_axis;
mod joint_kind;
mod options;
mod surface;

pub use body::*;
pub use collider::*;
pub use field::*;
pub use forces::*;
pub use joint::*;
pub use joint_axis::*;
pub use joint_kind::*;
pub use options::*;
pub use surface::*;

/// How the plugin reads the components whose types differ with the dimension.
#[expect(missing_docs, reason = "not part of the stable API")]
pub(crate) mod internal {
    use bevy::prelude::*;
    use torsa::{Body, Dimension, ForceField, JointOptions, Load, Pose};

    pub trait Gathered<D: Dimension> {
        fn is_empty(&self) -> bool;
        /// Takes the force and the impulse, each about the centre of mass, and shows each force with its point.
        fn take(&mut self, body: &Body<D>, scale: D::Vector, show: impl FnMut(D::Vector, D::Vector)) -> [Load<D>; 2];
        fn drop_forces(&mut self);
    }

    pub trait JointComponent<D: Dimension> {
        fn bodies(&self) -> (Option<Entity>, Entity);
        fn is_settled(&self) -> bool;
        /// Turns what is given in the world into the frames of bodies with these poses and scales.
        fn settle(&mut self, bodies: [(Pose<D>, D::Vector); 2]);
        fn options(&self, scales: [D::Vector; 2]) -> JointOptions<D>;
        fn from_options(bodies: (Option<Entity>, Entity), options: &JointOptions<D>) -> Self;
    }

    pub trait FieldComponent<D: Dimension>: Sized {
        fn to_engine(&self) -> ForceField<D>;
        fn from_engine(field: &ForceField<D>) -> Option<Self>;
    }
}
