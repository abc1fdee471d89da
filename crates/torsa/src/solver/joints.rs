//! Joints with the same rows, one in each lane.
//!
//! The rows are measured anew in every substep, and each is then made orthogonal, in the metric of the masses, to the
//! locked rows before it. So one pass solves a joint's locks exactly, and a limit, a spring or a motor feels the mass
//! that the joint really moves: that of a door about its hinge, not about its middle.

use std::f32::consts::TAU;

use super::coordinates::{Frames, Measure};
use super::group::{Context, Timing};
use super::jacobian::{Ends, Levers, Mobilities, Tables};
use super::pace;
use super::plan::Edge;
use crate::body::BodyKind;
use crate::joint::{Coordinate, JointKind, Role};
use crate::math::{Dimension, Linear, Rotation, Spatial};
use crate::roster::JointId;
use crate::tuning::{JOINT_FREQUENCY_SHARE, JOINT_SAG, JOINT_SUBSTEP_ANGLE, MAX_SWING_SUBSTEPS, SUBSTEPS};
use crate::wide::{Angular, Columns, Lanes, Motion, Turn, Vector, WideSpace};

#[derive(Clone, Copy)]
#[repr(C)] // What a lock needs comes first.
struct JointRow<D: Dimension, L: Lanes> {
    coordinate: Coordinate,
    role: Role,
    direction: Vector<D, L>,
    levers: Levers<D, L>,
    mass: L,
    /// The coordinate less its target.
    error: L,
    /// Along the orthogonal row.
    impulse: L,
    target: L,
    /// How much of each locked row was taken out of this one.
    shares: [L; 6],
    speed: L,
    max_impulse: L,
    damping_ratio: L,
    reference: L,
}

#[derive(Clone)]
pub(super) struct JointBatch<D: Dimension, L: Lanes> {
    ends: Ends<L>,
    rows: Vec<JointRow<D, L>>,
    locks: usize,
    mobilities: Mobilities<D, L>,
    /// When the step began.
    first: Frames<D, L>,
    arms: [Vector<D, L>; 2],
    aim: Turn<D, L>,
}

impl<D: Dimension, L: Lanes> JointBatch<D, L> {
    pub fn zeroed(zero: L) -> Self {
        let (vector, turn) = (Columns::repeat(zero), D::Wide::<L>::unturned(zero));
        let first = Frames { arms: [vector; 2], rotations: [turn; 2], separation: vector };
        Self {
            ends: Ends(Default::default()),
            rows: Vec::new(),
            locks: 0,
            mobilities: Mobilities::zeroed(zero),
            first,
            arms: [vector; 2],
            aim: turn,
        }
    }

    #[inline(always)]
    pub fn prepare(
        &mut self,
        zero: L,
        edges: &[Edge<JointId>],
        context: &Context<D>,
        tables: &Tables<D>,
        timing: &Timing,
    ) {
        *self = Self {
            rows: std::mem::take(&mut self.rows),
            ends: Ends::new(edges.iter().map(|edge| edge.rows)),
            ..Self::zeroed(zero)
        };
        self.mobilities = Mobilities::gather(zero, tables, &self.ends);
        self.rows.clear();
        for row in &context.access.joints.get(edges[0].constraint).rows {
            self.locks += usize::from(row.role == Role::Lock);
            self.rows.push(JointRow {
                coordinate: row.coordinate,
                role: row.role,
                direction: Columns::repeat(zero),
                levers: Levers::zeroed(zero),
                mass: zero,
                error: zero,
                impulse: zero,
                target: zero,
                shares: [zero; 6],
                speed: zero,
                max_impulse: zero,
                damping_ratio: zero,
                reference: zero,
            });
        }
        for (lane, edge) in edges.iter().enumerate().take(L::COUNT) {
            self.stage(lane, edge.constraint, context, timing.h);
        }
        self.measure(zero, &{ self.first });
    }

    #[inline(always)]
    fn stage(&mut self, lane: usize, id: JointId, context: &Context<D>, h: f32) {
        let joint = context.access.joints.get(id);
        let set_turn = |turn: &mut Turn<D, L>, rotation: D::Rotation| {
            (0..Turn::<D, L>::LEN).for_each(|i| turn[i][lane] = rotation.parts()[i])
        };
        let [a, b] = [0, 1].map(|side| {
            let (body, frame) = (context.access.bodies.get(joint.bodies[side]), &joint.options.frames[side]);
            let arm = body.rotation.rotate(frame.position - body.mass.center);
            // A static body's arm does nothing, and a long one would cost precision.
            self.first.arms[side]
                .set_lane(lane, if body.options.kind == BodyKind::Static { D::Vector::ZERO } else { arm });
            set_turn(&mut self.first.rotations[side], body.rotation.compose(frame.rotation));
            body.center + arm
        });
        self.first.separation.set_lane(lane, b - a);
        if let JointKind::Ball { motor: Some(motor), .. } = &joint.options.kind {
            set_turn(&mut self.aim, motor.target.unwrap_or(D::Rotation::NONE));
        }
        for (wide, row) in self.rows.iter_mut().zip(&joint.rows) {
            (wide.impulse[lane], wide.target[lane], wide.reference[lane]) = (row.force * h, row.target, row.reference);
            if row.role != Role::Lock {
                (wide.speed[lane], wide.max_impulse[lane], wide.damping_ratio[lane]) =
                    (row.speed, row.max_force * h, row.damping_ratio);
            }
        }
    }

