//! A joint in the direct solver: a row for each of its locks, springs, motors and limits.

use std::f32::consts::TAU;
use std::ops::Range;

use glam::{DMat3, DVec3};

use super::Problem;
use super::body::{DirectBody, speed_of};
use super::row::{Bound, Row, Stage};
use super::system::System;
use crate::base::JointId;
use crate::base::tuning::SERVO_SHARE;
use crate::math::wide::Single;
use crate::math::{Dimension, Linear, Rotation, Spatial};
use crate::model::{Coordinate, JointKind, JointRow, Moved, Role};
use crate::solver::context::Context;
use crate::solver::coordinates::{Frames, Measure, single_turn, single_vector};
use crate::solver::machines::PlacedMachine;

/// m/s or rad/s. No motor's impulse is more than would give its two bodies alone this speed, so that one with no limit
/// of its own still yields to a stop.
const MOTOR_SPEED_CEILING: f64 = 1e5;
/// The share of a substep for which motors act in a bounce. Only one with next to no limit then counts.
const IMPACT_SHARE: f32 = 1e-3;
/// Hinges in a loop nearly repeat each other's rows. Solving those exactly would turn rounding into great forces.
const LOOP_REGULARIZATION: f32 = 1e-4;

/// Where a row's coordinate stands, less its target.
#[derive(Clone, Copy)]
pub struct JointError {
    now: f32,
    /// After the move that is being tried.
    ahead: f32,
    /// An angle is taken on whichever turn of the circle is nearest to this.
    reference: f32,
}

pub struct DirectJoint<D: Dimension> {
    pub id: JointId,
    bodies: [u32; 2],
    rows: Range<usize>,
    /// Where those of its rows start.
    first_error: usize,
    /// From each body's centre of mass to its anchor, in the body's frame.
    own_arms: [D::Vector; 2],
    /// When the step began, along the world's axes.
    first_arms: [D::Vector; 2],
    first_separation: D::Vector,
    /// Along the world's axes.
    arms: [D::Vector; 2],
    /// On the second body, about its anchor, in this step so far.
    total_impulse: Spatial<D>,
}

impl<D: Dimension> DirectJoint<D> {
    /// Adds its rows.
    pub fn new(
        id: JointId,
        ends: [u32; 2],
        closes_loop: bool,
        island: &Problem<D>,
        rows: &mut Vec<Row<D>>,
        errors: &mut Vec<JointError>,
    ) -> Self {
        let joint = island.joint(id);
        let bodies = joint.bodies.map(|id| island.body(id));
        let own_arms = [0, 1].map(|side| joint.options.frames[side].position - bodies[side].mass.center);
        let arms = [0, 1].map(|side| bodies[side].rotation.rotate(own_arms[side]));
        let new = Self {
            id,
            bodies: ends,
            rows: rows.len()..rows.len() + joint.rows.len(),
            first_error: errors.len(),
            own_arms,
            first_arms: arms,
            first_separation: (bodies[1].center + arms[1]) - (bodies[0].center + arms[0]),
            arms,
            total_impulse: Spatial::ZERO,
        };
        for (index, row) in joint.rows.iter().enumerate() {
            let force = if index < joint.point_rows() { joint.reaction.linear.at(index) } else { row.force };
            let tolerance = if row.coordinate.is_angular() { island.tolerances.spin } else { island.tolerances.speed };
            let regularization = if closes_loop && row.role == Role::Lock { LOOP_REGULARIZATION } else { 0.0 };
            rows.push(Row { regularization, ..Row::new(ends, tolerance, force) });
            errors.push(JointError { now: 0.0, ahead: 0.0, reference: row.reference });
        }
        new
    }

