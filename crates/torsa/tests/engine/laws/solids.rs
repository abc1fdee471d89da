//! What is solid stays solid.

use super::prelude::*;

laws! { load, tumbler, thrown, splinter }

/// A heavy box stands on a pyramid.
fn load<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let base = random.count(4, 30);
    scene.add(cube(1.0, xy(0.0, base as f32 + 0.5)).density(random.scale(1.0, 300.0)));
    for row in 0..base {
        let width = base - row;
        for index in 0..width {
            scene.add(cube(1.0, xy(index as f32 - 0.5 * (width - 1) as f32, row as f32 + 0.5)));
        }
    }
    scene.add(ground(100.0));
    scene.forbid_sleep();

    let run = scene.run(6.0);
    scene.at_most("m that a box moved", run.end().distance_from(run.start()), 0.03);
}

/// Nothing leaves a closed box that turns.
pub fn tumbler<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    const COUNT: usize = 16;
    let (half, wall) = (random.scale(1.0, 4.0), random.scale(0.02, 0.3));
    for index in 0..COUNT {
        let size = half * random.scale(0.04, 0.4);
        let place = 0.4 * half * xy((index % 4) as f32 - 1.5, (index / 4) as f32 - 1.5);
        scene.add(junk(random, size, place).density(random.scale(1.0, 30.0)));
    }
    scene.add(shell(half, wall).kinematic().spinning(Vec3::Z * random.scale(1.0, 12.0)));

    let run = scene.run(8.0);
    scene.at_most("bodies lost", run.end().lost(COUNT, |position| position.length() > 1.8 * (half + wall)), 0.0);
    scene.at_least("m moved", run.travel(), 0.1);
}

fn bumps(x: f32, z: f32) -> f32 {
    0.2 * libm::sinf(x) * libm::cosf(0.8 * z)
}

/// A small box of any proportions, spinning fast on its way down.
fn flung<D: Dimension>(random: &mut Random, position: Vec3, speed: f32) -> Thing<D> {
    block(Vec3::from_fn(|_| random.scale(0.03, 0.5)), position)
        .rotated(random.rotation::<D>())
        .moving(random.vector(2.0).with_y(-speed))
        .spinning(random.vector(30.0))
}

/// Spinning splinters are flung at uneven ground, and none goes through.
pub fn thrown<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    const COUNT: usize = 60;
    let speed = random.scale(3.0, 80.0);
    for index in 0..COUNT {
        let in_grid = vec3(2.0 * (index % 8) as f32 - 7.0, 2.0, 2.0 * (index / 8) as f32 - 7.0);
        scene.add(flung(random, if D::AXES == 2 { xy(index as f32 - 30.0, 2.0) } else { in_grid }, speed));
    }
    let half = if D::AXES == 2 { 60 } else { 25 };
    scene.add(terrain([half; 2], bumps));

    let run = scene.run(1.0);
    // One that is far down has gone over the edge.
    let is_under =
        |Vec3 { x, y, z }| x.abs().max(z.abs()) < half as f32 - 2.0 && (-3.0..bumps(x, z) - 0.15).contains(&y);
    scene.at_most("bodies lost", run.worst(|frame| frame.lost(COUNT, is_under)), 0.0);
    scene.at_least("m moved", run.travel(), 1.0);
}

/// One splinter alone, so that no other's loss hides what it gains by being stopped.
fn splinter<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (start, speed) = (random.vector(3.0).with_y(2.0), random.scale(1.0, 80.0));
    scene.add(flung(random, start, speed).restitution(random.zero_or(0.1, 0.9)));
    scene.add(terrain([25; 2], bumps));

    let run = scene.run(2.0);
    scene.at_most("fraction of energy gained", run.energy_gain() / run.start().energy as f32, 0.01);
    scene.at_least("m moved", run.travel(), 1.0);
}
