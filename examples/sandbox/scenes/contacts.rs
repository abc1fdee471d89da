//! Shapes, stacks, materials, filters and queries.

use bevy::prelude::*;
use bevy_torsa::engine::{BodyKind, Pose, Shape};
use bevy_torsa::prelude::*;

use super::joints::chain;
use crate::actors::{Emitter, Scanner, Tripwire};
use crate::looks::Hue;
use crate::stage::*;

fn loose<D: Kit>(world: &mut World, shape: Shape<D>, at: Vec3, more: impl Bundle) -> Entity {
    let place = Transform::from_translation(D::lift(D::flatten(at), 0.0));
    world.spawn((D::RigidBody::from(BodyKind::Dynamic), D::Collider::from(shape), place, more)).id()
}

/// Points that are spread evenly, and in no pattern, from -1 to 1 in x and z.
fn scatter(number: usize) -> Vec3 {
    (vec3(0.754_877, 0.0, 0.569_840) * number as f32).fract() * 2.0 - vec3(1.0, 0.0, 1.0)
}

fn raindrop<D: Kit>(world: &mut World, number: usize) -> Entity {
    let spin = D::AngularVelocity::from(D::about_z(3.0 * scatter(number).z));
    loose(
        world,
        assorted::<D>(number),
        scatter(number) * vec3(5.0, 0.0, 3.0) + Vec3::Y * 13.0,
        (spin, velocity::<D>(0.0, -6.0, 0.0)),
    )
}

pub fn playground<D: Kit>(world: &mut World) {
    let mut stage = Stage::<D>::new(world, 4.5, 17.0);
    stage.floor(26.0);
    stage.pyramid(8, 0.9, vec3(1.0, 0.0, 0.0));
    let paddle = (Name::new("Paddle"), D::AngularVelocity::from(D::about_z(1.2)));
    stage.add(BodyKind::Kinematic, cuboid(4.0, 0.3, 4.0), vec3(8.0, 2.2, 0.0)).insert(paddle);
    let (last, end) = chain(&mut stage, vec3(-2.0, 11.0, 0.0), vec3(-0.8, 0.0, 0.0), 10, 0.2);
    let ball =
        stage.body(Shape::ball(1.0), end - Vec3::X).insert((Name::new("Wrecking ball"), Density(4.0), Hue(5.0))).id();
    world.spawn(D::hinge(last, ball, end, JointAxis::FREE));
    world.spawn(Emitter::bundle(12, 100, raindrop::<D>));
}

pub fn pyramid<D: Kit>(world: &mut World) {
    let mut stage = Stage::<D>::new(world, 6.0, 17.0);
    stage.floor(24.0);
    stage.pyramid(20, 0.6, Vec3::ZERO);
}

pub fn rain<D: Kit>(world: &mut World) {
    let mut stage = Stage::<D>::new(world, 5.0, 16.0);
    stage.floor(14.0);
    for side in [-1.0, 1.0] {
        stage.fixed(cuboid(0.4, 4.0, 9.8), vec3(6.8 * side, 2.0, 0.0));
        if D::AXES == 3 {
            stage.fixed(cuboid(13.2, 1.5, 0.4), vec3(0.0, 0.75, 4.7 * side));
        }
    }
    world.spawn(Emitter::bundle(3, if D::AXES == 2 { 120 } else { 300 }, raindrop::<D>));
}

pub fn shapes<D: Kit>(world: &mut World) {
    let mut stage = Stage::<D>::new(world, 4.0, 17.0);
    stage
        .fixed(D::terrain(22.0, |x, z| (x * x + z * z) / 50.0 + 0.35 * x.sin() * z.cos()), Vec3::ZERO)
        .insert((Name::new("Height field"), Hue(140.0)));
    let cells = (0..8).flat_map(|x| (0..3).flat_map(move |z| (0..=(7 - x) / 2).map(move |y| ivec3(x, y, z - 1))));
    stage.fixed(D::grid(0.6, cells), vec3(-6.0, 4.0, 0.0)).insert(Name::new("Grid"));
    let jack =
        [cuboid::<D>(2.4, 0.4, 0.4), cuboid(0.4, 2.4, 0.4), cuboid(0.4, 0.4, 2.4)].map(|bar| (Pose::IDENTITY, bar));
    stage.body(Shape::compound(jack), vec3(3.0, 5.0, 0.0)).insert(Name::new("Compound"));
    world.spawn(Emitter::bundle(10, 70, raindrop::<D>));
}

pub fn bullets<D: Kit>(world: &mut World) {
    let mut stage = Stage::<D>::new(world, 3.0, 14.0);
    stage.floor(20.0);
    stage.fixed(cuboid(0.04, 3.0, 4.0), vec3(1.0, 1.5, 0.0)).insert((Name::new("Thin wall"), Hue(200.0)));
    stage.fixed(cuboid(6.0, 0.2, 4.0), vec3(4.0, 3.1, 0.0));
    for i in 0..5 {
        stage.body(cuboid(0.1, 3.0, 1.5), vec3(2.0 + i as f32, 4.7, 0.0)).insert(Density(20.0));
    }
    world.spawn(Emitter::bundle(16, 40, |world, number| {
        let at = vec3(-9.0, 1.0 + 3.5 * (number % 2) as f32 + 0.5 * scatter(number).x, 0.0);
        loose(
            world,
            Shape::<D>::ball(0.1),
            at,
            (Bullet, Mass(0.03), velocity::<D>(150.0, 0.0, 0.0), Restitution::new(0.02), Hue(50.0)),
        )
    }));
}

