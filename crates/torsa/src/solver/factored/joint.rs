//! A factored joint: a row for each of its locks, springs, motors and limits.

use std::f32::consts::TAU;
use std::ops::Range;

use super::drives::{ask_motor, ask_spring};
use super::machines::PlacedMachine;
use super::node::Node;
use super::row::{Bound, Row, Stage};
use super::scales::{Rigidity, Scales};
use super::system::System;
use crate::base::JointId;
use crate::graph::{substeps_for_joint, substeps_for_swing};
use crate::math::sparse::Pattern;
use crate::math::wide::Single;
use crate::math::{Dimension, Linear, Rotation, Spatial, invert_or_zero};
use crate::model::{Coordinate, Joint, JointKind, JointRow, Moved, Role};
use crate::solver::context::Context;
use crate::solver::coordinates::{Frames, Measure, single_turn, single_vector};

/// Where a row's coordinate stands, less its target.
#[derive(Clone, Copy, Default)]
pub struct JointError {
    pub now: f32,
    /// After the move that is being tried.
    ahead: f32,
    /// An angle is taken on whichever turn of the circle is nearest to this.
    reference: f32,
    /// How much faster the coordinate changes along the bodies' arcs than along their tangents.
    bend: f32,
}

pub struct FactoredJoint<D: Dimension> {
    pub id: JointId,
    /// Its place among the layout's.
    edge: usize,
    nodes: [u32; 2],
    /// Those of the joint. Joints have the first rows of the system, and an error for each.
    rows: Range<usize>,
    /// The rows that follow those, across each of its ropes.
    sway_rows: Range<usize>,
    /// m
    rope_lengths: [f32; 2],
    /// From each node's centre of mass to its anchor, and the joint's frames, along the node's axes.
    own_arms: [D::Vector; 2],
    own_rotations: [D::Rotation; 2],
    /// When the step began, along the world's axes.
    first_arms: [D::Vector; 2],
    first_separation: D::Vector,
    /// Along the world's axes.
    arms: [D::Vector; 2],
    /// On the second body, about its anchor, in the substeps before this one.
    total_impulse: Spatial<D>,
    pub is_broken: bool,
}

fn ropes_of<D: Dimension>(joint: &Joint<D>) -> usize {
    match joint.rows.first().map(|row| row.coordinate) {
        Some(Coordinate::Distance) => 1,
        _ => 2 * usize::from(joint.is_grounded()),
    }
}

impl<D: Dimension> FactoredJoint<D> {
    /// Adds its rows.
    pub fn new(
        edge: usize,
        nodes: [u32; 2],
        (context, scales, pattern): (&Context<D>, &Scales, &Pattern),
        rows: &mut Vec<Row<D>>,
        errors: &mut Vec<JointError>,
    ) -> Self {
        let joint = context.joints.at(edge);
        let bodies = joint.bodies.map(|id| context.bodies.get(id));
        let carriers = bodies.map(|body| context.welds.carrier_of(body));
        let frames = context.frames_of(joint);
        let own_arms = [0, 1].map(|side| frames[side].position - carriers[side].mass.center);
        let arms = [0, 1].map(|side| carriers[side].rotation.rotate(own_arms[side]));
        let first = rows.len();
        for (index, model) in joint.rows.iter().enumerate() {
            let force = if index < joint.point_rows() { joint.reaction.linear.at(index) } else { model.force };
            let row =
                Row::new(nodes, pattern, scales.tolerance(model.coordinate.is_angular()), force * joint.warm_fraction);
            rows.push(Row { is_lock: model.role == Role::Lock, ..row });
            errors.push(JointError { reference: model.reference, ..JointError::default() });
        }
        let end = rows.len() + ropes_of(joint) * (D::AXES - 1);
        rows.resize_with(end, || Row::new(nodes, pattern, scales.tolerance(false), 0.0));
        errors.resize(end, JointError::default());
        Self {
            id: context.layout.joints[edge].constraint,
            edge,
            nodes,
            rows: first..first + joint.rows.len(),
            sway_rows: first + joint.rows.len()..end,
            rope_lengths: [0.0; 2],
            own_arms,
            own_rotations: frames.map(|frame| frame.rotation),
            first_arms: arms,
            first_separation: (carriers[1].center + arms[1]) - (carriers[0].center + arms[0]),
            arms,
            total_impulse: Spatial::ZERO,
            is_broken: false,
        }
    }

