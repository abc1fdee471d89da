//! Contact manifolds, one in each lane.
//!
//! Each point has a row along the normal that may only push. A point with a gap may approach at gap / h, and one that
//! overlaps is pushed out softly. A soft contact gives way only under the load that it has beyond its preload, which follows
//! its load slowly. So a pile that is too large to be made stiff still does not sag.

mod friction;
mod restitution;
mod review;

use std::mem::offset_of;
use std::ops::Range;

use super::batches::Rows;
use super::context::Context;
use super::jacobian::{AngularJacobian, InverseMasses};
use super::loans::Loans;
use super::timing::Timing;
use crate::base::PairId;
use crate::base::tuning::{SINK_SHARE, TOUCH_BAND};
use crate::contacts::Pair;
use crate::math::wide::{Columns, Lanes, Motion, Vector, lanes_of};
use crate::math::{Dimension, Few};
use crate::model::Coefficients;
pub use friction::Friction;
use friction::Surfaces;

/// The fraction of the way to its load that a contact's preload goes in a step.
const PRELOAD_RATE: f32 = 0.02;
/// In half widths of the smaller collider. A preload leaves this much give, without which a tower's corners would flicker
/// between touching and clear.
const PRELOADED_DEFLECTION: f32 = 0.0005;
/// The same for a single point. Its normal turns as it is lifted, so a heap that had come to rest would shift and then collapse.
const PRELOADED_POINT_DEFLECTION: f32 = 0.03;

#[derive(Clone, Copy)]
struct PointRow<D: Dimension, L: Lanes> {
    jacobian: AngularJacobian<D, L>,
    /// Zero in a lane that has no such point.
    mass: L,
    impulse: L,
    first_gap: L,
    gap: L,
    /// From the middle of the points.
    radius: D::InSpace<L>,
}

#[derive(Clone, Copy)]
#[repr(C)] // In the order that the sweeps read it.
pub struct ContactBatch<D: Dimension, L: Lanes> {
    /// The most points in any lane.
    count: usize,
    rolls: bool,
    is_bouncy: bool,
    /// For each side, a bit for each lane whose body there is dominant.
    dominant: [u16; 2],
    normal: Vector<D, L>,
    /// The speed along the normal that a unit impulse gives, without turning.
    linear_inverse_mass: L,
    /// The preload, over the sum of the points' masses.
    lift: L,
    inverse_masses: InverseMasses<D, L>,
    points: D::Points<PointRow<D, L>>,
    friction: Friction<D, L>,
    tolerance: L,
    total_impulse: L,
    approach_speed: L,
    /// Of the last substep of the step before. Only a bounce or a review reads this and what follows it.
    first_impulse: L,
    least_bounce_speed: L,
    restitution: L,
    /// Half the width of the smaller collider.
    thickness: L,
    /// m/s². How fast its bodies fall towards each other.
    closing_acceleration: L,
    /// s into the step, of its last bounce, or negative.
    bounce_time: L,
    /// The impulse of a substep under which it does not give way.
    preload: L,
}

/// What is read lane by lane, and needed only while preparing.
struct Staged<D: Dimension, L: Lanes> {
    offset: Vector<D, L>,
    arms: D::Points<Vector<D, L>>,
    surfaces: Surfaces<D, L>,
    /// The mask of where the last step factored the contact, if there may be any.
    was_factored: Option<L>,
}

impl<D: Dimension, L: Lanes> ContactBatch<D, L> {
    /// The gap of a point that a lane lacks.
    const ABSENT: f32 = 1e18;
    /// How much of a batch the sweeps read, without friction and with it.
    const NORMAL_BYTES: usize = offset_of!(Self, friction);
    const SWEPT_BYTES: usize = offset_of!(Self, first_impulse);

