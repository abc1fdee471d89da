//! A pinball table in pixel units. Hold Space to pull the plunger back, and release it to shoot. A and D, or the arrow
//! keys, work the flippers.

mod arcade;

use std::f32::consts::PI;

use arcade::Painter;
use bevy::prelude::*;
use bevy_torsa::body::{MaxSpeed, TargetPose2d};
use bevy_torsa::collision::{Impact2d, ImpactThreshold};
use bevy_torsa::prelude::*;

const BALLS: u32 = 3;
/// This length and the four below are in pixels.
const BALL_RADIUS: f32 = 9.0;
/// Half the width of the playfield. The plunger's lane lies outside it.
const HALF_WIDTH: f32 = 170.0;
const LANE_MIDDLE: f32 = HALF_WIDTH + 18.0;
const PLUNGER_REST: f32 = -270.0;
const PLUNGER_TRAVEL: f32 = 50.0;
/// The speed at which the plunger is pulled back, in px/s.
const DRAW_SPEED: f32 = 60.0;
/// The plunger's speed when it is released from the shortest and from the longest pull, in px/s.
const SHOT_SPEEDS: [f32; 2] = [850.0, 1350.0];
/// The angle that a flipper swings through, in rad. Its speed, below, is in rad/s.
const FLIPPER_SWING: f32 = 0.95;
const FLIPPER_SPEED: f32 = 17.0;

const WALL: Color = Color::srgb(0.22, 0.25, 0.42);
const GOLD: Color = Color::srgb(1.0, 0.78, 0.25);
const PINK: Color = Color::srgb(0.93, 0.3, 0.5);
const TEAL: Color = Color::srgb(0.2, 0.75, 0.75);

#[derive(Resource)]
struct Tally {
    score: u32,
    best: u32,
    balls_left: u32,
}

#[derive(Component)]
struct Ball;

/// The hinge of a flipper.
#[derive(Component)]
struct Flipper {
    keys: [KeyCode; 2],
    /// 1 if the flipper swings anticlockwise, or -1 if it swings clockwise.
    way: f32,
}

#[derive(Component, Default)]
struct Plunger {
    /// The distance that the plunger is pulled back, in pixels.
    drawn: f32,
    /// The speed at which the plunger moves forward once it is released, in px/s.
    shot_speed: f32,
}

/// The score and the colour of a target, which lights up when the ball hits it or rolls over it.
#[derive(Component)]
#[require(Glow)]
struct Points(u32, Color);

/// A target's brightness, which is 1 when it has just scored and fades to 0.
#[derive(Component, Default)]
struct Glow(f32);

fn main() {
    App::new().add_plugins((DefaultPlugins, game)).insert_resource(ClearColor(Color::srgb(0.05, 0.05, 0.1))).run();
}

fn game(app: &mut App) {
    app.add_plugins(Physics2dPlugin::default().with_length_unit(100.0))
        .insert_resource(PhysicsSettings2d::default().with_gravity(Vec2::NEG_Y * 620.0))
        .insert_resource(Tally { score: 0, best: 0, balls_left: BALLS })
        .add_systems(Startup, (build_table, build_targets, build_flippers))
        .add_systems(FixedUpdate, (flip, work_plunger, serve).in_set(PhysicsSystems::Forces))
        .add_systems(Update, (fade, show_tally));
}

fn at(x: f32, y: f32) -> Transform {
    Transform::from_xyz(x, y, 0.0)
}

/// Places points of the table's right half on the right if `side` is 1, or mirrors them to the left if it is -1.
fn on_side<const N: usize>(side: f32, points: [(f32, f32); N]) -> [Vec2; N] {
    points.map(|(x, y)| Vec2::new(side * x, y))
}

