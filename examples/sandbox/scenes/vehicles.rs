//! Cars.

use std::f32::consts::FRAC_PI_2;

use bevy::prelude::*;
use bevy_torsa::engine::Dim3;
use bevy_torsa::prelude::*;
use bevy_torsa::vehicle::{Vehicle3d, Wheel3d};

use crate::actors::Driven;
use crate::bounds::Bounds;
use crate::camera::Followed;
use crate::stage::*;

const OPEN_COUNTRY: Bounds = Bounds { lowest: -15.0, reach: f32::INFINITY };

pub fn car<D: Kit>(world: &mut World) {
    let height = slider(world, "Height of the hills, m", 0.7f32, 0.0..=0.7);
    let grip = slider(world, "Ground's friction", 1.0, 0.05..=1.5);
    let mut stage = Stage::<D>::new(world, 1.0, 12.0);
    stage.0.insert_resource(OPEN_COUNTRY);
    let hills = move |x: f32, z: f32| height * (0.3 * x).sin() * (0.2 * z).cos() + (x * x + z * z).powi(2) / 1e6;
    stage.fixed(D::terrain(120.0, hills), Vec3::ZERO).insert((Name::new("Hills"), Friction::new(grip), Paint::Grass));
    stage.pyramid(3, 0.5, vec3(5.2, 0.75, 0.0));
    let chassis = jointed_car(&mut stage, Vec3::Y * 1.5, |_, is_front| Driven { steers: is_front });
    world.entity_mut(chassis).insert(Followed);
}

/// The masses of the chassis and of a wheel are in kg.
pub const CHASSIS_MASS: f32 = 2.0;
pub const WHEEL_MASS: f32 = 0.4;

/// Spawns a car on wheel joints, and returns its chassis. Each joint gets the bundle that `driver` returns, given the
/// chassis and whether the wheel is at the front.
pub fn jointed_car<D: Kit, B: Bundle>(stage: &mut Stage<D>, at: Vec3, driver: impl Fn(Entity, bool) -> B) -> Entity {
    let chassis =
        stage.body(cuboid(2.8, 0.45, 1.3), at).insert((Name::new("Car"), Mass(CHASSIS_MASS), Paint::Coral)).id();
    for (x, &z) in [-1.0, 1.0].into_iter().flat_map(|x| [0.85, -0.85][..D::AXES - 1].iter().map(move |z| (x, z))) {
        let mut wheel = stage.body(D::cylinder(0.42, 0.3), at + vec3(x, -0.45, z));
        if let Some(mut transform) = wheel.get_mut::<Transform>().filter(|_| D::AXES == 3) {
            transform.rotate_x(FRAC_PI_2);
        }
        let wheel = wheel.insert((Mass(WHEEL_MASS), Friction::new(1.2), Paint::Slate)).id();
        stage.0.spawn((D::wheel(chassis, wheel), driver(chassis, x > 0.0)));
    }
    chassis
}

pub fn vehicle(world: &mut World) {
    let height = slider(world, "Height of the hills, m", 0.8f32, 0.0..=3.0);
    let grip = slider(world, "Ground's friction", 0.9, 0.05..=1.5);
    let mut stage = Stage::<Dim3>::new(world, 0.0, 12.0);
    stage.0.insert_resource(OPEN_COUNTRY);

    stage.fixed(Dim3::terrain(200.0, move |x, z| height * (0.12 * x).sin() * (0.1 * z).sin()), Vec3::ZERO).insert((
        Name::new("Hills"),
        Friction::new(grip),
        Paint::Grass,
    ));
    stage.pyramid(4, 0.8, vec3(0.0, 0.2, -15.0));
    let chassis = (Name::new("Car"), Vehicle3d::default(), Mass(100.0), Paint::Coral, Visibility::default(), Followed);
    let car = stage.body(cuboid(1.5, 0.5, 4.0), Vec3::Y).insert(chassis).id();
    let mesh = Mesh3d(stage.0.add_asset(Cylinder::new(0.4, 0.3)));
    let tyre = (
        mesh,
        MeshMaterial3d::<StandardMaterial>(stage.0.add_asset(Paint::Slate.color())),
        turned(Vec3::ZERO, FRAC_PI_2),
    );
    for (name, x, z) in
        [("Front left", -0.9, -1.3), ("Front right", 0.9, -1.3), ("Rear left", -0.9, 1.3), ("Rear right", 0.9, 1.3)]
    {
        let wheel = (Name::new(name), Wheel3d::new(0.4), Transform::from_xyz(x, -0.3, z), Visibility::default());
        stage.0.spawn((wheel, ChildOf(car), children![tyre.clone()]));
    }
}
