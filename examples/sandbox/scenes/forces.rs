//! Forces, fields and spin.

use bevy::prelude::*;
use bevy_torsa::engine::{Dim3, ForceField, Shape};
use bevy_torsa::prelude::*;

use crate::actors::{Replayed, Thruster, Trail};
use crate::stage::*;

pub fn push<D: Kit>(world: &mut World) {
    let force = slider(world, "Force, N", 100.0, 10.0..=400.0);
    let arm = slider(world, "Arm, m", 0.8, -1.0..=1.0);
    let mut stage = Stage::<D>::new(world, 4.5, 12.0);
    stage.weightless();
    stage.ground();
    let mut shown = stage.gizmos();
    (shown.forces, shown.velocities, shown.angular_velocities, shown.centers_of_mass) = (true, true, true, true);
    for (name, x, lever) in [("Through the centre", -3.0, 0.0), ("Off the centre", 3.0, arm)] {
        let thruster = Thruster { force: Vec3::Y * force, point: vec3(lever, -0.5, 0.0) };
        let damping = Damping { linear: 1.0, angular: 0.5 };
        stage.body(cuboid(2.0, 1.0, 1.0), vec3(x, 2.0, 0.0)).insert((
            Name::new(name),
            Mass(40.0),
            damping,
            thruster,
            Replayed::every(5.0),
        ));
        stage.label(name, vec3(x, 0.5, 0.0));
    }
    stage.fixed(cuboid(14.0, 0.3, 6.0), Vec3::Y * 9.0);
}

pub fn t_handle(world: &mut World) {
    let spin = slider(world, "Spin, rad/s", 10.0, 1.0..=30.0);
    let wobble = slider(world, "Wobble, rad/s", 0.1, 0.0..=1.0);
    let mut stage = Stage::<Dim3>::new(world, 2.5, 6.0);
    stage.weightless();
    stage.ground();
    stage.gizmos().angular_velocities = true;
    let bar = (Collider3d::cylinder(0.25, 3.0), Paint::Coral);
    let stem = (Collider3d::cylinder(0.2, 1.6), Paint::Teal, turned(Vec3::X, std::f32::consts::FRAC_PI_2));
    let spin = AngularVelocity3d(vec3(spin, wobble, 0.0));
    world.spawn((
        Name::new("T-handle"),
        RigidBody3d::Dynamic,
        spin,
        Transform::from_xyz(0.0, 2.5, 0.0),
        Visibility::default(),
        children![bar, stem],
    ));
}

/// Builds the figure-of-eight orbit that Cris Moore found, with Carles Simó's initial conditions.
pub fn three_bodies<D: Kit>(world: &mut World) {
    let constant = slider(world, "Constant of gravity", 64.0, 55.0..=75.0);
    let softening = slider(world, "Softening, m", 0.0, 0.0..=1.0);
    let mut stage = Stage::<D>::new(world, 5.0, 9.0);
    stage.weightless();
    stage.ground();
    stage.field(ForceField::MutualGravity { constant, softening });
    let (place, pace) = (4.0 * vec3(0.970_004_4, -0.243_087_5, 0.0), 4.0 * vec3(-0.932_407_4, -0.864_731_5, 0.0));
    for (number, (place, pace)) in
        [(place, -0.5 * pace), (-place, -0.5 * pace), (Vec3::ZERO, pace)].into_iter().enumerate()
    {
        let looks = (Paint::bright(number), Trail::default());
        stage.body(Shape::ball(0.3), place + Vec3::Y * 5.0).insert((
            Mass(1.0),
            velocity::<D>(pace.x, pace.y, 0.0),
            looks,
        ));
    }
}
