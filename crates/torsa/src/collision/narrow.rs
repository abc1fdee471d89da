//! The narrow phase: from pairs to manifolds.

use super::meeting::{Meeting, Outcome};
use super::{Manifold, Moving, Pair, for_each_encounter};
use crate::body::Body;
use crate::collider::Collider;
use crate::math::{Dimension, Linear, Rotation};
use crate::roster::{BodyId, ColliderId, PairId, Roster};
use crate::shape::Hint;
use crate::tuning::{CONTACT_MARGIN, FACE_COSINE, FLAT_REUSE, ONE_WAY_COSINE, PARTING_DEPTH, PILE_REUSE, POINT_REUSE};
use crate::wide::prefetch;
use crate::workers::{Workers, collect_sorted, share};
use crate::world::World;

/// Pairs that one thread takes at a time.
const RUN: usize = 256;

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
    pub bouncy: Vec<PairId>,
    pub sensors: Vec<PairId>,
    /// Whose touch may have begun or ended.
    pub news: Vec<PairId>,
    /// Colliders with fresh manifolds against immovable ones.
    grounded: Vec<ColliderId>,
}

impl<D: Dimension> World<D> {
    pub(crate) fn update_pairs(&mut self, workers: &dyn Workers) {
        let Self { pairs, bodies, colliders, scratch, settings, .. } = self;
        let scene = Scene { bodies, colliders, margin: CONTACT_MARGIN * settings.length_unit };
        let locals = &mut scratch.narrow_locals;
        let (ids, pairs) = pairs.awake_mut();
        share(workers, locals, ids.chunks(RUN).zip(pairs.chunks_mut(RUN)), |(lists, fresh), (ids, pairs)| {
            scene.update(ids, pairs, lists, fresh)
        });

        let mut lists = std::mem::take(&mut self.narrow);
        collect_sorted(locals, |local| &mut local.0.parted, &mut lists.parted);
        collect_sorted(locals, |local| &mut local.0.changed, &mut lists.changed);
        collect_sorted(locals, |local| &mut local.0.idle, &mut lists.idle);
        collect_sorted(locals, |local| &mut local.0.parting, &mut lists.parting);
        collect_sorted(locals, |local| &mut local.0.bouncy, &mut lists.bouncy);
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
    margin: f32,
}

impl<D: Dimension> Scene<'_, D> {
    /// Pairs name their bodies and colliders in no order, so waiting for memory is most of the cost. Finding first
    /// which pairs are due lets their data be fetched side by side.
    fn update(&self, ids: &[PairId], pairs: &mut [Pair<D>], lists: &mut Narrow, fresh: &mut Vec<Manifold<D>>) {
        let (mut due, mut count) = ([0u8; RUN], 0);
        for (place, pair) in pairs.iter_mut().enumerate() {
            let [a, b] = [&self.bodies[pair.bodies[0]], &self.bodies[pair.bodies[1]]];
            if !pair.is_sensor {
                pair.budget -= (b.last_shift - a.last_shift).length() + a.swings[1] + b.swings[1];
            }
            due[count % RUN] = place as u8;
            count += usize::from(
                pair.is_sensor
                    | (pair.budget <= (b.motion.linear - a.motion.linear).length() + a.swings[0] + b.swings[0]),
            );
        }
        for (turn, &place) in due[..count].iter().enumerate() {
            if let Some(next) = due[..count].get(turn + 2).map(|&place| &pairs[usize::from(place)]) {
                prefetch(next);
                next.colliders.iter().for_each(|&id| prefetch(&self.colliders[id]));
                next.bodies.iter().for_each(|&id| prefetch(&self.bodies[id]));
            }
            self.renew(ids[usize::from(place)], &mut pairs[usize::from(place)], lists, fresh);
        }
        for (&id, pair) in ids.iter().zip(&*pairs) {
            if pair.active != pair.planned {
                lists.changed.push(id);
            }
            if pair.is_bouncy {
                lists.bouncy.push(id);
            }
        }
    }

