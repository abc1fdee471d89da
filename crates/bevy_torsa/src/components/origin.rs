//! Positions in double precision, and moving a world's origin.

#[cfg(feature = "2d")]
use bevy::math::DVec2;
use bevy::math::DVec3;
use bevy::prelude::*;

value_components! {
    /// m. Where a body's origin is, in double precision. A shift of the origin does not change it.
    ///
    /// The plugin keeps it current on a body that has it, and writing it teleports the body. To insert the default does not.
    PrecisePosition2d(DVec2) = DVec2::ZERO,
    PrecisePosition3d(DVec3) = DVec3::ZERO
}

/// A command that moves a world's origin, so that what is near the camera has small coordinates.
///
/// It takes the offset from the `Transform` of every entity at the top of that world, cameras, lights and scenery too,
/// and from each world point in a component of physics. Contacts, sleep, joints and interpolation go on.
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
    /// m. Where the new origin is, from the old one.
    pub offset: DVec3,
    /// `None` is the default world.
    pub world: Option<Entity>,
}

impl ShiftOrigin {
    /// Of the default world.
    pub fn by(offset: DVec3) -> Self {
        Self { offset, world: None }
    }

    /// Of another.
    pub fn in_world(self, world: Entity) -> Self {
        Self { world: Some(world), ..self }
    }
}

/// A [`ShiftOrigin`] was carried out. Take its offset from any world positions that the game keeps for itself.
#[derive(Event, Message, Clone, Copy, Debug, PartialEq, Deref)]
#[non_exhaustive]
pub struct OriginShifted(pub ShiftOrigin);

/// m. The sum of the default world's shifts, which a saved game needs: a precise position less this is a `Position`.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Deref, Reflect)]
#[type_path = "bevy_torsa"]
#[reflect(Resource, Default, Clone, Debug, PartialEq)]
pub struct PhysicsOrigin(pub(crate) DVec3);

/// The same on the entity of another world, which is given it.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Deref, Reflect)]
#[type_path = "bevy_torsa"]
#[reflect(Component, Default, Clone, Debug, PartialEq)]
pub struct WorldOrigin(pub(crate) DVec3);
