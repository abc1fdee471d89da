//! Telling which pairs are due for the narrow phase, without reading them or their bodies.
//!
//! A pile has several pairs for each contact, and waiting for memory would be most of their cost. So all that this
//! takes is in two small tables: a [`Recycling`] for each pair and a [`Travel`] for each awake body.

use glam::{Vec4, Vec4Swizzles, vec4};

use crate::base::{BodyId, Short};
use crate::math::wide::{Real, Vector};
use crate::math::{Dimension, Few, Linear};
use crate::model::Collider;

/// Shapes that slide past each other or part spend this fraction of their travel, so that their pair is dropped in the end.
const PARTING_FRACTION: f32 = 0.25;

/// How much further the bodies of a pair can move before its manifolds must be made anew.
#[derive(Clone, Copy, Debug)]
pub struct Leeway<D: Dimension> {
    pub distance: f32,
    /// From A to B, along the world's axes, if they are apart along it. Only an approach then counts in full. Otherwise zero.
    pub axis: D::Vector,
}

impl<D: Dimension> Leeway<D> {
    #[inline(always)]
    pub fn all_round(distance: f32) -> Self {
        Self { distance, axis: D::Vector::ZERO }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Recycling<D: Dimension> {
    /// Those of the pair's colliders.
    pub bodies: [Short<BodyId>; 2],
    pub leeway: Leeway<D>,
    pub kind: PairKind,
    /// Whether the pair, or the graph, may have any of its manifolds.
    pub has_manifolds: bool,
    /// Pairs of like shapes take the same branches, and so are quicker one after another.
    pub likeness: u8,
}

/// Every likeness is less.
pub const LIKENESSES: usize = 16;

/// Which of a pair's bodies its contacts move.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PairKind {
    Mutual,
    /// Both are movable, and one is dominant.
    OneSided,
    /// A is immovable.
    Anchored,
    /// Neither, since a collider is a sensor.
    Sensor,
}

impl<D: Dimension> Recycling<D> {
    pub fn new(a: &Collider<D>, b: &Collider<D>, is_anchored: bool) -> Self {
        let kind = match (a.options.sensor || b.options.sensor, is_anchored) {
            (true, _) => PairKind::Sensor,
            (false, true) => PairKind::Anchored,
            (false, false) => PairKind::Mutual,
        };
        Self {
            bodies: [a.body.into(), b.body.into()],
            leeway: Leeway::all_round(0.0),
            kind,
            has_manifolds: false,
            likeness: 4 * a.options.shape.family() + b.options.shape.family(),
        }
    }

    #[inline(always)]
    pub fn is_anchored(&self) -> bool {
        self.kind == PairKind::Anchored
    }

    #[inline(always)]
    pub fn is_sensor(&self) -> bool {
        self.kind == PairKind::Sensor
    }

    /// Of a pair that is no sensor.
    #[inline(always)]
    pub(super) fn note_dominance(&mut self, is_one_sided: bool) {
        let of_movables = if is_one_sided { PairKind::OneSided } else { PairKind::Mutual };
        self.kind = if self.is_anchored() { PairKind::Anchored } else { of_movables };
    }

    /// Whether it may have a manifold, and is anchored or not.
    #[inline(always)]
    pub fn may_touch(&self, is_anchored: bool) -> bool {
        (self.is_anchored() == is_anchored) & self.has_manifolds
    }

    /// Has the manifolds made anew in the next step.
    #[inline]
    pub fn expire(&mut self) {
        self.leeway = Leeway::all_round(0.0);
    }

    /// Counts the last step's motion, and says whether this step's would be too much. A sensor counts its own.
    #[inline(always)]
    pub fn is_due(&mut self, [a, b]: [&Travel<D>; 2]) -> bool {
        let axis = self.leeway.axis;
        let [x, y, z] = [0, 1, 2].map(|i| if i < D::AXES { axis.at(i) } else { 0.0 });
        // The lanes become the squared shifts of the two steps, and then their approaches.
        let shifts = Vec4::from(a.shifts) - Vec4::from(b.shifts);
        let mut sums = shifts.xyxy() * vec4(shifts.x, shifts.y, x, x) + shifts.zwzw() * vec4(shifts.z, shifts.w, y, y);
        if D::AXES == 3 {
            let shifts = a.z_and_swings() - b.z_and_swings();
            sums += shifts.xyxy() * vec4(shifts.x, shifts.y, z, z);
        }
        let fraction =
            std::hint::select_unpredictable(x.to_bits() | y.to_bits() | z.to_bits() != 0, PARTING_FRACTION, 1.0);
        let spent =
            (sums.xyxy().map(f32::sqrt) * fraction).max(sums.zwzw()) + (a.z_and_swings() + b.z_and_swings()).zwzw();
        let (is_sensor, distance) = (self.is_sensor(), &mut self.leeway.distance);
        if !is_sensor {
            *distance -= spent.x;
        }
        is_sensor | (*distance <= spent.y)
    }
}

/// A body's motion in the last step and as predicted for this one, side by side so that one SIMD register takes both.
#[derive(Clone, Copy)]
pub struct Travel<D: Dimension> {
    /// Along x, and along y.
    shifts: [f32; 4],
    z_shifts: D::InSpace<[f32; 2]>,
    /// The most that turning moves any point.
    swings: [f32; 2],
}

impl<D: Dimension> Default for Travel<D> {
    fn default() -> Self {
        Self { shifts: [0.0; 4], z_shifts: Few::all([0.0; 2]), swings: [0.0; 2] }
    }
}

impl<D: Dimension> Travel<D> {
    /// One for each lane.
    #[inline(always)]
    pub fn write<L: Real>(travels: &mut [Self], [last, next]: [Vector<D, L>; 2], swings: [L; 2]) {
        let (travels, z) = (&mut travels[..L::COUNT], D::AXES - 1);
        L::write_rows([last[0], next[0], last[1], next[1], last[z], next[z], swings[0], swings[1]], |lane, row| {
            let [a, b, c, d, e, f, g, h] = row;
            travels[lane] = Self { shifts: [a, b, c, d], z_shifts: Few::all([e, f]), swings: [g, h] };
        });
    }

    /// Of the last step, with 0, and of this one, with 1.
    #[inline(always)]
    pub fn shift(&self, step: usize) -> D::Vector {
        D::Vector::from_fn(|axis| [self.shifts[step], self.shifts[2 + step], self.z_and_swings()[step]][axis])
    }

    #[inline(always)]
    fn z_and_swings(&self) -> Vec4 {
        let z = self.z_shifts.as_ref().first().unwrap_or(&[0.0; 2]);
        vec4(z[0], z[1], self.swings[0], self.swings[1])
    }

    /// The most that the last step closed any gap along a normal that points from this body to `other`.
    pub fn last_approach(&self, other: &Self, normal: D::Vector) -> f32 {
        (self.shift(0) - other.shift(0)).dot(normal) + self.swings[0] + other.swings[0]
    }
}
