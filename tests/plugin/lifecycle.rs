//! Spawning, despawning, disabling and re-parenting, in any order.

use std::collections::HashSet;

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::schedule::SingleThreadedExecutor;
use bevy_torsa::body::*;
use bevy_torsa::character::*;
use bevy_torsa::collision::*;
use bevy_torsa::internal::{FieldComponent, JointComponent};
use proptest::test_runner::{RngAlgorithm, TestRng};
use rand::RngExt;

use crate::game::*;

in_both! {
    what_is_gone_is_not_hit,
    disabled_body_leaves_its_sensor,
    random_edits_leave_everything_consistent,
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

#[derive(Resource)]
struct Chaos {
    random: TestRng,
    entities: Vec<Entity>,
    operations: usize,
}

fn make_character<'a, 'w, D: Space>(
    it: &'a mut EntityWorldMut<'w>,
    random: &mut TestRng,
) -> &'a mut EntityWorldMut<'w> {
    macro_rules! insert {
        ($character:ident, $crouch:ident, $dimension:ty) => {{
            let mut character = $character::default().with_events().turning_with_floor();
            character.is_top_down = random.random_bool(0.2);
            character.velocity = v::<$dimension>(random.random_range(-3.0..3.0), 2.0, 0.0);
            let mut crouch = $crouch::new(ball::<$dimension>(0.2));
            crouch.is_wanted = random.random();
            it.insert((character, crouch))
        }};
    }
    if D::Vector::LEN == 2 { insert!(Character2d, Crouch2d, Dim2) } else { insert!(Character3d, Crouch3d, Dim3) }
}

fn meddle<D: Space>(world: &mut World) {
    world.try_resource_scope(|world, mut chaos: Mut<Chaos>| {
        let Chaos { random, entities, operations } = &mut *chaos;
        *operations += 1;
        entities.retain(|&entity| world.get_entity(entity).is_ok());
        let place = at(random.random_range(-2.0..2.0), random.random_range(0.0..3.0))
            .with_rotation(Quat::from_rotation_z(random.random()));
        let shape = [ball::<D>(0.4), block::<D>(0.9, 0.5), block::<D>(0.2, 2.0)][random.random_range(0..3)].clone();
        if entities.len() < 24 {
            return entities.push(world.spawn((dynamic::<D>(), shape, place)).id());
        }
        let [one, other] = [0; 2].map(|_| entities[random.random_range(0..entities.len())]);
        let is_above = std::iter::successors(Some(other), |&entity| Some(world.get::<ChildOf>(entity)?.parent()))
            .any(|entity| entity == one);
        let mut it = world.entity_mut(one);
        if random.random_range(0..24) == 0 {
            return it.despawn();
        }
        match random.random_range(1..30) {
            1 => it.insert(shape),
            2 => it.remove::<D::Collider>(),
            3 | 4 => it.insert(kind::<D>(
                [BodyKind::Dynamic, BodyKind::Static, BodyKind::Kinematic][random.random_range(0..3)],
            )),
            5 => it.remove::<D::RigidBody>(),
            6 => it.insert(Disabled),
            7 | 8 => it.remove::<(Disabled, PhysicsDisabled, Mass, Sensor, D::Joint)>(),
            9 if !is_above => it.insert(ChildOf(other)),
            10 => it.remove::<ChildOf>(),
            11 => it.insert(place.with_scale([Vec3::ONE, vec3(-1.0, 1.5, 1.0), Vec3::ZERO][random.random_range(0..3)])),
            12 => it.insert(D::Position::from(D::flatten(place.translation))),
            13 => it.insert(moving::<D>(
                random.random_range(-30.0..30.0),
                [0.0, 0.0, 5.0, f32::NAN][random.random_range(0..4)],
            )),
            14 => it.insert(Sensor),
            15 => it.insert(Mass([0.0, -1.0, 1e-3, 500.0][random.random_range(0..4)])),
            16 => it.insert((Restitution::new(random.random()), Bullet)),
            17 => it.insert(PhysicsDisabled),
            18 => it.insert(CollisionLayers::new(random.random_range(0..3), 3)),
            19 => it.insert((LockedAxes::ROTATION, D::OneWay::from(v::<D>(0.0, 1.0, 0.0)))),
            20 => it.insert((
                D::ForceField::from_engine(&torsa::ForceField::Spring {
                    anchor: None,
                    stiffness: 5.0,
                    damping: 0.0,
                    rest_length: 1.0,
                })
                .unwrap(),
                ActsOn(vec![one, other]),
            )),
            22 | 23 => make_character::<D>(&mut it, random),
            24 => it.insert((GroundFriction(random.random_range(-0.2..1.0)), Dominance(random.random_range(-1..2)))),
            25 => it.insert((ImpactThreshold(0.0), Touching::default(), ReportsSleep, MaxSpeed(20.0))),
            26 => it.insert(Animated),
            27 => it.remove::<(D::Character, Animated, Dominance, GroundFriction, ImpactThreshold)>(),
            21 => it.remove_with_requires::<D::RigidBody>(),
            _ => {
                let mut options = torsa::JointOptions::new(torsa::JointKind::PIN, [torsa::Pose::IDENTITY; 2]);
                options.break_force = 500.0;
                it.insert(D::Joint::from_options((Some(other), one), &options))
            }
        };
    });
}

/// `TORSA_OPERATIONS` sets how many there are. Each round has a fresh app, since Bevy keeps every archetype for ever.
fn random_edits_leave_everything_consistent<D: Space>() {
    const ROUND: usize = 2500;
    let operations: usize = std::env::var("TORSA_OPERATIONS").map_or(2 * ROUND, |count| count.parse().unwrap());
    (0..operations / ROUND).for_each(|round| play_round::<D>(round, ROUND));
}

fn play_round<D: Space>(round: usize, operations: usize) {
    let seed: [u8; 32] = std::array::from_fn(|i| (round >> (i % 4 * 8)) as u8);
    let mut game = Game::<D>::new();
    game.floor();
    game.insert_resource(Chaos {
        random: TestRng::from_seed(RngAlgorithm::ChaCha, &seed),
        entities: Vec::new(),
        operations: 0,
    });
    // Calm spells let bodies fall asleep.
    let is_stormy = |time: Res<Time>| time.elapsed().as_secs() % 8 < 6;
    let in_step = (
        meddle::<D>.in_set(PhysicsSystems::Forces),
        meddle::<D>.after(PhysicsSystems::Detect).before(PhysicsSystems::Resolve),
    );
    game.add_systems(FixedUpdate, in_step.run_if(is_stormy)).add_systems(Update, meddle::<D>.run_if(is_stormy));
    let burst = move |world: &mut World| (0..1 + round * 7 % 32).for_each(|_| meddle::<D>(world));
    game.add_systems(FixedPostUpdate, burst.run_if(is_stormy));
    game.add_observer(|_: On<CollisionStart2d>, mut commands: Commands| commands.queue(meddle::<D>));
    game.add_observer(|_: On<CollisionEnd3d>, mut commands: Commands| commands.queue(meddle::<D>));

    // One thread keeps the order of the edits, and so the whole run, the same each time.
    game.world_mut()
        .resource_mut::<Schedules>()
        .iter_mut()
        .for_each(|(_, it)| _ = it.set_executor(SingleThreadedExecutor::new()));

    let (mut open, mut starts) = (HashSet::new(), 0);
    while game.world().resource::<Chaos>().operations < operations {
        game.steps(1);
        for (started, pair) in game.world_mut().resource_mut::<Touches>().drain(..) {
            assert!(if started { open.insert(pair) } else { open.remove(&pair) });
            starts += usize::from(started);
        }
    }
    game.world_mut()
        .remove_resource::<Chaos>()
        .unwrap()
        .entities
        .into_iter()
        .for_each(|entity| _ = game.world_mut().try_despawn(entity));
    game.steps(1);
    assert!(starts > 10 && game.world().resource::<PhysicsProblems>().is_empty());
    assert_eq!(game.touches(), vec![false; open.len()]);
    assert_eq!(
        game.read(|physics| (
            physics.engine().bodies().count(),
            physics.engine().joints().count(),
            physics.engine().fields().count()
        )),
        (1, 0, 0)
    );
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
