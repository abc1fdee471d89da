//! A joint breaks under a blow, and takes no more of it than it can bear.

use super::prelude::*;

laws! { blow_breaks_a_weld, weld_takes_no_more_than_it_can_bear }

/// The blow is more than the weld can take in one step.
fn blow_breaks_a_weld<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let mass = random.scale(1.0, 100.0);
    let strength = mass * G * random.scale(3.0, 30.0);
    let body = scene.add(cube(random.scale(0.2, 2.0), Vec3::ZERO).weighing(mass));
    let weld = scene.join(None, body, JointKind::Fixed, Vec3::ZERO);
    scene.set_break_force(weld, strength);
    let is_whole = |run: &Recording| f32::from(run.end().joints[weld].is_some());

    // Long enough, in some draws, for it to fall asleep.
    let before = scene.run(random.uniform(0.0, 2.0));
    scene.at_least("whole welds before the blow", is_whole(&before), 1.0);
    let step = 1.0 / scene.rate();
    scene.strike(body, polar(strength * step * random.scale(3.0, 100.0), random.uniform(-PI, PI)));
    let after = scene.run(step);
    scene.at_most("whole welds a step after the blow", is_whole(&after), 0.0);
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
