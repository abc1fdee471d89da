//! A substep of an island whose rows may have bounds. `rattle.rs` has the method.

use super::row::Stage;
use super::{FactoredIsland, Linkage, Others};
use crate::math::Dimension;
use crate::model::worst_overloads;
use crate::solver::context::Context;

/// Joints break in at most this many waves in one solve.
const MAX_BREAKING_WAVES: u32 = 4;

impl<D: Dimension> Others<D> {
    /// Sets each row's guessed impulse and its law. The contacts of a bounce are left to the caller.
    pub(super) fn ask(&self, linkage: &mut Linkage<D>, context: &Context<D>, stage: Stage) {
        linkage.ask_locks(stage);
        let Linkage { nodes, joints, errors, system, scales, .. } = linkage;
        joints.iter().for_each(|joint| joint.ask(stage, context, scales, errors, system));
        self.resistances.iter().for_each(|resistance| resistance.ask(stage, scales, &mut system.rows));
        for (controller, rows) in &self.controllers {
            context.controllers.with(*controller, &mut |it| it.ask(stage, scales, &mut system.rows[rows.clone()]));
        }
        if stage != Stage::Impact {
            self.contacts.iter().for_each(|contact| contact.ask(stage, scales, nodes, &mut system.rows));
            system.guess_states();
        }
    }

    /// Finds and applies the impulses. A joint that they overload is taken out, and they are found again, so that the
    /// joint absorbs none of the impact.
    pub(super) fn solve(&self, linkage: &mut Linkage<D>, context: &Context<D>, stage: Stage) {
        let work = linkage.system.lock_work;
        self.solve_unbroken(linkage, context, stage);
        if !self.is_breakable || stage == Stage::Recover {
            return;
        }
        for _ in 0..MAX_BREAKING_WAVES {
            let Linkage { joints, errors, system, .. } = linkage;
            let overloads = joints.iter().map(|joint| joint.overload(context, &system.rows)).enumerate();
            let breaking: Vec<_> = worst_overloads(overloads).collect();
            if breaking.is_empty() {
                return;
            }
            breaking.into_iter().for_each(|index| joints[index].break_off(context, errors, &mut system.rows));
            system.guess_states();
            self.solve_unbroken(linkage, context, stage);
            // Taking an impulse back does not count as work.
            linkage.system.lock_work = work;
        }
    }

    /// Finds and applies the impulses, without breaking any joint.
    pub(super) fn solve_unbroken(&self, linkage: &mut Linkage<D>, context: &Context<D>, stage: Stage) {
        let pattern = linkage.pattern(context);
        linkage.system.solve(&mut linkage.nodes, pattern, context.settings.simd_width, |rows| {
            let mut is_revised = false;
            for (controller, own) in &self.controllers {
                context.controllers.with(*controller, &mut |it| is_revised |= it.revise(stage, &mut rows[own.clone()]));
            }
            is_revised
        });
        if linkage.has_loops && stage != Stage::Recover {
            linkage.system.remove_self_stress(pattern, 1.0, false);
        }
    }
}

impl<D: Dimension> FactoredIsland<D> {
    /// Takes the whole step of an island that has no swept constraints.
    pub fn step_alone(&mut self, context: &Context<D>, substeps: u32) {
        for substep in 1..=substeps {
            self.apply_restitution(context);
            self.kick(context);
            self.converge(context);
            self.advance(context, substep == substeps);
        }
        self.settle(context);
        self.review(context);
    }

    /// Lets the forces act, and sets the rows' laws for the move of the coming substep.
    pub fn kick(&mut self, context: &Context<D>) {
        self.follow_contacts(0.0);
        let stage = self.linkage.kick(context);
        self.others.ask(&mut self.linkage, context, stage);
    }

    /// Finds the impulses of the move, for the arcs as they are known so far.
    pub fn solve(&mut self, context: &Context<D>) {
        let stage = self.linkage.move_stage();
        self.others.solve(&mut self.linkage, context, stage);
    }

    /// Repeats [`Self::solve`] until the joints hold where the move leads.
    pub fn converge(&mut self, context: &Context<D>) {
        self.linkage.converge(context, |linkage, _| self.others.solve(linkage, context, linkage.move_stage()));
    }

    /// Makes the move.
    pub fn advance(&mut self, context: &Context<D>, is_last: bool) {
        self.linkage.note_forces(self.linkage.move_stage());
        if !is_last {
            self.count_impulses(context);
        }
        let Self { linkage, others, .. } = self;
        let (h, rows) = (linkage.scales.h, &linkage.system.rows);
        others.contacts.iter_mut().for_each(|contact| contact.pass_substep(h, rows, &linkage.nodes));
        for (controller, own) in &others.controllers {
            context.controllers.with(*controller, &mut |it| it.advance(h, &rows[own.clone()]));
        }
        linkage.advance(context);
        others.resistances.iter_mut().for_each(|resistance| resistance.advance(&linkage.nodes));
    }

    /// Ends the step with velocities that the constraints allow.
    pub fn settle(&mut self, context: &Context<D>) {
        self.follow_contacts(0.0);
        let stage = self.linkage.kick_last();
        self.others.ask(&mut self.linkage, context, stage);
        self.others.solve(&mut self.linkage, context, stage);
        self.linkage.note_forces(stage);
        self.count_impulses(context);
    }

    pub(super) fn count_impulses(&mut self, context: &Context<D>) {
        self.others.contacts.iter_mut().for_each(|contact| contact.count_impulses(&self.linkage.system.rows));
        self.linkage.count_impulses(context);
    }

    /// In an island that is adrift, makes the contacts follow their nodes to where they will be in `time`.
    pub(super) fn follow_contacts(&mut self, time: f32) {
        let Linkage { nodes, system, .. } = &mut self.linkage;
        if self.is_adrift {
            self.others.contacts.iter_mut().for_each(|it| it.follow(time, nodes, &mut system.rows));
            system.weigh(nodes);
            system.measure_speeds(nodes);
        }
    }
}
