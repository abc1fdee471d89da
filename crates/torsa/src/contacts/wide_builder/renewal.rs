//! The SIMD form of `PairEditor::renew_manifolds`, for plain pairs of convex shapes, one in each lane.
//!
//! Nearly all the branches of the scalar form are unpredictable, so they cost a pair more time than its kernel does.

use super::WideBuilder;
use crate::base::tuning::FLAT_RECYCLE_FRACTION;
use crate::contacts::collide::{MIN_LIKENESS, SAME_PARTS_LIKENESS, Sides, rocking_recycle_fraction};
use crate::contacts::lanes::{ABSENT_SEPARATION, Lane};
use crate::contacts::manifold::Manifold;
use crate::geometry::wide::WidePoint;
use crate::math::wide::{Columns, Real, Vector, WideSpace, in_lanes};
use crate::math::{Dimension, Few};

pub struct WideRenewal<D: Dimension, L: Real> {
    /// The old manifold's normal, point count, and arms with their forces. A lane with no old manifold has no points.
    old_normal: Vector<D, L>,
    old_count: L,
    old_points: D::Points<(Vector<D, L>, L)>,
    /// The offset and the size are those of [`Sides`].
    offset: Vector<D, L>,
    size: L,
    /// The recycle fraction of a manifold that may rock, and B's extent, which is zero for a centred ball.
    rocking_fraction: L,
    extent_of_b: L,
    /// The results: the mask of the lanes whose old manifold is like the new one, the forces of the new points, and the
    /// distance that the bodies can move and still recycle them.
    inherits: L,
    forces: D::Points<L>,
    recycle_distance: L,
}

impl<D: Dimension, L: Real> WideRenewal<D, L> {
    pub fn new(zero: L) -> Self {
        let vector = Columns::repeat(zero);
        Self {
            old_normal: vector,
            old_count: zero,
            old_points: Few::all((vector, zero)),
            offset: vector,
            size: zero,
            rocking_fraction: zero,
            extent_of_b: zero,
            inherits: zero,
            forces: Few::all(zero),
            recycle_distance: zero,
        }
    }

    #[inline(always)]
    pub(super) fn stage_old(&mut self, lane: usize, old: Lane<D>, offset: D::Vector) {
        self.old_normal.set_lane(lane, old.normal());
        self.old_count.set_lane(lane, old.point_count() as u8 as f32);
        for (index, (arm, force)) in self.old_points.as_mut().iter_mut().enumerate() {
            let point = old.point(index);
            arm.set_lane(lane, point.arm);
            force.set_lane(lane, point.force);
        }
        self.offset.set_lane(lane, offset);
    }

    #[inline(always)]
    pub fn stage(&mut self, lane: usize, sides: &Sides<D>, old: Lane<D>) {
        self.stage_old(lane, old, sides.offset);
        self.size.set_lane(lane, sides.size());
        self.rocking_fraction.set_lane(lane, rocking_recycle_fraction(sides.bodies[0]));
        self.extent_of_b.set_lane(lane, sides.bodies[1].design.max_extent);
    }

    /// Warm starts the contacts in `built`, and modifies them in place. Afterwards `built` gives valid outcomes only
    /// for the lanes without a contact.
    pub fn renew(&mut self, built: &mut WideBuilder<D, L>) {
        in_lanes!(self.size, {
            let shift = built.movers[1].motion.linear - built.movers[0].motion.linear;
            self.offset += shift * built.time;
            self.find_recycle_distance(built);
            self.inherit(built);
            self.center_in_step(built, shift);
            let (zero, absent) = (self.size.zero(), self.size.splat(ABSENT_SEPARATION));
            for WidePoint { point, separation } in built.points.as_mut() {
                (*point, *separation) =
                    (point.only_if(separation.is_below(absent), Columns::repeat(zero)), separation.min(absent));
            }
        });
    }

