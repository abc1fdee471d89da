//! The colliders of a file's shapes, meshes and nodes.

use std::collections::HashMap;

use bevy::mesh::{Indices, PrimitiveTopology};
use bevy::prelude::*;
use gltf::accessor::{DataType, Dimensions};
use gltf::mesh::Mode;
use serde_json::Value;

use super::schema::{self, Fault, Geometry, Plane, Shape, Tapered};
use crate::Collider3d;
use crate::components::mesh::{Triangles, triangles};

/// A capsule's end that is a point is given this fraction of the other's radius.
const POINT_FRACTION: f32 = 1e-3;
/// The size, in m, that stands in for infinity on a plane that is bounded along one axis only, or is double-sided.
const ENDLESS: f32 = 1e4;

#[derive(Clone)]
pub struct Geometries {
    /// A JSON object that holds the list `shapes`.
    shapes: Value,
    /// The meshes of each node that some geometry names, and of its descendants, each with its transform relative to
    /// that node.
    nodes: HashMap<usize, Result<Vec<(usize, Mat4)>, Fault>>,
    /// The meshes that some geometry needs.
    meshes: HashMap<usize, Result<Triangles, Fault>>,
    /// A cache of colliders, since a level has many copies of each object.
    made: HashMap<Geometry, Result<Collider3d, Fault>>,
}

impl Geometries {
    pub fn new<'a>(gltf: &gltf::Gltf, shapes: Value, nodes: impl Iterator<Item = &'a Value>) -> Self {
        let used: Vec<Geometry> = nodes
            .flat_map(|node| [&node["collider"], &node["trigger"]])
            .filter_map(|part| schema::parse(&part["geometry"]).ok())
            .collect();
        let nodes: HashMap<_, _> =
            used.iter().filter_map(|it| it.node).map(|node| (node, meshes_under(gltf, node))).collect();
        let meshes =
            used.iter().filter_map(|it| it.mesh).chain(nodes.values().flatten().flatten().map(|piece| piece.0));
        let meshes = meshes.filter(|&mesh| mesh < gltf.meshes().len()).map(|mesh| (mesh, Ok(default()))).collect();
        Self { shapes, nodes, meshes, made: default() }
    }

    pub fn add_primitive(&mut self, mesh: usize, primitive: &gltf::Primitive, buffers: &[Vec<u8>]) {
        let Some(entry) = self.meshes.get_mut(&mesh) else { return };
        match (entry.as_mut(), read(primitive, buffers)) {
            (Ok(all), Ok(own)) => append(all, &own, Mat4::IDENTITY),
            (Ok(_), Err(fault)) => *entry = Err(format!("mesh {mesh}: {fault}")),
            (Err(_), _) => {}
        }
    }

    pub fn collider(&mut self, geometry: Geometry) -> Result<Collider3d, Fault> {
        if !self.made.contains_key(&geometry) {
            let made = self
                .make(geometry)
                .and_then(|collider| collider.check().map(|()| collider).map_err(|it| it.to_string()));
            self.made.insert(geometry, made);
        }
        self.made[&geometry].clone()
    }

    fn make(&self, geometry: Geometry) -> Result<Collider3d, Fault> {
        let pieces = match geometry {
            Geometry { shape: Some(index), .. } => return implicit(schema::entry(&self.shapes, "shapes", index)?),
            Geometry { mesh: Some(mesh), .. } => vec![(mesh, Mat4::IDENTITY)],
            Geometry { node: Some(node), .. } => {
                self.nodes.get(&node).ok_or("its collider is no JSON object")?.clone()?
            }
            _ => return Err("its geometry names no shape, mesh or node".into()),
        };
        let mut all = Triangles::default();
        for (mesh, place) in pieces {
            append(
                &mut all,
                self.meshes.get(&mesh).ok_or_else(|| format!("the file has no meshes[{mesh}]"))?.as_ref()?,
                place,
            );
        }
        let made = if geometry.convex_hull {
            Collider3d::convex_hull(&all.0)
        } else {
            Collider3d::triangle_mesh(&all.0, &all.1)
        };
        made.map_err(|error| error.to_string())
    }
}

