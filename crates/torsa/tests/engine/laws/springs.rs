//! Springs follow Hooke's law, and ropes only pull. Neither gives more energy than it took.

use super::prelude::*;

laws! { oscillator, spring_chain, rope_snaps_taut, beaded_rope }

/// A weight is let go on a relaxed spring, and follows the damped oscillator's curve.
pub fn oscillator<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (frequency, ratio) = (random.scale(0.3, 2.0), random.zero_or(0.02, 0.9));
    let weight = scene.add(cube(random.scale(0.1, 2.0), Vec3::ZERO).density(random.scale(1.0, 1000.0)));
    let kind = JointKind::Slider(JointAxis::FREE.with_spring(JointSpring::new(frequency, ratio)));
    scene.join_frames(None, weight, kind, [Vec3::ZERO; 2], about_z::<D>(FRAC_PI_2));
    scene.forbid_sleep();

    let run = scene.run(3.0 / frequency);
    let natural = TAU * frequency;
    let (decay, damped, sag) = (natural * ratio, natural * (1.0 - ratio * ratio).sqrt(), G / (natural * natural));
    let exact = |time: f32| {
        let (sin, cos) = (damped * time).sin_cos();
        (-decay * time).exp() * (cos + decay / damped * sin) - 1.0
    };
    let error = run.worst(|frame| (frame.bodies[weight].position.y / sag - exact(frame.time)).abs());
    scene.at_most("fraction of the sag off", error, 0.05);
}

/// Unequal balls on springs are let go from a slant.
fn spring_chain<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (count, length, frequency) = (random.count(2, 6), random.scale(0.5, 2.0), random.scale(2.0, 6.0));
    let spring = JointSpring::new(frequency, random.zero_or(0.05, 1.0)).towards(length);
    let (mut previous, mut anchor, mut stiffnesses) = (None, Vec3::ZERO, Vec::new());
    for _ in 0..count {
        let place = anchor + polar(length, random.uniform(-1.4, -0.4));
        let next = scene.add(ball(0.1, place).density(random.scale(1.0, 5.0)).ghost());
        let kind = JointKind::Distance(JointAxis::FREE.with_spring(spring));
        scene.join_frames(previous, next, kind, [anchor, place], D::Rotation::NONE);
        let inverse_mass = 1.0 / scene.mass(next) + previous.map_or(0.0, |body| 1.0 / scene.mass(body));
        stiffnesses.push((TAU * frequency).powi(2) / inverse_mass);
        (previous, anchor) = (Some(next), place);
    }

    let run = scene.run(8.0);
    let stored = |frame: &Frame| {
        let stretch = |joint: usize| frame.joint(joint).offset.length() - length;
        (0..count).map(|joint| 0.5 * stiffnesses[joint] * stretch(joint).powi(2)).sum()
    };
    let fall = scene.weight() * count as f32 * length;
    scene.at_most("fraction of energy gained", run.energy_gain_with(stored) / fall, 0.02);
    scene.at_least("m moved", run.travel(), 0.3 * length);
}

fn rope<D: Dimension>(length: f32) -> JointKind<D> {
    JointKind::Distance(JointAxis::limited(0.0, length))
}

/// A box, tied by a corner, falls freely until its rope is taut.
pub fn rope_snaps_taut<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let length = random.scale(1.0, 10.0);
    let (size, knot) = (random.scale(0.2, 1.0), random.vector(0.3 * length));
    let start = knot - Vec3::splat(0.5 * size);
    let weight = scene.add(cube(size, start).density(random.scale(1.0, 1000.0)));
    scene.join_frames(None, weight, rope(length), [Vec3::ZERO, knot], D::Rotation::NONE);

    let run = scene.run(5.0);
    let fall = |frame: &Frame| start.y - frame.bodies[weight].position.y;
    let slack = run.frames.iter().take_while(|frame| fall(frame) < 0.3 * length);
    let error = worst(slack.map(|frame| (fall(frame) - 0.5 * G * frame.time * frame.time).abs()));
    scene.at_most("error of the free fall over length", error / length, 0.01);
    scene.at_most("m of stretch", run.widest_gap(), 0.01);
    scene.at_most("fraction of energy gained", run.energy_gain() / (scene.weight() * length), 0.02);
    scene.at_least("m moved", run.travel(), 0.5 * length);
}

/// Beads on slack ropes, with a heavy one at the end, fall from a zigzag.
pub fn beaded_rope<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (count, length, load) = (random.count(3, 15), random.scale(0.3, 1.0), random.scale(1.0, 100.0));
    let (mut previous, mut anchor) = (None, Vec3::ZERO);
    for index in 0..count {
        let heading = polar(1.0, random.uniform(-1.0, 1.0)).with_z(random.uniform(-0.3, 0.3)).normalize();
        let place = anchor + heading * (length * random.uniform(0.5, 1.0));
        let bead = scene.add(ball(0.05, place).density(if index == count - 1 { load } else { 1.0 }).ghost());
        scene.join_frames(previous, bead, rope(length), [anchor, place], D::Rotation::NONE);
        (previous, anchor) = (Some(bead), place);
    }

    let run = scene.run(6.0);
    let reach = count as f32 * length;
    scene.at_most("m of stretch", run.widest_gap(), 0.01);
    scene.at_most("fraction of energy gained", run.energy_gain() / (scene.weight() * reach), 0.02);
    scene.at_least("m moved", run.travel(), 0.5 * reach);
}
