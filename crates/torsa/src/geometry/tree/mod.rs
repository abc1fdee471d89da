//! A tree of bounding boxes.
//!
//! Every change only marks a path from the root as stale. [`Tree::rebuild`] then builds the stale part anew, over
//! the changed leaves and the untouched subtrees, so its cost follows the change and not the size of the tree.
//! While leaves only creep, most rebuilds just fit the boxes on their paths, and leave the rest for a later one.

mod four_boxes;
mod ray_slabs;
mod self_overlap;

pub use four_boxes::{FourBoxes, Trail};
pub use ray_slabs::RaySlabs;
pub use self_overlap::Movers;

use crate::base::tuning::TREE_REFITS;
use crate::base::{make_room, prefetch};
use crate::math::{Aabb, Dimension, Linear};

const NONE: u32 = u32::MAX;
/// In place of a first child, marks a leaf, whose second child is its value.
const LEAF: u32 = u32::MAX - 1;
/// The nodes that a search can have waiting.
const ROOM: usize = 64;

#[derive(Clone, Copy, Debug)]
struct Node<D: Dimension> {
    bounds: Aabb<D>,
    children: [u32; 2],
}

#[derive(Clone, Copy, Debug)]
struct Link {
    parent: u32,
    /// A stale branch is to be dissolved, and a stale leaf dropped.
    stale: bool,
    /// Its box may not hold its children's.
    unfit: bool,
}

/// Names a leaf.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Leaf(u32);

#[derive(Clone, Debug)]
pub struct Tree<D: Dimension> {
    nodes: Vec<Node<D>>,
    links: Vec<Link>,
    root: u32,
    vacant: Vec<u32>,
    /// Subtrees that wait for a parent, with their centres.
    loose: Vec<(D::Vector, u32)>,
    /// How many more times fitting will do in place of building.
    refits_left: u32,
}

impl<D: Dimension> Default for Tree<D> {
    fn default() -> Self {
        Self { nodes: Vec::new(), links: Vec::new(), root: NONE, vacant: Vec::new(), loose: Vec::new(), refits_left: 0 }
    }
}

impl<D: Dimension> Tree<D> {
    /// A finished tree whose values count up from zero.
    pub fn of(boxes: impl Iterator<Item = Aabb<D>>) -> Self {
        let mut tree = Self::default();
        boxes.zip(0..).for_each(|(bounds, value)| _ = tree.insert(bounds, value));
        tree.rebuild();
        tree.release_memory();
        tree
    }

    pub fn release_memory(&mut self) {
        self.loose.shrink_to_fit();
    }

    pub fn bounds(&self) -> Aabb<D> {
        self.nodes.get(self.root as usize).map_or(Aabb::empty(), |root| root.bounds)
    }

    /// Searches find the leaf after the next rebuild.
    pub fn insert(&mut self, bounds: Aabb<D>, value: u32) -> Leaf {
        // Opening the way to the nearest leaves lets the newcomer settle among them.
        let mut at = self.root;
        while let Some(&Node { children: [left, right], .. }) = self.nodes.get(at as usize)
            && left != LEAF
        {
            self.links[at as usize].stale = true;
            let distance = |child: u32| (self.nodes[child as usize].bounds.center() - bounds.center()).length_squared();
            at = if distance(left) <= distance(right) { left } else { right };
        }
        let leaf = self.allocate(Node { bounds, children: [LEAF, value] });
        self.loose.push((D::Vector::ZERO, leaf));
        self.refits_left = 0;
        Leaf(leaf)
    }

    pub fn remove(&mut self, Leaf(leaf): Leaf) {
        self.nodes[leaf as usize].bounds = Aabb::empty();
        self.mark_stale(leaf);
        self.refits_left = 0;
    }

    pub fn relocate(&mut self, Leaf(leaf): Leaf, bounds: Aabb<D>) {
        if !std::mem::replace(&mut self.nodes[leaf as usize].bounds, bounds).overlaps(&bounds) {
            self.refits_left = 0;
        }
        self.mark_stale(self.links[leaf as usize].parent);
    }

