//! Several worlds in one app.

use bevy::diagnostic::{DiagnosticsPlugin, DiagnosticsStore};
use bevy::ecs::entity::EntityMapper;
use bevy_torsa::fluid::{Blasted, Explosion3d};
use bevy_torsa::ragdoll::*;
use bevy_torsa::vehicle::*;
use bevy_torsa::worlds::*;
use bevy_torsa::{InsertFromEngine, PhysicsDiagnostics3d};
use torsa::{JointAxis, JointKind, JointOptions, Pose};

use crate::game::*;

in_both! {
    bodies_meet_and_are_found_only_in_their_own_world,
    world_gives_the_same_bits_alone_as_among_a_hundred,
    body_moves_between_worlds_with_its_velocity_and_its_children,
    touch_that_moves_between_worlds_ends_before_it_starts_again,
    joint_follows_its_bodies_and_across_worlds_is_a_problem,
    despawned_world_strands_its_bodies_and_ends_their_touches,
    snapshot_takes_back_one_world_alone,
    snapshots_take_back_a_move_between_worlds_in_either_order,
}

pub fn new_world<D: Space>(game: &mut Game<D>) -> Entity {
    game.spawn(D::PhysicsWorld::default())
}

fn world_of<D: Space>(game: &mut Game<D>, entity: Entity) -> Option<Entity> {
    game.read(|physics| physics.in_world_of(entity).world())
}

fn join<D: Space>(
    game: &mut Game<D>,
    first: Option<Entity>,
    second: Entity,
    kind: JointKind<D>,
    frames: [D::Vector; 2],
) -> Entity {
    let mut joint = game.world_mut().spawn_empty();
    joint.insert_joint(first, second, &JointOptions::new(kind, frames.map(Pose::at)));
    joint.id()
}

fn bodies_meet_and_are_found_only_in_their_own_world<D: Space>() {
    let mut game = Game::<D>::new();
    let other = new_world(&mut game);
    game.floor();
    game.spawn((block::<D>(20.0, 2.0), at(0.0, -4.0), ChildOf(other)));
    let balls = [0, 1].map(|_| game.spawn((dynamic::<D>(), ball::<D>(0.5), at(0.0, 1.0))));
    game.edit(balls[1]).insert(InWorld(other));
    game.steps(128);
    assert_near!(game.position(balls[0]), v::<D>(0.0, 0.5, 0.0), 2e-3);
    assert_near!(game.position(balls[1]), v::<D>(0.0, -2.5, 0.0), 2e-3);
    game.read(|physics| {
        let first = |it: Physics<D>| {
            (it.world(), it.cast_ray(v::<D>(0.0, 9.0, 0.0), v::<D>(0.0, -1.0, 0.0), 99.0, &default()).unwrap().body)
        };
        assert_eq!(physics.worlds().map(first).collect::<Vec<_>>(), [(None, balls[0]), (Some(other), balls[1])]);
        assert!(balls.iter().all(|&ball| physics.is_sleeping(ball) && physics.touching(ball).count() == 1));
        assert!(!physics.can_collide(balls[0], balls[1]) && physics.in_world(balls[0]).is_none());
    });
}

/// A heap beside a pair of gears.
fn fill<D: Space>(game: &mut Game<D>, world: Entity, count: usize) -> Vec<Entity> {
    let mut add = |bundle: (D::Collider, Transform)| game.spawn((dynamic::<D>(), bundle, ChildOf(world)));
    let mut bodies: Vec<_> =
        (0..count).map(|i| add((block::<D>(0.7, 0.5), at(0.3 * (i % 3) as f32, 0.5 + 0.8 * i as f32)))).collect();
    let wheels = [10.0, 13.0].map(|x| (x, add((block::<D>(1.0, 0.2), at(x, 3.0)))));
    game.spawn((block::<D>(50.0, 2.0), at(0.0, -1.0), ChildOf(world)));
    for (x, wheel) in wheels {
        join(game, None, wheel, JointKind::Hinge(JointAxis::FREE), [v::<D>(x - 0.3, 3.0, 0.0), v::<D>(-0.3, 0.0, 0.0)]);
        bodies.push(wheel);
    }
    join(game, Some(wheels[0].1), wheels[1].1, JointKind::Gear { ratio: -2.0 }, default());
    bodies
}

fn trace<D: Space>(
    game: &mut Game<D>,
    bodies: &[Entity],
    mut meanwhile: impl FnMut(&mut Game<D>, usize),
) -> Vec<D::Vector> {
    let step = |step| {
        meanwhile(game, step);
        if step % 30 == 29 {
            game.edit(bodies[step % 5]).insert(moving::<D>(1.0, 2.0));
        }
        game.steps(1);
        bodies.iter().map(|&body| game.position(body)).collect::<Vec<_>>()
    };
    (0..100).flat_map(step).collect()
}

