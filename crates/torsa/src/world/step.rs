//! The step, and its four phases.

use std::sync::{Mutex, PoisonError};

use super::{Event, World, WorldScratch};
use crate::body::Body;
use crate::collision::Drift;
use crate::crew::Crew;
use crate::dynamics::FreeFlight;
use crate::math::{Dimension, Linear, Rotation, Spatial};
use crate::roster::{BodyId, JointId, PairId};
use crate::tuning::{CALM_STEPS, CREW_BODIES, GROUP_CONSTRAINTS};
use crate::wide::{Lanes, WideJob, dispatch, prefetch, prefetch_later};
use crate::workers::{SingleThread, Workers, for_each_awake, share};

/// The phase that comes next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    Detect,
    Integrate,
    Resolve,
    Damp,
}

/// The few bodies and constraints that a pass over all of them finds to need more work.
#[derive(Clone, Default)]
pub struct Tally {
    /// Immovable, and moving by their own velocity.
    drivers: Vec<BodyId>,
    /// Their numbers ran away.
    lost: Vec<BodyId>,
    /// They left their foreseen path fast enough to sink into something, or have spent their clearance.
    fast: Vec<BodyId>,
    /// They may have left their broad-phase boxes.
    strays: Vec<BodyId>,
    /// They have no constraint, and are ready to sleep.
    pub drowsy: Vec<BodyId>,
    /// They left their foreseen path, along which their contacts were found.
    pub bounced: Vec<BodyId>,
    /// Their touch may have begun or ended.
    pub news: Vec<PairId>,
    pub broken: Vec<JointId>,
}

impl Tally {
    /// Of a body that has just been advanced.
    #[inline(always)]
    pub fn note<D: Dimension>(&mut self, id: BodyId, body: &Body<D>, is_sound: bool, is_deflected: bool) {
        if !is_sound {
            self.lost.push(id);
        }
        if body.needs_sweep(is_deflected) {
            self.fast.push(id);
        }
        if body.leeway.is_spent() {
            self.strays.push(id);
        }
    }

    pub fn unlock(tally: Mutex<Self>) -> Self {
        tally.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    fn absorb(&mut self, other: &mut Self) {
        self.drivers.append(&mut other.drivers);
        self.lost.append(&mut other.lost);
        self.fast.append(&mut other.fast);
        self.strays.append(&mut other.strays);
        self.drowsy.append(&mut other.drowsy);
    }
}

/// Enough bodies to be worth giving to another thread.
const RUN: usize = 512;

/// A run of awake bodies, of which the free ones are to be advanced.
struct Flock<'a, D: Dimension> {
    flight: &'a FreeFlight<'a, D>,
    ids: &'a [BodyId],
    bodies: &'a mut [Body<D>],
    tally: &'a mut Tally,
}

impl<D: Dimension> WideJob for Flock<'_, D> {
    fn run<L: Lanes>(self, zero: L) {
        let Self { flight, ids, bodies, tally } = self;
        let free = ids.iter().copied().zip(bodies).filter(|(_, body)| {
            prefetch_later::<Body<D>>(body);
            !body.is_constrained() && body.is_movable && !flight.fields.couple(body)
        });
        flight.advance_all(zero, free, |id, body, is_sound| {
            tally.note(id, body, is_sound, flight.fields.act_on(body));
        });
    }
}

/// Takes a list, in an order that does not depend on the threads that filled it, and gives back its memory.
macro_rules! drain_sorted {
    ($world:ident.$($list:ident).+, |$item:ident| $work:expr) => {{
        let mut list = std::mem::take(&mut $world.$($list).+);
        list.sort_unstable();
        list.dedup();
        list.drain(..).for_each(|$item| $work);
        $world.$($list).+ = list;
    }};
}

impl<D: Dimension> World<D> {
    /// Advances the world by `dt` seconds. A `dt` that is not a positive, finite number does nothing.
    pub fn step(&mut self, dt: f32, workers: &dyn Workers) {
        self.with_crew(workers, &mut |world, workers| {
            world.begin_step(dt, workers);
            for phase in [Phase::Integrate, Phase::Resolve, Phase::Damp] {
                world.run_if_next(phase, workers);
            }
        });
    }

    /// The first phase of a step: finds the pairs, and the contact points that `dt` seconds will bring.
    pub fn detect(&mut self, dt: f32, workers: &dyn Workers) {
        self.with_crew(workers, &mut |world, workers| world.begin_step(dt, workers));
    }

    fn begin_step(&mut self, dt: f32, workers: &dyn Workers) {
        self.finish_step();
        self.events.drain(..std::mem::take(&mut self.old_events));
        self.dozed.clear();
        if dt.is_normal() && dt > 0.0 {
            self.dt = dt;
            D::routines().run_phase(self, workers);
        }
    }

