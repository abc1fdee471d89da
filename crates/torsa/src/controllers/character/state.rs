//! What a character carries from one step to the next.

use crate::base::{Checked, ColliderId};
use crate::geometry::shape::ShapePart;
use crate::math::{Dimension, Linear, check};
use crate::query::Hit;

/// A surface that a character touches.
#[derive(Clone, Copy, Debug)]
pub struct CharacterContact<D: Dimension> {
    /// The collider that the surface belongs to.
    pub collider: ColliderId,
    /// The point of contact in the world, in m.
    pub point: D::Vector,
    /// The normal, which points out of the surface.
    pub normal: D::Vector,
    /// The triangle, cell or piece of the collider.
    pub part: ShapePart,
}

impl<D: Dimension> From<Hit<D>> for CharacterContact<D> {
    fn from(Hit { collider, point, normal, part, .. }: Hit<D>) -> Self {
        Self { collider, point, normal, part }
    }
}

/// A character's motion and contacts. Each move reads and updates them, and you may write any of them between moves.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct CharacterState<D: Dimension> {
    /// The velocity relative to the floor, in m/s.
    /// The game sets the horizontal part, and the vertical part is the jump or the fall.
    pub velocity: D::Vector,
    /// The speed along `up` at which the character swims, in m/s.
    pub stroke: f32,
    /// The velocity that the character keeps, in the air, from the floor that it left, in m/s.
    pub drift: D::Vector,
    /// The horizontal velocity that pushes have added, and that the character's grip has yet to remove, in m/s.
    pub knock_back: D::Vector,
    /// Where the character stood in its floor's frame, and where in the world that point was expected to be by now.
    pub foothold: Option<[D::Vector; 2]>,
    /// The surface that the character stands on.
    pub floor: Option<CharacterContact<D>>,
    /// The surface that the character walked into in the last step.
    pub wall: Option<CharacterContact<D>>,
    /// The surface that the character hit overhead in the last step.
    pub ceiling: Option<CharacterContact<D>>,
    /// The fraction of the character's height that is under water.
    pub immersion: f32,
    /// The angle about `up` through which the floor turned in the last step, in rad.
    pub floor_turn: f32,
    /// Whether the character is in an overlap that it cannot leave.
    pub is_crushed: bool,
}

impl<D: Dimension> CharacterState<D> {
    pub(super) fn check(&self) -> Checked {
        check::finite("character velocity", self.velocity + self.drift)?;
        check::finite("stroke", self.stroke)?;
        check::finite("knock-back", self.knock_back)?;
        self.foothold.iter().flatten().try_for_each(|&point| check::finite("foothold", point))?;
        self.floor
            .iter()
            .try_for_each(|floor| check::finite("floor", floor.point).and(check::finite("floor", floor.normal)))
    }

    /// Ends the fall and the contacts. The horizontal velocity is the game's, so it is kept.
    pub(super) fn stop(&mut self, up: D::Vector) {
        self.velocity = self.velocity.reject_from_unit(up);
        self.drift = D::Vector::ZERO;
        self.floor = None;
        self.wall = None;
        self.ceiling = None;
    }
}
