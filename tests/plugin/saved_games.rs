//! Components and resources through Bevy's world serialisation.

use bevy::ecs::entity::EntityHashMap;
use bevy::world_serialization::serde::WorldDeserializer;
use bevy::world_serialization::{DynamicWorld, DynamicWorldBuilder};
use bevy_torsa::fluid::*;
use bevy_torsa::ragdoll::*;
use bevy_torsa::vehicle::*;
use serde::de::DeserializeSeed;

use crate::game::*;

pub fn game_of_both_dimensions() -> Game<Dim3> {
    Game::with(default(), |app| _ = app.add_plugins(Physics2dPlugin::default()))
}

/// The first is a 3D body, the second a 2D one, and the fifth a field on the first.
fn one_of_everything(game: &mut Game<Dim3>) -> Vec<Entity> {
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
        CenterOfMass3d(Vec3::Z),
        at(1.0, 2.0),
    ));
    let flat = game.spawn((
        RigidBody2d::Dynamic,
        Collider2d::capsule(0.5, 1.0),
        Inertia2d(2.0),
        OneWay2d::default(),
        SurfaceVelocity2d(Vec2::X),
    ));
    vec![
        solid,
        flat,
        game.spawn(Joint3d::cone(None, solid, Vec3::Y, 0.5).with_motor(JointMotor::position(0.2, f32::INFINITY))),
        game.spawn((Joint2d::rope(None, flat, 2.0), PhysicsDisabled)),
        game.spawn((ForceField3d::Gravity(Vec3::X), ActsOn(vec![solid]))),
        game.spawn((Collider2d::grid(Vec2::ONE, [IVec2::NEG_ONE, IVec2::X]), Sensor, ForceField2d::Gravity(Vec2::X))),
        game.spawn((Character3d::default(), Collider3d::capsule(0.3, 1.0), at(9.0, 0.0))),
        game.spawn((Character2d::default(), Collider2d::capsule(0.3, 1.0), at(19.0, 0.0))),
        game.spawn((
            RigidBody2d::Static,
            CenterOfMass2d(Vec2::Y),
            Joint2d::wheel(flat, flat, JointSpring::new(2.0, 0.5)),
            PhysicsDisabled,
        )),
        game.spawn((
            Joint3d::new(
                None,
                solid,
                JointKind3d::Ball {
                    max_swing: None,
                    twist: JointAxis::LOCKED,
                    motor: Some(BallMotor3d::spin(Vec3::X, 1.0)),
                },
            ),
            PhysicsDisabled,
        )),
        game.spawn((
            Collider3d::sphere(1.0),
            OneWay3d::default(),
            SurfaceVelocity3d(Vec3::X),
            Friction::new(0.1).with_combine(CombineRule::Min),
            at(-9.0, 0.0),
        )),
    ]
}

pub fn load(text: &str, world: &mut World) -> (DynamicWorld, EntityHashMap<Entity>) {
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
    let (registry, mut map) = (world.resource::<AppTypeRegistry>().clone(), EntityHashMap::default());
    let reader = WorldDeserializer { type_registry: &registry.read(), load_from_path: &mut NoAssets };
    let saved = reader.deserialize(&mut ron::Deserializer::from_str(text).unwrap()).unwrap();
    saved.write_to_world(world, &mut map).unwrap();
    (saved, map)
}

#[test]
fn every_component_survives_world_serialisation() {
    let (mut game, mut copy) = (game_of_both_dimensions(), game_of_both_dimensions());
    let entities = one_of_everything(&mut game);
    let (solid, flat) = (entities[0], entities[1]);
    game.insert_resource(PhysicsSettings2d::default().with_gravity(Vec2::new(1.0, -5.0)));
    game.steps(10);
    let registry = game.world().resource::<AppTypeRegistry>().clone();
    let registry = registry.read();
    let saved = DynamicWorldBuilder::from_world(game.world(), &registry)
        .extract_entities(entities.iter().copied())
        .allow_resource::<PhysicsSettings2d>()
        .allow_resource::<PhysicsSettings3d>()
        .allow_resource::<PhysicsTime>()
        .allow_resource::<PhysicsGizmos>()
        .allow_resource::<EnergyMonitor>()
        .extract_resources()
        .build();
    for entity in &saved.entities {
        assert_eq!(entity.components.len(), game.world().entity(entity.entity).archetype().component_count());
    }

    let (_, map) = load(&saved.serialize(&registry).unwrap(), copy.world_mut());
    assert_eq!(copy.get::<Collider3d>(map[&solid]), game.get::<Collider3d>(solid));
    assert_eq!(copy.get::<ActsOn>(map[&entities[4]]).0, [map[&solid]]);
    game.steps(64);
    copy.steps(64);
    assert_near!(copy.position(map[&solid]), game.position(solid), 1e-3);
    assert_near!(copy.get::<Position2d>(map[&flat]).0, game.get::<Position2d>(flat).0, 1e-4);
}

