//! Where an entity is in the world, from its own `Transform` and its ancestors'.
//!
//! `GlobalTransform` is never read: it is a frame late, and interpolated.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use crate::sync::frame::Frame;
use crate::sync::{AllowDisabled, State};
use crate::{PhysicsDisabled, Space};

/// Bevy allows a cycle of parents, so a walk up the hierarchy ends after this many levels.
pub const MAX_DEPTH: usize = 256;

#[derive(SystemParam)]
pub struct Hierarchy<'w, 's, D: Space> {
    pub transforms: Query<'w, 's, &'static mut Transform, AllowDisabled>,
    parents: Query<'w, 's, &'static ChildOf, AllowDisabled>,
    children: Query<'w, 's, &'static Children, AllowDisabled>,
    roles: Query<'w, 's, Has<<D as Space>::RigidBody>, AllowDisabled>,
    enabled: Query<'w, 's, (), Without<PhysicsDisabled>>,
    #[cfg(all(feature = "2d", feature = "3d"))]
    any_bodies: Query<'w, 's, (), Or<(With<crate::RigidBody2d>, With<crate::RigidBody3d>)>>,
}

impl<D: Space> Hierarchy<'_, '_, D> {
    pub fn contains(&self, entity: Entity) -> bool {
        self.roles.contains(entity)
    }

    pub fn is_enabled(&self, entity: Entity) -> bool {
        self.enabled.contains(entity)
    }

    pub fn is_body(&self, entity: Entity) -> bool {
        self.roles.get(entity).unwrap_or(false)
    }

    /// Whether an entity is a body of the other dimension alone.
    pub fn is_foreign_body(&self, entity: Entity) -> bool {
        #[cfg(all(feature = "2d", feature = "3d"))]
        let is_any_body = self.any_bodies.contains(entity);
        #[cfg(not(all(feature = "2d", feature = "3d")))]
        let is_any_body = false;
        is_any_body && !self.is_body(entity)
    }

    pub fn children(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        self.children.get(entity).into_iter().flatten().copied()
    }

    /// An entity's descendants, except for other bodies and everything below them.
    #[cfg(feature = "3d")]
    pub fn descendants(&self, entity: Entity) -> Vec<Entity> {
        subtree(&self.children, entity, |child| !self.is_body(child)).split_off(1)
    }

    /// An entity's ancestors, nearest first.
    pub fn ancestors(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        let parent = |&entity: &Entity| self.parents.get(entity).ok().map(ChildOf::parent);
        std::iter::successors(parent(&entity), parent).take(MAX_DEPTH)
    }

    /// The body that a collider on this entity belongs to.
    pub fn owner(&self, entity: Entity) -> Option<Entity> {
        std::iter::once(entity).chain(self.ancestors(entity)).find(|&entity| self.is_body(entity))
    }

    /// An entity's `Transform`, without interpolation.
    pub fn local(&self, state: &State<D>, entity: Entity) -> Transform {
        let mut transform = self.transforms.get(entity).copied().unwrap_or_default();
        if let Some(synced) = state.synced(entity) {
            synced.unblended(&transform).put(&mut transform);
        }
        transform
    }

    /// The frame of an entity's parent, composed from `top` down, or from the world. `base` is the frame of `top`.
    pub fn parent_frame(&self, state: &State<D>, entity: Entity, top: Option<Entity>, base: Frame) -> Frame {
        let chain: Vec<_> = self.ancestors(entity).take_while(|&ancestor| Some(ancestor) != top).collect();
        chain.into_iter().rev().fold(base, |frame, ancestor| frame.child(&self.local(state, ancestor)))
    }
}

/// `top`, and then the descendants that are reached through children that `is_included`. Bevy allows a cycle of parents,
/// which can only lead back to `top`.
#[cfg(any(feature = "3d", feature = "mesh"))]
pub fn subtree(
    children: &Query<&Children, impl bevy::ecs::query::QueryFilter>,
    top: Entity,
    is_included: impl Fn(Entity) -> bool,
) -> Vec<Entity> {
    let (mut found, mut next) = (vec![top], 0);
    while let Some(&parent) = found.get(next) {
        found.extend(children.get(parent).into_iter().flatten().filter(|&&child| child != top && is_included(child)));
        next += 1;
    }
    found
}
