//! Converting the steering control to each wheel's angle.

use super::{CRAWLING_SPEED, GripCurve, Vehicle, ahead, ground_velocity};
use crate::math::{Dimension, Linear, Rotation, sin_cos};
use crate::model::{Body, Model};

/// With assistance, full lock is the angle that the tightest turn needs, plus this fraction of the
/// tyre's peak slip angle.
const ASSISTED_SLIP_FRACTION: f32 = 0.5;
/// The assisted countersteer, in radians for each radian of slide beyond the peak slip angle.
const COUNTERSTEER: f32 = 1.5;
/// The tangent of an inner wheel's angle is at most this many times that of a wheel on the centre line.
const MAX_ACKERMANN: f32 = 3.0;

impl<D: Dimension> Vehicle<D> {
    pub(super) fn steer(&mut self, chassis: &Body<D>, model: &Model<D>, gravity: f32, dt: f32) {
        let wanted = self.controls.steering.clamp(-1.0, 1.0);
        let most = dt / self.options.steering_time.abs();
        self.steering = wanted.clamp(self.steering - most, self.steering + most);

        let velocity = chassis.rotation.unrotate(ground_velocity(&self.wheels, chassis, model));
        let speed = velocity.dot(ahead::<D>());
        let is_assisted = self.options.steering_assist && speed > CRAWLING_SPEED * model.settings.length_unit;
        // The slide is the largest slip angle of the wheels that do not steer, positive to the right.
        let fixed = self.wheels.iter().zip(&self.setup.wheels).filter(|(_, setup)| setup.max_steering == 0.0);
        let slide = fixed.map(|(wheel, _)| wheel.slip_angle).max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap_or(0.0);
        // A trailer has no driver to steer into a slide.
        let lets_slide = self.controls.hand_brake > 0.0 || self.options.wheels.iter().all(|wheel| wheel.drive == 0.0);

        for ((wheel, options), setup) in self.wheels.iter_mut().zip(&self.options.wheels).zip(&self.setup.wheels) {
            let mut angle = self.steering * setup.max_steering;
            let ground = wheel.ground.filter(|_| is_assisted && setup.max_steering != 0.0);
            if let Some((hit, _)) = ground
                && let Some(ground) = model.colliders.get(hit.collider)
            {
                let GripCurve { peak_slip: best_angle, peak_grip: grip, .. } = options.tyre.sideways;
                let friction = grip * ground.options.material_of(hit.part).coefficients.sliding_friction;
                let tightest = self.setup.wheelbase * friction * gravity / (speed * speed);
                angle =
                    self.steering * setup.max_steering.clamp_length_to(tightest + ASSISTED_SLIP_FRACTION * best_angle);
                if !lets_slide {
                    angle += COUNTERSTEER * setup.max_steering.signum() * (slide - slide.clamp_length_to(best_angle));
                }
            }
            // Ackermann steering makes all the axles point to one centre of the turn.
            let (sin, cos) = sin_cos(angle.clamp_length_to(setup.max_steering.abs()));
            let inward = (cos - sin * setup.ackermann).max(cos / MAX_ACKERMANN);
            wheel.steering = if sin == 0.0 { 0.0 } else { libm::atan2f(sin, inward) };
        }
    }
}
