//! A wheel on the ground, or near it, as a step begins.

use glam::Vec2;

use super::ground::{GROUND_COSINE, Ground, Strut};
use super::{CRAWLING_SPEED, VehicleOptions, Wheel};
use crate::base::BodyId;
use crate::math::{Dimension, Linear, Rotation, Spatial, invert_or_zero};
use crate::model::{Body, Model};

/// The fraction of its creep that a stopped tyre takes back in a step. More keeps a parked car awake.
const CREEP_RECOVERY: f32 = 0.2;

#[derive(Clone, Copy, Debug)]
pub struct WheelContact<D: Dimension> {
    pub ground: BodyId,
    /// The Jacobians along the ground's normal, forward and to the right.
    /// Each has a part for the ground and one for the chassis.
    pub jacobians: [[Spatial<D>; 2]; 3],
    /// The speed of a conveyor, less the speed that takes back the creep, in m/s.
    pub surface_speed: Vec2,
    /// How far the strut is compressed for each metre along the normal.
    pub slant: f32,
    /// The forward speed over the ground, in m/s.
    pub speed: f32,
    /// The tyre's compliance and grip, forward and sideways, for a unit impulse along the normal.
    pub compliance: Vec2,
    pub grip: Vec2,
}

impl<D: Dimension> WheelContact<D> {
    /// Builds the contact, and also updates the wheel's slip.
    pub fn new(
        (model, chassis, options): (&Model<D>, &Body<D>, &VehicleOptions<D>),
        strut: &Strut<D>,
        ground: &Ground<D>,
        wheel: &mut Wheel<D>,
        dt: f32,
    ) -> Self {
        let collider = &model.colliders[ground.hit.collider];
        let under = &model.bodies[collider.body];
        let apart = chassis.center - under.center;
        let normal = ground.hit.normal;
        let forward = strut.heading.reject_from_unit(normal).direction().unwrap_or_else(|| D::perpendicular(normal));
        let right = D::cross_spin(D::Angular::from_fn(|axis| forward.at(axis)), normal);
        let arm = ground.arm - normal * (options.roll_center * ground.arm.dot(normal));
        wheel.pushes = [(arm, forward), (arm, right)];
        let jacobians = [(ground.arm, normal), (arm, forward), (arm, right)].map(|(arm, direction)| {
            [Spatial::acting_at(apart + ground.arm, -direction), Spatial::acting_at(arm, direction)]
        });

        let mut surface_speed = Vec2::ZERO;
        if collider.options.surface_velocity != D::Vector::ZERO {
            let velocity = model.pose_of(collider).rotation.rotate(collider.options.surface_velocity);
            surface_speed = Vec2::new(velocity.dot(forward), velocity.dot(right));
        }
        let speed_along = |[on_ground, on_chassis]: [Spatial<D>; 2]| {
            on_ground.dot(&under.velocity) + on_chassis.dot(&chassis.velocity)
        };
        let speeds = Vec2::new(speed_along(jacobians[1]), speed_along(jacobians[2])) - surface_speed;
        let tyre = &strut.options.tyre;
        let curves = [tyre.forward, tyre.sideways];
        let reference = speeds.x.abs().max(CRAWLING_SPEED * model.settings.length_unit);
        wheel.slip = (wheel.spin * strut.options.radius - speeds.x) / reference;
        wheel.slip_angle = libm::atanf(speeds.y / reference);
        let past_peak = |axis: usize, slip: f32| {
            (slip.abs() - curves[axis].peak_slip) / (curves[axis].sliding_slip - curves[axis].peak_slip)
        };
        let sliding = past_peak(0, wheel.slip).max(past_peak(1, wheel.slip_angle)).clamp(0.0, 1.0);
        let material = collider.options.material_of(ground.hit.part);
        let friction = Vec2::new(1.0, strut.setup.side_grip) * material.coefficients.sliding_friction;
        let peaks = Vec2::from(curves.map(|curve| curve.peak_grip)) * friction;
        Self {
            ground: collider.body,
            jacobians,
            surface_speed: surface_speed - wheel.creep * (CREEP_RECOVERY / dt),
            slant: 1.0 / normal.dot(chassis.rotation.rotate(D::Vector::axis(1))).max(GROUND_COSINE),
            speed: speeds.x,
            compliance: Vec2::from(curves.map(|curve| curve.peak_slip)) * speeds.x.abs() * peaks.map(invert_or_zero),
            grip: peaks + (Vec2::from(curves.map(|curve| curve.sliding_grip)) * friction - peaks) * sliding,
        }
    }
}
