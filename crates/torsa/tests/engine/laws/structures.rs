//! Things of many parts are as stiff, and keep their energy as well, as things of few.

use super::prelude::*;

laws! {
    welded_wall,
    boom,
    truss,
    crane,
    crates_on_a_rope_bridge,
    great_pyramid,
    slab_on_crates,
    stack_lands_dead,
    tiny_stack_is_struck,
    queue_on_a_belt,
    break_shot,
    long_chain_swings,
    lift_stops_at_its_limit,
}

/// The middles of a wall of cubes on y = 0, whose lowest row is `base` wide, and each further one narrower by one.
fn courses(base: usize, rows: usize, size: f32) -> impl Iterator<Item = Vec3> {
    (0..rows).flat_map(move |row| {
        (0..base - row).map(move |index| size * xy(index as f32 - 0.5 * (base - row - 1) as f32, row as f32 + 0.5))
    })
}

/// Hundreds of bricks are welded to their neighbours, and stand loose on the ground.
fn welded_wall<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (columns, rows, size) = (random.count(10, 25), random.count(8, 20), random.scale(0.1, 1.0));
    for index in 0..columns * rows {
        let place = size * xy((index % columns) as f32, (index / columns) as f32 + 0.5);
        scene.add(block(size * vec3(1.0, 1.0, 4.0), place).density(random.scale(1.0, 100.0)));
        if index % columns > 0 {
            scene.join(Some(index - 1), index, JointKind::Fixed, place - xy(0.5 * size, 0.0));
        }
        if index >= columns {
            scene.join(Some(index - columns), index, JointKind::Fixed, place - xy(0.0, 0.5 * size));
        }
    }
    scene.add(ground(200.0));

    let run = scene.run(2.0);
    scene.at_most("sway over a brick's size", run.travel() / size, 0.02);
    scene.at_most("bodies awake at the end", run.awake_in_last(0.1), 0.0);
}

/// Light blocks stand out from a heavy, loose base.
fn boom<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (count, length) = (random.count(3, 60), random.scale(0.2, 1.0));
    let base = cube(2.0, xy(-1.0, 1.0));
    let part = |index: usize| bar(xy(length * index as f32, 1.5), xy(length * (index + 1) as f32, 1.5), 0.2);
    let moment = part(0).mass() * 0.5 * length * (count * count) as f32;
    scene.add(base.weighing(moment * random.scale(5.0, 100.0)));
    for index in 0..count {
        scene.add(part(index));
        scene.join(Some(index), index + 1, JointKind::Fixed, xy(length * index as f32, 1.5));
    }
    scene.add(ground(200.0));

    let run = scene.run(2.0);
    scene.at_most("droop over length", run.travel() / (count as f32 * length), 0.005);
}

/// A Warren truss of rods between pinned masses. No rod's rating is under three times the load of the top chord.
fn truss<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (bays, bay, mass) = (random.count(4, 30), random.scale(1.0, 4.0), random.scale(5.0, 500.0));
    let place = |node: usize| bay * xy(0.5 * node as f32, (node % 2) as f32);
    let last = 2 * bays;
    for node in 0..=last {
        let knot = ball(0.1, place(node)).weighing(mass).ghost();
        scene.add(if node == 0 || node == last { knot.fixed() } else { knot });
    }
    let chord = scene.weight() * bays as f32 / 8.0 + scene.weight();
    for (first, second) in (0..last).flat_map(|node| [(node, node + 1), (node, node + 2)]).filter(|it| it.1 <= last) {
        let length = place(first).distance(place(second));
        let rod = JointKind::Distance(JointAxis::limited(length, length));
        let joint = scene.join_frames(Some(first), second, rod, [first, second].map(place), D::Rotation::NONE);
        scene.set_break_force(joint, 3.0 * chord);
    }

    let run = scene.run(2.0);
    scene.at_most("broken rods", run.end().joints.iter().filter(|joint| joint.is_none()).count() as f32, 0.0);
    scene.at_most("m of sag", run.travel(), 0.01);
}

