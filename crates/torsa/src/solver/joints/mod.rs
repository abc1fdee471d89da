//! Joints with the same rows, one in each lane.
//!
//! The rows are measured anew in every substep, and each is then made orthogonal, in the metric of the masses, to the
//! locked rows before it. So one pass solves a joint's locks exactly, and a limit, a spring or a motor feels the mass
//! that the joint really moves: that of a door about its hinge, not about its middle. Where the first locks make
//! a [`PointConstraint`], that takes their place.

mod ball_motor;
mod joint_row;
mod point_constraint;
mod review;

use std::f32::consts::TAU;
use std::mem::offset_of;

use super::batches::Rows;
use super::context::Context;
use super::coordinates::{Frames, Measure};
use super::jacobian::{AngularJacobian, InverseMasses};
use super::loans::Loans;
use super::softness::Softness;
use super::start_pose::StartPose;
use super::timing::Timing;
use crate::base::JointId;
use crate::base::tuning::REDUNDANT_FRACTION;
use crate::math::wide::{Columns, Lanes, Motion, Turn, Vector, WideSpace};
use crate::math::{Dimension, Linear, Rotation, Spatial};
use crate::model::{Coordinate, Joint, JointKind, Role};
use ball_motor::drive_ball;
use joint_row::WideJointRow;
use point_constraint::PointConstraint;

/// How many bytes of a joint are read if it has only a point constraint.
const BARE_JOINT_BYTES: usize = 128;

#[derive(Clone)]
#[repr(C)] // What a bare point constraint needs comes first.
pub struct JointBatch<D: Dimension, L: Lanes> {
    rows: Vec<WideJointRow<D, L>>,
    locks: u8,
    /// Whether the joints have a point constraint. If not, only the arms of `point_constraint` are used.
    has_point_constraint: bool,
    /// Whether a joint in any lane may break, or may load a weld.
    sums_impulses: bool,
    inverse_masses: InverseMasses<D, L>,
    point_constraint: PointConstraint<D, L>,
    /// How much faster the anchors part along the chords of their arcs than along the tangents.
    bend: Vector<D, L>,
    /// The frames when the step began.
    first: Frames<D, L>,
    aim: Turn<D, L>,
    /// The impulse in this step so far, if `sums_impulses` is set.
    total_impulse: Motion<D, L>,
}

impl<D: Dimension, L: Lanes> JointBatch<D, L> {
    /// How many bytes of a batch are read by the sweeps that do not measure its rows anew.
    const IMPULSE_BYTES: usize = offset_of!(Self, first);

    /// How many bytes of a batch are read by [`Self::relax`], which measures the rows anew.
    #[inline(always)]
    fn measured_bytes(&self) -> usize {
        if self.rows.is_empty() { offset_of!(Self, first.rotations) } else { offset_of!(Self, total_impulse) }
    }

    pub fn zeroed(zero: L) -> Self {
        let vector = Columns::repeat(zero);
        let turn = D::Wide::<L>::unturned(zero);
        Self {
            rows: Vec::new(),
            locks: 0,
            has_point_constraint: false,
            sums_impulses: false,

            inverse_masses: InverseMasses::zeroed(zero),
            point_constraint: PointConstraint::zeroed(zero),
            bend: vector,
            first: Frames { arms: [vector; 2], separation: vector, rotations: [turn; 2] },
            aim: turn,
            total_impulse: Motion::zeroed(zero),
        }
    }

    #[inline(always)]
    pub fn prepare(&mut self, zero: L, rows: &Rows<D, L>, context: &Context<D>, timing: &Timing) {
        self.inverse_masses = InverseMasses::gather(zero, rows);
        let span = rows.span();
        let model = context.joints.at(span.start);
        self.has_point_constraint = model.has_point_constraint;
        self.point_constraint.impulse = Columns::repeat(zero);
        self.sums_impulses = !context.welds.is_empty();

        self.lay_out_rows(zero, model);
        for (lane, index) in span.clone().enumerate().take(L::COUNT) {
            timing.fetch_next(self, lane, L::COUNT);
            context.joints.prefetch(span.end + lane, self.joint_bytes(lane));
            self.stage(lane, context.joints.at(index), context, timing);
        }
        if self.sums_impulses {
            self.total_impulse = Motion::zeroed(zero);
        }
        self.place_frames(zero, rows);
        self.place_point_constraint(zero, self.first.arms, self.first.separation);
        if !self.rows.is_empty() {
            self.measure(zero, &{ self.first });
        }
        self.predict_bend(zero, &rows.velocities(zero), timing);
    }

