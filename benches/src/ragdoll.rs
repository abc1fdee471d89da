//! A figure of eleven capsules and ten joints with limits.

use std::f32::consts::FRAC_PI_2;

use bevy::math::{Quat, Vec2, Vec3, vec2};
use serde_json::{Value, json};

use crate::games::WATER;
use crate::parts::{Space, noise_vector, with};

/// Places are measured from between the feet.
struct Limb {
    center: Vec2,
    radius: f32,
    length: f32,
    /// The parent's index, the joint's place, and how far it bends.
    joint: Option<(usize, Vec2, Bend)>,
}

/// rad
#[derive(Clone, Copy)]
enum Bend {
    Cone(f32),
    Hinge([f32; 2]),
}

fn limbs() -> Vec<Limb> {
    let limb = |parent, x, [center, pivot]: [f32; 2], radius, length, bend| Limb {
        center: vec2(x, center),
        radius,
        length,
        joint: Some((parent, vec2(x, pivot), bend)),
    };
    let hips = Limb { center: Vec2::Y, radius: 0.11, length: 0.04, joint: None };
    let chest = limb(0, 0.0, [1.3, 1.12], 0.12, 0.14, Bend::Cone(0.4));
    let head = limb(1, 0.0, [1.62, 1.5], 0.1, 0.04, Bend::Cone(0.6));
    let mut limbs = vec![hips, chest, head];
    for side in [-1.0, 1.0] {
        let (arm, thigh) = (limbs.len(), limbs.len() + 2);
        limbs.extend([
            limb(1, 0.2 * side, [1.3, 1.45], 0.05, 0.2, Bend::Cone(1.5)),
            limb(arm, 0.2 * side, [1.0, 1.15], 0.04, 0.22, Bend::Hinge([0.0, 2.4])),
            limb(0, 0.09 * side, [0.68, 0.9], 0.07, 0.28, Bend::Cone(1.0)),
            limb(thigh, 0.09 * side, [0.24, 0.46], 0.055, 0.33, Bend::Hinge([-2.4, 0.0])),
        ]);
    }
    limbs
}

fn joint(space: Space, link: Value, bend: Bend) -> Value {
    match bend {
        Bend::Hinge(limits) => json!({ "hinge": with(link, json!({ "limits": limits })) }),
        Bend::Cone(angle) if space.0 == 2 => joint(space, link, Bend::Hinge([-angle, angle])),
        Bend::Cone(angle) => {
            // A cone is about its frames' z, and a limb lies along y.
            let upright = Quat::from_rotation_x(-FRAC_PI_2).to_array();
            let cone =
                json!({ "rotations": [upright, upright], "max_swing": angle, "twist": { "limits": [-0.5, 0.5] } });
            json!({ "ball": with(link, cone) })
        }
    }
}

/// The bodies and joints of ragdolls that stand at `places` and start to topple. They must come first in their scene.
pub fn crowd(space: Space, places: impl Iterator<Item = Vec3>) -> (Vec<Value>, Vec<Value>) {
    let (mut bodies, mut joints, limbs) = (Vec::new(), Vec::new(), limbs());
    for (number, place) in places.enumerate() {
        let (first, shove) = (bodies.len(), 1.5 * noise_vector(number).with_y(0.0));
        for limb in &limbs {
            if let Some((parent, pivot, bend)) = limb.joint {
                let anchors = [&limbs[parent], limb].map(|end| space.vector((pivot - end.center).extend(0.0)));
                joints.push(joint(
                    space,
                    json!({ "bodies": [first + parent, bodies.len()], "anchors": anchors }),
                    bend,
                ));
            }
            let shape = json!({ "capsule": { "radius": limb.radius, "length": limb.length } });
            let more = json!({ "density": WATER, "velocity": space.vector(shove * limb.center.y) });
            bodies.push(with(space.body(shape, place + limb.center.extend(0.0)), more));
        }
    }
    (bodies, joints)
}