    /// Finds its errors ahead, and with `rows` its Jacobians there.
    pub fn measure(
        &mut self,
        island: &Problem<D>,
        bodies: &[DirectBody<D>],
        errors: &mut [JointError],
        mut rows: Option<&mut [Row<D>]>,
    ) {
        let joint = island.joint(self.id);
        let errors = &mut errors[self.first_error..][..self.rows.len()];
        let [a, b]: [&Moved<D>; 2] = self.bodies.map(|body| &bodies[body as usize].ahead);
        let arms = [a.rotation.rotate(self.own_arms[0]), b.rotation.rotate(self.own_arms[1])];
        let separation = self.first_separation
            + (b.motion.linear - a.motion.linear)
            + ((arms[1] - self.first_arms[1]) - (arms[0] - self.first_arms[0]));
        for axis in 0..joint.point_rows() {
            errors[axis].ahead = separation.at(axis);
            if let Some(rows) = &mut rows {
                rows[self.rows.start + axis].push_along(D::Vector::axis(axis), arms);
            }
        }
        if rows.is_some() {
            self.arms = arms;
        }
        if joint.loose_rows().is_empty() {
            return;
        }
        if joint.machine.is_some() {
            let placed = PlacedMachine::new(joint, joint.bodies.map(|id| island.body(id)), &[*a, *b]);
            for (index, model) in joint.rows.iter().enumerate() {
                let (value, jacobian) = placed.measure(model);
                errors[index].ahead = value - model.target;
                rows.iter_mut().for_each(|rows| rows[self.rows.start + index].jacobian = jacobian);
            }
            return;
        }

        let rotations = [0, 1].map(|side| [a, b][side].rotation.compose(joint.options.frames[side].rotation));
        let frames = Frames::<D, Single> {
            arms: arms.map(single_vector::<D>),
            separation: single_vector::<D>(separation),
            rotations: rotations.map(single_turn::<D>),
        };
        let aim = match &joint.options.kind {
            JointKind::Ball { motor: Some(motor), .. } => motor.target,
            _ => None,
        };
        let aim = single_turn::<D>(aim.unwrap_or(D::Rotation::NONE));
        let mut last: Option<(Coordinate, Measure<D, Single>)> = None;
        for (index, model) in joint.rows.iter().enumerate().skip(joint.point_rows()) {
            let known = last.take().filter(|(coordinate, _)| *coordinate == model.coordinate);
            let measure = known.map_or_else(|| frames.measure(Single(0.0), model.coordinate, aim), |known| known.1);
            let mut value = measure.value.0;
            if let Coordinate::Turn(_) | Coordinate::Steer = model.coordinate {
                value -= TAU * ((value - errors[index].reference) / TAU).round();
            }
            errors[index].ahead = value - model.target;
            if let Some(rows) = &mut rows {
                rows[self.rows.start + index].jacobian = measure.scalar_jacobian();
                errors[index].reference = value;
            }
            last = Some((model.coordinate, measure));
        }
    }

    /// Takes up the errors and the Jacobians of where the bodies have come to.
    pub fn place(
        &mut self,
        island: &Problem<D>,
        bodies: &[DirectBody<D>],
        errors: &mut [JointError],
        rows: &mut [Row<D>],
    ) {
        self.measure(island, bodies, errors, Some(rows));
        errors[self.first_error..][..self.rows.len()].iter_mut().for_each(|error| error.now = error.ahead);
    }