/// A load swings on a light chain into a wall of crates.
fn crane<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (links, length, angle) = (random.count(8, 30), random.scale(4.0, 10.0), random.uniform(0.5, 1.1));
    let top = xy(-3.0, length + 0.7);
    let along = |link: usize| top + polar(length * link as f32 / links as f32, -FRAC_PI_2 - angle);
    let link_mass = random.scale(0.2, 2.0);
    for link in 0..links {
        scene.add(bar(along(link), along(link + 1), 0.05).weighing(link_mass).ghost());
        scene.join(link.checked_sub(1), link, JointKind::PIN, along(link));
    }
    let load = scene.add(ball(0.5, along(links)).weighing(link_mass * random.scale(50.0, 1000.0)));
    scene.join(Some(links - 1), load, JointKind::PIN, along(links));
    let fall = scene.mass(load) * G * length * (1.0 - angle.cos());
    courses(10, random.count(3, 8), 0.5).for_each(|place| _ = scene.add(cube(0.5, place).weighing(link_mass)));
    scene.add(ground(200.0));

    let run = scene.run(3.0);
    scene.at_most("m of gap", run.widest_gap(), 0.02);
    scene.at_most("fraction of energy gained", run.energy_gain() / fall, 0.03);
    scene.at_least("m moved", run.travel(), 1.0);
}

/// Crates of about a plank's mass are dropped on a slack bridge, and slide together as it sways.
fn crates_on_a_rope_bridge<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (planks, length, slope) = (2 * random.count(5, 12), random.scale(0.3, 1.0), random.uniform(0.05, 0.4));
    let knot = |index: usize| {
        let along = length * (index as f32 - 0.5 * planks as f32);
        xy(along * libm::cosf(slope), along.abs() * libm::sinf(slope))
    };
    for index in 0..planks {
        scene.add(plank(knot(index), knot(index + 1), 0.2 * length, 3.0 * length));
        scene.join(index.checked_sub(1), index, hinge(), knot(index));
    }
    scene.join(None, planks - 1, hinge(), knot(planks));
    for index in 0..random.count(4, 6) {
        let place = length * xy(1.4 * (index as f32 - 2.5), random.uniform(2.5, 4.0));
        scene.add(cube(length, place).weighing(scene.mass(0) * random.scale(0.2, 4.0)));
    }

    let run = scene.run(4.0);
    scene.at_most("m of height gained", run.energy_gain() / scene.weight(), 0.01);
    scene.at_most("m of gap", run.widest_gap(), 0.002);
}

fn great_pyramid<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (base, size) = (random.count(35, 50), random.scale(0.3, 2.0));
    courses(base, base, size).for_each(|place| _ = scene.add(cube(size, place)));
    scene.add(ground(400.0));

    let run = scene.run(4.0);
    scene.at_most("sag over a box's size", run.end().distance_from(run.start()) / size, 0.05);
}

fn slab_on_crates<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (top, rows, size) = (random.count(4, 12), random.count(4, 9), random.scale(0.2, 1.0));
    courses(top + rows - 1, rows, size).for_each(|place| _ = scene.add(cube(size, place)));
    let slab = block(size * vec3(top as f32, 1.0, 1.0), xy(0.0, size * (rows as f32 + 0.5)));
    scene.add(slab.weighing(scene.mass(0) * random.scale(100.0, 3000.0)));
    scene.add(ground(200.0));

    let run = scene.run(4.0);
    scene.at_most("sag over a crate's size", run.end().distance_from(run.start()) / size, 0.05);
}

/// A column of crates is dropped, and does not spring back.
fn stack_lands_dead<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (count, size, height) = (random.count(5, 10), random.scale(0.3, 1.0), random.scale(0.2, 1.5));
    (0..count).for_each(|index| _ = scene.add(cube(size, xy(0.0, height + size * (index as f32 + 0.5)))));
    scene.add(ground(100.0));

    let run = scene.run(1.5);
    scene.at_most("fraction of energy gained", run.energy_gain() / (scene.weight() * height), 0.03);
    scene.at_most("m off its resting height", (run.end().distance_from(run.start()) - height).abs(), 0.02);
}

/// A block of a few millimetres is dropped on a stack of its like. It falls by as much as its own height in the first step.
fn tiny_stack_is_struck<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (rows, size) = (random.count(3, 5), 0.5 * G / scene.rate().powi(2) * random.scale(1.0, 10.0));
    courses(rows, rows, size).for_each(|place| _ = scene.add(cube(size, place)));
    let (drop, aside) = (size * random.uniform(0.5, 1.5), size * random.uniform(-0.15, 0.15));
    scene.add(cube(size, xy(aside, drop + size * (rows as f32 + 0.5))));
    scene.add(block(size * vec3(50.0, 2.0, 50.0), xy(0.0, -size)).fixed());

    let run = scene.run(1.5);
    scene.at_most("sizes off its resting place", (run.end().distance_from(run.start()) - drop).abs() / size, 0.1);
}

