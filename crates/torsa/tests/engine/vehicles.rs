//! Vehicles, with numbers drawn at random.

use std::f32::consts::TAU;

use torsa::fluid::Fluid;
use torsa::vehicle::*;

use crate::lab::*;
use crate::laws::{Random, draw};

/// The default tyre's, at its peak.
const GRIP: f32 = 1.2;

#[derive(Clone, Debug)]
struct Car {
    mass: f32,
    center: Vec3,
    options: VehicleOptions<Dim3>,
}

struct Drive {
    lab: Lab<Dim3>,
    car: BodyId,
}

fn any_rate(random: &mut Random) -> Lab<Dim3> {
    Lab::at_rate(random.pick(&[50.0, 60.0, 64.0, 120.0]))
}

fn road(friction: f32) -> ColliderOptions<Dim3> {
    surfaced(ColliderOptions::new(Shape::half_space(Vec3::Y)), friction, 0.0)
}

impl Car {
    /// Its origin is on the ground when it rests.
    fn any(random: &mut Random) -> Self {
        let (radius, half_track, half_base) =
            (random.uniform(0.3, 0.45), random.uniform(0.7, 0.95), random.uniform(1.1, 1.7));
        let cast = random.pick(&[WheelCast::Ray, WheelCast::Ball, WheelCast::Cylinder]);
        let places =
            [-half_base, half_base].into_iter().flat_map(|z| [-half_track, half_track].map(|x| vec3(x, radius, z)));
        let wheels = places.map(|place| WheelOptions::new(place, radius).with(|it| it.cast = cast));
        Self {
            mass: random.scale(3.0, 5000.0),
            center: vec3(random.uniform(-0.1, 0.1), random.uniform(0.55, 0.75), random.uniform(-0.3, 0.3)),
            options: VehicleOptions::new(wheels.collect()),
        }
    }

    fn put(&self, mut lab: Lab<Dim3>, pose: Pose<Dim3>, speed: f32) -> Drive {
        let car = lab.add(block(1.8, 0.6, 4.2).with(|it| it.pose = at(0.0, 0.7)), pose);
        let mass = MassOverride::default().with(|it| (it.mass, it.center) = (Some(self.mass), Some(self.center)));
        lab.set_mass_override(car, mass).unwrap();
        lab.set_velocity(car, pose.rotation * Vec3::NEG_Z * speed, Vec3::ZERO).unwrap();
        lab.set_vehicle(car, self.options.clone()).unwrap();
        Drive { lab, car }
    }

    fn on_road(&self, mut lab: Lab<Dim3>, friction: f32, speed: f32) -> Drive {
        lab.fix(road(friction), Pose::IDENTITY);
        self.put(lab, Pose::IDENTITY, speed)
    }
}

impl Drive {
    fn control(&mut self, edit: impl FnOnce(&mut VehicleControls)) {
        self.lab.drive(self.car, VehicleControls::default().with(edit)).unwrap();
    }

    fn step(&mut self) {
        let dt = self.lab.dt();
        self.lab.step(dt, &SingleThread);
    }

    fn vehicle(&self) -> &Vehicle<Dim3> {
        self.lab.vehicle(self.car).unwrap()
    }

    fn body(&self) -> &Body<Dim3> {
        self.lab.get(self.car)
    }

    fn position(&self) -> Vec3 {
        self.lab.position(self.car)
    }

    fn uprightness(&self) -> f32 {
        (self.body().pose().rotation * Vec3::Y).y
    }

    fn braking_distance(mut self) -> f32 {
        self.control(|it| it.brake = 1.0);
        self.lab.run(20.0);
        assert!(!self.lab.is_awake(self.car));
        self.position().length()
    }
}

