//! A surface of segments in the plane, or of triangles in space. Both sides are solid.

use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};

use super::parts::{Neighbours, Surface};
use super::{Interior, Kind, Shape, ShapeData};
use crate::base::{Checked, InputError};
use crate::geometry::tree::Tree;
use crate::math::{Aabb, Dimension, Linear, check};

/// A triangle that is thinner than this share of its length has no normal, and is dropped.
const SLIVER_SHARE: f32 = 1e-6;

#[derive(Debug)]
pub struct Mesh<D: Dimension> {
    vertices: Vec<D::Vector>,
    /// A segment repeats its last vertex.
    facets: Vec<[u32; 3]>,
    /// For each facet that was dropped, how many were kept before it.
    dropped: Vec<u32>,
    /// The vertices that share an edge with vertex v are `neighbours[starts[v]..starts[v + 1]]`.
    neighbours: Vec<u32>,
    starts: Vec<u32>,
    pub(super) tree: Tree<D>,
    /// Once it has been on a dynamic body.
    pub(super) interior: OnceLock<Checked<Arc<Interior<D>>>>,
}

impl<D: Dimension> PartialEq for Mesh<D> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
            || (&self.vertices, &self.facets, &self.dropped) == (&other.vertices, &other.facets, &other.dropped)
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
                && (D::AXES == 2 || D::cross(b - a, c - a).length() > SLIVER_SHARE * longest)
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
        Ok(Self::linked(vertices, facets, dropped))
    }

    fn linked(vertices: Vec<D::Vector>, facets: Vec<[u32; 3]>, dropped: Vec<u32>) -> Self {
        let edges = facets.iter().flat_map(|&[a, b, c]| [(a, b), (b, a), (b, c), (c, b), (c, a), (a, c)]);
        let mut edges: Vec<_> = edges.filter(|(from, to)| from != to).collect();
        edges.sort_unstable();
        edges.dedup();
        let starts = (0..=vertices.len() as u32).map(|v| edges.partition_point(|edge| edge.0 < v) as u32).collect();
        let tree = Tree::of(facets.iter().map(|facet| Aabb::around(facet.map(|index| vertices[index as usize]))));
        Self {
            vertices,
            facets,
            dropped,
            neighbours: edges.into_iter().map(|edge| edge.1).collect(),
            starts,
            tree,
            interior: OnceLock::new(),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.facets.len()
    }

    pub(crate) fn corners(&self, index: u32) -> [D::Vector; 3] {
        self.facet(index).map(|id| self.vertex(id))
    }

    /// Where a facet stood among those that the mesh was made from.
    pub(super) fn given_place(&self, index: u32) -> u32 {
        index + self.dropped.partition_point(|&kept_before| kept_before <= index) as u32
    }

    /// A facet with no area stands for each that was dropped, so that the rest keep their places.
    pub(super) fn data(&self) -> ShapeData<D> {
        let mut indices = vec![vec![0; D::AXES]; self.facets.len() + self.dropped.len()];
        for (facet, index) in self.facets.iter().zip(0..) {
            indices[self.given_place(index) as usize].copy_from_slice(&facet[..D::AXES]);
        }
        ShapeData::Mesh { vertices: self.vertices.clone(), indices }
    }

    pub(super) fn scaled(&self, scale: D::Vector) -> Self {
        let vertices = self.vertices.iter().map(|&vertex| vertex * scale).collect();
        Self::linked(vertices, self.facets.clone(), self.dropped.clone())
    }
}

/// The distinct vertices, and the new number of each old one. Those that only rounding sets apart become one.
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
    #[inline]
    fn facet(&self, index: u32) -> [u32; 3] {
        self.facets[index as usize]
    }

    #[inline]
    fn vertex(&self, index: u32) -> D::Vector {
        self.vertices[index as usize]
    }

    fn neighbours(&self, vertex: u32) -> Neighbours {
        let start = self.starts[vertex as usize];
        let end = self.starts[vertex as usize + 1];
        Neighbours::from_slice(&self.neighbours[start as usize..end as usize])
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
    /// On a dynamic body they must form closed loops, and are filled.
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
    /// On a dynamic body it must be closed, with at most 50,000 triangles, and is filled.
    pub fn triangle_mesh(vertices: &[glam::Vec3], indices: &[[u32; 3]]) -> Result<Self, InputError> {
        Self::mesh(vertices, indices.as_flattened())
    }
}
