//! Colliders for all the meshes and sprites of a scene, once it has loaded.

use std::collections::HashMap;
use std::marker::PhantomData;

use bevy::asset::UntypedAssetId;
use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::reflect::GetTypeRegistration;
use bevy::world_serialization::{WorldInstance, WorldInstanceSpawner};
use torsa::InputError;

use super::reload::{self, MadeByRules, MadeFromFile};
use super::{MeshCollider, MeshShape, read, withdraw};
use crate::PhysicsProblems;
use crate::bevy_version::{OnAdd, OnInsert, OnRemove};
use crate::debug::problems::Source;
use crate::sync::MAX_DEPTH;

/// What the components of the plane and of space have in common.
trait Rules: Component + Clone + GetTypeRegistration {
    type Collider: MeshCollider;
    type Description: Component;
    #[cfg(feature = "sprite")]
    const AXES: usize;

    /// For what has these names, from its own outward.
    fn shape<'a>(&self, names: impl Iterator<Item = &'a Name>) -> Option<MeshShape>;
}

type MeshOf<R> = <<R as Rules>::Collider as MeshCollider>::Mesh;

macro_rules! scene_colliders {
    ($(#[$doc:meta])* $name:ident: $axes:literal, $collider:ident, $description:ident, $default:ident) => {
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
        }

        impl Rules for $name {
            type Collider = crate::$collider;
            type Description = crate::collision::$description;
            #[cfg(feature = "sprite")]
            const AXES: usize = $axes;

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
    /// Gives a collider to each `Mesh2d` on or below this entity, and with the `sprite` feature to each `Sprite`, as soon as
    /// they have loaded. By default they are solid. It then sends [`SceneCollidersReady`] and removes itself. What is put below
    /// the entity later gets a collider too. What already has one keeps it.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_torsa::prelude::*;
    /// fn spawn_ring(mut commands: Commands, mut meshes: ResMut<Assets<Mesh>>) {
    ///     commands.spawn((RigidBody2d::Dynamic, Mesh2d(meshes.add(Annulus::new(0.8, 1.0))), SceneColliders2d::default()));
    /// }
    /// ```
    SceneColliders2d: 2, Collider2d, ColliderShape2d, Decomposition
}

#[cfg(feature = "3d")]
scene_colliders! {
    /// Gives a collider to each mesh on or below this entity, as soon as its scene and its meshes have loaded.
    /// It then sends [`SceneCollidersReady`] and removes itself. A mesh that is put below the entity later gets a collider too.
    /// One that already has a collider keeps it.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_torsa::prelude::*;
    /// fn load(mut commands: Commands, assets: Res<AssetServer>) {
    ///     let colliders = SceneColliders3d::default().named("Crate", MeshShape::Hull).named("Grass", None);
    ///     commands.spawn((WorldAssetRoot(assets.load("level.gltf#Scene0")), colliders));
    /// }
    /// ```
    SceneColliders3d: 3, Collider3d, ColliderShape3d, Surface
}

/// What is under a `SceneColliders2d` or a `SceneColliders3d` has its colliders, and queries see them.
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
        #[cfg(feature = "sprite")]
        app.add_observer(|event: OnRemove<Sprite>, problems: ResMut<_>| withdraw(event.entity, problems))
            .add_observer(note_new_looks::<SceneColliders2d, Sprite>);
    }
    #[cfg(feature = "3d")]
    if axes == 3 {
        add::<SceneColliders3d>(app);
    }
}

fn add<R: Rules>(app: &mut App) {
    reload::add::<R, R::Collider>(app);
    let has_latecomers = |latecomers: Res<Latecomers<R>>| !(latecomers.new.is_empty() && latecomers.waiting.is_empty());
    app.register_type::<R>()
        .add_message::<SceneCollidersReady>()
        .insert_resource(Latecomers::<R> { new: Vec::new(), waiting: Vec::new(), rules: PhantomData })
        .add_systems(
            PreUpdate,
            (build::<R>.run_if(any_with_component::<R>), follow_up::<R>.run_if(has_latecomers)).chain(),
        )
        .add_observer(note_new_looks::<R, MeshOf<R>>)
        .add_observer(note_new_child::<R>)
        .add_observer(|event: OnAdd<R::Collider>, problems: ResMut<_>| withdraw(event.entity, problems))
        .add_observer(|event: OnRemove<MeshOf<R>>, problems: ResMut<_>| withdraw(event.entity, problems));
}

/// What colliders are made from.
#[derive(SystemParam)]
struct Looks<'w, 's, R: Rules> {
    server: Option<Res<'w, AssetServer>>,
    bare_meshes: Query<'w, 's, &'static MeshOf<R>, Without<<R as Rules>::Collider>>,
    meshes: Option<Res<'w, Assets<Mesh>>>,
    #[cfg(feature = "sprite")]
    bare_sprites: Query<'w, 's, (&'static Sprite, &'static bevy::sprite::Anchor), Without<crate::Collider2d>>,
    #[cfg(feature = "sprite")]
    pictures: (Option<Res<'w, Assets<Image>>>, Option<Res<'w, Assets<TextureAtlasLayout>>>),
}

