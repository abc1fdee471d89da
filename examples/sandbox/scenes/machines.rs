//! Gears, pulleys, paths and a vehicle.

use std::f32::consts::TAU;

use bevy::prelude::*;
use bevy_torsa::InsertFromEngine;
use bevy_torsa::engine::{self, Dim3, JointKind, JointOptions, JointPath, Pose, Shape};
use bevy_torsa::prelude::*;
use bevy_torsa::vehicle::{Vehicle3d, Wheel3d};

use crate::camera::Followed;
use crate::stage::*;

/// A cross, which shows that it turns.
fn cog<D: Kit>(stage: &mut Stage<D>, at: Vec3, radius: f32, axis: JointAxis) -> Entity {
    let cog = stage.body(cuboid(2.0 * radius, 0.25, 0.3), at).id();
    stage.0.spawn((D::Collider::from(cuboid(0.25, 2.0 * radius, 0.3)), Transform::default(), ChildOf(cog)));
    stage.0.spawn(D::hinge(None, cog, at, axis));
    cog
}

/// With its frames at the two bodies' origins.
fn join<D: Kit>(stage: &mut Stage<D>, first: Option<Entity>, second: Entity, kind: JointKind<D>) {
    stage.0.spawn_empty().insert_joint(first, second, &JointOptions::new(kind, [Pose::IDENTITY; 2]));
}

pub fn machines<D: Kit>(world: &mut World) {
    let mut stage = Stage::<D>::new(world, 5.0, 14.0);
    stage.floor(22.0);
    stage.gizmos().joints = true;

    let driver = cog(&mut stage, vec3(-8.0, 4.0, 0.0), 0.6, JointAxis::FREE.with_motor(JointMotor::speed(2.0, 50.0)));
    let driven = cog(&mut stage, vec3(-6.0, 4.0, 0.0), 1.2, JointAxis::FREE);
    join(&mut stage, Some(driver), driven, JointKind::Gear { ratio: -0.5 });
    // A weight swings this pinion to and fro.
    let pinion = cog(&mut stage, vec3(-7.0, 8.0, 0.0), 0.8, JointAxis::FREE);
    stage.0.spawn((
        D::Collider::from(Shape::ball(0.25)),
        Density(30.0),
        Transform::from_xyz(0.6, 0.0, 0.0),
        ChildOf(pinion),
    ));
    let rack = stage.body(cuboid(4.0, 0.2, 0.3), vec3(-6.0, 7.0, 0.0)).id();
    let frames = [Pose::at(D::flatten(vec3(-6.0, 7.0, 0.0))), Pose::IDENTITY];
    stage.0.spawn_empty().insert_joint(
        None,
        rack,
        &JointOptions::<D>::new(JointKind::Slider(engine::JointAxis::FREE), frames),
    );
    join(&mut stage, Some(pinion), rack, JointKind::RackAndPinion { radius: 0.9 });

    let [light, heavy] = [(-2.5, 1.0), (-0.5, 1.1)]
        .map(|(x, mass)| stage.body(cuboid(0.8, 0.8, 0.8), vec3(x, 4.0, 0.0)).insert(Mass(mass)).id());
    let wheels = [-2.5, -0.5].map(|x| D::flatten(vec3(x, 9.0, 0.0)));
    join(&mut stage, Some(light), heavy, JointKind::Pulley { wheels, ratio: 1.0, length: 10.0 });

    let point = |angle: f32| {
        D::flatten(vec3(
            4.5 + 3.0 * angle.sin(),
            5.0 + 3.0 * angle.cos() + 0.7 * (2.0 * angle).sin(),
            1.5 * angle.sin(),
        ))
    };
    let path = JointPath::<D>::new(&(0..24).map(|i| point(TAU * i as f32 / 24.0)).collect::<Vec<_>>(), true);
    let start = path.pose_at(0.0);
    let place = Transform::from_translation(D::lift(start.position, 0.0)).with_rotation(D::to_quat(start.rotation));
    let cart = stage.body(cuboid(1.0, 0.4, 0.6), Vec3::ZERO).insert((place, velocity::<D>(4.0, 0.0, 0.0))).id();
    join(&mut stage, None, cart, JointKind::Path { path, travel: engine::JointAxis::FREE, aligns: true });
}

pub fn vehicle(world: &mut World) {
    let mut stage = Stage::<Dim3>::new(world, 0.0, 12.0);
    stage.gizmos().vehicles = true;
    stage
        .fixed(Dim3::terrain(200.0, |x, z| 0.8 * (0.12 * x).sin() * (0.1 * z).sin()), Vec3::ZERO)
        .insert(Friction::new(0.9));
    stage.pyramid(4, 0.8, vec3(0.0, 0.2, -15.0));
    let chassis = (Name::new("Car"), Vehicle3d::default(), Mass(100.0), Followed);
    let car = stage.body(cuboid(1.5, 0.5, 4.0), Vec3::Y).insert(chassis).id();
    for (name, x, z) in
        [("Front left", -0.9, -1.3), ("Front right", 0.9, -1.3), ("Rear left", -0.9, 1.3), ("Rear right", 0.9, 1.3)]
    {
        stage.0.spawn((Name::new(name), Wheel3d::new(0.4), Transform::from_xyz(x, -0.3, z), ChildOf(car)));
    }
}
