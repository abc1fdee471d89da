//! A car on a Warren truss of rods. The truss is statically determinate, so its forces follow from the loads alone.

use bevy::prelude::*;
use bevy_torsa::InsertFromEngine;
use bevy_torsa::engine::{self, BodyKind, JointKind, JointOptions, Pose, Shape};
use bevy_torsa::prelude::*;

use super::vehicles::{CHASSIS_MASS, WHEEL_MASS, jointed_car};
use crate::actors::Patrol;
use crate::looks::Member;
use crate::stage::*;

const BAYS: usize = 6;
/// The length of one bay, in m.
const BAY: f32 = 3.0;
const SPAN: f32 = BAYS as f32 * BAY;
/// The colours are scaled for a truss of this height.
const HEIGHT: f32 = 2.6;
const WIDTH: f32 = 3.2;
const DECK_THICKNESS: f32 = 0.2;
const BANK_HEIGHT: f32 = 4.0;
/// The masses are in kg. The whole bridge weighs less than the car, so that the car decides the colours.
const NODE_MASS: f32 = 0.05;
const PLANK_MASS: f32 = 0.15;
/// The parts of the bridge and its banks collide with everything except each other.
const BRIDGE: CollisionLayers = CollisionLayers::new(2, !2);
// These are indices into the axes of a generic joint.
const ALONG_Y: usize = 1;
const ABOUT_X: usize = 3;

/// A pin of the truss, with its position. In 3D it is a beam between the two sides.
type Node = (Entity, Vec3);

pub fn truss<D: Kit>(world: &mut World) {
    let height = slider(world, "Height of the truss, m", HEIGHT, 2.0..=4.0);
    let load = slider(world, "Load at mid-span, kg", 0.0, 0.0..=5.0);
    let mut stage = Stage::<D>::new(world, 1.0, 23.0);
    stage.ground().insert(Transform::from_xyz(0.0, 0.5 * DECK_THICKNESS - BANK_HEIGHT, 0.0));
    for side in [-1.0, 1.0] {
        let at = vec3(side * (0.5 * SPAN + 4.5), 0.5 * (DECK_THICKNESS - BANK_HEIGHT), 0.0);
        stage.fixed(cuboid(9.0, BANK_HEIGHT, 6.0), at).insert((Name::new("Bank"), BRIDGE, Paint::Grass));
    }
    let place = |bays: f32, y: f32| vec3(bays * BAY - 0.5 * SPAN, y, 0.0);
    let kind = |i| if i == 0 { BodyKind::Static } else { BodyKind::Dynamic };
    let lower: Vec<_> = (0..=BAYS).map(|i| node(&mut stage, kind(i), place(i as f32, 0.0))).collect();
    let upper: Vec<_> = (0..BAYS).map(|i| node(&mut stage, BodyKind::Dynamic, place(i as f32 + 0.5, height))).collect();
    stage.0.entity_mut(lower[BAYS / 2].0).insert(Mass(NODE_MASS + load));
    // The left end is fixed, and the right one is on rollers.
    stage.join(None, lower[BAYS].0, locking(&[ALONG_Y, ABOUT_X]), [lower[BAYS].1, Vec3::ZERO]);
    for i in 0..BAYS {
        let members = [[lower[i], lower[i + 1]], [lower[i], upper[i]], [upper[i], lower[i + 1]]];
        let top_chord = upper.get(i + 1).map(|&next| [upper[i], next]);
        members.into_iter().chain(top_chord).for_each(|ends| rods(&mut stage, ends));
        plank(&mut stage, [lower[i], lower[i + 1]]);
    }

    let reach = 0.5 * SPAN + 1.5;
    let car = jointed_car(&mut stage, vec3(-reach, 1.0, 0.0), |chassis, _| Patrol::new(chassis, reach));
    // Nobody steers the car, so locks keep it on the deck.
    stage.0.entity_mut(car).insert((LockedAxes::TRANSLATION_Z | LockedAxes::ROTATION_Y, Paint::Amber));
    stage.key("Tension", vec3(-4.0, 5.5, 0.0), Member::TENSION);
    stage.key("Compression", vec3(1.0, 5.5, 0.0), Member::COMPRESSION);
}

fn locking<D: Kit>(locked: &[usize]) -> JointKind<D> {
    let axis = |index| if locked.contains(&index) { engine::JointAxis::LOCKED } else { engine::JointAxis::FREE };
    JointKind::Generic(Box::new(std::array::from_fn(axis)))
}

/// Spawns a node. Its locked axes stand in for the bracing against side loads.
fn node<D: Kit>(stage: &mut Stage<D>, kind: BodyKind, at: Vec3) -> Node {
    let shape = if D::AXES == 2 { Shape::ball(0.16) } else { cuboid(0.18, 0.18, WIDTH + 0.3) };
    let locks = LockedAxes::TRANSLATION_Z | LockedAxes::ROTATION_Z;
    let parts = (Name::new("Node"), Mass(NODE_MASS), CollisionLayers::NONE, locks, Paint::Slate);
    (stage.add(kind, shape, at).insert(parts).id(), at)
}

/// Joins two nodes by a rod on each side of the bridge.
fn rods<D: Kit>(stage: &mut Stage<D>, [first, second]: [Node; 2]) {
    let sides: &[f32] = if D::AXES == 2 { &[0.0] } else { &[-0.5, 0.5] };
    // The greatest force is in the chords: the bending moment with the car at mid-span, over the height.
    let car = CHASSIS_MASS + 2.0 * WHEEL_MASS * sides.len() as f32;
    let bridge = BAYS as f32 * (PLANK_MASS + 2.0 * NODE_MASS);
    let full_scale = GRAVITY * SPAN * (car / 4.0 + bridge / 8.0) / HEIGHT / sides.len() as f32;
    let length = first.1.distance(second.1);
    for anchor in sides.iter().map(|side| Vec3::Z * side * WIDTH) {
        let kind = JointKind::Distance(engine::JointAxis::limited(length, length));
        let options = JointOptions::<D>::new(kind, [Pose::at(D::flatten(anchor)); 2]);
        let member = Member { bodies: [first.0, second.0], anchor, full_scale };
        stage.0.spawn((Name::new("Rod"), member)).insert_joint(Some(first.0), second.0, &options);
    }
}

/// A plank is hinged at one node and slides on the next, so that it takes none of the chord's tension.
fn plank<D: Kit>(stage: &mut Stage<D>, [left, right]: [Node; 2]) {
    let parts = (Name::new("Plank"), Mass(PLANK_MASS), BRIDGE, Paint::Wood);
    let plank = stage.body(cuboid(BAY, DECK_THICKNESS, WIDTH - 0.4), left.1.midpoint(right.1)).insert(parts).id();
    stage.0.spawn(D::hinge(Some(left.0), plank, left.1, JointAxis::FREE));
    stage.join(Some(plank), right.0, locking(&[ALONG_Y]), [Vec3::X * 0.5 * BAY, Vec3::ZERO]);
}
