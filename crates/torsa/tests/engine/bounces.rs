//! Restitution, and fast bodies.

use crate::lab::*;

in_both! {
    rebound_height_follows_the_coefficient,
    elastic_ball_bounces_for_ever,
    flat_drop_comes_back_flat,
    glancing_impact_keeps_energy_and_momenta,
    impact_passes_along_a_row_of_balls,
    bouncing_comes_to_an_end,
    crate_sleeps_while_a_ball_rattles_elsewhere,
    pile_of_bouncy_balls_keeps_its_bulk,
    thin_wall_stops_any_shape_at_any_speed,
    body_that_is_struck_towards_a_wall_stays_before_it,
    spinning_rod_does_not_pass_a_post,
    bullet_is_stopped_by_a_loose_plate_and_by_another_bullet,
    near_miss_is_no_hit,
}

fn rebound_height_follows_the_coefficient<D: Dimension>() {
    for (height, e) in (0..12).map(|i| (0.7 + 0.41 * i as f32, 0.3 + 0.06 * i as f32)) {
        let mut lab = Lab::<D>::default();
        lab.floor(0.6, e);
        let body = lab.add(ball(0.25), at(0.0, height + 0.25));
        lab.run((2.0 * height / G).sqrt() * (1.0 + e));
        assert_near!((lab.energy() / (lab.mass(body) * G) - 0.25) / (e * e * height), 1.0, 2e-3, height, e);
        assert_near!(lab.starts()[0].approach_speed, (2.0 * G * height).sqrt(), 1e-2);
    }
}

fn elastic_ball_bounces_for_ever<D: Dimension>() {
    for (height, radius) in [(5.0, 0.25), (0.3, 0.02), (11.0, 1.0)] {
        let mut lab = Lab::<D>::default();
        lab.floor(0.6, 1.0);
        lab.add(ball(radius), at(0.0, height + radius));
        let energy = lab.energy();
        lab.run(60.0);
        assert_near!(lab.energy() / energy, 1.0, 1e-3, height);
    }
}

fn flat_drop_comes_back_flat<D: Dimension>() {
    let lying = ColliderOptions::new(Shape::capsule(0.2, 1.0))
        .with(|it| it.pose = turned(0.0, 0.0, std::f32::consts::FRAC_PI_2));
    for (collider, is_tiled) in [cube::<D>(1.0), block(2.0, 0.2, 0.7), block(0.3, 1.5, 0.3), lying]
        .into_iter()
        .flat_map(|it| [(it.clone(), false), (it, true)])
    {
        let mut lab = Lab::<D>::default();
        if is_tiled {
            [-2.0, 2.0].into_iter().for_each(|x| _ = lab.fix(block(4.0, 1.0, 4.0), at(x, -0.5)));
        } else {
            lab.floor(0.6, 0.0);
        }
        let body = lab.add(surfaced(collider.clone(), 0.5, 1.0), at(0.05, 3.0));
        let energy = lab.energy();
        lab.run(1.2);
        assert_near!(lab.get(body).angular_velocity(), D::Angular::ZERO, 1e-2, collider, is_tiled);
        assert_near!(lab.energy() / energy, 1.0, 1e-3, collider, is_tiled);
    }
}

fn glancing_impact_keeps_energy_and_momenta<D: Dimension>() {
    for i in 0..24 {
        let (offset, speed, tilt) = (1.3 - 0.11 * i as f32, 2.0 + 0.9 * i as f32, 0.37 * i as f32);
        let mut lab = Lab::<D>::weightless();
        lab.throw(surfaced(cube(1.0), 0.0, 1.0), turned(-3.0, offset, tilt), speed, 0.0);
        let bar = lab.add(surfaced(block(0.5, 3.0, 1.0), 0.0, 1.0).with(|it| it.density = 2.0), Pose::IDENTITY);
        let (energy, (linear, angular)) = (lab.energy(), lab.momenta());
        lab.run(2.0);
        assert!(lab.get(bar).velocity().length() > 0.1);
        assert_near!(lab.energy() / energy, 1.0, 2e-3, i);
        assert_near!(lab.momenta().0, linear, 1e-4 * speed, i);
        assert_near!(lab.momenta().1, angular, 2e-3 * speed, i);
    }
}

