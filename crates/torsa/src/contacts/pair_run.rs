//! One thread's run of pairs in the narrow phase: those that are due, in order of their kinds, and in lanes where they can be.

use arrayvec::ArrayVec;

use super::collide::Sides;
use super::lane_queue::{Findings, LaneQueue, PartQueue};
use super::manifold::Manifold;
use super::narrow_phase::PairLists;
use super::pair::{Overlap, Pair};
use super::part_contacts::{ListedParts, TakeFound};
use super::recycling::{LIKENESSES, Leeway, Manifolds, Recycling, Travel};
use crate::base::{MAX_RUN, PairId, prefetch};
use crate::math::Dimension;
use crate::math::wide::{Lanes, MAX_LANES, WideJob};
use crate::model::Model;

pub struct PairRun<'a, D: Dimension> {
    pub model: &'a Model<D>,
    /// Those of the awake bodies, and then one that stands for all the rest.
    pub travels: &'a [Travel<D>],
    pub ids: &'a [PairId],
    pub pairs: &'a mut [Pair<D>],
    pub recycling_states: &'a mut [Recycling<D>],
    pub lists: &'a mut PairLists,
    pub memory: &'a mut PairRunMemory<D>,
}

#[derive(Clone, Default)]
pub struct PairRunMemory<D: Dimension> {
    old_manifolds: Vec<Manifold<D>>,
    findings: Findings<D>,
}

/// Pairs of convex shapes, each by its place in the run.
type PairQueue<'a, D, L> = LaneQueue<(usize, Sides<'a, D>), D, L>;

/// Pairs whose parts are in a [`PartQueue`], or have been through it.
type Waiting<'a, D> = ArrayVec<(usize, ListedParts<'a, D>), WAITING_PARTS>;

/// So many pairs of parts fill a few batches and stay in the cache meanwhile.
const WAITING_PARTS: usize = 4 * MAX_LANES;

impl<D: Dimension> WideJob for PairRun<'_, D> {
    fn run<L: Lanes>(mut self, zero: L) {
        let (due, count) = self.list_due();
        if count == 0 {
            return;
        }
        let (mut pairs, mut parts, mut waiting) = (PairQueue::new(zero), PartQueue::new(zero), Waiting::new());
        for (turn, &place) in due[..count].iter().enumerate() {
            self.prefetch(&due[turn..count]);
            let place = usize::from(place);
            let sides = Sides::of(&self.pairs[place], self.model);
            if !self.needs_manifolds(place, &sides) {
                continue;
            }
            let Some(convexes) = sides.convexes() else {
                self.queue_parts(place, &sides, &mut parts, &mut waiting);
                continue;
            };
            let Some(method) = sides.wide_method(convexes) else {
                self.renew_alone(place, &sides);
                continue;
            };
            if pairs.is_full_for(method) {
                self.renew_queued(&mut pairs);
            }
            let builder = sides.convex_builder(self.pairs[place].tolerance, self.model.settings.length_unit);
            pairs.push((place, sides), method, &builder, &sides.swept(convexes));
        }
        self.renew_queued(&mut pairs);
        self.renew_waiting(&mut parts, &mut waiting);
    }
}

impl<'a, D: Dimension> PairRun<'a, D> {
    #[inline(always)]
    fn travels_of(travels: &'a [Travel<D>], model: &Model<D>, [a, b]: [u32; 2]) -> [&'a Travel<D>; 2] {
        let last = travels.len() - 1;
        [&travels[model.bodies.position_at(a).min(last)], &travels[model.bodies.position_at(b).min(last)]]
    }

    /// The places of the pairs that are too stale to recycle, with like ones together, and how many there are.
    #[inline(never)]
    fn list_due(&mut self) -> ([u16; MAX_RUN], usize) {
        let (mut due, mut count) = ([0u16; MAX_RUN], 0);
        for (first, recycling_states) in (0..).step_by(64).zip(self.recycling_states.chunks_mut(64)) {
            let mut marks = recycling_states.iter_mut().zip(0..).fold(0, |marks, (recycling, bit)| {
                marks | u64::from(recycling.is_due(Self::travels_of(self.travels, self.model, recycling.bodies))) << bit
            });
            while marks != 0 {
                due[count] = first + marks.trailing_zeros() as u16;
                count += 1;
                marks &= marks - 1;
            }
        }
        (by_likeness(&due[..count], self.recycling_states), count)
    }

    /// Asks for what the coming pairs will read, one pointer further for each that is nearer.
    #[inline(always)]
    fn prefetch(&self, coming: &[u16]) {
        let ahead = |turns: usize| coming.get(turns).map(|&place| &self.pairs[usize::from(place)]);
        if let Some(pair) = ahead(8) {
            prefetch(pair, usize::MAX);
        }
        if let Some(pair) = ahead(4) {
            pair.colliders.iter().for_each(|&id| prefetch(&self.model.colliders[id], 64));
            pair.bodies.iter().for_each(|&id| prefetch(&self.model.bodies[id], 128));
            pair.near_parts.iter().for_each(|near| prefetch(&**near, usize::MAX));
        }
        if let Some(pair) = ahead(2) {
            pair.colliders.iter().for_each(|&id| prefetch(&self.model.colliders[id].options.shape, usize::MAX));
        }
        if let Some(pair) = ahead(1) {
            pair.colliders.iter().for_each(|&id| self.model.colliders[id].options.shape.prefetch());
            if let Some(near) = &pair.near_parts {
                near.prefetch();
                pair.manifolds.iter().for_each(|manifold| prefetch(manifold, usize::MAX));
            }
        }
    }

