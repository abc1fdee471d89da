//! Dominance, speed limits, sleep thresholds, target poses, bumpers and impacts.

use crate::lab::*;
use crate::laws::draw;

in_both! {
    dominant_body_is_not_moved_by_a_lesser_one,
    speed_limit_holds_in_a_fall_and_after_an_impulse,
    body_sleeps_below_its_own_speed_but_not_in_a_fall,
    kinematic_body_reaches_its_target_carries_its_load_and_rests,
    bumper_gives_more_than_it_gets,
    rolling_ball_reports_the_wall_of_the_level_that_it_touches,
    impact_on_a_wall_that_was_moved_is_where_the_wall_is_now,
}

fn dominant_body_is_not_moved_by_a_lesser_one<D: Dimension>() {
    draw("dominance", |random| {
        let (mut lab, speed) = (Lab::<D>::at_any_rate(random).without_gravity(), random.scale(0.5, 10.0));
        let restitution = random.zero_or(0.3, 1.0);
        let sizes = [random.scale(0.2, 1.0), random.scale(0.2, 1.0)];
        let lord = lab.throw(surfaced(ball(sizes[0]), 0.0, restitution), at(0.0, 0.0), speed, 0.0);
        let serf = lab.add(ball(sizes[1]), at(sizes[0] + sizes[1] + 0.3 * speed, 0.0));
        lab.weigh(serf, random.scale(0.01, 1000.0));
        lab.edit(lord, |it| it.dominance = 1);
        lab.run(1.0);
        assert_near!(lab.get(lord).velocity(), v::<D>(speed, 0.0, 0.0), 1e-4 * speed);
        assert_near!(lab.get(serf).velocity().at(0), (1.0 + restitution) * speed, 0.03 * speed, restitution);
    });
}

fn speed_limit_holds_in_a_fall_and_after_an_impulse<D: Dimension>() {
    draw("speed limit", |random| {
        let (mut lab, limit) = (Lab::<D>::at_any_rate(random), random.scale(1.0, 10.0));
        let id = lab.spawn(BodyOptions::default().with(|it| it.max_speed = limit), ball(0.5), at(0.0, 0.0));
        lab.apply_impulse(id, v::<D>(1e3, 0.0, 0.0), D::Angular::ZERO).unwrap();
        lab.run(lab.dt());
        assert_near!(lab.position(id).at(0), limit * lab.dt(), 1e-5);
        lab.watch(3.0, |lab| assert_near!(lab.get(id).velocity().length(), limit, 1e-4));
    });
}

fn body_sleeps_below_its_own_speed_but_not_in_a_fall<D: Dimension>() {
    let mut lab = Lab::<D>::default();
    lab.floor(0.0, 0.0);
    let [usual, drowsy, fast, falling] = [(0.0, 0.5, 0.1), (5.0, 0.5, 0.1), (10.0, 0.5, 0.3), (-10.0, 50.0, 0.0)]
        .map(|(x, y, speed)| lab.throw(cube(1.0), at(x, y), speed, 0.0));
    [(drowsy, 0.2), (fast, 0.2), (falling, 100.0)]
        .into_iter()
        .for_each(|(id, speed)| lab.edit(id, |it| it.sleep_speed = Some(speed)));
    lab.run(1.0);
    assert_eq!([usual, drowsy, fast, falling].map(|id| lab.is_awake(id)), [true, false, true, true]);
}

fn kinematic_body_reaches_its_target_carries_its_load_and_rests<D: Dimension>() {
    draw("target", |random| {
        let mut lab = Lab::<D>::at_any_rate(random);
        let lopsided = block(6.0, 1.0, 6.0).with(|it| it.pose = at(0.5, -0.5));
        let platform = lab.spawn(BodyKind::Kinematic, lopsided, at(0.0, 0.0));
        let load = lab.add(cube(0.5), at(0.0, 0.25));
        let (end, tilt) = (random.vector(1.0), random.uniform(-0.1, 0.1));
        let (mut target, mut steps) = (Pose::IDENTITY, 0.0);
        lab.watch(6.0, |lab| {
            assert_near!(lab.position(platform), target.position, 1e-5);
            steps += 1.0;
            let fraction = 0.5 - 0.5 * (std::f32::consts::PI * (steps * lab.dt() / 3.0).min(1.0)).cos();
            target = Pose { position: v::<D>(end.x, end.y, end.z) * fraction, ..turned(0.0, 0.0, tilt * fraction) };
            let dt = lab.dt();
            lab.move_to(platform, target, dt).unwrap();
        });
        assert_near!(lab.angle(platform), tilt, 1e-5);
        assert_near!(lab.position(load), target.transform_point(v::<D>(0.0, 0.25, 0.0)), 0.01);
        assert!(!lab.is_awake(platform) && !lab.is_awake(load));
    });
}

