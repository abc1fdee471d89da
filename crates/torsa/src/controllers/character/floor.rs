//! Riding a moving floor, and loading a dynamic one with the character's weight.

use super::{Character, CharacterContact, CharacterState};
use crate::base::tuning::ROUNDING;
use crate::base::{BodyId, ColliderId};
use crate::controllers::Slider;
use crate::controllers::slide::MIN_MOTION;
use crate::dynamics::Decay;
use crate::math::{Dimension, Linear, Rotation, Spatial, Tensor};
use crate::model::{Collider, Model, Resistance};
use crate::query::Hit;

/// The time in which a rider's legs pass the floor's motion on to it, in s. They damp a sway of frequency ω with a
/// damping ratio of ω / 2 times this.
const LEG_TIME: f32 = 0.2;

impl<D: Dimension> Slider<'_, D> {
    /// Follows a floor that did not move as its velocity predicted, such as one that is moved by its `Transform`.
    pub(super) fn catch_up_with_floor(&mut self, state: &mut CharacterState<D>, up: D::Vector) {
        let Some((floor, [local, expected])) = state.floor.zip(state.foothold) else { return };
        let model = self.view.model;
        let lag =
            self.view.pose_of(&model.bodies[model.colliders[floor.collider].body]).transform_point(local) - expected;
        if (MIN_MOTION * self.skin..self.shape.max_extent()).contains(&lag.length()) {
            self.carry(floor.collider, lag);
            state.floor = Some(CharacterContact { point: floor.point + lag, ..floor });
        }
        let CharacterContact { collider, point, normal, .. } = floor;
        let hit = Hit { collider, distance: 0.0, point, normal, part: Default::default() };
        if let Some(depth) = self.one_way_depth(&hit).filter(|_| self.drops_through) {
            self.advance(up * -(2.0 * self.skin + depth));
            state.floor = None;
        }
    }

    pub(super) fn carry(&mut self, floor: ColliderId, motion: D::Vector) {
        let carrier = self.view.model.colliders[floor].body;
        let filter = |other: &Collider<D>| other.body != carrier && (self.filter)(other);
        let mut rider = Slider { filter: &filter, ..*self };
        rider.slide(motion, |_, hit, _, planes| planes.push(hit.normal));
        self.pose = rider.pose;
    }

    /// Moves the character with the floor's coming motion.
    /// `flown` is the motion that its drift has already made in this step.
    pub(super) fn ride_floor(&mut self, state: &mut CharacterState<D>, up: D::Vector, flown: D::Vector) {
        state.foothold = None;
        let Some(floor) = &mut state.floor else { return };
        let collider = &self.view.model.colliders[floor.collider];
        let body = &self.view.model.bodies[collider.body];
        let underfoot = floor.point + (self.pose.position - floor.point).reject_from_unit(up);
        let arm = self.view.origin + underfoot - body.center;
        let turn = D::Rotation::exp(body.velocity.angular * self.dt);
        let motion = body.velocity.linear * self.dt + (turn.rotate(arm) - arm);
        let surface_velocity = collider.options.pose.rotation.rotate(collider.options.surface_velocity);
        let belt = body.rotation.rotate(surface_velocity).reject_from_unit(floor.normal);
        let local = self.view.pose_of(body).inverse_transform_point(underfoot);
        state.foothold = Some([local, self.view.pose_of(body).transform_point(local) + motion]);
        state.drift = motion * (1.0 / self.dt) + belt;
        floor.point += motion;

        let carried = motion + belt * self.dt;
        let way = carried.reject_from_unit(up).direction().unwrap_or_default();
        let done = way * flown.dot(way).min(carried.dot(way)).max(0.0);
        self.carry(floor.collider, carried - done);
    }
}

impl<D: Dimension> Character<D> {
    /// The rotation that the character's body should take, if it differs from the current one.
    pub(crate) fn turned(&mut self, model: &Model<D>, rotation: D::Rotation, dt: f32) -> Option<D::Rotation> {
        let up = self.unit_up();
        let floor = self.state.floor.and_then(|floor| model.colliders.get(floor.collider));
        // In 2D there is no rotation about the up direction.
        let axis = D::Angular::from_fn(|i| if D::AXES == 3 { up.at(i) } else { 0.0 });
        self.state.floor_turn = floor.map_or(0.0, |floor| model.bodies[floor.body].velocity.angular.dot(axis) * dt);
        let mut turned = (self.turns_with_floor && self.state.floor_turn != 0.0)
            .then(|| rotation.turned(axis * self.state.floor_turn));
        let own_up = turned.unwrap_or(rotation).rotate(D::Vector::axis(1));
        if self.stays_upright && !self.is_top_down && (own_up - up).length() > ROUNDING {
            turned = Some(D::Rotation::between(own_up, up).compose(turned.unwrap_or(rotation)).renormalized());
        }
        turned
    }
}

/// A character on a dynamic floor, modelled as a mass on legs that are dampers.
#[derive(Clone, Copy)]
pub struct Rider<D: Dimension> {
    pub floor: BodyId,
    /// The point where the character stands, in the floor's frame.
    pub foothold: D::Vector,
    /// The character's weight, in N.
    pub weight: D::Vector,
    pub mass: f32,
    /// The moment of inertia that the character's ankles couple to the floor, in kg m².
    pub inertia: f32,
    /// The velocity of the rider's mass, excluding its walking.
    pub velocity: Spatial<D>,
}

impl<D: Dimension> Rider<D> {
    pub fn resistance(&mut self, model: &Model<D>, dt: f32) -> Resistance<D> {
        let floor = &model.bodies[self.floor];
        let arm = floor.rotation.rotate(self.foothold - floor.design.mass.center);
        let fraction = 1.0 - Decay::new(1.0 / LEG_TIME, dt).kept;
        let change = (Spatial::new(floor.velocity.at_arm(arm), floor.velocity.angular) - self.velocity) * fraction;
        self.velocity += change;
        let of_ankles = Spatial::new(D::Vector::ZERO, change.angular * (self.inertia / dt));

        let turning = floor.world_inverse_mass().angular.trace();
        let ratios =
            [self.mass * floor.design.mass.inverse_mass, (self.inertia + self.mass * arm.length_squared()) * turning];
        Resistance {
            load: Spatial::acting_at(arm, self.weight - change.linear * (self.mass / dt)) - of_ankles,
            rates: ratios.map(|ratio| ratio * fraction / dt),
            ..Resistance::default()
        }
    }
}
