//! Every component, inserted, edited and removed at random, at any point of a frame.

use std::collections::HashSet;

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::schedule::SingleThreadedExecutor;
use bevy::math::DVec3;
use bevy_torsa::InsertFromEngine;
use bevy_torsa::body::*;
use bevy_torsa::character::*;
use bevy_torsa::collision::*;
use bevy_torsa::fluid::*;
use bevy_torsa::ragdoll::*;
use bevy_torsa::vehicle::*;
use bevy_torsa::worlds::*;
use proptest::test_runner::{RngAlgorithm, TestRng};
use rand::RngExt;
use torsa::{JointKind, JointOptions, JointPath, Pose, ShapeData};

use crate::game::*;

in_both!(random_edits_leave_everything_consistent);

#[derive(Resource)]
struct Chaos {
    random: TestRng,
    entities: Vec<Entity>,
    worlds: Vec<Entity>,
    operations: usize,
}

fn make_character<'a, 'w, D: Space>(
    it: &'a mut EntityWorldMut<'w>,
    random: &mut TestRng,
) -> &'a mut EntityWorldMut<'w> {
    macro_rules! insert {
        ($character:ident, $crouch:ident, $dimension:ty) => {{
            let mut character = $character::default().turning_with_floor();
            character.is_top_down = random.random_bool(0.2);
            character.state.velocity = v::<$dimension>(random.random_range(-3.0..3.0), 2.0, 0.0);
            let mut crouch = $crouch::new(ball::<$dimension>(0.2));
            crouch.is_wanted = random.random();
            it.insert((character, crouch))
        }};
    }
    if D::Vector::LEN == 2 { insert!(Character2d, Crouch2d, Dim2) } else { insert!(Character3d, Crouch3d, Dim3) }
}

fn any_shape<D: Space>(random: &mut TestRng) -> D::Collider {
    let corners =
        [[0.0, 0.6, 0.0], [-0.5, -0.3, -0.3], [0.5, -0.3, -0.3], [0.0, -0.3, 0.5]].map(|[x, y, z]| v::<D>(x, y, z));
    let facets: &[&[u32]] = if D::Vector::LEN == 2 {
        &[&[0, 1], &[1, 2], &[2, 0]]
    } else {
        &[&[0, 1, 2], &[0, 2, 3], &[0, 3, 1], &[1, 3, 2]]
    };
    let mesh = |facets: &[&[u32]]| ShapeData::Mesh {
        vertices: corners.to_vec(),
        indices: facets.iter().map(|it| it.to_vec()).collect(),
    };
    let data = match random.random_range(0..12) {
        0 | 1 => mesh(facets),
        2 => mesh(&facets[1..]),
        3 => ShapeData::TaperedCapsule { bottom_radius: 0.3, top_radius: 0.1, length: 0.8 },
        4 => ShapeData::TaperedCylinder { bottom_radius: 0.1, top_radius: 0.4, height: 0.6 },
        5..8 => ShapeData::Ball(0.4),
        8 | 9 => ShapeData::Box(v::<D>(0.9, 0.5, 0.9)),
        _ => ShapeData::Box(v::<D>(0.2, 2.0, 2.0)),
    };
    Shape::from_data(&data).unwrap_or(Shape::capsule(0.2, 0.8)).into()
}

fn any_joint<D: Space>(random: &mut TestRng) -> JointKind<D> {
    let points = [v::<D>(-2.0, 3.0, 0.0), v::<D>(0.0, 2.0, 1.0), v::<D>(2.0, 3.0, 0.0)];
    let soft = torsa::JointAxis::limited(-0.5, 0.5).with_soft_limits(torsa::JointSpring::from_stiffness(50.0, 1.0));
    match random.random_range(0..9) {
        0 => JointKind::Gear { ratio: random.random_range(-3.0..3.0) },
        1 => JointKind::RackAndPinion { radius: 0.3 },
        2 => JointKind::Pulley { wheels: [points[0], points[2]], ratio: 1.0, length: 5.0 },
        3 => JointKind::Path {
            path: JointPath::new(&points, random.random()),
            travel: torsa::JointAxis::FREE,
            aligns: random.random(),
        },
        4 => JointKind::Slider(soft),
        5 | 6 => JointKind::Hinge(torsa::JointAxis::FREE),
        _ => JointKind::PIN,
    }
}

