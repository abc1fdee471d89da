//! Moving the nodes through their substeps, by RATTLE (Andersen 1983).
//!
//! Each substep is a kick, the impulses that bring the nodes to where their constraints hold, and the move. The kicks
//! at the two ends of the step are halves, and the last is followed by the impulses that make the speeds agree. That is
//! symplectic, so a mechanism keeps its energy, and a contact or a limit that closes can only take some away.

use super::linkage::Linkage;
use super::row::Stage;
use super::scales::NEGLIGIBLE_ERROR;
use crate::base::tuning::SUBSTEP_ANGLE;
use crate::math::Dimension;
use crate::math::wide::{Columns, Real, Vector, in_lanes};
use crate::solver::context::Context;

/// A move's impulses are corrected at most this often, for the arcs that anchors follow and for links that are too
/// light.
const MAX_CORRECTIONS: u32 = 6;
/// The largest fraction of the kinetic energy that the locks may add in a step. To follow an arc of θ they lend θ² / 4
/// of it, so this allows for twice the angle that substeps are chosen for.
const MAX_WORK_FRACTION: f32 = SUBSTEP_ANGLE * SUBSTEP_ANGLE;

impl<D: Dimension, L: Real> Linkage<D, L> {
    /// Sets each row's guessed impulse, and the laws of the locks and the sway rows.
    pub(super) fn ask_locks(&mut self, stage: Stage) {
        let Self { zero, joints, errors, system, .. } = self;
        system.guess_impulses(stage);
        in_lanes!(*zero, {
            for joint in joints {
                joint.ask_locks(stage, self.lock_stiffnesses, errors, &mut system.rows);
                joint.ask_sway(stage, self.scales.h, &mut system.rows, zero.splat(1.0));
            }
        });
    }

    /// Lets the forces act for the move of the coming substep, and returns its stage.
    pub(super) fn kick(&mut self, context: &Context<D>) -> Stage {
        self.span = if self.elapsed == 0.0 { self.scales.h - self.last_kick } else { self.scales.h };
        if self.elapsed == 0.0 {
            (self.system.lock_work, self.energy) = (self.zero, self.zero);
            if !self.joints.is_empty() {
                // Later substeps start from the arcs of the one before.
                self.aim(context, self.zero.splat(1.0));
            }
        }
        self.kick_for(self.span);
        self.move_stage()
    }

    pub(super) fn move_stage(&self) -> Stage {
        Stage::Move { span: self.span }
    }

    /// Lets the forces act for the end of the step, and returns its stage.
    pub(super) fn kick_last(&mut self) -> Stage {
        self.kick_for(self.last_kick);
        Stage::Settle { span: self.span + self.last_kick, extra: self.last_kick }
    }

    /// Lets the forces act for `time`, which is a whole number of half substeps.
    fn kick_for(&mut self, time: f32) {
        let halves = (2.0 * time / self.scales.h) as u32;
        in_lanes!(self.zero, {
            for node in &mut self.nodes[..self.movable] {
                for _ in 0..halves {
                    node.kick();
                }
            }
        });
    }

    /// Finds the impulses of the move, until the joints hold where it leads. `solve` finds them, for the arcs as they
    /// are known so far, where its mask holds.
    pub(super) fn converge(&mut self, context: &Context<D>, mut solve: impl FnMut(&mut Self, L)) {
        let (zero, touch_distance) = (self.zero, self.zero.splat(self.scales.touch_distance()));
        let (mut miss, mut is_open) = (zero.splat(f32::INFINITY), zero.splat(1.0));
        for correction in 1..=MAX_CORRECTIONS {
            solve(self, is_open);
            let may_stiffen = correction <= MAX_CORRECTIONS / 2 && !self.joints.is_empty();
            let is_aiming = if may_stiffen { is_open - self.stiffen_light_links(is_open) } else { is_open };
            if is_aiming.any() {
                let last_miss = miss;
                miss = is_aiming.select(self.aim(context, is_aiming), miss);
                let gains = (touch_distance * NEGLIGIBLE_ERROR).is_below(miss) * miss.is_below(last_miss * 0.5);
                is_open = is_aiming.select(gains, is_open);
            }
            if !is_open.any() {
                break;
            }
        }
        // Where a chain comes straight within this substep, its arcs bend so sharply that impulses which follow them do
        // work. So the move follows the tangents, which does none, and a recovery closes the joints.
        let gains_energy = self.gains_energy();
        if gains_energy.any() {
            for (error, row) in self.errors.iter_mut().zip(&mut self.system.rows) {
                row.bias -= gains_energy.select(error.bend, zero);
                error.bend = gains_energy.select(zero, error.bend);
            }
            solve(self, gains_energy);
            self.aim(context, zero);
        }
    }

