//! The corners of a convex face, edge or vertex, and their clipping against another face.
//!
//! Which corners are cut off cannot be predicted. So four edges at a time are clipped by every side (Cyrus and Beck
//! 1978), with no branch.

use glam::{Vec3, Vec4, Vec4Swizzles};
use smallvec::SmallVec;

use super::four_points::FourPoints;
use crate::math::{Dim3, Pose};

/// Rounding may put a corner outside a side plane that it lies on, by this fraction of its distance from the origin.
const ROUNDING_FRACTION: f32 = 2e-6;
/// A face is seen edge on, and only its edges are clipped, if its normal's cosine with the line of sight is below this.
const EDGE_ON: f32 = 1e-2;

/// A convex face, an edge or a vertex. The corners run anticlockwise about `normal`, which is zero for an edge or a
/// vertex.
pub struct Ring {
    /// The corners in groups of four. The last group is padded with copies of the first corner.
    fours: SmallVec<[FourPoints; 3]>,
    count: usize,
    pub normal: Vec3,
}

/// Four planes along the line of sight, each through an edge of a face. A point is outside where normal · point >
/// offset.
struct FourSides {
    normals: FourPoints,
    offsets: Vec4,
}

impl Ring {
    #[inline(always)]
    pub fn empty() -> Self {
        Self { fours: SmallVec::new(), count: 0, normal: Vec3::ZERO }
    }

    /// Appends the first `count` of four points as corners.
    #[inline(always)]
    pub fn push(&mut self, four: FourPoints, count: usize) {
        self.fours.push(four);
        self.count += count;
    }

    #[inline(always)]
    pub fn corner(&self, index: usize) -> Vec3 {
        self.fours[index / 4].at(index % 4)
    }

    #[inline(always)]
    pub fn as_edge(&self) -> Option<[Vec3; 2]> {
        (self.count == 2).then(|| [self.corner(0), self.corner(1)])
    }

    #[inline(always)]
    pub fn place(&mut self, pose: &Pose<Dim3>) {
        let turn = Dim3::matrix(pose.rotation);
        self.normal = turn * self.normal;
        for four in &mut self.fours {
            four.0 = [0, 1, 2].map(|i| four.dot(turn.row(i)) + pose.position[i]);
        }
    }

    /// The end points of the edges that start at the corners of group `index`.
    #[inline(always)]
    fn ends(&self, index: usize) -> FourPoints {
        let next = self.fours.get(index + 1).unwrap_or(&self.fours[0]);
        FourPoints([0, 1, 2].map(|i| self.fours[index].0[i].with_x(next.0[i].x).yzwx()))
    }

    /// The side planes through the edges of group `index`. `up` points to the front of the face.
    #[inline(always)]
    fn sides(&self, index: usize, up: Vec3) -> FourSides {
        let (starts, ends) = (self.fours[index].0, self.ends(index).0);
        let [x, y, z] = [0, 1, 2].map(|i| ends[i] - starts[i]);
        let normals = [y * up.z - z * up.y, z * up.x - x * up.z, x * up.y - y * up.x];
        let offsets = normals[0] * starts[0] + normals[1] * starts[1] + normals[2] * starts[2];
        FourSides { normals: FourPoints(normals), offsets }
    }

    /// A bit for each lane of group `index` that holds a corner.
    #[inline(always)]
    fn lanes(&self, index: usize) -> u32 {
        (1 << (self.count - 4 * index).min(4)) - 1
    }

    /// Visits the corners of the part of this ring that lies over `face`, as seen along `up`. A corner may be visited
    /// twice.
    #[inline(always)]
    pub fn clip_to(&self, face: &Self, up: Vec3, mut visit: impl FnMut(Vec3)) {
        let mut visit_lanes = |points: &FourPoints, mut lanes: u32| {
            while lanes != 0 {
                visit(points.at(lanes.trailing_zeros() as usize % 4));
                lanes &= lanes - 1;
            }
        };
        for (index, starts) in self.fours.iter().enumerate() {
            let ends = self.ends(index);
            let (enter, leave) = face.stretches_over(starts, &ends, up);
            let at = |fraction: Vec4| FourPoints([0, 1, 2].map(|i| starts.0[i] + (ends.0[i] - starts.0[i]) * fraction));
            let crossing = enter.cmple(leave).bitmask() & self.lanes(index);
            visit_lanes(&at(enter), crossing);
            // A ring that is a single edge has that edge once in each direction, so the entry points cover both ends.
            if self.count > 2 {
                visit_lanes(&at(leave), crossing & leave.cmplt(Vec4::ONE).bitmask());
            }
        }
        let facing = -self.normal.dot(up);
        if facing > EDGE_ON {
            let level = self.normal.dot(self.corner(0));
            for (index, corners) in face.fours.iter().enumerate() {
                let lanes = self.covers(corners, -up) & face.lanes(index);
                let heights = (corners.dot(self.normal) - level) / facing;
                visit_lanes(&FourPoints([0, 1, 2].map(|i| corners.0[i] + heights * up[i])), lanes);
            }
        }
    }