/// The colliders that have been made so far, since a level has many copies of each thing.
struct Made<R: Rules> {
    of_meshes: HashMap<(AssetId<Mesh>, u8), Result<R::Collider, InputError>>,
    /// By image, shape and the rest of what a sprite shows, as text, since floats are no keys.
    #[cfg(feature = "sprite")]
    of_sprites: HashMap<(AssetId<Image>, u8, String), Result<crate::Collider2d, InputError>>,
}

impl<R: Rules> Made<R> {
    fn new() -> Self {
        Self {
            of_meshes: HashMap::new(),
            #[cfg(feature = "sprite")]
            of_sprites: HashMap::new(),
        }
    }
}

impl<R: Rules> Looks<'_, '_, R> {
    /// Whether it has no collider, and a mesh that the game has yet to make. One from a file is loading, or has failed to.
    fn has_reserved_mesh(&self, entity: Entity) -> bool {
        let is_there = |mesh: &Handle<Mesh>| self.meshes.as_ref().is_some_and(|all| all.contains(mesh));
        self.bare_meshes.get(entity).is_ok_and(|mesh| mesh.path().is_none() && !is_there(mesh))
    }

    fn is_awaited<A: Asset>(&self, handle: &Handle<A>, assets: Option<&Assets<A>>) -> bool {
        let is_loading = |server: &Res<AssetServer>| server.load_state(UntypedAssetId::from(handle)).is_loading();
        assets.is_none_or(|assets| !assets.contains(handle) && self.server.as_ref().is_some_and(is_loading))
    }

    fn is_loading(&self, entity: Entity) -> bool {
        #[cfg(feature = "sprite")]
        if R::AXES == 2
            && let Ok((sprite, _)) = self.bare_sprites.get(entity)
        {
            let awaits_layout = |atlas: &TextureAtlas| self.is_awaited(&atlas.layout, self.pictures.1.as_deref());
            return self.is_awaited(&sprite.image, self.pictures.0.as_deref())
                || sprite.texture_atlas.as_ref().is_some_and(awaits_layout);
        }
        self.bare_meshes.get(entity).is_ok_and(|mesh| self.is_awaited(mesh, self.meshes.as_deref()))
    }

    fn give_collider(
        &self,
        mut entity: EntityCommands,
        shape: MeshShape,
        made: &mut Made<R>,
    ) -> Result<(), InputError> {
        #[cfg(feature = "sprite")]
        if R::AXES == 2
            && let Ok((sprite, &anchor)) = self.bare_sprites.get(entity.id())
        {
            let (images, layouts) = &self.pictures;
            let image = images.as_ref().and_then(|images| images.get(&sprite.image));
            let image =
                image.ok_or_else(|| InputError::new("sprite", "has no image", "see why that failed to load"))?;
            let layout = sprite.texture_atlas.as_ref().and_then(|atlas| layouts.as_ref()?.get(&atlas.layout));
            let Sprite { texture_atlas, flip_x, flip_y, custom_size, rect, image_mode, .. } = sprite;
            let shown = format!("{:?}", (texture_atlas, flip_x, flip_y, custom_size, rect, image_mode, anchor));
            let make = || crate::Collider2d::from_sprite(sprite, anchor, image, layout, shape);
            entity.try_insert(
                made.of_sprites.entry((sprite.image.id(), shape as u8, shown)).or_insert_with(make).clone()?,
            );
            return Ok(());
        }
        if let Ok(handle) = self.bare_meshes.get(entity.id()) {
            let mesh = self.meshes.as_ref().and_then(|meshes| meshes.get(&**handle));
            let mesh = mesh.ok_or_else(|| InputError::new("mesh", "is not there", "see why it failed to load"))?;
            let make = || R::Collider::from_triangles(read(mesh)?, shape);
            let collider = made.of_meshes.entry((handle.id(), shape as u8)).or_insert_with(make).clone()?;
            if handle.path().is_some() {
                entity.try_insert(MadeFromFile { collider: collider.clone(), shape });
            }
            entity.try_insert(collider);
        }
        Ok(())
    }
}

/// What may still need a collider, below an entity whose colliders have been made.
#[derive(Resource)]
struct Latecomers<R: Rules> {
    /// Each with what is below it.
    new: Vec<Entity>,
    /// Their meshes or images have yet to arrive.
    waiting: Vec<Entity>,
    rules: PhantomData<R>,
}

/// On an entity that rules have been applied to, so that a collider which the game then removes stays away.
#[derive(Component)]
struct Seen;

#[derive(SystemParam)]
struct Arrivals<'w, 's, R: Rules> {
    roots: Query<'w, 's, (), With<MadeByRules<R>>>,
    parents: Query<'w, 's, &'static ChildOf>,
    latecomers: ResMut<'w, Latecomers<R>>,
}