    /// Each row's index, with what the joint says of it and its error.
    fn each<'a>(
        &self,
        island: &'a Problem<D>,
        errors: &'a [JointError],
    ) -> impl Iterator<Item = (usize, &'a JointRow, &'a JointError)> + use<'a, D> {
        let rows = self.rows.clone().zip(&island.joint(self.id).rows).zip(&errors[self.first_error..]);
        rows.map(|((index, model), error)| (index, model, error))
    }

    /// The worst that a lock or a limit is broken by ahead, in m. A radian counts as a metre.
    pub fn violation(&self, island: &Problem<D>, errors: &[JointError]) -> f32 {
        let of_row = |(_, model, error): (usize, &JointRow, &JointError)| {
            held_part(model.role, error.ahead).abs() * island.length_of(model.coordinate.is_angular())
        };
        self.each(island, errors).map(of_row).fold(0.0, f32::max)
    }

    /// Has its locks and limits cancel what a move of `time` would add to their errors. Returns the most that is.
    pub fn aim(
        &self,
        time: f32,
        island: &Problem<D>,
        bodies: &[DirectBody<D>],
        errors: &[JointError],
        rows: &mut [Row<D>],
    ) -> f32 {
        let mut worst = 0.0f32;
        for (index, model, error) in self.each(island, errors) {
            if let Role::Lock | Role::Lower | Role::Upper = model.role {
                let row = &mut rows[index];
                let miss = error.ahead - held_part(model.role, error.now);
                row.bias = miss / time - speed_of(row, bodies);
                let unmet = if row.impulse == 0.0 { held_part(model.role, miss) } else { miss };
                worst = worst.max(unmet.abs() * island.length_of(model.coordinate.is_angular()));
            }
        }
        worst
    }

    pub fn ask(
        &self,
        stage: Stage,
        island: &Problem<D>,
        bodies: &[DirectBody<D>],
        errors: &[JointError],
        system: &mut System<D>,
    ) {
        for (index, model, error) in self.each(island, errors) {
            let row = &mut system.rows[index];
            match (model.role, stage) {
                (Role::Lock, Stage::Move(_) | Stage::Settle(_)) => row.ask(0.0, Bound::None),
                (Role::Lock, Stage::Impact) => row.ask(-speed_of(row, bodies), Bound::None),
                (Role::Lock, Stage::Recover) => row.ask(error.now, Bound::None),
                (Role::Lower | Role::Upper, _) => {
                    let slop = island.tolerances.touch / island.length_of(model.coordinate.is_angular());
                    ask_limit(stage, model.role, error.now, slop, row, bodies);
                }
                (Role::Spring | Role::SoftLimits, Stage::Move(time) | Stage::Settle(time)) => {
                    let inverse_mass = system.inverse_mass_within(index..index + 1, self.locks(island)).x_axis.x;
                    ask_spring(time, model, error.now, inverse_mass, &mut system.rows[index]);
                }
                (Role::Spring | Role::SoftLimits, _) | (_, Stage::Recover) => row.ask(0.0, Bound::IDLE),
                (Role::Motor | Role::Servo, _) => self.ask_motor(stage, index, island, bodies, errors, system),
            }
        }
    }

    fn locks(&self, island: &Problem<D>) -> Range<usize> {
        let count = island.joint(self.id).rows.iter().take_while(|row| row.role == Role::Lock).count();
        self.rows.start..self.rows.start + count
    }

    /// The first row of a ball motor asks for all three.
    fn ask_motor(
        &self,
        stage: Stage,
        first: usize,
        island: &Problem<D>,
        bodies: &[DirectBody<D>],
        errors: &[JointError],
        system: &mut System<D>,
    ) {
        let models = &island.joint(self.id).rows[first - self.rows.start..];
        let count = match models[0].coordinate {
            Coordinate::Aim(0) => 3,
            Coordinate::Aim(_) => return,
            _ => 1,
        };
        let rows = first..first + count;
        let mut wanted = DVec3::ZERO;
        if stage == Stage::Impact {
            rows.clone().enumerate().for_each(|(axis, row)| wanted[axis] = speed_of(&system.rows[row], bodies).into());
        } else if models[0].role == Role::Motor {
            (0..count).for_each(|axis| wanted[axis] = models[axis].speed.into());
        } else {
            let errors = &errors[self.first_error + first - self.rows.start..];
            (0..count).for_each(|axis| wanted[axis] = (-errors[axis].now).into());
            let inverse_mass = system.inverse_mass_within(rows.clone(), self.locks(island));
            let rate =
                braking_rate(wanted, inverse_mass, models[0].max_force).min((SERVO_SHARE / island.substep).into());
            wanted = (wanted * rate).clamp_length_max(models[0].speed.into());
        }
        let duration = match stage {
            Stage::Move(time) => 0.5 * time,
            Stage::Settle(time) => time,
            Stage::Impact | Stage::Recover => IMPACT_SHARE * island.substep,
        };
        let inverse_mass = rows.clone().map(|row| system.inverse_mass(row)).fold(f64::INFINITY, f64::min);
        let ceiling = MOTOR_SPEED_CEILING / (inverse_mass * f64::from(island.substep));
        let radius = f64::from(models[0].max_force).min(ceiling) * f64::from(duration);
        for (axis, row) in system.rows[rows].iter_mut().enumerate() {
            let bound = if axis == 0 { Bound::Ball { rows: count as u8, radius } } else { Bound::Shared };
            row.ask(-wanted[axis] as f32, bound);
        }
    }

    /// On the second body, about its anchor.
    fn reaction(&self, rows: &[Row<D>], amount: impl Fn(&Row<D>) -> f32) -> Spatial<D> {
        let sum =
            rows[self.rows.clone()].iter().fold(Spatial::<D>::ZERO, |sum, row| sum + row.jacobian[1] * amount(row));
        Spatial::new(sum.linear, sum.angular - D::cross(self.arms[1], sum.linear))
    }

    /// Adds to its bodies' geometric stiffness, from the impulses of a move of `time`. Where one body is immovable the
    /// other swings about the anchor, as slowly as a pendulum does.
    pub fn stiffen(&self, time: f32, rows: &[Row<D>], bodies: &mut [DirectBody<D>], movable: usize) {
        if self.bodies.iter().all(|&body| (body as usize) < movable) {
            let force = self.reaction(rows, |row| row.impulse as f32).linear.length() * 2.0 / time;
            for (body, arm) in self.bodies.into_iter().zip(self.arms) {
                bodies[body as usize].geometric_stiffness += force * arm.length();
            }
        }
    }

    /// Counts the impulses of a substep or a bounce.
    pub fn bear(&mut self, island: &Problem<D>, rows: &[Row<D>]) {
        if island.joint(self.id).options.is_breakable() {
            self.total_impulse += self.reaction(rows, |row| row.impulse as f32);
        }
    }

    /// The mean force and torque over the step.
    pub fn mean_reaction(&self, island: &Problem<D>) -> Spatial<D> {
        self.total_impulse * (1.0 / island.dt)
    }

    pub fn write_back(&self, context: &mut Context<D>, rows: &[Row<D>], errors: &[JointError]) {
        let joint = context.joints.get_mut(self.id);
        joint.reaction = self.reaction(rows, |row| row.force);
        for ((model, row), error) in
            joint.rows.iter_mut().zip(&rows[self.rows.clone()]).zip(&errors[self.first_error..])
        {
            model.force = row.force;
            if model.winds {
                model.reference = error.reference;
            }
        }
    }
}

