//! What a collider reports, and the materials of its parts.

use bevy::prelude::*;
use torsa::{Material, ShapePart};

use crate::{Friction, Restitution};

value_component! {
    /// N s. A collider reports each impact of at least this impulse. One without it takes its body's.
    ImpactThreshold(f32) = 0.0
}

/// On a collider or a body, it is kept to the colliders that touch that, or overlap it where either is a sensor.
#[derive(Component, Clone, Debug, Default, PartialEq, Deref, Reflect)]
#[type_path = "bevy_torsa"]
#[reflect(Component, Default, Clone, Debug, PartialEq)]
#[doc(alias = "CollidingEntities")]
pub struct Touching(#[entities] pub(crate) Vec<Entity>);

/// Materials for some of a collider's triangles, cells or pieces, in place of its own. They are numbered as they are given.
///
/// ```
/// use bevy::prelude::*;
/// use bevy_torsa::collision::{PartMaterials, ShapePart};
/// use bevy_torsa::prelude::*;
///
/// let floor = Collider2d::grid(Vec2::ONE, (0..20).map(|x| IVec2::new(x, 0)));
/// let ice = (5..10).map(|x| ShapePart::Cell([x, 0, 0]));
/// World::new().spawn((floor, PartMaterials::default().with(Friction::new(0.01), Restitution::default(), ice)));
/// ```
#[derive(Component, Clone, Debug, Default, PartialEq, Deref, Reflect)]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
#[type_path = "bevy_torsa"]
#[reflect(opaque)]
#[reflect(Component, Default, Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serialize", reflect(Serialize, Deserialize))]
pub struct PartMaterials(pub torsa::PartMaterials);

impl PartMaterials {
    /// With one more material, for these parts.
    pub fn with(
        self,
        friction: Friction,
        restitution: Restitution,
        parts: impl IntoIterator<Item = ShapePart>,
    ) -> Self {
        let mut material = Material::default();
        friction.apply_to(&mut material);
        restitution.apply_to(&mut material);
        Self(self.0.with(material, parts))
    }
}
