//! The seven schemes, and force fields.

use std::sync::Arc;

use torsa::Integrator::*;

use crate::lab::*;

const ORDERS: [(Integrator, f32); 7] = [
    (ExplicitEuler, 1.0),
    (SemiImplicitEuler, 1.0),
    (BackwardEuler, 1.0),
    (Midpoint, 2.0),
    (PositionVerlet, 2.0),
    (VelocityVerlet, 2.0),
    (Rk4, 4.0),
];

in_both! {
    each_scheme_converges_at_its_order,
    each_scheme_treats_energy_in_its_way,
    backward_euler_tames_a_stiff_spring,
    coupled_bodies_keep_their_momentum,
    drag_gives_the_terminal_speed,
    fall_through_a_softened_attractor_keeps_its_energy,
    fields_act_on_touching_bodies,
    fast_spinner_is_substepped,
}

/// x'' = -4 x and θ'' = -4 θ, from x = θ = 1 at rest.
fn oscillator<D: Dimension>(scheme: Integrator) -> (Lab<D>, BodyId) {
    let mut lab = Lab::<D>::weightless();
    lab.tune(|it| it.spin_substeps = SpinSubsteps::MaxAngle(100.0));
    let body = lab.add(cube(1.0), turned(1.0, 0.0, 1.0));
    lab.edit(body, |it| it.integrator = Some(scheme));
    let law =
        |sample: &FieldSample<D>| Load { force: sample.position * -4.0, torque: sample.rotation.log() * (-4.0 / 6.0) };
    lab.add_field(ForceField::Custom(Arc::new(law)), None).unwrap();
    (lab, body)
}

fn each_scheme_converges_at_its_order<D: Dimension>() {
    for (scheme, order) in ORDERS {
        let errors = |steps: u32| {
            let (mut lab, body) = oscillator::<D>(scheme);
            (0..steps).for_each(|_| lab.step(1.0 / steps as f32, &SingleThread));
            [lab.position(body).at(0), lab.angle(body)].map(|found| (found - 2f32.cos()).abs())
        };
        let steps = if order > 2.0 { 6 } else { 64 };
        for (coarse, fine) in errors(steps).into_iter().zip(errors(2 * steps)) {
            assert_near!((coarse / fine).log2(), order, 0.25, scheme);
        }
    }
}

#[test]
fn each_scheme_converges_at_its_order_for_a_tumbling_body() {
    // The axis of a free symmetric top turns about its angular momentum at |L| / I.
    for (scheme, order) in ORDERS {
        let error = |steps: u32| {
            let mut lab = Lab::<Dim3>::weightless();
            lab.tune(|it| (it.integrator, it.spin_substeps) = (scheme, SpinSubsteps::MaxAngle(100.0)));
            let body = lab.add(block(1.0, 2.0, 1.0), Pose::IDENTITY);
            lab.set_velocity(body, Vec3::ZERO, vec3(2.0, 3.0, 0.0)).unwrap();
            let exact = Quat::from_scaled_axis(lab.get(body).angular_momentum() / (2.0 * 5.0 / 12.0)) * Vec3::Y;
            (0..steps).for_each(|_| lab.step(1.0 / steps as f32, &SingleThread));
            (lab.get(body).pose().rotation * Vec3::Y).distance(exact)
        };
        let steps = if order > 2.0 { 6 } else { 64 };
        // Splitting is exact for a symmetric top.
        assert!(error(2 * steps) < 2e-5 || (error(steps) / error(2 * steps)).log2() > order - 0.25, "{scheme:?}");
    }
}

