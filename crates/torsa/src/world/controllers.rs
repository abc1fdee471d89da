//! Sliding shapes, and walking characters.

use super::World;
use crate::base::{BodyId, ColliderId, InputError};
use crate::controllers::{Slide, Slider, Walker};
use crate::geometry::shape::Shape;
use crate::math::{Dimension, Pose, check};
use crate::model::BodyKind;
use crate::query::Filter;

impl<D: Dimension> World<D> {
    /// Moves a shape by `motion` without turning it, sliding along what it meets. It first leaves any overlap.
    ///
    /// It stops a fortieth of its half width short of a surface. One-way colliders stop it only from their solid side.
    pub fn move_and_slide(&self, shape: &Shape<D>, pose: Pose<D>, motion: D::Vector, filter: Filter<D>) -> Slide<D> {
        match check::unit_pose(pose).ok().filter(|_| check::finite("motion", motion).is_ok() && !shape.is_half_space())
        {
            Some(pose) => D::routines().slide(Slider::new(self.view(), self.clock.dt, shape, pose, filter), motion),
            None => Slide { position: pose.position, hits: Vec::new(), is_stuck: false },
        }
    }

    /// Sets the velocity of a character's body for a step of `dt` seconds, and pushes what it walks into.
    pub fn walk(&mut self, id: BodyId, character: &mut Walker<D>, dt: f32) -> Result<(), InputError> {
        character.check()?;
        let kind = self.editable(id)?.options.kind;
        check::require(kind == BodyKind::Kinematic, "character's body", kind, "make it kinematic")?;
        let is_solid =
            |id: &&ColliderId| !self.model.colliders[**id].options.sensor && self.model.colliders[**id].thickness > 0.0;
        let lacking = || InputError::new("character", "has no solid collider", "give it one, such as a capsule");
        let collider = *self.model.bodies[id].colliders.iter().find(is_solid).ok_or_else(lacking)?;

        let moved = D::routines().walk(self.view(), collider, character, dt)?;
        let spin = self.model.bodies[id].velocity.angular;
        if let Some((floor, load)) = moved.floor_load(&self.model, character) {
            self.apply_load(floor, load)?;
        }
        for wall in &moved.walls {
            let (body, impulse) = moved.wall_impulse(&self.model, character, wall);
            self.apply_impulse(body, impulse.linear, impulse.angular)?;
        }
        self.set_velocity(id, moved.velocity, spin)
    }
}
