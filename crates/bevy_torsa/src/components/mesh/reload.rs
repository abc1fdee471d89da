//! Having a scene's colliders follow a hot reload of the scene or of a mesh.

use std::collections::HashMap;

use bevy::prelude::*;
use bevy::world_serialization::{InstanceId, WorldInstanceReady};

use super::{MeshCollider, MeshShape, read};
use crate::PhysicsProblems;
use crate::debug::problems::Source;

/// The rules that a scene's colliders were made by, for what comes later. A reload spawns the same instance anew, with none.
#[derive(Component)]
pub struct MadeByRules<R: Component> {
    pub rules: R,
    pub instance: Option<InstanceId>,
}

/// A collider that was made from a mesh in a file. One that a user has since replaced is left alone.
#[derive(Component)]
pub struct MadeFromFile<C: MeshCollider> {
    pub collider: C,
    pub shape: MeshShape,
}

pub fn add<R: Component + Clone, C: MeshCollider>(app: &mut App) {
    app.add_systems(PreUpdate, follow_meshes::<C>.run_if(any_with_component::<MadeFromFile<C>>));
    app.add_observer(|event: On<WorldInstanceReady>, roots: Query<&MadeByRules<R>>, mut commands: Commands| {
        if let Some(made) = roots.get(event.entity).ok().filter(|made| made.instance == Some(event.instance_id)) {
            commands.entity(event.entity).try_insert_if_new(made.rules.clone());
        }
    });
}

fn follow_meshes<C: MeshCollider>(
    mut events: If<MessageReader<AssetEvent<Mesh>>>,
    assets: If<Res<Assets<Mesh>>>,
    mut colliders: Query<(Entity, &C::Mesh, &C, &mut MadeFromFile<C>, Option<&Name>)>,
    mut problems: ResMut<PhysicsProblems>,
    mut commands: Commands,
) {
    let modified =
        events.read().filter_map(|event| if let AssetEvent::Modified { id } = *event { Some(id) } else { None });
    let meshes: HashMap<_, _> = modified.filter_map(|id| Some((id, assets.get(id)?))).collect();
    if meshes.is_empty() {
        return;
    }
    let mut remade = HashMap::new();
    for (entity, handle, collider, mut made, name) in &mut colliders {
        let Some(mesh) = meshes.get(&handle.id()).filter(|_| *collider == made.collider) else { continue };
        let shape = made.shape;
        match remade.entry((handle.id(), shape as u8)).or_insert_with(|| C::from_triangles(read(mesh)?, shape)) {
            Ok(collider) => {
                problems.clear(entity, Source::Mesh);
                made.collider = collider.clone();
                commands.entity(entity).try_insert(collider.clone());
            }
            Err(error) => problems.report(entity, Source::Mesh, name, error.clone()),
        }
    }
}
