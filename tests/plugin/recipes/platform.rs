use bevy::prelude::*;
use bevy_torsa::prelude::*;

#[derive(Component, Default)]
struct Platform {
    age: f32,
}

fn plugin(app: &mut App) {
    app.add_systems(FixedUpdate, move_platforms.in_set(PhysicsSystems::Forces));
}

fn platform(place: Transform) -> impl Bundle {
    (Platform::default(), RigidBody3d::Kinematic, Collider3d::cuboid(3.0, 0.2, 3.0), TargetPose3d::default(), place)
}

fn move_platforms(time: Res<PhysicsTime>, mut platforms: Query<(&mut Platform, &mut TargetPose3d)>) {
    for (mut platform, mut target) in &mut platforms {
        platform.age += time.delta_secs();
        target.translation.x += 2.0 * platform.age.sin() * time.delta_secs();
    }
}