    /// The second phase: advances the free bodies with their integrators. Out of turn it does nothing.
    pub fn integrate(&mut self, workers: &dyn Workers) {
        self.run_if_next(Phase::Integrate, workers);
    }

    /// The third phase: advances and bounces touching and jointed bodies, and reports events. Out of turn it does nothing.
    pub fn resolve(&mut self, workers: &dyn Workers) {
        self.with_crew(workers, &mut |world, workers| world.run_if_next(Phase::Resolve, workers));
    }

    /// The last phase: damping, speed limits and sleep. Out of turn it does nothing.
    pub fn damp(&mut self, workers: &dyn Workers) {
        self.run_if_next(Phase::Damp, workers);
    }

    /// In a busy world, wakes the workers once for all the stages of `work`.
    fn with_crew(&mut self, workers: &dyn Workers, work: &mut (dyn FnMut(&mut Self, &dyn Workers) + Send)) {
        if workers.count() > 1 && self.bodies.awake_ids().len() >= CREW_BODIES {
            Crew::gather(workers, |crew| work(self, crew));
        } else {
            work(self, workers);
        }
    }

    fn run_if_next(&mut self, phase: Phase, workers: &dyn Workers) {
        if self.phase == phase {
            D::routines().run_phase(self, workers);
        }
    }

    #[inline]
    pub(super) fn finish_step(&mut self) {
        while self.phase != Phase::Detect {
            D::routines().run_phase(self, &SingleThread);
        }
    }

    pub(super) fn run_phase(&mut self, workers: &dyn Workers) {
        self.phase = match self.phase {
            Phase::Detect => {
                self.plan.is_stale |= self.fields.update_systems(&self.bodies);
                self.foresee(workers);
                self.find_pairs(workers);
                self.update_pairs(workers);
                Phase::Integrate
            }
            Phase::Integrate => {
                self.wake_touched();
                self.part_overlaps();
                self.plan.is_stale |=
                    self.narrow.changed.drain(..).any(|id| self.pairs[id].active != self.pairs[id].planned);
                self.update_plan();
                self.advance_free_bodies(workers);
                Phase::Resolve
            }
            Phase::Resolve => {
                self.solve(workers);
                self.advance_drivers();
                self.catch_strays(workers);
                self.report();
                Phase::Damp
            }
            Phase::Damp => {
                self.apply_limits(workers);
                self.put_to_sleep();
                self.release_memory();
                (self.time, self.old_events) = (self.time + f64::from(self.dt), self.events.len());
                Phase::Detect
            }
        };
    }

    /// Guesses each body's motion, and makes room for it in the broad phase.
    fn foresee(&mut self, workers: &dyn Workers) {
        let Self { bodies, colliders, settings, scratch, dt, .. } = self;
        let (ids, bodies) = bodies.awake_mut();
        scratch.drifts.resize(ids.len() + 1, Drift::default());
        scratch.drifts[ids.len()] = Drift::default();
        let WorldScratch { tallies, drifts, .. } = &mut **scratch;
        let runs = ids.chunks(RUN).zip(bodies.chunks_mut(RUN)).zip(drifts.chunks_mut(RUN));
        share(workers, tallies, runs, |(tally, outgrown), ((ids, bodies), drifts)| {
            let (mut spent, mut count) = ([0u16; RUN], 0);
            for (place, ((&id, body), drift)) in (0..).zip(ids.iter().zip(&mut *bodies).zip(drifts)) {
                prefetch_later(body);
                if body.is_movable {
                    body.velocity.angular = body.velocity.angular.capped(settings.spin_limit(body));
                } else {
                    tally.drivers.push(id);
                }
                let fall = body.foreseen_acceleration(settings.gravity) * (0.5 * *dt * *dt);
                let motion = body.velocity * *dt + Spatial::new(fall, D::Angular::ZERO);
                *drift = Drift::new([body.motion, motion], body.reach);
                body.set_out(motion);
                spent[count] = place;
                count += usize::from(body.leeway.is_spent());
            }
            let spent = &spent[..count];
            for (turn, &place) in spent.iter().enumerate() {
                let ahead =
                    |turns: usize| Some(&colliders[*bodies[usize::from(*spent.get(turn + turns)?)].colliders.first()?]);
                ahead(4).into_iter().for_each(|collider| prefetch(collider, 192));
                ahead(2).into_iter().for_each(|collider| collider.options.shape.prefetch());
                let body = &mut bodies[usize::from(place)];
                Self::fit_boxes(colliders, body, body.motion, settings.length_unit, outgrown);
            }
        });
        self.collect_tallies();
    }

