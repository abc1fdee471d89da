//! Islands whose joints have only locks, as those of ropes and chains do, and are laid out alike. They take their step
//! side by side, in lanes, each with contacts of its own.

use std::ops::Range;

use super::lane_contacts::{LaneContacts, can_share_lanes};
use super::linkage::{Linkage, NodeOutcome, NumberedGroup};
use super::recovery::SLOP;
use super::row::Stage;
use super::system::add_laws;
use crate::graph::FactoredSet;
use crate::math::Dimension;
use crate::math::sparse::{Entries, OneLane};
use crate::math::wide::Real;
use crate::solver::context::Context;

/// How many islands, from the first of `islands` and at most `most`, can share lanes.
pub fn count_alike<D: Dimension>(
    context: &Context<D>,
    group: NumberedGroup,
    islands: Range<usize>,
    most: usize,
) -> usize {
    let islands = context.layout.islands[islands].iter().take(most);
    let set = |index: usize| &context.layout.factored_sets[index];
    let sets = islands.map_while(|island| island.may_share_lanes().then_some(island.factored_sets.start));
    let mut sets = sets.take_while(|&index| can_share_lanes(context, set(index)));
    let Some(first) = sets.next() else { return 0 };
    1 + sets.take_while(|&other| are_alike(context, group, [first, other].map(set))).count()
}

fn are_alike<D: Dimension>(context: &Context<D>, group: NumberedGroup, [a, b]: [&FactoredSet; 2]) -> bool {
    let tumbles = |&(row, _): &(u32, bool)| group.carrier(context, row).design.principal_inertia.is_some();
    let layout = |&edge: &u32| {
        let ends = context.layout.joints[edge as usize].rows.map(|row| group.node_of(row));
        (ends, context.joints.at(edge as usize).layout())
    };
    a.pattern == b.pattern
        && a.bodies.iter().map(tumbles).eq(b.bodies.iter().map(tumbles))
        && a.joints.iter().map(layout).eq(b.joints.iter().map(layout))
}

/// Working memory for islands that share lanes.
pub struct AlikeIslands<D: Dimension, L: Real> {
    linkage: Linkage<D, L>,
    lanes: Vec<LaneContacts<D>>,
}

impl<D: Dimension, L: Real> AlikeIslands<D, L> {
    pub fn new(zero: L) -> Self {
        Self { linkage: Linkage::new(zero), lanes: Vec::new() }
    }

    /// Takes the whole step of islands that share lanes.
    pub fn step(
        &mut self,
        context: &mut Context<D>,
        group: NumberedGroup,
        islands: Range<usize>,
        outcomes: &mut [Option<NodeOutcome<D>>],
    ) {
        let linkage = &mut self.linkage;
        linkage.begin(context, group, context.layout.islands[islands].iter().map(|island| island.factored_sets.start));
        let sets = linkage.sets(context);
        let touching = || sets.iter().copied().enumerate().filter(|(_, set)| !set.contacts.is_empty());
        self.lanes.resize_with(self.lanes.len().max(touching().count()), LaneContacts::default);
        let lanes = &mut self.lanes[..touching().count()];
        lanes.iter_mut().zip(touching()).for_each(|(own, set)| own.begin(context, group, set, linkage));
        linkage.place_joints(context);
        linkage.recover_with(lanes, context);

        for substep in 1..=group.group.substeps {
            let stage = linkage.kick(context);
            linkage.ask_with(lanes, stage);
            linkage.converge(context, |linkage, mask| linkage.solve_with(lanes, context, stage, mask));
            linkage.note_forces_with(lanes, context, stage, substep < group.group.substeps);
            for LaneContacts { contacts, system, nodes, .. } in lanes.iter_mut() {
                contacts.iter_mut().for_each(|contact| contact.pass_substep(linkage.scales.h, &system.rows, nodes));
            }
            linkage.advance(context);
        }
        let stage = linkage.kick_last();
        linkage.ask_with(lanes, stage);
        linkage.solve_with(lanes, context, stage, linkage.zero.splat(1.0));
        linkage.note_forces_with(lanes, context, stage, true);

        let mut is_sound = linkage.zero.splat(1.0);
        lanes.iter_mut().for_each(|own| is_sound.set_lane(own.lane, own.system.forget_runaways(1.0)));
        let is_sound = linkage.forget_runaways(is_sound);
        linkage.review(context);
        for LaneContacts { lane, contacts, system, .. } in lanes {
            system.forget_runaways(is_sound.lane(*lane));
            contacts.iter().for_each(|contact| contact.review(context, &system.rows, sets[*lane]));
            contacts.iter().for_each(|contact| contact.write_back(context, &system.rows));
        }
        linkage.write_back(context, outcomes);
    }
}

