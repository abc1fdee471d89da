//! Islands and their plans last from step to step, and must follow every edit.

use crate::lab::*;
use crate::laws::{Random, draw};

in_both! {
    row_is_one_island_until_a_link_of_it_goes,
    crate_thrown_out_of_a_large_pile_keeps_to_its_parabola_and_is_soon_free,
    islands_follow_random_edits,
    field_acts_at_once_on_a_body_whose_contacts_do_not_change,
    puck_that_is_struck_as_it_falls_asleep_keeps_its_friction,
    pendulum_takes_more_substeps_as_its_steps_grow,
}

fn sizes<D: Dimension>(lab: &Lab<D>) -> Vec<usize> {
    lab.islands().map(|island| island.bodies.len()).collect::<Vec<_>>().with(|sizes| sizes.sort_unstable())
}

fn row_is_one_island_until_a_link_of_it_goes<D: Dimension>() {
    draw("row of islands", |random| {
        let (mut lab, count) = (Lab::<D>::sleepless(), random.count(4, 40));
        lab.floor(0.6, 0.0);
        let row: Vec<_> = (0..count).map(|index| lab.add(cube(1.0), at(index as f32, 0.5))).collect();
        lab.run(0.1);
        assert_eq!(sizes(&lab), [count]);

        let taken = random.count(1, count - 2);
        let parts = vec![taken, count - 1 - taken].with(|sizes| sizes.sort_unstable());
        lab.set_pose(row[taken], at(0.0, 100.0)).unwrap();
        lab.run(lab.dt());
        assert_eq!(sizes(&lab), parts);
        assert!(!lab.get(row[taken]).is_constrained());

        // The newcomer has the index of the body that it replaces.
        lab.remove_body(row[taken]);
        let newcomer = lab.add(cube(1.0), at(taken as f32, 0.5));
        lab.run(lab.dt());
        assert_eq!(sizes(&lab), [count]);

        lab.edit(newcomer, |it| it.kind = BodyKind::Kinematic);
        lab.run(lab.dt());
        assert_eq!(sizes(&lab), parts);
    });
}

fn crate_thrown_out_of_a_large_pile_keeps_to_its_parabola_and_is_soon_free<D: Dimension>() {
    draw("crate out of a pile", |random| {
        let (mut lab, count) = (Lab::<D>::sleepless(), random.count(600, 800));
        let size = random.uniform(0.2, 1.0);
        lab.fix(block(2.0 * size * count as f32, 1.0, 4.0), at(0.0, -0.5));
        let slick = || surfaced(cube(size), 0.0, 0.0);
        let row: Vec<_> = (0..count).map(|index| lab.add(slick(), at(index as f32 * size, 0.5 * size))).collect();
        lab.run(0.1);
        assert_eq!(sizes(&lab), [count]);

        let taken = random.count(1, count - 2);
        let (start, gravity) = (lab.position(row[taken]), lab.settings().gravity);
        let velocity = v::<D>(0.0, size / lab.dt() * random.uniform(0.6, 1.0), 0.0);
        lab.set_velocity(row[taken], velocity, about_z::<D>(0.0)).unwrap();
        for step in 1..=12 {
            lab.run(lab.dt());
            let time = step as f32 * lab.dt();
            let expected = start + velocity * time + gravity * (0.5 * time * time);
            assert!((lab.position(row[taken]) - expected).length() < 0.01 * size, "in step {step}");
        }
        assert!(!lab.get(row[taken]).is_constrained());
        assert_eq!(sizes(&lab), vec![taken, count - 1 - taken].with(|sizes| sizes.sort_unstable()));
    });
}

/// A joint that holds two bodies as they are.
fn join<D: Dimension>(lab: &mut Lab<D>, [a, b]: [BodyId; 2], kind: JointKind<D>) {
    let [first, second] = [a, b].map(|id| lab.get(id).pose());
    let to_first = first.rotation.inverted();
    let frame = Pose::new(to_first.rotate(second.position - first.position), to_first.compose(second.rotation));
    if a != b {
        lab.add_joint(Some(a), b, JointOptions::new(kind, [frame, Pose::IDENTITY]), 0).unwrap();
    }
}

