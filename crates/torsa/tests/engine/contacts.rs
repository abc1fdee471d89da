//! Friction, filters and events.

use crate::lab::*;

in_both! {
    box_slides_or_sticks_on_a_slope,
    ball_rolls_down_a_slope,
    static_friction_holds_what_sliding_friction_would_not,
    combine_rules_decide_the_friction,
    rolling_resistance_stops_a_ball,
    conveyor_carries_a_box,
    resting_load_reads_its_weight,
    layers_decide_what_meets,
    sensor_sees_kinematic_and_fast_bodies_once,
    one_way_platform_lets_up_holds_and_drops,
    hook_rejects_and_alters_contacts,
}

/// Gravity is tilted instead of the floor, so that a body starts exactly at rest on it.
fn slope<D: Dimension>(degrees: f32) -> (Lab<D>, f32, f32) {
    let (sin, cos) = degrees.to_radians().sin_cos();
    (Lab::<D>::sleepless().with(|lab| lab.tune(|it| it.gravity = v::<D>(G * sin, -G * cos, 0.0))), G * sin, G * cos)
}

fn box_slides_or_sticks_on_a_slope<D: Dimension>() {
    for (degrees, friction) in [(30.0, 0.3), (10.0, 0.05), (50.0, 0.9), (30.0, 0.6), (40.0, 0.86), (5.0, 0.1)] {
        let (mut lab, along, into) = slope::<D>(degrees);
        lab.floor(friction, 0.0);
        let body = lab.add(surfaced(block(1.0, 0.5, 1.0), friction, 0.0), at(0.0, 0.25));
        lab.run(4.0);
        let exact = 8.0 * (along - friction * into).max(0.0);
        assert_near!(lab.position(body).at(0), exact, 1e-3 + 2e-3 * exact, degrees, friction);
    }
}

fn ball_rolls_down_a_slope<D: Dimension>() {
    for (degrees, radius) in [(15.0, 0.5), (5.0, 0.1), (30.0, 2.0)] {
        let (mut lab, along, _) = slope::<D>(degrees);
        lab.floor(0.8, 0.0);
        let body = lab.add(ball(radius), at(0.0, radius));
        lab.run(3.0);
        assert_near!(
            lab.position(body).at(0) / (4.5 * along),
            1.0 / if D::AXES == 2 { 1.5 } else { 1.4 },
            2e-3,
            radius
        );
    }
}

#[test]
fn cylinder_rolls_smoothly() {
    let (mut lab, along, _) = slope::<Dim3>(10.0);
    lab.floor(0.8, 0.0);
    let body = lab.add(
        ColliderOptions::new(Shape::cylinder(0.5, 1.0)),
        Pose::new(Vec3::Y * 0.5, Quat::from_rotation_x(std::f32::consts::FRAC_PI_2)),
    );
    lab.watch(4.0, |lab| assert_near!(lab.position(body).y, 0.5, 1e-3));
    assert_near!(lab.position(body), vec3(8.0 * along / 1.5, 0.5, 0.0), 0.02);
}

#[test]
fn friction_favours_no_axis() {
    for mass in [1.0, 1000.0] {
        let mut lab = Lab::<Dim3>::default();
        lab.floor(0.5, 0.0);
        let body = lab.add(surfaced(cube(1.0), 0.5, 0.0), at(0.0, 0.5));
        lab.weigh(body, mass);
        lab.edit(body, |it| it.locks = Locks::new([false; 3], [true; 3]));
        lab.set_velocity(body, vec3(3.0, 0.0, 4.0), Vec3::ZERO).unwrap();
        lab.watch(2.0, |lab| {
            assert!(lab.position(body).y <= 0.5001 && lab.position(body).dot(vec3(0.8, 0.0, -0.6)).abs() < 1e-4)
        });
        assert_near!(lab.position(body), vec3(1.529, 0.5, 2.039), 0.02);
    }
}

fn static_friction_holds_what_sliding_friction_would_not<D: Dimension>() {
    let (mut lab, ..) = slope::<D>(30.0);
    let rough = |collider| surfaced::<D>(collider, 0.3, 0.0).with(|it| it.material.coefficients.static_friction = 0.7);
    lab.fix(rough(block(200.0, 2.0, 200.0)), at(0.0, -1.0));
    let (still, moving) =
        (lab.add(rough(cube(1.0)), at(0.0, 0.5)), lab.throw(rough(cube(1.0)), at(3.0, 0.5), 1.0, 0.0));
    lab.run(2.0);
    assert_near!(lab.position(still).at(0), 0.0, 2e-3);
    assert_near!(lab.get(moving).velocity().at(0), 5.713, 0.057);
}

fn combine_rules_decide_the_friction<D: Dimension>() {
    use CombineRule::*;
    for (rule, friction) in
        [(None, 0.2), (Some(Average), 0.25), (Some(Min), 0.1), (Some(Multiply), 0.04), (Some(Max), 0.4)]
    {
        let mut lab = Lab::<D>::default();
        lab.floor(0.1, 0.0);
        let body = lab.throw(
            surfaced(cube(1.0), 0.4, 0.0).with(|it| it.material.friction_combine = rule),
            at(0.0, 0.5),
            5.0,
            0.0,
        );
        lab.run(1.0);
        assert_near!(lab.get(body).velocity().at(0), 5.0 - friction * G, 0.01, rule);
    }
}

