//! One component gives a glTF level its colliders. Balls are dropped on it once they are ready.

use bevy::prelude::*;
use bevy_torsa::prelude::*;

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, Physics3dPlugin::default()))
        .insert_resource(PhysicsGizmos::outlines())
        .add_systems(Startup, setup)
        .run();
}

fn setup(mut commands: Commands, assets: Res<AssetServer>) {
    commands.spawn((Camera3d::default(), Transform::from_xyz(0.0, 17.0, 22.0).looking_at(Vec3::ZERO, Vec3::Y)));
    commands.spawn((DirectionalLight::default(), Transform::from_xyz(1.0, 3.0, 2.0).looking_at(Vec3::ZERO, Vec3::Y)));

    let colliders = SceneColliders3d::new(MeshShape::Surface)
        .named("Ramp", MeshShape::Hull)
        .named("Bench", MeshShape::Decomposition)
        .named("Carpet", None);
    commands.spawn((WorldAssetRoot(assets.load("level.gltf#Scene0")), colliders)).observe(drop_balls);
}

fn drop_balls(_: On<SceneCollidersReady>, mut commands: Commands) {
    for i in 0..100 {
        let place = Transform::from_xyz((i % 10) as f32 * 2.0 - 9.0, 6.0, (i / 10) as f32 * 2.0 - 9.0);
        commands.spawn((RigidBody3d::Dynamic, Collider3d::sphere(0.3), Restitution::new(0.4), place));
    }
}
