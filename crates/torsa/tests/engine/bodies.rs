//! Mass, forces, locks, damping and limits.

use std::f32::consts::PI;

use crate::lab::*;

in_both! {
    force_off_the_centre_gives_speed_and_spin,
    force_through_the_centre_gives_no_spin_and_lasts_one_step,
    densities_weight_the_centre_of_mass,
    body_turns_about_its_centre_of_mass,
    zero_mass_is_immovable,
    gravity_scale_and_locks_shape_a_fall,
    damping_is_exact_at_any_tick_rate,
    spin_is_limited_and_negligible_spin_is_dropped,
    tiny_torque_builds_up_spin,
    slow_motion_works_far_from_the_origin,
    collision_keeps_angular_momentum,
    bad_input_is_refused_and_changes_nothing,
    runaway_body_is_stopped_and_reported,
}

fn force_off_the_centre_gives_speed_and_spin<D: Dimension>() {
    let mut lab = Lab::<D>::weightless();
    let body = lab.add(cube(1.0).with(|it| it.density = 2.0), Pose::IDENTITY);
    let force = v::<D>(0.0, 100.0, 0.0);
    lab.apply_load(body, Load { force, torque: D::cross(v::<D>(1.0, 0.0, 0.0), force) }).unwrap();
    lab.step(0.1, &SingleThread);
    assert_near!(lab.get(body).velocity(), v::<D>(0.0, 5.0, 0.0), 1e-5);
    assert_near!(lab.get(body).angular_velocity(), about_z::<D>(30.0), 1e-4);
}

fn force_through_the_centre_gives_no_spin_and_lasts_one_step<D: Dimension>() {
    let mut lab = Lab::<D>::weightless();
    let body = lab.add(cube(1.0), turned(0.0, 0.0, 0.4));
    lab.apply_load(body, Load { force: v::<D>(64.0, 0.0, 0.0), torque: D::Angular::ZERO }).unwrap();
    lab.run(1.0);
    assert_near!(lab.get(body).velocity(), v::<D>(1.0, 0.0, 0.0), 1e-6);
    assert_eq!(lab.get(body).angular_velocity(), D::Angular::ZERO);
}

fn densities_weight_the_centre_of_mass<D: Dimension>() {
    let mut lab = Lab::<D>::weightless();
    let apart = lab.add(cube(1.0), Pose::IDENTITY);
    lab.add_collider(apart, cube(1.0).with(|it| (it.density, it.pose) = (3.0, at(2.0, 0.0))), 0).unwrap();
    let shape = Shape::weighted_compound([(at(0.0, 0.0), cube(1.0).shape, 1.0), (at(2.0, 0.0), cube(1.0).shape, 3.0)]);
    let together = lab.add(ColliderOptions::new(shape), Pose::IDENTITY);
    for body in [apart, together] {
        assert_near!(lab.mass(body), 4.0, 1e-6);
        assert_near!(lab.get(body).center_of_mass(), v::<D>(1.5, 0.0, 0.0), 1e-6);
        let moment = 4.0 / 6.0 + 1.5 * 1.5 + 3.0 * 0.5 * 0.5;
        assert_near!(lab.get(body).inverse_mass().inverse_inertia.apply(about_z::<D>(moment)), about_z::<D>(1.0), 1e-5);
    }
}

#[test]
fn stacked_cubes_have_the_inertia_of_a_bar() {
    let shape = Shape::<Dim3>::compound([-1.0, 0.0, 1.0].map(|y| (at(0.0, y), cube(1.0).shape)));
    let found = shape.mass_properties(1.0);
    assert_eq!(found.mass, 3.0);
    assert!(found.inertia.abs_diff_eq(glam::Mat3::from_diagonal(vec3(2.5, 0.5, 2.5)), 1e-6));
}

#[test]
fn one_lock_leaves_the_other_axes_alone() {
    let mut lab = Lab::<Dim3>::weightless();
    let body = lab.add(ball(0.5), Pose::IDENTITY);
    lab.weigh(body, 10.0);
    lab.edit(body, |it| it.locks = Locks::new([false; 3], [true, false, false]));
    lab.apply_impulse(body, Vec3::ZERO, vec3(3.0, 2.0, 0.0)).unwrap();
    lab.run(1.0);
    assert_near!(lab.get(body).angular_velocity(), vec3(0.0, 2.0, 0.0), 1e-5);
}

