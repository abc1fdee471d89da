//! Moving the nodes through their substeps, by RATTLE (Andersen 1983).
//!
//! Each substep is a kick, the impulses that bring the nodes to where their constraints hold, and the move. The kicks at the
//! two ends of the step are halves, and the last is followed by the impulses that make the speeds agree. That is symplectic,
//! so a mechanism keeps its energy, and a contact or a limit that closes can only take some away.

use super::FactoredIsland;
use super::joint::forget_arcs;
use super::row::{Bound, Stage};
use super::scales::NEGLIGIBLE_ERROR;
use crate::math::Dimension;
use crate::model::worst_overloads;
use crate::solver::context::Context;

/// A move's impulses are corrected at most this often, for the arcs that anchors follow and for links that are too light.
const MAX_CORRECTIONS: u32 = 6;
/// In touch distances. A move that would still open a joint by more than this is not aimed at all.
const MAX_MISS: f32 = 30.0;
/// Joints break in at most so many waves in one solve.
const MAX_BREAKING_WAVES: u32 = 4;

impl<D: Dimension> FactoredIsland<D> {
    /// Sets each row's guess, and has it say what it wants. The contacts of a bounce are left to the caller.
    pub(super) fn begin_solve(&mut self, context: &Context<D>, stage: Stage) {
        let Self { nodes, contacts, joints, joint_errors, resistances, controllers, system, scales, .. } = self;
        for row in &mut system.rows {
            row.applied = if let Stage::Settle { .. } = stage { row.applied } else { 0.0 };
            row.impulse = (row.force * stage.span()).into();
        }
        joints.iter().for_each(|joint| joint.ask(stage, context, scales, joint_errors, system));
        if stage != Stage::Impact {
            contacts.iter().for_each(|contact| contact.ask(stage, scales, nodes, &mut system.rows));
        }
        resistances.iter().for_each(|resistance| resistance.ask(stage, scales, &mut system.rows));
        for (controller, rows) in controllers.iter() {
            context.controllers.with(*controller, &mut |it| it.ask(stage, scales, &mut system.rows[rows.clone()]));
        }
    }

    /// A joint that the impulses overload is taken out, and they are found again, so that it takes nothing of the blow.
    pub(super) fn solve_rows(&mut self, context: &Context<D>, stage: Stage) {
        let Self { nodes, joints, controllers, system, .. } = self;
        let pattern = &context.layout.factored_sets[self.set].pattern;
        for wave in 0..=MAX_BREAKING_WAVES {
            system.solve(nodes, pattern, |rows| {
                let mut is_revised = false;
                for (controller, own) in controllers.iter() {
                    context
                        .controllers
                        .with(*controller, &mut |it| is_revised |= it.revise(stage, &mut rows[own.clone()]));
                }
                is_revised
            });
            if self.has_loops && stage != Stage::Recover {
                system.remove_self_stress(pattern);
            }
            if !self.is_breakable || stage == Stage::Recover || wave == MAX_BREAKING_WAVES {
                return;
            }
            let overloads = joints.iter().map(|joint| joint.overload(context, &system.rows)).enumerate();
            let breaking: Vec<_> = worst_overloads(overloads).collect();
            if breaking.is_empty() {
                return;
            }
            breaking.into_iter().for_each(|index| joints[index].break_off(context, &mut system.rows));
            system.guess_states();
        }
    }

    /// The whole step of an island that has no swept constraints.
    pub fn step_alone(&mut self, context: &Context<D>, substeps: u32) {
        for substep in 1..=substeps {
            self.bounce(context);
            self.kick(context);
            self.converge(context);
            self.advance(context, substep == substeps);
        }
        self.settle(context);
    }

    /// Lets the forces act, and has the rows ask for the move of the coming substep.
    pub fn kick(&mut self, context: &Context<D>) {
        self.span = if self.elapsed == 0.0 { self.scales.h - self.last_kick } else { self.scales.h };
        if self.elapsed == 0.0 && !self.joints.is_empty() {
            // Later substeps start from the arcs of the one before.
            self.look_ahead(context);
        }
        self.follow_contacts(0.0);
        self.nodes.iter_mut().for_each(|node| node.kick(self.span));
        self.begin_solve(context, Stage::Move { span: self.span });
        self.system.guess_states();
    }

    /// Finds the impulses of the move, for the arcs as they are known so far.
    pub fn solve(&mut self, context: &Context<D>) {
        self.solve_rows(context, Stage::Move { span: self.span });
    }

    /// The same, until the joints hold where the move leads.
    pub fn converge(&mut self, context: &Context<D>) {
        let (mut miss, touch_distance) = (f32::INFINITY, self.scales.touch_distance());
        for correction in 1..=MAX_CORRECTIONS {
            self.solve(context);
            if correction <= MAX_CORRECTIONS / 2 && self.stiffen_light_links() {
                continue;
            }
            let last_miss = std::mem::replace(&mut miss, self.look_ahead(context));
            if miss <= NEGLIGIBLE_ERROR * touch_distance || miss > 0.5 * last_miss {
                break;
            }
        }
        if miss > MAX_MISS * touch_distance {
            // A link turns too far in this substep for any impulse to close its joints, and those that try may do work. So the
            // move follows the tangents, and a recovery closes the joints.
            forget_arcs(&mut self.joint_errors, &mut self.system.rows);
            self.solve(context);
            self.nodes.iter_mut().for_each(|node| node.look_ahead(self.scales.h));
        }
    }

