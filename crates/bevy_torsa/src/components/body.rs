//! A body's kind, pose, velocity and mass.

use bevy::prelude::*;

value_component! {
    /// 1/kg. Kept current from the colliders and any [`Mass`]. Zero is immovable.
    ///
    /// Writing it, the inverse inertia or the centre of mass holds until the body's colliders, kind, locks or
    /// overrides next change. For a mass that lasts, use [`Mass`].
    InverseMass(f32) = 0.0
}

value_component! {
    /// kg, in place of the mass of a body's colliders, whose inertia is scaled to match. Zero is immovable.
    Mass(f32) = 1.0
}

macro_rules! body_components {
    (
        $dimension:ty, $vector:ty, $angular:ty, $rot:ty, $inertia:ty, $body:ident, $position:ident, $rotation:ident,
        $velocity:ident, $spin:ident, $inverse_inertia:ident, $center:ident, $forces:ident, $own_inertia:ident,
        $own_center:ident, $unit:expr
    ) => {
        /// Makes an entity a rigid body. Its shape is the colliders on it and on its descendants.
        #[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
        #[type_path = "bevy_torsa"]
        #[reflect(Component, Default, Clone, Debug, PartialEq)]
        #[require(
            Transform,
            $position,
            $rotation,
            $velocity,
            $spin,
            InverseMass,
            $inverse_inertia,
            $center,
            crate::$forces
        )]
        pub enum $body {
            /// Moved by forces, contacts and joints.
            #[default]
            Dynamic,
            /// Never moved.
            Static,
            /// Moved by its own velocity, whatever is in the way.
            Kinematic,
        }

        mirror!($body, torsa::BodyKind, Dynamic, Static, Kinematic);

        value_component! {
            /// m. The world position of a body's origin. Writing it teleports the body.
            $position($vector) = <$vector>::ZERO
        }
        value_component! {
            /// A body's rotation in the world. Writing it turns the body at once.
            $rotation($rot) = <$rot>::IDENTITY
        }
        value_component! {
            /// m/s. The velocity of a body's centre of mass.
            $velocity($vector) = <$vector>::ZERO
        }
        value_component! {
            /// rad/s, about the centre of mass and the world's axes. Anticlockwise is positive.
            $spin($angular) = <$angular>::default()
        }
        value_component! {
            /// 1/(kg m²), about the centre of mass and the body's own axes. Kept current, as [`InverseMass`] is.
            $inverse_inertia($inertia) = <$inertia>::default() * 0.0
        }
        value_component! {
            /// m, from a body's origin along its own axes. Kept current, as [`InverseMass`] is.
            $center($vector) = <$vector>::ZERO
        }
        value_component! {
            /// kg m², in place of the inertia of a body's colliders: about the centre of mass and the body's own axes.
            ///
            /// Zero about an axis stops it from turning about that. By default 1 about each.
            $own_inertia($inertia) = $unit
        }
        value_component! {
            /// m, from a body's origin along its own axes, in place of the centre of mass of its colliders.
            $own_center($vector) = <$vector>::ZERO
        }
    };
}

for_both!(
    body_components,
    2d: [RigidBody2d, Position2d, Rotation2d, Velocity2d, AngularVelocity2d, InverseInertia2d, CenterOfMass2d, Forces2d, Inertia2d, CenterOfMassOverride2d, 1.0],
    3d: [RigidBody3d, Position3d, Rotation3d, Velocity3d, AngularVelocity3d, InverseInertia3d, CenterOfMass3d, Forces3d, Inertia3d, CenterOfMassOverride3d, Mat3::IDENTITY]
);
