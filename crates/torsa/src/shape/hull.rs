//! A convex polyhedron whose coplanar triangles are merged into faces.

use glam::{DMat3, DVec3, Mat3, Vec3, Vec3A, Vec4};
use quickhull::ConvexTriangleMesh;

use super::convex::cyclic_pairs;
use crate::error::{Checked, InputError};
use crate::mass::MassProperties;
use crate::math::fours::{Four, four_of, greatest_of_fours, span_of_fours};
use crate::math::{Aabb, Dim3, Linear};
use crate::wide::prefetch;

#[derive(Debug, PartialEq)]
pub struct Hull {
    pub vertices: Vectors,
    pub normals: Vectors,
    /// The vertices of every face, anticlockwise, one face after another.
    rings: Box<[Vec3]>,
    ring_starts: Box<[u32]>,
}

/// In fours of x, y and z.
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
    pub fn prefetch(&self) {
        self.fours.iter().take(4).for_each(|four| prefetch(four, 1));
    }

    /// How far they reach along three axes.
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

impl Hull {
    pub fn new(points: &[Vec3]) -> Checked<Self> {
        let flat = || InputError::new("hull", "has no volume", "give at least four points that are not in one plane");
        let bounds = Aabb::<Dim3>::around(points.iter().copied());
        let (center, size) = (bounds.center(), bounds.half_size());
        if size.least() <= 1e-6 * size.greatest() {
            return Err(flat());
        }
        // A hull's triangles survive stretching, and a cloud that fills a cube is the easiest to wrap.
        let cloud: Vec<Vec3A> = points.iter().map(|&point| ((point - center) / size).into()).collect();
        let mesh = ConvexTriangleMesh::try_from_points(&cloud, None).map_err(|_| flat())?;
        let vertices: Vec<Vec3> = mesh.vertices().iter().map(|&vertex| Vec3::from(vertex) * size + center).collect();
        let hull = Self::merged(vertices, mesh.indices(), 1e-5 * size.length());
        if hull.normals.len() < 4 || hull.mass().mass <= 1e-5 * size.element_product() {
            return Err(flat());
        }
        Ok(hull)
    }

    /// Grows faces from the largest triangles, over neighbours that lie within `tolerance` of their planes.
    fn merged(vertices: Vec<Vec3>, triangles: &[[u32; 3]], tolerance: f32) -> Self {
        let corner = |index: u32| vertices[index as usize];
        let area = |&[a, b, c]: &[u32; 3]| {
            let [a, b, c] = [a, b, c].map(|index| corner(index).as_dvec3());
            (b - a).cross(c - a)
        };
        let mut owners: Vec<((u32, u32), usize)> = Vec::new();
        for (index, triangle) in triangles.iter().enumerate() {
            owners.extend(cyclic_pairs(triangle).map(|edge| (edge, index)));
        }
        owners.sort_unstable();
        let owner = |edge| owners.binary_search_by_key(&edge, |entry| entry.0).ok().map(|at| owners[at].1);

        let mut order: Vec<usize> = (0..triangles.len()).collect();
        order.sort_by(|&a, &b| area(&triangles[b]).length_squared().total_cmp(&area(&triangles[a]).length_squared()));
        let mut faces = vec![None; triangles.len()];
        let (mut normals, mut rings, mut ring_starts) = (Vec::new(), Vec::new(), vec![0]);
        for seed in order {
            let Some(normal) = area(&triangles[seed]).try_normalize().filter(|_| faces[seed].is_none()) else {
                continue;
            };
            let (normal, origin) = (normal.as_vec3(), corner(triangles[seed][0]));
            let lies_in_plane = |&vertex: &u32| normal.dot(corner(vertex) - origin).abs() <= tolerance;
            let (mut open, mut border) = (vec![seed], Vec::new());
            faces[seed] = Some(seed);
            while let Some(triangle) = open.pop() {
                for (start, end) in cyclic_pairs(&triangles[triangle]) {
                    match owner((end, start)) {
                        Some(next) if faces[next] == Some(seed) => {}
                        Some(next) if faces[next].is_none() && triangles[next].iter().all(lies_in_plane) => {
                            faces[next] = Some(seed);
                            open.push(next);
                        }
                        _ => border.push((start, end)),
                    }
                }
            }
            let follow = |&(_, end): &(u32, u32)| border.iter().find(|edge| edge.0 == end).copied();
            let ring = std::iter::successors(border.first().copied(), follow).take(border.len());
            rings.extend(ring.map(|edge| corner(edge.0)));
            if !border.is_empty() {
                ring_starts.push(rings.len() as u32);
                normals.push(normal);
            }
        }
        let (vertices, normals) = (Vectors::new(&vertices), Vectors::new(&normals));
        Self { vertices, normals, rings: rings.into(), ring_starts: ring_starts.into() }
    }

    #[inline]
    pub fn ring(&self, face: usize) -> &[Vec3] {
        &self.rings[self.ring_starts[face] as usize..self.ring_starts[face + 1] as usize]
    }

    pub fn triangles(&self) -> impl Iterator<Item = [Vec3; 3]> {
        let rings = (0..self.normals.len()).map(|face| self.ring(face));
        rings.flat_map(|ring| ring[1..].windows(2).map(|edge| [ring[0], edge[0], edge[1]]))
    }

    /// Sums the tetrahedra between a vertex and each triangle.
    pub fn mass(&self) -> MassProperties<Dim3> {
        let apex = self.vertices.at(0).as_dvec3();
        let square = |v: DVec3| DMat3::from_cols(v * v.x, v * v.y, v * v.z);
        let (mut volume, mut moment, mut covariance) = (0.0, DVec3::ZERO, DMat3::ZERO);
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