fn impact_passes_along_a_row_of_balls<D: Dimension>() {
    for (count, speed, gap) in [(4, 3.0, 0.0), (4, 0.5, 0.001), (9, 5.0, 0.003), (5, 12.0, 0.03), (12, 7.0, 0.1)] {
        let mut lab = Lab::<D>::weightless();
        let mut row = vec![lab.throw(surfaced(ball(0.5), 0.0, 1.0), at(-1.7, 0.0), speed, 0.0)];
        row.extend((0..count).map(|i| lab.add(surfaced(ball(0.5), 0.0, 1.0), at(i as f32 * (1.0 + gap), 0.0))));
        lab.run(3.0);
        for (i, &body) in row.iter().enumerate() {
            assert_near!(
                lab.get(body).velocity().at(0),
                if i == count { speed } else { 0.0 },
                1e-3 * speed,
                count,
                gap,
                i
            );
        }
    }
}

fn bouncing_comes_to_an_end<D: Dimension>() {
    let mut lab = Lab::<D>::default();
    lab.floor(0.6, 0.7);
    let bodies = [lab.add(ball(0.3), at(0.0, 2.0)), lab.add(cube(0.6), turned(5.0, 2.0, 0.3))];
    lab.run(12.0);
    for body in bodies {
        assert!(!lab.is_awake(body));
        assert_near!(lab.position(body).at(1), 0.3, 1e-3);
    }
}

fn thin_wall_stops_any_shape_at_any_speed<D: Dimension>() {
    let sheet =
        ColliderOptions::new(soup::<D>(10, 1.0)).with(|it| it.pose = turned(0.0, -5.0, std::f32::consts::FRAC_PI_2));
    for (wall, shot) in [block(0.02, 10.0, 10.0), sheet]
        .iter()
        .flat_map(|wall| [ball(0.05), cube(0.1), block(0.4, 0.04, 0.04)].map(|shot| (wall, shot)))
    {
        for (speed, tilt) in [(20.0, 0.3), (137.0, 0.0), (300.0, 0.8), (1500.0, 2.0)] {
            let mut lab = Lab::<D>::weightless();
            lab.fix(wall.clone(), Pose::IDENTITY);
            let body = lab.throw(shot.clone(), turned(-10.0, 0.3, tilt), speed, 0.0);
            let mut before = lab.position(body);
            lab.watch(1.0, |lab| {
                // A shot that glances off may leave by the side.
                let (from, to) = (std::mem::replace(&mut before, lab.position(body)), before);
                let crossing = from + (to - from) * (from.at(0) / (from.at(0) - to.at(0)));
                assert!(from.at(0) * to.at(0) > 0.0 || crossing.length() > 1.9, "{speed} {shot:?}");
            });
            assert!(!lab.starts().is_empty());
        }
    }
}

fn body_that_is_struck_towards_a_wall_stays_before_it<D: Dimension>() {
    for restitution in [0.0, 1.0] {
        let mut lab = Lab::<D>::weightless();
        lab.fix(block(0.02, 10.0, 10.0), Pose::IDENTITY);
        let pea = lab.add(surfaced(ball(0.05), 0.0, restitution), at(-0.5, 0.0));
        lab.throw(ball(0.1), at(-5.0, 0.0), 100.0, 0.0);
        lab.watch(0.5, |lab| assert!(lab.position(pea).at(0) < 0.0));
    }
}

fn spinning_rod_does_not_pass_a_post<D: Dimension>() {
    let mut lab = Lab::<D>::weightless();
    lab.fix(block(0.04, 0.04, 2.0), at(1.3, 1.3));
    let rod = lab.add(block(4.0, 0.04, 0.04), Pose::IDENTITY);
    lab.edit(rod, |it| it.locks = Locks::new([true; 3], [true, true, false]));
    lab.set_velocity(rod, D::Vector::ZERO, about_z::<D>(45.0)).unwrap();
    lab.watch(0.5, |lab| assert!(lab.angle(rod) < std::f32::consts::FRAC_PI_4));
    assert!(lab.spin(rod).abs() < 1.0);
}

