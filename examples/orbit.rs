//! A rocket flies from the surface of a planet as large as the Earth into orbit, with a loose crate on its nose.
//!
//! The crate floats off once the engine stops.
//! The origin follows the rocket, so everything near the camera has small coordinates and nothing jitters.

use std::f32::consts::FRAC_PI_2;

use bevy::math::DVec3;
use bevy::mesh::VertexAttributeValues;
use bevy::prelude::*;
use bevy_torsa::prelude::*;
use bevy_torsa::worlds::{PrecisePosition3d, ShiftOrigin};

/// The planet's radius, in m.
const RADIUS: f64 = 6_371_000.0;
const ORBIT_HEIGHT: f64 = 200_000.0;
/// The planet's gravitational parameter GM, in m³/s².
const ATTRACTION: f64 = 9.81 * RADIUS * RADIUS;
/// The acceleration that the engine gives the rocket, in m/s².
const THRUST: f64 = 50.0;
/// The origin shifts by multiples of this length, in m. It is a power of two, so the planet's centre moves exactly.
const CELL: f32 = 512.0;

#[derive(Component)]
struct Rocket;

#[derive(Component)]
struct Cargo;

#[derive(Component)]
struct Flame;

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, Physics3dPlugin::default()))
        .insert_resource(PhysicsSettings3d::default().with_gravity(Vec3::ZERO))
        .add_systems(Startup, setup)
        .add_systems(
            FixedUpdate,
            (fly.in_set(PhysicsSystems::Forces), keep_origin_near.after(PhysicsSystems::WriteBack)),
        )
        .add_systems(Update, (watch, hurry))
        .run();
}

fn setup(mut commands: Commands, mut meshes: ResMut<Assets<Mesh>>, mut materials: ResMut<Assets<StandardMaterial>>) {
    let mut look = |mesh: Mesh, color: Color| (Mesh3d(meshes.add(mesh)), MeshMaterial3d(materials.add(color)));
    let above_ground = |height: f64| PrecisePosition3d(DVec3::Y * (RADIUS + height));
    commands.spawn(ForceField3d::Attractor { position: Vec3::ZERO, strength: ATTRACTION as f32 });
    commands.spawn((RigidBody3d::Static, look(planet(), Color::WHITE)));
    let pad = Cylinder::new(40.0, 20.0);
    commands.spawn((
        RigidBody3d::Static,
        Collider3d::from(pad),
        above_ground(-10.0),
        look(pad.into(), Color::srgb(0.4, 0.4, 0.42)),
    ));

    let hull = ConicalFrustum { radius_top: 1.2, radius_bottom: 1.6, height: 10.0 };
    let mut rocket =
        commands.spawn((Rocket, RigidBody3d::Dynamic, Collider3d::from(hull), Mass(20_000.0), above_ground(5.0)));
    rocket.insert(look(hull.into(), Color::srgb(0.9, 0.9, 0.92)));
    let flame = Transform::from_xyz(0.0, -8.0, 0.0).with_rotation(Quat::from_rotation_x(2.0 * FRAC_PI_2));
    rocket.with_child((Flame, flame, look(Cone::new(1.2, 6.0).into(), Color::linear_rgb(9.0, 2.5, 0.3))));
    let cargo = Cuboid::from_length(1.0);
    commands.spawn((
        Cargo,
        RigidBody3d::Dynamic,
        Collider3d::from(cargo),
        Mass(200.0),
        above_ground(10.5),
        look(cargo.into(), Color::srgb(0.9, 0.5, 0.2)),
    ));

    commands.spawn((Camera3d::default(), Projection::from(PerspectiveProjection { far: 1e8, ..default() })));
    commands.spawn((DirectionalLight::default(), Transform::from_xyz(1.0, 3.0, 2.0).looking_at(Vec3::ZERO, Vec3::Y)));
    commands.queue(ShiftOrigin::by(DVec3::Y * RADIUS));
}

