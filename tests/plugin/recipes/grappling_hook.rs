use bevy::prelude::*;
use bevy_torsa::prelude::*;

// The player is a dynamic body.
#[derive(Component)]
struct Player;

#[derive(Component)]
struct Hook;

// `aim` is a direction. The hook reaches 400 pixels.
fn throw_hook(In(aim): In<Vec2>, physics: Physics2d, player: Single<(Entity, &Position2d), With<Player>>, mut commands: Commands) {
    let (player, position) = *player;
    let Some(hit) = physics.cast_ray(position.0, aim, 400.0, &CastFilter::default().excluding(player)) else { return };
    let Some(target) = physics.body(hit.body) else { return };
    let anchor = target.pose().inverse_transform_point(hit.point);
    commands.spawn((Hook, Joint2d::rope(hit.body, player, hit.distance).with_anchors(anchor, Vec2::ZERO).with_collisions()));
}

// Run this in each fixed step in which the player holds the key. It takes in 60 pixels of rope a second.
fn reel_in(time: Res<PhysicsTime>, mut rope: Single<&mut Joint2d, With<Hook>>) {
    if let Some([_, length]) = rope.axis_mut().and_then(|axis| axis.limits.as_mut()) {
        *length = (*length - 60.0 * time.delta_secs()).max(20.0);
    }
}

fn let_go(hook: Single<Entity, With<Hook>>, mut commands: Commands) {
    commands.entity(*hook).despawn();
}
