//! The parts of two shapes that are near each other, kept from step to step.
//!
//! Most of these parts are still apart along their last separating axis, which takes a few multiplications to check. So
//! neither the shapes' trees nor those parts are tested again until the shapes have moved far enough.

use crate::base::prefetch;
use crate::base::tuning::{FAT_BOX_STEPS, MAX_MARGIN_FRACTION};
use crate::geometry::shape::{Core, Hint, Part, Shape};
use crate::geometry::{PartIndices, SweptShape, list_part_pairs};
use crate::math::{Dimension, Linear, Pose, Rotation};

/// A direction from one convex part to another, and the separation between them along it.
#[derive(Clone, Copy, Debug)]
pub struct SeparatingAxis<D: Dimension> {
    pub normal: D::Vector,
    pub separation: f32,
}

/// A separating axis of two parts, in the frame of A's shape.
pub struct Parting<D: Dimension> {
    pub axis: SeparatingAxis<D>,
    /// The extent of A's part along the axis. If `None`, it is derived from B's part and the separation.
    pub level: Option<f32>,
}

impl<D: Dimension> Parting<D> {
    /// Converts an axis that is given in the frame of A's part.
    #[inline(always)]
    pub fn of(part: &Part<D>, SeparatingAxis { normal, separation }: SeparatingAxis<D>) -> Self {
        let Pose { position, rotation } = part.pose.unwrap_or_default();
        let axis = SeparatingAxis { normal: rotation.rotate(normal), separation };
        Self { axis, level: (D::AXES == 3).then(|| part.convex.reach(normal) + position.dot(axis.normal)) }
    }
}

#[derive(Clone, Debug)]
struct PartPair<D: Dimension> {
    indices: [u32; 2],
    /// The cached axis in A's frame, whose separation is a lower bound. Parts without one are due for a test.
    axis: Option<SeparatingAxis<D>>,
    /// The extent of A's part along the axis.
    level: f32,
    hint: Hint<D>,
}

#[derive(Clone, Debug, Default)]
pub struct NearParts<D: Dimension> {
    /// The pose of B in A's frame, at the last update.
    pose: Pose<D>,
    /// How much further B can move before a part that is not listed may come within the margin.
    room: f32,
    /// The listed pairs of parts, sorted by their indices.
    pairs: Vec<PartPair<D>>,
}

/// B's motion in A's frame: the translation of its origin, and the most that rotation adds at any point.
struct RelativeMotion<D: Dimension> {
    shift: D::Vector,
    swing: f32,
}

impl<D: Dimension> RelativeMotion<D> {
    #[inline(always)]
    fn travel(&self) -> f32 {
        self.shift.length() + self.swing
    }

    /// An upper bound on how much the motion reduces the separation along an axis.
    #[inline(always)]
    fn approach(&self, axis: &SeparatingAxis<D>) -> f32 {
        self.swing - self.shift.dot(axis.normal)
    }
}

#[inline(always)]
fn sort_key([of_a, of_b]: [u32; 2]) -> u64 {
    u64::from(of_a) << 32 | u64::from(of_b)
}

impl<D: Dimension> NearParts<D> {
    pub fn is_empty(&self) -> bool {
        self.pairs.is_empty()
    }

    #[inline(always)]
    pub fn prefetch(&self) {
        self.pairs.iter().take(8).for_each(|pair| prefetch(pair, 1));
    }

    /// Marks as due at least the parts that come within `margin` in this step. `size` is that of the smaller shape, and
    /// both shapes must have numbered parts. Where many parts all cross each other, only those that [`list_part_pairs`]
    /// samples count, both for this and for the result.
    ///
    /// Returns a lower bound on the distance between any two parts that are not due.
    #[inline(always)]
    pub fn list_due(&mut self, [a, b]: [&SweptShape<D>; 2], margin: f32, size: f32) -> f32 {
        let pose = a.path.start.relative(&b.path.start);
        let extent = b.shape.as_convex().map_or_else(|| b.shape.max_extent(), |convex| convex.extent);
        let axis = b.shape.as_convex().map_or(D::Angular::ZERO, |convex| convex.core.axis_of_symmetry());
        let chord = match axis == D::Angular::ZERO {
            true => pose.rotation.chord_to(self.pose.rotation),
            false => (pose.rotation.rotate_angular(axis) - self.pose.rotation.rotate_angular(axis)).length(),
        };
        let past = RelativeMotion::<D> { shift: pose.position - self.pose.position, swing: chord * extent };
        let coming = RelativeMotion::<D> {
            shift: a.path.start.rotation.unrotate(b.path.shift - a.path.shift),
            swing: b.path.swing_seen_from(&a.path, extent),
        };
        self.pose = pose;
        self.room -= past.travel();
        if self.room <= coming.travel() || self.room.is_nan() {
            self.list([a, b], margin, size, coming.travel());
        }
        // In 2D, and for a ball, a full test is as quick as rechecking the axis.
        let may_recheck = D::AXES == 3 && extent > 0.0;
        let (mut nearest, mut end) = (margin + self.room, None);
        for pair in &mut self.pairs {
            if let Some(axis) = &mut pair.axis {
                axis.separation -= past.approach(axis);
                let mut is_clear = axis.separation > margin + coming.approach(axis).greater(0.0);
                // That bound allows for any rotation of B. If it fails, the part itself is projected onto the axis.
                if !is_clear
                    && may_recheck
                    && let Some(part) = b.shape.part(pair.indices[1], &mut None)
                {
                    axis.separation = -part.extent_along(&pose, -axis.normal) - pair.level;
                    is_clear = axis.separation > margin && {
                        let (last_pose, sag) = *end.get_or_insert_with(|| {
                            (b.path.end_seen_from(&a.path), b.path.sag_seen_from(&a.path, extent))
                        });
                        axis.separation.min(-part.extent_along(&last_pose, -axis.normal) - pair.level) - sag > margin
                    };
                }
                if is_clear {
                    nearest = axis.separation.lesser(nearest);
                } else {
                    pair.axis = None;
                }
            }
        }
        nearest
    }

