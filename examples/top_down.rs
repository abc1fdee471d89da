//! A top-down shooter in pixel units. W, A, S and D walk, and the arrow keys shoot. Crates can be pushed, and the
//! monsters push back.

mod arcade;

use std::f32::consts::TAU;

use arcade::Painter;
use bevy::prelude::*;
use bevy_torsa::body::GroundFriction;
use bevy_torsa::collision::Touching;
use bevy_torsa::prelude::*;

/// The half extents of the arena, in pixels.
const ARENA: Vec2 = Vec2::new(590.0, 310.0);
/// This speed and the two below are in px/s.
const WALK_SPEED: f32 = 230.0;
const SHOT_SPEED: f32 = 800.0;
/// The speed at which a bite knocks the player back.
const BITE_SPEED: f32 = 380.0;
/// This duration and the two below are in seconds.
const RELOAD_TIME: f32 = 0.16;
const MERCY_TIME: f32 = 0.8;
const WAVE_PAUSE: f32 = 2.5;
const LIVES: u32 = 5;

#[derive(Resource, Default)]
struct Tally {
    wave: u32,
    kills: u32,
    best: u32,
    /// The time since the last monster died, in seconds.
    calm: f32,
}

#[derive(Component)]
struct Player {
    lives: u32,
    /// The time until the player can shoot again, in seconds. `mercy` is the time until it can be bitten again.
    reload: f32,
    mercy: f32,
}

#[derive(Component)]
struct Monster {
    health: u32,
    /// The monster's walking speed, in px/s.
    speed: f32,
}

#[derive(Component)]
struct Shot;

#[derive(Component)]
struct Crate;

fn main() {
    App::new().add_plugins((DefaultPlugins, game)).insert_resource(ClearColor(Color::srgb(0.13, 0.17, 0.15))).run();
}

fn game(app: &mut App) {
    app.add_plugins(Physics2dPlugin::default().with_length_unit(40.0))
        .insert_resource(PhysicsSettings2d::default().with_gravity(Vec2::ZERO))
        .init_resource::<Tally>()
        .add_systems(Startup, build_arena)
        .add_systems(FixedUpdate, (restart, send_wave, walk, shoot, chase, bite).chain().in_set(PhysicsSystems::Forces))
        .add_systems(Update, (blink, show_tally));
}

fn at(place: Vec2) -> Transform {
    Transform::from_translation(place.extend(0.0))
}

/// Returns a closed outline around the origin. `radius` gives its radii along x and y at each angle.
fn blob(corners: u32, radius: impl Fn(f32) -> Vec2) -> Vec<Vec2> {
    let angles = (0..corners).map(|corner| TAU * corner as f32 / corners as f32);
    angles.map(|angle| Vec2::from_angle(angle) * radius(angle)).collect()
}

fn build_arena(mut commands: Commands, mut painter: Painter) -> Result {
    let (rock, wood) = (Color::srgb(0.36, 0.42, 0.4), Color::srgb(0.72, 0.52, 0.28));
    commands.spawn(Camera2d);
    commands.spawn((Text2d::default(), Transform::from_xyz(0.0, ARENA.y + 25.0, 1.0)));

    let corners = |half: Vec2| vec![-half, Vec2::new(half.x, -half.y), half, Vec2::new(-half.x, half.y)];
    commands
        .spawn(painter.solid(Collider2d::from_outlines(&[corners(ARENA + 400.0), corners(ARENA)])?, rock.darker(0.1)));
    for (x, y, lobes) in [(-330.0, 130.0, 3.0), (340.0, -120.0, 4.0), (250.0, 170.0, 2.0), (-220.0, -170.0, 2.0)] {
        let outline = blob(40, |angle| Vec2::splat(46.0 + 10.0 * (lobes * angle + x).sin()));
        commands.spawn((painter.solid(Collider2d::polygon(&outline)?, rock), at(Vec2::new(x, y))));
    }

    let bench = [(-45.0, -20.0), (45.0, -20.0), (45.0, 30.0), (29.0, 30.0), (29.0, -4.0), (-45.0, -4.0)];
    let benches = [-420.0, 460.0].map(|x| (Vec2::new(x, 0.2 * x), Collider2d::polygon(&bench.map(Vec2::from))));
    let crates =
        blob(10, |_| Vec2::new(150.0, 110.0)).into_iter().map(|place| (place, Ok(Collider2d::rectangle(32.0, 32.0))));
    for (place, shape) in crates.chain(benches) {
        let body = (RigidBody2d::Dynamic, Density(45.0), GroundFriction(0.6));
        commands.spawn((Crate, body, painter.solid(shape?, wood), at(place)));
    }
    Ok(())
}

