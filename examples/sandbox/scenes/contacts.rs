//! Stacks, crowds, materials and fast bodies.

use bevy::prelude::*;
use bevy_torsa::engine::{BodyKind, Shape};
use bevy_torsa::prelude::*;
use bevy_torsa_inspector::Coloring;

use super::joints::chain;
use crate::actors::{Emitter, Shuttle};
use crate::stage::*;

pub fn raindrop<D: Kit>(world: &mut World, number: usize) -> Entity {
    let spin = D::AngularVelocity::from(D::about_z(3.0 * scatter(number).z));
    loose(
        world,
        assorted::<D>(number),
        scatter(number) * vec3(5.0, 0.0, 3.0) + Vec3::Y * 13.0,
        (spin, velocity::<D>(0.0, -6.0, 0.0)),
    )
}

pub fn playground<D: Kit>(world: &mut World) {
    let rows = slider(world, "Rows of boxes", 8, 1..=10);
    let density = slider(world, "Ball's density, kg/m³", 4.0, 0.5..=40.0);
    let spin = slider(world, "Paddle's spin, rad/s", 1.2, -5.0..=5.0);
    let mut stage = Stage::<D>::new(world, 5.2, 15.5);
    stage.ground();
    stage.pyramid(rows, 0.9, vec3(0.5, 0.0, 0.0));
    let paddle = (Name::new("Paddle"), D::AngularVelocity::from(D::about_z(spin)));
    stage.add(BodyKind::Kinematic, cuboid(3.6, 0.3, 3.6), vec3(7.2, 2.2, 0.0)).insert(paddle);
    let (last, end) = chain(&mut stage, vec3(-1.5, 10.5, 0.0), vec3(-0.7, 0.0, 0.0), 10, 0.2);
    stage.fixed(Shape::ball(0.25), vec3(-1.5, 10.5, 0.0)).insert((Name::new("Hook"), CollisionLayers::NONE));
    let ball = stage
        .body(Shape::ball(1.0), end - Vec3::X)
        .insert((Name::new("Wrecking ball"), Density(density), Paint::Slate))
        .id();
    world.spawn(D::hinge(last, ball, end, JointAxis::FREE));
    world.spawn(Emitter::bundle(12, 100, raindrop::<D>));
}

pub fn pyramid<D: Kit>(world: &mut World) {
    let rows = slider(world, "Rows", 20, 2..=40);
    let size = slider(world, "Size of a box, m", 0.6, 0.1..=0.8);
    let mut stage = Stage::<D>::new(world, 6.0, 17.0);
    stage.ground();
    stage.pyramid(rows, size, Vec3::ZERO);
}

pub fn rain<D: Kit>(world: &mut World) {
    let interval = slider(world, "Steps between shapes", 3, 2..=30);
    let most = slider(world, "Shapes", if D::AXES == 2 { 120 } else { 300 }, 10..=600);
    let mut stage = Stage::<D>::new(world, 5.0, 16.0);
    stage.ground();
    for side in [-1.0, 1.0] {
        stage.fixed(cuboid(0.4, 4.0, 9.8), vec3(6.8 * side, 2.0, 0.0));
        if D::AXES == 3 {
            stage.fixed(cuboid(13.2, 1.5, 0.4), vec3(0.0, 0.75, 4.7 * side));
        }
    }
    world.spawn(Emitter::bundle(interval, most, raindrop::<D>));
}

pub fn bullets<D: Kit>(world: &mut World) {
    let thickness = slider(world, "Wall's thickness, m", 0.04, 0.005..=0.3);
    let mut stage = Stage::<D>::new(world, 3.0, 14.0);
    stage.ground();
    stage.fixed(cuboid(thickness, 3.0, 4.0), vec3(1.0, 1.5, 0.0)).insert((Name::new("Thin wall"), Paint::Teal));
    stage.fixed(cuboid(6.0, 0.2, 4.0), vec3(4.0, 3.1, 0.0));
    for i in 0..5 {
        stage.body(cuboid(0.1, 3.0, 1.5), vec3(2.0 + i as f32, 4.7, 0.0)).insert(Density(20.0));
    }
    world.spawn(Emitter::bundle(16, 40, |world, number| {
        let speed = slider(world, "Speed, m/s", 150.0, 10.0..=1000.0);
        let at = vec3(-9.0, 1.0 + 3.5 * (number % 2) as f32 + 0.5 * scatter(number).x, 0.0);
        loose(
            world,
            Shape::<D>::ball(0.1),
            at,
            (Bullet, Mass(0.03), velocity::<D>(speed, 0.0, 0.0), Restitution::new(0.02), Paint::Amber),
        )
    }));
}

pub fn sleep<D: Kit>(world: &mut World) {
    let rows = slider(world, "Rows of boxes", 4, 1..=5);
    let bounce = slider(world, "Ball's restitution", 0.85, 0.0..=1.0);
    let mut stage = Stage::<D>::new(world, 3.0, 14.0);
    stage.ground();
    stage.color_by(Coloring::Sleep);
    (0..3).for_each(|i| stage.pyramid(rows, 0.9, vec3(5.0 * i as f32 - 5.0, 0.0, 0.0)));
    stage.body(Shape::ball(0.4), vec3(5.0, 8.0, 0.0)).insert(Restitution::new(bounce));
}

