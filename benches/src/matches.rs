//! A server's many small matches: as a world each, and all in one world.

use std::time::Instant;

use bevy::prelude::*;
use bevy_torsa::body::SleepThreshold;
use bevy_torsa::{PhysicsPlugin, Space};
use torsa::{BodyKind, Dim2, Dim3, Shape};

use crate::headless::app_with_threads;

const MATCHES: usize = 200;
const BODIES: usize = 50;
const STEPS: u32 = 400;
/// m, between the arenas. They stand apart in both cases, so that the scenes are the same.
const SPACING: f32 = 12.0;

/// Balls and boxes that a paddle keeps stirring.
fn spawn_match<D: Space>(world: &mut World, index: usize, has_own_world: bool) {
    let [column, row] = [index % 20, index / 20].map(|place| SPACING * place as f32);
    let mut arena = world.spawn_empty();
    if has_own_world {
        arena.insert(D::PhysicsWorld::default());
    }
    let link = has_own_world.then_some(bevy_torsa::worlds::InWorld(arena.id()));
    let mut add = |kind: BodyKind, shape: Shape<D>, place: Vec3| {
        let place = Transform::from_translation(place + Vec3::new(column, row, 0.0));
        let mut body = world.spawn((D::RigidBody::from(kind), D::Collider::from(shape), place, SleepThreshold(0.0)));
        link.map(|link| body.insert(link));
        body.id()
    };
    let cuboid = |size: Vec3| Shape::cuboid(D::flatten(size));
    add(BodyKind::Static, cuboid(Vec3::new(8.0, 1.0, 4.0)), Vec3::NEG_Y * 0.5);
    let walls = [(Vec3::X * 3.5, Vec3::new(1.0, 9.0, 4.0)), (Vec3::Z * 1.5, Vec3::new(8.0, 9.0, 1.0))];
    for (place, size) in walls.into_iter().take(if D::SUFFIX == "2d" { 1 } else { 2 }) {
        [place, -place].into_iter().for_each(|place| _ = add(BodyKind::Static, cuboid(size), place + Vec3::Y * 4.5));
    }
    for body in 0..BODIES {
        let shape = if body % 2 == 0 { Shape::ball(0.25) } else { cuboid(Vec3::splat(0.45)) };
        let nudge = 0.01 * ((body + index) % 7) as f32;
        let place =
            Vec3::new(0.55 * (body % 10) as f32 - 2.5 + nudge, 3.0 + 0.6 * (body / 10) as f32, 8.0 * nudge - 0.24);
        add(BodyKind::Dynamic, shape, place * if D::SUFFIX == "2d" { Vec3::new(1.0, 1.0, 0.0) } else { Vec3::ONE });
    }
    let paddle = add(BodyKind::Kinematic, cuboid(Vec3::new(2.0, 0.2, 1.9)), Vec3::Y * 1.6);
    let spin = <D::Angular as torsa::Linear>::axis(<D::Angular as torsa::Linear>::LEN - 1) * 2.0;
    world.entity_mut(paddle).insert(D::AngularVelocity::from(spin));
}

/// Milliseconds per step.
fn time_steps<D: Space>(threads: usize, has_own_worlds: bool) -> f64 {
    let mut app = app_with_threads(PhysicsPlugin::<D>::default(), threads);
    (0..MATCHES).for_each(|index| spawn_match::<D>(app.world_mut(), index, has_own_worlds));
    app.update();
    let start = Instant::now();
    (0..STEPS).for_each(|_| app.update());
    start.elapsed().as_secs_f64() * 1e3 / f64::from(STEPS)
}

pub fn measure(threads: usize, rounds: u32) {
    for (name, time) in [("2D", time_steps::<Dim2> as fn(usize, bool) -> f64), ("3D", time_steps::<Dim3>)] {
        let round = |best: [f64; 2], _| [best[0].min(time(threads, false)), best[1].min(time(threads, true))];
        let [one, many] = (0..rounds).fold([f64::MAX; 2], round);
        println!("{name}: one world {one:.2} ms, {MATCHES} worlds {many:.2} ms, a ratio of {:.2}", many / one);
    }
}
