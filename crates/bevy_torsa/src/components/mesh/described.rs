//! Making the colliders that are described as "from my mesh", and keeping them current.

use std::collections::{HashMap, HashSet};

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::tasks::futures::check_ready;
use bevy::tasks::{AsyncComputeTaskPool, Task, TaskPool};
use torsa::InputError;

use super::{MeshCollider, MeshShape, Triangles, read, withdraw};
use crate::PhysicsProblems;
use crate::bevy_version::OnRemove;
use crate::components::collider_shape::{ColliderReady, Description};
use crate::debug::problems::Source;
use crate::sync::frame::rotate;

pub(in crate::components) fn add<S: Description<Collider: MeshCollider>>(app: &mut App) {
    app.add_message::<ColliderReady>().add_systems(PreUpdate, follow_meshes::<S>.run_if(any_with_component::<S>));
    app.add_observer(|event: OnRemove<S>, problems: ResMut<_>| withdraw(event.entity, problems));
}

/// Meshes, each at its place within the collider's entity.
type Pieces = Vec<(AssetId<Mesh>, Transform)>;

/// The entities that are to have one and the same collider. A level has many copies of each thing.
struct Order {
    pieces: Pieces,
    shape: MeshShape,
    entities: Vec<Entity>,
}

/// A collider that another thread is making, with the entities that still want it.
type Job<C> = (Task<Result<C, InputError>>, Vec<Entity>);

#[derive(SystemParam)]
struct Described<'w, 's, S: Description<Collider: MeshCollider>> {
    shapes: Query<'w, 's, (Entity, Ref<'static, S>, Option<Ref<'static, Children>>)>,
    meshes: Query<'w, 's, Ref<'static, <<S as Description>::Collider as MeshCollider>::Mesh>>,
    transforms: Query<'w, 's, &'static Transform>,
}

impl<S: Description<Collider: MeshCollider>> Described<'_, '_, S> {
    /// Its own mesh, or else those of its children.
    fn owners<'a>(&'a self, entity: Entity, children: Option<&'a Children>) -> impl Iterator<Item = Entity> {
        let children = children.filter(|_| !self.meshes.contains(entity));
        [entity].into_iter().chain(children.into_iter().flatten().copied())
    }

    /// What is to be made again, now that these meshes have arrived or changed.
    fn orders(&self, changed: &HashSet<AssetId<Mesh>>) -> Vec<Order> {
        let (mut orders, mut places) = (Vec::<Order>::new(), HashMap::new());
        for (entity, description, children) in &self.shapes {
            let Some(shape) = description.mesh_shape() else { continue };
            let owners = || self.owners(entity, children.as_deref());
            let has_new_children = !self.meshes.contains(entity) && children.as_ref().is_some_and(Ref::is_changed);
            let has_new_mesh = || {
                owners()
                    .flat_map(|owner| self.meshes.get(owner))
                    .any(|mesh| mesh.is_changed() || changed.contains(&mesh.id()))
            };
            if !(description.is_changed() || has_new_children || has_new_mesh()) {
                continue;
            }
            let piece = |owner| {
                let place = self.transforms.get(owner).ok().filter(|_| owner != entity);
                Some((self.meshes.get(owner).ok()?.id(), place.copied().unwrap_or_default()))
            };
            let pieces: Pieces = owners().filter_map(piece).collect();
            // As text, since floats are no keys.
            let place = *places.entry(format!("{shape:?} {pieces:?}")).or_insert(orders.len());
            if place == orders.len() {
                orders.push(Order { pieces, shape, entities: Vec::new() });
            }
            orders[place].entities.push(entity);
        }
        orders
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

#[derive(SystemParam)]
struct Delivery<'w, 's> {
    names: Query<'w, 's, &'static Name>,
    problems: ResMut<'w, PhysicsProblems>,
    commands: Commands<'w, 's>,
}

impl Delivery<'_, '_> {
    fn deliver<C: MeshCollider>(&mut self, entities: &[Entity], made: &Result<C, InputError>) {
        for &entity in entities {
            match made {
                Ok(collider) => {
                    self.problems.clear(entity, Source::Mesh);
                    self.commands.entity(entity).try_insert(collider.clone());
                    self.commands.write_message(ColliderReady { entity });
                    self.commands.trigger(ColliderReady { entity });
                }
                Err(error) => self.problems.report(entity, Source::Mesh, self.names.get(entity).ok(), error.clone()),
            }
        }
    }
}

fn follow_meshes<S: Description<Collider: MeshCollider>>(
    described: Described<S>,
    assets: Option<Res<Assets<Mesh>>>,
    mut events: Option<MessageReader<AssetEvent<Mesh>>>,
    mut jobs: Local<Vec<Job<S::Collider>>>,
    mut delivery: Delivery,
) {
    let changed = events.iter_mut().flat_map(|events| events.read()).filter_map(|event| match *event {
        AssetEvent::Added { id } | AssetEvent::Modified { id } => Some(id),
        _ => None,
    });
    let orders = described.orders(&changed.collect());

    let reordered: HashSet<Entity> = orders.iter().flat_map(|order| &order.entities).copied().collect();
    let still_waits = |entity: &Entity| {
        !reordered.contains(entity) && described.shapes.get(*entity).is_ok_and(|it| it.1.mesh_shape().is_some())
    };
    jobs.retain_mut(|(task, entities)| {
        entities.retain(still_waits);
        let made = check_ready(task).inspect(|made| delivery.deliver(entities, made));
        made.is_none() && !entities.is_empty()
    });

    for Order { pieces, shape, entities } in orders {
        // A mesh that has yet to load is ordered again when it arrives.
        let loaded = pieces.iter().map(|&(id, place)| Some((assets.as_ref()?.get(id)?, place)));
        let Some(pieces) = loaded.collect::<Option<Vec<_>>>() else { continue };
        match join(&pieces) {
            Ok(triangles) if shape == MeshShape::Decomposition && S::Collider::IS_DECOMPOSITION_SLOW => {
                if let Ok(hull) = S::Collider::from_triangles(triangles.clone(), MeshShape::Hull) {
                    entities.iter().for_each(|&entity| _ = delivery.commands.entity(entity).try_insert(hull.clone()));
                }
                let pool = AsyncComputeTaskPool::get_or_init(TaskPool::default);
                jobs.push((pool.spawn(async move { S::Collider::from_triangles(triangles, shape) }), entities));
            }
            joined => delivery.deliver(&entities, &joined.and_then(|it| S::Collider::from_triangles(it, shape))),
        }
    }
}
