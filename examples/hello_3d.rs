//! A spinning cube falls on a floor.

use bevy::prelude::*;
use bevy_torsa::prelude::*;

fn main() {
    App::new().add_plugins((DefaultPlugins, Physics3dPlugin::default())).add_systems(Startup, setup).run();
}

fn setup(mut commands: Commands, mut meshes: ResMut<Assets<Mesh>>, mut materials: ResMut<Assets<StandardMaterial>>) {
    commands.spawn((Camera3d::default(), Transform::from_xyz(-3.0, 4.0, 9.0).looking_at(Vec3::Y, Vec3::Y)));
    commands.spawn((DirectionalLight::default(), Transform::from_xyz(1.0, 3.0, 2.0).looking_at(Vec3::ZERO, Vec3::Y)));

    let (floor, cube) = (Cylinder::new(4.0, 0.2), Cuboid::from_length(1.0));
    commands.spawn((
        RigidBody3d::Static,
        Collider3d::from(floor),
        Mesh3d(meshes.add(floor)),
        MeshMaterial3d(materials.add(Color::srgb(0.3, 0.35, 0.4))),
    ));
    commands.spawn((
        RigidBody3d::Dynamic,
        Collider3d::from(cube),
        AngularVelocity3d(Vec3::new(2.5, 3.5, 1.5)),
        Transform::from_xyz(0.0, 4.0, 0.0),
        Mesh3d(meshes.add(cube)),
        MeshMaterial3d(materials.add(Color::srgb(0.9, 0.5, 0.2))),
    ));
}
