//! Mechanisms keep their shape, and their energy.

use super::prelude::*;

laws! {
    pendulum,
    linkage,
    windmill,
    cantilever,
    joint_tree,
    bridge,
    chain_snaps_taut,
    welded_tumble,
    hinge_stop,
    beam_sleeps,
    bridge_sleeps,
    coupled_cranks,
    stiff_tail,
    dropped_spine,
}

pub fn pendulum<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (length, angle) = (random.scale(0.2, 10.0), random.uniform(0.3, 2.5));
    let bob = scene.add(ball(length * random.scale(0.02, 0.3), polar(length, angle - FRAC_PI_2)));
    scene.join(None, bob, JointKind::PIN, Vec3::ZERO);
    scene.forbid_sleep();

    let run = scene.run(20.0);
    let swing = scene.weight() * length * (1.0 - angle.cos());
    scene.at_most("fraction of energy off", run.energy_drift() / swing, 0.01);
    scene.at_most("m of gap", run.widest_gap(), 0.005);
    scene.at_least("m moved", run.travel(), 0.1 * length);
}

/// A closed loop: a plank swings on two equal rods.
pub fn linkage<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (length, width, angle) = (random.scale(0.5, 4.0), random.scale(0.5, 3.0), random.uniform(0.3, 1.2));
    let hang = polar(length, angle - FRAC_PI_2);
    let seat = scene.add(bar(hang, hang + xy(width, 0.0), 0.1).density(random.scale(1.0, 100.0)).ghost());
    for top in [Vec3::ZERO, xy(width, 0.0)] {
        let rod = scene.add(bar(top, top + hang, 0.05).ghost());
        scene.join(None, rod, hinge(), top);
        scene.join(Some(rod), seat, hinge(), top + hang);
    }
    scene.forbid_sleep();

    let run = scene.run(10.0);
    let swing = scene.weight() * length * (1.0 - angle.cos());
    scene.at_most("fraction of energy off", run.energy_drift() / swing, 0.03);
    scene.at_most("m of gap", run.widest_gap(), 0.005);
    scene.at_least("m moved", run.travel(), 0.1 * length);
}

/// Blades welded to a free hub: it is balanced, so it keeps its spin, even a spin of zero.
pub fn windmill<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (radius, reach, count) = (random.scale(0.2, 1.0), random.scale(1.0, 6.0), random.count(2, 6));
    let (rate, thickness) = (random.zero_or(0.5, 4.0), reach * random.scale(0.03, 0.1));
    let hub = scene.add(ball(radius, Vec3::ZERO).orbiting(Vec3::Z * rate).ghost());
    for index in 0..count {
        let angle = 0.3 + TAU * index as f32 / count as f32;
        let root = polar(radius, angle);
        let blade = scene.add(bar(root, polar(radius + reach, angle), thickness).orbiting(Vec3::Z * rate).ghost());
        scene.join(Some(hub), blade, JointKind::Fixed, root);
    }
    scene.join(None, hub, hinge(), Vec3::ZERO);

    let run = scene.run(5.0);
    let speed = rate * (radius + 0.5 * reach);
    let error = run.worst(|frame| worst(frame.bodies[1..].iter().map(|blade| (blade.velocity.length() - speed).abs())));
    scene.at_most("fraction of a blade's speed off", error / speed.max(2.0), 0.02);
    scene.at_least("m moved", run.travel(), if rate > 0.0 { 0.5 } else { 0.0 });
}

/// Boxes welded end to end stand out from a wall, with a load at the tip. Returns their whole length.
fn add_beam<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) -> f32 {
    let (count, length) = (random.count(3, 12), random.scale(0.3, 2.0));
    let (thickness, load) = (length * random.scale(0.1, 0.5), random.scale(1.0, 20.0));
    let mut previous = None;
    for index in 0..count {
        let root = xy(length * index as f32, 0.0);
        let density = if index == count - 1 { load } else { 1.0 };
        let piece = scene.add(bar(root, root + xy(length, 0.0), thickness).density(density).ghost());
        scene.join(previous.replace(piece), piece, JointKind::Fixed, root);
    }
    count as f32 * length
}

pub fn cantilever<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let length = add_beam(scene, random);
    let run = scene.run(8.0);
    scene.at_most("droop over length", run.travel() / length, 0.01);
}

fn beam_sleeps<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    add_beam(scene, random);
    let run = scene.run(12.0);
    scene.at_most("bodies awake after 5 s", run.awake_in_last(7.0), 0.0);
}

/// A mobile of unequal bars is let go.
pub fn joint_tree<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let size = random.scale(0.3, 2.0);
    let mut ends = vec![(None, Vec3::ZERO)];
    for _ in 1..random.count(3, 14) {
        let (parent, root) = random.pick(&ends[ends.len().saturating_sub(3)..]);
        let length = size * random.uniform(0.5, 1.5);
        let end = root + polar(length, random.uniform(-3.0, 0.0));
        let arm = scene.add(bar(root, end, length * random.scale(0.08, 0.3)).density(random.scale(1.0, 30.0)).ghost());
        scene.join(parent, arm, JointKind::PIN, root);
        ends.push((Some(arm), end));
    }
    if D::AXES == 3 {
        scene.set_gravity(G * vec3(0.0, -0.96, 0.28));
    }
    scene.forbid_sleep();

    let run = scene.run(10.0);
    scene.at_most("fraction of energy gained", run.energy_gain() / (scene.weight() * size), 0.02);
    scene.at_most("m of gap", run.widest_gap(), 0.01);
    scene.at_least("m moved", run.travel(), 0.1 * size);
}

