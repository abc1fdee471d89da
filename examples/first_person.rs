//! A first-person game in a glTF level.
//!
//! W, A, S and D walk, Space jumps, and the mouse or the arrow keys look around. E picks up a prop, or throws it. The
//! left button or F shoots a ray, and the right button or G fires a bullet. Escape releases the mouse.

use bevy::input::mouse::AccumulatedMouseMotion;
use bevy::prelude::*;
use bevy::window::{CursorGrabMode, CursorOptions};
use bevy_torsa::prelude::*;

/// This speed and the three below are in m/s.
const WALK_SPEED: f32 = 4.5;
const JUMP_SPEED: f32 = 4.5;
const THROW_SPEED: f32 = 9.0;
const BULLET_SPEED: f32 = 120.0;
/// The distance within which the player can pick up a prop, in m.
const REACH: f32 = 3.5;

#[derive(Component, Default)]
struct Player {
    wants_jump: bool,
    held: Option<Entity>,
}

#[derive(Component)]
struct Prop;

/// A timer that despawns its entity when it finishes.
#[derive(Component)]
struct Lifetime(Timer);

#[derive(Resource)]
struct Pellet(Mesh3d, MeshMaterial3d<StandardMaterial>);

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, Physics3dPlugin::default()))
        .insert_resource(ClearColor(Color::srgb(0.5, 0.7, 0.9)))
        .insert_resource(GlobalAmbientLight { brightness: 600.0, ..default() })
        .add_systems(Startup, load_level)
        .add_systems(Update, (grab_mouse, look, use_hands, shoot, expire).chain())
        .add_systems(FixedUpdate, (walk, carry).in_set(PhysicsSystems::Forces))
        .run();
}

fn load_level(mut commands: Commands, assets: Res<AssetServer>) {
    let sun = DirectionalLight { illuminance: 4000.0, shadow_maps_enabled: true, ..default() };
    commands.spawn((sun, Transform::from_xyz(-1.0, 3.0, 2.0).looking_at(Vec3::ZERO, Vec3::Y)));
    let colliders = SceneColliders3d::default().named("Carpet", None);
    commands.spawn((WorldAssetRoot(assets.load("level.gltf#Scene0")), colliders)).observe(furnish);
}

fn furnish(
    _: On<SceneCollidersReady>,
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    let mut looks = |mesh: Mesh, color: Color| (Mesh3d(meshes.add(mesh)), MeshMaterial3d(materials.add(color)));
    let (mesh, paint) = looks(Sphere::new(0.04).into(), Color::srgb(1.0, 0.9, 0.1));
    let sight = (mesh.clone(), paint.clone(), Transform::from_xyz(0.0, 0.0, -0.2).with_scale(Vec3::splat(0.02)));
    commands.insert_resource(Pellet(mesh, paint));
    commands.spawn((
        Player::default(),
        Character3d::default(),
        Collider3d::capsule(0.35, 1.1),
        Density(120.0),
        Transform::from_xyz(0.0, 1.0, 6.0),
        Visibility::default(),
        children![(Camera3d::default(), Transform::from_xyz(0.0, 0.7, 0.0), children![sight])],
    ));

    let (cube, barrel) = (Cuboid::from_length(0.6), Cylinder::new(0.35, 1.0));
    for (x, y) in [(-3.7, 0.3), (-3.0, 0.3), (-2.3, 0.3), (-3.35, 0.9), (-2.65, 0.9), (-3.0, 1.5), (0.0, 0.3)] {
        let body = (Prop, RigidBody3d::Dynamic, Collider3d::from(cube), Density(40.0));
        commands.spawn((body, Transform::from_xyz(x, y, 2.0), looks(cube.into(), Color::srgb(0.8, 0.55, 0.25))));
    }
    for x in [2.0, 2.9] {
        let body = (Prop, RigidBody3d::Dynamic, Collider3d::from(barrel), Density(40.0), RollingResistance(0.02));
        commands.spawn((body, Transform::from_xyz(x, 0.5, -4.5), looks(barrel.into(), Color::srgb(0.2, 0.55, 0.3))));
    }

    let leaf = Cuboid::new(1.4, 2.3, 0.08);
    let body = (RigidBody3d::Dynamic, Collider3d::from(leaf), Mass(20.0), Transform::from_xyz(0.0, 1.2, -6.0));
    let door = commands.spawn((body, looks(leaf.into(), Color::srgb(0.55, 0.3, 0.15)))).id();
    let hinge = Joint3d::hinge(None, door, Vec3::Y).at(Vec3::new(-0.7, 1.2, -6.0));
    commands.spawn(hinge.with_limits(-1.6, 1.6).with_spring(JointSpring::new(0.2, 0.8)));
}

fn grab_mouse(
    mut cursor: Single<&mut CursorOptions>,
    buttons: Res<ButtonInput<MouseButton>>,
    keys: Res<ButtonInput<KeyCode>>,
) {
    if buttons.just_pressed(MouseButton::Left) {
        (cursor.visible, cursor.grab_mode) = (false, CursorGrabMode::Locked);
    } else if keys.just_pressed(KeyCode::Escape) {
        (cursor.visible, cursor.grab_mode) = (true, CursorGrabMode::None);
    }
}