fn edit_at_random<D: Dimension>(lab: &mut Lab<D>, random: &mut Random, bodies: &mut [BodyId]) {
    let (place, other) = (random.count(0, bodies.len() - 1), random.pick(bodies));
    let (id, anywhere) = (bodies[place], at(random.uniform(-6.0, 6.0), random.uniform(0.5, 3.0)));
    let joints: Vec<_> = lab.joints().map(|(id, _)| id).collect();
    let fields: Vec<_> = lab.fields().map(|(id, ..)| id).collect();
    match random.count(0, 10) {
        0 => {
            lab.remove_body(id);
            bodies[place] = lab.add(if random.chance(0.5) { cube(1.0) } else { ball(0.5) }, anywhere);
        }
        1 => lab.set_pose(id, anywhere).unwrap(),
        2 => {
            let kind = random.pick(&[BodyKind::Dynamic, BodyKind::Dynamic, BodyKind::Kinematic, BodyKind::Static]);
            lab.edit(id, |it| it.kind = kind);
        }
        3 => join(lab, [id, other], JointKind::Fixed),
        4 => join(lab, [id, other], JointKind::Hinge(JointAxis::FREE)),
        5 | 6 if !joints.is_empty() => _ = lab.remove_joint(random.pick(&joints)),
        7 => {
            let friction = random.zero_or(0.1, 1.0);
            lab.edit(id, |it| it.ground_friction = friction);
        }
        8 if fields.is_empty() => {
            lab.add_field(ForceField::MutualGravity { constant: 0.1, softening: 1.0 }, Some(&[id, other])).unwrap();
        }
        8 => _ = lab.remove_field(fields[0]),
        _ => lab.apply_impulse(id, v::<D>(random.uniform(-3.0, 3.0), 2.0, 0.0), D::Angular::ZERO).unwrap(),
    }
}

/// After each step the world holds its islands against the constraints as they are.
fn islands_follow_random_edits<D: Dimension>() {
    draw("edited islands", |random| {
        let mut lab = Lab::<D>::at_any_rate(random);
        lab.floor(0.6, 0.0);
        let mut bodies: Vec<_> = (0..12).map(|index| lab.add(cube(1.0), at(1.2 * index as f32 - 6.0, 0.5))).collect();
        for _ in 0..60 {
            (0..random.count(1, 4)).for_each(|_| edit_at_random(&mut lab, random, &mut bodies));
            // A long pause lets some fall asleep.
            let steps = if random.chance(0.1) { 100 } else { random.count(1, 3) };
            (0..steps).for_each(|_| lab.run(lab.dt()));
        }
    });
}

fn field_acts_at_once_on_a_body_whose_contacts_do_not_change<D: Dimension>() {
    draw("late field", |random| {
        let mut lab = Lab::<D>::at_any_rate(random).with(|lab| lab.tune(|it| it.sleeping = false));
        lab.floor(0.0, 0.0);
        let size = random.scale(0.3, 3.0);
        let id = lab.add(surfaced(cube(size), 0.0, 0.0), at(0.0, 0.5 * size));
        lab.run(1.0);
        let (acceleration, start) = (v::<D>(random.scale(0.1, 5.0), 0.0, 0.0), lab.time());
        lab.add_field(ForceField::Gravity(acceleration), Some(&[id])).unwrap();
        lab.run(0.5);
        let expected = acceleration * (lab.time() - start) as f32;
        assert_near!(lab.get(id).velocity(), expected, 0.01 * expected.length());
    });
}

fn puck_that_is_struck_as_it_falls_asleep_keeps_its_friction<D: Dimension>() {
    draw("woken puck", |random| {
        let (mut lab, friction) = (Lab::<D>::at_any_rate(random).without_gravity(), random.scale(0.1, 1.0));
        let id = lab.spawn(BodyOptions::default().with(|it| it.ground_friction = friction), cube(1.0), at(0.0, 0.0));
        while lab.is_awake(id) {
            lab.run(lab.dt());
            assert!(lab.time() < 5.0);
        }
        let speed = random.scale(1.0, 10.0);
        lab.set_velocity(id, v::<D>(speed, 0.0, 0.0), D::Angular::ZERO).unwrap();
        lab.run(speed / (friction * G) + 0.1);
        assert_near!(lab.get(id).velocity(), D::Vector::ZERO, 1e-3);
    });
}

fn pendulum_takes_more_substeps_as_its_steps_grow<D: Dimension>() {
    let mut lab = Lab::<D>::sleepless();
    let bob = lab.add(ball(0.1), at(0.0, 0.0));
    lab.add_joint(None, bob, JointOptions::new(JointKind::Hinge(JointAxis::FREE), [at(0.0, 1.0); 2]), 0).unwrap();
    let substeps = [240.0, 30.0, 240.0].map(|rate: f32| {
        lab.step(1.0 / rate, &SingleThread);
        lab.islands().next().unwrap().substeps
    });
    assert_eq!(substeps, [1, 8, 1]);
}
