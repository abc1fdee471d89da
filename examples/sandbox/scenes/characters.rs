//! Characters, and ragdolls from a skinned figure.

use bevy::camera::visibility::NoFrustumCulling;
use bevy::prelude::*;
use bevy_torsa::body::{Dominance, GroundFriction};
use bevy_torsa::engine::{BodyKind, Dim2, Dim3, Shape};
use bevy_torsa::prelude::*;
use bevy_torsa::ragdoll::{Ragdoll3d, RagdollMode};

use crate::actors::{SeenFromAbove, Shuttle};
use crate::camera::Followed;
use crate::figure::spawn_figure;
use crate::stage::*;

pub fn figures(world: &mut World) {
    let height = slider(world, "Starting height, m", 0.05, 0.05..=2.0);
    let spacing = slider(world, "Spacing, m", 1.6, 0.6..=2.0);
    let mut stage = Stage::<Dim3>::new(world, 1.1, 4.5);
    stage.ground();
    for (index, mode) in (0u8..).zip([RagdollMode::Animated, RagdollMode::Powered, RagdollMode::Limp]) {
        let place = Transform::from_xyz(spacing * (f32::from(index) - 1.0), height, 0.0);
        let name = Name::new(format!("{mode:?}"));
        stage.label(name.as_str(), place.translation + Vec3::Y * 2.2);
        let world = &mut *stage.0;
        let root = world.spawn((Ragdoll3d::default().with_mode(mode), place, name, Visibility::default(), Prop)).id();
        let paint = world.add_asset(Paint::bright(2 * usize::from(index)).color());
        let mesh = spawn_figure(world, root);
        world.entity_mut(mesh).insert((MeshMaterial3d::<StandardMaterial>(paint), NoFrustumCulling));
    }
}

pub fn character<D: Kit>(world: &mut World) {
    let rise = slider(world, "Height of a stair, m", 0.2, 0.05..=0.4);
    let slope = slider(world, "Slope, rad", 0.45, 0.1..=1.1);
    let mut stage = Stage::<D>::new(world, 1.0, 12.0);
    stage.ground();
    for step in 1..=8 {
        let height = rise * step as f32;
        stage.fixed(cuboid(0.5, height, 3.0), vec3(1.5 + 0.5 * step as f32, 0.5 * height, 0.0));
    }
    let ends = [vec3(7.0, 1.45, 0.0), vec3(12.0, 3.5, 0.0)];
    let ferry = (Name::new("Ferry"), Shuttle::new(ends, 8.0), D::TargetPose::from(D::isometry(ends[0])));
    stage.add(BodyKind::Kinematic, cuboid(2.4, 0.3, 3.0), ends[0]).insert(ferry);
    stage.fixed(cuboid(5.0, 0.3, 3.0), Vec3::ZERO).insert((Name::new("Slope"), turned(vec3(-8.5, 1.0, 0.0), -slope)));
    stage.fixed(cuboid(2.5, 0.15, 2.0), vec3(-1.0, 1.5, -2.0)).insert((
        Name::new("One-way plank"),
        D::OneWay::from(D::flatten(Vec3::Y)),
        Paint::Wood,
    ));
    stage.pyramid(3, 0.6, vec3(-4.0, 0.0, 0.0));
    let player = (Name::new("Player"), D::character(), Paint::Coral, Followed);
    stage.add(BodyKind::Kinematic, Shape::capsule(0.3, 0.7), vec3(0.8, 0.7, 0.0)).insert(player);
}

pub fn top_down(world: &mut World) {
    let speed = slider(world, "Starting speed, m/s", 3.2, 1.0..=10.0);
    let grip = slider(world, "Big crates' ground friction", 0.4, 0.0..=1.0);
    let mut stage = Stage::<Dim2>::new(world, 0.0, 12.0);
    stage.weightless();
    for side in [-1.0, 1.0] {
        stage.fixed(cuboid(14.4, 0.4, 1.0), Vec3::Y * 5.0 * side);
        stage.fixed(cuboid(0.4, 9.6, 1.0), Vec3::X * 7.0 * side);
    }
    for (lane, friction) in [0.05, 0.15, 0.6].into_iter().enumerate() {
        let start = vec3(-5.5, 3.5 - 1.7 * lane as f32, 0.0);
        stage.key(format!("Ground friction {friction}"), start + vec3(-0.4, 0.8, 0.0), Paint::bright(lane + 1));
        stage.body(cuboid(0.7, 0.7, 1.0), start).insert((
            GroundFriction(friction),
            velocity::<Dim2>(speed, 0.0, 0.0),
            Paint::bright(lane + 1),
        ));
    }
    stage.label("It dominates, so crates cannot stop it", vec3(0.0, -1.6, 0.0));
    stage.body(Shape::ball(0.3), vec3(-6.0, -3.0, 0.0)).insert((
        Name::new("Plough"),
        Dominance(1),
        Restitution::new(1.0),
        velocity::<Dim2>(2.0, 0.0, 0.0),
        Paint::Slate,
    ));
    (0..4).for_each(|i| {
        _ = stage
            .body(cuboid(0.9, 0.9, 1.0), vec3(2.0 * i as f32 - 3.0, -3.0 + 0.55 * (i % 2 * 2 - 1) as f32, 0.0))
            .insert((GroundFriction(grip), Paint::Wood))
    });
    let player = (Name::new("Player"), Character2d::top_down(), SeenFromAbove, Paint::Coral);
    stage.add(BodyKind::Kinematic, Shape::ball(0.4), vec3(4.5, 0.0, 0.0)).insert(player);
}
