//! The cold part of a body. Most bodies have none.

use std::sync::Arc;

use super::{Body, BodyKind, BodyOptions, MassOverride, TurnSlack};
use crate::base::{ColliderId, FieldId, JointId};
use crate::geometry::MassProperties;
use crate::math::{Dimension, Pose};

#[derive(Clone, Debug, Default)]
pub struct BodyRecord<D: Dimension> {
    pub joints: Vec<JointId>,
    /// The body's colliders, if it has several.
    colliders: Vec<ColliderId>,
    pub fields: Vec<FieldId>,
    pub mass_override: MassOverride<D>,
    /// The total mass of the colliders, if there are several, so that adding one need not recompute them all.
    pub found_mass: Option<MassProperties<D>>,
    pub submerged_volume: f32,
    /// The minimum moment of inertia that the solver gives the body under a steady load, as in a taut chain, in kg m².
    least_inertia: f32,
    pub turn_slack: TurnSlack,
    is_ground: bool,
}

impl<D: Dimension> Body<D> {
    /// Makes the internal body that stands for the world in a joint.
    pub(crate) fn ground() -> Self {
        let mut ground = Self::new(Arc::new(BodyOptions::from(BodyKind::Static).into()), Pose::IDENTITY, 0);
        ground.record_mut().is_ground = true;
        ground
    }

    #[inline]
    pub(crate) fn is_ground(&self) -> bool {
        self.record.as_ref().is_some_and(|record| record.is_ground)
    }

    /// The body's colliders.
    #[inline(always)]
    pub fn colliders(&self) -> &[ColliderId] {
        match (&self.only_collider, &self.record) {
            (None, Some(record)) => &record.colliders,
            (only, _) => only.as_slice(),
        }
    }

    pub(crate) fn add_collider(&mut self, id: ColliderId) {
        if self.colliders().is_empty() {
            self.only_collider = Some(id);
        } else {
            let first = self.only_collider.take();
            self.record_mut().colliders.extend(first.into_iter().chain([id]));
        }
    }

    /// Removes the collider at index `place`. The last collider takes its place in the list.
    pub(crate) fn remove_collider(&mut self, place: usize) {
        if self.only_collider.take().is_none() {
            let list = &mut self.record_mut().colliders;
            list.swap_remove(place);
            self.only_collider = if list.len() == 1 { list.pop() } else { None };
        }
    }

    /// The body's joints.
    #[inline]
    pub fn joints(&self) -> &[JointId] {
        self.record.as_ref().map_or(&[], |record| &record.joints)
    }

    /// The values that replace the mass properties computed from the body's colliders.
    pub fn mass_override(&self) -> MassOverride<D> {
        self.record.as_ref().map(|record| record.mass_override).unwrap_or_default()
    }

    /// The volume that was under the surface of a [`Fluid`](crate::fluid::Fluid) in the body's last awake
    /// step, in m² or m³.
    pub fn submerged_volume(&self) -> f32 {
        self.record.as_ref().map_or(0.0, |record| record.submerged_volume)
    }

    pub(crate) fn set_submerged_volume(&mut self, volume: f32) {
        if volume != self.submerged_volume() {
            self.record_mut().submerged_volume = volume;
        }
    }

    #[inline(always)]
    pub(crate) fn least_inertia(&self) -> f32 {
        self.record.as_ref().map_or(0.0, |record| record.least_inertia)
    }

    #[inline(always)]
    pub(crate) fn set_least_inertia(&mut self, inertia: f32) {
        if inertia > 0.0 || self.record.is_some() {
            self.record_mut().least_inertia = inertia;
        }
    }

    /// Subtracts this step's rotation from the turn slack, and returns whether a hinge may have completed a turn.
    #[inline(always)]
    pub(crate) fn spend_turn_slack(&mut self) -> bool {
        self.record.as_mut().is_some_and(|record| record.turn_slack.spend(self.motion.angular))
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
