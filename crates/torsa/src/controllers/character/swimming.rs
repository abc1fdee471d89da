//! A character in water.
//!
//! The character is lifted by the fraction of its height that is submerged, whatever its density, and
//! dragged towards the flow.

use super::Character;
use crate::dynamics::Decay;
use crate::math::{Dimension, Linear};

impl<D: Dimension> Character<D> {
    /// Applies a step of drag, and returns the fraction of the weight that buoyancy leaves.
    /// `gravity` sets the frequency of bobbing.
    pub(super) fn swim(&mut self, flow: D::Vector, height: f32, gravity: f32, dt: f32) -> f32 {
        let up = self.unit_up();
        let bobbing = (gravity * self.buoyancy.max(1.0) / height).sqrt();
        // The rate is such that a fully submerged character's bobbing would be critically damped.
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
