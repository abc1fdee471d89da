//! Edits that move the centre of mass of a moving body.

use crate::lab::*;

in_both! {
    split_keeps_momentum_and_energy,
    every_edit_of_the_centre_keeps_the_rigid_motion,
    new_body_has_its_velocity_at_its_final_centre,
    body_that_is_held_in_place_does_not_drift,
}

fn cube_at<D: Dimension>(x: f32) -> ColliderOptions<D> {
    cube(1.0).with(|it| (it.pose, it.density) = (at(x, 0.0), 100.0))
}

/// Ten cubes of 100 kg in a row, which spins at 2 rad/s about its middle.
fn spinning_row<D: Dimension>(lab: &mut Lab<D>, kind: BodyKind) -> (BodyId, Vec<ColliderId>) {
    let row = lab.add_body(kind, turned(0.0, 0.0, 0.7), 0).unwrap();
    let cubes = (0..10).map(|i| lab.add_collider(row, cube_at(i as f32 - 4.5), 0).unwrap()).collect();
    lab.set_velocity(row, D::Vector::ZERO, about_z::<D>(2.0)).unwrap();
    (row, cubes)
}

fn split_keeps_momentum_and_energy<D: Dimension>() {
    let mut lab = Lab::<D>::weightless();
    let (row, cubes) = spinning_row(&mut lab, BodyKind::Dynamic);
    lab.run(0.25);
    let (whole, momenta, energy) = (lab.get(row).clone(), lab.momenta(), lab.energy());

    let half = lab.add_body(BodyKind::Dynamic, whole.pose(), 0).unwrap();
    let center = whole.pose().transform_point(v::<D>(2.5, 0.0, 0.0));
    lab.set_velocity(half, whole.velocity_at(center), whole.angular_velocity()).unwrap();
    for &cube in &cubes[5..] {
        let options = lab.collider(cube).unwrap().options().clone();
        lab.remove_collider(cube);
        lab.add_collider(half, options, 0).unwrap();
    }
    assert_near!(lab.get(row).velocity(), whole.pose().rotation.rotate(v::<D>(0.0, -5.0, 0.0)), 1e-4);
    assert_near!(lab.energy(), energy, 1e-4 * energy);
    lab.run(1.0);
    assert_near!(lab.momenta().0, momenta.0, 0.1);
    assert_near!(lab.momenta().1, momenta.1, 1e-3 * momenta.1.length());
}

fn every_edit_of_the_centre_keeps_the_rigid_motion<D: Dimension>() {
    let edits: [fn(&mut Lab<D>, BodyId, ColliderId); 6] = [
        |lab, _, cube| assert!(lab.remove_collider(cube)),
        |lab, row, _| _ = lab.add_collider(row, cube_at(8.0), 0).unwrap(),
        |lab, _, cube| lab.set_collider(cube, cube_at(5.5)).unwrap(),
        |lab, _, cube| lab.set_collider(cube, cube_at(-4.5).with(|it| it.sensor = true)).unwrap(),
        |lab, row, _| {
            let values = MassOverride::default().with(|it| it.center = Some(v::<D>(1.0, 2.0, 3.0)));
            lab.set_mass_override(row, values).unwrap();
        },
        |lab, row, _| {
            let mass = InverseMass { center: v::<D>(1.0, 2.0, 3.0), ..*lab.get(row).inverse_mass() };
            lab.set_inverse_mass(row, mass).unwrap();
        },
    ];
    for (number, edit) in edits.into_iter().enumerate() {
        let mut lab = Lab::<D>::default();
        let (row, cubes) = spinning_row(&mut lab, BodyKind::Dynamic);
        lab.run(0.25);
        let before = lab.get(row).clone();
        edit(&mut lab, row, cubes[0]);
        let after = lab.get(row);
        assert!((after.center_of_mass() - before.center_of_mass()).length() > 0.4, "{number}");
        assert_near!(after.velocity(), before.velocity_at(after.center_of_mass()), 1e-4, number);
        assert_eq!(after.angular_velocity(), before.angular_velocity());
    }
}

fn new_body_has_its_velocity_at_its_final_centre<D: Dimension>() {
    let mut lab = Lab::<D>::weightless();
    lab.run(0.25);
    let (row, cubes) = spinning_row(&mut lab, BodyKind::Dynamic);
    lab.set_velocity(row, v::<D>(1.0, 0.0, 0.0), about_z::<D>(2.0)).unwrap();
    lab.remove_collider(cubes[0]);
    lab.add_collider(row, cube_at(9.0), 0).unwrap();
    lab.run(0.25);
    assert_near!(lab.get(row).velocity(), v::<D>(1.0, 0.0, 0.0), 1e-6);
}

fn body_that_is_held_in_place_does_not_drift<D: Dimension>() {
    for (kind, is_locked) in [(BodyKind::Kinematic, false), (BodyKind::Dynamic, true)] {
        let mut lab = Lab::<D>::weightless();
        let (row, cubes) = spinning_row(&mut lab, kind);
        lab.edit(row, |it| it.locks = Locks::new([is_locked; 3], [false; 3]));
        lab.run(0.25);
        lab.remove_collider(cubes[0]);
        assert_eq!(lab.get(row).velocity(), D::Vector::ZERO);
        assert_near!(lab.spin(row), 2.0, 1e-4);
    }
}
