//! The narrow phase: from pairs to manifolds.
//!
//! A gap that this step's motion might close is checked by a sweep. A hit gives the manifold of that moment, with
//! its gaps wound back to the start of the step, and a miss gives none: so nothing tunnels, and nothing hits a phantom.

use super::{Manifold, Moving, Pair, for_each_encounter};
use crate::body::Body;
use crate::collider::Collider;
use crate::geometry::sweep::{Encounter, Moment};
use crate::math::{Dimension, Linear, Rotation, Spatial};
use crate::roster::{BodyId, ColliderId, PairId, Roster};
use crate::shape::{Core, Hint, Part, Patch, Separation, Verdict};
use crate::tuning::{CONTACT_MARGIN, FACE_COSINE, FLAT_REUSE, ONE_WAY_COSINE, PILE_REUSE, POINT_REUSE, SUDDEN_OVERLAP};
use crate::workers::{Workers, collect_sorted, for_each_awake};
use crate::world::World;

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
        for_each_awake(workers, locals, pairs, 256, |(lists, fresh), id, pair| scene.update(id, pair, lists, fresh));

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
    #[inline]
    fn update(&self, id: PairId, pair: &mut Pair<D>, lists: &mut Narrow, fresh: &mut Vec<Manifold<D>>) {
        let [a, b] = [&self.bodies[pair.bodies[0]], &self.bodies[pair.bodies[1]]];
        if !pair.is_sensor {
            pair.budget -= (b.last_shift - a.last_shift).length() + a.swings[1] + b.swings[1];
        }
        if pair.is_sensor || pair.budget <= (b.motion.linear - a.motion.linear).length() + a.swings[0] + b.swings[0] {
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
            self.collide(pair, [a, b], colliders, fresh);
            if pair.is_parting {
                lists.parting.push(id);
            }
            if pair.has_news() {
                lists.news.push(id);
            }
            if !a.is_movable
                && pair.active > 0
                && (colliders[1].pairs.len() > 1 || colliders[0].options.shape.is_compound())
            {
                lists.grounded.push(pair.colliders[1]);
            }
        }
        if pair.active != pair.planned {
            lists.changed.push(id);
        }
        if pair.is_bouncy {
            lists.bouncy.push(id);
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
        let depth =
            |manifolds: &[Manifold<D>]| manifolds.iter().map(|manifold| -manifold.least_gap()).fold(0.0, f32::max);
        let explained =
            if pair.is_parting { pair.tolerance } else { depth(&pair.manifolds) + SUDDEN_OVERLAP * pair.tolerance };
        pair.is_parting = depth(fresh) > explained;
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

enum Outcome<D: Dimension> {
    /// By at least this distance.
    Apart(f32),
    /// Near, but with nothing to hold.
    Passing,
    /// As it is when this share of the step has passed.
    Contact(Manifold<D>, f32),
}

/// What all the parts of a pair share. Positions are measured from B's centre of mass.
struct Meeting<D: Dimension> {
    offset: D::Vector,
    motions: [Spatial<D>; 2],
    margin: f32,
    tolerance: f32,
}

impl<D: Dimension> Meeting<D> {
    #[inline]
    fn meet(&self, parts: [&Part<D>; 2], encounter: &Encounter<D>, hint: &mut Hint<D>) -> Outcome<D> {
        let limit = self.margin + encounter.stride();
        let Encounter { a, b } = encounter;
        let sizes = a.convex.extent + a.convex.radius + b.convex.extent + b.convex.radius;
        let between_balls = (b.path.start.position - a.path.start.position).length() - sizes;
        if between_balls > limit {
            return Outcome::Apart(between_balls);
        }
        let start = encounter.at(0.0, limit, hint);
        let distance = start.separation.distance;
        if distance > limit || distance.is_nan() {
            return Outcome::Apart(distance);
        }
        let closing = encounter.closing(&start);
        let is_doubtful = distance > self.tolerance && distance < closing;
        let hit = if is_doubtful { encounter.first_within(start, 0.0, self.tolerance, *hint) } else { None };
        if hit.is_none() && distance > self.margin {
            return Outcome::Apart(distance);
        }
        let moment = hit.unwrap_or(start);
        let Some(manifold) = self.manifold(parts, encounter, &moment, self.margin + closing.max(0.0)) else {
            return if hit.is_some() { Outcome::Passing } else { Outcome::Apart(self.margin) };
        };
        let is_phantom =
            || manifold.points().iter().any(|point| point.gap + manifold.opening(point.arm, self.motions) < 0.0);
        if is_doubtful && hit.is_none() && is_phantom() {
            Outcome::Passing
        } else {
            Outcome::Contact(manifold, moment.time)
        }
    }

    #[inline]
    fn manifold(
        &self,
        parts: [&Part<D>; 2],
        encounter: &Encounter<D>,
        moment: &Moment<D>,
        reach: f32,
    ) -> Option<Manifold<D>> {
        let Moment { time, frame, pose, separation: Separation { normal: found, distance, point } } = *moment;
        let normal = match parts[0].judge(found) {
            Verdict::Drop => return None,
            Verdict::Replace(normal) => normal,
            Verdict::Keep if !parts[1].has_joins() => found,
            Verdict::Keep => match parts[1].judge(pose.rotation.unrotate(-found)) {
                Verdict::Drop => return None,
                Verdict::Replace(normal) => -pose.rotation.rotate(normal),
                Verdict::Keep => found,
            },
        };
        let (a, b) = (encounter.a.convex, encounter.b.convex);
        // A normal that is nearly a face's is that face's, or a ball would feel the edge of each tile.
        let face = a.core.face_normal(normal).filter(|face| face.dot(normal) >= FACE_COSINE);
        let (is_replaced, normal) = (normal != found, face.unwrap_or(normal));
        let mut patch = Patch::<D>::new();
        if is_replaced || a.extent > 0.0 && b.extent > 0.0 {
            a.clip(b, &pose, normal, &mut patch);
        }
        if !is_replaced && patch.iter().all(|&(_, gap)| gap > distance + self.tolerance) {
            patch.push((point + (found - normal) * b.radius, distance));
        }
        if patch.iter().any(|&(_, gap)| gap > reach) {
            patch.retain(|&mut (_, gap)| gap <= reach);
        }
        if patch.is_empty() {
            return None;
        }
        let [shift_a, shift_b] = [self.motions[0].linear * time, self.motions[1].linear * time];
        patch.iter_mut().for_each(|(point, _)| *point = frame.transform_point(*point) - shift_b);
        let mut manifold =
            Manifold::new(frame.rotation.rotate(normal), self.offset + shift_b - shift_a, parts.map(|part| part.index));
        manifold.is_on_face = face.is_some();
        if time > 0.0 {
            for (arm, gap) in &mut patch {
                *gap = (*gap - time * manifold.opening(*arm, self.motions)).max(0.0);
            }
        }
        manifold.set_points(&patch, self.tolerance);
        Some(manifold)
    }
}
