//! The faces, edges and vertices by which two solids meet.

use glam::Vec3;
use smallvec::SmallVec;

use crate::geometry::shape::{Convex, Core, Patch, Separation, Solid, cyclic_pairs, radial};
use crate::math::{Dim3, Linear, Pose, Rotation, greatest, invert_or_zero, nearest_on_segment};

/// The squared sine of tilt under which the cap of a cylinder is level.
const LEVEL_CAP: f32 = 1e-6;
/// Of two faces that are as good, A's is the reference, so that the choice does not flicker.
const FIRST_FACE_BIAS: f32 = 1e-3;
/// The squared sine of 3°.
const PARALLEL_EDGES: f32 = 0.0025;
/// What rounding leaves of a length.
const ROUNDING_SHARE: f32 = 1e-5;
/// Share of a solid's size. In so shallow an overlap a triangle's own normal is the least way out.
const SHALLOW_SHARE: f32 = 0.01;

type Ring = SmallVec<[Vec3; 16]>;

/// Twelve points around a circle, as cosine and sine.
const CLOCK: [(f32, f32); 12] = {
    const C: f32 = 0.866_025_4;
    let [a, b, c] = [(1.0, 0.0), (C, 0.5), (0.5, C)];
    [a, b, c, (0.0, 1.0), (-0.5, C), (-C, 0.5), (-1.0, 0.0), (-C, -0.5), (-0.5, -C), (0.0, -1.0), (0.5, -C), (C, -0.5)]
};

/// Fills `ring` with the vertex, the edge or the anticlockwise face that looks along `direction`.
/// Returns the face's normal, or zero.
#[inline(always)]
fn facing(solid: &Solid, direction: Vec3, ring: &mut Ring) -> Vec3 {
    if let Solid::Hull(hull) = solid {
        let face = hull.normals.farthest(direction);
        hull.ring(face).iter().for_each(|&corner| ring.push(corner));
        return hull.normals.at(face);
    }
    let normal = solid.face_normal(direction).unwrap_or(Vec3::ZERO);
    match *solid {
        Solid::Triangle { vertices: [a, b, c], normal: front } => {
            fill(ring, if front == normal { [a, b, c] } else { [a, c, b] })
        }
        Solid::Cuboid(half) => {
            let u = Vec3::new(normal.z, normal.x, normal.y);
            let v = Vec3::new(normal.y, normal.z, normal.x).abs();
            let center = normal * half;
            let u = u * half;
            let v = v * half;
            fill(ring, [center + u + v, center - u + v, center - u - v, center + u - v])
        }
        Solid::Frustum { bottom, top, half_height } => {
            let out = radial(direction);
            let side_normal = (out * (2.0 * half_height) + Vec3::Y * (bottom - top)).direction().unwrap_or(out);
            if side_normal.dot(direction) > normal.dot(direction) {
                fill(ring, [out * bottom - Vec3::Y * half_height, out * top + Vec3::Y * half_height]);
                return Vec3::ZERO;
            }
            // A tilted cap has a corner at its lowest point. A level one has corners that stay put.
            let out = if direction.with_y(0.0).length_squared() > LEVEL_CAP { out } else { Vec3::X };
            let u = out * if normal.y > 0.0 { top } else { bottom };
            let center = normal * half_height;
            fill(ring, CLOCK.map(|(cos, sin)| center + u * cos + normal.cross(u) * sin))
        }
        Solid::Segment(ends) => fill(ring, ends),
        Solid::Point(_) | Solid::Hull(_) => ring.push(solid.support(direction)),
    }
    normal
}

#[inline(always)]
fn fill<const COUNT: usize>(ring: &mut Ring, corners: [Vec3; COUNT]) {
    corners.into_iter().for_each(|corner| ring.push(corner));
}

/// What is left of `ring` behind every plane, each given by a point and an outward direction.
#[inline(always)]
fn cut<'a>(mut ring: &'a mut Ring, mut spare: &'a mut Ring, planes: impl Iterator<Item = (Vec3, Vec3)>) -> &'a [Vec3] {
    for (origin, outward) in planes {
        let Some(&(mut from)) = ring.last() else { break };
        // Most planes cut nothing off.
        if ring.iter().fold(true, |all, &point| all & (outward.dot(point - origin) <= 0.0)) {
            continue;
        }
        let mut before = outward.dot(from - origin);
        let is_edge = ring.len() == 2;
        spare.clear();
        for (index, &to) in ring.iter().enumerate() {
            let after = outward.dot(to - origin);
            if ((before < 0.0) & (after > 0.0) | (before > 0.0) & (after < 0.0)) & !(is_edge & (index == 0)) {
                spare.push(from + (to - from) * (before / (before - after)));
            }
            if after <= 0.0 {
                spare.push(to);
            }
            from = to;
            before = after;
        }
        std::mem::swap(&mut ring, &mut spare);
    }
    ring
}

/// The sides of the prism over a face that looks along `axis`.
#[inline(always)]
fn prism(face: &[Vec3], axis: Vec3) -> impl Iterator<Item = (Vec3, Vec3)> {
    cyclic_pairs(face).map(move |(start, end)| (start, (end - start).cross(axis)))
}

