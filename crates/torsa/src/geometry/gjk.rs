//! Distance and depth between any two convex solids.
//!
//! The distance is found by GJK (Gilbert, Johnson and Keerthi). For depth, the solids are lifted just clear of each
//! other along the best normal so far, and the distance between them there gives a better normal. Each round can only
//! reduce the depth, and with a warm start from the last step's normal and simplex one round is nearly always enough.
//!
//! That descent ends in the nearest local minimum. A new or deep overlap may have a better minimum elsewhere, so its
//! descent starts from the result of EPA, which searches all directions.

use arrayvec::ArrayVec;
use glam::{DVec3, Vec3};

use super::epa;
use crate::geometry::shape::{Convex, Core, Separation, Solid};
use crate::math::{Dim3, Linear, Pose, Rotation};

/// The clearance to which overlapping solids are lifted, as a fraction of the smaller solid's size.
const CLEARANCE_FRACTION: f32 = 0.02;
/// The depth of overlap past which EPA is run, in clearances.
const DEEP: f32 = 4.0;
/// The descent ends once the part of a lift across the new normal is shorter than this, in clearances.
const SETTLED: f32 = 0.01;
/// The tolerance of a distance, as a fraction of the smaller solid's size.
const TOLERANCE: f64 = 1e-6;
/// The relative tolerance of a distance that is past the limit. A larger value has such pairs tested again sooner.
const ROUGH_FRACTION: f64 = 0.2;
/// A tetrahedron counts as flat if the squared sine between a face and the remaining edge is below this.
const FLAT_TETRAHEDRON: f64 = 1e-20;
/// The most rounds of the descent, and the most GJK iterations for one distance.
const MAX_LIFTS: usize = 16;
const MAX_STEPS: usize = 48;

#[derive(Clone, Copy, Debug, Default)]
pub struct Hint {
    /// The last normal that was found, or zero before the first query.
    pub(super) normal: Vec3,
    vertices: [[u16; 2]; 3],
    count: u8,
}

/// A point of the Minkowski difference b - a.
#[derive(Clone, Copy)]
pub(super) struct Corner {
    pub difference: DVec3,
    on_b: Vec3,
    vertices: [u32; 2],
    weight: f64,
}

pub(super) type Simplex = ArrayVec<Corner, 4>;

pub(super) struct Problem<'a> {
    a: &'a Solid,
    b: &'a Solid,
    pose: &'a Pose<Dim3>,
    /// The length that tolerances are fractions of.
    pub size: f64,
}

pub fn separation(
    a: &Convex<Dim3>,
    b: &Convex<Dim3>,
    pose: &Pose<Dim3>,
    limit: f32,
    hint: &mut Hint,
) -> Separation<Dim3> {
    let size = (a.extent + a.radius).min(b.extent + b.radius);
    let size = if size > 0.0 { size } else { 0.1 * (a.extent + b.extent).max(1e-6) };
    let problem = Problem { a: &a.core, b: &b.core, pose, size: size.into() };
    let clearance = CLEARANCE_FRACTION * size;

    let is_cold = hint.normal == Vec3::ZERO;
    let first_guess = || a.core.face_towards(pose.position).or(pose.position.direction()).unwrap_or(Vec3::Y);
    let mut normal = if is_cold { first_guess() } else { hint.normal };
    let lowest = problem.lowest(normal);
    let mut found = Separation { normal, distance: lowest.height(normal), point: lowest.on_b };
    if found.distance > limit {
        hint.normal = normal;
        return found;
    }
    let mut simplex = problem.recall(hint).unwrap_or_else(|| Simplex::from_iter([lowest]));

    if is_cold || found.distance < -DEEP * clearance {
        if let Some(apart) = problem.distance(&mut simplex, Vec3::ZERO, limit) {
            *hint = remember(&simplex, apart.normal);
            return apart;
        }
        let (least, distance) = epa::least_overlap(&problem, &mut simplex, (normal, found.distance));
        normal = least;
        found = Separation { normal, distance, point: problem.lowest(normal).on_b };
    }
    for _ in 0..MAX_LIFTS {
        let lift = normal * (clearance - found.distance).max(0.0);
        let Some(lifted) = problem.distance(&mut simplex, lift, limit) else { break };
        normal = lifted.normal;
        found = Separation { distance: lifted.distance - lift.dot(normal), ..lifted };
        if found.distance > limit || lift.reject_from_unit(normal).length() < SETTLED * clearance {
            break;
        }
    }
    *hint = remember(&simplex, normal);
    found
}

fn remember(simplex: &Simplex, normal: Vec3) -> Hint {
    let mut hint = Hint { normal, count: simplex.len().min(3) as u8, ..Hint::default() };
    hint.vertices.iter_mut().zip(simplex).for_each(|(kept, corner)| *kept = corner.vertices.map(|index| index as u16));
    hint
}

impl Corner {
    #[inline]
    fn new(on_a: Vec3, on_b: Vec3, vertices: [u32; 2]) -> Self {
        Self { difference: on_b.as_dvec3() - on_a.as_dvec3(), on_b, vertices, weight: 1.0 }
    }

    #[inline]
    pub fn height(&self, normal: Vec3) -> f32 {
        self.difference.dot(normal.as_dvec3()) as f32
    }
}

