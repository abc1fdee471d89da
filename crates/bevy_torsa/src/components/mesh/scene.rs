//! Colliders for all the meshes of a scene, once it has loaded.

use std::collections::HashMap;

use bevy::prelude::*;
use bevy::world_serialization::{WorldInstance, WorldInstanceSpawner};

use super::MeshShape;
use crate::debug::problems::Source;
use crate::{Collider3d, PhysicsProblems};

/// Gives a collider to each mesh on or below this entity, as soon as its scene and its meshes have loaded.
/// It then sends [`SceneCollidersReady`] and removes itself. A mesh that already has a collider keeps it.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_torsa::prelude::*;
/// fn load(mut commands: Commands, assets: Res<AssetServer>) {
///     let colliders = SceneColliders3d::default().named("Crate", MeshShape::Hull).named("Grass", None);
///     commands.spawn((WorldAssetRoot(assets.load("level.gltf#Scene0")), colliders));
/// }
/// ```
#[derive(Component, Clone, Debug, PartialEq, Reflect)]
#[type_path = "bevy_torsa"]
#[reflect(Component, Default, Clone, Debug, PartialEq)]
pub struct SceneColliders3d {
    fallback: Option<MeshShape>,
    rules: Vec<(String, Option<MeshShape>)>,
}

impl Default for SceneColliders3d {
    fn default() -> Self {
        Self::new(MeshShape::Surface)
    }
}

impl SceneColliders3d {
    /// With this shape, or none, for the meshes that no name matches.
    pub fn new(shape: impl Into<Option<MeshShape>>) -> Self {
        Self { fallback: shape.into(), rules: Vec::new() }
    }

    /// With this shape, or none, for the meshes under a node whose name starts with `prefix`.
    /// The nearest such node counts, and then the longest prefix.
    pub fn named(mut self, prefix: impl Into<String>, shape: impl Into<Option<MeshShape>>) -> Self {
        self.rules.push((prefix.into(), shape.into()));
        self
    }

    fn shape<'a>(&self, mut names: impl Iterator<Item = &'a Name>) -> Option<MeshShape> {
        let rule =
            |name: &Name| self.rules.iter().filter(|rule| name.starts_with(&rule.0)).max_by_key(|rule| rule.0.len());
        names.find_map(rule).map_or(self.fallback, |rule| rule.1)
    }
}

/// The meshes under a [`SceneColliders3d`] have their colliders, and queries see them.
#[derive(EntityEvent, Message, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SceneCollidersReady {
    /// The entity that had the component.
    pub entity: Entity,
}

pub(crate) fn add_scene_colliders(app: &mut App) {
    let is_due = any_with_component::<SceneColliders3d>.and_then(resource_exists::<Assets<Mesh>>);
    app.register_type::<SceneColliders3d>()
        .add_message::<SceneCollidersReady>()
        .add_systems(PreUpdate, build.run_if(is_due))
        .add_observer(|event: On<Add, Collider3d>, problems: ResMut<_>| withdraw(event.entity, problems))
        .add_observer(|event: On<Remove, Mesh3d>, problems: ResMut<_>| withdraw(event.entity, problems));
}

fn withdraw(entity: Entity, mut problems: ResMut<PhysicsProblems>) {
    problems.bypass_change_detection().clear(entity, Source::Mesh);
}

fn build(
    roots: Query<(Entity, &SceneColliders3d, Option<&WorldInstance>, Has<WorldAssetRoot>)>,
    (children, parents, names): (Query<&Children>, Query<&ChildOf>, Query<&Name>),
    bare_meshes: Query<(Entity, &Mesh3d), Without<Collider3d>>,
    (meshes, server, spawner): (Res<Assets<Mesh>>, Option<Res<AssetServer>>, Option<Res<WorldInstanceSpawner>>),
    mut problems: ResMut<PhysicsProblems>,
    mut commands: Commands,
) {
    for (root, rules, instance, is_scene) in &roots {
        let is_spawned = !is_scene
            || instance.zip(spawner.as_ref()).is_some_and(|(instance, spawner)| spawner.instance_is_ready(**instance));
        let found: Vec<_> = bare_meshes.iter_many(children.iter_descendants(root).chain([root])).collect();
        let is_loading = |mesh: &Mesh3d| {
            !meshes.contains(mesh) && server.as_ref().is_some_and(|server| server.load_state(&mesh.0).is_loading())
        };
        if !is_spawned || found.iter().any(|entry| is_loading(entry.1)) {
            continue;
        }
        let mut made = HashMap::new();
        for (entity, mesh) in found {
            let lineage = || std::iter::once(entity).chain(parents.iter_ancestors(entity));
            let within = lineage().position(|ancestor| ancestor == root).map_or(0, |depth| depth + 1);
            let Some((shape, asset)) = rules.shape(names.iter_many(lineage().take(within))).zip(meshes.get(mesh))
            else {
                continue;
            };
            match made.entry((mesh.id(), shape as u8)).or_insert_with(|| Collider3d::from_mesh(asset, shape)).clone() {
                Ok(collider) => _ = commands.entity(entity).try_insert(collider),
                Err(error) => problems.report(entity, Source::Mesh, names.get(entity).ok(), error),
            }
        }
        commands.entity(root).try_remove::<SceneColliders3d>();
        commands.queue(crate::RefreshPhysics);
        commands.write_message(SceneCollidersReady { entity: root });
        commands.trigger(SceneCollidersReady { entity: root });
    }
}
