//! What force fields give a group's bodies in each substep.

use super::context::Context;
use super::tables::Tables;
use crate::graph::Group;
use crate::math::{Dimension, Spatial, Tensor};
use crate::model::FieldSample;

/// A body that a field acts on.
struct Kick<D: Dimension> {
    /// The body's solver index, and the row of its carrier.
    index: usize,
    row: usize,
    /// The change of the carrier's velocity, and the velocity at which the field was sampled.
    change: Spatial<D>,
    velocity: Spatial<D>,
    /// How much `change` falls for each unit of linear and of angular velocity that the carrier gains after the sample.
    drag: [f32; 2],
}

#[derive(Default)]
pub struct FieldKicks<D: Dimension>(Vec<Kick<D>>);

impl<D: Dimension> FieldKicks<D> {
    pub fn list(&mut self, context: &Context<D>, group: &Group) {
        self.0.clear();
        if !context.fields.is_empty() {
            let pushed = group.bodies.clone().filter(|&index| context.fields.act_on(context.bodies.at(index)));
            self.0.extend(pushed.map(|index| {
                let row = context.row_of(context.bodies.at(index), group);
                Kick { index, row, change: Spatial::ZERO, velocity: Spatial::ZERO, drag: [0.0; 2] }
            }));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Samples the fields for the substep of length `h` that begins `elapsed` seconds into the step.
    pub fn sample(&mut self, context: &Context<D>, group: &Group, tables: &Tables<D>, elapsed: f32, h: f32) {
        let (ids, time) = (&context.layout.bodies[group.bodies.clone()], context.time + f64::from(elapsed));
        let sample = |id| {
            let body = context.bodies.get(id);
            if !body.design.is_movable {
                return FieldSample::coasting(body, time, elapsed);
            }
            let outcome = tables.outcome(context.row_of(body, group), context.welds.carrier_of(body));
            let (motion, rotation, velocity) = context.place(body, outcome);
            FieldSample::of(body, time, motion.linear, rotation, velocity)
        };
        for kick in &mut self.0 {
            let (id, body) = (context.layout.bodies[kick.index], context.bodies.at(kick.index));
            let (own, inverse_mass) = (sample(id), context.welds.carrier_of(body).world_inverse_mass());
            let mut load = context.fields.load((id, body), &own, ids, sample);
            load.angular += D::cross(context.offset_of(body), load.linear);
            let [linear, angular] = context.fields.drag_coefficients(body, own.velocity);
            kick.change = inverse_mass.apply(load) * h;
            kick.velocity = tables.velocity(kick.row);
            kick.drag = [
                linear * context.welds.carrier_of(body).design.mass.inverse_mass * h,
                angular * inverse_mass.angular.trace() * h,
            ];
        }
    }

    /// Applies the kicks. Drag is implicit, taken at the resulting velocity, so it can never reverse a body.
    pub fn apply(&self, tables: &mut Tables<D>) {
        for kick in &self.0 {
            let velocity = tables.velocity(kick.row);
            let [linear, angular] = kick.drag;
            let gained = velocity - kick.velocity;
            let change = Spatial::new(
                (kick.change.linear - gained.linear * linear) * (1.0 / (1.0 + linear)),
                (kick.change.angular - gained.angular * angular) * (1.0 / (1.0 + angular)),
            );
            tables.velocities[kick.row] = (velocity + change).to_row();
        }
    }
}
