//! Load, overlap and sleep.

use crate::lab::*;
use crate::laws::draw;

in_both! {
    crates_that_fall_together_land_on_each_other,
    dominant_crate_is_not_held_back_by_one_that_lands_under_it,
    field_on_one_box_of_a_stack_pushes_only_that,
    light_box_bears_a_heavy_one,
    tall_tower_stands,
    pyramid_stands_at_any_size_and_place,
    named_substeps_are_taken_exactly,
    overlap_is_undone_without_speed,
    buried_box_rises_without_a_jump,
    islands_sleep_and_wake_as_a_whole,
    drifter_and_slow_roller_never_sleep,
    sleeper_falls_when_its_support_shrinks_or_goes,
    sleeper_feels_new_gravity_and_forces,
    creeping_platform_keeps_its_rider,
}

fn light_box_bears_a_heavy_one<D: Dimension>() {
    for (ratio, size, shift) in [(1000.0, 1.0, 0.0), (1000.0, 0.4, 0.1), (100.0, 2.0, 0.2), (500.0, 1.0, 0.3)] {
        let mut lab = Lab::<D>::sleepless();
        lab.floor(0.6, 0.0);
        lab.add(cube(size), at(0.0, 0.5 * size));
        let heavy = lab.add(cube(size).with(|it| it.density = ratio), at(shift * size, 1.5 * size));
        lab.run(10.0);
        assert_near!(lab.position(heavy), v::<D>(shift * size, 1.5 * size, 0.0), 1e-2 * size.max(1.0), ratio, size);
    }
}

fn tall_tower_stands<D: Dimension>() {
    for (count, size, lean) in [(30, 1.0, 0.02), (20, 0.3, 0.04), (12, 0.016, 0.02)] {
        let mut lab = Lab::<D>::sleepless();
        lab.floor(0.6, 0.0);
        let places = (0..count).map(|i| at(size * if i % 2 == 0 { lean } else { -lean }, size * (i as f32 + 0.5)));
        let (top, place) = places.map(|place| (lab.add(cube(size), place), place)).last().unwrap();
        lab.run(30.0);
        assert_near!(lab.position(top), place.position, 0.05 * size, count);
    }
}

fn pyramid<D: Dimension>(lab: &mut Lab<D>, base: usize, size: f32, x: f32) -> Vec<BodyId> {
    let places = (0..base)
        .flat_map(|row| (0..base - row).map(move |column| (column as f32 + 0.5 * row as f32, row as f32 + 0.5)));
    places.map(|(column, row)| lab.add(cube(size), at(x + column * size, row * size))).collect()
}

fn pyramid_stands_at_any_size_and_place<D: Dimension>() {
    for (size, x) in [(1.0, 0.0), (1.0, 50_000.0), (0.01, 0.0), (0.016, 3.0), (8.0, -20_000.0)] {
        let mut lab = Lab::<D>::sleepless();
        lab.fix(block(200.0, 2.0, 200.0), at(x, -1.0));
        let places: Vec<_> = pyramid(&mut lab, 8, size, x).into_iter().map(|body| (body, lab.position(body))).collect();
        lab.run(10.0);
        places.into_iter().for_each(|(body, place)| assert_near!(lab.position(body), place, 0.02 * size, size, x));
    }
}

fn named_substeps_are_taken_exactly<D: Dimension>() {
    // n semi-implicit substeps of a steady acceleration cover (1 + 1 / n) a t² / 2.
    for count in [1, 3, 10] {
        let mut lab = Lab::<D>::default();
        lab.tune(|it| (it.substeps, it.gravity) = (Some(count), v::<D>(1.0, -G, 0.0)));
        lab.floor(0.0, 0.0);
        let body = lab.add(cube(1.0), at(0.0, 0.5));
        lab.run(DT);
        assert_near!(lab.position(body).at(0) / (0.5 * DT * DT), 1.0 + 1.0 / count as f32, 1e-3);
    }
}