pub fn materials<D: Kit>(world: &mut World) {
    let slope = slider(world, "Slope of the ramps, rad", 0.35, 0.1..=0.5);
    let speed = slider(world, "Belt's speed, m/s", 2.0, -4.0..=4.0);
    let mut stage = Stage::<D>::new(world, 4.5, 15.0);
    stage.ground();
    for i in 0..4 {
        let (fraction, ramp) = (i as f32 / 3.0, turned(vec3(-5.0, 2.0 + 2.2 * i as f32, 0.0), -slope));
        let friction = Friction::new(0.2 + 0.2 * fraction);
        stage.fixed(cuboid(7.0, 0.2, 2.0), Vec3::ZERO).insert((ramp, friction));
        stage.label(format!("Friction {:.2}", friction.sliding_coefficient), ramp.translation - vec3(0.5, 0.6, 0.0));
        let place = ramp * Transform::from_xyz(-2.8, 0.4, 0.0);
        stage.body(cuboid(0.6, 0.6, 0.6), Vec3::ZERO).insert((
            Name::new(format!("Friction {:.2}", friction.sliding_coefficient)),
            place,
            friction,
        ));
        let bounce = Restitution::new(0.4 + 0.6 * fraction);
        stage.label(format!("{:.1}", bounce.coefficient), vec3(4.0 + 1.2 * i as f32, 4.9, 0.0));
        stage
            .body(Shape::ball(0.35), vec3(4.0 + 1.2 * i as f32, 4.0, 0.0))
            .insert((Name::new(format!("Restitution {:.2}", bounce.coefficient)), bounce));
    }
    stage.fixed(cuboid(7.0, 0.3, 2.0), vec3(5.0, 7.0, 0.0)).insert((
        Name::new("Belt"),
        D::SurfaceVelocity::from(D::flatten(Vec3::X * -speed)),
        Paint::Slate,
    ));
    world.spawn(Emitter::bundle(48, 12, |world, number| {
        let shape = if number % 3 == 2 { Shape::ball(0.3) } else { cuboid::<D>(0.6, 0.6, 0.6) };
        loose(world, shape, vec3(7.5, 8.0, 0.0), RollingResistance(0.2))
    }));
}

pub fn heavy<D: Kit>(world: &mut World) {
    let light = slider(world, "Mass of a light box, kg", 1.0, 1.0..=10.0);
    let count = slider(world, "Light boxes in a stack", 3, 1..=4);
    let mut stage = Stage::<D>::new(world, 1.8, 8.0);
    stage.ground();
    stage.color_by(Coloring::Load);
    for (x, mass) in [(-3.2, 10.0), (0.0, 100.0), (3.2, 1000.0)] {
        (0..count).for_each(|i| {
            _ = stage.body(cuboid(0.6, 0.6, 0.6), vec3(x, 0.3 + 0.6 * i as f32, 0.0)).insert(Mass(light))
        });
        stage
            .body(cuboid(1.5, 1.5, 1.5), vec3(x, 0.75 + 0.6 * count as f32, 0.0))
            .insert((Name::new(format!("{mass} kg")), Mass(mass)));
        stage.label(format!("{mass} kg on {light} kg"), vec3(x, 2.1 + 0.6 * count as f32, 0.0));
    }
}

pub fn crowd<D: Kit>(world: &mut World) {
    let count = slider(world, "Bodies", 10_000, 1000..=10_000);
    let size = slider(world, "Size, m", 0.55, 0.3..=0.6);
    let ([across, deep], height) = if D::AXES == 2 { ([125, 1], 95.0) } else { ([25, 25], 42.0) };
    let mut stage = Stage::<D>::new(world, 0.3 * height, height);
    stage.ground();
    let shapes = [Shape::<D>::ball(0.55 * size), cuboid(size, size, size)];
    for number in 0..count {
        let (column, row, layer) = (number % across, number / across % deep, number / (across * deep));
        let cell = vec3(column as f32 - 0.5 * across as f32, layer as f32 + 4.0, row as f32 - 0.5 * deep as f32);
        let paint = Paint::bright(7 * number / count);
        stage.body(shapes[layer % 2].clone(), 0.8 * cell + 0.08 * scatter(number)).insert(paint);
    }
    for side in [-1.0, 1.0].into_iter().filter(|_| D::AXES == 2) {
        stage.fixed(cuboid(2.0, 45.0, 1.0), vec3(53.0 * side, 22.5, 0.0));
    }
}

pub fn platforms<D: Kit>(world: &mut World) {
    let period = slider(world, "Time of a round trip, s", 6.0, 1.5..=12.0);
    let rows = slider(world, "Rows of boxes", 3, 1..=4);
    let mut stage = Stage::<D>::new(world, 3.0, 11.0);
    stage.ground();
    for (name, start, way) in
        [("Lift", vec3(-4.0, 0.5, 0.0), Vec3::Y * 4.0), ("Ferry", vec3(0.0, 2.0, 0.0), Vec3::X * 4.5)]
    {
        let motion = (Shuttle::new([start, start + way], period), D::TargetPose::from(D::isometry(start)));
        stage.add(BodyKind::Kinematic, cuboid(3.0, 0.3, 2.5), start).insert((Name::new(name), motion));
        stage.pyramid(rows, 0.6, start + Vec3::Y * 0.15);
    }
}
