//! Sliders hold their rails, and take no energy along them.

use super::prelude::*;

laws! { rail, trolley, piston }

/// A box, held off its centre, slides down a sloping rail to the stop.
pub fn rail<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (size, slope, seconds) = (random.scale(0.2, 2.0), random.uniform(0.2, 1.5), random.uniform(1.0, 2.0));
    let acceleration = G * libm::sinf(slope);
    let length = 0.5 * acceleration * seconds * seconds;
    let carriage = scene.add(cube(size, random.vector(size)).rotated(random.rotation::<D>()));
    let kind = JointKind::Slider(JointAxis::limited(0.0, length));
    let joint = scene.join_frames(None, carriage, kind, [Vec3::ZERO; 2], about_z::<D>(-slope));

    let run = scene.run(seconds + 1.0);
    let exact = |time: f32| (0.5 * acceleration * time * time).min(length);
    let error = run.worst(|frame| (frame.joint(joint).offset.x - exact(frame.time)).abs());
    scene.at_most("fraction of the distance off", error / length, 0.01);
    scene.at_most("m off the rail or past the stop", run.widest_gap(), 0.01);
    scene.at_most("rad turned", run.worst(|frame| frame.joint(joint).angle.abs()), 0.02);
}

/// A pendulum hangs from a free trolley. Their centre of mass does not move along the rail.
pub fn trolley<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (length, angle) = (random.scale(0.5, 5.0), random.uniform(0.3, 1.5));
    let bob = scene.add(ball(0.1 * length, polar(length, angle - FRAC_PI_2)));
    let cart = scene.add(cube(0.2 * length, Vec3::ZERO).weighing(random.scale(0.1, 10.0) * scene.mass(bob)));
    scene.join(None, cart, JointKind::Slider(JointAxis::FREE), Vec3::ZERO);
    scene.join(Some(cart), bob, hinge(), Vec3::ZERO);
    scene.forbid_sleep();

    let run = scene.run(10.0);
    let bob_fraction = scene.mass(bob) / scene.total_mass();
    let center = |frame: &Frame| frame.bodies[cart].position.lerp(frame.bodies[bob].position, bob_fraction).x;
    let swing = scene.mass(bob) * G * length * (1.0 - angle.cos());
    scene.at_most("drift over length", run.worst(|frame| (center(frame) - center(run.start())).abs()) / length, 0.01);
    scene.at_most("fraction of energy off", run.energy_drift() / swing, 0.03);
    scene.at_most("m of gap", run.widest_gap(), 0.005);
    scene.at_least("m moved", run.travel(), 0.1 * length);
}

/// A closed loop: a free flywheel drives a piston through a rod. It starts at dead centre, with the piston still.
fn piston<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (throw, rate) = (random.scale(0.2, 1.0), random.scale(2.0, 10.0));
    let length = throw * random.uniform(2.5, 5.0);
    let (crank_pin, wrist_pin) = (xy(throw, 0.0), xy(throw + length, 0.0));
    let flywheel = scene.add(ball(1.2 * throw, Vec3::ZERO).spinning(Vec3::Z * rate).ghost());
    let rod = bar(crank_pin, wrist_pin, 0.2 * throw).ghost();
    let rod = scene.add(rod.moving(xy(0.0, 0.5 * rate * throw)).spinning(Vec3::Z * (-rate * throw / length)));
    let head = scene.add(cube(throw, wrist_pin).weighing(random.scale(0.05, 2.0) * scene.mass(flywheel)).ghost());
    scene.join(None, flywheel, hinge(), Vec3::ZERO);
    scene.join(Some(flywheel), rod, hinge(), crank_pin);
    scene.join(Some(rod), head, hinge(), wrist_pin);
    scene.join(None, head, JointKind::Slider(JointAxis::FREE), wrist_pin);
    scene.set_gravity(Vec3::ZERO);

    let run = scene.run(5.0);
    scene.at_most("fraction of energy off", run.energy_drift() / run.start().energy as f32, 0.03);
    scene.at_most("m of gap", run.widest_gap(), 0.005);
    scene.at_least("m moved", run.travel(), 1.9 * throw);
}
