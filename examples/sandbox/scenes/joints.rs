//! Joints.

use std::f32::consts::FRAC_PI_2;

use bevy::prelude::*;
use bevy_torsa::InsertFromEngine;
use bevy_torsa::engine::{self, Dim3, JointKind, Shape};
use bevy_torsa::prelude::*;

use crate::actors::{Emitter, Trail};

use crate::stage::*;

/// Spawns hinged links that hang from a fixed point. Returns the last link and the position of its free end.
pub fn chain<D: Kit>(
    stage: &mut Stage<D>,
    start: Vec3,
    link: Vec3,
    count: usize,
    depth: f32,
) -> (Option<Entity>, Vec3) {
    (0..count).fold((None, start), |(last, at), _| {
        let place = turned(at + 0.5 * link, link.truncate().to_angle());
        let next = stage
            .body(cuboid(0.95 * link.length(), 0.18, depth), Vec3::ZERO)
            .insert((place, Density(3.0), Paint::Wood))
            .id();
        stage.0.spawn(D::hinge(last, next, at, JointAxis::FREE));
        (Some(next), at + link)
    })
}

pub fn bridge<D: Kit>(world: &mut World) {
    let sag = slider(world, "Sag, rad", 0.25f32, 0.05..=0.4);
    let loads = slider(world, "Loads", 8, 0..=8);
    let mut stage = Stage::<D>::new(world, 3.0, 15.0);
    stage.ground().insert(Transform::from_xyz(0.0, -3.0, 0.0));
    let length = 0.7;
    let (left, middle) = chain(
        &mut stage,
        vec3(-10.0 * length * sag.cos(), 4.0, 0.0),
        Vec2::from_angle(-sag).extend(0.0) * length,
        10,
        2.5,
    );
    let (right, _) = chain(
        &mut stage,
        vec3(10.0 * length * sag.cos(), 4.0, 0.0),
        Vec2::from_angle(sag).extend(0.0) * -length,
        10,
        2.5,
    );
    stage.0.spawn_batch(right.map(|right| D::hinge(left, right, middle, JointAxis::FREE)));
    for side in [-1.0, 1.0] {
        stage.fixed(cuboid(2.0, 7.0, 3.0), vec3(7.9 * side, 0.5, 0.0));
    }
    (0..loads).for_each(|i| _ = stage.body(assorted(i), vec3(1.3 * i as f32 - 4.5, 6.0, 0.0)));
}

pub fn ragdoll<D: Kit>(world: &mut World) {
    let speed = slider(world, "Starting speed, m/s", 2.0, 0.0..=8.0);
    let swing = slider(world, "Swing of shoulders and hips, rad", 1.2, 0.3..=2.0);
    let mut stage = Stage::<D>::new(world, 3.0, 9.0);
    stage.ground();
    (0..7).for_each(|i| {
        _ = stage.fixed(cuboid(0.6, 3.5 - 0.5 * i as f32, 4.0), vec3(0.6 * i as f32 - 3.5, 1.75 - 0.25 * i as f32, 0.0))
    });
    for (i, origin) in [vec3(-3.2, 3.7, -0.8), vec3(-1.6, 5.0, 0.6), vec3(-0.6, 6.0, 0.0)].into_iter().enumerate() {
        let limb = |stage: &mut Stage<D>, from: Vec3, to: Vec3, radius: f32| {
            let place = turned(
                D::lift(D::flatten(origin + from.midpoint(to)), 0.0),
                (to - from).truncate().to_angle() + FRAC_PI_2,
            );
            let shape = Shape::capsule(radius, (from.distance(to) - radius).max(0.0));
            stage
                .body(shape, Vec3::ZERO)
                .insert((place, velocity::<D>(speed, 0.0, 0.0), Density(20.0), Paint::bright(2 * i)))
                .id()
        };
        let (hips, neck) = (Vec3::Y * 0.95, Vec3::Y * 1.5);
        let (torso, head) =
            (limb(&mut stage, hips, neck, 0.16), limb(&mut stage, neck + Vec3::Y * 0.14, neck + Vec3::Y * 0.26, 0.13));
        stage.0.spawn(D::socket(torso, head, origin + neck, Vec3::Y, 0.6));
        for side in [-1.0, 1.0] {
            for (root, bone, radius) in [
                (neck + vec3(0.18 * side, -0.08, 0.0), Vec3::X * 0.32 * side, 0.06),
                (hips + Vec3::X * 0.1 * side, Vec3::Y * -0.45, 0.08),
            ] {
                let (upper, lower) = (
                    limb(&mut stage, root, root + bone, radius),
                    limb(&mut stage, root + bone, root + 2.0 * bone, radius),
                );
                stage.0.spawn(D::socket(torso, upper, origin + root, bone, swing));
                stage.0.spawn(D::hinge(Some(upper), lower, origin + root + bone, JointAxis::limited(-2.2, 0.0)));
            }
        }
    }
}

pub fn double_pendulum<D: Kit>(world: &mut World) {
    let start = slider(world, "Starting angle, rad", 0.5, -1.5..=1.5);
    let difference = slider(world, "Difference, rad", 0.001, 0.0..=0.01);
    let mut stage = Stage::<D>::new(world, -0.5, 7.5);
    stage.ground().insert(Transform::from_xyz(0.0, -4.0, 0.0));
    stage.gizmos().joints = true;
    for (paint, angle) in [(Paint::Coral, start), (Paint::Amber, start + difference)] {
        let (rod, mut last) = (Vec2::from_angle(angle).extend(0.0) * 1.5, None);
        for i in [0.0, 1.0] {
            let parts = (turned(rod * (i + 0.5), angle + FRAC_PI_2), CollisionLayers::NONE, paint);
            let next = stage.body(Shape::capsule(0.08, 1.5), Vec3::ZERO).insert(parts).id();
            stage.0.spawn(D::hinge(last.replace(next), next, rod * i, JointAxis::FREE));
        }
        stage.0.insert_batch(last.map(|tip| (tip, Trail::default())));
    }
}