    pub fn zeroed(zero: L) -> Self {
        let vector = Columns::repeat(zero);
        let jacobian = AngularJacobian::zeroed(zero);
        Self {
            count: 0,
            rolls: false,
            is_bouncy: false,
            dominant: [0; 2],
            normal: vector,
            linear_inverse_mass: zero,
            preload: zero,
            lift: zero,
            inverse_masses: InverseMasses::zeroed(zero),
            points: Few::all(PointRow {
                jacobian,
                mass: zero,
                impulse: zero,
                first_gap: zero,
                gap: zero,
                radius: Few::all(zero),
            }),
            friction: Friction::zeroed(zero),
            tolerance: zero,
            total_impulse: zero,
            first_impulse: zero,
            approach_speed: zero,
            least_bounce_speed: zero,
            restitution: zero,
            thickness: zero,
            closing_acceleration: zero,
            bounce_time: zero,
        }
    }

    pub fn is_bouncy(&self) -> bool {
        self.is_bouncy
    }

    #[inline(always)]
    fn stage(&mut self, zero: L, span: Range<usize>, context: &Context<D>, timing: &Timing) -> Staged<D, L> {
        let vector = Vector::<D, L>::repeat(zero);
        let mut staged: Staged<D, L> = Staged {
            offset: vector,
            arms: Few::all(vector),
            surfaces: Surfaces { friction: Motion::zeroed(zero), velocity: vector, static_coefficient: zero },
            was_factored: None,
        };
        self.dominant = [0; 2];
        self.normal = vector;
        (self.tolerance, self.preload, self.restitution) = (zero, zero, zero);
        (self.friction.coefficient, self.friction.rolling_lever) = (zero, zero);
        for point in self.points.as_mut() {
            point.first_gap = zero.filled(Self::ABSENT);
            point.impulse = zero;
        }
        let (edges, mut count, mut is_unusual) = (&context.layout.contacts[span.clone()], 0, false);
        for (lane, (edge, pair)) in edges.iter().zip(context.pairs.each(span.clone())).enumerate().take(L::COUNT) {
            timing.fetch_next_front(self, Self::SWEPT_BYTES, lane, L::COUNT);
            context.pairs.prefetch(span.end + lane, usize::MAX);
            let manifold = &pair.manifolds[edge.constraint.1 as usize];
            self.set_coefficients(lane, &pair.coefficients, &mut staged.surfaces);
            self.normal.set_lane(lane, manifold.normal);
            (self.tolerance[lane], self.thickness[lane]) = (pair.tolerance, pair.thickness);
            self.preload[lane] = manifold.preload;
            staged.offset.set_lane(lane, manifold.offset);
            staged.surfaces.friction.set_lane(lane, manifold.friction);
            for ((point, row), arm) in manifold.points().iter().zip(self.points.as_mut()).zip(staged.arms.as_mut()) {
                (row.first_gap[lane], row.impulse[lane]) = (point.gap, point.force);
                arm.set_lane(lane, point.arm);
            }
            count = count.max(manifold.points().len());
            is_unusual |= pair.has_surfaces() | manifold.was_factored | pair.dominant.is_some();
        }
        self.count = count;
        if is_unusual || !context.welds.is_empty() {
            self.stage_unusual(zero, span, context, &mut staged);
        }
        self.preload = self.preload * timing.h;
        self.is_bouncy = self.restitution.any();
        self.rolls = self.friction.rolling_lever.any();
        self.friction.rolling_lever =
            self.friction.rolling_lever.select(self.friction.rolling_lever * self.thickness, zero);
        staged
    }

    /// It leaves the rolling resistance in the place of its lever.
    #[inline(always)]
    fn set_coefficients(&mut self, lane: usize, coefficients: &Coefficients, surfaces: &mut Surfaces<D, L>) {
        surfaces.static_coefficient[lane] = coefficients.static_friction;
        self.friction.coefficient[lane] = coefficients.sliding_friction;
        self.restitution[lane] = coefficients.restitution;
        self.friction.rolling_lever[lane] = coefficients.rolling_resistance;
    }

