//! Ray casts, shape casts, point projections and overlap tests. This example has no window, and prints its results.

use bevy::prelude::*;
use bevy_torsa::prelude::*;

const GLASS: u32 = 1 << 1;

fn main() {
    App::new()
        .add_plugins((MinimalPlugins, Physics3dPlugin::default()))
        .add_systems(Startup, (setup, look).chain())
        .update();
}

fn setup(mut commands: Commands) {
    let pane = (Collider3d::cuboid(0.1, 4.0, 4.0), CollisionLayers::new(GLASS, u32::MAX));
    commands.spawn((Name::new("window"), pane, Transform::from_xyz(4.0, 0.0, 0.0)));
    commands.spawn((Name::new("boulder"), Collider3d::sphere(1.0), Transform::from_xyz(10.0, 0.0, 0.0)));
    // Without a refresh, queries would see the new colliders only after the next step.
    commands.queue(RefreshPhysics);
}

fn look(physics: Physics3d, names: Query<&Name>) {
    let everything = CastFilter::default();
    let tell = |what: &str, hit: Option<Hit3d>| match hit.and_then(|hit| Some((hit, names.get(hit.collider).ok()?))) {
        Some((hit, name)) => println!("{what} finds the {name} after {:.2} m, at {:.2}", hit.distance, hit.point),
        None => println!("{what} finds nothing"),
    };
    tell("a ray", physics.cast_ray(Vec3::ZERO, Dir3::X, 100.0, &everything));
    tell(
        "a ray that passes glass",
        physics.cast_ray(Vec3::ZERO, Dir3::X, 100.0, &everything.clone().in_layers(!GLASS)),
    );
    tell(
        "a falling ball",
        physics.cast_shape(&Collider3d::sphere(0.5), Vec3::new(10.0, 5.0, 0.0), Dir3::NEG_Y, 100.0, &everything),
    );
    tell("a projection", physics.project_point(Vec3::new(8.0, 1.0, 0.0), f32::INFINITY, &everything));
    println!(
        "a blast reaches {} colliders",
        physics.overlap_shape(&Collider3d::sphere(3.0), Vec3::X * 6.5, &everything).len()
    );
}
