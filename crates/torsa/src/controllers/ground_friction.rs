//! Friction with a ground that is not there, for games that are seen from above.
//!
//! It is the force that would stop a body by the end of the step, up to μ m g. The torque is likewise up to μ m g k,
//! for a radius of gyration k, which is within 6% of a disc's true one.

use std::collections::BTreeMap;

use super::StepLoad;
use super::disturbance::{Disturbance, free_acceleration};
use crate::base::BodyId;
use crate::base::tuning::EARTH_GRAVITY;
use crate::math::{Dimension, Linear, Spatial, Tensor, invert_or_zero};
use crate::model::{Clock, Model};

/// The bodies that have it.
#[derive(Clone, Default)]
pub struct GroundFriction<D: Dimension> {
    bodies: BTreeMap<BodyId, Disturbance<D>>,
    /// Those that it acts on in this step.
    acting: Vec<BodyId>,
}

impl<D: Dimension> GroundFriction<D> {
    /// After a body has been added, edited or removed.
    pub fn note(&mut self, model: &Model<D>, id: BodyId) {
        if model.bodies.get(id).is_some_and(|body| body.options.ground_friction > 0.0) {
            self.bodies.entry(id).or_insert(Disturbance::NONE);
        } else {
            self.bodies.remove(&id);
        }
    }

    /// Lists what it does to the awake ones in the coming step.
    pub fn find_loads(&mut self, model: &Model<D>, Clock { time, dt }: Clock, loads: &mut Vec<StepLoad<D>>) {
        for (&id, disturbance) in self.bodies.iter_mut().filter(|entry| model.bodies.is_awake(*entry.0)) {
            let body = &model.bodies[id];
            if body.mass.inverse_mass == 0.0 || body.is_character {
                continue;
            }
            let unhindered = body.velocity + (free_acceleration(model, id, time) + disturbance.steady) * dt;
            let inertia = body.world_inertia();
            let moments = D::Angular::from_fn(|i| inertia.entry(i, i));
            let gyration = (moments.greatest() * body.mass.inverse_mass).sqrt();
            let max_force = body.options.ground_friction * body.mass() * EARTH_GRAVITY * model.settings.length_unit;
            let force = (unhindered.linear * (-body.mass() / dt)).capped(max_force);
            let torque = (inertia.apply(unhindered.angular) * -invert_or_zero(dt)).capped(max_force * gyration);
            let load = Spatial::new(force, torque);
            disturbance.expected = unhindered + body.world_inverse_mass().apply(load) * dt;
            loads.push(StepLoad { body: id, load, impulse: Spatial::ZERO, least_masses: [0.0; 2], supports: true });
            self.acting.push(id);
        }
    }

    /// Once the bodies have been advanced.
    pub fn end_step(&mut self, model: &Model<D>, dt: f32) {
        for id in self.acting.drain(..) {
            self.bodies.entry(id).and_modify(|disturbance| disturbance.observe(model.bodies[id].velocity, dt));
        }
    }
}