    pub fn rebuild(&mut self) {
        if self.loose.is_empty() && self.links.get(self.root as usize).is_none_or(|root| !root.unfit) {
            return;
        }
        if self.refits_left > 0 {
            self.refits_left -= 1;
            self.refit(self.root);
            return;
        }
        self.refits_left = TREE_REFITS;
        let mut loose = std::mem::take(&mut self.loose);
        if self.root != NONE {
            loose.push((D::Vector::ZERO, self.root));
        }
        let mut next = 0;
        while let Some(&(_, index)) = loose.get(next) {
            let Node { bounds, children: [left, right] } = self.nodes[index as usize];
            if !self.links[index as usize].stale {
                loose[next].0 = bounds.center();
                next += 1;
                continue;
            }
            self.vacant.push(index);
            if left == LEAF {
                loose.swap_remove(next);
            } else {
                loose[next].1 = left;
                loose.push((D::Vector::ZERO, right));
            }
        }
        make_room(&mut self.nodes, loose.len().saturating_sub(1 + self.vacant.len()));
        self.root = if loose.is_empty() { NONE } else { self.join(&mut loose, 0) };
        if let Some(root) = self.links.get_mut(self.root as usize) {
            root.parent = NONE;
        }
        loose.clear();
        self.loose = loose;
    }

    /// Visits the value of every leaf that overlaps `bounds`.
    #[inline]
    pub fn overlapping(&self, bounds: &Aabb<D>, mut visit: impl FnMut(u32)) {
        if self.root != NONE {
            self.search_under(
                self.root,
                &|own| own.overlaps(bounds),
                &mut |leaf| visit(leaf.children[1]),
                &mut [NONE; ROOM],
            );
        }
    }

    /// Whether a box overlaps cannot be predicted. So this goes breadth first, and only counts what it keeps.
    fn search_under(
        &self,
        top: u32,
        is_wanted: &impl Fn(&Aabb<D>) -> bool,
        visit: &mut impl FnMut(&Node<D>),
        queue: &mut [u32; ROOM],
    ) {
        queue[0] = top;
        let (mut head, mut tail) = (0, 1);
        let (mut found, mut count) = ([0; ROOM], 0);
        while head < tail {
            let at = queue[head % ROOM];
            head += 1;
            if tail - head + 2 > ROOM {
                self.search_under(at, is_wanted, visit, &mut [NONE; ROOM]);
                continue;
            }
            let Node { bounds: own, children: [left, right] } = &self.nodes[at as usize];
            let overlaps = is_wanted(own);
            let is_leaf = *left == LEAF;
            queue[tail % ROOM] = *left;
            queue[(tail + 1) % ROOM] = *right;
            found[count % ROOM] = at;
            [left, right].into_iter().for_each(|&child| prefetch(self.nodes.as_ptr().wrapping_add(child as usize), 1));
            tail += 2 * usize::from(overlaps & !is_leaf);
            count += usize::from(overlaps & is_leaf);
            if count == ROOM {
                found.iter().for_each(|&leaf| visit(&self.nodes[leaf as usize]));
                count = 0;
            }
        }
        found[..count].iter().for_each(|&leaf| visit(&self.nodes[leaf as usize]));
    }

    /// Offers the value of each leaf that overlaps `bounds`, until `is_found` accepts one. Returns whether it did. The bits of
    /// `route` say which child comes first at each level, so successive numbers begin in parts of the tree that are far apart.
    pub fn any_overlapping(&self, bounds: &Aabb<D>, route: u32, is_found: &mut impl FnMut(u32) -> bool) -> bool {
        self.root != NONE && self.any_under(self.root, bounds, route, is_found)
    }

    fn any_under(&self, at: u32, wanted: &Aabb<D>, route: u32, is_found: &mut impl FnMut(u32) -> bool) -> bool {
        let Node { bounds, children } = self.nodes[at as usize];
        bounds.overlaps(wanted)
            && match children {
                [LEAF, value] => is_found(value),
                _ => [route & 1, !route & 1]
                    .into_iter()
                    .any(|side| self.any_under(children[side as usize], wanted, route >> 1, is_found)),
            }
    }

    /// At most the distance from a point to the nearest leaf, and at least half of it.
    pub fn clearance(&self, point: D::Vector) -> f32 {
        if self.root == NONE { f32::MAX } else { self.clearance_under(self.root, 0.0, point, f32::MAX).sqrt() }
    }

    /// The distances are squared.
    fn clearance_under(&self, at: u32, distance: f32, point: D::Vector, least: f32) -> f32 {
        let Node { bounds, children } = self.nodes[at as usize];
        if distance >= least || children[0] == LEAF || (bounds.max - bounds.min).length_squared() < distance {
            return distance.min(least);
        }
        let distances = children.map(|child| self.nodes[child as usize].bounds.distance_squared(point));
        let near = usize::from(distances[1] < distances[0]);
        [near, 1 - near]
            .into_iter()
            .fold(least, |least, side| self.clearance_under(children[side], distances[side], point, least))
    }

