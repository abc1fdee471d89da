//! Minimum degree ordering, which keeps a factor sparse by always eliminating the node with the fewest neighbours
//! (Tinney and Walker 1967).

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

const NOT_ELIMINATED: u32 = u32::MAX;

/// The sparsity pattern of a factor: its blocks to the right of the diagonal. Nodes are numbered in their order of
/// elimination.
#[derive(Clone, Default, PartialEq)]
pub struct Pattern {
    /// The index in `columns` at which each node's blocks end.
    ends: Vec<u32>,
    /// The later node of each block, in rising order for each node.
    columns: Vec<u32>,
    /// An estimate of the graph's diameter: the most edges on the shortest path between any two nodes.
    diameter: u32,
}

impl Pattern {
    #[inline(always)]
    pub fn nodes(&self) -> usize {
        self.ends.len()
    }

    /// Copies `other` into the existing allocations, which the derived `clone_from` would not reuse.
    pub fn copy_from(&mut self, other: &Self) {
        self.ends.clone_from(&other.ends);
        self.columns.clone_from(&other.columns);
        self.diameter = other.diameter;
    }

    pub fn diameter(&self) -> u32 {
        self.diameter
    }

    pub fn blocks(&self) -> usize {
        self.columns.len()
    }

    #[inline(always)]
    pub fn blocks_of(&self, node: usize) -> Range<usize> {
        node.checked_sub(1).map_or(0, |before| self.ends[before] as usize)..self.ends[node] as usize
    }

    #[inline(always)]
    pub fn column(&self, block: usize) -> usize {
        self.columns[block] as usize
    }

    /// A hash of the pattern, which is the same on every platform.
    pub fn digest(&self) -> u64 {
        self.ends.iter().chain(&self.columns).fold(0, |sum, &it| sum.wrapping_mul(31).wrapping_add(it.into()))
    }

    /// The block that couples two nodes, if there is one.
    #[inline]
    pub fn block_between(&self, [a, b]: [u32; 2]) -> Option<u32> {
        if a.max(b) as usize >= self.nodes() {
            return None;
        }
        let blocks = self.blocks_of(a.min(b) as usize);
        let place = self.columns[blocks.clone()].binary_search(&a.max(b)).ok()?;
        Some((blocks.start + place) as u32)
    }
}

/// Working memory, and the last order that was found.
#[derive(Default)]
pub struct MinimumDegree {
    /// The neighbours of each node. The lists may still hold nodes that have been eliminated.
    neighbours: Vec<Vec<u32>>,
    degrees: Vec<u32>,
    /// A queue of (degree, turn, node). An entry whose degree is out of date is skipped. Nodes of equal degree go in
    /// turn, so a chain is eliminated from both ends, and a processor can work on two nodes at once.
    queue: BinaryHeap<Reverse<(u32, u32, u32)>>,
    /// For each node, the last node that was found to be its neighbour.
    marks: Vec<u32>,
    ranks: Vec<u32>,
    /// The nodes that a search has reached, each with its distance.
    reached: Vec<(u32, u32)>,
}

impl MinimumDegree {
    /// The position of each node in the last order of elimination.
    pub fn ranks(&self) -> &[u32] {
        &self.ranks
    }

    /// Finds the pattern of a graph's factor. Gives up, and returns `false`, if factoring would take more than `budget`
    /// products of blocks.
    pub fn order(
        &mut self,
        nodes: usize,
        edges: impl Iterator<Item = [u32; 2]>,
        mut budget: usize,
        pattern: &mut Pattern,
    ) -> bool {
        self.connect(nodes, edges);
        let (end, _) = self.farthest_from(0);
        pattern.diameter = self.farthest_from(end).1;
        pattern.ends.clear();
        pattern.columns.clear();
        while let Some(Reverse((degree, _, node))) = self.queue.pop() {
            if self.ranks[node as usize] != NOT_ELIMINATED || self.degrees[node as usize] != degree {
                continue;
            }
            let Some(left) = budget.checked_sub((degree as usize + 1) * degree as usize / 2) else { return false };
            budget = left;
            self.ranks[node as usize] = pattern.nodes() as u32;
            let first = pattern.columns.len();
            let remaining =
                self.neighbours[node as usize].iter().filter(|&&it| self.ranks[it as usize] == NOT_ELIMINATED);
            pattern.columns.extend(remaining);
            pattern.ends.push(pattern.columns.len() as u32);
            self.join(&pattern.columns[first..], pattern.nodes() as u32);
        }
        pattern.columns.iter_mut().for_each(|column| *column = self.ranks[*column as usize]);
        for node in 0..nodes {
            let blocks = pattern.blocks_of(node);
            pattern.columns[blocks].sort_unstable();
        }
        true
    }

    fn connect(&mut self, nodes: usize, edges: impl Iterator<Item = [u32; 2]>) {
        self.neighbours.resize_with(nodes.max(self.neighbours.len()), Vec::new);
        self.neighbours[..nodes].iter_mut().for_each(Vec::clear);
        for [a, b] in edges.filter(|[a, b]| a != b) {
            self.neighbours[a as usize].push(b);
            self.neighbours[b as usize].push(a);
        }
        self.degrees.clear();
        for list in &mut self.neighbours[..nodes] {
            list.sort_unstable();
            list.dedup();
            self.degrees.push(list.len() as u32);
        }
        self.queue.clear();
        self.queue.extend(self.degrees.iter().zip(0..).map(|(&degree, node)| Reverse((degree, 0, node))));
        for list in [&mut self.marks, &mut self.ranks] {
            list.clear();
            list.resize(nodes, NOT_ELIMINATED);
        }
    }

    /// The node that a breadth-first search reaches last, and its distance.
    fn farthest_from(&mut self, start: u32) -> (u32, u32) {
        let Self { neighbours, marks, reached, .. } = self;
        reached.clear();
        if let Some(mark) = marks.get_mut(start as usize) {
            *mark = start;
            reached.push((start, 0));
        }
        let mut next = 0;
        while let Some(&(node, distance)) = reached.get(next) {
            let is_new = |other: &&u32| std::mem::replace(&mut marks[**other as usize], node) == NOT_ELIMINATED;
            reached.extend(neighbours[node as usize].iter().filter(is_new).map(|&other| (other, distance + 1)));
            next += 1;
        }
        marks.fill(NOT_ELIMINATED);
        reached.last().copied().unwrap_or_default()
    }

    /// Connects the neighbours of an eliminated node to each other.
    fn join(&mut self, clique: &[u32], turn: u32) {
        for &node in clique {
            let list = &mut self.neighbours[node as usize];
            // Eliminating a leaf adds no edge, so a hub's long list is not searched for each of its leaves.
            self.degrees[node as usize] = if clique.len() == 1 {
                self.degrees[node as usize] - 1
            } else {
                list.retain(|&other| self.ranks[other as usize] == NOT_ELIMINATED);
                list.iter().for_each(|&other| self.marks[other as usize] = node);
                list.extend(clique.iter().filter(|&&other| other != node && self.marks[other as usize] != node));
                list.len() as u32
            };
            self.queue.push(Reverse((self.degrees[node as usize], turn, node)));
        }
    }
}
