//! The impulses of one bounce, on all the bodies that it reaches at once.
//!
//! Poisson's model: find the impulses that just stop every approach, then give the share e of them again. Friction
//! follows, and can only take energy away, so no bounce adds any.

use std::ops::Range;

use crate::body::{Body, Mobility};
use crate::collision::Pair;
use crate::math::{Dimension, Linear, Place, Rotation, Spatial, invert_or_zero};
use crate::roster::BodyId;

/// A body at the moment of impact.
struct Actor<D: Dimension> {
    id: BodyId,
    center: Place<D>,
    rotation: D::Rotation,
    mobility: Mobility<D>,
    velocity: Spatial<D>,
    impulse: Spatial<D>,
}

struct Point<D: Dimension> {
    actors: [usize; 2],
    arms: [D::Vector; 2],
    normal: D::Vector,
    surface_velocity: D::Vector,
    friction: f32,
    approach: f32,
    normal_mass: f32,
    /// The impulse of the bounce itself, which the friction phase may only add to.
    bounce: f32,
    impulse: f32,
    friction_impulse: D::Vector,
}

#[derive(Default)]
pub struct Cluster<D: Dimension> {
    actors: Vec<Actor<D>>,
    points: Vec<Point<D>>,
    contacts: Vec<Range<usize>>,
}

impl<D: Dimension> Cluster<D> {
    pub fn clear(&mut self) {
        self.actors.clear();
        self.points.clear();
        self.contacts.clear();
    }

    pub fn len(&self) -> usize {
        self.actors.len()
    }

    pub fn body(&self, index: usize) -> BodyId {
        self.actors[index].id
    }

    pub fn bodies(&self) -> impl Iterator<Item = BodyId> {
        self.actors.iter().map(|actor| actor.id)
    }

    /// The body's number in the cluster, which it joins if need be.
    pub fn actor(&mut self, id: BodyId, body: &Body<D>, gravity: D::Vector, time: f32) -> usize {
        let known = self.bodies().position(|known| known == id);
        known.unwrap_or_else(|| {
            let gain = body.foreseen_acceleration(gravity) * time;
            let (rotation, spin) = coast(body, body.rotation, body.velocity.angular, body.angular_momentum(), time);
            self.actors.push(Actor {
                id,
                center: body.center + (body.velocity.linear + gain * 0.5) * time,
                rotation,
                mobility: body.mobility_at(rotation),
                velocity: Spatial::new(body.velocity.linear + gain, spin),
                impulse: Spatial::ZERO,
            });
            self.actors.len() - 1
        })
    }

    pub fn add_contact(
        &mut self,
        actors: [usize; 2],
        normal: D::Vector,
        arms: impl Iterator<Item = D::Vector>,
        pair: &Pair<D>,
    ) {
        let (first, offset) = (self.points.len(), self.actors[actors[1]].center - self.actors[actors[0]].center);
        for arm in arms {
            let mut point = Point {
                actors,
                arms: [arm + offset, arm],
                normal,
                surface_velocity: pair.surface_velocity,
                friction: pair.coefficients.sliding_friction,
                approach: 0.0,
                normal_mass: 0.0,
                bounce: 0.0,
                impulse: 0.0,
                friction_impulse: D::Vector::ZERO,
            };
            (point.approach, point.normal_mass) =
                (-point.velocity(&self.actors).dot(normal), point.mass(&self.actors, normal));
            self.points.push(point);
        }
        self.contacts.push(first..self.points.len());
    }

    pub fn solve(&mut self, restitution: f32) {
        self.iterate(false);
        for point in &mut self.points {
            point.push(&mut self.actors, point.normal * (restitution * point.impulse));
            point.impulse *= 1.0 + restitution;
            point.bounce = point.impulse;
        }
        self.iterate(true);
    }