    /// Adds what few contacts have.
    #[inline(always)]
    fn stage_unusual(&mut self, zero: L, span: Range<usize>, context: &Context<D>, staged: &mut Staged<D, L>) {
        let edges = &context.layout.contacts[span.clone()];
        for (lane, (edge, pair)) in edges.iter().zip(context.pairs.each(span)).enumerate().take(L::COUNT) {
            let manifold = &pair.manifolds[edge.constraint.1 as usize];
            self.set_coefficients(lane, pair.coefficients_of(manifold), &mut staged.surfaces);
            staged.surfaces.velocity.set_lane(lane, pair.surface_velocity());
            staged.was_factored.get_or_insert(zero)[lane] = manifold.was_factored.into();
            if let Some(side) = pair.dominant {
                self.dominant[usize::from(side) % 2] |= 1 << lane;
            }
            if !context.welds.is_empty() {
                let [of_first, of_second] = context.offsets_of(pair);
                staged.offset.set_lane(lane, manifold.offset + (of_first - of_second));
                for (point, arm) in manifold.points().iter().zip(staged.arms.as_mut()) {
                    arm.set_lane(lane, point.arm + of_second);
                }
            }
        }
    }

    #[inline(always)]
    pub fn prepare(&mut self, zero: L, rows: &Rows<D, L>, context: &Context<D>, timing: &Timing) {
        let mut staged = self.stage(zero, rows.span(), context, timing);
        self.inverse_masses = InverseMasses::gather(zero, rows);
        for (side, mut lanes) in self.dominant.into_iter().enumerate() {
            while lanes != 0 {
                self.inverse_masses.clear_body(side, lanes.trailing_zeros() as usize);
                lanes &= lanes - 1;
            }
        }
        self.linear_inverse_mass = self.inverse_masses.linear_coupling(self.normal, self.normal);
        if let Some(mask) = staged.was_factored {
            self.limit_warm_start(mask, &mut staged.surfaces, timing);
        }
        let velocities = rows.velocities(zero);
        let linear_speed = self.normal.dot(velocities[1].linear - velocities[0].linear);

        let absent = zero.filled(Self::ABSENT);
        let mut least_gap = zero.filled(Self::ABSENT);
        self.total_impulse = zero;
        self.approach_speed = zero;
        let mut first_impulse = zero;
        for (index, point) in self.points.as_mut().iter_mut().enumerate().take(self.count) {
            let arm = staged.arms[index];
            point.jacobian = AngularJacobian::along(self.normal, [arm + staged.offset, arm], &self.inverse_masses);
            let mass = (self.linear_inverse_mass + point.jacobian.coupling(&point.jacobian)).inverse_or_zero();
            point.mass = point.first_gap.if_below(absent, mass, zero);
            point.gap = point.first_gap;
            point.impulse = point.impulse * timing.h;
            first_impulse += point.impulse;
            let approach = point.first_gap.if_below(absent, -linear_speed - point.jacobian.speed(&velocities), zero);

            self.approach_speed = self.approach_speed.at_least(approach);
            least_gap = least_gap.at_most(point.gap);
        }
        self.lift = self.preload * self.sum_of_masses(zero).inverse_or_zero();
        if timing.adapts || self.is_bouncy {
            self.first_impulse = first_impulse;

            self.least_bounce_speed = context.least_bounce_speed(self.normal);
        }
        if self.is_bouncy {
            let falling = rows.inverse_mass_block(zero, 0, 2)[3] - rows.inverse_mass_block(zero, 1, 2)[3];
            self.closing_acceleration = context.gravity_along(self.normal) * falling;
            self.bounce_time = zero.filled(-1.0);
        }

        // Points that are well clear of the surface have no say in where friction acts.
        let mut middle = Vector::<D, L>::repeat(zero);
        let mut weights = zero;
        for (point, &arm) in self.points.as_ref().iter().zip(staged.arms.as_ref()).take(self.count) {
            let weight =
                (self.tolerance * TOUCH_BAND - (point.gap.at_least(zero) - least_gap.at_least(zero))).at_least(zero);
            middle += arm * weight;
            weights += weight;
        }
        middle = middle * weights.inverse_or_zero();
        if D::AXES == 3 {
            for (point, &arm) in self.points.as_mut().iter_mut().zip(staged.arms.as_ref()).take(self.count) {
                point.radius[0] = (arm - middle).dot(arm - middle).square_root();
            }
        }
        self.friction.place(self.normal, [middle + staged.offset, middle], &self.inverse_masses);
        self.friction.begin(self.normal, &staged.surfaces, &velocities, timing);
    }