    #[inline(always)]
    pub fn prefetch(&self, Leaf(leaf): Leaf) {
        self.prefetch_node(leaf);
    }

    #[inline(always)]
    fn prefetch_node(&self, at: u32) {
        prefetch(&self.nodes[at as usize], 1);
        prefetch(&self.links[at as usize], 1);
    }

    fn allocate(&mut self, node: Node<D>) -> u32 {
        let link = Link { parent: NONE, stale: false, unfit: false };
        if let Some(index) = self.vacant.pop() {
            self.nodes[index as usize] = node;
            self.links[index as usize] = link;
            return index;
        }
        make_room(&mut self.nodes, 1);
        make_room(&mut self.links, 1);
        self.nodes.push(node);
        self.links.push(link);
        self.nodes.len() as u32 - 1
    }

    fn mark_stale(&mut self, mut at: u32) {
        while let Some(link) = self.links.get_mut(at as usize)
            && !link.unfit
        {
            link.stale = true;
            link.unfit = true;
            at = link.parent;
        }
    }

    fn refit(&mut self, at: u32) -> Aabb<D> {
        if std::mem::take(&mut self.links[at as usize].unfit) {
            let [left, right] = self.nodes[at as usize].children;
            self.prefetch_node(right);
            self.nodes[at as usize].bounds = self.refit(left).union(&self.refit(right));
        }
        self.nodes[at as usize].bounds
    }

    /// Builds a tree over `items` by halving the longest side of the box around their centres.
    fn join(&mut self, items: &mut [(D::Vector, u32)], depth: u32) -> u32 {
        if let [(_, only)] = items {
            return *only;
        }
        let mut split = 0;
        // Past this depth the centres are so uneven that only halving the count bounds the recursion.
        if items.len() > 2 && depth < 48 {
            let centers = Aabb::<D>::around(items.iter().map(|item| item.0));
            let axis = centers.half_size().greatest_axis();
            let middle = centers.center().at(axis);
            for next in 0..items.len() {
                let below = items[next].0.at(axis) < middle;
                items.swap(split, next);
                split += usize::from(below);
            }
        }
        if split == 0 || split == items.len() {
            split = items.len() / 2;
        }
        let (left, right) = items.split_at_mut(split);
        let children = [self.join(left, depth + 1), self.join(right, depth + 1)];
        let bounds = self.nodes[children[0] as usize].bounds.union(&self.nodes[children[1] as usize].bounds);
        let parent = self.allocate(Node { bounds, children });
        children.iter().for_each(|&child| self.links[child as usize].parent = parent);
        parent
    }
}

#[cfg(all(test, feature = "2d"))]
mod tests {
    use glam::Vec2;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::Dim2;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn finds_what_a_linear_search_finds(
            edits in prop::collection::vec((0..5u8, any::<prop::sample::Index>(), -9f32..9.0, -9f32..9.0), 1..200),
        ) {
            let mut tree = Tree::<Dim2>::default();
            let mut leaves = Vec::new();
            for (value, (edit, pick, x, y)) in (0..).zip(edits) {
                let bounds = Aabb::centered(Vec2::new(x, y), Vec2::splat(2.0));
                match edit {
                    0 | 1 => leaves.push((tree.insert(bounds, value), bounds, value)),
                    2 if !leaves.is_empty() => tree.remove(leaves.remove(pick.index(leaves.len())).0),
                    3 if !leaves.is_empty() => {
                        let index = pick.index(leaves.len());
                        leaves[index].1 = bounds;
                        tree.relocate(leaves[index].0, bounds);
                    }
                    _ => {
                        tree.rebuild();
                        let mut found = Vec::new();
                        tree.overlapping(&bounds, |value| found.push(value));
                        found.sort_unstable();
                        let expected = leaves.iter().filter(|leaf| leaf.1.overlaps(&bounds)).map(|leaf| leaf.2);
                        prop_assert_eq!(found, expected.collect::<Vec<_>>());
                        prop_assert_eq!(tree.nodes.len() - tree.vacant.len(), (2 * leaves.len()).saturating_sub(1));
                    }
                }
            }
        }
    }
}
