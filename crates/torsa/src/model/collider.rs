//! A shape on a body, with its material and its collision filter.

use std::sync::Arc;

use smallvec::SmallVec;

use super::body::Body;
use super::collider_design::ColliderDesign;
use super::material::{Material, clamped};
use super::part_materials::PartMaterials;
use crate::base::{BodyId, Checked, ColliderId, InputError, PairId, Short};
use crate::geometry::MassProperties;
use crate::geometry::shape::{Shape, ShapePart};
use crate::geometry::sweep::Path;
use crate::math::{Aabb, Dimension, Linear, Pose, PrecisePoint, Spatial, check};

/// A collision filter, with one bit for each layer.
/// Two colliders collide if each is in a layer that the other collides with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default, deny_unknown_fields))]
pub struct Layers {
    /// The layers that the collider is in. The default is the first layer.
    pub member_of: u32,
    /// The layers that the collider collides with. The default is all layers.
    pub collides_with: u32,
}

impl Default for Layers {
    fn default() -> Self {
        Self { member_of: 1, collides_with: u32::MAX }
    }
}

impl Layers {
    /// The filter that collides with nothing, and that no query finds.
    pub const NONE: Self = Self { member_of: 0, collides_with: 0 };

    /// Whether colliders with these two filters collide.
    #[inline]
    pub fn meets(self, other: Self) -> bool {
        self.member_of & other.collides_with != 0 && other.member_of & self.collides_with != 0
    }
}

/// The options of a collider. Start from [`ColliderOptions::new`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[repr(C)] // Keeps the shape first.
pub struct ColliderOptions<D: Dimension> {
    /// The collider's geometry.
    pub shape: Shape<D>,
    /// The collider's pose in its body's frame.
    pub pose: Pose<D>,
    /// The density, in kg/m² or kg/m³ whatever the length unit. The default is 1.
    pub density: f32,
    /// The material of the surface.
    pub material: Material,
    /// The surface's velocity in the collider's frame, in m/s. Friction drags bodies along as on a conveyor belt.
    pub surface_velocity: D::Vector,
    /// The collision filter.
    pub layers: Layers,
    /// Whether the collider is a sensor, which reports overlaps, pushes nothing and has no mass.
    pub sensor: bool,
    /// The only side from which a one-way collider is solid, as a direction in its own frame.
    pub one_way: Option<D::Vector>,
    /// The smallest impulse of an impact that is reported as an [`Event::Impact`](crate::Event::Impact), in N s.
    pub impact_threshold: Option<f32>,
    /// Materials that replace `material` on some parts of the shape.
    pub part_materials: PartMaterials,
}

impl<D: Dimension> ColliderOptions<D> {
    /// A solid collider of this shape, at its body's origin.
    pub fn new(shape: Shape<D>) -> Self {
        Self {
            shape,
            pose: Pose::IDENTITY,
            density: 1.0,
            material: Material::default(),
            surface_velocity: D::Vector::ZERO,
            layers: Layers::default(),
            sensor: false,
            one_way: None,
            impact_threshold: None,
            part_materials: PartMaterials::default(),
        }
    }

    /// The material of one part of the shape.
    #[inline]
    pub fn material_of(&self, part: ShapePart) -> &Material {
        self.part_materials.index_of(part).map_or(&self.material, |index| &self.part_materials.materials()[index])
    }

    /// Clamps an invalid density or coefficient to the nearest valid value, or resets it to the default if it is not
    /// finite. Returns the first error that it corrected.
    pub fn clamp_materials(&mut self) -> Option<InputError> {
        let fault = self.check_materials().err()?;
        self.density = clamped(self.density, 1.0);
        self.material.clamp();
        self.part_materials.clamp();
        Some(fault)
    }

    fn check_materials(&self) -> Checked {
        check::non_negative("density", self.density)?;
        let mut materials = [&self.material].into_iter().chain(self.part_materials.materials());
        materials.try_for_each(|material| material.coefficients.check())
    }

    pub(crate) fn checked(mut self) -> Checked<Self> {
        self.shape.check()?;
        self.pose = check::unit_pose(self.pose)?;
        self.check_materials()?;
        check::limit("impact_threshold", self.impact_threshold.unwrap_or(0.0))?;
        check::finite("surface_velocity", self.surface_velocity)?;
        self.one_way = self.one_way.map(|side| check::direction("one_way", side)).transpose()?;
        Ok(self)
    }
}

/// The colliders of static bodies have one tree of the broad phase, and all others have another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TreeKind {
    Static,
    Moving,
}