fn bullet_is_stopped_by_a_loose_plate_and_by_another_bullet<D: Dimension>() {
    for (target, its_speed) in [(block::<D>(0.05, 2.0, 2.0), 0.0), (ball(0.05), -171.0)] {
        let mut lab = Lab::<D>::weightless();
        let bodies =
            [lab.throw(ball(0.05), at(-10.0, 0.0), 300.0, 0.0), lab.throw(target, Pose::IDENTITY, its_speed, 0.0)];
        bodies.into_iter().for_each(|body| lab.edit(body, |it| it.bullet = true));
        let common = lab.momenta().0 * (1.0 / (lab.mass(bodies[0]) + lab.mass(bodies[1])));
        lab.run(0.5);
        bodies.into_iter().for_each(|body| assert_near!(lab.get(body).velocity(), common, 1e-2 * common.length()));
    }
}

fn near_miss_is_no_hit<D: Dimension>() {
    for (radius, clearance, speed) in
        [(0.25, 0.05, 100.0), (0.0135, 0.002, 3.0), (0.0135, 0.002, 0.4), (0.5, 0.002, 9.0)]
    {
        for (mover, tilt) in
            [(ball::<D>(radius), 0.0), (ball(radius), std::f32::consts::FRAC_PI_4), (cube(2.0 * radius), 0.0)]
        {
            let mut lab = Lab::<D>::weightless();
            lab.fix(cube(1.0), turned(0.0, -0.5 * (tilt.cos() + tilt.sin()), tilt));
            let body = lab.throw(mover, at(-1.03 - radius, radius + clearance), speed, 0.0);
            lab.run(3.0 / speed + 0.1);
            assert_eq!(lab.get(body).velocity(), v::<D>(speed, 0.0, 0.0), "{radius} {speed} {tilt}");
            assert!(lab.events.is_empty());
        }
    }
}

/// The ball is never far from a wall, so some island always expects an impact.
fn crate_sleeps_while_a_ball_rattles_elsewhere<D: Dimension>() {
    let mut lab = Lab::<D>::default();
    lab.floor(0.0, 0.0);
    let resting = lab.add(cube(1.0), at(-10.0, 0.5));
    for x in [-0.76, 0.76] {
        lab.fix(surfaced(cube(1.0), 0.0, 1.0), at(x, 0.5));
    }
    let rattling = lab.throw(surfaced(ball(0.25), 0.0, 1.0), at(0.0, 0.25), 3.0, 0.0);
    lab.run(1.0);
    assert!(lab.is_awake(rattling) && !lab.is_awake(resting));
}

/// However hard they land, balls cannot fill more of a tub than the densest packing does.
fn pile_of_bouncy_balls_keeps_its_bulk<D: Dimension>() {
    let (across, layers, radius, pitch) = (if D::AXES == 2 { 60 } else { 8 }, 25, 0.15, 0.4);
    let (count, width) = (layers * usize::pow(across, D::AXES as u32 - 1), pitch * across as f32);
    let mut lab = Lab::<D>::default();
    lab.floor(0.6, 0.6);
    for (axis, side) in [0, 2].into_iter().take(D::AXES - 1).flat_map(|axis| [(axis, -0.5), (axis, 0.5)]) {
        lab.fix(cube(40.0), Pose::at(D::Vector::axis(axis) * (side * (width + 40.0))));
    }
    let place = |index: usize| {
        let (layer, jitter) = (index % layers, 0.03 * libm::sinf(index as f32));
        let [x, z] =
            [index / layers % across, index / layers / across].map(|it| pitch * (it as f32 + 0.5) - 0.5 * width);
        Pose::at(v::<D>(x + jitter, 1.0 + pitch * layer as f32, z + 0.03 * libm::cosf(1.7 * index as f32)))
    };
    let balls: Vec<_> = (0..count).map(|index| lab.add(surfaced(ball(radius), 0.6, 0.6), place(index))).collect();
    let densest = if D::AXES == 2 { 0.9069 } else { 0.7405 };
    let least_height = lab.mass(balls[0]) * count as f32 / densest / width.powi(D::AXES as i32 - 1);
    lab.watch(2.0, |lab| {
        let height = 2.0 * balls.iter().map(|&id| lab.position(id).at(1)).sum::<f32>() / count as f32;
        assert!(height > least_height, "{height} m, under {least_height}");
    });
}