impl<R: Rules> Arrivals<'_, '_, R> {
    fn note(&mut self, entity: Entity) {
        if lineage(&self.parents, entity).any(|above| self.roots.contains(above)) {
            self.latecomers.new.push(entity);
        }
    }
}

fn note_new_looks<R: Rules, C: Component>(event: OnAdd<C>, mut arrivals: Arrivals<R>) {
    arrivals.note(event.entity);
}

fn note_new_child<R: Rules>(event: OnInsert<ChildOf>, unseen: Query<(), Without<Seen>>, mut arrivals: Arrivals<R>) {
    if unseen.contains(event.entity) {
        arrivals.note(event.entity);
    }
}

/// An entity, and then its ancestors.
fn lineage<'a>(parents: &'a Query<&ChildOf>, entity: Entity) -> impl Iterator<Item = Entity> + 'a {
    std::iter::successors(Some(entity), |&entity| parents.get(entity).ok().map(ChildOf::parent)).take(MAX_DEPTH)
}

#[derive(SystemParam)]
struct Builder<'w, 's, R: Rules> {
    parents: Query<'w, 's, &'static ChildOf>,
    names: Query<'w, 's, &'static Name>,
    looks: Looks<'w, 's, R>,
    described: Query<'w, 's, (), With<<R as Rules>::Description>>,
    latecomers: ResMut<'w, Latecomers<R>>,
    problems: ResMut<'w, PhysicsProblems>,
    commands: Commands<'w, 's>,
}

impl<R: Rules> Builder<'_, '_, R> {
    /// Gives an entity the collider that the rules of its `root` call for, or has it wait for its mesh.
    fn apply(&mut self, entity: Entity, (root, rules): (Entity, &R), made: &mut Made<R>) {
        self.commands.entity(entity).try_insert_if_new(Seen);
        let lineage = || lineage(&self.parents, entity);
        let within = lineage().position(|ancestor| ancestor == root).map_or(0, |depth| depth + 1);
        let shape = rules.shape(lineage().take(within).flat_map(|entity| self.names.get(entity)));
        // A description on a glTF node stands for the meshes on its children.
        let Some(shape) = shape.filter(|_| !lineage().take(2).any(|it| self.described.contains(it))) else { return };
        if self.looks.is_loading(entity) || self.looks.has_reserved_mesh(entity) {
            self.latecomers.waiting.push(entity);
        } else if let Err(error) = self.looks.give_collider(self.commands.entity(entity), shape, made) {
            self.problems.report(entity, Source::Mesh, self.names.get(entity).ok(), error);
        }
    }
}

fn build<R: Rules>(
    roots: Query<(Entity, &R, Option<&WorldInstance>, Has<WorldAssetRoot>)>,
    children: Query<&Children>,
    spawner: Option<Res<WorldInstanceSpawner>>,
    mut builder: Builder<R>,
) {
    let mut made = Made::new();
    for (root, rules, instance, is_scene) in &roots {
        let is_spawned = !is_scene
            || instance.zip(spawner.as_ref()).is_some_and(|(instance, spawner)| spawner.instance_is_ready(**instance));
        let members = || children.iter_descendants(root).chain([root]);
        if !is_spawned || members().any(|entity| builder.looks.is_loading(entity)) {
            continue;
        }
        members().for_each(|entity| builder.apply(entity, (root, rules), &mut made));
        let commands = &mut builder.commands;
        let made_by = MadeByRules { rules: rules.clone(), instance: instance.map(|instance| **instance) };
        commands.entity(root).try_insert(made_by).try_remove::<R>();
        commands.queue(crate::RefreshPhysics);
        commands.write_message(SceneCollidersReady { entity: root });
        commands.trigger(SceneCollidersReady { entity: root });
    }
}

fn follow_up<R: Rules>(
    roots: Query<(Option<&MadeByRules<R>>, Has<R>), Or<(With<MadeByRules<R>>, With<R>)>>,
    (children, unseen): (Query<&Children>, Query<(), Without<Seen>>),
    mut builder: Builder<R>,
) {
    let (mut made, Latecomers { new, waiting, .. }) = (Made::new(), &mut *builder.latecomers);
    let mut due = std::mem::take(waiting);
    for entity in new.drain(..) {
        due.push(entity);
        due.extend(children.iter_descendants(entity).filter(|&below| unseen.contains(below)));
    }
    let mut listed = EntityHashSet::new();
    for entity in due.into_iter().filter(|&entity| listed.insert(entity)) {
        // The nearest rules count. Those that have yet to be applied will see to it themselves.
        let nearest = lineage(&builder.parents, entity).find_map(|root| Some((root, roots.get(root).ok()?)));
        if let Some((root, (Some(made_by), false))) = nearest {
            builder.apply(entity, (root, &made_by.rules), &mut made);
        }
    }
}