/// Planks at these slopes, hinged to each other and at both ends to the world. They must be the first bodies.
fn add_bridge<D: Dimension>(scene: &mut Scene<D>, length: f32, slopes: impl Iterator<Item = f32>) -> Vec<Vec3> {
    let (mut middles, mut end, mut previous) = (Vec::new(), Vec3::ZERO, None);
    for slope in slopes {
        let start = end;
        end += polar(length, slope);
        let next = scene.add(plank(start, end, 0.1, 2.0));
        scene.join(previous.replace(next), next, hinge(), start);
        middles.push(0.5 * (start + end));
    }
    scene.join(None, middles.len() - 1, hinge(), end);
    middles
}

/// From -1 to 1 in `count` even steps.
fn across(count: usize) -> impl Iterator<Item = f32> {
    (0..count).map(move |index| 2.0 * index as f32 / (count - 1) as f32 - 1.0)
}

/// A crate is dropped on a slack bridge of hinged planks.
pub fn bridge<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (count, length, bend) = (2 * random.count(4, 15) + 1, random.scale(0.4, 1.0), random.uniform(0.2, 0.6));
    let middles = add_bridge(scene, length, across(count).map(|place| bend * place));
    scene.add(cube(0.8, middles[count / 2] + xy(0.0, 1.5)).weighing(random.scale(1.0, 100.0) * scene.mass(0)));

    let run = scene.run(8.0);
    scene.at_most("energy gained, as m of height", run.energy_gain() / scene.weight(), 0.03);
    scene.at_most("m of gap", run.widest_gap(), 0.01);
    scene.at_least("m moved", run.travel(), 0.5);
}

/// A weight falls until its zigzag of light links is straight. The snap, which is over within a substep, does not fling it back,
/// whether its hook stands or travels.
fn chain_snaps_taut<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (count, length, slant) = (2 * random.count(1, 4), random.scale(0.3, 1.0), random.uniform(0.5, 1.2));
    let drift = Vec3::X * random.zero_or(10.0, 40.0);
    let hook = scene.add(ball(0.1, Vec3::ZERO).kinematic().moving(drift).ghost());
    let (mut end, mut previous) = (Vec3::ZERO, Some(hook));
    for index in 0..count {
        let start = end;
        end += polar(length, if index % 2 == 0 { slant } else { -slant } - FRAC_PI_2);
        let link = scene.add(bar(start, end, 0.1 * length).moving(drift).ghost());
        scene.join(previous.replace(link), link, JointKind::PIN, start);
    }
    let mass = random.scale(30.0, 300.0) * scene.total_mass();
    let weight = scene.add(ball(0.3 * length, end).weighing(mass).moving(drift).ghost());
    scene.join(previous, weight, JointKind::PIN, end);

    let run = scene.run(3.0);
    let fall = count as f32 * length * (1.0 - slant.cos());
    // The weight may overshoot by what it falls in a substep, and is then lifted back.
    let overshoot = (2.0 * G * fall).sqrt() / 240.0;
    // The hook does work as it moves, so energy is counted in its frame: less the drift times the momentum.
    let momentum = |frame: &Frame| -> Vec3 { (0..=weight).map(|it| frame.bodies[it].velocity * scene.mass(it)).sum() };
    let gain = run.energy_gain_with(|frame| -drift.dot(momentum(frame) - momentum(run.start())));
    scene.at_most("fraction of the fall's energy gained", gain / (scene.weight() * fall), 0.1);
    scene.at_most("gap over a substep's fall", run.widest_gap() / overshoot, 1.0);
    scene.at_least("m fallen", run.worst(|frame| end.y - frame.bodies[weight].position.y), 0.9 * fall);
}

/// Equal planks hang in equilibrium when the tangents of their slopes rise evenly.
fn bridge_sleeps<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (count, length, steepest) = (random.count(8, 31), random.scale(0.4, 1.0), random.uniform(0.2, 0.7));
    add_bridge(scene, length, across(count).map(|place| libm::atanf(steepest * place)));

    let run = scene.run(12.0);
    scene.at_most("movement over length", run.travel() / (count as f32 * length), 0.01);
    scene.at_most("bodies awake after 5 s", run.awake_in_last(7.0), 0.0);
}