    /// Lists a pair that is to be removed, to sleep, to be sensed or to be dug out, and returns whether it is to be collided.
    #[inline(always)]
    fn needs_manifolds(&mut self, place: usize, Sides { colliders, .. }: &Sides<D>) -> bool {
        let (id, pair, lists) = (self.ids[place], &mut self.pairs[place], &mut *self.lists);
        if !colliders[0].bounds.overlaps(&colliders[1].bounds) {
            lists.separated.push(id);
            return false;
        }
        if !pair.bodies.iter().any(|&body| self.model.bodies.is_awake(body)) {
            lists.idle.push(id);
        }
        if pair.is_sensor {
            lists.sensors.push(id);
            return false;
        }
        if pair.overlap != Overlap::Solved && colliders[0].can_bury() {
            lists.intruders.push(pair.bodies[1]);
            if pair.overlap.is_buried() {
                return false;
            }
        }
        pair.overlap = if pair.overlap.needs_depenetration() { Overlap::Edited } else { Overlap::Solved };
        true
    }

    #[inline(never)]
    fn renew_alone(&mut self, place: usize, sides: &Sides<D>) {
        let model = self.model;
        self.renew(place, sides, |pair, travels, old| pair.collide_alone(sides, travels, model, old));
    }

    /// Empties the queue.
    #[inline(never)]
    fn renew_queued<L: Lanes>(&mut self, queue: &mut PairQueue<D, L>) {
        queue.build();
        for (lane, (place, sides)) in queue.owners.iter().enumerate() {
            if !queue.builder.has_outcome(lane) {
                self.renew_alone(*place, sides);
                continue;
            }
            self.renew(*place, sides, |pair, travels, old| {
                pair.renew_manifolds(sides, travels, old, |pair| {
                    let outcome = queue.builder.outcome(lane, sides.offset, &mut pair.manifolds);
                    outcome.leeway(queue.builder.margin(lane), |axis| axis)
                })
            });
        }
        queue.owners.clear();
    }

    #[inline(never)]
    fn queue_parts<L: Lanes>(
        &mut self,
        place: usize,
        sides: &Sides<'a, D>,
        queue: &mut PartQueue<D, L>,
        waiting: &mut Waiting<'a, D>,
    ) {
        let (pair, findings) = (&mut self.pairs[place], &mut self.memory.findings);
        let listed = pair.list_parts(sides, self.model.settings.length_unit);
        if !listed.may_fit_lanes() {
            return self.renew_listed(place, &listed, &mut |_| None);
        }
        pair.for_each_listed_part(
            &listed,
            #[inline(always)]
            |swept| queue.push_parts(&listed.builder, swept, findings),
        );
        waiting.push((place, listed));
        if waiting.is_full() || findings.len() >= WAITING_PARTS {
            self.renew_waiting(queue, waiting);
        }
    }

    /// Empties both.
    #[inline(never)]
    fn renew_waiting<L: Lanes>(&mut self, queue: &mut PartQueue<D, L>, waiting: &mut Waiting<D>) {
        let mut findings = std::mem::take(&mut self.memory.findings);
        queue.empty_into(&mut findings);
        let mut take_found = findings.reader();
        waiting.iter().for_each(|(place, listed)| self.renew_listed(*place, listed, &mut take_found));
        waiting.clear();
        drop(take_found);
        findings.clear();
        self.memory.findings = findings;
    }

    #[inline(never)]
    fn renew_listed(&mut self, place: usize, listed: &ListedParts<D>, take_found: TakeFound<D>) {
        let (model, sides) = (self.model, &listed.sides);
        self.renew(place, sides, |pair, travels, old| {
            pair.renew_manifolds(sides, travels, old, |pair| {
                Leeway::all_round(pair.collide_parts(listed, model, take_found))
            })
        });
    }

    /// Has `collide` make a pair's manifolds anew, and lists the pair for whatever must follow.
    #[inline(always)]
    fn renew(
        &mut self,
        place: usize,
        sides: &Sides<D>,
        collide: impl FnOnce(&mut Pair<D>, [&Travel<D>; 2], &mut Vec<Manifold<D>>) -> Leeway<D>,
    ) {
        let (id, pair, recycling) = (self.ids[place], &mut self.pairs[place], &mut self.recycling_states[place]);
        let (Sides { bodies, colliders, .. }, lists) = (*sides, &mut *self.lists);
        let travels = Self::travels_of(self.travels, self.model, recycling.bodies);
        recycling.leeway = collide(pair, travels, &mut self.memory.old_manifolds);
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
                bodies[side].colliders().len() > 1 || pair.active > 1 && colliders[side].options.shape.is_compound()
            };
            let [a, b] = pair.bodies;
            if !bodies[0].design.is_movable && (colliders[1].anchored_pairs > 1 || has_joins(0) || has_joins(1)) {
                lists.meetings.push((b, None));
            } else if bodies[0].design.is_movable && (has_joins(0) || has_joins(1)) {
                // Each of its pairs must name a meeting alike, and the body with fewer colliders is quicker to search.
                let is_first_simpler = (bodies[0].colliders().len(), a) < (bodies[1].colliders().len(), b);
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
