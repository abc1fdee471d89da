//! Rapier's ray-cast vehicle. Its Bevy plugin has none, so this is the bare engine.

use bevy::math::Vec3;
use bevy_rapier3d::rapier::control::{DynamicRayCastVehicleController, WheelTuning};
use bevy_rapier3d::rapier::prelude::*;

use crate::probes;

/// m. The suspension's length when it bears nothing, and how far the car's weight shortens it.
const SPRING_LENGTH: f32 = 0.26;
const SAG: f32 = 0.11;

fn ours(vector: Vec3) -> Vector {
    Vector::new(vector.x, vector.y, vector.z)
}

pub fn drive(scene: &crate::scene::Scene) -> serde_json::Value {
    // SAFETY: no other thread exists yet.
    unsafe { std::env::set_var("RAYON_NUM_THREADS", "1") };
    let dt = 1.0 / scene.hz as f32;
    let mut world = PhysicsWorld::new();
    world.integration_parameters.dt = dt;
    let (vertices, triangles) = probes::road();
    let road = ColliderBuilder::trimesh(vertices.into_iter().map(ours).collect(), triangles).expect("a valid mesh");
    world.insert(RigidBodyBuilder::fixed(), road);

    // Per kilogram of the whole car: 1.5 Hz at half of critical damping, as Torsa's default.
    let tuning = WheelTuning {
        suspension_stiffness: 22.2,
        suspension_compression: 2.36,
        suspension_damping: 2.36,
        ..WheelTuning::default()
    };
    let add_car = |car: usize| {
        let half = 0.5 * probes::CAR_SIZE;
        let collider = ColliderBuilder::cuboid(half.x, half.y, half.z).mass(probes::CAR_MASS);
        let (body, _) = world.insert(RigidBodyBuilder::dynamic().translation(ours(probes::car_start(car))), collider);
        let mut vehicle = DynamicRayCastVehicleController::new(body);
        for (index, center) in probes::WHEELS.into_iter().enumerate() {
            let top = ours(center + Vec3::Y * (SPRING_LENGTH - SAG));
            let wheel = vehicle.add_wheel(top, -Vector::Y, Vector::X, SPRING_LENGTH, probes::WHEEL_RADIUS, &tuning);
            wheel.steering = if index < 2 { probes::STEERING_ANGLE } else { 0.0 };
        }
        vehicle
    };
    let mut cars: Vec<_> = (0..probes::CARS).map(add_car).collect();
    world.step();

    let start = std::time::Instant::now();
    for _ in 0..probes::DRIVE_STEPS {
        for car in &mut cars {
            let force = probes::CAR_MASS * probes::throttle(world.bodies[car.chassis].linvel().length());
            car.wheels_mut().iter_mut().for_each(|wheel| wheel.engine_force = force);
            let queries = world.broad_phase.as_query_pipeline_mut(
                world.narrow_phase.query_dispatcher(),
                &mut world.bodies,
                &mut world.colliders,
                QueryFilter::default().exclude_rigid_body(car.chassis),
            );
            car.update_vehicle(dt, queries);
        }
        world.step();
    }
    let ms = start.elapsed().as_secs_f64() * 1e3 / f64::from(probes::DRIVE_STEPS);
    let is_driving = |car: &&DynamicRayCastVehicleController| {
        let is_fast = world.bodies[car.chassis].linvel().length() > 0.5 * probes::CAR_SPEED;
        is_fast && car.wheels().iter().all(|wheel| wheel.raycast_info().is_in_contact)
    };
    serde_json::json!({ "ms": ms, "driving": cars.iter().filter(is_driving).count() })
}
