//! A body's kind, pose, velocity and mass.

use bevy::prelude::*;

#[cfg(feature = "2d")]
use crate::Forces2d;
#[cfg(feature = "3d")]
use crate::Forces3d;
use crate::bevy_version::scene_enum;
use crate::sync::clones::clone_body;

/// The placeholder for an inverse mass, inverse inertia or centre of mass that a body is spawned without. Its sign
/// distinguishes it from an explicit zero.
pub(crate) const LEFT_OUT: f32 = -0.0;

value_component! {
    /// A body's inverse mass, in 1/kg, kept up to date from its colliders and any [`Mass`]. Zero makes it immovable.
    ///
    /// A value that a game writes to this component, or spawns the body with, persists: the body is given the
    /// equivalent [`Mass`]. Remove the [`Mass`] to compute the mass from the colliders again. The inverse inertia and
    /// the centre of mass work in the same way, each with its own override. A body that is spawned with all three, as
    /// from a saved game, has them recomputed.
    InverseMass(f32) = 0.0
}

value_component! {
    /// Overrides the mass of a body's colliders, in kg. The inertia is scaled to match. Zero makes the body immovable.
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
                /// The body is moved by forces, contacts and joints.
                #[default]
                Dynamic,
                /// The body never moves.
                Static,
                /// The body moves at its own velocity, whatever is in the way.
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
    /// The position of a body's origin in the world, in m. Writing it teleports the body.
    Position2d(Vec2) = Vec2::ZERO,
    Position3d(Vec3) = Vec3::ZERO
}

value_components! {
    /// A body's rotation in the world. Writing it turns the body at once.
    Rotation2d(Rot2) = Rot2::IDENTITY,
    Rotation3d(Quat) = Quat::IDENTITY
}

value_components! {
    /// The linear velocity of a body's centre of mass, in m/s.
    Velocity2d(Vec2) = Vec2::ZERO,
    Velocity3d(Vec3) = Vec3::ZERO
}

value_components! {
    /// A body's angular velocity about its centre of mass, in rad/s in world axes. Anticlockwise is positive.
    AngularVelocity2d(f32) = 0.0,
    AngularVelocity3d(Vec3) = Vec3::ZERO
}

value_components! {
    /// A body's inverse inertia about its centre of mass and its local axes, in 1/(kg m²). It is kept up to date, as
    /// [`InverseMass`] is.
    InverseInertia2d(f32) = 0.0,
    InverseInertia3d(Mat3) = Mat3::ZERO
}

value_components! {
    /// Overrides the inertia of a body's colliders, in kg m² about the centre of mass and the body's local axes.
    ///
    /// Zero about an axis stops the body from rotating about that axis. The default is 1 about each axis.
    Inertia2d(f32) = 1.0,
    Inertia3d(Mat3) = Mat3::IDENTITY
}

macro_rules! centers_of_mass {
    ($dimension:ty, $vector:ty, $angular:ty, $rot:ty, $setting:ident = $stored_setting:literal, $result:ident = $stored_result:literal) => {
        value_component! {
            /// Overrides the centre of mass of a body's colliders, in m from the body's origin along its local axes.
            ///
            #[doc = concat!("Saved games, tuning files and editors know it as `", $stored_setting, "`.")]
            #[type_name = $stored_setting]
            $setting($vector) = <$vector>::ZERO
        }

        value_component! {
            /// A body's centre of mass, in m from its origin along its local axes. It is kept up to date, as
            /// [`InverseMass`] is.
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
