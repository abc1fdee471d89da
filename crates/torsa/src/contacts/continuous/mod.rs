//! Continuous collision, which runs after the solver and has the last word on where a body ends its step.
//!
//! The sweeps use relative motion, so they allow for an obstacle's own translation and rotation.
//!
//! 1. A fast body that was deflected from its predicted path is held back before its shape sinks far ([`sinking`]).
//!    That depth is measured from the start of the step, so a squeezed body could still creep through a wall.
//! 2. So a small ball inside each convex part never enters a static or kinematic collider ([`inner_ball`]).
//! 3. A body that may have passed through a movable one, because either was knocked off its path, is held back too
//!    ([`overtaking`]).
//!
//! A body that is held back slides along what it hit. The contact that it ends in stops it, or bounces it, in the next
//! step. Holding a body back never adds energy.

mod due;
mod inner_ball;
mod overtaking;
mod sinking;

use super::Contacts;
use super::pair::Solidity;
use super::pairs::Pairs;
use crate::base::tuning::ONE_WAY_COSINE;
use crate::base::{BodyId, ColliderId, PairId, Work, Workers, runs_of, share};
use crate::broad_phase::BroadPhase;
use crate::math::{Aabb, Dimension, Linear, Pose, Rotation, Spatial};
use crate::model::{Bodies, Body, Clearance, Collider, Model};
pub use due::{Approach, Mover, forget_clearance, note_bounce, spend_clearances_near};

/// The corrected state in which a body ends its step.
pub struct Ending<D: Dimension> {
    body: BodyId,
    /// The pose of the centre of mass, with its position measured from where the step took it.
    pose: Pose<D>,
    velocity: D::Vector,
    clearance: Clearance<D>,
}

impl<D: Dimension> Body<D> {
    /// Moves the body to a corrected pose, and removes from its velocity any energy that the move would add.
    fn end_at(&mut self, ending: &Ending<D>, gravity: D::Vector) {
        let Pose { position: shift, rotation } = ending.pose;
        let spin_energy = |body: &Self| body.angular_momentum().dot(body.velocity.angular);
        let before = spin_energy(self);
        self.motion += Spatial::new(shift, turn_between::<D>(self.rotation, rotation));
        self.center += shift;
        self.deviation += shift.length();
        self.rotation = rotation;
        self.restart();

        // At its new rotation, the body may have more inertia about its axis of spin.
        let after = spin_energy(self);
        if after > before && before > 0.0 {
            self.velocity.angular = self.velocity.angular * (before / after).sqrt();
        }
        // A body that is lifted still has the speed of the fall that it did not finish, so that speed is removed.
        let lift = -self.steady_acceleration(gravity).dot(shift);
        let speed_squared = ending.velocity.length_squared() - 2.0 * lift;
        self.velocity.linear =
            if lift > 0.0 { ending.velocity.clamp_length_to(speed_squared.max(0.0).sqrt()) } else { ending.velocity };
    }
}

impl<D: Dimension> Contacts<D> {
    /// Sweeps the bodies in `due`, and empties the list. If `are_overtakers`, they are swept against movable bodies
    /// too. [`Self::clamp_motions`] must follow.
    pub fn sweep(
        &mut self,
        model: &Model<D>,
        broad_phase: &BroadPhase<D>,
        (due, are_overtakers): (&mut Vec<BodyId>, bool),
        workers: &dyn Workers,
    ) {
        due.sort_unstable();
        due.dedup();
        let sweeper = Sweeper { model, broad_phase, pairs: &self.pairs, are_overtakers };
        share(workers, &mut self.endings, runs_of(workers, due, Work::Heavy), |endings, ids| {
            endings.extend(ids.iter().map(|&id| sweeper.ending_of(id)));
        });
        due.clear();
    }

    /// Moves each swept body to the end pose that its sweep found, and lists the moved bodies in order of id.
    pub fn clamp_motions(&mut self, bodies: &mut Bodies<D>, gravity: D::Vector, moved: &mut Vec<BodyId>) {
        for ending in self.endings.iter_mut().flat_map(|local| local.drain(..)) {
            *bodies.clearance_mut(ending.body) = ending.clearance;
            let body = &mut bodies[ending.body];
            if ending.pose != Pose::new(D::Vector::ZERO, body.rotation) {
                body.end_at(&ending, gravity);
                moved.push(ending.body);
            }
        }
        moved.sort_unstable();
    }
}

/// The data that a sweep reads.
struct Sweeper<'a, D: Dimension> {
    model: &'a Model<D>,
    broad_phase: &'a BroadPhase<D>,
    pairs: &'a Pairs<D>,
    /// Whether the bodies are swept against the movable ones that they [may have overtaken](overtaking).
    are_overtakers: bool,
}

