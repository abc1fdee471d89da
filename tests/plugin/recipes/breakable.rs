use bevy::prelude::*;
use bevy_torsa::prelude::*;

fn spawn_crate(mut commands: Commands) {
    commands
        .spawn((RigidBody3d::Dynamic, Collider3d::cuboid(1.0, 1.0, 1.0), Mass(10.0), ImpactThreshold(50.0)))
        .observe(|impact: On<Impact3d>, mut commands: Commands| commands.run_system_cached_with(shatter, impact.body));
}

// This system is queued, so a second impact in the same step finds the crate gone.
fn shatter(In(body): In<Entity>, bodies: Query<(&Transform, &Velocity3d)>, mut commands: Commands) {
    let Ok((&place, &velocity)) = bodies.get(body) else { return };
    commands.entity(body).despawn();
    for x in [-0.25, 0.25] {
        let half = (Collider3d::cuboid(0.5, 1.0, 1.0), Mass(5.0), place * Transform::from_xyz(x, 0.0, 0.0));
        commands.spawn((RigidBody3d::Dynamic, half, velocity));
    }
}
