//! Moving characters.

use super::World;
use crate::base::tuning::REST_SPEED;
use crate::base::{BodyId, Checked, ColliderId, InputError, PairId};
use crate::controllers::{Character, CharacterMove, Presence, Surroundings};
use crate::geometry::shape::Shape;
use crate::math::{Dimension, Linear, Pose, check};
use crate::model::{BodyDesign, BodyKind, Clock};

impl<D: Dimension> World<D> {
    /// Sets the velocity of a character's body for a step of `dt` seconds. Call it once before each step.
    ///
    /// A kinematic character pushes what it walks into, and no dynamic body pushes it. A dynamic character is also
    /// moved by impulses, forces, contacts and joints, according to its mass, but is never rotated by them.
    pub fn move_character(&mut self, id: BodyId, character: &mut Character<D>, dt: f32) -> Result<(), InputError> {
        character.check()?;
        check::positive("time step", dt)?;
        let collider = self.character_collider(id)?;
        self.set_character_mass(id, true, character.mass);
        let body = &self.model.bodies[id];
        let can_move = body.design.options.kind == BodyKind::Kinematic || body.design.is_movable;
        let outcome = check::require(can_move, "character's mass", body.mass(), "make it greater than zero")
            .and_then(|()| D::routines().walk(self, collider, character, dt));
        if self.characters.get(id).is_none() {
            self.set_character_mass(id, false, None);
        }
        outcome
    }

    /// Checks that a body and a character are valid for [`move_character`](Self::move_character). It moves nothing.
    pub fn check_character(&mut self, id: BodyId, character: &Character<D>) -> Result<(), InputError> {
        character.check().and_then(|()| self.character_collider(id).map(drop))
    }

    /// The translation that a character's body needs for `shape` to replace its collider's shape, or `None` if there is
    /// no room. The feet stay where they are. If that fails in the air, the head stays instead.
    pub fn room_for_character(
        &mut self,
        id: BodyId,
        character: &Character<D>,
        shape: &Shape<D>,
    ) -> Result<Option<D::Vector>, InputError> {
        character.check()?;
        shape.check()?;
        check::require(shape.thickness() > 0.0, "character's shape", format_args!("hollow"), "use a solid one")?;
        let collider = self.character_collider(id)?;
        Ok(character.room_for(self.view(), &self.model.colliders[collider], shape))
    }

    /// The velocity that a character's body was last given.
    /// Any difference from its actual velocity came from the world or an edit.
    pub fn character_velocity(&self, id: BodyId) -> Option<D::Vector> {
        let has_been_stopped = |presence: &Presence<D>| !self.is_awake(id) && !presence.is_fresh;
        self.characters.get(id).map(|it| if has_been_stopped(it) { D::Vector::ZERO } else { it.velocity })
    }

    fn character_collider(&mut self, id: BodyId) -> Checked<ColliderId> {
        let kind = self.editable(id)?.design.options.kind;
        check::require(kind != BodyKind::Static, "character's body", kind, "make it kinematic or dynamic")?;
        let solid = self.model.bodies[id].colliders().iter().find(|&&id| self.model.colliders[id].has_volume());
        solid
            .copied()
            .ok_or_else(|| InputError::new("character", "has no solid collider", "give it one, such as a capsule"))
    }

    fn set_character_mass(&mut self, id: BodyId, is_character: bool, mass: Option<f32>) {
        let body = &mut self.model.bodies[id];
        if (body.design.is_character, self.characters.mass_of(id)) != (is_character, mass) {
            // Nothing could ever stop the angular velocity that the body had before it became a character.
            if is_character && !body.design.is_character && body.design.is_movable {
                body.velocity.angular = D::Angular::ZERO;
            }
            body.design = self.body_designs.share(BodyDesign { is_character, ..*body.design });
            self.characters.set_mass(id, mass);
            if body.design.options.kind == BodyKind::Dynamic {
                self.apply_mass(id);
            }
        }
    }

    pub(super) fn walk_collider(&mut self, collider: ColliderId, character: &mut Character<D>, dt: f32) -> Checked {
        let id = self.model.colliders[collider].body;
        if let Some(rotation) = character.turned(&self.model, self.model.bodies[id].rotation, dt) {
            self.set_pose(id, Pose { rotation, ..self.model.bodies[id].pose() })?;
            self.wake_island(id);
        }
        let pairs = self.contacts.pairs();
        let bears = |pair: PairId| pairs.lanes_of(&pairs[pair]).any(|lane| lane.impulse() > 0.0);
        let is_pressed = self.model.bodies[id].design.is_movable && self.model.pairs_of(id).any(bears);
        let around = Surroundings {
            view: self.view(),
            characters: &self.characters,
            fluids: &self.fluids,
            clock: Clock { dt, ..self.clock },
            is_pressed,
        };
        let CharacterMove { shift, mut presence, shoves } = character.plan_move(collider, around);

        let body = &self.model.bodies[id];
        let spin = body.velocity.angular;
        if shift != D::Vector::ZERO {
            check::finite("position", shift)?;
            self.place_body(id, body.origin() + shift, body.rotation);
        }
        // A new velocity wakes the character and everything on it.
        // So one that is nearly at rest under a load is left to the solver.
        let velocity = self.model.bodies[id].velocity.linear;
        let is_slow = |velocity: D::Vector| velocity.length() < REST_SPEED * self.model.settings.length_unit;
        if is_pressed && is_slow(velocity) && is_slow(presence.velocity) && presence.wish == D::Vector::ZERO {
            presence.velocity = velocity;
        }
        self.set_velocity(id, presence.velocity, spin)?;
        let distance = (presence.velocity * dt + shift).length();
        let floors =
            [self.characters.get(id), Some(&presence)].map(|it| Some(it?.rider?).map(|it| (it.floor, it.weight)));
        let is_walking = presence.wish + character.state.knock_back != D::Vector::ZERO;
        if is_walking || floors[0] != floors[1] {
            floors.into_iter().flatten().for_each(|(floor, _)| self.wake(floor));
        }
        self.characters.insert(id, presence, distance);
        shoves.into_iter().try_for_each(|(body, impulse)| self.apply_impulse(body, impulse.linear, impulse.angular))
    }

    /// Turns the bodies that were not moved as characters for this step back into ordinary bodies.
    pub(super) fn retire_idle_characters(&mut self) {
        for id in self.characters.begin_step() {
            self.retire_character(id);
        }
    }

    pub(super) fn retire_character(&mut self, id: BodyId) {
        if let Some(presence) = self.characters.remove(id) {
            self.set_character_mass(id, false, None);
            presence.rider.into_iter().for_each(|rider| self.wake(rider.floor));
        }
    }
}
