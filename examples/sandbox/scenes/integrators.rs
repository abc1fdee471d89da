//! The seven integrators, side by side.

use bevy::prelude::*;
use bevy_torsa::engine::{ForceField, Shape};
use bevy_torsa::prelude::*;

use crate::actors::{Replayed, Tether, Trail};
use crate::stage::*;

fn marked(number: usize, integrator: Integrator) -> impl Bundle {
    (integrator, Name::new(format!("{integrator:?}")), Paint::bright(number), CollisionLayers::NONE, Mass(1.0))
}

pub fn springs<D: Kit>(world: &mut World) {
    let stiffness = slider(world, "Stiffness, N/m", 18.0, 2.0..=40.0);
    let damping = slider(world, "Damping, N s/m", 0.0, 0.0..=2.0);
    let mut stage = Stage::<D>::new(world, 5.0, 12.0);
    stage.weightless();
    stage.ground();
    stage.face_on();
    for (number, &integrator) in Integrator::ALL.iter().enumerate() {
        let anchor = vec3(2.0, 9.0 - 1.3 * number as f32, 0.0);
        stage.key(format!("{integrator:?}"), anchor.with_x(-7.0), Paint::bright(number));
        let parts = (marked(number, integrator), Tether(anchor), Replayed::every(8.0));
        let bob = stage.body(Shape::ball(0.35), anchor + Vec3::X * 1.6).insert(parts).id();
        let spring = ForceField::Spring { anchor: Some(D::flatten(anchor)), stiffness, damping, rest_length: 0.0 };
        stage.field(spring).insert(ActsOn(vec![bob]));
    }
}

pub fn orbits<D: Kit>(world: &mut World) {
    let speed = slider(world, "Starting speed, m/s", 9.5, 7.0..=10.0);
    let strength = slider(world, "Sun's strength, m³/s²", 300.0, 280.0..=400.0);
    let mut stage = Stage::<D>::new(world, 0.0, 20.0);
    stage.weightless();
    stage.ground().insert((Transform::from_xyz(0.0, -10.0, 0.0), CollisionLayers::NONE));
    stage.face_on();
    stage.0.spawn(D::attractor(strength));
    stage.fixed(Shape::ball(0.5), Vec3::ZERO).insert((Name::new("Sun"), CollisionLayers::NONE));
    for (number, &integrator) in Integrator::ALL.iter().enumerate() {
        stage.key(format!("{integrator:?}"), vec3(6.5, 8.5 - 1.0 * number as f32, 0.0), Paint::bright(number));
        let parts =
            (marked(number, integrator), velocity::<D>(0.0, speed, 0.0), Trail::default(), Replayed::every(9.0));
        stage.body(Shape::ball(0.2), Vec3::X * 4.0).insert(parts);
    }
}
