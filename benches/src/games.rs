//! Scenes made of what games are made of, at 64 Hz.
//!
//! Nothing here fixes the substeps or forbids sleep, so each engine's time is the one that a new user gets.

use std::f32::consts::FRAC_PI_2;

use bevy::math::{Vec3, vec3};
use serde_json::{Value, json};

use crate::case::{Case, Check, Recipe};
use crate::parts::{Space, noise, noise_vector, side_for, with};
use crate::ragdoll;

pub const ALL: [Recipe; 14] = [
    ("ragdolls", ragdolls),
    ("ragdoll_heap", ragdoll_heap),
    ("ropes", ropes),
    ("carts", carts),
    ("ball_pit", ball_pit),
    ("gas", gas),
    ("debris", debris),
    ("furniture", furniture),
    ("siege", siege),
    ("drum", drum),
    ("dominoes", dominoes),
    ("landslide", landslide),
    ("footbridges", footbridges),
    ("bumpers", bumpers),
];

const HZ: u32 = 64;
/// kg/m³, and kg/m² in the plane.
pub const WATER: f32 = 1000.0;

fn scene(space: Space, seconds: u32, bodies: impl IntoIterator<Item = Value>) -> Value {
    let (gravity, bodies) = (space.vector(Vec3::Y * -9.81), Value::from_iter(bodies));
    json!({ "dimension": space.0, "hz": HZ, "steps": seconds * HZ, "gravity": gravity, "bodies": bodies })
}

fn kept(scene: Value) -> Case {
    Case::new(scene, [Check::Above(-0.5), Check::Moved])
}

fn joined(scene: Value, joints: Vec<Value>, gap: f32) -> Case {
    let checks = [Check::Joined(gap), Check::Above(-5.0), Check::Moved];
    Case::new(with(scene, json!({ "joints": joints })), checks).with_frames(8)
}

/// A floor at y = 0, and walls round it.
fn tub(space: Space, half: f32, height: f32) -> impl Iterator<Item = Value> {
    let sizes = [(Vec3::X, vec3(2.0, height, 2.0 * half)), (Vec3::Z, vec3(2.0 * half + 4.0, height, 2.0))];
    let walls = sizes.into_iter().take(space.0 - 1).flat_map(move |(out, size)| {
        [-out, out].map(|out| space.wall(size, out * (half + 1.0) + Vec3::Y * height / 2.0))
    });
    walls.chain([space.floor(2.0 * half + 4.0)])
}

fn half_width(places: &[Vec3]) -> f32 {
    places.iter().map(|place| place.x).fold(0.0, f32::max)
}

/// The side of a square or a cube with `count` cells, and their centres from its middle.
fn lattice(space: Space, count: usize) -> (f32, impl Iterator<Item = Vec3>) {
    let side = side_for(count, space.0);
    let cell = move |i: usize| Vec3::from_array([0, 1, 2].map(|axis| (i / side.pow(axis) % side) as f32));
    (side as f32, (0..count).map(move |i| cell(i) - 0.5 * (side - 1) as f32))
}

/// Ragdolls fall, each by itself, on uneven ground, and lie there.
fn ragdolls(space: Space) -> Case {
    let places = space.grid(100, 5.0, 1);
    let (mut bodies, joints) = ragdoll::crowd(space, places.iter().map(|place| place.with_y(1.0)));
    bodies.push(space.uneven_land(half_width(&places) + 8.0));
    joined(scene(space, 6, bodies), joints, 0.02)
}

/// Ragdolls are poured into a pit.
fn ragdoll_heap(space: Space) -> Case {
    let places = space.grid(80, 1.0, 5);
    let (mut bodies, joints) = ragdoll::crowd(space, places.iter().map(|place| place.with_y(0.2 + 2.0 * place.y)));
    bodies.extend(tub(space, half_width(&places) + 1.0, 20.0));
    joined(scene(space, 6, bodies), joints, 0.03)
}

