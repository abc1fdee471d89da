//! One-way platforms under impacts.

use crate::lab::*;
use crate::laws::draw;

in_both! {
    body_that_is_knocked_onto_a_platform_stays_on_it,
    body_that_is_put_into_a_platform_falls_through,
}

fn with_platform<D: Dimension>(mut lab: Lab<D>) -> Lab<D> {
    lab.fix(block(20.0, 0.1, 20.0).with(|it| it.one_way = Some(v::<D>(0.0, 1.0, 0.0))), at(0.0, -0.05));
    lab
}

/// The lower crate is too far from the platform for a contact when the upper one hits it.
fn body_that_is_knocked_onto_a_platform_stays_on_it<D: Dimension>() {
    draw("knocked onto a platform", |random| {
        let lab = Lab::<D>::at_any_rate(random).without_gravity();
        for tenths in 4..12 {
            let (mut lab, gap) = (with_platform(lab.clone()), random.uniform(0.025, 0.04));
            let speed = 2.0 * (gap + 0.01 * tenths as f32) / lab.dt();
            let lower = lab.add(cube(1.0), at(0.0, 0.5 + gap));
            lab.throw(cube(1.0), at(0.0, 1.5 + gap), 0.0, -speed);
            lab.run(1.0);
            assert!(lab.position(lower).at(1) > 0.49);
        }
    });
}

fn body_that_is_put_into_a_platform_falls_through<D: Dimension>() {
    let mut lab = with_platform(Lab::<D>::default());
    let id = lab.add(cube(1.0), at(0.0, 0.45));
    lab.run(1.0);
    assert_near!(lab.position(id).at(1), 0.45 - 0.5 * G, 0.1);
}