/// A belt presses a queue of crates against a stop. The queue neither buckles nor is squashed.
fn queue_on_a_belt<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (count, length, speed) = (random.count(3, 30), random.scale(0.3, 1.0), random.scale(0.3, 3.0));
    let gap = 0.03 * length;
    for index in 0..count {
        let place = xy(-(length + gap) * (index as f32 + 0.5), 0.25 * length);
        scene.add(block(length * vec3(1.0, 0.5, 1.0), place).friction(0.3));
    }
    scene.add(block(vec3(1.0, 4.0, 4.0), xy(0.5, 2.0)).fixed());
    let mut belt = ground(200.0).friction(0.3);
    belt.collider.surface_velocity = to_vector::<D>(xy(speed, 0.0));
    scene.add(belt);

    let slack = gap * (count as f32 - 0.5);
    let run = scene.run(slack / speed + 3.0);
    let squash = (run.end().distance_from(run.start()) - slack).abs() / (count as f32 * length);
    scene.at_most("fraction of its length off", squash, 0.01);
    let lift = run.worst(|frame| worst(frame.bodies[..count].iter().map(|it| it.position.y / length - 0.25)));
    scene.at_most("lift over a crate's length", lift, 0.03);
}

/// An elastic ball scatters a rack of its like.
fn break_shot<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (rows, radius, speed) = (random.count(4, 12), random.scale(0.03, 0.5), random.scale(2.0, 12.0));
    let pitch = 2.0 * radius * (1.0 + random.zero_or(0.001, 0.02));
    for (row, index) in (0..rows).flat_map(|row| (0..=row).map(move |index| (row as f32, index as f32))) {
        scene.add(ball(radius, pitch * xy(0.75f32.sqrt() * row, index - 0.5 * row)).slick(1.0));
    }
    scene.add(ball(radius, radius * xy(-6.0, random.uniform(-0.5, 0.5))).slick(1.0).moving(xy(speed, 0.0)));
    scene.set_gravity(Vec3::ZERO);

    let run = scene.run(2.0);
    scene.at_most("fraction of energy off", run.energy_drift() / run.start().energy as f32, 0.05);
    scene.at_least(
        "fraction of the balls that moved",
        run.end().bodies.iter().filter(|it| it.velocity != Vec3::ZERO).count() as f32,
        4.0,
    );
}

/// A chain with a weight on it neither gains energy nor loses it, in a swing too gentle to whip.
fn long_chain_swings<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (links, length, angle) = (random.count(20, 150), random.scale(4.0, 20.0), random.uniform(0.1, 0.4));
    let along = |link: usize| polar(length * link as f32 / links as f32, angle - FRAC_PI_2);
    for link in 0..links {
        scene.add(bar(along(link), along(link + 1), 0.03).ghost());
        scene.join(link.checked_sub(1), link, JointKind::PIN, along(link));
    }
    let weight = scene.add(ball(0.2, along(links)).weighing(scene.total_mass() * random.scale(1.0, 10.0)).ghost());
    scene.join(Some(links - 1), weight, JointKind::PIN, along(links));

    let run = scene.run(4.0);
    let swing = scene.mass(weight) * G * length * (1.0 - angle.cos());
    scene.at_most("fraction of energy off", run.energy_drift() / swing, 0.03);
    scene.at_most("m of gap", run.widest_gap(), 0.005);
    scene.at_least("m moved", run.travel(), 0.1 * length);
}

/// A strong motor drives a light lift, with crates on it, into its stop.
fn lift_stops_at_its_limit<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (travel, speed) = (random.scale(0.3, 2.0), random.scale(0.5, 2.0));
    let lift = scene.add(block(vec3(8.0, 0.2, 2.0), xy(0.0, -0.1)));
    courses(10, random.count(1, 8), 0.5).for_each(|place| _ = scene.add(cube(0.5, place)));
    let motor = JointMotor::speed(speed, scene.weight() * random.scale(3.0, 1000.0));
    let slider = JointKind::Slider(JointAxis::limited(0.0, travel).with_motor(motor));
    scene.join_frames(None, lift, slider, [Vec3::ZERO; 2], about_z::<D>(FRAC_PI_2));

    let run = scene.run(travel / speed + 1.5);
    scene.at_most("m past its stop", run.widest_gap(), 0.005);
    scene.at_least("fraction of its way", run.end().joint(0).offset.x / travel, 0.99);
}
