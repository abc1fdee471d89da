//! Joints, against mechanics.

use std::f32::consts::{PI, TAU};

use crate::lab::*;

in_both! {
    pendulum_has_its_period_and_keeps_its_energy,
    bob_of_any_size_swings_with_its_period,
    spring_has_its_frequency_and_decay,
    motor_stalls_at_its_torque,
    hanging_weight_reads_as_the_reaction,
    limits_hold_at_any_mass_anywhere_on_the_circle,
    servo_goes_the_right_way_round,
    slider_and_weld_hold_their_axes,
    rope_is_slack_and_rod_is_not,
    heavy_end_does_not_stretch_a_chain,
    joint_breaks_above_its_threshold,
    joined_bodies_collide_only_if_asked,
    wheel_rides_on_its_spring,
    position_of_the_main_axis_can_be_read,
}

impl<D: Dimension> Lab<D> {
    /// At a point of the world, with the world's axes.
    fn join(&mut self, first: Option<BodyId>, second: BodyId, kind: JointKind<D>, x: f32, y: f32) -> JointId {
        let frames = [first, Some(second)].map(|body| {
            let pose = body.map_or(Pose::IDENTITY, |body| self.get(body).pose());
            Pose::new(pose.inverse_transform_point(v::<D>(x, y, 0.0)), pose.rotation.inverted())
        });
        self.add_joint(first, second, JointOptions::new(kind, frames), 0).unwrap()
    }

    fn gap(&self, joint: JointId) -> f32 {
        let [a, b] = self.joint_frames(joint).unwrap();
        (a.position - b.position).length()
    }

    /// The times at which `measure` rises through zero, and its peak after each.
    fn cycles(&mut self, seconds: f32, measure: impl Fn(&Self) -> f32) -> Vec<(f32, f32)> {
        let (mut cycles, mut last) = (Vec::<(f32, f32)>::new(), measure(self));
        self.watch(seconds, |lab| {
            let now = measure(lab);
            cycles.extend((last < 0.0 && now >= 0.0).then(|| (lab.time() as f32 - DT * now / (now - last), 0.0)));
            cycles.last_mut().into_iter().for_each(|cycle| cycle.1 = cycle.1.max(now));
            last = now;
        });
        cycles
    }
}

fn driven(axis: JointAxis, target: Option<f32>, speed: f32, max_force: f32) -> JointAxis {
    axis.with_motor(JointMotor::speed(speed, max_force).with(|motor| motor.target = target))
}

fn sprung(frequency: f32, damping_ratio: f32) -> JointAxis {
    JointAxis::FREE.with_spring(JointSpring::new(frequency, damping_ratio))
}

fn pendulum_has_its_period_and_keeps_its_energy<D: Dimension>() {
    let mut lab = Lab::<D>::sleepless();
    let rod = lab.add(block(0.1, 2.0, 0.1), turned(0.1f32.sin(), -0.1f32.cos(), 0.1));
    lab.join(None, rod, JointKind::Hinge(JointAxis::FREE), 0.0, 0.0);
    let cycles = lab.cycles(15.0, |lab| lab.angle(rod));
    let period = TAU * ((4.01 / 12.0 + 1.0) / G).sqrt() * (1.0 + 0.01 / 16.0);
    assert_near!((cycles[5].0 - cycles[0].0) / 5.0, period, 1e-3 * period);

    for (length, radius) in [(1.0, 0.1), (0.4, 0.05), (3.0, 0.5), (0.7, 0.3)] {
        let mut lab = Lab::<D>::sleepless();
        let bob = lab.add(ball(radius), at(length, 0.0));
        lab.join(None, bob, JointKind::PIN, 0.0, 0.0);
        lab.watch(60.0, |lab| assert_near!(lab.energy() / (lab.mass(bob) * G * length), 0.0, 1e-2, length, lab.time()));
    }
}

/// From bobs whose anchors one block holds, to those for which it would be ill-conditioned.
fn bob_of_any_size_swings_with_its_period<D: Dimension>() {
    for radius in [0.3, 0.03, 0.003, 0.001] {
        let mut lab = Lab::<D>::default();
        let bob = lab.add(ball(radius), at(2.0 * 0.1f32.sin(), -2.0 * 0.1f32.cos()));
        let joint = lab.join(None, bob, JointKind::PIN, 0.0, 0.0);
        let cycles = lab.cycles(10.0, |lab| lab.get(bob).pose().position.at(0));
        let gyration = if D::Vector::LEN == 2 { 0.5 } else { 0.4 } * radius * radius;
        let period = TAU * ((4.0 + gyration) / (9.81 * 2.0)).sqrt();
        assert_near!(cycles[1].0 - cycles[0].0, period, 0.01 * period, radius);
        assert!(lab.gap(joint) < 1e-3, "{radius}");
    }
}

