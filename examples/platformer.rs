//! A platformer in pixel units. A and D walk, Space jumps, and S drops through a plank. Bricks break from below.

use bevy::prelude::*;
use bevy_torsa::prelude::*;

/// The side length of a tile, in pixels.
const TILE: f32 = 32.0;
/// The walking and jumping speeds are in px/s.
const WALK_SPEED: f32 = 220.0;
const JUMP_SPEED: f32 = 560.0;

/// The level's tiles: # rock, B brick, / and \ slopes, = plank, L lift, C crate, o coin, P player.
const LEVEL: &str = r"
#                                                #
#                                     o o o      #
#                                   #########    #
#            o                                   #
#           ===            o o                   #
#                         BBBBB                  #
#      o    ===                                  #
#     BBB            o                           #
#           ===    /####\        C               #
#  P  o           /######\   C   C          L    #
##################################################";

#[derive(Component)]
struct Player;

#[derive(Component)]
struct Lift {
    bottom: f32,
}

/// The grid collider of the breakable tiles. Each tile is drawn by a child entity.
#[derive(Component)]
struct Bricks;

#[derive(Component)]
struct Brick(IVec2);

#[derive(Resource, Default)]
struct Coins(u32);

/// Remembers a press of the jump key until the next fixed step, which may come in a later frame.
#[derive(Resource, Default)]
struct WantsJump(bool);

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, Physics2dPlugin::default().with_length_unit(140.0)))
        .insert_resource(ClearColor(Color::srgb(0.45, 0.65, 0.85)))
        .init_resource::<Coins>()
        .init_resource::<WantsJump>()
        .add_systems(Startup, setup)
        .add_systems(Update, (note_jump, follow_player, show_coins))
        .add_systems(FixedUpdate, (steer, run_lifts).in_set(PhysicsSystems::Forces))
        .add_systems(FixedUpdate, break_bricks.after(PhysicsSystems::WriteBack))
        .run();
}

fn cells(of: &str) -> impl Iterator<Item = (IVec2, char)> {
    let rows = LEVEL.lines().rev().zip(0..);
    rows.flat_map(|(row, y)| row.chars().zip(0..).map(move |(sign, x)| (IVec2::new(x, y), sign)))
        .filter(|cell| of.contains(cell.1))
}

fn place(cell: IVec2) -> Transform {
    Transform::from_translation(((cell.as_vec2() + 0.5) * TILE).extend(0.0))
}

fn block(width: f32, height: f32, color: Color) -> impl Bundle {
    (Collider2d::rectangle(width, height), Sprite::from_color(color, Vec2::new(width, height)))
}

fn setup(
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<ColorMaterial>>,
) -> Result {
    let (rock, wood) = (Color::srgb(0.25, 0.4, 0.25), Color::srgb(0.6, 0.42, 0.2));
    let (rock_paint, gold_paint) = (materials.add(rock), materials.add(Color::srgb(1.0, 0.85, 0.1)));
    commands.spawn((Camera2d, children![(Text2d::default(), Transform::from_xyz(0.0, 320.0, 1.0))]));
    commands.spawn(Collider2d::grid(Vec2::splat(TILE), cells("#").map(|cell| cell.0)));
    let bricks = commands
        .spawn((Bricks, Collider2d::grid(Vec2::splat(TILE), cells("B").map(|cell| cell.0)), Visibility::default()))
        .id();

    for (cell, sign) in cells(r"#B/\=LCoP") {
        let mut entity = commands.spawn(place(cell));
        match sign {
            '#' => entity.insert(Sprite::from_color(rock, Vec2::splat(TILE))),
            'B' => entity.insert((
                Brick(cell),
                ChildOf(bricks),
                Sprite::from_color(Color::srgb(0.7, 0.3, 0.2), Vec2::splat(TILE - 2.0)),
            )),
            '/' | '\\' => {
                let top = Vec2::new(if sign == '/' { 1.0 } else { -1.0 }, 1.0);
                let [a, b, c] = [Vec2::NEG_ONE, Vec2::new(1.0, -1.0), top].map(|corner| corner * 0.5 * TILE);
                let slope = Triangle2d::new(a, b, c);
                entity.insert((
                    Collider2d::try_from(slope)?,
                    Mesh2d(meshes.add(slope)),
                    MeshMaterial2d(rock_paint.clone()),
                ))
            }
            '=' => entity.insert((block(TILE, 8.0, wood), OneWay2d::default())),
            'L' => {
                let bottom = place(cell).translation.y - 8.0;
                let beside = Transform::from_xyz(place(cell).translation.x + 2.5 * TILE, bottom, 0.0);
                entity.insert((
                    Lift { bottom },
                    RigidBody2d::Kinematic,
                    block(3.0 * TILE, 12.0, Color::srgb(0.3, 0.3, 0.4)),
                    beside,
                ))
            }
            'C' => entity.insert((RigidBody2d::Dynamic, block(TILE - 2.0, TILE - 2.0, wood))),
            'o' => {
                let coin = Circle::new(8.0);
                entity
                    .insert((
                        Collider2d::from(coin),
                        Sensor,
                        Mesh2d(meshes.add(coin)),
                        MeshMaterial2d(gold_paint.clone()),
                    ))
                    .observe(collect)
            }
            _ => entity.insert((Player, Character2d::default(), block(20.0, 30.0, Color::srgb(0.9, 0.2, 0.4)))),
        };
    }
    Ok(())
}

