//! Bounces, one after another in the order that they happen within the step.
//!
//! A bounce at time t changes velocities then. Its bodies are given the start from which those new velocities would
//! have brought them to the same place at t, and the rest of the step advances them from there as usual.

mod cluster;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cluster::Cluster;
use smallvec::SmallVec;

use super::Manifold;
use super::manifold::ContactPoint;
use crate::math::{Dimension, Linear};
use crate::roster::{BodyId, PairId};
use crate::tuning::{BOUNCE_SPEED, MAX_IMPACT_CLUSTER, MAX_IMPACTS};
use crate::world::World;

/// A manifold, by its pair and its place there.
type Contact = (PairId, usize);

#[derive(Default)]
pub struct Impacts<D: Dimension> {
    /// By the bits of the time, which are in the same order.
    queue: BinaryHeap<Reverse<(u32, Contact)>>,
    contacts: Vec<Contact>,
    cluster: Cluster<D>,
}

/// A gap as a function of the time since the step began.
struct Course {
    gap: f32,
    speed: f32,
    acceleration: f32,
}

impl Course {
    fn gap_at(&self, time: f32) -> f32 {
        self.gap + time * (self.speed + 0.5 * self.acceleration * time)
    }

    fn approach_at(&self, time: f32) -> f32 {
        -(self.speed + self.acceleration * time)
    }

    /// When it first closes, from `now` on.
    fn closes(&self, now: f32) -> Option<f32> {
        let (gap, approach) = (self.gap_at(now).max(0.0), self.approach_at(now));
        let arrival = (approach * approach - 2.0 * self.acceleration * gap).sqrt();
        let wait =
            if approach > 0.0 { 2.0 * gap / (approach + arrival) } else { (approach - arrival) / self.acceleration };
        (wait >= 0.0 && (approach > 0.0 || self.acceleration < 0.0)).then_some(now + wait)
    }
}

impl<D: Dimension> World<D> {
    pub(crate) fn bounce(&mut self) {
        let mut work = std::mem::take(&mut self.scratch.impacts);
        let mut bouncy = std::mem::take(&mut self.narrow.bouncy);
        bouncy.retain(|&id| self.pairs[id].is_bouncy && !self.pairs[id].is_rejected);
        for &id in &bouncy {
            self.schedule(id, 0.0, &mut work);
        }
        while let Some(Reverse((bits, contact))) = work.queue.pop() {
            let time = f32::from_bits(bits);
            // An earlier bounce may have changed this one, and has then scheduled it again.
            if self.impact_time(contact, time).is_some_and(|actual| actual <= time + 1e-4 * self.dt) {
                self.strike(contact, time, &mut work);
            }
        }
        // Bounces can reach pairs that were asleep when the list was made.
        bouncy.extend(self.narrow.news.iter().filter(|&&id| self.pairs[id].is_bouncy));
        bouncy.sort_unstable();
        bouncy.dedup();
        for id in bouncy.drain(..) {
            self.release_flying(id);
            // A flat landing is one blow, after which the solver holds the pair.
            if self.pairs[id].coefficients.restitution == 0.0 {
                (self.pairs[id].is_bouncy, self.pairs.note_mut(id).is_bouncy) = (false, false);
            }
        }
        (self.scratch.impacts, self.narrow.bouncy) = (work, bouncy);
    }

    fn course(&self, id: PairId, manifold: &Manifold<D>, point: &ContactPoint<D>) -> Course {
        let [a, b] = self.pairs[id].bodies.map(|id| &self.bodies[id]);
        let acceleration =
            b.foreseen_acceleration(self.settings.gravity) - a.foreseen_acceleration(self.settings.gravity);
        let speed = manifold.opening(point.arm, [a.velocity, b.velocity]);
        Course { gap: point.gap, speed, acceleration: manifold.normal.dot(acceleration) }
    }

    fn least_bounce_speed(&self, manifold: &Manifold<D>) -> f32 {
        (BOUNCE_SPEED * self.settings.length_unit).max(2.0 * self.settings.gravity.dot(manifold.normal).abs() * self.dt)
    }

    fn impact_time(&self, (id, place): Contact, now: f32) -> Option<f32> {
        let manifold = &self.pairs[id].manifolds[place];
        let times = manifold.points().iter().filter_map(|point| {
            let course = self.course(id, manifold, point);
            course
                .closes(now)
                .filter(|&time| time <= self.dt && course.approach_at(time) > self.least_bounce_speed(manifold))
        });
        times.reduce(f32::min).filter(|_| manifold.bounces < MAX_IMPACTS)
    }

    fn schedule(&self, id: PairId, now: f32, work: &mut Impacts<D>) {
        let pair = &self.pairs[id];
        for place in (0..pair.active as usize).filter(|_| pair.is_bouncy) {
            work.queue
                .extend(self.impact_time((id, place), now).map(|time| Reverse(((time + 0.0).to_bits(), (id, place)))));
        }
    }