    /// Lays out the rows of `model`. The two limits of a coordinate share a row, since measuring is most of a row's
    /// cost.
    #[inline(always)]
    fn lay_out_rows(&mut self, zero: L, model: &Joint<D>) {
        let mut count = 0;
        self.locks = 0;
        for (row, source) in model.loose_rows().iter().zip(model.point_rows() as u8..) {
            let is_lower =
                |wide: &&mut WideJointRow<D, L>| (wide.role, wide.coordinate) == (Role::Lower, row.coordinate);
            if row.role == Role::Upper
                && let Some(lower) = self.rows[..count].iter_mut().find(is_lower)
            {
                lower.upper_source = Some(source);
                continue;
            }
            if count == self.rows.len() {
                self.rows.push(WideJointRow::zeroed(zero));
            }
            let wide = &mut self.rows[count];
            (wide.coordinate, wide.role) = (row.coordinate, row.role);
            (wide.source, wide.upper_source) = (source, None);
            wide.impulse = zero;
            self.locks += u8::from(row.role == Role::Lock);
            count += 1;
        }
        self.rows.truncate(count);
    }

    /// How many bytes of a joint to prefetch. A bare point constraint needs only the start, except in the first lane,
    /// whose rows stand for the batch's.
    #[inline(always)]
    fn joint_bytes(&self, lane: usize) -> usize {
        if lane > 0 && self.rows.is_empty() { BARE_JOINT_BYTES } else { size_of::<Joint<D>>() }
    }

    /// Loads one joint into a lane. Its frames are left in the bodies' own frames, not yet placed in the world.
    #[inline(always)]
    fn stage(&mut self, lane: usize, joint: &Joint<D>, context: &Context<D>, timing: &Timing) {
        let (frames, h) = (context.frames_of(joint), timing.h);
        let mut warm_time = h * joint.warm_fraction;
        if joint.was_factored {
            let inverse_mass = self.linear_inverse_mass(self.bend[0].zero())[lane];
            warm_time *= timing.inherited_fraction(joint.reaction.linear.length() * inverse_mass * warm_time);
        }
        for side in 0..2 {
            self.first.arms[side].set_lane(lane, frames[side].position);
        }
        self.point_constraint.impulse.set_lane(lane, joint.reaction.linear * warm_time);
        self.sums_impulses |= joint.options.is_breakable();
        if self.rows.is_empty() {
            return;
        }
        for side in 0..2 {
            self.first.rotations[side].set_turn(lane, frames[side].rotation.parts());
        }
        if let JointKind::Ball { motor: Some(motor), .. } = &joint.options.kind {
            self.aim.set_turn(lane, motor.target.unwrap_or(D::Rotation::NONE).parts());
        }
        for wide in &mut self.rows {
            let row = &joint.rows[usize::from(wide.source)];
            let upper = wide.upper_source.map(|source| &joint.rows[usize::from(source)]);
            // A factored motor and its limit may have pressed on each other with any force.
            let warm_time = if joint.was_factored && row.role != Role::Lock { 0.0 } else { warm_time };
            wide.impulse[lane] = (row.force + upper.map_or(0.0, |upper| upper.force)) * warm_time;
            wide.target[lane] = row.target;
            wide.reference[lane] = row.reference;
            if let Some(upper) = upper {
                wide.upper_target[lane] = upper.target;
            } else if row.role != Role::Lock {
                wide.speed[lane] = row.speed;
                wide.max_impulse[lane] = row.max_force * h;
                [wide.slack[0][lane], wide.slack[1][lane]] = row.slack;
            }
            if row.role.is_spring() {
                wide.damping_ratio[lane] = row.damping_ratio;
                wide.stiffness[lane] = row.stiffness;
                wide.damping[lane] = row.damping;
            }
        }
    }

    #[inline(always)]
    fn place_frames(&mut self, zero: L, rows: &Rows<D, L>) {
        let mut anchors = [[Vector::<D, L>::repeat(zero); 2]; 2];
        for side in 0..2 {
            let start_pose = StartPose::gather(zero, rows, side);
            let arm = start_pose.arm(self.first.arms[side]);
            // A static body's arm does nothing, and a long one would cost precision.
            anchors[side] = start_pose.end_of(arm);
            self.first.arms[side] = arm * start_pose.can_move;
            if !self.rows.is_empty() {
                self.first.rotations[side] = D::Wide::<L>::compose(start_pose.rotation, self.first.rotations[side]);
            }
        }
        self.first.separation = (anchors[1][0] - anchors[0][0]) + (anchors[1][1] - anchors[0][1]);
    }