#[test]
fn wheels_bear_the_weight_as_the_centre_of_mass_says_and_it_sleeps() {
    draw("rest", |random| {
        let mut car = Car::any(random);
        match random.count(0, 3) {
            0 => car.options.wheels.extend([-0.8, 0.8].map(|x| WheelOptions::new(vec3(x, 0.3, 0.0), 0.3))),
            1 => {
                car.options.wheels.remove(0);
                car.options.wheels[0].position.x = 0.0;
            }
            _ => {}
        }
        let mut lab = any_rate(random);
        let far = random.pick(&[0.0, 5000.0]);
        lab.fix(road(0.6), at(0.0, far));
        let mut drive = car.put(lab, Pose::at(vec3(far, far + random.uniform(0.0, 2.0), 0.0)), 0.0);
        drive.lab.run(6.0);
        assert!(!drive.lab.is_awake(drive.car), "{:?}", drive.body().velocity());
        let loads = || drive.vehicle().wheels().iter().map(|wheel| (wheel.load(), wheel.pose().position));
        assert_near!(loads().map(|it| it.0).sum::<f32>(), car.mass * G, 0.01 * car.mass * G);
        let middle = loads().map(|(load, place)| place * load).sum::<Vec3>() / (car.mass * G);
        assert_near!(middle.with_y(0.0), car.center.with_y(0.0), 0.01);
        drive.vehicle().wheels().iter().for_each(|wheel| assert_near!(wheel.compression(), 0.0, 0.003));
    });
}

#[test]
fn chassis_bounces_at_the_frequency_of_its_suspension() {
    draw("bounce", |random| {
        let frequency = random.uniform(1.0, 3.0);
        let mut car = Car::any(random);
        let suspension = Suspension::default().with(|it| (it.frequency, it.damping_ratio) = (frequency, 0.0));
        car.options.wheels.iter_mut().for_each(|wheel| wheel.suspension = suspension);
        let mut drive = car.on_road(any_rate(random), 0.6, 0.0);
        drive.lab.set_velocity(drive.car, Vec3::NEG_Y * 0.2, Vec3::ZERO).unwrap();
        let (id, mut last, mut rises) = (drive.car, 0.0, Vec::new());
        drive.lab.watch(2.0 / frequency, |lab| {
            let height = lab.position(id).y;
            if last < 0.0 && height >= 0.0 {
                rises.push(lab.time() as f32 - lab.dt() * height / (height - last));
            }
            last = height;
        });
        assert_near!((rises[1] - rises[0]) * frequency, 1.0, 0.03);
    });
}

#[test]
fn hard_stop_ends_the_travel() {
    draw("stop", |random| {
        let car = Car::any(random);
        let mut drive = car.on_road(any_rate(random), 0.6, 0.0);
        drive.lab.set_pose(drive.car, at(0.0, random.uniform(2.0, 15.0))).unwrap();
        let (id, travel, mut lowest) = (drive.car, car.options.wheels[0].travel(), 0.0f32);
        drive.lab.watch(6.0, |lab| lowest = lowest.min(lab.position(id).y));
        assert_near!(lowest, -travel, 0.02);
        assert!(!drive.lab.is_awake(id));
    });
}

#[test]
fn braked_car_does_not_creep_on_a_slope() {
    draw("slope", |random| {
        let tilt = Quat::from_rotation_x(20f32.to_radians());
        let mut lab = any_rate(random).with(|lab| lab.tune(|it| it.sleeping = false));
        lab.fix(road(random.uniform(0.6, 1.0)), Pose::new(Vec3::ZERO, tilt));
        let pose = Pose::new(Vec3::ZERO, tilt * Quat::from_rotation_y(random.uniform(0.0, TAU)));
        let mut drive = Car::any(random).put(lab, pose, 0.0);
        drive.control(|it| it.brake = 1.0);
        drive.lab.run(3.0);
        let start = drive.position();
        assert!(start.length() < 0.05, "{start}");
        drive.lab.run(30.0);
        assert_near!(drive.position(), start, 2e-4);
        drive.lab.tune(|it| it.sleeping = true);
        drive.lab.run(2.0);
        assert!(!drive.lab.is_awake(drive.car));
    });
}

