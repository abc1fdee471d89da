//! Giving an entity the collider that was made from its mesh or its sprite.

use bevy::ecs::system::{SystemChangeTick, SystemParam};
use bevy::platform::collections::HashSet;
use bevy::prelude::*;
use torsa::InputError;

use super::MeshCollider;
use crate::PhysicsProblems;
use crate::components::collider_shape::{ColliderReady, Description};
use crate::debug::problems::Source;

/// The systems that make colliders from meshes and sprites.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MakeColliders;

/// The collider that has been built for an entity. An entity without this is waiting for its mesh or its image.
#[derive(Component)]
pub struct Made<C: MeshCollider> {
    collider: Option<C>,
    /// Whether the collider is only a placeholder for a decomposition that is in progress.
    pub is_stand_in: bool,
}

/// Takes the description from each entity whose collider the game has replaced or removed, so that neither a change of the
/// mesh nor a saved game brings the old collider back.
pub fn drop_overruled<S: Description<Collider: MeshCollider>>(
    mut edited: Query<
        (Entity, Ref<S>, &mut Made<S::Collider>, Option<&S::Collider>),
        Or<(Changed<S::Collider>, Without<S::Collider>)>,
    >,
    ticks: SystemChangeTick,
    mut commands: Commands,
) {
    for (entity, description, mut made, present) in &mut edited {
        let is_overruled = made.collider.is_some() && made.collider.as_ref() != present;
        let is_old = !description.last_changed().is_newer_than(made.last_changed(), ticks.this_run());
        if is_overruled && is_old {
            *made = Made { collider: None, is_stand_in: false };
            commands.entity(entity).try_remove::<S>();
        }
    }
}

/// Marks an entity whose mesh or image has failed to load, or has yet to be made by the game. A scene is ready without it.
#[derive(Component)]
pub struct Unfilled;

/// The reason that an asset is not available.
pub enum Absence {
    Loading,
    /// The game has a handle for the asset, and may fill it at any time.
    Reserved,
    Failed,
}

#[derive(SystemParam)]
pub struct Delivery<'w, 's> {
    server: Option<Res<'w, AssetServer>>,
    names: Query<'w, 's, &'static Name>,
    problems: ResMut<'w, PhysicsProblems>,
    commands: Commands<'w, 's>,
}

impl Delivery<'_, '_> {
    pub fn get<'a, A: Asset>(&self, id: AssetId<A>, assets: Option<&'a Assets<A>>) -> Result<&'a A, Absence> {
        assets.ok_or(Absence::Loading)?.get(id).ok_or_else(|| {
            match self.server.as_ref().and_then(|server| server.get_load_state(id)) {
                Some(state) if state.is_failed() => Absence::Failed,
                Some(_) => Absence::Loading,
                None if matches!(id, AssetId::Uuid { .. }) => Absence::Failed,
                None => Absence::Reserved,
            }
        })
    }

    pub fn deliver<C: MeshCollider>(&mut self, entity: Entity, made: &Result<C, InputError>) {
        match made {
            Ok(collider) => {
                self.problems.clear(entity, Source::Mesh);
                self.insert(entity, collider, false);
                self.commands.write_message(ColliderReady { entity });
                self.commands.trigger(ColliderReady { entity });
            }
            Err(error) => {
                self.problems.report(entity, Source::Mesh, self.names.get(entity).ok(), error.clone());
                self.give_up::<C>(entity);
            }
        }
    }

    pub fn insert<C: MeshCollider>(&mut self, entity: Entity, collider: &C, is_stand_in: bool) {
        let made = Made { collider: Some(collider.clone()), is_stand_in };
        self.commands.entity(entity).try_insert((collider.clone(), made)).try_remove::<Unfilled>();
    }

    /// Records that no collider is pending for the entity. Any collider that it has stays.
    pub fn give_up<C: MeshCollider>(&mut self, entity: Entity) {
        let mut entity = self.commands.entity(entity);
        let mut made = entity.entry::<Made<C>>();
        made.and_modify(|mut made| made.is_stand_in = false).or_try_insert(Made { collider: None, is_stand_in: false });
    }

    /// Makes the entity wait for the asset that `field` names, or reports that the asset failed to load.
    pub fn do_without<C: MeshCollider>(&mut self, entity: Entity, field: &'static str, absence: &Absence) {
        if let Absence::Failed = absence {
            let error = InputError::new(field, "is not there", "see why it failed to load");
            self.problems.report(entity, Source::Mesh, self.names.get(entity).ok(), error);
        }
        // An entity that has nothing made is tried again in each frame.
        let is_unfilled = !matches!(absence, Absence::Loading);
        self.commands.entity(entity).try_remove::<Made<C>>().try_insert_if_new_and(Unfilled, || is_unfilled);
    }
}

pub fn withdraw(entity: Entity, mut problems: ResMut<PhysicsProblems>) {
    problems.bypass_change_detection().clear(entity, Source::Mesh);
}

/// The assets that have changed. Bevy tells of a new asset a frame after its collider has been made.
pub fn changed_assets<A: Asset>(events: &mut Option<MessageReader<AssetEvent<A>>>) -> HashSet<AssetId<A>> {
    let changed = events.iter_mut().flat_map(|events| events.read()).filter_map(|event| match *event {
        AssetEvent::Modified { id } => Some(id),
        _ => None,
    });
    changed.collect()
}
