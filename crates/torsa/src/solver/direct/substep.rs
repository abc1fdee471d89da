//! Moving an island through its step, by RATTLE (Andersen 1983).
//!
//! A substep is half a kick, impulses that bring the bodies to where their constraints hold, the move, the other half
//! of the kick, and impulses that make their speeds agree. It is symplectic, so a mechanism keeps its energy, and a
//! contact or a limit that closes can only take some away.

use super::body::DirectBody;
use super::row::Stage;
use super::{DirectSolver, Problem};
use crate::base::tuning::MAX_PUSH_SPEED;
use crate::math::{Dimension, Linear, Rotation, Spatial};
use crate::model::FieldSample;

/// In touch distances: the joint error that a move aims to stay under, and the most that it may add.
pub const AIMED_MISS: f32 = 0.1;
pub const ALLOWED_MISS: f32 = 0.5;
/// A move's impulses are corrected at most this often for the arcs that anchors follow.
pub const MAX_CORRECTIONS: u32 = 5;
/// A move that fails is halved, down to this share of a substep.
const LEAST_RETRY_SHARE: f32 = 1.0 / 32.0;
/// No move is a smaller share of a substep, since its speeds would be mostly rounding.
const LEAST_MOVE_SHARE: f32 = 1.0 / 256.0;
/// 1/s. How fast raised inertia is given up. More lets a whipping chain outrun it.
pub const INERTIA_DECAY_RATE: f32 = 8.0;
/// In touch distances. Less overlap or joint error than this is left as it is.
const SLOP: f32 = 0.25;
/// rad. The most that undoing it turns a body in one step.
const MAX_RECOVERY_ANGLE: f32 = 0.2;

impl<D: Dimension> DirectSolver<D> {
    /// Returns whether every move converged, and nothing was crushed.
    pub(super) fn advance(&mut self, island: &Problem<D>) -> bool {
        self.elapsed = 0.0;
        self.impacts = 0;
        self.place_joints(island);
        self.system.weigh(&self.bodies, island.ids.len());
        self.recover(island);
        self.sample_fields(island);

        let crushing = self.crushing_impulse(island);
        let is_crushed = |this: &Self| {
            crushing.is_finite() && this.contacts.iter().any(|it| it.pushes_harder_than(crushing, &this.system.rows))
        };
        let shortest = LEAST_MOVE_SHARE * island.substep;
        for _ in 0..(island.dt / island.substep).round() as u32 {
            let mut left = island.substep;
            let mut longest = island.substep;
            while left > 0.0 {
                let until_impact = self.bounce(island, longest).max(shortest);
                let time = if until_impact < left - shortest { until_impact } else { left };
                if self.try_move(island, time) {
                    let was_crushed = is_crushed(self);
                    self.settle(island, time);
                    if was_crushed || is_crushed(self) {
                        return false;
                    }
                    left -= time;
                } else {
                    longest = 0.5 * time;
                    if longest < LEAST_RETRY_SHARE * island.substep {
                        return false;
                    }
                }
            }
        }
        let is_finite = |body: &DirectBody<D>| (body.velocity.dot(&body.now.motion)).is_finite();
        self.bodies.iter().all(is_finite) && self.system.rows.iter().all(|row| row.force.is_finite())
    }

    pub(super) fn ask(&mut self, island: &Problem<D>, stage: Stage) {
        let Self { bodies, contacts, joints, joint_errors, system, .. } = self;
        for row in &mut system.rows {
            (row.impulse, row.applied) = match stage {
                Stage::Move(time) => ((0.5 * time * row.force).into(), 0.0),
                Stage::Settle(_) => (2.0 * row.applied, row.applied),
                Stage::Impact | Stage::Recover => (0.0, 0.0),
            };
        }
        contacts.iter().for_each(|contact| contact.ask(stage, &mut system.rows, bodies));
        joints.iter().for_each(|joint| joint.ask(stage, island, bodies, joint_errors, system));
    }

    /// Finds the velocities for a move of `time`, and where they lead. Returns whether the joints hold there.
    fn try_move(&mut self, island: &Problem<D>, time: f32) -> bool {
        for body in &mut self.bodies {
            body.saved_velocity = body.velocity;
            body.kick(0.5 * time);
        }
        self.ask(island, Stage::Move(time));
        let mut miss = if self.joints.is_empty() { 0.0 } else { self.look_ahead(island, time) };
        for _ in 0..MAX_CORRECTIONS {
            self.system.solve(&mut self.bodies);
            miss = self.look_ahead(island, time);
            if miss <= AIMED_MISS * island.tolerances.touch {
                break;
            }
        }
        let holds = miss <= ALLOWED_MISS * island.tolerances.touch;
        if !holds {
            self.bodies.iter_mut().for_each(|body| body.velocity = body.saved_velocity);
        }
        holds
    }

    /// Returns the most that the move would add to a joint's error.
    fn look_ahead(&mut self, island: &Problem<D>, time: f32) -> f32 {
        let Self { bodies, joints, joint_errors, system, .. } = self;
        bodies.iter_mut().for_each(|body| body.look_ahead(time));
        joints.iter_mut().fold(0.0, |worst, joint| {
            joint.measure(island, bodies, joint_errors, None);
            joint.aim(time, island, bodies, joint_errors, &mut system.rows).max(worst)
        })
    }