fn build_table(mut commands: Commands, mut painter: Painter) -> Result {
    commands.spawn(Camera2d);
    commands.spawn((Text2d::default(), at(-400.0, 180.0)));

    // The whole frame is one collider, in which the playfield and the lane form a hole.
    let (right, lane) = (HALF_WIDTH + 30.0, HALF_WIDTH + 6.0);
    let (middle, radius) = (Vec2::new(0.5 * (right - HALF_WIDTH), 150.0), 0.5 * (right + HALF_WIDTH));
    let mut field: Vec<_> = (0..=64).map(|step| middle + Vec2::from_angle(PI * step as f32 / 64.0) * radius).collect();
    field.extend(on_side(-1.0, [(HALF_WIDTH, -190.0), (86.0, -242.0), (100.0, -245.0), (100.0, -345.0)]));
    field.extend(on_side(1.0, [(100.0, -345.0), (100.0, -245.0), (86.0, -242.0), (HALF_WIDTH, -190.0)]));
    field.extend(on_side(1.0, [(HALF_WIDTH, 150.0), (lane, 156.0), (lane, -345.0), (right, -345.0)]));
    let frame = [(-185.0, -355.0), (215.0, -355.0), (215.0, 350.0), (-185.0, 350.0)].map(Vec2::from).to_vec();
    commands.spawn((painter.solid(Collider2d::from_outlines(&[frame, field])?, WALL), Friction::new(0.05)));

    // The gate is one-way, so the ball can leave the lane but cannot go back.
    let gate = at(LANE_MIDDLE, 165.0).with_rotation(Quat::from_rotation_z(0.7));
    commands.spawn((painter.solid(Collider2d::rectangle(32.0, 2.0), GOLD), OneWay2d::default(), gate));
    commands.spawn((
        Plunger::default(),
        RigidBody2d::Kinematic,
        TargetPose2d(Vec2::new(LANE_MIDDLE, PLUNGER_REST).into()),
        painter.solid(Collider2d::rectangle(22.0, 30.0), GOLD),
        at(LANE_MIDDLE, PLUNGER_REST),
    ));
    commands.spawn((Collider2d::rectangle(200.0, 10.0), Sensor, at(0.0, -340.0))).observe(drain);
    Ok(())
}

fn build_targets(mut commands: Commands, mut painter: Painter) -> Result {
    for (x, y) in [(-55.0, 150.0), (65.0, 150.0), (5.0, 75.0)] {
        let bumper = painter.solid(Collider2d::circle(24.0), PINK);
        commands.spawn((bumper, Restitution::new(1.4), Points(100, PINK), at(x, y)));
    }
    for side in [-1.0, 1.0] {
        let post = Collider2d::polygon(&on_side(side, [(134.0, -100.0), (134.0, -172.0), (92.0, -198.0)]))?;
        commands.spawn(painter.solid(post, WALL));
        let [top, bottom] = on_side(side, [(131.0, -106.0), (93.0, -191.0)]);
        let rubber = painter.solid(Collider2d::segment(top, bottom).rounded(4.0), TEAL);
        commands.spawn((rubber, Restitution::new(1.2), Points(10, TEAL)));
        // The kerb deflects a ball that runs down the side towards the middle.
        let kerb = Collider2d::polygon(&on_side(side, [(HALF_WIDTH, 40.0), (HALF_WIDTH, -30.0), (146.0, -5.0)]))?;
        commands.spawn((painter.solid(kerb, GOLD), Restitution::new(0.5), Points(250, GOLD)));
    }
    // The stop sends a ball that has come round the top back over the lanes.
    let stop = Collider2d::polygon(&[Vec2::new(-112.0, 288.0), Vec2::new(-92.0, 268.0), Vec2::new(-168.0, 190.0)])?;
    commands.spawn((painter.solid(stop, TEAL), Restitution::new(0.45), Points(10, TEAL)));
    for x in [-55.0, -15.0, 25.0, 65.0] {
        commands.spawn((painter.solid(Collider2d::capsule(3.0, 26.0), WALL), Restitution::new(0.4), at(x, 245.0)));
    }
    for x in [-35.0, 5.0, 45.0] {
        let light = painter.solid(Collider2d::circle(6.0), GOLD);
        commands.spawn((light, Sensor, Points(500, GOLD), Transform::from_xyz(x, 245.0, -1.0))).observe(roll_over);
    }
    Ok(())
}

