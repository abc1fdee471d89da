//! Water and wind, with numbers drawn at random.

use std::f32::consts::{PI, TAU};

use torsa::fluid::{Fluid, Waves};

use crate::lab::*;
use crate::laws::{Random, draw};

in_both! {
    body_floats_with_its_density_under_and_sleeps,
    box_floats_at_its_draught,
    plank_floats_flat,
    raft_bears_a_load_and_sleeps_with_it,
    tethered_float_pulls_with_its_lift,
    submerged_volume_agrees_with_counting_points,
    two_waters_side_by_side_lift_as_one,
    stone_sinks_at_its_terminal_speed,
    bullet_goes_as_far_as_quadratic_drag_lets_it,
    field_pulls_a_light_body_in_water_by_its_own_mass,
    river_carries_a_float,
    float_rides_long_waves_and_a_tide_wakes_it,
    wind_pushes_the_area_shown,
    sleeping_float_follows_edits_of_its_water,
    bad_fluids_are_refused_or_reported,
}

fn sea<D: Dimension>(random: &mut Random) -> Lab<D> {
    let mut lab = Lab::at_rate(random.pick(&[30.0, 50.0, 64.0, 120.0]));
    lab.add_fluid(Fluid::water(D::Vector::splat(f32::INFINITY))).unwrap();
    lab
}

pub fn any_shape<D: Dimension>(random: &mut Random, size: f32) -> Shape<D> {
    let extents = D::Vector::from_fn(|_| size * random.uniform(0.4, 1.0));
    match random.count(0, 1 + D::AXES) {
        0 => Shape::ball(0.5 * size),
        1 => Shape::cuboid(extents),
        2 => Shape::capsule(0.3 * extents.at(0), extents.at(1)),
        3 => {
            let points: Vec<_> = (0..12).map(|_| D::Vector::from_fn(|_| size * random.uniform(-0.5, 0.5))).collect();
            Shape::convex_hull(&points).unwrap()
        }
        _ => Shape::from_data(&ShapeData::Cylinder { radius: 0.5 * extents.at(0), height: extents.at(1) }).unwrap(),
    }
}

fn dense<D: Dimension>(collider: ColliderOptions<D>, density: f32) -> ColliderOptions<D> {
    collider.with(|it| it.density = density)
}

fn body_floats_with_its_density_under_and_sleeps<D: Dimension>() {
    draw("floats", |random| {
        let mut lab = sea::<D>(random);
        let (size, density) = (random.scale(0.1, 5.0), random.scale(1.0, 900.0));
        let shape = any_shape::<D>(random, size);
        let pose = Pose::new(v::<D>(0.0, size * random.uniform(-2.0, 3.0), 0.0), random.rotation::<D>());
        let body = lab.add(dense(ColliderOptions::new(shape.clone()), density), pose);
        lab.run(60.0);
        assert!(!lab.is_awake(body), "{size} m of {density}: {:?} {shape:?}", lab.get(body).velocity());
        let fraction = lab.get(body).submerged_volume() / shape.mass_properties(1.0).mass;
        assert_near!(fraction, density / 1000.0, 1e-5 * density, size, shape);
    });
}

fn box_floats_at_its_draught<D: Dimension>() {
    draw("draught", |random| {
        let mut lab = sea::<D>(random);
        let height = random.scale(0.05, 3.0);
        let body = lab.add(dense(block(2.0 * height, height, 3.0 * height), 600.0), at(0.0, random.uniform(0.0, 3.0)));
        lab.run(20.0);
        assert_near!(0.5 - lab.position(body).at(1) / height, 0.6, 0.006, height);
        assert!(!lab.is_awake(body));
    });
}

fn plank_floats_flat<D: Dimension>() {
    draw("plank", |random| {
        let mut lab = sea::<D>(random);
        let length = random.scale(0.5, 6.0);
        let plank = dense(block(length, 0.04 * length, 0.2 * length), random.uniform(100.0, 850.0));
        let body = lab.add(plank, Pose::new(v::<D>(0.0, length, 0.0), random.rotation::<D>()));
        lab.run(40.0);
        assert_near!(lab.get(body).pose().rotation.rotate(D::Vector::axis(1)).at(1).abs(), 1.0, 1e-4, length);
        assert!(!lab.is_awake(body));
    });
}