pub fn clip(a: &Solid, b: &Solid, pose: &Pose<Dim3>, normal: Vec3, patch: &mut Patch<Dim3>) {
    let mut of_a = Ring::new();
    let mut of_b = Ring::new();
    let mut spare = Ring::new();
    let normal_a = facing(a, normal, &mut of_a);
    let normal_b = pose.rotation.rotate(facing(b, pose.rotation.unrotate(-normal), &mut of_b));
    of_b.iter_mut().for_each(|point| *point = pose.transform_point(*point));

    let facing_a = normal_a.dot(normal);
    let facing_b = -normal_b.dot(normal);
    // Seen nearly edge on, a face gives no reliable height.
    const GLANCING: f32 = 0.2;
    if facing_a > GLANCING && facing_a >= facing_b - FIRST_FACE_BIAS {
        for &point in cut(&mut of_b, &mut spare, prism(&of_a, normal)) {
            patch.push((point, normal_a.dot(point - of_a[0]) / facing_a));
        }
    } else if facing_b > GLANCING {
        for &point in cut(&mut of_a, &mut spare, prism(&of_b, -normal)) {
            let gap = normal_b.dot(point - of_b[0]) / facing_b;
            patch.push((point + normal * gap, gap));
        }
    } else if let (&[a0, a1], &[b0, b1]) = (&of_a[..], &of_b[..]) {
        let u = (a1 - a0).across(normal);
        let v = (b1 - b0).across(normal);
        // Edges within 3° of parallel touch along their common stretch.
        if u.cross(v).length_squared() < PARALLEL_EDGES * u.length_squared() * v.length_squared() {
            for &point in cut(&mut of_b, &mut spare, [(a0, -u), (a1, u)].into_iter()) {
                let beneath = a0 + (a1 - a0) * ((point - a0).dot(u) / u.length_squared());
                patch.push((point, normal.dot(point - beneath)));
            }
        }
    }
}

/// The pairs that have a formula: points and segments with each other, and a point with a cuboid.
#[inline]
pub fn simple_separation(a: &Solid, b: &Convex<Dim3>, pose: &Pose<Dim3>, limit: f32) -> Option<Separation<Dim3>> {
    let (from, to) = match (a, &b.core) {
        (&Solid::Triangle { vertices, normal }, _) => return from_triangle(vertices, normal, b, pose, limit),
        (&Solid::Point(from), &Solid::Point(point)) => (from, pose.transform_point(point)),
        (&Solid::Segment([start, end]), &Solid::Point(point)) => {
            let to = pose.transform_point(point);
            (nearest_on_segment(start, end, to), to)
        }
        (&Solid::Point(from), &Solid::Segment([start, end])) => {
            (from, nearest_on_segment(pose.transform_point(start), pose.transform_point(end), from))
        }
        (&Solid::Segment(ends), &Solid::Segment(others)) => {
            nearest_between(ends, others.map(|point| pose.transform_point(point)))
        }
        (&Solid::Cuboid(half), &Solid::Point(point)) => {
            let point = pose.transform_point(point);
            let (normal, distance) = outside_cuboid(half, point);
            return Some(Separation { normal, distance, point });
        }
        (&Solid::Point(from), &Solid::Cuboid(half)) => {
            let (outward, distance) = outside_cuboid(half, pose.inverse_transform_point(from));
            let normal = -pose.rotation.rotate(outward);
            return Some(Separation { normal, distance, point: from + normal * distance });
        }
        _ => return None,
    };
    let distance = (to - from).length();
    // Cores that cross have no nearest direction, only rounding.
    (distance > ROUNDING_SHARE * to.length()).then(|| Separation {
        normal: (to - from) / distance,
        distance,
        point: to,
    })
}

/// Most triangles near a solid are either right under it or well clear of it, and neither needs a search.
#[inline]
fn from_triangle(
    vertices: [Vec3; 3],
    normal: Vec3,
    b: &Convex<Dim3>,
    pose: &Pose<Dim3>,
    limit: f32,
) -> Option<Separation<Dim3>> {
    let edges = [0, 1, 2].map(|i| (vertices[i], vertices[(i + 1) % 3]));
    let is_over = |point: Vec3| {
        edges.iter().fold(true, |all, &(start, end)| all & ((end - start).cross(point - start).dot(normal) >= 0.0))
    };
    let lowest = |up: Vec3| pose.transform_point(b.core.support(pose.rotation.unrotate(-up)));
    let up = if normal.dot(pose.position - vertices[0]) < 0.0 { -normal } else { normal };
    let point = lowest(up);
    let distance = up.dot(point - vertices[0]);
    if distance > limit || distance > -SHALLOW_SHARE * b.extent && is_over(point) {
        return Some(Separation { normal: up, distance, point });
    }
    let middle = if let Solid::Point(_) = b.core { point } else { pose.position };
    let nearest = edges.map(|(start, end)| nearest_on_segment(start, end, middle));
    let nearest = nearest[greatest(nearest.iter().map(|on_edge| -on_edge.distance_squared(middle))).0];
    let away = (middle - nearest).direction().filter(|_| !is_over(middle))?;
    let point = lowest(away);
    let distance = away.dot(point - nearest);
    (distance > limit || point == middle).then_some(Separation { normal: away, distance, point })
}

#[inline]
fn outside_cuboid(half: Vec3, point: Vec3) -> (Vec3, f32) {
    let beyond = point.abs() - half;
    let outside = beyond.greater(Vec3::ZERO);
    match outside.direction() {
        Some(unit) => (unit.copysign(point), outside.length()),
        None => (Vec3::axis(beyond.greatest_axis()).copysign(point), beyond.greatest()),
    }
}

fn nearest_between([a0, a1]: [Vec3; 2], [b0, b1]: [Vec3; 2]) -> (Vec3, Vec3) {
    let u = a1 - a0;
    let v = b1 - b0;
    let both = u.cross(v);
    let along = ((b0 - a0).cross(v).dot(both) * invert_or_zero(both.length_squared())).clamp(0.0, 1.0);
    let on_b = nearest_on_segment(b0, b1, a0 + u * along);
    let on_a = nearest_on_segment(a0, a1, on_b);
    (on_a, nearest_on_segment(b0, b1, on_a))
}
