//! Searching a tree for several small boxes at once.

use glam::Vec4;

use super::{NONE, Node, ROOM, Tree};
use crate::base::prefetch;
use crate::math::{Aabb, Dimension, Linear};

/// Up to four boxes, one in each lane.
pub struct FourBoxes {
    min: [Vec4; 3],
    max: [Vec4; 3],
}

impl FourBoxes {
    #[inline(always)]
    pub fn new<D: Dimension>(boxes: impl Iterator<Item = Aabb<D>>) -> Self {
        let (mut min, mut max) = ([[f32::INFINITY; 4]; 3], [[f32::NEG_INFINITY; 4]; 3]);
        for (lane, bounds) in (0..4).zip(boxes) {
            for axis in 0..D::AXES {
                (min[axis][lane], max[axis][lane]) = (bounds.min.at(axis), bounds.max.at(axis));
            }
        }
        Self { min: min.map(Vec4::from_array), max: max.map(Vec4::from_array) }
    }

    /// A bit for each that overlaps `bounds`.
    #[inline(always)]
    pub fn overlapping<D: Dimension>(&self, bounds: &Aabb<D>) -> u32 {
        let along = |axis: usize| {
            self.min[axis].cmple(Vec4::splat(bounds.max.at(axis)))
                & self.max[axis].cmpge(Vec4::splat(bounds.min.at(axis)))
        };
        (1..D::AXES).fold(along(0), |all, axis| all & along(axis)).bitmask()
    }
}

/// The nodes that a search looked at. It has no say in what the next one finds.
///
/// In a large tree each level is a wait for memory. A search that is much like the last asks for all of them at once.
#[derive(Clone, Debug)]
pub struct Trail([u32; ROOM]);

impl Default for Trail {
    fn default() -> Self {
        Self([0; ROOM])
    }
}

impl<D: Dimension> Tree<D> {
    /// Visits the value and the box of every leaf that overlaps any of `boxes`, once.
    #[inline]
    pub fn leaves_overlapping_any(&self, boxes: &FourBoxes, trail: &mut Trail, mut visit: impl FnMut(u32, &Aabb<D>)) {
        if self.root != NONE {
            let mut visit = |leaf: &Node<D>| visit(leaf.children[1], &leaf.bounds);
            self.search_under(self.root, &|own| boxes.overlapping(own) != 0, &mut visit, &mut trail.0);
        }
    }

    /// The same for the values alone, of a search that is much like the last.
    #[inline]
    pub fn overlapping_any(&self, boxes: &FourBoxes, trail: &mut Trail, mut visit: impl FnMut(u32)) {
        trail.0.iter().filter_map(|&at| self.nodes.get(at as usize)).for_each(|node| prefetch(node, usize::MAX));
        self.leaves_overlapping_any(boxes, trail, |value, _| visit(value));
    }
}
