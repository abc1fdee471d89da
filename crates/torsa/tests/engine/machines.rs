//! Gears, racks, pulleys and paths, and the whole turns of hinges, with numbers drawn at random.

use std::f32::consts::{PI, TAU};

use crate::lab::*;
use crate::laws::{Random, draw};

in_both! {
    hinge_counts_its_whole_turns,
    saved_turns_put_a_winch_back_within_its_limits,
    new_spring_takes_the_short_way_and_the_count_follows,
    gear_keeps_its_ratio_for_a_thousand_turns,
    gears_share_a_torque_as_their_inertias_say,
    gears_on_a_free_carrier_keep_its_momentum,
    rack_is_lowered_as_its_pinion_allows,
    atwood_machine_accelerates_as_it_should,
    pulley_goes_slack,
    bead_keeps_its_energy_on_a_loop,
    motor_drives_a_cart_along_a_path_to_its_end,
    bad_machines_are_refused,
}

/// At any usual rate, and in a third of the draws with a fixed number of substeps, which is the iterative solver's.
pub fn any_lab<D: Dimension>(random: &mut Random) -> Lab<D> {
    let substeps = random.pick(&[None, None, Some(8)]);
    Lab::at_rate(random.pick(&[50.0, 60.0, 64.0, 120.0])).with(|lab| lab.tune(|it| it.substeps = substeps))
}

/// At the second body's origin.
pub fn join<D: Dimension>(lab: &mut Lab<D>, first: Option<BodyId>, second: BodyId, kind: JointKind<D>) -> JointId {
    let pose = lab.get(second).pose();
    let on_first = first.map_or(pose.position, |first| lab.get(first).pose().inverse_transform_point(pose.position));
    lab.add_joint(first, second, JointOptions::new(kind, [Pose::at(on_first), Pose::IDENTITY]), 0).unwrap()
}

fn wound_angle<D: Dimension>(lab: &Lab<D>, id: JointId) -> f64 {
    f64::from(lab.joint(id).unwrap().turns().unwrap()) * std::f64::consts::TAU
        + f64::from(lab.joint_position(id).unwrap())
}

fn moment<D: Dimension>(lab: &Lab<D>, id: BodyId) -> f32 {
    lab.get(id).inverse_mass().inverse_inertia.entry(D::Angular::LEN - 1, D::Angular::LEN - 1).recip()
}

fn wheel<D: Dimension>(random: &mut Random) -> ColliderOptions<D> {
    ball(random.scale(0.1, 0.9)).with(|it| it.density = random.scale(1.0, 1000.0))
}

fn hinge_counts_its_whole_turns<D: Dimension>() {
    draw("turns", |random| {
        let mut lab = any_lab::<D>(random);
        let body = lab.add(wheel(random), at(0.0, 0.0));
        lab.edit(body, |it| it.max_angular_speed = Some(f32::INFINITY));
        let hinge = join(&mut lab, None, body, JointKind::Hinge(JointAxis::FREE));
        let mut expected = 0.0;
        for _ in 0..4 {
            let spin = random.scale(0.5, 250.0) * random.pick(&[-1.0, 1.0]);
            lab.set_velocity(body, D::Vector::ZERO, about_z::<D>(spin)).unwrap();
            let mut turns = lab.joint(hinge).unwrap().turns();
            lab.watch(1.0, |lab| {
                expected += lab.spin(body) * lab.dt();
                assert_near!(wound_angle(lab, hinge) as f32, expected, 0.5, spin);
                let now = lab.joint(hinge).unwrap().turns();
                assert_eq!(lab.turned_joints().count(), usize::from(std::mem::replace(&mut turns, now) != now));
            });
        }
    });
}

fn saved_turns_put_a_winch_back_within_its_limits<D: Dimension>() {
    draw("winch", |random| {
        let mut lab = any_lab::<D>(random);
        let (limit, turns) = (random.uniform(30.0, 40.0), random.count(1, 4) as i32);
        let body = lab.add(wheel(random), at(0.0, 0.0));
        let motor = JointMotor::speed(10.0, 100.0 * moment(&lab, body));
        let hinge = join(&mut lab, None, body, JointKind::Hinge(JointAxis::limited(0.0, limit).with_motor(motor)));
        lab.set_joint_turns(hinge, turns).unwrap();
        let mut turned = 0.0;
        lab.watch(5.0, |lab| turned += lab.spin(body) * lab.dt());
        assert_near!(wound_angle(&lab, hinge) as f32, limit, 0.01);
        assert_near!(turned, limit - TAU * turns as f32, 0.3);
    });
}

