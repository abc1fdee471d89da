//! The forces that water, wind, a rider's legs and the ground of a top-down game apply to one body in a step.
//!
//! These forces depend on the body's velocity, and are stiff for a light body, such as foam in water. So the
//! solver takes them as implicit rows. With v₀ the velocity when the step began, and M the body's mass or
//! inertia, the force is
//!
//! load + σ drag - M (rate + σ drag_rate) (v - v₀) - M added_mass v′ + friction,
//!
//! where σ is the fraction that remains of the body's speed through the fluid.

use super::Body;
use crate::base::BodyId;
use crate::math::{Dimension, Linear, Spatial, invert_or_zero};

/// The resistance on one body. Each pair of numbers holds a linear and an angular value.
#[derive(Clone, Copy, Debug, Default)]
pub struct Resistance<D: Dimension> {
    /// The force and the torque about the centre of mass, in N and N m.
    pub load: Spatial<D>,
    /// The damping rates, in 1/s.
    pub rates: [f32; 2],
    /// The load and the rates that grow with the square of the speed through the fluid.
    pub drag: Spatial<D>,
    pub drag_rates: [f32; 2],
    /// The fluid's velocity, in m/s.
    pub flow: D::Vector,
    /// The mass of fluid that the body carries along, as a multiple of its own mass.
    pub added_mass: f32,
    /// The maximum force and torque of ground friction, in N and N m.
    pub max_friction: [f32; 2],
    /// The force and torque of ground friction at the end of the last step.
    pub friction: Spatial<D>,
    /// Whether this resistance can hold the body at rest.
    pub supports: bool,
}

impl<D: Dimension> Resistance<D> {
    pub fn add(&mut self, other: &Self) {
        self.load += other.load;
        self.drag += other.drag;
        self.friction += other.friction;
        self.added_mass += other.added_mass;
        self.supports |= other.supports;
        if other.drag_rates[0] > self.drag_rates[0] {
            self.flow = other.flow;
        }
        for part in 0..2 {
            self.rates[part] += other.rates[part];
            self.drag_rates[part] += other.drag_rates[part];
            self.max_friction[part] += other.max_friction[part];
        }
    }

    /// The square of a body's speed through the fluid, including its rotation.
    pub fn speed_squared(&self, velocity: Spatial<D>, max_extent: f32) -> f32 {
        (velocity.linear - self.flow).length_squared() + velocity.angular.length_squared() * max_extent * max_extent
    }

    /// Converts the resistance on `member` to the equivalent on its whole welded cluster, `carrier`.
    pub fn carried(&self, member: &Body<D>, carrier: &Body<D>) -> Self {
        let arm = member.center - carrier.center;
        let moved = |load: Spatial<D>| Spatial::new(load.linear, load.angular + D::cross(arm, load.linear));
        let rates = |rates| member.rates_within(carrier, rates);
        let [force, torque] = self.max_friction;
        Self {
            load: moved(self.load),
            rates: rates(self.rates),
            drag: moved(self.drag),
            drag_rates: rates(self.drag_rates),
            added_mass: self.added_mass * member.mass() * invert_or_zero(carrier.mass()),
            max_friction: [force, libm::hypotf(torque, force * arm.length())],
            friction: moved(self.friction),
            ..*self
        }
    }
}

/// The resistances of one step.
#[derive(Clone, Default)]
pub struct Resistances<D: Dimension> {
    /// The entries, which `complete` sorts by body.
    all: Vec<(BodyId, Resistance<D>)>,
}

impl<D: Dimension> Resistances<D> {
    pub fn clear(&mut self) {
        self.all.clear();
    }

    /// Adds entries. Bodies may come in any order, but the order of each body's entries must not depend on the threads.
    pub fn extend(&mut self, more: impl IntoIterator<Item = (BodyId, Resistance<D>)>) {
        self.all.extend(more);
    }

    /// Sorts the entries by body, and sums those of each body.
    pub fn complete(&mut self) {
        if !self.all.is_sorted_by_key(|entry| entry.0) {
            self.all.sort_by_key(|entry| entry.0);
        }
        self.all.dedup_by(|later, first| {
            if later.0 == first.0 {
                first.1.add(&later.1);
            }
            later.0 == first.0
        });
    }

    pub fn all(&self) -> &[(BodyId, Resistance<D>)] {
        &self.all
    }

    #[inline]
    pub fn of(&self, id: BodyId) -> Option<&Resistance<D>> {
        self.all.binary_search_by_key(&id, |entry| entry.0).ok().map(|place| &self.all[place].1)
    }
}
