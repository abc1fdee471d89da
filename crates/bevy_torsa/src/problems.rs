//! Input that physics has refused.

use std::collections::BTreeMap;

use bevy::prelude::*;
use torsa::InputError;

/// The entities whose physics is refused, each with the field and the remedy. They sit out until they are mended.
///
/// Each problem is also logged, once. Bad settings are listed under `Entity::PLACEHOLDER`, and the old ones stay.
#[derive(Resource, Debug, Default)]
pub struct PhysicsProblems {
    /// With the dimension that found it.
    entries: BTreeMap<(Entity, usize), InputError>,
}

impl PhysicsProblems {
    /// What is wrong with an entity, if anything.
    pub fn get(&self, entity: Entity) -> Option<&InputError> {
        self.entries.range((entity, 0)..=(entity, usize::MAX)).next().map(|entry| entry.1)
    }

    /// Every problem.
    pub fn iter(&self) -> impl Iterator<Item = (Entity, &InputError)> {
        self.entries.iter().map(|(key, error)| (key.0, error))
    }

    /// Whether all is well.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub(crate) fn report(&mut self, key: (Entity, usize), name: Option<&Name>, error: InputError) {
        if self.entries.get(&key).is_none_or(|known| (known.field, known.remedy) != (error.field, error.remedy)) {
            match (key.0, name) {
                (entity, _) if entity == Entity::PLACEHOLDER => error!("physics settings: {error}"),
                (entity, Some(name)) => error!("physics of {name:?} ({entity}): {error}"),
                (entity, None) => error!("physics of entity {entity}: {error}"),
            }
        }
        self.entries.insert(key, error);
    }

    pub(crate) fn clear(&mut self, key: (Entity, usize)) {
        self.entries.remove(&key);
    }

    pub(crate) fn of_dimension(&self, axes: usize) -> Vec<(Entity, InputError)> {
        self.entries.iter().filter(|entry| entry.0.1 == axes).map(|(key, error)| (key.0, error.clone())).collect()
    }

    pub(crate) fn replace_dimension(&mut self, axes: usize, problems: impl Iterator<Item = (Entity, InputError)>) {
        self.entries.retain(|key, _| key.1 != axes);
        self.entries.extend(problems.map(|(entity, error)| ((entity, axes), error)));
    }
}