    pub(super) fn pairs_of(&self, body: BodyId) -> impl Iterator<Item = PairId> {
        self.bodies[body].colliders.iter().flat_map(|&id| &self.colliders[id].pairs).map(|entry| entry.0)
    }

    /// The struck contact, and those that the blow reaches at once: dead ones that touch, and any that is closing too.
    /// A bouncy contact at rest waits for its own turn, which is what sends a blow along a row of balls.
    fn gather_cluster(&self, struck: Contact, time: f32, work: &mut Impacts<D>) {
        let Impacts { contacts, cluster, .. } = work;
        contacts.clear();
        contacts.push(struck);
        cluster.clear();
        let mut next = 0;
        while let Some(&(id, place)) = contacts.get(next) {
            next += 1;
            let (pair, known) = (&self.pairs[id], cluster.len());
            let actors = pair.bodies.map(|id| cluster.actor(id, &self.bodies[id], self.settings.gravity, time));
            let manifold = &pair.manifolds[place];
            let touching = manifold
                .points()
                .iter()
                .filter(|point| self.course(id, manifold, point).gap_at(time) <= pair.tolerance);
            cluster.add_contact(actors, manifold.normal, touching.map(|point| point.arm), pair);
            for body in cluster.bodies().skip(known).filter(|&id| self.bodies[id].is_movable) {
                for (id, pair) in self.pairs_of(body).map(|id| (id, &self.pairs[id])) {
                    for (place, manifold) in pair.manifolds[..pair.active as usize].iter().enumerate() {
                        let joins_in =
                            manifold.points().iter().map(|point| self.course(id, manifold, point)).any(|course| {
                                let is_closing = course.approach_at(time) > self.least_bounce_speed(manifold);
                                course.gap_at(time) <= pair.tolerance && (is_closing || !pair.is_bouncy)
                            });
                        if joins_in && contacts.len() < MAX_IMPACT_CLUSTER && !contacts.contains(&(id, place)) {
                            contacts.push((id, place));
                        }
                    }
                }
            }
        }
    }

    fn strike(&mut self, struck: Contact, time: f32, work: &mut Impacts<D>) {
        self.gather_cluster(struck, time, work);
        work.cluster.solve(self.pairs[struck.0].coefficients.restitution);
        for (&(id, place), (approach, impulse)) in work.contacts.iter().zip(work.cluster.results()) {
            let pair = &mut self.pairs[id];
            let manifold = &mut pair.manifolds[place];
            if impulse > 0.0 || (id, place) == struck {
                if manifold.bounces == 0 {
                    (manifold.impulse, manifold.approach_speed) = (0.0, approach);
                }
                (manifold.bounces, manifold.is_touching) = (manifold.bounces.saturating_add(1), true);
                manifold.impulse += impulse;
                self.pairs.note_mut(id).expire();
                self.narrow.news.push(id);
            }
        }
        let mut touched = SmallVec::<[PairId; 32]>::new();
        for index in 0..work.cluster.len() {
            let id = work.cluster.body(index);
            let body = &mut self.bodies[id];
            if !body.is_movable {
                continue;
            }
            let before = body.velocity;
            work.cluster.rewind(index, body, time);
            (body.bounced_at, body.leeway) = (Some(time / self.dt), super::Leeway::unknown());
            let setback = (body.velocity - before) * -time;
            self.shift_gaps(id, setback);
            touched.extend(self.pairs_of(id));
        }
        touched.into_iter().for_each(|id| self.schedule(id, time, work));
    }

    /// Keeps from the solver the bouncy contacts that stay open, so that their bodies keep their own integrator.
    fn release_flying(&mut self, id: PairId) {
        let mut active = self.pairs[id].active as usize;
        for place in (0..active).rev() {
            let manifold = &self.pairs[id].manifolds[place];
            let courses = || manifold.points().iter().map(|point| self.course(id, manifold, point));
            let is_fast = courses().all(|course| course.speed.abs() > self.least_bounce_speed(manifold));
            let flies = (manifold.bounces > 0 || is_fast) && courses().all(|course| course.gap_at(self.dt) > 0.0);
            let manifolds = &mut self.pairs[id].manifolds;
            let manifold = &mut manifolds[place];
            if flies {
                manifold.is_touching = manifold.bounces > 0;
                manifold.forget_forces();
                active -= 1;
                manifolds.swap(place, active);
            } else if manifold.bounces > 0 {
                // The rewound start lies behind the surface, but that is no overlap to undo.
                manifold.points_mut().iter_mut().for_each(|point| point.gap = point.gap.max(0.0));
            }
        }
        let pair = &mut self.pairs[id];
        if active < pair.active as usize {
            pair.active = active as u32;
            self.pairs.note_mut(id).expire();
            self.narrow.changed.push(id);
            self.narrow.news.push(id);
        }
    }
}
