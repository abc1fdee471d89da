//! The broad phase: which colliders are near enough to make a pair.
//!
//! Each collider has a box in one of two trees. A moving collider's box allows for some steps of travel, and only one
//! that has outgrown its box looks for new neighbours.

use crate::body::{Body, BodyKind};
use crate::collider::{Collider, Layers};
use crate::math::{Aabb, Dimension, Linear, Pose, Spatial};
use crate::roster::{BodyId, ColliderId};
use crate::tree::Tree;
use crate::tuning::{BOUNDS_MARGIN, BOUNDS_STEPS_AHEAD, CONTACT_MARGIN};
use crate::wide::prefetch;
use crate::workers::{Workers, collect_sorted, share};
use crate::world::World;

#[derive(Clone, Default)]
pub struct BroadPhase<D: Dimension> {
    pub fixed: Tree<D>,
    pub moving: Tree<D>,
    /// Colliders that have yet to look for neighbours.
    pub unsettled: Vec<ColliderId>,
}

impl<D: Dimension> BroadPhase<D> {
    fn tree(&mut self, is_static: bool) -> &mut Tree<D> {
        if is_static { &mut self.fixed } else { &mut self.moving }
    }

    pub fn remove(&mut self, collider: &mut Collider<D>) {
        if let Some((leaf, is_static)) = collider.leaf.take() {
            self.tree(is_static).remove(leaf);
        }
        collider.bounds = Aabb::empty();
    }

    pub fn place(&mut self, id: ColliderId, collider: &mut Collider<D>, bounds: Aabb<D>, is_static: bool) {
        match collider.leaf {
            Some((leaf, was_static)) if was_static == is_static => self.tree(is_static).relocate(leaf, bounds),
            _ => {
                self.remove(collider);
                collider.leaf = Some((self.tree(is_static).insert(bounds, id.index() as u32), is_static));
            }
        }
        collider.bounds = bounds;
        self.unsettled.push(id);
    }

    pub fn rebuild(&mut self) {
        self.fixed.rebuild();
        self.moving.rebuild();
    }
}

/// The box that a collider needs now, and a roomier one to grow into.
pub struct Fit<D: Dimension> {
    /// Around its body's centre of mass, at rest.
    tight: Aabb<D>,
    /// The same, however the body is turned.
    ball: Aabb<D>,
    center: D::Vector,
    reach: f32,
    /// Half the contact margin, and the rounding of coordinates far from the origin.
    margin: f32,
}

impl<D: Dimension> Fit<D> {
    #[inline]
    pub fn new(collider: &Collider<D>, body: &Body<D>, length_unit: f32) -> Self {
        let (pose, center): (Pose<D>, _) = (collider.pose_from(body.center, body), body.center.rounded());
        let ball = Aabb::centered(D::Vector::ZERO, D::Vector::splat(pose.position.length() + collider.reach));
        let margin = 0.5 * (CONTACT_MARGIN * length_unit).min(0.25 * collider.reach);
        let rounding = 2.0 * f32::EPSILON * center.map_each(f32::abs).greatest();
        Self { tight: collider.options.shape.bounds(&pose), ball, center, reach: body.reach, margin: margin + rounding }
    }

    #[inline]
    pub fn through(&self, motion: Spatial<D>) -> Aabb<D> {
        let turning = self.tight.inflated(motion.angular.length() * self.reach).intersection(&self.ball);
        turning.swept(motion.linear).inflated(self.margin).shifted(self.center)
    }

    pub fn roomy(&self, motion: Spatial<D>, length_unit: f32) -> Aabb<D> {
        let size = self.tight.half_size().greatest();
        // A body that crosses its own size in a step would collect pairs along a whole corridor.
        let steps = (2.0 * size / motion.linear.length()).clamp(1.0, BOUNDS_STEPS_AHEAD);
        self.through(motion * steps).inflated((BOUNDS_MARGIN * length_unit).min(0.25 * size))
    }
}

/// How far `inner` can move and stay within `outer`.
#[inline]
fn clearance<D: Dimension>(outer: &Aabb<D>, inner: &Aabb<D>) -> f32 {
    (inner.min - outer.min).lesser(outer.max - inner.max).least()
}

