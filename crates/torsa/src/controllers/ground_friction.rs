//! Friction with an implied ground, for top-down games.
//!
//! The friction is a row that holds a body still with a force of up to μ m g. The torque is likewise up to μ m g k, for
//! a radius of gyration k, which is within 6% of a disc's true torque.

use std::collections::BTreeMap;

use crate::base::BodyId;
use crate::base::tuning::EARTH_GRAVITY;
use crate::math::{Dimension, Linear, Spatial, Tensor};
use crate::model::{Model, Resistance, Resistances};

/// The bodies that have ground friction, each with its friction force and torque at the end of the last step.
#[derive(Clone, Default)]
pub struct GroundFriction<D: Dimension>(BTreeMap<BodyId, Spatial<D>>);

impl<D: Dimension> GroundFriction<D> {
    /// Updates the list after a body has been added, edited or removed.
    pub fn note(&mut self, model: &Model<D>, id: BodyId) {
        if model.bodies.get(id).is_some_and(|body| body.design.options.ground_friction > 0.0) {
            self.0.entry(id).or_default();
        } else {
            self.0.remove(&id);
        }
    }

    /// Lists the friction rows of the awake bodies.
    pub fn list_resistances(&self, model: &Model<D>, resistances: &mut Resistances<D>) {
        let awake = self.0.iter().filter(|entry| model.bodies.is_awake(*entry.0));
        resistances.extend(awake.filter_map(|(&id, &friction)| {
            let body = Some(&model.bodies[id])
                .filter(|body| body.design.mass.inverse_mass > 0.0 && !body.design.is_character)?;
            let inertia = body.world_inertia();
            let gyration =
                (D::Angular::from_fn(|i| inertia.entry(i, i)).greatest() * body.design.mass.inverse_mass).sqrt();
            let max_force =
                body.design.options.ground_friction * body.mass() * EARTH_GRAVITY * model.settings.length_unit;
            let max_friction = [max_force, max_force * gyration];
            Some((id, Resistance { max_friction, friction, supports: true, ..Resistance::default() }))
        }));
    }

    /// Stores the frictions that the solver found, to warm start the next step.
    pub fn remember(&mut self, frictions: impl Iterator<Item = (BodyId, Spatial<D>)>) {
        for (id, friction) in frictions.filter(|entry| entry.1.dot(&entry.1).is_finite()) {
            self.0.entry(id).and_modify(|last| *last = friction);
        }
    }
}
