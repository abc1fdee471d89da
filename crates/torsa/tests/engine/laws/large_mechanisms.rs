//! A mechanism is rigid at any size. These are drawn on both sides of the size at which it is swept finely, and not factored.

use super::prelude::*;

laws! {
    net,
    lattice_cantilever,
    lattice_of_stiff_springs,
    long_jib,
    slab_on_chains,
    swinging_mesh,
}

/// Adds a square net of bars that hangs from its top row. Returns the bar that holds its last knot, and that knot.
fn add_net<D: Dimension>(scene: &mut Scene<D>, side: usize, pitch: f32) -> (Option<usize>, Vec3) {
    let knot = |index: usize| pitch * xy((index % side) as f32, -((index / side) as f32));
    // The first rod to end on each knot holds the others. The world holds the top row.
    let mut holders = vec![None; side * side];
    for index in side..side * side {
        for other in [Some(index - side), (index % side > 0).then(|| index - 1)].into_iter().flatten() {
            let rod = scene.add(bar(knot(other), knot(index), 0.1 * pitch).ghost());
            scene.join(holders[other], rod, JointKind::PIN, knot(other));
            match holders[index] {
                None => holders[index] = Some(rod),
                holder => _ = scene.join(holder, rod, JointKind::PIN, knot(index)),
            }
        }
    }
    (holders[side * side - 1], knot(side * side - 1))
}

/// A net of thousands of bars has a weight at one corner.
fn net<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (side, pitch) = (random.count(24, 42), random.scale(0.2, 0.4));
    let (holder, corner) = add_net(scene, side, pitch);
    let weight = scene.add(ball(pitch, corner).weighing(random.scale(20.0, 100.0) * scene.mass(0)).ghost());
    scene.join(holder, weight, JointKind::PIN, corner);

    let run = scene.run(0.5);
    scene.at_most("m of gap", run.widest_gap(), 0.001);
}

/// A braced lattice of rods stands out from a wall, with a heavy end.
fn lattice_cantilever<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let side = if D::AXES == 2 { random.count(14, 22) } else { random.count(3, 5) };
    let (counts, pitch, end_mass) =
        ([3 * side, side, if D::AXES == 2 { 1 } else { side }], random.scale(0.5, 1.0), random.scale(1.0, 30.0));
    let cell = |node: usize| [node % counts[0], node / counts[0] % side, node / (counts[0] * side)];
    let place = |node: usize| pitch * Vec3::from_array(cell(node).map(|it| it as f32));
    let nodes = counts.iter().product();
    for node in 0..nodes {
        let (x, knot) = (cell(node)[0], ball(0.05, place(node)).ghost());
        scene.add(if x == 0 { knot.fixed() } else { knot.weighing(if x + 1 == counts[0] { end_mass } else { 1.0 }) });
    }
    for node in 0..nodes {
        for step in [[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]] {
            let [x, y, z] = [0, 1, 2].map(|axis| cell(node)[axis] + step[axis]);
            if x > 0 && x < counts[0] && y < counts[1] && z < counts[2] {
                let other = x + counts[0] * (y + side * z);
                let length = place(node).distance(place(other));
                let rod = JointKind::Distance(JointAxis::limited(length, length));
                scene.join_frames(Some(node), other, rod, [node, other].map(place), D::Rotation::NONE);
            }
        }
    }

    let run = scene.run(0.5);
    scene.at_most("sag over its length", run.travel() / (pitch * counts[0] as f32), 0.002);
}

/// A braced lattice of springs, of any stiffness past what its weight would show, is dropped a little way on to the ground.
fn lattice_of_stiff_springs<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (side, drop) = (random.count(2, if D::AXES == 2 { 28 } else { 7 }), random.scale(0.005, 0.02));
    let (mass, stiffness) = (random.scale(1.0, 10.0), random.scale(1e8, 1e13));
    let spring = JointSpring::from_stiffness(stiffness, random.zero_or(0.01, 1.0) * (mass * stiffness).sqrt());
    let place = |node: usize| {
        vec3((node % side) as f32, (node / side % side) as f32 + 0.1 + drop, (node / (side * side)) as f32)
    };
    for node in 0..side.pow(D::AXES as u32) {
        scene.add(ball(0.1, place(node)).weighing(mass));
        for other in (0..node).filter(|&other| place(node).distance(place(other)) < 1.5) {
            let kind =
                JointKind::Distance(JointAxis::FREE.with_spring(spring.towards(place(node).distance(place(other)))));
            scene.join_frames(Some(other), node, kind, [other, node].map(place), D::Rotation::NONE);
        }
    }
    scene.add(ground(100.0));

    let run = scene.run(0.5);
    scene.at_most("m moved beyond its drop", run.travel() - drop, 0.01);
}

