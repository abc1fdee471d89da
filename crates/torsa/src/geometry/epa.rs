//! The direction of least overlap, by the expanding polytope algorithm (van den Bergen).
//!
//! The depth of an overlap is the distance from the origin to the surface of the Minkowski difference b - a. A polytope
//! inside that set bounds the depth from below by its nearest face, and each support plane of the set bounds the depth
//! from above. The nearest face is pushed outward until the two bounds meet.

use arrayvec::ArrayVec;
use glam::{DVec3, Vec3};

use super::gjk::{Corner, Problem, Simplex};

/// The most vertices of the polytope. Only round solids that are nearly concentric need so many, and for those many
/// directions are nearly the best.
const MAX_CORNERS: usize = 128;
const MAX_FACES: usize = 2 * MAX_CORNERS;
/// The bounds have met once they differ by less than this fraction of the smaller solid's size.
const TOLERANCE: f64 = 1e-5;
/// A vertex lies in a face's plane, to within rounding, if it is nearer than this fraction of its distance from the
/// origin.
const COPLANAR: f64 = 1e-12;

#[derive(Clone, Copy)]
struct Face {
    /// The indices of the face's vertices, anticlockwise about `inward`.
    corners: [u8; 3],
    inward: DVec3,
    /// The height of the face's plane above the origin, along `inward`. It is negative while the origin is inside.
    height: f64,
}

struct Polytope {
    corners: ArrayVec<Corner, MAX_CORNERS>,
    faces: ArrayVec<Face, MAX_FACES>,
}

/// The normal of least penetration of two overlapping solids, and their separation along it, which is negative.
///
/// `guess` is a candidate normal and separation, and wins a tie. `simplex` holds points of the Minkowski difference
/// near the origin, and is left holding the nearest face.
#[inline(never)]
pub fn least_overlap(problem: &Problem, simplex: &mut Simplex, guess: (Vec3, f32)) -> (Vec3, f32) {
    let tolerance = TOLERANCE * problem.size;
    if let Some(normal) = grow_to_triangle(problem, simplex, tolerance) {
        return (normal, problem.lowest(normal).height(normal));
    }
    // The polytope starts as the two sides of that triangle, and need not contain the origin yet.
    let mut polytope = Polytope { corners: ArrayVec::new(), faces: ArrayVec::new() };
    polytope.corners.extend(simplex.iter().copied());
    if polytope.add_face([0, 1, 2]).and(polytope.add_face([0, 2, 1])).is_none() {
        return guess;
    }

    let mut normal = guess.0;
    let mut distance = f64::from(guess.1);
    let nearest = loop {
        let face = polytope.nearest_face();
        if face.height <= distance + tolerance {
            break face;
        }
        let lowest = problem.lowest(face.inward.as_vec3());
        let height = lowest.difference.dot(face.inward);
        if height > distance {
            normal = face.inward.as_vec3();
            distance = height;
        }
        if face.height <= distance + tolerance || polytope.expand(lowest).is_none() {
            break face;
        }
    };
    *simplex = nearest.corners.iter().map(|&index| polytope.corners[usize::from(index)]).collect();
    (normal, distance as f32)
}

/// Adds vertices to the simplex until it has three. If the Minkowski difference proves to be flat, returns its normal.
fn grow_to_triangle(problem: &Problem, simplex: &mut Simplex, tolerance: f64) -> Option<Vec3> {
    while simplex.len() < 3 {
        let first = simplex[0].difference;
        let edge = simplex.get(1).and_then(|second| (second.difference - first).try_normalize());
        let across = edge.map_or(Vec3::Y, |edge| edge.any_orthonormal_vector().as_vec3());
        let offset = |corner: &Corner| (corner.difference - first).dot(across.as_dvec3()).abs();
        let [low, high] = [problem.lowest(across), problem.lowest(-across)];
        let farther = if offset(&low) >= offset(&high) { low } else { high };
        if offset(&farther) <= tolerance {
            return Some(across);
        }
        simplex.push(farther);
    }
    None
}

impl Polytope {
    #[inline]
    fn nearest_face(&self) -> Face {
        *self
            .faces
            .iter()
            .fold(&self.faces[0], |nearest, face| if face.height > nearest.height { face } else { nearest })
    }

    /// Returns `None` if the face has no area, or the polytope has no room for it.
    #[inline]
    fn add_face(&mut self, corners: [u8; 3]) -> Option<()> {
        let [a, b, c] = corners.map(|index| self.corners[usize::from(index)].difference);
        let inward = (b - a).cross(c - a).try_normalize()?;
        self.faces.try_push(Face { corners, inward, height: inward.dot(a) }).ok()
    }

    /// Replaces the faces that are visible from `corner` by a fan from `corner` to their horizon. Returns `None` if the
    /// polytope can grow no further.
    #[inline]
    fn expand(&mut self, corner: Corner) -> Option<()> {
        let apex = self.corners.len() as u8;
        self.corners.try_push(corner).ok()?;
        let rounding = COPLANAR * corner.difference.abs().element_sum();
        let mut horizon = ArrayVec::<[u8; 2], { 3 * MAX_FACES }>::new();
        for index in (0..self.faces.len()).rev() {
            let Face { corners: [a, b, c], inward, height } = self.faces[index];
            if inward.dot(corner.difference) >= height - rounding {
                continue;
            }
            self.faces.swap_remove(index);
            // An edge between two visible faces comes up twice, once in each direction, and is not on the horizon.
            for [start, end] in [[a, b], [b, c], [c, a]] {
                match horizon.iter().position(|&edge| edge == [end, start]) {
                    Some(twin) => _ = horizon.swap_remove(twin),
                    None => horizon.push([start, end]),
                }
            }
        }
        horizon.iter().try_for_each(|&[start, end]| self.add_face([start, end, apex]))?;
        (!horizon.is_empty()).then_some(())
    }
}