/// What is not in the prelude.
fn add_later_component<'a, 'w, D: Space>(
    it: &'a mut EntityWorldMut<'w>,
    other: Entity,
    random: &mut TestRng,
) -> &'a mut EntityWorldMut<'w> {
    let is_flat = D::Vector::LEN == 2;
    let point = vec3(random.random_range(-2.0..2.0), random.random_range(0.0..3.0), 0.0);
    let number = [0.3, 1.0, 1.0, 0.0, -1.0, f32::NAN][random.random_range(0..6)];
    match random.random_range(0..16) {
        0 if is_flat => it.insert((Fluid2d::water(Vec2::splat(3.0 * number)), Waves2d::new(|at, _| 0.1 * at.x.sin()))),
        0 => it.insert((Fluid3d::water(Vec3::splat(3.0 * number)), Waves3d::new(|at, _| 0.1 * at.x.sin()))),
        1 if is_flat => it.insert(Explosion2d::new(point.xy(), 3.0 * number, 0.5)),
        1 => it.insert(Explosion3d::new(point, 3.0 * number, 0.5)),
        2 if is_flat => it.insert(TargetPose2d(Isometry2d::from_translation(point.xy() * number))),
        2 => it.insert(TargetPose3d(Isometry3d::from_translation(point * number))),
        3 if is_flat => it.insert(ColliderShape2d::Circle { radius: number }),
        3 => it.insert(ColliderShape3d::Cone { radius: number, height: 1.0 }),
        4 => it.insert(D::PrecisePosition::from(D::flatten_precise((point * number).as_dvec3()))),
        5 => it.insert((
            SleepThreshold(number),
            PartMaterials::default().with(Friction::new(number), Restitution::new(0.5), [ShapePart::Facet(0)]),
        )),
        6 if !is_flat => it.insert((Vehicle3d::default(), VehicleControls::default())),
        7 if !is_flat => it.remove::<RigidBody3d>().insert(Wheel3d::new(number)),
        8 if !is_flat => {
            let mut ragdoll = Ragdoll3d::from_bones([RagdollBone::new(other).with_shape(Vec3::X, 0.2 * number)]);
            ragdoll.mode = [RagdollMode::Limp, RagdollMode::Powered, RagdollMode::Animated][random.random_range(0..3)];
            it.insert(ragdoll)
        }
        9 => it
            .remove::<(D::Waves, D::PrecisePosition, SleepThreshold, PartMaterials, ColliderShape2d, ColliderShape3d)>(
            ),
        10 | 11 => it.remove::<(Vehicle3d, Wheel3d, Ragdoll3d, D::Crouch, MaxSpeed, ReportsSleep, Touching)>(),
        _ => it.remove::<(D::Fluid, D::Explosion, D::TargetPose, SleepThreshold)>(),
    }
}

fn meddle_with_worlds<D: Space>(world: &mut World, worlds: &mut Vec<Entity>, entity: Entity, random: &mut TestRng) {
    if worlds.len() < 2 {
        return worlds
            .push(world.spawn((D::PhysicsWorld::default(), children![(block::<D>(200.0, 2.0), at(0.0, -1.0))])).id());
    }
    let index = random.random_range(0..2);
    let shift = ShiftOrigin::by(DVec3::X * random.random_range(-1.0..1.0));
    match random.random_range(0..20) {
        0 => _ = world.despawn(worlds.swap_remove(index)),
        1 => shift.apply(world),
        2 => shift.in_world(worlds[index]).apply(world),
        3 => _ = world.entity_mut(worlds[index]).insert(PhysicsDisabled),
        4..7 => _ = world.entity_mut(worlds[index]).remove::<PhysicsDisabled>(),
        7..12 => _ = world.entity_mut(entity).insert(InWorld(worlds[index])),
        _ => _ = world.entity_mut(entity).remove::<InWorld>(),
    }
}

