//! What contacts and joints do to a chassis: a load on its back, or a trailer on its hitch.
//!
//! The wheels are solved before those are. Blind to them, the tyres would hold a motion that never comes, and so drive
//! the vehicle along. They therefore expect what the last steps brought.

use crate::math::{Dimension, Linear, Spatial, invert_or_zero};

#[derive(Clone, Debug)]
pub struct Disturbance<D: Dimension> {
    /// The acceleration to expect: what the last two steps had in common, which leaves out a crash.
    pub steady: Spatial<D>,
    /// The velocity that the wheels expect this step to end with.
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
