//! Islands that have only locks, as ropes and chains do, and are laid out alike. They take their step side by side, in lanes.

use std::ops::Range;

use super::linkage::{Linkage, NodeOutcome, NumberedGroup};
use super::row::Stage;
use crate::graph::FactoredSet;
use crate::math::Dimension;
use crate::math::wide::Real;
use crate::solver::context::Context;

/// How many islands, from the first of these and at most `most`, can share lanes.
pub fn count_alike<D: Dimension>(
    context: &Context<D>,
    group: NumberedGroup,
    islands: Range<usize>,
    most: usize,
) -> usize {
    let islands = context.layout.islands[islands].iter().take(most);
    let mut sets = islands.map_while(|island| island.has_only_locks().then_some(island.factored_sets.start));
    let Some(first) = sets.next() else { return 0 };
    let set = |index: usize| &context.layout.factored_sets[index];
    1 + sets.take_while(|&other| are_alike(context, group, [first, other].map(set))).count()
}

fn are_alike<D: Dimension>(context: &Context<D>, group: NumberedGroup, [a, b]: [&FactoredSet; 2]) -> bool {
    let tumbles = |&(row, _): &(u32, bool)| group.carrier(context, row).principal_inertia.is_some();
    let layout = |&edge: &u32| {
        let ends = context.layout.joints[edge as usize].rows.map(|row| group.node_of(row));
        (ends, context.joints.at(edge as usize).layout())
    };
    a.pattern == b.pattern
        && a.bodies.iter().map(tumbles).eq(b.bodies.iter().map(tumbles))
        && a.joints.iter().map(layout).eq(b.joints.iter().map(layout))
}

impl<D: Dimension, L: Real> Linkage<D, L> {
    /// The whole step of such islands.
    pub fn step_alike(
        &mut self,
        context: &mut Context<D>,
        group: NumberedGroup,
        islands: Range<usize>,
        outcomes: &mut [Option<NodeOutcome<D>>],
    ) {
        self.begin(context, group, context.layout.islands[islands].iter().map(|island| island.factored_sets.start));
        self.place_joints(context);
        self.recover(context, self.zero, |own, mask| {
            own.ask(Stage::Recover);
            own.solve(context, Stage::Recover, mask);
        });
        self.system.measure_speeds(&self.nodes);
        for substep in 1..=group.group.substeps {
            let stage = self.kick(context);
            self.ask(stage);
            self.converge(context, |own, mask| own.solve(context, stage, mask));
            self.note_forces(stage);
            if substep < group.group.substeps {
                self.count_impulses(context);
            }
            self.advance(context);
        }
        let stage = self.kick_last();
        self.ask(stage);
        self.solve(context, stage, self.zero.filled(1.0));
        self.note_forces(stage);
        self.count_impulses(context);
        self.review(context);
        self.write_back(context, outcomes);
    }

    fn ask(&mut self, stage: Stage) {
        self.ask_locks(stage);
        self.system.follow_laws();
    }

    fn solve(&mut self, context: &Context<D>, stage: Stage, mask: L) {
        let pattern = self.pattern(context);
        self.system.solve_unbounded(&mut self.nodes, pattern, mask);
        if self.has_loops && stage != Stage::Recover {
            self.system.remove_self_stress(pattern, mask);
        }
    }
}
