//! Heavy frames on light wheels gain no energy from the ground.

use super::prelude::*;

laws! { cart_drop, kerb, stiff_car }

/// Where the wheels are, as seen from between them.
fn hubs<D: Dimension>() -> impl Iterator<Item = Vec3> {
    let tracks: &[f32] = if D::AXES == 2 { &[0.0] } else { &[-1.3, 1.3] };
    [-1.3, 1.3].into_iter().flat_map(move |x| tracks.iter().map(move |&z| vec3(x, 0.0, z)))
}

fn chassis<D: Dimension>(axle_height: f32, speed: f32) -> Thing<D> {
    block(vec3(3.0, 0.3, 1.4), xy(0.0, axle_height + 0.2)).moving(xy(speed, 0.0))
}

fn rolling_wheel<D: Dimension>(radius: f32, hub: Vec3, speed: f32) -> Thing<D> {
    ball(radius, hub).moving(xy(speed, 0.0)).spinning(Vec3::Z * (-speed / radius))
}

/// A frame on free hinged wheels, whose lowest points are at `height`. Returns the frame.
fn add_cart<D: Dimension>(scene: &mut Scene<D>, random: &mut Random, height: f32, speed: f32) -> usize {
    let radius = random.scale(0.25, 0.5);
    let mass = random.scale(5.0, 300.0) * ball::<D>(radius, Vec3::ZERO).mass();
    let frame = scene.add(chassis(height + radius, speed).weighing(mass));
    for hub in hubs::<D>().map(|hub| hub.with_y(height + radius)) {
        let wheel = scene.add(rolling_wheel(radius, hub, speed));
        scene.join(Some(frame), wheel, hinge(), hub);
    }
    frame
}

/// A road with a step that the front wheels reach within half a second.
fn add_kerb<D: Dimension>(scene: &mut Scene<D>, height: f32, speed: f32) {
    scene.add(ground(400.0));
    scene.add(block(vec3(200.0, 2.0 * height, 50.0), xy(102.5 + 0.3 * speed, 0.0)).fixed());
}

pub fn cart_drop<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let height = random.scale(0.3, 4.0);
    let frame = add_cart(scene, random, height, 0.0);
    scene.add(ground(100.0));

    let run = scene.run(4.0);
    let drop = run.start().bodies[frame].position.y - run.end().bodies[frame].position.y;
    scene.at_most("fraction of energy gained", run.energy_gain() / (scene.weight() * height), 0.03);
    scene.at_most("m of gap", run.widest_gap(), 0.02);
    scene.at_most("m off its resting height", (drop - height).abs(), 0.01);
}

pub fn kerb<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (speed, height) = (random.scale(3.0, 40.0), random.scale(0.03, 0.15));
    add_cart(scene, random, 0.0, speed);
    add_kerb(scene, height, speed);

    let run = scene.run(2.0);
    scene.at_most("fraction of energy gained", run.energy_gain() / (0.5 * scene.total_mass() * speed * speed), 0.02);
    scene.at_most("m of gap", run.widest_gap(), 0.02);
    scene.at_least("m moved", run.travel(), 1.0);
}

/// A car on stiff, sprung wheel joints coasts into a kerb.
fn stiff_car<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (speed, radius) = (random.scale(15.0, 40.0), random.uniform(0.3, 0.4));
    let (wheel_mass, frequency) = (random.uniform(15.0, 30.0), random.scale(8.0, 20.0));
    // The frequency is that of the wheel on its strut.
    let (rate, damping_ratio) = (std::f32::consts::TAU * frequency, random.uniform(0.5, 2.0));
    let spring = JointSpring::from_stiffness(wheel_mass * rate * rate, 2.0 * damping_ratio * wheel_mass * rate);
    let strut = JointAxis::limited(-0.15, 0.15).with_spring(spring);
    let frame = scene.add(chassis(radius, speed).weighing(random.uniform(900.0, 1500.0)));
    for hub in hubs::<D>().map(|hub| hub.with_y(radius)) {
        let wheel = scene.add(rolling_wheel(radius, hub, speed).weighing(wheel_mass));
        scene.join(Some(frame), wheel, JointKind::Wheel(Box::new([strut, JointAxis::FREE, JointAxis::LOCKED])), hub);
    }
    add_kerb(scene, random.uniform(0.08, 0.15), speed);

    let run = scene.run(2.0);
    // The mass that a strut moves is the wheel's, to within a tenth.
    let stiffness = wheel_mass * (TAU * frequency).powi(2);
    let stored = |frame: &Frame| frame.joints.iter().flatten().map(|it| 0.5 * stiffness * it.offset.y.powi(2)).sum();
    let motion = 0.5 * scene.total_mass() * speed * speed;
    scene.at_most("fraction of energy gained", run.energy_gain_with(stored) / motion, 0.01);
    scene.at_most("m of gap", run.widest_gap(), 0.02);
    scene.at_least("m moved", run.travel(), 0.4 * speed);
}
