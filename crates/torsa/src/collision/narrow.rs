//! The narrow phase: from pairs to manifolds.

use super::{Drift, Hold, Manifold, Pair, Watch};
use crate::body::Body;
use crate::collider::Collider;
use crate::math::Dimension;
use crate::roster::{BodyId, ColliderId, PairId, Roster};
use crate::tuning::CONTACT_MARGIN;
use crate::wide::prefetch;
use crate::workers::{Workers, collect_sorted, share};
use crate::world::{World, WorldScratch};

/// Pairs that one thread takes at a time.
const RUN: usize = 512;

type Run<'a, D> = (&'a [PairId], &'a mut [Pair<D>], &'a mut [Watch]);

/// The pairs that need more work in this step.
#[derive(Clone, Default)]
pub struct Narrow {
    /// Whose boxes no longer overlap.
    parted: Vec<PairId>,
    /// Whose manifolds may not be those of the solver's plan.
    pub changed: Vec<PairId>,
    /// Whose bodies are both asleep.
    pub idle: Vec<PairId>,
    pub parting: Vec<PairId>,
    pub sensors: Vec<PairId>,
    /// Whose touch may have begun or ended.
    pub news: Vec<PairId>,
    /// Colliders with fresh manifolds against immovable ones.
    grounded: Vec<ColliderId>,
}

impl<D: Dimension> World<D> {
    pub(crate) fn update_pairs(&mut self, workers: &dyn Workers) {
        let Self { pairs, bodies, colliders, scratch, settings, .. } = self;
        let WorldScratch { drifts, narrow_locals: locals, .. } = &mut **scratch;
        let scene = Scene { bodies, colliders, drifts, margin: CONTACT_MARGIN * settings.length_unit };
        let (ids, pairs, watches) = pairs.awake_noted();
        let runs = ids.chunks(RUN).zip(pairs.chunks_mut(RUN)).zip(watches.chunks_mut(RUN));
        share(workers, locals, runs, |(lists, fresh), ((ids, pairs), watches)| {
            scene.update((ids, pairs, watches), lists, fresh)
        });

        let mut lists = std::mem::take(&mut self.narrow);
        collect_sorted(locals, |local| &mut local.0.parted, &mut lists.parted);
        collect_sorted(locals, |local| &mut local.0.changed, &mut lists.changed);
        collect_sorted(locals, |local| &mut local.0.idle, &mut lists.idle);
        collect_sorted(locals, |local| &mut local.0.parting, &mut lists.parting);
        collect_sorted(locals, |local| &mut local.0.sensors, &mut lists.sensors);
        collect_sorted(locals, |local| &mut local.0.news, &mut lists.news);
        collect_sorted(locals, |local| &mut local.0.grounded, &mut lists.grounded);
        lists.parted.drain(..).for_each(|id| self.remove_pair(id));
        for id in lists.grounded.drain(..) {
            self.drop_seam_contacts(id, |pair| {
                lists.changed.push(pair);
                lists.news.push(pair);
            });
        }
        self.narrow = lists;
    }
}

struct Scene<'a, D: Dimension> {
    bodies: &'a Roster<BodyId, Body<D>>,
    colliders: &'a Roster<ColliderId, Collider<D>>,
    /// Of the awake bodies, and then one that stands for all the rest.
    drifts: &'a [Drift<D>],
    margin: f32,
}

impl<D: Dimension> Scene<'_, D> {
    fn update(&self, (ids, pairs, watches): Run<D>, lists: &mut Narrow, fresh: &mut Vec<Manifold<D>>) {
        let (mut due, mut count) = ([0u16; RUN], 0);
        let (drifts, position) = (self.drifts, |body: u32| self.bodies.position_at(body));
        for (first, watches) in (0..).step_by(64).zip(watches.chunks_mut(64)) {
            let mut marks = watches.iter_mut().zip(0..).fold(0, |marks, (watch, bit)| {
                let [a, b] = watch.bodies;
                let last = drifts.len() - 1;
                marks | u64::from(watch.is_due([&drifts[position(a).min(last)], &drifts[position(b).min(last)]])) << bit
            });
            while marks != 0 {
                (due[count], count, marks) = (first + marks.trailing_zeros() as u16, count + 1, marks & (marks - 1));
            }
        }
        let due = &by_likeness(&due[..count], watches)[..count];
        for (turn, &place) in due.iter().enumerate() {
            let ahead = |turns: usize| due.get(turn + turns).map(|&place| &pairs[usize::from(place)]);
            ahead(8).into_iter().for_each(|pair| prefetch(pair, usize::MAX));
            if let Some(pair) = ahead(4) {
                pair.colliders.iter().for_each(|&id| prefetch(&self.colliders[id], 128));
                pair.bodies.iter().for_each(|&id| prefetch(&self.bodies[id], 128));
            }
            if let Some(pair) = ahead(2) {
                pair.colliders.iter().for_each(|&id| self.colliders[id].options.shape.prefetch());
            }
            let place = usize::from(place);
            self.renew(ids[place], &mut pairs[place], &mut watches[place], lists, fresh);
        }
    }

    #[inline]
    fn renew(
        &self,
        id: PairId,
        pair: &mut Pair<D>,
        watch: &mut Watch,
        lists: &mut Narrow,
        fresh: &mut Vec<Manifold<D>>,
    ) {
        let bodies = [&self.bodies[pair.bodies[0]], &self.bodies[pair.bodies[1]]];
        let colliders = [&self.colliders[pair.colliders[0]], &self.colliders[pair.colliders[1]]];
        if !colliders[0].bounds.overlaps(&colliders[1].bounds) {
            return lists.parted.push(id);
        }
        if !pair.bodies.iter().any(|&body| self.bodies.is_awake(body)) {
            lists.idle.push(id);
        }
        if pair.is_sensor {
            return lists.sensors.push(id);
        }
        watch.budget = pair.collide(bodies, colliders, self.margin, fresh);
        watch.hold = Hold::of(pair);
        if pair.active != pair.planned {
            lists.changed.push(id);
        }
        if pair.is_parting {
            lists.parting.push(id);
        }
        if pair.has_news() {
            lists.news.push(id);
        }
        let may_have_seams = || colliders[1].pairs.len() > 1 || colliders[0].options.shape.is_compound();
        if !bodies[0].is_movable && pair.active > 0 && may_have_seams() {
            lists.grounded.push(pair.colliders[1]);
        }
    }
}

/// A counting sort of places among `watches`, which also sets pairs that touch apart from those that do not.
#[inline]
fn by_likeness(places: &[u16], watches: &[Watch]) -> [u16; RUN] {
    let key = |place: u16| {
        let watch = &watches[usize::from(place)];
        usize::from(watch.likeness) % Watch::LIKENESSES * 2 + usize::from(watch.hold == Hold::Nothing)
    };
    let (mut starts, mut sorted) = ([0u16; 2 * Watch::LIKENESSES], [0; RUN]);
    places.iter().for_each(|&place| starts[key(place)] += 1);
    starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    for &place in places {
        sorted[usize::from(starts[key(place)]) % RUN] = place;
        starts[key(place)] += 1;
    }
    sorted
}
