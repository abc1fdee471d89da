//! The manifolds of simple convex shapes, one pair in each SIMD lane.
//!
//! This is the SIMD form of [`ManifoldBuilder::build`]. It handles shapes that stay clear of each other for the step,
//! shapes that touch at its start, and any two balls. Any other pair that needs a sweep, or whose nearest points the
//! kernel has not found, falls back on the scalar builder.

mod renewal;

use super::lanes::ABSENT_SEPARATION;
use super::manifold::{Manifold, ManifoldPoint};
use super::manifold_builder::{ManifoldBuilder, Outcome};
use super::near_parts::SeparatingAxis;
use crate::base::tuning::{FACE_COSINE, ROUNDING};
use crate::geometry::shape::Core;
use crate::geometry::sweep::{SweptPair, aim_above};
use crate::geometry::wide::{ABSENT, Kernel, WideCores, WidePoint, WideSeparation};
use crate::math::wide::{Columns, Motion, Real, Turn, Vector, WideSpace, in_lanes};
use crate::math::{Dimension, Few, Rotation};

pub use renewal::WideRenewal;

/// The code path that collides a pair. All the lanes of a batch take the same path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method {
    /// Two balls centred on their centres of mass, whose sweep is a quadratic equation.
    Balls,
    Cores(Kernel),
}

/// One shape in each lane, on its path.
#[derive(Clone, Copy)]
struct Mover<D: Dimension, L: Real> {
    position: Vector<D, L>,
    rotation: Turn<D, L>,
    motion: Motion<D, L>,
    /// The vector from the shape's pivot to its origin, and the extent of its core from that origin.
    pivot_offset: Vector<D, L>,
    extent: L,
    radius: L,
}

pub struct WideBuilder<D: Dimension, L: Real> {
    cores: <D::Core as Core<D>>::Wide<L>,
    movers: [Mover<D, L>; 2],
    /// These four inputs are those of [`ManifoldBuilder`].
    margin: L,
    tolerance: L,
    slack: L,
    phantom_separation: L,
    /// The results, along the world's axes. The points are measured from B's centre of mass.
    normal: Vector<D, L>,
    distance: L,
    points: D::Points<WidePoint<D, L>>,
    /// The fraction of the step at which the results are measured.
    time: L,
    /// The masks of the outcomes.
    is_apart: L,
    is_passing: L,
    is_contact: L,
    is_on_face: L,
}

impl<D: Dimension, L: Real> WideBuilder<D, L> {
    pub fn new(zero: L) -> Self {
        let (vector, motion) = (Columns::repeat(zero), Motion::zeroed(zero));
        Self {
            cores: WideCores::zeroed(zero),
            movers: [Mover {
                position: vector,
                rotation: Columns::repeat(zero),
                motion,
                pivot_offset: vector,
                extent: zero,
                radius: zero,
            }; 2],
            margin: zero,
            tolerance: zero,
            slack: zero,
            phantom_separation: zero,
            normal: vector,
            distance: zero,
            points: Few::all(WidePoint::absent(zero)),
            time: zero,
            is_apart: zero,
            is_passing: zero,
            is_contact: zero,
            is_on_face: zero,
        }
    }

    #[inline(always)]
    pub fn stage(
        &mut self,
        lane: usize,
        method: Method,
        builder: &ManifoldBuilder<D>,
        SweptPair { a, b }: &SweptPair<D>,
    ) {
        for (mover, swept) in self.movers.iter_mut().zip([a, b]) {
            mover.position.set_lane(lane, swept.path.start.position);
            mover.motion.linear.set_lane(lane, swept.path.shift);
            mover.radius.set_lane(lane, swept.convex.radius);
        }
        if method != Method::Balls {
            self.cores.stage(lane, [&a.convex.core, &b.convex.core]);
            for (mover, swept) in self.movers.iter_mut().zip([a, b]) {
                mover.rotation.set_turn(lane, swept.path.start.rotation.parts());
                mover.motion.angular.set_lane(lane, swept.path.turn);
                mover.pivot_offset.set_lane(lane, swept.path.pivot_offset);
                mover.extent.set_lane(lane, swept.convex.extent);
            }
        }
        self.margin.set_lane(lane, builder.margin);
        self.tolerance.set_lane(lane, builder.tolerance);
        self.slack.set_lane(lane, builder.slack);
        self.phantom_separation.set_lane(lane, builder.phantom_separation);
    }

