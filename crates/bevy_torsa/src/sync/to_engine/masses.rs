//! Keeping a body's inverse mass, inverse inertia and centre of mass current, and making a game's write to one of them
//! persist.

use bevy::prelude::*;
use torsa::{BodyId, InputError, Linear, MassOverride, Tensor};

use super::Reconciler;
use crate::components::body::LEFT_OUT;
use crate::sync::Simulation;
use crate::sync::body_options::insert_some;
use crate::{InverseMass, Mass, Space};

pub type Masses<'w, 's, D> = Query<
    'w,
    's,
    (
        &'static mut InverseMass,
        &'static mut <D as Space>::InverseInertia,
        &'static mut <D as Space>::ComputedCenterOfMass,
    ),
>;

/// Flags that select the mass, the inertia and the centre of mass.
type Parts = [bool; 3];

impl<D: Space> Reconciler<'_, '_, '_, D> {
    fn mass_components(&self, entity: Entity) -> Option<torsa::InverseMass<D>> {
        let (mass, inertia, center) = self.ecs.masses.get(entity).ok()?;
        Some(torsa::InverseMass { inverse_mass: mass.0, center: **center, inverse_inertia: **inertia })
    }

    /// Turns a game's writes to the mass components of an existing body into overrides.
    pub(super) fn take_written_mass(&mut self, entity: Entity, id: BodyId) -> Result<(), InputError> {
        let last = self.world().synced[id.index()].mass;
        let Some(written) = self.mass_components(entity).filter(|&written| written != last) else { return Ok(()) };
        let parts = [
            written.inverse_mass != last.inverse_mass,
            written.inverse_inertia != last.inverse_inertia,
            written.center != last.center,
        ];
        let outcome = self.override_mass(entity, id, written, parts);
        // A refused body comes back as a new one, with only what the game has written.
        if let (Err(_), Ok((mut mass, mut inertia, mut center))) = (&outcome, self.ecs.masses.get_mut(entity)) {
            if !parts[0] {
                mass.0 = LEFT_OUT;
            }
            if !parts[1] {
                **inertia = D::Inertia::from_entries(|_, _| LEFT_OUT);
            }
            if !parts[2] {
                **center = D::Vector::splat(LEFT_OUT);
            }
        }
        outcome
    }

    /// Turns the mass components that a new body was spawned with into overrides. An explicit override takes priority.
    pub(super) fn take_brought_mass(&mut self, entity: Entity, id: BodyId) -> Result<(), InputError> {
        let Some(brought) = self.mass_components(entity) else { return Ok(()) };
        let is_given = |number: f32| number.to_bits() != LEFT_OUT.to_bits();
        let given = [
            is_given(brought.inverse_mass),
            is_given(brought.inverse_inertia.entry(0, 0)),
            (0..D::AXES).any(|axis| is_given(brought.center.at(axis))),
        ];
        // A saved game, a clone and a body that comes back bring all three. Those are results, and may be stale.
        if given == [true; 3] {
            return if self.problems.get(entity).is_some() { brought.check() } else { Ok(()) };
        }
        let own = self.world().engine.body(id).map(torsa::Body::mass_override).unwrap_or_default();
        let parts =
            [given[0] && own.mass.is_none(), given[1] && own.inertia.is_none(), given[2] && own.center.is_none()];
        if parts == [false; 3] { Ok(()) } else { self.override_mass(entity, id, brought, parts) }
    }

    /// Overrides the colliders' mass properties with these parts of `value`, in the engine and as components.
    fn override_mass(
        &mut self,
        entity: Entity,
        id: BodyId,
        value: torsa::InverseMass<D>,
        parts: Parts,
    ) -> Result<(), InputError> {
        value.check()?;
        let MassOverride { mass, inertia, center, .. } = value.to_override();
        let (mass, inertia, center) =
            (mass.filter(|_| parts[0]), inertia.filter(|_| parts[1]), center.filter(|_| parts[2]));
        let mut all = self.world().engine.body(id).map(torsa::Body::mass_override).unwrap_or_default();
        (all.mass, all.inertia, all.center) = (mass.or(all.mass), inertia.or(all.inertia), center.or(all.center));
        self.engine().set_mass_override(id, all)?;
        self.ecs.commands.entity(entity).queue(move |mut entity: EntityWorldMut| {
            insert_some(&mut entity, mass.map(Mass));
            insert_some(&mut entity, inertia.map(D::InertiaOverride::from));
            insert_some(&mut entity, center.map(D::CenterOfMass::from));
        });
        Ok(())
    }

    pub(super) fn write_masses(&mut self) {
        for (slot, id) in self.stale_masses.drain(..) {
            let Simulation { engine, synced, entities, .. } = &mut self.state.worlds[slot];
            let Some(body) = engine.body(id) else { continue };
            let synced = &mut synced[id.index()];
            synced.mass = *body.inverse_mass();
            if let Ok((mut mass, mut inertia, mut center)) = self.ecs.masses.get_mut(entities[id.index()]) {
                keep_current(&mut mass, InverseMass(synced.mass.inverse_mass));
                keep_current(&mut inertia, synced.mass.inverse_inertia.into());
                keep_current(&mut center, (synced.mass.center + D::Vector::ZERO).into());
            }
        }
    }
}

/// Writes a component. Replacing a [`LEFT_OUT`] with a plain zero does not count as a change.
fn keep_current<C: Component + PartialEq>(component: &mut Mut<C>, value: C) {
    if **component == value {
        *component.bypass_change_detection() = value;
    } else {
        **component = value;
    }
}
