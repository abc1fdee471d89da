//! Contact manifolds, one in each lane.
//!
//! Each point has a row along the normal that may only push. A speculative point, whose separation is positive, may
//! approach at separation / h, and one that overlaps is pushed out softly. A soft contact gives way only under the load
//! that it has beyond its preload, which follows its load slowly. So a pile that is too large to be made stiff still
//! does not sag.

mod friction;
mod restitution;
mod review;

use std::mem::offset_of;

use super::batches::Rows;
use super::context::Context;
use super::directory::Directory;
use super::jacobian::{AngularJacobian, InverseMasses};
use super::timing::Timing;
use crate::base::tuning::{SINK_FRACTION, TOUCH_BAND};
use crate::contacts::{ABSENT_SEPARATION, LaneBatch, Pair, SweptForces, WideSurfaces};
use crate::math::wide::{Columns, Lanes, Motion, Vector, lanes_of};
use crate::math::{Dimension, Few};
pub use friction::Friction;
use friction::Surfaces;

/// The fraction of the way to its load that a contact's preload goes in a step.
const PRELOAD_RATE: f32 = 0.02;
/// The deflection that a preload leaves, in half widths of the smaller collider. Without it a tower's corners would
/// flicker between touching and clear.
const PRELOADED_DEFLECTION: f32 = 0.0005;
/// Replaces [`PRELOADED_DEFLECTION`] for a single point. Its normal turns as it is lifted, so a heap that had come to
/// rest would shift and then collapse.
const PRELOADED_POINT_DEFLECTION: f32 = 0.03;

#[derive(Clone, Copy)]
struct PointRow<D: Dimension, L: Lanes> {
    jacobian: AngularJacobian<D, L>,
    /// The effective mass. It is zero in a lane that has no such point.
    mass: L,
    impulse: L,
    first_separation: L,
    separation: L,
    /// The point's distance from the middle of the points.
    radius: D::InSpace<L>,
}

#[derive(Clone, Copy)]
#[repr(C)] // In the order that the sweeps read it.
pub struct ContactBatch<D: Dimension, L: Lanes> {
    /// The most points in any lane.
    count: usize,
    rolls: bool,
    is_bouncy: bool,
    normal: Vector<D, L>,
    /// The speed along the normal that a unit impulse gives, ignoring rotation.
    linear_inverse_mass: L,
    /// The preload, over the sum of the points' masses.
    lift: L,
    inverse_masses: InverseMasses<D, L>,
    points: D::Points<PointRow<D, L>>,
    friction: Friction<D, L>,
    tolerance: L,
    total_impulse: L,
    approach_speed: L,
    /// The normal impulse of the previous step's last substep. The sweeps read neither this field nor those after it,
    /// except where a contact bounces.
    first_impulse: L,
    restitution_threshold: L,
    restitution: L,
    /// Half the width of the smaller collider.
    thickness: L,
    /// The acceleration at which the bodies fall towards each other, in m/s².
    closing_acceleration: L,
    /// The time of the last bounce, in s into the step, or negative if there was none.
    bounce_time: L,
    /// The impulse of a substep under which the contact does not give way.
    preload: L,
}

/// The inputs to a batch that are needed only while preparing it.
struct Staged<D: Dimension, L: Lanes> {
    offset: Vector<D, L>,
    arms: D::Points<Vector<D, L>>,
    surfaces: Surfaces<D, L>,
}

impl<D: Dimension, L: Lanes> ContactBatch<D, L> {
    /// How many bytes of a batch the sweeps read, without friction and with it.
    const NORMAL_BYTES: usize = offset_of!(Self, friction);
    const SWEPT_BYTES: usize = offset_of!(Self, first_impulse);

    pub fn zeroed(zero: L) -> Self {
        let vector = Columns::repeat(zero);
        let jacobian = AngularJacobian::zeroed(zero);
        Self {
            count: 0,
            rolls: false,
            is_bouncy: false,
            normal: vector,
            linear_inverse_mass: zero,
            preload: zero,
            lift: zero,
            inverse_masses: InverseMasses::zeroed(zero),
            points: Few::all(PointRow {
                jacobian,
                mass: zero,
                impulse: zero,
                first_separation: zero,
                separation: zero,
                radius: Few::all(zero),
            }),
            friction: Friction::zeroed(zero),
            tolerance: zero,
            total_impulse: zero,
            first_impulse: zero,
            approach_speed: zero,
            restitution_threshold: zero,
            restitution: zero,
            thickness: zero,
            closing_acceleration: zero,
            bounce_time: zero,
        }
    }

