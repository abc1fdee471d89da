//! What contacts and joints do to a body that grips the ground: a load on a truck's back, or a shove on a crate.
//!
//! The grip is found before those are solved. Blind to them, it would hold a motion that never comes, and so drive the
//! body along. It therefore expects what the last steps brought.

use crate::base::BodyId;
use crate::math::{Dimension, Linear, Spatial, Tensor, invert_or_zero};
use crate::model::{FieldSample, Model};

#[derive(Clone, Debug)]
pub struct Disturbance<D: Dimension> {
    /// The acceleration to expect: what the last two steps had in common, which leaves out a crash.
    pub steady: Spatial<D>,
    /// The velocity that the grip expects this step to end with.
    pub expected: Spatial<D>,
    last: Spatial<D>,
}

impl<D: Dimension> Disturbance<D> {
    pub const NONE: Self = Self { steady: Spatial::ZERO, expected: Spatial::ZERO, last: Spatial::ZERO };

    /// `velocity` is what the step did end with.
    pub fn observe(&mut self, velocity: Spatial<D>, dt: f32) {
        let now = self.steady + (velocity - self.expected) * (1.0 / dt);
        self.steady = Spatial::new(common(now.linear, self.last.linear), common(now.angular, self.last.angular));
        self.last = now;
    }
}

/// As much of `now` as `before` also had.
fn common<V: Linear>(now: V, before: V) -> V {
    let share = now.dot(before) * invert_or_zero(now.dot(now));
    if share > 0.0 && share.is_finite() { now * share.min(1.0) } else { V::ZERO }
}

/// From gravity, gathered forces and fields.
pub fn free_acceleration<D: Dimension>(model: &Model<D>, id: BodyId, time: f64) -> Spatial<D> {
    let body = &model.bodies[id];
    let inverse_mass = body.world_inverse_mass();
    let steady =
        Spatial::new(body.steady_acceleration(model.settings.gravity), inverse_mass.angular.apply(body.load.angular));
    if !model.fields.act_on(body) {
        return steady;
    }
    let sample = |id| FieldSample::coasting(&model.bodies[id], time, 0.0);
    steady + inverse_mass.apply(model.fields.load((id, body), &sample(id), &[], sample))
}