fn world_gives_the_same_bits_alone_as_among_a_hundred<D: Space>() {
    let mut alone = Game::<D>::new();
    let plain = alone.spawn(Transform::default());
    let bodies = fill(&mut alone, plain, 12);
    let expected = trace(&mut alone, &bodies, |_, _| {});

    let mut crowd = Game::<D>::new();
    let worlds: Vec<_> = (0..101).map(|_| new_world(&mut crowd)).collect();
    let all: Vec<_> = worlds.iter().enumerate().map(|(i, &world)| fill(&mut crowd, world, 5 + i % 10)).collect();
    let meddle = |game: &mut Game<D>, step: usize| match step % 3 {
        _ if step == 57 => {}
        0 => game.edit(worlds[step]).despawn(),
        1 => _ = game.edit(all[step][0]).insert(InWorld(worlds[100])),
        _ => _ = fill(game, worlds[step], 2),
    };
    assert_eq!(trace(&mut crowd, &all[57], meddle), expected);
}

#[test]
fn each_world_has_its_own_gravity_clock_and_pause() {
    let mut game = Game::<Dim2>::new();
    let moon = game.spawn(PhysicsWorld2d::new(PhysicsSettings2d::default().with_gravity(Vec2::NEG_Y)));
    let [slow, paused] = [0, 1].map(|_| new_world(&mut game));
    game.edit(slow).get_mut::<PhysicsWorld2d>().unwrap().time.speed = 0.25;
    game.edit(paused).get_mut::<PhysicsWorld2d>().unwrap().time.step_once();
    game.world_mut().resource_mut::<PhysicsTime>().paused = true;
    let own = game.spawn(RigidBody2d::Dynamic);
    let bodies = [moon, slow, paused].map(|world| game.spawn((RigidBody2d::Dynamic, InWorld(world))));
    let blow = |mut bodies: Query<&mut Forces2d>| bodies.iter_mut().for_each(|mut it| it.apply(Vec2::X));
    game.add_systems(FixedUpdate, blow.in_set(PhysicsSystems::Forces));
    game.steps(64);
    assert_eq!(game.velocity(own), Vec2::ZERO);
    for (body, velocity) in bodies.into_iter().zip([vec2(1.0, -1.0), vec2(1.0, -G) / 4.0, vec2(1.0, -G) / 64.0]) {
        assert_near!(game.velocity(body), velocity, 1e-4);
    }
    game.edit(moon).get_mut::<PhysicsWorld2d>().unwrap().settings.gravity = Vec2::NAN;
    game.steps(1);
    assert_eq!(game.problems(), [(moon, "gravity")]);
}

fn body_moves_between_worlds_with_its_velocity_and_its_children<D: Space>() {
    let mut game = Game::<D>::new();
    let other = new_world(&mut game);
    let holder = game.spawn(at(0.0, 2.0));
    let [mover, twin] = [holder, game.spawn(at(50.0, 2.0))].map(|parent| {
        game.spawn((dynamic::<D>(), moving::<D>(3.0, 1.0), ChildOf(parent), children![(ball::<D>(0.5), at(0.2, 0.0))]))
    });
    for world in [Some(other), None, Some(other)] {
        game.steps(10);
        game.edit(holder).remove::<InWorld>();
        world.map(|world| game.edit(holder).insert(InWorld(world)).id());
        game.steps(10);
        assert_eq!(world_of(&mut game, mover), world);
        assert_eq!(game.read(|physics| physics.body(mover).unwrap().colliders().len()), 1);
        assert_near!(game.velocity(mover), game.velocity(twin), 1e-5);
        assert_near!(game.position(mover) + v::<D>(50.0, 0.0, 0.0), game.position(twin), 1e-4);
    }
}

fn touch_that_moves_between_worlds_ends_before_it_starts_again<D: Space>() {
    let mut game = Game::<D>::new();
    let worlds = [0, 1].map(|_| new_world(&mut game));
    let room = game.spawn((
        Transform::default(),
        children![(block::<D>(20.0, 2.0), at(0.0, -1.0)), (dynamic::<D>(), ball::<D>(0.5), at(0.0, 0.5))],
    ));
    game.steps(2);
    for world in [worlds[0], worlds[1], worlds[0]] {
        game.edit(room).insert(InWorld(world));
        game.steps(2);
    }
    assert_eq!(game.touches(), [true, false, true, false, true, false, true]);
}

