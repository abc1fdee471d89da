use bevy::prelude::*;
use bevy_torsa::prelude::*;

// A person of 1.6 m is drawn 32 pixels tall.
const PIXELS_PER_METRE: f32 = 20.0;

fn plugin(app: &mut App) {
    app.add_plugins(Physics2dPlugin::default().with_length_unit(PIXELS_PER_METRE));
}

// This crate is a metre wide, so it weighs 1 kg at the default density. It is thrown up at 5 m/s.
fn spawn_crate(mut commands: Commands) {
    commands.spawn((RigidBody2d::Dynamic, Collider2d::rectangle(20.0, 20.0), Velocity2d(Vec2::Y * 100.0)));
}