fn body_turns_about_its_centre_of_mass<D: Dimension>() {
    let mut lab = Lab::<D>::weightless();
    let body = lab.add(ball(0.5).with(|it| it.pose = at(1.0, 0.0)), Pose::IDENTITY);
    lab.set_velocity(body, D::Vector::ZERO, about_z::<D>(PI)).unwrap();
    assert_near!(lab.get(body).velocity_at(D::Vector::ZERO), v::<D>(0.0, -PI, 0.0), 1e-6);
    lab.run(1.0);
    assert_near!(lab.get(body).center_of_mass(), v::<D>(1.0, 0.0, 0.0), 1e-6);
    assert_near!(lab.position(body), v::<D>(2.0, 0.0, 0.0), 1e-5);
}

fn zero_mass_is_immovable<D: Dimension>() {
    let mut lab = Lab::<D>::default();
    let (anvil, load) = (lab.add(cube(1.0), Pose::IDENTITY), lab.add(cube(1.0), at(0.2, 2.0)));
    lab.weigh(anvil, 0.0);
    lab.apply_impulse(anvil, v::<D>(5.0, 0.0, 0.0), about_z::<D>(5.0)).unwrap();
    lab.run(2.0);
    assert_eq!(lab.get(anvil).pose(), Pose::IDENTITY);
    assert_near!(lab.position(load).at(1), 1.0, 1e-3);
}

fn gravity_scale_and_locks_shape_a_fall<D: Dimension>() {
    let mut lab = Lab::<D>::default();
    let body = lab.throw(ball(0.5), Pose::IDENTITY, 3.0, 10.0);
    lab.edit(body, |it| (it.gravity_scale, it.locks) = (0.5, Locks::new([true, false, false], [false; 3])));
    lab.run(2.0);
    assert_near!(lab.position(body), v::<D>(0.0, 20.0 - G, 0.0), 1e-4);
}

fn damping_is_exact_at_any_tick_rate<D: Dimension>() {
    for hz in [10, 30, 64, 240] {
        let mut lab = Lab::<D>::default();
        let body = lab.add(ball(0.5), Pose::IDENTITY);
        lab.set_velocity(body, v::<D>(10.0, 0.0, 0.0), about_z::<D>(10.0)).unwrap();
        lab.tune(|it| it.damping = Damping { linear: 2.0, ..Damping::from_share_kept(1.0, 0.99) });
        (0..2 * hz).for_each(|_| lab.step(1.0 / hz as f32, &SingleThread));
        let (kept, terminal) = ((-4f32).exp(), -G / 2.0);
        assert_near!(lab.get(body).velocity(), v::<D>(10.0 * kept, terminal * (1.0 - kept), 0.0), 2e-4, hz);
        assert_near!(
            lab.position(body),
            v::<D>(5.0 * (1.0 - kept), terminal * (2.0 - 0.5 * (1.0 - kept)), 0.0),
            2e-4,
            hz
        );
        assert_near!(lab.spin(body), 10.0 * 0.99 * 0.99, 5e-4, hz);
    }
}

fn spin_is_limited_and_negligible_spin_is_dropped<D: Dimension>() {
    for (spin, own_limit, expected) in
        [(-800.0, None, -800.0), (-3e4, None, -1e4), (80.0, Some(70.0), 70.0), (5e-5, None, 0.0)]
    {
        let mut lab = Lab::<D>::weightless();
        let body = lab.add(ball(0.5), Pose::IDENTITY);
        lab.edit(body, |it| it.max_angular_speed = own_limit);
        lab.set_velocity(body, D::Vector::ZERO, about_z::<D>(spin)).unwrap();
        lab.run(0.1);
        assert_near!(lab.spin(body), expected, 1e-5);
    }
}

