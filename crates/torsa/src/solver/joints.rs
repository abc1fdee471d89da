//! Joints with the same rows, one in each lane.
//!
//! The rows are measured anew in every substep, and each is then made orthogonal, in the metric of the masses, to the
//! locked rows before it. So one pass solves a joint's locks exactly, and a limit, a spring or a motor feels the mass
//! that the joint really moves: that of a door about its hinge, not about its middle. Where the first locks make
//! a [`Pivot`], that takes their place.

use std::f32::consts::TAU;

use super::coordinates::{Frames, Measure};
use super::group::{Context, Timing};
use super::jacobian::{Ends, Levers, Mobilities, Tables};
use super::joint_row::JointRow;
use super::pivot::Pivot;
use super::plan::Edge;
use super::softness::Softness;
use super::{ball_motor, pace};
use crate::joint::{Coordinate, JointKind, Role};
use crate::math::{Dimension, Linear, Rotation, Spatial};
use crate::roster::JointId;
use crate::tuning::{
    JOINT_FREQUENCY_SHARE, JOINT_SAG, JOINT_SUBSTEP_ANGLE, JOINT_TIPPING_ANGLE, MAX_SWING_SUBSTEPS, SUBSTEPS,
};
use crate::wide::{Columns, Lanes, Motion, Turn, Vector, WideSpace};

#[derive(Clone)]
#[repr(C)] // What a bare pivot needs comes first.
pub(super) struct JointBatch<D: Dimension, L: Lanes> {
    rows: Vec<JointRow<D, L>>,
    locks: u8,
    /// Without one, only the pivot's arms are used.
    has_pivot: bool,
    ends: Ends<L>,
    mobilities: Mobilities<D, L>,
    pivot: Pivot<D, L>,
    /// How much faster the anchors part along the chords of their arcs than along the tangents.
    bend: Vector<D, L>,
    /// When the step began.
    first: Frames<D, L>,
    aim: Turn<D, L>,
}

impl<D: Dimension, L: Lanes> JointBatch<D, L> {
    pub fn zeroed(zero: L) -> Self {
        let (vector, turn) = (Columns::repeat(zero), D::Wide::<L>::unturned(zero));
        Self {
            rows: Vec::new(),
            locks: 0,
            has_pivot: false,
            ends: Ends::default(),
            mobilities: Mobilities::zeroed(zero),
            pivot: Pivot::zeroed(zero),
            bend: vector,
            first: Frames { arms: [vector; 2], separation: vector, rotations: [turn; 2] },
            aim: turn,
        }
    }

    #[inline(always)]
    pub fn prepare(
        &mut self,
        zero: L,
        [edges, later]: [&[Edge<JointId>]; 2],
        context: &Context<D>,
        tables: &Tables<D>,
        timing: &Timing,
    ) {
        self.ends = Ends::new(edges, tables);
        self.mobilities = Mobilities::gather(zero, tables, &self.ends);
        let model = context.access.joints.get(edges[0].constraint);
        (self.has_pivot, self.locks, self.pivot.impulse) = (model.has_pivot, 0, Columns::repeat(zero));
        self.rows.resize_with(model.loose_rows().len(), || JointRow::zeroed(zero));
        for (wide, row) in self.rows.iter_mut().zip(model.loose_rows()) {
            (wide.coordinate, wide.role, wide.impulse) = (row.coordinate, row.role, zero);
            self.locks += u8::from(row.role == Role::Lock);
        }
        for (lane, edge) in edges.iter().enumerate().take(L::COUNT) {
            timing.fetch_next(self, lane, L::COUNT);
            self.fetch(lane, later, context);
            self.stage(lane, edge.constraint, context, timing.h);
        }
        self.place_frames(zero, tables);
        self.place_pivot(zero, self.first.arms, self.first.separation);
        if !self.rows.is_empty() {
            self.measure(zero, &{ self.first });
        }
        self.foresee_bend(zero, &self.ends.gather::<D>(zero, &tables.velocities), timing);
    }

    /// A bare pivot needs only the start of a joint, except in the first lane, whose rows stand for the batch's.
    #[inline(always)]
    fn fetch(&self, lane: usize, later: &[Edge<JointId>], context: &Context<D>) {
        let id = later.get(lane).map(|edge| edge.constraint);
        match lane > 0 && self.rows.is_empty() {
            true => context.access.joints.fetch(128, id),
            false => context.access.joints.fetch(usize::MAX, id),
        }
    }