    /// Where `mask` holds, the last step factored the contact.
    #[inline(always)]
    fn limit_warm_start(&mut self, mask: L, surfaces: &mut Surfaces<D, L>, timing: &Timing) {
        let speed = mask * self.load(mask.zero()) * self.linear_inverse_mass * timing.h;
        let fraction = timing.inherited_fraction(speed);
        surfaces.friction = surfaces.friction * fraction;
        for point in self.points.as_mut() {
            point.impulse = point.impulse * fraction;
        }
    }

    /// The mask of the lanes that have more than one point.
    #[inline(always)]
    fn is_face(&self, zero: L) -> L {
        if self.count > 1 { self.points[1].mass } else { zero }
    }

    #[inline(always)]
    fn sum_of_masses(&self, zero: L) -> L {
        let mut sum = zero;
        for point in self.points.as_ref().iter().take(self.count) {
            sum += point.mass;
        }
        sum
    }

    /// The impulse along the normal, in this substep.
    #[inline(always)]
    fn load(&self, zero: L) -> L {
        let mut load = zero;
        for point in self.points.as_ref().iter().take(self.count) {
            load += point.impulse;
        }
        load
    }

    /// For each point, 0 if it is left for a bounce, and otherwise 1.
    #[inline(always)]
    fn inelastic_points(&self, zero: L, linear_speed: L, velocities: &[Motion<D, L>; 2]) -> D::Points<L> {
        let mut weights = <D::Points<L>>::all(zero.filled(1.0));
        if !self.is_bouncy {
            return weights;
        }
        let load = self.load(zero);
        for (index, point) in self.points.as_ref().iter().enumerate().take(self.count) {
            let approach = -linear_speed - point.jacobian.speed(velocities);
            let is_incoming = self.is_incoming(zero, approach, point.mass, load);
            let if_bounced = point.gap.if_below(-self.tolerance, zero, is_incoming);
            weights[index] -= self.bounce_time.if_below(zero, is_incoming, if_bounced);
        }
        weights
    }

    #[inline(always)]
    pub fn warm_start(&mut self, zero: L, rows: &mut Rows<D, L>, timing: &Timing) {
        timing.fetch_next_front(self, Self::SWEPT_BYTES, 0, 4);
        let mut velocities = rows.velocities(zero);
        let mut total = zero;
        timing.fetch_next_front(self, Self::SWEPT_BYTES, 1, 4);
        for point in self.points.as_ref().iter().take(self.count) {
            point.jacobian.push(point.impulse, &mut velocities);
            total += point.impulse;
        }
        self.inverse_masses.push(self.normal * total, &mut velocities);
        timing.fetch_next_front(self, Self::SWEPT_BYTES, 2, 4);
        self.friction.push(self.friction.impulses, &self.inverse_masses, &mut velocities);
        if D::AXES == 3 || self.rolls {
            self.inverse_masses.twist(self.friction.torque(self.normal), &mut velocities);
        }
        timing.fetch_next_front(self, Self::SWEPT_BYTES, 3, 4);
        rows.set_velocities(velocities);
    }