/// Boxes welded into an L fly and turn as one body.
fn welded_tumble<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (corner, rise) = (xy(random.scale(0.5, 3.0), 0.0), xy(0.0, random.scale(0.5, 3.0)));
    let spin = random.vector(4.0).with_z(random.uniform(2.0, 6.0));
    let foot = scene.add(bar(Vec3::ZERO, corner, 0.2).orbiting(spin));
    let stem = scene.add(bar(corner, corner + rise, 0.2).density(random.scale(1.0, 30.0)).orbiting(spin));
    scene.join(Some(foot), stem, JointKind::Fixed, corner);
    scene.set_gravity(Vec3::ZERO);

    let run = scene.run(10.0);
    let momentum: Vec3 = [foot, stem].map(|body| run.start().bodies[body].velocity * scene.mass(body)).iter().sum();
    let turning = run.start().energy as f32 - 0.5 * momentum.length_squared() / scene.total_mass();
    scene.at_most("fraction of the energy of turning off", run.energy_drift() / turning, 0.02);
    scene.at_least("m moved", run.travel(), 0.1);
}

/// An arm with a heavy hand welded on falls against its hinge's limit.
pub fn hinge_stop<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (length, stop) = (random.scale(0.3, 3.0), random.uniform(0.2, 1.2));
    let wrist = xy(length, 0.0);
    let arm = scene.add(bar(Vec3::ZERO, wrist, length / 15.0).ghost());
    let hand = scene.add(ball(length / 10.0, wrist).density(random.scale(1.0, 100.0)).ghost());
    scene.join(None, arm, JointKind::Hinge(JointAxis::limited(-stop, stop)), Vec3::ZERO);
    scene.join(Some(arm), hand, JointKind::Fixed, wrist);

    let run = scene.run(4.0);
    let past = |frame: &Frame| -frame.bodies[hand].position.truncate().to_angle() - stop;
    scene.at_most("rad past the limit", run.worst(past), 0.02);
    scene.at_most("rad off the limit at the end", past(run.end()).abs(), 0.02);
    scene.at_most("fraction of energy gained", run.energy_gain() / (scene.weight() * length), 0.02);
}

/// Three or more cranks carry one rod, as a locomotive's wheels do. All but two only repeat what the others say, and so nothing
/// brakes them.
fn coupled_cranks<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (count, throw, spin) = (random.count(3, 6), random.scale(0.1, 2.0), random.uniform(1.0, 8.0));
    let tilt = random.rotation::<D>();
    let tilted = |vector: Vec3| from_vector::<D>(tilt.rotate(to_vector::<D>(vector)));
    let (way, axis) = (tilted(xy(-spin * throw, 0.0)), if D::AXES == 3 { tilted(Vec3::Z) } else { Vec3::Z });
    scene.set_gravity(Vec3::ZERO);
    scene.forbid_sleep();
    let middle = tilted(xy(count as f32, 1.5) * throw);
    let rod =
        scene.add(block(Vec3::new(2.0 * count as f32, 1.0, 0.2) * throw, middle).rotated(tilt).moving(way).ghost());
    for index in 0..count {
        let [hub, pin] = [0.0, 1.0].map(|up| tilted(xy(2.0 * index as f32, (index % 2) as f32 + up) * throw));
        let crank = scene.add(cube(0.5 * throw, hub).rotated(tilt).spinning(axis * spin).ghost());
        scene.join_frames(None, crank, hinge(), [hub; 2], tilt);
        scene.join_frames(Some(crank), rod, hinge(), [pin; 2], tilt);
    }

    let run = scene.run(5.0);
    scene.at_most("fraction of the energy gained or lost", run.energy_drift() / run.start().energy as f32, 0.02);
}

/// Links whose ball joints let them swing aside by only a few degrees are flicked sideways as they fall.
fn stiff_tail<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (count, length) = (random.count(2, 8), random.scale(0.2, 1.0));
    let play = random.scale(0.002, 0.1);
    let twist = if D::AXES == 2 { JointAxis::limited(-play, play) } else { JointAxis::FREE };
    let kind = JointKind::Ball { max_swing: Some(play), twist, motor: None };
    let mut last = None;
    for index in 0..count {
        let [start, end] = [index, index + 1].map(|knot| xy(knot as f32 * length, 0.0));
        let flick = if index + 1 == count { Vec3::Z } else { Vec3::ZERO };
        let link = scene.add(bar(start, end, 0.25 * length).moving(flick).ghost());
        scene.join(last.replace(link), link, kind.clone(), start);
    }

    let run = scene.run(4.0);
    scene.at_most("fraction of the energy gained", run.energy_gain() / (scene.weight() * count as f32 * length), 0.02);
    scene.at_most("m at the widest joint", run.widest_gap(), 0.01);
}

/// A chain whose hinges have next to no play lands on the ground at a slant.
fn dropped_spine<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (count, slant, play) = (random.count(8, 25), random.uniform(0.1, 0.5), random.zero_or(0.003, 0.1));
    let knot = |index: usize| xy(0.0, 1.0) + polar(0.3 * index as f32, slant);
    scene.add(ground(100.0));
    let mut last = None;
    for index in 0..count {
        let link = scene.add(bar(knot(index), knot(index + 1), 0.08));
        if let Some(last) = last.replace(link) {
            scene.join(Some(last), link, JointKind::Hinge(JointAxis::limited(-play, play)), knot(index));
        }
    }

    let run = scene.run(2.0);
    scene.at_most("fraction of the energy gained", run.energy_gain() / (scene.weight() * knot(count / 2).y), 0.03);
}