/// Lamps of ten times a link's mass swing on chains.
fn ropes(space: Space) -> Case {
    const LINKS: usize = 20;
    let (mut bodies, mut joints) = (Vec::new(), Vec::new());
    for hook in space.grid(60, 11.0, 1).into_iter().map(|place| place.with_y(10.0)) {
        bodies.push(with(space.ball(0.05, hook), json!({ "kind": "static", "collides": false })));
        for i in 0..LINKS {
            let anchors = [if i == 0 { 0.0 } else { -0.125 }, 0.125].map(|y| space.vector(Vec3::Y * y));
            joints.push(json!({ "pin": { "bodies": [bodies.len() - 1, bodies.len()], "anchors": anchors } }));
            let shape = json!({ "capsule": { "radius": 0.03, "length": 0.18 } });
            let density = if i == LINKS - 1 { 10.0 * WATER } else { WATER };
            let link = space.body(shape, hook + Vec3::X * (0.25 * i as f32 + 0.125));
            bodies.push(with(link, json!({ "rotation": space.turn(FRAC_PI_2), "density": density })));
        }
    }
    joined(scene(space, 6, bodies), joints, 0.02)
}

/// Carts on driven wheels cross rolling ground.
fn carts(space: Space) -> Case {
    let (mut bodies, mut joints, places) = (Vec::new(), Vec::new(), space.grid(100, 8.0, 1));
    let tracks: &[f32] = space.pick(&[0.0], &[-1.0, 1.0]);
    for center in places.iter().map(|place| place.with_y(1.2)) {
        let frame = bodies.len();
        bodies.push(with(space.block(vec3(3.0, 0.4, 1.2), center), json!({ "density": WATER / 2.0 })));
        for axle in [-1.1, 1.1].into_iter().flat_map(|x| tracks.iter().map(move |&z| vec3(x, -0.3, z))) {
            joints.push(json!({ "hinge": {
                "bodies": [frame, bodies.len()],
                "anchors": [space.vector(axle), space.vector(Vec3::ZERO)],
                "motor": { "speed": -15, "max_force": 600 },
            } }));
            bodies.push(with(space.ball(0.35, center + axle), json!({ "density": WATER / 5.0, "friction": 1 })));
        }
    }
    let cells = ((half_width(&places) + 50.0) / 2.0).ceil() as i32;
    bodies.push(space.land(cells, 2.0, |x, z| 0.3 * (0.3 * x).sin() * (0.2 * z).cos()));
    joined(scene(space, 6, bodies), joints, 0.02)
}

/// Bouncy balls of several sizes are poured into a tub.
fn ball_pit(space: Space) -> Case {
    let places = space.grid(2000, 0.45, space.pick(25, 12));
    let balls = places.iter().enumerate().map(|(i, place)| {
        let jitter = noise_vector(i);
        space.ball(0.15 + 0.05 * jitter.y, (place + 0.02 * jitter).with_y(1.0 + 0.45 * place.y))
    });
    let bodies = balls.chain(tub(space, half_width(&places) + 0.5, 60.0));
    kept(scene(space, 5, bodies.map(|body| with(body, json!({ "restitution": 0.6 })))))
}

/// Fast elastic balls rattle in a closed box, without gravity.
fn gas(space: Space) -> Case {
    let (side, cells) = lattice(space, 2000);
    let (half, center) = (side / 2.0, Vec3::Y * side / 2.0);
    let balls = cells.enumerate().map(|(i, cell)| {
        with(space.ball(0.15, center + cell), json!({ "velocity": space.vector(15.0 * noise_vector(i)) }))
    });
    let lid = space.wall(vec3(side + 4.0, 2.0, side + 4.0), Vec3::Y * (side + 1.0));
    let bodies = balls.chain([lid]).chain(tub(space, half, side));
    let scene = scene(space, 3, bodies.map(|body| with(body, json!({ "restitution": 1, "friction": 0 }))));
    let weightless = with(scene, json!({ "gravity": space.vector(Vec3::ZERO) }));
    Case::new(weightless, [Check::Inside { center, half }, Check::Moved])
}

/// Small tumbling splinters and stones land on uneven ground, and come to rest.
fn debris(space: Space) -> Case {
    let places = space.grid(1500, 1.5, 1);
    let splinters = places.iter().enumerate().map(|(i, place)| {
        let draw = |which: usize| noise_vector(12 * i + which);
        let size = 0.225 + 0.175 * draw(8);
        let corner = |k: usize| {
            let signs = Vec3::from_array([0, 1, 2].map(|axis| if k >> axis & 1 == 0 { 1.0 } else { -1.0 }));
            space.vector(size * signs * (0.4 + 0.1 * draw(k)))
        };
        let shape = if draw(9).x < 0.0 {
            json!({ "box": space.vector(size) })
        } else {
            json!({ "hull": (0..1 << space.0).map(corner).collect::<Value>() })
        };
        let velocity = space.vector(vec3(3.0, 4.0, 3.0) * draw(10) + 4.0 * Vec3::Y);
        let more = json!({ "density": WATER, "velocity": velocity, "angular_velocity": space.spin(15.0 * draw(11)) });
        with(space.body(shape, place.with_y(1.0)), more)
    });
    kept(scene(space, 6, splinters.chain([space.uneven_land(half_width(&places) + 15.0)])))
}