fn bumper_gives_more_than_it_gets<D: Dimension>() {
    draw("bumper", |random| {
        let mut lab = Lab::<D>::at_any_rate(random).without_gravity();
        let (restitution, speed, radius) = (random.uniform(1.0, 3.0), random.scale(0.5, 30.0), random.scale(0.01, 0.5));
        lab.fix(surfaced(ball(random.scale(0.05, 1.0)), 0.0, restitution), at(0.0, 0.0));
        let id = lab.throw(ball(radius), at(-1.5 - 0.1 * speed, 0.0), speed, 0.0);
        lab.run(4.0);
        assert_near!(lab.get(id).velocity(), v::<D>(-restitution * speed, 0.0, 0.0), 0.01 * speed);
    });
}

fn rolling_ball_reports_the_wall_of_the_level_that_it_touches<D: Dimension>() {
    draw("impact", |random| {
        let mut lab = Lab::<D>::at_any_rate(random);
        let (speed, radius, restitution) = (random.scale(1.0, 10.0), random.scale(0.1, 0.5), random.zero_or(0.3, 0.9));
        let parts = [(at(0.0, -0.5), v::<D>(200.0, 1.0, 20.0)), (at(0.5, 1.0), v::<D>(1.0, 2.0, 20.0))];
        let level = Shape::compound(parts.map(|(pose, size)| (pose, Shape::cuboid(size))));
        lab.fix(surfaced(ColliderOptions::new(level), 0.0, 0.0), at(0.0, 0.0));
        let mass = random.scale(0.1, 100.0);
        let [loud, _] = [(0.0, 0.1), (5.0, 3.0)].map(|(side, fraction)| {
            let collider =
                surfaced(ball(radius), 0.0, restitution).with(|it| it.impact_threshold = Some(fraction * mass * speed));
            // In the plane the quiet one meets the wall's other side.
            let way = if side == 0.0 { 1.0 } else { -1.0 };
            let id = lab.throw(
                collider,
                at(0.5 - way * (0.5 + radius + random.uniform(0.3, 0.6) * speed), radius),
                way * speed,
                0.0,
            );
            lab.weigh(id, mass);
            id
        });
        lab.run(1.5);
        let impacts: Vec<_> =
            lab.events.iter().filter_map(|it| if let Event::Impact(it) = it { Some(*it) } else { None }).collect();
        let [impact] = impacts[..] else { panic!("{impacts:?}") };
        assert_eq!((impact.colliders[1], impact.parts[0]), (lab.get(loud).colliders()[0], ShapePart::Piece(1)));
        assert_near!(impact.impulse, (1.0 + restitution) * mass * speed, 0.02 * mass * speed);
        assert_near!(impact.normal, v::<D>(-1.0, 0.0, 0.0), 1e-3);
        assert_near!(impact.point, v::<D>(0.0, radius, 0.0), 0.01);
        assert_eq!(lab.starts().len(), 2);
    });
}

fn impact_on_a_wall_that_was_moved_is_where_the_wall_is_now<D: Dimension>() {
    draw("moved wall", |random| {
        let mut lab = Lab::<D>::at_any_rate(random).without_gravity();
        let (speed, radius) = (random.scale(2.0, 50.0), random.scale(0.1, 0.5));
        let wall = lab.fix(block(1.0, 4.0, 4.0), at(random.uniform(20.0, 50.0), 30.0));
        lab.world.set_pose(wall, at(0.5, 0.0)).unwrap();
        let loud = ball(radius).with(|it| it.impact_threshold = Some(0.0));
        lab.throw(loud, at(-radius - random.uniform(0.1, 0.2) * speed, 0.0), speed, 0.0);
        lab.run(0.3);
        let point = lab.events.iter().find_map(|it| if let Event::Impact(it) = it { Some(it.point) } else { None });
        assert_near!(point.unwrap(), v::<D>(0.0, 0.0, 0.0), 0.01);
    });
}
