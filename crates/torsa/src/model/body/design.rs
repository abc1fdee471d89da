//! The part of a body that a step reads and never writes. Identical bodies share one copy.

use super::mass::MOMENT_ROUNDING;
use super::{BodyKind, BodyOptions, InverseMass, PrincipalInertia};
use crate::base::tuning::ROUNDING;
use crate::geometry::shape::Core;
use crate::math::{Dimension, Linear, Rotation, Tensor};
use crate::model::Collider;

/// Moments of inertia that differ by less than this fraction count as equal, which skips the gyroscopic terms.
const ISOTROPIC_SPREAD: f32 = 2e-6;

/// A body's options, and the values derived from them and from its colliders.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)] // Keeps what the narrow phase reads together at the front.
pub struct BodyDesign<D: Dimension> {
    /// The distance that the colliders' cores reach from the centre of mass, in m.
    pub max_extent: f32,
    /// Half the width of the thinnest collider, in m.
    pub thickness: f32,
    pub is_movable: bool,
    /// Whether the body is a character. Its controller then applies gravity, and no contact or joint rotates it.
    pub is_character: bool,
    /// The axis, in the body's frame, about which a rotation leaves its colliders unchanged, as for a log or a barrel.
    /// It is zero if there is no such axis.
    pub axis_of_symmetry: D::Angular,
    pub mass: InverseMass<D>,
    pub options: BodyOptions,
    /// The principal axes and moments, for a body whose moments of inertia differ.
    pub principal_inertia: Option<PrincipalInertia<D>>,
}

/// Makes the design of a body that has no mass and no colliders yet.
impl<D: Dimension> From<BodyOptions> for BodyDesign<D> {
    fn from(options: BodyOptions) -> Self {
        Self {
            max_extent: 0.0,
            thickness: f32::MAX,
            is_movable: false,
            is_character: false,
            axis_of_symmetry: D::Angular::ZERO,
            mass: InverseMass::IMMOVABLE,
            options,
            principal_inertia: None,
        }
    }
}

impl<D: Dimension> BodyDesign<D> {
    /// Returns the design with this mass, less any part that the body's kind, or being a character, rules out.
    pub fn with_mass(mut self, mut mass: InverseMass<D>) -> Self {
        if self.options.kind != BodyKind::Dynamic {
            mass = InverseMass { center: mass.center, ..InverseMass::IMMOVABLE };
        }
        if self.is_character {
            mass.inverse_inertia = D::Inertia::NIL;
        }
        let moments = mass.inverse_inertia.principal().1;
        if moments.greatest() - moments.least() <= ISOTROPIC_SPREAD * moments.greatest() {
            mass.inverse_inertia = D::Inertia::diagonal(D::Angular::splat(mass.inverse_inertia.entry(0, 0)));
        }
        self.mass = mass;
        self.is_movable = mass.inverse_mass > 0.0 || mass.inverse_inertia != D::Inertia::NIL;
        let tumbles = !self.is_isotropic()
            && !self.options.locks.holds_rotation()
            && moments.least() > MOMENT_ROUNDING * moments.greatest();
        Self { principal_inertia: tumbles.then(|| PrincipalInertia::new(mass.inverse_inertia)), ..self }
    }

    /// Returns the design with the extents of these colliders, measured from the centre of mass.
    pub fn with_extents<'a>(mut self, colliders: impl ExactSizeIterator<Item = &'a Collider<D>>) -> Self {
        let may_be_symmetric = colliders.len() == 1 && self.is_movable;
        (self.max_extent, self.thickness, self.axis_of_symmetry) = (0.0, f32::MAX, D::Angular::ZERO);
        for collider in colliders {
            let extent = collider.options.shape.as_convex().map_or(collider.max_extent, |convex| convex.extent);
            self.max_extent =
                self.max_extent.max((collider.options.pose.position - self.mass.center).length() + extent);
            self.thickness =
                self.thickness.min(if collider.options.sensor { f32::MAX } else { collider.options.thickness });
            if may_be_symmetric {
                self.axis_of_symmetry = self.symmetry_of(collider).unwrap_or_default();
            }
        }
        self
    }

    /// The collider's axis of symmetry, if the axis passes through the centre of mass and the collider has neither a
    /// one-way side nor a surface velocity.
    fn symmetry_of(&self, collider: &Collider<D>) -> Option<D::Angular> {
        let pose = &collider.options.pose;
        if collider.is_one_way || collider.options.surface_velocity != D::Vector::ZERO {
            return None;
        }
        let axis = pose.rotation.rotate_angular(collider.options.shape.as_convex()?.core.axis_of_symmetry());
        (D::cross_spin(axis, pose.position - self.mass.center).length() <= ROUNDING * self.max_extent).then_some(axis)
    }

    #[inline(always)]
    pub fn has_axis_of_symmetry(&self) -> bool {
        D::AXES == 3 && self.axis_of_symmetry != D::Angular::ZERO
    }

    /// Whether the body has its own limit on linear or angular speed.
    #[inline(always)]
    pub fn has_own_limit(&self) -> bool {
        (self.options.max_speed != f32::INFINITY) | self.options.max_angular_speed.is_some()
    }

    #[inline(always)]
    pub fn is_isotropic(&self) -> bool {
        let tensor = self.mass.inverse_inertia;
        D::AXES == 2 || tensor == D::Inertia::diagonal(D::Angular::splat(tensor.entry(0, 0)))
    }

    /// Whether the body can rotate about every axis.
    #[inline]
    pub fn turns_freely(&self) -> bool {
        self.principal_inertia.is_some() || self.is_isotropic() && self.mass.inverse_inertia.entry(0, 0) > 0.0
    }

    #[inline(always)]
    pub fn linear_inverse_mass(&self) -> D::Vector {
        self.options.locks.freedom::<D>().linear * self.mass.inverse_mass
    }
}