/// Tables of several boxes, and barrels, are tipped into a tub.
fn furniture(space: Space) -> Case {
    let rows: &[f32] = space.pick(&[0.0], &[-0.3, 0.3]);
    let leg = |x: f32, z: f32| space.block(vec3(0.08, 0.7, 0.08), vec3(x, -0.35, z));
    let legs = [-0.5, 0.5].into_iter().flat_map(|x| rows.iter().map(move |&z| leg(x, z)));
    let top = space.block(vec3(1.2, 0.06, 0.8), Vec3::ZERO);
    let table = json!({ "compound": std::iter::once(top).chain(legs).collect::<Value>() });
    let barrel = space.pick(
        json!({ "capsule": { "radius": 0.3, "length": 0.3 } }),
        json!({ "cylinder": { "radius": 0.3, "height": 0.9 } }),
    );
    let places = space.grid(400, 2.1, 8);
    let things = places.iter().enumerate().map(|(i, place)| {
        let [choice, shift, angle] = [0, 1, 2].map(|which| noise(3 * i + which));
        let shape = if choice < 0.0 { &table } else { &barrel };
        let thing = space.body(shape.clone(), vec3(place.x + 0.05 * shift, 1.2 + 2.1 * place.y, place.z));
        with(thing, json!({ "rotation": space.turn(3.0 * angle), "density": WATER / 2.0 }))
    });
    kept(scene(space, 6, things.chain(tub(space, half_width(&places) + 1.2, 40.0))))
}

/// Iron balls are shot at walls of wooden bricks.
fn siege(space: Space) -> Case {
    let (mut bodies, places) = (Vec::new(), space.grid(30, 25.0, 1));
    let aim = space.pick(Vec3::X, Vec3::Z);
    for place in &places {
        for (row, i) in (0..10).flat_map(|row| (0..5 - row % 2).map(move |i| (row, i))) {
            let offset = vec3(0.51 * (i as f32 - 2.0 + 0.5 * (row % 2) as f32), 0.125 + 0.25 * row as f32, 0.0);
            bodies.push(with(space.block(vec3(0.5, 0.25, 0.25), place + offset), json!({ "density": WATER / 2.0 })));
        }
        let shot = json!({ "velocity": space.vector((20.0 * aim).with_y(1.5)), "density": 7.8 * WATER });
        bodies.push(with(space.ball(0.3, (place - 8.0 * aim).with_y(1.5)), shot));
    }
    bodies.push(space.floor(2.0 * half_width(&places) + 300.0));
    kept(scene(space, 5, bodies))
}

/// Small boxes tumble in a turning drum.
fn drum(space: Space) -> Case {
    let (side, cells) = lattice(space, 1500);
    let half = 0.3 * side * space.pick(0.9, 0.75);
    let walls = Vec3::AXES.into_iter().take(space.0).flat_map(|out| {
        [-out, out].map(|out| space.block(out.abs() + (1.0 - out.abs()) * (2.0 * half + 2.0), out * (half + 0.5)))
    });
    let shell = space.body(json!({ "compound": walls.collect::<Value>() }), Vec3::ZERO);
    let shell = with(shell, json!({ "kind": "kinematic", "angular_velocity": space.spin(Vec3::Z * 0.6) }));
    let boxes = cells.map(|cell| space.block(Vec3::splat(0.25), 0.3 * cell));
    Case::new(scene(space, 6, boxes.chain([shell])), [Check::Above(-1.5 * half), Check::Moved])
}

/// Rows of dominoes fall, while most of each row sleeps.
fn dominoes(space: Space) -> Case {
    const IN_A_ROW: usize = 60;
    let (mut bodies, places) = (Vec::new(), space.grid(25, 36.0, 1));
    for (place, i) in places.iter().flat_map(|place| (0..IN_A_ROW).map(move |i| (place, i))) {
        let domino = space.block(vec3(0.15, 1.4, 0.6), place + vec3(0.55 * i as f32 - 16.0, 0.7, 0.0));
        let push = if i == 0 { 1.0 } else { 0.0 };
        let (velocity, spin) = (space.vector(1.4 * push * Vec3::X), space.spin(-2.0 * push * Vec3::Z));
        bodies.push(with(domino, json!({ "density": WATER / 2.0, "velocity": velocity, "angular_velocity": spin })));
    }
    bodies.push(space.floor(2.0 * half_width(&places) + 60.0));
    kept(scene(space, 6, bodies))
}