/// Starts a new game at launch, or when Space is pressed after the player has died.
fn restart(
    (players, monsters): (Query<(), With<Player>>, Query<Entity, With<Monster>>),
    keys: Res<ButtonInput<KeyCode>>,
    mut tally: ResMut<Tally>,
    mut painter: Painter,
    mut commands: Commands,
) {
    if players.is_empty() && (tally.wave == 0 || keys.pressed(KeyCode::Space)) {
        monsters.iter().for_each(|monster| commands.entity(monster).despawn());
        *tally = Tally { best: tally.best, ..default() };
        commands.spawn((
            Player { lives: LIVES, reload: 0.0, mercy: 0.0 },
            (Character2d::top_down().with_grip(2.5), RigidBody2d::Dynamic, Mass(80.0), Touching::default()),
            painter.solid(Collider2d::circle(14.0), Color::srgb(0.4, 0.8, 1.0)),
        ));
    }
}

fn send_wave(
    monsters: Query<(), With<Monster>>,
    time: Res<PhysicsTime>,
    mut tally: ResMut<Tally>,
    mut painter: Painter,
    mut commands: Commands,
) {
    tally.calm = if monsters.is_empty() { tally.calm + time.delta_secs() } else { 0.0 };
    if tally.calm < WAVE_PAUSE {
        return;
    }
    tally.wave += 1;
    for (index, place) in blob(2 + 2 * tally.wave, |_| ARENA - 30.0).into_iter().enumerate() {
        let (radius, mass, health, speed, color) = match index % 5 {
            4 => (24.0, 300.0, 9, 70.0, Color::srgb(0.7, 0.3, 0.8)),
            _ => (12.0, 40.0, 2, 100.0 + 12.0 * (index % 4) as f32, Color::srgb(0.95, 0.35, 0.3)),
        };
        commands.spawn((
            Monster { health, speed },
            (Character2d::top_down(), RigidBody2d::Dynamic, Mass(mass), at(place)),
            painter.solid(Collider2d::circle(radius), color),
        ));
    }
}

/// Returns the direction that the held keys point in. `codes` are the keys for left, right, down and up.
fn direction(keys: &ButtonInput<KeyCode>, codes: [KeyCode; 4]) -> Vec2 {
    let [left, right, down, up] = codes.map(|code| f32::from(keys.pressed(code)));
    Vec2::new(right - left, up - down).normalize_or_zero()
}

const WALK_KEYS: [KeyCode; 4] = [KeyCode::KeyA, KeyCode::KeyD, KeyCode::KeyS, KeyCode::KeyW];
const AIM_KEYS: [KeyCode; 4] = [KeyCode::ArrowLeft, KeyCode::ArrowRight, KeyCode::ArrowDown, KeyCode::ArrowUp];

fn walk(keys: Res<ButtonInput<KeyCode>>, mut player: Single<&mut Character2d, With<Player>>) {
    player.walk(direction(&keys, WALK_KEYS) * WALK_SPEED);
}

fn shoot(
    (keys, time): (Res<ButtonInput<KeyCode>>, Res<PhysicsTime>),
    player: Single<(&mut Player, &Position2d)>,
    mut painter: Painter,
    mut commands: Commands,
) {
    let ((mut player, position), aim) = (player.into_inner(), direction(&keys, AIM_KEYS));
    player.reload -= time.delta_secs();
    if player.reload <= 0.0 && aim != Vec2::ZERO {
        player.reload = RELOAD_TIME;
        // The shot's momentum knocks a monster back.
        let body = (RigidBody2d::Dynamic, Bullet, Mass(8.0), Velocity2d(aim * SHOT_SPEED), at(position.0 + aim * 20.0));
        commands.spawn((Shot, body, painter.solid(Collider2d::circle(4.0), Color::srgb(1.0, 0.9, 0.4)))).observe(hit);
    }
}

fn hit(
    touch: On<CollisionStart2d>,
    mut monsters: Query<&mut Monster>,
    mut tally: ResMut<Tally>,
    mut commands: Commands,
) {
    commands.entity(touch.entity).try_despawn();
    if let Some(mut monster) = monsters.get_mut(touch.other_body).ok().filter(|monster| monster.health > 0) {
        monster.health -= 1;
        if monster.health == 0 {
            commands.entity(touch.other_body).despawn();
            tally.kills += 1;
            tally.best = tally.best.max(tally.kills);
        }
    }
}