#[test]
fn braked_car_stays_put_on_a_moving_platform() {
    draw("platform", |random| {
        let mut lab = any_rate(random);
        let platform = lab.spawn(BodyKind::Kinematic, block(30.0, 1.0, 30.0), at(0.0, -0.5));
        let mut drive = Car::any(random).put(lab, at(5.0, 0.0), 0.0);
        drive.control(|it| it.brake = 1.0);
        drive.lab.run(2.0);
        let (sway, spin) = (random.vector(2.0), random.zero_or(-0.5, 0.5));
        let place = |drive: &Drive| drive.lab.get(platform).pose().inverse_transform_point(drive.position());
        let start = place(&drive);
        while drive.lab.time() < 32.0 {
            // It sways until 6π seconds have passed, and then keeps a speed.
            let time = drive.lab.time() as f32 - 2.0;
            let velocity = sway * (time.min(3.0 * TAU).sin() + time.min(1.0));
            drive.lab.set_velocity(platform, velocity * 0.5, Vec3::Y * spin * (0.5 * time).min(1.0)).unwrap();
            drive.step();
        }
        assert_near!(place(&drive), start, 0.01, sway, spin);
    });
}

#[test]
fn braking_distance_is_that_of_the_tyres_friction() {
    draw("braking", |random| {
        let (friction, speed) = (random.uniform(0.3, 1.0), random.uniform(8.0, 45.0));
        let car = Car::any(random).with(|car| car.options.anti_lock = random.chance(0.7));
        let distances = [50.0, 120.0].map(|rate| car.on_road(Lab::at_rate(rate), friction, speed).braking_distance());
        // Locked wheels have the grip of sliding.
        let expected = speed * speed / (2.0 * friction * if car.options.anti_lock { GRIP } else { 1.0 } * G);
        distances
            .iter()
            .for_each(|&distance| assert_near!(distance / expected, 1.0, 0.05, friction, speed, car.options.anti_lock));
        assert_near!(distances[0] / distances[1], 1.0, 0.02);
    });
}

/// A driver keeps to a circle and goes ever faster. Returns the greatest speed at which that works.
fn greatest_speed_on_circle(mut drive: Drive, radius: f32) -> f32 {
    let (center, mut greatest, mut steering) = (Vec3::X * radius, 0.0f32, 0.0f32);
    while drive.lab.time() < 150.0 {
        let (outward, velocity) = ((drive.position() - center).with_y(0.0), drive.body().velocity_at(drive.position()));
        let (error, drift) = (outward.length() - radius, velocity.dot(outward.normalize()));
        if error.abs() < 0.02 * radius && drift.abs() < 0.01 * velocity.length() {
            greatest = greatest.max(velocity.length());
        }
        steering = (steering + 0.1 * error * drive.lab.dt()).clamp(0.0, 1.0);
        let wanted = (0.02 * G * radius).sqrt() * (3.0 + 0.05 * drive.lab.time() as f32);
        drive.control(|it| {
            (it.throttle, it.steering) =
                ((wanted - velocity.length()).clamp(0.0, 0.4), steering + 0.2 * error + 0.3 * drift)
        });
        drive.step();
        assert!(drive.uprightness() > 0.95);
    }
    greatest
}

#[test]
fn greatest_speed_on_a_circle_is_that_of_the_tyres_friction() {
    draw("circle", |random| {
        let (friction, radius, car) = (random.uniform(0.4, 1.0), random.scale(15.0, 100.0), Car::any(random));
        let speeds =
            [50.0, 120.0].map(|rate| greatest_speed_on_circle(car.on_road(Lab::at_rate(rate), friction, 0.0), radius));
        let expected = (GRIP * friction * G * radius).sqrt();
        speeds.iter().for_each(|&speed| assert_near!(speed / expected, 1.0, 0.1, friction, radius));
        assert_near!(speeds[0] / speeds[1], 1.0, 0.05);
    });
}

#[test]
fn car_crosses_a_kerb_on_its_wheels() {
    draw("kerb", |random| {
        let (car, angle, width) = (Car::any(random), random.zero_or(-1.3, 1.3), random.pick(&[0.3, 3.0, 2000.0]));
        for speed in [15.0, 40.0] {
            let ends = [50.0, 120.0].map(|rate| {
                let mut lab = Lab::at_rate(rate);
                let kerb = Pose::new(vec3(0.0, 0.0, -15.0), Quat::from_rotation_y(angle));
                lab.fix(block(2000.0, 0.24, width), kerb * Pose::at(Vec3::NEG_Z * 0.5 * width));
                let mut drive = car.on_road(lab, 0.6, speed);
                while drive.lab.time() < 4.0 {
                    drive.step();
                    assert!(
                        drive.uprightness() > 0.97 && drive.position().y < 0.4,
                        "{speed} {rate} {:?}",
                        drive.body().pose()
                    );
                }
                drive.position()
            });
            assert_near!(ends[0], ends[1], 0.05 * ends[1].length(), speed, angle, width);
            assert!(-ends[0].z > 3.0 * speed);
        }
    });
}

