//! Wholly random scenes with nothing to drive them: energy never rises, and nothing leaves a closed room.

use torsa::ShapeData;

use super::prelude::*;

laws! { loose_room, jointed_room }

/// Things start in the cells of a lattice, this many to a side.
const CELLS: usize = 4;

/// Any shape that fits in a ball of this radius.
fn any_shape<D: Dimension>(random: &mut Random, radius: f32) -> Shape<D> {
    let (wide, long) = (radius * random.uniform(0.15, 0.5), radius * random.uniform(0.3, 1.0));
    let data = match random.count(0, if D::AXES == 2 { 5 } else { 7 }) {
        0 => ShapeData::Ball(long),
        1 => ShapeData::Box(D::Vector::from_fn(|_| radius * random.scale(0.15, 1.1))),
        2 => ShapeData::Capsule { radius: wide, length: long },
        3 => return Shape::cuboid(D::Vector::splat(0.7 * long)).rounded(0.5 * wide),
        4 => {
            // A point on each side along each axis, so that the hull is never flat.
            let corners = (0..2 * D::AXES).map(|index| {
                let outward = D::Vector::axis(index / 2) * if index % 2 == 0 { 1.0 } else { -1.0 };
                (outward * random.uniform(0.3, 0.7) + to_vector::<D>(random.vector(0.15))) * radius
            });
            ShapeData::Hull(corners.collect())
        }
        5 => {
            let parts = (0..random.count(2, 3)).map(|_| {
                let pose = Pose::new(to_vector::<D>(random.vector(0.25 * radius)), random.rotation::<D>());
                (pose, Shape::cuboid(D::Vector::from_fn(|_| radius * random.uniform(0.15, 0.6))))
            });
            return Shape::compound(parts);
        }
        6 => ShapeData::Cylinder { radius: wide, height: long },
        _ => ShapeData::Cone { radius: wide, height: long },
    };
    Shape::from_data(&data).unwrap()
}

/// Any joint that neither stores energy nor gives it, between bodies at two places. It starts satisfied.
fn add_any_joint<D: Dimension>(scene: &mut Scene<D>, random: &mut Random, bodies: [usize; 2], places: [Vec3; 2]) {
    let distance = from_vector::<D>(to_vector::<D>(places[1] - places[0])).length();
    let limited = |random: &mut Random, most: f32| {
        JointAxis::limited(-most * random.uniform(0.1, 1.0), most * random.uniform(0.1, 1.0))
    };
    let brake = JointMotor::speed(0.0, scene.mass(bodies[1]) * G * distance * random.scale(0.01, 1.0));
    let kind = match random.count(0, 8) {
        0 => JointKind::Fixed,
        1 => JointKind::PIN,
        2 => hinge(),
        3 => JointKind::Hinge(limited(random, 2.0)),
        4 => JointKind::Hinge(JointAxis::FREE.with_motor(brake)),
        5 => JointKind::Slider(limited(random, distance)),
        6 => JointKind::Ball { max_swing: Some(random.uniform(0.3, 1.5)), twist: limited(random, 1.0), motor: None },
        7 => JointKind::Distance(JointAxis::limited(distance, distance)),
        _ => JointKind::Distance(JointAxis::limited(0.0, distance * random.uniform(1.0, 2.0))),
    };
    let between = places[0].lerp(places[1], random.uniform(0.2, 0.8));
    let anchors = if matches!(kind, JointKind::Distance(_)) { places } else { [between; 2] };
    scene.join_frames(Some(bodies[0]), bodies[1], kind, anchors, random.rotation::<D>());
}

/// Each thing is joined to an earlier neighbour with this probability, and so may close a loop.
fn room<D: Dimension>(scene: &mut Scene<D>, random: &mut Random, joint_chance: f32) {
    let (cell, speed, most_restitution) = (random.scale(0.4, 2.0), random.scale(0.5, 15.0), random.zero_or(0.2, 1.0));
    let surfaced = |thing: Thing<D>, random: &mut Random| {
        let friction = if random.chance(0.2) { 0.0 } else { random.uniform(0.1, 1.2) };
        thing.friction(friction).restitution(random.uniform(0.0, most_restitution))
    };
    let count = random.count(3, if D::AXES == 2 { CELLS * CELLS } else { 2 * CELLS * CELLS });
    let mut places: Vec<Vec3> = Vec::new();
    for index in 0..count {
        let indices = [index % CELLS, index / CELLS % CELLS, index / (CELLS * CELLS)];
        let place = Vec3::from_fn(|axis| cell * (indices[axis] as f32 - 0.5 * (CELLS - 1) as f32));
        let thing = Thing::new(any_shape(random, 0.48 * cell), place).rotated(random.rotation::<D>());
        let thing = thing.density(random.scale(1.0, 100.0)).moving(random.vector(speed)).spinning(random.vector(5.0));
        let body = scene.add(surfaced(thing, random));
        for (other, &other_place) in places.iter().enumerate() {
            if other_place.distance(place) < 1.1 * cell && random.chance(joint_chance) {
                add_any_joint(scene, random, [other, body], [other_place, place]);
            }
        }
        places.push(place);
    }
    let half = 0.5 * cell * CELLS as f32 * random.uniform(1.0, 2.0);
    let walls = shell(half, random.scale(0.02, 0.5)).fixed();
    scene.add(surfaced(walls, random));
    let gravity = if random.chance(0.2) { 0.0 } else { G };
    scene.set_gravity(xy(0.0, -gravity));

    let run = scene.run(6.0);
    // All that there is, counted from the floor.
    let energy = run.start().energy as f32 + scene.total_mass() * gravity * half;
    let lost = run.worst(|frame| frame.lost(count, |position| position.abs().max_element() > half + 0.5 * cell));
    scene.at_most("fraction of energy gained", run.energy_gain() / energy, 0.01);
    scene.at_most("bodies lost", lost, 0.0);
    scene.at_least("m moved", run.travel(), 0.1 * cell);
}

pub fn loose_room<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    room(scene, random, 0.0);
}

pub fn jointed_room<D: Dimension>(scene: &mut Scene<D>, random: &mut Random) {
    let joint_chance = random.uniform(0.1, 0.5);
    room(scene, random, joint_chance);
}
