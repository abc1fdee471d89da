//! A convex polyhedron whose coplanar triangles are merged into faces.

use foldhash::HashMap;
use glam::{DMat3, DVec2, DVec3, Mat3, Vec3, Vec4};

use crate::base::{Checked, InputError, prefetch};
use crate::geometry::MassProperties;
use crate::geometry::outline::outline;
use crate::geometry::quickhull::{Triangle, Triangulation, area_vector, edges, triangulate};
use crate::math::fours::{Four, four_of, greatest_of_fours, highest_of_fours, span_of_fours};
use crate::math::{Aabb, Dim3, Linear};

#[derive(Debug, PartialEq)]
pub struct Hull {
    pub vertices: Vectors,
    pub normals: Vectors,
    /// The vertices of every face, anticlockwise, one face after another.
    rings: Box<[Vec3]>,
    ring_starts: Box<[u32]>,
    /// The exact surface. Merged faces may overlap a little, so they would not add up to the volume.
    triangles: Box<[[Vec3; 3]]>,
}

/// A list of vectors in groups of four, each with a register for x, y and z.
#[derive(Debug, PartialEq)]
pub struct Vectors {
    fours: Box<[[Four; 3]]>,
    len: usize,
}

impl Vectors {
    fn new(vectors: &[Vec3]) -> Self {
        let four = |first: usize| [0, 1, 2].map(|i| four_of(vectors, first, |vector| vector[i]));
        Self { fours: (0..vectors.len()).step_by(4).map(four).collect(), len: vectors.len() }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn at(&self, index: usize) -> Vec3 {
        Vec3::from_fn(|i| self.fours[index / 4][i][index % 4])
    }

    #[inline(always)]
    pub fn farthest(&self, direction: Vec3) -> usize {
        greatest_of_fours(self.fours.iter().map(|four| heights(four, direction))).0
    }

    #[inline(always)]
    pub fn reach(&self, direction: Vec3) -> f32 {
        highest_of_fours(self.fours.iter().map(|four| heights(four, direction)))
    }

    #[inline(always)]
    pub fn prefetch(&self) {
        self.fours.iter().take(4).for_each(|four| prefetch(four, 1));
    }

    /// The range of the vectors along each of three axes.
    #[inline]
    pub fn span(&self, axes: [Vec3; 3]) -> Aabb<Dim3> {
        let [min, max] = span_of_fours(self.fours.iter().map(|four| axes.map(|axis| heights(four, axis))));
        Aabb { min: min.into(), max: max.into() }
    }
}

#[inline(always)]
fn heights(&[x, y, z]: &[Four; 3], up: Vec3) -> Vec4 {
    Vec4::from_array(x) * up.x + Vec4::from_array(y) * up.y + Vec4::from_array(z) * up.z
}

/// Coplanar triangles, given by the indices of their corners among the points.
struct Face {
    normal: DVec3,
    points: Vec<usize>,
}

impl Face {
    /// The face's corners, anticlockwise. A sliver has fewer than three.
    fn ring(&self, points: &[Vec3], tolerance: f64) -> Vec<usize> {
        let (u, v) = self.normal.any_orthonormal_pair();
        let origin = points[self.points[0]].as_dvec3();
        let offsets = self.points.iter().map(|&index| points[index].as_dvec3() - origin);
        let projected: Vec<DVec2> = offsets.map(|offset| DVec2::new(offset.dot(u), offset.dot(v))).collect();
        outline(&projected, tolerance).into_iter().map(|place| self.points[place]).collect()
    }
}

/// Grows faces from the largest triangles, over neighbours that lie within `tolerance` of their planes.
fn merge_coplanar(points: &[Vec3], triangles: &[Triangle], tolerance: f64) -> Vec<Face> {
    let numbered = triangles.iter().enumerate();
    let owners: HashMap<_, _> =
        numbered.flat_map(|(index, &corners)| edges(corners).map(|edge| (edge, index))).collect();
    let areas: Vec<DVec3> = triangles.iter().map(|&triangle| area_vector(points, triangle)).collect();
    let mut seeds: Vec<usize> = (0..triangles.len()).collect();
    seeds.sort_by(|&a, &b| areas[b].length_squared().total_cmp(&areas[a].length_squared()));

    let mut is_merged = vec![false; triangles.len()];
    let mut faces = Vec::new();
    for seed in seeds {
        let Some(normal) = areas[seed].try_normalize().filter(|_| !is_merged[seed]) else { continue };
        let origin = points[triangles[seed][0]].as_dvec3();
        let lies_in_plane = |&index: &usize| normal.dot(points[index].as_dvec3() - origin).abs() <= tolerance;
        let mut face = Face { normal, points: Vec::new() };
        let mut open = vec![seed];
        is_merged[seed] = true;
        while let Some(triangle) = open.pop() {
            face.points.extend(triangles[triangle]);
            for [start, end] in edges(triangles[triangle]) {
                let neighbour = owners[&[end, start]];
                if !is_merged[neighbour] && triangles[neighbour].iter().all(lies_in_plane) {
                    is_merged[neighbour] = true;
                    open.push(neighbour);
                }
            }
        }
        face.points.sort_unstable();
        face.points.dedup();
        faces.push(face);
    }
    faces
}

impl Hull {
    pub fn new(points: &[Vec3]) -> Checked<Self> {
        let flat = || InputError::new("hull", "has no volume", "give at least four points that are not in one plane");
        // Nothing may depend on the order of the points, or a shape that is saved and loaded would round differently.
        let mut sorted = points.to_vec();
        sorted.sort_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)).then(a.z.total_cmp(&b.z)));
        let points = &sorted[..];
        let Triangulation { triangles, tolerance } = triangulate(points).ok_or_else(flat)?;
        let mut normals = Vec::new();
        let mut corners = Vec::new();
        let mut ring_starts = vec![0];
        for face in merge_coplanar(points, &triangles, tolerance) {
            let ring = face.ring(points, tolerance);
            if ring.len() >= 3 {
                normals.push(face.normal.as_vec3());
                corners.extend(ring);
                ring_starts.push(corners.len() as u32);
            }
        }
        let rings = corners.iter().map(|&index| points[index]).collect();
        corners.sort_unstable();
        corners.dedup();
        let vertices: Vec<Vec3> = corners.iter().map(|&index| points[index]).collect();
        let hull = Self {
            vertices: Vectors::new(&vertices),
            normals: Vectors::new(&normals),
            rings,
            ring_starts: ring_starts.into(),
            triangles: triangles.iter().map(|triangle| triangle.map(|index| points[index])).collect(),
        };
        // The volume of a tiny hull is too small for an `f32`.
        if normals.len() >= 4 && hull.mass().mass > 0.0 { Ok(hull) } else { Err(flat()) }
    }

    /// Prefetches the data that a contact with a small hull reads.
    #[inline(always)]
    pub fn prefetch(&self) {
        self.vertices.prefetch();
        self.normals.prefetch();
        self.ring_starts.first().into_iter().for_each(|start| prefetch(start, 1));
        self.rings.chunks(5).take(6).for_each(|corners| prefetch(corners.as_ptr(), 1));
    }

    #[inline]
    pub fn ring(&self, face: usize) -> &[Vec3] {
        &self.rings[self.ring_starts[face] as usize..self.ring_starts[face + 1] as usize]
    }

    pub fn triangles(&self) -> impl Iterator<Item = [Vec3; 3]> {
        self.triangles.iter().copied()
    }

    /// Sums the tetrahedra between a vertex and each triangle.
    pub fn mass(&self) -> MassProperties<Dim3> {
        let apex = self.vertices.at(0).as_dvec3();
        let square = |v: DVec3| DMat3::from_cols(v * v.x, v * v.y, v * v.z);
        let mut volume = 0.0;
        let mut moment = DVec3::ZERO;
        let mut covariance = DMat3::ZERO;
        for triangle in self.triangles() {
            let [a, b, c] = triangle.map(|vertex| vertex.as_dvec3() - apex);
            let part = a.dot(b.cross(c)) / 6.0;
            volume += part;
            moment += (a + b + c) * (part / 4.0);
            covariance += (square(a) + square(b) + square(c) + square(a + b + c)) * (part / 20.0);
        }
        let center = moment / volume.max(f64::MIN_POSITIVE);
        covariance -= square(center) * volume;
        let trace = covariance.x_axis.x + covariance.y_axis.y + covariance.z_axis.z;
        let inertia: Mat3 = (DMat3::IDENTITY * trace - covariance).as_mat3();
        MassProperties { mass: volume as f32, center: (apex + center).as_vec3(), inertia }
    }
}
