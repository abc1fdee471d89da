//! Poses of cloned bodies. A clone has both a pose and a `Transform`, and change ticks cannot tell which of them a user
//! then writes.

use bevy::ecs::component::component_clone_via_clone;
use bevy::ecs::entity::{ComponentCloneCtx, SourceComponent};
use bevy::prelude::*;
use torsa::Pose;

use super::frame::Frame;
use super::{AllowDisabled, Hierarchy, LocalPose, State};
use crate::{Space, systems};

/// Where a body was, by its components and by its `Transform`.
#[derive(Clone, Copy)]
pub struct Place<D: Space> {
    pub pose: Pose<D>,
    pub parent: Frame,
    pub local: LocalPose<D>,
}

impl<D: Space> Place<D> {
    /// The pose after a user's edits, with position and rotation chosen separately. A written component takes priority.
    /// Next comes a written `Transform` or a moved parent, which gives `placed`.
    pub fn edited_to(&self, now: &Self, placed: Pose<D>) -> Pose<D> {
        let is_carried = now.parent != self.parent;
        let is_moved = is_carried || now.local.translation != self.local.translation;
        let is_turned = is_carried || now.local.rotation != self.local.rotation;
        Pose::new(
            if is_moved && now.pose.position == self.pose.position { placed.position } else { now.pose.position },
            if is_turned && now.pose.rotation == self.pose.rotation { placed.rotation } else { now.pose.rotation },
        )
    }
}

/// Clones a rigid-body component, and notes the place that the clone is copied from.
pub fn clone_body<D: Space>(source: &SourceComponent, context: &mut ComponentCloneCtx) {
    component_clone_via_clone::<D::RigidBody>(source, context);
    let entities = (context.source(), context.target());
    context.queue_deferred(move |world, _| {
        if world.contains_resource::<State<D>>() {
            systems::run_with(world, note_place::<D>, entities);
        }
    });
}

fn note_place<D: Space>(
    In((original, clone)): In<(Entity, Entity)>,
    mut state: ResMut<State<D>>,
    hierarchy: Hierarchy<D>,
    poses: Query<(&D::Position, &D::Orientation), AllowDisabled>,
) {
    let (Ok((position, rotation)), Ok(transform)) = (poses.get(original), hierarchy.transforms.get(original)) else {
        return;
    };
    let place = Place {
        pose: Pose::new(**position, D::to_engine(**rotation)),
        parent: hierarchy.parent_frame(&state, original, None, Frame::IDENTITY),
        local: LocalPose::of(transform),
    };
    state.clones.insert(clone, place);
}