    /// Finds its errors ahead, and with `rows` its Jacobians there.
    #[inline]
    pub fn measure(
        &mut self,
        context: &Context<D>,
        nodes: &[Node<D>],
        errors: &mut [JointError],
        mut rows: Option<&mut [Row<D>]>,
    ) {
        let joint = context.joints.at(self.edge);
        let errors = &mut errors[self.rows.clone()];
        let [a, b]: [&Moved<D>; 2] = self.nodes.map(|node| &nodes[node as usize].ahead);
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
            return self.measure_machine(context, [a, b], errors, rows);
        }
        let frames = Frames::<D, Single> {
            arms: arms.map(single_vector::<D>),
            separation: single_vector::<D>(separation),
            rotations: [0, 1].map(|side| single_turn::<D>([a, b][side].rotation.compose(self.own_rotations[side]))),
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
        if let Some(rows) = rows.filter(|_| !self.sway_rows.is_empty()) {
            self.place_rope(0, separation, [1.0; 2], rows);
        }
    }

    #[inline(never)]
    fn measure_machine(
        &mut self,
        context: &Context<D>,
        nodes: [&Moved<D>; 2],
        errors: &mut [JointError],
        mut rows: Option<&mut [Row<D>]>,
    ) {
        let joint = context.joints.at(self.edge);
        let bodies = joint.bodies.map(|id| context.bodies.get(id));
        let moved = [0, 1].map(|side| {
            let (motion, rotation, _) =
                context.place(bodies[side], (nodes[side].motion, nodes[side].rotation, Spatial::ZERO));
            Moved { motion, rotation }
        });
        let placed = PlacedMachine::new(joint, bodies, &moved);
        let offsets = [0, 1].map(|side| nodes[side].rotation.rotate(context.offset_of(bodies[side])));
        for (index, model) in joint.rows.iter().enumerate() {
            let (value, mut jacobian) = placed.measure(model);
            errors[index].ahead = value - model.target;
            (0..2).for_each(|side| jacobian[side].angular += D::cross(offsets[side], jacobian[side].linear));
            rows.iter_mut().for_each(|rows| rows[self.rows.start + index].jacobian = jacobian);
        }
        if let (PlacedMachine::Pulley { ropes, .. }, Some(rows)) = (placed, rows) {
            self.place_rope(0, ropes[0], [1.0, 0.0], rows);
            self.place_rope(1, ropes[1], [0.0, 1.0], rows);
        }
    }

    /// `holds` is 1 for each node that the rope ends on.
    fn place_rope(&mut self, rope: usize, span: D::Vector, holds: [f32; 2], rows: &mut [Row<D>]) {
        self.rope_lengths[rope] = span.length();
        let tangents = super::contact::tangents::<D>(span.direction().unwrap_or(D::Vector::axis(0)));
        for (row, tangent) in
            rows[self.sway_rows.start + rope * (D::AXES - 1)..][..D::AXES - 1].iter_mut().zip(tangents)
        {
            row.push_along(tangent, self.arms);
            row.jacobian = [0, 1].map(|side| row.jacobian[side] * holds[side]);
        }
    }

    /// Takes up the errors and the Jacobians of where the nodes have come to.
    pub fn place(&mut self, context: &Context<D>, nodes: &[Node<D>], errors: &mut [JointError], rows: &mut [Row<D>]) {
        self.measure(context, nodes, errors, Some(rows));
        errors[self.rows.clone()].iter_mut().for_each(|error| error.now = error.ahead);
    }