pub fn sleep<D: Kit>(world: &mut World) {
    let mut stage = Stage::<D>::new(world, 3.0, 14.0);
    stage.floor(20.0);
    stage.gizmos().colliders = true;
    (0..3).for_each(|i| stage.pyramid(4, 0.9, vec3(5.0 * i as f32 - 5.0, 0.0, 0.0)));
    stage.body(Shape::ball(0.4), vec3(5.0, 8.0, 0.0)).insert(Restitution::new(0.85));
}

pub fn materials<D: Kit>(world: &mut World) {
    let mut stage = Stage::<D>::new(world, 4.5, 15.0);
    stage.floor(22.0);
    for i in 0..4 {
        let (share, ramp) = (i as f32 / 3.0, turned(vec3(-6.0, 2.0 + 2.2 * i as f32, 0.0), -0.35));
        let friction = Friction::new(0.2 + 0.2 * share);
        stage.fixed(cuboid(7.0, 0.2, 2.0), Vec3::ZERO).insert((ramp, friction));
        let place = ramp * Transform::from_xyz(-2.8, 0.4, 0.0);
        stage.body(cuboid(0.6, 0.6, 0.6), Vec3::ZERO).insert((
            Name::new(format!("Friction {:.2}", friction.sliding_coefficient)),
            place,
            friction,
        ));
        let bounce = Restitution::new(0.4 + 0.6 * share);
        stage
            .body(Shape::ball(0.35), vec3(4.0 + 1.2 * i as f32, 4.0, 0.0))
            .insert((Name::new(format!("Restitution {:.2}", bounce.coefficient)), bounce));
    }
    stage.fixed(cuboid(7.0, 0.3, 2.0), vec3(5.0, 7.0, 0.0)).insert((
        Name::new("Belt"),
        D::SurfaceVelocity::from(D::flatten(Vec3::X * -2.0)),
        Hue(40.0),
    ));
    world.spawn(Emitter::bundle(48, 12, |world, number| {
        let shape = if number % 3 == 2 { Shape::ball(0.3) } else { cuboid::<D>(0.6, 0.6, 0.6) };
        loose(world, shape, vec3(7.5, 8.0, 0.0), RollingResistance(0.2))
    }));
}

pub fn filters<D: Kit>(world: &mut World) {
    const BLUE: CollisionLayers = CollisionLayers::new(2, !2);
    let mut stage = Stage::<D>::new(world, 4.0, 14.0);
    stage.floor(20.0);
    stage.fixed(cuboid(5.0, 0.2, 3.0), vec3(-4.0, 4.0, 0.0)).insert((
        Name::new("One-way plank"),
        D::OneWay::from(D::flatten(Vec3::Y)),
        Hue(30.0),
    ));
    stage.fixed(cuboid(5.0, 0.2, 3.0), Vec3::ZERO).insert((
        Name::new("Blue bar"),
        turned(vec3(3.0, 5.0, 0.0), -0.2),
        BLUE,
        Hue(220.0),
    ));
    for at in [vec3(-4.0, 2.3, 0.0), vec3(2.5, 2.5, 0.0)] {
        stage.fixed(cuboid(3.0, 1.0, 2.0), at).insert((Name::new("Sensor"), Sensor, Tripwire, Hue(120.0)));
    }
    world.spawn(Emitter::bundle(24, 15, |world, number| match number % 3 {
        0 => loose(
            world,
            cuboid::<D>(0.6, 0.6, 0.6),
            vec3(scatter(number).x - 4.0, 0.4, 0.0),
            velocity::<D>(0.0, 10.0, 0.0),
        ),
        1 => loose(world, Shape::<D>::ball(0.3), vec3(2.5, 9.0, 0.0), (BLUE, Hue(220.0))),
        _ => loose(world, Shape::<D>::ball(0.3), vec3(2.5, 9.0, 0.0), Hue(50.0)),
    }));
}

pub fn queries<D: Kit>(world: &mut World) {
    let mut stage = Stage::<D>::new(world, 4.0, 14.0);
    stage.floor(20.0);
    for i in 0..7 {
        stage.body(assorted(i), vec3(2.0 * i as f32 - 6.0, 1.0, 0.0));
        stage.fixed(
            assorted::<D>(i).scaled(D::flatten(Vec3::splat(1.8))),
            (Vec2::from_angle(0.5 * i as f32) * 5.0).extend(0.0) + Vec3::Y * 4.5,
        );
    }
    stage.add(BodyKind::Kinematic, Shape::ball(0.2), Vec3::Y * 4.5).insert((Name::new("Scanner"), Scanner));
}
