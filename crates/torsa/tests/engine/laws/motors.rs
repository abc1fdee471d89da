//! Motors give exactly the force that they have, and limits hold against them.

use torsa::BallMotor;

use super::prelude::*;

laws! { spin_up, motor_work, motor_on_limit, loose_motor_on_limit, driven_tree, servo_arm, vice, ram, paddle_jam }

fn driven<D: Dimension>(axis: JointAxis, motor: JointMotor) -> JointKind<D> {
    JointKind::Hinge(axis.with_motor(motor))
}

/// A motor on a light shaft turns a heavy flywheel. It gains speed at torque over inertia, and then keeps its speed.
pub fn spin_up<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (size, speed, seconds) = (random.scale(0.3, 3.0), random.scale(1.0, 30.0), random.uniform(0.5, 2.0));
    let shaft_size = size * random.uniform(0.2, 0.5);
    let shaft = scene.add(cube(shaft_size, Vec3::ZERO).ghost());
    let flywheel = scene.add(cube(size, Vec3::ZERO).density(random.scale(1.0, 30.0)).ghost());
    let inertia = (scene.mass(shaft) * shaft_size * shaft_size + scene.mass(flywheel) * size * size) / 6.0;
    scene.join(None, shaft, driven(JointAxis::FREE, JointMotor::speed(speed, inertia * speed / seconds)), Vec3::ZERO);
    scene.join(Some(shaft), flywheel, JointKind::Fixed, Vec3::ZERO);

    let run = scene.run(2.0 * seconds);
    let error = run.worst(|frame| (frame.bodies[flywheel].spin.z / speed - (frame.time / seconds).min(1.0)).abs());
    scene.at_most("fraction of the speed off", error, 0.02);
}

/// A motor too weak to turn an arm over makes it swing. The arm's energy is the torque times the angle.
fn motor_work<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    /// rad/s. The arm never reaches it, so the motor always gives its whole torque.
    const OUT_OF_REACH: f32 = 40.0;
    let length = random.scale(0.5, 4.0);
    let arm = scene.add(bar(Vec3::ZERO, xy(0.0, -length), 0.1 * length).density(random.scale(1.0, 1000.0)));
    let torque = random.uniform(0.2, 0.6) * scene.weight() * 0.5 * length;
    let joint = scene.join(None, arm, driven(JointAxis::FREE, JointMotor::speed(OUT_OF_REACH, torque)), Vec3::ZERO);

    let run = scene.run(5.0);
    let widest = run.worst(|frame| frame.joint(joint).angle);
    let error =
        run.worst(|frame| ((frame.energy - run.start().energy) as f32 - torque * frame.joint(joint).angle).abs());
    scene.at_most("fraction of the work off", error / (torque * widest), 0.02);
    scene.at_least("rad turned", widest, 0.3);
}

/// A strong motor drives a loaded arm into its limit, and stalls there.
pub fn motor_on_limit<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (length, stop) = (random.scale(0.3, 3.0), random.uniform(0.3, 2.5));
    let wrist = xy(length, 0.0);
    let arm = scene.add(bar(Vec3::ZERO, wrist, length / 15.0).ghost());
    let hand = scene.add(ball(length / 10.0, wrist).density(random.scale(1.0, 30.0)).ghost());
    let speed = random.pick(&[-1.0, 1.0]) * random.scale(1.5, 15.0);
    let motor = JointMotor::speed(speed, random.scale(2.0, 100.0) * scene.weight() * length);
    let joint = scene.join(None, arm, driven(JointAxis::limited(-stop, stop), motor), Vec3::ZERO);
    scene.join(Some(arm), hand, JointKind::Fixed, wrist);

    let run = scene.run(4.0);
    let off_limit = worst(run.last_seconds(1.0).map(|frame| (frame.joint(joint).angle - stop.copysign(speed)).abs()));
    let buzz = worst(run.last_seconds(1.0).map(|frame| frame.bodies[hand].velocity.length()));
    scene.at_most("rad past the limit", run.widest_overturn(), 0.02);
    scene.at_most("rad off the limit at the end", off_limit, 0.02);
    scene.at_most("m/s at the end", buzz, 0.01);
    scene.at_most("m of gap", run.widest_gap(), 0.01);
}

