//! Meshes of 3D shapes. Round shapes are shaded smoothly, and boxes have a bevel that catches the light.

use std::collections::HashMap;
use std::f32::consts::FRAC_PI_4;

use bevy::mesh::VertexAttributeValues;
use bevy::prelude::*;
use bevy_torsa::Space;
use bevy_torsa::engine::{Shape, ShapeData};

use super::{GROUND_REACH, assemble};

/// The number of sides around a round shape.
const SIDES: u32 = 40;
/// A box's bevel as a fraction of its shortest side. `WIDEST_BEVEL` caps it, in m.
const BEVEL_FRACTION: f32 = 0.06;
const WIDEST_BEVEL: f32 = 0.04;
/// Facets whose normals have a greater dot product than this are shaded as one curved surface.
const SMOOTH_ABOVE: f32 = 0.8;
/// The brightness of two of a ball's four quarters, which are darker to make its rotation visible.
const QUARTER_SHADE: f32 = 0.6;

/// A vertex's position and normal.
type Corner = (Vec3, Vec3);

pub fn mesh<D: Space>(shape: &Shape<D>) -> Mesh {
    let data = (shape.is_convex() || shape.name() == "compound").then(|| shape.to_data().ok()).flatten();
    let corners = data.as_ref().map_or_else(|| smoothed(shape), |data| corners(data));
    let shade = |triangle: &[Corner]| {
        let middle: Vec3 = triangle.iter().map(|corner| corner.0).sum();
        [if matches!(data, Some(ShapeData::Ball(_))) && middle.x * middle.y > 0.0 { QUARTER_SHADE } else { 1.0 }; 3]
    };
    let shades = corners.chunks(3).flat_map(shade).collect();
    let (positions, normals) = corners.into_iter().unzip();
    let mut mesh = assemble(positions, normals, shades, |position| position.xz());
    _ = mesh.merge_duplicate_vertices();
    mesh
}

fn corners<D: Space>(data: &ShapeData<D>) -> Vec<Corner> {
    let lift = |vector: &D::Vector| D::lift(*vector, 0.0);
    match data {
        &ShapeData::Ball(radius) => rounded_box(Vec3::ZERO, radius, 4),
        &ShapeData::Capsule { radius, length } => {
            of_mesh(Capsule3d::new(radius, length).mesh().longitudes(SIDES).build())
        }
        &ShapeData::Cylinder { radius, height } => {
            of_mesh(Cylinder::new(radius, height).mesh().resolution(SIDES).build())
        }
        &ShapeData::Cone { radius, height } => of_frustum(radius, 1e-3 * radius, height),
        &ShapeData::TaperedCylinder { bottom_radius, top_radius, height } => {
            of_frustum(bottom_radius, top_radius, height)
        }
        ShapeData::Box(size) => {
            let bevel = (BEVEL_FRACTION * lift(size).min_element()).min(WIDEST_BEVEL);
            rounded_box(0.5 * lift(size) - bevel, bevel, 1)
        }
        ShapeData::Rounded { shape, radius } if let ShapeData::Box(size) = &**shape => {
            rounded_box(0.5 * lift(size), *radius, 3)
        }
        ShapeData::HalfSpace(normal) => {
            of_mesh(Plane3d::new(lift(normal), Vec2::splat(GROUND_REACH)).mesh().subdivisions(31).build())
        }
        ShapeData::Compound(parts) => (parts.iter())
            .flat_map(|part| {
                let (turn, shift) = (D::to_quat(part.rotation), lift(&part.position));
                corners(&part.shape).into_iter().map(move |(position, normal)| (turn * position + shift, turn * normal))
            })
            .collect(),
        other => Shape::from_data(other).map(|shape| smoothed(&shape)).unwrap_or_default(),
    }
}

fn of_frustum(radius_bottom: f32, radius_top: f32, height: f32) -> Vec<Corner> {
    of_mesh(ConicalFrustum { radius_top, radius_bottom, height }.mesh().resolution(SIDES).build())
}

fn of_mesh(mesh: Mesh) -> Vec<Corner> {
    let mesh = mesh.with_duplicated_vertices();
    let values = |attribute| {
        mesh.attribute(attribute)
            .and_then(VertexAttributeValues::as_float3)
            .into_iter()
            .flatten()
            .map(|&it| Vec3::from(it))
    };
    values(Mesh::ATTRIBUTE_POSITION).zip(values(Mesh::ATTRIBUTE_NORMAL)).collect()
}

/// Returns a box that is inflated by `radius`. Each face curves halfway round its edges, in `steps` steps.
fn rounded_box(half: Vec3, radius: f32, steps: i32) -> Vec<Corner> {
    // Each line of vertices across a face is given by its side of the box and by how far its normals lean.
    let lean = |step: i32| (FRAC_PI_4 * step as f32 / steps as f32).tan();
    let lines: Vec<_> = (-steps..=0).map(|i| (-1.0, lean(i))).chain((0..=steps).map(|i| (1.0, lean(i)))).collect();
    let mut all = Vec::new();
    for (axis, sign) in (0..3).flat_map(|axis| [(axis, 1.0), (axis, -1.0)]) {
        let [out, right, up] = [Vec3::AXES[axis] * sign, Vec3::AXES[(axis + 1) % 3] * sign, Vec3::AXES[(axis + 2) % 3]];
        let corner = |(x, y): ((f32, f32), (f32, f32))| {
            let normal = (out + right * x.1 + up * y.1).normalize();
            ((out + right * x.0 + up * y.0) * half + normal * radius, normal)
        };
        for (x, y) in lines.windows(2).flat_map(|x| lines.windows(2).map(move |y| (x, y))) {
            all.extend(
                [(x[0], y[0]), (x[1], y[0]), (x[1], y[1]), (x[0], y[0]), (x[1], y[1]), (x[0], y[1])].map(corner),
            );
        }
    }
    all
}

/// Returns the engine's own triangles of a shape, with smooth normals except at creases.
fn smoothed<D: Space>(shape: &Shape<D>) -> Vec<Corner> {
    let mut facets = Vec::new();
    shape.triangles(|triangle| {
        let [a, b, c] = triangle.map(|corner| D::lift(corner, 0.0));
        facets.extend((b - a).cross(c - a).try_normalize().map(|normal| ([a, b, c], normal)));
    });
    // A hull is shaded flat, however many faces it has.
    let least_dot = if shape.name() == "hull" { 1.0 - f32::EPSILON } else { SMOOTH_ABOVE };
    let key = |corner: Vec3| (corner * 1e4).round().as_i64vec3();
    let mut around: HashMap<_, Vec<Vec3>> = HashMap::new();
    for (corners, normal) in &facets {
        corners.iter().for_each(|&corner| around.entry(key(corner)).or_default().push(*normal));
    }
    let blend = |corner: Vec3, own: Vec3| {
        around[&key(corner)].iter().filter(|other| other.dot(own) >= least_dot).sum::<Vec3>().normalize_or(own)
    };
    facets.iter().flat_map(|&(corners, own)| corners.map(|corner| (corner, blend(corner, own)))).collect()
}
