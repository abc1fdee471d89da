use bevy::prelude::*;
use bevy_torsa::prelude::*;

#[derive(Component)]
struct Held;

fn plugin(app: &mut App) {
    app.add_systems(FixedUpdate, carry.in_set(PhysicsSystems::Forces));
}

// Run this when the player presses the key.
fn grab(
    physics: Physics3d,
    (eye, player): (Single<&Transform, With<Camera>>, Single<Entity, With<Character3d>>),
    held: Query<(), With<Held>>,
    mut commands: Commands,
) {
    let is_light = |body| physics.body(body).is_some_and(|body| body.mass() > 0.0 && body.mass() < 30.0);
    let hit = physics.cast_ray(eye.translation, eye.forward(), 3.0, &CastFilter::default().excluding(*player));
    if let Some(hit) = hit.filter(|hit| held.is_empty() && is_light(hit.body)) {
        commands.entity(hit.body).insert(Held);
    }
}

fn carry(
    physics: Physics3d,
    (eye, player): (Single<&Transform, With<Camera>>, Single<&Character3d>),
    held: Single<(Entity, &Position3d, &mut Velocity3d, &mut AngularVelocity3d), With<Held>>,
    mut commands: Commands,
) {
    let (body, position, mut velocity, mut spin) = held.into_inner();
    let loose_floor = player.floor().filter(|floor| physics.body(floor.body).is_some_and(|it| it.mass() > 0.0));
    if loose_floor.is_some_and(|floor| floor.body == body || physics.touching(body).any(|it| it == floor.collider)) {
        commands.entity(body).remove::<Held>();
        velocity.0 = Vec3::ZERO;
        return;
    }
    velocity.0 = (20.0 * (eye.translation + eye.forward() * 1.5 - position.0)).clamp_length_max(10.0);
    spin.0 = Vec3::ZERO;
}
