//! Boxes and a ball fall on a floor.

use bevy::prelude::*;
use bevy_torsa::prelude::*;

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, Physics2dPlugin::default().with_length_unit(50.0)))
        .insert_resource(PhysicsGizmos::outlines())
        .add_systems(Startup, setup)
        .run();
}

fn setup(mut commands: Commands) {
    commands.spawn(Camera2d);
    commands.spawn((RigidBody2d::Static, Collider2d::rectangle(800.0, 40.0), Transform::from_xyz(0.0, -250.0, 0.0)));
    for level in 0..6 {
        let place = Transform::from_xyz(12.0 * level as f32, 70.0 * level as f32 - 100.0, 0.0);
        commands.spawn((RigidBody2d::Dynamic, Collider2d::rectangle(50.0, 50.0), place));
    }
    let place = Transform::from_xyz(-200.0, 200.0, 0.0);
    commands.spawn((RigidBody2d::Dynamic, Collider2d::circle(30.0), Restitution::new(0.8), place));
}
