//! Far from the origin, and across a shift of it.

use torsa::fluid::Fluid;

use crate::busy::busy_world;
use crate::lab::*;
use crate::laws::{Random, draw};

in_both! {
    stack_stands_as_near_the_origin,
    character_walks_and_climbs_as_near_the_origin,
    queries_hit_as_near_the_origin,
    shift_keeps_contacts_and_sleep,
    shift_keeps_joints_to_the_world,
    shift_takes_fields_and_fluids_along,
    busy_world_stays_sound_through_shifts,
}

/// m
const MILLIMETRE: f32 = 1e-3;

/// About 10,000 km away, and no round number.
fn far<D: Dimension>(random: &mut Random) -> D::PreciseVector {
    let way =
        v::<D>(random.uniform(-1.0, 1.0), random.uniform(-1.0, 1.0), random.uniform(-1.0, 1.0)).direction().unwrap();
    precise::<D>(way * 1e7) + precise::<D>(D::Vector::splat(random.uniform(0.0, 1.0)))
}

fn precise<D: Dimension>(vector: D::Vector) -> D::PreciseVector {
    PrecisePoint::<D>::new(vector).exact()
}

fn from<D: Dimension>(lab: &Lab<D>, id: BodyId, origin: D::PreciseVector) -> D::Vector {
    PrecisePoint::<D>::exactly(lab.get(id).precise_position() - origin).rounded()
}

fn opposite<D: Dimension>(shift: D::PreciseVector) -> D::PreciseVector {
    D::PreciseVector::default() - shift
}

/// A copy with each body put so much further on.
fn moved<D: Dimension>(lab: &Lab<D>, shift: D::PreciseVector) -> Lab<D> {
    lab.clone().with(|copy| {
        lab.bodies().for_each(|(id, body)| copy.set_precise_position(id, body.precise_position() + shift).unwrap());
        copy.refresh_queries();
    })
}

fn stack<D: Dimension>(random: &mut Random) -> (Lab<D>, Vec<BodyId>) {
    let (mut lab, size) = (Lab::<D>::at_any_rate(random), random.scale(0.2, 2.0));
    lab.floor(0.6, 0.0);
    let place = |level: usize| at(0.03 * size * (level % 3) as f32, (level as f32 + 0.5) * size);
    let boxes = (0..random.count(3, 10)).map(|level| lab.add(cube(size), place(level))).collect();
    (lab, boxes)
}

fn stack_stands_as_near_the_origin<D: Dimension>() {
    draw("far stack", |random| {
        let ((mut near, boxes), place) = (stack::<D>(random), far::<D>(random));
        let mut away = moved(&near, place);
        [&mut near, &mut away].into_iter().for_each(|lab| lab.run(5.0));
        for id in boxes {
            assert_near!(from(&away, id, place), near.position(id), MILLIMETRE);
            assert!(!away.is_awake(id));
        }
    });
}

fn character_walks_and_climbs_as_near_the_origin<D: Dimension>() {
    draw("far walk", |random| {
        for kind in [BodyKind::Kinematic, BodyKind::Dynamic] {
            let (mut near, place) = (Lab::<D>::at_any_rate(random), far::<D>(random));
            near.floor(0.6, 0.0);
            (1..4).for_each(|stair| {
                _ = near.fix(block(20.0, 0.4, 4.0), at(11.0 + stair as f32, 0.2 * stair as f32 - 0.2))
            });
            let lift = near.spawn(BodyKind::Kinematic, block(2.0, 0.2, 4.0), at(-0.3, 0.1));
            near.set_velocity(lift, v::<D>(0.1, 0.0, 0.1), D::Angular::ZERO).unwrap();
            let hero = near.spawn(kind, ColliderOptions::new(Shape::capsule(0.4, 1.0)), at(0.0, 1.3));
            let (speed, dt) = (random.uniform(1.5, 4.0), near.dt());
            // The third has the origin brought to it on the way.
            let mut labs =
                [(near.clone(), Default::default()), (moved(&near, place), place), (moved(&near, place), place)];
            let mut characters = [Character::<D>::default(); 3];
            for step in 0..(5.0 / dt) as u32 {
                if step == (0.7 / dt) as u32 {
                    labs[2].0.shift_origin(std::mem::take(&mut labs[2].1)).unwrap();
                }
                for ((lab, _), character) in labs.iter_mut().zip(&mut characters) {
                    let wish = if step as f32 * dt > 1.0 { speed } else { 0.0 };
                    character.state.velocity = v::<D>(wish, character.state.velocity.at(1), 0.0);
                    lab.refresh_queries();
                    lab.move_character(hero, character, dt).unwrap();
                    lab.run(dt);
                }
                let [expected, others @ ..] = labs.each_ref().map(|(lab, origin)| from(lab, hero, *origin));
                others.into_iter().for_each(|found| assert_near!(found, expected, MILLIMETRE, kind, step));
            }
            assert_near!(labs[0].0.position(hero).at(1), 1.51, 0.01);
        }
    });
}