fn overlap_is_undone_without_speed<D: Dimension>() {
    let shapes = [cube::<D>(1.0), ball(0.5), ColliderOptions::new(Shape::capsule(0.5, 1.0))];
    for (shape, (depth, shift, tilt)) in shapes
        .iter()
        .flat_map(|shape| [(0.6, 0.1, 0.0), (0.95, 0.0, 0.0), (0.3, 0.3, 0.5), (0.05, 0.2, 0.0)].map(|it| (shape, it)))
    {
        let mut lab = Lab::<D>::weightless();
        let bodies = [lab.add(cube(1.0), Pose::IDENTITY), lab.add(shape.clone(), turned(1.0 - depth, shift, tilt))];
        lab.run(3.0);
        assert!(lab.contacts().flat_map(|contact| contact.points()).all(|point| point.separation > -3e-3));
        assert!((lab.position(bodies[0]) - lab.position(bodies[1])).length() > 0.98);
        assert_near!(lab.get(bodies[0]).velocity(), lab.get(bodies[1]).velocity(), 1e-2, shape, depth);
    }
}

fn buried_box_rises_without_a_jump<D: Dimension>() {
    let mut lab = Lab::<D>::default();
    lab.floor(0.6, 0.0);
    let body = lab.add(cube(1.0), at(0.0, -0.2));
    lab.watch(2.0, |lab| assert!(lab.position(body).at(1) < 0.501 && lab.get(body).velocity().at(1) < 0.05));
    assert_near!(lab.position(body).at(1), 0.5, 1e-3);
}

fn islands_sleep_and_wake_as_a_whole<D: Dimension>() {
    let mut lab = Lab::<D>::default();
    lab.floor(0.6, 0.0);
    let (near, far) = (pyramid(&mut lab, 4, 1.0, 0.0), pyramid(&mut lab, 4, 1.0, 20.0));
    lab.watch(3.0, |lab| assert!(near.iter().all(|&body| lab.is_awake(body) == lab.is_awake(near[0]))));
    assert_eq!(lab.active_bodies().count(), 0);
    lab.apply_impulse(near[9], v::<D>(0.1, 0.0, 0.0), D::Angular::ZERO).unwrap();
    lab.run(DT);
    assert!(near.iter().all(|&body| lab.is_awake(body)) && !far.iter().any(|&body| lab.is_awake(body)));
}

fn drifter_and_slow_roller_never_sleep<D: Dimension>() {
    let mut lab = Lab::<D>::weightless();
    let drifter = lab.throw(ball(0.5), Pose::IDENTITY, 0.01, 0.0);
    lab.run(20.0);
    assert_near!(lab.position(drifter).at(0), 0.2, 1e-5);

    let mut lab = Lab::<D>::default();
    lab.floor(0.0, 0.0);
    let slider = lab.throw(ball(0.5), at(0.0, 0.5), 0.002, 0.0);
    lab.run(20.0);
    assert_near!(lab.position(slider).at(0), 0.04, 1e-4);
}

fn sleeper_falls_when_its_support_shrinks_or_goes<D: Dimension>() {
    let mut lab = Lab::<D>::default();
    lab.floor(0.6, 0.0);
    let (support, body) = (lab.fix(cube(2.0), at(0.0, 1.0)), lab.add(cube(1.0), at(0.0, 2.5)));
    let collider = lab.get(support).colliders()[0];
    let edits: [(&dyn Fn(&mut Lab<D>), f32); 3] = [
        (&|lab| lab.set_collider(collider, block(2.0, 1.0, 2.0)).unwrap(), 2.0),
        (&|lab| lab.set_pose(support, at(0.0, 0.5)).unwrap(), 1.5),
        (&|lab| assert!(lab.remove_body(support)), 0.5),
    ];
    lab.run(2.0);
    for (edit, height) in edits {
        assert!(!lab.is_awake(body));
        edit(&mut lab);
        lab.run(2.5);
        assert_near!(lab.position(body).at(1), height, 1e-3);
    }
}