    /// The fractions of their lengths at which four edges enter and leave the region over this face.
    #[inline(always)]
    fn stretches_over(&self, starts: &FourPoints, ends: &FourPoints, up: Vec3) -> (Vec4, Vec4) {
        let (mut enter, mut leave) = (Vec4::ZERO, Vec4::ONE);
        let size = self.corner(0).abs().element_sum() + starts.at(0).abs().element_sum();
        for index in 0..self.fours.len() {
            let FourSides { normals, offsets } = self.sides(index, up);
            let [x, y, z] = normals.0;
            let offsets = offsets + (x.abs() + y.abs() + z.abs()) * (ROUNDING_FRACTION * size);
            for side in 0..4 {
                let before = starts.dot(normals.at(side)) - offsets[side];
                let after = ends.dot(normals.at(side)) - offsets[side];
                let (starts_outside, ends_outside) = (before.cmpgt(Vec4::ZERO), after.cmpgt(Vec4::ZERO));
                let crossing = Vec4::select(starts_outside & ends_outside, Vec4::NEG_ONE, before / (before - after));
                enter = Vec4::select(starts_outside & crossing.cmpgt(enter), crossing, enter);
                leave = Vec4::select(ends_outside & crossing.cmplt(leave), crossing, leave);
            }
        }
        (enter, leave)
    }

    /// A bit for each of four points that lies over this face.
    #[inline(always)]
    fn covers(&self, points: &FourPoints, up: Vec3) -> u32 {
        let mut is_inside = 0b1111;
        for index in 0..self.fours.len() {
            let FourSides { normals, offsets } = self.sides(index, up);
            for side in 0..4 {
                is_inside &= points.dot(normals.at(side)).cmple(Vec4::splat(offsets[side])).bitmask();
            }
        }
        is_inside
    }
}

#[cfg(test)]
mod tests {
    use glam::{DVec2, Quat, Vec3Swizzles};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::geometry::shape::{around_circle, cyclic_pairs};

    /// A regular polygon that faces along z, or an edge.
    fn ring(count: usize, radius: f32) -> Ring {
        let corners: Vec<_> = around_circle(count).map(|(x, y)| Vec3::new(x, y, 0.0) * radius).collect();
        let mut ring = Ring { normal: if count > 2 { Vec3::Z } else { Vec3::ZERO }, ..Ring::empty() };
        for four in corners.chunks(4) {
            ring.push(FourPoints::new([0, 1, 2, 3].map(|i| *four.get(i).unwrap_or(&corners[0]))), four.len());
        }
        ring
    }

    fn flat(ring: &Ring) -> Vec<DVec2> {
        (0..ring.count).map(|index| ring.corner(index).xy().as_dvec2()).collect()
    }

    fn sutherland_hodgman(polygon: Vec<DVec2>, face: &[DVec2]) -> Vec<DVec2> {
        cyclic_pairs(face).fold(polygon, |polygon, (start, end)| {
            let inside = |point: DVec2| (end - start).perp_dot(point - start) + 1e-6;
            let kept = |(from, to): (DVec2, DVec2)| {
                let crosses = (inside(from) > 0.0) != (inside(to) > 0.0);
                let crossing = crosses.then(|| from.lerp(to, inside(from) / (inside(from) - inside(to))));
                [crossing, (inside(to) > 0.0).then_some(to)]
            };
            cyclic_pairs(&polygon).flat_map(kept).flatten().collect()
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]
        #[test]
        fn clips_to_the_same_outline_as_sutherland_hodgman(
            counts in (2..14usize, 3..14usize),
            // `None` clips a copy of the face itself, whose every edge lies on a side plane.
            place in prop::option::weighted(0.9, ([-1.5..1.5f32, -1.5..1.5f32, -3.0..3.0f32, -1.0..1.0f32], 0.2..3.0f32)),
        ) {
            let face = ring(counts.1, 1.0);
            let ([x, y, turn, tilt], radius) = place.unwrap_or(([0.0; 4], 1.0));
            let mut other = ring(if place.is_some() { counts.0 } else { counts.1 }, radius);
            let rotation = Quat::from_rotation_z(turn) * Quat::from_rotation_x(std::f32::consts::PI + tilt);
            other.place(&Pose::new(Vec3::new(x, y, 0.3), rotation));
            let mut found = Vec::new();
            other.clip_to(&face, Vec3::Z, |point| found.push(point));
            prop_assert!(found.iter().all(|&point| other.normal.dot(point - other.corner(0)).abs() < 1e-5));
            let expected = sutherland_hodgman(flat(&other), &flat(&face));
            prop_assert_eq!(found.is_empty(), expected.is_empty());
            for way in around_circle(24).map(|(x, y)| DVec2::new(x.into(), y.into())) {
                let reach = found.iter().map(|point| point.xy().as_dvec2().dot(way)).fold(-9.0, f64::max);
                prop_assert!((reach - expected.iter().map(|point| point.dot(way)).fold(-9.0, f64::max)).abs() < 2e-3);
            }
        }
    }
}
