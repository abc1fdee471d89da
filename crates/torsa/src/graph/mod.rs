//! The constraint graph: islands, the groups and colours that they are solved in, and sleep.
//!
//! Islands and colours last from step to step, and change only where constraints do. Before each step:
//!
//! 1. New constraints are linked, which merges islands (`changes.rs`).
//! 2. Each island that has changed colours its new links, and is split if it has come apart. A large pile waits a few
//!    steps for that (`splitting.rs`).
//! 3. Each island that has changed, or is about to take an impact, is planned anew (`planner.rs`).
//! 4. If any of that has changed what the solver is to do, the islands are packed into groups (`packing.rs`), and the
//!    manifolds that are new to their group and colour are given lanes there (`filing.rs`).

mod articulations;
mod changes;
mod demands;
mod effort;
mod factoring;
mod filing;
mod first_loads;
mod impacts;
mod islands;
mod layout;
mod links;
mod mechanisms;
mod nodes;
mod packing;
mod planner;
mod sleep;
mod sources;
mod splitting;
mod survey;
mod validation;

use crate::base::tuning::{CALM_STEPS, GROUP_CONSTRAINTS};
use crate::base::{BodyId, IslandId, PairId, PerWorker, Scratch, Work, Workers, run_length, share_runs};
use crate::contacts::Pairs;
use crate::math::Dimension;
use crate::model::{Bodies, Body, Model, NO_SOLVER_INDEX, Resistances, Settings};
use crate::welds::Welds;
use changes::Changes;
use effort::least_joint_substeps;
pub use effort::{
    ContactLoad, Effort, FACTORED_WORK, max_storeys, squared_spin, substeps_for_joint, substeps_for_swing,
};
use filing::Filing;
use islands::{Due, Islands};
pub use layout::{Edge, FactoredSet, Group, Island, IslandKind, Layout};
use packing::Packer;
use planner::{Planner, plan_islands};
pub use sleep::{Sleepers, Wakefulness, max_rest_speed, rests, speeds_for_rest};
use sources::Sources;
use splitting::Splitter;

/// What holds bodies in a step, beside their contacts and joints.
pub struct Attachments<'a, D: Dimension> {
    pub welds: &'a Welds<D>,
    pub resistances: &'a Resistances<D>,
    /// Each controller's number, in order, with two bodies that it has rows between. The second body is movable.
    pub controlled: &'a [(u32, [BodyId; 2])],
}

#[derive(Clone, Default)]
pub struct Graph {
    islands: Islands,
    changes: Changes,
    layout: Layout,
    filing: Filing,
    /// Whether an island has gone since the layout was made, or has been marked for colouring or splitting by an edit.
    has_edited_islands: bool,
    /// The fewest substeps that joints took in the last step, which depends on that step's length.
    joint_substeps: u32,
    /// The number of steps since the layout was last made.
    age: u32,
    fell_asleep: Vec<BodyId>,
    /// The bodies that have fallen asleep with a solver index.
    retired: Vec<BodyId>,
    work: Scratch<WorkingMemory>,
}

#[derive(Default)]
struct WorkingMemory {
    splitters: PerWorker<Splitter>,
    planners: PerWorker<Planner>,
    packer: Packer,
    /// The solver index of each island's first member, by the index of the island's id.
    first_indices: Vec<u32>,
    waking: Vec<BodyId>,
}

impl Graph {
    /// The layout as of the last [`Self::update`].
    #[inline]
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// Whether a body or a constraint has come or gone since the last update.
    fn is_stale(&self) -> bool {
        self.has_edited_islands || self.changes.is_any()
    }

    /// Notes that the clusters of welds have changed.
    pub fn note_clusters(&mut self) {
        self.changes.is_all_stale = true;
    }

    /// Notes that a joint has come, gone or changed its rows, or that one of its bodies has become movable or
    /// immovable.
    pub fn note_joints(&mut self) {
        self.changes.are_joints_stale = true;
    }

