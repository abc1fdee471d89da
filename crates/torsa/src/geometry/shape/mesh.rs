//! A surface of segments in the plane, or of triangles in space. Both sides are solid.

use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};

use super::adjacency::Adjacency;
use super::parts::{Neighbours, Surface};
use super::scaled_copies::ScaledCopies;
use super::{Interior, Kind, Shape, ShapeData};
use crate::base::{Checked, InputError};
use crate::geometry::ray::Ray;
use crate::geometry::tree::{RaySlabs, Tree};
use crate::math::{Aabb, Dimension, Linear, check};

/// A triangle that is thinner than this fraction of its length has no normal, and is dropped.
const SLIVER_FRACTION: f32 = 1e-6;

#[derive(Debug)]
pub struct Mesh<D: Dimension> {
    shared: Arc<UnscaledMesh<D>>,
    /// The scale, which multiplies each vertex as the vertex is read.
    scale: D::Vector,
    inverse_scale: D::Vector,
    /// The interior, which is built when the mesh is first put on a dynamic body.
    pub(super) interior: OnceLock<Checked<Arc<Interior<D>>>>,
}

/// What a mesh shares with its scaled copies.
#[derive(Debug)]
struct UnscaledMesh<D: Dimension> {
    vertices: Vec<D::Vector>,
    /// The vertex indices of each facet. A segment repeats its last vertex.
    facets: Vec<[u32; 3]>,
    /// For each facet that was dropped, how many were kept before it.
    dropped: Vec<u32>,
    adjacency: Adjacency,
    tree: Tree<D>,
    /// The mean diagonal of a facet's box.
    facet_length: f32,
    /// The scaled copies in use. Colliders with the same scale share one copy, and so share its interior too.
    copies: ScaledCopies<Mesh<D>>,
}

impl<D: Dimension> PartialEq for Mesh<D> {
    fn eq(&self, other: &Self) -> bool {
        let [a, b] = [&self.shared, &other.shared];
        Arc::ptr_eq(a, b) && self.scale == other.scale
            || self.vertices().eq(other.vertices()) && (&a.facets, &a.dropped) == (&b.facets, &b.dropped)
    }
}

impl<D: Dimension> Mesh<D> {
    /// Welds vertices that coincide, and drops facets that are repeated or have no area.
    pub fn new(vertices: &[D::Vector], indices: &[u32]) -> Checked<Self> {
        vertices.iter().try_for_each(|&vertex| check::finite("mesh vertex", vertex))?;
        if let Some(index) = indices.iter().find(|&&index| index as usize >= vertices.len()) {
            let problem = format!("is {index}, but there are {} vertices", vertices.len());
            return Err(InputError::new("mesh index", problem, "count the vertices from zero"));
        }
        let (vertices, numbers) = weld::<D>(vertices);
        let mut seen = HashSet::default();
        let mut is_sound = |facet: &[u32; 3]| {
            let [a, b, c] = facet.map(|index| vertices[index as usize]);
            let longest = (b - a).length_squared().max((c - a).length_squared());
            let mut key = *facet;
            key[..D::AXES].sort_unstable();
            key[2] = key[D::AXES - 1];
            longest > 0.0
                && (D::AXES == 2 || D::cross(b - a, c - a).length() > SLIVER_FRACTION * longest)
                && seen.insert(key)
        };
        let (mut facets, mut dropped) = (Vec::new(), Vec::new());
        for ids in indices.chunks_exact(D::AXES) {
            let facet = [0, 1, D::AXES - 1].map(|i| numbers[ids[i] as usize]);
            if is_sound(&facet) { facets.push(facet) } else { dropped.push(facets.len() as u32) }
        }
        dropped.retain(|&kept_before| (kept_before as usize) < facets.len());
        if facets.is_empty() {
            return Err(InputError::new("mesh", "has no surface", "give it a facet whose vertices are apart"));
        }
        let adjacency = Adjacency::new::<D>(&vertices, &facets);
        let boxes = facets.iter().map(|facet| Aabb::<D>::around(facet.map(|index| vertices[index as usize])));
        let facet_length = boxes.clone().map(|it| (it.max - it.min).length()).sum::<f32>() / facets.len() as f32;
        let tree = Tree::of(boxes);
        let shared =
            UnscaledMesh { vertices, facets, dropped, adjacency, tree, facet_length, copies: ScaledCopies::default() };
        Ok(Self::at_scale(Arc::new(shared), D::Vector::splat(1.0)))
    }