    /// Each row's index, with what the joint says of it.
    #[inline(always)]
    fn each<'a>(&self, context: &'a Context<D>) -> impl Iterator<Item = (usize, &'a JointRow)> + use<'a, D> {
        let count = if self.is_broken { 0 } else { usize::MAX };
        self.rows.clone().zip(&context.joints.at(self.edge).rows).take(count)
    }

    /// The worst that a lock or a limit is broken by ahead, in m. A radian counts as a metre.
    pub fn violation(&self, context: &Context<D>, scales: &Scales, errors: &[JointError]) -> f32 {
        let of_row = |(index, model): (usize, &JointRow)| {
            held_part(model.role, errors[index].ahead).abs() * scales.length_of(model.coordinate.is_angular())
        };
        self.each(context).map(of_row).fold(0.0, f32::max)
    }

    /// Has its locks and limits allow for the arcs of the move that has been measured. Returns the most that the move adds
    /// to their errors.
    pub fn aim(&self, context: &Context<D>, scales: &Scales, errors: &mut [JointError], rows: &mut [Row<D>]) -> f32 {
        let mut worst = 0f32;
        for (index, model) in self.each(context) {
            if let Role::Lock | Role::Lower | Role::Upper = model.role {
                let (row, error) = (&mut rows[index], &mut errors[index]);
                let bend = (error.ahead - error.now) / scales.h - row.speed;
                row.bias += bend - std::mem::replace(&mut error.bend, bend);
                let miss = error.ahead - held_part(model.role, error.now);
                let unmet = if row.impulse == 0.0 { held_part(model.role, miss) } else { miss };
                worst = worst.max(unmet.abs() * scales.length_of(model.coordinate.is_angular()));
            }
        }
        worst
    }

    pub fn ask(
        &self,
        stage: Stage,
        context: &Context<D>,
        scales: &Scales,
        errors: &[JointError],
        system: &mut System<D>,
    ) {
        system.rows[self.rows.start..self.sway_rows.end].iter_mut().filter(|_| self.is_broken).for_each(|row| {
            row.ask(0.0, 0.0, 0.0, Bound::Between(0.0, 0.0));
        });
        let models = &context.joints.at(self.edge).rows;
        let locks = self.rows.start..self.rows.start + models.iter().take_while(|row| row.role == Role::Lock).count();
        for (index, model) in self.each(context) {
            let (row, error) = (&mut system.rows[index], &errors[index]);
            let stiffness = scales.stiffness(Rigidity::Joint, model.coordinate.is_angular());
            match (model.role, stage) {
                (Role::Lock, Stage::Move { .. }) => row.ask_rigid(error.bend, stiffness, Bound::None),
                (Role::Lock, Stage::Settle { .. }) => row.ask_rigid(0.0, stiffness, Bound::None),
                (Role::Lock, Stage::Impact) => row.ask_rigid(-row.speed, stiffness, Bound::None),
                (Role::Lock, Stage::Recover) => row.ask_rigid(error.now, stiffness, Bound::None),
                (Role::Lower | Role::Upper, _) => ask_limit(stage, model, error, scales, row),
                (Role::Spring | Role::SoftLimits, Stage::Move { .. } | Stage::Settle { .. }) => {
                    let inverse_mass = system.inverse_mass_within(index..index + 1, locks.clone()).x_axis.x;
                    ask_spring(stage, scales.h, model, error.now, inverse_mass, &mut system.rows[index]);
                }
                (Role::Spring | Role::SoftLimits, _) | (_, Stage::Recover) => row.hold(),
                (Role::Motor | Role::Servo, _) => {
                    ask_motor(
                        stage,
                        scales,
                        &models[index - self.rows.start..],
                        &errors[index..],
                        (index, locks.clone()),
                        system,
                    );
                }
            }
        }
        if !self.is_broken {
            self.ask_sway(stage, scales.h, &mut system.rows);
        }
    }

    /// A light bead on a taut rope would sway at ω² = tension / (length × mass), faster than a substep can follow. So as much
    /// of that stiffness as is too much is taken implicitly (after Tournier and others 2015). Returns whether that has changed much.
    pub fn ask_sway(&self, stage: Stage, h: f32, rows: &mut [Row<D>]) -> bool {
        let mut has_changed = false;
        for (index, rope) in self.sway_rows.clone().zip((0..2).flat_map(|rope| std::iter::repeat_n(rope, D::AXES - 1)))
        {
            if !matches!(stage, Stage::Move { .. }) {
                rows[index].hold();
                continue;
            }
            let side = if self.sway_rows.len() < D::AXES { 1 } else { rope };
            let pull = |row: &Row<D>| row.jacobian[side].linear * row.impulse as f32;
            let tension = rows[self.rows.clone()].iter().fold(D::Vector::ZERO, |sum, row| sum + pull(row)).length()
                / stage.span();
            let row = &mut rows[index];
            let own_mass = f64::from(invert_or_zero(row.inverse_mass as f32));
            let stiffness = (f64::from(tension * h * h * invert_or_zero(self.rope_lengths[rope])) - own_mass).max(0.0);
            has_changed |= stiffness > 2.0 * row.stiffness + own_mass;
            row.ask(0.0, 0.0, if own_mass > 0.0 { stiffness } else { 0.0 }, Bound::None);
        }
        has_changed
    }

    /// On the second body, about its anchor.
    fn reaction(&self, rows: &[Row<D>], amount: impl Fn(&Row<D>) -> f32) -> Spatial<D> {
        let sum =
            rows[self.rows.clone()].iter().fold(Spatial::<D>::ZERO, |sum, row| sum + row.jacobian[1] * amount(row));
        Spatial::new(sum.linear, sum.angular - D::cross(self.arms[1], sum.linear))
    }

    /// Adds to its nodes' geometric stiffness, from impulses that took `span` seconds. Where one node is immovable the other
    /// swings about the anchor, as slowly as a pendulum does.
    pub fn stiffen(&self, span: f32, rows: &[Row<D>], nodes: &mut [Node<D>], movable: usize) {
        if self.nodes.iter().all(|&node| (node as usize) < movable) {
            let pulls = rows[self.rows.clone()].iter().map(|row| row.jacobian[1].linear * row.impulse as f32);
            let force = pulls.fold(D::Vector::ZERO, |sum, pull| sum + pull).length() / span;
            for (node, arm) in self.nodes.into_iter().zip(self.arms) {
                nodes[node as usize].geometric_stiffness += force * arm.length();
            }
        }
    }

    /// The mean reaction over the step, were it to end with the impulses that have been found so far.
    fn mean_reaction(&self, rows: &[Row<D>], dt: f32) -> Spatial<D> {
        (self.total_impulse + self.reaction(rows, |row| row.impulse as f32)) * (1.0 / dt)
    }

    /// How many times over its load so far would break it.
    pub fn overload(&self, context: &Context<D>, rows: &[Row<D>]) -> f32 {
        let joint = context.joints.at(self.edge);
        if self.is_broken || !joint.options.is_breakable() {
            return 0.0;
        }
        joint.options.overload(joint.load_after(self.mean_reaction(rows, context.dt), context.dt))
    }

    /// Takes it out of the solve that is under way. It remembers what it would have had to bear.
    pub fn break_off(&mut self, context: &Context<D>, rows: &mut [Row<D>]) {
        self.total_impulse = context.joints.at(self.edge).load_after(self.mean_reaction(rows, context.dt), context.dt);
        self.is_broken = true;
        rows[self.rows.start..self.sway_rows.end]
            .iter_mut()
            .for_each(|row| row.ask(0.0, 0.0, 0.0, Bound::Between(0.0, 0.0)));
    }

    /// Counts the impulses of a substep or a bounce.
    pub fn count_impulses(&mut self, context: &Context<D>, rows: &[Row<D>]) {
        if !self.is_broken && (!context.welds.is_empty() || context.joints.at(self.edge).options.is_breakable()) {
            self.total_impulse += self.reaction(rows, |row| row.impulse as f32);
        }
    }

    /// Tells its island what sweeps would need to bear its load, unless it is part of a mechanism.
    pub fn review(&self, context: &Context<D>, nodes: &[Node<D>], rows: &[Row<D>], is_mechanism: impl Fn(u32) -> bool) {
        let island = context.layout.joints[self.edge].island;
        let [a, b] = self.nodes.map(|node| nodes[node as usize].velocity.linear);
        context.reviews[island as usize].note_spin(substeps_for_swing(
            context.joints.at(self.edge),
            b - a,
            context.settings,
            context.dt,
        ));
        let force = self.reaction(rows, |row| row.force).linear.length();
        let mut substeps = [0.0; 2];
        if !self.nodes.into_iter().any(is_mechanism) {
            let bodies = context.joints.at(self.edge).bodies.map(|id| context.welds.carrier_of(context.bodies.get(id)));
            let acceleration = Single(force * (bodies[0].mass.inverse_mass + bodies[1].mass.inverse_mass));
            let whole = substeps_for_joint(acceleration, Single(0.0), context.settings.length_unit, context.dt).0;
            substeps = [whole, whole * (context.weight_of(island) * invert_or_zero(force)).min(1.0).sqrt()];
        }
        context.reviews[island as usize].note_load(substeps, force, false);
    }

    pub fn write_back(&self, context: &mut Context<D>, rows: &[Row<D>], errors: &[JointError]) {
        let (dt, warm_fraction) = (context.dt, context.warm_fraction(context.layout.joints[self.edge].island));
        let joint = context.joints.get_mut(self.id);
        joint.warm_fraction = warm_fraction;
        if self.is_broken {
            joint.reaction = self.total_impulse;
            joint.mean_reaction = Spatial::ZERO;
            return context.solved().broken.push(self.id);
        }
        joint.reaction = self.reaction(rows, |row| row.force);
        joint.bear(self.total_impulse * (1.0 / dt), dt);
        for (model, index) in joint.rows.iter_mut().zip(self.rows.clone()) {
            model.force = rows[index].force;
            if model.winds && errors[index].reference.is_finite() {
                model.reference = errors[index].reference;
            }
        }
    }
}