    #[inline]
    fn renew(&self, id: PairId, pair: &mut Pair<D>, lists: &mut Narrow, fresh: &mut Vec<Manifold<D>>) {
        let bodies = [&self.bodies[pair.bodies[0]], &self.bodies[pair.bodies[1]]];
        let colliders = [&self.colliders[pair.colliders[0]], &self.colliders[pair.colliders[1]]];
        if !colliders[0].bounds.overlaps(&colliders[1].bounds) {
            (pair.active, pair.is_bouncy) = (pair.planned, false);
            return lists.parted.push(id);
        }
        if !pair.bodies.iter().any(|&body| self.bodies.is_awake(body)) {
            lists.idle.push(id);
        }
        if pair.is_sensor {
            return lists.sensors.push(id);
        }
        self.collide(pair, bodies, colliders, fresh);
        if pair.is_parting {
            lists.parting.push(id);
        }
        if pair.has_news() {
            lists.news.push(id);
        }
        let may_have_seams = colliders[1].pairs.len() > 1 || colliders[0].options.shape.is_compound();
        if !bodies[0].is_movable && pair.active > 0 && may_have_seams {
            lists.grounded.push(pair.colliders[1]);
        }
    }

    fn collide(
        &self,
        pair: &mut Pair<D>,
        bodies: [&Body<D>; 2],
        colliders: [&Collider<D>; 2],
        fresh: &mut Vec<Manifold<D>>,
    ) {
        let offset = bodies[1].center - bodies[0].center;
        let moving = |side: usize, center| Moving {
            shape: &colliders[side].options.shape,
            path: colliders[side].path(bodies[side], center, bodies[side].motion),
        };
        let (a, b) = (moving(0, -offset), moving(1, D::Vector::ZERO));
        let size = colliders[0].reach.min(colliders[1].reach);
        let meeting = Meeting {
            offset,
            motions: [bodies[0].motion, bodies[1].motion],
            margin: self.margin.min(0.25 * size),
            tolerance: pair.tolerance,
        };
        let is_simple = a.shape.as_convex().is_some() && b.shape.as_convex().is_some();
        let merges = !is_simple && !bodies[0].is_movable && !a.shape.is_compound();
        // Parts that are not visited are only known to be beyond the margin.
        let mut budget = if is_simple { f32::MAX } else { 0.5 * meeting.margin };
        fresh.clear();
        for_each_encounter(&a, &b, meeting.margin, |parts, encounter| {
            let mut cold = Hint::<D>::default();
            match meeting.meet(parts, encounter, if is_simple { &mut pair.hint } else { &mut cold }) {
                Outcome::Apart(distance) => budget = budget.min(distance - 0.5 * meeting.margin),
                Outcome::Passing => budget = 0.0,
                Outcome::Contact(manifold, time) => {
                    budget = if time > 0.0 { 0.0 } else { budget.min(0.5 * meeting.margin) };
                    let is_level = |other: &&mut Manifold<D>| {
                        merges
                            && other.parts[1] == manifold.parts[1]
                            && other.normal.dot(manifold.normal) >= FACE_COSINE
                    };
                    match fresh.iter_mut().find(is_level) {
                        Some(other) => other.absorb(&manifold, meeting.tolerance),
                        None => fresh.push(manifold),
                    }
                }
            }
        });
        if fresh.is_empty() && pair.manifolds.is_empty() && !pair.is_passing_through {
            (pair.budget, pair.is_rejected, pair.is_parting) = (budget, false, false);
            return;
        }
        for manifold in &*fresh {
            // Only a body that bears on a point or an edge can rock.
            let bearing = manifold.points().iter().filter(|point| point.gap <= meeting.tolerance).count();
            let is_steady = bearing == 0 || bearing >= D::AXES || manifold.is_on_face && bodies[1].reach == 0.0;
            budget = budget.min(
                size * if is_steady {
                    FLAT_REUSE
                } else if bodies[0].is_movable {
                    PILE_REUSE
                } else {
                    POINT_REUSE
                },
            );
        }
        if colliders.iter().any(|collider| collider.options.one_way.is_some()) {
            let up = |side: usize, path: &Moving<D>| {
                colliders[side].options.one_way.map(|up| path.path.start.rotation.rotate(up))
            };
            let drops = bodies.iter().any(|body| body.options.drops_through);
            filter_one_way(pair, fresh, [up(0, &a), up(1, &b).map(|up| -up)], drops);
            budget = budget.min(POINT_REUSE * size);
        }
        pair.is_parting &= fresh.iter().any(|manifold| manifold.least_gap() < -PARTING_DEPTH * pair.tolerance);
        budget = if pair.is_parting { 0.0 } else { budget };
        replace_manifolds(pair, fresh);
        (pair.budget, pair.is_rejected, pair.active) = (budget, false, pair.manifolds.len() as u32);
        if pair.active > 0 {
            let [first, second] = colliders.map(|collider| &collider.options);
            pair.coefficients = first.material.against(&second.material);
            pair.thickness = colliders[usize::from(colliders[1].reach <= colliders[0].reach)].thickness;
            pair.surface_velocity = D::Vector::ZERO;
            if first.surface_velocity != D::Vector::ZERO || second.surface_velocity != D::Vector::ZERO {
                pair.surface_velocity = b.path.start.rotation.rotate(second.surface_velocity)
                    - a.path.start.rotation.rotate(first.surface_velocity);
            }
        }
        // The solver takes a face's points one by one, which would tip a body that lands hard and flat.
        let is_level = |manifold: &Manifold<D>| {
            manifold.points().iter().filter(|point| point.gap <= manifold.least_gap() + meeting.tolerance).count()
                >= D::AXES
        };
        let lands_flat = !bodies[0].is_movable && !bodies[1].is_constrained() && pair.manifolds.iter().any(is_level);
        pair.is_bouncy = pair.active > 0 && (pair.coefficients.restitution > 0.0 || lands_flat);
    }
}