fn gear_keeps_its_ratio_for_a_thousand_turns<D: Dimension>() {
    draw("gear", |random| {
        let mut lab = Lab::<D>::at_rate(random.pick(&[50.0, 64.0, 120.0]));
        let ratio = random.scale(0.1, 1.0) * random.pick(&[-1.0, 1.0]);
        let [first, second] = [0.0, 2.0].map(|x| lab.add(wheel(random), at(x, 0.0)));
        let torque = 100.0 * (moment(&lab, first) + moment(&lab, second));
        let driver =
            join(&mut lab, None, first, JointKind::Hinge(JointAxis::FREE.with_motor(JointMotor::speed(45.0, torque))));
        let brake = JointMotor::speed(0.0, 0.2 * torque);
        let driven = join(&mut lab, None, second, JointKind::Hinge(JointAxis::FREE.with_motor(brake)));
        join(&mut lab, Some(first), second, JointKind::Gear { ratio });
        lab.watch(145.0, |lab| {
            let error = wound_angle(lab, driven) - f64::from(ratio) * wound_angle(lab, driver);
            assert!(error.abs() < 0.01, "{error} rad at {} s", lab.time());
        });
        assert!(lab.joint(driver).unwrap().turns().unwrap() > 1000);
    });
}

fn gears_share_a_torque_as_their_inertias_say<D: Dimension>() {
    draw("train", |random| {
        let mut lab = any_lab::<D>(random);
        let (mut wheels, mut speed, mut inertia) = (Vec::new(), 1.0, 0.0);
        for index in 0..random.count(2, 4) {
            let body = lab.add(ball(random.scale(0.5, 0.9)), at(2.0 * index as f32, 0.0));
            join(&mut lab, None, body, JointKind::Hinge(JointAxis::FREE));
            if let Some(&(last, _)) = wheels.last() {
                let ratio = -random.scale(0.5, 2.0);
                join(&mut lab, Some(last), body, JointKind::Gear { ratio });
                speed *= ratio;
            }
            inertia += moment(&lab, body) * speed * speed;
            wheels.push((body, speed));
        }
        for _ in 0..lab.rate.unwrap() as u32 {
            lab.apply_load(wheels[0].0, Load { torque: about_z::<D>(3.0 * inertia), ..Load::default() }).unwrap();
            lab.run(lab.dt());
        }
        wheels.iter().for_each(|&(body, speed)| assert_near!(lab.spin(body) / speed, 3.0, 0.03));
    });
}

fn gears_on_a_free_carrier_keep_its_momentum<D: Dimension>() {
    draw("carrier", |random| {
        let mut lab = any_lab::<D>(random);
        lab.tune(|it| it.gravity = D::Vector::ZERO);
        let ratio = -random.scale(0.4, 2.5);
        let carrier = lab.add(block(3.0, 0.5, 0.5), at(0.0, 0.0));
        let [first, second] = [-1.0, 1.0].map(|x| lab.add(ball(random.scale(0.3, 0.6)), at(x, 0.0)));
        let motor = JointMotor::speed(random.uniform(3.0, 10.0), 1.0);
        let driver = join(&mut lab, Some(carrier), first, JointKind::Hinge(JointAxis::FREE.with_motor(motor)));
        let has_rack = random.chance(0.5);
        let driven = join(
            &mut lab,
            Some(carrier),
            second,
            if has_rack { JointKind::Slider } else { JointKind::Hinge }(JointAxis::FREE),
        );
        let kind =
            if has_rack { JointKind::RackAndPinion { radius: -0.01 * ratio } } else { JointKind::Gear { ratio } };
        join(&mut lab, Some(first), second, kind);
        lab.apply_impulse(carrier, D::Vector::ZERO, D::Angular::from_fn(|_| random.uniform(-1.0, 1.0))).unwrap();
        let momenta = lab.momenta();
        lab.run(5.0);
        let turned = wound_angle(&lab, driver) as f32;
        assert!(turned > 10.0);
        match has_rack {
            true => assert_near!(lab.joint_position(driven).unwrap(), -0.01 * ratio * turned, 0.002),
            false => assert_near!(wound_angle(&lab, driven) as f32, ratio * turned, 0.01),
        }
        assert_near!(lab.momenta().0, momenta.0, 1e-3);
        assert_near!(lab.momenta().1, momenta.1, 0.02);
    });
}