    /// The sweep before the bodies move, which pushes overlap out.
    #[inline(always)]
    pub fn solve(&mut self, zero: L, rows: &Rows<D, L>, timing: &Timing) -> [Motion<D, L>; 2] {
        timing.fetch_next_front(self, Self::NORMAL_BYTES, 0, 4);
        let mut velocities = rows.velocities(zero);
        timing.fetch_next_front(self, Self::NORMAL_BYTES, 1, 4);
        let soft = timing.contact[usize::from(rows.is_anchored())];
        let recovery_rate = soft.bias * timing.recovery_share;
        let fastest_recovery = -timing.max_push_speed * soft.mass_scale;
        let mut linear_speed = self.normal.dot(velocities[1].linear - velocities[0].linear);
        let mut total = zero;
        let weights = self.inelastic_points(zero, linear_speed, &velocities);
        let lift = self.lift * soft.impulse_scale;
        for (index, point) in self.points.as_mut().iter_mut().enumerate().take(self.count) {
            // It may push as hard as holding its load takes, and beyond that only as hard as recovery may.
            let moment = point.mass * point.gap;
            let holding = point.impulse * soft.impulse_scale - lift * point.mass + moment * soft.bias;
            let recovering = (moment * recovery_rate).at_least(point.mass * fastest_recovery);
            let kept =
                point.impulse - zero.if_below(point.gap, moment * timing.inverse_h, holding.at_least(recovering));
            let mass_scale = zero.if_below(point.gap, point.mass, point.mass * soft.mass_scale);
            let change = point.settle(
                (kept - mass_scale * (linear_speed + point.jacobian.speed(&velocities))) * weights[index],
                &mut velocities,
            );
            linear_speed += self.linear_inverse_mass * change;
            total += change;
        }
        timing.fetch_next_front(self, Self::NORMAL_BYTES, 2, 4);
        self.inverse_masses.push(self.normal * total, &mut velocities);
        timing.fetch_next_front(self, Self::NORMAL_BYTES, 3, 4);
        velocities
    }

    /// The sweep after the bodies have moved, which takes back the speed of pushing apart and applies friction.
    /// After the last substep a point that is still clear is left to the next step, which then knows its true speed.
    #[inline(always)]
    pub fn relax(&mut self, zero: L, rows: &Rows<D, L>, timing: &Timing, is_last: bool) -> [Motion<D, L>; 2] {
        timing.fetch_next_front(self, Self::SWEPT_BYTES, 0, 4);
        let motions = rows.motions(zero);
        let mut velocities = rows.velocities(zero);
        timing.fetch_next_front(self, Self::SWEPT_BYTES, 1, 4);
        let opening = self.normal.dot(motions[1].linear - motions[0].linear);
        let mut linear_speed = self.normal.dot(velocities[1].linear - velocities[0].linear);
        let mut total = zero;
        let mut load = zero;
        let mut twist_load = zero;
        let release = if is_last { self.tolerance } else { zero.filled(f32::MAX) };
        for point in self.points.as_mut().iter_mut().take(self.count) {
            point.gap = point.first_gap + opening + point.jacobian.speed(&motions);
        }
        let weights = self.inelastic_points(zero, linear_speed, &velocities);
        for (index, point) in self.points.as_mut().iter_mut().enumerate().take(self.count) {
            let bias =
                release.if_below(point.gap, zero.filled(Self::ABSENT), point.gap.at_least(zero) * timing.inverse_h);
            let kept = point.impulse - point.mass * bias;
            let change = point.settle(
                (kept - point.mass * (linear_speed + point.jacobian.speed(&velocities))) * weights[index],
                &mut velocities,
            );
            linear_speed += self.linear_inverse_mass * change;
            total += change;
            load += point.impulse;
            if D::AXES == 3 {
                twist_load += point.impulse * point.radius[0];
            }
        }
        timing.fetch_next_front(self, Self::SWEPT_BYTES, 2, 4);
        self.total_impulse += load;
        self.inverse_masses.push(self.normal * total, &mut velocities);
        if D::AXES == 3 {
            self.friction.resist_twist(self.normal, twist_load, &self.inverse_masses, &mut velocities);
        }
        if self.rolls {
            self.friction.resist_rolling(self.normal, load, &self.inverse_masses, &mut velocities);
        }
        self.friction.resist_slip(load, &self.inverse_masses, &mut velocities);
        timing.fetch_next_front(self, Self::SWEPT_BYTES, 3, 4);
        velocities
    }

