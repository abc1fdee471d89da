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