impl<D: Dimension> Sweeper<'_, D> {
    fn ending_of(&self, id: BodyId) -> Ending<D> {
        let mover @ Mover { body, clearance, fat_box_slack } = Mover::of(&self.model.bodies, id);
        let mut ending = Ending {
            body: id,
            pose: Pose::new(D::Vector::ZERO, body.rotation),
            velocity: body.velocity.linear,
            clearance: *clearance,
        };
        let held = (self.are_overtakers || mover.may_have_sunk(&self.model.fields))
            .then(|| self.stop_sinking(body, clearance.bounced_at()))
            .flatten();
        ending.pose = held.unwrap_or(ending.pose);
        if held.is_some() || clearance.is_spent() || fat_box_slack.is_spent() {
            self.keep_inner_balls_out(body, &mut ending);
        }
        ending
    }

    /// Visits the immovable colliders within `bounds` that can stop a collider, and the movable ones if asked.
    ///
    /// Returns whether the visit covered every collider that can stop this one before it gets a new pair.
    fn for_each_obstacle(
        &self,
        id: ColliderId,
        bounds: &Aabb<D>,
        with_movable: bool,
        mut visit: impl FnMut(ColliderId, &Collider<D>),
    ) -> bool {
        let mover = &self.model.colliders[id];
        let is_wanted = |obstacle: &Collider<D>| {
            (with_movable || !self.model.bodies[obstacle.body].design.is_movable) && !obstacle.options.sensor
        };
        let is_let_through = |id: PairId| {
            let pair = &self.pairs[id];
            pair.solidity != Solidity::Solid || pair.overlap.is_buried()
        };
        // While a collider is within its fat box, its pairs cover everything that it can hit.
        let mut saw_all = mover.bounds.contains(bounds);
        if saw_all {
            let wanted = mover.pairs.iter().filter(|entry| with_movable || self.pairs.note(entry.0).is_anchored());
            for &(pair, other) in wanted.take(if with_movable { usize::MAX } else { mover.anchored_pairs as usize }) {
                let obstacle = &self.model.colliders[other];
                if !is_wanted(obstacle) {
                    continue;
                }
                if is_let_through(pair) {
                    saw_all = false;
                } else {
                    visit(self.model.colliders.id_of(other), obstacle);
                }
            }
        } else {
            for tree in self.broad_phase.trees() {
                tree.overlapping(bounds, |index| {
                    if let Some((other, obstacle)) = self.model.colliders.at_index(index)
                        && is_wanted(obstacle)
                        && self.model.can_meet(obstacle, mover)
                        && !self.model.pair_of([other, id]).is_some_and(is_let_through)
                    {
                        visit(other, obstacle);
                    }
                });
            }
        }
        saw_all
    }

    /// Whether one-way colliders allow a contact whose normal, in the world, points from `obstacle` to `mover`.
    fn is_solid(&self, obstacle: &Collider<D>, mover: &Collider<D>, normal: D::Vector) -> bool {
        let stops = |collider: &Collider<D>, outward: D::Vector| {
            collider.options.one_way.is_none_or(|side| {
                let side =
                    self.model.bodies[collider.body].rotation.rotate(collider.options.pose.rotation.rotate(side));
                let drops = self.model.bodies[mover.body].design.options.drops_through;
                !drops && side.dot(outward) >= ONE_WAY_COSINE
            })
        };
        stops(obstacle, normal) && stops(mover, -normal)
    }
}

/// The end pose of a body that an obstacle carries through `motion`. `center` is the obstacle's final centre.
fn carried<D: Dimension>(pose: Pose<D>, center: D::Vector, motion: Spatial<D>) -> Pose<D> {
    let turn = D::Rotation::exp(motion.angular);
    let arm = pose.position - (center - motion.linear);
    let position = pose.position + motion.linear + (turn.rotate(arm) - arm);
    Pose::new(position, pose.rotation.turned(motion.angular))
}

/// The rotation vector that takes `from` to `to`, along the world's axes.
fn turn_between<D: Dimension>(from: D::Rotation, to: D::Rotation) -> D::Angular {
    if from == to { D::Angular::ZERO } else { to.compose(from.inverted()).log() }
}

/// The part of a pose correction that the body's locked axes allow.
fn within_locks<D: Dimension>(body: &Body<D>, pose: Pose<D>) -> Pose<D> {
    let wanted = Spatial::<D>::new(pose.position, turn_between::<D>(body.rotation, pose.rotation));
    let allowed = body.design.options.locks.applied_to(wanted);
    Pose::new(allowed.linear, body.rotation.turned(allowed.angular))
}
