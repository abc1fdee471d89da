//! Slender and unequal things are thrown hard at the walls of a room, and gain no energy.

use torsa::Layers;

use super::prelude::*;

laws! { spinning_splinters, jointed_sticks }

/// Fills the scene's walls in, runs it, and judges its energy. The room's floor is at y = 0.
fn run_in_room<D: Dimension>(scene: &mut Scene<D>, half: f32) -> Recording {
    scene.add(shell(half, half).with(|it| it.position = xy(0.0, half)).fixed());
    let run = scene.run(2.0);
    scene.at_most("fraction of energy gained", run.energy_gain() / run.start().energy as f32, 0.05);
    run
}

fn spinning_splinters<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (size, speed, restitution) = (random.scale(0.15, 1.5), random.scale(2.0, 25.0), random.zero_or(0.2, 0.8));
    for index in 0..random.count(2, 12) {
        let place = 1.1 * size * xy((index % 4) as f32 - 1.5, (1 + index / 4) as f32);
        let splinter = block(Vec3::from_fn(|_| size * random.scale(0.03, 0.55)), place).rotated(random.rotation::<D>());
        let [velocity, spin] = [speed, 30.0].map(|most| random.vector(most));
        scene.add(splinter.density(random.scale(1.0, 30.0)).restitution(restitution).moving(velocity).spinning(spin));
    }
    run_in_room(scene, 6.0 * size);
}

/// A tree of sticks, on pins and on hinges with stops. They do not collide with each other.
fn jointed_sticks<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (size, speed, restitution) = (random.scale(0.15, 1.5), random.scale(2.0, 25.0), random.zero_or(0.2, 0.8));
    let (velocity, densest) = (random.vector(speed), random.pick(&[3.0, 30.0, 300.0]));
    let (mut ends, layers) = (Vec::<Vec3>::new(), Layers { member_of: 2, collides_with: 1 });
    for index in 0..random.count(3, 10) {
        let parent = index.checked_sub(random.count(1, 3).min(index.max(1)));
        let (start, length) = (parent.map_or(xy(0.0, 12.0 * size), |it| ends[it]), size * random.uniform(0.4, 1.1));
        ends.push(start + polar(length, random.uniform(-PI, PI)));
        let stick = bar(start, ends[index], length * random.scale(0.04, 0.4)).density(random.scale(1.0, densest));
        scene.add(stick.restitution(restitution).moving(velocity).with(|it| it.collider.layers = layers));
        let stops = JointKind::Hinge(JointAxis::limited(-random.uniform(0.1, 1.5), random.uniform(0.1, 1.5)));
        let kind = [JointKind::PIN, hinge(), stops][random.count(0, 2)].clone();
        if parent.is_some() {
            scene.join(parent, index, kind, start);
        }
    }
    let run = run_in_room(scene, 12.0 * size);
    scene.at_most("m of gap", run.widest_gap(), 0.05);
}
