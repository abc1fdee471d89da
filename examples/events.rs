//! A ball falls through a sensor and bounces on a floor. This example has no window, and prints the events.

use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_torsa::prelude::*;

fn main() {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, Physics2dPlugin::default()))
        .insert_resource(TimeUpdateStrategy::FixedTimesteps(1))
        .add_systems(Startup, setup)
        .add_systems(Update, print_impacts);
    (0..160).for_each(|_| app.update());
}

fn setup(mut commands: Commands) {
    commands.spawn(Collider2d::half_space(Vec2::Y));
    commands.spawn((
        RigidBody2d::Dynamic,
        Collider2d::circle(0.2),
        Restitution::new(0.5),
        Transform::from_xyz(0.0, 5.0, 0.0),
    ));

    // An observer receives the collisions of one entity.
    commands
        .spawn((Collider2d::rectangle(2.0, 1.0), Sensor, Transform::from_xyz(0.0, 3.0, 0.0)))
        .observe(|start: On<CollisionStart2d>| println!("{} entered the gate", start.other_body))
        .observe(|end: On<CollisionEnd2d>| println!("{} left the gate", end.other_body));
}

// A message reader receives the collisions of all entities.
fn print_impacts(mut starts: MessageReader<CollisionStart2d>) {
    for start in starts.read().filter(|start| !start.is_sensor) {
        println!("impact at {:.2}: {:.2} m/s, {:.3} N s", start.point, start.approach_speed, start.impulse);
    }
}
