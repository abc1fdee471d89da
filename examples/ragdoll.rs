//! A walking figure that becomes a ragdoll.

mod caption;
mod figure;

use bevy::camera::visibility::NoFrustumCulling;
use bevy::prelude::*;
use bevy_torsa::prelude::*;

const CONTROLS: &str =
    "1: follow the animation\n2: be powered towards it\n3: go limp\nSpace: throw a ball\nG: show the limbs";

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, Physics3dPlugin::default(), caption::plugin(CONTROLS)))
        .insert_resource(GlobalAmbientLight { brightness: 500.0, ..default() })
        .add_systems(Startup, setup)
        .add_systems(Update, (figure::walk, choose_mode, throw))
        .run();
}

fn setup(world: &mut World) {
    world.spawn((Camera3d::default(), Transform::from_xyz(2.0, 1.8, 3.0).looking_at(Vec3::Y * 0.7, Vec3::Y)));
    let sun = DirectionalLight { illuminance: 4000.0, shadow_maps_enabled: true, ..default() };
    world.spawn((sun, Transform::from_xyz(-1.0, 3.0, 2.0).looking_at(Vec3::ZERO, Vec3::Y)));
    let [grey, tan] = [Color::srgb(0.4, 0.45, 0.5), Color::srgb(0.9, 0.6, 0.35)]
        .map(|color| MeshMaterial3d::<StandardMaterial>(world.add_asset(color)));
    let floor = Mesh3d(world.add_asset(Plane3d::new(Vec3::Y, Vec2::splat(10.0))));
    world.spawn((Collider3d::half_space(Vec3::Y), floor, grey));

    // A figure loaded from a file would have a `WorldAssetRoot` here, and nothing else would differ.
    let root = world.spawn((Ragdoll3d::default(), Visibility::default())).id();
    let mesh = figure::spawn_figure(world, root);
    // The limbs can move far outside the mesh's bounds, so frustum culling is turned off.
    world.entity_mut(mesh).insert((tan, NoFrustumCulling));
}

fn choose_mode(
    keys: Res<ButtonInput<KeyCode>>,
    mut ragdoll: Single<&mut Ragdoll3d>,
    mut gizmos: ResMut<PhysicsGizmos>,
) {
    for key in keys.get_just_pressed() {
        match key {
            KeyCode::Digit1 => ragdoll.mode = RagdollMode::Animated,
            KeyCode::Digit2 => ragdoll.mode = RagdollMode::Powered,
            KeyCode::Digit3 => ragdoll.mode = RagdollMode::Limp,
            KeyCode::KeyG => gizmos.colliders ^= true,
            _ => {}
        }
    }
}

fn throw(
    keys: Res<ButtonInput<KeyCode>>,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<StandardMaterial>>,
    mut commands: Commands,
) {
    if keys.just_pressed(KeyCode::Space) {
        commands.spawn((
            RigidBody3d::Dynamic,
            Collider3d::sphere(0.15),
            Mass(12.0),
            Velocity3d(vec3(0.0, 1.5, -10.0)),
            Transform::from_xyz(0.05, 1.4, 3.0),
            Mesh3d(meshes.add(Sphere::new(0.15))),
            MeshMaterial3d(materials.add(Color::srgb(0.8, 0.2, 0.2))),
        ));
    }
}
