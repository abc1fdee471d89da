//! Gear joints and rack-and-pinion joints. Each couples the coordinates of two other joints, its mounts.
//!
//! The solver's rows join two bodies, and a gear involves up to four. So a gear's row acts on the two geared bodies
//! alone. Its error is measured from the mounts before each step, including whole turns, so that it cannot drift.

use super::machine::Moved;
use super::{Joint, JointKind};
use crate::base::{BodyId, Checked, InputError, JointId};
use crate::math::{Dimension, Linear, Pose, Rotation, Spatial, invert_or_zero};
use crate::model::{Body, BodyKind, Model};

/// Two mounts are coaxial if the squared sine between their motions is less than this.
const COAXIAL_SQUARED_SINE: f32 = 1e-3;

#[derive(Clone, Copy, Debug)]
struct Mount<D: Dimension> {
    joint: JointId,
    /// The mount's joint frame on the geared body.
    frame: Pose<D>,
    slides: bool,
    /// Whether the mount's other body, the carrier, can move.
    is_carried: bool,
    /// The geared body's coordinate on the mount, in rad or m.
    position: f64,
}

#[derive(Clone, Debug, Default)]
pub struct Gear<D: Dimension> {
    /// The two mounts. The gear does nothing while either is missing.
    mounts: Option<[Mount<D>; 2]>,
    /// The weights of the two mounts' positions in the gear's coordinate.
    weights: [f32; 2],
    /// The position error when the step began.
    error: f64,
}

impl<D: Dimension> Gear<D> {
    /// Returns the gear's position error and its Jacobian.
    pub fn measure(&self, bodies: [&Body<D>; 2], moved: &[Moved<D>; 2]) -> (f32, [Spatial<D>; 2]) {
        let before = self.jacobian(bodies, &bodies.map(Moved::not_yet));
        let now = self.jacobian(bodies, moved);
        let change = |side: usize| 0.5 * (before[side] + now[side]).dot(&moved[side].motion);
        (self.error as f32 + (change(0) + change(1)), now)
    }

    /// Gears on a moving carrier push each other with equal and opposite wrenches, as teeth do, so that the carrier's
    /// motion does not affect the row. The wrench is the smallest that does the right work on each mount's motion.
    fn jacobian(&self, bodies: [&Body<D>; 2], moved: &[Moved<D>; 2]) -> [Spatial<D>; 2] {
        let Some(mounts) = &self.mounts else { return [Spatial::ZERO; 2] };
        let arms = [0, 1].map(|side| moved[side].arm(bodies[side], mounts[side].frame.position));
        let [first, second] = [0, 1].map(|side| {
            let frame = moved[side].rotation.compose(mounts[side].frame.rotation);
            match mounts[side].slides {
                true => Spatial::<D>::new(frame.rotate(D::Vector::axis(0)), D::Angular::ZERO),
                false => Spatial::new(D::Vector::ZERO, frame.rotate_angular(D::Angular::axis(D::Angular::LEN - 1))),
            }
        });
        let along_mounts = [first * self.weights[0], second * self.weights[1]];
        if !mounts.iter().all(|mount| mount.is_carried) {
            return along_mounts;
        }

        // Motions and wrenches are taken at the second anchor.
        let from_center = (bodies[1].center - bodies[0].center) + (moved[1].motion - moved[0].motion).linear + arms[1];
        let apart = from_center - arms[0];
        let motions = [Spatial::new(first.at_arm(apart), first.angular), second];
        let per_square = if mounts[1].slides { 1.0 } else { invert_or_zero(apart.length_squared()) };
        let wrenches = motions.map(|motion| Spatial::<D>::new(motion.linear * per_square, motion.angular));
        let [[a, b], [_, d]] = wrenches.map(|wrench| motions.map(|motion| wrench.dot(&motion)));
        let wrench = if mounts[1].slides {
            // The wrench is the force along the rack, plus the torque that its lever arm does not supply.
            let push = second * self.weights[1];
            push + first * (-self.weights[0] - push.dot(&motions[0]))
        } else if a * d - b * b > COAXIAL_SQUARED_SINE * a * d {
            let [on_first, on_second] = [-self.weights[0], self.weights[1]].map(|work| work / (a * d - b * b));
            wrenches[0] * (d * on_first - b * on_second) + wrenches[1] * (a * on_second - b * on_first)
        } else {
            return along_mounts;
        };
        let about = |arm: D::Vector| Spatial::new(wrench.linear, wrench.angular + D::cross(arm, wrench.linear));
        [about(from_center) * -1.0, about(arms[1])]
    }

