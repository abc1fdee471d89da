//! One thread's run of pairs in the narrow phase. The pairs that are due are sorted by their kinds of shape, and
//! collided in SIMD lanes where possible.

use arrayvec::ArrayVec;

use super::collide::Sides;
use super::editor::{EditorMemory, PairEditor};
use super::lane_queue::{Findings, LaneQueue, PartQueue};
use super::lanes::LaneStore;
use super::narrow_phase::PairLists;
use super::pair::{Overlap, Pair};
use super::part_contacts::{ListedParts, TakeFound};
use super::recycling::{LIKENESSES, Leeway, Recycling, Travel};
use super::wide_builder::WideRenewal;
use crate::base::{BodyId, MAX_RUN, PairId, Short, prefetch, push_if};
use crate::math::Dimension;
use crate::math::wide::{Lanes, MAX_LANES, WideJob, in_batches, lane_count, lanes_of};
use crate::model::{Body, Collider, Model};

pub struct PairRun<'a, D: Dimension> {
    pub model: &'a Model<D>,
    /// An entry for each awake body, and a last entry that stands for all other bodies.
    pub travels: &'a [Travel<D>],
    pub ids: &'a [PairId],
    pub pairs: &'a mut [Pair<D>],
    pub recycling_states: &'a mut [Recycling<D>],
    pub lanes: &'a LaneStore<D>,
    pub lists: &'a mut PairLists,
    pub memory: &'a mut PairRunMemory<D>,
}

#[derive(Default)]
pub struct PairRunMemory<D: Dimension> {
    pub editor: EditorMemory<D>,
    findings: Findings<D>,
}

/// A queue of pairs of convex shapes, each identified by its index in the run.
struct PairQueue<'a, D: Dimension, L: Lanes> {
    lanes: LaneQueue<(usize, Sides<'a, D>), D, L>,
    renewal: WideRenewal<D, L>,
    /// Masks of the lanes whose pair [is plain](Pair::is_plain), and of those whose pair has a manifold.
    plain: u32,
    touching: u32,
}

/// Pairs whose parts are in a [`PartQueue`], or have been through it.
type Waiting<'a, D> = ArrayVec<(usize, ListedParts<'a, D>), WAITING_PARTS>;

/// Pairs whose fat boxes still overlap, each with its index in the run.
type Near<'a, D> = ArrayVec<(usize, Sides<'a, D>), NEAR_PAIRS>;

/// The number of pairs that are looked up at once. This many stay in the cache, with their bodies and colliders.
const NEAR_PAIRS: usize = 2 * MAX_LANES;

/// The number of pairs of parts that may wait. This many fill a few batches and still stay in the cache.
const WAITING_PARTS: usize = 4 * MAX_LANES;

impl<D: Dimension> WideJob for PairRun<'_, D> {
    fn run<L: Lanes>(mut self, zero: L) {
        let (due, count) = self.list_due(zero);
        if count == 0 {
            return;
        }
        let mut pairs =
            PairQueue { lanes: LaneQueue::new(zero), renewal: WideRenewal::new(zero), plain: 0, touching: 0 };
        let (mut parts, mut waiting) = (PartQueue::new(zero), Waiting::new());
        for first in (0..count).step_by(NEAR_PAIRS) {
            let mut near = Near::new();
            self.list_near(&due[first..count], &mut near);
            for (turn, (place, sides)) in near.iter().enumerate() {
                near.get(turn + 2).into_iter().for_each(|(place, sides)| self.pairs[*place].prefetch_parts(sides));
                self.collide(*place, sides, &mut pairs, (&mut parts, &mut waiting));
            }
        }
        self.renew_queued(&mut pairs);
        self.renew_waiting(&mut parts, &mut waiting);
    }
}

impl<'a, D: Dimension> PairRun<'a, D> {
    /// The last of `travels` stands for every body that was not awake at the prediction.
    #[inline(always)]
    fn travel_of(travels: &'a [Travel<D>], model: &Model<D>, body: Short<BodyId>) -> &'a Travel<D> {
        &travels[model.bodies.position(body).min(travels.len() - 1)]
    }

    #[inline(always)]
    fn editor(&mut self, place: usize) -> PairEditor<'_, D> {
        PairEditor::new(self.ids[place], &mut self.pairs[place], self.lanes, &mut self.memory.editor)
    }

    /// Returns the indices of the pairs that are too stale to recycle, grouped by kind of shape, and their count.
    #[inline(never)]
    fn list_due<L: Lanes>(&mut self, zero: L) -> ([u16; MAX_RUN], usize) {
        let (states, travels, model) = (&mut *self.recycling_states, self.travels, self.model);
        let travel_of = move |body| Self::travel_of(travels, model, body);
        let (mut due, mut count) = ([0u16; MAX_RUN], 0);
        in_batches!(zero, states.len(), |zero, first| {
            let lanes = Recycling::spend(zero, &mut states[first..], travel_of);
            for lane in 0..lane_count(zero) {
                due[count % MAX_RUN] = (first + lane) as u16;
                count += (lanes >> lane & 1) as usize;
            }
        });
        (sort_by_likeness(&due[..count], self.recycling_states), count)
    }