#[test]
fn each_of_a_crowd_of_tops_precesses_at_its_own_rate() {
    // From discs to needles, and more of them than fill two batches of lanes.
    let mut lab = Lab::<Dim3>::weightless();
    let tops: [_; 60] = std::array::from_fn(|i| {
        let height = 0.15 + 0.004 * (i * i) as f32;
        let body = lab.add(block(1.0, height, 1.0), at(40.0 * i as f32, 0.0));
        lab.set_velocity(body, Vec3::ZERO, vec3(2.0, 3.0 - 0.1 * i as f32, 1.0)).unwrap();
        let moment = height * (1.0 + height * height) / 12.0;
        (body, Quat::from_scaled_axis(lab.get(body).angular_momentum() / moment) * Vec3::Y)
    });
    lab.run(1.0);
    for (body, exact) in tops {
        assert_near!(lab.get(body).pose().rotation * Vec3::Y, exact, 1e-4);
    }
}

fn each_scheme_treats_energy_in_its_way<D: Dimension>() {
    // With z = ω h, each step multiplies the energy by 1 + z², 1 / (1 + z²), 1 + z⁴ / 4 or 1 - z⁶ / 72.
    let (z, steps) = (0.2f32, 25);
    let factors = [
        (ExplicitEuler, 1.0 + z * z),
        (BackwardEuler, 1.0 / (1.0 + z * z)),
        (Midpoint, 1.0 + z.powi(4) / 4.0),
        (Rk4, 1.0 - z.powi(6) / 72.0),
    ];
    let energy_after = |scheme, steps: i32| {
        let (mut lab, body) = oscillator::<D>(scheme);
        (0..steps).for_each(|_| lab.step(0.5 * z, &SingleThread));
        lab.position(body).length_squared() + lab.get(body).velocity().length_squared() / 4.0
    };
    for (scheme, factor) in factors {
        assert_near!(
            energy_after(scheme, steps),
            factor.powi(steps),
            1e-5 + 0.01 * (factor.powi(steps) - 1.0).abs(),
            scheme
        );
    }
    for (scheme, bound) in [(SemiImplicitEuler, 0.6 * z), (VelocityVerlet, 0.3 * z * z), (PositionVerlet, 0.6 * z)] {
        assert_near!(energy_after(scheme, 5000), 1.0, bound, scheme);
    }
}

fn spring<D: Dimension>(anchor: Option<D::Vector>, stiffness: f32, rest_length: f32) -> ForceField<D> {
    ForceField::Spring { anchor, stiffness, damping: 0.0, rest_length }
}

fn backward_euler_tames_a_stiff_spring<D: Dimension>() {
    let mut lab = Lab::<D>::weightless();
    lab.tune(|it| it.integrator = BackwardEuler);
    let bodies = [lab.add(cube(1.0), at(-3.0, 0.0)), lab.add(cube(1.0), at(3.0, 0.0))];
    lab.add_field(spring(None, 1e6, 4.0), Some(&bodies)).unwrap();
    lab.run(DT);
    assert_near!(lab.position(bodies[1]).at(0), 2.0 + 1.0 / (1.0 + 2e6 * DT * DT), 1e-4);
}

fn coupled_bodies_keep_their_momentum<D: Dimension>() {
    for (scheme, _) in ORDERS {
        let mut lab = Lab::<D>::weightless();
        lab.tune(|it| it.integrator = scheme);
        let bodies = [(0.0, 1.0, 0.5), (5.0, 0.7, -1.0), (-6.0, 0.5, 2.0)]
            .map(|(x, size, speed)| lab.throw(cube(size), at(x, 0.0), 0.0, speed));
        lab.add_field(ForceField::MutualGravity { constant: 10.0, softening: 0.1 }, None).unwrap();
        lab.add_field(spring(None, 2.0, 4.0), Some(&bodies[..2])).unwrap();
        let before = lab.momenta().0;
        lab.run(3.0);
        assert!(lab.get(bodies[2]).velocity().at(0) > 0.1);
        assert_near!(lab.momenta().0, before, 1e-4, scheme);
    }
}

fn drag_gives_the_terminal_speed<D: Dimension>() {
    let mut lab = Lab::<D>::default();
    let body = lab.add(cube(1.0), Pose::IDENTITY);
    lab.add_field(ForceField::Drag { linear: 0.0, quadratic: 0.4, angular: 0.0, wind: D::Vector::ZERO }, None).unwrap();
    lab.run(1.0);
    let terminal = (G / 0.4).sqrt();
    assert_near!(lab.get(body).velocity().at(1), -terminal * (G / terminal).tanh(), 1e-3);
}

