//! What a collider reports, and the materials of its parts.

use bevy::prelude::*;
use torsa::{Material, ShapePart};

use crate::{Friction, Restitution};

value_component! {
    /// Makes a collider report each impact of at least this impulse, in N s. A collider without one uses its body's.
    ImpactThreshold(f32) = 0.0
}

/// The colliders that touch this collider or body, or overlap it where either is a sensor. Insert it, and the plugin
/// keeps it up to date.
#[derive(Component, Clone, Debug, Default, PartialEq, Deref, Reflect)]
#[type_path = "bevy_torsa"]
#[reflect(Component, Default, Clone, Debug, PartialEq)]
#[doc(alias = "CollidingEntities")]
pub struct Touching(#[entities] pub(crate) Vec<Entity>);

/// Overrides a collider's material for some of its triangles, cells or pieces. Materials are numbered in the order that
/// they are added.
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
    /// Adds a material for these parts.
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
