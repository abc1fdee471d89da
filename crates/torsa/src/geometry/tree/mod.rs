//! A tree of bounding boxes. A node holds the boxes of up to eight children, which a search tests at once.

mod boxes;
mod build;
mod dynamic;
mod ray_slabs;
mod self_overlap;

use boxes::{EightBoxes, Probe, SLOTS, Slots, least_slot, number_at, slots_at_most};
pub use dynamic::DynamicTree;
pub use ray_slabs::RaySlabs;
pub use self_overlap::Movers;

use crate::math::{Aabb, Dimension};

/// The address of a slot: its node's index times [`SLOTS`], plus its index within the node.
type Place = u32;

const ROOT: usize = 0;

#[derive(Clone, Copy)]
struct Node<D: Dimension> {
    /// The children's boxes. A vacant slot has an empty box.
    boxes: EightBoxes<D>,
    /// The value of a leaf, or the index of a branch's node.
    children: [u32; SLOTS],
    /// A bit for each slot that holds a leaf. `branches` has a bit for each slot that holds a branch.
    leaves: u8,
    branches: u8,
    /// A bit for each slot whose box has changed, or may no longer enclose what is under it.
    unfit: u8,
    /// Whether the node is to be dissolved when the tree is next rebuilt.
    is_stale: bool,
    /// The greatest number of levels of nodes under this one.
    height: u8,
    /// The node's slot in its parent, or `None` for the root.
    parent: Option<Place>,
}

impl<D: Dimension> Node<D> {
    #[inline(always)]
    fn empty() -> Self {
        let (boxes, children) = (EightBoxes::empty(), [0; SLOTS]);
        Self { boxes, children, leaves: 0, branches: 0, unfit: 0, is_stale: false, height: 0, parent: None }
    }

    /// A bit for each slot that has a child.
    #[inline(always)]
    fn used(&self) -> u32 {
        (self.leaves | self.branches).into()
    }

    #[inline(always)]
    fn is_leaf(&self, slot: usize) -> bool {
        self.leaves >> slot & 1 == 1
    }
}

#[inline(always)]
fn node_and_slot(place: Place) -> (usize, usize) {
    (place as usize / SLOTS, place as usize % SLOTS)
}

#[derive(Clone)]
pub struct Tree<D: Dimension> {
    nodes: Vec<Node<D>>,
    bounds: Aabb<D>,
}

impl<D: Dimension> std::fmt::Debug for Tree<D> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Tree").field("bounds", &self.bounds).finish_non_exhaustive()
    }
}

impl<D: Dimension> Default for Tree<D> {
    fn default() -> Self {
        Self { nodes: vec![Node::empty()], bounds: Aabb::empty() }
    }
}

impl<D: Dimension> Tree<D> {
    pub fn bounds(&self) -> Aabb<D> {
        self.bounds
    }

    /// Visits the value of every leaf that overlaps `bounds`.
    #[inline]
    pub fn overlapping(&self, bounds: &Aabb<D>, mut visit: impl FnMut(u32)) {
        self.search_under(ROOT, &bounds.into(), &mut |node, leaves| {
            Slots(leaves).for_each(|at| visit(node.children[at]))
        });
    }

    /// Visits the value of every leaf that overlaps `bounds` but not `known`.
    #[inline]
    pub fn newly_overlapping(&self, bounds: &Aabb<D>, known: &Aabb<D>, mut visit: impl FnMut(u32)) {
        self.search_under(ROOT, &bounds.into(), &mut |node, leaves| {
            Slots(leaves & !node.boxes.overlapping(&known.into())).for_each(|slot| visit(node.children[slot]));
        });
    }

    /// Visits each node that has leaves which overlap `probe`, with a bit for each such leaf.
    fn search_under(&self, mut at: usize, probe: &Probe, visit: &mut impl FnMut(&Node<D>, u32)) {
        loop {
            let node = &self.nodes[at];
            let overlaps = node.boxes.overlapping(probe);
            if overlaps & u32::from(node.leaves) != 0 {
                visit(node, overlaps & u32::from(node.leaves));
            }
            let mut branches = Slots(overlaps & u32::from(node.branches));
            let Some(first) = branches.next() else { return };
            branches.for_each(|slot| self.search_under(node.children[slot] as usize, probe, visit));
            at = node.children[first] as usize;
        }
    }

    /// Passes the value of each leaf that overlaps `bounds` to `is_found`, until that accepts one. Returns whether it
    /// did. The digits of `route` choose the first child at each level, so successive routes begin in distant parts of
    /// the tree.
    pub fn any_overlapping(&self, bounds: &Aabb<D>, route: u32, is_found: &mut impl FnMut(u32) -> bool) -> bool {
        self.any_under(ROOT, &bounds.into(), route, is_found)
    }

    fn any_under(&self, at: usize, probe: &Probe, route: u32, is_found: &mut impl FnMut(u32) -> bool) -> bool {
        let node = &self.nodes[at];
        let overlaps = Slots(node.boxes.overlapping(probe) & node.used());
        let count = overlaps.0.count_ones().max(1);
        let first = (route % count) as usize;
        overlaps.skip(first).chain(overlaps.take(first)).any(|slot| match node.is_leaf(slot) {
            true => is_found(node.children[slot]),
            false => self.any_under(node.children[slot] as usize, probe, route / count, is_found),
        })
    }

    /// A lower bound on the distance from a point to the nearest leaf, which is at least half the true distance.
    pub fn clearance(&self, point: D::Vector) -> f32 {
        self.clearance_under(ROOT, point, f32::MAX).sqrt()
    }

    /// Finds the squared clearance under one node. A branch that is further away than it is wide counts as a leaf.
    fn clearance_under(&self, at: usize, point: D::Vector, mut least: f32) -> f32 {
        let node = &self.nodes[at];
        let [distances, diagonals] = node.boxes.distances_and_diagonals(point);
        let opened = u32::from(node.branches) & !slots_at_most(diagonals, distances);
        let mut left = node.used() & slots_at_most(distances, [glam::Vec4::splat(least); 2]);
        while let Some(slot) = least_slot(&distances, Slots(left), least) {
            if opened >> slot & 1 == 0 {
                return number_at(&distances, slot);
            }
            least = self.clearance_under(node.children[slot] as usize, point, least);
            left &= !(1 << slot);
        }
        least
    }
}

#[cfg(all(test, feature = "2d"))]
mod tests;
