//! A factored joint in each lane: a row for each of its locks, springs, motors and limits.

use std::f32::consts::TAU;
use std::ops::Range;

use super::machines::PlacedMachine;
use super::node::{Node, Progress};
use super::row::{Bound, Row, Stage};
use super::scales::Scales;
use crate::math::sparse::Pattern;
use crate::math::wide::{Columns, Motion, Real, Turn, Vector, WideSpace};
use crate::math::{Dimension, Linear, Rotation, Spatial};
use crate::model::{Coordinate, Joint, JointKind, Moved, Role};
use crate::solver::context::Context;
use crate::solver::coordinates::{Frames, Measure};

/// The error in the coordinate of one of a joint's rows.
#[derive(Clone, Copy)]
pub struct JointError<L = f32> {
    pub coordinate: Coordinate,
    pub role: Role,
    target: L,
    /// The coordinate less its target.
    pub now: L,
    /// The error after the move that is being tried.
    ahead: L,
    /// An angle is unwrapped to the turn that is nearest to this value.
    pub reference: L,
    /// How much faster the coordinate changes along the bodies' arcs than along their tangents.
    pub bend: L,
}

impl<L: Real> JointError<L> {
    /// The part of an error that violates the joint: all of a lock's, and what is past a limit.
    #[inline(always)]
    pub fn held_part(&self, error: L) -> L {
        match self.role {
            Role::Lock => error,
            Role::Lower => error.min(error.zero()),
            Role::Upper => error.max(error.zero()),
            Role::Spring | Role::SoftLimits | Role::Motor | Role::Servo => error.zero(),
        }
    }

    /// How far a lock or a limit is violated after the move that is being tried, in m. A radian counts as a metre.
    #[inline(always)]
    pub fn violation(&self, scales: &Scales) -> L {
        self.held_part(self.ahead).magnitude() * scales.length_of(self.coordinate.is_angular())
    }

    /// Corrects the bias of a lock or a limit for the arcs of the measured move, where `mask` holds. Returns what the
    /// move adds to the error, in m.
    #[inline(always)]
    pub fn aim<D: Dimension>(&mut self, scales: &Scales, row: &mut Row<D, L>, mask: L) -> L {
        let (Role::Lock | Role::Lower | Role::Upper) = self.role else { return mask.zero() };
        let bend = mask.select((self.ahead - self.now) / mask.splat(scales.h) - row.speed, self.bend);
        row.bias += bend - std::mem::replace(&mut self.bend, bend);
        let miss = self.ahead - self.held_part(self.now);
        let unmet = L::narrowed(row.impulse).magnitude().select(miss, self.held_part(miss));
        unmet.magnitude() * scales.length_of(self.coordinate.is_angular())
    }
}

pub struct FactoredJoint<D: Dimension, L: Real = f32> {
    /// The index in the layout of the joint in the first lane.
    pub edge: usize,
    pub nodes: [u32; 2],
    /// The joint's own rows. Joints have the first rows of the system, and an error for each.
    pub rows: Range<usize>,
    /// How many of those rows, from the first, hold the anchors together along the world's axes.
    point_rows: usize,
    /// The rows that follow the joint's own, and act across each of its ropes or round the rim of its cone.
    pub sway_rows: Range<usize>,
    /// The length of each rope, or the angle of the cone.
    sway_radii: [L; 2],
    /// The row of the swing limit, if the joint has one.
    cone_row: Option<usize>,
    /// The arms from each node's centre of mass to its anchor, and the joint's frames, along the node's axes.
    own_arms: [Vector<D, L>; 2],
    own_rotations: [Turn<D, L>; 2],
    /// The arms and the separation of the anchors when the step began, along the world's axes.
    first_arms: [Vector<D, L>; 2],
    first_separation: Vector<D, L>,
    /// The current arms, along the world's axes.
    arms: [Vector<D, L>; 2],
    /// The impulse on the second body, about its anchor, in the substeps before this one.
    pub total_impulse: Motion<D, L>,
    /// These two flags are valid only for a joint that does not share lanes.
    pub is_breakable: bool,
    pub is_broken: bool,
}

/// How many ropes or rods a joint has.
fn count_ropes<D: Dimension>(joint: &Joint<D>) -> usize {
    match joint.rows.first().map(|row| row.coordinate) {
        Some(Coordinate::Distance) => 1,
        _ if joint.is_grounded() => 2,
        _ => 0,
    }
}