    /// Looks up the bodies and colliders of the first few pairs in `due`, and lists the pairs that must be removed. No
    /// branch depends on a pair, so the cache misses of many pairs overlap.
    #[inline(never)]
    fn list_near(&mut self, due: &[u16], near: &mut Near<'a, D>) {
        let mut ends = ArrayVec::<_, NEAR_PAIRS>::new();
        for (turn, &place) in due.iter().enumerate().take(NEAR_PAIRS) {
            due.get(turn + MAX_LANES)
                .into_iter()
                .for_each(|&later| prefetch(&self.pairs[usize::from(later)], usize::MAX));
            let pair = &self.pairs[usize::from(place)];
            let [a, b] = self.recycling_states[usize::from(place)].bodies;
            let bodies = [&self.model.bodies[a], &self.model.bodies[b]];
            let colliders = [&self.model.colliders[pair.colliders[0]], &self.model.colliders[pair.colliders[1]]];
            bodies.into_iter().for_each(|body| prefetch(body, Body::<D>::HOT_BYTES));
            colliders.into_iter().for_each(|collider| prefetch(collider, Collider::<D>::HOT_BYTES));
            pair.prefetch(self.lanes);
            ends.push((bodies, colliders));
        }
        for (&place, &(bodies, colliders)) in due.iter().zip(&ends) {
            bodies.into_iter().for_each(|body| prefetch(&body.design.max_extent, 1));
            colliders.into_iter().for_each(|collider| prefetch(&collider.options.shape, usize::MAX));
            let overlaps = colliders[0].bounds.overlaps(&colliders[1].bounds);
            push_if(&mut self.lists.separated, !overlaps, self.ids[usize::from(place)]);
            near.push((place.into(), Sides::new(bodies, colliders)));
            near.truncate(near.len() - usize::from(!overlaps));
        }
    }