fn note_jump(keys: Res<ButtonInput<KeyCode>>, mut wants_jump: ResMut<WantsJump>) {
    wants_jump.0 |= keys.just_pressed(KeyCode::Space);
}

fn steer(
    keys: Res<ButtonInput<KeyCode>>,
    mut wants_jump: ResMut<WantsJump>,
    player: Single<(Entity, &mut Character2d), With<Player>>,
    mut commands: Commands,
) {
    let (entity, mut character) = player.into_inner();
    let way = f32::from(keys.pressed(KeyCode::KeyD)) - f32::from(keys.pressed(KeyCode::KeyA));
    character.walk(Vec2::X * way * WALK_SPEED);
    if std::mem::take(&mut wants_jump.0) && character.is_on_floor() {
        character.jump(JUMP_SPEED);
    }
    if keys.pressed(KeyCode::KeyS) {
        commands.entity(entity).insert(DropThrough);
    } else {
        commands.entity(entity).remove::<DropThrough>();
    }
    if character.is_crushed() {
        cells("P").for_each(|(cell, _)| _ = commands.entity(entity).insert(place(cell)));
    }
}

fn run_lifts(mut lifts: Query<(&Lift, &Position2d, &mut Velocity2d)>) {
    for (lift, position, mut velocity) in &mut lifts {
        if position.y <= lift.bottom {
            velocity.y = 80.0;
        } else if position.y >= lift.bottom + 8.0 * TILE {
            velocity.y = -80.0;
        }
    }
}

fn break_bricks(
    player: Single<&Character2d>,
    mut grids: Query<&mut Collider2d, With<Bricks>>,
    bricks: Query<(Entity, &Brick)>,
    mut commands: Commands,
) -> Result {
    if let Some(ceiling) = player.ceiling()
        && let Ok(mut grid) = grids.get_mut(ceiling.collider)
    {
        let inside = ceiling.point - ceiling.normal * (0.5 * TILE);
        let distance = |brick: &Brick| place(brick.0).translation.truncate().distance(inside);
        if let Some((entity, brick)) = bricks.iter().min_by(|a, b| distance(a.1).total_cmp(&distance(b.1))) {
            grid.set_cell(brick.0, false)?;
            commands.entity(entity).despawn();
        }
    }
    Ok(())
}

fn collect(
    touch: On<CollisionStart2d>,
    players: Query<(), With<Player>>,
    mut coins: ResMut<Coins>,
    mut commands: Commands,
) {
    if players.contains(touch.other_body) {
        coins.0 += 1;
        commands.entity(touch.entity).despawn();
    }
}

/// The player's `Transform` is interpolated, so the camera is smooth at any frame rate.
fn follow_player(
    player: Single<&Transform, With<Player>>,
    mut camera: Single<&mut Transform, (With<Camera>, Without<Player>)>,
    time: Res<Time>,
) {
    camera.translation.smooth_nudge(&(player.translation + Vec3::Y * 80.0), 5.0, time.delta_secs());
}

fn show_coins(coins: Res<Coins>, mut text: Single<&mut Text2d>) {
    if coins.is_changed() {
        text.0 = format!("Coins: {} of {}    A, D: walk    Space: jump    S: drop", coins.0, cells("o").count());
    }
}