impl<D: Dimension, L: Real> FactoredJoint<D, L> {
    /// Makes a joint and appends its rows, which [`Self::set_joint`] then fills in.
    #[inline(always)]
    pub fn blank(
        zero: L,
        edge: usize,
        nodes: [u32; 2],
        (context, scales, pattern): (&Context<D>, &Scales, &Pattern),
        rows: &mut Vec<Row<D, L>>,
        errors: &mut Vec<JointError<L>>,
    ) -> Self {
        let (joint, first) = (context.joints.at(edge), rows.len());
        let cone_row = joint.rows.iter().position(|row| row.coordinate == Coordinate::Swing).map(|place| first + place);
        let sway = match cone_row {
            Some(_) => std::iter::repeat_n((Coordinate::Swing, Role::Spring), 1),
            None => std::iter::repeat_n((Coordinate::Distance, Role::Spring), count_ropes(joint) * (D::AXES - 1)),
        };
        for (coordinate, role) in joint.rows.iter().map(|row| (row.coordinate, row.role)).chain(sway) {
            let is_cone = cone_row == Some(rows.len());
            let row = rows.push_mut(Row::new(nodes, pattern, scales.tolerance(coordinate.is_angular()), zero));
            (row.is_lock, row.is_cone) = (role == Role::Lock, is_cone);
            errors.push(JointError {
                coordinate,
                role,
                target: zero,
                now: zero,
                ahead: zero,
                reference: zero,
                bend: zero,
            });
        }
        let vector = Columns::repeat(zero);
        Self {
            edge,
            nodes,
            rows: first..first + joint.rows.len(),
            point_rows: joint.point_rows(),
            sway_rows: first + joint.rows.len()..rows.len(),
            sway_radii: [zero; 2],
            cone_row,
            own_arms: [vector; 2],
            own_rotations: [D::Wide::<L>::unturned(zero); 2],
            first_arms: [vector; 2],
            first_separation: vector,
            arms: [vector; 2],
            total_impulse: Motion::zeroed(zero),
            is_breakable: joint.options.is_breakable(),
            is_broken: false,
        }
    }

    #[inline(always)]
    pub fn has_rope(&self) -> bool {
        self.cone_row.is_none() && !self.sway_rows.is_empty()
    }

    #[inline(always)]
    pub fn set_joint(
        &mut self,
        lane: usize,
        joint: &Joint<D>,
        context: &Context<D>,
        rows: &mut [Row<D, L>],
        errors: &mut [JointError<L>],
    ) {
        let frames = context.frames_of(joint);
        let anchors = [0, 1].map(|side| {
            let carrier = context.welds.carrier_of(context.bodies.get(joint.bodies[side]));
            let own_arm = frames[side].position - carrier.design.mass.center;
            let arm = carrier.rotation.rotate(own_arm);
            self.own_arms[side].set_lane(lane, own_arm);
            self.own_rotations[side].set_turn(lane, frames[side].rotation.parts());
            self.first_arms[side].set_lane(lane, arm);
            carrier.center + arm
        });
        self.first_separation.set_lane(lane, anchors[1] - anchors[0]);
        for (place, (index, model)) in self.rows.clone().zip(&joint.rows).enumerate() {
            let force = if place < self.point_rows { joint.reaction.linear.at(place) } else { model.force };
            rows[index].force.set_lane(lane, force * joint.warm_fraction);
            errors[index].target.set_lane(lane, model.target);
            errors[index].reference.set_lane(lane, model.reference);
        }
    }

    /// Measures the errors after the move that is being tried. With `PLACES` the nodes have made that move, and the
    /// Jacobians are updated too.
    #[inline(always)]
    pub fn measure<const PLACES: bool>(
        &mut self,
        context: &Context<D>,
        nodes: &[Node<D, L>],
        errors: &mut [JointError<L>],
        rows: &mut [Row<D, L>],
    ) {
        let errors = &mut errors[self.rows.clone()];
        let (a, b) = (&nodes[self.nodes[0] as usize].ahead, &nodes[self.nodes[1] as usize].ahead);
        let arms =
            [D::Wide::<L>::rotate(a.rotation, self.own_arms[0]), D::Wide::<L>::rotate(b.rotation, self.own_arms[1])];
        let separation = self.first_separation
            + (b.motion.linear - a.motion.linear)
            + ((arms[1] - self.first_arms[1]) - (arms[0] - self.first_arms[0]));
        if PLACES {
            self.arms = arms;
        }
        if self.point_rows > 0 {
            for axis in 0..D::AXES {
                errors[axis].ahead = separation[axis];
                if PLACES {
                    rows[self.rows.start + axis].act_along(Columns::unit(separation[0].zero(), axis), arms);
                }
            }
        }
        if errors.len() > self.point_rows {
            let joint = context.joints.at(self.edge);
            if joint.machine.is_some() {
                self.measure_machine(context, [a, b], errors, PLACES.then_some(rows));
            } else {
                let [first, second] = self.own_rotations;
                let rotations = [D::Wide::<L>::compose(a.rotation, first), D::Wide::<L>::compose(b.rotation, second)];
                self.measure_frames::<PLACES>(joint, &Frames { arms, separation, rotations }, errors, rows);
            }
        }
        if PLACES {
            for error in errors {
                error.now = error.ahead;
            }
        }
    }