    /// Returns the most that the move would add to a joint's error.
    fn look_ahead(&mut self, context: &Context<D>) -> f32 {
        let Self { nodes, joints, joint_errors, system, scales, .. } = self;
        nodes.iter_mut().for_each(|node| node.look_ahead(scales.h));
        joints.iter_mut().fold(0.0, |worst, joint| {
            joint.measure(context, nodes, joint_errors, None);
            joint.aim(context, scales, joint_errors, &mut system.rows).max(worst)
        })
    }

    /// Finds the geometric stiffness that the impulses give. Returns whether the move must be solved again, since a chain has
    /// been pulled taut at a blow.
    fn stiffen_light_links(&mut self) -> bool {
        let Self { nodes, joints, system, scales, .. } = self;
        nodes.iter_mut().for_each(|node| node.geometric_stiffness = 0.0);
        joints.iter().for_each(|joint| joint.stiffen(self.span, &system.rows, nodes, self.movable));
        let has_light_links = nodes.iter().any(|node| node.is_too_light(scales.h));
        if has_light_links {
            nodes.iter_mut().for_each(|node| node.stiffen(scales.h, 0.0));
            system.weigh(nodes);
        }
        let stage = Stage::Move { span: self.span };
        let whole = joints.iter().filter(|joint| !joint.is_broken);
        let has_light_beads = whole.fold(false, |any, joint| joint.ask_sway(stage, scales.h, &mut system.rows) | any);
        if has_light_beads {
            system.guess_states();
        }
        has_light_links || has_light_beads
    }

    /// Makes the move.
    pub fn advance(&mut self, context: &Context<D>, is_last: bool) {
        let h = self.scales.h;
        self.note_forces(self.span);
        if !is_last {
            self.count_impulses(context);
        }
        self.contacts.iter_mut().for_each(|contact| {
            contact.advance(h, &self.system.rows, &self.nodes);
            contact.turn_surfaces(h);
        });
        for node in &mut self.nodes {
            node.advance();
            node.stiffen(h, h);
        }
        self.resistances.iter_mut().for_each(|resistance| resistance.advance(&self.nodes));
        for (controller, rows) in &self.controllers {
            context.controllers.with(*controller, &mut |it| it.advance(h, &self.system.rows[rows.clone()]));
        }
        self.place_joints(context);
        self.elapsed += h;
        self.lag = self.last_kick;
    }

    /// Ends the step with velocities that the constraints allow.
    pub fn settle(&mut self, context: &Context<D>) {
        let stage = Stage::Settle { span: self.span + self.last_kick, extra: self.last_kick };
        self.follow_contacts(0.0);
        self.nodes.iter_mut().for_each(|node| node.kick(self.last_kick));
        self.begin_solve(context, stage);
        self.system.guess_states();
        self.solve_rows(context, stage);
        self.note_forces(stage.span());
        self.count_impulses(context);
    }

    fn note_forces(&mut self, span: f32) {
        for row in &mut self.system.rows {
            let impulse =
                if let Bound::Between(low, high) = row.bound { row.impulse.max(low).min(high) } else { row.impulse };
            row.force = impulse as f32 / span;
        }
        self.nodes[..self.movable].iter_mut().for_each(|node| node.is_held = false);
        for row in self.system.rows.iter().filter(|row| row.force != 0.0) {
            row.nodes.into_iter().for_each(|node| self.nodes[node as usize].is_held = true);
        }
    }

    pub(super) fn count_impulses(&mut self, context: &Context<D>) {
        self.contacts.iter_mut().for_each(|contact| contact.count_impulses(&self.system.rows));
        self.joints.iter_mut().for_each(|joint| joint.count_impulses(context, &self.system.rows));
    }

    /// In an island that is adrift, has the contacts follow their nodes to where they will be in `time`.
    pub(super) fn follow_contacts(&mut self, time: f32) {
        let Self { contacts, nodes, system, .. } = self;
        if self.is_adrift {
            contacts.iter_mut().for_each(|it| it.follow(time, nodes, &mut system.rows));
            system.weigh(nodes);
            system.rows.iter_mut().for_each(|row| row.speed = row.speed_at(nodes) as f32);
        }
    }

    /// Takes up where the nodes have come to.
    pub(super) fn place_joints(&mut self, context: &Context<D>) {
        let Self { nodes, joints, joint_errors, system, .. } = self;
        joints.iter_mut().for_each(|joint| joint.place(context, nodes, joint_errors, &mut system.rows));
        system.weigh(nodes);
    }
}