fn fields_act_on_touching_bodies<D: Dimension>() {
    let mut lab = Lab::<D>::default();
    lab.floor(0.0, 0.0);
    let body = lab.add(cube(1.0), at(1.0, 0.5));
    lab.add_field(spring(Some(v::<D>(0.0, 0.5, 0.0)), 4.0, 0.0), None).unwrap();
    lab.run(3.0);
    assert_near!(lab.position(body).at(0), 6f32.cos(), 3e-3);
}

fn fast_spinner_is_substepped<D: Dimension>() {
    for (rule, expected) in [(SpinSubsteps::MaxAngle(0.125), 5), (SpinSubsteps::Precise, 16)] {
        let mut lab = Lab::<D>::weightless();
        lab.tune(|it| (it.spin_substeps, it.integrator) = (rule, SemiImplicitEuler));
        let body = lab.add(block(2.0, 0.2, 0.2), Pose::IDENTITY);
        lab.set_velocity(body, D::Vector::ZERO, about_z::<D>(39.0)).unwrap();
        let calls = Arc::new(std::sync::atomic::AtomicU32::new(0));
        let counter = calls.clone();
        let law = move |_: &FieldSample<D>| {
            Load::default().with(|_| _ = counter.fetch_add(1, std::sync::atomic::Ordering::Relaxed))
        };
        lab.add_field(ForceField::Custom(Arc::new(law)), None).unwrap();
        lab.run(DT);
        assert_eq!(calls.load(std::sync::atomic::Ordering::Relaxed), expected);
        assert_near!(lab.angle(body), 39.0 * DT, 1e-6);
    }
}

#[test]
fn tumbling_body_flips_and_keeps_its_energy_and_angular_momentum() {
    for (size, spin) in [(vec3(1.0, 2.0, 3.0), vec3(0.05, 6.0, 0.05)), (vec3(0.1, 1.0, 2.0), vec3(0.3, 9.0, 0.2))] {
        let mut lab = Lab::<Dim3>::weightless();
        let body = lab.add(block(size.x, size.y, size.z), Pose::IDENTITY);
        lab.set_velocity(body, Vec3::ZERO, spin).unwrap();
        let (energy, momentum, mut lowest) = (lab.energy(), lab.momenta().1, 1f32);
        lab.watch(60.0, |lab| {
            assert_near!(lab.energy() / energy, 1.0, 1e-3);
            assert_near!(lab.momenta().1, momentum, 1e-4 * momentum.length());
            lowest = lowest.min((lab.get(body).pose().rotation * Vec3::Y).y);
        });
        assert!(lowest < -0.9);
    }
}

fn fall_through_a_softened_attractor_keeps_its_energy<D: Dimension>() {
    let mut lab = Lab::<D>::weightless();
    let attractor =
        |softening| ForceField::SoftenedAttractor { position: v::<D>(3.0, 0.0, 0.0), strength: 160.0, softening };
    assert_eq!(lab.add_field(attractor(-1.0), None).unwrap_err().field, "softening");
    lab.add_field(attractor(4.0), None).unwrap();
    let body = lab.add(ball(0.5), at(0.0, 0.0));
    lab.shift_origin(PrecisePoint::<D>::new(v::<D>(3.0, 0.0, 0.0)).exact()).unwrap();
    let (mut fastest, mut farthest) = (0.0f32, 0.0f32);
    lab.watch(4.0, |lab| {
        fastest = fastest.max(lab.get(body).velocity().length());
        farthest = farthest.max(lab.position(body).at(0));
    });
    // The potential is -strength / √(r² + softening²), so v² / 2 = 160 (1/4 - 1/5) at the centre.
    assert_near!(fastest, 4.0, 0.005);
    assert_near!(farthest, 3.0, 0.005);
}