    /// Resets the error, so that the mounts' current positions count as in phase.
    pub fn restart(&mut self) {
        *self = Self::default();
    }
}

impl<D: Dimension> Model<D> {
    /// Checks that the bodies have the mounts that this kind of joint needs.
    pub fn check_mounts(&self, bodies: [BodyId; 2], kind: &JointKind<D>) -> Checked {
        match weights(kind) {
            Some((_, has_rack)) => self.mounts(bodies, has_rack, [None; 2]).map(drop),
            None => Ok(()),
        }
    }

    /// The gear's state for the coming step.
    pub(super) fn next_gear(&self, joint: &Joint<D>, old: &Gear<D>) -> Gear<D> {
        let Some((weights, has_rack)) = weights(&joint.options.kind) else { return Gear::default() };
        let known = old.mounts.map_or([None; 2], |mounts| mounts.map(|it| Some(it.joint)));
        let mounts = self.mounts(joint.bodies, has_rack, known).ok();
        let error = match (old.mounts, mounts) {
            (Some(before), Some(now)) if before.map(|it| it.joint) == now.map(|it| it.joint) => {
                let change = |side: usize| f64::from(old.weights[side]) * (now[side].position - before[side].position);
                old.error + change(0) + change(1)
            }
            _ => 0.0,
        };
        Gear { mounts, weights, error }
    }

    fn mounts(&self, bodies: [BodyId; 2], has_rack: bool, known: [Option<JointId>; 2]) -> Checked<[Mount<D>; 2]> {
        let lacking = |field, slides| match slides {
            true => InputError::new(field, "is on no slider", "give it a slider joint"),
            false => InputError::new(field, "is on no hinge", "give it a hinge joint"),
        };
        let names = if has_rack { ["pinion", "rack"] } else { ["first gear", "second gear"] };
        let [first, second] = [(0, false), (1, has_rack)].map(|(side, slides)| {
            self.mount(bodies[side], slides, known[side]).ok_or_else(|| lacking(names[side], slides))
        });
        Ok([first?, second?])
    }

    /// Finds a body's mount: the `known` one, or else its first suitable joint, preferably one in which it
    /// is the second body.
    fn mount(&self, body: BodyId, slides: bool, known: Option<JointId>) -> Option<Mount<D>> {
        let suits = |joint: &Joint<D>| match joint.options.kind {
            JointKind::Slider(_) => slides,
            JointKind::Wheel(_) if joint.bodies[0] == body => false,
            _ => !slides && joint.is_hinge(),
        };
        let own =
            self.bodies[body].joints().iter().filter(|&&id| !self.bodies[body].is_ground() && suits(&self.joints[id]));
        let id = *own.min_by_key(|&&id| (Some(id) != known, self.joints[id].bodies[1] != body))?;
        let joint = &self.joints[id];
        let side = usize::from(joint.bodies[1] == body);
        let position = if slides { joint.pose(&self.bodies).position.at(0).into() } else { self.wound_angle(joint) };
        Some(Mount {
            joint: id,
            frame: joint.options.frames[side],
            slides,
            is_carried: self.bodies[joint.bodies[1 - side]].design.options.kind != BodyKind::Static,
            position: if side == 1 { position } else { -position },
        })
    }
}

/// The weights of the two positions, and whether the second is a rack's.
/// A gear's error is in radians of the slower wheel.
fn weights<D: Dimension>(kind: &JointKind<D>) -> Option<([f32; 2], bool)> {
    match *kind {
        JointKind::Gear { ratio } => {
            // A power of two leaves the ratio exact.
            let scale = 1.0 / (ratio.abs() as u64).max(1).next_power_of_two() as f32;
            Some(([-ratio * scale, scale], false))
        }
        JointKind::RackAndPinion { radius } => Some(([-radius, 1.0], true)),
        _ => None,
    }
}
