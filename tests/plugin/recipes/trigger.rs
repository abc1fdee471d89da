use bevy::prelude::*;
use bevy_torsa::prelude::*;

#[derive(Component)]
struct Inside;

fn spawn_trigger(mut commands: Commands) {
    commands
        .spawn((Collider3d::cuboid(2.0, 2.0, 2.0), Sensor))
        .observe(|start: On<CollisionStart3d>, mut commands: Commands| {
            commands.entity(start.other_collider).try_insert(Inside);
        })
        .observe(|end: On<CollisionEnd3d>, mut commands: Commands| {
            commands.entity(end.other_collider).try_remove::<Inside>();
        });
}