fn queries_hit_as_near_the_origin<D: Dimension>() {
    draw("far queries", |random| {
        let (mut near, place) = (Lab::<D>::default(), far::<D>(random));
        near.fix(ColliderOptions::new(soup(10, 1.0)), at(-5.0, 0.0));
        for collider in [cube(0.3), ball(0.1), ColliderOptions::new(Shape::capsule(0.2, 1.0))] {
            near.fix(collider, Pose::new(v::<D>(random.uniform(-1.0, 1.0), 1.0, 0.0), random.rotation::<D>()));
        }
        near.refresh_queries();
        let away = moved(&near, place);
        for _ in 0..100 {
            let (start, way) =
                (v::<D>(random.uniform(-1.5, 1.5), 3.0, 0.0), v::<D>(random.uniform(-0.3, 0.3), -1.0, 0.0));
            let [expected, found] = [near.queries_from(Default::default()), away.queries_from(place)].map(|queries| {
                let hits = [
                    queries.cast_ray(start, way, 9.0, &|_| true),
                    queries.cast_shape(&Shape::ball(0.2), Pose::at(start), way, 9.0, &|_| true),
                    queries.project_point(start, 9.0, &|_| true),
                ];
                hits.map(Option::unwrap)
            });
            (0..3).for_each(|query| assert_near!(found[query].distance, expected[query].distance, MILLIMETRE));
            // At a join, a ball touches two facets within the cast's tolerance, and either may give the point.
            assert_near!(found[0].point, expected[0].point, MILLIMETRE);
        }
    });
}

fn shift_keeps_contacts_and_sleep<D: Dimension>() {
    draw("shifted stack", |random| {
        let ((mut still, boxes), shift) = (stack::<D>(random), far::<D>(random));
        for seconds in [0.2, 4.0] {
            still.run(seconds);
            let mut shifted = still.clone().with(|lab| lab.events.clear());
            shifted.shift_origin(shift).unwrap();
            assert_eq!(shifted.contacts().count(), still.contacts().count());
            [&mut still, &mut shifted].into_iter().for_each(|lab| lab.run(0.1));
            assert_eq!(shifted.events, []);
            for &id in &boxes {
                assert_near!(from(&shifted, id, opposite::<D>(shift)), still.position(id), 0.1 * MILLIMETRE);
                assert_eq!([still.is_awake(id), shifted.is_awake(id)], [seconds < 1.0; 2]);
            }
        }
    });
}

fn shift_keeps_joints_to_the_world<D: Dimension>() {
    draw("shifted pendulum", |random| {
        let (mut still, pivot) = (Lab::<D>::at_any_rate(random), random.uniform(-3.0, 3.0));
        let bob = still.add(ball(0.1), at(pivot + 1.0, 0.3));
        let hinge = JointOptions::new(JointKind::Hinge(JointAxis::FREE), [at(pivot, 0.3), at(-1.0, 0.0)]);
        let joint = still.add_joint(None, bob, hinge, 0).unwrap();
        let (mut shifted, shift) = (still.clone(), far::<D>(random));
        for (shift, origin) in [(shift, opposite::<D>(shift)), (opposite::<D>(shift), Default::default())] {
            shifted.shift_origin(shift).unwrap();
            [&mut still, &mut shifted].into_iter().for_each(|lab| lab.run(1.0));
            assert_near!(from(&shifted, bob, origin), still.position(bob), MILLIMETRE);
            assert_eq!((shifted.bodies().count(), shifted.joint_bodies(joint)), (1, Some((None, bob))));
        }
        assert_near!(shifted.joint_frames(joint).unwrap()[0].position, v::<D>(pivot, 0.3, 0.0), 1e-6);
        assert!(shifted.remove_body(bob) && shifted.validate().is_ok());
    });
}

fn shift_takes_fields_and_fluids_along<D: Dimension>() {
    let mut still = Lab::<D>::default();
    still.add_fluid(Fluid::water(D::Vector::splat(4.0))).unwrap();
    let bodies = [0.0, 9.0].map(|x| still.add(ball(0.5).with(|it| it.density = 500.0), at(x, 0.5)));
    let spring =
        ForceField::Spring { anchor: Some(v::<D>(9.0, 2.0, 0.0)), stiffness: 9e3, damping: 0.0, rest_length: 1.0 };
    still.add_field(spring, Some(&bodies[1..])).unwrap();
    let shift = precise::<D>(v::<D>(300.0, -200.0, 100.0));
    let mut shifted = still.clone().with(|lab| lab.shift_origin(shift).unwrap());
    [&mut still, &mut shifted].into_iter().for_each(|lab| lab.run(2.0));
    bodies
        .into_iter()
        .for_each(|id| assert_near!(from(&shifted, id, opposite::<D>(shift)), still.position(id), MILLIMETRE));
}

fn busy_world_stays_sound_through_shifts<D: Dimension>() {
    let (mut lab, mut random) = (busy_world::<D>(60), Random::new("shifts", 0));
    for _ in 0..10 {
        lab.run(0.3);
        let Vec3 { x, y, z } = random.vector(2000.0);
        let energies = |lab: &Lab<D>| lab.bodies().map(|(_, body)| body.kinetic_energy()).sum::<f32>();
        let mut still = lab.clone();
        lab.shift_origin(precise::<D>(v::<D>(x, y, z))).unwrap();
        [&mut still, &mut lab].into_iter().for_each(|lab| lab.run(DT));
        assert_near!(energies(&lab), energies(&still), 0.01 * energies(&still));
    }
    assert!(lab.shift_origin(precise::<D>(D::Vector::splat(f32::NAN))).is_err());
}
