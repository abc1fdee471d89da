//! The broad phase: which colliders are near enough to make a pair.
//!
//! Each collider has a fat box in one of two trees. A moving collider's box allows for some steps of travel, and only
//! one that has outgrown its box looks for new neighbours.

mod crowds;
mod fit;
mod moved_statics;
mod rationing;

use std::collections::HashSet;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use crate::base::tuning::FEW_PAIRS;
use crate::base::{
    BodyId, ColliderId, PerWorker, Scratch, Work, Workers, collect_sorted_by_key, prefetch, run_length, runs_of, share,
};
use crate::geometry::tree::{DynamicTree, Movers, Tree};
use crate::math::{Aabb, Dimension, Linear, Spatial};
use crate::model::{Bodies, Body, BodyKind, Collider, Colliders, FatBoxSlack, Layers, Model, TreeKind};
use crowds::{Crowds, pass_through_each_other};
pub use fit::{Proxy, ProxyFit, fit_proxies};
use moved_statics::MovedStatics;
use rationing::{PAIRS_PER_COLLIDER, Rationing};

#[derive(Clone, Default)]
pub struct BroadPhase<D: Dimension> {
    fixed: DynamicTree<D>,
    moving: DynamicTree<D>,
    /// Colliders that have yet to look for neighbours, each with a box within which it already has all its pairs.
    move_buffer: Vec<Proxy<D>>,
    moved_statics: MovedStatics<D>,
    crowds: Crowds,
    /// The number of pairs after the last search, if rationing left some out.
    rationed_pairs: Option<usize>,
    search: Scratch<PairSearch<D>>,
    /// New fat boxes that have yet to be written to the tree's leaves. The list is empty between phases.
    pending: Vec<Proxy<D>>,
    refits: PerWorker<Refits<D>>,
}

/// One worker's results from refitting.
#[derive(Default)]
struct Refits<D: Dimension> {
    outgrown: Vec<Proxy<D>>,
    slacks: Vec<(BodyId, FatBoxSlack<D>)>,
}

#[derive(Default)]
struct PairSearch<D: Dimension> {
    /// The pairs that each worker has found, and the leaves that it has yet to test.
    locals: PerWorker<(Vec<[ColliderId; 2]>, Vec<[u32; 2]>)>,
    movers: Movers<D>,
    found: Vec<[ColliderId; 2]>,
}

impl<D: Dimension> BroadPhase<D> {
    /// The static tree and the moving tree. Their leaves hold the indices of collider ids.
    #[inline]
    pub fn trees(&self) -> [&Tree<D>; 2] {
        [&self.fixed, &self.moving]
    }

    pub fn reserve(&mut self, colliders: usize) {
        self.move_buffer.reserve(colliders);
    }

    pub fn moved_statics(&mut self) -> &mut MovedStatics<D> {
        &mut self.moved_statics
    }

    /// Gives a collider a new box, after an edit.
    pub fn replace(&mut self, id: ColliderId, collider: &mut Collider<D>, bodies: &mut Bodies<D>, unit: f32) {
        if collider.options.layers == Layers::NONE {
            return self.remove(id, collider);
        }
        bodies.forget_fat_box_slack(collider.body);
        let body = &bodies[collider.body];
        let is_static = body.design.options.kind == BodyKind::Static;
        let fit = ProxyFit::new(collider, body, unit);
        let bounds = if is_static { fit.through(Spatial::ZERO) } else { fit.fat(Spatial::ZERO, unit) };
        collider.bounds = Aabb::empty();
        self.place(id, collider, bounds, if is_static { TreeKind::Static } else { TreeKind::Moving });
    }

    pub fn remove(&mut self, id: ColliderId, collider: &mut Collider<D>) {
        if let Some(kind) = collider.tree.take() {
            self.tree(kind).remove(id.index() as u32);
        }
        collider.bounds = Aabb::empty();
    }

    /// Makes a body's colliders look for neighbours again.
    pub fn buffer_moves(&mut self, body: &Body<D>) {
        self.move_buffer.extend(body.colliders().iter().map(|&id| (id, Aabb::empty())));
    }

    /// Gives colliders the boxes that [`fit_proxies`] listed, and empties the list. [`Self::rebuild`] must follow.
    pub fn move_proxies(&mut self, colliders: &mut Colliders<D>, outgrown: &mut Vec<Proxy<D>>) {
        for (turn, &(id, bounds)) in outgrown.iter().enumerate() {
            outgrown.get(turn + 8).into_iter().for_each(|ahead| prefetch(&colliders[ahead.0].bounds, usize::MAX));
            self.move_buffer.push((id, std::mem::replace(&mut colliders[id].bounds, bounds)));
        }
        self.pending.append(outgrown);
    }