    fn at_scale(shared: Arc<UnscaledMesh<D>>, scale: D::Vector) -> Self {
        Self { shared, scale, inverse_scale: scale.map_each(f32::recip), interior: OnceLock::new() }
    }

    fn vertices(&self) -> impl Iterator<Item = D::Vector> {
        self.shared.vertices.iter().map(|&vertex| vertex * self.scale)
    }

    /// The approximate length of a facet.
    pub(super) fn facet_length(&self) -> f32 {
        self.shared.facet_length * self.scale.map_each(f32::abs).greatest()
    }

    pub(super) fn bounds(&self) -> Aabb<D> {
        self.shared.tree.bounds().scaled(self.scale)
    }

    /// A lower bound on the distance from a point to the nearest facet.
    pub(super) fn clearance(&self, point: D::Vector) -> f32 {
        self.shared.tree.clearance(point * self.inverse_scale) * self.scale.map_each(f32::abs).least()
    }

    /// Visits at least the facets that overlap `bounds`.
    #[inline]
    pub(super) fn overlapping(&self, bounds: &Aabb<D>, visit: impl FnMut(u32)) {
        self.shared.tree.overlapping(&self.unscaled(bounds), visit);
    }

    /// See [`Tree::any_overlapping`].
    pub(super) fn any_overlapping(&self, bounds: &Aabb<D>, route: u32, is_found: &mut impl FnMut(u32) -> bool) -> bool {
        self.shared.tree.any_overlapping(&self.unscaled(bounds), route, is_found)
    }

    /// Visits at least the facets that a ray meets within `limit`, which `visit` may lower.
    #[inline]
    pub(super) fn along(&self, ray: &Ray<D>, limit: &mut f32, visit: impl FnMut(u32, &mut f32)) {
        // The direction is not renormalised, so distances along the ray keep their values.
        let [origin, direction] = [ray.origin, ray.direction].map(|vector| vector * self.inverse_scale);
        self.shared.tree.along(&RaySlabs::new(origin, direction, D::Vector::ZERO), limit, visit);
    }

    /// Converts a box to the unscaled coordinates of the tree.
    #[inline(always)]
    fn unscaled(&self, bounds: &Aabb<D>) -> Aabb<D> {
        bounds.scaled(self.inverse_scale)
    }

    pub(super) fn len(&self) -> usize {
        self.shared.facets.len()
    }

    /// The index that a facet had in the input that the mesh was made from.
    pub(super) fn input_index(&self, index: u32) -> u32 {
        index + self.shared.dropped.partition_point(|&kept_before| kept_before <= index) as u32
    }

    /// The mesh as plain data. A degenerate facet stands for each dropped one, so that the rest keep their indices.
    pub(super) fn data(&self) -> ShapeData<D> {
        let mut indices = vec![vec![0; D::AXES]; self.shared.facets.len() + self.shared.dropped.len()];
        for (facet, index) in self.shared.facets.iter().zip(0..) {
            indices[self.input_index(index) as usize].copy_from_slice(&facet[..D::AXES]);
        }
        ShapeData::Mesh { vertices: self.vertices().collect(), indices }
    }

    pub(super) fn scaled(&self, scale: D::Vector) -> Checked<Arc<Self>> {
        let scale = self.scale * scale;
        self.shared.copies.get_or_make(scale, || Ok(Self::at_scale(self.shared.clone(), scale)))
    }
}

