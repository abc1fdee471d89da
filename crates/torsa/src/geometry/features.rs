//! The faces, edges and vertices by which two solids meet.

use glam::{Vec3, Vec4};

use super::four_points::FourPoints;
use super::ring::Ring;
use crate::geometry::shape::{Core, Patch, Solid, ball_tops, radial};
use crate::math::{Dim3, Linear, Pose, Rotation};

/// The cap of a cylinder counts as level if the squared sine of its tilt is below this.
const LEVEL_CAP: f32 = 1e-6;
/// The bias towards A's face as the reference face, so that the choice between two equally good faces does not flicker.
pub const FIRST_FACE_BIAS: f32 = 1e-3;
/// A face gives no reliable separation if the cosine between its normal and the contact normal is below this.
pub const GLANCING: f32 = 0.2;
/// The squared sine of 3°. Edges that are more nearly parallel than this touch along the length that they have in
/// common.
pub const PARALLEL_EDGES: f32 = 0.0025;

/// The cosines and sines of twelve points around a circle, in groups of four.
const CLOCK: [[Vec4; 2]; 3] = {
    const C: f32 = 0.866_025_4;
    [
        [Vec4::new(1.0, C, 0.5, 0.0), Vec4::new(0.0, 0.5, C, 1.0)],
        [Vec4::new(-0.5, -C, -1.0, -C), Vec4::new(C, 0.5, 0.0, -0.5)],
        [Vec4::new(-0.5, 0.0, 0.5, C), Vec4::new(-C, -1.0, -C, -0.5)],
    ]
};
const SQUARE: [Vec4; 2] = [Vec4::new(1.0, -1.0, -1.0, 1.0), Vec4::new(1.0, 1.0, -1.0, -1.0)];

/// Fills `ring` with the support feature along `direction`: a vertex, an edge or a face.
#[inline(always)]
fn facing(solid: &Solid, direction: Vec3, ring: &mut Ring) {
    let edge = |ring: &mut Ring, [start, end]: [Vec3; 2]| ring.push(FourPoints::new([start, end, start, start]), 2);
    let face_normal = || solid.face_normal(direction).unwrap_or(Vec3::ZERO);
    match *solid {
        Solid::Point(point) => ring.push(FourPoints::new([point; 4]), 1),
        Solid::Segment(ends) => edge(ring, ends),
        Solid::TwoBalls { bottom, top, half_height } => edge(ring, ball_tops([bottom, top], half_height, direction)),
        Solid::Triangle { vertices: [a, b, c], normal: front } => {
            ring.normal = face_normal();
            ring.push(FourPoints::new(if front == ring.normal { [a, b, c, a] } else { [a, c, b, a] }), 3);
        }
        Solid::Cuboid(half) => {
            let normal = face_normal();
            let u = Vec3::new(normal.z, normal.x, normal.y);
            let v = Vec3::new(normal.y, normal.z, normal.x).abs();
            ring.normal = normal;
            ring.push(FourPoints::in_plane(normal * half, u * half, SQUARE[0], v * half, SQUARE[1]), 4);
        }
        Solid::Hull(ref hull) => {
            let face = hull.normals.farthest(direction);
            let corners = hull.ring(face);
            ring.normal = hull.normals.at(face);
            for four in corners.chunks(4) {
                ring.push(FourPoints::new([0, 1, 2, 3].map(|i| *four.get(i).unwrap_or(&corners[0]))), four.len());
            }
        }
        Solid::Frustum { bottom, top, half_height } => {
            let normal = face_normal();
            let out = radial(direction);
            let side_normal = (out * (2.0 * half_height) + Vec3::Y * (bottom - top)).direction().unwrap_or(out);
            if side_normal.dot(direction) > normal.dot(direction) {
                return edge(ring, [out * bottom - Vec3::Y * half_height, out * top + Vec3::Y * half_height]);
            }
            // A tilted cap's polygon has a corner at its lowest point. A level cap's has corners that stay put.
            let out = if direction.with_y(0.0).length_squared() > LEVEL_CAP { out } else { Vec3::X };
            let u = out * if normal.y > 0.0 { top } else { bottom };
            ring.normal = normal;
            for [cos, sin] in CLOCK {
                ring.push(FourPoints::in_plane(normal * half_height, u, cos, normal.cross(u), sin), 4);
            }
        }
    }
}

pub fn clip(a: &Solid, b: &Solid, pose: &Pose<Dim3>, normal: Vec3, patch: &mut Patch<Dim3>) {
    let (mut of_a, mut of_b) = (Ring::empty(), Ring::empty());
    facing(a, normal, &mut of_a);
    facing(b, pose.rotation.unrotate(-normal), &mut of_b);
    of_b.place(pose);

    let facing_a = of_a.normal.dot(normal);
    let facing_b = -of_b.normal.dot(normal);
    if facing_a > GLANCING && facing_a >= facing_b - FIRST_FACE_BIAS {
        let (origin, slope) = (of_a.corner(0), of_a.normal / facing_a);
        of_b.clip_to(&of_a, normal, |point| patch.push((point, slope.dot(point - origin))));
    } else if facing_b > GLANCING {
        let (origin, slope) = (of_b.corner(0), of_b.normal / facing_b);
        of_a.clip_to(&of_b, -normal, |point| {
            let separation = slope.dot(point - origin);
            patch.push((point + normal * separation, separation));
        });
    } else if let (Some(of_a), Some(of_b)) = (of_a.as_edge(), of_b.as_edge()) {
        clip_edges(of_a, of_b, normal, patch);
    }
}

fn clip_edges([a0, a1]: [Vec3; 2], [b0, b1]: [Vec3; 2], normal: Vec3, patch: &mut Patch<Dim3>) {
    let u = (a1 - a0).reject_from_unit(normal);
    let v = (b1 - b0).reject_from_unit(normal);
    if u.cross(v).length_squared() < PARALLEL_EDGES * u.length_squared() * v.length_squared() {
        // `from` and `to` locate B's ends, as fractions of the way along A.
        let [from, to] = [b0, b1].map(|end| (end - a0).dot(u) / u.length_squared());
        if from.min(to) <= 1.0 && from.max(to) >= 0.0 && from != to {
            for fraction in [from, to].map(|fraction| fraction.clamp(0.0, 1.0)) {
                let point = b0 + (b1 - b0) * ((fraction - from) / (to - from));
                patch.push((point, normal.dot(point - (a0 + (a1 - a0) * fraction))));
            }
        }
    }
}
