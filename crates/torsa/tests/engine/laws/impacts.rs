//! Impacts follow Newton's law of restitution and give no energy, with joints or without.

use super::prelude::*;

laws! { struck_row_moves_as_one, door, flipper, wedge, heap, faces_meet_as_a_step_ends }

/// A slick ball strikes a free door. The hinge takes its share of the impact.
pub fn door<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    const THICKNESS: f32 = 0.06;
    let (width, radius, speed) = (random.scale(0.6, 3.0), random.scale(0.05, 0.2), random.scale(3.0, 20.0));
    let (restitution, arm) = (random.uniform(0.0, 1.0), width * random.uniform(0.3, 0.9));
    let leaf = scene.add(plank(Vec3::ZERO, xy(width, 0.0), THICKNESS, 2.0).slick(restitution));
    scene.join(None, leaf, hinge(), Vec3::ZERO);
    let inertia = scene.mass(leaf) * (width * width / 3.0 + THICKNESS * THICKNESS / 12.0);
    // The ball's mass over the door's effective mass where it is struck.
    let ratio = random.scale(0.02, 0.5);
    let start = xy(arm, 0.5 * THICKNESS + radius + speed * random.uniform(0.05, 0.07));
    let shot = ball(radius, start).moving(xy(0.0, -speed)).weighing(ratio * inertia / (arm * arm));
    let shot = scene.add(shot.slick(restitution).bullet());
    scene.set_gravity(Vec3::ZERO);

    let rebound = scene.run(0.1).end().bodies[shot].velocity.y / speed;
    scene.at_most("fraction of the ball's speed off", (rebound - (restitution - ratio) / (1.0 + ratio)).abs(), 0.03);
}

/// A slick ball strikes a hinged bar that rests on its limit, and so cannot give way.
pub fn flipper<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (length, radius, speed) = (random.scale(0.5, 3.0), random.scale(0.05, 0.3), random.scale(3.0, 20.0));
    let restitution = random.zero_or(0.3, 0.9);
    let bat = scene.add(plank(Vec3::ZERO, xy(length, 0.0), 0.1, 1.0).slick(restitution));
    scene.join(None, bat, JointKind::Hinge(JointAxis::limited(0.0, 1.0)), Vec3::ZERO);
    let start = xy(length * random.uniform(0.3, 0.9), 0.05 + radius + speed * random.uniform(0.05, 0.07));
    let shot = ball(radius, start).moving(xy(0.0, -speed)).weighing(random.scale(0.1, 20.0) * scene.mass(bat));
    let shot = scene.add(shot.slick(restitution).bullet());
    scene.set_gravity(Vec3::ZERO);

    let rebound = scene.run(0.3).end().bodies[shot].velocity.y / speed;
    scene.at_most("fraction of the ball's speed off", (rebound - restitution).abs(), 0.05);
}

/// A dead, slick ball drops into a narrow V.
pub fn wedge<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (half_angle, radius, fall) = (random.uniform(0.05, 0.6), random.scale(0.1, 0.5), random.scale(0.5, 8.0));
    let sine = libm::sinf(half_angle);
    let rest = radius / sine;
    let shot = scene.add(ball(radius, xy(0.0, rest + fall)).slick(0.0));
    for side in [-1.0, 1.0] {
        let lean = -side * half_angle;
        let center = polar(19.0, FRAC_PI_2 + lean) + polar(0.5 * side, lean);
        scene.add(block(vec3(1.0, 40.0, 10.0), center).rotated(about_z::<D>(lean)).slick(0.0).fixed());
    }

    let run = scene.run(3.0);
    scene.at_most("fraction of energy gained", run.energy_gain() / (scene.weight() * fall), 0.03);
    scene.at_most("m into a wall", (run.end().bodies[shot].position.y - rest).abs() * sine, 0.005);
}

/// Things of very different weights are poured into a tub, and settle.
pub fn heap<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (size, restitution, count) = (random.scale(0.3, 2.0), random.zero_or(0.1, 0.6), random.count(15, 45));
    for index in 0..count {
        let place = size * vec3((index % 3) as f32 - 1.0, (1 + index / 3) as f32, random.uniform(-0.4, 0.4));
        scene.add(junk(random, size, place).density(random.scale(1.0, 100.0)).restitution(restitution));
    }
    let (half, height) = (1.6 * size, 30.0 * size);
    let walls = [(Vec3::X, vec3(2.0, height, 2.0 * half)), (Vec3::Z, vec3(2.0 * half + 4.0, height, 2.0))];
    for &(outward, wall) in &walls[..D::AXES - 1] {
        for side in [-1.0, 1.0] {
            let center = outward * (side * (half + 1.0)) + xy(0.0, 0.5 * height);
            scene.add(block(wall, center).restitution(restitution).fixed());
        }
    }
    scene.add(ground(2.0 * half + 4.0).restitution(restitution));

    let run = scene.run(10.0);
    let fall = scene.weight() * size * count as f32 / 6.0;
    scene.at_most("fraction of energy gained", run.energy_gain() / fall, 0.01);
    scene.at_most("bodies lost", run.end().lost(count, |position| position.y < 0.0), 0.0);
    scene.at_least("m moved", run.travel(), size);
}

/// Equal cubes meet face to face after a whole number of steps, and go on together.
fn faces_meet_as_a_step_ends<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    // Round numbers, as in a level made by hand, so that the gap can close exactly.
    let (size, speed) = (random.pick(&[0.5, 1.0, 2.0]), 0.5 * random.count(1, 8) as f32);
    let seconds = 0.5 * random.count(1, 4) as f32;
    scene.add(cube(size, Vec3::ZERO).moving(xy(speed, 0.0)));
    scene.add(cube(size, xy(size + speed * seconds, 0.0)));
    scene.set_gravity(Vec3::ZERO);

    let run = scene.run(seconds + 1.0);
    let cubes = &run.end().bodies;
    let error = worst(cubes.iter().map(|cube| cube.velocity.distance(xy(0.5 * speed, 0.0))));
    scene.at_most("fraction of the speed off", error / speed, 0.002);
    scene.at_most(
        "spin, as a fraction of the speed",
        worst(cubes.iter().map(|cube| cube.spin.length())) * size / speed,
        0.002,
    );
    scene.at_most("m from touching", (cubes[0].position.distance(cubes[1].position) - size).abs(), 0.005);
}

/// A block runs into a row of others that touch, on a slick floor. Nothing bounces, so all go on at one speed, and in line.
fn struck_row_moves_as_one<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (count, size, speed) = (random.count(2, 100), random.scale(0.2, 1.0), random.scale(2.0, 15.0));
    let brick = |place: f32| cube(size, size * xy(place, 0.5)).slick(0.0);
    scene.add(brick(-1.5).weighing(random.scale(1.0, 30.0)).moving(xy(speed, 0.0)));
    for index in 0..count {
        scene.add(brick(index as f32).weighing(random.scale(1.0, 3.0)));
    }
    let common = xy(speed * scene.mass(0) / scene.total_mass(), 0.0);
    scene.add(ground(400.0).slick(0.0));

    let run = scene.run(0.5);
    let error = worst(run.end().bodies[..=count].iter().map(|brick| brick.velocity.distance(common)));
    scene.at_most("fraction of the impact that is given back", error / speed, 0.005);
}
