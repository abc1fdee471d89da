//! A body's record of its motion through a step.

use std::sync::Arc;

use super::{Body, BodyDesign, BodyKind, InverseMass};
use crate::base::tuning::{LARGEST_INPUT, SINK_FRACTION};
use crate::math::{Dimension, Linear, Rotation, Spatial, check};

impl<D: Dimension> Body<D> {
    /// Begins the body's step with a predicted motion.
    #[inline(always)]
    pub(crate) fn set_out(&mut self, motion: Spatial<D>) {
        self.motion = motion;
        self.max_travel = motion.extreme(self.design.max_extent);
    }

    /// Ends the body's step. If the values have diverged, the body stops where it was and this returns `false`.
    #[inline(always)]
    pub(crate) fn arrive(&mut self, motion: Spatial<D>, rotation: D::Rotation, velocity: Spatial<D>) -> bool {
        let size = motion.dot(&motion) + velocity.dot(&velocity) + rotation.parts()[0].abs();
        let is_sound = size <= LARGEST_INPUT * LARGEST_INPUT;
        if is_sound {
            self.is_spinning_up = velocity.angular.length_squared() > self.velocity.angular.length_squared();
            self.center += motion.linear;
            self.motion = motion;
            self.rotation = rotation;
            self.velocity = velocity;
        } else {
            self.motion = Spatial::ZERO;
            self.velocity = Spatial::ZERO;
            self.restart();
        }
        is_sound
    }

    #[inline(always)]
    pub(crate) fn limit_speed(&mut self) {
        let limit = self.design.options.max_speed;
        if limit < f32::INFINITY && self.velocity.linear.length() > limit {
            self.velocity.linear = self.velocity.linear.clamp_length_to(limit);
            self.restart();
        }
    }

    /// Clamps the angular speed.
    /// It branches because few bodies reach the limit, and the rest must not pay for the division.
    #[inline(always)]
    pub(crate) fn limit_spin(&mut self, limit: f32) {
        if self.velocity.angular.length_squared() > limit * limit {
            std::hint::cold_path();
            self.velocity.angular = self.velocity.angular.clamp_length_to(limit);
        }
    }

    /// Switches to a design with a new mass. The body's origin and its rigid motion are preserved.
    pub(crate) fn set_mass(&mut self, design: Arc<BodyDesign<D>>) {
        self.keep_rigid_motion(&design.mass);
        self.center = self.origin() + self.rotation.rotate(design.mass.center);
        self.design = design;
        self.restart();
    }

    /// Sets the velocity to that of the point that becomes the centre of mass: v + ω × shift.
    ///
    /// An immovable body keeps the velocity that it was given, since a rotating platform would
    /// otherwise drift for ever.
    fn keep_rigid_motion(&mut self, new: &InverseMass<D>) {
        let has_mass = self.design.mass.inverse_mass > 0.0 || new.inverse_mass > 0.0;
        if !self.has_stepped || !has_mass || new.center == self.design.mass.center {
            return;
        }
        let linear = self.velocity.at_arm(self.rotation.rotate(new.center - self.design.mass.center));
        if self.design.options.kind == BodyKind::Dynamic && check::finite("velocity", linear).is_ok() {
            self.velocity = self.design.options.locks.applied_to(Spatial::new(linear, self.velocity.angular));
        }
    }

    /// Discards the state that the integrators carry from step to step, after an edit.
    #[inline(always)]
    pub(crate) fn restart(&mut self) {
        self.has_flown = false;
    }

    /// Whether the body moved far enough in this step to have sunk into something.
    #[inline(always)]
    pub(crate) fn is_fast(&self) -> bool {
        self.max_travel > SINK_FRACTION * self.design.thickness
    }

    /// The acceleration used to predict motion.
    /// A body that the solver supported in the last step is assumed to stay supported.
    #[inline(always)]
    pub(crate) fn predicted_acceleration(&self, gravity: D::Vector) -> D::Vector {
        if self.is_constrained() && self.is_held { D::Vector::ZERO } else { self.steady_acceleration(gravity) }
    }
}
