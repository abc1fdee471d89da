//! Traversing a tree with a ray, or with a box that moves along a ray.

use glam::Vec4;

use super::boxes::{Eight, Spans};
use super::{EightBoxes, ROOT, Slots, Tree, least_slot, slots_at_most};
use crate::math::{Dimension, Linear};

/// A line of travel, laid out to be tested against a node's boxes at once.
pub struct RaySlabs([Slab; 3]);

/// One axis of a ray, in every lane.
#[derive(Clone, Copy, Default)]
struct Slab {
    /// The starting coordinates of the moving box's leading side and of its trailing side.
    origins: [Vec4; 2],
    inverse_direction: Vec4,
    is_backward: bool,
}

impl RaySlabs {
    /// The path of a box that has this `half_size` and starts with its centre at `origin`.
    #[inline(always)]
    pub fn new<V: Linear>(origin: V, direction: V, half_size: V) -> Self {
        let mut slabs = [Slab::default(); 3];
        for (axis, slab) in slabs.iter_mut().enumerate().take(V::LEN) {
            let inverse_direction = direction.at(axis).recip();
            let lead = half_size.at(axis).copysign(inverse_direction);
            *slab = Slab {
                origins: [origin.at(axis) + lead, origin.at(axis) - lead].map(Vec4::splat),
                inverse_direction: Vec4::splat(inverse_direction),
                is_backward: inverse_direction < 0.0,
            };
        }
        Self(slabs)
    }

    /// The distance at which the ray enters each box, and a bit for each box that it enters within `limit`.
    #[inline(always)]
    fn entries<D: Dimension>(&self, boxes: &EightBoxes<D>, limit: f32) -> (Eight, u32) {
        let (mut entries, mut exits) = ([Vec4::ZERO; 2], [Vec4::splat(limit); 2]);
        for (axis, slab) in self.0.iter().enumerate().take(D::AXES) {
            let Spans { min, max } = boxes.along(axis);
            let (near, far) = if slab.is_backward { (max, min) } else { (min, max) };
            for half in 0..2 {
                let entry = (near[half] - slab.origins[0]) * slab.inverse_direction;
                let exit = (far[half] - slab.origins[1]) * slab.inverse_direction;
                // A ray that runs along a side gives NaN. These selects ignore NaN on every platform, unlike
                // `Vec4::max`.
                entries[half] = Vec4::select(entry.cmpgt(entries[half]), entry, entries[half]);
                exits[half] = Vec4::select(exit.cmplt(exits[half]), exit, exits[half]);
            }
        }
        (entries, slots_at_most(entries, exits))
    }
}

impl<D: Dimension> Tree<D> {
    /// Visits the leaves that `ray_slabs` meets within `limit`, roughly the nearest first. `visit` may lower the limit.
    #[inline]
    pub fn along(&self, ray_slabs: &RaySlabs, limit: &mut f32, mut visit: impl FnMut(u32, &mut f32)) {
        self.along_under(ROOT, ray_slabs, limit, &mut visit);
    }

    fn along_under(&self, at: usize, ray_slabs: &RaySlabs, limit: &mut f32, visit: &mut impl FnMut(u32, &mut f32)) {
        let node = &self.nodes[at];
        let (entries, mut left) = ray_slabs.entries(&node.boxes, *limit);
        while let Some(slot) = least_slot(&entries, Slots(left & node.used()), *limit) {
            left &= !(1 << slot);
            match node.is_leaf(slot) {
                true => visit(node.children[slot], limit),
                false => self.along_under(node.children[slot] as usize, ray_slabs, limit, visit),
            }
        }
    }
}

#[cfg(all(test, feature = "3d"))]
mod tests {
    use glam::{IVec3, Vec3};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::Dim3;
    use crate::math::Aabb;

    /// Whole numbers keep the arithmetic exact, and make rays run along sides.
    fn whole(range: std::ops::RangeInclusive<i32>) -> impl Strategy<Value = Vec3> {
        prop::array::uniform3(range).prop_map(|numbers| IVec3::from(numbers).as_vec3())
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn meets_the_boxes_that_its_line_crosses(
            centers in prop::collection::vec(whole(-4..=4), 0..60),
            (origin, direction, half_size) in (whole(-4..=4), whole(-2..=2), whole(0..=1)),
            sign in prop::sample::select(&[1f32, -1.0][..]),
            limit in 0f32..6.0,
        ) {
            let boxes = centers.iter().map(|&at| Aabb::<Dim3>::centered(at, Vec3::ONE));
            let direction = direction * sign;
            let mut found = Vec::new();
            Tree::of(boxes.clone()).along(&RaySlabs::new(origin, direction, half_size), &mut { limit }, |value, _| found.push(value));
            found.sort_unstable();
            let crosses = |bounds: &Aabb<Dim3>| bounds.widened(half_size).crossing(origin, direction.recip(), limit).is_some();
            let expected = boxes.zip(0..).filter(|leaf| crosses(&leaf.0)).map(|leaf| leaf.1);
            prop_assert_eq!(found, expected.collect::<Vec<_>>());
        }
    }
}
