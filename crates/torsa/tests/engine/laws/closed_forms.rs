//! Scenes of one effect each, whose answers have a closed form. They run at 64 Hz.

use super::prelude::*;

laws! {
    Conditions { rate: Some(64), ..Conditions::USUAL } =>
    elastic_bounce,
    half_bounce,
    cradle,
    slide,
    stick,
    roll,
    wrecking_ball,
    heavy_on_light,
    tower,
    thin_wall,
    bullet,
    tile_seams,
    mesh_seams,
    overlap,
}

/// How far the first body, a ball in flight, is above the ground at the top of its path.
fn apex(frame: &Frame, radius: f32) -> f32 {
    let ball = &frame.bodies[0];
    ball.position.y - radius + ball.velocity.y.powi(2) / (2.0 * G)
}

fn elastic_bounce<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (height, radius) = (random.scale(2.0, 8.0), random.scale(0.05, 0.3));
    scene.add(ball(radius, xy(0.0, height + radius)).restitution(1.0));
    scene.add(ground(100.0).restitution(1.0));

    let run = scene.run(60.0);
    let highest = worst(run.last_seconds(1.0).map(|frame| apex(frame, radius)));
    let fall = worst(run.last_seconds(5.0).map(|frame| height + radius - frame.bodies[0].position.y));
    scene.at_most("fraction of the height off", (highest / height - 1.0).abs(), 0.01);
    scene.at_most("m into the ground", fall - height, 0.02);
    scene.at_least("m fallen", fall, 0.5 * height + radius);
}

pub fn half_bounce<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (height, restitution) = (random.scale(1.0, 10.0), random.scale(0.4, 0.95));
    scene.add(ball(0.25, xy(0.0, height + 0.25)).restitution(restitution));
    scene.add(ground(100.0).restitution(restitution));

    let run = scene.run((2.0 * height / G).sqrt() * (1.0 + restitution));
    let exact = restitution * restitution * height;
    scene.at_most("fraction of the rebound's height off", (apex(run.end(), 0.25) / exact - 1.0).abs(), 0.002);
}

pub fn cradle<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (count, speed, gap) = (random.count(3, 9), random.scale(2.0, 10.0), random.scale(0.0005, 0.004));
    scene.add(ball(0.5, xy(-2.0, 0.0)).moving(xy(speed, 0.0)).slick(1.0));
    for index in 0..count - 1 {
        scene.add(ball(0.5, xy(index as f32 * (1.0 + gap), 0.0)).slick(1.0));
    }
    scene.set_gravity(Vec3::ZERO);

    let run = scene.run(2.0);
    let exact = |index: usize| if index == count - 1 { speed } else { 0.0 };
    let error = worst(run.end().bodies.iter().enumerate().map(|(index, ball)| (ball.velocity.x - exact(index)).abs()));
    scene.at_most("fraction of the striker's speed off", error / speed, 0.01);
}

/// How far a thing goes down a slope. Gravity is tilted instead of the ground, so that it starts exactly at rest.
fn descent<D: Dimension>(scene: &mut Scene<D>, thing: Thing<D>, tilt: f32, friction: f32, seconds: f32) -> f32 {
    let body = scene.add(thing.friction(friction));
    scene.add(ground(200.0).friction(friction));
    scene.set_gravity(polar(G, tilt - FRAC_PI_2));
    scene.forbid_sleep();
    scene.run(seconds).end().bodies[body].position.x
}

fn brick<D: Dimension>() -> Thing<D> {
    block(vec3(1.0, 0.5, 1.0), xy(0.0, 0.25))
}

pub fn slide<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (tilt, friction, seconds) = (random.scale(30.0, 50.0).to_radians(), random.scale(0.1, 0.45), 3.0);
    let exact = 0.5 * G * (tilt.sin() - friction * tilt.cos()) * seconds * seconds;
    let distance = descent(scene, brick(), tilt, friction, seconds);
    scene.at_most("fraction of the distance off", (distance / exact - 1.0).abs(), 0.002);
}

pub fn stick<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (tilt, friction) = (random.scale(5.0, 28.0).to_radians(), random.scale(0.6, 1.2));
    let distance = descent(scene, brick(), tilt, friction, 30.0);
    scene.at_most("m of creep", distance.abs(), 0.001);
}

pub fn roll<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (tilt, radius, seconds) = (random.scale(3.0, 30.0).to_radians(), random.scale(0.25, 2.0), 3.0);
    let rolling_mass = if D::AXES == 2 { 1.5 } else { 1.4 };
    let exact = 0.5 * G * tilt.sin() / rolling_mass * seconds * seconds;
    let distance = descent(scene, ball(radius, xy(0.0, radius)), tilt, 0.8, seconds);
    scene.at_most("fraction of the distance off", (distance / exact - 1.0).abs(), 0.002);
}

