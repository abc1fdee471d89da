//! Everyday scenes in which a solver easily goes wrong.

use torsa::fluid::Fluid;

use crate::lab::*;
use crate::laws::draw;

in_both! {
    light_chain_trails_a_head_that_starts_and_stops,
    touch_starts_no_sooner_than_its_bounce,
    pulley_keeps_its_length_with_a_weight_at_its_wheel,
    limbs_that_were_under_great_stress_are_not_flung,
    touch_starts_where_a_fast_ball_meets_a_wall,
    resting_stack_reports_no_impact,
    ground_friction_in_water_goes_by_the_body_s_own_mass,
    body_that_was_weighed_or_wet_flies_as_any_other,
    roly_poly_rocks_no_further,
    football_keeps_its_spin,
}

fn light_chain_trails_a_head_that_starts_and_stops<D: Dimension>() {
    draw("trailing chain", |random| {
        let (mut lab, speed) = (Lab::<D>::at_any_rate(random), random.uniform(3.0, 9.0));
        let ghost = |collider: ColliderOptions<D>| collider.with(|it| it.layers = Layers::NONE);
        let head = lab.spawn(BodyKind::Kinematic, ghost(ball(0.1)), at(0.0, 0.025));
        let mut tail = head;
        for index in 0..8 {
            let link =
                lab.add(ghost(ColliderOptions::new(Shape::capsule(0.01, 0.03))), at(0.0, -0.025 - 0.05 * index as f32));
            lab.weigh(link, 0.01);
            lab.edit(link, |it| it.damping = Some(Damping { linear: 1.0, angular: 2.0 }));
            let options = JointOptions::new(JointKind::PIN, [at(0.0, -0.025), at(0.0, 0.025)]);
            lab.add_joint(Some(std::mem::replace(&mut tail, link)), link, options, 0).unwrap();
        }
        for turn in 0..10 {
            lab.set_velocity(head, v::<D>(if turn % 2 == 0 { speed } else { 0.0 }, 0.0, 0.0), D::Angular::ZERO)
                .unwrap();
            lab.watch(0.5, |lab| assert_near!(lab.position(tail), lab.position(head), 0.42, speed, lab.time()));
        }
    });
}

/// A game may remove a brick as soon as it hears that the ball has hit it.
fn touch_starts_no_sooner_than_its_bounce<D: Dimension>() {
    for nudge in [-1e-3, -4e-4, -1e-6, 0.0, 1e-6, 4e-4, 1e-3] {
        let mut lab = Lab::<D>::weightless();
        let brick = lab.fix(surfaced(cube(1.0), 0.0, 1.0), at(1.0 + nudge, 0.0));
        let ball = lab.throw(surfaced(ball(0.25), 0.0, 1.0), Pose::IDENTITY, 1.0, 0.0);
        lab.watch(1.0, |lab| _ = !lab.starts().is_empty() && lab.remove_body(brick));
        assert!(lab.body(brick).is_none(), "{nudge}");
        assert_near!(lab.get(ball).velocity(), v::<D>(-1.0, 0.0, 0.0), 1e-4, nudge);
    }
}

/// How near the light end of a swinging Atwood's machine first comes to its wheel from 2 m, or 0.15 m if it comes nearer:
/// (1 + M) r'' = r θ'² + g (cos θ - M), and (r² θ')' = -g r sin θ.
fn nearest_approach(mut angle: f64, ratio: f64) -> f64 {
    let (g, h, mut radius, mut rate, mut momentum) = (f64::from(G), 1e-5, 2.0f64, 0.0, 0.0);
    while rate <= 0.0 && radius > 0.15 {
        momentum -= h * g * radius * angle.sin();
        rate += h * (momentum * momentum / radius.powi(3) + g * (angle.cos() - ratio)) / (1.0 + ratio);
        angle += h * momentum / (radius * radius);
        radius += h * rate;
    }
    radius
}

