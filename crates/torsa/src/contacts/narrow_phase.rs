//! The narrow phase: from pairs to manifolds.

use super::Contacts;
use super::buried::{Burial, ExitFinder};
use super::internal_edges::{ManifoldKey, Meeting, find_internal_edges};
use super::manifold::Manifold;
use super::pair::{Overlap, Pair};
use super::recycling::{LIKENESSES, Manifolds, Recycling, Travel};
use crate::base::{
    BodyId, MAX_RUN, PairId, Work, Workers, collect_sorted, prefetch, run_length, runs_of, share, share_runs,
};
use crate::math::Dimension;
use crate::model::Model;

type Run<'a, D> = (&'a [PairId], &'a mut [Pair<D>], &'a mut [Recycling<D>]);

/// The pairs that need more work in this step.
#[derive(Clone, Default)]
pub struct PairLists {
    /// Whose boxes no longer overlap.
    separated: Vec<PairId>,
    /// Whose manifolds may not be those that the graph has.
    pub changed: Vec<PairId>,
    /// Whose bodies are both asleep.
    idle: Vec<PairId>,
    /// That an edit has put inside each other.
    pub overlapping: Vec<PairId>,
    pub sensors: Vec<PairId>,
    /// Whose touch may have begun or ended.
    pub touch_changes: Vec<PairId>,
    /// Bodies whose fresh manifolds may be at joins.
    meetings: Vec<Meeting>,
    /// Those of their manifolds that are of internal edges.
    internal_edges: Vec<ManifoldKey>,
    /// Pairs whose surfaces a hook has changed for one step.
    pub edited: Vec<PairId>,
    /// Bodies that an edit may have buried in a mesh or a grid.
    intruders: Vec<BodyId>,
}

impl PairLists {
    /// Between steps, only the edited pairs are still needed.
    pub fn release_memory(&mut self) {
        *self = Self { edited: std::mem::take(&mut self.edited), ..Self::default() };
    }
}

impl<D: Dimension> Contacts<D> {
    /// Makes anew the manifolds that are too stale to recycle. Adds the pairs that are to be removed to `separated`.
    ///
    /// `travels` are those of the awake bodies, and then one that stands for all the rest.
    pub fn collide(
        &mut self,
        model: &Model<D>,
        travels: &[Travel<D>],
        workers: &dyn Workers,
        separated: &mut Vec<PairId>,
    ) {
        self.undo_edits(model);
        let Self { pairs, lists, locals, .. } = self;
        let narrow_phase = NarrowPhase { model, travels };
        let (ids, pairs, recycling_states) = pairs.awake_noted();
        let run = run_length(workers, ids.len(), Work::Medium);
        let runs = ids.chunks(run).zip(pairs.chunks_mut(run)).zip(recycling_states.chunks_mut(run));
        share_runs(workers, locals, runs, |(lists, spare), ((ids, pairs), recycling_states)| {
            narrow_phase.update((ids, pairs, recycling_states), lists, spare)
        });

        collect_sorted(locals, |local| &mut local.0.separated, separated);
        collect_sorted(locals, |local| &mut local.0.changed, &mut lists.changed);
        collect_sorted(locals, |local| &mut local.0.idle, &mut lists.idle);
        collect_sorted(locals, |local| &mut local.0.overlapping, &mut lists.overlapping);
        collect_sorted(locals, |local| &mut local.0.sensors, &mut lists.sensors);
        collect_sorted(locals, |local| &mut local.0.touch_changes, &mut lists.touch_changes);
        collect_sorted(locals, |local| &mut local.0.meetings, &mut lists.meetings);
        collect_sorted(locals, |local| &mut local.0.intruders, &mut lists.intruders);
    }

    /// Corrects the fresh manifolds by what only a mesh, a grid, a compound or a floor of tiles as a whole can say.
    pub fn filter_against_level(&mut self, model: &Model<D>, workers: &dyn Workers, find_exit: ExitFinder<D>) {
        let Self { pairs, lists, locals, .. } = self;
        share(workers, locals, runs_of(workers, &lists.meetings, Work::Medium), |(local, _), meetings| {
            meetings.iter().for_each(|&meeting| find_internal_edges(model, pairs, meeting, &mut local.internal_edges));
        });
        lists.meetings.clear();
        collect_sorted(locals, |local| &mut local.0.internal_edges, &mut lists.internal_edges);
        for (id, place) in lists.internal_edges.drain(..).rev() {
            let pair = &mut pairs[id];
            pair.manifolds.remove(place);
            pair.active = pair.manifolds.len() as u32;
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
        let pairs = self.lists.changed.iter().map(|&id| &self.pairs[id]);
        let bodies = pairs.filter(|pair| pair.active > 0).flat_map(|pair| pair.bodies);
        touched.extend(bodies.filter(|&id| !model.bodies.is_awake(id) && model.bodies[id].is_movable));
    }

    /// Lets the pairs sleep whose bodies still do, once the touched ones have been woken.
    pub fn rest_idle_pairs(&mut self, model: &Model<D>) {
        for id in self.lists.idle.drain(..) {
            if !model.is_either_awake(self.pairs[id].bodies) {
                self.pairs.set_awake(id, false);
            }
        }
    }

    /// Whether any pair has gained or lost a manifold in this step. It says so once.
    pub fn take_changes(&mut self) -> bool {
        self.lists.changed.drain(..).any(|id| self.pairs[id].active != self.pairs[id].in_graph)
    }
}

struct NarrowPhase<'a, D: Dimension> {
    model: &'a Model<D>,
    travels: &'a [Travel<D>],
}