fn build_flippers(mut commands: Commands, mut painter: Painter) -> Result {
    for (way, keys) in [(1.0, [KeyCode::KeyA, KeyCode::ArrowLeft]), (-1.0, [KeyCode::KeyD, KeyCode::ArrowRight])] {
        let pivot = Vec2::new(-way * 80.0, -254.0);
        let heel = RegularPolygon::new(4.0, 16).vertices(0.0).into_iter();
        let blade = Collider2d::convex_hull(&heel.chain([Vec2::X * way * 68.0]).collect::<Vec<_>>())?.rounded(4.0);
        let place = at(pivot.x, pivot.y).with_rotation(Quat::from_rotation_z(-way * 0.5));
        let flipper = commands.spawn((RigidBody2d::Dynamic, painter.solid(blade, Color::WHITE), Mass(1.0), place)).id();
        let swing = way * FLIPPER_SWING;
        let hinge = Joint2d::hinge(None, flipper).at(pivot).with_limits(swing.min(0.0), swing.max(0.0));
        commands.spawn((hinge, Flipper { keys, way }));
    }
    Ok(())
}

fn flip(keys: Res<ButtonInput<KeyCode>>, mut flippers: Query<(&Flipper, &mut Joint2d)>) {
    for (flipper, mut hinge) in &mut flippers {
        let speed = if keys.any_pressed(flipper.keys) { FLIPPER_SPEED } else { -0.6 * FLIPPER_SPEED };
        hinge.set_motor(JointMotor::speed(flipper.way * speed, 3e6));
    }
}

fn work_plunger(
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<PhysicsTime>,
    plunger: Single<(&mut Plunger, &mut TargetPose2d)>,
) {
    let (mut plunger, mut target) = plunger.into_inner();
    if keys.pressed(KeyCode::Space) {
        plunger.drawn = (plunger.drawn + DRAW_SPEED * time.delta_secs()).min(PLUNGER_TRAVEL);
        plunger.shot_speed = SHOT_SPEEDS[0].lerp(SHOT_SPEEDS[1], plunger.drawn / PLUNGER_TRAVEL);
    } else {
        plunger.drawn = (plunger.drawn - plunger.shot_speed * time.delta_secs()).max(0.0);
    }
    target.translation.y = PLUNGER_REST - plunger.drawn;
}

/// Puts a ball on the plunger when there is none in play. After the last ball, Space starts a new game.
fn serve(
    balls: Query<(), With<Ball>>,
    keys: Res<ButtonInput<KeyCode>>,
    mut tally: ResMut<Tally>,
    mut painter: Painter,
    mut commands: Commands,
) {
    if tally.balls_left == 0 && keys.pressed(KeyCode::Space) {
        (tally.score, tally.balls_left) = (0, BALLS);
    }
    if balls.is_empty() && tally.balls_left > 0 {
        let steel = painter.solid(Collider2d::circle(BALL_RADIUS), Color::srgb(0.9, 0.92, 1.0));
        let limits = (MaxSpeed(1400.0), MaxAngularSpeed(200.0));
        let body = (RigidBody2d::Dynamic, Mass(0.08), Friction::new(0.1), Bullet, ImpactThreshold(4.0), limits);
        commands.spawn((Ball, body, steel, at(LANE_MIDDLE, PLUNGER_REST + 30.0))).observe(strike);
    }
}

fn score(target: Entity, targets: &mut Query<(&Points, &mut Glow)>, tally: &mut Tally) {
    if let Ok((points, mut glow)) = targets.get_mut(target) {
        tally.score += points.0;
        tally.best = tally.best.max(tally.score);
        glow.0 = 1.0;
    }
}