pub fn gyroscope(world: &mut World) {
    let spin = slider(world, "Spin, rad/s", 40.0, 5.0..=150.0);
    let radius = slider(world, "Radius, m", 0.9, 0.4..=1.0);
    let mut stage = Stage::<Dim3>::new(world, 1.5, 6.0);
    stage.ground();
    stage.gizmos().joints = true;
    stage.fixed(Shape::cone(0.3, 2.0), Vec3::Y).insert(CollisionLayers::NONE);
    let axle = (Collider3d::cylinder(0.04, 0.8), Transform::from_xyz(0.0, 0.4, 0.0), Density(0.1));
    let wheel = (
        Name::new("Wheel"),
        turned(vec3(0.8, 2.0, 0.0), FRAC_PI_2),
        AngularVelocity3d(Vec3::X * spin),
        Paint::Amber,
        Trail::default(),
    );
    let wheel = stage.body(Shape::cylinder(radius, 0.15), Vec3::ZERO).insert((wheel, children![axle])).id();
    world.spawn(Joint3d::ball(None, wheel).at(Vec3::Y * 2.0));
}

pub fn kinds<D: Kit>(world: &mut World) {
    let frequency = slider(world, "Springs' frequency, Hz", 0.8, 0.5..=5.0);
    let speed = slider(world, "Motor's speed, rad/s", 2.0, -10.0..=10.0);
    let mut stage = Stage::<D>::new(world, 3.5, 13.0);
    stage.ground();
    stage.face_on();
    stage.gizmos().joints = true;

    let (spring, motor) = (JointSpring::new(frequency, 0.02), JointMotor::speed(speed, 100.0));
    let all: [(&str, JointKind<D>); 6] = [
        ("Hinge", JointKind::Hinge(JointAxis::FREE)),
        ("Limit", JointKind::Hinge(JointAxis::limited(-0.8, 0.0))),
        ("Motor", JointKind::Hinge(JointAxis::FREE.with_motor(motor))),
        ("Slider", JointKind::Slider(JointAxis::FREE.with_spring(spring.towards(-0.5)))),
        ("Rope", JointKind::Distance(JointAxis::limited(0.0, 2.0))),
        ("Spring", JointKind::Distance(JointAxis::FREE.with_spring(spring.towards(2.0)))),
    ];
    for (number, (name, kind)) in all.into_iter().enumerate() {
        let mount = vec3(2.6 * number as f32 - 6.5, 5.0, 0.0);
        stage.label(name, mount + Vec3::Y * 2.0);
        let drop = if matches!(kind, JointKind::Distance(_)) { vec3(0.2, -1.0, 0.0) } else { Vec3::ZERO };
        let parts = (Name::new(name), Paint::bright(number));
        let arm = stage.body(cuboid(1.1, 0.35, 0.35), mount + drop + Vec3::X * 0.5).insert(parts).id();
        stage.join(None, arm, kind, [mount, Vec3::X * -0.5]);
    }
}

pub fn breaking<D: Kit>(world: &mut World) {
    let weakest = slider(world, "Strength of the weakest mount, N", 200.0, 50.0..=500.0);
    let interval = slider(world, "Steps between balls", 10, 5..=40);
    let mut stage = Stage::<D>::new(world, 4.0, 12.0);
    stage.ground();
    stage.face_on();
    stage.gizmos().joints = true;
    for (x, limit) in [(-4.5, weakest), (0.0, 2.0 * weakest), (4.5, 3.0 * weakest)] {
        stage.label(format!("Breaks at {limit:.0} N"), vec3(x, 6.6, 0.0));
        let bar = |x: f32, y: f32, size: Shape<D>| (engine::Pose::at(D::flatten(vec3(x, y, 0.0))), size);
        let sides = [-1.4, 1.4].map(|x| bar(x, 0.7, cuboid(0.2, 1.6, 1.4)));
        let ends = [-0.8, 0.8].map(|z| (engine::Pose::at(D::flatten(vec3(0.0, 0.25, z))), cuboid(3.0, 0.7, 0.2)));
        let tray = Shape::compound(
            sides
                .into_iter()
                .chain([bar(0.0, 0.0, cuboid(2.6, 0.2, 1.4))])
                .chain(ends.into_iter().filter(|_| D::AXES == 3)),
        );
        let tray = stage.body(tray, vec3(x, 3.5, 0.0)).insert((Name::new("Tray"), Mass(1.0), Paint::Wood)).id();
        let frames = [engine::Pose::at(D::flatten(vec3(x, 3.5, 0.0))), engine::Pose::IDENTITY];
        let mut options = engine::JointOptions::<D>::new(JointKind::Fixed, frames);
        options.break_force = limit;
        stage.0.spawn(Name::new("Mount")).insert_joint(None, tray, &options);
    }
    world.spawn(Emitter::bundle(interval, 90, |world, number| {
        let at = vec3(4.5 * (number % 3) as f32 - 4.5, 5.6, 0.0) + scatter(number) * vec3(0.9, 0.0, 0.3);
        loose(world, Shape::<D>::ball(0.22), at, Mass(0.05 + 0.02 * number.min(200) as f32))
    }));
}
