use bevy::prelude::*;
use bevy_torsa::prelude::*;

fn spawn_door(mut commands: Commands) {
    let leaf = (Collider3d::cuboid(0.9, 2.0, 0.05), Mass(20.0), Transform::from_xyz(0.45, 1.02, 0.0));
    let door = commands.spawn((RigidBody3d::Dynamic, leaf)).id();
    let hinge = Joint3d::hinge(None, door, Vec3::Y).at(Vec3::Y).with_limits(0.0, 1.6);
    commands.spawn(hinge.with_spring(JointSpring::new(0.5, 1.0)));
}
