//! A surface of segments in the plane, or of triangles in space. Both sides are solid.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::parts::{Neighbours, Surface};
use super::{Kind, Shape, ShapeData};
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
    /// The vertices that share an edge with vertex v are `neighbours[starts[v]..starts[v + 1]]`.
    neighbours: Vec<u32>,
    starts: Vec<u32>,
    pub(super) tree: Tree<D>,
}

impl<D: Dimension> PartialEq for Mesh<D> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || (&self.vertices, &self.facets) == (&other.vertices, &other.facets)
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
        let facets = indices.chunks_exact(D::AXES).map(|ids| [0, 1, D::AXES - 1].map(|i| numbers[ids[i] as usize]));
        let facets: Vec<_> = facets.filter(|facet| is_sound(facet)).collect();
        if facets.is_empty() {
            return Err(InputError::new("mesh", "has no surface", "give it a facet whose vertices are apart"));
        }
        Ok(Self::linked(vertices, facets))
    }

    fn linked(vertices: Vec<D::Vector>, facets: Vec<[u32; 3]>) -> Self {
        let edges = facets.iter().flat_map(|&[a, b, c]| [(a, b), (b, a), (b, c), (c, b), (c, a), (a, c)]);
        let mut edges: Vec<_> = edges.filter(|(from, to)| from != to).collect();
        edges.sort_unstable();
        edges.dedup();
        let starts = (0..=vertices.len() as u32).map(|v| edges.partition_point(|edge| edge.0 < v) as u32).collect();
        let tree = Tree::of(facets.iter().map(|facet| Aabb::around(facet.map(|index| vertices[index as usize]))));
        Self { vertices, facets, neighbours: edges.into_iter().map(|edge| edge.1).collect(), starts, tree }
    }

    pub(super) fn data(&self) -> ShapeData<D> {
        ShapeData::Mesh {
            vertices: self.vertices.clone(),
            indices: self.facets.iter().map(|facet| facet[..D::AXES].to_vec()).collect(),
        }
    }

    pub(super) fn scaled(&self, scale: D::Vector) -> Self {
        Self::linked(self.vertices.iter().map(|&vertex| vertex * scale).collect(), self.facets.clone())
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
    pub fn triangle_mesh(vertices: &[glam::Vec3], indices: &[[u32; 3]]) -> Result<Self, InputError> {
        Self::mesh(vertices, indices.as_flattened())
    }
}
