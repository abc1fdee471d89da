//! A cheap test, which reads no shape, that a body's inner balls cannot have reached anything immovable.

use super::Body;
use crate::math::wide::{Columns, Real, Vector};
use crate::math::{Dimension, Linear, Pose, PrecisePoint, Rotation};

/// A body's pose at the start of the step, the time of its last bounce, and the distance that it can still move before
/// its inner balls must be swept.
#[derive(Clone, Copy)]
#[repr(C, packed(4))] // Its centre and its rotation would otherwise have it padded.
pub struct Clearance<D: Dimension> {
    /// The clearance that is left. It is infinite while the body has no pair with anything immovable.
    distance: f32,
    /// The distance from the centre of mass to the centre of the farthest inner ball.
    max_extent: f32,
    start_center: PrecisePoint<D>,
    start_rotation: D::Rotation,
    /// The fraction of this step that had passed at the body's last bounce, or a negative number if there was none.
    bounced_at: f32,
}

impl<D: Dimension> Default for Clearance<D> {
    fn default() -> Self {
        let (start_center, start_rotation) = (PrecisePoint::default(), D::Rotation::NONE);
        Self { distance: f32::INFINITY, max_extent: 0.0, start_center, start_rotation, bounced_at: -1.0 }
    }
}

impl<D: Dimension> Clearance<D> {
    #[inline(always)]
    pub fn begin_step(&mut self, body: &Body<D>) {
        (self.start_center, self.start_rotation, self.bounced_at) = (body.center, body.rotation, -1.0);
    }

    /// Records a bounce at the fraction `time` of the step.
    pub fn note_bounce(&mut self, time: f32) {
        /// The latest time that a bounce is given, so that some of the step's motion always follows it.
        const LATEST: f32 = 0.999;
        self.bounced_at = self.bounced_at.max(time.clamp(0.0, LATEST));
    }

    #[inline(always)]
    pub fn bounced_at(&self) -> Option<f32> {
        (self.bounced_at >= 0.0).then_some(self.bounced_at)
    }

    /// Subtracts each body's motion since the step began, including bounces and depenetration, with one body in each
    /// lane. Returns a bit for each clearance that is spent.
    #[inline(always)]
    pub fn end_step<L: Real>(zero: L, clearances: &mut [Self], bodies: &[Body<D>]) -> u32 {
        let (clearances, bodies) = (&mut clearances[..L::COUNT], &bodies[..L::COUNT]);
        let columns = zero.read_rows(|lane| {
            let (own, body) = (clearances[lane], &bodies[lane]);
            let (shift, chord) = (body.center - own.start_center, own.start_rotation.squared_chord_to(body.rotation));
            [shift.at(0), shift.at(1), shift.at(D::AXES - 1), chord, own.distance, own.max_extent, 0.0, 0.0]
        });
        let [.., squared_chord, distance, max_extent, _, _] = columns;
        let swing = max_extent.select(squared_chord.square_root() * max_extent, zero);
        let distance = distance - Vector::<D, L>::from_slice(&columns).length() - swing;
        clearances.iter_mut().enumerate().for_each(|(lane, own)| own.distance = distance.lane(lane));
        (-distance).bits()
    }

    /// The clearance that an obstacle's translation and rotation use up. `arm` is the greatest distance of the body's
    /// centre of mass from the obstacle's pivot.
    #[inline]
    pub fn taken_by_obstacle(&self, shift: f32, turn: f32, arm: f32) -> f32 {
        shift + turn * (arm + self.max_extent)
    }

    /// Subtracts `distance`, and returns the clearance that is left.
    #[inline]
    pub fn spend(&mut self, distance: f32) -> f32 {
        self.distance -= distance;
        self.distance
    }

    /// Forces a sweep of the inner balls in the next step, since a new obstacle may be near.
    #[inline(always)]
    pub fn forget(&mut self) {
        self.distance = -1.0;
    }

    #[inline(always)]
    pub fn is_spent(&self) -> bool {
        self.distance < 0.0
    }

    /// Whether something immovable may be within `distance` of the centre of mass.
    #[inline(always)]
    pub fn is_within(&self, distance: f32) -> bool {
        self.distance < self.for_reach(distance)
    }

    /// The smallest clearance at which nothing immovable can be within `distance` of the centre of mass.
    #[inline(always)]
    pub fn for_reach(&self, distance: f32) -> f32 {
        self.max_extent + distance
    }

    pub fn renew(&mut self, distance: f32, max_extent: f32) {
        self.distance = distance;
        self.max_extent = max_extent;
    }

    pub fn shift_origin(&mut self, origin: PrecisePoint<D>) {
        self.start_center = self.start_center.measured_from(origin);
    }

    /// The pose of the centre of mass as the step began, measured from `origin`.
    pub fn start(&self, origin: PrecisePoint<D>) -> Pose<D> {
        Pose::new(self.start_center - origin, self.start_rotation)
    }
}
