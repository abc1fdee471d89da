//! Gears, pulleys and paths.

use std::f32::consts::TAU;

use bevy::prelude::*;

use bevy_torsa::engine::{self, JointKind, JointPath, Shape};
use bevy_torsa::prelude::*;

use crate::stage::*;

/// Spawns a hinged cog, shaped as a cross to make its rotation visible.
fn cog<D: Kit>(stage: &mut Stage<D>, at: Vec3, radius: f32, axis: JointAxis) -> Entity {
    let cog = stage.body(cuboid(2.0 * radius, 0.25, 0.3), at).id();
    stage.0.spawn((D::Collider::from(cuboid(0.25, 2.0 * radius, 0.3)), Transform::default(), ChildOf(cog)));
    stage.0.spawn(D::hinge(None, cog, at, axis));
    cog
}

pub fn machines<D: Kit>(world: &mut World) {
    let speed = slider(world, "Motor's speed, rad/s", 2.0, -8.0..=8.0);
    let mass = slider(world, "Heavier box, kg", 1.1, 1.0..=3.0);
    let mut stage = Stage::<D>::new(world, 5.0, 15.0);
    stage.ground();
    stage.gizmos().joints = true;

    let driver = cog(&mut stage, vec3(-8.0, 4.0, 0.0), 0.6, JointAxis::FREE.with_motor(JointMotor::speed(speed, 50.0)));
    let driven = cog(&mut stage, vec3(-6.0, 4.0, 0.0), 1.2, JointAxis::FREE);
    stage.join(Some(driver), driven, JointKind::Gear { ratio: -0.5 }, [Vec3::ZERO; 2]);
    // An off-centre weight swings this pinion back and forth.
    let pinion = cog(&mut stage, vec3(-7.0, 8.0, 0.0), 0.8, JointAxis::FREE);
    stage.0.spawn((
        D::Collider::from(Shape::ball(0.25)),
        Density(30.0),
        Transform::from_xyz(0.6, 0.0, 0.0),
        ChildOf(pinion),
    ));
    let rack = stage.body(cuboid(4.0, 0.2, 0.3), vec3(-6.0, 7.0, 0.0)).id();
    stage.join(None, rack, JointKind::Slider(engine::JointAxis::FREE), [vec3(-6.0, 7.0, 0.0), Vec3::ZERO]);
    stage.join(Some(pinion), rack, JointKind::RackAndPinion { radius: 0.9 }, [Vec3::ZERO; 2]);

    let [light, heavy] = [(-2.5, 1.0), (-0.5, mass)]
        .map(|(x, mass)| stage.body(cuboid(0.8, 0.8, 0.8), vec3(x, 4.0, 0.0)).insert(Mass(mass)).id());
    let wheels = [-2.5, -0.5].map(|x| D::flatten(vec3(x, 9.0, 0.0)));
    stage.join(Some(light), heavy, JointKind::Pulley { wheels, ratio: 1.0, length: 10.0 }, [Vec3::ZERO; 2]);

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
    stage.join(None, cart, JointKind::Path { path, travel: engine::JointAxis::FREE, aligns: true }, [Vec3::ZERO; 2]);
}