    /// Notes a change in which bodies the fields couple.
    pub fn note_systems(&mut self) {
        self.changes.are_ties_stale = true;
    }

    /// Notes that these pairs have gained or lost manifolds.
    pub fn note_pairs(&mut self, ids: impl Iterator<Item = PairId>) {
        self.changes.pairs.extend(ids);
    }

    /// Notes an edit, such as to a body's mass or fields, for which its island must be planned anew.
    pub fn note_body(&mut self, id: BodyId) {
        if let Some(island) = self.islands.island_of(id) {
            island.articulations.are_known = false;
            island.require(Due::Plan);
        }
    }

    /// Notes an edit to a body's pose. If that takes the body out of its island, the split is not put off.
    pub fn note_pose(&mut self, id: BodyId) {
        self.islands.island_of(id).into_iter().for_each(|island| island.require(Due::Split));
    }

    fn plan_all_anew(&mut self) {
        self.islands.all.awake_mut().1.iter_mut().for_each(|island| island.require(Due::Plan));
    }

    /// Notes an edit to a body's velocity, which is an impact on its joints and may lead to other impacts.
    pub fn note_velocity<D: Dimension>(&mut self, id: BodyId, body: &Body<D>) {
        let is_jolt = body.design.is_movable && !body.joints().is_empty();
        self.changes.jolted.extend(is_jolt.then_some(id));
        match self.islands.island_of(id) {
            Some(island) if is_jolt => island.require(Due::Plan),
            Some(island) if island.summary.heeds_impacts() => island.require(Due::Watch),
            _ => {}
        }
    }

    /// Marks a pair's links as lost. It must be called before the pair is removed.
    pub fn forget_pair<D: Dimension>(&mut self, id: PairId, pairs: &Pairs<D>) {
        if pairs[id].in_graph > 0
            && let Some(island) = self.islands.island_of(pairs.note(id).bodies[1])
        {
            island.require(Due::Loss);
            self.changes.losses.note_removal(id);
        }
    }

    /// Notes an edit to a body's dominance, which decides whether its contacts can be factored.
    pub fn note_dominance(&mut self, id: BodyId) {
        self.islands.island_of(id).into_iter().for_each(|island| island.require(Due::Split));
        self.has_edited_islands = true;
    }

    /// Drops a body that has been removed, or has become movable or immovable. `ground` is the world's ground body.
    pub fn forget_body(&mut self, id: BodyId, ground: BodyId) {
        // A wheel may stand on the body.
        self.changes.are_ties_stale |= self.changes.has_controllers();
        self.note_departure(id);
        self.islands.forget_body(id, ground);
    }

    /// Notes that a body is about to leave its island. Returns that island, if it has one.
    fn note_departure(&mut self, id: BodyId) -> Option<IslandId> {
        let island = self.islands.seat_of(id)?.island;
        self.has_edited_islands = true;
        self.changes.are_ties_stale |= !self.islands.all[island].ties.is_empty();
        Some(island)
    }

    pub fn begin_step(&mut self) {
        self.fell_asleep.clear();
    }

