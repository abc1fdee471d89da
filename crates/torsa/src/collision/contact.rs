//! The manifolds of one pair, and how long they last.

use super::meeting::{Meeting, Outcome};
use super::{Manifold, Moving, Pair, for_each_encounter};
use crate::body::Body;
use crate::collider::Collider;
use crate::geometry::sweep::{Encounter, Mover};
use crate::math::{Dimension, Linear, Rotation};
use crate::shape::{Hint, Part};
use crate::tuning::{FACE_COSINE, FLAT_REUSE, ONE_WAY_COSINE, PARTING_DEPTH, PILE_REUSE, POINT_REUSE};

impl<D: Dimension> Pair<D> {
    /// Makes its manifolds anew, and returns how far its bodies can move before that must be done again.
    #[inline]
    pub(super) fn collide(
        &mut self,
        bodies: [&Body<D>; 2],
        colliders: [&Collider<D>; 2],
        margin: f32,
        fresh: &mut Vec<Manifold<D>>,
    ) -> f32 {
        let offset = bodies[1].center - bodies[0].center;
        let moving = |side: usize, center| Moving {
            shape: &colliders[side].options.shape,
            path: colliders[side].path(bodies[side], center, bodies[side].motion),
        };
        let movers = [moving(0, -offset), moving(1, D::Vector::ZERO)];
        let size = colliders[0].reach.min(colliders[1].reach);
        let is_held = |body: &Body<D>| body.is_constrained() | !body.is_movable;
        let meeting = Meeting {
            offset,
            motions: [bodies[0].motion, bodies[1].motion],
            margin: margin.min(0.25 * size),
            tolerance: self.tolerance,
            slack: if is_held(bodies[0]) & is_held(bodies[1]) { FLAT_REUSE * size } else { 0.0 },
        };
        fresh.clear();
        let mut budget = match (movers[0].shape.as_convex(), movers[1].shape.as_convex()) {
            (Some(a), Some(b)) => {
                let encounter = Encounter {
                    a: Mover { convex: a, path: movers[0].path },
                    b: Mover { convex: b, path: movers[1].path },
                };
                let outcome = meeting.meet([&Part::whole(a), &Part::whole(b)], &encounter, &mut self.hint);
                let budget = meeting.budget(&outcome);
                if let Outcome::Contact(manifold, _) = outcome {
                    fresh.push(manifold);
                }
                budget
            }
            _ => self.meet_in_parts(movers, meeting, bodies, colliders[1].reach, fresh),
        };
        if fresh.is_empty() && self.manifolds.is_empty() && !self.is_passing_through {
            (self.is_rejected, self.is_parting) = (false, false);
            return budget;
        }
        budget = fresh.iter().fold(budget, |least, manifold| least.min(size * self.reuse(manifold, bodies)));
        let rotations = [movers[0].path.start.rotation, movers[1].path.start.rotation];
        if colliders[0].is_one_way | colliders[1].is_one_way {
            let up = |side: usize| colliders[side].options.one_way.map(|up| rotations[side].rotate(up));
            let drops = bodies.iter().any(|body| body.options.drops_through);
            filter_one_way(self, fresh, [up(0), up(1).map(|up| -up)], drops);
            budget = budget.min(POINT_REUSE * size);
        }
        self.is_parting = self.is_parting && fresh.iter().any(|it| it.least_gap() < -PARTING_DEPTH * self.tolerance);
        replace_manifolds(self, fresh);
        (self.is_rejected, self.active) = (false, self.manifolds.len() as u32);
        if self.active > 0 && !self.knows_surfaces {
            self.learn_surfaces(colliders, rotations);
        }
        if self.is_parting { 0.0 } else { budget }
    }

    /// Fills `fresh`, and returns how far the bodies can move before there may be more. `reach` is B's.
    #[inline(never)]
    fn meet_in_parts(
        &self,
        [a, b]: [Moving<D>; 2],
        meeting: Meeting<D>,
        bodies: [&Body<D>; 2],
        reach: f32,
        fresh: &mut Vec<Manifold<D>>,
    ) -> f32 {
        if self.manifolds.is_empty() {
            let clearance = a.shape.clearance(a.path.start.inverse_transform_point(b.path.start.position));
            let room = clearance - reach - meeting.margin;
            if room > bodies[0].stride + bodies[1].stride {
                return room;
            }
        }
        let merges = !bodies[0].is_movable && !a.shape.is_compound();
        // Parts that are not visited are only known to be beyond the margin.
        let mut budget = 0.5 * meeting.margin;
        for_each_encounter(&a, &b, meeting.margin, |parts, encounter| {
            let outcome = meeting.meet(parts, encounter, &mut Hint::<D>::default());
            budget = budget.min(meeting.budget(&outcome));
            let Outcome::Contact(manifold, _) = outcome else { return };
            let is_level = |other: &&mut Manifold<D>| {
                merges && other.parts[1] == manifold.parts[1] && other.normal.dot(manifold.normal) >= FACE_COSINE
            };
            match fresh.iter_mut().find(is_level) {
                Some(other) => other.absorb(&manifold, meeting.tolerance),
                None => fresh.push(manifold),
            }
        });
        budget
    }

    /// The share of the smaller collider's size that the bodies can move and keep this manifold.
    #[inline(always)]
    fn reuse(&self, manifold: &Manifold<D>, bodies: [&Body<D>; 2]) -> f32 {
        // Only a body that bears on a point or an edge can rock.
        let bearing = manifold.count_within(self.tolerance);
        let is_steady = (bearing == 0) | (bearing >= D::AXES) | manifold.is_on_face & (bodies[1].reach == 0.0);
        let rocking = if bodies[0].is_movable { PILE_REUSE } else { POINT_REUSE };
        if is_steady { FLAT_REUSE } else { rocking }
    }

    fn learn_surfaces(&mut self, colliders: [&Collider<D>; 2], rotations: [D::Rotation; 2]) {
        let [first, second] = colliders.map(|collider| &collider.options);
        self.coefficients = first.material.against(&second.material);
        self.thickness = colliders[usize::from(colliders[1].reach <= colliders[0].reach)].thickness;
        self.knows_surfaces = first.surface_velocity == D::Vector::ZERO && second.surface_velocity == D::Vector::ZERO;
        self.surface_velocity =
            rotations[1].rotate(second.surface_velocity) - rotations[0].rotate(first.surface_velocity);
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