fn raft_bears_a_load_and_sleeps_with_it<D: Dimension>() {
    draw("raft", |random| {
        let mut lab = sea::<D>(random);
        let (size, density) = (random.scale(1.0, 5.0), random.scale(20.0, 500.0));
        let raft = lab.add(dense(block(size, 0.2 * size, size), density), at(0.0, 0.1 * size));
        lab.run(15.0);
        let capacity = lab.mass(raft) * (1000.0 / density - 1.0);
        let load = lab.add(block(0.4 * size, 0.1 * size, 0.4 * size), at(0.0, lab.position(raft).at(1) + 0.16 * size));
        lab.weigh(load, capacity * random.uniform(0.1, 0.5));
        lab.run(25.0);
        let expected = (lab.mass(raft) + lab.mass(load)) / 1000.0;
        assert_near!(lab.get(raft).submerged_volume(), expected, 0.01 * expected, size, density);
        assert!(!lab.is_awake(raft) && !lab.is_awake(load), "{size} m of {density}");
    });
}

fn tethered_float_pulls_with_its_lift<D: Dimension>() {
    draw("tether", |random| {
        let mut lab = sea::<D>(random);
        let (size, density) = (random.scale(0.2, 2.0), random.scale(1.0, 800.0));
        let float = lab.add(dense(ColliderOptions::new(any_shape(random, size)), density), at(0.0, -5.0));
        let frames = [at(0.0, -8.0), Pose::at(lab.get(float).inverse_mass().center)];
        let rope =
            lab.add_joint(None, float, JointOptions::new(JointKind::Distance(JointAxis::limited(0.0, 3.0)), frames), 0);
        lab.run(40.0);
        let lift = lab.mass(float) * G * (1000.0 / density - 1.0);
        assert_near!(lab.joint(rope.unwrap()).unwrap().force().at(1), -lift, 0.01 * lift, size, density);
    });
}

fn submerged_volume_agrees_with_counting_points<D: Dimension>() {
    draw("volume", |random| {
        let mut lab = Lab::<D>::weightless();
        let shape = any_shape::<D>(random, 1.0);
        let pose = Pose::new(D::Vector::from_fn(|_| random.uniform(-0.3, 0.3)), random.rotation::<D>());
        let body = lab.add(ColliderOptions::new(shape.clone()), pose);
        // A ball's fraction near a wall is not exact.
        let is_ball = matches!(shape.to_data(), Ok(ShapeData::Ball(_)));
        let size = D::Vector::from_fn(|axis| if is_ball && axis != 1 { 9.0 } else { random.uniform(0.5, 1.5) });
        let water = Fluid::water(size).with(|it| it.pose.rotation = random.rotation::<D>());
        lab.add_fluid(water.clone()).unwrap();
        lab.run(DT);
        const POINTS: u32 = 100_000;
        let bounds = shape.bounds(&pose);
        let is_wet = |_: &u32| {
            let point = D::Vector::from_fn(|axis| random.uniform(bounds.min.at(axis), bounds.max.at(axis)));
            let own = water.pose.inverse_transform_point(point) + D::Vector::axis(1) * (0.5 * size.at(1));
            (0..D::AXES).all(|axis| own.at(axis).abs() < 0.5 * size.at(axis))
                && !lab.queries().overlap_point(point, &|_| true).is_empty()
        };
        let fraction = (0..POINTS).filter(is_wet).count() as f32 / POINTS as f32;
        let expected = fraction * (bounds.max - bounds.min).components().product::<f32>();
        assert_near!(lab.get(body).submerged_volume(), expected, 0.02 * shape.mass_properties(1.0).mass, shape);
    });
}

fn two_waters_side_by_side_lift_as_one<D: Dimension>() {
    draw("seam", |random| {
        let mut lab = Lab::<D>::default();
        for x in [-10.0, 10.0] {
            lab.add_fluid(Fluid::water(v::<D>(20.0, 10.0, 20.0)).with(|it| it.pose = at(x, 0.0))).unwrap();
        }
        let body =
            lab.add(dense(ColliderOptions::new(any_shape(random, 1.0)), 500.0), at(random.uniform(-0.2, 0.2), 0.0));
        lab.run(30.0);
        assert_near!(lab.get(body).submerged_volume() * 1000.0, lab.mass(body), 0.01 * lab.mass(body));
    });
}

