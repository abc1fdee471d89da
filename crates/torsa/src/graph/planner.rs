//! Planning the step of each island that needs a new plan: what it is made of, the impacts that it is about to take,
//! what is factored, and how many substeps it takes. No island's plan depends on another, so threads share them. They
//! plan one island together if it is most of the work.

use super::effort::least_joint_substeps;
use super::factoring::Factoring;
use super::impacts::Impacts;
use super::islands::{Due, IslandGraph};
use super::layout::Island;
use super::mechanisms::Mechanisms;
use super::nodes::Nodes;
use super::sources::Sources;
use super::survey::Survey;
use crate::base::{PerWorker, SingleThread, Work, Workers, run_length, share_runs};
use crate::math::Dimension;

/// Working memory for planning.
#[derive(Default)]
pub struct Planner {
    nodes: Nodes,
    survey: Survey,
    mechanisms: Mechanisms,
    impacts: Impacts,
    factoring: Factoring,
    /// Whether this planner has planned any island, and whether any of those no longer fits its place in the layout.
    pub has_planned: bool,
    pub needs_layout: bool,
}

/// Plans each island that is due for a new plan.
pub fn plan_islands<D: Dimension>(
    graphs: &mut [IslandGraph],
    sources: &Sources<D>,
    workers: &dyn Workers,
    planners: &mut PerWorker<Planner>,
) {
    let due = graphs.iter().filter(|graph| graph.due > Due::Nothing);
    let Some(members) = due.map(|graph| graph.members.len()).reduce(|sum, more| sum + more) else { return };
    let is_most = |graph: &IslandGraph| graph.is_large() && 2 * graph.members.len() > members;
    let runs = graphs.chunks_mut(run_length(workers, graphs.len(), Work::Heavy));
    share_runs(workers, planners, runs, |planner, run| {
        run.iter_mut().filter(|it| !is_most(it)).for_each(|it| planner.update(it, sources, &SingleThread))
    });
    graphs.iter_mut().filter(|it| is_most(it)).for_each(|it| planners[0].update(it, sources, workers));
}

impl Planner {
    #[inline]
    fn update<D: Dimension>(&mut self, graph: &mut IslandGraph, sources: &Sources<D>, workers: &dyn Workers) {
        let due = std::mem::take(&mut graph.due);
        if due < Due::Plan && !(due == Due::Watch && sources.is_any_closing(&graph.contacts)) {
            return;
        }
        let old = std::mem::take(&mut graph.summary);
        graph.summary = self.plan(graph, old.demand, sources, workers);
        let Island { plan, factored_sets, expects_impact, .. } = &graph.summary;
        (self.has_planned, graph.is_filed) = (true, false);
        self.needs_layout |= (plan.substeps, graph.summary.kind()) != (old.plan.substeps, old.kind())
            || !(factored_sets.is_empty() && old.factored_sets.is_empty());
        // A plan for an impact lasts for one step.
        graph.due = if *expects_impact { Due::Plan } else { Due::Nothing };
    }

    fn plan<D: Dimension>(
        &mut self,
        graph: &mut IslandGraph,
        demand: f32,
        sources: &Sources<D>,
        workers: &dyn Workers,
    ) -> Island {
        let mut island = self.survey.take(&mut self.nodes, (graph, demand), sources, workers);
        graph.planned_members = graph.members.len();
        self.mechanisms.find(&mut self.nodes, graph, (sources, workers), &mut island);
        if island.may_jam() && sources.model.settings.substeps.is_none() {
            self.impacts.find(&self.nodes, &graph.contacts, sources, &mut island);
        } else if !island.may_jam() {
            island.jam_substeps = 0.0;
        }
        self.factoring.choose(&self.nodes, graph, sources, &mut island);
        // Contact rows are frozen for a step, so under steady forces one substep solves them exactly.
        if island.joints > 0 || island.has_resistance {
            island.least_substeps = least_joint_substeps(sources.dt);
        }
        let for_impact = island.impact_substeps.max(island.jam_substeps);
        island.plan = island.choose_plan(island.spin_substeps, for_impact, &sources.model.settings);
        if island.may_share_lanes() {
            island.likeness = 1 + (graph.sets[0].pattern.digest() % u64::from(Island::LIKENESSES - 1)) as u16;
        }
        island
    }
}
