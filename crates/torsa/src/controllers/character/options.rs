//! A character's settings.

use super::CharacterState;
use crate::base::Checked;
use crate::math::{Dimension, Linear, check};

/// A character controller, for [`World::move_character`](crate::World::move_character).
/// Start from [`Character::default`].
///
/// A move changes only [`state`](Self::state). The other fields are settings.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Character<D: Dimension> {
    /// The direction opposite to the character's fall. By default it is +y.
    pub up: D::Vector,
    /// The steepest floor that the character can stand on, in rad. By default it is 50°.
    pub max_slope: f32,
    /// The highest stair that the character climbs, in m. `None` is a fifth of its height.
    pub step_height: Option<f32>,
    /// The mass in kg. `None` is that of the collider.
    pub mass: Option<f32>,
    /// The greatest force that the character pushes with, as a multiple of its weight. By default it is 2.
    pub strength: f32,
    /// The force with which the feet resist a push, as a multiple of the weight. By default it is 1.
    pub grip: f32,
    /// The lift when the character is wholly under water, as a multiple of its weight. By default it is 1.25.
    pub buoyancy: f32,
    /// Whether the character has no up direction, no gravity and no floor. The game then sets all of its velocity.
    pub is_top_down: bool,
    /// Whether the body rotates about `up` as its floor does.
    pub turns_with_floor: bool,
    /// Whether the body is rotated to keep its own y axis along `up`.
    pub stays_upright: bool,
    /// The character's motion and contacts.
    pub state: CharacterState<D>,
}

impl<D: Dimension> Default for Character<D> {
    fn default() -> Self {
        Self {
            up: D::Vector::axis(1),
            max_slope: 50f32.to_radians(),
            step_height: None,
            mass: None,
            strength: 2.0,
            grip: 1.0,
            buoyancy: 1.25,
            is_top_down: false,
            turns_with_floor: false,
            stays_upright: false,
            state: CharacterState::default(),
        }
    }
}

impl<D: Dimension> Character<D> {
    pub(crate) fn check(&self) -> Checked {
        check::direction("up", self.up)?;
        let is_slope = (0.0..std::f32::consts::FRAC_PI_2).contains(&self.max_slope);
        check::require(is_slope, "slope limit", self.max_slope, "use from 0 to 1.57 radians")?;
        check::non_negative("step height", self.step_height.unwrap_or(0.0))?;
        check::non_negative("mass", self.mass.unwrap_or(0.0))?;
        check::non_negative("strength", self.strength)?;
        check::non_negative("grip", self.grip)?;
        check::non_negative("buoyancy", self.buoyancy)?;
        self.state.check()
    }

    /// The unit vector along `up`, or zero for a top-down character.
    pub(crate) fn unit_up(&self) -> D::Vector {
        self.up.direction().filter(|_| !self.is_top_down).unwrap_or_default()
    }
}
