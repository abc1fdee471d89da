//! Finding the leaves of one tree that have come to overlap.
//!
//! The paths from the root to two leaves diverge at one node. So the children of each node above a moved leaf are
//! compared with each other. In open space that ends at once, whereas a query for each leaf would descend from the
//! root.

use super::{DynamicTree, EightBoxes, Node, Slots, Tree, node_and_slot};
use crate::math::{Aabb, Dimension};

/// The leaves that have moved since the last search, and the nodes above them.
#[derive(Default)]
pub struct Movers<D: Dimension> {
    /// For each node of the tree, one more than its index in `nodes`, or zero if it is not listed there.
    marks: Vec<u32>,
    pub nodes: Vec<u32>,
    pasts: Vec<Past<D>>,
}

/// The state of a node at the last search.
struct Past<D: Dimension> {
    /// For each leaf, a box whose overlaps are known.
    known: EightBoxes<D>,
    /// A bit for each slot that has a moved leaf, or has one under it.
    moved: u32,
}

/// A node, now and at the last search.
#[derive(Clone, Copy)]
struct View<'a, D: Dimension> {
    node: &'a Node<D>,
    known: &'a EightBoxes<D>,
    moved: u32,
}

impl<D: Dimension> View<'_, D> {
    /// A bit for each of this node's children that may have a new overlap with child `slot` of `other`, which may be
    /// the same node.
    #[inline(always)]
    fn meeting(&self, other: &Self, slot: usize) -> u32 {
        let may_be_new = self.moved | (other.moved >> slot & 1).wrapping_neg();
        let overlaps =
            self.node.boxes.overlapping(&(&other.node.boxes.get(slot)).into()) & self.node.used() & may_be_new;
        if !other.node.is_leaf(slot) {
            return overlaps;
        }
        overlaps & !(self.known.overlapping(&(&other.known.get(slot)).into()) & u32::from(self.node.leaves))
    }
}

impl<D: Dimension> Movers<D> {
    /// Records the moved leaves of a tree that has been rebuilt, each with its previous box. A leaf may come several
    /// times.
    pub fn list(&mut self, tree: &DynamicTree<D>, leaves: impl Iterator<Item = (u32, Aabb<D>)>) {
        self.nodes.drain(..).for_each(|node| self.marks[node as usize] = 0);
        self.pasts.clear();
        self.marks.resize(tree.nodes.len(), 0);
        for (value, before) in leaves {
            let mut next = Some(tree.place_of(value));
            while let Some((at, slot)) = next.take().map(node_and_slot) {
                if self.marks[at] == 0 {
                    self.nodes.push(at as u32);
                    self.pasts.push(Past { known: tree.nodes[at].boxes, moved: 0 });
                    self.marks[at] = self.nodes.len() as u32;
                    next = tree.nodes[at].parent;
                }
                let Past { known, moved } = &mut self.pasts[self.marks[at] as usize - 1];
                known.set(slot, &if *moved >> slot & 1 == 0 { before } else { known.get(slot).intersection(&before) });
                *moved |= 1 << slot;
            }
        }
    }

    /// Visits the values of at least the pairs of leaves that overlap now and did not before, and whose paths diverge
    /// at one of `nodes`. `found` is working memory.
    ///
    /// Returns the work done: the number of boxes compared with a node, plus the number of pairs found. If the work
    /// exceeds `limit`, nothing is visited.
    pub fn self_overlap(
        &self,
        tree: &Tree<D>,
        nodes: &[u32],
        found: &mut Vec<[u32; 2]>,
        limit: usize,
        visit: impl FnMut([u32; 2]),
    ) -> usize {
        found.clear();
        let mut search = Search { tree, movers: self, found, comparisons: 0, limit };
        nodes.iter().for_each(|&node| search.within(search.view(node)));
        let work = search.work();
        if work <= limit {
            found.iter().copied().for_each(visit);
        }
        work
    }
}

struct Search<'a, D: Dimension> {
    tree: &'a Tree<D>,
    movers: &'a Movers<D>,
    found: &'a mut Vec<[u32; 2]>,
    comparisons: usize,
    limit: usize,
}

impl<'a, D: Dimension> Search<'a, D> {
    #[inline(always)]
    fn work(&self) -> usize {
        self.comparisons + self.found.len()
    }

    #[inline(always)]
    fn view(&self, at: u32) -> View<'a, D> {
        let node = &self.tree.nodes[at as usize];
        match self.movers.pasts.get((self.movers.marks[at as usize] as usize).wrapping_sub(1)) {
            Some(Past { known, moved }) => View { node, known, moved: *moved },
            None => View { node, known: &node.boxes, moved: 0 },
        }
    }

    /// Compares each moved child with the children after it, and with the children that have not moved.
    #[inline]
    fn within(&mut self, view: View<'a, D>) {
        for slot in Slots(view.moved) {
            self.compare(&view, slot, &view, !view.moved | !1 << slot);
        }
    }

    /// Compares one child of `a` with those of `b` that have a bit in `among`.
    #[inline(always)]
    fn compare(&mut self, a: &View<'a, D>, slot: usize, b: &View<'a, D>, among: u32) {
        self.comparisons += 1;
        for other in Slots(b.meeting(a, slot) & among) {
            if a.node.is_leaf(slot) & b.node.is_leaf(other) {
                self.found.push([a.node.children[slot], b.node.children[other]]);
            } else if b.node.is_leaf(other) {
                self.open(b, other, a, slot);
            } else {
                self.open(a, slot, b, other);
            }
        }
    }

    /// Descends into a child of `a` and a branch of `b`, which overlap.
    fn open(&mut self, a: &View<'a, D>, slot: usize, b: &View<'a, D>, branch: usize) {
        if self.work() > self.limit {
            return;
        }
        let under_b = self.view(b.node.children[branch]);
        if a.node.is_leaf(slot) {
            return self.compare(a, slot, &under_b, u32::MAX);
        }
        let under_a = self.view(a.node.children[slot]);
        for slot in Slots(under_a.meeting(b, branch)) {
            self.compare(&under_a, slot, &under_b, u32::MAX);
        }
    }
}