    /// Leaves the frames as the bodies have them, not yet placed in the world.
    #[inline(always)]
    fn stage(&mut self, lane: usize, id: JointId, context: &Context<D>, h: f32) {
        let joint = context.access.joints.get(id);
        for side in 0..2 {
            self.first.arms[side].set_lane(lane, joint.options.frames[side].position);
        }
        self.pivot.impulse.set_lane(lane, joint.reaction.linear * h);
        if self.rows.is_empty() {
            return;
        }
        for side in 0..2 {
            self.first.rotations[side].set_turn(lane, joint.options.frames[side].rotation.parts());
        }
        if let JointKind::Ball { motor: Some(motor), .. } = &joint.options.kind {
            self.aim.set_turn(lane, motor.target.unwrap_or(D::Rotation::NONE).parts());
        }
        for (wide, row) in self.rows.iter_mut().zip(joint.loose_rows()) {
            (wide.impulse[lane], wide.target[lane], wide.reference[lane]) = (row.force * h, row.target, row.reference);
            if row.role != Role::Lock {
                (wide.speed[lane], wide.max_impulse[lane], wide.damping_ratio[lane]) =
                    (row.speed, row.max_force * h, row.damping_ratio);
            }
        }
    }

    #[inline(always)]
    fn place_frames(&mut self, zero: L, tables: &Tables<D>) {
        let mut anchors = [[Vector::<D, L>::repeat(zero); 2]; 2];
        for side in 0..2 {
            let stance = self.ends.stance(zero, side, tables);
            let arm = stance.arm(self.first.arms[side]);
            // A static body's arm does nothing, and a long one would cost precision.
            (anchors[side], self.first.arms[side]) = (stance.end_of(arm), arm * stance.can_move);
            if !self.rows.is_empty() {
                self.first.rotations[side] = D::Wide::<L>::compose(stance.rotation, self.first.rotations[side]);
            }
        }
        self.first.separation = (anchors[1][0] - anchors[0][0]) + (anchors[1][1] - anchors[0][1]);
    }

    #[inline(always)]
    fn place_pivot(&mut self, zero: L, arms: [Vector<D, L>; 2], separation: Vector<D, L>) {
        (self.pivot.arms, self.pivot.error) = ([arms[0] + separation, arms[1]], separation);
        if self.has_pivot {
            self.pivot.factorize(zero, &self.mobilities);
        }
    }

    /// Aiming along the chords, as RATTLE does, keeps a pendulum's energy. The spins must be solved ones: a warm start
    /// can give a small body on a long arm a great spin that it never turns by.
    #[inline(always)]
    fn foresee_bend(&mut self, zero: L, velocities: &[Motion<D, L>; 2], timing: &Timing) {
        let mut bends = [Vector::<D, L>::repeat(zero); 2];
        for side in 0..2 {
            let spin = velocities[side].angular.capped(zero.filled(timing.inverse_h));
            bends[side] = D::Wide::<L>::swing(spin, D::Wide::<L>::swing(spin, self.pivot.arms[side]));
        }
        self.bend = (bends[1] - bends[0]) * zero.filled(0.5 * timing.h);
    }

    /// Takes the impulses as along the plain rows, and leaves them along the orthogonal ones.
    #[inline(always)]
    fn measure(&mut self, zero: L, frames: &Frames<D, L>) {
        for index in 0..self.rows.len() {
            let (earlier, [row, ..]) = self.rows.split_at_mut(index) else { break };
            let Measure { mut value, mut direction, levers } = frames.measure(zero, row.coordinate, self.aim);
            if let Coordinate::Turn(_) | Coordinate::Steer = row.coordinate {
                value -= ((value - row.reference) * (1.0 / TAU)).nearest_whole() * TAU;
                row.reference = value;
            }
            let (mut levers, mut error) = (Levers::new(levers, &self.mobilities), value - row.target);
            let plain = self.mobilities.linear_coupling(direction, direction) + levers.coupling(&levers);
            if self.has_pivot {
                let share = self.pivot.impulse_for(self.pivot.parting(direction, &levers, &self.mobilities));
                levers.subtract(&Levers::along(share, self.pivot.arms, &self.mobilities), zero.filled(1.0));
                (direction, error) = (direction - share, error - share.dot(self.pivot.error));
            }
            for (lock, share) in earlier.iter().zip(&mut row.shares).take(self.locks.into()) {
                *share = (self.mobilities.linear_coupling(direction, lock.direction) + levers.coupling(&lock.levers))
                    * lock.mass;
                direction -= lock.direction * *share;
                levers.subtract(&lock.levers, *share);
                error -= lock.error * *share;
            }
            // A row that the others already settle has nothing left to move.
            let yielding = self.mobilities.linear_coupling(direction, direction) + levers.coupling(&levers);
            row.mass = (plain * 1e-9).if_below(yielding, yielding.inverse_or_zero(), zero);
            row.impulse = zero.if_below(row.mass, row.impulse, zero);
            (row.direction, row.levers, row.error) = (direction, levers, error);
        }
        for index in 1..self.rows.len() {
            self.pass_on(index, 1.0);
        }
        for row in &self.rows {
            self.pivot.impulse -= row.direction * row.impulse;
        }
    }

