//! Lines in either dimension.

use bevy::prelude::*;
use torsa::{Aabb, Linear, Pose, Rotation};

use crate::Space;
use crate::sync::Simulation;

/// The distance from the middle of a cross to each tip, in m.
const CROSS_ARM: f32 = 0.06;
/// The radius of the arcs that show limits and angular velocity, in m.
pub const ARC_RADIUS: f32 = 0.3;
const ARC_SEGMENTS: u8 = 24;

/// Draws in either dimension.
pub struct Pen<'a, 'w, 's, D: Space> {
    pub gizmos: &'a mut Gizmos<'w, 's>,
    pub world: &'a Simulation<D>,
}

impl<D: Space> Pen<'_, '_, '_, D> {
    pub fn metre(&self) -> f32 {
        self.world.engine.settings().length_unit
    }

    pub fn line(&mut self, start: D::Vector, end: D::Vector, color: Srgba) {
        self.gizmos.line(D::lift(start, 0.0), D::lift(end, 0.0), color);
    }

    pub fn arrow(&mut self, start: D::Vector, span: D::Vector, color: Srgba) {
        let (start, end) = (D::lift(start, 0.0), D::lift(start + span, 0.0));
        match D::AXES {
            _ if start == end => {}
            2 => _ = self.gizmos.arrow_2d(start.truncate(), end.truncate(), color),
            _ => _ = self.gizmos.arrow(start, end, color),
        }
    }

    pub fn cross(&mut self, at: D::Vector, color: Srgba) {
        for axis in 0..D::AXES {
            let arm = D::Vector::axis(axis) * (CROSS_ARM * self.metre());
            self.line(at - arm, at + arm, color);
        }
    }

    /// Draws the path of `arm` as it rotates about `axis` through a range of angles. Returns the ends of the arc's last
    /// piece.
    pub fn arc(
        &mut self,
        center: D::Vector,
        arm: D::Vector,
        axis: D::Angular,
        [from, to]: [f32; 2],
        color: Srgba,
    ) -> [D::Vector; 2] {
        let point = |i: u8| {
            center + D::Rotation::exp(axis * (from + (to - from) * f32::from(i) / f32::from(ARC_SEGMENTS))).rotate(arm)
        };
        (0..ARC_SEGMENTS).for_each(|i| self.line(point(i), point(i + 1), color));
        [point(ARC_SEGMENTS - 2), point(ARC_SEGMENTS)]
    }

    pub fn polyline(&mut self, points: impl Iterator<Item = D::Vector>, color: Srgba) {
        self.gizmos.linestrip(points.map(|point| D::lift(point, 0.0)), color);
    }

    pub fn cuboid(&mut self, pose: &Pose<D>, bounds: &Aabb<D>, color: Srgba) {
        let corner = |bits: usize| {
            pose.transform_point(D::Vector::from_fn(|i| {
                if bits >> i & 1 == 0 { bounds.min.at(i) } else { bounds.max.at(i) }
            }))
        };
        let edges = (0..1 << D::AXES).flat_map(|from| (0..D::AXES).map(move |axis| (from, from | 1 << axis)));
        edges.filter(|(from, to)| from != to).for_each(|(from, to)| self.line(corner(from), corner(to), color));
    }
}
