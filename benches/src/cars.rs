//! Many cars that drive in circles on rolling ground, beside Rapier's ray-cast vehicle.

use std::time::Instant;

use bevy::prelude::*;
use bevy_torsa::prelude::*;
use bevy_torsa::vehicle::{Vehicle3d, VehicleControls, VehicleState, Wheel3d};
use torsa::vehicle::{self, VehicleOptions, WheelOptions};
use torsa::{BodyKind, ColliderOptions, Dim3, Pose, Shape, SingleThread};

use crate::headless::app;
use crate::parts::Space;
use crate::probes::*;
use crate::runner::Runner;

/// Milliseconds per step, and how many cars are still driving at the end.
type Outcome = (f64, u64);

fn time_steps(mut step: impl FnMut() -> Result) -> Result<f64> {
    step()?;
    let start = Instant::now();
    (0..DRIVE_STEPS).try_for_each(|_| step())?;
    Ok(start.elapsed().as_secs_f64() * 1e3 / f64::from(DRIVE_STEPS))
}

fn max_steering(wheel: usize) -> f32 {
    if wheel < 2 { STEERING_ANGLE } else { 0.0 }
}

fn drive_bare(dt: f32) -> Result<Outcome> {
    let mut world = torsa::World::<Dim3>::default();
    let (vertices, triangles) = road();
    let ground = world.add_body(BodyKind::Static, Pose::IDENTITY, 0)?;
    world.add_collider(ground, ColliderOptions::new(Shape::triangle_mesh(&vertices, &triangles)?), 0)?;
    let mut wheels: Vec<_> = WHEELS.map(|place| WheelOptions::new(place, WHEEL_RADIUS)).into();
    wheels.iter_mut().enumerate().for_each(|(index, wheel)| wheel.max_steering = Some(max_steering(index)));
    let mut collider = ColliderOptions::new(Shape::cuboid(CAR_SIZE));
    collider.density = CAR_MASS / CAR_SIZE.element_product();
    let mut cars = Vec::new();
    for car in 0..CARS {
        let id = world.add_body(BodyKind::Dynamic, Pose::at(car_start(car)), 0)?;
        world.add_collider(id, collider.clone(), 0)?;
        world.set_vehicle(id, VehicleOptions::new(wheels.clone()))?;
        cars.push(id);
    }
    let ms = time_steps(|| {
        for &car in &cars {
            let mut controls = vehicle::VehicleControls::default();
            (controls.throttle, controls.steering) =
                (throttle(world.body(car).ok_or("no car")?.velocity().length()), -1.0);
            world.drive(car, controls)?;
        }
        world.step(dt, &SingleThread);
        Ok(())
    })?;
    let is_driving = |it: &vehicle::Vehicle<Dim3>| {
        it.speed() > 0.5 * CAR_SPEED && it.wheels().iter().all(|it| it.contact().is_some())
    };
    Ok((ms, world.vehicles().filter(|(_, it)| is_driving(it)).count() as u64))
}

fn drive_in_bevy(hz: f64) -> Result<Outcome> {
    let mut game = app::<Dim3>(None)?;
    let (vertices, triangles) = road();
    game.insert_resource(Time::<Fixed>::from_hz(hz))
        .world_mut()
        .spawn(Collider3d::triangle_mesh(&vertices, &triangles)?);
    for place in (0..CARS).map(car_start).map(Transform::from_translation) {
        let mut car = game.world_mut().spawn((
            Vehicle3d::default(),
            Collider3d::from(Shape::cuboid(CAR_SIZE)),
            Mass(CAR_MASS),
            place,
        ));
        for (index, place) in WHEELS.into_iter().enumerate() {
            car.with_child((
                Wheel3d::new(WHEEL_RADIUS).with_steering(max_steering(index)),
                Transform::from_translation(place),
            ));
        }
    }
    let mut cars = game.world_mut().query::<(&mut VehicleControls, &VehicleState)>();
    let ms = time_steps(|| {
        cars.iter_mut(game.world_mut())
            .for_each(|(mut it, state)| (it.throttle, it.steering) = (throttle(state.speed), -1.0));
        game.update();
        Ok(())
    })?;
    Ok((ms, cars.iter(game.world()).filter(|(_, state)| state.speed > 0.5 * CAR_SPEED).count() as u64))
}

pub fn measure(rapier: &Runner, rounds: u32) -> Result {
    let level = Space(3).terrain(0);
    let hz = level["hz"].as_f64().ok_or("no rate")?;
    let mut best = [(f64::MAX, 0); 3];
    for _ in 0..rounds {
        let theirs = &rapier.run(&level, &["--cars"])?[0];
        let theirs = theirs["ms"].as_f64().zip(theirs["driving"].as_u64()).ok_or("no time")?;
        for (best, (ms, driving)) in best.iter_mut().zip([drive_bare(1.0 / hz as f32)?, drive_in_bevy(hz)?, theirs]) {
            *best = (ms.min(best.0), driving);
        }
    }
    for (name, (ms, driving)) in ["Torsa, bare", "Torsa in Bevy", "Rapier, bare"].into_iter().zip(best) {
        println!(
            "{name}: {ms:.3} ms, a lead of {:.2}, with {driving} of {CARS} cars driving at the end",
            best[2].0 / ms
        );
    }
    Ok(())
}
