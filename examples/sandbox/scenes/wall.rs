//! A wall of welded bricks under cannon fire.

use bevy::prelude::*;
use bevy_torsa::InsertFromEngine;
use bevy_torsa::engine::{JointKind, JointOptions, Pose, Shape};
use bevy_torsa::prelude::*;

use crate::actors::Emitter;
use crate::stage::*;

const COLUMNS: usize = 20;
const COURSES: usize = 25;
/// The size of a brick, in m.
const BRICK: Vec3 = vec3(0.5, 0.25, 0.5);
/// The mass of a brick, in kg.
const BRICK_MASS: f32 = 1.0;
/// A joint bears this many times the weight of a column of bricks above it, on top of its cohesion.
const SAFETY_FACTOR: f32 = 3.0;
/// The ratio of a joint's break torque to its break force, in m. It lets the base of the wall bear the moment of an
/// impact that punches out bricks.
const LEVER: f32 = 1.5;
/// The speed of a cannonball, in m/s.
const BALL_SPEED: f32 = 30.0;

pub fn wall<D: Kit>(world: &mut World) {
    // The cohesion is the break force of a joint with no wall above it. Its default is the weight of fifteen bricks.
    let cohesion = slider(world, "Cohesion, N", 150.0, 50.0..=2000.0);
    let mut stage = Stage::<D>::new(world, 3.5, 13.0);
    let ground = (stage.ground().id(), Vec3::ZERO);
    let mut below: Vec<(Entity, Vec3)> = Vec::new();
    for course in 0..COURSES {
        let rating = cohesion + SAFETY_FACTOR * BRICK_MASS * GRAVITY * (COURSES - course) as f32;
        let mut laid: Vec<(Entity, Vec3)> = Vec::new();
        for column in 0..COLUMNS {
            // Every other course is offset by half a brick, so each brick lies on two.
            let x = column as f32 + 0.5 * (course % 2) as f32 - 0.5 * COLUMNS as f32;
            let at = vec3(x, course as f32 + 0.5, 0.0) * BRICK;
            let paint = if scatter(course * COLUMNS + column).x > 0.4 { Paint::Wood } else { Paint::Coral };
            let parts = (Name::new(format!("Brick {course}-{column}")), Mass(BRICK_MASS), paint);
            let brick = (stage.body(cuboid(BRICK.x, BRICK.y, BRICK.z), at).insert(parts).id(), at);
            if course == 0 {
                weld(&mut stage, [ground, brick], at.with_y(0.0), rating);
            }
            for &neighbour in below.iter().filter(|other| (other.1.x - at.x).abs() < BRICK.x).chain(laid.last()) {
                weld(&mut stage, [neighbour, brick], neighbour.1.midpoint(at), rating);
            }
            laid.push(brick);
        }
        below = laid;
    }
    world.spawn(Emitter::bundle(64, 12, fire::<D>));
}

/// Welds two bodies, each given with its position, at a world point. `rating` is the break force, in N.
fn weld<D: Kit>(stage: &mut Stage<D>, bodies: [(Entity, Vec3); 2], at: Vec3, rating: f32) {
    let frames = bodies.map(|(_, position)| Pose::at(D::flatten(at - position)));
    let mut options = JointOptions::<D>::new(JointKind::Fixed, frames);
    (options.break_force, options.break_torque) = (rating, rating * LEVER);
    stage.0.spawn_empty().insert_joint(Some(bodies[0].0), bodies[1].0, &options);
}

/// Fires a ball at the wall's face in 3D, or at its end in 2D.
fn fire<D: Kit>(world: &mut World, number: usize) -> Entity {
    // Stopping the default ball takes 750 N s, and a joint at mid-height breaks at about 10 N s in 20 ms.
    let mass = slider(world, "Mass of a ball, kg", 25.0, 1.0..=100.0);
    let size = vec3(COLUMNS as f32, COURSES as f32, 0.0) * BRICK;
    let spread = scatter(number + 1);
    let target = vec3(0.4 * spread.x, 0.55 + 0.35 * spread.z, 0.0) * size;
    let muzzle = if D::AXES == 2 { vec3(-22.0, target.y, 0.0) } else { vec3(-4.0, 1.0, 20.0) };
    let flight_time = muzzle.distance(target) / BALL_SPEED;
    let launch = (target - muzzle) / flight_time + Vec3::Y * (0.5 * GRAVITY * flight_time);
    let parts = (Name::new("Cannonball"), Mass(mass), Bullet, Paint::Slate, D::Velocity::from(D::flatten(launch)));
    loose(world, Shape::<D>::ball(0.4), muzzle, parts)
}
