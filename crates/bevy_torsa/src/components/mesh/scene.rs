//! Colliders for all the meshes and sprites of a scene, once it has loaded.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::reflect::GetTypeRegistration;
use bevy::world_serialization::{InstanceId, WorldInstance, WorldInstanceReady, WorldInstanceSpawner};

use super::delivery::{Made, MakeColliders, Unfilled, drop_overruled};
use super::described::MeshOf;
use super::{MeshCollider, MeshShape};
use crate::components::collider_shape::Description;
use crate::sync::{MAX_DEPTH, subtree};

/// The interface shared by `SceneColliders2d` and `SceneColliders3d`.
trait Rules: Component + Clone + GetTypeRegistration {
    type Description: Description<Collider: MeshCollider>;
    /// A second component, beside the mesh, that a collider can be made from.
    type Picture: Component;

    /// The shape for an entity, given its own name and then those of its ancestors.
    fn shape<'a>(&self, names: impl Iterator<Item = &'a Name>) -> Option<MeshShape>;
}

type ColliderOf<R> = <<R as Rules>::Description as Description>::Collider;

#[cfg(feature = "sprite")]
type Picture2d = Sprite;
#[cfg(all(feature = "2d", not(feature = "sprite")))]
type Picture2d = Mesh2d;

macro_rules! scene_colliders {
    ($(#[$doc:meta])* $name:ident: $picture:ty, $description:ident, $default:ident) => {
        $(#[$doc])*
        #[derive(Component, Clone, Debug, PartialEq, Reflect)]
        #[type_path = "bevy_torsa"]
        #[reflect(Component, Default, Clone, Debug, PartialEq)]
        pub struct $name {
            fallback: Option<MeshShape>,
            rules: Vec<(String, Option<MeshShape>)>,
        }

        impl Default for $name {
            fn default() -> Self {
                Self::new(MeshShape::$default)
            }
        }

        impl $name {
            /// Creates the component with this shape, or none, for the meshes that no name matches.
            pub fn new(shape: impl Into<Option<MeshShape>>) -> Self {
                Self { fallback: shape.into(), rules: Vec::new() }
            }

            /// Sets the shape, or none, for the meshes under a node whose name starts with `prefix`. The nearest such
            /// node takes priority, and then the longest prefix.
            pub fn named(mut self, prefix: impl Into<String>, shape: impl Into<Option<MeshShape>>) -> Self {
                self.rules.push((prefix.into(), shape.into()));
                self
            }
        }

        impl Rules for $name {
            type Description = crate::collision::$description;
            type Picture = $picture;

            fn shape<'a>(&self, mut names: impl Iterator<Item = &'a Name>) -> Option<MeshShape> {
                let matching = |name: &'a Name| self.rules.iter().filter(move |rule| name.starts_with(&rule.0));
                let rule = names.find_map(|name| matching(name).max_by_key(|rule| rule.0.len()));
                rule.map_or(self.fallback, |rule| rule.1)
            }
        }
    };
}

#[cfg(feature = "2d")]
scene_colliders! {
    /// Gives [`ColliderShape2d::FromMesh`](crate::collision::ColliderShape2d::FromMesh) to each `Mesh2d` on or below
    /// this entity, and with the `sprite` feature to each `Sprite`. By default the colliders are solid. An entity that
    /// has a collider keeps it.
    ///
    /// Once all the colliders are made, the component sends [`SceneCollidersReady`] and removes itself. A mesh or
    /// sprite that is put below the entity later gets a collider too.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_torsa::prelude::*;
    /// fn spawn_ring(mut commands: Commands, mut meshes: ResMut<Assets<Mesh>>) {
    ///     commands.spawn((RigidBody2d::Dynamic, Mesh2d(meshes.add(Annulus::new(0.8, 1.0))), SceneColliders2d::default()));
    /// }
    /// ```
    SceneColliders2d: Picture2d, ColliderShape2d, Decomposition
}

#[cfg(feature = "3d")]
scene_colliders! {
    /// Gives [`ColliderShape3d::FromMesh`](crate::collision::ColliderShape3d::FromMesh) to each mesh on or below this
    /// entity, once its scene has loaded. An entity that has a collider keeps it.
    ///
    /// Once all the colliders are made, decompositions included, the component sends [`SceneCollidersReady`] and
    /// removes itself. A mesh that is put below the entity later gets a collider too.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_torsa::prelude::*;
    /// fn load(mut commands: Commands, assets: Res<AssetServer>) {
    ///     let colliders = SceneColliders3d::default().named("Crate", MeshShape::Hull).named("Grass", None);
    ///     commands.spawn((WorldAssetRoot(assets.load("level.gltf#Scene0")), colliders));
    /// }
    /// ```
    SceneColliders3d: Mesh3d, ColliderShape3d, Surface
}

/// Sent when everything under a `SceneColliders2d` or a `SceneColliders3d` has its colliders, and queries see them.
#[derive(EntityEvent, Message, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SceneCollidersReady {
    /// The entity that had the component.
    pub entity: Entity,
}

pub(crate) fn add_scene_colliders(app: &mut App, axes: usize) {
    #[cfg(feature = "2d")]
    if axes == 2 {
        add::<SceneColliders2d>(app);
    }
    #[cfg(feature = "3d")]
    if axes == 3 {
        add::<SceneColliders3d>(app);
    }
}

