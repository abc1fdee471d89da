//! Components to query by, impacts, and materials that are clamped.

use bevy_torsa::body::*;
use bevy_torsa::collision::*;

use crate::game::*;

in_both! {
    sleeping_and_touching_follow_the_body,
    bad_material_is_reported_and_its_collider_stays,
    body_options_reach_the_engine,
    target_on_a_dynamic_body_is_a_problem,
}

fn sleeping_and_touching_follow_the_body<D: Space>() {
    let mut game = Game::<D>::new();
    let floor = game.floor();
    let body = game.spawn((dynamic::<D>(), ReportsSleep, Touching::default(), at(0.0, 1.0)));
    game.spawn((block::<D>(1.0, 1.0), ChildOf(body)));
    let quiet = game.spawn((dynamic::<D>(), block::<D>(1.0, 1.0), at(5.0, 0.5)));
    let after = |game: &mut Game<D>, steps| {
        game.steps(steps);
        (game.edit(body).contains::<Sleeping>(), game.get::<Touching>(body).to_vec())
    };
    assert_eq!(after(&mut game, 2), (false, vec![]));
    assert_eq!(after(&mut game, 128), (true, vec![floor]));
    assert!(!game.edit(quiet).contains::<Sleeping>() && game.read(|physics| physics.can_collide(body, quiet)));
    game.edit(body).insert(moving::<D>(0.0, 5.0));
    assert_eq!(after(&mut game, 2), (false, vec![]));
}

fn bad_material_is_reported_and_its_collider_stays<D: Space>() {
    let faults: [(fn(&mut EntityWorldMut), &str); 6] = [
        (|it| _ = it.insert(Restitution::new(-1.0)), "restitution"),
        (|it| _ = it.insert(Friction::new(f32::NAN)), "friction"),
        (|it| _ = it.insert(RollingResistance(f32::INFINITY)), "rolling_resistance"),
        (|it| _ = it.insert_if_new(kind::<D>(BodyKind::Static)).insert(GroundFriction(-1.0)), "ground_friction"),
        (|it| _ = it.insert(Density(f32::NAN)), "density"),
        (|it| _ = it.insert(PartMaterials::default().with(Friction::new(-1.0), default(), [])), "friction"),
    ];
    for (fault, field) in faults {
        let mut game = Game::<D>::new();
        let both = [game.floor(), game.spawn((dynamic::<D>(), ball::<D>(0.5), at(0.0, 1.0)))];
        both.iter().for_each(|&entity| fault(&mut game.edit(entity)));
        game.steps(64);
        assert_near!(game.position(both[1]), v::<D>(0.0, 0.5, 0.0), 1e-3);
        assert!(both.iter().all(|&entity| game.problems().contains(&(entity, field))));
        game.edit(both[0]).despawn();
        game.edit(both[1])
            .remove::<(Restitution, Friction, RollingResistance, Density, PartMaterials, GroundFriction)>();
        game.steps(1);
        assert_eq!(game.problems(), []);
    }
}

fn body_options_reach_the_engine<D: Space>() {
    let mut game = Game::<D>::weightless();
    let body = game.spawn((dynamic::<D>(), ball::<D>(0.5), moving::<D>(50.0, 0.0)));
    game.edit(body).insert((MaxSpeed(4.0), GroundFriction(0.5), Dominance(3), SleepThreshold(0.1)));
    game.spawn((dynamic::<D>(), ball::<D>(0.5), Mass(100.0), at(1.5, 0.0)));
    game.steps(128);
    assert_near!(game.position(body), v::<D>(16.0 / G, 0.0, 0.0), 0.08);
    assert!(game.read(|physics| physics.is_sleeping(body)));
}

fn target_on_a_dynamic_body_is_a_problem<D: Space>() {
    let mut game = Game::<D>::weightless();
    let body = game.spawn((dynamic::<D>(), ball::<D>(0.5), Animated, moving::<D>(1.0, 0.0)));
    game.steps(2);
    assert_eq!((game.problems(), game.velocity(body)), (vec![(body, "target pose")], v::<D>(1.0, 0.0, 0.0)));
}

#[test]
fn bumper_sends_an_impact_to_the_body_whose_child_it_struck() {
    #[derive(Resource, Default)]
    struct Heard(Vec<(Entity, f32, Vec2)>);
    let mut game = Game::<Dim2>::weightless();
    game.init_resource::<Heard>();
    let bumper = game.spawn((Collider2d::circle(1.0), Restitution::new(1.5), at(3.0, 0.0)));
    let body = game.spawn((RigidBody2d::Dynamic, Mass(2.0), ImpactThreshold(1.0), Velocity2d(Vec2::X * 4.0)));
    game.spawn((Collider2d::circle(0.5), ChildOf(body)));
    game.edit(body)
        .observe(|it: On<Impact2d>, mut heard: ResMut<Heard>| heard.0.push((it.other_collider, it.impulse, it.normal)));
    game.steps(64);
    let [(other, impulse, normal)] = game.world().resource::<Heard>().0[..] else { panic!("not one impact") };
    assert_eq!((other, game.problems()), (bumper, vec![]));
    assert_near!(normal * impulse, Vec2::X * 2.0 * (4.0 + 6.0), 1e-3);
    assert_near!(game.read(|physics| physics.placed(bumper)?.project_point(Vec2::ZERO)).unwrap().distance, 2.0, 1e-5);
}
