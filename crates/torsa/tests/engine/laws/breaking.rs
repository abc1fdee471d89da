//! A joint breaks under an impact, and takes no more of it than it can bear.

use super::prelude::*;

laws! { impact_breaks_a_weld, weld_takes_no_more_than_it_can_bear, wall_breaks_without_gaining_energy }

/// The impact is more than the weld can take in one step.
fn impact_breaks_a_weld<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let mass = random.scale(1.0, 100.0);
    let strength = mass * G * random.scale(3.0, 30.0);
    let body = scene.add(cube(random.scale(0.2, 2.0), Vec3::ZERO).weighing(mass));
    let weld = scene.join(None, body, JointKind::Fixed, Vec3::ZERO);
    scene.set_break_force(weld, strength);
    let is_whole = |run: &Recording| f32::from(run.end().joints[weld].is_some());

    // Long enough, in some draws, for it to fall asleep.
    let before = scene.run(random.uniform(0.0, 2.0));
    scene.at_least("whole welds before the impact", is_whole(&before), 1.0);
    let step = 1.0 / scene.rate();
    scene.strike(body, polar(strength * step * random.scale(3.0, 100.0), random.uniform(-PI, PI)));
    let after = scene.run(step);
    scene.at_most("whole welds a step after the impact", is_whole(&after), 0.0);
}

/// A heavy ball hits a light plank. All the momentum that the two lose has gone through the plank's weld.
fn weld_takes_no_more_than_it_can_bear<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (mass, speed, strength) = (random.scale(30.0, 300.0), random.scale(10.0, 40.0), random.scale(200.0, 2000.0));
    let (radius, restitution) = (random.scale(0.15, 0.5), random.zero_or(0.2, 0.8));
    let plank = scene.add(block(vec3(0.1, 2.0, 1.0), Vec3::ZERO).weighing(random.scale(1.0, 10.0)));
    let start = xy(-0.05 - radius - speed * random.uniform(0.05, 0.1), 0.0);
    let shot = scene.add(ball(radius, start).weighing(mass).moving(xy(speed, 0.0)).restitution(restitution));
    let weld = scene.join(None, plank, JointKind::Fixed, Vec3::ZERO);
    scene.set_break_force(weld, strength);
    scene.set_gravity(Vec3::ZERO);

    let run = scene.run(0.3);
    let momentum = |frame: &Frame| [plank, shot].map(|body| frame.bodies[body].velocity * scene.mass(body));
    let [before, after] = [run.start(), run.end()].map(|frame| momentum(frame).iter().sum::<Vec3>());
    // The hundredth is for rounding in the ball's momentum.
    scene.at_most("impulse over strength times step", before.distance(after) * scene.rate() / strength, 1.01);
    scene.at_most("whole welds", f32::from(run.end().joints[weld].is_some()), 0.0);
}

/// A cannonball hits a wall of welded bricks in running bond. Loose bricks jam in the hole, among loops of welds.
fn wall_breaks_without_gaining_energy<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (columns, courses, size) = (random.count(5, 14), random.count(5, 14), vec3(0.5, 0.25, 0.5));
    let (mass, speed, strength) = (random.scale(10.0, 200.0), random.scale(15.0, 60.0), random.scale(0.5, 3.0));
    let place = |brick: usize| {
        let course = brick / columns;
        size * xy((brick % columns) as f32 + 0.5 * (course % 2) as f32, course as f32 + 0.5)
    };
    let mut welds = Vec::new();
    for brick in 0..columns * courses {
        scene.add(block(size, place(brick)).weighing(1.0));
        let neighbours = (0..brick).filter(|&other| place(other).distance(place(brick)) < 1.01 * size.x);
        for other in neighbours.filter(|&other| place(brick).y - place(other).y < 1.5 * size.y) {
            welds.push(scene.join(Some(other), brick, JointKind::Fixed, place(other).midpoint(place(brick))));
        }
        if brick < columns {
            welds.push(scene.join(None, brick, JointKind::Fixed, place(brick).with_y(0.0)));
        }
    }
    welds.iter().for_each(|&weld| scene.set_break_force(weld, strength * (150.0 + 3.0 * G * courses as f32)));
    let wall_weight = scene.weight();
    let target = size * xy(0.5 * columns as f32, courses as f32 * random.uniform(0.4, 0.8));
    let (start, way) = if D::AXES == 2 { (target.with_x(-1.0), Vec3::X) } else { (target.with_z(1.0), -Vec3::Z) };
    scene.add(ball(0.4, start).weighing(mass).moving(way * speed).bullet());
    scene.add(ground(400.0));

    let run = scene.run(0.6);
    // A brick that is driven in between two others may lift the wall by its own height.
    scene.at_most("energy gained", run.energy_gain() / (0.03 * 0.5 * mass * speed * speed + wall_weight * size.y), 1.0);
    let fastest = run.worst(|frame| worst(frame.bodies.iter().map(|body| body.velocity.length())));
    scene.at_most("fastest over the ball's speed", fastest / speed, 2.0);
    scene.at_least("broken welds", run.end().joints.iter().filter(|joint| joint.is_none()).count() as f32, 1.0);
}