    /// Finds the outcome of each staged lane. All the lanes must use `method`.
    pub fn build(&mut self, method: Method) {
        match method {
            Method::Balls => in_lanes!(self.margin, { self.build_balls() }),
            Method::Cores(kernel) => in_lanes!(self.margin, { self.build_cores(kernel) }),
        }
    }

    /// Returns two masks for separations that may close by `approach`: the lanes that need no sweep if they are within
    /// the margin, and the lanes that cannot close at all.
    #[inline(always)]
    fn sweep_masks(&self, approach: L) -> [L; 2] {
        let is_clear = (approach + self.phantom_separation).is_below(self.distance);
        [is_clear + self.distance.is_below(self.tolerance) + approach.is_below(self.slack), is_clear]
    }

    #[inline(always)]
    fn build_cores(&mut self, kernel: Kernel) {
        let ([a, b], zero) = (self.movers, self.margin.zero());
        let to_a = D::Wide::<L>::inverted(a.rotation);
        self.cores.place(D::Wide::<L>::rotate(to_a, b.position - a.position), D::Wide::<L>::compose(to_a, b.rotation));
        let separation = self.cores.separation(kernel);
        self.distance = separation.distance - (a.radius + b.radius);
        self.normal = D::Wide::<L>::rotate(a.rotation, separation.normal);

        let mut approach = (a.motion.linear - b.motion.linear).dot(self.normal);
        for Mover { motion, pivot_offset, extent, .. } in &self.movers {
            approach +=
                D::Wide::<L>::cross_spin(motion.angular, self.normal).length() * (pivot_offset.length() + *extent);
        }
        let [needs_no_sweep, is_clear] = self.sweep_masks(approach);
        (self.time, self.is_passing) = (zero, zero);
        self.is_apart = self.margin.select_lt(self.distance, is_clear, zero);
        self.is_contact =
            self.distance.select_lt(self.margin, separation.is_least_overlap.select(needs_no_sweep, zero), zero);
        if self.is_contact.any() {
            self.find_points(kernel, &separation, self.margin + approach.max(zero));
        }
    }

    #[inline(always)]
    fn build_balls(&mut self) {
        let ([a, b], zero, one) = (self.movers, self.margin.zero(), self.margin.splat(1.0));
        let (offset, shift, reach) = (b.position - a.position, b.motion.linear - a.motion.linear, a.radius + b.radius);
        let length = offset.length();
        let approach = -shift.dot(offset) * length.inverse_or_zero();
        self.distance = length - reach;
        let [needs_no_sweep, is_clear] = self.sweep_masks(approach);
        let is_certain = self.margin.select_lt(self.distance, is_clear, needs_no_sweep);

        // The sweep stops short of the surface, at the same distance as the general sweep.
        let (target, way) = (reach + self.tolerance * aim_above(0.0, 1.0), shift.normalized());
        let miss = (offset - way * offset.dot(way)).length();
        let root = ((target - miss) * (target + miss) * shift.length_squared()).square_root();
        let hit = (length - target) * (length + target) / (approach * length + root);
        self.time = is_certain.select(zero, zero.select_lt(hit, one.select_lt(hit, zero, hit), zero));

        let between = offset + shift * self.time;
        let separation = between.length() - reach;
        self.normal = between.normalized();
        let wound_back = (separation - self.time * shift.dot(self.normal)).max(zero);
        self.points = Few::all(WidePoint::absent(zero));
        self.points[0] =
            WidePoint { point: self.normal * -b.radius, separation: self.time.select(wound_back, separation) };
        self.is_on_face = zero;
        self.is_apart = self.time.select(zero, self.margin.is_below(self.distance));
        let is_missed = (self.time + self.is_apart + is_certain).select(zero, one);
        self.is_passing = (self.distance - approach).select_lt(self.phantom_separation, is_missed, zero);
        // Concentric balls have no normal.
        self.is_contact = (self.is_apart + self.is_passing).select(zero, self.normal.length_squared());
    }

