use bevy::prelude::*;
use bevy_torsa::prelude::*;

fn fire(commands: &mut Commands, muzzle: Transform) {
    let flight = (Velocity3d(muzzle.forward() * 300.0), Mass(0.01), Bullet);
    commands.spawn((RigidBody3d::Dynamic, Collider3d::sphere(0.01), muzzle, flight)).observe(strike);
}

fn strike(hit: On<CollisionStart3d>, mut commands: Commands) {
    if !hit.is_sensor {
        info!("The bullet hit {} at {}.", hit.other_body, hit.point);
        commands.entity(hit.body).try_despawn();
    }
}
