//! Ragdolls hold together, and come to rest.

use torsa::BallMotor;

use super::prelude::*;

laws! { limp_ragdoll, powered_ragdoll, powered_ragdoll_without_torque_limit, heap_of_powered_ragdolls }

/// kg/m³
const FLESH: f32 = 1000.0;
/// m. No part of a doll is farther from its hips.
const REACH: f32 = 1.1;

/// A capsule, for a doll that stands with its hips at the origin. It is joined to its parent at its start.
struct Bone {
    parent: Option<usize>,
    start: Vec3,
    end: Vec3,
    radius: f32,
    /// An elbow or a knee, and not a ball joint.
    is_hinged: bool,
}

/// With arms and legs spread, so that only bones that are joined overlap.
fn skeleton() -> Vec<Bone> {
    let mut bones = vec![
        Bone { parent: None, start: xy(0.0, 0.1), end: xy(0.0, 0.45), radius: 0.13, is_hinged: false },
        Bone { parent: Some(0), start: xy(0.0, 0.66), end: xy(0.0, 0.74), radius: 0.1, is_hinged: false },
    ];
    let arm = ([xy(0.18, 0.48), xy(0.48, 0.44), xy(0.76, 0.4)], 0.045);
    let leg = ([xy(0.1, -0.04), xy(0.2, -0.47), xy(0.26, -0.9)], 0.065);
    for side in [-1.0, 1.0] {
        for (points, radius) in [arm, leg] {
            let [root, middle, tip] = points.map(|point| xy(side * point.x, point.y));
            bones.push(Bone { parent: Some(0), start: root, end: middle, radius, is_hinged: false });
            bones.push(Bone { parent: Some(bones.len() - 1), start: middle, end: tip, radius, is_hinged: true });
        }
    }
    bones
}

/// With a `torque`, a motor holds each joint as it is. Returns the count of bones.
fn add_doll<D: Dimension>(scene: &mut Scene<D>, pose: Pose<D>, velocity: Vec3, torque: Option<f32>) -> usize {
    let placed = |point: Vec3| from_vector::<D>(pose.transform_point(to_vector::<D>(point)));
    let (bones, mut bodies) = (skeleton(), Vec::new());
    for bone in &bones {
        let span = bone.end - bone.start;
        let rotation = pose.rotation.compose(about_z::<D>(libm::atan2f(-span.x, span.y)));
        let capsule = Thing::new(Shape::capsule(bone.radius, span.length()), placed(bone.start + 0.5 * span));
        let body = scene.add(capsule.rotated(rotation).density(FLESH).moving(velocity));
        bodies.push(body);
        let Some(parent) = bone.parent else { continue };
        let (kind, axes) = if bone.is_hinged || D::AXES == 2 {
            let servo = torque.map(|torque| JointMotor::position(0.0, torque));
            (JointKind::Hinge(JointAxis::limited(-0.8, 1.2).with(|axis| axis.motor = servo)), rotation)
        } else {
            let motor = torque.map(|torque| BallMotor::rotation(D::Rotation::NONE, torque));
            let z_along_bone = rotation.compose(D::Rotation::exp(to_angular::<D>(Vec3::X * -FRAC_PI_2)));
            (JointKind::Ball { max_swing: Some(1.0), twist: JointAxis::limited(-0.5, 0.5), motor }, z_along_bone)
        };
        scene.join_frames(Some(bodies[parent]), body, kind, [placed(bone.start); 2], axes);
    }
    bones.len()
}

/// A doll is thrown at the floor, any way up.
pub fn limp_ragdoll<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let pose = Pose::new(to_vector::<D>(xy(0.0, REACH + random.scale(0.1, 4.0))), random.rotation::<D>());
    let count = add_doll(scene, pose, random.vector(5.0), None);
    scene.add(ground(100.0));

    let run = scene.run(5.0);
    scene.at_most("fraction of energy gained", run.energy_gain() / run.start().energy as f32, 0.02);
    scene.at_most("m of gap", run.widest_gap(), 0.02);
    scene.at_most("rad past a limit", run.widest_overturn(), 0.1);
    scene.at_most("bones lost", run.end().lost(count, |position| position.y < 0.0), 0.0);
    scene.at_least("m moved", run.travel(), 0.5);
}

/// A doll that holds its pose is laid down: on its back in space, and on a hand and a foot in the plane.
fn lie_still<D: Dimension>(scene: &mut Scene<D>, random: &mut Random, torque: f32) {
    let (turn, height) = if D::AXES == 2 { (Vec3::Z * 1.2, 0.64) } else { (Vec3::X * FRAC_PI_2, 0.13) };
    let place = random.vector(5.0).with_y(height + random.uniform(0.01, 0.2));
    let pose = Pose::new(to_vector::<D>(place), D::Rotation::exp(to_angular::<D>(turn)));
    add_doll(scene, pose, Vec3::ZERO, Some(torque));
    scene.add(ground(100.0));

    let run = scene.run(8.0);
    let buzz = worst(run.last_seconds(2.0).flat_map(|frame| &frame.bodies).map(|bone| bone.velocity.length()));
    let rise = run.worst(|frame| (frame.energy - run.start().energy) as f32) / scene.weight();
    scene.at_most("m/s after 6 s", buzz, 0.01);
    scene.at_most("energy gained, as m of height", rise, 0.03);
    scene.at_most("m moved", run.travel(), REACH);
}

fn powered_ragdoll<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let torque = random.scale(20.0, 5000.0);
    lie_still(scene, random, torque);
}

fn powered_ragdoll_without_torque_limit<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    lie_still(scene, random, f32::INFINITY);
}

/// So many touch each other that each doll is factored by itself, and the contacts between them are swept.
fn heap_of_powered_ragdolls<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (torque, mut count) = (random.scale(20.0, 200.0), 0);
    for level in 0..random.count(4, 7) {
        let place = random.vector(0.2).with_y(REACH * (2 * level + 1) as f32 + 0.1);
        count += add_doll(scene, Pose::new(to_vector::<D>(place), random.rotation::<D>()), Vec3::ZERO, Some(torque));
    }
    scene.add(ground(100.0));

    let run = scene.run(3.0);
    scene.at_most("fraction of energy gained", run.energy_gain() / run.start().energy as f32, 0.02);
    scene.at_most("m of gap", run.widest_gap(), 0.02);
    scene.at_most("bones lost", run.end().lost(count, |position| position.y < 0.0), 0.0);
    scene.at_least("m moved", run.travel(), REACH);
}
