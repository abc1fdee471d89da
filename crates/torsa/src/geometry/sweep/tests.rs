//! Sweeps of shapes that both turn, against samples along their paths.

use glam::{Quat, Vec3};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::Dim3;

const TOLERANCE: f32 = 5e-4;

fn vector(size: f32) -> impl Strategy<Value = Vec3> {
    [-size..size, -size..size, -size..size].prop_map(Vec3::from_array)
}

/// A box, and its path from the origin.
fn mover() -> impl Strategy<Value = (Convex<Dim3>, Path<Dim3>)> {
    (vector(0.5), vector(3.0), vector(0.3), [vector(1.0), vector(1.0)], 0.0..1.0f32).prop_map(
        |(half, rotation, pivot_offset, [shift, turn], pace)| {
            let start = Pose::new(Vec3::ZERO, Quat::exp(rotation));
            (Convex::cuboid(half.abs() + 0.02), Path { start, pivot_offset, shift: shift * pace, turn: turn * pace })
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn nothing_overlaps_before_the_time_of_impact(a in mover(), mut b in mover(), offset in vector(1.0)) {
        b.1.start.position = offset;
        let [a, b] = [&a, &b].map(|(convex, path)| SweptConvex { convex, path: *path });
        let swept = SweptPair { a, b };
        let distance = |time| swept.at(time, f32::MAX, &mut Default::default()).separation.distance;
        let least_until = |end: f32| (0..=50).map(|step| distance(end * step as f32 / 50.0)).fold(f32::MAX, f32::min);
        if swept.stays_shallower_than(0.05) {
            prop_assert!(least_until(1.0) > -0.05);
        }
        let start = swept.at_start(f32::MAX, &mut Default::default());
        if start.separation.distance > TOLERANCE {
            let hit = swept.time_of_impact(start, 0.0, TOLERANCE, Default::default());
            prop_assert!(least_until(hit.map_or(1.0, |hit| hit.time)) > -0.1 * TOLERANCE);
        }
    }
}