#[test]
fn default_car_stays_on_its_wheels_whatever_its_driver_does() {
    draw("wild", |random| {
        let mut drive = Car::any(random).on_road(any_rate(random), random.uniform(0.6, 1.0), random.uniform(0.0, 40.0));
        for _ in 0..40 {
            drive.control(|it| {
                it.throttle = random.pick(&[1.0, 1.0, 1.0, 0.0, -1.0]);
                it.steering = random.pick(&[-1.0, 0.0, 1.0]);
                it.hand_brake = f32::from(random.chance(0.15));
            });
            let id = drive.car;
            drive.lab.watch(random.uniform(0.3, 2.0), |lab| assert!((lab.get(id).pose().rotation * Vec3::Y).y > 0.95));
        }
    });
}

#[test]
fn default_car_does_not_spin_without_its_hand_brake() {
    draw("slalom", |random| {
        let mut drive =
            Car::any(random).on_road(any_rate(random), random.uniform(0.6, 1.0), random.uniform(10.0, 40.0));
        for _ in 0..30 {
            drive.control(|it| {
                (it.throttle, it.brake) = random.pick(&[(1.0, 0.0), (1.0, 0.0), (0.0, 0.0), (0.0, 1.0)]);
                it.steering = random.pick(&[-1.0, 0.0, 1.0]);
            });
            let id = drive.car;
            drive.lab.watch(random.uniform(0.3, 2.0), |lab| {
                let own = lab.get(id).pose().rotation.inverse() * lab.get(id).velocity();
                assert!(own.z > -5.0 || own.x.abs() < -0.6 * own.z, "{own} {:?}", lab.vehicle(id).unwrap().controls());
            });
        }
    });
}

#[test]
fn engine_pulls_through_its_gears_as_its_torque_says() {
    draw("gears", |random| {
        let mut car = Car::any(random);
        let (radius, acceleration) = (car.options.wheels[0].radius, random.uniform(1.0, 3.0));
        let ratio = car.options.gearbox.final_ratio * car.options.gearbox.ratios[1];
        car.options.engine.curve = vec![[0.0, 1.0]];
        car.options.engine.torque = Some(car.mass * acceleration * radius / ratio);
        let drives_front = random.chance(0.5);
        for wheel in &mut car.options.wheels {
            (wheel.inertia, wheel.tyre.rolling_resistance) = (Some(0.01 * car.mass * radius * radius), 0.0);
            wheel.drive = f32::from((wheel.position.z < 0.0) == drives_front);
        }
        let mut drive = car.on_road(any_rate(random), 1.0, 0.0);
        drive.control(|it| (it.throttle, it.gear) = (1.0, Some(2)));
        drive.lab.run(4.0);
        assert_near!(drive.vehicle().speed() / (4.0 * acceleration / 1.04), 1.0, 0.01);
        drive.lab.run(50.0);
        assert_near!(drive.vehicle().speed() / (6500.0 / 60.0 * TAU * radius / ratio), 1.0, 0.01);

        drive.control(|it| it.throttle = 1.0);
        let (id, mut gear) = (drive.car, 2);
        drive.lab.watch(150.0, |lab| assert!(std::mem::replace(&mut gear, lab.vehicle(id).unwrap().gear()) <= gear));
        assert_eq!(gear, 5);
        drive.control(|it| it.throttle = -1.0);
        drive.lab.run(15.0);
        assert!(drive.vehicle().gear() == -1 && drive.vehicle().speed() < -5.0);
    });
}

#[test]
fn limited_slip_gets_a_car_off_ice_where_an_open_differential_does_not() {
    draw("ice", |random| {
        let car = Car::any(random).with(|car| car.options.traction_control = false);
        let speeds = [1.4, f32::INFINITY].map(|limited_slip| {
            let mut lab = Lab::default();
            for (x, friction) in [(-50.0, 0.001), (50.0, 1.0)] {
                lab.fix(surfaced(block(100.0, 1.0, 100.0), friction, 0.0), at(x, -0.5));
            }
            let mut drive =
                car.clone().with(|car| car.options.limited_slip = limited_slip).put(lab, Pose::IDENTITY, 0.0);
            drive.control(|it| it.throttle = 0.4);
            drive.lab.run(3.0);
            drive.vehicle().speed()
        });
        assert!(speeds[0] > 5.0 && speeds[1] < 0.5 * speeds[0], "{speeds:?}");
    });
}