impl<D: Dimension> NarrowPhase<'_, D> {
    fn update(&self, (ids, pairs, recycling_states): Run<D>, lists: &mut PairLists, spare: &mut Vec<Manifold<D>>) {
        let mut due = [0u16; MAX_RUN];
        let mut count = 0;
        let travels = self.travels;
        let position = |body: u32| self.model.bodies.position_at(body);
        for (first, recycling_states) in (0..).step_by(64).zip(recycling_states.chunks_mut(64)) {
            let mut marks = recycling_states.iter_mut().zip(0..).fold(0, |marks, (recycling, bit)| {
                let [a, b] = recycling.bodies;
                let last = travels.len() - 1;
                marks
                    | u64::from(recycling.is_due([&travels[position(a).min(last)], &travels[position(b).min(last)]]))
                        << bit
            });
            while marks != 0 {
                due[count] = first + marks.trailing_zeros() as u16;
                count += 1;
                marks &= marks - 1;
            }
        }
        let due = &by_likeness(&due[..count], recycling_states)[..count];
        for (turn, &place) in due.iter().enumerate() {
            let ahead = |turns: usize| due.get(turn + turns).map(|&place| &pairs[usize::from(place)]);
            ahead(8).into_iter().for_each(|pair| prefetch(pair, usize::MAX));
            if let Some(pair) = ahead(4) {
                pair.colliders.iter().for_each(|&id| prefetch(&self.model.colliders[id], 128));
                pair.bodies.iter().for_each(|&id| prefetch(&self.model.bodies[id], 128));
                pair.near_parts.iter().for_each(|near| prefetch(&**near, usize::MAX));
            }
            if let Some(pair) = ahead(2) {
                pair.colliders.iter().for_each(|&id| self.model.colliders[id].options.shape.prefetch());
                if let Some(near) = &pair.near_parts {
                    near.prefetch();
                    pair.manifolds.iter().for_each(|manifold| prefetch(manifold, usize::MAX));
                }
            }
            let place = usize::from(place);
            self.renew(ids[place], &mut pairs[place], &mut recycling_states[place], lists, spare);
        }
    }

    #[inline]
    fn renew(
        &self,
        id: PairId,
        pair: &mut Pair<D>,
        recycling: &mut Recycling<D>,
        lists: &mut PairLists,
        spare: &mut Vec<Manifold<D>>,
    ) {
        let bodies = [&self.model.bodies[pair.bodies[0]], &self.model.bodies[pair.bodies[1]]];
        let colliders = [&self.model.colliders[pair.colliders[0]], &self.model.colliders[pair.colliders[1]]];
        if !colliders[0].bounds.overlaps(&colliders[1].bounds) {
            return lists.separated.push(id);
        }
        if !pair.bodies.iter().any(|&body| self.model.bodies.is_awake(body)) {
            lists.idle.push(id);
        }
        if pair.is_sensor {
            return lists.sensors.push(id);
        }
        if pair.overlap != Overlap::Solved && colliders[0].can_bury() {
            lists.intruders.push(pair.bodies[1]);
            if pair.overlap.is_buried() {
                return;
            }
        }
        pair.overlap = if pair.overlap.needs_depenetration() { Overlap::Edited } else { Overlap::Solved };
        let travel = |body: u32| &self.travels[self.model.bodies.position_at(body).min(self.travels.len() - 1)];
        recycling.leeway = pair.collide(bodies, colliders, recycling.bodies.map(travel), self.model, spare);
        recycling.manifolds = Manifolds::of(pair);
        recycling.is_one_sided = pair.dominant.is_some();
        if pair.active != pair.in_graph {
            lists.changed.push(id);
        }
        if bodies[0].is_welded_to(bodies[1]) {
            pair.touch_without_force();
        } else if pair.overlap.needs_depenetration() {
            lists.overlapping.push(id);
        }
        if pair.is_touch_unreported() {
            lists.touch_changes.push(id);
        }
        if pair.active > 0 {
            let has_joins = |side: usize| {
                bodies[side].has_many_colliders || pair.active > 1 && colliders[side].options.shape.is_compound()
            };
            let [a, b] = pair.bodies;
            if !bodies[0].is_movable && (colliders[1].anchored_pairs > 1 || has_joins(0) || has_joins(1)) {
                lists.meetings.push((b, None));
            } else if bodies[0].is_movable && (has_joins(0) || has_joins(1)) {
                // Each of its pairs must name a meeting alike, and the body with fewer colliders is quicker to search.
                let is_first_simpler = (bodies[0].colliders.len(), a) < (bodies[1].colliders.len(), b);
                lists.meetings.push(if is_first_simpler { (a, Some(b)) } else { (b, Some(a)) });
            }
        }
    }
}

/// A counting sort of places among `recycling_states`, which also sets pairs that touch apart from those that do not.
#[inline]
fn by_likeness<D: Dimension>(places: &[u16], recycling_states: &[Recycling<D>]) -> [u16; MAX_RUN] {
    let key = |place: u16| {
        let recycling = &recycling_states[usize::from(place)];
        usize::from(recycling.likeness) % LIKENESSES * 2 + usize::from(recycling.manifolds == Manifolds::Nothing)
    };
    let (mut starts, mut sorted) = ([0u16; 2 * LIKENESSES], [0; MAX_RUN]);
    places.iter().for_each(|&place| starts[key(place)] += 1);
    starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    for &place in places {
        sorted[usize::from(starts[key(place)]) % MAX_RUN] = place;
        starts[key(place)] += 1;
    }
    sorted
}
