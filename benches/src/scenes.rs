//! The stress scenes, at 60 Hz with 4 substeps.

use bevy::math::{Vec3, vec3};
use serde_json::{Value, json};

use crate::case::{Case, Check, Recipe};
use crate::parts::{Space, noise, noise_vector, with};

impl Space {
    pub fn scene(self, steps: u32, bodies: impl Iterator<Item = Value>) -> Value {
        let (gravity, bodies) = (self.vector(Vec3::Y * -9.81), bodies.collect::<Value>());
        json!({ "dimension": self.0, "hz": 60, "steps": steps, "substeps": 4, "sleeping": false, "gravity": gravity, "bodies": bodies })
    }

    fn pyramid(self, base: usize, at: Vec3) -> impl Iterator<Item = Value> {
        let places = (0..base).flat_map(move |row| {
            (0..base - row).map(move |i| vec3(i as f32 - 0.5 * (base - row - 1) as f32, row as f32 + 0.5, 0.0))
        });
        places.map(move |place| self.block(Vec3::ONE, at + place))
    }

    /// A square of pyramids of 55 boxes, on shelves in the plane.
    pub fn pyramids(self, side: usize) -> Value {
        let place = move |i: usize| {
            vec3(11.0 * (i % side) as f32, 0.0, 0.0) + self.pick(Vec3::Y * 12.0, Vec3::Z * 11.0) * (i / side) as f32
        };
        let width = 22.0 * side as f32 + 4.0;
        let floors =
            (0..self.pick(side, 1)).map(|row| self.wall(vec3(width, 0.5, width), Vec3::Y * (12.0 * row as f32 - 0.25)));
        self.scene(100, (0..side * side).flat_map(|i| self.pyramid(10, place(i))).chain(floors))
    }

    /// Balls, boxes, capsules and hulls, in a loose lattice.
    fn assorted(self, count: usize, side: usize, bottom: f32) -> impl Iterator<Item = Value> {
        let layer = side.pow(self.0 as u32 - 1);
        (0..count).map(move |i| {
            let corner = |k: usize| {
                self.vector((noise_vector(16 * i + k) * vec3(1.0, 1.0, self.pick(0.0, 1.0))).normalize() * 0.5)
            };
            let shape = match (2.0 * noise(i + count) + 2.0) as u32 {
                0 => json!({ "ball": 0.4 }),
                1 => json!({ "box": self.vector(vec3(0.8, 0.6, 0.7)) }),
                2 => json!({ "capsule": { "radius": 0.25, "length": 0.5 } }),
                _ => json!({ "hull": (0..self.pick(8, 16)).map(corner).collect::<Value>() }),
            };
            let cell = vec3((i % side) as f32, (i / layer) as f32, (i % layer / side) as f32)
                - vec3(0.5, 0.0, 0.5) * (side - 1) as f32;
            self.body(shape, cell * 1.2 + noise_vector(i) * vec3(0.08, 0.0, 0.08) + Vec3::Y * bottom)
        })
    }

    pub fn mixer(self) -> Value {
        let side = self.pick(80, 18);
        let half = 0.6 * side as f32 + 1.5;
        let sides = [Vec3::X, -Vec3::X, Vec3::Z, -Vec3::Z].into_iter().take(2 * self.0 - 2);
        let walls = sides.map(|out| {
            self.wall(vec3(2.0 * half, 200.0, 2.0 * half) - out.abs() * (2.0 * half - 2.0), out * half + Vec3::Y * 99.0)
        });
        let paddle = self
            .pick(self.block(vec3(40.0, 1.0, 0.0), Vec3::Y * 22.0), self.block(vec3(18.0, 3.0, 1.0), Vec3::Y * 1.5));
        let paddle = with(
            paddle,
            json!({ "kind": "kinematic", "angular_velocity": self.spin(self.pick(Vec3::Z * 0.5, Vec3::Y)) }),
        );
        self.scene(400, self.assorted(4000, side, self.pick(23.5, 4.0)).chain([paddle, self.floor(200.0)]).chain(walls))
    }