    /// The mask of where the locks and cones have done more work in this step than following their arcs explains.
    fn gains_energy(&mut self) -> L {
        in_lanes!(self.zero, {
            let may_gain = (self.energy * MAX_WORK_FRACTION).is_below(self.system.lock_work);
            if may_gain.any() {
                let (frame, mut energy) = (self.frame_velocity(), self.zero);
                for node in &self.nodes[..self.movable] {
                    energy += node.kinetic_energy(frame);
                }
                self.energy = may_gain.select(energy, self.energy);
            }
            (self.energy * MAX_WORK_FRACTION).is_below(self.system.lock_work)
        })
    }

    /// The velocity of what the set hangs from, or else of its centre of mass. So a chain on a lorry is judged as one
    /// at rest is.
    #[inline(always)]
    fn frame_velocity(&self) -> Vector<D, L> {
        if let Some(anchor) = self.nodes.get(self.movable + 1) {
            return anchor.velocity.linear;
        }
        let mut velocity = Vector::<D, L>::repeat(self.zero);
        for axis in 0..D::AXES {
            let mut mass = self.zero;
            for node in &self.nodes[..self.movable] {
                mass += node.mass_along(axis);
                velocity[axis] += node.mass_along(axis) * node.velocity.linear[axis];
            }
            velocity[axis] = velocity[axis] * mass.inverse_or_zero();
        }
        velocity
    }

    /// Finds where the velocities lead, and corrects the joints' biases for those arcs where `mask` holds. Returns the
    /// most that the move would add to a joint's error.
    fn aim(&mut self, context: &Context<D>, mask: L) -> L {
        in_lanes!(mask, {
            for node in &mut self.nodes {
                node.look_ahead(self.scales.h);
            }
            self.measure_joints(context);
            let mut worst = self.zero;
            for (error, row) in self.errors.iter_mut().zip(&mut self.system.rows) {
                worst = error.aim(&self.scales, row, mask).max(worst);
            }
            worst
        })
    }

    /// Measures the joints' errors after the move that is being tried.
    pub(super) fn measure_joints(&mut self, context: &Context<D>) {
        in_lanes!(self.zero, {
            for joint in &mut self.joints {
                joint.measure::<false>(context, &self.nodes, &mut self.errors, &mut self.system.rows);
            }
        });
    }

    /// Finds the geometric stiffness that the impulses give. Returns the part of `mask` where the move must be solved
    /// again, since a chain has been pulled taut all at once.
    fn stiffen_light_links(&mut self, mask: L) -> L {
        let (stage, h) = (self.move_stage(), self.scales.h);
        let Self { zero, nodes, joints, system, .. } = self;
        in_lanes!(mask, {
            for node in nodes.iter_mut() {
                node.geometric_stiffness = *zero;
            }
            for joint in joints.iter() {
                joint.stiffen(self.span, &system.rows, nodes, self.movable);
            }
            let mut has_light_links = *zero;
            for node in nodes.iter() {
                has_light_links = has_light_links.max(node.is_too_light(h) * mask);
            }
            if has_light_links.any() {
                for node in &mut nodes[..self.movable] {
                    node.stiffen(has_light_links.select(node.needed_inertia(h), *zero), 0.0);
                }
                system.weigh(nodes);
            }
            let mut has_light_beads = *zero;
            for joint in joints.iter() {
                has_light_beads = has_light_beads.max(joint.ask_sway(stage, h, &mut system.rows, *zero) * mask);
            }
            if has_light_beads.any() {
                for joint in joints.iter() {
                    joint.ask_sway(stage, h, &mut system.rows, has_light_beads);
                }
                system.follow_laws();
            }
            has_light_links.max(has_light_beads)
        })
    }

    /// Makes the move.
    pub(super) fn advance(&mut self, context: &Context<D>) {
        let h = self.scales.h;
        in_lanes!(self.zero, {
            for node in &mut self.nodes {
                node.advance();
                node.stiffen(node.needed_inertia(h), h);
                node.follow_steady_inertia(h);
            }
        });
        self.place_joints(context);
        self.elapsed += h;
    }

    /// Stores the impulses that were found for a stage as the rows' forces.
    pub(super) fn note_forces(&mut self, stage: Stage) {
        self.system.note_forces(stage);
        in_lanes!(self.zero, {
            for node in &mut self.nodes {
                node.is_held = self.zero;
            }
            for row in &self.system.rows {
                for node in row.nodes {
                    self.nodes[node as usize].is_held += row.force.magnitude();
                }
            }
        });
    }

    /// Adds the impulses of a substep or a bounce to the joints' totals.
    pub(super) fn count_impulses(&mut self, context: &Context<D>) {
        in_lanes!(self.zero, {
            for joint in &mut self.joints {
                joint.count_impulses(context, &self.system.rows);
            }
        });
    }

    /// Updates the joints' errors and Jacobians for the nodes' new poses.
    pub(super) fn place_joints(&mut self, context: &Context<D>) {
        in_lanes!(self.zero, {
            for joint in &mut self.joints {
                joint.measure::<true>(context, &self.nodes, &mut self.errors, &mut self.system.rows);
            }
        });
        self.system.weigh(&self.nodes);
    }
}