    pub fn is_bouncy(&self) -> bool {
        self.is_bouncy
    }

    /// Loads the manifolds. Also returns bit masks of the lanes that the last step factored, and of those whose pair is
    /// unusual.
    #[inline(always)]
    fn load_lanes(&mut self, zero: L, lanes: &LaneBatch<D>, timing: &Timing) -> (Staged<D, L>, [u32; 2]) {
        let (reader, vector) = (lanes.reader(), Vector::<D, L>::repeat(zero));
        let (headers, mut arms) = (reader.headers(zero), <D::Points<_>>::all(vector));
        (self.count, self.normal) = (headers.count, reader.normal(zero));
        for (index, point) in self.points.as_mut().iter_mut().enumerate().take(self.count) {
            (arms[index], point.first_separation, point.impulse) = reader.point(zero, index);
        }
        let WideSurfaces { static_friction, sliding_friction, restitution, rolling_resistance, thickness, tolerance } =
            reader.surfaces(zero);
        (self.tolerance, self.thickness, self.restitution) = (tolerance, thickness, restitution);
        (self.is_bouncy, self.rolls) = (restitution.any(), rolling_resistance.any());
        self.friction.coefficient = sliding_friction;
        self.friction.rolling_lever = rolling_resistance.select(rolling_resistance * thickness, zero);
        self.preload = reader.preload(zero) * timing.h;
        let surfaces =
            Surfaces { friction: reader.friction(zero), velocity: vector, static_coefficient: static_friction };
        (Staged { offset: reader.offset(zero), arms, surfaces }, [headers.factored, headers.unusual])
    }

    /// Adds to one lane the rare data that its pair keeps: surface velocity, dominance and the offsets of welded
    /// bodies.
    #[inline(always)]
    fn look_up_pair(&mut self, lane: usize, pair: &Pair<D>, context: &Context<D>, staged: &mut Staged<D, L>) {
        staged.surfaces.velocity.set_lane(lane, pair.surface_velocity());
        if let Some(side) = pair.dominant() {
            self.inverse_masses.clear_body(usize::from(side) % 2, lane);
        }
        if !context.welds.is_empty() {
            let [of_first, of_second] = context.offsets_of(pair);
            staged.offset.set_lane(lane, staged.offset.lane::<D::Vector>(lane) + (of_first - of_second));
            for arm in staged.arms.as_mut() {
                arm.set_lane(lane, arm.lane::<D::Vector>(lane) + of_second);
            }
        }
    }

