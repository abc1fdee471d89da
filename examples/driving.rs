//! A car on hills, with ramps and kerbs.

mod caption;

use std::f32::consts::FRAC_PI_2;

use bevy::asset::RenderAssetUsages;
use bevy::mesh::PrimitiveTopology;
use bevy::prelude::*;
use bevy_torsa::prelude::*;
use bevy_torsa::vehicle::*;

const CONTROLS: &str = "Arrows or W, A, S, D: drive\nSpace: hand brake\nR: put the car back\nG: show the wheels' loads";
/// The side length of the square terrain, in m.
const GROUND_SIZE: f32 = 600.0;
const GROUND_SAMPLES: usize = 151;
const WHEEL_RADIUS: f32 = 0.38;
const START: Transform = Transform::from_xyz(0.0, 1.0, 30.0);
/// The rate at which the camera catches up with the car's heading, in 1/s.
const CAMERA_RATE: f32 = 4.0;

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, Physics3dPlugin::default(), caption::plugin(CONTROLS)))
        .insert_resource(ClearColor(Color::srgb(0.5, 0.7, 0.9)))
        .insert_resource(GlobalAmbientLight { brightness: 400.0, ..default() })
        .add_systems(Startup, (build_course, build_car))
        .add_systems(Update, (drive, show_dashboard, chase))
        .run();
}

/// Returns the height of the terrain, which is flat in the middle and hilly further out.
fn height(x: f32, z: f32) -> f32 {
    let hilliness = ((x.hypot(z) - 70.0) / 80.0).clamp(0.0, 1.0);
    hilliness * (5.0 * (0.035 * x).sin() * (0.03 * z).cos() + 1.2 * (0.09 * x + 0.07 * z).sin() + 4.0)
}

fn build_course(
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    let sun = DirectionalLight { illuminance: 5000.0, shadow_maps_enabled: true, ..default() };
    commands.spawn((sun, Transform::from_xyz(-1.0, 2.0, 1.0).looking_at(Vec3::ZERO, Vec3::Y)));

    let place = |index: usize| GROUND_SIZE * (index as f32 / (GROUND_SAMPLES - 1) as f32 - 0.5);
    let samples = 0..GROUND_SAMPLES * GROUND_SAMPLES;
    let heights: Vec<_> =
        samples.map(|index| height(place(index % GROUND_SAMPLES), place(index / GROUND_SAMPLES))).collect();
    let ground =
        Collider3d::height_field(&heights, GROUND_SAMPLES, Vec2::splat(GROUND_SIZE)).expect("the heights are finite");
    let (mut corners, mut shades) = (Vec::new(), Vec::new());
    ground.triangles(|triangle| {
        // A chequered ground makes the car's speed visible.
        let cell = (triangle.iter().sum::<Vec3>() / 3.0 / 12.0).floor();
        shades.extend([Vec3::splat(0.85 + 0.15 * (cell.x + cell.z).rem_euclid(2.0)).extend(1.0); 3]);
        corners.extend(triangle);
    });
    let mesh = Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, corners)
        .with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, shades)
        .with_computed_flat_normals();
    let grass = StandardMaterial { perceptual_roughness: 1.0, ..Color::srgb(0.3, 0.45, 0.25).into() };
    commands.spawn((ground, Friction::new(0.9), Mesh3d(meshes.add(mesh)), MeshMaterial3d(materials.add(grass))));

    let mut block = |size: Vec3, place: Transform, color: Color| {
        let looks = (Mesh3d(meshes.add(Cuboid::from_size(size))), MeshMaterial3d(materials.add(color)));
        (Collider3d::cuboid(size.x, size.y, size.z), Friction::new(0.9), place, looks)
    };
    for (x, slope) in [(-14.0, 0.15), (0.0, 0.22), (14.0, 0.3)] {
        let place = Transform::from_xyz(x, 4.0 * slope - 0.3, -25.0).with_rotation(Quat::from_rotation_x(slope));
        commands.spawn(block(vec3(7.0, 0.5, 9.0), place, Color::srgb(0.75, 0.65, 0.45)));
    }
    for z in [12.0, 6.0, 0.0] {
        commands.spawn(block(vec3(30.0, 0.24, 0.6), Transform::from_xyz(0.0, 0.0, z), Color::srgb(0.8, 0.8, 0.8)));
    }
    for (row, column) in (0..4).flat_map(|row| (0..4 - row).map(move |column| (row as f32, column as f32))) {
        let place = Transform::from_xyz(24.0 + column + 0.5 * row, row + 0.5, -10.0);
        commands.spawn((block(Vec3::ONE, place, Color::srgb(0.8, 0.5, 0.2)), RigidBody3d::Dynamic, Mass(25.0)));
    }
}

