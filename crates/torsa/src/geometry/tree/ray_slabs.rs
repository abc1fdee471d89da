//! Following a ray, or a box that moves along one, through a tree.

use glam::{Vec4, Vec4Swizzles, vec4};

use super::{LEAF, Tree};
use crate::math::{Aabb, Dimension, Linear};

/// A line of travel, laid out to be tested against two boxes at once.
pub struct RaySlabs([Slab; 3]);

/// One axis of a ray. The lanes are for where it enters each of two boxes, and then for where it leaves each.
#[derive(Clone, Copy, Default)]
struct Slab {
    origin: Vec4,
    /// 1 / direction, negated for leaving, so that one maximum finds both ends of a crossing.
    inverse_direction: Vec4,
    is_backward: bool,
}

impl RaySlabs {
    /// The way of a box that reaches `half_size` from `origin`.
    #[inline(always)]
    pub fn new<V: Linear>(origin: V, direction: V, half_size: V) -> Self {
        let mut slabs = [Slab::default(); 3];
        for (axis, slab) in slabs.iter_mut().enumerate().take(V::LEN) {
            let signs = vec4(1.0, 1.0, -1.0, -1.0);
            let inverse_direction = direction.at(axis).recip();
            let origin = origin.at(axis) + signs * half_size.at(axis).copysign(inverse_direction);
            *slab = Slab { origin, inverse_direction: signs * inverse_direction, is_backward: inverse_direction < 0.0 };
        }
        Self(slabs)
    }

    /// How far along each box begins, and a bit for each that is met within `limit`.
    #[inline(always)]
    fn entries<D: Dimension>(&self, [a, b]: [&Aabb<D>; 2], limit: f32) -> ([f32; 2], u32) {
        let mut ends = vec4(0.0, 0.0, -limit, -limit);
        for (axis, slab) in self.0.iter().enumerate().take(D::AXES) {
            let sides = vec4(a.min.at(axis), b.min.at(axis), a.max.at(axis), b.max.at(axis));
            let distances =
                (if slab.is_backward { sides.zwxy() } else { sides } - slab.origin) * slab.inverse_direction;
            // A ray that runs along a side gives NaN. This passes over it on every platform, as `Vec4::max` does not.
            ends = std::array::from_fn(|lane| if distances[lane] > ends[lane] { distances[lane] } else { ends[lane] })
                .into();
        }
        ([ends.x, ends.y], ends.cmple(-ends.zwxy()).bitmask() & 0b11)
    }
}

impl<D: Dimension> Tree<D> {
    /// Visits the leaves that `ray_slabs` meets within `limit`, roughly the nearest first. `visit` may lower the limit.
    #[inline]
    pub fn along(&self, ray_slabs: &RaySlabs, limit: &mut f32, mut visit: impl FnMut(u32, &mut f32)) {
        if let Some(root) = self.nodes.get(self.root as usize)
            && ray_slabs.entries([&root.bounds; 2], *limit).1 != 0
        {
            self.along_under(root.children, ray_slabs, limit, &mut visit);
        }
    }

    fn along_under(
        &self,
        mut children: [u32; 2],
        ray_slabs: &RaySlabs,
        limit: &mut f32,
        visit: &mut impl FnMut(u32, &mut f32),
    ) {
        while children[0] != LEAF {
            let [left, right] = children.map(|child| &self.nodes[child as usize]);
            children = match ray_slabs.entries([&left.bounds, &right.bounds], *limit) {
                (_, 0b00) => return,
                (_, 0b01) => left.children,
                (_, 0b10) => right.children,
                ([to_left, to_right], _) => {
                    let (near, far, to_far) =
                        if to_left <= to_right { (left, right, to_right) } else { (right, left, to_left) };
                    self.along_under(near.children, ray_slabs, limit, visit);
                    if to_far > *limit {
                        return;
                    }
                    far.children
                }
            };
        }
        visit(children[1], limit);
    }
}

#[cfg(all(test, feature = "3d"))]
mod tests {
    use glam::{IVec3, Vec3};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::Dim3;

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