    #[inline(always)]
    fn find_recycle_distance(&mut self, built: &WideBuilder<D, L>) {
        let (zero, one) = (self.size.zero(), self.size.splat(1.0));
        let mut bearing = zero;
        for point in built.points.as_ref() {
            bearing += built.tolerance.select_lt(point.separation, zero, one);
        }
        let may_rock = bearing.select_lt(zero.splat(D::AXES as f32), bearing, zero);
        let may_rock = built.is_on_face.select(self.extent_of_b.select(may_rock, zero), may_rock);
        let fraction = may_rock.select(self.rocking_fraction, zero.splat(FLAT_RECYCLE_FRACTION));
        self.recycle_distance = (self.size * fraction).min(built.time.select(zero, built.margin * 0.5));
    }

    /// Passes each old point's force to the nearest new point, or to the first of them in a tie.
    #[inline(always)]
    fn inherit(&mut self, built: &WideBuilder<D, L>) {
        let (zero, absent) = (self.size.zero(), self.size.splat(ABSENT_SEPARATION));
        let likeness = built.normal.dot(self.old_normal) + SAME_PARTS_LIKENESS;
        self.inherits = zero.splat(MIN_LIKENESS).select_lt(likeness, self.old_count, zero);
        self.forces = Few::all(zero);
        for (index, &(arm, force)) in self.old_points.as_ref().iter().enumerate() {
            let (mut least, mut heir) = (absent, zero);
            for (place, WidePoint { point, separation }) in built.points.as_ref().iter().enumerate() {
                let distance = separation.select_lt(absent, (*point - arm).length_squared(), absent);
                heir = distance.select_lt(least, zero.splat(place as f32), heir);
                least = distance.min(least);
            }
            let force = zero.splat(index as f32).select_lt(self.inherits, force.max(zero), zero);
            for (place, sum) in self.forces.as_mut().iter_mut().enumerate() {
                *sum += (heir - place as f32).magnitude().select(zero, force);
            }
        }
    }

    /// The SIMD form of [`Manifold::center_in_step`], for manifolds on a face that bear a load.
    #[inline(always)]
    fn center_in_step(&mut self, built: &mut WideBuilder<D, L>, shift: Vector<D, L>) {
        let (zero, half, [a, b]) = (self.size.zero(), self.size.splat(0.5), &built.movers);
        let mut load = zero;
        for &force in self.forces.as_ref() {
            load += force;
        }
        let is_centered = built.time.select(zero, built.is_on_face.select(load, zero));
        let mut normal = built.normal + D::Wide::<L>::cross_spin(a.motion.angular, built.normal) * half;
        let length = normal.length();
        for axis in 0..D::AXES {
            normal[axis] = normal[axis] / length;
        }
        let normal = normal.only_if(a.motion.angular.length_squared(), built.normal);
        let (before, after) = (built.normal * b.radius, normal * b.radius);
        for WidePoint { point, .. } in built.points.as_mut() {
            let carried =
                *point + (D::Wide::<L>::cross_spin(b.motion.angular, *point + before) * half + (before - after));
            *point = carried.only_if(is_centered, *point);
        }
        self.offset = (self.offset + shift * half).only_if(is_centered, self.offset);
        built.normal = normal.only_if(built.is_contact.select(is_centered, zero), built.normal);
        built.time = is_centered.select(half, built.time);
    }

    /// Overwrites a lane's old manifold with the new one, and returns its recycle distance.
    #[inline(always)]
    pub fn store(&self, built: &WideBuilder<D, L>, lane: usize, manifold: Lane<D>) -> f32 {
        if self.inherits.lane(lane) == 0.0 {
            manifold.set_warm_start(&Manifold::blank());
        }
        let frame = [built.normal.lane(lane), self.offset.lane(lane)];
        manifold.set_frame(frame, built.time.lane(lane), built.is_on_face.lane(lane) > 0.0);
        manifold.set_impulse(0.0, 0.0);
        manifold.set_points(built.point_count(lane), |index| built.point(lane, index, self.forces[index].lane(lane)));
        self.recycle_distance.lane(lane)
    }
}