    /// Each contact's speed of approach, and its impulse.
    pub fn results(&self) -> impl Iterator<Item = (f32, f32)> {
        let sum =
            |(approach, impulse): (f32, f32), point: &Point<D>| (approach.max(point.approach), impulse + point.impulse);
        self.contacts.iter().map(move |range| self.points[range.clone()].iter().fold((0.0, 0.0), sum))
    }

    /// Gives the body the start that leads, at `time`, to where it was struck and to the velocity that it left with.
    pub fn rewind(&self, index: usize, body: &mut Body<D>, time: f32) {
        let actor = &self.actors[index];
        let change = actor.mobility.apply(actor.impulse).linear;
        let momentum = body.angular_momentum() + actor.impulse.angular;
        body.center += change * -time;
        body.velocity.linear += change;
        if actor.impulse.angular != D::Angular::ZERO {
            (body.rotation, body.velocity.angular) =
                coast(body, actor.rotation, actor.velocity.angular, momentum, -time);
        }
        body.restart();
    }

    fn iterate(&mut self, with_friction: bool) {
        let speed = self.points.iter().map(|point| point.approach).fold(0.0, f32::max);
        // The points of one face converge slowly, and any error left in them tips it.
        for _ in 0..(2048 / self.points.len().max(1)).clamp(16, 512) {
            let mut largest_change = 0.0f32;
            for point in &mut self.points {
                let velocity = point.velocity(&self.actors).dot(point.normal);
                let change = (-velocity * point.normal_mass).max(point.bounce - point.impulse);
                point.impulse += change;
                point.push(&mut self.actors, point.normal * change);
                let rub = if with_friction { point.rub(&mut self.actors) } else { 0.0 };
                largest_change = largest_change.max((change.abs() + rub) * invert_or_zero(point.normal_mass));
            }
            if largest_change <= 2e-7 * speed {
                break;
            }
        }
    }
}

/// The rotation and the spin after `time` without torque.
fn coast<D: Dimension>(
    body: &Body<D>,
    rotation: D::Rotation,
    spin: D::Angular,
    momentum: D::Angular,
    time: f32,
) -> (D::Rotation, D::Angular) {
    let Some(tumbler) = &body.tumbler else { return (rotation.turned(spin * time), spin) };
    let count = ((spin.length() * time.abs() * 20.0).ceil() as u32).clamp(1, 64);
    let rotation = (0..count).fold(rotation, |rotation, _| tumbler.coast(rotation, momentum, time / count as f32));
    (rotation, tumbler.spin(rotation, momentum))
}

impl<D: Dimension> Point<D> {
    fn velocity(&self, actors: &[Actor<D>]) -> D::Vector {
        actors[self.actors[1]].velocity.at_arm(self.arms[1]) - actors[self.actors[0]].velocity.at_arm(self.arms[0])
    }

    fn mass(&self, actors: &[Actor<D>], unit: D::Vector) -> f32 {
        let yielding = |side: usize| {
            let impulse = Spatial::acting_at(self.arms[side], unit);
            actors[self.actors[side]].mobility.apply(impulse).dot(&impulse)
        };
        invert_or_zero(yielding(0) + yielding(1))
    }

    fn push(&self, actors: &mut [Actor<D>], impulse: D::Vector) {
        for (side, force) in [-impulse, impulse].into_iter().enumerate() {
            let (actor, impulse) = (&mut actors[self.actors[side]], Spatial::acting_at(self.arms[side], force));
            actor.velocity += actor.mobility.apply(impulse);
            actor.impulse += impulse;
        }
    }

    /// Returns the size of the change.
    fn rub(&mut self, actors: &mut [Actor<D>]) -> f32 {
        let slip = (self.velocity(actors) + self.surface_velocity).across(self.normal);
        let Some(unit) = slip.direction() else { return 0.0 };
        let total = (self.friction_impulse - slip * self.mass(actors, unit)).capped(self.friction * self.impulse);
        let change = total - std::mem::replace(&mut self.friction_impulse, total);
        self.push(actors, change);
        change.length()
    }
}