    /// Fits the fat boxes of the bodies in `due` to where they ended their step, and empties the list.
    /// [`Self::rebuild`] must follow.
    pub fn refit(
        &mut self,
        (bodies, colliders): (&mut Bodies<D>, &mut Colliders<D>),
        due: &mut Vec<BodyId>,
        unit: f32,
        workers: &dyn Workers,
    ) {
        due.sort_unstable();
        due.dedup();
        let mut refits = std::mem::take(&mut self.refits);
        share(workers, &mut refits, runs_of(workers, due, Work::Medium), |Refits { outgrown, slacks }, ids| {
            slacks
                .extend(ids.iter().map(|&id| (id, fit_proxies(colliders, &bodies[id], Spatial::ZERO, unit, outgrown))));
        });
        due.clear();
        for Refits { outgrown, slacks } in refits.iter_mut() {
            for (id, slack) in slacks.drain(..) {
                let (_, position, tables) = bodies.locate_mut(id);
                tables.fat_box_slacks[position] = slack;
            }
            self.move_proxies(colliders, outgrown);
        }
        self.refits = refits;
    }

    /// Brings the trees up to date with the colliders' boxes. The order that leaves are moved in does not matter.
    pub fn rebuild(&mut self) {
        self.pending.drain(..).for_each(|(id, bounds)| self.moving.relocate(id.index() as u32, bounds));
        self.fixed.rebuild();
        self.moving.rebuild();
    }

    /// The bodies that are in crowds, in order of id.
    pub fn crowded_bodies(&self) -> &[BodyId] {
        &self.crowds.members
    }

    /// Decides which bodies are in crowds. [`Self::mark_crowds`] must follow.
    pub fn find_crowds(&mut self, model: &Model<D>, workers: &dyn Workers) {
        let suspects = self.crowds.take_suspects(model, &self.move_buffer);
        if !suspects.is_empty() {
            self.rebuild();
            self.crowds.find(&suspects, model, &self.moving, workers);
        }
    }

    /// Sets each collider's flag for being in a crowd.
    pub fn mark_crowds(&mut self, colliders: &mut Colliders<D>, bodies: &Bodies<D>) {
        self.crowds.mark(colliders, bodies, &self.moving, &mut self.move_buffer);
    }

    /// Does the serial part of the search for pairs. The world has `pair_count` pairs so far.
    pub fn begin_search(&mut self, model: &Model<D>, pair_count: usize) {
        self.rebuild();
        if self.rationed_pairs.take_if(|&mut count| pair_count < count || !self.move_buffer.is_empty()).is_some() {
            // There may be room now for the pairs that were left out.
            self.move_buffer.extend(model.colliders.iter().map(|entry| (entry.0, Aabb::empty())));
        }
        let moved = self.move_buffer.iter().filter_map(|&(id, before)| match *model.colliders.get(id)? {
            Collider { tree: Some(TreeKind::Moving), is_crowded: false, .. } => Some((id.index() as u32, before)),
            _ => None,
        });
        self.search.movers.list(&self.moving, moved);
    }

    /// Finishes the search for pairs, and empties the move buffer. Returns the new pairs of colliders, sorted.
    pub fn find_pairs(&mut self, model: &Model<D>, pair_count: usize, workers: &dyn Workers) -> &[[ColliderId; 2]] {
        let limit = PAIRS_PER_COLLIDER * model.colliders.len();
        // The search is abandoned after twice as many comparisons as the limit on pairs, which only a pile-up reaches.
        let is_whole = self.search_from_movers(model, 2 * limit, workers);
        if !is_whole || self.collect_found() > limit.saturating_sub(pair_count) {
            let has_room = self.search_rationed(model, workers);
            self.rationed_pairs = Some(pair_count + self.collect_found()).filter(|_| !has_room);
        }
        if self.moved_statics.find_pairs(model, &self.fixed, &mut self.search.found) {
            self.search.found.sort_unstable_by_key(pair_key);
            self.search.found.dedup();
        }
        self.move_buffer.clear();
        &self.search.found
    }

    /// Collects the pairs that the workers have found, and returns their number.
    fn collect_found(&mut self) -> usize {
        let PairSearch { locals, found, .. } = &mut *self.search;
        found.clear();
        collect_sorted_by_key(locals, |local| &mut local.0, found, pair_key);
        found.len()
    }

    /// Searches from the moved colliders. Gives up and returns `false` if the comparisons and the pairs together exceed
    /// `limit`. That sum does not depend on the workers.
    fn search_from_movers(&mut self, model: &Model<D>, limit: usize, workers: &dyn Workers) -> bool {
        let Self { fixed, moving, move_buffer, search, .. } = self;
        let PairSearch { locals, movers, .. } = &mut **search;
        let overlaps = AtomicUsize::new(0);
        let run = run_length(workers, movers.nodes.len(), Work::Heavy);
        share(workers, locals, movers.nodes.chunks(run), |(found, leaves), nodes| {
            let Some(room) = limit.checked_sub(overlaps.load(Relaxed)) else { return };
            let visit = |indices| found.extend(new_pair(model, indices));
            overlaps.fetch_add(movers.self_overlap(moving, nodes, leaves, room, visit), Relaxed);
        });
        share(workers, locals, runs_of(workers, move_buffer, Work::Medium), |(found, _), ids| {
            let Some(room) = limit.checked_sub(overlaps.load(Relaxed)) else { return };
            let known = found.len();
            for proxy in ids {
                if found.len() - known <= room {
                    search_other_tree(model, [fixed, moving], proxy, found);
                }
            }
            overlaps.fetch_add(found.len() - known, Relaxed);
        });
        overlaps.into_inner() <= limit
    }