    fn collect_tallies(&mut self) {
        let mut outgrown = std::mem::take(&mut self.scratch.outgrown);
        for (tally, boxes) in self.scratch.tallies.iter_mut() {
            self.tally.absorb(tally);
            outgrown.append(boxes);
        }
        self.move_boxes(&mut outgrown);
        self.scratch.outgrown = outgrown;
    }

    fn advance_free_bodies(&mut self, workers: &dyn Workers) {
        let Self { bodies, settings, fields, scratch, tally, .. } = self;
        let flight = FreeFlight { settings, fields, time: self.time, dt: self.dt };
        if bodies.awake_ids().len() > self.plan.bodies.len() {
            let (ids, bodies) = bodies.awake_mut();
            share(
                workers,
                &mut scratch.tallies,
                ids.chunks(RUN).zip(bodies.chunks_mut(RUN)),
                |(tally, _), (ids, bodies)| {
                    dispatch(settings.simd_width, Flock { flight: &flight, ids, bodies, tally });
                },
            );
        }
        for system in &fields.systems {
            if !bodies[system[0]].is_constrained() {
                flight.advance_together(system, bodies, &mut tally.lost);
                system.iter().for_each(|&id| tally.note(id, &bodies[id], true, true));
            }
        }
        self.collect_tallies();
    }

    fn advance_drivers(&mut self) {
        drain_sorted!(self.tally.drivers, |id| {
            let body = &mut self.bodies[id];
            let is_sound = body.arrive(body.motion, body.rotation.turned(body.motion.angular), body.velocity);
            self.tally.note(id, body, is_sound, false);
            let mut fast = std::mem::take(&mut self.tally.fast);
            self.spend_clearances_near(id, &mut fast);
            self.tally.fast = fast;
        });
    }

    /// Deals with the bodies that did not go where they were foreseen to.
    fn catch_strays(&mut self, workers: &dyn Workers) {
        for id in self.tally.bounced.drain(..) {
            for &(pair, _) in self.bodies[id].colliders.iter().flat_map(|&id| &self.colliders[id].pairs) {
                self.pairs.note_mut(pair).expire();
            }
        }
        let mut tally = std::mem::take(&mut self.tally);
        self.hold_back(&mut tally.fast, &mut tally.strays, workers);
        self.tally = tally;
        let mut outgrown = std::mem::take(&mut self.scratch.outgrown);
        drain_sorted!(self.tally.strays, |id| {
            Self::fit_boxes(
                &self.colliders,
                &mut self.bodies[id],
                Spatial::ZERO,
                self.settings.length_unit,
                &mut outgrown,
            );
        });
        self.move_boxes(&mut outgrown);
        self.scratch.outgrown = outgrown;
        self.broad.rebuild();
    }

    fn report(&mut self) {
        self.tally.news.append(&mut self.narrow.news);
        drain_sorted!(self.tally.news, |id| {
            if self.pairs[id].has_news() {
                self.report_touch(id, !self.pairs[id].is_touching);
            }
        });
        drain_sorted!(self.narrow.sensors, |id| self.sense(id));
        drain_sorted!(self.tally.broken, |id| self.break_joint(id));
        drain_sorted!(self.tally.lost, |id| self.events.push(Event::Runaway { body: id, tag: self.bodies[id].tag }));
    }

    /// Contacts that form all at once leave long lists behind, which a world at peace does not need.
    fn release_memory(&mut self) {
        self.calm_steps = self.calm_steps.saturating_add(1);
        if self.calm_steps == CALM_STEPS && self.plan.contacts.len() > GROUP_CONSTRAINTS {
            (self.scratch.planner, self.scratch.pair_search) = Default::default();
            for lists in self.scratch.narrow_locals.iter_mut().map(|local| &mut local.0).chain([&mut self.narrow]) {
                (lists.changed, lists.news) = Default::default();
            }
            self.tally.news = Vec::new();
            self.events.shrink_to_fit();
        }
    }

    fn apply_limits(&mut self, workers: &dyn Workers) {
        let Self { bodies, settings, fields, scratch, dt, .. } = self;
        for_each_awake(workers, &mut scratch.tallies, bodies, 4096, |(tally, _), id, body| {
            if body.is_movable {
                body.velocity = body.velocity - std::mem::take(&mut body.decay);
                let spin = body.velocity.angular.capped(settings.spin_limit(body));
                let is_negligible = spin.length_squared() < settings.min_angular_speed * settings.min_angular_speed;
                body.velocity.angular = if is_negligible && !body.is_spinning_up { D::Angular::ZERO } else { spin };
            }
            if super::sleep::rests(body, settings, fields, *dt) && !body.is_constrained() {
                tally.drowsy.push(id);
            }
            body.load = Spatial::ZERO;
        });
        self.collect_tallies();
    }
}
