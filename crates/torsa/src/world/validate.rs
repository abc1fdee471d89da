//! A check of every structure that lasts from step to step, for tests.

use std::collections::HashSet;

use super::World;
use crate::body::BodyKind;
use crate::collision::Hold;
use crate::math::{Dimension, Linear, Rotation};
use crate::solver::Plan;

macro_rules! ensure {
    ($holds:expr, $($about:expr),+) => {
        if let false = $holds {
            return Err(format!("{} fails for {:?}", stringify!($holds), ($($about),+)));
        }
    };
}

impl<D: Dimension> World<D> {
    /// Describes the first inconsistency that it finds. It is slow, and any error is a fault of the engine.
    #[doc(hidden)]
    pub fn validate(&self) -> Result<(), String> {
        self.validate_bodies()?;
        self.validate_pairs()?;
        self.validate_neighbours()?;
        if self.plan.is_stale { Ok(()) } else { self.validate_plan() }
    }

    fn validate_bodies(&self) -> Result<(), String> {
        for (id, body) in self.bodies.iter() {
            ensure!(body.center.rounded().all_finite() && body.velocity.dot(&body.velocity).is_finite(), id);
            ensure!((body.rotation.norm() - 1.0).abs() < 1e-3, id);
            ensure!(self.bodies.is_awake(id) || body.velocity == Default::default(), id);
            for (&collider, place) in body.colliders.iter().zip(0..) {
                ensure!(
                    self.colliders.get(collider).is_some_and(|own| (own.body, own.place) == (id, place)),
                    id,
                    collider
                );
            }
            for &joint in body.joints() {
                ensure!(self.joints.get(joint).is_some_and(|joint| joint.bodies.contains(&id)), id, joint);
                ensure!(self.joints.is_awake(joint) || !self.bodies.is_awake(id), id, joint);
            }
        }
        for (id, collider) in self.colliders.iter() {
            ensure!(self.bodies.get(collider.body).is_some_and(|body| body.colliders.contains(&id)), id);
            if let Some((_, is_static)) = collider.leaf {
                ensure!(is_static == (self.bodies[collider.body].options.kind == BodyKind::Static), id);
                let slack = 1e-3 * collider.reach + 1e-6 * collider.bounds.center().length();
                ensure!(
                    self.collider_bounds(id).is_some_and(|tight| collider.bounds.inflated(slack).contains(&tight)),
                    id
                );
            }
            for &(pair, other) in &collider.pairs {
                ensure!(
                    self.pairs
                        .get(pair)
                        .is_some_and(|pair| pair.colliders == [id, other] || pair.colliders == [other, id]),
                    id,
                    pair
                );
            }
        }
        Ok(())
    }

    fn validate_pairs(&self) -> Result<(), String> {
        let mut seen = HashSet::new();
        for (id, pair) in self.pairs.iter() {
            let [a, b] = pair.colliders;
            ensure!(seen.insert((a.min(b), a.max(b))) && self.pair_of(pair.colliders) == Some(id), id);
            ensure!(self.can_meet(&self.colliders[a], &self.colliders[b]), id);
            let watch = self.pairs.note(id);
            ensure!(watch.bodies == pair.bodies.map(|body| body.index() as u32), id);
            ensure!(watch.hold == Hold::Other || watch.hold == Hold::of(pair), id);
            ensure!(pair.active as usize <= pair.manifolds.len() && !pair.has_news(), id);
            ensure!(self.pairs.is_awake(id) || !pair.bodies.iter().any(|&body| self.bodies.is_awake(body)), id);
            ensure!(self.plan.is_stale || pair.planned == if self.pairs.is_awake(id) { pair.active } else { 0 }, id);
        }
        Ok(())
    }

    /// Only a new overlap makes a pair, so none may have been lost.
    fn validate_neighbours(&self) -> Result<(), String> {
        let unsettled: HashSet<_> = self.broad.unsettled.iter().map(|entry| entry.0).collect();
        let mut indices = Vec::new();
        for (id, collider) in self.colliders.iter().filter(|(id, own)| own.leaf.is_some() && !unsettled.contains(id)) {
            self.broad.moving.overlapping(&collider.bounds, |index| indices.push(index));
            for (other_id, other) in indices.drain(..).filter_map(|index| self.colliders.at_index(index)) {
                let is_due = !unsettled.contains(&other_id) && other.bounds.overlaps(&collider.bounds);
                ensure!(
                    !is_due || !self.can_meet(collider, other) || self.pair_of([id, other_id]).is_some(),
                    id,
                    other_id
                );
            }
        }
        Ok(())
    }

    /// What the solver's `unsafe` code rests on.
    fn validate_plan(&self) -> Result<(), String> {
        let Plan { bodies, groups, colors, contacts, joints, .. } = &self.plan;
        for (&id, seat) in bodies.iter().zip(0..) {
            ensure!(
                self.bodies.get(id).is_some_and(|body| body.seat == seat && body.is_movable)
                    && self.bodies.is_awake(id),
                id
            );
        }
        for group in groups {
            let sorts = [(&group.contact_colors, true), (&group.joint_colors, false)];
            for (color, is_contact) in
                sorts.iter().flat_map(|&(range, sort)| colors[range.clone()].iter().map(move |color| (color, sort)))
            {
                let mut taken = HashSet::new();
                for edge in color.edges.clone() {
                    let (ends, rows) = match is_contact {
                        true => (self.pairs[contacts[edge].constraint.0].bodies, contacts[edge].rows),
                        false => (self.joints[joints[edge].constraint].bodies, joints[edge].rows),
                    };
                    for (side, (id, row)) in ends.into_iter().zip(rows).enumerate() {
                        let is_only_read = is_contact && side == 0 && !self.bodies[id].is_movable;
                        ensure!(row > 0 && (is_only_read || color.is_serial || taken.insert(row)), id, row);
                        ensure!(!is_contact || side == 0 || self.bodies[id].is_movable, id);
                        let own = bodies[group.bodies.clone()].get((row as usize).wrapping_sub(1));
                        ensure!(own == self.bodies[id].is_movable.then_some(&id), id, row);
                    }
                }
            }
        }
        Ok(())
    }
}