    #[inline(always)]
    fn place_point_constraint(&mut self, zero: L, arms: [Vector<D, L>; 2], separation: Vector<D, L>) {
        self.point_constraint.arms = [arms[0] + separation, arms[1]];
        self.point_constraint.error = separation;
        if self.has_point_constraint {
            self.point_constraint.factorize(zero, &self.inverse_masses);
        }
    }

    /// Computes `bend`. Aiming along the chords, as RATTLE does, keeps a pendulum's energy. The angular velocities must
    /// be solved ones: a warm start can give a small body on a long arm a great spin that it never turns by.
    #[inline(always)]
    fn predict_bend(&mut self, zero: L, velocities: &[Motion<D, L>; 2], timing: &Timing) {
        let mut bends = [Vector::<D, L>::repeat(zero); 2];
        for side in 0..2 {
            let spin = velocities[side].angular.clamp_length_to(zero.splat(timing.inverse_h));
            bends[side] =
                D::Wide::<L>::cross_spin(spin, D::Wide::<L>::cross_spin(spin, self.point_constraint.arms[side]));
        }
        self.bend = (bends[1] - bends[0]) * zero.splat(0.5 * timing.h);
    }

    /// Measures the rows and orthogonalises them. The impulses are converted from the plain rows to the orthogonal
    /// ones.
    #[inline(always)]
    fn measure(&mut self, zero: L, frames: &Frames<D, L>) {
        for index in 0..self.rows.len() {
            let (earlier, [row, ..]) = self.rows.split_at_mut(index) else { break };
            let Measure { mut value, mut direction, jacobian } = frames.measure(zero, row.coordinate, self.aim);
            if let Coordinate::Turn(_) | Coordinate::Steer = row.coordinate {
                value -= ((value - row.reference) * (1.0 / TAU)).nearest_whole() * TAU;
                row.reference = value;
            }
            let mut jacobian = AngularJacobian::new(jacobian, &self.inverse_masses);
            let mut locks_error = zero;
            let plain = self.inverse_masses.linear_coupling(direction, direction) + jacobian.coupling(&jacobian);
            if self.has_point_constraint {
                let projection = self.point_constraint.impulse_for(self.point_constraint.anchor_speed(
                    direction,
                    &jacobian,
                    &self.inverse_masses,
                ));
                jacobian.subtract(
                    &AngularJacobian::along(projection, self.point_constraint.arms, &self.inverse_masses),
                    zero.splat(1.0),
                );
                direction -= projection;
                locks_error += projection.dot(self.point_constraint.error);
            }
            for (lock, projection) in earlier.iter().zip(&mut row.projections).take(self.locks.into()) {
                *projection = (self.inverse_masses.linear_coupling(direction, lock.direction)
                    + jacobian.coupling(&lock.jacobian))
                    * lock.mass;
                direction -= lock.direction * *projection;
                jacobian.subtract(&lock.jacobian, *projection);
                locks_error += lock.error * *projection;
            }
            // A redundant row, which the locks before it already determine, gets no mass.
            let inverse_mass = self.inverse_masses.linear_coupling(direction, direction) + jacobian.coupling(&jacobian);
            row.mass = (plain * REDUNDANT_FRACTION).select_lt(inverse_mass, inverse_mass.inverse_or_zero(), zero);
            row.impulse = zero.select_lt(row.mass, row.impulse, zero);
            row.direction = direction;
            row.jacobian = jacobian;
            row.error = (value - row.target) - locks_error;
            if row.upper_source.is_some() {
                row.upper_error = (value - row.upper_target) - locks_error;
            }
        }
        for index in 1..self.rows.len() {
            self.transfer_to_locks(index, 1.0);
        }
        for row in &self.rows {
            self.point_constraint.impulse -= row.direction * row.impulse;
        }
    }

    /// Adds a row's impulse to the locked rows that were projected out of it. A negative `sign` takes it back.
    #[inline(always)]
    fn transfer_to_locks(&mut self, index: usize, sign: f32) {
        let (earlier, [row, ..]) = self.rows.split_at_mut(index) else { return };
        for (lock, &projection) in earlier.iter_mut().zip(&row.projections).take(self.locks.into()) {
            lock.impulse += projection * row.impulse * sign;
        }
    }