    #[inline(always)]
    pub fn write_back(
        &self,
        zero: L,
        span: Range<usize>,
        pairs: &mut Loans<PairId, Pair<D>>,
        context: &Context<D>,
        timing: &Timing,
    ) {
        let rate = zero.filled(timing.inverse_h);
        let force = self.friction.linear(self.friction.impulses) * rate;
        let torque = self.friction.torque(self.normal) * rate;
        // Whether a kernel skipped a batch of zeros depends on the lane width, so -0 is turned into 0 by adding zero.
        let force = force + Columns::repeat(zero);
        let torque = torque + Columns::repeat(zero);
        let impulse = self.total_impulse + zero;
        let approach_speed = self.approach_speed + zero;
        let masses = self.sum_of_masses(zero);
        let soft = timing.contact[0];
        let stiffness = soft.bias / soft.impulse_scale;
        let [of_face, of_point] = [PRELOADED_DEFLECTION * stiffness, PRELOADED_POINT_DEFLECTION * stiffness];
        let borne = masses * self.thickness * self.is_face(zero).select(zero.filled(of_face), zero.filled(of_point));
        let preload =
            (self.preload + ((self.load(zero) - borne).at_least(zero) - self.preload) * PRELOAD_RATE) * rate + zero;
        let mut points: D::Points<[L; 2]> = Few::all([zero; 2]);
        let mut least_gap = zero.filled(f32::MAX);
        let mut size = force.dot(force) + torque.dot(torque);
        for (point, row) in points.as_mut().iter_mut().zip(self.points.as_ref()).take(self.count) {
            *point = [row.gap + zero, row.impulse * rate + zero];
            least_gap = row.gap.at_most(least_gap);
            size += point[1];
        }
        let friction = Motion { linear: force, angular: torque };
        let edges = &context.layout.contacts[span.clone()];
        // A blow is no load, and does not count towards the preload.
        let mut warm_fractions = zero.filled(1.0);
        for (lane, edge) in edges.iter().enumerate().take(if timing.adapts { L::COUNT } else { 0 }) {
            warm_fractions[lane] = context.warm_fraction(context.island_of(edge));
        }
        let (is_struck, is_sound) =
            (warm_fractions.is_below(zero.filled(1.0)).bits(), size.is_below(zero.filled(f32::INFINITY)).bits());
        let is_fast = (self.thickness * SINK_SHARE).is_below(approach_speed * context.dt);
        let has_bounced = if self.is_bouncy { self.bounce_time.if_below(zero, zero, is_fast).bits() } else { 0 };
        let (mut touch_changes, unusual) = (0, is_struck | !is_sound);
        for (lane, edge) in edges.iter().enumerate().take(L::COUNT) {
            if timing.is_cold {
                timing.fetch_next_front(self, Self::SWEPT_BYTES, lane, L::COUNT);
                pairs.prefetch(span.end + lane, usize::MAX);
            }
            let Some(pair) = pairs.at_mut(span.start + lane) else { continue };
            let manifold = &mut pair.manifolds[edge.constraint.1 as usize];
            for (point, [gap, force]) in manifold.points_mut().iter_mut().zip(points.as_ref()) {
                (point.gap, point.force) = (gap[lane], force[lane]);
            }
            manifold.friction = friction.lane(lane);
            (manifold.impulse, manifold.approach_speed) = (impulse[lane], approach_speed[lane]);
            manifold.was_factored = false;
            match (unusual >> lane & 1, is_sound >> lane & 1) {
                (0, _) => manifold.preload = preload[lane],
                (_, 0) => manifold.forget_forces(),
                _ => manifold.scale_forces(warm_fractions[lane]),
            }
            touch_changes |= u32::from(manifold.update_touch(least_gap[lane], pair.tolerance)) << lane;
        }
        if touch_changes | has_bounced != 0 {
            let mut solved = context.solved();
            solved.touch_changes.extend(lanes_of(touch_changes).map(|lane| edges[lane].constraint.0));
            solved.bounces.extend(
                lanes_of(has_bounced).map(|lane| (edges[lane].constraint.0, self.bounce_time[lane] / context.dt)),
            );
        }
    }
}

impl<D: Dimension, L: Lanes> PointRow<D, L> {
    /// Takes `wanted` as its impulse, unless that pulls, and applies the angular part of the change.
    #[inline(always)]
    fn settle(&mut self, wanted: L, velocities: &mut [Motion<D, L>; 2]) -> L {
        let impulse = wanted.at_least(wanted.filled(0.0));
        let change = impulse - std::mem::replace(&mut self.impulse, impulse);
        self.jacobian.push(change, velocities);
        change
    }
}