    #[inline(always)]
    fn measure_frames<const PLACES: bool>(
        &mut self,
        joint: &Joint<D>,
        frames: &Frames<D, L>,
        errors: &mut [JointError<L>],
        rows: &mut [Row<D, L>],
    ) {
        let zero = frames.separation[0].zero();
        let aim = match &joint.options.kind {
            JointKind::Ball { motor: Some(motor), .. } => motor.target,
            _ => None,
        };
        let aim = Columns::splat_turn(zero, aim.unwrap_or(D::Rotation::NONE).parts());
        let mut last: Option<(Coordinate, Measure<D, L>)> = None;
        for (error, index) in errors.iter_mut().zip(self.rows.clone()).skip(self.point_rows) {
            let measure = match last {
                Some((coordinate, known)) if coordinate == error.coordinate => known,
                _ => frames.measure(zero, error.coordinate, aim),
            };
            let mut value = measure.value;
            if let Coordinate::Turn(_) | Coordinate::Steer = error.coordinate {
                value -= ((value - error.reference) * (1.0 / TAU)).nearest_whole() * TAU;
            }
            error.ahead = value - error.target;
            if PLACES {
                rows[index].jacobian = measure.by_body();
                error.reference = value;
            }
            last = Some((error.coordinate, measure));
        }
        if PLACES && let Some(cone) = self.cone_row {
            let own_axis = D::Wide::<L>::rotate_angular(frames.rotations[1], Columns::unit(zero, D::AXES - 1));
            let across = D::Wide::<L>::commutator(rows[cone].jacobian[1].angular, own_axis);
            let turning = |angular| Motion { linear: Columns::repeat(zero), angular };
            rows[self.sway_rows.start].jacobian = [turning(-across), turning(across)];
            self.sway_radii[0] = errors[cone - self.rows.start].reference;
        } else if PLACES && self.has_rope() {
            self.place_rope(0, frames.separation, [1.0; 2], rows);
        }
    }

    /// Measures a gear, a pulley or a path, which never shares lanes.
    #[inline(never)]
    fn measure_machine(
        &mut self,
        context: &Context<D>,
        nodes: [&Progress<D, L>; 2],
        errors: &mut [JointError<L>],
        mut rows: Option<&mut [Row<D, L>]>,
    ) {
        let (joint, zero) = (context.joints.at(self.edge), self.sway_radii[0].zero());
        let (bodies, nodes) = (joint.bodies.map(|id| context.bodies.get(id)), nodes.map(|node| node.lane(0)));
        let moved = [0, 1].map(|side| {
            let (motion, rotation, _) =
                context.place(bodies[side], (nodes[side].motion, nodes[side].rotation, Spatial::ZERO));
            Moved { motion, rotation }
        });
        let placed = PlacedMachine::new(joint, bodies, &moved);
        let offsets = [0, 1].map(|side| nodes[side].rotation.rotate(context.offset_of(bodies[side])));
        for (index, model) in joint.rows.iter().enumerate() {
            let (value, mut jacobian) = placed.measure(model);
            errors[index].ahead = zero.splat(value);
            (0..2).for_each(|side| jacobian[side].angular += D::cross(offsets[side], jacobian[side].linear));
            let jacobian = jacobian.map(|part| Motion::splat(zero, part));
            rows.iter_mut().for_each(|rows| rows[self.rows.start + index].jacobian = jacobian);
        }
        if let (PlacedMachine::Pulley { ropes, .. }, Some(rows)) = (placed, rows) {
            self.place_rope(0, Columns::splat(zero, ropes[0]), [1.0, 0.0], rows);
            self.place_rope(1, Columns::splat(zero, ropes[1]), [0.0, 1.0], rows);
        }
    }

    /// Sets the Jacobians of the rows across one rope. `holds` is 1 for each node that the rope ends on.
    #[inline(always)]
    fn place_rope(&mut self, rope: usize, span: Vector<D, L>, holds: [f32; 2], rows: &mut [Row<D, L>]) {
        self.sway_radii[rope] = span.length();
        let tangents = D::Wide::<L>::tangents(span.normalized());
        let first = self.sway_rows.start + rope * (D::AXES - 1);
        for (row, tangent) in rows[first..first + D::AXES - 1].iter_mut().zip(tangents) {
            row.act_along(tangent, self.arms);
            for side in 0..2 {
                row.jacobian[side] = row.jacobian[side] * span[0].splat(holds[side]);
            }
        }
    }

