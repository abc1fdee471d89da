//! Shapes of many parts, and concave ones.

use std::f32::consts::{FRAC_PI_2, TAU};

use bevy::prelude::*;
use bevy_torsa::engine::{Dim2, Dim3, Pose, Shape};
use bevy_torsa::prelude::*;

use super::contacts::raindrop;
use crate::actors::Emitter;
use crate::stage::*;

pub fn shapes<D: Kit>(world: &mut World) {
    let bumps = slider(world, "Height of the bumps, m", 0.35f32, 0.0..=0.55);
    let most = slider(world, "Shapes", 70, 10..=300);
    let mut stage = Stage::<D>::new(world, 4.0, 19.0);
    stage.ground().insert(Transform::from_xyz(0.0, -0.6, 0.0));
    stage
        .fixed(D::terrain(22.0, move |x, z| (x * x + z * z) / 50.0 + bumps * x.sin() * z.cos()), Vec3::ZERO)
        .insert((Name::new("Height field"), Paint::Grass));
    let cells = (0..8).flat_map(|x| (0..3).flat_map(move |z| (0..=(7 - x) / 2).map(move |y| ivec3(x, y, z - 1))));
    stage.fixed(D::grid(0.6, cells), vec3(-6.0, 4.0, 0.0)).insert(Name::new("Grid"));
    let jack =
        [cuboid::<D>(2.4, 0.4, 0.4), cuboid(0.4, 2.4, 0.4), cuboid(0.4, 0.4, 2.4)].map(|bar| (Pose::IDENTITY, bar));
    stage.body(Shape::compound(jack), vec3(3.0, 5.0, 0.0)).insert(Name::new("Compound"));
    world.spawn(Emitter::bundle(10, most, raindrop::<D>));
}

/// Returns the surface of revolution about y of a closed profile, whose points are a radius and a height.
fn lathed(profile: &[Vec2], sides: u32) -> Shape<Dim3> {
    let count = profile.len() as u32;
    let turned = |side: u32| {
        profile.iter().map(move |point| Quat::from_rotation_y(TAU * side as f32 / sides as f32) * point.extend(0.0))
    };
    let index = |side: u32, point: u32| side % sides * count + point % count;
    let quad = |(s, p): (u32, u32)| {
        [[index(s, p), index(s + 1, p), index(s + 1, p + 1)], [index(s, p), index(s + 1, p + 1), index(s, p + 1)]]
    };
    let indices: Vec<_> =
        (0..sides).flat_map(|side| (0..count).map(move |point| (side, point))).flat_map(quad).collect();
    Shape::triangle_mesh(&(0..sides).flat_map(turned).collect::<Vec<_>>(), &indices).expect("it has triangles")
}

/// Returns half of the cross-section of a bowl with a flat base.
fn bowl_profile() -> Vec<Vec2> {
    let outside = [(0.0, 0.0), (0.9, 0.0), (1.4, 0.3), (1.8, 0.75), (2.0, 1.3)];
    let inside = [(1.8, 1.3), (1.62, 0.85), (1.27, 0.46), (0.85, 0.2), (0.0, 0.2)];
    outside.into_iter().chain(inside).map(Vec2::from).collect()
}

pub fn concave_3d(world: &mut World) {
    let rings = slider(world, "Rings", 5, 2..=7);
    let most = slider(world, "Balls", 16, 1..=40);
    let mut stage = Stage::<Dim3>::new(world, 3.0, 9.0);
    stage.ground();
    stage.body(lathed(&bowl_profile(), 20), vec3(-2.0, 0.3, 0.0)).insert((Name::new("Bowl"), Paint::Stone));
    let tube: Vec<_> = (0..6).map(|i| Vec2::X * 0.55 + Vec2::from_angle(TAU * i as f32 / 6.0) * 0.13).collect();
    let ring = lathed(&tube, 14);
    for i in 0..rings {
        let turn = Quat::from_rotation_y(FRAC_PI_2 * i as f32) * Quat::from_rotation_x(FRAC_PI_2);
        let place = Transform::from_xyz(3.0, 6.0 - 0.8 * i as f32, 0.0).with_rotation(turn);
        let mut link =
            if i == 0 { stage.fixed(ring.clone(), Vec3::ZERO) } else { stage.body(ring.clone(), Vec3::ZERO) };
        link.insert((Name::new("Ring"), place, Paint::bright(i)));
    }
    world.spawn(Emitter::bundle(20, most, |world, number| {
        loose(world, Shape::<Dim3>::ball(0.28), vec3(-2.0, 6.0, 0.0) + 0.8 * scatter(number), RollingResistance(0.02))
    }));
}

pub fn concave_2d(world: &mut World) {
    let stars = slider(world, "Stars", 4, 1..=8);
    let most = slider(world, "Balls", 9, 1..=30);
    let mut stage = Stage::<Dim2>::new(world, 3.0, 9.0);
    stage.ground();
    let half = bowl_profile();
    let bowl: Vec<_> = half.iter().copied().chain(half.iter().rev().map(|point| *point * vec2(-1.0, 1.0))).collect();
    stage
        .body(Shape::from_outlines(&[bowl]).expect("it has an area"), vec3(-2.5, 0.3, 0.0))
        .insert((Name::new("Bowl"), Paint::Stone));
    let circle = |radius: fn(u8) -> f32| {
        (0..10).map(|i| Vec2::from_angle(TAU * f32::from(i) / 10.0) * radius(i)).collect::<Vec<_>>()
    };
    let star = Shape::from_outlines(&[circle(|i| if i % 2 == 0 { 1.0 } else { 0.5 }), circle(|_| 0.25)])
        .expect("it has an area");
    (0..stars).for_each(|i| {
        _ = stage.body(star.clone(), vec3(3.0 + 0.2 * i as f32, 1.5 + 2.2 * i as f32, 0.0)).insert(Name::new("Star"))
    });
    world.spawn(Emitter::bundle(20, most, |world, number| {
        loose(world, Shape::<Dim2>::ball(0.25), vec3(-2.5, 6.0, 0.0) + 0.8 * scatter(number), RollingResistance(0.02))
    }));
}