    /// Adds a row's impulse to the locked rows that were taken out of it, or takes it back.
    #[inline(always)]
    fn pass_on(&mut self, index: usize, sign: f32) {
        let (earlier, [row, ..]) = self.rows.split_at_mut(index) else { return };
        for (lock, &share) in earlier.iter_mut().zip(&row.shares).take(self.locks.into()) {
            lock.impulse += share * row.impulse * sign;
        }
    }

    #[inline(always)]
    fn make_impulses_plain(&mut self) {
        // Beside a pivot, rows only turn, so all that they push is what was taken out of them.
        for row in &self.rows {
            self.pivot.impulse += row.direction * row.impulse;
        }
        for index in (1..self.rows.len()).rev() {
            self.pass_on(index, -1.0);
        }
    }

    #[inline(always)]
    pub fn warm_start(&mut self, zero: L, tables: &Tables<D>, timing: &Timing) {
        timing.fetch_next(self, 0, 3);
        let mut velocities = self.ends.gather::<D>(zero, &tables.velocities);
        timing.fetch_next(self, 1, 3);
        if self.has_pivot {
            self.pivot.push(self.pivot.impulse, &self.mobilities, &mut velocities);
        }
        for row in &self.rows {
            row.push(row.impulse, &self.mobilities, &mut velocities);
        }
        timing.fetch_next(self, 2, 3);
        self.ends.scatter(velocities, &tables.velocities, false);
    }

    /// The sweep before the bodies move, which corrects errors and applies springs.
    #[inline(always)]
    pub fn pull_together(&mut self, zero: L, tables: &Tables<D>, timing: &Timing) {
        timing.fetch_next(self, 0, 4);
        let mut velocities = self.ends.gather::<D>(zero, &tables.velocities);
        timing.fetch_next(self, 1, 4);
        let bend = self.bend;
        if self.has_pivot {
            let Softness { gain, bias, leak } = timing.joint;
            let speed = (self.pivot.speed_at(&velocities) + bend) * zero.filled(gain);
            let change = self.pivot.impulse * zero.filled(leak)
                + self.pivot.impulse_for(speed + self.pivot.error * zero.filled(bias));
            self.pivot.add(-change, &self.mobilities, &mut velocities);
        }
        timing.fetch_next(self, 2, 4);
        for index in 0..self.rows.len() {
            if self.drives_ball(zero, index, &mut velocities, timing) {
                continue;
            }
            let row = &mut self.rows[index];
            let speed = row.speed_at(&velocities) + row.direction.dot(bend);
            let soft = row.impulse * (1.0 - timing.joint.leak)
                - row.mass * (speed * timing.joint.gain + row.error * timing.joint.bias);
            let impulse = match row.role {
                Role::Lock => soft,
                Role::Spring => row.spring_impulse(speed, timing.h),
                _ => row.bounded_impulse(speed, soft, timing),
            };
            row.settle(impulse, &self.mobilities, &mut velocities);
        }
        timing.fetch_next(self, 3, 4);
        self.ends.scatter(velocities, &tables.velocities, false);
    }

    /// The sweep after the bodies have moved, which takes back the speed of correction.
    #[inline(always)]
    pub fn relax(&mut self, zero: L, tables: &Tables<D>, timing: &Timing) {
        timing.fetch_next(self, 0, 5);
        let turns = [self.ends.turn(zero, 0, tables), self.ends.turn(zero, 1, tables)];
        let (first, motions) = (self.first.arms, self.ends.gather::<D>(zero, &tables.motions));
        timing.fetch_next(self, 1, 5);
        let arms = [D::Wide::<L>::rotate(turns[0], first[0]), D::Wide::<L>::rotate(turns[1], first[1])];
        let separation = self.first.separation
            + (motions[1].linear - motions[0].linear)
            + ((arms[1] - first[1]) - (arms[0] - first[0]));
        self.place_pivot(zero, arms, separation);
        timing.fetch_next(self, 2, 5);
        if !self.rows.is_empty() {
            let [a, b] = self.first.rotations;
            let rotations = [D::Wide::<L>::compose(turns[0], a), D::Wide::<L>::compose(turns[1], b)];
            self.make_impulses_plain();
            self.measure(zero, &Frames { arms, separation, rotations });
        }

        let mut velocities = self.ends.gather::<D>(zero, &tables.velocities);
        timing.fetch_next(self, 3, 5);
        if self.has_pivot {
            let change = self.pivot.impulse_for(self.pivot.speed_at(&velocities));
            self.pivot.add(-change, &self.mobilities, &mut velocities);
        }
        for index in 0..self.rows.len() {
            if self.drives_ball(zero, index, &mut velocities, timing) {
                continue;
            }
            let row = &mut self.rows[index];
            let speed = row.speed_at(&velocities);
            let rigid = row.impulse - row.mass * speed;
            let impulse = match row.role {
                Role::Lock => rigid,
                Role::Spring => continue,
                _ => row.bounded_impulse(speed, rigid, timing),
            };
            row.settle(impulse, &self.mobilities, &mut velocities);
        }
        timing.fetch_next(self, 4, 5);
        self.foresee_bend(zero, &velocities, timing);
        self.ends.scatter(velocities, &tables.velocities, false);
    }

