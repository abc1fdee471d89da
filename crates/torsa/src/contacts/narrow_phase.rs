//! The narrow phase: from pairs to manifolds.

use super::Contacts;
use super::buried::{Burial, ExitFinder};
use super::collide::Sides;
use super::internal_edges::{Meeting, find_internal_edges};
use super::lanes::ManifoldId;
use super::pair_run::PairRun;
use super::pairs::Pairs;
use super::recycling::Travel;
use crate::base::{BodyId, PairId, Work, Workers, collect_sorted, run_length, runs_of, share, share_runs};
use crate::math::Dimension;
use crate::math::wide::dispatch;
use crate::model::Model;

/// The pairs that need more work in this step.
#[derive(Clone, Default)]
pub struct PairLists {
    /// Pairs whose fat boxes no longer overlap.
    pub(super) separated: Vec<PairId>,
    /// Pairs whose manifolds may differ from those in the graph.
    pub changed: Vec<PairId>,
    /// Pairs whose bodies are both asleep.
    pub(super) idle: Vec<PairId>,
    /// Pairs that an edit has made overlap.
    pub overlapping: Vec<PairId>,
    pub sensors: Vec<PairId>,
    /// Pairs whose touch may have begun or ended, unsorted.
    pub touch_changes: Vec<PairId>,
    /// Bodies whose new manifolds may be on internal edges.
    pub(super) meetings: Vec<Meeting>,
    /// The manifolds of those bodies that are on internal edges.
    internal_edges: Vec<ManifoldId>,
    /// Pairs whose surfaces a hook has changed for one step.
    pub edited: Vec<PairId>,
    /// Bodies that an edit may have buried in a mesh or a grid.
    pub(super) intruders: Vec<BodyId>,
}

impl PairLists {
    /// Between steps, only the edited pairs are still needed.
    pub fn release_memory(&mut self) {
        *self = Self { edited: std::mem::take(&mut self.edited), ..Self::default() };
    }
}

impl<D: Dimension> Contacts<D> {
    /// Rebuilds the manifolds that are too stale to recycle, for the awake pairs from position `first` on.
    ///
    /// `travels` has an entry for each awake body, and a last entry that stands for all other bodies.
    pub fn collide(&mut self, first: usize, model: &Model<D>, travels: &[Travel<D>], workers: &dyn Workers) {
        self.undo_edits(model);
        let Self { pairs: Pairs { arena, lanes, .. }, locals, .. } = self;
        let (ids, pairs, recycling_states) = arena.awake_noted();
        let (ids, pairs, recycling_states) = (&ids[first..], &mut pairs[first..], &mut recycling_states[first..]);
        let run = run_length(workers, ids.len(), Work::Medium);
        let runs = ids.chunks(run).zip(pairs.chunks_mut(run)).zip(recycling_states.chunks_mut(run));
        share_runs(workers, locals, runs, |(lists, memory), ((ids, pairs), recycling_states)| {
            dispatch(
                model.settings.simd_width,
                PairRun { model, travels, ids, pairs, recycling_states, lanes, lists, memory },
            );
        });
    }

    /// Merges the workers' results. Adds the pairs that must be removed to `separated`.
    pub fn collect_findings(&mut self, separated: &mut Vec<PairId>) {
        let Self { pairs, lists, locals, .. } = self;
        locals.iter_mut().for_each(|(_, memory)| pairs.take_in(&mut memory.editor.begun));
        collect_sorted(locals, |local| &mut local.0.separated, separated);
        collect_sorted(locals, |local| &mut local.0.changed, &mut lists.changed);
        collect_sorted(locals, |local| &mut local.0.idle, &mut lists.idle);
        collect_sorted(locals, |local| &mut local.0.overlapping, &mut lists.overlapping);
        collect_sorted(locals, |local| &mut local.0.sensors, &mut lists.sensors);
        locals.iter_mut().for_each(|(local, _)| lists.touch_changes.append(&mut local.touch_changes));
        collect_sorted(locals, |local| &mut local.0.meetings, &mut lists.meetings);
        collect_sorted(locals, |local| &mut local.0.intruders, &mut lists.intruders);
    }

    /// Corrects the new manifolds for internal edges and buried bodies, which needs a view of the whole mesh, grid,
    /// compound or tiled floor.
    pub fn filter_against_level(&mut self, model: &Model<D>, workers: &dyn Workers, find_exit: ExitFinder<D>) {
        let Self { pairs, lists, locals, .. } = self;
        share(workers, locals, runs_of(workers, &lists.meetings, Work::Medium), |(local, _), meetings| {
            meetings.iter().for_each(|&meeting| find_internal_edges(model, pairs, meeting, &mut local.internal_edges));
        });
        lists.meetings.clear();
        collect_sorted(locals, |local| &mut local.0.internal_edges, &mut lists.internal_edges);
        for ManifoldId(id, place) in lists.internal_edges.drain(..).rev() {
            pairs.edit(id, |editor| {
                editor.load_old();
                editor.manifolds.append(editor.old_manifolds);
                editor.manifolds.remove(place.into());
                editor.store(&Sides::of(editor.pair, model));
            });
            pairs.note_mut(id).expire();
            lists.changed.push(id);
            lists.touch_changes.push(id);
        }
        for id in lists.intruders.drain(..) {
            Burial { model, pairs, find_exit }.free_if_buried(id, |pair, needs_depenetration| {
                lists.changed.push(pair);
                lists.overlapping.extend(needs_depenetration.then_some(pair));
                lists.touch_changes.push(pair);
            });
        }
    }

    /// Adds the sleeping bodies that have a new contact to `touched`.
    pub fn list_touched(&self, model: &Model<D>, touched: &mut Vec<BodyId>) {
        for &pair in &self.lists.changed {
            let asleep = self.pairs.note(pair).bodies.into_iter().filter(|&body| !model.bodies.is_awake(body));
            let woken = asleep.filter(|&id| model.bodies[id].design.is_movable && self.pairs[pair].manifold_count > 0);
            touched.extend(woken.map(|body| model.bodies.id_of(body)));
        }
    }

    /// Puts to sleep the pairs whose bodies are both still asleep after the touched bodies have been woken.
    pub fn rest_idle_pairs(&mut self, model: &Model<D>) {
        for id in self.lists.idle.drain(..) {
            if !model.is_either_awake(self.pairs[id].bodies(&model.colliders)) {
                self.pairs.set_awake(id, false);
            }
        }
    }

    /// Drains the list of pairs that have gained or lost a manifold in this step.
    pub fn take_changes(&mut self) -> impl Iterator<Item = PairId> {
        let Self { pairs, lists, .. } = self;
        lists.changed.drain(..).filter(|&id| {
            pairs.vacate_spare_lanes(id);
            pairs[id].manifold_count != pairs[id].in_graph
        })
    }
}
