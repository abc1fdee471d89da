//! Gears, pulleys, paths and whole turns, as components.

use std::f32::consts::{PI, TAU};

use crate::game::*;

#[test]
fn gear_waits_for_its_hinges_with_one_error() {
    let mut game = Game::<Dim2>::weightless();
    let [first, second] = [0.0, 3.0].map(|x| game.spawn((RigidBody2d::Dynamic, Collider2d::circle(1.0), at(x, 0.0))));
    let gear = game.spawn(Joint2d::gear(first, second, -0.5));
    game.spawn(Joint2d::hinge(None, first).with_motor(JointMotor::speed(4.0, 1000.0)));
    game.steps(8);
    assert_eq!(game.problems(), [(gear, "second gear")]);
    assert_near!(game.get::<AngularVelocity2d>(first).0, 4.0, 1e-3);
    let hinge = game.spawn(Joint2d::hinge(None, second));
    game.steps(8);
    assert_eq!(game.problems(), []);
    assert_near!(game.get::<AngularVelocity2d>(second).0, -2.0, 1e-3);
    game.edit(hinge).despawn();
    game.steps(1);
    assert_eq!(game.problems(), [(gear, "second gear")]);
}

#[test]
fn hinge_keeps_its_whole_turns_in_its_component() {
    let winch = |game: &mut Game<Dim3>| game.spawn((RigidBody3d::Dynamic, Collider3d::sphere(1.0)));
    let mut game = Game::<Dim3>::weightless();
    let drum = winch(&mut game);
    let hinge = game.spawn(
        Joint3d::hinge(None, drum, Vec3::X).with_limits(0.0, 5.25 * TAU).with_motor(JointMotor::speed(TAU, 1e4)),
    );
    game.steps(3 * 64);
    assert_eq!(game.get::<Joint3d>(hinge).state.turns, Some(3));

    // A copy of the components, as a saved game has them, has only the rest of the way to go.
    let mut copy = Game::<Dim3>::weightless();
    let mut joint = game.get::<Joint3d>(hinge);
    joint.second = winch(&mut copy);
    copy.edit(joint.second).insert(game.get::<Rotation3d>(drum));
    let hinge = copy.spawn(joint);
    copy.steps(3 * 64);
    assert_eq!(copy.get::<Joint3d>(hinge).state.turns, Some(5));
    assert_near!(copy.read(|physics| physics.joint_position(hinge)).unwrap(), 0.25 * TAU, 0.01);
}

#[test]
fn pulley_takes_the_length_that_its_rope_has() {
    let mut game = Game::<Dim3>::new();
    let [light, heavy] =
        [1.0, 3.0].map(|mass| game.spawn((RigidBody3d::Dynamic, Collider3d::sphere(0.3), Mass(mass), at(mass, 0.0))));
    game.spawn(Joint3d::pulley(light, heavy, [vec3(1.0, 8.0, 0.0), vec3(3.0, 5.0, 0.0)]));
    game.steps(64);
    assert_near!(game.velocity(light), Vec3::Y * 0.5 * G, 0.01);
    assert_near!(game.velocity(heavy), Vec3::Y * -0.5 * G, 0.01);
}

#[test]
fn body_runs_along_a_bevy_curve_and_keeps_its_own_turn() {
    let mut game = Game::<Dim3>::new();
    let points = (0..32).map(|i| Vec2::from_angle(TAU * i as f32 / 32.0).extend(0.0).xzy() * 5.0);
    let curve = CubicCardinalSpline::new_catmull_rom(points).to_curve_cyclic().unwrap();
    let turn = Quat::from_rotation_x(0.4);
    let cart = game.spawn((RigidBody3d::Dynamic, Collider3d::cuboid(1.0, 0.5, 2.0), at(5.0, 0.0).with_rotation(turn)));
    let joint =
        game.spawn(Joint3d::path(None, cart, &curve).with_motor(JointMotor::speed(5.0 * PI / 2.0, f32::INFINITY)));
    assert!(matches!(game.get::<Joint3d>(joint).kind, JointKind3d::Path { is_closed: true, .. }));
    // A lap and a half.
    game.steps(6 * 64);
    assert_near!(game.position(cart), vec3(-5.0, 0.0, 0.0), 0.05);
    assert!(game.get::<Rotation3d>(cart).angle_between(Quat::from_rotation_y(PI) * turn) < 0.02);
}