fn rack_is_lowered_as_its_pinion_allows<D: Dimension>() {
    draw("rack", |random| {
        let mut lab = any_lab::<D>(random);
        lab.tune(|it| it.gravity = v::<D>(G, 0.0, 0.0));
        let radius = random.scale(0.3, 1.0) * random.pick(&[-1.0, 1.0]);
        let pinion = lab.add(ball(random.scale(0.3, 0.9)), at(0.0, 2.0));
        let rack = lab.add(block(2.0, 0.2, 0.2).with(|it| it.density = random.scale(0.3, 30.0)), at(0.0, 0.0));
        let hinge = join(&mut lab, None, pinion, JointKind::Hinge(JointAxis::FREE));
        join(&mut lab, None, rack, JointKind::Slider(JointAxis::FREE));
        join(&mut lab, Some(pinion), rack, JointKind::RackAndPinion { radius });
        lab.run(1.0);
        let expected = G * lab.mass(rack) / (lab.mass(rack) + moment(&lab, pinion) / (radius * radius));
        assert_near!(lab.get(rack).velocity().at(0), expected, 0.01 * expected);
        assert_near!(lab.position(rack).at(0), radius * wound_angle(&lab, hinge) as f32, 0.002);
    });
}

fn atwood<D: Dimension>(lab: &mut Lab<D>, masses: [f32; 2], ratio: f32) -> ([BodyId; 2], JointId) {
    let bodies =
        [0, 1].map(|side| lab.add(cube(0.5), at(2.0 * side as f32, 0.0)).with(|&mut id| lab.weigh(id, masses[side])));
    let wheels = [0.0, 2.0].map(|x| v::<D>(x, 20.25, 0.0));
    let kind = JointKind::Pulley { wheels, ratio, length: 20.0 * (1.0 + ratio) };
    (bodies, lab.add_joint(Some(bodies[0]), bodies[1], JointOptions::new(kind, [at(0.0, 0.25); 2]), 0).unwrap())
}

fn atwood_machine_accelerates_as_it_should<D: Dimension>() {
    draw("atwood", |random| {
        let mut lab = any_lab::<D>(random);
        let (first, ratio) = (random.scale(0.1, 1000.0), random.pick(&[1.0, 1.0, 2.0]));
        let second = first * ratio * random.scale(1.05, 100.0).powi(random.pick(&[-1, 1]));
        let (bodies, rope) = atwood(&mut lab, [first, second], ratio);
        lab.run(1.0);
        let expected = G * (first - second / ratio) / (first + second / (ratio * ratio));
        assert_near!(-lab.get(bodies[0]).velocity().at(1), expected, 0.01 * expected.abs(), first, second);
        assert_near!(lab.joint_position(rope).unwrap(), 20.0 * (1.0 + ratio), 0.005);
        let tension = first * (G - expected);
        assert_near!(lab.joint(rope).unwrap().force().at(1), ratio * tension, 0.02 * ratio * tension);
    });
}

fn pulley_goes_slack<D: Dimension>() {
    let mut lab = Lab::<D>::default();
    let (bodies, _) = atwood(&mut lab, [1.0, 1.0], 1.0);
    lab.run(1.0);
    assert!(!lab.is_awake(bodies[0]));
    lab.set_velocity(bodies[0], v::<D>(0.0, 8.0, 0.0), D::Angular::ZERO).unwrap();
    lab.run(0.25);
    assert_near!(lab.get(bodies[1]).velocity().at(1), -0.25 * G, 1e-3);
}

fn bead_keeps_its_energy_on_a_loop<D: Dimension>() {
    draw("bead", |random| {
        let mut lab = Lab::<D>::at_rate(random.pick(&[50.0, 64.0, 120.0]));
        let (size, count) = (random.scale(2.0, 30.0), random.count(12, 200));
        let (height, warp) = (random.uniform(0.6, 1.0), random.uniform(0.0, 0.3));
        let point = |angle: f32| v::<D>(angle.cos(), height * angle.sin(), warp * (2.0 * angle).sin()) * size;
        let path = JointPath::new(&(0..count).map(|i| point(TAU * i as f32 / count as f32)).collect::<Vec<_>>(), true);
        let aligns = random.chance(0.5);
        let bead = lab.add(block(0.5, 0.3, 0.2), path.pose_at(0.0));
        let kind = JointKind::Path { path: path.clone(), travel: JointAxis::FREE, aligns };
        let joint = lab.add_joint(None, bead, JointOptions::new(kind, [Pose::IDENTITY; 2]), 0).unwrap();
        let speed = (3.0 * G * size).sqrt();
        lab.set_velocity(bead, path.pose_at(0.0).rotation.rotate(v::<D>(speed, 0.0, 0.0)), D::Angular::ZERO).unwrap();
        lab.run(0.1);
        let energy = lab.energy();
        lab.watch(20.0, |lab| {
            let expected = path.pose_at(lab.joint_position(joint).unwrap());
            assert_near!(lab.position(bead), expected.position, 0.002);
            let askew = expected.rotation.inverted().compose(lab.get(bead).pose().rotation).log().length();
            assert!(!aligns || askew < 0.01, "{askew}");
            assert_near!(lab.energy(), energy, 0.02 * energy, size, count, aligns, lab.time());
        });
    });
}