/// Has the rows allow for no arcs.
pub fn forget_arcs<D: Dimension>(errors: &mut [JointError], rows: &mut [Row<D>]) {
    errors.iter_mut().zip(rows).for_each(|(error, row)| row.bias -= std::mem::take(&mut error.bend));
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

/// A limit is a contact with no bounce.
fn ask_limit<D: Dimension>(stage: Stage, model: &JointRow, error: &JointError, scales: &Scales, row: &mut Row<D>) {
    let is_angular = model.coordinate.is_angular();
    let room = error.now - held_part(model.role, error.now);
    let bias = match stage {
        Stage::Move { .. } => room / scales.h + error.bend,
        Stage::Settle { .. } | Stage::Impact
            if row.applied == 0.0 && room.abs() * scales.length_of(is_angular) > scales.touch_distance() =>
        {
            return row.hold();
        }
        Stage::Settle { .. } if row.applied != 0.0 => 0.0,
        Stage::Settle { .. } => room / scales.h,
        Stage::Impact => -held_part(model.role, row.speed),
        Stage::Recover => error.now,
    };
    let bound = if model.role == Role::Lower { Bound::PUSHES } else { Bound::PULLS };
    row.ask_rigid(bias, scales.stiffness(Rigidity::Joint, is_angular), bound);
}