fn spring_has_its_frequency_and_decay<D: Dimension>() {
    for (frequency, ratio, mass, is_hinge) in
        [(1.0, 0.0, 1.0, false), (2.0, 0.05, 300.0, false), (0.5, 0.1, 0.01, true)]
    {
        let mut lab = Lab::<D>::weightless();
        let body = lab.throw(cube(0.5), at(0.0, 1.0), 1.0, 0.0);
        lab.weigh(body, mass);
        match is_hinge {
            true => lab.join(None, body, JointKind::Hinge(sprung(frequency, ratio)), 0.0, 0.0),
            false => lab.join(None, body, JointKind::Slider(sprung(frequency, ratio)), 0.0, 1.0),
        };
        let cycles =
            lab.cycles(4.6 / frequency, |lab| if is_hinge { -lab.angle(body) } else { lab.position(body).at(0) });
        let damped = (1.0 - ratio * ratio).sqrt();
        assert_near!(3.0 / (cycles[3].0 - cycles[0].0), frequency * damped, 5e-3 * frequency);
        assert_near!((cycles[0].1 / cycles[3].1).ln() / 3.0, TAU * ratio / damped, 0.01, frequency);
    }
}

fn motor_stalls_at_its_torque<D: Dimension>() {
    // An arm of 1 kg, with its centre 1 m out, rises until its weight's torque is the motor's.
    let mut lab = Lab::<D>::default();
    let arm = lab.add(cube(1.0), at(0.0, -1.0));
    let joint = lab.join(None, arm, JointKind::Hinge(driven(JointAxis::FREE, None, 0.05, 0.5 * G)), 0.0, 0.0);
    lab.run(5.0);
    assert_near!(lab.spin(arm), 0.05, 1e-4);
    lab.run(25.0);
    assert_near!(lab.angle(arm), PI / 6.0, 0.02);
    assert_near!(lab.joint(joint).unwrap().torque(), about_z::<D>(0.5 * G), 1e-2);
}

fn hanging_weight_reads_as_the_reaction<D: Dimension>() {
    let mut lab = Lab::<D>::default();
    let body = lab.add(cube(1.0).with(|it| it.density = 3.0), at(2.0, 0.0));
    let joint = lab.join(None, body, JointKind::Fixed, 0.0, 0.0);
    lab.run(2.0);
    assert_near!(lab.joint(joint).unwrap().force(), v::<D>(0.0, 3.0 * G, 0.0), 0.02);
    assert_near!(lab.joint(joint).unwrap().torque(), about_z::<D>(6.0 * G), 0.05);
    assert_near!(lab.position(body), v::<D>(2.0, 0.0, 0.0), 1e-3);
}

fn limits_hold_at_any_mass_anywhere_on_the_circle<D: Dimension>() {
    for (mass, (start, min, max, rest)) in [0.01, 100.0]
        .into_iter()
        .flat_map(|mass| [(0.0, -0.5, 0.5, -0.5), (3.0, 2.5, 3.6, 3.6), (-3.0, -4.0, -2.8, -2.8)].map(|it| (mass, it)))
    {
        let mut lab = Lab::<D>::default();
        let arm = lab.add(block(2.0, 0.1, 0.1), turned(f32::cos(start), f32::sin(start), start));
        lab.weigh(arm, mass);
        lab.add_joint(
            None,
            arm,
            JointOptions::new(JointKind::Hinge(JointAxis::limited(min, max)), [Pose::IDENTITY, at(-1.0, 0.0)]),
            0,
        )
        .unwrap();
        lab.run(3.0);
        assert_near!(lab.position(arm), v::<D>(f32::cos(rest), f32::sin(rest), 0.0), 0.1f32.to_radians(), mass, start);
    }
}

fn servo_goes_the_right_way_round<D: Dimension>() {
    for (axis, way) in [(JointAxis::FREE, 1.0), (JointAxis::limited(-3.0, 3.0), -1.0)] {
        let mut lab = Lab::<D>::weightless();
        let body = lab.add(cube(1.0), turned(0.0, 0.0, 2.5));
        lab.add_joint(
            None,
            body,
            JointOptions::new(JointKind::Hinge(driven(axis, Some(-2.5), f32::INFINITY, 2.0)), [Pose::IDENTITY; 2]),
            0,
        )
        .unwrap();
        lab.watch(4.0, |lab| assert!(lab.spin(body) * way > -0.05));
        assert_near!(lab.angle(body), -2.5, 1e-3);
    }
}