fn rolling_resistance_stops_a_ball<D: Dimension>() {
    let mut lab = Lab::<D>::default();
    lab.floor(0.6, 0.0);
    let body = lab.add(ball(0.5).with(|it| it.material.coefficients.rolling_resistance = 0.1), at(0.0, 0.5));
    lab.set_velocity(body, v::<D>(2.0, 0.0, 0.0), about_z::<D>(-4.0)).unwrap();
    lab.run(5.0);
    let slowing = 0.1 * G / if D::AXES == 2 { 1.5 } else { 1.4 };
    assert_near!(lab.position(body).at(0), 2.0 / slowing, 0.02);
}

fn conveyor_carries_a_box<D: Dimension>() {
    let mut lab = Lab::<D>::default();
    lab.fix(block(50.0, 1.0, 4.0).with(|it| it.surface_velocity = v::<D>(2.0, 0.0, 0.0)), at(0.0, -0.5));
    let body = lab.add(cube(1.0), at(0.0, 0.5));
    lab.run(2.0);
    assert_near!(lab.get(body).velocity(), v::<D>(2.0, 0.0, 0.0), 1e-3);
}

fn resting_load_reads_its_weight<D: Dimension>() {
    let mut lab = Lab::<D>::sleepless();
    lab.floor(0.5, 0.0);
    let body = lab.add(cube(1.0).with(|it| it.density = 2.0), at(0.0, 1.5));
    lab.run(2.0);
    let contacts: Vec<_> = lab.contacts_of(lab.get(body).colliders()[0]).collect();
    assert_near!(contacts.iter().map(Contact::normal_force).sum::<f32>(), 19.62, 0.02);
    assert_near!(contacts[0].normal(), v::<D>(0.0, -1.0, 0.0), 1e-4);

    let [landing] = lab.starts()[..] else { panic!("{:?}", lab.events) };
    let speed = (2.0 * G).sqrt();
    assert_near!(landing.point, D::Vector::ZERO, 0.01);
    assert_near!(landing.approach_speed, speed, G * DT);
    assert_near!(landing.impulse, 2.0 * speed, 0.1 * speed);
}

fn layers_decide_what_meets<D: Dimension>() {
    for (member_of, collides_with, rests) in [(2, 1, true), (2, 2, false), (0, 1, false)] {
        let mut lab = Lab::<D>::default();
        lab.floor(0.5, 0.0);
        let body = lab.add(ball(0.5).with(|it| it.layers = Layers { member_of, collides_with }), at(0.0, 0.5));
        lab.run(1.0);
        assert_eq!(lab.position(body).at(1) > 0.49, rests);
    }
}

fn sensor_sees_kinematic_and_fast_bodies_once<D: Dimension>() {
    for (kind, speed) in [(BodyKind::Kinematic, 3.0), (BodyKind::Dynamic, 3.0), (BodyKind::Dynamic, 400.0)] {
        let mut lab = Lab::<D>::weightless();
        lab.fix(block(0.1, 2.0, 2.0).with(|it| it.sensor = true), Pose::IDENTITY);
        let body = lab.spawn(kind, ball(0.1), at(-2.0, 0.0));
        lab.set_velocity(body, v::<D>(speed, 0.0, 0.0), D::Angular::ZERO).unwrap();
        lab.run(2.0);
        assert!(
            matches!(lab.events[..], [Event::Started(Touch { is_sensor: true, .. }), Event::Ended(_)]),
            "{:?}",
            lab.events
        );
        assert_eq!(lab.get(body).velocity().at(0), speed);
    }
}

fn one_way_platform_lets_up_holds_and_drops<D: Dimension>() {
    for collider in [cube::<D>(0.5), ball(0.25)] {
        let mut lab = Lab::<D>::default();
        lab.fix(block(4.0, 0.2, 4.0).with(|it| it.one_way = Some(v::<D>(0.0, 1.0, 0.0))), at(0.0, 1.9));
        let body = lab.throw(collider, Pose::IDENTITY, 0.0, 8.0);
        lab.run(3.0);
        assert_near!(lab.position(body).at(1), 2.25, 2e-3);
        lab.edit(body, |it| it.drops_through = true);
        lab.run(DT);
        lab.edit(body, |it| it.drops_through = false);
        lab.run(1.0);
        assert!(lab.position(body).at(1) < 0.0);
    }
}

fn hook_rejects_and_alters_contacts<D: Dimension>() {
    let hooks: [(fn(&mut ContactEdit<D>), f32); 2] = [
        (|contact| contact.reject(), 20.0),
        (|contact| contact.set_coefficients(contact.coefficients().with(|it| it.restitution = 0.5)).unwrap(), -10.0),
    ];
    for (hook, expected) in hooks {
        let mut lab = Lab::<D>::weightless();
        lab.fix(cube(1.0), Pose::IDENTITY);
        let body = lab.throw(ball(0.2), at(-3.0, 0.0), 20.0, 0.0);
        for _ in 0..32 {
            lab.detect(DT, &SingleThread);
            lab.edit_contacts(hook);
            lab.integrate(&SingleThread);
            lab.resolve(&SingleThread);
            lab.damp(&SingleThread);
        }
        assert_near!(lab.get(body).velocity().at(0), expected, 1e-4);
    }
}