/// The distinct vertices, and the new index of each old one. Vertices that differ only by rounding are merged.
fn weld<D: Dimension>(vertices: &[D::Vector]) -> (Vec<D::Vector>, Vec<u32>) {
    let largest = vertices.iter().map(|vertex| vertex.map_each(f32::abs).greatest()).fold(1e-30, f32::max);
    let tolerance = 4.0 * f32::EPSILON * largest;
    let cell = |v: D::Vector| [0, 1, D::AXES - 1].map(|i| (v.at(i) / (4.0 * tolerance)).round() as i32);
    let (mut distinct, mut cells) = (Vec::<D::Vector>::new(), HashMap::<[i32; 3], u32>::default());
    let number = |&vertex: &D::Vector| {
        let corner = |bits: usize| D::Vector::from_fn(|i| if bits >> i & 1 == 0 { -tolerance } else { tolerance });
        let mut nearby = (0..1 << D::AXES).filter_map(|bits| cells.get(&cell(vertex + corner(bits))).copied());
        nearby.find(|&twin| (distinct[twin as usize] - vertex).length() <= 2.0 * tolerance).unwrap_or_else(|| {
            cells.insert(cell(vertex), distinct.len() as u32);
            distinct.push(vertex);
            distinct.len() as u32 - 1
        })
    };
    let numbers = vertices.iter().map(number).collect();
    (distinct, numbers)
}

impl<D: Dimension> Surface<D> for Mesh<D> {
    #[inline(always)]
    fn facet(&self, index: u32) -> [u32; 3] {
        self.shared.facets[index as usize]
    }

    #[inline(always)]
    fn vertex(&self, index: u32) -> D::Vector {
        self.shared.vertices[index as usize] * self.scale
    }

    fn neighbours(&self, vertex: u32) -> Neighbours {
        Neighbours::from_slice(self.shared.adjacency.outermost_around(vertex))
    }

    fn common_neighbours(&self, ends: [u32; 2]) -> Neighbours {
        self.shared.adjacency.common_to(ends).collect()
    }
}

impl<D: Dimension> Shape<D> {
    pub(super) fn mesh(vertices: &[D::Vector], indices: &[u32]) -> Checked<Self> {
        Ok(Self(Kind::Mesh(Arc::new(D::routines().mesh(vertices, indices)?))))
    }
}

#[cfg(feature = "2d")]
impl Shape<crate::Dim2> {
    /// Segments between pairs of vertices, solid from both sides. Where they join, nothing snags.
    ///
    /// On a dynamic body the segments must form closed loops, and are filled.
    pub fn segments(vertices: &[glam::Vec2], indices: &[[u32; 2]]) -> Result<Self, InputError> {
        Self::mesh(vertices, indices.as_flattened())
    }

    /// Segments from each point to the next.
    pub fn polyline(points: &[glam::Vec2]) -> Result<Self, InputError> {
        Self::segments(points, &(1..points.len() as u32).map(|end| [end - 1, end]).collect::<Vec<_>>())
    }

    /// A polyline through evenly spaced heights, which spans `width` along x and is centred on the origin.
    pub fn height_field(heights: &[f32], width: f32) -> Result<Self, InputError> {
        check::positive("width", width)?;
        check::require(heights.len() >= 2, "number of heights", heights.len(), "give at least two")?;
        let x = |index: usize| width * (index as f32 / (heights.len() - 1) as f32 - 0.5);
        Self::polyline(&heights.iter().enumerate().map(|(i, &y)| glam::Vec2::new(x(i), y)).collect::<Vec<_>>())
    }
}

#[cfg(feature = "3d")]
impl Shape<crate::Dim3> {
    /// Triangles, solid from both sides. Vertices need not be shared: where triangles join, nothing snags.
    ///
    /// On a dynamic body the mesh must be closed, with at most 50,000 triangles, and is filled.
    pub fn triangle_mesh(vertices: &[glam::Vec3], indices: &[[u32; 3]]) -> Result<Self, InputError> {
        Self::mesh(vertices, indices.as_flattened())
    }
}
