//! Spawning, despawning, disabling and re-parenting, in any order.

use bevy::ecs::entity_disabling::Disabled;

use crate::game::*;

in_both! {
    what_is_gone_is_not_hit,
    disabled_body_leaves_its_sensor,
    memory_is_flat_over_many_levels,
}

fn what_is_gone_is_not_hit<D: Space>() {
    let removals: [fn(EntityWorldMut); 2] = [|it| it.despawn(), |mut it| _ = it.remove::<D::Collider>()];
    for remove in removals {
        let mut game = Game::<D>::weightless();
        let wall = game.spawn((kind::<D>(BodyKind::Static), block::<D>(1.0, 1.0), at(2.01, 0.0)));
        let body = game.spawn((dynamic::<D>(), ball::<D>(0.5), moving::<D>(4.0, 0.0)));
        game.steps(16);
        remove(game.edit(wall));
        game.steps(16);
        assert_eq!((game.velocity(body), game.touches()), (v::<D>(4.0, 0.0, 0.0), vec![]));
    }
}

#[test]
fn despawning_in_the_start_handler_still_gives_the_end() {
    let mut game = Game::<Dim3>::weightless();
    let sensor = game.spawn((Collider3d::sphere(1.0), Sensor, at(3.0, 0.0)));
    game.edit(sensor)
        .observe(|start: On<CollisionStart3d>, mut commands: Commands| commands.entity(start.other_body).despawn());
    game.spawn((RigidBody3d::Dynamic, Collider3d::sphere(0.5), Velocity3d(Vec3::X * 4.0)));
    game.steps(64);
    assert_eq!((game.touches(), game.read(|physics| physics.touching(sensor).count())), (vec![true, false], 0));
}

fn disabled_body_leaves_its_sensor<D: Space>() {
    let mut game = Game::<D>::weightless();
    game.spawn((ball::<D>(1.0), Sensor));
    let body = game.spawn((dynamic::<D>(), ball::<D>(0.5)));
    let edits: [fn(&mut EntityWorldMut); 4] = [
        |it| _ = it.insert(Disabled),
        |it| _ = it.insert(at(5.0, 0.0)),
        |it| _ = it.remove::<Disabled>(),
        |it| _ = it.insert(at(0.0, 0.0)),
    ];
    for (edit, touches) in edits.into_iter().zip([1, 2, 2, 2]) {
        game.steps(3);
        assert_eq!(game.touches().len(), touches);
        edit(&mut game.edit(body));
    }
    game.steps(3);
    assert_eq!(game.touches(), [true, false, true]);
}

fn memory_is_flat_over_many_levels<D: Space>() {
    let mut game = Game::<D>::new();
    let mut round = |_| {
        let level = game.spawn(Transform::default());
        (0..10).for_each(|i| _ = game.spawn((dynamic::<D>(), ball::<D>(0.6), at(i as f32, 0.0), ChildOf(level))));
        game.steps(1);
        game.edit(level).despawn();
        game.steps(1);
        PhysicsSnapshot::<D>::save(game.world_mut()).unwrap().bytes()
    };
    let sizes: Vec<_> = (0..200).map(&mut round).collect();
    assert!(sizes[199] <= sizes[..20].iter().max().unwrap() + 1024);
}

#[test]
fn joint_that_breaks_on_its_bodys_own_entity_lets_it_fall() {
    let mut game = Game::<Dim2>::new();
    let body = game.spawn((dynamic::<Dim2>(), ball::<Dim2>(0.5), Mass(10.0)));
    game.edit(body).insert(Joint2d::fixed(None, body).breaking_above(G, f32::INFINITY));
    game.steps(65);
    assert!(!game.edit(body).contains::<Joint2d>());
    assert_near!(game.velocity(body).y, -G, 0.2);
}

#[test]
fn problem_lasts_as_long_as_its_cause() {
    let mut game = Game::<Dim2>::new();
    let hero = game.spawn((Character2d::default().with_up(Vec2::ZERO), ball::<Dim2>(0.5)));
    let field = game.spawn((ForceField2d::Gravity(Vec2::X), CustomField2d::new(|_| default())));
    let listed = |game: &mut Game<Dim2>| {
        game.steps(1);
        [hero, field].map(|entity| game.world().resource::<PhysicsProblems>().get(entity).is_some())
    };
    assert_eq!(listed(&mut game), [true; 2]);
    game.edit(hero).remove::<Character2d>();
    game.edit(field).remove::<CustomField2d>();
    assert_eq!(listed(&mut game), [false; 2]);
}

#[test]
fn collider_of_the_other_dimension_is_a_problem_until_it_goes() {
    let mut game = Game::<Dim2>::new();
    let body = game.spawn((RigidBody2d::Dynamic, Collider3d::sphere(1.0)));
    game.steps(2);
    assert_eq!(game.world().resource::<PhysicsProblems>().get(body).map(|error| error.field), Some("collider"));
    game.edit(body).remove::<Collider3d>();
    assert!(game.world().resource::<PhysicsProblems>().is_empty());
}

#[test]
fn inserted_settings_keep_the_plugins_length_unit() {
    let mut game = Game::with(Physics2dPlugin::default().with_length_unit(100.0), |_| {});
    for (given, gravity) in
        [(default(), Vec2::NEG_Y * G * 100.0), (PhysicsSettings2d::default().with_gravity(Vec2::X), Vec2::X)]
    {
        game.insert_resource::<PhysicsSettings2d>(given);
        let settings = game.world().resource::<PhysicsSettings2d>();
        assert_eq!((settings.length_unit, settings.gravity), (100.0, gravity));
    }
}

#[test]
fn masses_follow_the_length_unit() {
    let mut game = Game::<Dim2>::weightless();
    let body = game.spawn((dynamic::<Dim2>(), block::<Dim2>(10.0, 10.0)));
    game.steps(1);
    game.world_mut().resource_mut::<PhysicsSettings2d>().length_unit = 10.0;
    game.steps(1);
    assert_near!(game.get::<InverseMass>(body).0, 1.0, 1e-5);
}
