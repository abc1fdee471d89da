//! The audit of an island's energy. Contacts and joints are passive, so whatever they add is an error.

use super::context::Context;
use crate::math::{Dimension, Linear, Spatial, invert_or_zero};
use crate::model::Body;

/// The share of its kinetic energy that an island may gain by rounding and by the arcs that its bodies follow.
const KINETIC_ALLOWANCE: f32 = 1e-3;
/// An island that gains this many times its energy in one step has diverged. Undoing an overlap gives less.
const DIVERGENCE: f32 = 16.0;

/// Sums over an island's bodies. Energies are in joules.
#[derive(Clone, Copy, Default)]
pub struct EnergyAudit<D: Dimension> {
    pub kinetic_rise: f32,
    /// Of gravity and the gathered forces.
    pub work: f32,
    /// What the energy of a sound integrator swings by: ½ m a² dt², and a little of the kinetic energy.
    pub allowance: f32,
    first_kinetic: f32,
    /// At the end of the step.
    kinetic: f32,
    momentum: D::Vector,
    mass: f32,
}

/// A slowing of all of an island's bodies alike, after which its constraints still hold.
#[derive(Clone, Copy)]
pub struct Slowing<D: Dimension> {
    /// The velocity that is spared.
    drift: D::Vector,
    kept: f32,
}

impl<D: Dimension> EnergyAudit<D> {
    /// Counts a body that is still as the step found it, and is to end it so.
    #[inline]
    pub fn add(
        &mut self,
        context: &Context<D>,
        body: &Body<D>,
        motion: Spatial<D>,
        rotation: D::Rotation,
        velocity: Spatial<D>,
    ) {
        let mass = body.mass();
        let acceleration = body.steady_acceleration(context.settings.gravity);
        let spinning = velocity.angular.dot(body.angular_momentum_at(rotation, velocity.angular));
        let kinetic = 0.5 * (mass * velocity.linear.length_squared() + spinning);
        let first_kinetic = body.kinetic_energy();
        self.first_kinetic += first_kinetic;
        self.kinetic_rise += kinetic - first_kinetic;
        self.work += mass * acceleration.dot(motion.linear) + body.load.angular.dot(motion.angular);
        self.allowance += 0.5 * mass * (acceleration * context.dt).length_squared() + KINETIC_ALLOWANCE * kinetic;
        self.kinetic += kinetic;
        self.momentum += velocity.linear * mass;
        self.mass += mass;
    }

    pub fn gain(&self) -> f32 {
        self.kinetic_rise - self.work
    }

    /// Whether it gained many times more than it had, and than a walking pace would give it.
    pub fn has_diverged(&self, length_unit: f32) -> bool {
        let scale = self.first_kinetic + self.mass * length_unit * length_unit;
        !self.gain().is_finite() || self.gain() - self.allowance > DIVERGENCE * scale
    }

    /// What takes this much energy away, or all that there is. An island in flight keeps its momentum.
    pub fn slowing(&self, energy: f32, is_anchored: bool) -> Slowing<D> {
        let drift = if is_anchored { D::Vector::ZERO } else { self.momentum * invert_or_zero(self.mass) };
        let available = self.kinetic - 0.5 * drift.dot(self.momentum);
        Slowing { drift, kept: (1.0 - energy * invert_or_zero(available)).max(0.0).sqrt() }
    }
}

impl<D: Dimension> Slowing<D> {
    pub fn applied_to(self, velocity: Spatial<D>) -> Spatial<D> {
        Spatial::new(self.drift + (velocity.linear - self.drift) * self.kept, velocity.angular * self.kept)
    }
}
