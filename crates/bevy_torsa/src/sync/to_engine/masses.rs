//! Keeping a body's inverse mass, inverse inertia and centre of mass current, and making a game's write to one of them last.

use bevy::prelude::*;
use torsa::{BodyId, InputError, Linear, MassOverride, Tensor};

use super::Reconciler;
use crate::sync::Simulation;
use crate::sync::body_options::insert_some;
use crate::{InverseMass, Mass, Space};

/// A value that a new body brings is what its colliders give it if the two differ by less than this fraction, as in a saved game.
const SAME_FRACTION: f32 = 1e-4;

pub type Masses<'w, 's, D> = Query<
    'w,
    's,
    (&'static mut InverseMass, &'static mut <D as Space>::InverseInertia, &'static mut <D as Space>::CenterOfMass),
>;

/// Whether each of the mass, the inertia and the centre counts.
type Parts = [bool; 3];

impl<D: Space> Reconciler<'_, '_, '_, D> {
    fn mass_components(&self, entity: Entity) -> Option<torsa::InverseMass<D>> {
        let (mass, inertia, center) = self.ecs.masses.get(entity).ok()?;
        Some(torsa::InverseMass { inverse_mass: mass.0, center: **center, inverse_inertia: **inertia })
    }

    /// Of a body that the engine had already.
    pub(super) fn take_written_mass(&mut self, entity: Entity, id: BodyId) -> Result<(), InputError> {
        let last = self.world().synced[id.index()].mass;
        let Some(written) = self.mass_components(entity).filter(|&written| written != last) else { return Ok(()) };
        let parts = [
            written.inverse_mass != last.inverse_mass,
            written.inverse_inertia != last.inverse_inertia,
            written.center != last.center,
        ];
        self.override_mass(entity, id, written, parts)
    }

    /// Of a body that has just been added, and has yet to get its colliders.
    pub(super) fn note_brought_mass(&mut self, entity: Entity, id: BodyId, is_clone: bool) -> Result<(), InputError> {
        let Some(brought) = self.mass_components(entity) else { return Ok(()) };
        // A clone, or a body that comes back, brings results that may be stale, unless they are what it was refused for.
        if !is_clone && !self.state.record(entity).was_body || self.problems.get(entity).is_some() {
            brought.check()?;
            self.brought_masses.extend(given_parts(&brought).contains(&true).then_some((self.slot, id)));
        }
        Ok(())
    }

    /// Runs once every collider is in place.
    pub(super) fn take_brought_masses(&mut self) {
        for (slot, id) in std::mem::take(&mut self.brought_masses) {
            self.slot = slot;
            let entity = self.world().entities[id.index()];
            let Some(brought) = self.mass_components(entity) else { continue };
            // The mass goes first, since the inertia follows it.
            for part in (0..3).filter(|&part| given_parts(&brought)[part]) {
                if self.world().engine.body(id).is_some_and(|body| differences(&brought, body.inverse_mass())[part]) {
                    let outcome = self.override_mass(entity, id, brought, std::array::from_fn(|it| it == part));
                    outcome.err().into_iter().for_each(|error| self.conclude(entity, Err(error)));
                }
            }
        }
    }

    /// Has these parts of a `value` take the place of what the colliders give, in the engine and as components.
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
            insert_some(&mut entity, center.map(D::CenterOfMassOverride::from));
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
                mass.set_if_neq(InverseMass(synced.mass.inverse_mass));
                inertia.set_if_neq(synced.mass.inverse_inertia.into());
                center.set_if_neq(synced.mass.center.into());
                // The sign of a zero that was left out must not stay.
                (mass.bypass_change_detection().0, **inertia.bypass_change_detection()) =
                    (synced.mass.inverse_mass, synced.mass.inverse_inertia);
            }
        }
    }
}

/// A body that is spawned without an inverse mass or inertia gets a negative zero. A game that was saved before its first step may
/// have a plain zero for both.
fn given_parts<D: Space>(brought: &torsa::InverseMass<D>) -> Parts {
    let values = [brought.inverse_mass, brought.inverse_inertia.trace()];
    let are_zeros = values.map(f32::to_bits) == [0; 2];
    let [mass, inertia] = [brought.inverse_mass, brought.inverse_inertia.entry(0, 0)].map(f32::is_sign_positive);
    [mass && !are_zeros, inertia && !are_zeros, brought.center != D::Vector::ZERO]
}

fn differences<D: Space>(a: &torsa::InverseMass<D>, b: &torsa::InverseMass<D>) -> Parts {
    let differs = |difference: f32, scale: f32| difference > SAME_FRACTION * scale;
    let along = |axis| {
        (a.inverse_inertia.apply(D::Angular::axis(axis)) - b.inverse_inertia.apply(D::Angular::axis(axis))).length()
    };
    let gyration_radius = (b.inverse_mass / b.inverse_inertia.trace()).sqrt();
    [
        differs((a.inverse_mass - b.inverse_mass).abs(), b.inverse_mass),
        differs((0..D::Angular::LEN).map(along).sum(), b.inverse_inertia.trace()),
        differs(
            (a.center - b.center).length(),
            if gyration_radius.is_finite() { gyration_radius } else { b.center.length() },
        ),
    ]
}
