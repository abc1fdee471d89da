//! Explosions.

use torsa::fluid::{BlastImpulse, Explosion};

use crate::fluids::{any_shape, area_shown};
use crate::lab::*;
use crate::laws::draw;

in_both! {
    blast_pushes_by_distance_and_the_area_shown,
    near_blast_pushes_a_box_alike_however_it_is_cut_into_parts,
    wall_shields_what_it_hides,
    any_shadow_takes_its_area_off_a_face,
    blast_on_a_surface_pushes_it_and_stays_on_its_side,
    blast_gets_out_of_its_grenade_and_wakes_what_it_reaches,
}

fn blast_pushes_by_distance_and_the_area_shown<D: Dimension>() {
    draw("blast", |random| {
        let mut lab = Lab::<D>::weightless();
        let (distance, strength) = (random.scale(50.0, 200.0), random.scale(0.1, 100.0));
        let radius = distance * random.uniform(1.5, 4.0);
        let body =
            lab.add(ColliderOptions::new(any_shape(random, 1.5)), Pose::new(D::Vector::ZERO, random.rotation::<D>()));
        let expected = strength * (1.0 - distance / radius) * area_shown(&mut lab, body);
        let hit = lab.explode(Explosion::new(v::<D>(-distance, 0.0, 0.0), radius, strength), &|_| true).unwrap();
        assert_near!(lab.get(body).momentum(), v::<D>(expected, 0.0, 0.0), 0.05 * expected);
        assert_near!(hit[0].impulse, lab.get(body).momentum(), 1e-4 * expected);
    });
}

fn near_blast_pushes_a_box_alike_however_it_is_cut_into_parts<D: Dimension>() {
    draw("cut box", |random| {
        let (size, slices) = (D::Vector::from_fn(|_| random.scale(0.5, 3.0)), random.count(2, 8));
        let slice = Shape::cuboid(size * v::<D>(1.0, 1.0 / slices as f32, 1.0));
        let place = |index: usize| at(0.0, size.at(1) * ((index as f32 + 0.5) / slices as f32 - 0.5));
        let cut = Shape::compound((0..slices).map(|index| (place(index), slice.clone())));
        let pose = Pose::new(v::<D>(random.uniform(2.7, 4.0), 0.0, 0.0), random.rotation::<D>());
        let [whole, parts] = [Shape::cuboid(size), cut].map(|shape| {
            let mut lab = Lab::<D>::weightless();
            lab.add(ColliderOptions::new(shape), pose);
            lab.explode(Explosion::new(D::Vector::ZERO, 20.0, 1.0), &|_| true).unwrap()[0].impulse
        });
        assert_near!(parts, whole, 0.03 * whole.length());
    });
}

fn wall_shields_what_it_hides<D: Dimension>() {
    let mut lab = Lab::<D>::weightless();
    lab.fix(block(0.1, 10.0, 10.0), at(98.0, -5.0));
    let [hidden, half, open] = [-3.0, 0.0, 3.0].map(|y| lab.add(cube(1.0), at(100.0, y)));
    let behind_that = lab.add(cube(0.5), at(103.0, 3.1));
    let beyond = lab.add(cube(1.0), at(0.0, 201.0));
    lab.explode(Explosion::new(D::Vector::ZERO, 200.0, 2.0), &|_| true).unwrap();
    let pushes = [hidden, half, open, behind_that, beyond].map(|id| lab.get(id).momentum().length());
    pushes.into_iter().zip([0.0, 0.5, 1.0, 0.0, 0.0]).for_each(|(push, fraction)| assert_near!(push, fraction, 0.05));
    // Only its upper half is pushed.
    assert!(lab.spin(half) < -0.5);
}

fn any_shadow_takes_its_area_off_a_face<D: Dimension>() {
    const RAYS: usize = 64;
    draw("shadow", |random| {
        let errors = [(); 20].map(|()| {
            let (mut lab, size) = (Lab::<D>::weightless(), random.scale(0.2, 5.0));
            let body = lab.add(cube(size), at(0.5 * size, 0.0));
            let shield = if random.chance(0.5) { cube(2.0 * size) } else { ball(size) };
            let (way, off) = (random.uniform(-3.1, 3.1), random.uniform(0.6, 1.6) * size);
            let aside = if D::AXES == 2 { [off, 0.0] } else { [off * way.cos(), off * way.sin()] };
            lab.fix(shield, Pose::new(v::<D>(-2.0 * size, aside[0], aside[1]), random.rotation::<D>()));
            let origin = v::<D>(-100.0 * size, 0.0, 0.0);
            let place = |index: usize| ((index as f32 + 0.5) / RAYS as f32 - 0.5) * size;
            lab.refresh_queries();
            let lit = (0..RAYS * RAYS).filter(|index| {
                let way = v::<D>(0.0, place(index / RAYS), place(index % RAYS)) - origin;
                lab.queries().cast_ray(origin, way, f32::MAX, &|_| true).is_some_and(|hit| hit.distance > 99.5 * size)
            });
            let expected = lit.count() as f32 / (RAYS * RAYS) as f32;
            lab.explode(Explosion::new(origin, 200.0 * size, 2.0), &|_| true).unwrap();
            (lab.get(body).momentum().at(0) / size.powi(D::AXES as i32 - 1) - expected).abs()
        });
        // The tip of a shadow may slip between the blast's rays.
        assert!(errors.iter().all(|&error| error < 0.2) && errors.iter().sum::<f32>() < 0.03 * 20.0, "{errors:?}");
    });
}

fn blast_gets_out_of_its_grenade_and_wakes_what_it_reaches<D: Dimension>() {
    let mut lab = Lab::<D>::default();
    lab.floor(0.6, 0.0);
    let grenade = lab.add(ball(0.1), at(0.0, 0.1));
    let [pushed, spared] = [2.0, -2.0].map(|x| lab.add(cube(1.0), at(x, 0.5)));
    lab.run(2.0);
    let blast = Explosion::new(lab.position(grenade), 5.0, 3.0);
    let hit = lab.explode(blast, &|collider| collider.body() != spared).unwrap();
    assert!(matches!(hit[..], [BlastImpulse { body, impulse, .. }] if body == pushed && impulse.at(0) > 1.0));
    assert!(lab.is_awake(pushed) && !lab.is_awake(spared));
    assert_eq!(lab.explode(blast.with(|it| it.radius = 0.0), &|_| true).unwrap_err().field, "explosion radius");
}

fn blast_on_a_surface_pushes_it_and_stays_on_its_side<D: Dimension>() {
    for depth in [-1e-3, 0.0, 1e-3] {
        let mut lab = Lab::<D>::weightless();
        let blast = Explosion::new(v::<D>(depth, 0.0, 0.0), 100.0, 1.0);
        let target = lab.add(cube(1.0), at(0.5, 0.0));
        lab.explode(blast, &|_| true).unwrap();
        assert_near!(lab.get(target).momentum().at(0), 0.9, 0.1, depth);

        lab.remove_body(target);
        lab.fix(block(0.2, 20.0, 20.0), at(0.1, 0.0));
        let [before, _] = [-2.0, 2.0].map(|x| lab.spawn(BodyKind::Kinematic, cube(1.0), at(x, 0.0)));
        assert!(matches!(lab.explode(blast, &|_| true).unwrap()[..], [BlastImpulse { body, .. }] if body == before));
    }
}
