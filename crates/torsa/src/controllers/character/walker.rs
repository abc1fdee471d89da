//! How a character walks, and what it last met.

use crate::base::{Checked, ColliderId};
use crate::math::{Dimension, Linear, check};
use crate::query::Hit;

/// A surface that a character touches.
#[derive(Clone, Copy, Debug)]
#[doc(alias = "character contact")]
pub struct Footing<D: Dimension> {
    /// What it belongs to.
    pub collider: ColliderId,
    /// m, in the world.
    pub point: D::Vector,
    /// Out of the surface.
    pub normal: D::Vector,
}

/// A character's settings and state, for [`World::walk`](crate::World::walk). Start from [`Walker::default`].
#[derive(Clone, Copy, Debug)]
#[doc(alias = "character controller")]
pub struct Walker<D: Dimension> {
    /// It falls the other way. By default y.
    pub up: D::Vector,
    /// rad. The steepest floor that it can stand on. By default 45°.
    pub max_slope: f32,
    /// m, or `None` for a fifth of its height.
    pub step_height: Option<f32>,
    /// kg, or `None` for its collider's.
    pub mass: Option<f32>,
    /// The most that it pushes with, in its own weights. By default 1.
    pub strength: f32,
    /// m/s, relative to its floor. The level part is the game's wish, and the rest is its jump or fall.
    pub velocity: D::Vector,
    /// What it keeps, in the air, of the speed of the floor that it left.
    pub drift: D::Vector,
    /// Where it stood in its floor's frame, and where that point was expected to be by now.
    pub foothold: Option<[D::Vector; 2]>,
    /// What it stands on.
    pub floor: Option<Footing<D>>,
    /// What it walked into in the last step.
    pub wall: Option<Footing<D>>,
    /// What it hit overhead in the last step.
    pub ceiling: Option<Footing<D>>,
    /// Whether it is in an overlap that it cannot leave.
    pub is_crushed: bool,
}

impl<D: Dimension> Default for Walker<D> {
    fn default() -> Self {
        Self {
            up: D::Vector::axis(1),
            max_slope: std::f32::consts::FRAC_PI_4,
            step_height: None,
            mass: None,
            strength: 1.0,
            velocity: D::Vector::ZERO,
            drift: D::Vector::ZERO,
            foothold: None,
            floor: None,
            wall: None,
            ceiling: None,
            is_crushed: false,
        }
    }
}

impl<D: Dimension> From<Hit<D>> for Footing<D> {
    fn from(Hit { collider, point, normal, .. }: Hit<D>) -> Self {
        Self { collider, point, normal }
    }
}

impl<D: Dimension> Walker<D> {
    pub(crate) fn check(&self) -> Checked {
        check::direction("up", self.up)?;
        check::require(
            (0.0..std::f32::consts::FRAC_PI_2).contains(&self.max_slope),
            "slope limit",
            self.max_slope,
            "use from 0 to 1.57 radians",
        )?;
        check::non_negative("step height", self.step_height.unwrap_or(0.0))?;
        check::non_negative("mass", self.mass.unwrap_or(0.0))?;
        check::non_negative("strength", self.strength)?;
        check::finite("character velocity", self.velocity + self.drift)
    }

    /// Ends its fall and its contacts. The level velocity is the game's wish, and stays.
    pub(super) fn stop(&mut self, up: D::Vector) {
        self.velocity = self.velocity.reject_from_unit(up);
        self.drift = D::Vector::ZERO;
        self.floor = None;
        self.wall = None;
        self.ceiling = None;
    }
}
