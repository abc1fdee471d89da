//! Builds the colliders that are described as `FromMesh`, and keeps them up to date.

use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::system::SystemParam;
use bevy::platform::collections::HashSet;
use bevy::platform::hash::FixedHasher;
use bevy::prelude::*;
use bevy::tasks::futures::check_ready;
use bevy::tasks::{AsyncComputeTaskPool, Task, TaskPool};
use indexmap::IndexMap;
use torsa::InputError;

use super::delivery::{Delivery, Made, MakeColliders, changed_assets, drop_overruled, withdraw};
use super::{MeshCollider, MeshShape, Triangles, read};
use crate::bevy_version::{OnAdd, OnRemove};
use crate::components::collider_shape::{ColliderReady, Description};
use crate::sync::AllowDisabled;
use crate::sync::frame::rotate;

pub(super) type MeshOf<S> = <<S as Description>::Collider as MeshCollider>::Mesh;

/// A filter that excludes sprites, which have a system of their own.
#[cfg(feature = "sprite")]
type NoSprite = Without<Sprite>;
#[cfg(not(feature = "sprite"))]
type NoSprite = ();

pub(in crate::components) fn add<S: Description<Collider: MeshCollider>>(app: &mut App) {
    app.add_message::<ColliderReady>()
        .add_systems(
            PreUpdate,
            (drop_overruled::<S>.before(MakeColliders), follow_meshes::<S>.in_set(MakeColliders))
                .distributive_run_if(any_with_component::<S>),
        )
        .add_observer(|event: OnRemove<(S, MeshOf<S>)>, problems: ResMut<_>| withdraw(event.entity, problems))
        .add_observer(|event: OnAdd<S::Collider>, problems: ResMut<_>| withdraw(event.entity, problems));
}

/// The inputs that a collider is built from. A level has many copies of each object, which share one collider.
#[derive(PartialEq, Eq, Hash)]
struct Recipe {
    shape: MeshShape,
    /// Each mesh, with the bits of its translation, rotation and scale within the collider's entity.
    pieces: Vec<(AssetId<Mesh>, ([u32; 3], [u32; 4], [u32; 3]))>,
}

/// The meshes of a recipe with their transforms, and the entities that are to have its collider.
type Order = (Vec<(AssetId<Mesh>, Transform)>, Vec<Entity>);

/// A collider that another thread is making, with the entities that still want it.
type Job<C> = (Task<Result<C, InputError>>, Vec<Entity>);

#[derive(SystemParam)]
struct Described<'w, 's, S: Description<Collider: MeshCollider>> {
    shapes: Query<'w, 's, (&'static S, Option<&'static Children>), NoSprite>,
    wanted: Query<'w, 's, &'static S, AllowDisabled>,
    colliders: Query<'w, 's, &'static <S as Description>::Collider>,
    edited: Query<'w, 's, Entity, (With<S>, Or<(Changed<S>, Without<Made<<S as Description>::Collider>>)>)>,
    regrouped: Query<'w, 's, Entity, (With<S>, Changed<Children>, Without<MeshOf<S>>)>,
    remeshed: Query<'w, 's, (Entity, Option<&'static ChildOf>), Changed<MeshOf<S>>>,
    meshes: Query<'w, 's, (Entity, &'static MeshOf<S>, Option<&'static ChildOf>)>,
    transforms: Query<'w, 's, &'static Transform>,
}

impl<S: Description<Collider: MeshCollider>> Described<'_, '_, S> {
    /// The entities whose colliders may have to be rebuilt, now that these meshes have changed.
    fn due(&self, changed: &HashSet<AssetId<Mesh>>) -> impl Iterator<Item = Entity> {
        let reloaded = self.meshes.iter().take_while(|_| !changed.is_empty()).filter(|it| changed.contains(&it.1.id()));
        let users = self.remeshed.iter().chain(reloaded.map(|it| (it.0, it.2))).flat_map(|(entity, parent)| {
            [entity].into_iter().chain(parent.map(ChildOf::parent).filter(|&parent| !self.meshes.contains(parent)))
        });
        let mut listed = EntityHashSet::new();
        self.edited.iter().chain(&self.regrouped).chain(users).filter(move |&entity| listed.insert(entity))
    }

