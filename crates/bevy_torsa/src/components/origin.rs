//! Positions in double precision, and moving a world's origin.

#[cfg(feature = "2d")]
use bevy::math::DVec2;
use bevy::math::DVec3;
use bevy::prelude::*;

value_components! {
    /// The position of a body's origin in double precision, in m. Shifting the world's origin does not change it.
    ///
    /// The plugin keeps it current on a body that has it, and writing it teleports the body. Inserting the default
    /// value does not teleport it.
    PrecisePosition2d(DVec2) = DVec2::ZERO,
    PrecisePosition3d(DVec3) = DVec3::ZERO
}

/// A command that moves a world's origin, so that what is near the camera has small coordinates.
///
/// It subtracts the offset from the `Transform` of every top-level entity of that world, including cameras, lights and
/// scenery, and from each world point in a physics component. Contacts, sleep, joints and interpolation are not
/// disturbed.
///
/// ```
/// use bevy::prelude::*;
/// use bevy_torsa::worlds::ShiftOrigin;
///
/// fn follow(camera: Single<&Transform, With<Camera>>, mut commands: Commands) {
///     if camera.translation.length() > 2000.0 {
///         commands.queue(ShiftOrigin::by(camera.translation.round().as_dvec3()));
///     }
/// }
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(alias("floating origin", "rebase"))]
#[non_exhaustive]
pub struct ShiftOrigin {
    /// The position of the new origin relative to the old one, in m.
    pub offset: DVec3,
    /// The world to shift, or `None` for the default world.
    pub world: Option<Entity>,
}

impl ShiftOrigin {
    /// Shifts the default world's origin by `offset`.
    pub fn by(offset: DVec3) -> Self {
        Self { offset, world: None }
    }

    /// Shifts this world instead of the default one.
    pub fn in_world(self, world: Entity) -> Self {
        Self { world: Some(world), ..self }
    }
}

/// Sent after a [`ShiftOrigin`]. Subtract its offset from any world positions that the game keeps for itself.
#[derive(Event, Message, Clone, Copy, Debug, PartialEq, Deref)]
#[non_exhaustive]
pub struct OriginShifted(pub ShiftOrigin);

/// The sum of the default world's origin shifts, in m, which a saved game needs. A precise position minus this is a
/// `Position`.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Deref, Reflect)]
#[type_path = "bevy_torsa"]
#[reflect(Resource, Default, Clone, Debug, PartialEq)]
pub struct PhysicsOrigin(pub(crate) DVec3);

/// The sum of another world's origin shifts, in m, like [`PhysicsOrigin`]. It is added to that world's entity.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Deref, Reflect)]
#[type_path = "bevy_torsa"]
#[reflect(Component, Default, Clone, Debug, PartialEq)]
pub struct WorldOrigin(pub(crate) DVec3);