/// The same between two loose bars of like weight, which are swept, with a motor that is far stronger than they need.
fn loose_motor_on_limit<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (length, stop) = (random.scale(0.3, 3.0), random.uniform(0.3, 1.5));
    let [first, second] = [-1.0, 1.0].map(|side| scene.add(bar(Vec3::ZERO, xy(side * length, 0.0), length / 6.0)));
    let speed = random.pick(&[-1.0, 1.0]) * random.scale(1.5, 15.0);
    let motor = JointMotor::speed(speed, random.scale(1e3, 1e6) * scene.weight() * length);
    let joint = scene.join(Some(first), second, driven(JointAxis::limited(-stop, stop), motor), Vec3::ZERO);
    scene.set_gravity(Vec3::ZERO);

    let run = scene.run(2.0);
    scene.at_most("rad past the limit", run.widest_overturn(), 0.02);
    scene.at_most("rad off the limit at the end", (run.end().joint(joint).angle - stop.copysign(speed)).abs(), 0.02);
}

/// A loose chain of like bars lies on the floor, or floats. Its joints are of any kind, with limits, and motors of any strength.
fn driven_tree<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (count, length) = (random.count(2, 6), random.scale(0.3, 1.5));
    let knuckle = |index: usize| xy(length * index as f32, 0.1 * length);
    for index in 0..count {
        scene.add(bar(knuckle(index), knuckle(index + 1), 0.2 * length).density(random.scale(1.0, 3.0)));
    }
    let weight = scene.weight();
    for index in 1..count {
        let (force, speed) = (weight * random.scale(0.1, 1e5), random.pick(&[-1.0, 0.0, 1.0]) * random.scale(0.5, 5.0));
        let stop = random.uniform(0.2, 0.6);
        let limited = |stop: f32, motor: JointMotor| JointAxis::limited(-stop, stop).with_motor(motor);
        let kind = match random.count(0, D::AXES - 1) {
            0 => JointKind::Hinge(limited(stop, JointMotor::speed(speed, force * length))),
            1 => JointKind::Slider(limited(stop * length, JointMotor::speed(0.3 * speed * length, force))),
            _ => {
                let motor = Some(BallMotor::spin(to_angular::<D>(random.vector(1.0) * speed), force * length));
                JointKind::Ball { max_swing: Some(stop), twist: JointAxis::limited(-stop, stop), motor }
            }
        };
        scene.join(Some(index - 1), index, kind, knuckle(index));
    }
    if random.chance(0.7) {
        scene.add(ground(100.0));
    } else {
        scene.set_gravity(Vec3::ZERO);
    }

    let run = scene.run(3.0);
    scene.at_most("rad past a limit", run.widest_overturn(), 0.05);
    scene.at_most("m of gap", run.widest_gap(), 0.02);
}

/// Servos with torque to spare bend an arm to a pose, and hold it there with a load in its hand.
pub fn servo_arm<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (count, length, load) = (random.count(2, 5), random.scale(0.3, 1.5), random.scale(1.0, 20.0));
    let knuckle = |index: usize| xy(length * index as f32, 0.0);
    for index in 0..count {
        let density = if index == count - 1 { load } else { 1.0 };
        scene.add(bar(knuckle(index), knuckle(index + 1), 0.15 * length).density(density).ghost());
    }
    let reach = count as f32 * length;
    let torque = random.scale(3.0, 100.0) * scene.weight() * reach;
    let (mut heading, mut end) = (0.0, Vec3::ZERO);
    for index in 0..count {
        let bend = random.uniform(-1.0, 1.0);
        let servo = JointMotor::position(bend, torque).with_speed(random.uniform(0.5, 2.0));
        scene.join(index.checked_sub(1), index, driven(JointAxis::FREE, servo), knuckle(index));
        heading += bend;
        end += polar(length, heading);
    }

    let run = scene.run(6.0);
    let goal = end - polar(0.5 * length, heading);
    let error = worst(run.last_seconds(1.0).map(|frame| frame.bodies[count - 1].position.distance(goal)));
    scene.at_most("the hand's error over the reach", error / reach, 0.01);
    scene.at_most("m of gap", run.widest_gap(), 0.01);
}

