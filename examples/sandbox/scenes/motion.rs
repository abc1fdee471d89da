//! Forces, damping and integrators.

use bevy::prelude::*;
use bevy_torsa::engine::{Dim3, Shape};
use bevy_torsa::prelude::*;

use crate::actors::{Thruster, Trail};
use crate::looks::Hue;
use crate::stage::*;

pub fn push<D: Kit>(world: &mut World) {
    let mut stage = Stage::<D>::new(world, 1.0, 12.0);
    stage.weightless();
    let mut shown = stage.gizmos();
    (shown.forces, shown.velocities, shown.angular_velocities, shown.centers_of_mass) = (true, true, true, true);
    for (name, x, lever) in [("Through the centre", -3.0, 0.0), ("Off the centre", 3.0, 0.8)] {
        let thruster = Thruster { force: Vec3::Y * 100.0, point: vec3(lever, -0.5, 0.0) };
        let damping = Damping { linear: 1.0, angular: 0.5 };
        stage.body(cuboid(2.0, 1.0, 1.0), vec3(x, -2.0, 0.0)).insert((Name::new(name), Mass(40.0), damping, thruster));
    }
    stage.fixed(cuboid(14.0, 0.3, 6.0), Vec3::Y * 5.0);
}

pub fn spinners<D: Kit>(world: &mut World) {
    let mut stage = Stage::<D>::new(world, 0.0, 12.0);
    stage.weightless();
    stage.gizmos().angular_velocities = true;
    for (column, kept) in [0.99, 0.9, 0.7, 0.4].into_iter().enumerate() {
        let (x, spin) = (3.0 * column as f32 - 4.5, D::AngularVelocity::from(D::about_z(12.0)));
        stage
            .body(cuboid(2.2, 0.4, 0.4), vec3(x, 2.0, 0.0))
            .insert((Name::new("Has the world's damping"), spin.clone()));
        let name = Name::new(format!("Keeps {kept} each second"));
        stage.body(cuboid(2.2, 0.4, 0.4), vec3(x, -2.0, 0.0)).insert((name, spin, Damping::from_share_kept(1.0, kept)));
    }
}

pub fn orbits<D: Kit>(world: &mut World) {
    let mut stage = Stage::<D>::new(world, 0.0, 18.0);
    stage.weightless();
    stage.0.spawn(D::attractor(300.0));
    stage.fixed(Shape::ball(0.5), Vec3::ZERO).insert((Name::new("Sun"), CollisionLayers::NONE));
    for (&integrator, hue) in Integrator::ALL.iter().zip([0.0, 120.0, 55.0, 180.0, 220.0, 270.0, 320.0]) {
        let looks = (Name::new(format!("{integrator:?}")), Hue(hue), Trail::default());
        stage.body(Shape::ball(0.2), Vec3::X * 4.0).insert((
            integrator,
            velocity::<D>(0.0, 9.5, 0.0),
            CollisionLayers::NONE,
            looks,
        ));
    }
}

pub fn t_handle(world: &mut World) {
    let mut stage = Stage::<Dim3>::new(world, 0.0, 6.0);
    stage.weightless();
    stage.gizmos().angular_velocities = true;
    let bar = (Collider3d::cylinder(0.25, 3.0), Hue(20.0));
    let stem = (Collider3d::cylinder(0.2, 1.6), Hue(200.0), turned(Vec3::X, std::f32::consts::FRAC_PI_2));
    let spin = AngularVelocity3d(vec3(10.0, 0.1, 0.0));
    world.spawn((Name::new("T-handle"), RigidBody3d::Dynamic, spin, Visibility::default(), children![bar, stem]));
}
