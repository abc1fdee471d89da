//! The cold part of a body. Most bodies have none.

use super::{Body, MassOverride};
use crate::base::{FieldId, JointId};
use crate::geometry::MassProperties;
use crate::math::Dimension;

#[derive(Clone, Debug, Default)]
pub struct BodyRecord<D: Dimension> {
    pub joints: Vec<JointId>,
    pub fields: Vec<FieldId>,
    pub mass_override: MassOverride<D>,
    /// Of the colliders, if there are several, so that adding one more need not weigh them all again.
    pub found_mass: Option<MassProperties<D>>,
    pub submerged_volume: f32,
}

impl<D: Dimension> Body<D> {
    /// Its joints.
    #[inline]
    pub fn joints(&self) -> &[JointId] {
        self.record.as_ref().map_or(&[], |record| &record.joints)
    }

    /// What takes the place of the mass that its colliders give it.
    pub fn mass_override(&self) -> MassOverride<D> {
        self.record.as_ref().map(|record| record.mass_override).unwrap_or_default()
    }

    /// m² or m³. How much of it was under the surface of a [`Fluid`](crate::fluid::Fluid) in the last step that it was awake in.
    pub fn submerged_volume(&self) -> f32 {
        self.record.as_ref().map_or(0.0, |record| record.submerged_volume)
    }

    pub(crate) fn set_submerged_volume(&mut self, volume: f32) {
        if volume != self.submerged_volume() {
            self.record_mut().submerged_volume = volume;
        }
    }

    #[inline]
    pub(crate) fn fields(&self) -> &[FieldId] {
        self.record.as_ref().map_or(&[], |record| &record.fields)
    }

    pub(crate) fn found_mass(&self) -> Option<MassProperties<D>> {
        self.record.as_ref()?.found_mass
    }

    pub(crate) fn set_found_mass(&mut self, mass: Option<MassProperties<D>>) {
        if mass.is_some() || self.record.is_some() {
            self.record_mut().found_mass = mass;
        }
    }

    pub(crate) fn record_mut(&mut self) -> &mut BodyRecord<D> {
        self.record.get_or_insert_default()
    }
}