    /// The entity's own mesh, or else those of its children.
    fn pieces(&self, entity: Entity) -> Vec<(AssetId<Mesh>, Transform)> {
        if let Ok((_, mesh, _)) = self.meshes.get(entity) {
            return vec![(mesh.id(), Transform::IDENTITY)];
        }
        let children = self.shapes.get(entity).ok().and_then(|it| it.1).into_iter().flatten();
        let piece = |&child| Some((self.meshes.get(child).ok()?.1.id(), *self.transforms.get(child).ok()?));
        children.filter_map(piece).collect()
    }
}

impl Recipe {
    fn new(shape: MeshShape, pieces: &[(AssetId<Mesh>, Transform)]) -> Self {
        let bits = |Transform { translation, rotation, scale }| {
            let [translation, scale] = [translation, scale].map(|vector| vector.to_array().map(f32::to_bits));
            (translation, rotation.to_array().map(f32::to_bits), scale)
        };
        Self { shape, pieces: pieces.iter().map(|&(id, place)| (id, bits(place))).collect() }
    }
}

fn join(pieces: &[(&Mesh, Transform)]) -> Result<Triangles, InputError> {
    if pieces.is_empty() {
        let remedy = "put a mesh on the entity or on its children";
        return Err(InputError::new("collider shape", "is from a mesh, and there is none", remedy));
    }
    let mut all = Triangles::default();
    for (mesh, place) in pieces {
        let (vertices, triangles) = read(mesh)?;
        let first = all.0.len() as u32;
        all.0.extend(vertices.iter().map(|&vertex| place.translation + rotate(place.rotation, place.scale * vertex)));
        all.1.extend(triangles.iter().map(|ids| ids.map(|id| first + id)));
    }
    Ok(all)
}

fn follow_meshes<S: Description<Collider: MeshCollider>>(
    described: Described<S>,
    assets: Option<Res<Assets<Mesh>>>,
    mut events: Option<MessageReader<AssetEvent<Mesh>>>,
    mut jobs: Local<Vec<Job<S::Collider>>>,
    mut delivery: Delivery,
) {
    let mut orders = IndexMap::<_, Order, FixedHasher>::default();
    let (changed, mut reordered) = (changed_assets(&mut events), EntityHashSet::new());
    for entity in described.due(&changed) {
        let Some(shape) = described.shapes.get(entity).ok().and_then(|it| it.0.mesh_shape()) else { continue };
        let pieces = described.pieces(entity);
        // A saved game brings the collider, and may have left out the mesh.
        if pieces.is_empty() && described.colliders.contains(entity) {
            delivery.give_up::<S::Collider>(entity);
            continue;
        }
        reordered.insert(entity);
        orders.entry(Recipe::new(shape, &pieces)).or_insert((pieces, Vec::new())).1.push(entity);
    }
    jobs.retain_mut(|(task, entities)| {
        entities.retain(|it| {
            !reordered.contains(it) && described.wanted.get(*it).is_ok_and(|it| it.mesh_shape().is_some())
        });
        let made = check_ready(task).inspect(|made| entities.iter().for_each(|&it| delivery.deliver(it, made)));
        made.is_none() && !entities.is_empty()
    });
    for (Recipe { shape, .. }, (pieces, entities)) in orders {
        let loaded = pieces.iter().map(|&(id, place)| Ok((delivery.get(id, assets.as_deref())?, place)));
        match loaded.collect::<Result<Vec<_>, _>>().map(|pieces| join(&pieces)) {
            Err(absence) => entities.iter().for_each(|&it| delivery.do_without::<S::Collider>(it, "mesh", &absence)),
            Ok(Ok(triangles))
                if shape == MeshShape::Decomposition
                    && S::Collider::IS_DECOMPOSITION_SLOW
                    && let Ok(hull) = S::Collider::from_triangles(triangles.clone(), MeshShape::Hull) =>
            {
                // A collider that the entity has already, as from a saved game, is a better stand-in than the hull.
                entities.iter().for_each(|&it| delivery.insert(it, described.colliders.get(it).unwrap_or(&hull), true));
                let pool = AsyncComputeTaskPool::get_or_init(TaskPool::default);
                jobs.push((pool.spawn(async move { S::Collider::from_triangles(triangles, shape) }), entities));
            }
            Ok(joined) => {
                let made = joined.and_then(|triangles| S::Collider::from_triangles(triangles, shape));
                entities.iter().for_each(|&entity| delivery.deliver(entity, &made));
            }
        }
    }
}