fn joint_follows_its_bodies_and_across_worlds_is_a_problem<D: Space>() {
    let mut game = Game::<D>::new();
    let other = new_world(&mut game);
    let hook = game.spawn(kind::<D>(BodyKind::Static));
    let bob = game.spawn((dynamic::<D>(), ball::<D>(0.1)));
    let joint = join(&mut game, Some(hook), bob, JointKind::Fixed, default());
    for (mover, problems) in [(hook, vec![(joint, "joint")]), (bob, vec![])] {
        game.steps(2);
        game.edit(mover).insert(InWorld(other));
        game.steps(2);
        assert_eq!(game.read(|physics| physics.joint(joint).is_some()), problems.is_empty());
        assert_eq!(game.problems(), problems);
    }
    let stray = game.spawn((ball::<D>(0.1), ChildOf(bob), InWorld(hook)));
    game.steps(64);
    assert_near!(game.position(bob), D::Vector::ZERO, 1e-3);
    assert_eq!(game.problems(), [(stray, "collider")]);
}

fn despawned_world_strands_its_bodies_and_ends_their_touches<D: Space>() {
    let mut game = Game::<D>::new();
    let doomed = new_world(&mut game);
    let floor = game.floor();
    game.edit(floor).insert(ChildOf(doomed));
    let body = game.spawn((dynamic::<D>(), ball::<D>(0.5), at(0.0, 0.5), InWorld(doomed)));
    game.steps(4);
    game.edit(doomed).despawn();
    game.steps(30);
    assert_eq!((game.problems(), game.touches()), (vec![(body, "world")], vec![true, false]));
    assert_near!(game.position(body).at(1), 0.5, 1e-3);
    let next = game.spawn(());
    game.edit(body).insert(InWorld(next));
    game.steps(1);
    game.edit(next).insert(D::PhysicsWorld::default());
    game.steps(1);
    assert_eq!((game.problems(), world_of(&mut game, body)), (vec![], Some(next)));
    assert_eq!(game.read(|physics| physics.worlds().count()), 2);
}

fn snapshot_takes_back_one_world_alone<D: Space>() {
    let [mut game, mut undisturbed] = [0, 1].map(|_| Game::<D>::new());
    let [(first, bodies, others), (_, _, twins)] = [&mut game, &mut undisturbed].map(|game| {
        let [first, second] = [0, 1].map(|_| new_world(game));
        let filled = (first, fill(game, first, 8), fill(game, second, 8));
        game.steps(20);
        filled
    });
    let snapshot = PhysicsSnapshot::<D>::save_world(game.world_mut(), first).unwrap();
    let expected = trace(&mut game, &bodies, |_, _| {});
    for is_despawned in [false, true] {
        let newcomer = game.spawn((dynamic::<D>(), ball::<D>(2.0), InWorld(first)));
        is_despawned.then(|| game.edit(first).despawn());
        let mut map = snapshot.restore(game.world_mut());
        assert!(is_despawned || game.world().get_entity(newcomer).is_err());
        let bodies: Vec<_> = bodies.iter().map(|&body| map.get_mapped(body)).collect();
        assert_eq!(trace(&mut game, &bodies, |_, _| {}), expected);
    }
    undisturbed.steps(300);
    others.iter().zip(twins).for_each(|(&own, twin)| assert_eq!(game.position(own), undisturbed.position(twin)));
    assert!(PhysicsSnapshot::<D>::save_world(game.world_mut(), others[0]).is_none());
}

fn snapshots_take_back_a_move_between_worlds_in_either_order<D: Space>() {
    for order in [[0, 1], [1, 0]] {
        let mut game = Game::<D>::new();
        let worlds = [0, 1].map(|_| new_world(&mut game));
        let bodies = worlds.map(|world| fill(&mut game, world, 6)).concat();
        game.steps(20);
        let snapshots = worlds.map(|world| PhysicsSnapshot::<D>::save_world(game.world_mut(), world).unwrap());
        let expected = trace(&mut game, &bodies, |_, _| {});
        game.edit(bodies[2]).insert(InWorld(worlds[1]));
        game.steps(5);
        order.into_iter().for_each(|index| assert!(snapshots[index].restore(game.world_mut()).is_empty()));
        assert_eq!(trace(&mut game, &bodies, |_, _| {}), expected);
    }
}

#[derive(Resource, Default)]
struct Told(Vec<Option<Entity>>);