/// A jaw whose motor is far stronger than their weight clamps a row of crates against a wall, and stalls.
fn vice<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (count, size) = (random.count(1, 6), random.scale(0.1, 1.0));
    scene.add(block(size * Vec3::new(1.0, 3.0, 3.0), xy(-size, 0.0)).fixed());
    (0..count).for_each(|index| _ = scene.add(cube(size, xy(index as f32 * size, 0.0))));
    let (place, weight) = (xy(count as f32 * size, 0.0), scene.weight());
    let jaw = scene.add(block(size * Vec3::new(1.0, 3.0, 3.0), place).density(random.scale(0.01, 1.0)));
    let motor = JointMotor::speed(-random.scale(0.1, 0.4), random.scale(10.0, 300.0) * weight);
    scene.join(None, jaw, JointKind::Slider(JointAxis::FREE.with_motor(motor)), place);

    let run = scene.run(2.0);
    // Nothing but the jaw's grip keeps the crates from falling.
    scene.at_most("fraction of a crate's size moved", run.travel() / size, 0.1);
}

/// A plate that starts from rest is driven at a crate, which stands against a wall, at more than the crate's size in a step.
fn ram<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let size = random.scale(0.15, 0.5);
    scene.set_gravity(Vec3::ZERO);
    scene.add(block(size * Vec3::new(1.0, 3.0, 3.0), xy(-size, 0.0)).fixed());
    scene.add(cube(size, Vec3::ZERO));
    let place = xy(size * random.uniform(1.2, 2.0), 0.0);
    let plate = scene.add(cube(size, place));
    let speed = size * scene.rate() * random.uniform(1.0, 2.0);
    let motor = JointMotor::speed(-speed, 4.0 * scene.mass(plate) * speed * scene.rate());
    scene.join(None, plate, JointKind::Slider(JointAxis::FREE.with_motor(motor)), place);

    let run = scene.run(1.0);
    scene.at_most("fraction of a crate's size off", (run.end().bodies[plate].position.x / size - 1.0).abs(), 0.05);
}

/// The edge of a strong paddle comes down on a small, rough box that lies on the floor, and is too tall to pass under it. The box
/// stalls the paddle, or is pushed along. It is not shot out.
fn paddle_jam<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (radius, speed) = (random.scale(0.7, 2.0), random.scale(1.0, 5.0));
    let size = radius * random.uniform(0.05, 0.1);
    scene.add(block(Vec3::new(20.0, 2.0, 20.0), xy(0.0, -1.0)).fixed());
    let hub = xy(0.0, radius + size * random.uniform(0.7, 0.95));
    let paddle = scene.add(block(radius * Vec3::new(2.0, 0.1, 1.0), hub).density(random.scale(3.0, 100.0)));
    let motor = JointMotor::speed(speed, random.scale(3.0, 30.0) * scene.weight() * radius);
    scene.join(None, paddle, driven(JointAxis::FREE, motor), hub);
    let yaw = D::Rotation::NONE.turned(to_angular::<D>(Vec3::Y * random.uniform(0.0, PI)));
    let place = xy(-radius * random.uniform(0.1, 0.2), 0.5 * size);
    let pinched = scene.add(block(size * Vec3::new(0.5, 1.0, 1.0), place).rotated(yaw));

    let run = scene.run(2.2 / speed);
    let fastest = run.worst(|frame| frame.bodies[pinched].velocity.length());
    scene.at_most("speed over that of the paddle's edge", fastest / (speed * radius), 3.0);
}
