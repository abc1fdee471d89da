//! Tnua's floating character controller on Torsa. W, A, S and D walk, and Space jumps. Hold Space to jump higher.

use bevy::prelude::*;
use bevy_tnua::builtins::{TnuaBuiltinJumpConfig, TnuaBuiltinWalkConfig};
use bevy_tnua::prelude::*;
use bevy_torsa::body::Animated;
use bevy_torsa::prelude::*;
use bevy_torsa_tnua::{TnuaTorsa3dPlugin, TnuaTorsa3dSensorShape};

#[derive(TnuaScheme)]
#[scheme(basis = TnuaBuiltinWalk)]
enum Moves {
    Jump(TnuaBuiltinJump),
}

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, Physics3dPlugin::default()))
        .add_plugins((TnuaTorsa3dPlugin::default(), TnuaControllerPlugin::<Moves>::new(FixedUpdate)))
        .insert_resource(ClearColor(Color::srgb(0.5, 0.7, 0.9)))
        .add_systems(Startup, setup)
        .add_systems(FixedUpdate, (steer.in_set(TnuaUserControlsSystems), run_ferry.before(PhysicsSystems::Prepare)))
        .run();
}

fn setup(
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
    mut configs: ResMut<Assets<MovesConfig>>,
) {
    let mut looks = |mesh: Mesh, color: Color| (Mesh3d(meshes.add(mesh)), MeshMaterial3d(materials.add(color)));
    let sun = DirectionalLight { illuminance: 4000.0, shadow_maps_enabled: true, ..default() };
    commands.spawn((sun, Transform::from_xyz(-1.0, 3.0, 2.0).looking_at(Vec3::ZERO, Vec3::Y)));
    commands.spawn((Camera3d::default(), Transform::from_xyz(0.0, 9.0, 15.0).looking_at(Vec3::ZERO, Vec3::Y)));

    let mut block = |size: Vec3, place: Vec3, color: Color| {
        let cuboid = Cuboid::from_size(size);
        (Collider3d::from(cuboid), Transform::from_translation(place), looks(cuboid.into(), color))
    };
    commands.spawn(block(Vec3::new(60.0, 1.0, 60.0), Vec3::NEG_Y * 0.5, Color::srgb(0.35, 0.5, 0.3)));
    for stair in 1..=6 {
        let height = 0.3 * stair as f32;
        commands.spawn(block(
            Vec3::new(3.0, height, 1.0),
            Vec3::new(-6.0, 0.5 * height, 3.0 - stair as f32),
            Color::WHITE,
        ));
    }
    let ferry = block(Vec3::new(3.0, 0.3, 3.0), Vec3::new(0.0, 1.6, -3.0), Color::srgb(0.9, 0.7, 0.2));
    commands.spawn((RigidBody3d::Kinematic, Animated, ferry));
    for x in [3.0, 4.5, 6.0] {
        commands.spawn((
            RigidBody3d::Dynamic,
            block(Vec3::splat(1.2), Vec3::new(x, 0.6, 2.0), Color::srgb(0.7, 0.45, 0.2)),
        ));
    }

    let config = MovesConfig {
        basis: TnuaBuiltinWalkConfig { speed: 6.0, float_height: 1.2, ..default() },
        jump: TnuaBuiltinJumpConfig { height: 2.2, ..default() },
    };
    let capsule = Capsule3d::new(0.4, 0.8);
    commands.spawn((
        (RigidBody3d::Dynamic, Collider3d::from(capsule), Mass(5.0), LockedAxes::ROTATION_X | LockedAxes::ROTATION_Z),
        (TnuaController::<Moves>::default(), TnuaConfig::<Moves>(configs.add(config))),
        TnuaTorsa3dSensorShape::new(Collider3d::cylinder(0.38, 0.02)),
        (Transform::from_xyz(0.0, 2.0, 4.0), looks(capsule.into(), Color::srgb(0.9, 0.2, 0.4))),
    ));
}

fn steer(keys: Res<ButtonInput<KeyCode>>, mut controller: Single<&mut TnuaController<Moves>>) {
    let axis = |less, more| f32::from(keys.pressed(more)) - f32::from(keys.pressed(less));
    let way = Vec3::new(axis(KeyCode::KeyA, KeyCode::KeyD), 0.0, axis(KeyCode::KeyW, KeyCode::KeyS));
    controller.initiate_action_feeding();
    controller.basis =
        TnuaBuiltinWalk { desired_motion: way.normalize_or_zero(), desired_forward: Dir3::new(way).ok() };
    if keys.pressed(KeyCode::Space) {
        controller.action(Moves::Jump(default()));
    }
}

fn run_ferry(mut ferry: Single<&mut Transform, With<Animated>>, time: Res<Time>) {
    ferry.translation.x = 3.0 * (0.6 * time.elapsed_secs()).sin();
}
