//! Ragdolls from a skinned figure.

use bevy::camera::visibility::NoFrustumCulling;
use bevy::prelude::*;
use bevy_torsa::engine::Dim3;
use bevy_torsa::ragdoll::{Ragdoll3d, RagdollMode};

use crate::figure::spawn_figure;
use crate::stage::*;

pub fn figures(world: &mut World) {
    Stage::<Dim3>::new(world, 0.9, 4.0).floor(12.0);
    for (index, mode) in (0u8..).zip([RagdollMode::Animated, RagdollMode::Powered, RagdollMode::Limp]) {
        let place = Transform::from_xyz(1.6 * (f32::from(index) - 1.0), 0.05, 0.0);
        let name = Name::new(format!("{mode:?}"));
        let root = world.spawn((Ragdoll3d::default().with_mode(mode), place, name, Visibility::default(), Prop)).id();
        let paint = world.add_asset(Color::hsl(30.0 + 100.0 * f32::from(index), 0.6, 0.58));
        let mesh = spawn_figure(world, root);
        world.entity_mut(mesh).insert((MeshMaterial3d::<StandardMaterial>(paint), NoFrustumCulling));
    }
}