fn build_car(
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
) {
    let mut looks = |mesh: Mesh, color: Color| (Mesh3d(meshes.add(mesh)), MeshMaterial3d(materials.add(color)));
    let body = looks(Cuboid::new(1.7, 0.5, 4.0).into(), Color::srgb(0.8, 0.1, 0.1));
    let car = commands.spawn((Vehicle3d::default(), Collider3d::cuboid(1.7, 0.5, 4.0), Mass(1200.0), START, body)).id();
    let cabin = looks(Cuboid::new(1.5, 0.45, 1.9).into(), Color::srgb(0.15, 0.2, 0.3));
    commands.spawn((cabin, Transform::from_xyz(0.0, 0.47, 0.3), ChildOf(car)));

    let tyre = looks(Cylinder::new(WHEEL_RADIUS, 0.3).mesh().resolution(12).into(), Color::srgb(0.08, 0.08, 0.08));
    for [x, z] in [[-0.9, -1.3], [0.9, -1.3], [-0.9, 1.3], [0.9, 1.3]] {
        // A cylinder mesh is aligned with y. This rotation lays it on its side, and the wheel preserves it.
        let place = Transform::from_xyz(x, -0.3, z).with_rotation(Quat::from_rotation_z(FRAC_PI_2));
        commands.spawn((Wheel3d::new(WHEEL_RADIUS).with_cast(WheelCast::Cylinder), place, tyre.clone(), ChildOf(car)));
    }
    commands.spawn((Camera3d::default(), START));
}

fn drive(
    keys: Res<ButtonInput<KeyCode>>,
    car: Single<(&mut VehicleControls, &mut Transform, &mut Velocity3d, &mut AngularVelocity3d)>,
    mut gizmos: ResMut<PhysicsGizmos>,
) {
    use KeyCode::*;
    let (mut controls, mut transform, mut velocity, mut spin) = car.into_inner();
    let axis =
        |less: [KeyCode; 2], more: [KeyCode; 2]| f32::from(keys.any_pressed(more)) - f32::from(keys.any_pressed(less));
    controls.throttle = axis([ArrowDown, KeyS], [ArrowUp, KeyW]);
    controls.steering = axis([ArrowLeft, KeyA], [ArrowRight, KeyD]);
    controls.hand_brake = f32::from(keys.pressed(Space));
    gizmos.vehicles ^= keys.just_pressed(KeyG);
    if keys.just_pressed(KeyR) {
        (*transform, velocity.0, spin.0) = (START, Vec3::ZERO, Vec3::ZERO);
    }
}

fn show_dashboard(state: Single<&VehicleState, Changed<VehicleState>>, mut text: Single<&mut Text2d>) {
    text.0 = format!("{:3.0} km/h, gear {}, {:4.0} rpm\n\n{CONTROLS}", 3.6 * state.speed, state.gear, state.rpm);
}

fn chase(
    car: Single<&Transform, With<Vehicle3d>>,
    mut camera: Single<&mut Transform, (With<Camera3d>, Without<Vehicle3d>)>,
    mut heading: Local<Option<Vec3>>,
    time: Res<Time>,
) {
    let ahead = car.forward().with_y(0.0).normalize_or(Vec3::NEG_Z);
    let heading = heading.get_or_insert(ahead);
    heading.smooth_nudge(&ahead, CAMERA_RATE, time.delta_secs());
    let eye = car.translation - heading.normalize_or(ahead) * 8.0 + Vec3::Y * 3.0;
    let eye = eye.with_y(eye.y.max(height(eye.x, eye.z) + 1.0));
    **camera = Transform::from_translation(eye).looking_at(car.translation + Vec3::Y, Vec3::Y);
}