    #[inline(always)]
    fn find_points(&mut self, kernel: Kernel, separation: &WideSeparation<D, L>, max_separation: L) {
        let ([a, b], zero, absent) = (self.movers, max_separation.zero(), max_separation.splat(ABSENT));
        let radii = a.radius + b.radius;
        // A normal close to a face's is snapped to it, or a ball would catch on the edge of each tile.
        let face = self.cores.face_normal(kernel, separation.normal);
        self.is_on_face = zero.splat(FACE_COSINE).select_lt(face.dot(separation.normal), self.is_contact, zero);
        let normal = face.only_if(self.is_on_face, separation.normal);
        self.normal = D::Wide::<L>::rotate(a.rotation, normal);
        self.points = self.cores.clip(kernel, normal, max_separation + radii, self.tolerance);

        // The separation along an axis is the true distance only if some point has that separation.
        let mut least_separation = absent;
        for WidePoint { separation, .. } in self.points.as_ref() {
            least_separation = separation.min(least_separation);
        }
        let takes_nearest = least_separation.select_lt(absent, zero, separation.has_point);
        let allowance = self.is_on_face.select(self.tolerance, (a.extent + b.extent + radii) * ROUNDING);
        let is_found = least_separation.select_lt(separation.distance + allowance, self.is_contact, takes_nearest);
        self.is_contact = is_found.select(self.is_contact, zero);
        let first = &mut self.points[0];
        first.point = separation.point.only_if(takes_nearest, first.point);
        first.separation = takes_nearest.select(separation.distance, first.separation);
        for WidePoint { point, separation } in self.points.as_mut() {
            *point = D::Wide::<L>::rotate(a.rotation, *point - normal * b.radius) + a.position;
            *separation -= radii;
        }
        self.compact_points();
    }

    /// Moves the points that are present to the front, keeping their order.
    #[inline(always)]
    fn compact_points(&mut self) {
        let absent = self.margin.splat(ABSENT_SEPARATION);
        for last in (1..D::MANIFOLD_POINTS).rev() {
            for index in 0..last {
                let (own, next) = (self.points[index], self.points[index + 1]);
                let is_present = own.separation.is_below(absent);
                self.points[index].point = own.point.only_if(is_present, next.point);
                self.points[index].separation = is_present.select(own.separation, next.separation);
                self.points[index + 1].separation = is_present.select(next.separation, absent);
            }
        }
    }

    #[inline(always)]
    pub fn margin(&self, lane: usize) -> f32 {
        self.margin.lane(lane)
    }

    /// Returns three masks: the lanes with a contact, those with another outcome, and those with no outcome.
    #[inline(always)]
    pub fn lanes_by_outcome(&self) -> [u32; 3] {
        let [contacts, others] =
            in_lanes!(self.margin, { [self.is_contact.bits(), (self.is_apart + self.is_passing).bits()] });
        [contacts & !others, others, !(contacts | others)]
    }

    /// Whether the kernel has found a lane's outcome.
    #[inline(always)]
    pub fn has_outcome(&self, lane: usize) -> bool {
        (self.is_apart.lane(lane) > 0.0) | (self.is_passing.lane(lane) > 0.0) | (self.is_contact.lane(lane) > 0.0)
    }

    /// Returns a lane's outcome, and adds any manifold to `manifolds`. A separating axis is given along the world's
    /// axes. `offset` is the vector from A's centre of mass to B's.
    #[inline(always)]
    pub fn outcome(&self, lane: usize, offset: D::Vector, manifolds: &mut Vec<Manifold<D>>) -> Outcome<D> {
        if (self.is_apart.lane(lane) > 0.0) | (self.is_passing.lane(lane) > 0.0) {
            return self.outcome_without_contact(lane);
        }
        let normal = self.normal.lane(lane);
        let manifold =
            manifolds.push_mut(Manifold::with_points(self.point_count(lane), |index| self.point(lane, index, 0.0)));
        let ([a, b], time) = (&self.movers, self.time.lane(lane));
        let shift = b.motion.linear.lane::<D::Vector>(lane) - a.motion.linear.lane(lane);
        (manifold.normal, manifold.offset, manifold.time) = (normal, offset + shift * time, time);
        manifold.is_on_face = self.is_on_face.lane(lane) > 0.0;
        Outcome::Contact(time)
    }

    /// The outcome of a lane that is known to have no contact.
    #[inline(always)]
    pub fn outcome_without_contact(&self, lane: usize) -> Outcome<D> {
        match self.is_apart.lane(lane) > 0.0 {
            true => {
                Outcome::Apart(SeparatingAxis { normal: self.normal.lane(lane), separation: self.distance.lane(lane) })
            }
            false => Outcome::Passing,
        }
    }

    #[inline(always)]
    fn point_count(&self, lane: usize) -> usize {
        self.points.as_ref().iter().map(|point| usize::from(point.separation.lane(lane) < ABSENT_SEPARATION)).sum()
    }

    #[inline(always)]
    fn point(&self, lane: usize, index: usize, force: f32) -> ManifoldPoint<D> {
        let WidePoint { point, separation } = &self.points[index];
        ManifoldPoint { arm: point.lane(lane), separation: separation.lane(lane), force }
    }
}

#[cfg(all(test, feature = "2d", feature = "3d"))]
mod tests;