fn meshes_under(gltf: &gltf::Gltf, index: usize) -> Result<Vec<(usize, Mat4)>, Fault> {
    let top = gltf.nodes().nth(index).ok_or_else(|| format!("the file has no nodes[{index}]"))?;
    let (mut waiting, mut found) = (vec![(top, Mat4::IDENTITY)], Vec::new());
    // Each node comes once, unless they form a cycle.
    for _ in 0..gltf.nodes().len() {
        let Some((node, place)) = waiting.pop() else { break };
        found.extend(node.mesh().map(|mesh| (mesh.index(), place)));
        let placed = |child: &gltf::Node| place * Mat4::from_cols_array_2d(&child.transform().matrix());
        waiting.extend(node.children().map(|child| (placed(&child), child)).map(|(place, child)| (child, place)));
    }
    Ok(found)
}

fn read(primitive: &gltf::Primitive, buffers: &[Vec<u8>]) -> Result<Triangles, Fault> {
    let topology = match primitive.mode() {
        Mode::Triangles => PrimitiveTopology::TriangleList,
        Mode::TriangleStrip => PrimitiveTopology::TriangleStrip,
        // Bevy draws points and lines, and refuses the rest.
        _ => return Ok(default()),
    };
    let is_plain = |it: gltf::Accessor| (it.data_type(), it.dimensions()) == (DataType::F32, Dimensions::Vec3);
    if !primitive.get(&gltf::Semantic::Positions).is_some_and(is_plain) {
        return Err("its positions are missing, or quantised".into());
    }
    let reader = primitive.reader(|buffer| buffers.get(buffer.index()).map(Vec::as_slice));
    let vertices: Vec<Vec3> = reader.read_positions().ok_or("its positions cannot be read")?.map(Vec3::from).collect();
    let indices = reader.read_indices().map(|indices| Indices::U32(indices.into_u32().collect()));
    let triangles = triangles(topology, indices.as_ref(), vertices.len()).map_err(|error| error.to_string())?;
    Ok((vertices, triangles))
}

fn append(all: &mut Triangles, (vertices, triangles): &Triangles, place: Mat4) {
    let first = all.0.len() as u32;
    all.0.extend(vertices.iter().map(|&vertex| place.transform_point3(vertex)));
    all.1.extend(triangles.iter().map(|ids| ids.map(|id| id.saturating_add(first))));
}

fn implicit(shape: Shape) -> Result<Collider3d, Fault> {
    Ok(match shape {
        Shape::Sphere { sphere } => Collider3d::sphere(sphere.radius),
        Shape::Box { cuboid } => Cuboid::from_size(cuboid.size.into()).into(),
        Shape::Cylinder { cylinder: it } => Collider3d::tapered_cylinder(it.radius_bottom, it.radius_top, it.height),
        Shape::Capsule { capsule } => capsule_of(capsule),
        Shape::Plane { plane: Plane { size_x: None, size_z: None, double_sided: false } } => {
            Collider3d::half_space(Vec3::Y)
        }
        Shape::Plane { plane } => {
            let size = Vec2::from([plane.size_x, plane.size_z].map(|size| size.unwrap_or(ENDLESS)));
            Collider3d::try_from(Plane3d::new(Vec3::Y, 0.5 * size)).map_err(|error| error.to_string())?
        }
    })
}

fn capsule_of(Tapered { height, radius_bottom: bottom, radius_top: top }: Tapered) -> Collider3d {
    if (0.0..=(top - bottom).abs()).contains(&height) {
        // The larger sphere contains the smaller.
        return Collider3d::compound([(
            Vec3::Y * (0.5 * height).copysign(top - bottom),
            Collider3d::sphere(bottom.max(top)),
        )]);
    }
    let [bottom, top] =
        [bottom, top].map(|radius| if radius == 0.0 { POINT_FRACTION * (bottom + top) } else { radius });
    Collider3d::tapered_capsule(bottom, top, height)
}
