//! What force fields give a group's bodies in each substep.

use super::batches::Batches;
use super::bodies::BodyBatch;
use super::context::Context;
use super::tables::Tables;
use crate::graph::Group;
use crate::math::wide::Lanes;
use crate::math::{Dimension, Spatial};
use crate::model::FieldSample;

/// Each body that a field acts on, by its place in its group, with its change of velocity.
#[derive(Default)]
pub struct FieldKicks<D: Dimension>(Vec<(usize, Spatial<D>)>);

impl<D: Dimension> FieldKicks<D> {
    pub fn list(&mut self, context: &Context<D>, group: &Group) {
        self.0.clear();
        if !context.fields.is_empty() {
            let pushed = group.bodies.clone().filter(|&index| context.fields.act_on(context.bodies.at(index)));
            self.0.extend(pushed.map(|index| (index - group.bodies.start, Spatial::ZERO)));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// For the substep of length `h` that begins `elapsed` seconds into the step.
    pub fn apply<L: Lanes>(
        &mut self,
        context: &Context<D>,
        group: &Group,
        tables: &mut Tables<D>,
        batches: &mut Batches<BodyBatch<D, L>, L>,
        elapsed: f32,
        h: f32,
    ) {
        let (ids, time) = (&context.layout.bodies[group.bodies.clone()], context.time + f64::from(elapsed));
        let sample = |id| {
            let body = context.bodies.get(id);
            if !body.is_movable {
                return FieldSample::coasting(body, time, elapsed);
            }
            let row = 1 + body.solver_index as usize - group.bodies.start;
            FieldSample::of(body, time, tables.motion(row).linear, tables.rotation(row, body), tables.velocity(row))
        };
        // Every field sees the bodies as they were before any was kicked.
        for (place, kick) in &mut self.0 {
            let (id, body) = (ids[*place], context.bodies.get(ids[*place]));
            *kick = body.world_inverse_mass().apply(context.fields.load((id, body), &sample(id), ids, sample)) * h;
        }
        for &(place, kick) in &self.0 {
            tables.velocities[1 + place] = (tables.velocity(1 + place) + kick).to_row();
            batches.batch_mut(place / L::COUNT).note_kick(place % L::COUNT, kick);
        }
    }
}