fn tiny_torque_builds_up_spin<D: Dimension>() {
    let mut lab = Lab::<D>::weightless();
    let body = lab.add(cube(1.0), Pose::IDENTITY);
    for _ in 0..64 {
        lab.apply_load(body, Load { force: D::Vector::ZERO, torque: about_z::<D>(1e-4) }).unwrap();
        lab.run(DT);
    }
    assert_near!(lab.spin(body), 6e-4, 1e-7);
}

fn slow_motion_works_far_from_the_origin<D: Dimension>() {
    for x in [1e4, -6e4] {
        let mut lab = Lab::<D>::weightless();
        let body = lab.throw(ball(0.5), at(x, 0.0), 0.01, 0.0);
        lab.run(50.0);
        assert_near!(lab.position(body).at(0), x + 0.5, 4e-3);
    }
}

fn collision_keeps_angular_momentum<D: Dimension>() {
    for (restitution, offset, spin) in [(0.0, 0.4, 8.0), (0.5, 0.9, 12.0), (1.0, -0.3, 5.0), (0.0, 0.0, 25.0)] {
        let mut lab = Lab::<D>::weightless();
        let striker = lab.add(surfaced(block(1.5, 0.5, 0.8), 0.5, restitution), at(-3.0, offset));
        lab.set_velocity(striker, v::<D>(3.0, 0.0, 0.0), D::Angular::splat(0.2 * spin) + about_z::<D>(spin)).unwrap();
        let target = lab.add(block(1.0, 2.0, 1.5), Pose::IDENTITY);
        let (linear, angular) = lab.momenta();
        lab.run(5.0);
        assert!(lab.get(target).velocity().length() > 0.1);
        assert_near!(lab.momenta().0, linear, 1e-4 * linear.length());
        assert_near!(lab.momenta().1, angular, 1e-3 * angular.length(), restitution, spin);
    }
}

fn bad_input_is_refused_and_changes_nothing<D: Dimension>() {
    let mut lab = Lab::<D>::weightless();
    let body = lab.add(cube(1.0), Pose::IDENTITY);
    let pin = JointOptions::new(JointKind::PIN, [Pose::IDENTITY; 2]);
    let refusals = [
        (lab.set_pose(body, at(f32::NAN, 0.0)), "position"),
        (lab.set_velocity(body, v::<D>(f32::INFINITY, 0.0, 0.0), D::Angular::ZERO), "velocity"),
        (lab.set_mass_override(body, MassOverride::default().with(|it| it.mass = Some(-1.0))), "mass"),
        (lab.add_collider(body, ball(0.0), 0).map(drop), "radius"),
        (lab.add_collider(body, ColliderOptions::new(soup(2, 1.0)), 0).map(drop), "shape"),
        (lab.add_joint(Some(body), body, pin, 0).map(drop), "joint"),
        (Shape::<D>::convex_hull(&[0.0, 1.0, 2.0, 3.0].map(|x| v::<D>(x, x, 0.0))).map(drop), "hull"),
    ];
    for (outcome, field) in refusals {
        assert_eq!(outcome.unwrap_err().field, field);
    }
    lab.run(0.1);
    assert_eq!((lab.get(body).pose(), lab.mass(body), lab.get(body).colliders().len()), (Pose::IDENTITY, 1.0, 1));
}

fn runaway_body_is_stopped_and_reported<D: Dimension>() {
    let mut lab = Lab::<D>::weightless();
    let (cursed, other) = (lab.add(cube(1.0), at(1.0, 0.0)), lab.throw(cube(1.0), at(5.0, 0.0), 1.0, 0.0));
    let law = |_: &FieldSample<D>| Load { force: D::Vector::splat(f32::NAN), torque: D::Angular::ZERO };
    lab.add_field(ForceField::Custom(std::sync::Arc::new(law)), Some(&[cursed])).unwrap();
    lab.run(1.0);
    assert_eq!((lab.position(cursed), lab.position(other)), (v::<D>(1.0, 0.0, 0.0), v::<D>(6.0, 0.0, 0.0)));
    assert!(matches!(lab.events[0], Event::Runaway { body, .. } if body == cursed));
}
