//! Determinism, snapshots and serialisation.

use bevy::ecs::entity::{EntityHashMap, EntityMapper};
use bevy::world_serialization::DynamicWorldBuilder;
use bevy::world_serialization::serde::WorldDeserializer;
use serde::de::DeserializeSeed;

use crate::game::*;

in_both! {
    entity_ids_and_archetypes_change_nothing,
    restore_goes_back_across_spawns_and_despawns,
    preview_foretells_the_path,
}

#[derive(Component)]
struct Label;

fn heap<D: Space>(game: &mut Game<D>) -> Vec<Entity> {
    game.floor();
    (0..20)
        .map(|i| game.spawn((dynamic::<D>(), ball::<D>(0.4), at(0.3 * (i % 3) as f32, 0.5 + 0.8 * i as f32))))
        .collect()
}

fn trace<D: Space>(game: &mut Game<D>, bodies: &[Entity]) -> Vec<D::Vector> {
    let step = |step| {
        if step % 40 == 39 {
            bodies.iter().for_each(|&body| _ = game.edit(body).insert(moving::<D>(0.0, 1.0)));
        }
        game.steps(1);
        bodies.iter().map(|&body| game.position(body)).collect::<Vec<_>>()
    };
    (0..150).flat_map(step).collect()
}

fn entity_ids_and_archetypes_change_nothing<D: Space>() {
    let (mut plain, mut muddled) = (Game::<D>::new(), Game::<D>::new());
    let litter: Vec<_> = (0..500).map(|_| muddled.spawn(Label)).collect();
    (0..500).for_each(|i| muddled.edit(litter[i * 7 % 500]).despawn());
    let (first, second) = (heap(&mut plain), heap(&mut muddled));
    second.iter().step_by(2).for_each(|&body| _ = muddled.edit(body).insert(Label));
    assert_eq!(trace(&mut plain, &first), trace(&mut muddled, &second));
}

fn restore_goes_back_across_spawns_and_despawns<D: Space>() {
    let mut game = Game::<D>::new();
    let bodies = heap(&mut game);
    let child = game.spawn((block::<D>(1.0, 0.2), at(0.5, 0.0), Density(3.0), ChildOf(bodies[3])));
    game.steps(70);
    game.edit(bodies[5]).insert(Friction::new(0.1));
    let snapshot = PhysicsSnapshot::<D>::save(game.world_mut()).unwrap();
    let expected = trace(&mut game, &bodies);

    game.edit(bodies[3]).despawn();
    game.edit(bodies[4]).insert(Mass(50.0));
    let newcomer = game.spawn((dynamic::<D>(), ball::<D>(2.0)));
    game.steps(10);
    let mut successors = snapshot.restore(game.world_mut());
    assert!(game.world().get_entity(newcomer).is_err() && successors.len() == 2 && successors.contains_key(&child));
    let bodies: Vec<_> = bodies.into_iter().map(|body| successors.get_mapped(body)).collect();
    assert_eq!(trace(&mut game, &bodies), expected);
}

fn preview_foretells_the_path<D: Space>() {
    let mut game = Game::<D>::new();
    let top = heap(&mut game)[19];
    game.steps(30);
    let mut preview = PhysicsSnapshot::<D>::save(game.world_mut()).unwrap().preview();
    (0..100).for_each(|_| preview.step(1.0 / 64.0));
    game.steps(100);
    assert_eq!(preview.body(top).unwrap().pose().position, game.position(top));
}

#[test]
fn every_component_survives_world_serialisation() {
    let both = |app: &mut App| _ = app.add_plugins(Physics2dPlugin::default()).register_type::<Transform>();
    let (mut game, mut copy) = (Game::<Dim3>::with(default(), both), Game::<Dim3>::with(default(), both));
    let options = (
        Damping::from_share_kept(0.9, 0.8),
        GravityScale(0.5),
        MaxAngularSpeed(9.0),
        Integrator::Rk4,
        LockedAxes::ROTATION_X,
        Bullet,
        NeverSleeps,
    );
    let surface = (
        Density(2.0),
        Friction::new(0.3),
        Restitution::new(0.2),
        RollingResistance(0.1),
        CollisionLayers::new(3, 5),
        DropThrough,
        NoInterpolation,
    );
    let shape = Collider3d::compound([
        (Vec3::X, Collider3d::cone(0.5, 1.0)),
        (Vec3::Y, Collider3d::cuboid(1.0, 2.0, 3.0).rounded(0.1)),
    ]);
    let solid = game.spawn((
        RigidBody3d::Dynamic,
        shape,
        options,
        surface,
        Mass(3.0),
        Inertia3d(Mat3::IDENTITY),
        CenterOfMassOverride3d(Vec3::Z),
        at(1.0, 2.0),
    ));
    let flat = game.spawn((
        RigidBody2d::Dynamic,
        Collider2d::capsule(0.5, 1.0),
        Inertia2d(2.0),
        OneWay2d::default(),
        SurfaceVelocity2d(Vec2::X),
    ));
    let entities = [
        solid,
        flat,
        game.spawn(Joint3d::cone(None, solid, Vec3::Y, 0.5).with_motor(JointMotor::position(0.2, f32::INFINITY))),
        game.spawn((Joint2d::rope(None, flat, 2.0), PhysicsDisabled)),
        game.spawn((ForceField3d::Gravity(Vec3::X), ActsOn(vec![solid]))),
        game.spawn((Collider2d::grid(Vec2::ONE, [IVec2::NEG_ONE, IVec2::X]), Sensor, ForceField2d::Gravity(Vec2::X))),
        game.spawn((Character3d::default(), Collider3d::capsule(0.3, 1.0), at(9.0, 0.0))),
    ];
    game.steps(10);
    let registry = game.world().resource::<AppTypeRegistry>().clone();
    let store = |world: &World, entities: &[Entity]| {
        let registry = registry.read();
        let saved =
            DynamicWorldBuilder::from_world(world, &registry).extract_entities(entities.iter().copied()).build();
        (
            saved.serialize(&registry).unwrap(),
            saved.entities.iter().map(|entity| entity.components.len()).sum::<usize>(),
        )
    };
    let (text, count) = store(game.world(), &entities);
    assert_eq!(
        count,
        entities.iter().map(|&entity| game.world().entity(entity).archetype().component_count()).sum::<usize>()
    );

    struct NoAssets;
    impl bevy::asset::LoadFromPath for NoAssets {
        fn load_from_path_erased(
            &mut self,
            _: std::any::TypeId,
            path: bevy::asset::AssetPath<'static>,
        ) -> UntypedHandle {
            panic!("physics has no assets, but {path} was asked for")
        }
    }
    let reader = WorldDeserializer { type_registry: &registry.read(), load_from_path: &mut NoAssets };
    let mut map = EntityHashMap::default();
    reader
        .deserialize(&mut ron::Deserializer::from_str(&text).unwrap())
        .unwrap()
        .write_to_world(copy.world_mut(), &mut map)
        .unwrap();
    assert_eq!(copy.get::<Collider3d>(map[&solid]), game.get::<Collider3d>(solid));
    assert_eq!(copy.get::<ActsOn>(map[&entities[4]]).0, [map[&solid]]);
    game.steps(64);
    copy.steps(64);
    assert_near!(copy.position(map[&solid]), game.position(solid), 1e-3);
    assert_near!(copy.get::<Position2d>(map[&flat]).0, game.get::<Position2d>(flat).0, 1e-4);
}
