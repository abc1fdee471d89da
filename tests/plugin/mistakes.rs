//! A likely mistake that physics cannot put right is named, and what is meant gets no word.

use bevy_torsa::InsertFromEngine;
use bevy_torsa::worlds::{DefaultWorld, InWorld, PhysicsWorld2d};

use crate::game::*;

in_both! {
    gravity_of_a_game_in_pixels_warns_of_a_forgotten_unit,
    body_in_water_with_no_density_is_named,
    platform_that_jumps_under_a_load_is_named,
    query_for_sleep_that_no_body_reports_is_named,
    default_world_can_be_named_as_any_other,
}

fn warnings<D: Space>(game: &Game<D>) -> Vec<(Entity, &'static str)> {
    game.world().resource::<PhysicsProblems>().warnings().map(|(entity, warning)| (entity, warning.field)).collect()
}

fn default_world<D: Space>(game: &Game<D>) -> Entity {
    **game.world().resource::<DefaultWorld>()
}

fn gravity_of_a_game_in_pixels_warns_of_a_forgotten_unit<D: Space>() {
    for (unit, gravity, is_forgotten) in [(1.0, 981.0, true), (100.0, 981.0, false), (1.0, 25.0, false)] {
        let mut game = Game::<D>::with(PhysicsPlugin::default().with_length_unit(unit), |_| {});
        game.set_gravity(v::<D>(0.0, -gravity, 0.0));
        game.steps(2);
        assert_eq!(warnings(&game), is_forgotten.then_some((default_world(&game), "length_unit")).as_slice());
    }
}

#[test]
fn sizes_of_a_game_in_pixels_warn_of_a_forgotten_unit_in_any_world() {
    for (radii, is_forgotten) in [([25.0, 12.0], true), ([25.0, 0.5], false)] {
        let mut game = Game::<Dim2>::new();
        let world = game.spawn(PhysicsWorld2d::default());
        for radius in radii {
            game.spawn((RigidBody2d::Dynamic, Collider2d::circle(radius), at(9.0 * radius, 0.0), InWorld(world)));
        }
        game.steps(2);
        assert_eq!(warnings(&game), is_forgotten.then_some((world, "length_unit")).as_slice());
    }
}

fn body_in_water_with_no_density_is_named<D: Space>() {
    let mut game = Game::<D>::new();
    game.world_mut().spawn(at(0.0, 0.0)).insert_fluid(&torsa::fluid::Fluid::<D>::water(D::Vector::splat(20.0)));
    let balloon = game.spawn((dynamic::<D>(), block::<D>(1.0, 1.0), at(0.0, 0.5)));
    game.spawn((dynamic::<D>(), ball::<D>(0.5), Density(600.0), at(3.0, 0.0)));
    game.spawn((dynamic::<D>(), ball::<D>(0.5), Mass(90.0), at(6.0, 0.0)));
    game.spawn((dynamic::<D>(), ball::<D>(0.5), at(30.0, 0.0)));
    game.steps(70);
    assert_eq!(warnings(&game), [(balloon, "Density")]);
    game.edit(balloon).insert(Density(500.0));
    game.steps(33);
    assert_eq!(warnings(&game), []);
}

fn platform_that_jumps_under_a_load_is_named<D: Space>() {
    let mut game = Game::<D>::new();
    let platforms =
        [0.0, 10.0, 20.0, 30.0].map(|x| game.spawn((kind::<D>(BodyKind::Kinematic), block::<D>(4.0, 1.0), at(x, 0.0))));
    let [jumping, animated, teleported, _bare] = platforms;
    game.edit(animated).insert(Animated);
    [0.0, 10.0, 20.0].into_iter().for_each(|x| _ = game.spawn((dynamic::<D>(), block::<D>(1.0, 1.0), at(x, 1.0))));
    for step in 0..70 {
        for platform in platforms.into_iter().filter(|&it| it != teleported || step % 20 == 0) {
            game.edit(platform).get_mut::<Transform>().unwrap().translation.x += 0.01;
        }
        game.steps(1);
    }
    assert_eq!(warnings(&game), [(jumping, "pose")]);
}