/// Under v′ = -c v² it goes ln(1 + c v t) / c.
fn bullet_goes_as_far_as_quadratic_drag_lets_it<D: Dimension>() {
    draw("bullet in water", |random| {
        let mut lab = Lab::<D>::at_any_rate(random).without_gravity();
        let water = Fluid::water(D::Vector::splat(f32::INFINITY)).with(|it| it.linear_drag = 0.0);
        lab.add_fluid(water.clone()).unwrap();
        let (radius, speed) = (random.scale(0.01, 0.05), random.scale(100.0, 300.0));
        let bullet = lab.throw(dense(ball(radius), random.scale(600.0, 2000.0)), at(0.0, -5.0), speed, 0.0);
        let area = if D::AXES == 2 { 2.0 * radius } else { PI * radius * radius };
        lab.run(1.0);
        let drag = 0.5 * water.density * area / lab.mass(bullet);
        let expected = libm::log1pf(drag * speed * lab.time() as f32) / drag;
        assert_near!(lab.position(bullet).at(0), expected, 0.05 * expected);
    });
}

fn stone_sinks_at_its_terminal_speed<D: Dimension>() {
    draw("stone", |random| {
        let mut lab = sea::<D>(random);
        let (radius, density) = (random.scale(0.02, 1.0), random.uniform(1500.0, 8000.0));
        let stone = lab.add(dense(ball(radius), density), at(0.0, -5.0));
        lab.run(15.0);
        let volume = lab.mass(stone) / density;
        let area = if D::AXES == 2 { 2.0 * radius } else { PI * radius * radius };
        let speed = -lab.get(stone).velocity().at(1);
        let weight = (density - 1000.0) * volume * G;
        assert_near!(1000.0 * (0.5 * area * speed * speed + 0.5 * volume * speed), weight, 0.01 * weight);
    });
}

fn river_carries_a_float<D: Dimension>() {
    draw("river", |random| {
        let mut lab = Lab::<D>::default();
        let flow = v::<D>(random.uniform(-5.0, 5.0), 0.0, random.uniform(-5.0, 5.0));
        lab.add_fluid(Fluid::water(D::Vector::splat(1000.0)).with(|it| it.flow = flow)).unwrap();
        let body =
            lab.add(dense(ColliderOptions::new(any_shape(random, 1.0)), random.scale(10.0, 800.0)), at(0.0, 0.0));
        lab.run(30.0);
        assert_near!(lab.get(body).velocity(), flow, 0.02);
    });
}

fn float_rides_long_waves_and_a_tide_wakes_it<D: Dimension>() {
    draw("waves", |random| {
        let mut lab = Lab::<D>::default();
        let (height, period) = (random.uniform(0.3, 1.0), random.uniform(6.0, 10.0));
        let phase = move |x: f32, time: f64| TAU * (x / 60.0 - time as f32 / period);
        let tide = |time: f64| (time as f32 / 2.0 - 4.0).min(0.0);
        let waves = Waves::new(move |point: D::Vector, time| tide(time) + height * phase(point.at(0), time).sin());
        let floor = lab.fix(block(10.0, 1.0, 10.0), at(0.0, -2.0));
        let raft = lab.add(dense(block(2.0, 0.4, 2.0), 500.0), at(0.0, -1.3));
        lab.add_fluid(Fluid::water(D::Vector::splat(1000.0)).with(|it| it.waves = Some(waves))).unwrap();
        lab.run(1.5);
        assert!(!lab.is_awake(raft));
        lab.run(12.0);
        lab.remove_body(floor);
        lab.watch(10.0, |lab| {
            let (sin, cos) = phase(lab.position(raft).at(0), lab.time()).sin_cos();
            assert_near!(lab.position(raft).at(1), height * sin, 0.05);
            assert_near!(lab.angle(raft), height * TAU / 60.0 * cos, 0.03);
        });
    });
}

