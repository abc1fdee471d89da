//! Precise positions, and shifts of the origin.

use std::time::Duration;

use bevy::math::{DVec3, dvec3};
use bevy::time::TimeUpdateStrategy;
use bevy_torsa::body::TargetPose3d;
use bevy_torsa::worlds::*;
use torsa::PrecisePoint;

use crate::game::*;
use crate::worlds::new_world;

in_both! {
    stack_stands_and_a_ray_hits_far_away,
    precise_position_is_written_as_position_is,
    precise_position_lasts_through_disabling_cloning_and_another_world,
    shift_keeps_sleep_and_brings_what_was_far_near,
    shift_of_one_world_leaves_the_others,
        snapshot_takes_back_a_shift,
    body_that_sits_out_a_shift_comes_back_to_its_precise_position,
    default_anchors_keep_far_bodies_apart,
    joint_of_a_body_that_sits_out_is_shifted_with_that_bodys_world,
    shift_of_the_default_world_leaves_the_entity_of_another,

}

/// 10,000 km, and no round number.
const FAR: DVec3 = dvec3(6e6 + 0.123, 8e6 + 0.456, -0.789);

fn precisely<D: Space>(position: DVec3) -> D::PrecisePosition {
    D::PrecisePosition::from(D::flatten_precise(position))
}

fn from<D: Space>(game: &Game<D>, entity: Entity, origin: DVec3) -> D::Vector {
    PrecisePoint::<D>::exactly(*game.get::<D::PrecisePosition>(entity) - D::flatten_precise(origin)).rounded()
}

fn shift<D: Space>(game: &mut Game<D>, shift: ShiftOrigin) {
    game.world_mut().commands().queue(shift);
    game.world_mut().flush();
}

fn stack<D: Space>(game: &mut Game<D>, origin: DVec3) -> Vec<Entity> {
    game.spawn((block::<D>(20.0, 2.0), precisely::<D>(origin - DVec3::Y)));
    let place = |level: u32| precisely::<D>(origin + dvec3(0.01, 0.25 + 0.5 * f64::from(level), 0.0));
    (0..5).map(|level| game.spawn((dynamic::<D>(), block::<D>(0.5, 0.5), place(level)))).collect()
}

/// As the same stack does at the origin, where it also sinks a little under its weight.
fn assert_stands<D: Space>(game: &Game<D>, stack: &[Entity], origin: DVec3) {
    let mut near = Game::<D>::new();
    let twins = self::stack(&mut near, DVec3::ZERO);
    near.steps(200);
    for (&entity, twin) in stack.iter().zip(twins) {
        assert_near!(from(game, entity, origin), from(&near, twin, DVec3::ZERO), 1e-3);
    }
}

fn stack_stands_and_a_ray_hits_far_away<D: Space>() {
    let mut game = Game::<D>::new();
    let stack = stack(&mut game, FAR);
    game.steps(200);
    assert_stands(&game, &stack, FAR);
    let eye = D::flatten_precise(FAR + dvec3(-3.0, 0.8, 0.0));
    let hit =
        game.read(|it| it.measured_from(eye).cast_ray(D::Vector::ZERO, D::Vector::axis(0), 9.0, &default())).unwrap();
    assert_eq!(hit.body, stack[1]);
    assert_near!(hit.point, v::<D>(2.76, 0.0, 0.0), 1e-3);
}

fn precise_position_is_written_as_position_is<D: Space>() {
    let mut game = Game::<D>::weightless();
    let body = game.spawn((dynamic::<D>(), at(1.0, 2.0), moving::<D>(0.064, 0.0)));
    game.steps(1);
    game.edit(body).insert(precisely::<D>(DVec3::ZERO));
    game.steps(1);
    assert_near!(from(&game, body, DVec3::ZERO), v::<D>(1.002, 2.0, 0.0), 1e-6);
    for offset in [0.0, 0.01] {
        game.edit(body).insert(precisely::<D>(FAR + offset * DVec3::Y));
        game.steps(3);
        assert_near!(from(&game, body, FAR), v::<D>(0.003, offset as f32, 0.0), 1e-6);
    }
    assert_near!(game.get::<Transform>(body).translation.x, FAR.x as f32, 0.5);
    game.edit(body).insert(at(5.0, 5.0));
    game.steps(1);
    assert_near!(from(&game, body, DVec3::ZERO), v::<D>(5.001, 5.0, 0.0), 1e-6);
    game.edit(body).insert(precisely::<D>(DVec3::NAN));
    game.steps(1);
    assert_eq!(game.problems(), [(body, "position")]);
}