    /// A bumpy bowl of 200 segments or 20,000 triangles, with `count` shapes above it.
    pub fn terrain(self, count: usize) -> Value {
        let height = |x: f32, z: f32| (x * x + z * z) / 200.0 + 0.4 * (0.7 * x).sin() * (0.6 * z).cos();
        let ground = self.land(self.pick(100, 50), 1.0, height);
        self.scene(300, self.assorted(count, self.pick(80, 32), self.pick(13.0, 5.0)).chain([ground]))
    }

    fn joint_grid(self) -> Value {
        let ball = |i: usize| {
            let body = self.body(json!({ "ball": 0.4 }), vec3((i / 100) as f32, -((i % 100) as f32), 0.0));
            with(body, json!({ "collides": false, "kind": if i.is_multiple_of(100) { "static" } else { "dynamic" } }))
        };
        let pin = |a: usize, b: usize, half: Vec3| json!({ "pin": { "bodies": [a, b], "anchors": [self.vector(half), self.vector(-half)] } });
        let hanging = (0..10_000usize).filter(|i| !i.is_multiple_of(100));
        let joints = hanging
            .clone()
            .map(|i| pin(i - 1, i, Vec3::Y * -0.5))
            .chain(hanging.skip(99).map(|i| pin(i - 100, i, Vec3::X * 0.5)));
        with(self.scene(100, (0..10_000).map(ball)), json!({ "joints": joints.collect::<Value>() }))
    }

    /// Bodies that fly apart and never meet.
    fn swarm(self) -> Value {
        let side: usize = self.pick(174, 32);
        let body = |i: usize| {
            let at = Vec3::from_array([0, 1, 2].map(|axis| 3.0 * (i / side.pow(axis) % side) as f32));
            let motion = json!({ "velocity": self.vector(at * 0.02 + 5.0), "angular_velocity": self.spin(noise_vector(i) * 3.0) });
            with(self.block(vec3(1.0, 0.8, 0.6), at), motion)
        };
        with(self.scene(60, (0..30_000).map(body)), json!({ "gravity": self.vector(Vec3::ZERO) }))
    }

    /// 100,000 static tiles, with sleeping crates on them and twenty balls in flight.
    pub fn quiet_world(self) -> Value {
        let tile = |i: usize| {
            self.pick(
                vec3(i as f32 / 10.0 - 5000.0, -2.0 * (i % 10) as f32, 0.0),
                vec3((i % 316) as f32 - 158.0, 0.0, (i / 316) as f32 - 158.0),
            )
        };
        let loose = (0..2000).map(|i| match i {
            ..20 => self.body(json!({ "ball": 0.25 }), tile(50 * i) + Vec3::Y * 200.0),
            _ => self.block(Vec3::splat(0.5), tile(50 * i) + Vec3::Y * 0.25),
        });
        with(
            self.scene(360, loose.chain((0..100_000).map(|i| self.wall(Vec3::ONE, tile(i) - Vec3::Y * 0.5)))),
            json!({ "sleeping": true }),
        )
    }
}

pub const ALL: [Recipe; 8] = [
    ("large_pyramid", |space| {
        let bodies = space.pyramid(100, Vec3::ZERO).chain([space.floor(400.0)]);
        Case::new(space.scene(200, bodies), [Check::Stands(1.0)])
    }),
    ("many_pyramids", |space| Case::new(space.pyramids(space.pick(20, 14)), [Check::Stands(0.1)])),
    ("joint_grid", |space| Case::new(space.joint_grid(), [Check::Joined(0.1)])),
    ("mixer", |space| Case::new(space.mixer(), [Check::Above(-0.5)])),
    ("terrain", |space| Case::new(space.terrain(2000), [Check::Above(-1.5)])),
    ("swarm", |space| Case::new(space.swarm(), [Check::OnCourse(0.05)])),
    ("quiet_world", |space| Case::new(space.quiet_world(), [Check::Above(0.0)])),
    ("small_game", |space| {
        let bodies = space.pyramid(10, Vec3::ZERO).chain([space.floor(100.0)]);
        Case::new(space.scene(3000, bodies), [Check::Stands(0.1)])
    }),
];