    /// Collides a pair, or queues it.
    #[inline(always)]
    fn collide<L: Lanes>(
        &mut self,
        place: usize,
        sides: &Sides<'a, D>,
        queue: &mut PairQueue<'a, D, L>,
        (parts, waiting): (&mut PartQueue<D, L>, &mut Waiting<'a, D>),
    ) {
        if !self.needs_manifolds(place, sides) {
            return;
        }
        let Some(convexes) = sides.convexes() else { return self.queue_parts(place, sides, parts, waiting) };
        let Some(method) = sides.wide_method(convexes) else { return self.renew_alone(place, sides) };
        if queue.lanes.is_full_for(method) {
            self.renew_queued(queue);
        }
        let (pair, lane) = (&self.pairs[place], queue.lanes.owners.len());
        queue.plain |= u32::from(pair.is_plain(sides)) << lane;
        queue.touching |= u32::from(pair.manifold_count > 0) << lane;
        let builder = sides.convex_builder(pair.tolerance, self.model.settings.length_unit);
        queue.lanes.push((place, *sides), method, &builder, &sides.swept(convexes));
    }

    /// Lists a pair that is idle, is a sensor or may be buried. Returns whether the pair needs its manifolds built.
    #[inline(always)]
    fn needs_manifolds(&mut self, place: usize, Sides { colliders, .. }: &Sides<D>) -> bool {
        let (id, pair, lists) = (self.ids[place], &mut self.pairs[place], &mut *self.lists);
        let [a, b] = self.recycling_states[place].bodies;
        if !(self.model.bodies.is_awake(a) | self.model.bodies.is_awake(b)) {
            lists.idle.push(id);
        }
        if self.recycling_states[place].is_sensor() {
            lists.sensors.push(id);
            return false;
        }
        if colliders[0].can_bury() && pair.overlap != Overlap::Solved {
            lists.intruders.push(colliders[1].body);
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
        self.renew(place, sides, |editor, travels| editor.collide_alone(sides, travels, model));
    }

    /// Runs the kernel on the queued pairs, renews their manifolds, and empties the queue.
    #[inline(never)]
    fn renew_queued<L: Lanes>(&mut self, queue: &mut PairQueue<D, L>) {
        let (plain, touching) = (std::mem::take(&mut queue.plain), std::mem::take(&mut queue.touching));
        queue.lanes.build();
        // Lanes that take the same branches are handled together.
        let (LaneQueue { builder, owners, .. }, staged) = (&queue.lanes, (1 << queue.lanes.owners.len()) - 1);
        let [contacts, others, unsettled] = builder.lanes_by_outcome().map(|lanes| lanes & staged);
        lanes_of(unsettled).map(|lane| &owners[lane]).for_each(|(place, sides)| self.renew_alone(*place, sides));
        let stay_apart = others & plain & !touching;
        for lane in lanes_of(stay_apart) {
            let outcome = builder.outcome_without_contact(lane);
            self.pairs[owners[lane].0].overlap = Overlap::Solved;
            let recycling = &mut self.recycling_states[owners[lane].0];
            recycling.leeway = outcome.leeway(builder.margin(lane), |axis| axis);
            recycling.has_manifolds = false;
        }
        let is_solved = |&lane: &usize| self.pairs[owners[lane].0].overlap == Overlap::Solved;
        let usual = lanes_of(contacts & plain).filter(is_solved).fold(0, |lanes, lane| lanes | 1 << lane);
        for lane in lanes_of((contacts | others) & !(stay_apart | usual)) {
            let (place, sides) = &owners[lane];
            self.renew(*place, sides, |editor, travels| {
                editor.renew_manifolds(sides, travels, |editor| {
                    let outcome = builder.outcome(lane, sides.offset, editor.manifolds);
                    outcome.leeway(builder.margin(lane), |axis| axis)
                })
            });
        }
        if usual != 0 {
            self.renew_in_lanes(queue, usual, touching);
        }
        queue.lanes.owners.clear();
    }

    /// Renews the plain pairs with a contact, given by the mask `lanes`. `touching` masks those that had one before.
    #[inline(always)]
    fn renew_in_lanes<L: Lanes>(&mut self, queue: &mut PairQueue<D, L>, lanes: u32, touching: u32) {
        let PairQueue { lanes: LaneQueue { builder, owners, .. }, renewal, .. } = queue;
        lanes_of(lanes & !touching).for_each(|lane| self.editor(owners[lane].0).add_lane());
        for lane in lanes_of(lanes) {
            renewal.stage(lane, &owners[lane].1, self.editor(owners[lane].0).lane(0));
        }
        renewal.renew(builder);
        for lane in lanes_of(lanes) {
            let (place, sides) = &owners[lane];
            let mut editor = self.editor(*place);
            let distance = renewal.store(builder, lane, editor.lane(0));
            if !editor.pair.knows_surfaces {
                editor.learn_surfaces(sides);
            }
            self.list_renewed(*place, sides, Leeway::all_round(distance));
        }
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

    /// Renews the manifolds of the waiting pairs, and empties both `queue` and `waiting`.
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
        self.renew(place, sides, |editor, travels| {
            editor.renew_manifolds(sides, travels, |editor| {
                Leeway::all_round(editor.collide_parts(listed, model, take_found))
            })
        });
    }

    /// Rebuilds a pair's manifolds by calling `collide`.
    #[inline(always)]
    fn renew(
        &mut self,
        place: usize,
        sides: &Sides<D>,
        collide: impl FnOnce(&mut PairEditor<D>, [&Travel<D>; 2]) -> Leeway<D>,
    ) {
        let [a, b] = self.recycling_states[place].bodies;
        let travels = [Self::travel_of(self.travels, self.model, a), Self::travel_of(self.travels, self.model, b)];
        let leeway = collide(&mut self.editor(place), travels);
        self.list_renewed(place, sides, leeway);
    }

    /// Adds a pair whose manifolds have been rebuilt to the lists of the later work that it needs.
    #[inline(always)]
    fn list_renewed(&mut self, place: usize, &Sides { bodies, colliders, .. }: &Sides<D>, leeway: Leeway<D>) {
        let (id, recycling, lists) = (self.ids[place], &mut self.recycling_states[place], &mut *self.lists);
        let editor = PairEditor::new(id, &mut self.pairs[place], self.lanes, &mut self.memory.editor);
        let (pair, count) = (&*editor.pair, editor.pair.manifold_count);
        recycling.leeway = leeway;
        recycling.has_manifolds = count | pair.in_graph != 0;
        recycling.note_dominance(pair.dominant().is_some());
        push_if(&mut lists.changed, (count != pair.in_graph) | (usize::from(count) != pair.lane_count()), id);
        if bodies[0].is_welded_to(bodies[1]) {
            editor.touch_without_force();
        } else if pair.overlap.needs_depenetration() {
            lists.overlapping.push(id);
        }
        if pair.is_touch_unreported(editor.lanes()) {
            lists.touch_changes.push(id);
        }
        if pair.manifold_count > 0 {
            let has_joins = |side: usize| {
                bodies[side].colliders().len() > 1
                    || pair.manifold_count > 1 && colliders[side].options.shape.is_compound()
            };
            let [a, b] = colliders.map(|collider| collider.body);
            if !bodies[0].design.is_movable && (colliders[1].anchored_pairs > 1 || has_joins(0) || has_joins(1)) {
                lists.meetings.push((b, None));
            } else if bodies[0].design.is_movable && (has_joins(0) || has_joins(1)) {
                // Every pair of two bodies must name their meeting the same way, and the body with fewer colliders is
                // quicker to search.
                let is_first_simpler = (bodies[0].colliders().len(), a) < (bodies[1].colliders().len(), b);
                lists.meetings.push(if is_first_simpler { (a, Some(b)) } else { (b, Some(a)) });
            }
        }
    }
}

/// Sorts indices into `recycling_states` by likeness, with a counting sort. Pairs with manifolds are grouped apart from
/// those without.
#[inline]
fn sort_by_likeness<D: Dimension>(places: &[u16], recycling_states: &[Recycling<D>]) -> [u16; MAX_RUN] {
    let key = |place: u16| {
        let recycling = &recycling_states[usize::from(place)];
        usize::from(recycling.likeness) % LIKENESSES * 2 + usize::from(!recycling.has_manifolds)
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
