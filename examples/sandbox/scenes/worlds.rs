//! Several worlds, a far one, and one from a glTF file.

use bevy::math::DVec3;
use bevy::prelude::*;
use bevy_torsa::engine::{Dim3, Shape};
use bevy_torsa::prelude::*;
use bevy_torsa::worlds::{InWorld, ShiftOrigin};

use crate::actors::Replayed;
use crate::stage::*;

pub fn worlds<D: Kit>(world: &mut World) {
    let count = slider(world, "Boxes in each", 5, 1..=5);
    let bounce = slider(world, "Restitution", 0.0, 0.0..=0.9);
    let mut stage = Stage::<D>::new(world, 4.0, 13.0);
    stage.ground().insert(Transform::from_xyz(0.0, -0.4, 0.0));
    for (number, (name, gravity)) in
        [("The Moon", 1.62), ("The Earth", 9.81), ("Jupiter", 24.8)].into_iter().enumerate()
    {
        let at = Vec3::X * (5.0 * number as f32 - 5.0);
        let own = InWorld(stage.0.spawn((Name::new(name), D::world(Vec3::NEG_Y * gravity), Prop)).id());
        stage.label(format!("{name}\n{gravity} m/s²"), at + Vec3::Y * 9.0);
        stage.fixed(cuboid(4.4, 0.4, 4.4), at - Vec3::Y * 0.2).insert(own);
        for i in 0..count {
            let place = turned(at + vec3(0.05 * i as f32, 3.0 + 1.1 * i as f32, 0.0), 0.04 * i as f32);
            stage.body(cuboid(0.9, 0.9, 0.9), Vec3::ZERO).insert((
                place,
                own,
                Restitution::new(bounce),
                Paint::bright(2 * number),
                Replayed::every(6.0),
            ));
        }
    }
}

pub fn far_away<D: Kit>(world: &mut World) {
    let distance = slider(world, "Distance, km", 10_000.0, 0.0..=1e6);
    let speed = slider(world, "Ball's speed, m/s", 1.2, 0.5..=4.0);
    let far = DVec3::X * 1e3 * distance;
    let mut stage = Stage::<D>::new(world, 0.4, 1.6);
    ShiftOrigin::by(far).apply(stage.0);
    stage.ground().insert(D::precise(far));
    for i in 0..12 {
        let at = far + DVec3::new(0.14 * f64::from(i) - 0.6, 0.125, 0.0);
        stage.body(cuboid(0.03, 0.25, 0.14), Vec3::ZERO).insert((D::precise(at), Mass(0.1), Paint::bright(i as usize)));
    }
    let ball = (D::precise(far + DVec3::new(-1.3, 0.09, 0.0)), Mass(0.3), velocity::<D>(speed, 0.0, 0.0), Paint::Slate);
    stage.body(Shape::ball(0.09), Vec3::ZERO).insert(ball);
}

pub fn level(world: &mut World) {
    let scale = slider(world, "Scale", 1.0, 0.5..=2.0);
    let tilt = slider(world, "Tilt, rad", 0.0, -0.3..=0.3);
    Stage::<Dim3>::new(world, 2.0, 9.0);
    let scene = world.resource::<AssetServer>().load("embedded://sandbox/level.gltf#Scene0");
    world.spawn((
        WorldAssetRoot(scene),
        Name::new("Level"),
        turned(Vec3::ZERO, tilt).with_scale(Vec3::splat(scale)),
        Prop,
    ));
}
