//! Which vertices of a mesh share an edge.

use std::collections::BTreeMap;

use super::Core;
use crate::math::{Dimension, Linear, greatest};

/// A vertex with more neighbours than this is a hub, as in the middle of a fan.
const HUB_NEIGHBOURS: usize = 64;

#[derive(Debug)]
pub struct Adjacency {
    /// The neighbours of vertex v are `neighbours[starts[v]..starts[v + 1]]`, in order.
    neighbours: Vec<u32>,
    starts: Vec<u32>,
    /// For each hub, the neighbours whose edges point most nearly along each of a fixed set of directions.
    hubs: BTreeMap<u32, Vec<u32>>,
}

impl Adjacency {
    pub fn new<D: Dimension>(vertices: &[D::Vector], facets: &[[u32; 3]]) -> Self {
        let edges = facets.iter().flat_map(|&[a, b, c]| [(a, b), (b, a), (b, c), (c, b), (c, a), (a, c)]);
        let mut edges: Vec<_> = edges.filter(|(from, to)| from != to).collect();
        edges.sort_unstable();
        edges.dedup();
        let starts = (0..=vertices.len() as u32).map(|v| edges.partition_point(|edge| edge.0 < v) as u32).collect();
        let outermost = |spokes: &[(u32, u32)]| {
            let way = |&(from, to): &(u32, u32)| vertices[to as usize] - vertices[from as usize];
            let ways: Vec<_> = spokes.iter().map(|spoke| way(spoke).direction().unwrap_or_default()).collect();
            let furthest = |direction| spokes[greatest(ways.iter().map(|way| way.dot(direction))).0].1;
            let mut ends: Vec<_> = D::Core::directions().map(furthest).collect();
            ends.sort_unstable();
            ends.dedup();
            (spokes[0].0, ends)
        };
        let hubs = edges.chunk_by(|a, b| a.0 == b.0).filter(|it| it.len() > HUB_NEIGHBOURS).map(outermost).collect();
        Self { neighbours: edges.into_iter().map(|edge| edge.1).collect(), starts, hubs }
    }

    fn around(&self, vertex: u32) -> &[u32] {
        &self.neighbours[self.starts[vertex as usize] as usize..self.starts[vertex as usize + 1] as usize]
    }

    /// A vertex's neighbours. For a hub, a bounded number of the outermost neighbours stand for the rest.
    pub fn outermost_around(&self, vertex: u32) -> &[u32] {
        let all = self.around(vertex);
        if all.len() > HUB_NEIGHBOURS { &self.hubs[&vertex] } else { all }
    }

    /// The vertices that are neighbours of both `ends`.
    pub fn common_to(&self, ends: [u32; 2]) -> impl Iterator<Item = u32> {
        let [a, b] = ends.map(|end| self.around(end));
        let (few, many) = if a.len() <= b.len() { (a, b) } else { (b, a) };
        few.iter().copied().filter(move |id| many.binary_search(id).is_ok())
    }
}
