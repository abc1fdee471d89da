//! Counting the whole turns of hinges.
//!
//! A pass over all hinges in every step would be costly for a rope. So each body stores how far it may rotate before
//! one of its hinges could pass ±π, and its hinges are checked only then.

use std::f32::consts::{PI, TAU};

use super::{Coordinate, Joint, JointKind, JointRow, Role};
use crate::base::{BodyId, JointId};
use crate::math::{Dimension, Linear, Pose, Rotation};
use crate::model::{Bodies, Model, TurnSlack};

/// A hinge is checked once it may have rotated this far, in rad, so that its direction is never ambiguous.
const MAX_UNSEEN_ANGLE: f32 = 1.5;

/// A hinge's whole turns and angle when it was last checked.
#[derive(Clone, Copy, Debug, Default)]
pub struct Turns {
    count: i32,
    /// The angle, from -π to π.
    angle: f32,
}

impl Turns {
    /// Returns the turns at `angle`, given that the hinge has rotated by about `change`.
    fn moved_to(self, angle: f32, change: f32) -> Self {
        Self { count: self.count.wrapping_add(((self.angle + change - angle) / TAU).round() as i32), angle }
    }

    fn total(self) -> f64 {
        f64::from(self.count) * std::f64::consts::TAU + f64::from(self.angle)
    }
}

impl<D: Dimension> Joint<D> {
    /// The whole turns of a hinge or a wheel, anticlockwise about z. Its total angle is 2π times this, plus its
    /// [position](crate::World::joint_position).
    pub fn turns(&self) -> Option<i32> {
        self.is_hinge().then_some(self.turns.count)
    }

    pub(crate) fn is_hinge(&self) -> bool {
        match self.options.kind {
            JointKind::Hinge(_) | JointKind::Wheel(_) => true,
            JointKind::Ball { .. } => D::AXES == 2,
            JointKind::Fixed
            | JointKind::Slider(_)
            | JointKind::Distance(_)
            | JointKind::Generic(_)
            | JointKind::Gear { .. }
            | JointKind::RackAndPinion { .. }
            | JointKind::Pulley { .. }
            | JointKind::Path { .. } => false,
        }
    }

    /// The rows of a limited or sprung hinge axis, which distinguish one whole turn from the next.
    fn winding_rows(&mut self) -> impl Iterator<Item = &mut JointRow> {
        let turn = Coordinate::Turn(D::Angular::LEN as u8 - 1);
        let is_limited = self.rows.iter().any(|row| row.coordinate == turn && row.role >= Role::Lower);
        self.rows.iter_mut().filter(move |row| row.coordinate == turn && (is_limited || row.role.is_spring()))
    }
}

impl<D: Dimension> Joint<D> {
    /// The pose of the second frame within the first.
    pub(crate) fn pose(&self, bodies: &Bodies<D>) -> Pose<D> {
        let [first, second] = self.bodies.map(|id| &bodies[id]);
        let placed = [(first, D::Vector::ZERO), (second, second.center - first.center)]
            .map(|(body, center)| Pose::new(center - body.rotation.rotate(body.design.mass.center), body.rotation));
        (placed[0] * self.options.frames[0]).relative(&(placed[1] * self.options.frames[1]))
    }
}

impl<D: Dimension> Model<D> {
    /// The joint's angle about z, from -π to π.
    pub fn joint_angle(&self, joint: &Joint<D>) -> f32 {
        let [first, second] =
            [0, 1].map(|side| self.bodies[joint.bodies[side]].rotation.compose(joint.options.frames[side].rotation));
        match first.inverted().compose(second).parts() {
            [cos, sin, ..] if D::AXES == 2 => libm::atan2f(sin, cos),
            [.., z, w] => 2.0 * libm::atan2f(z * w.signum(), w.abs()),
        }
    }

    /// The joint's angle about z, including its whole turns.
    pub fn wound_angle(&self, joint: &Joint<D>) -> f64 {
        joint.turns.moved_to(self.joint_angle(joint), 0.0).total()
    }

    /// Starts the count of a new hinge on the turn that its limits or its spring assume.
    pub fn start_turns(&mut self, id: JointId) {
        let reference = self.joints[id].winding_rows().last().map_or(0.0, |row| row.reference);
        self.joints[id].turns = Turns::default();
        self.count_turns(id, reference);
    }

    /// Aligns the count with a new spring or new limits, which use the nearest turn, so that the count can later
    /// restore them. Returns whether the count has changed.
    pub fn rebase_turns(&mut self, id: JointId) -> bool {
        let Some(reference) = self.joints[id].winding_rows().last().map(|row| row.reference) else { return false };
        self.count_turns(id, 0.0);
        let turns = &mut self.joints[id].turns;
        let rebased = Turns::default().moved_to(turns.angle, reference);
        std::mem::replace(turns, rebased).count != rebased.count
    }

    pub fn set_turns(&mut self, id: JointId, count: i32) {
        self.count_turns(id, 0.0);
        let joint = &mut self.joints[id];
        joint.turns.count = count;
        let total = joint.turns.total() as f32;
        joint.winding_rows().filter(|row| row.winds).for_each(|row| row.reference = total);
    }

    /// Recounts the hinges of `bodies`, whose turn slack a step has spent, and empties that list.
    /// Lists the hinges whose count has changed.
    pub fn count_turns_of(&mut self, bodies: &mut Vec<BodyId>, changed: &mut Vec<JointId>) {
        for id in bodies.drain(..) {
            self.bodies[id].record_mut().turn_slack = TurnSlack::default();
            changed.extend(self.bodies[id].joints());
        }
        changed.sort_unstable();
        changed.dedup();
        changed.retain(|&id| {
            let joint = &self.joints[id];
            let [first, second] = joint.bodies.map(|id| &self.bodies[id]);
            let frame = second.rotation.compose(joint.options.frames[1].rotation);
            let axis = frame.rotate_angular(D::Angular::axis(D::Angular::LEN - 1));
            self.count_turns(id, axis.dot(second.motion.angular - first.motion.angular))
        });
    }

    /// Updates a hinge's count, and returns whether it has changed.
    fn count_turns(&mut self, id: JointId, change: f32) -> bool {
        let joint = &self.joints[id];
        if !joint.is_hinge() {
            return false;
        }
        let turns = joint.turns.moved_to(self.joint_angle(joint), change);
        let slack = 0.5 * (PI - turns.angle.abs()).min(MAX_UNSEEN_ANGLE);
        joint.bodies.into_iter().for_each(|body| self.bodies[body].record_mut().turn_slack.limit(slack));
        std::mem::replace(&mut self.joints[id].turns, turns).count != turns.count
    }
}
