//! Kinematic bodies carry, push and strike as if their mass had no end.

use super::prelude::*;

laws! { bulldozer, bricks_that_touch_are_not_thrown_ahead, lift, bat, press }

/// A blade gathers a row of unequal bricks, and pushes them along the floor.
pub fn bulldozer<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    push_row(scene, random, 1.3);
}

fn bricks_that_touch_are_not_thrown_ahead<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    push_row(scene, random, 1.0);
}

/// The bricks' middles are at most `widest_spacing` of their lengths apart.
fn push_row<D: Dimension>(scene: &mut Scene<D>, random: &mut Random, widest_spacing: f32) {
    let (count, size, speed) = (random.count(1, 8), random.scale(0.3, 1.5), random.scale(0.5, 5.0));
    let (spacing, friction) = (size * random.uniform(1.0, widest_spacing), random.uniform(0.1, 0.6));
    for index in 0..count {
        let brick = block(size * vec3(1.0, 0.5, 1.0), xy(spacing * (index + 1) as f32, 0.25 * size));
        scene.add(brick.density(random.scale(1.0, 30.0)).friction(friction));
    }
    let blade = scene.add(block(size * vec3(1.0, 2.0, 4.0), xy(0.0, size)).kinematic().moving(xy(speed, 0.0)));
    scene.add(ground(200.0).friction(friction));

    let run = scene.run(count as f32 * (spacing - size) / speed + 2.0);
    let bodies = &run.end().bodies;
    let gaps =
        (0..count).map(|index| bodies[index].position.x - bodies[index.checked_sub(1).unwrap_or(blade)].position.x);
    let error = worst(bodies[..count].iter().map(|brick| brick.velocity.distance(xy(speed, 0.0))));
    scene.at_most("fraction of the speed off", error / speed, 0.02);
    scene.at_most("m from touching", worst(gaps.map(|gap| (gap - size).abs())), 0.01);
}

/// A stack rides on a platform that goes steadily in any direction.
pub fn lift<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (count, size, velocity) = (random.count(1, 6), random.scale(0.3, 1.5), random.vector(8.0));
    let platform = block(vec3(4.0 * size, 0.1, 4.0 * size), xy(0.0, -0.05));
    let platform = scene.add(platform.kinematic().moving(velocity));
    for level in 0..count {
        scene.add(cube(size, xy(0.0, size * (level as f32 + 0.5))).density(random.scale(1.0, 10.0)).moving(velocity));
    }

    let run = scene.run(5.0);
    let place = |frame: &Frame, body: usize| frame.bodies[body].position - frame.bodies[platform].position;
    let slip = run.worst(|frame| worst((1..=count).map(|body| place(frame, body).distance(place(run.start(), body)))));
    scene.at_most("m that a box moved on the platform", slip, 0.02);
}

/// A thin, fast plate strikes a ball at rest, which leaves at (1 + e) times the plate's speed.
pub fn bat<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (radius, thickness, speed) = (random.scale(0.03, 0.5), random.scale(0.02, 0.3), random.scale(3.0, 100.0));
    let restitution = random.zero_or(0.2, 1.0);
    let shot = scene.add(ball(radius, Vec3::ZERO).slick(restitution));
    let start = xy(-radius - 0.5 * thickness - speed * random.uniform(0.05, 0.1), 0.0);
    let plate =
        scene.add(block(vec3(thickness, 3.0, 3.0), start).slick(restitution).kinematic().moving(xy(speed, 0.0)));
    scene.set_gravity(Vec3::ZERO);

    let run = scene.run(0.3);
    let lead = |frame: &Frame| frame.bodies[shot].position.x - frame.bodies[plate].position.x;
    let error = run.end().bodies[shot].velocity.distance(xy((1.0 + restitution) * speed, 0.0));
    scene.at_most("fraction of the speed off", error / speed, 0.02);
    scene.at_most("m into the plate", run.worst(|frame| radius + 0.5 * thickness - lead(frame)), 0.01);
}

/// A press comes down through things that lie on a mesh. Something must give, and it is not the floor.
pub fn press<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    const COUNT: usize = 5;
    const HALF_FLOOR: i32 = 20;
    let (size, speed) = (random.scale(0.2, 1.0), random.scale(0.5, 10.0));
    for index in 0..COUNT {
        let place = size * xy(index as f32 - 2.0, 0.5);
        scene.add(junk(random, size, place).density(random.scale(1.0, 30.0)));
    }
    let ram = block(size * vec3(8.0, 1.0, 8.0), xy(0.0, 1.5 * size + 0.5 * speed));
    scene.add(ram.kinematic().moving(xy(0.0, -speed)));
    scene.add(terrain([HALF_FLOOR; 2], |_, _| 0.0));

    let run = scene.run(1.0 + 2.0 * size / speed);
    // One that was squeezed out may go over the edge.
    let is_under = |Vec3 { x, y, z }| x.abs().max(z.abs()) < HALF_FLOOR as f32 - 2.0 && y < 0.0;
    scene.at_most("bodies lost", run.worst(|frame| frame.lost(COUNT, is_under)), 0.0);
}
