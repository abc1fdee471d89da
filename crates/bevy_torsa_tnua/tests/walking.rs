//! Tnua's own controller, in a headless app.

use bevy::ecs::system::RunSystemOnce;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_tnua::builtins::{TnuaBuiltinJumpConfig, TnuaBuiltinWalkConfig};
use bevy_tnua::prelude::*;
use bevy_tnua::radar_lens::TnuaRadarLens;
use bevy_tnua::{
    TnuaGhostOverwrites, TnuaGhostPlatform, TnuaGhostSensor, TnuaGravity, TnuaNotPlatform, TnuaObstacleRadar,
};
use bevy_torsa::engine::{BodyKind, Shape};
use bevy_torsa::prelude::*;
use bevy_torsa::{PhysicsPlugin, Space};
use bevy_torsa_tnua::{TnuaSpatialExtTorsa, TnuaTorsaPlugin, TnuaTorsaSensorShape};

const FLOAT_HEIGHT: f32 = 1.2;
const SPEED: f32 = 5.0;
const JUMP_HEIGHT: f32 = 2.0;

#[derive(TnuaScheme)]
#[scheme(basis = TnuaBuiltinWalk)]
enum Moves {
    Jump(TnuaBuiltinJump),
}

#[derive(Resource, Default)]
struct Pad {
    way: Vec3,
    jumps: bool,
}

fn steer(pad: Res<Pad>, mut controller: Single<&mut TnuaController<Moves>>) {
    controller.initiate_action_feeding();
    controller.basis = TnuaBuiltinWalk { desired_motion: pad.way, desired_forward: None };
    if pad.jumps {
        controller.action(Moves::Jump(default()));
    }
}

fn block<D: Space>(width: f32, x: f32, top: f32) -> impl Bundle {
    (D::Collider::from(Shape::cuboid(D::flatten(vec3(width, 0.2, 4.0)))), Transform::from_xyz(x, top - 0.1, 0.0))
}

/// A character above the origin.
fn stage<D: Space>() -> (App, Entity)
where
    TnuaTorsaPlugin<D>: Plugin,
{
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, AssetPlugin::default(), PhysicsPlugin::<D>::default()))
        .add_plugins((TnuaTorsaPlugin::<D>::default(), TnuaControllerPlugin::<Moves>::new(FixedUpdate)))
        .insert_resource(TimeUpdateStrategy::FixedTimesteps(1))
        .init_resource::<Pad>()
        .add_systems(FixedUpdate, steer.in_set(TnuaUserControlsSystems));
    let config = app.world_mut().resource_mut::<Assets<MovesConfig>>().add(MovesConfig {
        basis: TnuaBuiltinWalkConfig { speed: SPEED, float_height: FLOAT_HEIGHT, ..default() },
        jump: TnuaBuiltinJumpConfig { height: JUMP_HEIGHT, ..default() },
    });
    let body = (D::RigidBody::from(BodyKind::Dynamic), D::Collider::from(Shape::capsule(0.4, 0.8)), Mass(70.0));
    let controls = (TnuaController::<Moves>::default(), TnuaConfig::<Moves>(config));
    let hero = app.world_mut().spawn((body, controls, Transform::from_xyz(0.0, 2.0, 0.0))).id();
    app.finish();
    (app, hero)
}

/// Where it is after each step.
fn run<D: Space>(app: &mut App, hero: Entity, seconds: u32) -> Vec<Vec3> {
    let step = |_| {
        app.update();
        D::lift(**app.world().get::<D::Position>(hero).unwrap(), 0.0)
    };
    (0..64 * seconds).map(step).collect()
}

fn end<D: Space>(app: &mut App, hero: Entity, seconds: u32) -> Vec3 {
    run::<D>(app, hero, seconds).pop().unwrap()
}

#[track_caller]
fn assert_near(found: Vec3, expected: Vec3, tolerance: f32) {
    assert!(found.distance(expected) <= tolerance, "{found} is not {expected}");
}

