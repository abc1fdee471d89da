//! The response of a dynamic character to being pushed.
//!
//! The character's body is given its walking velocity, and then contacts, joints and forces act on it as on any other.
//! The velocity that they add is its knock-back, which its feet remove again as friction would.

use super::Character;
use super::gait::Met;
use super::list::Presence;
use crate::base::BodyId;
use crate::math::{Dimension, Linear};
use crate::model::Model;

impl<D: Dimension> Character<D> {
    /// Absorbs the change in the body's velocity since its last move.
    /// `weight` is the speed that gravity adds in a step.
    ///
    /// Returns the translation that takes the character back to where it stood, if its feet held.
    pub(super) fn take_pushes(
        &mut self,
        (model, id): (&Model<D>, BodyId),
        last: Option<&Presence<D>>,
        weight: f32,
        dt: f32,
    ) -> D::Vector {
        let (body, up) = (&model.bodies[id], self.unit_up());
        let expected =
            last.map_or(self.state.velocity + self.state.drift + self.state.knock_back, |last| last.velocity);
        // A new character has not been given a velocity yet, unless it comes from a saved game.
        let is_new = last.is_none() && body.velocity.linear == D::Vector::ZERO;
        let received = if is_new { D::Vector::ZERO } else { body.velocity.linear - expected };
        // A floor absorbs a downward push, and an upward one that is less than the weight. Nor does the character jump
        // because its descent of a stair was cut short.
        let lift = received.dot(up) + (expected - self.state.drift).dot(up).min(0.0);
        if self.state.floor.is_none() {
            self.state.velocity += up * received.dot(up);
        } else if lift > weight {
            self.state.velocity += up * lift;
        }
        self.state.knock_back = (self.state.knock_back + received).reject_from_unit(up);

        // Knock-back that only cancelled the desired velocity ends when that velocity does. Otherwise a tethered
        // character would stagger back when the player lets go.
        let wish = self.state.velocity.reject_from_unit(up);
        if let Some(last) = last {
            let (way, stall) = self.stall(last.wish);
            self.state.knock_back += way * (last.wish - wish).dot(way).clamp(0.0, stall);
        }
        let has_footing = self.is_top_down || self.state.floor.is_some() && self.state.velocity.dot(up) <= 0.5 * weight;
        let (way, stall) = self.stall(wish);
        let skid = self.state.knock_back + way * stall;
        // The character can steer in the air, so that it can jump on to what it pushes, but it cannot fly to
        // the end of a rope.
        if has_footing || model.constrained_to(id).next().is_none() {
            self.state.knock_back += way * stall.min(self.strength * weight);
        }
        if !has_footing {
            return D::Vector::ZERO;
        }
        self.state.knock_back -= skid.clamp_length_to(self.grip * weight);
        let has_held = stall == 0.0 && skid.length() <= self.grip * weight && received != D::Vector::ZERO;
        let slip = last.filter(|_| has_held).map(|last| (last.destination - body.center).reject_from_unit(up));
        slip.unwrap_or_default().clamp_length_to(self.grip * weight * dt)
    }

    /// The direction of a desired velocity, and the part of its speed that the knock-back cancels.
    fn stall(&self, wish: D::Vector) -> (D::Vector, f32) {
        let way = wish.direction().unwrap_or_default();
        (way, (-self.state.knock_back.dot(way)).min(wish.length()).max(0.0))
    }

    /// Removes the part of the knock-back that points into an immovable wall.
    pub(super) fn stop_at_walls(&mut self, model: &Model<D>, met: &Met<D>) {
        for wall in met.walls.iter().filter(|wall| !model.bodies[model.colliders[wall.collider].body].design.is_movable)
        {
            let outward = wall.normal.reject_from_unit(self.unit_up()).direction().unwrap_or_default();
            self.state.knock_back -= outward * self.state.knock_back.dot(outward).min(0.0);
        }
    }
}
