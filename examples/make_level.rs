//! Writes `assets/level.gltf` and `assets/level.bin`, the level of `gltf_level` and `first_person`.

use std::path::Path;

use bevy::math::{Vec2, Vec3};
use serde_json::{Value, json};

/// Anticlockwise outlines in x and y, each of which can be triangulated as a fan from its first corner. Each is
/// extruded along z to fit a unit cube.
const OUTLINES: [&[(f32, f32)]; 3] = [
    &[(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0)],
    &[(0.0, 0.0), (1.0, 0.0), (1.0, 1.0)],
    &[(0.0, 0.0), (1.0, 0.0), (1.0, 0.45), (0.3, 0.45), (0.3, 1.0), (0.0, 1.0)],
];
const COLORS: [[f32; 4]; 5] = [
    [0.22, 0.25, 0.28, 1.0],
    [0.5, 0.47, 0.42, 1.0],
    [0.2, 0.35, 0.55, 1.0],
    [0.5, 0.28, 0.12, 1.0],
    [0.45, 0.1, 0.1, 1.0],
];

/// A piece's name, outline index, colour index, minimum corner and size.
type Piece = (String, usize, usize, [f32; 3], [f32; 3]);

fn pieces() -> Vec<Piece> {
    let fixed = [
        ("Floor", 0, 0, [-12.0, -1.0, -12.0], [24.0, 1.0, 24.0]),
        ("Wall north", 0, 1, [-12.0, 0.0, -12.5], [24.0, 4.0, 0.5]),
        ("Wall south", 0, 1, [-12.0, 0.0, 12.0], [24.0, 2.0, 0.5]),
        ("Wall west", 0, 1, [-12.5, 0.0, -12.0], [0.5, 4.0, 24.0]),
        ("Wall east", 0, 1, [12.0, 0.0, -12.0], [0.5, 4.0, 24.0]),
        ("Wall left of the door", 0, 1, [-12.0, 0.0, -6.15], [11.2, 3.0, 0.3]),
        ("Wall right of the door", 0, 1, [0.8, 0.0, -6.15], [11.2, 3.0, 0.3]),
        ("Lintel", 0, 1, [-0.8, 2.4, -6.15], [1.6, 0.6, 0.3]),
        ("Terrace", 0, 2, [8.0, 0.0, -5.85], [4.0, 2.0, 11.85]),
        ("Ramp", 1, 2, [3.0, 0.0, 3.0], [5.0, 2.0, 3.0]),
        ("Bench", 2, 3, [-10.0, 0.0, 0.0], [1.2, 1.2, 4.0]),
        ("Carpet", 0, 4, [-1.0, 0.0, -5.5], [2.0, 0.01, 12.0]),
    ];
    let stairs = (0..8)
        .map(|i| (format!("Stair {i}"), 0, 2, [4.0 + 0.5 * i as f32, 0.0, -3.0], [0.5, 0.25 * (i + 1) as f32, 3.0]));
    fixed
        .into_iter()
        .map(|(name, outline, color, corner, size)| (name.to_owned(), outline, color, corner, size))
        .chain(stairs)
        .collect()
}

fn prism(outline: &[(f32, f32)]) -> Vec<Vec3> {
    let at = |i: usize, z: f32| Vec2::from(outline[i % outline.len()]).extend(z);
    let ends = (2..outline.len())
        .flat_map(|i| [at(0, 1.0), at(i - 1, 1.0), at(i, 1.0), at(0, 0.0), at(i, 0.0), at(i - 1, 0.0)]);
    let sides = (0..outline.len())
        .flat_map(|i| [at(i, 0.0), at(i + 1, 0.0), at(i + 1, 1.0), at(i, 0.0), at(i + 1, 1.0), at(i, 1.0)]);
    ends.chain(sides).collect()
}

fn main() -> std::io::Result<()> {
    let (mut bytes, mut accessors) = (Vec::new(), Vec::new());
    for corners in OUTLINES.map(prism) {
        accessors.push(json!({
            "bufferView": 0, "byteOffset": bytes.len(), "componentType": 5126, "count": corners.len(), "type": "VEC3",
            "min": [0, 0, 0], "max": [1, 1, 1],
        }));
        bytes.extend(corners.iter().flat_map(Vec3::to_array).flat_map(f32::to_le_bytes));
    }
    let pieces = pieces();
    let meshes = pieces
        .iter()
        .map(|piece| json!({ "primitives": [{ "attributes": { "POSITION": piece.1 }, "material": piece.2 }] }));
    let nodes = pieces
        .iter()
        .enumerate()
        .map(|(mesh, piece)| json!({ "name": piece.0, "mesh": mesh, "translation": piece.3, "scale": piece.4 }));
    let level = json!({
        "asset": { "version": "2.0", "generator": "Torsa's make_level example" },
        "scene": 0,
        "scenes": [{ "nodes": (0..pieces.len()).collect::<Value>() }],
        "nodes": nodes.collect::<Value>(),
        "meshes": meshes.collect::<Value>(),
        "materials": COLORS.map(|color| json!({ "pbrMetallicRoughness": { "baseColorFactor": color, "metallicFactor": 0 } })),
        "accessors": accessors,
        "bufferViews": [{ "buffer": 0, "byteLength": bytes.len(), "byteStride": 12 }],
        "buffers": [{ "uri": "level.bin", "byteLength": bytes.len() }],
    });
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("assets");
    std::fs::write(folder.join("level.bin"), bytes)?;
    std::fs::write(folder.join("level.gltf"), format!("{level}\n"))
}