fn strike(impact: On<Impact2d>, mut targets: Query<(&Points, &mut Glow)>, mut tally: ResMut<Tally>) {
    score(impact.other_collider, &mut targets, &mut tally);
}

fn roll_over(touch: On<CollisionStart2d>, mut targets: Query<(&Points, &mut Glow)>, mut tally: ResMut<Tally>) {
    score(touch.entity, &mut targets, &mut tally);
}

fn drain(touch: On<CollisionStart2d>, mut tally: ResMut<Tally>, mut commands: Commands) {
    commands.entity(touch.other_body).despawn();
    tally.balls_left -= 1;
}

fn fade(
    mut targets: Query<(&Points, &mut Glow, &MeshMaterial2d<ColorMaterial>)>,
    mut materials: ResMut<Assets<ColorMaterial>>,
    time: Res<Time>,
) {
    for (Points(_, color), mut glow, paint) in targets.iter_mut().filter(|target| target.1.0 > 0.0) {
        glow.0 = (glow.0 - 4.0 * time.delta_secs()).max(0.0);
        if let Some(mut material) = materials.get_mut(paint) {
            material.color = color.mix(&Color::WHITE, glow.0);
        }
    }
}

fn show_tally(tally: Res<Tally>, mut text: Single<&mut Text2d>) {
    if tally.is_changed() {
        let Tally { score, best, balls_left } = *tally;
        let state = if balls_left == 0 { "Game over".to_owned() } else { format!("Balls: {balls_left}") };
        text.0 = format!("Score: {score}\nBest: {best}\n{state}\n\nHold Space, and let go\nA, D: flippers");
    }
}

#[cfg(test)]
mod tests {
    use arcade::Headless;

    use super::*;

    fn tally(table: &Headless) -> (u32, u32) {
        let tally = table.0.world().resource::<Tally>();
        (tally.score, tally.balls_left)
    }

    /// Plays for up to 40 seconds, and returns the score and how many steps a ball lasted on average.
    fn play(draw_steps: u32, flips: bool) -> (u32, u32) {
        let mut table = Headless::new(game);
        let (mut steps, mut still_steps, mut last) = (0, 0, Vec2::ZERO);
        while steps < 40 * 64 && tally(&table).1 > 0 {
            let ball = table.positions::<Ball>().first().copied().unwrap_or_default();
            assert!((-HALF_WIDTH..HALF_WIDTH + 30.0).contains(&ball.x) && (-345.0..335.0).contains(&ball.y), "{ball}");
            still_steps = if ball.distance(last) < 0.01 { still_steps + 1 } else { 0 };
            if ball.x > HALF_WIDTH && still_steps > 5 {
                table.play(&[KeyCode::Space], draw_steps);
            }
            assert!(still_steps < 64, "it is stuck at {ball}");
            let is_in_reach = flips && (-275.0..-232.0).contains(&ball.y) && ball.x.abs() < 62.0 && ball.y < last.y;
            let key = if ball.x < 0.0 { KeyCode::KeyA } else { KeyCode::KeyD };
            let count = if is_in_reach { 8 } else { 1 };
            table.play(is_in_reach.then_some(key).as_slice(), count);
            (steps, last) = (steps + count, ball);
        }
        let (score, balls_left) = tally(&table);
        (score, steps / (BALLS - balls_left).max(1))
    }

    #[test]
    fn ball_stays_on_the_table_and_flipping_keeps_it_in_play() {
        let total = |flips| {
            let games = [30, 38, 46, 54].map(|draw_steps| play(draw_steps, flips));
            games.into_iter().fold((0, 0), |sum, game| (sum.0 + game.0, sum.1 + game.1))
        };
        let (idle, active) = (total(false), total(true));
        assert!(idle.0 > 0 && active.0 > idle.0 && active.1 > 2 * idle.1, "{idle:?} {active:?}");
    }
}
