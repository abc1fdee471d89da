//! Materials for the triangles, cells and pieces of a shape.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Material;
use crate::geometry::shape::ShapePart;

/// Materials for some of a shape's parts, in place of its collider's. Clones share their data.
///
/// ```
/// use torsa::{Material, PartMaterials, ShapePart};
///
/// let ice = Material::default().with_friction(0.02);
/// let materials = PartMaterials::default().with(ice, (10..20).map(ShapePart::Facet));
/// assert_eq!(materials.index_of(ShapePart::Facet(12)), Some(0));
/// ```
#[derive(Clone, Debug, Default)]
pub struct PartMaterials(Option<Arc<MaterialTable>>);

#[derive(Clone, Debug, Default, PartialEq)]
struct MaterialTable {
    materials: Vec<Material>,
    indices: BTreeMap<ShapePart, usize>,
}

impl PartialEq for PartMaterials {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_ref().map(Arc::as_ptr) == other.0.as_ref().map(Arc::as_ptr) || self.0 == other.0
    }
}

impl PartMaterials {
    /// Adds a material for these parts, replacing any that they had.
    pub fn with(mut self, material: Material, parts: impl IntoIterator<Item = ShapePart>) -> Self {
        let MaterialTable { materials, indices } = Arc::make_mut(self.0.get_or_insert_default());
        indices.extend(parts.into_iter().map(|part| (part, materials.len())));
        materials.push(material);
        self
    }

    /// The materials, in the order that they were added.
    #[inline]
    pub fn materials(&self) -> &[Material] {
        self.0.as_ref().map_or(&[], |table| &table.materials)
    }

    /// The index of a part's material, if it has one.
    #[inline]
    pub fn index_of(&self, part: ShapePart) -> Option<usize> {
        self.0.as_ref()?.indices.get(&part).copied()
    }

    /// The parts that have the material with this index.
    pub fn parts(&self, index: usize) -> impl Iterator<Item = ShapePart> {
        let indices = self.0.iter().flat_map(|table| &table.indices);
        indices.filter(move |entry| *entry.1 == index).map(|entry| *entry.0)
    }

    pub(super) fn clamp(&mut self) {
        self.0.iter_mut().flat_map(|table| &mut Arc::make_mut(table).materials).for_each(Material::clamp);
    }

    /// Whether there are no materials.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }
}

/// Part materials are stored as a list, whose entries have the keys that a collider has in a scene file.
#[cfg(feature = "serde")]
mod stored {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::{Material, PartMaterials, ShapePart};
    use crate::model::CombineRule;

    #[derive(Serialize, Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Keys {
        parts: Vec<ShapePart>,
        friction: Option<f32>,
        static_friction: Option<f32>,
        #[serde(default)]
        restitution: f32,
        #[serde(default)]
        rolling_resistance: f32,
        friction_combine: Option<CombineRule>,
        restitution_combine: Option<CombineRule>,
    }

    impl Serialize for PartMaterials {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            serializer.collect_seq(self.materials().iter().enumerate().map(|(index, material)| Keys {
                parts: self.parts(index).collect(),
                friction: Some(material.coefficients.sliding_friction),
                static_friction: Some(material.coefficients.static_friction),
                restitution: material.coefficients.restitution,
                rolling_resistance: material.coefficients.rolling_resistance,
                friction_combine: material.friction_combine,
                restitution_combine: material.restitution_combine,
            }))
        }
    }

    impl<'de> Deserialize<'de> for PartMaterials {
        fn deserialize<S: Deserializer<'de>>(deserializer: S) -> Result<Self, S::Error> {
            Ok(Vec::<Keys>::deserialize(deserializer)?.into_iter().fold(Self::default(), |all, keys| {
                let Keys { friction_combine, restitution_combine, .. } = keys;
                let mut coefficients = Material::default().coefficients;
                coefficients.sliding_friction = keys.friction.unwrap_or(coefficients.sliding_friction);
                coefficients.static_friction = keys.static_friction.unwrap_or(coefficients.sliding_friction);
                coefficients.restitution = keys.restitution;
                coefficients.rolling_resistance = keys.rolling_resistance;
                all.with(Material { coefficients, friction_combine, restitution_combine }, keys.parts)
            }))
        }
    }
}
