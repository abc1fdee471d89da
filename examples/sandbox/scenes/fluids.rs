//! Water, wind and blasts.

use bevy::prelude::*;
use bevy_torsa::InsertFromEngine;
use bevy_torsa::engine::BodyKind;
use bevy_torsa::engine::fluid::{Explosion, Fluid};
use bevy_torsa::prelude::*;

use crate::actors::Emitter;
use crate::stage::*;

pub fn water<D: Kit>(world: &mut World) {
    let height = slider(world, "Height of the waves, m", 0.2f32, 0.0..=0.6);
    let density = slider(world, "Raft's density, kg/m³", 350.0, 100.0..=1100.0);
    let mut stage = Stage::<D>::new(world, 2.5, 14.0);
    stage.view().angles *= vec2(0.6, 1.6);
    stage.ground();
    for side in [-1.0, 1.0] {
        stage.fixed(cuboid(0.4, 4.0, 11.2), vec3(7.8 * side, 2.0, 0.0));
    }
    let waves = D::waves(move |point, time| height * (0.9 * point.x + 0.3 * point.z - 2.0 * time as f32).sin());
    stage
        .0
        .spawn((Name::new("Pool"), Transform::from_xyz(0.0, 3.0, 0.0), waves))
        .insert_fluid(&Fluid::<D>::water(D::flatten(vec3(15.2, 3.0, 11.2))));
    for i in 0..7 {
        stage.body(assorted(i), vec3(1.2 * i as f32 - 6.5, 5.0, 1.5)).insert(Density(100.0 + 200.0 * i as f32));
    }
    stage.body(cuboid(3.5, 0.4, 2.5), vec3(4.5, 3.2, 0.0)).insert((Name::new("Raft"), Density(density)));
    stage.body(cuboid(0.7, 0.7, 0.7), vec3(4.3, 3.9, 0.0)).insert(Density(500.0));
}

pub fn blasts<D: Kit>(world: &mut World) {
    let speed = slider(world, "Wind's speed, m/s", 6.0, 0.0..=20.0);
    let mut stage = Stage::<D>::new(world, 3.0, 16.0);
    stage.ground();
    stage.gizmos().fluids = true;
    stage.fixed(cuboid(0.4, 3.0, 5.0), vec3(-2.5, 1.5, 0.0)).insert(Name::new("Wall"));
    [-5.0, 3.5].into_iter().for_each(|x| stage.pyramid(4, 0.6, Vec3::X * x));
    let mut wind = Fluid::<D>::wind(D::flatten(Vec3::X * speed));
    wind.size = D::flatten(vec3(20.0, 3.0, 6.0));
    stage.0.spawn((Name::new("Wind"), Transform::from_xyz(0.0, 7.0, 0.0))).insert_fluid(&wind);
    stage.0.spawn(Emitter::bundle(40, 8, |world, number| {
        let place = turned(vec3(-9.0, 8.2, 0.0), number as f32);
        let board = (D::RigidBody::from(BodyKind::Dynamic), D::Collider::from(cuboid(0.8, 0.05, 0.6)));
        world.spawn((board, place, Density(10.0))).id()
    }));
    stage.0.spawn(Emitter::bundle(256, 1, |world, _| {
        let strength = slider(world, "Blast's impulse, N s/m²", 12.0, 1.0..=40.0);
        world.spawn(D::Explosion::from(Explosion::new(D::flatten(vec3(0.5, 0.2, 0.0)), 8.0, strength))).id()
    }));
}