impl Problem<'_> {
    /// The support point of the Minkowski difference that reaches least far along `direction`.
    #[inline]
    pub fn lowest(&self, direction: Vec3) -> Corner {
        let (on_a, index_a) = self.a.support_vertex(direction);
        let (on_b, index_b) = self.b.support_vertex(self.pose.rotation.unrotate(-direction));
        Corner::new(on_a, self.pose.transform_point(on_b), [index_a, index_b])
    }

    #[inline]
    fn recall(&self, hint: &Hint) -> Option<Simplex> {
        let mut simplex = Simplex::new();
        for vertices in hint.vertices[..hint.count.into()].iter().map(|pair| pair.map(u32::from)) {
            let on_b = self.pose.transform_point(self.b.vertex(vertices[1])?);
            simplex.push(Corner::new(self.a.vertex(vertices[0])?, on_b, vertices));
        }
        (!simplex.is_empty()).then_some(simplex)
    }

    /// The separation with `b` translated by `lift`, or `None` if the solids then overlap. The point is on `b` in its
    /// unlifted position. Once the unlifted distance is known to exceed `limit`, a close lower bound may be returned.
    fn distance(&self, simplex: &mut Simplex, lift: Vec3, limit: f32) -> Option<Separation<Dim3>> {
        let origin = -lift.as_dvec3();
        let mut nearest = reduce(simplex, origin)?;
        for _ in 0..MAX_STEPS {
            let length = nearest.length();
            if length < TOLERANCE * self.size {
                return None;
            }
            let unit = nearest / length;
            let next = self.lowest(unit.as_vec3());
            let gain = length - unit.dot(next.difference - origin);
            if next.difference.dot(unit) > f64::from(limit) && gain < ROUGH_FRACTION * length {
                return Some(Separation { normal: unit.as_vec3(), distance: (length - gain) as f32, point: next.on_b });
            }
            if gain <= TOLERANCE * self.size || simplex.iter().any(|corner| corner.difference == next.difference) {
                break;
            }
            simplex.push(next);
            let before = std::mem::replace(&mut nearest, reduce(simplex, origin)?);
            if nearest.length_squared() >= before.length_squared() {
                break;
            }
        }
        let point: DVec3 = simplex.iter().map(|corner| corner.on_b.as_dvec3() * corner.weight).sum();
        let normal = nearest.try_normalize()?.as_vec3();
        Some(Separation { normal, distance: nearest.length() as f32, point: point.as_vec3() })
    }
}

/// Reduces the simplex to its feature nearest to `origin`, and returns the vector from `origin` to the nearest point.
/// Returns `None` if the simplex contains `origin`.
#[inline]
fn reduce(simplex: &mut Simplex, origin: DVec3) -> Option<DVec3> {
    let at = |index: usize| simplex[index].difference - origin;
    let weights = match simplex.len() {
        1 => [1.0, 0.0, 0.0, 0.0],
        2 => {
            let fraction = fraction_along(at(0), at(1));
            [1.0 - fraction, fraction, 0.0, 0.0]
        }
        3 => {
            let [u, v, w] = triangle_weights([at(0), at(1), at(2)]);
            [u, v, w, 0.0]
        }
        _ => match tetrahedron_weights([at(0), at(1), at(2), at(3)]) {
            Some(weights) => weights,
            None => {
                simplex.pop();
                return None;
            }
        },
    };
    simplex.iter_mut().zip(weights).for_each(|(corner, weight)| corner.weight = weight);
    // This test keeps a corner whose weight is NaN, so that the simplex is never empty.
    simplex.retain(|corner| corner.weight != 0.0);
    simplex.truncate(3);
    Some(simplex.iter().map(|corner| (corner.difference - origin) * corner.weight).sum())
}

#[inline]
fn fraction_along(start: DVec3, end: DVec3) -> f64 {
    let edge = end - start;
    (-start.dot(edge) / edge.length_squared().max(f64::MIN_POSITIVE)).clamp(0.0, 1.0)
}

#[inline]
fn triangle_weights(corners: [DVec3; 3]) -> [f64; 3] {
    let [a, b, c] = corners;
    let normal = (b - a).cross(c - a);
    let areas = [b.cross(c - b).dot(normal), c.cross(a - c).dot(normal), a.cross(b - a).dot(normal)];
    if areas.iter().all(|&area| area > 0.0) {
        let total: f64 = areas.iter().sum();
        return areas.map(|area| area / total);
    }
    let mut least = f64::INFINITY;
    let mut weights = [1.0, 0.0, 0.0];
    for opposite in (0..3).filter(|&corner| areas[corner] <= 0.0) {
        let from = (opposite + 1) % 3;
        let to = (opposite + 2) % 3;
        let fraction = fraction_along(corners[from], corners[to]);
        let distance = (corners[from] + (corners[to] - corners[from]) * fraction).length_squared();
        if distance < least {
            least = distance;
            weights[opposite] = 0.0;
            weights[from] = 1.0 - fraction;
            weights[to] = fraction;
        }
    }
    weights
}

/// The barycentric weights of the point nearest to the origin, or `None` if the origin is inside. The last corner is
/// the newest, so only the faces that include it are tried.
fn tetrahedron_weights(corners: [DVec3; 4]) -> Option<[f64; 4]> {
    let apex = corners[3];
    let mut best = None;
    for opposite in 0..3 {
        let i = (opposite + 1) % 3;
        let j = (opposite + 2) % 3;
        let normal = (corners[i] - apex).cross(corners[j] - apex);
        let inward = normal.dot(corners[opposite] - apex);
        let is_flat =
            inward * inward <= FLAT_TETRAHEDRON * normal.length_squared() * (corners[opposite] - apex).length_squared();
        if !is_flat && -normal.dot(apex) * inward > 0.0 {
            continue;
        }
        let [u, v, w] = triangle_weights([corners[i], corners[j], apex]);
        let distance = (corners[i] * u + corners[j] * v + apex * w).length_squared();
        if best.is_none_or(|(least, _)| distance < least) {
            let mut weights = [0.0, 0.0, 0.0, w];
            weights[i] = u;
            weights[j] = v;
            best = Some((distance, weights));
        }
    }
    best.map(|(_, weights)| weights)
}