fn meddle<D: Space>(world: &mut World) {
    world.try_resource_scope(|world, mut chaos: Mut<Chaos>| {
        let Chaos { random, entities, worlds, operations } = &mut *chaos;
        *operations += 1;
        entities.retain(|&entity| world.get_entity(entity).is_ok());
        let place = at(random.random_range(-2.0..2.0), random.random_range(0.0..3.0))
            .with_rotation(Quat::from_rotation_z(random.random()));
        let shape = any_shape::<D>(random);
        if entities.len() < 24 {
            return entities.push(world.spawn((dynamic::<D>(), shape, place)).id());
        }
        let [one, other] = [0; 2].map(|_| entities[random.random_range(0..entities.len())]);
        let is_above = std::iter::successors(Some(other), |&entity| Some(world.get::<ChildOf>(entity)?.parent()))
            .any(|entity| entity == one);
        if random.random_range(0..8) == 0 {
            return meddle_with_worlds::<D>(world, worlds, one, random);
        }
        let mut it = world.entity_mut(one);
        if random.random_range(0..24) == 0 {
            return it.despawn();
        }
        match random.random_range(1..42) {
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
            15 => match [0.0, -1.0, 1e-3, 500.0][random.random_range(0..4)] {
                mass if random.random() => it.insert(Mass(mass)),
                inverse => it.insert(InverseMass(inverse)),
            },
            16 => it.insert((Restitution::new(random.random()), Bullet)),
            17 => it.insert(PhysicsDisabled),
            18 => it.insert(CollisionLayers::new(random.random_range(0..3), 3)),
            19 => it.insert((LockedAxes::ROTATION, D::OneWay::from(v::<D>(0.0, 1.0, 0.0)))),
            20 => {
                let spring = torsa::ForceField::Spring { anchor: None, stiffness: 5.0, damping: 0.0, rest_length: 1.0 };
                it.insert_field::<D>(&spring).unwrap();
                it.insert(ActsOn(vec![one, other]))
            }
            22 | 23 => make_character::<D>(&mut it, random),
            24 => it.insert((GroundFriction(random.random_range(-0.2..1.0)), Dominance(random.random_range(-1..2)))),
            25 => it.insert((ImpactThreshold(0.0), Touching::default(), ReportsSleep, MaxSpeed(20.0))),
            26 => it.insert(Animated),
            27 => it.remove::<(D::Character, Animated, Dominance, GroundFriction, ImpactThreshold)>(),
            28..38 => add_later_component::<D>(&mut it, other, random),
            21 => it.remove_with_requires::<D::RigidBody>(),
            _ => {
                let mut options = JointOptions::new(any_joint::<D>(random), [Pose::IDENTITY; 2]);
                options.break_force = 500.0;
                it.insert_joint(Some(other).filter(|_| random.random_bool(0.8)), one, &options);
                &mut it
            }
        };
    });
}

fn shove<D: Space>(mut chaos: If<ResMut<Chaos>>, mut bodies: Query<(&mut D::Velocity, &mut Transform)>) {
    let Chaos { random, entities, .. } = &mut *chaos.0;
    for &entity in entities.iter() {
        let Ok((mut velocity, mut transform)) = bodies.get_mut(entity) else { continue };
        match random.random_range(0..200) {
            0 => **velocity += v::<D>(random.random_range(-20.0..20.0), 3.0, 0.0),
            1 => transform.translation.y += 0.1,
            2..20 => **velocity = **velocity * 0.9,
            _ => {}
        }
    }
}

/// `TORSA_OPERATIONS` sets how many there are, and `TORSA_FIRST_ROUND` where they begin.
/// Each round has a fresh app, since Bevy keeps every archetype for ever.
fn random_edits_leave_everything_consistent<D: Space>() {
    const ROUND: usize = 2500;
    let number = |name, default: usize| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let (first, rounds) = (number("TORSA_FIRST_ROUND", 0), number("TORSA_OPERATIONS", 2 * ROUND) / ROUND);
    let fails = |&round: &usize| std::panic::catch_unwind(|| play_round::<D>(round, ROUND)).is_err();
    assert_eq!((first..first + rounds).filter(fails).collect::<Vec<_>>(), [0; 0], "these rounds fail");
}

fn play_round<D: Space>(round: usize, operations: usize) {
    let seed: [u8; 32] = std::array::from_fn(|i| (round >> (i % 4 * 8)) as u8);
    let mut game = Game::<D>::new();
    game.floor();
    game.insert_resource(Chaos {
        random: TestRng::from_seed(RngAlgorithm::ChaCha, &seed),
        entities: Vec::new(),
        worlds: Vec::new(),
        operations: 0,
    });
    // Calm spells let bodies fall asleep.
    let is_stormy = |time: Res<Time>| time.elapsed().as_secs() % 8 < 6;
    let in_step = (
        meddle::<D>.in_set(PhysicsSystems::Forces),
        meddle::<D>.in_set([PhysicsSystems::Detect, PhysicsSystems::Integrate, PhysicsSystems::Resolve][round % 3]),
        shove::<D>.in_set([PhysicsSystems::Integrate, PhysicsSystems::Detect, PhysicsSystems::Resolve][round % 3]),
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
        game.read(|physics| physics.worlds().skip(1).try_for_each(|it| it.engine().validate())).unwrap();
        for (started, pair) in game.world_mut().resource_mut::<Touches>().drain(..) {
            assert!(if started { open.insert(pair) } else { open.remove(&pair) });
            starts += usize::from(started);
        }
    }
    let Chaos { entities, worlds, .. } = game.world_mut().remove_resource().unwrap();
    entities.into_iter().chain(worlds).for_each(|entity| _ = game.world_mut().try_despawn(entity));
    game.steps(1);
    assert!(starts > 10);
    assert_eq!(game.problems(), []);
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
