//! Counting the whole turns of hinges.
//!
//! A pass over all hinges in every step would cost a rope dearly. So each body knows how far it may turn before one of
//! its hinges could pass ±π, and only then are they looked at.

use std::f32::consts::{PI, TAU};

use super::{Coordinate, Joint, JointKind, JointRow, Role};
use crate::base::{BodyId, JointId};
use crate::math::{Dimension, Linear, Pose, Rotation};
use crate::model::{Bodies, Model, TurnSlack};

/// rad. A hinge is looked at once it may have turned this far, so that which way it went is never in doubt.
const MAX_UNSEEN_ANGLE: f32 = 1.5;

/// Where a hinge stood when it was last looked at.
#[derive(Clone, Copy, Debug, Default)]
pub struct Turns {
    count: i32,
    /// From -π to π.
    angle: f32,
}

impl Turns {
    /// Where it stands at `angle`, having turned by about `change`.
    fn moved_to(self, angle: f32, change: f32) -> Self {
        Self { count: self.count.wrapping_add(((self.angle + change - angle) / TAU).round() as i32), angle }
    }

    fn total(self) -> f64 {
        f64::from(self.count) * std::f64::consts::TAU + f64::from(self.angle)
    }
}

impl<D: Dimension> Joint<D> {
    /// The whole turns of a hinge or a wheel, anticlockwise about z. Its angle in all is 2π times this, plus its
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

    /// The limits and springs of its turn, to which one turn of the circle is not the same as the next.
    fn winding_rows(&mut self) -> impl Iterator<Item = &mut JointRow> {
        let turn = Coordinate::Turn(D::Angular::LEN as u8 - 1);
        let is_limited = self.rows.iter().any(|row| row.coordinate == turn && row.role >= Role::Lower);
        self.rows.iter_mut().filter(move |row| row.coordinate == turn && (is_limited || row.role.is_spring()))
    }
}

impl<D: Dimension> Joint<D> {
    /// Of the second frame within the first.
    pub(crate) fn pose(&self, bodies: &Bodies<D>) -> Pose<D> {
        let [first, second] = self.bodies.map(|id| &bodies[id]);
        let placed = [(first, D::Vector::ZERO), (second, second.center - first.center)]
            .map(|(body, center)| Pose::new(center - body.rotation.rotate(body.design.mass.center), body.rotation));
        (placed[0] * self.options.frames[0]).relative(&(placed[1] * self.options.frames[1]))
    }
}

impl<D: Dimension> Model<D> {
    /// About z, from -π to π.
    pub fn joint_angle(&self, joint: &Joint<D>) -> f32 {
        let [first, second] =
            [0, 1].map(|side| self.bodies[joint.bodies[side]].rotation.compose(joint.options.frames[side].rotation));
        match first.inverted().compose(second).parts() {
            [cos, sin, ..] if D::AXES == 2 => libm::atan2f(sin, cos),
            [.., z, w] => 2.0 * libm::atan2f(z * w.signum(), w.abs()),
        }
    }

    /// With its whole turns.
    pub fn wound_angle(&self, joint: &Joint<D>) -> f64 {
        joint.turns.moved_to(self.joint_angle(joint), 0.0).total()
    }

    /// A new hinge is on the turn of the circle that its limits or its spring take it to be on.
    pub fn start_turns(&mut self, id: JointId) {
        let reference = self.joints[id].winding_rows().last().map_or(0.0, |row| row.reference);
        self.joints[id].turns = Turns::default();
        self.count_turns(id, reference);
    }

    /// A new spring or new limits take the nearest turn of the circle. The count follows them, so that it can restore them.
    /// Returns whether it has changed.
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

    /// After a step that spent the slack of `bodies`, which it empties. Lists the hinges whose count has changed.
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

    /// Returns whether the count has changed.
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