    #[inline(always)]
    fn make_impulses_plain(&mut self) {
        // With a point constraint the plain rows are angular, so any linear impulse comes from what was projected out.
        for row in &self.rows {
            self.point_constraint.impulse += row.direction * row.impulse;
        }
        for index in (1..self.rows.len()).rev() {
            self.transfer_to_locks(index, -1.0);
        }
    }

    #[inline(always)]
    pub fn warm_start(&mut self, zero: L, rows: &mut Rows<D, L>, timing: &Timing) {
        timing.fetch_next_front(self, Self::IMPULSE_BYTES, 0, 3);
        let mut velocities = rows.velocities(zero);
        timing.fetch_next_front(self, Self::IMPULSE_BYTES, 1, 3);
        if self.has_point_constraint {
            self.point_constraint.push(self.point_constraint.impulse, &self.inverse_masses, &mut velocities);
        }
        for row in &self.rows {
            row.push(row.impulse, &self.inverse_masses, &mut velocities);
        }
        timing.fetch_next_front(self, Self::IMPULSE_BYTES, 2, 3);
        rows.set_velocities(velocities);
    }

    /// Solves with bias before the bodies move, which corrects errors and applies springs.
    #[inline(always)]
    pub fn solve(&mut self, zero: L, rows: &mut Rows<D, L>, timing: &Timing) {
        timing.fetch_next_front(self, Self::IMPULSE_BYTES, 0, 4);
        let mut velocities = rows.velocities(zero);
        timing.fetch_next_front(self, Self::IMPULSE_BYTES, 1, 4);
        let bend = self.bend;
        if self.has_point_constraint {
            let Softness { mass_scale, bias, impulse_scale } = timing.joint;
            let speed = (self.point_constraint.speed_at(&velocities) + bend) * zero.splat(mass_scale);
            let impulse_scale = self.point_constraint.impulse * zero.splat(impulse_scale);
            let pull = self.point_constraint.error * zero.splat(bias);
            let change = if timing.recovery_scale < 1.0 {
                // The joint may pull as hard as holding its load takes, and beyond that only as hard as recovery may.
                let fraction = timing.recovery_fraction(pull.dot(pull).square_root());
                let pull = self.point_constraint.impulse_for(pull);
                let limit = impulse_scale.dot(impulse_scale).square_root() + pull.dot(pull).square_root() * fraction;
                impulse_scale + self.point_constraint.impulse_for(speed) + pull.clamp_length_to(limit)
            } else {
                impulse_scale + self.point_constraint.impulse_for(speed + pull)
            };
            self.point_constraint.add(-change, &self.inverse_masses, &mut velocities);
        }
        timing.fetch_next_front(self, Self::IMPULSE_BYTES, 2, 4);
        for index in 0..self.rows.len() {
            if self.solve_if_ball_motor(zero, index, &mut velocities, timing) {
                continue;
            }
            let row = &mut self.rows[index];
            let speed = row.speed_at(&velocities) + row.direction.dot(bend);
            let impulse = match row.role {
                Role::Lock => row.holding_impulse(speed, row.error, true, timing),
                Role::Spring | Role::SoftLimits => row.spring_impulse(speed, timing.h),
                _ => row.bounded_impulse(speed, true, timing),
            };
            row.set_impulse(impulse, &self.inverse_masses, &mut velocities);
        }
        timing.fetch_next_front(self, Self::IMPULSE_BYTES, 3, 4);
        rows.set_velocities(velocities);
    }