/// Builds the planet's mesh, coloured as sea and land. Its surface is slightly below the launch pad.
fn planet() -> Mesh {
    let mesh = Sphere::new(RADIUS as f32 - 10.0).mesh().uv(512, 256).rotated_by(Quat::from_rotation_x(FRAC_PI_2));
    let color = |&[x, y, z]: &[f32; 3]| {
        let height: f32 =
            [3e-6f32, 8e-6, 2e-5].iter().map(|k| (k * x + (k * z).sin()).cos() * (k * (y - z)).cos()).sum();
        if height > 0.2 { [0.1, 0.25, 0.08, 1.0] } else { [0.02, 0.1, 0.35, 1.0] }
    };
    let positions = mesh.attribute(Mesh::ATTRIBUTE_POSITION).and_then(VertexAttributeValues::as_float3);
    let colors: Vec<_> = positions.into_iter().flatten().map(color).collect();
    mesh.with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, colors)
}

/// Steers the rocket up to orbital height while it gains orbital speed, and then cuts the engine.
fn fly(
    rocket: Single<
        (&PrecisePosition3d, &Rotation3d, &Velocity3d, &mut AngularVelocity3d, &mut Forces3d, &InverseMass),
        With<Rocket>,
    >,
    mut flame: Single<&mut Visibility, With<Flame>>,
    time: Res<Time>,
) {
    let (position, rotation, velocity, mut spin, mut forces, inverse_mass) = rocket.into_inner();
    let (distance, up) = (position.length(), position.normalize());
    let east = up.cross(DVec3::Z);
    let [rise, speed] = [up, east].map(|way| velocity.as_dvec3().dot(way));
    let shortfall = (ATTRACTION / distance).sqrt() - speed;
    let is_burning = time.elapsed_secs() > 2.0 && shortfall > 1.0;
    flame.set_if_neq(if is_burning { Visibility::Inherited } else { Visibility::Hidden });
    if !is_burning {
        return;
    }
    // Lift varies linearly, so that the rocket reaches orbital height with no vertical speed in the time left.
    let (climb, left) = (RADIUS + ORBIT_HEIGHT - distance, (shortfall / THRUST).max(5.0));
    let weight = ATTRACTION / (distance * distance) - speed * speed / distance;
    let lift = ((6.0 * climb / left - 4.0 * rise) / left + weight).clamp(-0.7 * THRUST, THRUST);
    let heading = (up * lift + east * (THRUST * THRUST - lift * lift).sqrt()).normalize().as_vec3();
    let nose = rotation.0 * Vec3::Y;
    spin.0 = spin.lerp(nose.cross(heading).clamp_length_max(0.1), 0.05);
    forces.apply(nose * (THRUST as f32 / inverse_mass.0));
}

fn keep_origin_near(rocket: Single<&Position3d, With<Rocket>>, mut commands: Commands) {
    if rocket.length() > CELL {
        commands.queue(ShiftOrigin::by(((rocket.0 / CELL).round() * CELL).as_dvec3()));
    }
}

fn watch(
    rocket: Single<(&Transform, &PrecisePosition3d, &Velocity3d), With<Rocket>>,
    cargo: Single<&PrecisePosition3d, With<Cargo>>,
    mut camera: Single<&mut Transform, (With<Camera>, Without<Rocket>)>,
    (mut window, mut sky): (Single<&mut Window>, ResMut<ClearColor>),
) {
    let (place, position, velocity) = *rocket;
    let (up, height) = (position.normalize().as_vec3(), position.length() - RADIUS);
    **camera =
        Transform::from_translation(place.translation + 6.0 * up + 26.0 * Vec3::Z).looking_at(place.translation, up);
    sky.0 = Color::BLACK.mix(&Color::srgb(0.25, 0.45, 0.8), (-height as f32 / 20_000.0).exp());
    window.title = format!(
        "Height {:.1} km, at {:.0} m/s. The crate is {:.4} m from the rocket's middle. Hold Space to hurry",
        height / 1000.0,
        velocity.length(),
        cargo.distance(position.0),
    );
}

fn hurry(keys: Res<ButtonInput<KeyCode>>, mut time: ResMut<Time<Virtual>>) {
    time.set_relative_speed(if keys.pressed(KeyCode::Space) { 20.0 } else { 1.0 });
}
