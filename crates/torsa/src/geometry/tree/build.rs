//! Building a tree from the top down, by halving the longest side of the box around the centres.

use std::ops::Range;

use arrayvec::ArrayVec;

use super::{Node, Place, ROOT, SLOTS, Tree};
use crate::base::make_room;
use crate::math::{Aabb, Dimension, Linear};

/// Past this depth the centres are so unevenly spread that nodes are split by count, which bounds the recursion.
pub const MAX_UNEVEN_DEPTH: u8 = 16;

/// A leaf or a finished branch that waits for a parent.
#[derive(Clone, Copy)]
pub struct Orphan<D: Dimension> {
    pub bounds: Aabb<D>,
    /// A leaf's value or a branch's node index, as in [`Node::children`].
    pub child: u32,
    pub is_leaf: bool,
}

/// The centre of an orphan, and its index. The keys are partitioned in place of the orphans, since they are smaller.
pub type Key<D> = (<D as Dimension>::Vector, u32);

pub struct Builder<'a, D: Dimension, F> {
    pub tree: &'a mut Tree<D>,
    pub orphans: &'a [Orphan<D>],
    /// Free nodes, which are reused before any new node is added.
    pub vacant: &'a mut Vec<u32>,
    /// A callback that receives the value and the place of each leaf.
    pub note_leaf: F,
}

impl<D: Dimension> Tree<D> {
    /// Builds a tree whose leaves have the values 0, 1, 2 and so on.
    pub fn of(boxes: impl Iterator<Item = Aabb<D>>) -> Self {
        Self::of_leaves(boxes.zip(0..))
    }

    /// Builds a tree from the box and the value of each leaf.
    pub fn of_leaves(leaves: impl Iterator<Item = (Aabb<D>, u32)>) -> Self {
        let orphans: Vec<_> = leaves.map(|(bounds, child)| Orphan { bounds, child, is_leaf: true }).collect();
        let mut tree = Self::default();
        Builder { tree: &mut tree, orphans: &orphans, vacant: &mut Vec::new(), note_leaf: |_, _| {} }
            .build(&mut Vec::new());
        tree.nodes.shrink_to_fit();
        tree
    }
}

impl<D: Dimension, F: FnMut(u32, Place)> Builder<'_, D, F> {
    /// Rebuilds the root over all the orphans. `keys` is working memory.
    pub fn build(mut self, keys: &mut Vec<Key<D>>) {
        keys.clear();
        keys.extend(self.orphans.iter().enumerate().map(|(index, orphan)| (orphan.bounds.center(), index as u32)));
        self.tree.bounds = self.fill(ROOT, keys, 0);
    }

    /// Builds node `at` over the orphans of `keys`, and returns the node's box.
    fn fill(&mut self, at: usize, keys: &mut [Key<D>], depth: u8) -> Aabb<D> {
        let mut parts = ArrayVec::<Range<usize>, SLOTS>::new();
        parts.push(0..keys.len());
        while !parts.is_full()
            && let Some(largest) = parts.iter_mut().filter(|part| part.len() > SLOTS).max_by_key(|part| part.len())
        {
            let split = largest.start + halve::<D>(&mut keys[largest.clone()], depth < MAX_UNEVEN_DEPTH);
            let end = std::mem::replace(&mut largest.end, split);
            parts.push(split..end);
        }

        self.tree.nodes[at] = Node::empty();
        let (mut slot, mut spare) = (0, SLOTS - parts.len());
        for part in parts {
            // A part that fits the spare slots needs no node of its own.
            if let Some(left) = (spare + 1).checked_sub(part.len()) {
                for &(_, index) in &keys[part] {
                    self.adopt(at, slot, &self.orphans[index as usize]);
                    slot += 1;
                }
                spare = left;
                continue;
            }
            let child = self.allocate();
            let bounds = self.fill(child as usize, &mut keys[part], depth + 1);
            self.adopt(at, slot, &Orphan { bounds, child, is_leaf: false });
            slot += 1;
        }
        self.tree.nodes[at].boxes.union()
    }

    #[inline(always)]
    fn adopt(&mut self, at: usize, slot: usize, &Orphan { ref bounds, child, is_leaf }: &Orphan<D>) {
        let (node, place) = (&mut self.tree.nodes[at], (at * SLOTS + slot) as Place);
        node.boxes.set(slot, bounds);
        node.children[slot] = child;
        if is_leaf {
            node.leaves |= 1 << slot;
            (self.note_leaf)(child, place);
        } else {
            node.branches |= 1 << slot;
            self.tree.nodes[child as usize].parent = Some(place);
            self.tree.nodes[at].height = self.tree.nodes[at].height.max(self.tree.nodes[child as usize].height + 1);
        }
    }

    fn allocate(&mut self) -> u32 {
        self.vacant.pop().unwrap_or_else(|| {
            make_room(&mut self.tree.nodes, 1);
            self.tree.nodes.push(Node::empty());
            self.tree.nodes.len() as u32 - 1
        })
    }
}

/// Partitions the keys in two, and returns the size of the first part, which is never none or all of them.
#[inline]
fn halve<D: Dimension>(keys: &mut [Key<D>], by_place: bool) -> usize {
    let mut split = 0;
    if by_place {
        let centers = Aabb::<D>::around(keys.iter().map(|key| key.0));
        let axis = centers.half_size().greatest_axis();
        let middle = centers.center().at(axis);
        for next in 0..keys.len() {
            let is_below = keys[next].0.at(axis) < middle;
            keys.swap(split, next);
            split += usize::from(is_below);
        }
    }
    if split == 0 || split == keys.len() { keys.len() / 2 } else { split }
}