    /// Makes the move, and ends the substep.
    fn settle(&mut self, island: &Problem<D>, time: f32) {
        let movable = island.ids.len();
        self.contacts.iter_mut().for_each(|contact| contact.advance(time, &self.system.rows, &self.bodies));
        self.joints.iter().for_each(|joint| joint.stiffen(time, &self.system.rows, &mut self.bodies, movable));
        self.bodies.iter_mut().for_each(DirectBody::advance);
        self.elapsed += time;
        self.sample_fields(island);
        for body in &mut self.bodies[..movable] {
            let needed = std::mem::take(&mut body.geometric_stiffness) * time * time;
            let least_inertia = needed.max(body.least_inertia / (1.0 + INERTIA_DECAY_RATE * time));
            if least_inertia > 0.0 {
                body.raise_inertia(island.body(body.id), least_inertia);
            }
            body.kick(0.5 * time);
        }

        self.place_joints(island);
        self.system.weigh(&self.bodies, movable);
        self.ask(island, Stage::Settle(time));
        self.system.solve(&mut self.bodies);
        self.system.rows.iter_mut().for_each(|row| row.force = row.impulse as f32 / time);
        self.count_impulses(island);
    }

    pub(super) fn count_impulses(&mut self, island: &Problem<D>) {
        self.system.rows.iter_mut().for_each(|row| row.total_impulse += row.impulse as f32);
        self.joints.iter_mut().for_each(|joint| joint.bear(island, &self.system.rows));
    }

    fn place_joints(&mut self, island: &Problem<D>) {
        let Self { bodies, joints, joint_errors, system, .. } = self;
        joints.iter_mut().for_each(|joint| joint.place(island, bodies, joint_errors, &mut system.rows));
    }

    fn sample_fields(&mut self, island: &Problem<D>) {
        if !island.has_fields {
            return;
        }
        let time = island.context.time + f64::from(self.elapsed);
        let first_index = island.body(island.ids[0]).solver_index;
        for (index, &id) in island.ids.iter().enumerate() {
            let sample = |id| {
                let body = island.body(id);
                if !body.is_movable {
                    return FieldSample::coasting(body, time, self.elapsed);
                }
                let own = &self.bodies[(body.solver_index - first_index) as usize];
                FieldSample::of(body, time, own.now.motion.linear, own.now.rotation, own.velocity)
            };
            let load = island.context.fields.load((id, island.body(id)), &sample(id), island.ids, sample);
            self.bodies[index].field_load = load;
        }
    }

    fn joint_violation(&self, island: &Problem<D>) -> f32 {
        self.joints.iter().map(|joint| joint.violation(island, &self.joint_errors)).fold(0.0, f32::max)
    }

    /// Undoes overlap and joint error by moving the bodies, and leaves them no speed. Substeps only keep those from
    /// growing. The displacement is solved for as a velocity that lasts one second.
    fn recover(&mut self, island: &Problem<D>) {
        let violation = self.joint_violation(island);
        let slop = SLOP * island.tolerances.touch;
        if violation <= slop && !self.contacts.iter().any(|contact| contact.is_deeper_than(SLOP)) {
            return;
        }
        self.bodies.iter_mut().for_each(|body| body.saved_velocity = std::mem::take(&mut body.velocity));
        self.ask(island, Stage::Recover);
        self.system.solve(&mut self.bodies);

        let farthest = (MAX_PUSH_SPEED * island.settings.length_unit * island.dt).max(0.5 * violation);
        let excess = |body: &DirectBody<D>| {
            (body.velocity.linear.length() / farthest).max(body.velocity.angular.length() / MAX_RECOVERY_ANGLE)
        };
        let whole = 1.0 / self.bodies.iter().map(excess).fold(1.0, f32::max);
        // Joints that cannot all be met, as in a chain that is too short, would have their bodies flung to and fro.
        let helps = |share: &f32| {
            self.displace(island, *share);
            self.joint_violation(island) <= violation.max(slop)
        };
        let share = [whole, 0.25 * whole].into_iter().find(helps).unwrap_or(0.0);
        self.displace(island, share);
        self.contacts.iter_mut().for_each(|contact| contact.advance(share, &self.system.rows, &self.bodies));
        for body in &mut self.bodies {
            body.now = body.ahead;
            body.recovery = body.now.motion;
            body.velocity = body.saved_velocity;
        }
        self.bodies[..island.ids.len()].iter_mut().for_each(|body| body.find_inertia(island.body(body.id)));
        self.place_joints(island);
        self.system.weigh(&self.bodies, island.ids.len());
    }

    fn displace(&mut self, island: &Problem<D>, share: f32) {
        for body in &mut self.bodies {
            let motion: Spatial<D> = body.velocity * share;
            body.ahead.motion = body.now.motion + motion;
            body.ahead.rotation = body.now.rotation.turned(motion.angular);
        }
        self.joints.iter_mut().for_each(|joint| joint.measure(island, &self.bodies, &mut self.joint_errors, None));
    }
}
