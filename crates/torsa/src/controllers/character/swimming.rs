//! A character in water.
//!
//! It is lifted by the fraction of its height that is under, whatever its density, and dragged towards the flow.

use super::Character;
use crate::dynamics::Decay;
use crate::math::{Dimension, Linear};

impl<D: Dimension> Character<D> {
    /// Drags it for a step, and returns the fraction of its weight that is left. `gravity` gives the scale of its bobbing.
    pub(super) fn swim(&mut self, flow: D::Vector, height: f32, gravity: f32, dt: f32) -> f32 {
        let up = self.unit_up();
        let bobbing = (gravity * self.buoyancy.max(1.0) / height).sqrt();
        // Were it wholly under, its bobbing would be critically damped.
        let fraction = 1.0 - Decay::new(2.0 * bobbing * self.state.immersion, dt).kept;
        let weight = 1.0 - self.buoyancy * self.state.immersion;
        let state = &mut self.state;
        if weight < 0.0 {
            state.floor = None;
        }
        state.velocity += up * ((flow.dot(up) + state.stroke - state.velocity.dot(up)) * fraction);
        if state.floor.is_none() {
            state.drift += (flow - state.drift).reject_from_unit(up) * fraction;
        }
        self.state.knock_back = self.state.knock_back * (1.0 - fraction);
        weight
    }
}