fn motor_drives_a_cart_along_a_path_to_its_end<D: Dimension>() {
    draw("cart", |random| {
        let mut lab = any_lab::<D>(random);
        let (radius, speed, climb) = (random.scale(2.0, 5.0), random.uniform(2.0, 6.0), random.uniform(-0.3, 0.3));
        // Half a turn of a spiral, or in the plane of a circle.
        let point = |angle: f32| match D::AXES {
            2 => v::<D>(angle.cos(), angle.sin(), 0.0) * radius,
            _ => v::<D>(angle.cos(), climb * angle, angle.sin()) * radius,
        };
        let path = JointPath::new(&(0..=30).map(|i| point(PI * i as f32 / 30.0)).collect::<Vec<_>>(), false);
        let length = PI * radius * if D::AXES == 2 { 1.0 } else { climb.hypot(1.0) };
        assert_near!(path.length(), length, 1e-4 * length);
        let cart = lab.add(cube(0.5), path.pose_at(0.0));
        let travel = JointAxis::FREE.with_motor(JointMotor::speed(speed, 100.0 * lab.mass(cart)));
        let kind = JointKind::Path { path, travel, aligns: true };
        let joint = lab.add_joint(None, cart, JointOptions::new(kind, [Pose::IDENTITY; 2]), 0).unwrap();
        lab.run(0.8);
        assert_near!(lab.get(cart).velocity().length(), speed, 0.01 * speed);
        lab.run(length / speed);
        assert_near!(lab.joint_position(joint).unwrap(), length, 0.003);
        assert_near!(lab.position(cart), point(PI), 0.005);
        assert_near!(lab.get(cart).pose().rotation.rotate(D::Vector::axis(2)).at(1), 0.0, 0.01);
    });
}

fn bad_machines_are_refused<D: Dimension>() {
    let mut lab = Lab::<D>::weightless();
    let [first, second] = [0.0, 2.0].map(|x| lab.add(ball(0.5), at(x, 0.0)));
    let refusal = |lab: &mut Lab<D>, kind| {
        lab.add_joint(Some(first), second, JointOptions::new(kind, [Pose::IDENTITY; 2]), 0).unwrap_err().to_string()
    };
    assert!(refusal(&mut lab, JointKind::Gear { ratio: 1.0 }).starts_with("first gear is on no hinge"));
    let hinges = [first, second].map(|body| join(&mut lab, None, body, JointKind::Hinge(JointAxis::FREE)));
    assert!(refusal(&mut lab, JointKind::RackAndPinion { radius: 1.0 }).starts_with("rack is on no slider"));
    assert!(refusal(&mut lab, JointKind::Gear { ratio: f32::NAN }).starts_with("gear ratio"));
    let path = JointPath::new(&[D::Vector::ZERO; 5], false);
    assert!(
        refusal(&mut lab, JointKind::Path { path, travel: JointAxis::FREE, aligns: true })
            .starts_with("path has too few")
    );

    // A gear that loses a hinge lets go.
    join(&mut lab, Some(first), second, JointKind::Gear { ratio: 1.0 });
    lab.run(0.1);
    lab.remove_joint(hinges[1]);
    lab.set_velocity(first, D::Vector::ZERO, about_z::<D>(3.0)).unwrap();
    lab.run(1.0);
    assert_near!(lab.spin(first), 3.0, 1e-3);
    assert_eq!(lab.spin(second), 0.0);
}

fn new_spring_takes_the_short_way_and_the_count_follows<D: Dimension>() {
    let mut lab = Lab::<D>::weightless();
    let body = lab.add(ball(0.5), at(0.0, 0.0));
    let hinge = join(&mut lab, None, body, JointKind::Hinge(JointAxis::FREE));
    lab.set_joint_turns(hinge, 50).unwrap();
    let sprung = JointKind::Hinge(JointAxis::FREE.with_spring(JointSpring::new(2.0, 1.0).towards(1.0)));
    lab.set_joint(hinge, JointOptions::new(sprung, [Pose::IDENTITY; 2])).unwrap();
    lab.watch(2.0, |lab| assert!(lab.spin(body) >= -1e-3));
    assert_near!(wound_angle(&lab, hinge) as f32, 1.0, 1e-3);
}