    /// Sets the locks' laws. `stiffnesses` are those of a linear lock and of an angular one.
    #[inline(always)]
    pub fn ask_locks(
        &self,
        stage: Stage,
        stiffnesses: [L::Double; 2],
        errors: &[JointError<L>],
        rows: &mut [Row<D, L>],
    ) {
        for (row, error) in rows[self.rows.clone()].iter_mut().zip(&errors[self.rows.clone()]) {
            let bias = match stage {
                _ if !row.is_lock => return,
                Stage::Move { .. } => error.bend,
                // A lock that kept its speed through a bounce would do work with its impulse, which may be very large.
                Stage::Settle { .. } | Stage::Impact => error.bend.zero(),
                Stage::Recover => error.now,
            };
            row.ask_rigid(bias, stiffnesses[usize::from(error.coordinate.is_angular())], Bound::None);
        }
    }

    /// The size of the linear impulse that the joint's rows give one of its nodes.
    #[inline(always)]
    fn pull(&self, side: usize, rows: &[Row<D, L>]) -> L {
        let mut sum = Vector::<D, L>::repeat(self.sway_radii[0].zero());
        for row in &rows[self.rows.clone()] {
            sum += row.jacobian[side].linear * L::narrowed(row.impulse);
        }
        sum.length()
    }

    /// A light bead on a taut rope would sway at ω² = tension / (length × mass), faster than a substep can follow, and
    /// so would a link that leans on the rim of a narrow cone. So the excess of that stiffness is taken implicitly
    /// (after Tournier and others 2015), where `mask` holds. Returns the mask of where the stiffness was far too low.
    #[inline(always)]
    pub fn ask_sway(&self, stage: Stage, h: f32, rows: &mut [Row<D, L>], mask: L) -> L {
        let (zero, mut was_short) = (mask.zero(), mask.zero());
        for index in if self.is_broken { 0..0 } else { self.sway_rows.clone() } {
            let Stage::Move { span } = stage else {
                let row = &mut rows[index];
                row.impulse = row.applied;
                row.ask(row.applied, zero, zero.widened(), Bound::None);
                continue;
            };
            let rope = (index - self.sway_rows.start) / (D::AXES - 1);
            let pull = match self.cone_row {
                Some(cone) => L::narrowed(rows[cone].impulse).magnitude(),
                None => self.pull(if self.sway_rows.len() < D::AXES { 1 } else { rope }, rows),
            };
            let row = &mut rows[index];
            let (own_mass, before) = (L::narrowed(row.inverse_mass).inverse_or_zero(), L::narrowed(row.stiffness));
            let excess = pull * (h * h / span) * self.sway_radii[rope].inverse_or_zero() - own_mass;
            let stiffness = own_mass.select(excess.max(zero), zero);
            was_short = was_short.max((before * 2.0 + own_mass).is_below(stiffness));
            row.ask(zero.widened(), zero, mask.select(stiffness, before).widened(), Bound::None);
        }
        was_short
    }

    /// The reaction on the second body, about its anchor, from the rows' impulses or, with `OF_FORCES`, from their
    /// forces.
    #[inline(always)]
    pub fn reaction<const OF_FORCES: bool>(&self, rows: &[Row<D, L>]) -> Motion<D, L> {
        let mut sum = Motion::<D, L>::zeroed(self.sway_radii[0].zero());
        for row in &rows[self.rows.clone()] {
            sum = sum + row.jacobian[1] * if OF_FORCES { row.force } else { L::narrowed(row.impulse) };
        }
        sum.angular -= D::Wide::<L>::cross(self.arms[1], sum.linear);
        sum
    }

    /// Adds to the nodes' geometric stiffness, from impulses that took `span` seconds. Where one node is immovable the
    /// other swings about the anchor, as slowly as a pendulum does.
    #[inline(always)]
    pub fn stiffen(&self, span: f32, rows: &[Row<D, L>], nodes: &mut [Node<D, L>], movable: usize) {
        if (self.nodes[0].max(self.nodes[1]) as usize) < movable {
            let force = self.pull(1, rows) * (1.0 / span);
            for side in 0..2 {
                nodes[self.nodes[side] as usize].geometric_stiffness += force * self.arms[side].length();
            }
        }
    }

    /// Adds the impulses of a substep or a bounce to the total.
    #[inline(always)]
    pub fn count_impulses(&mut self, context: &Context<D>, rows: &[Row<D, L>]) {
        if !self.is_broken && (self.is_breakable || !context.welds.is_empty()) {
            self.total_impulse = self.total_impulse + self.reaction::<false>(rows);
        }
    }
}