#[test]
fn anti_roll_bars_stiffen_a_car_in_roll_alone() {
    draw("bars", |random| {
        let (mut car, fraction) = (Car::any(random).with(|car| car.center = Vec3::ZERO), random.uniform(0.2, 2.0));
        // A cylinder would rise on its rim.
        car.options.wheels.iter_mut().for_each(|wheel| wheel.cast = WheelCast::Ray);
        let [plain, barred] = [0.0, fraction].map(|anti_roll| {
            let mut drive = car.clone().with(|car| car.options.anti_roll = anti_roll).on_road(Lab::default(), 0.6, 0.0);
            for _ in 0..300 {
                drive
                    .lab
                    .apply_load(drive.car, Load { force: Vec3::NEG_Y * car.mass, torque: Vec3::Z * car.mass })
                    .unwrap();
                drive.step();
            }
            (drive.lab.angle(drive.car), drive.position().y)
        });
        assert_near!(plain.0 / barred.0, 1.0 + 2.0 * fraction, 0.05);
        assert_near!(plain.1, barred.1, 1e-3);
    });
}

#[test]
fn wheels_push_back_on_dynamic_ground() {
    draw("barge", |random| {
        let (car, mut lab) = (Car::any(random), any_rate(random));
        lab.fix(road(0.0), at(0.0, -0.5));
        let surface = block(10.0, 0.5, 100.0).with(|it| it.material.friction_combine = Some(CombineRule::Min));
        let barge = lab.add(surface, at(0.0, -0.25));
        lab.weigh(barge, car.mass * random.scale(0.7, 10.0));
        let mut drive = car.put(lab, Pose::IDENTITY, 0.0);
        drive.lab.run(3.0);
        assert!(!drive.lab.is_awake(drive.car) && !drive.lab.is_awake(barge));
        drive.control(|it| it.throttle = 0.5);
        drive.lab.run(2.0);
        assert!(drive.vehicle().speed() > 4.0);
        assert_near!(drive.lab.get(barge).momentum().z, -drive.body().momentum().z, -0.01 * drive.body().momentum().z);
    });
}

#[test]
fn car_parks_on_light_planks_and_drives_off_them() {
    draw("planks", |random| {
        let (car, mut lab) = (Car::any(random), any_rate(random));
        lab.fix(road(0.8), at(0.0, -0.05));
        let plank = |index: i32| {
            let id = lab.add(block(3.0, 0.05, 0.99), Pose::at(vec3(0.0, -0.025, index as f32 - 0.5)));
            id.with(|&mut id| lab.weigh(id, car.mass * random.scale(0.001, 0.05)))
        };
        let planks: Vec<_> = (-8..3).map(plank).collect();
        let mut drive = car.put(lab, Pose::IDENTITY, 0.0);
        drive.lab.run(4.0);
        assert_near!(drive.position(), Vec3::ZERO, 0.01);
        assert!(!drive.lab.is_awake(drive.car));
        drive.control(|it| it.throttle = 0.5);
        let chassis = drive.car;
        drive.lab.watch(4.0, |lab| {
            // A driven wheel at the very edge of a light plank tips it, and flicks it at no more than its tread's speed.
            let limit = lab.get(chassis).velocity().length().max(1.0);
            planks.iter().for_each(|&id| {
                assert_near!(lab.get(id).velocity(), Vec3::ZERO, limit, lab.mass(id) / car.mass, lab.time())
            })
        });
        assert!(drive.position().z < -15.0);
    });
}