fn slider_and_weld_hold_their_axes<D: Dimension>() {
    let mut lab = Lab::<D>::default();
    lab.tune(|it| it.gravity = v::<D>(2.0, -G, 1.0));
    let (carriage, load) = (lab.add(cube(0.5), Pose::IDENTITY), lab.add(cube(0.5), at(0.0, 1.0)));
    lab.join(None, carriage, JointKind::Slider(JointAxis::limited(-1.0, 3.0)), 0.0, 0.0);
    lab.join(Some(carriage), load, JointKind::Fixed, 0.0, 0.5);
    lab.run(1.0);
    assert_near!(lab.position(load), v::<D>(1.0, 1.0, 0.0), 0.01);
    lab.run(3.0);
    assert_near!(lab.position(load), v::<D>(3.0, 1.0, 0.0), 0.01);
}

fn rope_is_slack_and_rod_is_not<D: Dimension>() {
    for (min, height) in [(0.0, -2.0), (2.0, 2.0)] {
        let mut lab = Lab::<D>::default();
        let body = lab.add(ball(0.2), at(0.0, 2.0));
        lab.add_joint(
            None,
            body,
            JointOptions::new(JointKind::Distance(JointAxis::limited(min, 2.0)), [Pose::IDENTITY; 2]),
            0,
        )
        .unwrap();
        lab.run(3.0);
        assert_near!(lab.position(body).at(1), height, 1e-3);
    }
}

fn heavy_end_does_not_stretch_a_chain<D: Dimension>() {
    for (links, length, ratio) in [(20, 0.5, 1000.0), (8, 0.3, 1000.0), (35, 0.4, 200.0)] {
        let (mut lab, mut last) = (Lab::<D>::sleepless(), None);
        let link = |i| {
            let collider = block(length, 0.1, 0.1)
                .with(|it| (it.layers, it.density) = (Layers::NONE, if i + 1 == links { ratio } else { 1.0 }));
            let body = lab.add(collider, at(length * (i as f32 + 0.5), 0.0));
            lab.join(last.replace(body), body, JointKind::PIN, length * i as f32, 0.0)
        };
        let joints: Vec<_> = (0..links).map(link).collect();
        lab.watch(8.0, |lab| {
            joints.iter().for_each(|&joint| assert_near!(lab.gap(joint), 0.0, 1e-2, links, lab.time()))
        });
    }
}

fn joint_breaks_above_its_threshold<D: Dimension>() {
    for (strength, breaks) in [(0.9 * G, true), (1.2 * G, false)] {
        let mut lab = Lab::<D>::default();
        let body = lab.add(cube(1.0), Pose::IDENTITY);
        lab.add_joint(
            None,
            body,
            JointOptions::new(JointKind::PIN, [Pose::IDENTITY; 2]).with(|it| it.break_force = strength),
            7,
        )
        .unwrap();
        lab.run(1.0);
        assert_eq!(
            (matches!(lab.events[..], [Event::JointBroke { tag: 7, .. }]), lab.position(body).at(1) < -4.0),
            (breaks, breaks)
        );
    }
}

fn joined_bodies_collide_only_if_asked<D: Dimension>() {
    let mut lab = Lab::<D>::weightless();
    let (a, b) = (lab.fix(cube(1.0), Pose::IDENTITY), lab.add(cube(1.0), at(0.5, 0.0)));
    let joint = lab.join(Some(a), b, JointKind::Slider(JointAxis::FREE), 0.0, 0.0);
    lab.run(1.0);
    assert_eq!(lab.position(b).at(0), 0.5);
    lab.world
        .set_joint(joint, lab.joint(joint).unwrap().options().clone().with(|it| it.bodies_collide = true))
        .unwrap();
    lab.run(1.0);
    assert_near!(lab.position(b).at(0), 1.0, 3e-3);
}

fn position_of_the_main_axis_can_be_read<D: Dimension>() {
    let axis = JointAxis::FREE.with_motor(JointMotor::position(-2.5, 100.0));
    for kind in [JointKind::Hinge(axis), JointKind::Slider(axis)] {
        let mut lab = Lab::<D>::weightless();
        let body = lab.add(cube(1.0), turned(1.0, 2.0, 0.3));
        let joint = lab.join(None, body, kind, 0.0, 1.0);
        lab.run(4.0);
        assert_near!(lab.joint_position(joint).unwrap(), -2.5, 2e-3);
    }
}

fn wheel_rides_on_its_spring<D: Dimension>() {
    let mut lab = Lab::<D>::default();
    let wheel = lab.add(ball(0.5), Pose::IDENTITY);
    let axes =
        [sprung(2.0, 1.0), driven(JointAxis::FREE, None, 20.0, 10.0), driven(JointAxis::FREE, Some(0.5), 2.0, 10.0)];
    lab.join(None, wheel, JointKind::Wheel(Box::new(axes)), 0.0, 0.0);
    lab.run(3.0);
    assert_near!(lab.position(wheel), v::<D>(0.0, -G / (2.0 * TAU).powi(2), 0.0), 1e-3);
    let axle =
        if D::AXES == 2 { about_z::<D>(1.0) } else { D::Angular::from_fn(|i| [0.5f32.sin(), 0.0, 0.5f32.cos()][i]) };
    assert_near!(lab.get(wheel).angular_velocity(), axle * 20.0, 0.05);
}

