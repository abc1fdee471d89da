//! Many colliders in one place.

use crate::busy::hash;
use crate::determinism::Threads;
use crate::lab::*;

in_both! {
    bodies_spawned_at_one_point_part_without_gaining_speed,
    crowd_stays_within_its_walls,
    crowd_parts_alike_on_any_number_of_threads,
    large_colliders_keep_all_their_neighbours,
    throng_of_sensors_hides_no_solid,
    pairs_are_rationed_until_there_is_room,
}

fn least_distance<D: Dimension>(lab: &Lab<D>, ids: &[BodyId]) -> f32 {
    let others =
        |index: usize| ids[..index].iter().map(move |&it| (lab.position(it) - lab.position(ids[index])).length());
    (0..ids.len()).flat_map(others).fold(f32::MAX, f32::min)
}

fn bodies_spawned_at_one_point_part_without_gaining_speed<D: Dimension>() {
    for collider in [ball::<D>(0.1), cube(0.2)] {
        let mut lab = Lab::<D>::weightless();
        let ids: Vec<_> = (0..300).map(|_| lab.add(collider.clone(), Pose::IDENTITY)).collect();
        // All with all would be 150 pairs for each.
        lab.watch(6.0, |lab| assert!(lab.pair_count() < 50 * ids.len(), "{} pairs", lab.pair_count()));
        assert!(least_distance(&lab, &ids) > 0.195, "{} m apart", least_distance(&lab, &ids));
        // They were moved apart at up to 3 m/s, and keep under a tenth of that.
        ids.iter().for_each(|&id| assert_near!(lab.get(id).velocity(), D::Vector::ZERO, 0.3));
    }
}

fn crowd_stays_within_its_walls<D: Dimension>() {
    let mut lab = Lab::<D>::default();
    for side in (0..D::AXES).flat_map(|axis| [D::Vector::axis(axis), -D::Vector::axis(axis)]) {
        lab.fix(cube(2.0), Pose::at(side * 2.0));
    }
    let corner = D::Vector::splat(-0.9);
    let ids: Vec<_> = (0..100).map(|_| lab.add(ball(0.07), Pose::at(corner))).collect();
    lab.watch(5.0, |lab| assert!(ids.iter().all(|&id| lab.position(id).map_each(f32::abs).greatest() < 1.0)));
    assert!(least_distance(&lab, &ids) > 0.13, "{} m apart", least_distance(&lab, &ids));
}

fn add_sensors<D: Dimension>(lab: &mut Lab<D>, count: usize) -> Vec<BodyId> {
    let sensor = ball::<D>(0.1).with(|it| it.sensor = true);
    (0..count).map(|_| lab.spawn(BodyKind::Kinematic, sensor.clone(), at(50.0, 0.0))).collect()
}

fn crowd_parts_alike_on_any_number_of_threads<D: Dimension>() {
    let [one, three] = [1, 3].map(|threads| {
        let mut lab = Lab::<D>::weightless();
        (0..600).for_each(|_| _ = lab.add(ball(0.1), Pose::IDENTITY));
        (0..24).for_each(|_| lab.step(DT, &Threads(threads)));
        add_sensors(&mut lab, 1000);
        lab.step(DT, &Threads(threads));
        (hash(&lab), lab.pair_count())
    });
    assert_eq!(one, three);
}

fn throng_of_sensors_hides_no_solid<D: Dimension>() {
    let mut lab = Lab::<D>::default();
    add_sensors(&mut lab, 1500);
    lab.spawn(BodyKind::Kinematic, block(0.15, 0.1, 0.15), at(50.0, -0.1));
    let small = lab.add(ball(0.05), at(50.0, 0.0));
    lab.run(4.0 * DT);
    assert_near!(lab.position(small).at(1), 0.0, 1e-3);
}

/// A dynamic tray on a floor, in a sensor, with 2,000 balls on it.
fn large_colliders_keep_all_their_neighbours<D: Dimension>() {
    let mut lab = Lab::<D>::default();
    (0..2000).for_each(|i| _ = lab.add(ball(0.01), at(0.05 * i as f32 - 50.0, 1.01)));
    lab.add(block(110.0, 1.0, 1.0), at(0.0, 0.5));
    lab.fix(block(120.0, 1.0, 1.0).with(|it| it.sensor = true), at(0.0, 1.505));
    lab.floor(0.6, 0.0);
    lab.run(DT);
    assert_eq!(lab.starts().iter().filter(|touch| touch.is_sensor).count(), 2000);
    assert_eq!(lab.starts().iter().filter(|touch| !touch.is_sensor).count(), 2001);
}

fn pairs_are_rationed_until_there_is_room<D: Dimension>() {
    let mut lab = Lab::<D>::default();
    lab.floor(0.6, 0.0);
    let sensors = add_sensors(&mut lab, 800);
    let pebble = lab.add(ball(0.05), at(50.0, 0.1));
    lab.run(0.25);
    assert!(lab.pair_count() <= 256 * 802, "{} pairs", lab.pair_count());
    assert_near!(lab.position(pebble).at(1), 0.05, 1e-3);

    lab.remove_body(pebble);
    sensors[300..].iter().for_each(|&id| _ = lab.remove_body(id));
    lab.run(DT);
    // Each pair of sensors, and each with the floor.
    assert_eq!(lab.pair_count(), 300 * 299 / 2 + 300);
}