fn chase(player: Query<&Position2d, With<Player>>, mut monsters: Query<(&Monster, &Position2d, &mut Character2d)>) {
    for (monster, position, mut character) in &mut monsters {
        let mut way = player.single().map_or(Vec2::ZERO, |prey| (prey.0 - position.0).normalize_or_zero());
        // A monster that meets a rock follows its edge, in the direction that it was already moving.
        if let Some(wall) = character.wall().filter(|wall| wall.normal.dot(way) < 0.0) {
            let along = wall.normal.perp() * wall.normal.perp().dot(character.state.velocity).signum();
            way = (along - 0.3 * wall.normal).normalize();
        }
        character.walk(way * monster.speed);
    }
}

fn bite(
    player: Single<(Entity, &mut Player, &Touching, &Position2d, &Mass, &mut Forces2d)>,
    monsters: Query<&Position2d, With<Monster>>,
    time: Res<PhysicsTime>,
    mut commands: Commands,
) {
    let (entity, mut player, touching, position, mass, mut forces) = player.into_inner();
    player.mercy -= time.delta_secs();
    if let Some(monster) = touching.iter().find_map(|&entity| monsters.get(entity).ok()).filter(|_| player.mercy <= 0.0)
    {
        forces.apply_impulse((position.0 - monster.0).normalize_or_zero() * mass.0 * BITE_SPEED);
        (player.lives, player.mercy) = (player.lives - 1, MERCY_TIME);
        if player.lives == 0 {
            commands.entity(entity).despawn();
        }
    }
}

fn blink(player: Single<(&Player, &mut Visibility)>) {
    let (player, mut visibility) = player.into_inner();
    let is_dark = player.mercy > 0.0 && (player.mercy * 8.0).fract() < 0.5;
    visibility.set_if_neq(if is_dark { Visibility::Hidden } else { Visibility::Inherited });
}

fn show_tally(tally: Res<Tally>, player: Query<&Player>, mut text: Single<&mut Text2d>) {
    let Tally { wave, kills, best, .. } = *tally;
    let state = match player.single() {
        Ok(player) => format!("Lives: {}    WASD: walk    Arrows: shoot", player.lives),
        Err(_) => "Space: play again".to_owned(),
    };
    text.0 = format!("Wave {wave}    Kills: {kills}    Best: {best}    {state}");
}

#[cfg(test)]
mod tests {
    use arcade::Headless;

    use super::*;

    /// Picks the keys that best match a direction, from those for left, right, down and up.
    fn keys_for(way: Vec2, codes: [KeyCode; 4]) -> impl Iterator<Item = KeyCode> {
        let way = way.normalize_or_zero();
        codes.into_iter().zip([-way.x, way.x, -way.y, way.y]).filter(|key| key.1 > 0.38).map(|key| key.0)
    }

    #[test]
    fn player_who_stands_still_is_caught_and_can_play_again() {
        let mut arena = Headless::new(game);
        arena.play(&[], 60 * 64);
        assert_eq!(arena.positions::<Player>(), []);
        arena.play(&[KeyCode::Space], 3 * 64);
        assert_eq!((arena.positions::<Player>().len(), arena.positions::<Monster>().len()), (1, 4));
    }

    #[test]
    fn player_who_shoots_clears_waves_and_nothing_leaves_the_arena() {
        let mut arena = Headless::new(game);
        let crates = arena.positions::<Crate>();
        for _ in 0..60 * 16 {
            let player = arena.positions::<Player>().first().copied().unwrap_or_default();
            let monsters = arena.positions::<Monster>();
            let nearest = monsters.iter().map(|&it| it - player).min_by(|a, b| a.length().total_cmp(&b.length()));
            let nearest = nearest.unwrap_or_default();
            let way = if nearest.length() < 120.0 { -nearest } else { -player * f32::from(player.length() > 50.0) };
            arena.play(&keys_for(nearest, AIM_KEYS).chain(keys_for(way, WALK_KEYS)).collect::<Vec<_>>(), 4);
            for place in monsters.into_iter().chain(arena.positions::<Crate>()).chain([player]) {
                assert!(place.abs().cmplt(ARENA + 20.0).all(), "{place}");
            }
        }
        assert!(arena.0.world().resource::<Tally>().wave >= 3);
        assert_ne!(arena.positions::<Crate>(), crates);
    }
}