#[test]
fn vehicles_fluids_machines_and_ragdolls_go_on_after_loading() {
    let (mut game, mut copy) = (game_of_both_dimensions(), game_of_both_dimensions());
    game.floor();
    let (car, _) = crate::vehicles::car(&mut game);
    game.edit(car).get_mut::<VehicleControls>().unwrap().throttle = 0.5;
    game.spawn((Fluid3d::water(Vec3::splat(8.0)), at(20.0, 5.0)));
    game.spawn((Fluid2d::wind(Vec2::X), Explosion2d::new(Vec2::ZERO, 1.0, 1.0), PhysicsDisabled));
    let float = game.spawn((RigidBody3d::Dynamic, Collider3d::sphere(0.5), Density(400.0), at(20.0, 6.0)));
    let [first, second] = [30.0, 33.0].map(|x| game.spawn((RigidBody3d::Dynamic, Collider3d::sphere(1.0), at(x, 5.0))));
    let spring = JointSpring::from_stiffness(1.0, 0.1).towards(30.0);
    let hinge =
        game.spawn(Joint3d::hinge(None, first, Vec3::Z).with_spring(spring).with_soft_limits(-1.0, 20.0, spring));
    game.spawn(Joint3d::hinge(None, second, Vec3::Z));
    game.spawn(Joint3d::gear(first, second, -0.5));
    let root = game.spawn(at(-20.0, 8.0));
    let hips = game.spawn((at(0.0, 0.0), ChildOf(root)));
    let tail = game.spawn((at(0.5, 0.0), ChildOf(hips)));
    game.edit(root).insert(Ragdoll3d::from_bones([hips, tail].map(RagdollBone::new)).with_mode(RagdollMode::Limp));
    game.steps(64);

    let entities: Vec<_> =
        game.world_mut().query_filtered::<Entity, Or<(With<Transform>, With<Joint3d>)>>().iter(game.world()).collect();
    let registry = game.world().resource::<AppTypeRegistry>().clone();
    let registry = registry.read();
    let saved = DynamicWorldBuilder::from_world(game.world(), &registry).extract_entities(entities.into_iter()).build();
    for entity in &saved.entities {
        assert_eq!(entity.components.len(), game.world().entity(entity.entity).archetype().component_count());
    }
    let (_, map) = load(&saved.serialize(&registry).unwrap(), copy.world_mut());
    game.steps(64);
    copy.steps(64);
    assert_eq!(copy.problems(), []);
    assert_eq!(
        copy.read(|physics| physics.engine().bodies().count()),
        game.read(|physics| physics.engine().bodies().count())
    );
    assert_eq!(copy.get::<Joint3d>(map[&hinge]).state.turns, game.get::<Joint3d>(hinge).state.turns);
    assert_near!(copy.get::<AngularVelocity3d>(map[&second]).0, game.get::<AngularVelocity3d>(second).0, 0.01);
    for entity in [car, float, hips] {
        assert_near!(copy.get::<Transform>(map[&entity]).translation, game.get::<Transform>(entity).translation, 0.02);
    }
}

#[test]
fn pushed_characters_and_part_materials_go_on_after_loading() {
    use bevy_torsa::body::*;
    use bevy_torsa::character::Crouch3d;
    use bevy_torsa::collision::*;

    let (mut game, mut copy) = (game_of_both_dimensions(), game_of_both_dimensions());
    let ice = PartMaterials::default().with(Friction::new(0.0), Restitution::new(0.1), [ShapePart::Cell([0, -1, 0])]);
    let floor = game.spawn((Collider3d::grid(Vec3::splat(20.0), [IVec3::NEG_Y]), ice.clone(), ImpactThreshold(1.0)));
    let body = (RigidBody3d::Dynamic, Collider3d::capsule(0.4, 1.0), Transform::from_xyz(1.0, 0.91, 5.0));
    let mut crouch = Crouch3d::new(Collider3d::sphere(0.4));
    crouch.is_wanted = true;
    let hero = game.spawn((Character3d::default().with_grip(0.2), body, crouch, Touching::default()));
    let options = (Dominance(2), MaxSpeed(3.0), SleepThreshold(0.1), GroundFriction(0.1), ReportsSleep);
    let puck =
        game.spawn((RigidBody2d::Dynamic, Collider2d::polygon(&[Vec2::ZERO, Vec2::X, Vec2::Y]).unwrap(), options));
    let lift = game.spawn((RigidBody2d::Kinematic, Animated, TargetPose2d(Vec2::X.into())));
    game.steps(8);
    game.edit(hero).insert(Velocity3d(Vec3::X * 4.0));
    game.steps(8);

    let registry = game.world().resource::<AppTypeRegistry>().clone();
    let registry = registry.read();
    let entities = [floor, hero, puck, lift].into_iter();
    let saved = DynamicWorldBuilder::from_world(game.world(), &registry).extract_entities(entities).build();
    for entity in &saved.entities {
        assert_eq!(entity.components.len(), game.world().entity(entity.entity).archetype().component_count());
    }
    let (_, map) = load(&saved.serialize(&registry).unwrap(), copy.world_mut());
    game.steps(64);
    copy.steps(64);
    assert_eq!((copy.problems(), copy.get::<PartMaterials>(map[&floor])), (vec![], ice));
    assert_eq!(*copy.get::<Touching>(map[&hero]), [map[&floor]]);
    assert_near!(copy.position(map[&hero]), game.position(hero), 0.05);
    assert_near!(copy.get::<Position2d>(map[&puck]).0, game.get::<Position2d>(puck).0, 1e-3);
}