macro_rules! tests {
    ($module:ident, $feature:literal, $dimension:ident) => {
        #[cfg(feature = $feature)]
        mod $module {
            use super::*;

            type D = bevy_torsa::engine::$dimension;

            #[test]
            fn it_floats_walks_and_jumps_as_configured() {
                let (mut app, hero) = stage::<D>();
                app.world_mut().spawn(block::<D>(100.0, 0.0, 0.0));
                app.world_mut().spawn((block::<D>(100.0, 0.0, 0.3), Sensor));
                app.world_mut().spawn((block::<D>(100.0, 0.0, 0.2), TnuaNotPlatform));
                assert_near(end::<D>(&mut app, hero, 4), Vec3::Y * FLOAT_HEIGHT, 0.01);
                app.insert_resource(Pad { way: Vec3::X, jumps: false });
                let before = end::<D>(&mut app, hero, 1);
                assert_near(end::<D>(&mut app, hero, 1), before + Vec3::X * SPEED, 0.02);
                app.insert_resource(Pad { way: Vec3::ZERO, jumps: true });
                let apex = run::<D>(&mut app, hero, 1).into_iter().map(|place| place.y).fold(0.0, f32::max);
                assert!((apex - FLOAT_HEIGHT - JUMP_HEIGHT).abs() < 0.1 * JUMP_HEIGHT, "{apex}");
            }

            #[test]
            fn it_rides_a_platform_by_its_edge_with_a_sensor_shape() {
                let (mut app, hero) = stage::<D>();
                let kinematic = <D as Space>::RigidBody::from(BodyKind::Kinematic);
                let platform = app.world_mut().spawn((block::<D>(2.0, 1.2, 0.0), kinematic)).id();
                let sole = Shape::<D>::cuboid(D::flatten(vec3(0.7, 0.002, 0.7)));
                app.world_mut().entity_mut(hero).insert(TnuaTorsaSensorShape(sole));
                run::<D>(&mut app, hero, 2);
                app.world_mut().entity_mut(platform).insert(<D as Space>::Velocity::from(D::flatten(Vec3::NEG_X)));
                assert_near(end::<D>(&mut app, hero, 3), vec3(-3.0, FLOAT_HEIGHT, 0.0), 0.05);
            }

            #[test]
            fn it_falls_by_its_own_gravity_and_waits_while_physics_is_paused() {
                let (mut app, hero) = stage::<D>();
                app.world_mut().spawn(block::<D>(100.0, 0.0, 10.2));
                app.world_mut().entity_mut(hero).insert(TnuaGravity(Vec3::Y * 5.0));
                let before = end::<D>(&mut app, hero, 1);
                app.world_mut().resource_mut::<PhysicsTime>().paused = true;
                let velocity = |app: &App| **app.world().get::<<D as Space>::Velocity>(hero).unwrap();
                let speed = velocity(&app);
                assert_eq!((end::<D>(&mut app, hero, 1), velocity(&app)), (before, speed));
                app.world_mut().resource_mut::<PhysicsTime>().paused = false;
                assert_near(end::<D>(&mut app, hero, 4), Vec3::Y * (10.0 - FLOAT_HEIGHT), 0.02);
            }

            #[test]
            fn it_senses_ghost_platforms_and_obstacles() {
                let (mut app, hero) = stage::<D>();
                app.world_mut().spawn(block::<D>(100.0, 0.0, 0.0));
                let ghost = app.world_mut().spawn((block::<D>(0.5, 0.0, 0.3), Sensor, TnuaGhostPlatform)).id();
                let ledge = app.world_mut().spawn(block::<D>(2.0, 1.8, 1.3)).id();
                let senses = (TnuaObstacleRadar::new(1.0, 1.0), TnuaGhostOverwrites::<Moves>::default());
                app.world_mut().entity_mut(hero).insert(senses);
                assert_near(end::<D>(&mut app, hero, 4), Vec3::Y * FLOAT_HEIGHT, 0.01);

                let look = move |radar: Single<&TnuaObstacleRadar>,
                                 spatial: TnuaSpatialExtTorsa<D>,
                                 ghosts: Query<&TnuaGhostSensor>| {
                    assert!(ghosts.iter().flat_map(|it| it.iter()).map(|it| it.entity).eq([ghost]));
                    let lens = TnuaRadarLens::new(&radar, &spatial);
                    let blips: Vec<_> = lens
                        .iter_blips()
                        .map(|it| (it.entity(), it.is_interactable(), it.closest_point().get()))
                        .collect();
                    let [(entity, is_solid, point)] = blips[..] else { panic!("{blips:?}") };
                    assert!(entity == ledge && is_solid);
                    assert_near(point, vec3(0.8, FLOAT_HEIGHT, 0.0), 0.01);
                };
                app.world_mut().run_system_once(look).unwrap();
            }
        }
    };
}

tests!(plane, "2d", Dim2);
tests!(space, "3d", Dim3);
