//! A body's kind, pose, velocity and mass.

use bevy::prelude::*;

#[cfg(feature = "2d")]
use crate::Forces2d;
#[cfg(feature = "3d")]
use crate::Forces3d;
use crate::bevy_version::scene_enum;
use crate::sync::clones::clone_body;

/// What a body gets for an inverse mass, an inverse inertia or a centre that it is spawned without. Its sign tells it from a zero that was given.
pub(crate) const LEFT_OUT: f32 = -0.0;

value_component! {
    /// 1/kg. Kept current from the colliders and any [`Mass`]. Zero is immovable.
    ///
    /// A value that a game writes to it, or spawns the body with, lasts: the body is given the [`Mass`] that it stands for. Remove that to
    /// have the colliders decide again. The inverse inertia and the centre of mass work in the same way, each with its own override.
    /// A body that is spawned with all three, as from a saved game, has them found anew.
    InverseMass(f32) = 0.0
}

value_component! {
    /// kg, in place of the mass of a body's colliders, whose inertia is scaled to match. Zero is immovable.
    ///
    /// On a collider below a body, it is the mass of that collider, in place of a density.
    Mass(f32) = 1.0
}

macro_rules! rigid_body {
    ($body:ident in $dimension:ty: requires [$($result:ident($left_out:expr)),+], $($required:ident),+) => {
        scene_enum! {
            /// Makes an entity a rigid body. Its shape is the colliders on it and on its descendants.
            ///
            /// ```
            /// # use bevy::prelude::*;
            /// # use bevy_torsa::prelude::*;
            /// fn setup(mut commands: Commands) {
            ///     commands.spawn((RigidBody3d::Static, Collider3d::half_space(Vec3::Y)));
            ///     commands.spawn((RigidBody3d::Dynamic, Collider3d::sphere(0.5), Transform::from_xyz(0.0, 4.0, 0.0)));
            ///     commands.spawn((RigidBody2d::Kinematic, Collider2d::rectangle(4.0, 0.2), AngularVelocity2d(1.0)));
            /// }
            /// # bevy::ecs::system::assert_is_system(setup);
            /// ```
            #[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
            #[type_path = "bevy_torsa"]
            #[reflect(Component, Default, Clone, Debug, PartialEq)]
            #[component(clone_behavior = Custom(clone_body::<$dimension>))]
            #[require(Transform, InverseMass(LEFT_OUT), $($result($left_out),)+ $($required),+)]
            pub enum $body {
                /// Moved by forces, contacts and joints.
                #[default]
                Dynamic,
                /// Never moved.
                Static,
                /// Moved by its own velocity, whatever is in the way.
                Kinematic,
            }
        }

        convert_enum!($body, torsa::BodyKind, [Dynamic, Static, Kinematic]);
    };
}

#[cfg(feature = "2d")]
rigid_body! {
    RigidBody2d in torsa::Dim2: requires
    [InverseInertia2d(LEFT_OUT), ComputedCenterOfMass2d(Vec2::splat(LEFT_OUT))],
    Position2d, Rotation2d, Velocity2d, AngularVelocity2d, Forces2d
}

#[cfg(feature = "3d")]
rigid_body! {
    RigidBody3d in torsa::Dim3: requires
    [InverseInertia3d(Mat3::from_cols_array(&[LEFT_OUT; 9])), ComputedCenterOfMass3d(Vec3::splat(LEFT_OUT))],
    Position3d, Rotation3d, Velocity3d, AngularVelocity3d, Forces3d
}

value_components! {
    /// m. The world position of a body's origin. Writing it teleports the body.
    Position2d(Vec2) = Vec2::ZERO,
    Position3d(Vec3) = Vec3::ZERO
}

value_components! {
    /// A body's rotation in the world. Writing it turns the body at once.
    Rotation2d(Rot2) = Rot2::IDENTITY,
    Rotation3d(Quat) = Quat::IDENTITY
}

value_components! {
    /// m/s. The velocity of a body's centre of mass.
    Velocity2d(Vec2) = Vec2::ZERO,
    Velocity3d(Vec3) = Vec3::ZERO
}

value_components! {
    /// rad/s, about the centre of mass and the world's axes. Anticlockwise is positive.
    AngularVelocity2d(f32) = 0.0,
    AngularVelocity3d(Vec3) = Vec3::ZERO
}

value_components! {
    /// 1/(kg m²), about the centre of mass and the body's own axes. Kept current, as [`InverseMass`] is.
    InverseInertia2d(f32) = 0.0,
    InverseInertia3d(Mat3) = Mat3::ZERO
}

value_components! {
    /// kg m², in place of the inertia of a body's colliders: about the centre of mass and the body's own axes.
    ///
    /// Zero about an axis stops it from turning about that. By default 1 about each.
    Inertia2d(f32) = 1.0,
    Inertia3d(Mat3) = Mat3::IDENTITY
}

macro_rules! centers_of_mass {
    ($dimension:ty, $vector:ty, $angular:ty, $rot:ty, $setting:ident = $stored_setting:literal, $result:ident = $stored_result:literal) => {
        value_component! {
            /// Sets a body's centre of mass, in m from its origin along its own axes, in place of that of its colliders.
            ///
            #[doc = concat!("Saved games, tuning files and editors know it as `", $stored_setting, "`.")]
            #[type_name = $stored_setting]
            $setting($vector) = <$vector>::ZERO
        }

        value_component! {
            /// A body's centre of mass, in m from its origin along its own axes. It is kept current, as [`InverseMass`] is.
            ///
            #[doc = concat!("Saved games and editors know it as `", $stored_result, "`.")]
            #[type_name = $stored_result]
            $result($vector) = <$vector>::ZERO
        }
    };
}

for_both!(
    centers_of_mass,
    2d: [CenterOfMass2d = "CenterOfMassOverride2d", ComputedCenterOfMass2d = "CenterOfMass2d"],
    3d: [CenterOfMass3d = "CenterOfMassOverride3d", ComputedCenterOfMass3d = "CenterOfMass3d"]
);