    #[inline(always)]
    pub fn prepare(&mut self, zero: L, rows: &Rows<D, L>, lanes: &LaneBatch<D>, context: &Context<D>, timing: &Timing) {
        let (mut staged, [factored, unusual]) = self.load_lanes(zero, lanes, timing);
        timing.fetch_next_front(self, Self::SWEPT_BYTES, 0, 2);
        self.inverse_masses = InverseMasses::gather(zero, rows);
        for lane in lanes_of(if context.welds.is_empty() { unusual } else { (1 << rows.span().len()) - 1 }) {
            self.look_up_pair(lane, &context.pairs[lanes.pair(lane)], context, &mut staged);
        }
        self.linear_inverse_mass = self.inverse_masses.linear_coupling(self.normal, self.normal);
        if factored != 0 {
            let mut mask = zero;
            lanes_of(factored).for_each(|lane| mask[lane] = 1.0);
            self.limit_warm_start(mask, &mut staged.surfaces, timing);
        }
        timing.fetch_next_front(self, Self::SWEPT_BYTES, 1, 2);
        let velocities = rows.velocities(zero);
        let linear_speed = self.normal.dot(velocities[1].linear - velocities[0].linear);

        let absent = zero.splat(ABSENT_SEPARATION);
        let mut least_separation = zero.splat(ABSENT_SEPARATION);
        self.total_impulse = zero;
        self.approach_speed = zero;
        let mut first_impulse = zero;
        for (index, point) in self.points.as_mut().iter_mut().enumerate().take(self.count) {
            let arm = staged.arms[index];
            point.jacobian = AngularJacobian::along(self.normal, [arm + staged.offset, arm], &self.inverse_masses);
            let mass = (self.linear_inverse_mass + point.jacobian.coupling(&point.jacobian)).inverse_or_zero();
            point.mass = point.first_separation.select_lt(absent, mass, zero);
            point.separation = point.first_separation;
            point.impulse = point.impulse * timing.h;
            first_impulse += point.impulse;
            let approach =
                point.first_separation.select_lt(absent, -linear_speed - point.jacobian.speed(&velocities), zero);

            self.approach_speed = self.approach_speed.max(approach);
            least_separation = least_separation.min(point.separation);
        }
        self.lift = self.preload * self.sum_of_masses(zero).inverse_or_zero();
        if timing.adapts || self.is_bouncy {
            self.first_impulse = first_impulse;

            self.restitution_threshold = context.restitution_threshold(self.normal);
        }
        if self.is_bouncy {
            let falling = rows.inverse_mass_block(zero, 0, 2)[3] - rows.inverse_mass_block(zero, 1, 2)[3];
            self.closing_acceleration = context.gravity_along(self.normal) * falling;
            self.bounce_time = zero.splat(-1.0);
        }

        // Points that are well clear of the surface have no say in where friction acts.
        let mut middle = Vector::<D, L>::repeat(zero);
        let mut weights = zero;
        for (point, &arm) in self.points.as_ref().iter().zip(staged.arms.as_ref()).take(self.count) {
            let weight =
                (self.tolerance * TOUCH_BAND - (point.separation.max(zero) - least_separation.max(zero))).max(zero);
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

    /// Scales down the warm start of the contacts that the last step factored, which `mask` selects.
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

    /// The total normal impulse in this substep.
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
        let mut weights = <D::Points<L>>::all(zero.splat(1.0));
        if !self.is_bouncy {
            return weights;
        }
        let load = self.load(zero);
        for (index, point) in self.points.as_ref().iter().enumerate().take(self.count) {
            let approach = -linear_speed - point.jacobian.speed(velocities);
            let is_incoming = self.is_incoming(zero, approach, point.mass, load);
            let if_bounced = point.separation.select_lt(-self.tolerance, zero, is_incoming);
            weights[index] -= self.bounce_time.select_lt(zero, is_incoming, if_bounced);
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

    /// Solves the normal rows with bias before the bodies move, which pushes overlap out.
    #[inline(always)]
    pub fn solve(&mut self, zero: L, rows: &Rows<D, L>, timing: &Timing) -> [Motion<D, L>; 2] {
        timing.fetch_next_front(self, Self::NORMAL_BYTES, 0, 4);
        let mut velocities = rows.velocities(zero);
        timing.fetch_next_front(self, Self::NORMAL_BYTES, 1, 4);
        let soft = timing.contact[usize::from(rows.is_anchored())];
        let recovery_rate = soft.bias * timing.recovery_scale;
        let fastest_recovery = -timing.max_push_speed * soft.mass_scale;
        let mut linear_speed = self.normal.dot(velocities[1].linear - velocities[0].linear);
        let mut total = zero;
        let weights = self.inelastic_points(zero, linear_speed, &velocities);
        let lift = self.lift * soft.impulse_scale;
        for (index, point) in self.points.as_mut().iter_mut().enumerate().take(self.count) {
            // A point may push as hard as holding its load takes, and beyond that only as hard as recovery may.
            let moment = point.mass * point.separation;
            let holding = point.impulse * soft.impulse_scale - lift * point.mass + moment * soft.bias;
            let recovering = (moment * recovery_rate).max(point.mass * fastest_recovery);
            let kept =
                point.impulse - zero.select_lt(point.separation, moment * timing.inverse_h, holding.max(recovering));
            let mass_scale = zero.select_lt(point.separation, point.mass, point.mass * soft.mass_scale);
            let change = point.set_impulse(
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

    /// Solves without bias after the bodies have moved, which removes the speed of pushing apart, and applies friction.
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
        let release = if is_last { self.tolerance } else { zero.splat(f32::MAX) };
        for point in self.points.as_mut().iter_mut().take(self.count) {
            point.separation = point.first_separation + opening + point.jacobian.speed(&motions);
        }
        let weights = self.inelastic_points(zero, linear_speed, &velocities);
        for (index, point) in self.points.as_mut().iter_mut().enumerate().take(self.count) {
            let bias = release.select_lt(
                point.separation,
                zero.splat(ABSENT_SEPARATION),
                point.separation.max(zero) * timing.inverse_h,
            );
            let kept = point.impulse - point.mass * bias;
            let change = point.set_impulse(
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
            self.friction.solve_twist(self.normal, twist_load, &self.inverse_masses, &mut velocities);
        }
        if self.rolls {
            self.friction.solve_rolling(self.normal, load, &self.inverse_masses, &mut velocities);
        }
        self.friction.solve_tangents(load, &self.inverse_masses, &mut velocities);
        timing.fetch_next_front(self, Self::SWEPT_BYTES, 3, 4);
        velocities
    }

    #[inline(always)]
    pub fn write_back(
        &self,
        zero: L,
        (rows, directory): (&Rows<D, L>, &Directory),
        mut lanes: LaneBatch<D>,
        context: &Context<D>,
        timing: &Timing,
    ) {
        timing.fetch_next_front(self, Self::SWEPT_BYTES, 0, 2);
        let rate = zero.splat(timing.inverse_h);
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
        let borne = masses * self.thickness * self.is_face(zero).select(zero.splat(of_face), zero.splat(of_point));
        let preload =
            (self.preload + ((self.load(zero) - borne).max(zero) - self.preload) * PRELOAD_RATE) * rate + zero;
        let mut points: D::Points<[L; 2]> = Few::all([zero; 2]);
        let (mut least_separation, absent) = (zero.splat(f32::MAX), zero.splat(ABSENT_SEPARATION));
        let mut size = force.dot(force) + torque.dot(torque);
        for (point, row) in points.as_mut().iter_mut().zip(self.points.as_ref()).take(self.count) {
            *point = [row.first_separation.select_lt(absent, row.separation + zero, absent), row.impulse * rate + zero];
            least_separation = row.separation.min(least_separation);
            size += point[1];
        }
        let mut forces = SweptForces {
            points,
            friction: Motion { linear: force, angular: torque },
            preload,
            impulse,
            approach_speed,
        };
        let mut warm_fractions = zero.splat(1.0);
        match directory.only_island() {
            _ if !timing.adapts => {}
            Some(island) => warm_fractions = zero.splat(context.warm_fraction(island)),
            None => {
                for lane in 0..rows.span().len().min(L::COUNT) {
                    warm_fractions[lane] = context.warm_fraction(directory.island_at(rows.second_row(lane)));
                }
            }
        }
        Self::scale_forces(&mut forces, warm_fractions, lanes.reader().preload(zero), size);
        lanes.store(&forces, self.count);
        timing.fetch_next_front(self, Self::SWEPT_BYTES, 1, 2);

        // This follows `Manifold::update_touch`.
        let headers = lanes.reader().headers(zero);
        let is_beyond = |distance: L| {
            least_separation.select_lt(absent, distance.is_below(least_separation), zero.splat(1.0)).bits()
        };
        let is_near = !is_beyond(self.tolerance) | headers.touching & !is_beyond(self.tolerance * TOUCH_BAND);
        let used = (1 << rows.span().len()) - 1;
        let touch_changes = ((impulse.bits() | is_near) ^ headers.touching) & used;
        lanes.toggle_touches(touch_changes);
        lanes.forget_factoring(headers.factored);
        let is_fast = (self.thickness * SINK_FRACTION).is_below(approach_speed * context.dt);
        let has_bounced = if self.is_bouncy { self.bounce_time.select_lt(zero, zero, is_fast).bits() } else { 0 };
        if touch_changes | has_bounced != 0 {
            let mut solved = context.solved();
            solved.touch_changes.extend(lanes_of(touch_changes).map(|lane| lanes.pair(lane)));
            solved
                .bounces
                .extend(lanes_of(has_bounced).map(|lane| (lanes.pair(lane), self.bounce_time[lane] / context.dt)));
        }
    }

    /// Keeps these fractions of the forces as the next step's warm start, and none where their `size` is not finite. An
    /// impact is not a load, so a contact that keeps less than all also keeps its `old_preload`.
    #[inline(always)]
    fn scale_forces(forces: &mut SweptForces<D, L>, fractions: L, old_preload: L, size: L) {
        let (zero, is_sound) = (size.zero(), size.is_below(size.splat(f32::INFINITY)));
        let Motion { linear, angular } = forces.friction * fractions;
        forces.friction.linear = linear.only_if(is_sound, Columns::repeat(zero));
        forces.friction.angular = angular.only_if(is_sound, Columns::repeat(zero));
        for [_, force] in forces.points.as_mut() {
            *force = is_sound.select(*force * fractions, zero);
        }
        forces.preload = is_sound.select(fractions.select_lt(zero.splat(1.0), old_preload, forces.preload), zero);
    }
}

impl<D: Dimension, L: Lanes> PointRow<D, L> {
    /// Sets the impulse to `wanted`, clamped so as not to pull. Applies the angular part of the change, and returns the
    /// change.
    #[inline(always)]
    fn set_impulse(&mut self, wanted: L, velocities: &mut [Motion<D, L>; 2]) -> L {
        let impulse = wanted.max(wanted.splat(0.0));
        let change = impulse - std::mem::replace(&mut self.impulse, impulse);
        self.jacobian.push(change, velocities);
        change
    }
}