#[test]
fn sleeping_car_wakes_when_its_ground_moves_or_goes() {
    let mut lab = Lab::default();
    let floor = lab.floor(0.6, 0.0);
    let mut drive = Car::any(&mut Random::new("wake", 0)).put(lab, Pose::IDENTITY, 0.0);
    drive.lab.run(2.0);
    assert!(!drive.lab.is_awake(drive.car));
    drive.lab.set_pose(floor, at(0.0, -1.5)).unwrap();
    drive.lab.run(4.0);
    assert_near!(drive.position().y, -0.5, 0.003);
    assert!(!drive.lab.is_awake(drive.car));

    // A touch wakes it in the middle of a step, in which it must not drop.
    let (id, pebble) = (drive.car, ball(0.05).with(|it| it.density = 0.001));
    drive.lab.throw(pebble, at(1.5, 0.3), -5.0, 0.0);
    let mut has_woken = false;
    drive.lab.watch(0.3, |lab| {
        has_woken |= lab.is_awake(id);
        assert!(lab.get(id).velocity().length() < 0.01);
    });
    drive.lab.run(2.0);
    assert!(has_woken && drive.lab.remove_body(floor));
    drive.lab.run(1.0);
    assert_near!(drive.body().velocity().y, -G, 0.01);
}

/// A ball of a few grams is pinched between a wheel, the floor of the car and the road. It may be squeezed out, but not shot.
#[test]
fn car_does_not_shoot_the_light_balls_that_it_rolls_over() {
    draw("pebbles", |random| {
        let (car, mut lab, speed) = (Car::any(random), any_rate(random), random.scale(1.0, 10.0));
        let (radius, density) = (random.uniform(0.04, 0.14), random.scale(1.0, 100.0));
        let add = |index: usize| {
            let wheel = car.options.wheels[index % 2].position;
            let place = vec3(wheel.x + random.uniform(-0.1, 0.1), radius, -2.5 - 0.3 * index as f32);
            lab.add(ball(radius).with(|it| it.density = density), Pose::at(place))
        };
        let balls: Vec<_> = (0..10).map(add).collect();
        let mut fastest = 0f32;
        car.on_road(lab, 0.6, speed).lab.watch(4.0, |lab| {
            fastest = balls.iter().map(|&id| lab.get(id).velocity().length()).fold(fastest, f32::max);
        });
        assert!(fastest > 0.1 && fastest < 4.0 * (speed + 3.0), "{fastest} m/s from {speed}");
    });
}

#[test]
fn parked_car_wakes_only_for_cells_that_are_dug_near_it() {
    let mut lab = Lab::default();
    let cells = (-10..30).flat_map(|x| (-4..4).map(move |z| torsa::glam::ivec3(x, -1, z)));
    let mut ground = ColliderOptions::new(Shape::<Dim3>::grid(Vec3::ONE, cells));
    let floor = lab.fix(ground.clone(), Pose::IDENTITY);
    let collider = lab.get(floor).colliders()[0];
    let mut drive = Car::any(&mut Random::new("dig", 0)).put(lab, Pose::IDENTITY, 0.0);
    drive.lab.run(2.0);
    for (x, wakes) in [(20, false), (0, true)] {
        ground.shape.set_cell(torsa::glam::ivec3(x, -1, 1), false).unwrap();
        drive.lab.set_collider(collider, ground.clone()).unwrap();
        drive.step();
        assert_eq!(drive.lab.is_awake(drive.car), wakes, "{x}");
    }
}

#[test]
fn bad_vehicles_are_refused() {
    let mut drive = Car::any(&mut Random::new("bad", 0)).on_road(Lab::default(), 0.6, 0.0);
    let (id, good) = (drive.car, drive.vehicle().options().clone());
    let mut refusal =
        |edit: fn(&mut VehicleOptions<Dim3>)| drive.lab.set_vehicle(id, good.clone().with(edit)).unwrap_err().field;
    assert_eq!(refusal(|it| it.wheels.clear()), "vehicle");
    assert_eq!(refusal(|it| it.wheels[1].radius = 0.0), "wheel radius");
    assert_eq!(refusal(|it| it.gearbox.ratios.clear()), "list of gear ratios");
    assert_eq!(refusal(|it| it.engine.curve.reverse()), "engine curve");
    assert!(drive.lab.drive(id, VehicleControls::default().with(|it| it.steering = f32::NAN)).is_err());
    assert_eq!(drive.vehicle().options(), &good);
}

