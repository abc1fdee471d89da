//! The faces, edges and vertices by which two solids meet.

use glam::Vec3;
use smallvec::{SmallVec, smallvec};

use crate::math::{Dim3, Linear, Pose, Rotation, greatest, invert_or_zero, nearest_on_segment};
use crate::shape::{Convex, Core, Patch, Separation, Solid, cyclic_pairs, radial};

type Ring = SmallVec<[Vec3; 16]>;

/// A vertex, an edge, or a face that winds anticlockwise about its normal.
struct Feature {
    ring: Ring,
    /// Zero for a vertex or an edge.
    normal: Vec3,
}

/// Twelve points around a circle, as cosine and sine.
const CLOCK: [(f32, f32); 12] = {
    const C: f32 = 0.866_025_4;
    let [a, b, c] = [(1.0, 0.0), (C, 0.5), (0.5, C)];
    [a, b, c, (0.0, 1.0), (-0.5, C), (-C, 0.5), (-1.0, 0.0), (-C, -0.5), (-0.5, -C), (0.0, -1.0), (0.5, -C), (C, -0.5)]
};

impl Feature {
    #[inline]
    fn facing(solid: &Solid, direction: Vec3) -> Self {
        if let Solid::Hull(hull) = solid {
            let face = hull.facing(direction);
            return Self { ring: Ring::from_slice(hull.ring(face)), normal: hull.normals[face] };
        }
        let normal = solid.face_normal(direction).unwrap_or(Vec3::ZERO);
        let ring = match *solid {
            Solid::Triangle { vertices: [a, b, c], normal: front } => {
                if front == normal {
                    smallvec![a, b, c]
                } else {
                    smallvec![a, c, b]
                }
            }
            Solid::Cuboid(half) => {
                let (u, v) = (Vec3::new(normal.z, normal.x, normal.y), Vec3::new(normal.y, normal.z, normal.x).abs());
                let (center, u, v) = (normal * half, u * half, v * half);
                smallvec![center + u + v, center - u + v, center - u - v, center + u - v]
            }
            Solid::Frustum { bottom, top, half_height } => {
                let out = radial(direction);
                let side = [out * bottom - Vec3::Y * half_height, out * top + Vec3::Y * half_height];
                let side_normal = (out * (2.0 * half_height) + Vec3::Y * (bottom - top)).direction().unwrap_or(out);
                if side_normal.dot(direction) > normal.dot(direction) {
                    return Self { ring: Ring::from_slice(&side), normal: Vec3::ZERO };
                }
                // A tilted cap has a corner at its lowest point. A level one has corners that stay put.
                let out = if direction.with_y(0.0).length_squared() > 1e-6 { out } else { Vec3::X };
                let (u, center) = (out * if normal.y > 0.0 { top } else { bottom }, normal * half_height);
                CLOCK.iter().map(|&(cos, sin)| center + u * cos + normal.cross(u) * sin).collect()
            }
            Solid::Segment(ends) => Ring::from_slice(&ends),
            _ => smallvec![solid.support(direction)],
        };
        Self { ring, normal }
    }

    /// Cuts away what lies outside the prism of `face`, which looks along `axis`.
    #[inline]
    fn clip_to(&mut self, face: &Self, axis: Vec3) {
        for (start, end) in cyclic_pairs(&face.ring) {
            self.cut(start, (end - start).cross(axis));
        }
    }

    /// Cuts away what lies beyond a plane.
    #[inline]
    fn cut(&mut self, origin: Vec3, outward: Vec3) {
        let height = |point: Vec3| outward.dot(point - origin);
        if self.ring.iter().all(|&point| height(point) <= 0.0) {
            return;
        }
        let mut kept = Ring::new();
        for (index, (from, to)) in cyclic_pairs(&self.ring).enumerate() {
            let (before, after) = (height(from), height(to));
            if before <= 0.0 {
                kept.push(from);
            }
            let retraces = self.ring.len() == 2 && index == 1;
            if (before < 0.0 && after > 0.0 || before > 0.0 && after < 0.0) && !retraces {
                kept.push(from + (to - from) * (before / (before - after)));
            }
        }
        self.ring = kept;
    }
}

pub fn clip(a: &Solid, b: &Solid, pose: &Pose<Dim3>, normal: Vec3, patch: &mut Patch<Dim3>) {
    let mut of_a = Feature::facing(a, normal);
    let mut of_b = Feature::facing(b, pose.rotation.unrotate(-normal));
    of_b.ring.iter_mut().for_each(|point| *point = pose.transform_point(*point));
    of_b.normal = pose.rotation.rotate(of_b.normal);

    let (facing_a, facing_b) = (of_a.normal.dot(normal), -of_b.normal.dot(normal));
    // Seen nearly edge on, a face gives no reliable height.
    const GLANCING: f32 = 0.2;
    if facing_a > GLANCING && facing_a >= facing_b - 1e-3 {
        of_b.clip_to(&of_a, normal);
        patch.extend(of_b.ring.iter().map(|&point| (point, of_a.normal.dot(point - of_a.ring[0]) / facing_a)));
    } else if facing_b > GLANCING {
        of_a.clip_to(&of_b, -normal);
        patch.extend(of_a.ring.iter().map(|&point| {
            let gap = of_b.normal.dot(point - of_b.ring[0]) / facing_b;
            (point + normal * gap, gap)
        }));
    } else if let (&[a0, a1], &[b0, b1]) = (&of_a.ring[..], &of_b.ring[..]) {
        let (u, v) = ((a1 - a0).across(normal), (b1 - b0).across(normal));
        // Edges within 3° of parallel touch along their common stretch.
        if u.cross(v).length_squared() < 0.0025 * u.length_squared() * v.length_squared() {
            of_b.cut(a0, -u);
            of_b.cut(a1, u);
            let beneath = |point: Vec3| a0 + (a1 - a0) * ((point - a0).dot(u) / u.length_squared());
            patch.extend(of_b.ring.iter().map(|&point| (point, normal.dot(point - beneath(point)))));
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
    (distance > 1e-5 * to.length()).then(|| Separation { normal: (to - from) / distance, distance, point: to })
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
    if distance > limit || distance > -0.01 * b.extent && is_over(point) {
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
    let (u, v) = (a1 - a0, b1 - b0);
    let both = u.cross(v);
    let along = ((b0 - a0).cross(v).dot(both) * invert_or_zero(both.length_squared())).clamp(0.0, 1.0);
    let on_b = nearest_on_segment(b0, b1, a0 + u * along);
    let on_a = nearest_on_segment(a0, a1, on_b);
    (on_a, nearest_on_segment(b0, b1, on_a))
}