    /// The indices of the parts that are due.
    #[inline(always)]
    pub fn due(&self) -> impl Iterator<Item = [u32; 2]> {
        self.pairs.iter().filter(|pair| pair.axis.is_none()).map(|pair| pair.indices)
    }

    /// Visits the parts that are due. `visit` returns their separating axis, if it finds them apart.
    #[inline(always)]
    pub fn visit_due(&mut self, b: &Shape<D>, mut visit: impl FnMut([u32; 2], &mut Hint<D>) -> Option<Parting<D>>) {
        for pair in self.pairs.iter_mut().filter(|pair| pair.axis.is_none()) {
            let Some(Parting { axis, level }) = visit(pair.indices, &mut pair.hint) else { continue };
            pair.axis = Some(axis);
            if D::AXES == 3 {
                let under_b = || {
                    Some(-b.part(pair.indices[1], &mut None)?.extent_along(&self.pose, -axis.normal) - axis.separation)
                };
                pair.level = level.or_else(under_b).unwrap_or(f32::MAX);
            }
        }
    }

    /// Rebuilds the list. Parts that stay on it keep their cached axis and hint.
    #[inline(never)]
    fn list(&mut self, [a, b]: [&SweptShape<D>; 2], margin: f32, size: f32, travel: f32) {
        // A shape that outruns any list would only be slowed by a long one.
        let wanted = (FAT_BOX_STEPS * travel).max(MAX_MARGIN_FRACTION * size);
        let is_fast = 2.0 * travel >= size;
        self.room = if is_fast { 0.0 } else { wanted.min(size) };
        let mut listed = PartIndices::new();
        // A fast shape would tunnel through a part that a sample left out, so its list may be longer.
        list_part_pairs(a, b, margin + self.room, is_fast, &mut listed);
        listed.sort_unstable_by_key(|&indices| sort_key(indices));
        let (known, mut place) = (self.pairs.len(), 0);
        for indices in listed {
            while place < known && sort_key(self.pairs[place].indices) < sort_key(indices) {
                place += 1;
            }
            if self.pairs[..known].get(place).is_some_and(|pair| pair.indices == indices) {
                self.pairs.extend_from_within(place..=place);
            } else {
                self.pairs.push(PartPair { indices, axis: None, level: 0.0, hint: Hint::<D>::default() });
            }
        }
        self.pairs.drain(..known);
    }
}

#[cfg(all(test, feature = "3d"))]
mod tests {
    use glam::{Quat, Vec3};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::Dim3;
    use crate::geometry::sweep::Path;
    use crate::geometry::with_part_pair;

    const MARGIN: f32 = 0.02;

    fn vector(size: f32) -> impl Strategy<Value = Vec3> {
        [-size..size, -size..size, -size..size].prop_map(Vec3::from_array)
    }

    fn compound(size: f32, parts: usize) -> impl Strategy<Value = Shape<Dim3>> {
        let part = |(place, turn, sides): (Vec3, Vec3, Vec3)| {
            (Pose::new(place, Quat::exp(turn)), Shape::cuboid(sides.abs() + 0.05))
        };
        prop::collection::vec((vector(size), vector(3.0), vector(0.4)).prop_map(part), parts).prop_map(Shape::compound)
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]
        #[test]
        fn passes_over_no_parts_that_come_near(
            shapes in (compound(1.2, 24), compound(0.4, 3)),
            motions in prop::collection::vec([vector(1.0), vector(1.0), vector(1.0), vector(1.0)], 30),
            pace in 0.002..0.2f32,
        ) {
            let mut near = NearParts::default();
            let mut poses = [Pose::IDENTITY; 2];
            for motion in motions {
                let path = |side: usize| {
                    Path { turn: motion[side + 2] * pace, ..Path::straight(poses[side], motion[side] * pace) }
                };
                let a = SweptShape { shape: &shapes.0, path: path(0) };
                let b = SweptShape { shape: &shapes.1, path: path(1) };
                let nearest = near.list_due([&a, &b], MARGIN, shapes.1.max_extent());
                let visited: Vec<_> = near.due().collect();
                near.visit_due(b.shape, |indices, hint| {
                    let mut parting = None;
                    with_part_pair(&a, &b, indices, |parts, swept| {
                        let found = swept.at_start(MARGIN, hint).separation;
                        let axis = SeparatingAxis { normal: found.normal, separation: found.distance };
                        parting = (found.distance > MARGIN).then(|| Parting::of(parts[0], axis));
                    });
                    // A kernel gives no level.
                    parting.map(|it| Parting { level: it.level.filter(|_| indices[0] % 2 == 0), ..it })
                });
                for indices in (0..24).flat_map(|a| (0..3).map(move |b| [a, b])).filter(|it| !visited.contains(it)) {
                    with_part_pair(&a, &b, indices, |_, swept| {
                        let distance = |time| swept.at(time, f32::MAX, &mut Default::default()).separation.distance;
                        assert!(distance(0.0) >= nearest - 1e-4);
                        assert!([0.0, 0.5, 1.0].into_iter().all(|time| distance(time) >= MARGIN - 1e-4));
                    });
                }
                poses = [a.path.at(1.0), b.path.at(1.0)];
            }
        }
    }
}