/// These methods extend those for the joints to the contacts in `lanes`.
impl<D: Dimension, L: Real> Linkage<D, L> {
    fn recover_with(&mut self, lanes: &mut [LaneContacts<D>], context: &Context<D>) {
        let mut is_overlapping = self.zero;
        for own in lanes.iter().filter(|own| own.contacts.iter().any(|contact| contact.is_deeper_than(SLOP))) {
            is_overlapping.set_lane(own.lane, 1.0);
        }
        let fractions = self.recover(context, is_overlapping, |linkage, mask| {
            linkage.ask_with(lanes, Stage::Recover);
            linkage.solve_with(lanes, context, Stage::Recover, mask);
        });
        self.system.measure_speeds(&self.nodes);
        for own in lanes {
            let fraction = fractions.map_or(0.0, |fractions| fractions.lane(own.lane));
            own.contacts.iter_mut().for_each(|contact| contact.advance(fraction, &own.system.rows, &own.nodes));
            own.follow(&self.nodes);
            own.system.measure_speeds(&own.nodes);
        }
    }

    fn ask_with(&mut self, lanes: &mut [LaneContacts<D>], stage: Stage) {
        self.ask_locks(stage);
        self.system.follow_laws();
        lanes.iter_mut().for_each(|own| own.ask(stage, &self.nodes));
    }

    /// Finds and applies the impulses where `mask` holds. A lane whose search has ended gets the same impulses again
    /// from each solve.
    fn solve_with(&mut self, lanes: &mut [LaneContacts<D>], context: &Context<D>, stage: Stage, mask: L) {
        let (pattern, strip) = (self.pattern(context), Entries::new(self.zero.widened()));
        let Self { system, nodes, .. } = self;
        let is_open = |own: &&mut LaneContacts<D>| mask.lane(own.lane) > 0.0;
        system.note_first_speeds(nodes);
        for own in lanes.iter_mut() {
            own.follow(nodes);
            own.system.begin_search(&own.nodes);
        }
        let mut is_searching = true;
        while std::mem::take(&mut is_searching) {
            lanes.iter_mut().for_each(|own| system.is_factored &= std::mem::replace(&mut own.system.is_factored, true));
            system.factor(strip, pattern, |matrix| {
                lanes.iter().for_each(|own| add_laws(&own.system.rows, matrix, OneLane(own.lane)));
            });
            system.begin_linear(pattern);
            lanes.iter_mut().filter(is_open).for_each(|own| own.find_impulses::<false, _>(&mut system.changes));
            system.end_linear(pattern);
            for own in lanes.iter_mut().filter(is_open) {
                own.find_impulses::<true, _>(&mut system.changes);
                is_searching |= own.system.continue_search(&mut |_| false);
            }
        }
        system.count_lock_work(mask);
        system.accelerate(nodes, mask);
        for own in lanes.iter_mut().filter(is_open) {
            own.system.end_search();
            own.system.keep_impulses(1.0);
        }
        if self.has_loops && stage != Stage::Recover {
            self.system.remove_self_stress(pattern, mask, !lanes.is_empty());
        }
    }

    /// Stores the impulses as forces. With `counts` they are those of a whole substep, and are added to the totals too.
    fn note_forces_with(&mut self, lanes: &mut [LaneContacts<D>], context: &Context<D>, stage: Stage, counts: bool) {
        self.note_forces(stage);
        lanes.iter_mut().for_each(|own| own.note_forces(stage, &mut self.nodes));
        if counts {
            self.count_impulses(context);
            for LaneContacts { contacts, system, .. } in lanes {
                contacts.iter_mut().for_each(|contact| contact.count_impulses(&system.rows));
            }
        }
    }
}