fn pulley_keeps_its_length_with_a_weight_at_its_wheel<D: Dimension>() {
    draw("pulley end", |random| {
        let mut lab = Lab::<D>::at_any_rate(random);
        let swing = random.zero_or(0.0, 0.5);
        let light = lab.add(cube(0.3), at(2.0 * swing.sin(), -2.0 * swing.cos()));
        let heavy = lab.add(cube(0.3), at(2.0, -2.0));
        lab.weigh(light, 1.0);
        let ratio = random.scale(2.0, 100.0);
        lab.weigh(heavy, ratio);
        let kind = JointKind::Pulley { wheels: [0.0, 2.0].map(|x| v::<D>(x, 0.0, 0.0)), ratio: 1.0, length: 4.0 };
        let rope = lab.add_joint(Some(light), heavy, JointOptions::new(kind, [Pose::IDENTITY; 2]), 0).unwrap();
        let mut lowest = 0f32;
        lab.watch(10.0, |lab| {
            assert!(lab.joint_position(rope).unwrap() < 4.01);
            lowest = lowest.min(lab.position(heavy).at(1));
        });
        // An end that swings whirls round its wheel, and hauls the other load up again.
        let expected = nearest_approach(swing.into(), ratio.into()) as f32 - 4.0;
        assert!(lowest < expected + 0.05, "{lowest} is above {expected}");
        assert!(swing > 0.0 || lab.position(heavy).at(1) < -3.8);
    });
}

/// A chain on the floor is pulled hard from both ends while its joints can break, and so are factored. Then it is let go, and swept.
fn limbs_that_were_under_great_stress_are_not_flung<D: Dimension>() {
    draw("released stress", |random| {
        let mut lab = Lab::<D>::at_any_rate(random);
        lab.floor(0.5, 0.0);
        let links: Vec<_> =
            (0..random.count(4, 10)).map(|index| lab.add(cube(0.3), at(0.4 * index as f32, 0.15))).collect();
        let pin = JointOptions::new(JointKind::Hinge(JointAxis::FREE), [at(0.2, 0.0), at(-0.2, 0.0)]);
        let breakable = pin.clone().with(|it| it.break_force = 1e12);
        let join = |pair: &[BodyId]| lab.add_joint(Some(pair[0]), pair[1], breakable.clone(), 0).unwrap();
        let joints: Vec<_> = links.windows(2).map(join).collect();
        let pull = v::<D>(random.scale(1e4, 1e5) * lab.mass(links[0]), 0.0, 0.0);
        for _ in 0..10 {
            lab.apply_load(links[0], Load { force: -pull, ..Load::default() }).unwrap();
            lab.apply_load(links[links.len() - 1], Load { force: pull, ..Load::default() }).unwrap();
            lab.run(lab.dt());
        }
        joints.into_iter().for_each(|id| lab.set_joint(id, pin.clone()).unwrap());
        lab.watch(0.2, |lab| links.iter().for_each(|&id| assert!(lab.get(id).velocity().length() < 1.0)));
    });
}

fn touch_starts_where_a_fast_ball_meets_a_wall<D: Dimension>() {
    let mut lab = Lab::<D>::weightless();
    lab.fix(block(1.0, 100.0, 100.0), at(10.5, 0.0));
    lab.throw(ball(0.05), Pose::IDENTITY, 300.0, 150.0);
    lab.run(0.1);
    assert_near!(lab.starts()[0].point, v::<D>(10.0, 4.975, 0.0), 0.01);
}

fn resting_stack_reports_no_impact<D: Dimension>() {
    for unit in [1.0, 100.0] {
        let mut lab = Lab::<D>::default();
        lab.tune(|it| (it.length_unit, it.gravity) = (unit, it.gravity * unit));
        lab.fix(block(20.0 * unit, unit, 20.0 * unit), at(0.0, -0.5 * unit));
        for index in 0..10 {
            let listening = cube(0.4 * unit).with(|it| it.impact_threshold = Some(0.2 * unit));
            let id = lab.add(listening, at(0.0, 0.4 * unit * (index as f32 + 0.5)));
            lab.weigh(id, 1.0);
        }
        lab.run(2.0);
        assert_eq!(lab.starts().len(), 10);
        assert!(!lab.events.iter().any(|event| matches!(event, Event::Impact(_))), "{unit}");
    }
}

fn ground_friction_in_water_goes_by_the_body_s_own_mass<D: Dimension>() {
    draw("wet friction", |random| {
        let (friction, density) = (random.scale(0.2, 1.0), random.scale(1.0, 50.0));
        for fraction in [0.8, 1.25] {
            let mut lab = Lab::<D>::at_any_rate(random).without_gravity();
            lab.add_fluid(Fluid::water(D::Vector::splat(f32::INFINITY))).unwrap();
            let options = BodyOptions::default().with(|it| it.ground_friction = friction);
            let id = lab.spawn(options, cube(0.5).with(|it| it.density = density), at(0.0, -5.0));
            let load = Load { force: v::<D>(fraction * friction * G * lab.mass(id), 0.0, 0.0), ..Load::default() };
            lab.watch(1.0, |lab| lab.apply_load(id, load).unwrap());
            assert_eq!(lab.get(id).velocity().length() > 1e-4, fraction > 1.0, "{:?}", lab.get(id).velocity());
        }
    });
}

