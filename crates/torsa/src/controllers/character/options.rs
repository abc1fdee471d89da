//! All that a character is, beyond its walk.

use super::Walker;
use crate::base::Checked;
use crate::geometry::shape::ShapePart;
use crate::math::{Dimension, Linear, check};

/// A character's settings and state, for [`World::move_character`](crate::World::move_character).
/// Start from [`Character::default`], or from a [`Walker`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Character<D: Dimension> {
    /// Its velocity, its limits and what it met.
    pub walker: Walker<D>,
    /// Whether it has no up, no fall and no floor. All of its velocity is then the game's.
    pub is_top_down: bool,
    /// Whether what it walks into or stands on gives events.
    pub sends_events: bool,
    /// Whether its body turns about its up as its floor does.
    pub turns_with_floor: bool,
    /// Whether its body is turned to keep its own y along its up.
    pub stays_upright: bool,
    /// The force with which its feet resist a push, in its own weights. By default 1.
    pub grip: f32,
    /// Its lift when it is wholly under water, in its own weights. By default 1.25.
    pub buoyancy: f32,
    /// m/s, along its up, that it swims at.
    pub stroke: f32,
    /// m/s. What pushes have added to its level velocity, and its grip has yet to take away.
    pub knock_back: D::Vector,
    /// The fraction of its height that is under water.
    pub immersion: f32,
    /// rad, about its up, that its floor turned in the last step.
    pub floor_turn: f32,
    /// Of its floor, its wall and its ceiling.
    pub parts: [ShapePart; 3],
}

impl<D: Dimension> Default for Character<D> {
    fn default() -> Self {
        Walker::default().into()
    }
}

impl<D: Dimension> From<Walker<D>> for Character<D> {
    fn from(walker: Walker<D>) -> Self {
        Self {
            walker,
            is_top_down: false,
            sends_events: true,
            turns_with_floor: false,
            stays_upright: false,
            grip: 1.0,
            buoyancy: 1.25,
            stroke: 0.0,
            knock_back: D::Vector::ZERO,
            immersion: 0.0,
            floor_turn: 0.0,
            parts: Default::default(),
        }
    }
}

impl<D: Dimension> Character<D> {
    pub(crate) fn check(&self) -> Checked {
        self.walker.check()?;
        check::non_negative("grip", self.grip)?;
        check::non_negative("buoyancy", self.buoyancy)?;
        check::finite("stroke", self.stroke)?;
        check::finite("knock-back", self.knock_back)
    }

    /// Of unit length, or zero if it has none.
    pub(crate) fn up(&self) -> D::Vector {
        self.walker.up.direction().filter(|_| !self.is_top_down).unwrap_or_default()
    }
}
