//! The loads that water, wind, wheels, feet and ground friction put on bodies for one step.
//!
//! They are stiff for a light body: foam in water, or a plank under a truck. A force that is held for a whole step would
//! throw it to and fro. So for that step it is given the mass that keeps it stable, as an implicit step would in effect.
//! Its weight stays the same, and contacts and joints see that same mass, so where it comes to rest is exact.

use crate::base::BodyId;
use crate::math::{Dimension, Spatial};
use crate::model::{Body, InverseMass, Model};

#[derive(Clone, Copy)]
pub struct StepLoad<D: Dimension> {
    pub body: BodyId,
    /// About the centre of mass.
    pub load: Spatial<D>,
    /// Given at once.
    pub impulse: Spatial<D>,
    /// The least that its mass and its inertia are to be, in times their own.
    pub least_masses: [f32; 2],
    /// Whether it can bring the body to rest.
    pub supports: bool,
}

/// What a load has replaced.
#[derive(Clone)]
struct Replaced<D: Dimension> {
    body: BodyId,
    load: Spatial<D>,
    mass: Option<(InverseMass<D>, Option<D::Angular>)>,
}

#[derive(Clone, Default)]
pub struct StepLoads<D: Dimension> {
    replaced: Vec<Replaced<D>>,
    /// The bodies whose mass was raised in the last step, with the inverse mass that they had.
    were_raised: Vec<(BodyId, f32)>,
}

impl<D: Dimension> StepLoads<D> {
    /// Those on one body add up. It empties the list.
    pub fn apply(&mut self, model: &mut Model<D>, loads: &mut Vec<StepLoad<D>>) {
        // Threads list bodies in any order, and each body's loads in one.
        if !loads.is_sorted_by_key(|load| load.body) {
            loads.sort_by_key(|load| load.body);
        }
        for loads in loads.chunk_by(|a, b| a.body == b.body) {
            let id = loads[0].body;
            let body = &mut model.bodies[id];
            let mut replaced = Replaced { body: id, load: body.load, mass: None };
            let factors = [0, 1].map(|part| loads.iter().map(|load| load.least_masses[part]).sum::<f32>().max(1.0));
            if factors != [1.0; 2] {
                replaced.mass = Some((body.mass, body.principal_inertia.as_ref().map(|it| it.inverse_moments)));
                raise_mass(body, factors, model.settings.gravity);
            }
            if loads.iter().any(|load| load.supports) {
                let earlier = if body.is_supported { body.links_mut().support } else { Spatial::ZERO };
                body.links_mut().support = loads.iter().fold(earlier, |sum, load| sum + load.load);
                body.is_supported = true;
            }
            for load in loads {
                body.load += load.load;
                if load.impulse != Spatial::ZERO {
                    body.velocity += body.world_inverse_mass().apply(load.impulse);
                    body.restart();
                }
            }
            self.replaced.push(replaced);
        }
        loads.clear();
    }

    /// The bodies that are much lighter than in the last step. The forces that their contacts had then would throw them.
    pub fn drain_lightened(&mut self, model: &Model<D>) -> impl Iterator<Item = BodyId> {
        let is_lightened =
            |&(id, before): &(BodyId, f32)| model.bodies.get(id).is_some_and(|it| it.mass.inverse_mass > 2.0 * before);
        self.were_raised.drain(..).filter(is_lightened).map(|(id, _)| id)
    }

    /// Applies `loads`. Bodies that were woken too late for theirs to be found keep those that they fell asleep under.
    pub fn keep_supporting(&mut self, model: &mut Model<D>, first_woken: usize, loads: &mut Vec<StepLoad<D>>) {
        let woken = model.bodies.awake_ids()[first_woken..].iter().map(|&id| (id, &model.bodies[id]));
        for (id, body) in woken.filter(|(_, body)| body.was_supported) {
            let load = body.links.as_ref().map_or(Spatial::ZERO, |links| links.support);
            loads.push(StepLoad { body: id, load, impulse: Spatial::ZERO, least_masses: [0.0; 2], supports: true });
        }
        self.apply(model, loads);
    }

    /// Once the bodies have been advanced.
    pub fn take_back(&mut self, model: &mut Model<D>) {
        for replaced in self.replaced.drain(..).rev() {
            let body = &mut model.bodies[replaced.body];
            body.load = replaced.load;
            if let Some((mass, inverse_moments)) = replaced.mass {
                body.links_mut().own_mass = None;
                self.were_raised.push((replaced.body, std::mem::replace(&mut body.mass, mass).inverse_mass));
                body.principal_inertia.iter_mut().zip(inverse_moments).for_each(|(it, own)| it.inverse_moments = own);
                body.restart();
            }
        }
    }
}

fn raise_mass<D: Dimension>(body: &mut Body<D>, [of_mass, of_inertia]: [f32; 2], gravity: D::Vector) {
    let gravity_scale = if body.is_character { 0.0 } else { body.options.gravity_scale };
    body.load.linear += gravity * (gravity_scale * body.mass() * (1.0 - of_mass));
    body.links_mut().own_mass = Some(body.own_mass());
    body.mass.inverse_mass /= of_mass;
    body.mass.inverse_inertia = body.mass.inverse_inertia * (1.0 / of_inertia);
    body.principal_inertia.iter_mut().for_each(|it| it.inverse_moments = it.inverse_moments * (1.0 / of_inertia));
    body.restart();
}