    /// Solves without bias after the bodies have moved, which removes the speed of the correction.
    #[inline(always)]
    pub fn relax(&mut self, zero: L, rows: &mut Rows<D, L>, timing: &Timing) {
        timing.fetch_next_front(self, self.measured_bytes(), 0, 5);
        if D::AXES == 3 && timing.turns_inertia {
            self.inverse_masses = InverseMasses::gather(zero, rows);
        }
        let turns = [rows.turn(zero, 0), rows.turn(zero, 1)];
        let first = self.first.arms;
        let motions = rows.motions(zero);
        timing.fetch_next_front(self, self.measured_bytes(), 1, 5);
        let arms = [D::Wide::<L>::rotate(turns[0], first[0]), D::Wide::<L>::rotate(turns[1], first[1])];
        let separation = self.first.separation
            + (motions[1].linear - motions[0].linear)
            + ((arms[1] - first[1]) - (arms[0] - first[0]));
        self.place_point_constraint(zero, arms, separation);
        timing.fetch_next_front(self, self.measured_bytes(), 2, 5);
        if !self.rows.is_empty() {
            let [a, b] = self.first.rotations;
            let rotations = [D::Wide::<L>::compose(turns[0], a), D::Wide::<L>::compose(turns[1], b)];
            self.make_impulses_plain();
            self.measure(zero, &Frames { arms, separation, rotations });
        }

        let mut velocities = rows.velocities(zero);
        timing.fetch_next_front(self, self.measured_bytes(), 3, 5);
        if self.has_point_constraint {
            let change = self.point_constraint.impulse_for(self.point_constraint.speed_at(&velocities));
            self.point_constraint.add(-change, &self.inverse_masses, &mut velocities);
        }
        for index in 0..self.rows.len() {
            if self.solve_if_ball_motor(zero, index, &mut velocities, timing) {
                continue;
            }
            let row = &mut self.rows[index];
            let speed = row.speed_at(&velocities);
            let impulse = match row.role {
                Role::Lock => row.holding_impulse(speed, row.error, false, timing),
                Role::Spring | Role::SoftLimits => continue,
                _ => row.bounded_impulse(speed, false, timing),
            };
            row.set_impulse(impulse, &self.inverse_masses, &mut velocities);
        }
        timing.fetch_next_front(self, self.measured_bytes(), 4, 5);
        self.predict_bend(zero, &velocities, timing);
        rows.set_velocities(velocities);
        if self.sums_impulses {
            let impulse = self.impulse(zero);
            self.total_impulse.linear += impulse.linear;
            self.total_impulse.angular += impulse.angular;
        }
    }

    /// The impulse of the last substep on B, about its anchor.
    #[inline(always)]
    fn impulse(&self, zero: L) -> Motion<D, L> {
        let mut total = Motion::<D, L>::zeroed(zero);
        for row in &self.rows {
            total.linear += row.direction * row.impulse;
            total.angular += row.jacobian.axes[1] * row.impulse;
        }
        total.angular -= D::Wide::<L>::cross(self.point_constraint.arms[1], total.linear);
        if self.has_point_constraint {
            total.linear += self.point_constraint.impulse;
        }
        total
    }

    /// Returns whether a row belongs to a ball motor. At the motor's first row it solves all three.
    #[inline(always)]
    fn solve_if_ball_motor(
        &mut self,
        zero: L,
        index: usize,
        velocities: &mut [Motion<D, L>; 2],
        timing: &Timing,
    ) -> bool {
        if D::AXES == 3 && self.rows[index].coordinate == Coordinate::Aim(0) {
            drive_ball(zero, &mut self.rows[index..], &self.inverse_masses, velocities, timing);
        }
        matches!(self.rows[index].coordinate, Coordinate::Aim(_))
    }

    #[inline(always)]
    pub fn write_back(&mut self, zero: L, mut joints: Loans<JointId, Joint<D>>, context: &Context<D>, timing: &Timing) {
        let span = joints.indices();
        let total = self.impulse(zero);
        self.make_impulses_plain();
        for (lane, edge) in context.layout.joints[span.clone()].iter().enumerate().take(L::COUNT) {
            timing.fetch_next(self, lane, L::COUNT);
            joints.prefetch(span.end + lane, self.joint_bytes(lane));
            let joint = joints.at_mut(span.start + lane);
            let impulse = total.lane(lane);
            let reaction = impulse * timing.inverse_h + Spatial::ZERO;
            let is_sound = reaction.dot(&reaction).is_finite();
            joint.reaction = if is_sound { reaction } else { Spatial::ZERO };
            joint.warm_fraction = if timing.adapts { context.warm_fraction(context.island_of(edge)) } else { 1.0 };
            joint.was_factored = false;
            if self.sums_impulses && is_sound && (!context.welds.is_empty() || joint.options.is_breakable()) {
                joint.bear(self.total_impulse.lane(lane) * (1.0 / context.dt) + Spatial::ZERO, context.dt);
                if joint.options.overload(joint.recent_load) > 1.0 {
                    joint.reaction = joint.recent_load;
                    context.solved().broken.push(edge.constraint);
                }
            }
            for wide in &self.rows {
                let force = if is_sound { wide.impulse[lane] * timing.inverse_h + 0.0 } else { 0.0 };
                let pull = if wide.upper_source.is_some() && force < 0.0 { force } else { 0.0 };
                for (source, force) in [(Some(wide.source), force - pull), (wide.upper_source, pull)] {
                    let Some(source) = source else { continue };
                    let row = &mut joint.rows[usize::from(source)];
                    row.force = force;
                    if row.winds && is_sound {
                        row.reference = wide.reference[lane];
                    }
                }
            }
        }
    }
}