/// Each fresh manifold is warm started from the old one that is most like it.
#[inline]
fn replace_manifolds<D: Dimension>(pair: &mut Pair<D>, fresh: &mut [Manifold<D>]) {
    for old in &pair.manifolds {
        let likeness = |new: &Manifold<D>| new.normal.dot(old.normal) + if new.parts == old.parts { 0.01 } else { 0.0 };
        let alike = fresh.iter_mut().filter(|new| new.parts[1] == old.parts[1] && likeness(new) > 0.9);
        if let Some(heir) = alike.reduce(|a, b| if likeness(b) > likeness(a) { b } else { a }) {
            heir.inherit(old);
        }
    }
    pair.manifolds.clear();
    fresh.iter().for_each(|manifold| pair.manifolds.push(*manifold));
}

/// `sides` are the normals that each collider, if it is one-way, is solid along.
fn filter_one_way<D: Dimension>(
    pair: &mut Pair<D>,
    fresh: &mut Vec<Manifold<D>>,
    sides: [Option<D::Vector>; 2],
    drops: bool,
) {
    let overlaps = fresh.iter().any(|manifold| manifold.least_gap() < -pair.tolerance);
    let is_near = fresh.iter().any(|manifold| manifold.least_gap() < pair.tolerance);
    let was_solid = !pair.manifolds.is_empty();
    fresh.retain(|manifold| {
        let is_on_top = sides.iter().flatten().all(|side| side.dot(manifold.normal) >= ONE_WAY_COSINE);
        is_on_top && (was_solid || manifold.least_gap() >= -10.0 * pair.tolerance)
    });
    pair.is_passing_through = is_near && (drops || pair.is_passing_through) || overlaps && fresh.is_empty();
    if drops || pair.is_passing_through {
        fresh.clear();
    }
}