    /// Brings the graph up to date, and seeds the warm start of new stacks in `pairs`. Returns whether the layout is
    /// new, in which case [`Self::index_bodies`] must follow.
    pub fn update<D: Dimension>(
        &mut self,
        (model, pairs): (&Model<D>, &mut Pairs<D>),
        attachments: &Attachments<D>,
        dt: f32,
        workers: &dyn Workers,
    ) -> bool {
        self.changes.compare(attachments, dt);
        if std::mem::replace(&mut self.joint_substeps, least_joint_substeps(dt)) != self.joint_substeps {
            self.plan_all_anew();
        }
        let is_stale = self.is_stale();
        let Self { islands, changes, layout, filing, work, .. } = self;
        let (WorkingMemory { splitters, planners, packer, .. }, &Attachments { welds, resistances, .. }) =
            (&mut **work, attachments);
        if is_stale {
            changes.apply(islands, (model, pairs, welds), dt);
            islands.reconnect((pairs, &changes.losses), workers, splitters);
            changes.losses.clear();
            self.has_edited_islands = false;
        }

        changes.jolted.sort_unstable();
        let sources =
            &Sources { model, pairs, welds, resistances, demands: &islands.demands, jolted: &changes.jolted, dt };
        plan_islands(islands.all.awake_mut().1, sources, workers, planners);
        changes.jolted.clear();
        let (mut has_planned, mut needs_layout) = (false, is_stale);
        for planner in planners.iter_mut() {
            has_planned |= std::mem::take(&mut planner.has_planned);
            needs_layout |= std::mem::take(&mut planner.needs_layout);
        }

        if needs_layout {
            packer.lay_out(layout, (islands, changes.joint_forms.len()), model, workers);
            filing.file(layout, islands, pairs);
            pairs.tidy_lanes(workers);
        } else if has_planned {
            layout.renew_summaries(islands);
        }
        self.age = if needs_layout { 1 } else { self.age.saturating_add(1) };
        needs_layout
    }

    /// Gives each awake body its solver index, which is its index in the layout.
    pub fn index_bodies<D: Dimension>(&mut self, bodies: &mut Bodies<D>, workers: &dyn Workers) {
        for id in self.retired.drain(..) {
            bodies.get_mut(id).into_iter().for_each(|body| body.solver_index = NO_SOLVER_INDEX);
        }
        let (islands, first_indices) = (&self.islands, &mut self.work.first_indices);
        for (id, island) in self.layout.island_ids.iter().zip(&self.layout.islands) {
            first_indices.resize(first_indices.len().max(id.index() + 1), 0);
            first_indices[id.index()] = island.bodies.start as u32;
        }
        let (ids, bodies) = bodies.awake_mut();
        let run = run_length(workers, ids.len(), Work::Light);
        let runs = ids.chunks(run).zip(bodies.chunks_mut(run));
        share_runs(workers, &mut PerWorker::default(), runs, |(), (ids, bodies)| {
            for (&id, body) in ids.iter().zip(bodies) {
                let seat = islands.seat_of(id);
                body.solver_index =
                    seat.map_or(NO_SOLVER_INDEX, |seat| first_indices[seat.island.index()] + seat.place);
            }
        });
    }

    /// Updates each island's demand from the effort that its step called for. `efforts` are in the order of the layout.
    pub fn adapt<D: Dimension>(&mut self, efforts: impl Iterator<Item = Effort>, settings: &Settings<D>, dt: f32) {
        for (&id, effort) in self.layout.island_ids.iter().zip(efforts) {
            let graph = &mut self.islands.all[id];
            self.has_edited_islands |= graph.count_unsplit_step();
            let island = &mut graph.summary;
            let may_be_struck = effort.is_moving || island.kinematic_contacts > 0 && island.heeds_impacts();
            let is_outgrown = settings.substeps.is_none() && {
                island.demand = island.next_demand(&effort, dt);
                island.may_be_overdriven(&effort)
                    || graph.due < Due::Plan && island.choose_plan(effort.spin_substeps, 0.0, settings) != island.plan
            };
            match (is_outgrown, may_be_struck) {
                (true, _) => graph.require(Due::Plan),
                (false, true) => graph.require(Due::Watch),
                (false, false) => {}
            }
        }
    }

    /// Contacts that form all at once leave long lists behind, which a calm world does not need. Returns whether now is
    /// the time to give such memory back.
    pub fn release_memory_if_calm(&mut self) -> bool {
        let contacts = || self.layout.groups.iter().map(|group| group.contacts).sum::<usize>();
        let is_time = self.age == CALM_STEPS && contacts() > GROUP_CONSTRAINTS;
        if is_time {
            self.islands.release_memory();
            self.changes.release_memory();
            self.work = Scratch::default();
            self.layout.islands.shrink_to_fit();
        }
        is_time
    }
}