#[test]
fn gyroscope_precesses_at_its_rate() {
    let mut lab = Lab::<Dim3>::default();
    let (spin, moment) = (45.0, 0.5);
    let wheel = lab.add(ColliderOptions::new(Shape::cylinder(1.0, 0.1)), turned(0.3, 0.0, PI / 2.0));
    // With its axle level, it precesses steadily at Ω = m g r / (I ω).
    let rate = G * 0.3 / (moment * spin);
    lab.set_velocity(wheel, vec3(0.0, 0.0, -0.3 * rate), vec3(spin, rate, 0.0)).unwrap();
    lab.join(None, wheel, JointKind::PIN, 0.0, 0.0);
    lab.run(10.0);
    let place = lab.position(wheel);
    assert_near!(f32::atan2(-place.z, place.x) / 10.0, rate, 0.02 * rate);
    assert_near!(place.y, 0.0, 0.02);
}

#[test]
fn ball_joint_keeps_within_its_swing_and_twist() {
    let mut lab = Lab::<Dim3>::default();
    let limb = lab.add(block(0.2, 0.2, 1.0), Pose::at(Vec3::Z * 0.5));
    lab.join(
        None,
        limb,
        JointKind::Ball {
            max_swing: Some(0.6),
            twist: driven(JointAxis::limited(-0.2, 0.3), None, 5.0, 0.01),
            motor: None,
        },
        0.0,
        0.0,
    );
    lab.tune(|it| it.damping.linear = 2.0);
    lab.run(6.0);
    let rotation = lab.get(limb).pose().rotation;
    assert_near!((rotation * Vec3::Z).angle_between(Vec3::Z), 0.6, 5e-3);
    assert_near!(2.0 * f32::atan2(rotation.z, rotation.w), 0.3, 5e-3);
}

#[test]
fn ball_motor_reaches_its_target_within_its_torque() {
    let mut lab = Lab::<Dim3>::weightless();
    let (body, target) = (lab.add(cube(1.0), Pose::IDENTITY), Quat::from_scaled_axis(vec3(1.0, -2.0, 1.5)));
    let motor = Some(BallMotor::rotation(target, 1.0));
    let joint = lab.join(None, body, JointKind::Ball { max_swing: None, twist: JointAxis::FREE, motor }, 0.0, 0.0);
    lab.watch(6.0, |lab| assert!(lab.joint(joint).unwrap().torque().length() <= 1.0001));
    assert!(lab.get(body).pose().rotation.abs_diff_eq(target, 1e-3));
}

#[test]
fn ball_motor_brings_a_thin_limb_to_rest_at_its_target() {
    let target = Quat::from_rotation_y(0.7);
    for (width, twist) in [(0.2, JointAxis::FREE), (0.05, JointAxis::FREE), (0.2, JointAxis::LOCKED)] {
        for max_torque in [20.0, 100.0, 1000.0, f32::INFINITY] {
            let mut lab = Lab::<Dim3>::default();
            let limb = lab.add(block(1.0, width, width).with(|it| it.density = 2.0 / (width * width)), at(0.5, 0.0));
            let motor = Some(BallMotor::rotation(target, max_torque));
            let joint = lab.join(None, limb, JointKind::Ball { max_swing: None, twist, motor }, 0.0, 0.0);
            lab.run(5.0);
            assert_near!(lab.get(limb).angular_velocity(), Vec3::ZERO, 1e-3, width, max_torque);
            assert_near!((lab.get(limb).pose().rotation * target.inverse()).log(), Vec3::ZERO, 2e-3, width, max_torque);
            // Its weight, half a metre out.
            assert_near!(lab.joint(joint).unwrap().torque().length(), 9.81, 0.05, width, max_torque);
        }
    }
}

#[test]
fn generic_joint_frees_limits_and_locks_each_axis() {
    for free in 0..6 {
        let mut lab = Lab::<Dim3>::weightless();
        let body = lab.add(cube(1.0), Pose::IDENTITY);
        let axes = std::array::from_fn(|i| if i == free { JointAxis::limited(-1.0, 2.5) } else { JointAxis::LOCKED });
        lab.join(None, body, JointKind::Generic(Box::new(axes)), 0.0, 0.0);
        lab.set_velocity(body, Vec3::ONE, Vec3::ONE).unwrap();
        lab.run(4.0);
        let (pose, expected) = (lab.get(body).pose(), Vec3::axis(free % 3) * 2.5);
        assert_near!(pose.position, if free < 3 { expected } else { Vec3::ZERO }, 5e-3, free);
        assert_near!(pose.rotation.log(), if free < 3 { Vec3::ZERO } else { expected }, 5e-3, free);
    }
}