/// Stones, planks and trunks slide down both sides of a rough valley, and meet at its bottom.
fn landslide(space: Space) -> Case {
    let places = space.grid(900, 1.6, space.pick(10, 2));
    let half = half_width(&places) + 8.0;
    let height = |x: f32, z: f32| 0.5 * x.abs() + 4.0 * (z / half).powi(2) + 0.2 * (1.0 + (1.3 * x).sin() * z.cos());
    let things = places.iter().enumerate().map(|(i, place)| {
        let shape = match i % 3 {
            0 => json!({ "ball": 0.35 + 0.15 * noise(i) }),
            1 => json!({ "box": space.vector(vec3(1.2, 0.2, 0.4)) }),
            _ => json!({ "capsule": { "radius": 0.2, "length": 0.9 } }),
        };
        let thing = space.body(shape, place.with_y(height(place.x, place.z) + 1.5 + 1.8 * place.y));
        with(thing, json!({ "rotation": space.turn(3.0 * noise(i + places.len())), "density": WATER }))
    });
    kept(scene(space, 6, things.chain([space.land(half.ceil() as i32, 1.0, height)])))
}

/// Crates land on bridges of hinged planks that hang in a shallow V.
fn footbridges(space: Space) -> Case {
    const PLANKS: usize = 16;
    const SLOPE: f32 = 0.2;
    let (mut bodies, mut joints, places) = (Vec::new(), Vec::new(), space.grid(30, 14.0, 1));
    for place in &places {
        let knot = |i: usize| {
            let along = 0.5 * (i as f32 - 0.5 * PLANKS as f32);
            place + vec3(along * SLOPE.cos(), 3.0 + along.abs() * SLOPE.sin(), 0.0)
        };
        let post = |i: usize| with(space.ball(0.05, knot(i)), json!({ "kind": "static", "collides": false }));
        let first = bodies.len();
        bodies.push(post(0));
        for i in 0..PLANKS {
            let plank = space.block(vec3(0.45, 0.1, 1.5), knot(i).midpoint(knot(i + 1)));
            let rotation = space.turn(if 2 * i < PLANKS { -SLOPE } else { SLOPE });
            bodies.push(with(plank, json!({ "rotation": rotation, "density": WATER / 2.0 })));
        }
        bodies.push(post(PLANKS));
        for i in 0..=PLANKS {
            let anchors = [if i == 0 { 0.0 } else { 0.25 }, if i == PLANKS { 0.0 } else { -0.25 }];
            let anchors = anchors.map(|x| space.vector(Vec3::X * x));
            joints.push(json!({ "hinge": { "bodies": [first + i, first + i + 1], "anchors": anchors } }));
        }
        for i in 0..6 {
            let at = place + vec3(0.8 * i as f32 - 2.0, 4.5 + 0.3 * i as f32, 0.0);
            bodies.push(with(space.block(Vec3::splat(0.5), at), json!({ "density": WATER / 5.0 })));
        }
    }
    bodies.push(space.floor(2.0 * half_width(&places) + 60.0));
    joined(scene(space, 6, bodies), joints, 0.03)
}

/// Pucks skid about a rink, among spinning bars.
fn bumpers(space: Space) -> Case {
    let places = space.grid(space.pick(600, 1200), 0.8, space.pick(6, 1));
    let half = half_width(&places) + 1.0;
    let pucks = places.iter().enumerate().map(|(i, place)| {
        let puck = space.block(vec3(0.4, 0.25, 0.4), place.with_y(2.5 + 0.8 * place.y));
        let velocity = space.vector(4.0 * noise_vector(i).with_y(0.0));
        with(puck, json!({ "velocity": velocity, "friction": 0.1, "restitution": 0.3 }))
    });
    let bars = space.grid(space.pick(16, 25), 5.0, 1).into_iter().map(|place| {
        let bar = space.block(vec3(2.0, 0.3, 0.3), place.with_y(space.pick(1.1, 0.2)));
        with(bar, json!({ "kind": "kinematic", "angular_velocity": space.spin(space.pick(Vec3::Z, Vec3::Y) * 3.0) }))
    });
    kept(scene(space, 6, pucks.chain(bars).chain(tub(space, half, 30.0))))
}