#[test]
fn events_and_diagnostics_name_their_world() {
    let mut game = Game::<Dim3>::with(default(), |app| _ = app.add_plugins(DiagnosticsPlugin).init_resource::<Told>());
    let arena = game.spawn(PhysicsWorld3d::default().with_diagnostics("arena"));
    game.edit(arena).observe(|start: On<CollisionStart3d>, mut told: ResMut<Told>| told.0.push(start.world));
    game.add_observer(|blast: On<Blasted>, mut told: ResMut<Told>| told.0.push(blast.world));
    for parent in [game.spawn(Transform::default()), arena] {
        game.spawn((Collider3d::cuboid(9.0, 1.0, 9.0), ChildOf(parent)));
        game.spawn((RigidBody3d::Dynamic, Collider3d::sphere(0.5), at(0.0, 1.0), ChildOf(parent)));
    }
    game.steps(2);
    let bomb = game.spawn((Explosion3d::new(vec3(-1.0, 1.0, 0.0), 5.0, 3.0), InWorld(arena)));
    game.steps(2);
    assert!(game.world().resource::<Told>().0 == [Some(arena); 2] && game.world().get_entity(bomb).is_err());
    let expected = game.read(|physics| physics.in_world(arena).unwrap().totals().kinetic_energy);
    let energies = ["", "arena"].map(|name| {
        let store = game.world().resource::<DiagnosticsStore>();
        store.get_measurement(&PhysicsDiagnostics3d::named(name).kinetic_energy).unwrap().value as f32
    });
    assert!(energies[0] < 1e-3 && expected > 0.1 && energies[1] == expected, "{energies:?}");
}

#[test]
fn characters_vehicles_ragdolls_and_fields_live_in_their_world() {
    let mut game = Game::<Dim3>::new();
    let other = new_world(&mut game);
    game.spawn((Collider3d::cuboid(99.0, 2.0, 99.0), at(0.0, -1.0), InWorld(other)));
    let hero = game.spawn((Character3d::default(), Collider3d::capsule(0.4, 1.0), at(-9.0, 2.0)));
    let car = game.spawn((Vehicle3d::default(), Collider3d::cuboid(1.8, 0.6, 4.2), Mass(1200.0), at(9.0, 1.0)));
    for [x, z] in [[-0.8, -1.3], [0.8, -1.3], [-0.8, 1.3], [0.8, 1.3]] {
        game.spawn((Wheel3d::new(0.35), Transform::from_xyz(x, -0.35, z), ChildOf(car)));
    }
    let doll = game.spawn(at(0.0, 1.0));
    let bone = game.spawn((Transform::default(), ChildOf(doll)));
    game.edit(doll)
        .insert(Ragdoll3d::from_bones([RagdollBone::new(bone).with_shape(Vec3::X, 0.2)]).with_mode(RagdollMode::Limp));
    let balloon = game.spawn((RigidBody3d::Dynamic, at(20.0, 0.0)));
    game.spawn((ForceField3d::Gravity(Vec3::Y * G), ActsOn(vec![balloon])));
    game.steps(3);
    [hero, car, doll, balloon].into_iter().for_each(|entity| _ = game.edit(entity).insert(InWorld(other)));
    game.steps(192);
    let limb = game.edit(doll).get::<Limbs>().unwrap().iter().next().unwrap();
    for (entity, height, tolerance) in [(hero, 0.91, 0.01), (car, 0.7, 0.05), (limb, 0.2, 0.01), (balloon, 0.0, 1e-3)] {
        assert_near!(game.position(entity).y, height, tolerance);
    }
    assert_eq!(game.problems(), []);
}

#[test]
fn restoring_twice_leaves_one_successor_and_keeps_what_came_from_elsewhere() {
    let mut game = Game::<Dim2>::new();
    let [own, other] = [0, 1].map(|_| new_world(&mut game));
    let lost = game.spawn((RigidBody2d::Dynamic, InWorld(own)));
    game.steps(1);
    let snapshot = PhysicsSnapshot2d::save_world(game.world_mut(), own).unwrap();
    game.edit(lost).despawn();
    let guest = game.spawn((RigidBody2d::Dynamic, InWorld(other)));
    game.steps(1);
    game.edit(guest).insert(InWorld(own));
    for _ in 0..3 {
        game.steps(1);
        snapshot.restore(game.world_mut());
    }
    game.steps(1);
    assert_eq!(game.read(|it| it.in_world(own).unwrap().engine().bodies().count()), 2);
    assert!(game.read(|it| it.body(guest).is_some()));
}

#[test]
fn restoring_the_default_world_leaves_one_that_has_just_been_spawned() {
    let mut game = Game::<Dim2>::new();
    let snapshot = PhysicsSnapshot2d::save(game.world_mut()).unwrap();
    let world = game.spawn(PhysicsWorld2d::default());
    let ball = game.spawn((RigidBody2d::Dynamic, InWorld(world)));
    snapshot.restore(game.world_mut());
    game.steps(64);
    assert_near!(game.velocity(ball).y, -G, 1e-3);
}