#[test]
fn trailer_rests_on_both_its_axles_and_follows_its_car() {
    draw("trailer", |random| {
        let car = Car::any(random);
        let mut drive = car.on_road(any_rate(random), 0.8, 0.0);
        let trailer = drive.lab.add(block(1.8, 0.4, 4.0), Pose::at(vec3(0.0, 0.7, 5.0)));
        drive.lab.weigh(trailer, car.mass * random.scale(0.2, 3.0));
        let wheel = |place| WheelOptions::new(place, 0.3).with(|it| (it.drive, it.max_steering) = (0.0, Some(0.0)));
        let places = [0.8, 1.6].into_iter().flat_map(|z| [-0.9, 0.9].map(|x| vec3(x, -0.4, z)));
        drive.lab.set_vehicle(trailer, VehicleOptions::new(places.map(wheel).collect())).unwrap();
        let hitch = [vec3(0.0, 0.5, 2.3), vec3(0.0, -0.2, -2.7)].map(Pose::at);
        drive.lab.add_joint(Some(drive.car), trailer, JointOptions::new(JointKind::PIN, hitch), 0).unwrap();
        drive.control(|it| it.brake = 1.0);
        drive.lab.run(6.0);
        assert!(!drive.lab.is_awake(trailer));
        assert_near!(drive.lab.position(trailer).y, 0.7, 0.1);
        let loads: f32 = drive.lab.vehicles().flat_map(|(_, it)| it.wheels()).map(|wheel| wheel.load()).sum();
        assert_near!(loads / (G * (car.mass + drive.lab.mass(trailer))), 1.0, 0.01);
        drive.control(|it| it.throttle = 0.5);
        drive.lab.run(5.0);
        assert!(drive.lab.vehicle(trailer).unwrap().speed() * (1.0 + drive.lab.mass(trailer) / car.mass) > 10.0);
    });
}

#[test]
fn unbraked_car_sleeps_under_a_load_at_one_end() {
    draw("cargo", |random| {
        let car = Car::any(random);
        let mut drive = car.on_road(any_rate(random), 0.8, 0.0);
        let cargo = drive.lab.add(block(1.0, 0.4, 1.0), Pose::at(vec3(0.0, 1.2, random.uniform(-1.5, 1.5))));
        drive.lab.weigh(cargo, car.mass * random.uniform(0.05, 0.4));
        drive.lab.run(10.0);
        assert!(!drive.lab.is_awake(drive.car));
        let loads: f32 = drive.vehicle().wheels().iter().map(|wheel| wheel.load()).sum();
        assert_near!(loads / (G * (car.mass + drive.lab.mass(cargo))), 1.0, 0.01);
    });
}

#[test]
fn car_wakes_its_barge_without_a_jolt() {
    let mut lab = Lab::default();
    lab.add_fluid(Fluid::water(Vec3::splat(200.0))).unwrap();
    let barge = lab.add(block(10.0, 1.0, 20.0).with(|it| it.density = 300.0), at(0.0, 0.2));
    let mut drive = Car::any(&mut Random::new("barge", 0)).put(lab, at(0.0, 0.7), 0.0);
    drive.lab.run(20.0);
    assert!(!drive.lab.is_awake(barge) && !drive.lab.is_awake(drive.car));
    drive.control(|it| it.brake = 1.0);
    drive.step();
    assert!(drive.lab.is_awake(barge) && drive.lab.get(barge).velocity().length() < 0.005);
}

#[test]
fn car_falls_with_a_platform_that_is_let_go() {
    draw("falling platform", |random| {
        let mut lab = any_rate(random).with(|lab| lab.tune(|it| it.sleeping = false));
        let platform = lab.fix(block(20.0, 1.0, 20.0).with(|it| it.density = 500.0), at(0.0, -0.5));
        let mut drive = Car::any(random).put(lab, Pose::IDENTITY, 0.0);
        drive.lab.run(1.0);
        drive.lab.edit(platform, |it| it.kind = BodyKind::Dynamic);
        let start = drive.lab.time();
        drive.lab.run(1.0);
        let mass = drive.lab.mass(platform) + drive.lab.mass(drive.car);
        assert_near!(drive.lab.momenta().0.y / mass, -G * (drive.lab.time() - start) as f32, 0.05);
    });
}