/// How much of an error is a fault: all of a lock's, and what is past a limit.
#[inline(always)]
fn held_part(role: Role, error: f32) -> f32 {
    match role {
        Role::Lock => error,
        Role::Lower => error.min(0.0),
        Role::Upper => error.max(0.0),
        Role::Spring | Role::SoftLimits | Role::Motor | Role::Servo => 0.0,
    }
}

/// A limit is a contact with no bounce. It touches within `slop`.
fn ask_limit<D: Dimension>(
    stage: Stage,
    role: Role,
    error: f32,
    slop: f32,
    row: &mut Row<D>,
    bodies: &[DirectBody<D>],
) {
    let bound = if role == Role::Lower { Bound::PUSHES } else { Bound::PULLS };
    let room = error - held_part(role, error);
    match stage {
        Stage::Move(_) => row.ask(0.0, bound),
        Stage::Settle(_) | Stage::Impact if room.abs() > slop => row.ask(0.0, Bound::IDLE),
        Stage::Settle(_) if row.applied != 0.0 => row.ask(0.0, bound),
        Stage::Settle(time) => row.ask(room / time, bound),
        Stage::Impact => row.ask(-held_part(role, speed_of(row, bodies)), bound),
        Stage::Recover => row.ask(error, bound),
    }
}

/// Each half of a substep h adds λ = -m (h / 2) (ω² (C + θ h v) + 2 ζ ω v), with v the speed after it. θ is near 0 for a
/// soft spring, which then keeps its energy, and near 1 for one that is too stiff for the substep, which stays stable.
fn ask_spring<D: Dimension>(time: f32, model: &JointRow, error: f32, inverse_mass: f64, row: &mut Row<D>) {
    let angle = f64::from(model.speed * time);
    let per_mass = f64::from(time) * inverse_mass;
    let square = angle * angle + f64::from(model.stiffness * time) * per_mass;
    let drag = square * square / (square + 1.0)
        + 2.0 * f64::from(model.damping_ratio) * angle
        + f64::from(model.damping) * per_mass;
    if drag < f64::from(f32::MIN_POSITIVE) || inverse_mass <= 0.0 {
        return row.ask(0.0, Bound::IDLE);
    }
    let compliance = 2.0 * inverse_mass / drag;
    let (error, bound) = match model.slack {
        _ if model.role == Role::Spring => (error, Bound::None),
        [lower, _] if error < lower => (error - lower, Bound::Between(row.applied, f64::INFINITY)),
        [_, upper] if error > upper => (error - upper, Bound::Between(f64::NEG_INFINITY, row.applied)),
        _ => (0.0, Bound::Between(row.applied, row.applied)),
    };
    row.ask((f64::from(error / time) * square / drag - compliance * row.applied) as f32, bound);
    row.compliance = compliance;
}

/// 1/s. The fastest that a servo may close `way` and still stop with half its force, which is r² |K⁻¹ way| / 2.
fn braking_rate(way: DVec3, inverse_mass: DMat3, max_force: f32) -> f64 {
    // Axes that are absent or locked leave the matrix without an inverse.
    let trace = inverse_mass.x_axis.x + inverse_mass.y_axis.y + inverse_mass.z_axis.z;
    let moment = (inverse_mass + DMat3::IDENTITY * (1e-7 * trace + 1e-30)).inverse() * way;
    (f64::from(max_force) / moment.length()).sqrt()
}
