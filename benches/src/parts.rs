//! What scene files are built from.

use bevy::math::{Quat, Vec3, vec3};
use serde_json::{Value, json};

/// A scene's dimension. Everything is given in 3D, and the plane drops z.
#[derive(Clone, Copy)]
pub struct Space(pub usize);

pub fn with(mut object: Value, more: Value) -> Value {
    more.as_object().into_iter().flatten().for_each(|(key, value)| object[key] = value.clone());
    object
}

/// From -1 to 1, in no pattern.
pub fn noise(seed: usize) -> f32 {
    let mixed = (seed as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 40) as f32 / (1 << 23) as f32 - 1.0
}

pub fn noise_vector(seed: usize) -> Vec3 {
    Vec3::from_array([0, 1, 2].map(|axis| noise(3 * seed + axis)))
}

impl Space {
    pub fn pick<T>(self, plane: T, space: T) -> T {
        if self.0 == 2 { plane } else { space }
    }

    pub fn vector(self, vector: Vec3) -> Value {
        json!(vector.to_array()[..self.0])
    }

    pub fn spin(self, spin: Vec3) -> Value {
        self.pick(json!(spin.z), json!(spin.to_array()))
    }

    /// A rotation about z.
    pub fn turn(self, angle: f32) -> Value {
        self.pick(json!(angle), json!(Quat::from_rotation_z(angle).to_array()))
    }

    pub fn body(self, shape: Value, at: Vec3) -> Value {
        json!({ "shape": shape, "position": self.vector(at) })
    }

    pub fn block(self, size: Vec3, at: Vec3) -> Value {
        self.body(json!({ "box": self.vector(size) }), at)
    }

    pub fn ball(self, radius: f32, at: Vec3) -> Value {
        self.body(json!({ "ball": radius }), at)
    }

    pub fn wall(self, size: Vec3, at: Vec3) -> Value {
        with(self.block(size, at), json!({ "kind": "static" }))
    }

    pub fn floor(self, width: f32) -> Value {
        self.wall(vec3(width, 2.0, width), -Vec3::Y)
    }

    /// A static mesh of y = `height(x, z)`, with `cells` cells of `size` metres to each side of the origin.
    pub fn land(self, cells: i32, size: f32, height: impl Fn(f32, f32) -> f32) -> Value {
        let point = |x: i32, z: i32| {
            let (x, z) = (size * x as f32, size * z as f32);
            self.vector(vec3(x, height(x, z), z))
        };
        let (side, row) = (2 * cells, 2 * cells + 1);
        let (vertices, indices): (Value, Value) = if self.0 == 2 {
            ((-cells..=cells).map(|x| point(x, 0)).collect(), (0..side).map(|i| json!([i + 1, i])).collect())
        } else {
            let corners = (0..side * side).map(|cell| cell + cell / side);
            let triangles = corners.flat_map(|a| [json!([a, a + 1, a + row]), json!([a + 1, a + row + 1, a + row])]);
            ((0..row * row).map(|i| point(i / row - cells, i % row - cells)).collect(), triangles.collect())
        };
        json!({ "kind": "static", "shape": { "mesh": { "vertices": vertices, "indices": indices } } })
    }

    /// Ground with bumps of 0.2 m, `half` metres to each side.
    pub fn uneven_land(self, half: f32) -> Value {
        self.land(half.ceil() as i32, 1.0, |x, z| 0.2 * x.sin() * (0.8 * z).cos())
    }

    /// Places in `layers` centred rows or squares. Each has the number of its layer as its y.
    pub fn grid(self, count: usize, pitch: f32, layers: usize) -> Vec<Vec3> {
        let side = side_for(count.div_ceil(layers), self.0 - 1);
        let layer = side.pow(self.0 as u32 - 1);
        let centred = |i: usize| pitch * (i as f32 - 0.5 * (side - 1) as f32);
        let place = |i: usize| vec3(centred(i % side), (i / layer) as f32, self.pick(0.0, centred(i % layer / side)));
        (0..count).map(place).collect()
    }
}

/// Of the least row, square or cube that has `count` cells.
pub fn side_for(count: usize, axes: usize) -> usize {
    (1..count).find(|side| side.pow(axes as u32) >= count).unwrap_or(count)
}
