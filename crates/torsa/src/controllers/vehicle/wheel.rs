//! The running state of a wheel.

use std::f32::consts::TAU;

use glam::Vec2;

use super::WheelOptions;
use super::contact::WheelContact;
use super::ground::Ground;
use super::tyre::TyreSolution;
use crate::math::{Dimension, Linear, Pose, Rotation};
use crate::model::{Body, Model};
use crate::query::Hit;

/// The state of a [`Vehicle`](crate::vehicle::Vehicle)'s wheel, as of the last step.
#[derive(Clone, Debug)]
pub struct Wheel<D: Dimension> {
    pub(super) rest_position: D::Vector,
    pub(super) compression: f32,
    pub(super) steering: f32,
    pub(super) angle: f32,
    pub(super) spin: f32,
    /// The spin when the step began.
    pub(super) first_spin: f32,
    /// The force in each of the wheel's rows at the end of the last step, in N.
    pub(super) forces: [f32; 4],
    /// The wheel's contact, while it is on the ground or near it.
    pub(super) rows: Option<WheelContact<D>>,
    pub(super) slip: f32,
    pub(super) slip_angle: f32,
    /// The hit on the ground, with the revision of its collider.
    pub(super) ground: Option<(Hit<D>, u32)>,
    /// The distance that a stopped tyre has crept over the ground, forward and to the right, in m.
    /// The tyre takes it back.
    pub(super) creep: Vec2,
    /// The lever arm and the direction of each of the tyre's two forces on the chassis.
    pub(super) pushes: [(D::Vector, D::Vector); 2],
    /// The vector from the ground's centre of mass to the chassis', when the step began.
    from_ground: D::Vector,
    pub(super) solution: TyreSolution,
}

impl<D: Dimension> Wheel<D> {
    pub(super) fn new(options: &WheelOptions<D>, speed: f32) -> Self {
        Self {
            rest_position: options.position,
            compression: 0.0,
            steering: 0.0,
            angle: 0.0,
            spin: speed / options.radius,
            first_spin: 0.0,
            forces: [0.0; 4],
            rows: None,
            slip: 0.0,
            slip_angle: 0.0,
            ground: None,
            creep: Vec2::ZERO,
            pushes: Default::default(),
            from_ground: D::Vector::ZERO,
            solution: TyreSolution { spin: speed / options.radius, ..TyreSolution::default() },
        }
    }

    /// The wheel's pose in the chassis' frame, for drawing. The axle is its x axis.
    pub fn pose(&self) -> Pose<D> {
        let rolled = D::Rotation::exp(D::Angular::axis(0) * -self.angle);
        Pose::new(self.rest_position + D::Vector::axis(1) * self.compression, self.steered().compose(rolled))
    }

    /// The wheel's contact with the ground, if it bears a load. The hit's distance is not used.
    pub fn contact(&self) -> Option<Hit<D>> {
        self.ground.filter(|_| self.load() > 0.0).map(|(hit, _)| Hit { distance: 0.0, ..hit })
    }

    /// The force along the ground's normal, in N.
    pub fn load(&self) -> f32 {
        self.forces[0] + self.forces[1]
    }

    /// The height of the wheel above its rest position, in m.
    pub fn compression(&self) -> f32 {
        self.compression
    }

    /// The steering angle, positive to the right, in rad.
    pub fn steering_angle(&self) -> f32 {
        self.steering
    }

    /// The angular velocity about the axle, positive when rolling forward, in rad/s.
    pub fn spin(&self) -> f32 {
        self.spin
    }

    /// The slip ratio, by which the tread outruns the ground: -1 for a locked wheel, and above 0 for a driven one.
    pub fn slip(&self) -> f32 {
        self.slip
    }

    /// The angle from the wheel's heading to its direction of travel, positive to the right, in rad.
    pub fn slip_angle(&self) -> f32 {
        self.slip_angle
    }

    /// The wheel's forward direction, in the chassis' frame.
    pub(super) fn heading(&self) -> D::Vector {
        if self.steering == 0.0 { super::ahead::<D>() } else { self.steered().rotate(super::ahead::<D>()) }
    }

    fn steered(&self) -> D::Rotation {
        D::Rotation::exp(D::Angular::axis(1) * -self.steering)
    }

    pub(super) fn stand_on(&mut self, ground: Option<&Ground<D>>, travel: f32, chassis: &Body<D>, model: &Model<D>) {
        self.first_spin = self.spin;
        self.compression = ground.map_or(-travel, |ground| ground.compression);
        self.ground = ground.map(|ground| (ground.hit, model.colliders[ground.hit.collider].revision));
        if let Some(ground) = ground {
            self.from_ground = chassis.center - model.bodies[model.colliders[ground.hit.collider].body].center;
        } else {
            (self.slip, self.slip_angle) = (0.0, 0.0);
        }
    }

    pub(super) fn roll(&mut self, time: f32) {
        self.angle = (self.angle + self.solution.spin * time).rem_euclid(TAU);
    }

    /// Updates the creep from the actual motions of the chassis and the ground.
    pub(super) fn end_step(&mut self, travel: f32, chassis: &Body<D>, model: &Model<D>, dt: f32) {
        self.compression = self.compression.clamp_length_to(travel);
        let is_stopped = self.spin == 0.0 && !self.solution.is_sliding;
        let Some((hit, _)) = &self.ground else { return self.creep = Vec2::ZERO };
        let collider = &model.colliders[hit.collider];
        let shift = |body: &Body<D>, arm: D::Vector| {
            // The point follows its arc to second order, which a turntable needs.
            let swung = D::cross_spin(body.motion.angular, arm);
            body.motion.linear + swung + D::cross_spin(body.motion.angular, swung) * 0.5
        };
        let conveyed = model.pose_of(collider).rotation.rotate(collider.options.surface_velocity * dt);
        let moved = |(arm, direction): (D::Vector, D::Vector)| {
            (shift(chassis, arm) - shift(&model.bodies[collider.body], self.from_ground + arm)).dot(direction)
        };
        let slid = Vec2::from(self.pushes.map(|push| moved(push) - conveyed.dot(push.1)));
        self.creep = if is_stopped { self.creep + slid } else { Vec2::ZERO };
    }
}
