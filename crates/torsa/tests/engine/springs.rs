//! Springs in newtons per metre, soft limits, and the suspension and the speed of jointed wheels.

use std::f32::consts::TAU;

use crate::lab::*;
use crate::laws::draw;
use crate::machines::{any_lab, join};

in_both! {
    spring_stretches_by_hookes_law,
    soft_limit_gives_as_its_spring_and_does_not_stick,
    far_limit_leaves_the_near_one_exact,
    suspension_follows_the_chassis,
    jointed_wheel_turns_faster_than_other_bodies,
}

fn spring_stretches_by_hookes_law<D: Dimension>() {
    draw("hooke", |random| {
        let mut lab = any_lab::<D>(random);
        lab.tune(|it| it.gravity = v::<D>(G, 0.0, 0.0));
        let (mass, rate) = (random.scale(0.01, 1000.0), random.scale(3.0, 30.0));
        let spring = JointSpring::from_stiffness(mass * rate * rate, mass * rate);
        // The load is in two bodies, so the spring cannot go by the mass of the one that it holds.
        let [near, far] = [0.0, 1.0].map(|x| lab.add(cube(0.5), at(x, 0.0)).with(|&mut id| lab.weigh(id, 0.5 * mass)));
        let slider = join(&mut lab, None, near, JointKind::Slider(JointAxis::FREE.with_spring(spring)));
        join(&mut lab, Some(near), far, JointKind::Fixed);
        let (stretch, mut farthest) = (G / (rate * rate), 0.0f32);
        lab.watch(8.0, |lab| farthest = farthest.max(lab.joint_position(slider).unwrap()));
        assert_near!(lab.joint_position(slider).unwrap(), stretch, 0.01 * stretch, rate);
        // At half of critical damping it overshoots by exp(-π / √3).
        assert_near!(farthest, 1.163 * stretch, 0.03 * stretch, rate);
    });
}

fn soft_limit_gives_as_its_spring_and_does_not_stick<D: Dimension>() {
    draw("soft", |random| {
        let mut lab = any_lab::<D>(random);
        let (frequency, side) = (random.scale(1.0, 5.0), random.pick(&[-1.0, 1.0]));
        lab.tune(|it| it.gravity = v::<D>(side * G, 0.0, 0.0));
        let body = lab.add(cube(random.scale(0.1, 3.0)), at(0.0, 0.0));
        let far = random.pick(&[1.0, f32::INFINITY]);
        let axis = if side > 0.0 { JointAxis::limited(-far, 0.5) } else { JointAxis::limited(-0.5, far) };
        let slider =
            join(&mut lab, None, body, JointKind::Slider(axis.with_soft_limits(JointSpring::new(frequency, 1.0))));
        lab.run(0.2);
        assert_near!(lab.get(body).velocity().at(0), side * G * lab.time() as f32, 1e-3);
        lab.run(4.0);
        let give = G / (TAU * frequency).powi(2);
        assert_near!(side * lab.joint_position(slider).unwrap() - 0.5, give, 0.02 * give);

        lab.tune(|it| it.gravity = D::Vector::ZERO);
        lab.set_velocity(body, v::<D>(-side * 5.0, 0.0, 0.0), D::Angular::ZERO).unwrap();
        lab.run(0.1);
        assert!(-side * lab.get(body).velocity().at(0) > 4.999);
    });
}

fn far_limit_leaves_the_near_one_exact<D: Dimension>() {
    let mut lab = Lab::<D>::weightless().with(|lab| lab.tune(|it| it.substeps = Some(4)));
    let body = lab.throw(cube(1.0), at(0.0, 0.0), 2.0, 0.0);
    let slider = join(&mut lab, None, body, JointKind::Slider(JointAxis::limited(-1e9, 1.0)));
    lab.run(1.0);
    assert_near!(lab.joint_position(slider).unwrap(), 1.0, 1e-3);
}

/// With its wheels on the floor, and its centre of mass `offset` ahead of their middle.
fn cart<D: Dimension>(lab: &mut Lab<D>, mass: f32, offset: f32, axes: [JointAxis; 2]) -> (BodyId, Vec<JointId>) {
    lab.fix(surfaced(block(4000.0, 2.0, 200.0), 1.0, 0.0), at(0.0, -1.0));
    let chassis = lab.add(block(3.0, 0.3, 1.4), at(offset, 0.9));
    let sides: &[f32] = if D::AXES == 2 { &[0.0] } else { &[-0.9, 0.9] };
    let places = sides.iter().flat_map(|&z| [-1.2, 1.2].map(|x| v::<D>(x, 0.3, z)));
    let mount = |place| {
        let wheel = lab.add(surfaced(ball(0.3), 1.0, 0.0), Pose::at(place));
        lab.weigh(wheel, 0.02 * mass);
        join(lab, Some(chassis), wheel, JointKind::Wheel(Box::new([axes[0], axes[1], JointAxis::LOCKED])))
    };
    let joints = places.map(mount).collect();
    lab.weigh(chassis, mass);
    (chassis, joints)
}

fn suspension_follows_the_chassis<D: Dimension>() {
    draw("suspension", |random| {
        let mut lab = any_lab::<D>(random);
        let (mass, frequency) = (random.scale(1.0, 5000.0), random.uniform(1.2, 3.0));
        let suspension = JointAxis::FREE.with_spring(JointSpring::suspension(frequency, 0.7));
        let (_, joints) = cart(&mut lab, mass, random.uniform(-0.4, 0.4), [suspension, JointAxis::FREE]);
        lab.run(4.0);
        let sag = G / (TAU * frequency).powi(2);
        for joint in joints {
            let [first, second] = lab.joint_frames(joint).unwrap();
            assert_near!((second.position - first.position).length(), sag, 0.02 * sag, mass, frequency);
        }
    });
}

fn jointed_wheel_turns_faster_than_other_bodies<D: Dimension>() {
    draw("fast wheel", |random| {
        let mut lab = Lab::<D>::at_rate(random.pick(&[50.0, 64.0, 120.0]));
        let (mass, speed) = (random.scale(10.0, 2000.0), random.uniform(20.0, 45.0));
        let torque = 0.3 * mass * 4.0 / if D::AXES == 2 { 2.0 } else { 4.0 };
        let suspension = JointAxis::FREE.with_spring(JointSpring::suspension(2.0, 0.7));
        let (chassis, _) = cart(
            &mut lab,
            mass,
            0.0,
            [suspension, JointAxis::FREE.with_motor(JointMotor::speed(-speed / 0.3, torque))],
        );
        lab.run(16.0);
        assert_near!(lab.get(chassis).velocity(), v::<D>(speed, 0.0, 0.0), 0.02 * speed);
    });
}
