//! Sums over the wet surface of a convex part, along the fluid's axes and from the body's centre of mass.
//!
//! The volume under a plane is the sum of the vertical prisms between the wet facets and the plane, with those
//! above upward facets counted as negative. So the cross-section itself is never needed, and nor are the cuts
//! by vertical walls.

use std::f32::consts::PI;

use arrayvec::ArrayVec;

use crate::geometry::{Facet, SkinPart};
use crate::math::{Aabb, Dimension, Linear, Rotation, Spatial, Tensor, invert_or_zero};

/// A surface at y = height + slope·x.
#[derive(Clone, Copy)]
pub struct Level<D: Dimension> {
    pub height: f32,
    pub slope: D::Vector,
}

impl<D: Dimension> Level<D> {
    pub fn flat(height: f32) -> Self {
        Self { height, slope: D::Vector::ZERO }
    }

    #[inline(always)]
    fn depth_of(&self, point: D::Vector) -> f32 {
        self.height + self.slope.dot(point) - point.at(1)
    }
}

/// A part, with its pose and its velocity through the fluid.
pub struct PlacedPart<'a, D: Dimension> {
    pub part: &'a SkinPart<D>,
    pub center: D::Vector,
    pub rotation: D::Rotation,
    pub velocity: Spatial<D>,
}

/// The distribution of a force or a similar quantity: the sum of its strengths, and of those times r² about each axis.
#[derive(Clone, Copy)]
pub struct Spread<D: Dimension> {
    pub total: f32,
    pub moment: D::Inertia,
}

impl<D: Dimension> Spread<D> {
    const NONE: Self = Self { total: 0.0, moment: D::Inertia::NIL };

    #[inline(always)]
    fn add(&mut self, strength: f32, arm: D::Vector) {
        self.total += strength;
        self.moment = self.moment + D::Inertia::of_point(arm) * strength;
    }
}

#[derive(Clone, Copy)]
pub struct Wetting<D: Dimension> {
    pub volume: f32,
    /// The volume times its centroid.
    pub moment: D::Vector,
    /// The waterplane, which is the area that the surface cuts.
    pub waterplane: Spread<D>,
    /// The integral of the upward speed over the waterplane, as an upward force at each point.
    pub rising: Spatial<D>,
    /// The drag, for a density times drag coefficient of 2.
    pub drag: Spatial<D>,
    /// A bound on how fast the drag grows with the speed.
    pub drag_rate: Spread<D>,
}

impl<D: Dimension> Wetting<D> {
    pub const DRY: Self = Self {
        volume: 0.0,
        moment: D::Vector::ZERO,
        waterplane: Spread::NONE,
        rising: Spatial::ZERO,
        drag: Spatial::ZERO,
        drag_rate: Spread::NONE,
    };

    /// Adds `sign` times the portion of a part that is under `level` and between the walls of `bounds`.
    pub fn add(&mut self, placed: &PlacedPart<D>, level: Level<D>, bounds: &Aabb<D>, sign: f32) {
        let PlacedPart { part, center, .. } = *placed;
        let reach = part.radius * (1.0 + level.slope.length());
        let depth = level.depth_of(center);
        if depth <= -reach {
            return;
        }
        if part.facets.is_empty() {
            return self.add_ball(placed, depth, bounds, sign);
        }
        let up = D::Vector::axis(1);
        let is_cut = depth < reach;
        // Far under the surface, the prisms would be long and nearly cancel.
        let level = if is_cut { level } else { Level::flat(center.at(1) + part.radius) };
        let mut planes = ArrayVec::<_, 5>::from_iter(is_cut.then_some((up - level.slope, level.height)));
        for axis in (0..D::AXES).filter(|&axis| axis != 1) {
            let walls = [(D::Vector::axis(axis), bounds.max.at(axis)), (-D::Vector::axis(axis), -bounds.min.at(axis))];
            planes.extend(walls.into_iter().filter(|(normal, offset)| normal.dot(center) + part.radius > *offset));
        }
        let axes = [0, 1, 2].map(|axis| placed.rotation.rotate(D::Vector::axis(axis)));
        let turned = |vector: D::Vector| (0..D::AXES).fold(D::Vector::ZERO, |sum, i| sum + axes[i] * vector.at(i));
        for facet in &part.facets {
            let normal = turned(facet.normal);
            Facet::<D>::clip(&facet.corners.map(|corner| center + turned(corner)), &planes, |corners| {
                Facet::<D>::for_each_sample(corners, |point, area| {
                    let (floor_area, depth) = (-normal.at(1) * area * sign, level.depth_of(point));
                    self.volume += floor_area * depth;
                    self.moment += (point + up * (0.5 * depth)) * (floor_area * depth);
                    if is_cut && sign > 0.0 {
                        self.add_waterplane(point, floor_area, placed.velocity);
                    }
                    if facet.is_exposed {
                        self.add_drag(point, normal, area * sign, placed.velocity);
                    }
                });
            });
        }
    }

    #[inline(always)]
    fn add_waterplane(&mut self, point: D::Vector, area: f32, velocity: Spatial<D>) {
        let up = D::Vector::axis(1);
        self.waterplane.add(area, point.reject_from_unit(up));
        self.rising += Spatial::acting_at(point, up * (area * velocity.at_arm(point).at(1)));
    }

    /// Adds a facet's drag.
    /// A facet that faces the flow is dragged by its projected area, and pushed across the flow as a sail or a keel is.
    #[inline(always)]
    fn add_drag(&mut self, point: D::Vector, normal: D::Vector, area: f32, velocity: Spatial<D>) {
        let through = velocity.at_arm(point);
        let meeting = normal.dot(through);
        if meeting > 0.0 {
            let speed = through.length();
            let across = normal * speed - through * (meeting * invert_or_zero(speed));
            self.drag += Spatial::acting_at(point, (through + across) * (-area * meeting));
            self.drag_rate.add(area * speed, point);
        }
    }

    /// Adds a ball by the formulas for a spherical cap.
    /// Near a wall, it is scaled by the fraction of its width that is inside.
    fn add_ball(&mut self, placed: &PlacedPart<D>, depth: f32, bounds: &Aabb<D>, sign: f32) {
        let PlacedPart { part: &SkinPart { radius, volume: whole, .. }, center, velocity, .. } = *placed;
        let fraction_inside = |axis: usize| {
            let [min, max] = [bounds.min, bounds.max].map(|wall| (wall - center).at(axis).clamp_length_to(radius));
            0.5 * (max - min) / radius
        };
        let fraction = sign * (0..D::AXES).filter(|&axis| axis != 1).map(fraction_inside).product::<f32>();
        let depth = depth.min(radius);
        let square = (radius * radius - depth * depth).max(0.0);
        let (volume, moment, waterplane, shown) = if D::AXES == 2 {
            let half_chord = square.sqrt();
            let volume = radius * radius * libm::atan2f(half_chord, -depth) + depth * half_chord;
            (volume, 2.0 / 3.0 * square * half_chord, 2.0 * half_chord, 2.0 * radius)
        } else {
            let volume = PI / 3.0 * (radius + depth) * (radius + depth) * (2.0 * radius - depth);
            (volume, PI / 4.0 * square * square, PI * square, PI * radius * radius)
        };
        self.volume += fraction * volume;
        self.moment += (center * volume - D::Vector::axis(1) * moment) * fraction;
        if sign > 0.0 {
            self.add_waterplane(center, fraction * waterplane, velocity);
        }
        if let Some(way) = velocity.at_arm(center).direction() {
            self.add_drag(center, way, fraction * shown * volume * invert_or_zero(whole), velocity);
        }
    }
}