    /// Searches with a limit on each collider's pairs, and returns whether every collider had room for all its pairs.
    fn search_rationed(&mut self, model: &Model<D>, workers: &dyn Workers) -> bool {
        let (rationing, locals) = (Rationing::new(model), &mut self.search.locals);
        locals.iter_mut().for_each(|local| local.0.clear());
        let is_rationed = AtomicBool::new(false);
        share(workers, locals, runs_of(workers, model.colliders.ids(), Work::Medium), |(found, _), ids| {
            ids.iter().for_each(|&id| _ = is_rationed.fetch_or(!rationing.find_pairs(model, id, found), Relaxed));
        });
        !is_rationed.into_inner()
    }

    pub fn release_memory(&mut self) {
        self.search = Scratch::default();
        self.refits = PerWorker::default();
        self.pending.shrink_to_fit();
        self.move_buffer.shrink_to_fit();
        self.fixed.release_memory();
        self.moving.release_memory();
    }

    /// Checks that each fat box holds its collider, and that no two overlapping boxes lack their pair.
    pub fn validate(&self, model: &Model<D>) -> Result<(), String> {
        let buffered: HashSet<_> = self.move_buffer.iter().map(|entry| entry.0).collect();
        let mut indices = Vec::new();
        for (id, collider) in model.colliders.iter() {
            let Some(kind) = collider.tree else { continue };
            ensure!(
                (kind == TreeKind::Static) == (model.bodies[collider.body].design.options.kind == BodyKind::Static),
                id
            );
            let slack = 1e-3 * collider.max_extent + 1e-6 * collider.bounds.center().length();
            let tight = collider.options.shape.bounds(&model.pose_of(collider));
            ensure!(collider.bounds.inflated(slack).contains(&tight), id);
            if buffered.contains(&id) || self.rationed_pairs.is_some() {
                continue;
            }
            self.moving.overlapping(&collider.bounds, |index| indices.push(index));
            for (other_id, other) in indices.drain(..).filter_map(|index| model.colliders.at_index(index)) {
                let is_due = !buffered.contains(&other_id) && other.bounds.overlaps(&collider.bounds);
                let has_pair = model.pair_of([id, other_id]).is_some();
                ensure!(!is_due || !is_pair_due(model, collider, other) || has_pair, id, other_id);
            }
        }
        Ok(())
    }

    fn tree(&mut self, kind: TreeKind) -> &mut DynamicTree<D> {
        match kind {
            TreeKind::Static => &mut self.fixed,
            TreeKind::Moving => &mut self.moving,
        }
    }

    #[inline]
    fn place(&mut self, id: ColliderId, collider: &mut Collider<D>, bounds: Aabb<D>, kind: TreeKind) {
        if collider.tree == Some(kind) {
            self.tree(kind).relocate(id.index() as u32, bounds);
        } else {
            self.remove(id, collider);
            self.tree(kind).insert(id.index() as u32, bounds);
            collider.tree = Some(kind);
        }
        self.move_buffer.push((id, std::mem::replace(&mut collider.bounds, bounds)));
    }
}

#[inline(always)]
fn pair_key([a, b]: &[ColliderId; 2]) -> u64 {
    (a.index() as u64) << 32 | b.index() as u64
}

/// Adds the new pairs between a moved collider and the tree that it is not in.
#[inline(always)]
fn search_other_tree<D: Dimension>(
    model: &Model<D>,
    [fixed, moving]: [&Tree<D>; 2],
    (id, before): &Proxy<D>,
    found: &mut Vec<[ColliderId; 2]>,
) {
    let visit = |other| found.extend(new_pair(model, [id.index() as u32, other]));
    match model.colliders.get(*id) {
        Some(Collider { tree: Some(TreeKind::Moving), bounds, .. }) => fixed.newly_overlapping(bounds, before, visit),
        Some(Collider { tree: Some(TreeKind::Static), bounds, .. }) => moving.overlapping(bounds, visit),
        _ => {}
    }
}

/// Whether two colliders should have a pair while their fat boxes overlap.
#[inline]
fn is_pair_due<D: Dimension>(model: &Model<D>, a: &Collider<D>, b: &Collider<D>) -> bool {
    !((a.is_crowded | b.is_crowded) && pass_through_each_other(model, a, b)) && model.can_touch(a, b)
}

/// The ids of the colliders with these indices, if they should have a pair and do not yet.
#[inline]
fn new_pair<D: Dimension>(model: &Model<D>, [first, second]: [u32; 2]) -> Option<[ColliderId; 2]> {
    let (id, collider) = model.colliders.at_index(first)?;
    let has_few = collider.pairs.len() <= FEW_PAIRS;
    if has_few && collider.pairs.iter().any(|entry| entry.1.index() == second) {
        return None;
    }
    let (other_id, other) = model.colliders.at_index(second)?;
    let is_new = has_few || model.pair_of([id, other_id]).is_none();
    (is_new && is_pair_due(model, collider, other)).then(|| [id.min(other_id), id.max(other_id)])
}