fn add<R: Rules>(app: &mut App) {
    let describe = (
        describe_scenes::<R>.run_if(any_with_component::<R>),
        describe_latecomers::<R>.run_if(any_with_component::<Applied<R>>),
    );
    let announce = announce::<R>.run_if(any_with_component::<R>).after(MakeColliders);
    app.register_type::<R>().add_message::<SceneCollidersReady>().add_systems(
        PreUpdate,
        (describe.chain().after(drop_overruled::<R::Description>).before(MakeColliders), announce),
    );
    // A reload spawns the same instance anew, and is announced as the first load was.
    app.add_observer(|event: On<WorldInstanceReady>, roots: Query<&Applied<R>>, mut commands: Commands| {
        if let Some(applied) = roots.get(event.entity).ok().filter(|it| it.instance == Some(event.instance_id)) {
            commands.entity(event.entity).try_insert_if_new(applied.rules.clone());
        }
    });
}

/// The rules that were applied to a scene's entities. They also apply to entities that are added later.
#[derive(Component)]
struct Applied<R: Rules> {
    rules: R,
    instance: Option<InstanceId>,
}

type HasLooks<R> = Or<(With<MeshOf<<R as Rules>::Description>>, With<<R as Rules>::Picture>)>;

#[derive(SystemParam)]
struct Describer<'w, 's, R: Rules> {
    parents: Query<'w, 's, &'static ChildOf>,
    children: Query<'w, 's, &'static Children>,
    names: Query<'w, 's, &'static Name>,
    looks: Query<'w, 's, Has<ColliderOf<R>>, HasLooks<R>>,
    descriptions: Query<'w, 's, &'static <R as Rules>::Description>,
    roots: Query<'w, 's, (Option<&'static R>, Option<&'static Applied<R>>), Or<(With<R>, With<Applied<R>>)>>,
    commands: Commands<'w, 's>,
}

impl<R: Rules> Describer<'_, '_, R> {
    /// Adds a collider description to each entity, at or below `top`, that `is_due` and lacks a collider.
    fn describe_from(&mut self, top: Entity, is_due: impl Fn(Entity) -> bool) {
        for entity in subtree(&self.children, top, |_| true).into_iter().filter(|&entity| is_due(entity)) {
            if let Some(shape) = self.shape_for(entity) {
                self.commands.entity(entity).try_insert_if_new(R::Description::from_mesh(shape));
            }
        }
    }

    /// The shape that the nearest rules give an entity, if it needs a collider.
    fn shape_for(&self, entity: Entity) -> Option<MeshShape> {
        // A description on a glTF node stands for the meshes on its children.
        let stands_for_children = |parent| {
            self.descriptions.get(parent).is_ok_and(|it| it.mesh_shape().is_none() || !self.looks.contains(parent))
        };
        let is_covered = self.parents.get(entity).is_ok_and(|link| stands_for_children(link.parent()));
        if self.looks.get(entity).unwrap_or(true) || self.descriptions.contains(entity) || is_covered {
            return None;
        }
        let lineage = || [entity].into_iter().chain(self.parents.iter_ancestors(entity)).take(MAX_DEPTH);
        let (depth, (pending, applied)) =
            lineage().enumerate().find_map(|(depth, above)| Some((depth, self.roots.get(above).ok()?)))?;
        let rules = pending.or(applied.map(|applied| &applied.rules))?;
        rules.shape(lineage().take(depth + 1).flat_map(|above| self.names.get(above)))
    }
}

#[derive(SystemParam)]
struct Scenes<'w, 's, R: Rules> {
    roots: Query<'w, 's, (Entity, &'static R, Option<&'static WorldInstance>, Has<WorldAssetRoot>)>,
    spawner: Option<Res<'w, WorldInstanceSpawner>>,
}

impl<R: Rules> Scenes<'_, '_, R> {
    /// The entities with rules whose scenes have been spawned.
    fn spawned(&self) -> impl Iterator<Item = (Entity, Applied<R>)> {
        self.roots.iter().filter_map(|(root, rules, instance, is_scene)| {
            let instance = instance.map(|instance| **instance);
            let is_ready =
                instance.zip(self.spawner.as_ref()).is_some_and(|(id, spawner)| spawner.instance_is_ready(id));
            (is_ready || !is_scene).then(|| (root, Applied { rules: rules.clone(), instance }))
        })
    }
}

fn describe_scenes<R: Rules>(scenes: Scenes<R>, mut describer: Describer<R>) {
    scenes.spawned().for_each(|(root, _)| describer.describe_from(root, |_| true));
}

fn describe_latecomers<R: Rules>(
    new: Query<Entity, Or<(Added<MeshOf<R::Description>>, Added<R::Picture>, Changed<ChildOf>)>>,
    made: Query<(), With<Made<ColliderOf<R>>>>,
    mut describer: Describer<R>,
) {
    // An entity whose parent is also new is reached from the parent.
    for entity in &new {
        if !describer.parents.get(entity).is_ok_and(|link| new.contains(link.parent())) {
            // A collider that the game has removed stays away.
            describer.describe_from(entity, |it| !made.contains(it));
        }
    }
}

fn announce<R: Rules>(
    scenes: Scenes<R>,
    children: Query<&Children>,
    described: Query<(&R::Description, Option<&Made<ColliderOf<R>>>), Without<Unfilled>>,
    mut commands: Commands,
) {
    for (root, applied) in scenes.spawned() {
        let mut all = subtree(&children, root, |_| true).into_iter().flat_map(|entity| described.get(entity));
        if all.all(|(it, made)| it.mesh_shape().is_none() || made.is_some_and(|made| !made.is_stand_in)) {
            commands.entity(root).try_insert(applied).try_remove::<R>();
            commands.queue(crate::RefreshPhysics);
            commands.write_message(SceneCollidersReady { entity: root });
            commands.trigger(SceneCollidersReady { entity: root });
        }
    }
}