/// A collider, as a [`World`](crate::World) holds it.
#[derive(Clone, Debug)]
#[repr(C)] // The narrow phase reads no further than the options.
pub struct Collider<D: Dimension> {
    /// The collider's fat box in the broad phase.
    pub(crate) bounds: Aabb<D>,
    /// The broad phase's tree that holds the fat box, or `None` if the collider is in no layer.
    pub(crate) tree: Option<TreeKind>,
    /// Whether the collider's pose differs from its body's.
    pub(crate) is_offset: bool,
    pub(crate) is_one_way: bool,
    pub(crate) has_part_materials: bool,
    /// Whether the collider's body is in a crowd, whose members make no pairs with each other.
    pub(crate) is_crowded: bool,
    pub(crate) max_extent: f32,
    /// The number of pairs in which this collider is B and A is immovable.
    pub(crate) anchored_pairs: u32,
    pub(crate) options: Arc<ColliderDesign<D>>,
    pub(crate) body: BodyId,
    /// The collider's index in its body's list.
    pub(crate) place: u32,
    /// The number of edits that may have moved or changed the collider.
    pub(crate) revision: u32,
    pub(crate) tag: u64,
    /// The collider's pairs, each with the id of the other collider.
    pub(crate) pairs: SmallVec<[(PairId, Short<ColliderId>); 2]>,
}

impl<D: Dimension> Collider<D> {
    /// The number of leading bytes that the fitting of fat boxes and the narrow phase read.
    pub(crate) const HOT_BYTES: usize = std::mem::offset_of!(Self, body);

    pub(crate) fn new(options: Arc<ColliderDesign<D>>, (body, place): (BodyId, u32), tag: u64) -> Self {
        Self {
            is_offset: options.pose != Pose::IDENTITY,
            is_one_way: options.one_way.is_some(),
            has_part_materials: !options.part_materials.is_empty(),
            is_crowded: false,
            anchored_pairs: 0,
            max_extent: options.shape.max_extent(),
            revision: 0,
            bounds: Aabb::empty(),
            tree: None,
            pairs: SmallVec::new(),
            options,
            body,
            place,
            tag,
        }
    }

    pub(crate) fn set_options(&mut self, options: Arc<ColliderDesign<D>>) {
        let fresh = Self::new(options, (self.body, self.place), self.tag);
        *self = Self {
            bounds: self.bounds,
            tree: self.tree,
            is_crowded: self.is_crowded,
            anchored_pairs: self.anchored_pairs,
            revision: self.revision,
            pairs: std::mem::take(&mut self.pairs),
            ..fresh
        };
    }

    /// Adds a pair to the list. A full list grows by half, where a `SmallVec` would double.
    #[inline(always)]
    pub(crate) fn list_pair(&mut self, pair: PairId, other: Short<ColliderId>) {
        if self.pairs.len() == self.pairs.capacity() {
            self.pairs.grow(self.pairs.len() + (self.pairs.len() / 2).max(2));
        }
        self.pairs.push((pair, other));
    }

    /// The collider's mass properties, in its body's frame.
    pub(crate) fn mass(&self, length_unit: f32) -> MassProperties<D> {
        let ColliderOptions { shape, pose, density, sensor, .. } = self.options();
        let density = (0..D::AXES).fold(*density, |density, _| density / length_unit);
        if *sensor { MassProperties::NOTHING } else { shape.mass_properties(density).placed(pose) }
    }

    /// The user's tag, which was given when the collider was added.
    #[inline]
    #[doc(alias = "user_data")]
    pub fn tag(&self) -> u64 {
        self.tag
    }

    /// The body that the collider is attached to.
    #[inline]
    pub fn body(&self) -> BodyId {
        self.body
    }

    /// The collider's options.
    #[inline]
    pub fn options(&self) -> &ColliderOptions<D> {
        &self.options
    }

    /// The collider's path while its body, whose centre of mass starts at `center`, goes through `motion`.
    #[inline(always)]
    pub(crate) fn path(&self, body: &Body<D>, center: D::Vector, motion: Spatial<D>) -> Path<D> {
        body.path(center, motion).carrying(self.is_offset.then_some(&self.options.pose))
    }

    /// The collider's pose, measured from `origin`.
    #[inline(always)]
    pub(crate) fn pose_from(&self, origin: PrecisePoint<D>, body: &Body<D>) -> Pose<D> {
        self.path(body, body.center - origin, Spatial::ZERO).start
    }

    /// Whether the collider is solid and has an interior.
    pub(crate) fn has_volume(&self) -> bool {
        !self.options.sensor && self.options.thickness > 0.0
    }

    /// Whether the collider's parts, each acting alone, can fail to push out a body that is deep inside it.
    #[inline]
    pub(crate) fn can_bury(&self) -> bool {
        !self.is_one_way && (self.options.shape.is_surface() || self.options.shape.cell_size().is_some())
    }
}
