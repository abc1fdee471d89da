//! Meshes of 2D shapes: a face with a darker rim.

use std::f32::consts::{PI, TAU};

use bevy::prelude::*;
use bevy_torsa::Space;
use bevy_torsa::engine::{Linear, Pose, Shape, ShapeData};

use super::{GROUND_REACH, assemble};

const CIRCLE_SIDES: usize = 48;
const RIM_SHADE: f32 = 0.3;
/// The rim's width as a fraction of the shape's. `WIDEST_RIM` caps it, in m.
const RIM_FRACTION: f32 = 0.06;
const WIDEST_RIM: f32 = 0.04;
/// The drawn width of a shape that is only a line, in m.
const LINE_WIDTH: f32 = 0.12;

pub fn mesh<D: Space>(shape: &Shape<D>) -> Mesh {
    let flat = |point: D::Vector| D::lift(point, 0.0).truncate();
    let (mut face, mut lines): (Vec<Vec2>, Vec<[Vec2; 2]>) = default();
    let data = shape.is_convex().then(|| shape.to_data().ok()).flatten();
    let ring = match data {
        Some(ShapeData::Ball(radius)) => {
            // A spoke makes the ball's rotation visible.
            lines.push([Vec2::ZERO, Vec2::X * radius]);
            stadium(radius, 0.0)
        }
        Some(ShapeData::Capsule { radius, length }) => stadium(radius, length),
        Some(ShapeData::HalfSpace(normal)) => {
            let (down, along) = (-flat(normal) * GROUND_REACH, flat(normal).perp() * GROUND_REACH);
            vec![along, along + down, down - along, -along]
        }
        _ => {
            shape.triangles(|triangle| face.extend(triangle.map(flat)));
            shape.outline(|start, end| lines.push([flat(start), flat(end)]));
            Vec::new()
        }
    };
    for (&start, &end) in ring.iter().zip(ring.iter().cycle().skip(1)) {
        face.extend([ring[0], start, end]);
        lines.push([start, end]);
    }

    let bounds = shape.bounds(&Pose::IDENTITY);
    let (width, shade) = match face.is_empty() {
        true => (LINE_WIDTH, 1.0),
        false => ((RIM_FRACTION * (bounds.max - bounds.min).least()).min(WIDEST_RIM), RIM_SHADE),
    };
    let strips = lines.into_iter().flat_map(|[start, end]| {
        let along = (end - start).normalize_or_zero() * (0.5 * width);
        let (start, end, side) = (start - along, end + along, along.perp());
        [start - side, end - side, end + side, start - side, end + side, start + side]
    });
    let corners =
        face.iter().map(|corner| (corner.extend(0.0), 1.0)).chain(strips.map(|corner| (corner.extend(0.01), shade)));
    let (positions, shades): (Vec<_>, Vec<_>) = corners.unzip();
    let normals = vec![Vec3::Z; positions.len()];
    assemble(positions, normals, shades, Vec3::truncate)
}

/// Returns the outline of two half circles whose centres are `length` apart along y.
fn stadium(radius: f32, length: f32) -> Vec<Vec2> {
    let half = |start: f32, y: f32| {
        (0..=CIRCLE_SIDES / 2)
            .map(move |i| Vec2::from_angle(start + TAU * i as f32 / CIRCLE_SIDES as f32) * radius + Vec2::Y * y)
    };
    half(0.0, 0.5 * length).chain(half(PI, -0.5 * length)).collect()
}