    /// 1/(kg m). A force F at the anchors makes a body rock about its centre of mass at up to ω² = F |arm| / I.
    #[inline(always)]
    fn tipping(&self, zero: L) -> L {
        let mut most = zero;
        for axis in 0..D::AXES {
            for spin in Levers::along(Columns::unit(zero, axis), self.pivot.arms, &self.mobilities).spins {
                most = most.at_least(spin.dot(spin));
            }
        }
        most.square_root()
    }

    /// Whether a row is of a ball motor. The first of them drives it as a whole.
    #[inline(always)]
    fn drives_ball(&mut self, zero: L, index: usize, velocities: &mut [Motion<D, L>; 2], timing: &Timing) -> bool {
        if D::AXES == 3 && self.rows[index].coordinate == Coordinate::Aim(0) {
            ball_motor::drive(zero, &mut self.rows[index..], &self.mobilities, velocities, timing);
        }
        matches!(self.rows[index].coordinate, Coordinate::Aim(_))
    }

    #[inline(always)]
    pub fn write_back(
        &mut self,
        zero: L,
        [edges, later]: [&[Edge<JointId>]; 2],
        context: &Context<D>,
        timing: &Timing,
    ) {
        let mut total = Motion::<D, L>::zeroed(zero);
        for row in &self.rows {
            total.linear += row.direction * (row.impulse * timing.inverse_h);
            total.angular += row.levers.levers[1] * (row.impulse * timing.inverse_h);
        }
        total.angular -= D::Wide::<L>::cross(self.pivot.arms[1], total.linear);
        if self.has_pivot {
            total.linear += self.pivot.impulse * zero.filled(timing.inverse_h);
        }
        let linear_yield = self.mobilities.linear[0] + self.mobilities.linear[1];
        let tipping = if timing.adapts { self.tipping(zero) } else { zero };
        self.make_impulses_plain();
        for (lane, edge) in edges.iter().enumerate().take(L::COUNT) {
            timing.fetch_next(self, lane, L::COUNT);
            self.fetch(lane, later, context);
            let joint = context.access.joints.get_mut(edge.constraint);
            let reaction = Spatial::<D>::new(total.linear.lane(lane), total.angular.lane(lane)) + Spatial::ZERO;
            let is_sound = reaction.dot(&reaction).is_finite();
            joint.reaction = if is_sound { reaction } else { Spatial::ZERO };
            for (index, wide) in self.rows.iter().enumerate() {
                let row = &mut joint.rows[if self.has_pivot { D::AXES + index } else { index }];
                row.force = if is_sound { wide.impulse[lane] * timing.inverse_h + 0.0 } else { 0.0 };
                if row.winds && is_sound {
                    row.reference = wide.reference[lane];
                }
            }
            let force = joint.reaction.linear.length();
            if force > joint.options.break_force || joint.reaction.angular.length() > joint.options.break_torque {
                context.tally().broken.push(edge.constraint);
            }
            if timing.adapts {
                let acceleration = force * linear_yield.lane::<D::Vector>(lane).greatest();
                let needed = pace::needed(
                    acceleration,
                    JOINT_SAG * context.settings.length_unit,
                    JOINT_FREQUENCY_SHARE,
                    context.dt,
                );
                let spin = context.access.bodies.get(joint.bodies[1]).velocity.angular.length();
                let needed = needed.max((spin * context.dt / JOINT_SUBSTEP_ANGLE).min(MAX_SWING_SUBSTEPS));
                let needed = needed.max((force * tipping[lane]).sqrt() * context.dt / JOINT_TIPPING_ANGLE);
                if needed > SUBSTEPS as f32 {
                    context.hurry(joint.bodies, needed);
                }
            }
        }
    }
}
