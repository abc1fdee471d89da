//! Welded bodies are one rigid body, whose welds report their loads and break.

use crate::lab::*;
use crate::laws::{Random, draw};

in_both! {
    each_weld_of_a_beam_bears_what_lies_beyond_it,
    spinning_bar_splits_with_its_momentum,
    removing_a_weld_frees_what_it_held,
    weld_breaks_from_one_speed_at_any_step,
}

fn weld<D: Dimension>(lab: &mut Lab<D>, first: Option<BodyId>, second: BodyId, x: f32, strength: f32) -> JointId {
    let frame = |id: Option<BodyId>| Pose::at(v::<D>(x, 0.0, 0.0) - id.map_or(D::Vector::ZERO, |id| lab.position(id)));
    let options = JointOptions::new(JointKind::Fixed, [frame(first), frame(Some(second))]);
    lab.add_joint(first, second, options.with(|it| it.break_force = strength), 0).unwrap()
}

/// Cubes of one metre from x = 0, and the welds between them.
fn row<D: Dimension>(lab: &mut Lab<D>, random: &mut Random, count: usize) -> (Vec<BodyId>, Vec<JointId>) {
    let mut add = |index: usize| {
        lab.add(cube(1.0), at(index as f32 + 0.5, 0.0)).with(|&mut id| lab.weigh(id, random.scale(0.1, 100.0)))
    };
    let cubes: Vec<_> = (0..count).map(&mut add).collect();
    let welds = (1..count).map(|index| weld(lab, Some(cubes[index - 1]), cubes[index], index as f32, f32::INFINITY));
    (cubes.clone(), welds.collect())
}

fn each_weld_of_a_beam_bears_what_lies_beyond_it<D: Dimension>() {
    draw("beam loads", |random| {
        let (mut lab, count) = (Lab::<D>::at_any_rate(random), random.count(3, 200));
        let (cubes, welds) = row(&mut lab, random, count);
        weld(&mut lab, None, cubes[0], 0.0, f32::INFINITY);
        lab.run(0.3);
        assert_near!(lab.position(cubes[count - 1]), v::<D>(count as f32 - 0.5, 0.0, 0.0), 1e-3);
        // Rounding goes by the greatest load.
        let rounding = 1e-6 * lab.joint(welds[0]).unwrap().torque().length();
        for (index, &id) in welds.iter().enumerate() {
            let beyond = cubes[index + 1..].iter().zip(0..).map(|(&id, place)| (G * lab.mass(id), place as f32 + 0.5));
            let (weight, moment) = beyond.fold((0.0, 0.0), |sum, (load, arm)| (sum.0 + load, sum.1 + load * arm));
            let joint = lab.joint(id).unwrap();
            assert_near!(joint.force(), v::<D>(0.0, weight, 0.0), 0.01 * weight, index, count);
            assert_near!(joint.torque(), about_z::<D>(moment), 0.01 * moment + rounding, index, count);
        }
    });
}

fn spinning_bar_splits_with_its_momentum<D: Dimension>() {
    draw("spinning bar", |random| {
        for fraction in [0.8, 1.25] {
            let (mut lab, count) = (Lab::<D>::at_any_rate(random).without_gravity(), random.count(2, 30));
            let (cubes, welds) = row(&mut lab, random, count);
            let moment = |ids: &[BodyId]| ids.iter().map(|&id| lab.mass(id) * lab.position(id).at(0)).sum::<f32>();
            let mass = |ids: &[BodyId]| ids.iter().map(|&id| lab.mass(id)).sum::<f32>();
            let (middle, spin, place) =
                (moment(&cubes) / mass(&cubes), random.scale(0.5, 4.0), random.count(1, count - 1));
            let tension = spin * spin * (moment(&cubes[place..]) - mass(&cubes[place..]) * middle);
            let weakest = lab.joint(welds[place - 1]).unwrap().options().clone();
            lab.set_joint(welds[place - 1], weakest.with(|it| it.break_force = fraction * tension)).unwrap();
            for &id in &cubes {
                let velocity = v::<D>(0.0, spin * (lab.position(id).at(0) - middle), 0.0);
                lab.set_velocity(id, velocity, about_z::<D>(spin)).unwrap();
            }
            let (angular, energy) = (lab.momenta().1, lab.energy());
            lab.run(0.2);
            assert_eq!(lab.joints().count(), welds.len() - usize::from(fraction < 1.0), "{fraction}");
            assert_near!(lab.momenta().0, D::Vector::ZERO, 1e-3 * angular.length() / count as f32);
            assert_near!(lab.momenta().1, angular, 0.01 * angular.length());
            assert_near!(lab.energy(), energy, 0.01 * energy);
        }
    });
}

fn removing_a_weld_frees_what_it_held<D: Dimension>() {
    draw("cut beam", |random| {
        let (mut lab, count) = (Lab::<D>::at_any_rate(random), random.count(3, 40));
        let (cubes, welds) = row(&mut lab, random, count);
        weld(&mut lab, None, cubes[0], 0.0, f32::INFINITY);
        lab.run(random.uniform(0.0, 2.0));
        let place = random.count(1, count - 1);
        assert!(lab.remove_joint(welds[place - 1]));
        lab.run(1.0);
        for (index, &id) in cubes.iter().enumerate() {
            assert_near!(lab.get(id).velocity().at(1), if index < place { 0.0 } else { -G }, 0.1, index, place);
        }
    });
}

/// A weld bears the impulse that its strength gives in 20 ms, however short the steps are.
fn weld_breaks_from_one_speed_at_any_step<D: Dimension>() {
    draw("breaking speed", |random| {
        let (mass, strength) = (random.scale(1.0, 50.0), random.scale(500.0, 5000.0));
        for (rate, fraction) in [50.0, 64.0, 120.0, 640.0].into_iter().flat_map(|rate| [(rate, 0.8), (rate, 1.25)]) {
            let (mut lab, speed) = (Lab::<D>::at_rate(rate).without_gravity(), fraction * strength * 0.02 / mass);
            let plate = lab.add(cube(1.0), at(0.5, 0.0));
            lab.weigh(plate, 0.01 * mass);
            let joint = weld(&mut lab, None, plate, 0.5, strength);
            let shot = lab.throw(ball(0.2), at(-0.2 - 0.113 * speed, 0.0), speed, 0.0);
            lab.weigh(shot, mass);
            lab.run(0.3);
            assert_eq!(lab.joint(joint).is_none(), fraction > 1.0, "{rate} Hz, {speed} m/s");
        }
    });
}
