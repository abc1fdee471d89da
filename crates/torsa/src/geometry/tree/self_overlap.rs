//! Finding the leaves of one tree that have come to overlap.
//!
//! The paths to two leaves part at one branch. So each branch above a moved leaf has its two sides compared, which in
//! open space ends at once, where a search for each leaf would come all the way down from the root.

use std::hint::select_unpredictable;

use super::{LEAF, Leaf, NONE, Tree};
use crate::math::{Aabb, Dimension};

/// The leaves that have moved since the last search, and the branches above them.
#[derive(Default)]
pub struct Movers<D: Dimension> {
    /// For each node that is listed below, one more than its place there. Zero for the rest.
    marks: Vec<u32>,
    /// Each with a box whose overlaps are known.
    leaves: Vec<(u32, Aabb<D>)>,
    pub branches: Vec<u32>,
}

impl<D: Dimension> Movers<D> {
    /// Takes leaves of a finished tree, each with the box that it had before. One may come several times.
    pub fn list(&mut self, tree: &Tree<D>, leaves: impl Iterator<Item = (Leaf, Aabb<D>)>) {
        for node in self.branches.drain(..).chain(self.leaves.drain(..).map(|leaf| leaf.0)) {
            self.marks[node as usize] = 0;
        }
        self.marks.resize(tree.nodes.len(), 0);
        for (Leaf(leaf), before) in leaves {
            if let Some((_, known)) = self.leaves.get_mut((self.marks[leaf as usize] as usize).wrapping_sub(1)) {
                *known = known.intersection(&before);
                continue;
            }
            self.leaves.push((leaf, before));
            self.marks[leaf as usize] = self.leaves.len() as u32;
            let mut at = tree.links[leaf as usize].parent;
            while at != NONE && self.marks[at as usize] == 0 {
                self.branches.push(at);
                self.marks[at as usize] = self.branches.len() as u32;
                at = tree.links[at as usize].parent;
            }
        }
    }

    /// Visits the values of at least the leaves that overlap now and did not before, and whose paths part at one of
    /// `branches`. `queue` is working memory.
    ///
    /// Returns how many pairs of nodes it found to overlap. If that is more than `limit`, it has visited nothing.
    pub fn self_overlap(
        &self,
        tree: &Tree<D>,
        branches: &[u32],
        queue: &mut Vec<[u32; 2]>,
        limit: usize,
        mut visit: impl FnMut([u32; 2]),
    ) -> usize {
        let (count, work) = self.overlaps(tree, branches, queue, limit);
        if work > limit {
            return work;
        }
        for ids in &queue[..count] {
            let [a, b] = ids.map(|id| {
                let moved = self.leaves.get((self.marks[id as usize] as usize).wrapping_sub(1));
                moved.map_or(&tree.nodes[id as usize].bounds, |leaf| &leaf.1)
            });
            if !a.overlaps(b) {
                visit(ids.map(|id| tree.nodes[id as usize].children[1]));
            }
        }
        work
    }

    /// Leaves the pairs of leaves that overlap, and have not both stayed put, at the front of `queue`, and counts them.
    /// It also counts the pairs of nodes that it queued, and may give up once they are more than `limit`.
    ///
    /// Whether boxes overlap cannot be predicted. So this goes breadth first, and only counts what it keeps.
    fn overlaps(&self, tree: &Tree<D>, branches: &[u32], queue: &mut Vec<[u32; 2]>, limit: usize) -> (usize, usize) {
        let marked = |id: u32| (&tree.nodes[id as usize].bounds, self.marks[id as usize]);
        let meet = |a: (&Aabb<D>, u32), b: (&Aabb<D>, u32)| a.0.overlaps(b.0) & (a.1 | b.1 != 0);
        // Only nodes that meet are queued.
        let (mut head, mut tail, mut count) = (0, 0, 0);
        queue.resize(queue.len().max(branches.len()), [0; 2]);
        for &branch in branches {
            let sides = tree.nodes[branch as usize].children;
            queue[tail] = sides;
            tail += usize::from(meet(marked(sides[0]), marked(sides[1])));
        }
        while head < tail {
            if queue.len() < tail + 4 {
                if tail > limit {
                    break;
                }
                queue.resize(2 * tail + 4, [0; 2]);
            }
            let ids = queue[head];
            head += 1;
            let children = ids.map(|id| tree.nodes[id as usize].children);
            let opens = children.map(|children| children[0] != LEAF);
            let [a, b] = [0, 1].map(|side| select_unpredictable(opens[side], children[side], [ids[side]; 2]));
            let (of_a, of_b) = (a.map(marked), b.map(marked));
            let is_any_open = opens[0] | opens[1];
            queue[count] = ids;
            count += usize::from(!is_any_open);
            let (room, mut added) = (&mut queue[tail..tail + 4], 0);
            for (i, j, is_distinct) in
                [(0, 0, is_any_open), (1, 0, opens[0]), (0, 1, opens[1]), (1, 1, opens[0] & opens[1])]
            {
                room[added % 4] = [a[i], b[j]];
                added += usize::from(is_distinct & meet(of_a[i], of_b[j]));
            }
            tail += added;
        }
        (count, tail)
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
        fn finds_each_new_overlap_once(
            boxes in prop::collection::vec(([-9f32..9.0, -9f32..9.0], prop::option::of([-2f32..2.0, -2f32..2.0])), 1..80),
        ) {
            let mut tree = Tree::<Dim2>::default();
            let mut movers = Movers::default();
            let mut found = Vec::new();
            let before: Vec<_> = boxes.iter().map(|entry| Aabb::centered(entry.0.into(), Vec2::ONE)).collect();
            let leaves: Vec<_> = before.iter().zip(0..).map(|(&bounds, value)| tree.insert(bounds, value)).collect();
            tree.rebuild();
            let mut after = before.clone();
            let mut moved = Vec::new();
            for (index, shift) in boxes.iter().enumerate().filter_map(|(index, entry)| Some((index, entry.1?))) {
                after[index] = before[index].shifted(shift.into());
                tree.relocate(leaves[index], after[index]);
                moved.push((leaves[index], before[index]));
            }
            tree.rebuild();
            movers.list(&tree, moved.into_iter());
            movers.self_overlap(&tree, &movers.branches, &mut Vec::new(), usize::MAX, |[a, b]| found.push((a.min(b) as usize, a.max(b) as usize)));
            found.sort_unstable();
            let all = (0..boxes.len()).flat_map(|a| (a + 1..boxes.len()).map(move |b| (a, b)));
            let expected = all.filter(|&(a, b)| after[a].overlaps(&after[b]) && !before[a].overlaps(&before[b]));
            prop_assert_eq!(found, expected.collect::<Vec<_>>());
        }
    }
}
