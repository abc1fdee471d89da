use bevy::prelude::*;
use bevy_torsa::prelude::*;

fn spawn_rope(mut commands: Commands) {
    let mut above = None;
    for link in 0..20 {
        let top = Vec3::Y * (5.0 - 0.2 * link as f32);
        let place = Transform::from_translation(top - Vec3::Y * 0.1);
        let body = commands.spawn((RigidBody3d::Dynamic, Collider3d::capsule(0.03, 0.14), Mass(0.05), place)).id();
        commands.spawn(Joint3d::ball(above, body).at(top));
        above = Some(body);
    }
}
