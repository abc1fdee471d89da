//! The collision systems of glTF files, as layers.

use std::sync::{Arc, Mutex, PoisonError};

use bevy::prelude::*;

/// Gives each collision system that glTF files name a layer, from the last one down. The first layer is never given.
///
/// ```
/// use bevy::prelude::*;
/// use bevy_torsa::gltf::GltfLayers;
/// use bevy_torsa::prelude::*;
///
/// fn spawn_hero(layers: Res<GltfLayers>, mut commands: Commands) {
///     let own = layers.layer("character").unwrap_or(1);
///     commands.spawn((Character3d::default(), Collider3d::capsule(0.4, 1.0), CollisionLayers::new(own, u32::MAX)));
/// }
/// ```
#[derive(Resource, Clone, Debug, Default)]
pub struct GltfLayers(Arc<Mutex<Vec<String>>>);

impl GltfLayers {
    /// The mask of this system's layer, which is assigned on first use. Returns `None` once 31 other systems have
    /// layers.
    pub fn layer(&self, system: &str) -> Option<u32> {
        let mut names = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let place = names.iter().position(|name| name == system).unwrap_or(names.len());
        let mask = (1u32 << 31).checked_shr(place as u32).filter(|&mask| mask > 1)?;
        if place == names.len() {
            names.push(system.to_owned());
        }
        Some(mask)
    }
}