fn body_that_was_weighed_or_wet_flies_as_any_other<D: Dimension>() {
    let mut lab = Lab::<D>::default();
    let [plain, weighed, wet] = [0.0, 5.0, 10.0].map(|x| lab.add(ball(0.5), at(x, -5.0)));
    lab.weigh(weighed, 3.0);
    let water = lab.add_fluid(Fluid::water(D::Vector::splat(f32::INFINITY))).unwrap();
    lab.run(0.1);
    lab.remove_fluid(water);
    for (id, x) in [(plain, 0.0), (weighed, 5.0), (wet, 10.0)] {
        lab.set_pose(id, at(x, 0.0)).unwrap();
        lab.set_velocity(id, v::<D>(0.0, 3.0, 0.0), D::Angular::ZERO).unwrap();
    }
    lab.run(1.0);
    for id in [plain, weighed, wet] {
        assert!(!lab.get(id).is_constrained());
        assert_near!(lab.position(id).at(1), 3.0 - 0.5 * G, 1e-4);
    }
}

fn roly_poly_rocks_no_further<D: Dimension>() {
    draw("roly-poly", |random| {
        let (mut lab, radius) = (Lab::<D>::at_any_rate(random), random.scale(0.1, 2.0));
        let (angle, depth) = (random.uniform(0.05, 0.5), radius * random.uniform(0.2, 0.6));
        lab.floor(1.0, 0.0);
        let toy = lab.add(surfaced(ball(radius), 1.0, 0.0), turned(0.0, radius, angle));
        lab.set_mass_override(toy, MassOverride::default().with(|it| it.center = Some(v::<D>(0.0, -depth, 0.0))))
            .unwrap();
        let mut swings = (0f32, 0f32);
        lab.watch(20.0, |lab| swings = (swings.0.min(lab.angle(toy)), swings.1.max(lab.angle(toy))));
        assert!(swings.1 < 1.15 * angle && swings.0 < -0.8 * angle, "{swings:?} from {angle}");
    });
}

fn football_keeps_its_spin<D: Dimension>() {
    draw("football", |random| {
        let (mut lab, speed) = (Lab::<D>::at_any_rate(random), random.scale(10.0, 40.0));
        lab.floor(0.6, 0.0);
        let ball = lab.add(ball(0.11), at(-50.0, 0.11));
        lab.set_velocity(ball, v::<D>(speed, 0.0, 0.0), about_z::<D>(-speed / 0.11)).unwrap();
        lab.run(2.0);
        assert_near!(lab.get(ball).velocity().at(0), speed, 0.01 * speed);
    });
}

#[test]
fn crate_keeps_its_place_on_a_turntable() {
    draw("turntable", |random| {
        for is_driven in [false, true] {
            let (mut lab, radius) = (Lab::<Dim3>::at_any_rate(random), random.scale(1.0, 10.0));
            let spin = Vec3::Y * (random.uniform(0.2, 0.5) * 0.6 * G / radius).sqrt();
            let kind = if is_driven { BodyKind::Dynamic } else { BodyKind::Kinematic };
            let table = lab.spawn(kind, surfaced(block(4.0 * radius, 1.0, 4.0 * radius), 0.6, 0.0), at(0.0, -0.5));
            lab.set_velocity(table, Vec3::ZERO, spin).unwrap();
            if is_driven {
                let upright = Quat::from_rotation_arc(Vec3::Z, Vec3::Y);
                let frames = [Pose::new(Vec3::Y * -0.5, upright), Pose::new(Vec3::ZERO, upright)];
                let hinge = JointKind::Hinge(JointAxis::FREE.with_motor(JointMotor::speed(spin.y, 1e5)));
                lab.add_joint(None, table, JointOptions::new(hinge, frames), 0).unwrap();
            }
            let id = lab.add(surfaced(block(0.4, 0.2, 0.4), 0.6, 0.0), at(radius, 0.1));
            lab.set_velocity(id, spin.cross(Vec3::X * radius), spin).unwrap();
            lab.run(20.0);
            assert_near!(lab.position(id).with_y(0.0).length(), radius, 0.05, is_driven);
        }
    });
}