fn precise_position_lasts_through_disabling_cloning_and_another_world<D: Space>() {
    let mut game = Game::<D>::weightless();
    let other = new_world(&mut game);
    let body = game.spawn((kind::<D>(BodyKind::Kinematic), precisely::<D>(FAR), moving::<D>(0.064, 0.0)));
    game.steps(1);
    game.edit(body).insert(PhysicsDisabled);
    game.steps(1);
    game.edit(body).remove::<PhysicsDisabled>();
    game.steps(1);
    game.edit(body).insert(InWorld(other));
    game.steps(1);
    let clone = game.edit(body).clone_and_spawn();
    game.steps(1);
    [body, clone].into_iter().for_each(|it| assert_near!(from(&game, it, FAR), v::<D>(0.004, 0.0, 0.0), 1e-6));
}

fn shift_keeps_sleep_and_brings_what_was_far_near<D: Space>() {
    let mut game = Game::<D>::new();
    let [near, far] = [DVec3::Y * 0.5, FAR].map(|origin| stack(&mut game, origin));
    let level = game.spawn((at(40.0, 0.0), children![(block::<D>(4.0, 1.0), at(0.25, 0.0))]));
    let resting = game.spawn((dynamic::<D>(), ball::<D>(0.5), at(0.0, 1.0), ChildOf(level)));
    game.steps(200);
    let touches = game.touches();
    for (offset, home, place) in [(FAR, &far, DVec3::ZERO), (-FAR, &near, DVec3::Y * 0.5)] {
        shift(&mut game, ShiftOrigin::by(offset));
        game.steps(5);
        assert!(game.read(|physics| near.iter().chain(&far).chain([&resting]).all(|&it| physics.is_sleeping(it))));
        assert_eq!(game.touches(), touches);
        assert_stands(&game, &far, FAR);
        let expected = D::flatten(place.as_vec3() + vec3(0.01, 0.25, 0.0));
        assert_near!(game.position(home[0]), expected, 1e-3);
        assert_near!(D::flatten(game.get::<Transform>(home[0]).translation), expected, 1e-3);
    }
    assert_near!(game.position(resting), v::<D>(40.0, 1.0, 0.0), 1e-3);
    shift(&mut game, ShiftOrigin::by(DVec3::NAN));
    assert_eq!(game.world().resource::<PhysicsProblems>().iter().next().unwrap().1.field, "shift of the origin");
}

/// All of it moves.
fn fairground(game: &mut Game<Dim3>) -> Vec<Entity> {
    game.floor();
    let bob = game.spawn((RigidBody3d::Dynamic, Collider3d::sphere(0.1), at(1.3, 5.0)));
    game.spawn(Joint3d::ball(None, bob).at(vec3(0.3, 5.0, 0.0)));
    let moon = game.spawn((RigidBody3d::Dynamic, GravityScale(0.0), at(9.0, 9.0), Velocity3d(Vec3::Z)));
    game.spawn((ForceField3d::Attractor { position: vec3(8.0, 9.0, 0.0), strength: 1.0 }, ActsOn(vec![moon])));
    let mut walker = Character3d::default();
    walker.state.velocity.x = 2.0;
    let hero = game.spawn((walker, Collider3d::capsule(0.4, 1.0), at(-9.0, 0.91)));
    let held = game.spawn((RigidBody3d::Kinematic, TargetPose3d(Isometry3d::from_xyz(3.0, 3.0, 3.0))));
    let parent = game.spawn(at(2.0, 2.0).with_rotation(Quat::from_rotation_y(1.0)).with_scale(Vec3::splat(2.0)));
    let child = game.spawn((RigidBody3d::Dynamic, Velocity3d(Vec3::Y * 9.0), ChildOf(parent)));
    let camera = game.spawn(at(0.0, 7.0));
    vec![bob, moon, hero, held, child, camera]
}

#[test]
fn shift_changes_nothing_that_is_seen_between_steps_or_within_one() {
    let [mut still, mut shifted] = [0, 1].map(|_| {
        let frames = TimeUpdateStrategy::ManualDuration(Duration::from_millis(7));
        Game::<Dim3>::with(default(), |app| _ = app.add_plugins(TransformPlugin).insert_resource(frames))
    });
    let things = [&mut still, &mut shifted].map(fairground);
    let jump = |mut turn: Local<f64>, mut commands: Commands| {
        *turn += 1.0;
        if *turn % 13.0 == 0.0 {
            commands.queue(ShiftOrigin::by(dvec3(turn.sin(), turn.cos(), 0.3) * 50.0));
        }
    };
    shifted
        .add_systems(Update, jump)
        .add_systems(FixedUpdate, jump.after(PhysicsSystems::Detect).before(PhysicsSystems::Resolve));
    for frame in 0..300 {
        [&mut still, &mut shifted].into_iter().for_each(|game| game.steps(1));
        let origin = shifted.read(|physics| physics.origin()).as_vec3();
        for (index, (&own, &twin)) in things[1].iter().zip(&things[0]).enumerate() {
            let seen = shifted.get::<GlobalTransform>(own).translation() + origin;
            assert_near!(seen, still.get::<GlobalTransform>(twin).translation(), 1e-3, frame, index);
        }
    }
    assert!(shifted.world().resource::<PhysicsOrigin>().z > 300.0 && shifted.problems().is_empty());
}