/// A slender truss of pinned bars stands out from a wall, with a weight at its tip. By moments about its foot, the tie at its top
/// bears tens of times that weight. It breaks if it is rated a little under that, and otherwise nothing moves.
fn long_jib<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (bays, depth, is_strong) = (random.count(10, 70), random.scale(0.5, 2.0), random.pick(&[false, true]));
    let knot = |index: usize| depth * xy(0.5 * index as f32, (index % 2) as f32);
    let (mut holders, mut moment) = (vec![None; 2 * bays + 1], 0.0);
    for index in 1..holders.len() {
        for other in index.saturating_sub(2)..index {
            let rod = scene.add(bar(knot(other), knot(index), 0.04 * depth).ghost());
            moment += scene.mass(rod) * G * knot(other).midpoint(knot(index)).x;
            scene.join(holders[other], rod, hinge(), knot(other));
            match holders[index] {
                None => holders[index] = Some(rod),
                holder => _ = scene.join(holder, rod, hinge(), knot(index)),
            }
        }
    }
    let (tip, mass) = (knot(2 * bays), random.scale(1.0, 100.0) * scene.mass(0));
    let weight = scene.add(ball(0.2 * depth, tip).weighing(mass).ghost());
    scene.join(holders[2 * bays], weight, JointKind::PIN, tip);
    let rod = JointKind::Distance(JointAxis::limited(depth, depth));
    let tie = scene.join_frames(None, 0, rod, [knot(1) - xy(depth, 0.0), knot(1)], D::Rotation::NONE);
    scene.set_break_force(tie, (moment + mass * G * tip.x) / depth * if is_strong { 1.1 } else { 0.9 });
    scene.forbid_sleep();

    let run = scene.run(1.0);
    scene.at_most("ties that met the wrong fate", f32::from(run.end().joints[tie].is_some() != is_strong), 0.0);
    if is_strong {
        scene.at_most("m of sag", run.travel(), 0.002);
    }
}

/// A slab is dropped on four chains that lie on each other, and are each far lighter than it.
fn slab_on_chains<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (links, length, thickness, drop) = (random.count(8, 60), 0.25, 0.06, random.scale(0.05, 0.2));
    for layer in 0..4 {
        let height = thickness * (layer as f32 + 0.5);
        let along = |link: usize| xy(length * (link as f32 + 0.5 * (layer % 2) as f32), height);
        for link in 0..links {
            let body = scene.add(plank(along(link), along(link + 1), thickness, 0.3));
            if link > 0 {
                let joint = scene.join(Some(body - 1), body, hinge(), along(link));
                scene.set_break_force(joint, 1e12);
            }
        }
    }
    let width = length * links as f32;
    let slab = block(vec3(width, 0.5, 0.3), xy(0.5 * width, 4.0 * thickness + 0.25 + drop));
    scene.add(slab.weighing(scene.total_mass() * random.scale(10.0, 75.0)));
    scene.add(ground(100.0));

    let run = scene.run(0.6);
    scene.at_most("sinking over a link's thickness", (run.travel() - drop) / thickness, 0.1);
    scene.at_most("m off its resting height", (run.end().distance_from(run.start()) - drop).abs(), 0.002);
}

/// A mesh of slender bars hangs from its top row, and is let go sideways under a gravity that is askew.
fn swinging_mesh<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let (side, pitch) = (random.count(24, 36), random.scale(0.1, 0.3));
    add_net(scene, side, pitch);
    scene.set_gravity(G * vec3(random.uniform(0.2, 0.5), -1.0, random.uniform(0.5, 1.0)).normalize());
    scene.forbid_sleep();

    let run = scene.run(1.0);
    scene.at_most("fraction of energy off", run.energy_drift() / (scene.weight() * run.travel()), 0.01);
    scene.at_least("m moved", run.travel(), pitch);
}