fn axis(keys: &ButtonInput<KeyCode>, less: KeyCode, more: KeyCode) -> f32 {
    f32::from(keys.pressed(more)) - f32::from(keys.pressed(less))
}

fn look(
    mut eye: Single<&mut Transform, With<Camera>>,
    (mouse, cursor): (Res<AccumulatedMouseMotion>, Single<&CursorOptions>),
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
) {
    let arrows = Vec2::new(
        axis(&keys, KeyCode::ArrowLeft, KeyCode::ArrowRight),
        axis(&keys, KeyCode::ArrowUp, KeyCode::ArrowDown),
    );
    let turn = arrows * time.delta_secs() + if cursor.visible { Vec2::ZERO } else { mouse.delta * 0.002 };
    let (yaw, pitch, _) = eye.rotation.to_euler(EulerRot::YXZ);
    eye.rotation = Quat::from_euler(EulerRot::YXZ, yaw - turn.x, (pitch - turn.y).clamp(-1.5, 1.5), 0.0);
}

fn walk(
    player: Single<(&mut Player, &mut Character3d)>,
    eye: Single<&Transform, With<Camera>>,
    keys: Res<ButtonInput<KeyCode>>,
) {
    let (mut player, mut character) = player.into_inner();
    let way = eye.right() * axis(&keys, KeyCode::KeyA, KeyCode::KeyD)
        + Vec3::Y.cross(*eye.right()) * axis(&keys, KeyCode::KeyS, KeyCode::KeyW);
    character.walk(way.normalize_or_zero() * WALK_SPEED);
    if std::mem::take(&mut player.wants_jump) && character.is_on_floor() {
        character.jump(JUMP_SPEED);
    }
}

fn use_hands(
    player: Single<(Entity, &mut Player)>,
    eye: Single<&GlobalTransform, With<Camera>>,
    mut props: Query<&mut Velocity3d, With<Prop>>,
    (keys, physics): (Res<ButtonInput<KeyCode>>, Physics3d),
) {
    let (entity, mut player) = player.into_inner();
    player.wants_jump |= keys.just_pressed(KeyCode::Space);
    if !keys.just_pressed(KeyCode::KeyE) {
        return;
    }
    if let Some(mut velocity) = player.held.take().and_then(|prop| props.get_mut(prop).ok()) {
        velocity.0 = eye.forward() * THROW_SPEED;
    } else {
        let hit = physics.cast_shape(
            &Collider3d::sphere(0.2),
            eye.translation(),
            eye.forward(),
            REACH,
            &CastFilter::default().excluding(entity),
        );
        player.held = hit.map(|hit| hit.body).filter(|&body| props.contains(body));
    }
}

/// Moves the held prop by setting its velocity, so that walls still stop it.
fn carry(
    player: Single<(&Player, &Position3d)>,
    eye: Single<&Transform, With<Camera>>,
    mut props: Query<(&Position3d, &mut Velocity3d, &mut AngularVelocity3d), With<Prop>>,
) {
    let (player, body) = *player;
    if let Some((position, mut velocity, mut spin)) = player.held.and_then(|prop| props.get_mut(prop).ok()) {
        velocity.0 =
            ((body.0 + eye.transform_point(Vec3::new(0.0, -0.3, -2.0)) - position.0) * 12.0).clamp_length_max(12.0);
        spin.0 *= 0.9;
    }
}

fn shoot(
    (player, eye): (Single<Entity, With<Player>>, Single<&GlobalTransform, With<Camera>>),
    (buttons, keys): (Res<ButtonInput<MouseButton>>, Res<ButtonInput<KeyCode>>),
    (physics, pellet): (Physics3d, If<Res<Pellet>>),
    mut targets: Query<&mut Forces3d>,
    mut commands: Commands,
) {
    let pellet_at = |point: Vec3| {
        (
            pellet.0.0.clone(),
            pellet.1.clone(),
            Transform::from_translation(point),
            Lifetime(Timer::from_seconds(10.0, TimerMode::Once)),
        )
    };
    if (buttons.just_pressed(MouseButton::Left) || keys.just_pressed(KeyCode::KeyF))
        && let Some(hit) =
            physics.cast_ray(eye.translation(), eye.forward(), 100.0, &CastFilter::default().excluding(*player))
    {
        match targets.get_mut(hit.body) {
            Ok(mut forces) => forces.apply_impulse_at_point(eye.forward() * 40.0, hit.point),
            Err(_) => _ = commands.spawn(pellet_at(hit.point)),
        }
    }
    if buttons.just_pressed(MouseButton::Right) || keys.just_pressed(KeyCode::KeyG) {
        let body = (
            RigidBody3d::Dynamic,
            Collider3d::sphere(0.04),
            Mass(0.3),
            Bullet,
            Velocity3d(eye.forward() * BULLET_SPEED),
        );
        commands.spawn((body, pellet_at(eye.translation() + eye.forward() * 0.5)));
    }
}

fn expire(mut mortals: Query<(Entity, &mut Lifetime)>, time: Res<Time>, mut commands: Commands) {
    for (entity, mut lifetime) in &mut mortals {
        if lifetime.0.tick(time.delta()).is_finished() {
            commands.entity(entity).despawn();
        }
    }
}