/// A chain with a heavy last link is released level.
fn wrecking_ball<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (count, ratio) = (random.scale(10.0, 30.0).round() as usize, random.scale(10.0, 1000.0));
    let mut previous = None;
    for index in 0..count {
        let start = xy(0.5 * index as f32, 0.0);
        let density = if index == count - 1 { ratio } else { 1.0 };
        let link = scene.add(bar(start, start + xy(0.5, 0.0), 0.1).density(density).ghost());
        scene.join(previous.replace(link), link, JointKind::PIN, start);
    }
    scene.forbid_sleep();

    let run = scene.run(10.0);
    scene.at_most("m of gap", run.widest_gap(), 0.01);
    scene.at_least("m fallen", run.worst(|frame| -frame.bodies[count - 1].position.y), 0.45 * count as f32);
}

pub fn heavy_on_light<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let place = xy(0.0, 1.5);
    let heavy = scene.add(cube(1.0, place).density(random.scale(10.0, 1000.0)));
    scene.add(cube(1.0, xy(0.0, 0.5)));
    scene.add(ground(100.0));
    scene.forbid_sleep();

    let run = scene.run(10.0);
    let error = worst(run.last_seconds(1.0).map(|frame| frame.bodies[heavy].position.distance(place)));
    scene.at_most("m off its place", error, 0.01);
}

fn tower<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (height, lean) = (random.scale(8.0, 30.0).round() as usize, random.scale(0.002, 0.04));
    for level in (0..height).rev() {
        scene.add(cube(1.0, xy(if level % 2 == 0 { lean } else { -lean }, level as f32 + 0.5)));
    }
    scene.add(ground(100.0));
    scene.forbid_sleep();

    let run = scene.run(60.0);
    scene.at_most("m that the top moved", run.end().bodies[0].position.distance(run.start().bodies[0].position), 0.05);
}

pub fn thin_wall<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let shot = scene.add(ball(0.05, xy(-10.0, 0.0)).moving(xy(random.scale(30.0, 300.0), 0.0)));
    scene.add(block(vec3(0.02, 10.0, 10.0), Vec3::ZERO).fixed());
    scene.set_gravity(Vec3::ZERO);

    let run = scene.run(1.0);
    scene.at_most("m into or past the wall", run.worst(|frame| frame.bodies[shot].position.x + 0.06), 0.01);
    scene.at_least("m moved", run.travel(), 9.8);
}

/// A dead impact on a free plate: both end at the speed of their common centre of mass.
pub fn bullet<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let speed = random.scale(40.0, 300.0);
    let shot = scene.add(ball(0.05, xy(-10.0, 0.0)).moving(xy(speed, 0.0)).bullet());
    scene.add(block(vec3(0.05, 2.0, 2.0), Vec3::ZERO));
    scene.set_gravity(Vec3::ZERO);

    let run = scene.run(0.5);
    let exact = speed * scene.mass(shot) / scene.total_mass();
    let error = worst(run.end().bodies.iter().map(|body| (body.velocity.x / exact - 1.0).abs()));
    scene.at_most("fraction of the common speed off", error, 0.01);
}

/// A slick box crosses 90 m of a flat floor that lies from x = 0 to 100.
fn cross_seams<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    /// Steps in which it settles on the floor.
    const SETTLING: usize = 8;
    let velocity = xy(random.scale(2.0, 30.0), 0.0);
    let body = scene.add(cube(0.8, vec3(1.0, 0.4, 0.1)).moving(velocity).slick(0.0));

    let run = scene.run(90.0 / velocity.x);
    let stumble = worst(run.frames[SETTLING + 1..].iter().map(|frame| frame.bodies[body].velocity.distance(velocity)));
    let covered = (run.end().bodies[body].position.x - 1.0) / (velocity.x * run.end().time);
    scene.at_most("fraction of the speed off, at the worst seam", stumble / velocity.x, 0.002);
    scene.at_most("fraction of the distance off", (covered - 1.0).abs(), 0.002);
}

pub fn tile_seams<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    for index in 0..100 {
        scene.add(block(vec3(1.0, 1.0, 4.0), xy(index as f32 + 0.5, -0.5)).slick(0.0).fixed());
    }
    cross_seams(scene, random);
}

pub fn mesh_seams<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    scene.add(terrain([50, 2], |_, _| 0.0).slick(0.0).with(|floor| floor.position.x = 50.0));
    cross_seams(scene, random);
}

pub fn overlap<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let first = scene.add(cube(1.0, Vec3::ZERO));
    let second = scene.add(cube(1.0, xy(1.0 - random.scale(0.05, 0.8), 0.1)));
    scene.set_gravity(Vec3::ZERO);

    let run = scene.run(3.0);
    let (first, second) = (&run.end().bodies[first], &run.end().bodies[second]);
    scene.at_most("m/s left after being pushed apart", first.velocity.distance(second.velocity), 0.01);
    scene.at_least("m apart", first.position.distance(second.position), 0.98);
}
