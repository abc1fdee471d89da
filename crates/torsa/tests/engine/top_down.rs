//! Ground friction, and the sleep of damped bodies.

use crate::lab::*;
use crate::laws::{Random, draw};

in_both! {
    ground_friction_stops_a_body_in_its_time_and_lets_it_sleep,
    ground_friction_holds_against_a_weak_force_and_yields_to_a_strong_one,
    ground_friction_holds_a_row_of_crates_that_is_pushed_weakly,
    damped_ball_sleeps_once_it_has_all_but_stopped,
    drifter_and_slow_faller_stay_awake,
}

fn crate_on_the_ground<D: Dimension>(lab: &mut Lab<D>, size: f32, x: f32, mass: f32, friction: f32) -> BodyId {
    let id = lab.spawn(BodyOptions::default().with(|it| it.ground_friction = friction), cube(size), at(x, 0.0));
    lab.weigh(id, mass);
    id
}

fn any_crate<D: Dimension>(random: &mut Random) -> (Lab<D>, BodyId, f32) {
    let (mut lab, friction) = (Lab::at_any_rate(random).without_gravity(), random.scale(0.1, 1.5));
    let id = crate_on_the_ground(&mut lab, random.scale(0.1, 3.0), 0.0, random.scale(0.01, 1000.0), friction);
    (lab, id, friction)
}

fn ground_friction_stops_a_body_in_its_time_and_lets_it_sleep<D: Dimension>() {
    draw("ground_friction", |random| {
        let (mut lab, id, friction) = any_crate::<D>(random);
        let (speed, way) = (random.scale(1.0, 15.0), random.rotation::<D>().rotate(D::Vector::axis(0)));
        lab.set_velocity(id, way * speed, about_z::<D>(random.zero_or(-1.0, 1.0))).unwrap();
        let (expected, mut moving) = (speed / (friction * G), 0.0);
        lab.watch(expected + 3.0, |lab| moving += lab.dt() * f32::from(lab.get(id).velocity().length() > 1e-4));
        assert_near!(moving, expected, 1.01 * lab.dt());
        assert_near!(
            lab.position(id),
            way * (0.5 * speed * expected),
            1e-3 * speed * expected + friction * G * lab.dt().powi(2)
        );
        assert!(!lab.is_awake(id));
    });
}

fn ground_friction_holds_against_a_weak_force_and_yields_to_a_strong_one<D: Dimension>() {
    draw("ground grip", |random| {
        for fraction in [random.uniform(0.1, 0.95), random.uniform(1.1, 4.0)] {
            let (mut lab, id, friction) = any_crate::<D>(random);
            let load =
                Load { force: v::<D>(0.6, 0.8, 0.0) * (fraction * friction * G * lab.mass(id)), ..Load::default() };
            lab.apply_load(id, load).unwrap();
            lab.watch(2.0, |lab| lab.apply_load(id, load).unwrap());
            let expected = 2.0 * (fraction - 1.0).max(0.0) * friction * G;
            assert_near!(lab.position(id).length(), expected, 1e-4 + 1e-3 * expected, fraction);
        }
    });
}

fn ground_friction_holds_a_row_of_crates_that_is_pushed_weakly<D: Dimension>() {
    draw("ground row", |random| {
        let (mut lab, friction) = (Lab::<D>::at_any_rate(random).without_gravity(), random.scale(0.2, 1.0));
        let row = [0.0, 1.0, 2.0].map(|x| crate_on_the_ground(&mut lab, 1.0, x, random.uniform(5.0, 20.0), friction));
        let limit = friction * G * row.iter().map(|&id| lab.mass(id)).sum::<f32>();
        let load = Load { force: v::<D>(random.uniform(0.4, 0.85) * limit, 0.0, 0.0), ..Load::default() };
        lab.watch(2.0, |lab| lab.apply_load(row[0], load).unwrap());
        let settled = lab.position(row[2]);
        lab.watch(5.0, |lab| lab.apply_load(row[0], load).unwrap());
        assert_near!(lab.position(row[2]), settled, 1e-3);
        lab.run(2.0);
        assert!(row.iter().all(|&id| !lab.is_awake(id)));
    });
}

fn damped_ball_sleeps_once_it_has_all_but_stopped<D: Dimension>() {
    draw("damped sleep", |random| {
        let (mut lab, rate) = (Lab::<D>::at_any_rate(random).without_gravity(), random.scale(0.1, 10.0));
        lab.tune(|settings| settings.damping = Damping { linear: rate, angular: rate });
        let speed = random.scale(0.1, 5.0);
        let lone = lab.throw(ball(random.scale(0.05, 1.0)), at(0.0, 0.0), speed, 0.0);
        let touching = [0.0, 1.0].map(|x| lab.throw(ball(0.5), at(x, 10.0), speed, 0.0));
        lab.run((speed / 0.005).ln() / rate + 2.0);
        assert!(touching.iter().chain([&lone]).all(|&id| !lab.is_awake(id)));
        assert_near!(lab.position(lone).at(0), speed / rate, 0.05);
    });
}

fn drifter_and_slow_faller_stay_awake<D: Dimension>() {
    let mut lab = Lab::<D>::default();
    let [drifter, spinner, faller] = [0.0, 5.0, 10.0].map(|x| lab.throw(ball(0.5), at(x, 0.0), 1e-4, 0.0));
    lab.edit(drifter, |it| it.gravity_scale = 0.0);
    lab.edit(spinner, |it| (it.gravity_scale, it.damping) = (0.0, Some(Damping { linear: 1.0, angular: 0.0 })));
    lab.set_velocity(spinner, D::Vector::ZERO, about_z::<D>(1e-3)).unwrap();
    lab.edit(faller, |it| (it.gravity_scale, it.damping) = (1e-3, Some(Damping { linear: 10.0, angular: 10.0 })));
    lab.watch(10.0, |lab| assert!([drifter, spinner, faller].iter().all(|&id| lab.is_awake(id))));
}
