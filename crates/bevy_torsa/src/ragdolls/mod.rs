//! Making ragdolls, and carrying poses between their bones and their limbs.

mod anatomy;
mod build;
mod conditions;
mod drive;
mod poses;
mod skeleton;
#[cfg(feature = "mesh")]
mod skin;

use bevy::app::AnimationSystems;
use bevy::prelude::*;
use torsa::Dim3;

use crate::bevy_version::{OnAdd, OnRemove};
use crate::components::ragdoll::{Limb, LimbOf, Limbs, Ragdoll3d, RagdollBlend};
use crate::debug::problems::Source;
use crate::sync::State;
use crate::{PhysicsProblems, systems};

/// A marker that exists once the app has had a ragdoll, so that other apps pay nothing.
#[derive(Resource, Default)]
struct HasRagdolls;

pub fn install(app: &mut App) {
    app.register_type::<Ragdoll3d>().register_type::<RagdollBlend>().register_type::<Limb>();
    app.register_type::<LimbOf>().register_type::<Limbs>();
    let show = poses::show_limbs.after(AnimationSystems).before(TransformSystems::Propagate);
    app.add_systems(PostUpdate, show.run_if(resource_exists::<HasRagdolls>));
    if app
        .world()
        .component_id::<Ragdoll3d>()
        .is_some_and(|id| app.world().archetypes().iter().any(|it| it.contains(id)))
    {
        app.init_resource::<HasRagdolls>();
    }
    app.add_observer(|event: OnAdd<Ragdoll3d>, mut state: ResMut<State<Dim3>>, mut commands: Commands| {
        // Snapshots hold the entities that have a record.
        state.mark(event.entity);
        commands.init_resource::<HasRagdolls>();
    });
    app.add_observer(
        |event: OnRemove<Ragdoll3d>,
         mut state: ResMut<State<Dim3>>,
         mut problems: ResMut<PhysicsProblems>,
         mut commands: Commands| {
            state.mark_if_known(event.entity);
            problems.clear(event.entity, Source::Ragdoll);
            commands.entity(event.entity).queue_silenced(|mut entity: EntityWorldMut| {
                if !entity.contains::<Ragdoll3d>() {
                    entity.despawn_related::<Limbs>();
                }
            });
        },
    );
}

/// Builds and drives ragdolls before a step.
pub fn prepare(world: &mut World) {
    if world.contains_resource::<HasRagdolls>() {
        systems::run(world, build::build_ragdolls);
        if world.resource::<State<Dim3>>().uses_worlds {
            systems::run(world, drive::keep_limbs_in_world);
        }
        systems::run(world, build::follow_edits);
        systems::run(world, drive::suspend_limbs);
        systems::run(world, drive::drive_limbs);
    }
}

pub fn before_saving(world: &mut World) {
    if world.contains_resource::<HasRagdolls>() {
        systems::run(world, poses::note_animations);
    }
}

pub fn after_restoring(world: &mut World) {
    if world.contains_resource::<HasRagdolls>() {
        systems::run(world, poses::restore_bones);
    }
}