    /// Takes the impulses as along the plain rows, and leaves them along the orthogonal ones.
    #[inline(always)]
    fn measure(&mut self, zero: L, frames: &Frames<D, L>) {
        self.arms = [frames.arms[0] + frames.separation, frames.arms[1]];
        for index in 0..self.rows.len() {
            let (earlier, [row, ..]) = self.rows.split_at_mut(index) else { break };
            let Measure { mut value, mut direction, levers } = frames.measure(zero, row.coordinate, self.aim);
            if let Coordinate::Turn(_) | Coordinate::Steer = row.coordinate {
                value -= ((value - row.reference) * (1.0 / TAU)).nearest_whole() * TAU;
                row.reference = value;
            }
            let (mut levers, mut error) = (Levers::new(levers, &self.mobilities), value - row.target);
            let plain = self.mobilities.linear_coupling(direction, direction) + levers.coupling(&levers);
            for (lock, share) in earlier.iter().zip(&mut row.shares).take(self.locks) {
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
    }

    /// Adds a row's impulse to the locked rows that were taken out of it, or takes it back.
    #[inline(always)]
    fn pass_on(&mut self, index: usize, sign: f32) {
        let (earlier, [row, ..]) = self.rows.split_at_mut(index) else { return };
        for (lock, &share) in earlier.iter_mut().zip(&row.shares).take(self.locks) {
            lock.impulse += share * row.impulse * sign;
        }
    }

    #[inline(always)]
    fn make_impulses_plain(&mut self) {
        for index in (1..self.rows.len()).rev() {
            self.pass_on(index, -1.0);
        }
    }

    #[inline(always)]
    pub fn warm_start(&mut self, zero: L, tables: &Tables<D>) {
        let mut velocities = self.ends.gather::<D>(zero, &tables.velocities);
        for row in &self.rows {
            row.push(row.impulse, &self.mobilities, &mut velocities);
        }
        self.ends.scatter(velocities, &tables.velocities);
    }

    /// The sweep before the bodies move, which corrects errors and applies springs.
    #[inline(always)]
    pub fn pull_together(&mut self, zero: L, tables: &Tables<D>, timing: &Timing) {
        let mut velocities = self.ends.gather::<D>(zero, &tables.velocities);
        // The anchors will move on arcs. Aiming along the chords, as RATTLE does, keeps a pendulum's energy.
        let mut bends = [Vector::<D, L>::repeat(zero); 2];
        for side in 0..2 {
            let spin = velocities[side].angular.capped(zero.filled(timing.inverse_h));
            bends[side] = D::Wide::<L>::swing(spin, D::Wide::<L>::swing(spin, self.arms[side]));
        }
        let bend = (bends[1] - bends[0]) * zero.filled(0.5 * timing.h);
        for row in &mut self.rows {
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
        self.cap_ball_motor(&mut velocities);
        self.ends.scatter(velocities, &tables.velocities);
    }

    /// The sweep after the bodies have moved, which takes back the speed of correction.
    #[inline(always)]
    pub fn relax(&mut self, zero: L, tables: &Tables<D>, timing: &Timing) {
        let (mut frames, motions) = (self.first, self.ends.gather::<D>(zero, &tables.motions));
        for side in 0..2 {
            let turn = self.ends.turn(zero, side, tables);
            frames.arms[side] = D::Wide::<L>::rotate(turn, self.first.arms[side]);
            frames.rotations[side] = D::Wide::<L>::compose(turn, self.first.rotations[side]);
        }
        frames.separation += motions[1].linear - motions[0].linear;
        frames.separation += (frames.arms[1] - self.first.arms[1]) - (frames.arms[0] - self.first.arms[0]);
        self.make_impulses_plain();
        self.measure(zero, &frames);

        let mut velocities = self.ends.gather::<D>(zero, &tables.velocities);
        for row in &mut self.rows {
            let speed = row.speed_at(&velocities);
            let rigid = row.impulse - row.mass * speed;
            let impulse = match row.role {
                Role::Lock => rigid,
                Role::Spring => continue,
                _ => row.bounded_impulse(speed, rigid, timing),
            };
            row.settle(impulse, &self.mobilities, &mut velocities);
        }
        self.cap_ball_motor(&mut velocities);
        self.ends.scatter(velocities, &tables.velocities);
    }

    /// Its three rows share one limit.
    #[inline(always)]
    fn cap_ball_motor(&mut self, velocities: &mut [Motion<D, L>; 2]) {
        let Some(first) = self.rows.iter().position(|row| row.coordinate == Coordinate::Aim(0)) else { return };
        let mut torque = Angular::<D, L>::repeat(self.rows[first].impulse);
        for i in 0..Angular::<D, L>::LEN {
            torque[i] = self.rows[first + i].impulse;
        }
        torque = torque.capped(self.rows[first].max_impulse);
        for i in 0..Angular::<D, L>::LEN {
            self.rows[first + i].settle(torque[i], &self.mobilities, velocities);
        }
    }

    #[inline(always)]
    pub fn write_back(&mut self, zero: L, edges: &[Edge<JointId>], context: &Context<D>, timing: &Timing) {
        let mut total = Motion::<D, L>::zeroed(zero);
        for row in &self.rows {
            total.linear += row.direction * (row.impulse * timing.inverse_h);
            total.angular += row.levers.levers[1] * (row.impulse * timing.inverse_h);
        }
        total.angular -= D::Wide::<L>::cross(self.arms[1], total.linear);
        let linear_yield = self.mobilities.linear[0] + self.mobilities.linear[1];
        self.make_impulses_plain();
        for (lane, edge) in edges.iter().enumerate().take(L::COUNT) {
            let joint = context.access.joints.get_mut(edge.constraint);
            let reaction = Spatial::<D>::new(total.linear.lane(lane), total.angular.lane(lane)) + Spatial::ZERO;
            let is_sound = reaction.dot(&reaction).is_finite();
            joint.reaction = if is_sound { reaction } else { Spatial::ZERO };
            for (row, wide) in joint.rows.iter_mut().zip(&self.rows) {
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
                if needed > SUBSTEPS as f32 {
                    context.hurry(joint.bodies, needed);
                }
            }
        }
    }
}

impl<D: Dimension, L: Lanes> JointRow<D, L> {
    #[inline(always)]
    fn speed_at(&self, velocities: &[Motion<D, L>; 2]) -> L {
        self.direction.dot(velocities[1].linear - velocities[0].linear) + self.levers.speed(velocities)
    }

    #[inline(always)]
    fn push(&self, impulse: L, mobilities: &Mobilities<D, L>, velocities: &mut [Motion<D, L>; 2]) {
        mobilities.push(self.direction * impulse, velocities);
        self.levers.push(impulse, velocities);
    }

    #[inline(always)]
    fn settle(&mut self, impulse: L, mobilities: &Mobilities<D, L>, velocities: &mut [Motion<D, L>; 2]) {
        self.push(impulse - self.impulse, mobilities, velocities);
        self.impulse = impulse;
    }

    /// λ = -m h (ω² (C + θ h v) + 2 ζ ω v), with v the speed after it. θ is near 0 for a soft spring, which then keeps
    /// its energy, and near 1 for one that is too stiff for the substep, which then stays stable.
    #[inline(always)]
    fn spring_impulse(&self, speed: L, h: f32) -> L {
        let angle = (self.speed * h).at_most(speed.filled(1e4));
        let square = angle * angle;
        let drag = square * square / (square + 1.0) + self.damping_ratio * angle * 2.0;
        (self.impulse * drag - self.mass * (self.error * square * (1.0 / h) + speed * drag)) / (drag + 1.0)
    }

    /// Of a motor or a limit. `pressed` is what a limit gives once it is reached.
    #[inline(always)]
    fn bounded_impulse(&self, speed: L, pressed: L, timing: &Timing) -> L {
        let zero = speed.filled(0.0);
        let approaching = self.impulse - self.mass * (speed + self.error * timing.inverse_h);
        match self.role {
            Role::Lower => zero.if_below(self.error, approaching, pressed).at_least(zero),
            Role::Upper => self.error.if_below(zero, approaching, pressed).at_most(zero),
            Role::Servo => {
                // No faster than half its force can stop it from: v² = 2 (F / 2m) x.
                let distance = self.error.at_least(-self.error);
                let braking =
                    (self.max_impulse * timing.inverse_h * self.mass.inverse_or_zero() * distance).square_root();
                let wanted = (-self.error * (0.25 * timing.inverse_h)).within(braking.at_most(self.speed));
                (self.impulse - self.mass * (speed - wanted)).within(self.max_impulse)
            }
            _ => (self.impulse - self.mass * (speed - self.speed)).within(self.max_impulse),
        }
    }
}