fn shift_of_one_world_leaves_the_others<D: Space>() {
    let mut game = Game::<D>::weightless();
    let other = new_world(&mut game);
    game.edit(other).insert(at(1.0, 0.0));
    let [own, guest] = [0, 1].map(|_| game.spawn((kind::<D>(BodyKind::Kinematic), at(2.0, 0.0))));
    game.edit(guest).insert(ChildOf(other));
    for (command, expected) in
        [(ShiftOrigin::by(DVec3::X * 10.0), [-8.0, 3.0]), (ShiftOrigin::by(DVec3::X).in_world(other), [-8.0, 2.0])]
    {
        shift(&mut game, command);
        game.edit(guest).insert(Bullet);
        game.steps(2);
        assert_eq!([own, guest].map(|it| game.position(it).at(0)), expected);
        assert_eq!(
            game.get::<Transform>(other).translation.x + game.get::<Transform>(guest).translation.x,
            expected[1]
        );
    }
}

fn snapshot_takes_back_a_shift<D: Space>() {
    let mut game = Game::<D>::new();
    let (stack, camera) = (stack(&mut game, DVec3::Y * 0.5), game.spawn(at(0.0, 7.0)));
    game.steps(3);
    let snapshot = PhysicsSnapshot::<D>::save(game.world_mut()).unwrap();
    game.steps(20);
    let expected = game.position(stack[4]);
    shift(&mut game, ShiftOrigin::by(DVec3::X * 4096.0));
    game.steps(5);
    snapshot.restore(game.world_mut());
    game.steps(20);
    assert_eq!((game.position(stack[4]), game.get::<Transform>(camera)), (expected, at(0.0, 7.0)));
    assert_stands(&game, &stack, DVec3::Y * 0.5);
}

fn body_that_sits_out_a_shift_comes_back_to_its_precise_position<D: Space>() {
    let mut game = Game::<D>::weightless();
    let [left, rewritten, moved] = [0, 1, 2].map(|_| game.spawn((dynamic::<D>(), precisely::<D>(FAR))));
    game.steps(1);
    [left, rewritten, moved].into_iter().for_each(|body| _ = game.edit(body).insert(PhysicsDisabled));
    game.steps(2);
    game.edit(rewritten).insert(precisely::<D>(FAR + 0.3 * DVec3::X));
    game.edit(moved).insert(at(6e6 + 8.0, 8e6));
    shift(&mut game, ShiftOrigin::by(FAR.round()));
    [left, rewritten, moved].into_iter().for_each(|body| _ = game.edit(body).remove::<PhysicsDisabled>());
    game.steps(1);
    assert_near!(from(&game, left, FAR), D::Vector::ZERO, 1e-6);
    assert_near!(from(&game, rewritten, FAR), v::<D>(0.3, 0.0, 0.0), 1e-6);
    assert_near!(game.position(moved).at(0), 8.0, 1e-6);
}

fn weld<D: Space>(game: &mut Game<D>, first: Option<Entity>, second: Entity) {
    match D::AXES {
        2 => game.spawn(Joint2d::fixed(first, second)),
        _ => game.spawn(Joint3d::fixed(first, second)),
    };
}

fn default_anchors_keep_far_bodies_apart<D: Space>() {
    let mut game = Game::<D>::weightless();
    let [first, second] = [0.0, 0.1].map(|x| game.spawn((dynamic::<D>(), precisely::<D>(FAR + x * DVec3::X))));
    weld(&mut game, Some(first), second);
    game.steps(30);
    assert_near!(from(&game, second, FAR), v::<D>(0.1, 0.0, 0.0), 1e-4);
}

fn joint_of_a_body_that_sits_out_is_shifted_with_that_bodys_world<D: Space>() {
    let mut game = Game::<D>::new();
    let world = new_world(&mut game);
    let door = game.spawn((dynamic::<D>(), at(3.0, 1.0), InWorld(world)));
    weld(&mut game, None, door);
    game.steps(2);
    game.edit(door).insert(PhysicsDisabled);
    game.steps(2);
    shift(&mut game, ShiftOrigin::by(DVec3::X * 64.0).in_world(world));
    shift(&mut game, ShiftOrigin::by(DVec3::Y * 32.0));
    game.edit(door).remove::<PhysicsDisabled>();
    game.steps(30);
    assert_near!(game.position(door), v::<D>(-61.0, 1.0, 0.0), 1e-2);
}

fn shift_of_the_default_world_leaves_the_entity_of_another<D: Space>() {
    let mut game = Game::<D>::new();
    let world = game.spawn((D::PhysicsWorld::default(), Transform::default()));
    shift(&mut game, ShiftOrigin::by(DVec3::X * 2048.0));
    let ball = game.spawn((dynamic::<D>(), at(1.0, 2.0), ChildOf(world)));
    game.steps(1);
    assert_near!(game.position(ball).at(0), 1.0, 1e-6);
}