fn query_for_sleep_that_no_body_reports_is_named<D: Space>() {
    for (has_query, reports) in [(true, false), (true, true), (false, false)] {
        let mut game = Game::<D>::new();
        game.floor();
        let body = game.spawn((dynamic::<D>(), block::<D>(1.0, 1.0), Touching::default(), at(0.0, 0.5)));
        if has_query {
            game.add_systems(Update, |_: Query<(), With<Sleeping>>| {});
        }
        if reports {
            game.edit(body).insert(ReportsSleep);
        }
        game.steps(100);
        assert_eq!(warnings(&game), (has_query && !reports).then_some((default_world(&game), "Sleeping")).as_slice());
    }
}

fn default_world_can_be_named_as_any_other<D: Space>() {
    let mut game = Game::<D>::new();
    let (world, other) = (default_world(&game), game.spawn(D::PhysicsWorld::default()));
    game.floor();
    let guest = game.spawn((dynamic::<D>(), ball::<D>(0.5), at(0.0, 0.5), ChildOf(other), InWorld(world)));
    game.steps(32);
    assert_near!(game.position(guest).at(1), 0.5, 0.01);
    assert_eq!(
        game.read(|physics| physics.in_world(world).map(|it| (it.world(), it.engine().bodies().count()))),
        Some((None, 2))
    );
    assert!(PhysicsSnapshot::<D>::save_world(game.world_mut(), world).is_some());
    game.set_gravity(D::Vector::splat(f32::NAN));
    game.steps(1);
    assert_eq!(game.problems(), [(world, "gravity")]);
}

#[test]
fn joint_to_what_is_no_body_is_named_until_that_is_one() {
    let mut game = Game::<Dim2>::new();
    let (hook, lamp) = (game.spawn(at(0.0, 1.0)), game.spawn(RigidBody2d::Dynamic));
    let rope = game.spawn(Joint2d::rope(hook, lamp, 50.0));
    game.steps(70);
    assert_eq!(warnings(&game), [(rope, "joint")]);
    game.edit(hook).insert(RigidBody2d::Static);
    game.steps(33);
    assert_eq!(warnings(&game), []);
}

#[test]
fn components_of_the_other_dimension_are_named() {
    for has_both_plugins in [false, true] {
        let mut game = Game::<Dim2>::with(default(), |app| {
            _ = has_both_plugins.then(|| app.add_plugins(Physics3dPlugin::default()))
        });
        let body = game.spawn((RigidBody2d::Dynamic, Collider2d::circle(0.5)));
        let faulty = [
            game.spawn((RigidBody2d::Dynamic, Collider3d::sphere(0.5))),
            game.spawn((RigidBody2d::Dynamic, Velocity3d(Vec3::X))),
            game.spawn((Collider3d::sphere(0.5), ChildOf(body))),
            game.spawn(Joint3d::fixed(None, body)),
        ];
        game.steps(2);
        let problems = game.world().resource::<PhysicsProblems>();
        assert_eq!(
            faulty.map(|entity| problems.get(entity).map(|it| it.field)),
            ["collider", "velocity", "collider", "joint"].map(Some)
        );
        assert_eq!(problems.get(body), None);
        faulty.into_iter().for_each(|entity| _ = game.world_mut().despawn(entity));
        game.steps(1);
        assert_eq!(game.problems(), []);
    }
}

#[test]
fn second_solid_collider_of_a_character_is_named() {
    let mut game = Game::<Dim3>::new();
    let hero = |shield: Entity| {
        (Character3d::default(), Collider3d::capsule(0.4, 1.0), Children::spawn(WithOneRelated(shield)))
    };
    let (solid, sensor) = (game.spawn(Collider3d::sphere(0.2)), game.spawn((Collider3d::sphere(0.2), Sensor)));
    let knight = game.spawn(hero(solid));
    game.spawn((hero(sensor), at(5.0, 0.0)));
    game.steps(2);
    assert_eq!(warnings(&game), [(knight, "character")]);
}
