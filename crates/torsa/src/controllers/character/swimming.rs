//! A character in water.
//!
//! It is lifted by the fraction of its height that is under, whatever its density, and dragged towards the flow.

use super::Character;
use crate::dynamics::Decay;
use crate::math::{Dimension, Linear};

impl<D: Dimension> Character<D> {
    /// Drags it for a step, and returns the fraction of its weight that is left. `gravity` gives the scale of its bobbing.
    pub(super) fn swim(&mut self, flow: D::Vector, height: f32, gravity: f32, dt: f32) -> f32 {
        let up = self.up();
        let bobbing = (gravity * self.buoyancy.max(1.0) / height).sqrt();
        // Were it wholly under, its bobbing would be critically damped.
        let fraction = 1.0 - Decay::new(2.0 * bobbing * self.immersion, dt).kept;
        let weight = 1.0 - self.buoyancy * self.immersion;
        let walker = &mut self.walker;
        if weight < 0.0 {
            walker.floor = None;
        }
        walker.velocity += up * ((flow.dot(up) + self.stroke - walker.velocity.dot(up)) * fraction);
        if walker.floor.is_none() {
            walker.drift += (flow - walker.drift).reject_from_unit(up) * fraction;
        }
        self.knock_back = self.knock_back * (1.0 - fraction);
        weight
    }
}