fn sleeper_feels_new_gravity_and_forces<D: Dimension>() {
    let mut lab = Lab::<D>::weightless();
    let body = lab.add(ball(0.5), Pose::IDENTITY);
    lab.run(1.0);
    assert!(!lab.is_awake(body));
    let mut with_field = lab.clone();
    with_field.add_field(ForceField::Gravity(v::<D>(0.0, -G, 0.0)), None).unwrap();
    lab.tune(|it| it.gravity = v::<D>(0.0, -G, 0.0));
    for mut lab in [lab, with_field] {
        lab.run(1.0);
        assert_near!(lab.get(body).velocity().at(1), -G, 1e-4);
    }
}

fn creeping_platform_keeps_its_rider<D: Dimension>() {
    let mut lab = Lab::<D>::default();
    let (platform, rider) =
        (lab.spawn(BodyKind::Kinematic, block(4.0, 1.0, 4.0), at(0.0, -0.5)), lab.add(cube(1.0), at(0.0, 0.5)));
    lab.run(2.0);
    assert!(!lab.is_awake(rider));
    lab.set_velocity(platform, v::<D>(0.001, -0.001, 0.0), D::Angular::ZERO).unwrap();
    lab.run(30.0);
    assert_near!(lab.position(rider), v::<D>(0.03, 0.47, 0.0), 1e-3);
}

/// Friction carries the upper box along, so the two speed up as one.
fn field_on_one_box_of_a_stack_pushes_only_that<D: Dimension>() {
    for (upper_mass, acceleration) in [(0.3, 2.0), (1.0, 0.5), (4.0, 3.0)] {
        let mut lab = Lab::<D>::default();
        lab.floor(0.0, 0.0);
        let [lower, upper, aside] = [at(0.0, 0.5), at(0.0, 1.5), at(-5.0, 0.5)].map(|pose| lab.add(cube(1.0), pose));
        lab.weigh(upper, upper_mass);
        lab.add_field(ForceField::Gravity(v::<D>(acceleration, 0.0, 0.0)), Some(&[lower])).unwrap();
        lab.run(1.0);
        let velocity = v::<D>(acceleration / (1.0 + upper_mass), 0.0, 0.0);
        [lower, upper].into_iter().for_each(|id| assert_near!(lab.get(id).velocity(), velocity, 2e-3));
        assert_near!(lab.get(aside).velocity(), D::Vector::ZERO, 2e-3);
    }
}

/// None approaches the one below it until that has landed.
fn crates_that_fall_together_land_on_each_other<D: Dimension>() {
    draw("falling column", |random| {
        let mut lab = Lab::<D>::at_rate(random.pick(&[30.0, 60.0, 64.0, 120.0]));
        let (count, size) = (random.count(2, 6), random.uniform(0.1, 0.5));
        let mut heights = vec![random.uniform(1.0, 3.0)];
        (1..count).for_each(|above| heights.push(heights[above - 1] + size * (1.0 + random.zero_or(0.1, 1.5))));
        let speed = size / lab.dt() * random.uniform(2.0, 6.0);
        lab.floor(0.6, 0.0);
        let column: Vec<_> = heights.iter().map(|&y| lab.throw(cube(size), at(0.0, y), 0.0, -speed)).collect();
        lab.watch(heights[count - 1] / speed + count as f32 * lab.dt(), |lab| {
            let heights: Vec<_> = column.iter().map(|&id| lab.position(id).at(1) / size).collect();
            assert!(heights.is_sorted(), "{heights:?}");
        });
        assert!(column.iter().all(|&id| lab.get(id).velocity().length() < 0.25 * speed));
    });
}

fn dominant_crate_is_not_held_back_by_one_that_lands_under_it<D: Dimension>() {
    let mut lab = Lab::<D>::weightless();
    lab.floor(0.6, 0.0);
    let speed = 2.0 / lab.dt();
    let [_, upper] = [0.5, 2.3].map(|y| lab.throw(cube(0.4), at(0.0, y), 0.0, -speed));
    lab.edit(upper, |it| it.dominance = 1);
    lab.run(lab.dt());
    assert!((lab.position(upper).at(1) - 0.3).abs() < 1e-4);
}
