//! A tree whose leaves can be inserted, moved and removed.
//!
//! A change only marks a path from the root as stale. [`DynamicTree::rebuild`] then rebuilds the stale part over the
//! changed leaves and the untouched branches, so its cost depends on the change and not on the size of the tree. While
//! leaves move only a little, most calls just refit the boxes on their paths, and leave the rebuild for later.

use std::ops::Deref;

use super::build::{Builder, Key, MAX_UNEVEN_DEPTH, Orphan};
use super::{Place, ROOT, SLOTS, Slots, Tree, node_and_slot};
use crate::base::tuning::TREE_REFITS;
use crate::base::{Scratch, entry_at};
use crate::math::{Aabb, Dimension, Linear};

/// The flag that marks a place as an index into the orphans.
const ORPHANED: Place = 1 << 31;

/// A leaf is identified by its value, which must be a small number that no other leaf has. After a change, rebuild the
/// tree before searching it.
#[derive(Clone, Default)]
pub struct DynamicTree<D: Dimension> {
    tree: Tree<D>,
    /// The place of each leaf, indexed by its value.
    places: Vec<Place>,
    vacant: Vec<u32>,
    orphans: Vec<Orphan<D>>,
    keys: Scratch<Vec<Key<D>>>,
    /// The number of refits that are still allowed before a rebuild.
    refits_left: u32,
}

impl<D: Dimension> Deref for DynamicTree<D> {
    type Target = Tree<D>;

    #[inline(always)]
    fn deref(&self) -> &Tree<D> {
        &self.tree
    }
}

impl<D: Dimension> DynamicTree<D> {
    pub fn release_memory(&mut self) {
        self.tree.nodes.shrink_to_fit();
        self.orphans.shrink_to_fit();
        self.keys = Scratch::default();
    }

    pub fn insert(&mut self, value: u32, bounds: Aabb<D>) {
        // Marking the path to the nearest leaves as stale lets the rebuild put the new leaf among them.
        let mut next = Some(ROOT);
        while let Some(at) = next {
            let node = &mut self.tree.nodes[at];
            node.is_stale = true;
            let distance = |&slot: &usize| (node.boxes.get(slot).center() - bounds.center()).length_squared().to_bits();
            let nearest = Slots(node.used()).min_by_key(distance);
            next = nearest.filter(|&slot| !node.is_leaf(slot)).map(|slot| node.children[slot] as usize);
        }
        *entry_at(&mut self.places, value as usize, 0) = ORPHANED | self.orphans.len() as Place;
        self.orphans.push(Orphan { bounds, child: value, is_leaf: true });
        self.refits_left = 0;
    }

    pub fn remove(&mut self, value: u32) {
        let place = self.places[value as usize];
        if let Some(index) = place.checked_sub(ORPHANED) {
            self.orphans.swap_remove(index as usize);
            self.orphans.get(index as usize).into_iter().for_each(|moved| self.places[moved.child as usize] = place);
            return;
        }
        self.relocate(value, Aabb::empty());
        let (at, slot) = node_and_slot(place);
        self.tree.nodes[at].leaves &= !(1 << slot);
        self.refits_left = 0;
    }

    #[inline]
    pub fn relocate(&mut self, value: u32, bounds: Aabb<D>) {
        let place = self.places[value as usize];
        if let Some(index) = place.checked_sub(ORPHANED) {
            return self.orphans[index as usize].bounds = bounds;
        }
        let (at, slot) = node_and_slot(place);
        let boxes = &mut self.tree.nodes[at].boxes;
        if !boxes.get(slot).overlaps(&bounds) {
            self.refits_left = 0;
        }
        boxes.set(slot, &bounds);
        let mut next = Some(place);
        while let Some((at, slot)) = next.map(node_and_slot) {
            let node = &mut self.tree.nodes[at];
            next = node.parent.filter(|_| node.unfit == 0);
            node.unfit |= 1 << slot;
            node.is_stale = true;
        }
    }

    /// The place of a leaf. The tree must have been rebuilt since its last change.
    #[inline(always)]
    pub(super) fn place_of(&self, value: u32) -> Place {
        self.places[value as usize]
    }

    pub fn rebuild(&mut self) {
        if self.orphans.is_empty() && self.tree.nodes[ROOT].unfit == 0 {
            return;
        }
        if self.refits_left > 0 {
            self.refits_left -= 1;
            self.tree.bounds = self.refit(ROOT);
            return;
        }
        self.refits_left = TREE_REFITS;
        self.dissolve(ROOT);
        let Self { tree, places, vacant, orphans, keys, .. } = self;
        Builder { tree, orphans, vacant, note_leaf: |value, place| places[value as usize] = place }.build(keys);
        orphans.clear();
    }

    fn refit(&mut self, at: usize) -> Aabb<D> {
        let node = &mut self.tree.nodes[at];
        for slot in Slots((std::mem::take(&mut node.unfit) & node.branches).into()) {
            let bounds = self.refit(self.tree.nodes[at].children[slot] as usize);
            self.tree.nodes[at].boxes.set(slot, &bounds);
        }
        self.tree.nodes[at].boxes.union()
    }

    /// Turns a node's children into orphans, and recursively dissolves the stale branches. It also dissolves half-empty
    /// branches, which would pile up, and tall ones, since a branch that is kept may sink deeper with every rebuild.
    fn dissolve(&mut self, at: usize) {
        for slot in Slots(self.tree.nodes[at].used()) {
            let node = &self.tree.nodes[at];
            let (child, is_leaf) = (node.children[slot], node.is_leaf(slot));
            let is_kept = is_leaf || {
                let branch = &self.tree.nodes[child as usize];
                let is_full_enough = branch.branches != 0 || 2 * branch.leaves.count_ones() as usize > SLOTS;
                !branch.is_stale && is_full_enough && branch.height < MAX_UNEVEN_DEPTH
            };
            if is_kept {
                self.orphans.push(Orphan { bounds: node.boxes.get(slot), child, is_leaf });
            } else {
                self.vacant.push(child);
                self.dissolve(child as usize);
            }
        }
    }

    #[cfg(all(test, feature = "2d"))]
    pub(super) fn nodes_in_use(&self) -> usize {
        self.tree.nodes.len() - self.vacant.len()
    }
}
