//! How the plugin reads the components whose types differ with the dimension.

use bevy::prelude::*;
use torsa::fluid::{Explosion, Fluid};
use torsa::{Body, Character, ColliderId, Dimension, ForceField, JointKind, JointOptions, Load, Pose};

pub trait CharacterComponent<D: Dimension> {
    fn to_engine(&self, collider: impl Fn(Entity) -> Option<ColliderId>) -> Character<D>;
    fn update(&mut self, state: &torsa::CharacterState<D>, world: &torsa::World<D>);
}

pub trait CrouchComponent<Collider> {
    /// The collider to swap to, or `None` if the character already has the wanted one.
    fn wanted_collider(&self) -> Option<&Collider>;
    fn swap(&mut self, collider: &mut Collider);
}

pub trait Gathered<D: Dimension> {
    fn is_empty(&self) -> bool;
    /// Takes the total force and impulse about the centre of mass, and calls `show` with each force and its point.
    fn take(&mut self, body: &Body<D>, scale: D::Vector, show: impl FnMut(D::Vector, D::Vector)) -> [Load<D>; 2];
    /// Scales the forces applied since the last call, so that they act as if for `weight` steps.
    fn weigh(&mut self, weight: f32);
    fn drop_forces(&mut self);
    /// Moves each point of application that is in world space.
    fn shift(&mut self, moved: impl Fn(D::Vector) -> D::Vector);
}

pub trait JointComponent<D: Dimension> {
    fn bodies(&self) -> (Option<Entity>, Entity);
    fn is_settled(&self) -> bool;
    fn is_gear(&self) -> bool;
    fn misplaced_setting(&self) -> Option<&'static str>;
    /// Moves each of the joint's world-space points. `anchor` is where the engine has put the first anchor.
    fn shift(&mut self, moved: impl Fn(D::Vector) -> D::Vector, anchor: Option<D::Vector>);
    fn turns_mut(&mut self) -> &mut Option<i32>;
    /// Puts both anchors at the second body's origin, which is `on_first` in the first body's frame, unless the joint
    /// has anchors already.
    fn anchor_at_second(&mut self, on_first: D::Vector);
    /// Converts world-space anchors and rotations into the local frames of bodies with these poses and scales.
    fn settle(&mut self, bodies: [(Pose<D>, D::Vector); 2]);
    fn options(&self, scales: [D::Vector; 2], old: Option<&JointKind<D>>) -> JointOptions<D>;
    fn from_options(bodies: (Option<Entity>, Entity), options: &JointOptions<D>) -> Self;
}

pub trait FluidComponent<D: Dimension> {
    fn to_engine(&self) -> Fluid<D>;
    fn from_engine(fluid: &Fluid<D>) -> Self;
}

pub trait ExplosionComponent<D: Dimension>: From<Explosion<D>> {
    /// Returns the engine's explosion, and the layers that it reaches.
    fn to_engine(&self) -> (Explosion<D>, u32);
    fn position_mut(&mut self) -> &mut D::Vector;
}

pub trait WorldComponent<Settings> {
    /// Returns the world's settings, its time, and the name of its diagnostics.
    fn parts(&self) -> (&Settings, &crate::PhysicsTime, Option<&str>);
    fn parts_mut(&mut self) -> (&mut Settings, &mut crate::PhysicsTime);
}

pub trait SettingsResource {
    /// Applies this length unit to settings that name none of their own, and to a gravity that was not given.
    fn in_unit(self, unit: f32) -> Self;
}

pub trait FieldComponent<D: Dimension>: Sized {
    fn to_engine(&self) -> ForceField<D>;
    fn from_engine(field: &ForceField<D>) -> Option<Self>;
}