impl<D: Dimension> World<D> {
    /// Sets the body's leeway, and lists the boxes that must change to hold its colliders through `motion`.
    #[inline]
    pub(crate) fn fit_boxes(
        colliders: &crate::roster::Roster<ColliderId, Collider<D>>,
        body: &mut Body<D>,
        motion: Spatial<D>,
        length_unit: f32,
        outgrown: &mut Vec<(ColliderId, Aabb<D>)>,
    ) {
        let mut leeway = f32::MAX;
        for &id in &body.colliders {
            let collider = &colliders[id];
            if collider.leaf.is_none() {
                continue;
            }
            let fit = Fit::new(collider, body, length_unit);
            let (needed, mut bounds) = (fit.through(motion), collider.bounds);
            // A body that has stopped gives up the room that it took while it was fast.
            let is_baggy = bounds.half_size().greatest() > 4.0 * needed.half_size().greatest();
            if !bounds.contains(&needed) || is_baggy {
                bounds = fit.roomy(body.motion, length_unit).union(&needed);
                outgrown.push((id, bounds));
            }
            leeway = leeway.min(clearance(&bounds, &needed));
        }
        body.leeway = leeway;
    }

    pub(crate) fn move_boxes(&mut self, outgrown: &mut Vec<(ColliderId, Aabb<D>)>) {
        outgrown.sort_unstable_by_key(|entry| entry.0);
        for (turn, &(id, bounds)) in outgrown.iter().enumerate() {
            outgrown.get(turn + 8).into_iter().for_each(|ahead| prefetch(&self.colliders[ahead.0], 64));
            self.broad.place(id, &mut self.colliders[id], bounds, false);
        }
        outgrown.clear();
    }

    /// Gives a collider a new box, after an edit.
    pub(crate) fn place_collider(&mut self, id: ColliderId) {
        let collider = &mut self.colliders[id];
        let body = &mut self.bodies[collider.body];
        if collider.options.layers == Layers::NONE {
            return self.broad.remove(collider);
        }
        let (unit, is_static) = (self.settings.length_unit, body.options.kind == BodyKind::Static);
        let fit = Fit::new(collider, body, unit);
        let bounds = if is_static { fit.through(Spatial::ZERO) } else { fit.roomy(Spatial::ZERO, unit) };
        body.leeway = -1.0;
        self.broad.place(id, collider, bounds, is_static);
    }

    /// Has a body's colliders look for neighbours again.
    pub(crate) fn unsettle(&mut self, body: BodyId) {
        self.broad.unsettled.extend_from_slice(&self.bodies[body].colliders);
    }

    pub(crate) fn find_pairs(&mut self, workers: &dyn Workers) {
        self.broad.rebuild();
        let (mut locals, mut found) = std::mem::take(&mut self.scratch.new_pairs);
        share(workers, &mut locals, self.broad.unsettled.chunks(128), |found, ids| {
            for (turn, &id) in ids.iter().enumerate() {
                let ahead = |turns: usize| self.colliders.get(*ids.get(turn + turns)?);
                ahead(2).into_iter().for_each(|collider| prefetch(collider, usize::MAX));
                ahead(1)
                    .into_iter()
                    .flat_map(|collider| collider.pairs.iter().step_by(4).take(8))
                    .for_each(|entry| prefetch(entry, 1));
                self.find_neighbours(id, found);
            }
        });
        self.broad.unsettled.clear();
        collect_sorted(&mut locals, |local| local, &mut found);
        found.drain(..).for_each(|ids| self.add_pair(ids));
        self.scratch.new_pairs = (locals, found);
    }

    fn find_neighbours(&self, id: ColliderId, found: &mut Vec<[ColliderId; 2]>) {
        let Some(collider @ &Collider { leaf: Some((_, is_static)), .. }) = self.colliders.get(id) else { return };
        let has_few = collider.pairs.len() <= 32;
        let mut consider = |index: u32| {
            let is_known = |entry: &(_, ColliderId)| entry.1.index() == index as usize;
            if index as usize != id.index()
                && !(has_few && collider.pairs.iter().any(is_known))
                && let Some((other_id, other)) = self.colliders.at_index(index)
                && (has_few || self.pair_of([id, other_id]).is_none())
                && self.can_meet(collider, other)
            {
                found.push([id.min(other_id), id.max(other_id)]);
            }
        };
        self.broad.moving.overlapping(&collider.bounds, &mut consider);
        if !is_static {
            self.broad.fixed.overlapping(&collider.bounds, &mut consider);
        }
    }
}
