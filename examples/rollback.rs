//! Rollback with `bevy_ggrs` in its sync-test mode, which rewinds and replays every frame and checks that the result is
//! the same. Balls are spawned and despawned throughout. This example has no window.

use std::hash::{DefaultHasher, Hash, Hasher};

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_ggrs::prelude::*;
use bevy_ggrs::{
    LoadWorld, LoadWorldSystems, LocalInputs, LocalPlayers, RollbackEntityMap, RollbackFrameCount, SaveWorld,
    SaveWorldSystems,
};
use bevy_torsa::prelude::*;

type Config = GgrsConfig<u8>;

/// The physics snapshot of the frame that GGRS is saving or has loaded.
#[derive(Resource, Clone, Default)]
struct Saved(Option<PhysicsSnapshot2d>);

/// A ball, with the number of the frame in which it was thrown.
#[derive(Component, Clone, Copy)]
struct Ball(i32);

#[derive(Resource, Default)]
struct Mismatches(usize);

fn main() -> Result {
    let (frames, mismatches) = play(600, true)?;
    println!("{frames} frames, each rewound 6 deep, with {mismatches} mismatches");
    Ok(())
}

fn play(frames: usize, restores_physics: bool) -> Result<(i32, usize)> {
    let mut app = game(restores_physics)?;
    (0..frames).for_each(|_| app.update());
    Ok((app.world().resource::<RollbackFrameCount>().0, app.world().resource::<Mismatches>().0))
}

fn game(restores_physics: bool) -> Result<App> {
    let session = SessionBuilder::<Config>::new().with_num_players(1)?.with_check_distance(6);
    let mut app = App::new();
    app.add_plugins((
        MinimalPlugins,
        GgrsPlugin::<Config>::default(),
        Physics2dPlugin::default().in_schedule(GgrsSchedule),
    ))
    .insert_resource(TimeUpdateStrategy::ManualDuration(std::time::Duration::from_secs(1) / 60))
    .insert_resource(Session::SyncTest(session.add_player(PlayerType::Local, 0)?.start_synctest_session()?))
    .init_resource::<Saved>()
    .init_resource::<Mismatches>()
    .rollback_resource_with_clone::<Saved>()
    .rollback_component_with_copy::<Ball>()
    .checksum_component::<Position2d>(checksum)
    .add_systems(Startup, setup)
    .add_systems(ReadInputs, read_inputs)
    .add_systems(GgrsSchedule, throw_balls.in_set(PhysicsSystems::Forces))
    .add_systems(SaveWorld, save.before(SaveWorldSystems::Snapshot))
    .add_systems(LoadWorld, restore.after(LoadWorldSystems::Mapping).run_if(move || restores_physics))
    .add_observer(|_: On<SyncTestMismatch>, mut mismatches: ResMut<Mismatches>| mismatches.0 += 1);
    Ok(app)
}

fn save(world: &mut World) {
    world.resource_mut::<Saved>().0 = PhysicsSnapshot2d::save(world);
}

/// Restores the physics snapshot. By now, GGRS has respawned the entities that it tracks, under new ids.
fn restore(world: &mut World) {
    // GGRS maps old ids to new for the entities that it has just respawned, and new ids to old for the rest.
    let old_to_new = |(a, b)| if world.get_entity(a).is_ok() { (b, a) } else { (a, b) };
    let successors: EntityHashMap<Entity> = world.resource::<RollbackEntityMap>().iter().map(old_to_new).collect();
    if let Some(snapshot) = world.resource::<Saved>().0.clone() {
        snapshot.restore_mapped(world, |old| successors.get(&old).copied().unwrap_or(old));
    }
}

fn checksum(position: &Position2d) -> u64 {
    let mut hasher = DefaultHasher::new();
    position.to_array().map(f32::to_bits).hash(&mut hasher);
    hasher.finish()
}

fn setup(mut commands: Commands) {
    commands.spawn(Collider2d::half_space(Vec2::Y));
    for level in 0..8 {
        let place = Transform::from_xyz(0.0, 0.5 + level as f32, 0.0);
        commands.spawn((Rollback, RigidBody2d::Dynamic, Collider2d::rectangle(1.0, 1.0), place));
    }
}

fn read_inputs(mut commands: Commands, players: Res<LocalPlayers>, frame: Res<RollbackFrameCount>) {
    let throws = u8::from(frame.0 % 20 == 0);
    commands.insert_resource(LocalInputs::<Config>(players.0.iter().map(|&player| (player, throws)).collect()));
}

fn throw_balls(
    mut commands: Commands,
    inputs: Res<PlayerInputs<Config>>,
    frame: Res<RollbackFrameCount>,
    balls: Query<(Entity, &Ball)>,
) {
    if inputs[0].0 == 1 {
        let flight = (Position2d(Vec2::new(-6.0, 2.0)), Velocity2d(Vec2::new(12.0, 2.0)));
        commands.spawn((Rollback, Ball(frame.0), RigidBody2d::Dynamic, Collider2d::circle(0.4), flight));
    }
    balls.iter().filter(|(_, ball)| frame.0 - ball.0 > 90).for_each(|(entity, _)| commands.entity(entity).despawn());
}

#[test]
fn every_rewound_frame_comes_out_the_same() {
    let (frames, mismatches) = play(300, true).unwrap();
    assert!(frames > 290);
    assert_eq!(mismatches, 0);
}

#[test]
fn the_sync_test_notices_when_physics_is_not_restored() {
    assert!(play(60, false).unwrap().1 > 0);
}

#[test]
fn despawned_bodies_survive_two_rewinds_to_one_frame() {
    let mut app = game(true).unwrap();
    (0..15).for_each(|_| app.update());
    let world = app.world_mut();
    let mut bodies = world.query_filtered::<(Entity, Has<Rollback>), With<RigidBody2d>>();
    let before: Vec<_> = bodies.iter(world).collect();
    before.iter().for_each(|body| _ = world.despawn(body.0));
    world.resource_mut::<RollbackFrameCount>().0 -= 2;
    for _ in 0..2 {
        world.run_schedule(LoadWorld);
        assert_eq!(bodies.iter(world).map(|body| body.1).collect::<Vec<_>>(), vec![true; before.len()]);
    }
}

#[test]
fn both_dimensions_step_in_the_rollback_schedule() {
    let mut app = game(true).unwrap();
    app.add_plugins(Physics3dPlugin::default().in_schedule(GgrsSchedule));
    let ball = app.world_mut().spawn(RigidBody3d::Dynamic).id();
    (0..5).for_each(|_| app.update());
    assert!(app.world().get::<Position3d>(ball).unwrap().y < 0.0);
}
