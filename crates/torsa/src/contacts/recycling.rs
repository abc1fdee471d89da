//! Deciding which pairs are due for the narrow phase, without reading the pairs or their bodies.
//!
//! A pile has several pairs for each contact, and cache misses would be most of their cost. So the decision reads only
//! two small tables: a [`Recycling`] for each pair and a [`Travel`] for each awake body.

use crate::base::{BodyId, Short};
use crate::math::wide::{Columns, Real, Row, Vector};
use crate::math::{Dimension, Few, Linear};
use crate::model::Collider;

/// The fraction of their travel that counts against shapes that slide past each other or move apart, so that their pair
/// is eventually dropped.
const PARTING_FRACTION: f32 = 0.25;

/// How much further the bodies of a pair can move before its manifolds must be rebuilt.
#[derive(Clone, Copy, Debug)]
pub struct Leeway<D: Dimension> {
    pub distance: f32,
    /// The separating axis from A to B, along the world's axes, or zero if there is none. With an axis, only an
    /// approach along it counts in full.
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
    /// The bodies of the pair's colliders.
    pub bodies: [Short<BodyId>; 2],
    pub leeway: Leeway<D>,
    pub kind: PairKind,
    /// Whether the pair may have manifolds, either in its lanes or in the graph.
    pub has_manifolds: bool,
    /// A sort key from the two shapes' families. Similar pairs take the same branches, so they are quicker in a row.
    pub likeness: u8,
}

/// The exclusive upper bound on [`Recycling::likeness`].
pub const LIKENESSES: usize = 16;

/// Which of a pair's bodies its contacts move.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PairKind {
    Mutual,
    /// Both bodies are movable, and one is dominant.
    OneSided,
    /// A is immovable.
    Anchored,
    /// Neither body pushes the other, since a collider is a sensor or both bodies are immovable.
    Sensor,
}

impl<D: Dimension> Recycling<D> {
    pub fn new(a: &Collider<D>, b: &Collider<D>, are_movable: [bool; 2]) -> Self {
        let kind = match are_movable {
            _ if a.options.sensor || b.options.sensor => PairKind::Sensor,
            [false, false] => PairKind::Sensor,
            [true, true] => PairKind::Mutual,
            _ => PairKind::Anchored,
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

    /// Records whether one body is dominant. The pair must not be a sensor.
    #[inline(always)]
    pub(super) fn note_dominance(&mut self, is_one_sided: bool) {
        let of_movables = if is_one_sided { PairKind::OneSided } else { PairKind::Mutual };
        self.kind = if self.is_anchored() { PairKind::Anchored } else { of_movables };
    }

    /// Whether the pair may have a manifold, and its anchoring matches `is_anchored`.
    #[inline(always)]
    pub fn may_touch(&self, is_anchored: bool) -> bool {
        (self.is_anchored() == is_anchored) & self.has_manifolds
    }

    /// Makes the next step rebuild the manifolds.
    #[inline]
    pub fn expire(&mut self) {
        self.leeway = Leeway::all_round(0.0);
    }

    /// Subtracts the last step's motion from the leeway of one pair in each lane. Returns a mask of the pairs whose
    /// leeway this step's motion would use up, and of all sensors, which track their own leeway.
    #[inline(always)]
    pub fn spend<'a, L: Real>(zero: L, states: &mut [Self], travel_of: impl Fn(Short<BodyId>) -> &'a Travel<D>) -> u32 {
        let states = &mut states[..L::COUNT];
        let own = zero.read_rows(
            #[inline(always)]
            |lane| {
                let Self { leeway: Leeway { distance, axis }, kind, .. } = states[lane];
                let is_sensor = f32::from(kind == PairKind::Sensor);
                [axis.at(0), axis.at(1), axis.at(D::AXES - 1), distance, is_sensor, 0.0, 0.0, 0.0]
            },
        );
        let (axis, [_, _, _, distance, is_sensor, ..]) = (Vector::<D, L>::from_slice(&own), own);
        let of_a = zero.read_rows(
            #[inline(always)]
            |lane| travel_of(states[lane].bodies[0]).row(),
        );
        let of_b = zero.read_rows(
            #[inline(always)]
            |lane| travel_of(states[lane].bodies[1]).row(),
        );
        let fraction = axis.length_squared().select(zero.splat(PARTING_FRACTION), zero.splat(1.0));
        let mut spent = [zero; 2];
        for (step, spent) in spent.iter_mut().enumerate() {
            let ((shift_a, swing_a), (shift_b, swing_b)) =
                (Travel::<D>::of_step(&of_a, step), Travel::<D>::of_step(&of_b, step));
            let shift = shift_a - shift_b;
            *spent = (shift.length() * fraction).max(shift.dot(axis)) + (swing_a + swing_b);
        }
        let distance = is_sensor.select(distance, distance - spent[0]);
        states.iter_mut().enumerate().for_each(|(lane, state)| state.leeway.distance = distance.lane(lane));
        spent[1].select_lt(distance, is_sensor, zero.splat(1.0)).bits()
    }
}

/// A body's motion in the last step and as predicted for this one, as one row for SIMD lanes to read.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Travel<D: Dimension> {
    /// The last and the predicted translation along x, and then the same along y.
    shifts: [f32; 4],
    /// The most that rotation moves any point, in the last step and in this one.
    swings: [f32; 2],
    z_shifts: D::InSpace<[f32; 2]>,
}

impl<D: Dimension> Default for Travel<D> {
    fn default() -> Self {
        Self { shifts: [0.0; 4], z_shifts: Few::all([0.0; 2]), swings: [0.0; 2] }
    }
}

impl<D: Dimension> Travel<D> {
    /// Writes one travel from each lane.
    #[inline(always)]
    pub fn write<L: Real>(travels: &mut [Self], [last, next]: [Vector<D, L>; 2], swings: [L; 2]) {
        let (travels, z) = (&mut travels[..L::COUNT], D::AXES - 1);
        L::write_rows([last[0], next[0], last[1], next[1], swings[0], swings[1], last[z], next[z]], |lane, row| {
            let [a, b, c, d, e, f, g, h] = row;
            travels[lane] = Self { shifts: [a, b, c, d], swings: [e, f], z_shifts: Few::all([g, h]) };
        });
    }

    /// The translation in the last step if `step` is 0, or in this step if it is 1.
    #[inline(always)]
    pub fn shift(&self, step: usize) -> D::Vector {
        Self::of_step(&self.row(), step).0.lane(0)
    }

    #[inline(always)]
    fn row(&self) -> Row {
        let ([a, b, c, d], [e, f]) = (self.shifts, self.swings);
        let [g, h] = *self.z_shifts.as_ref().first().unwrap_or(&self.swings);
        [a, b, c, d, e, f, g, h]
    }

    /// Extracts the translation and the swing of one step from a row in each lane.
    #[inline(always)]
    fn of_step<L: Real>(row: &Row<L>, step: usize) -> (Vector<D, L>, L) {
        (Columns::from_slice(&[row[step], row[2 + step], row[6 + step]]), row[4 + step])
    }

    /// The most that the last step closed any separation along a normal that points from this body to `other`.
    pub fn last_approach(&self, other: &Self, normal: D::Vector) -> f32 {
        (self.shift(0) - other.shift(0)).dot(normal) + self.swings[0] + other.swings[0]
    }
}