/// By casting rays along x.
pub fn area_shown<D: Dimension>(lab: &mut Lab<D>, body: BodyId) -> f32 {
    lab.refresh_queries();
    let (center, count) = (lab.position(body), if D::AXES == 2 { 4000usize } else { 300 });
    let offset = |index: usize| 3.0 * ((index % count) as f32 + 0.5) / count as f32 - 1.5;
    let hits = (0..count.pow(D::AXES as u32 - 1)).filter(|&index| {
        let origin = center + v::<D>(-2.0, offset(index), offset(index / count));
        lab.queries().cast_ray(origin, D::Vector::axis(0), 4.0, &|collider| collider.body() == body).is_some()
    });
    hits.count() as f32 * (3.0 / count as f32).powi(D::AXES as i32 - 1)
}

fn wind_pushes_the_area_shown<D: Dimension>() {
    draw("wind", |random| {
        let mut lab = Lab::<D>::weightless();
        let body = lab.add_body(BodyKind::Dynamic, Pose::new(D::Vector::ZERO, random.rotation::<D>()), 0).unwrap();
        if random.chance(0.7) {
            lab.add_collider(body, dense(ColliderOptions::new(any_shape(random, 1.5)), 500.0), 0).unwrap();
        } else {
            // The faces between them show nothing.
            for x in [-0.5, 0.0, 0.5] {
                lab.add_collider(body, dense(cube(0.5), 500.0).with(|it| it.pose = at(x, 0.0)), 0).unwrap();
            }
        }
        let (area, speed) = (area_shown(&mut lab, body), random.uniform(2.0, 30.0));
        lab.add_fluid(Fluid::wind(v::<D>(speed, 0.0, 0.0))).unwrap();
        lab.run(DT);
        let expected = 0.5 * 1.2 * area * speed * speed;
        assert_near!(lab.get(body).momentum().at(0) / DT, expected, 0.04 * expected);
    });
}

fn sleeping_float_follows_edits_of_its_water<D: Dimension>() {
    let mut lab = Lab::<D>::default();
    let water = Fluid::water(D::Vector::splat(50.0));
    let id = lab.add_fluid(water.clone()).unwrap();
    let body = lab.add(dense(block(2.0, 0.5, 2.0), 500.0), at(0.0, 0.0));
    let mass = lab.mass(body);
    lab.run(2.0);
    assert!(!lab.is_awake(body));
    lab.set_fluid(id, water.with(|it| it.pose = at(0.0, 1.0))).unwrap();
    lab.run(15.0);
    assert_near!(lab.position(body).at(1), 1.0, 0.003);
    assert!(!lab.is_awake(body) && lab.remove_fluid(id));
    lab.run(1.0);
    assert_near!(lab.get(body).velocity().at(1), -G, 1e-3);
    assert_eq!((lab.get(body).submerged_volume(), lab.mass(body)), (0.0, mass));
}

fn bad_fluids_are_refused_or_reported<D: Dimension>() {
    let mut lab = Lab::<D>::default();
    let water = Fluid::<D>::water(D::Vector::splat(10.0));
    assert_eq!(lab.add_fluid(Fluid::water(D::Vector::ZERO)).unwrap_err().field, "fluid size");
    assert_eq!(lab.add_fluid(water.clone().with(|it| it.density = -1.0)).unwrap_err().field, "fluid density");
    let body = lab.add(cube(1.0), at(0.0, 0.0));
    lab.add_fluid(water.with(|it| it.waves = Some(Waves::new(|_, _| f32::NAN)))).unwrap();
    lab.run(DT);
    assert!(matches!(lab.events[..], [Event::Runaway { body: id, .. }] if id == body));
}

fn field_pulls_a_light_body_in_water_by_its_own_mass<D: Dimension>() {
    let mut lab = Lab::<D>::weightless();
    lab.add_fluid(Fluid::water(D::Vector::splat(100.0)).with(|it| it.drag = 0.0)).unwrap();
    lab.add_field(ForceField::Gravity(v::<D>(G, 0.0, 0.0)), None).unwrap();
    let body = lab.add(cube(1.0), at(0.0, -10.0));
    lab.run(15.0);
    assert_near!(lab.get(body).velocity().at(0), G / (0.5 * 1000.0), 1e-4);
}
