//! The rays and the walks that Torsa and Rapier are both timed on. Both programs compile this file.

use bevy::math::{Vec2, Vec3, vec3};

pub const RAYS: usize = 200_000;
pub const CHARACTERS: usize = 500;
pub const WALK_STEPS: u32 = 240;

fn spread(number: usize) -> Vec3 {
    (vec3(0.754_877, 0.412_454, 0.569_840) * (number % 9973) as f32).fract() * 2.0 - 1.0
}

/// An origin and a direction, slanting down on the middle of a scene.
pub fn ray(number: usize) -> (Vec3, Vec3) {
    (spread(number) * vec3(40.0, 0.0, 40.0) + Vec3::Y * 30.0, spread(7 * number + 3).with_y(-3.0))
}

pub fn start(character: usize) -> Vec3 {
    let (x, z) = (2.5 * (character % 23) as f32 - 28.0, 2.5 * (character / 23) as f32 - 28.0);
    vec3(x, (x * x + z * z) / 200.0 + 1.6, z)
}

/// m/s
pub fn velocity(step: u32) -> Vec3 {
    let way = Vec2::from_angle(0.02 * step as f32);
    vec3(way.x, 0.0, way.y) * 4.0
}

pub const CARS: usize = 500;
pub const DRIVE_STEPS: u32 = 600;
/// kg and m
pub const CAR_MASS: f32 = 1200.0;
pub const CAR_SIZE: Vec3 = vec3(1.8, 0.6, 4.2);
pub const WHEEL_RADIUS: f32 = 0.35;
/// Their centres at rest. The first two are in front, along -z.
pub const WHEELS: [Vec3; 4] =
    [vec3(-0.8, -0.35, -1.3), vec3(0.8, -0.35, -1.3), vec3(-0.8, -0.35, 1.3), vec3(0.8, -0.35, 1.3)];
/// m/s and rad. Each car keeps to a circle of its own.
pub const CAR_SPEED: f32 = 6.0;
pub const STEERING_ANGLE: f32 = 0.25;

fn road_height(x: f32, z: f32) -> f32 {
    0.5 * (0.11 * x).sin() * (0.13 * z).cos()
}

/// The vertices and the triangles of rolling ground.
pub fn road() -> (Vec<Vec3>, Vec<[u32; 3]>) {
    const SIDE: u32 = 200;
    let vertex = |index: u32| {
        let (x, z) = (4.0 * (index % SIDE) as f32 - 400.0, 4.0 * (index / SIDE) as f32 - 400.0);
        vec3(x, road_height(x, z), z)
    };
    let cells = (0..SIDE - 1).flat_map(|row| (0..SIDE - 1).map(move |column| row * SIDE + column));
    let triangles = cells.flat_map(|at| [[at, at + SIDE, at + 1], [at + 1, at + SIDE, at + SIDE + 1]]);
    ((0..SIDE * SIDE).map(vertex).collect(), triangles.collect())
}

pub fn car_start(car: usize) -> Vec3 {
    let (x, z) = (32.0 * (car % 23) as f32 - 360.0, 32.0 * (car / 23) as f32 - 340.0);
    vec3(x, road_height(x, z) + 0.9, z)
}

/// From 0 to 1, to keep a car's speed.
pub fn throttle(speed: f32) -> f32 {
    (CAR_SPEED - speed).clamp(0.0, 1.0)
}
