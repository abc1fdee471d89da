//! The broad phase: which colliders are near enough to make a pair.
//!
//! Each collider has a box in one of two trees. A moving collider's box allows for some steps of travel, and only one
//! that has outgrown its box looks for new neighbours.

use super::Leeway;
use crate::body::{Body, BodyKind};
use crate::collider::{Collider, Layers};
use crate::math::{Aabb, Dimension, Linear, Pose, Spatial};
use crate::roster::{BodyId, ColliderId};
use crate::tree::{Movers, Tree};
use crate::tuning::{BOUNDS_MARGIN, BOUNDS_STEPS_AHEAD, CONTACT_MARGIN};
use crate::wide::prefetch;
use crate::workers::{PerWorker, Workers, collect_sorted, share};
use crate::world::World;

#[derive(Clone, Default)]
pub struct BroadPhase<D: Dimension> {
    pub fixed: Tree<D>,
    pub moving: Tree<D>,
    /// Colliders that have yet to look for neighbours, each with a box in which it has all its pairs.
    pub unsettled: Vec<(ColliderId, Aabb<D>)>,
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
        self.unsettled.push((id, std::mem::replace(&mut collider.bounds, bounds)));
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
    #[inline(always)]
    pub fn new(collider: &Collider<D>, body: &Body<D>, length_unit: f32) -> Self {
        let (pose, center): (Pose<D>, _) = (collider.pose_from(body.center, body), body.center.rounded());
        let ball = Aabb::centered(D::Vector::ZERO, D::Vector::splat(pose.position.length() + collider.reach));
        let margin = 0.5 * (CONTACT_MARGIN * length_unit).min(0.25 * collider.reach);
        let rounding = 2.0 * f32::EPSILON * center.map_each(f32::abs).greatest();
        Self { tight: collider.options.shape.bounds(&pose), ball, center, reach: body.reach, margin: margin + rounding }
    }

    #[inline]
    fn turning(&self, turn: D::Angular) -> Aabb<D> {
        self.tight
            .inflated(turn.length() * self.reach)
            .intersection(&self.ball)
            .inflated(self.margin)
            .shifted(self.center)
    }

    #[inline]
    pub fn through(&self, motion: Spatial<D>) -> Aabb<D> {
        self.turning(motion.angular).swept(motion.linear)
    }

    pub fn roomy(&self, motion: Spatial<D>, length_unit: f32) -> Aabb<D> {
        let size = self.tight.half_size().greatest();
        // A body that crosses its own size in a step would collect pairs along a whole corridor.
        let steps = (2.0 * size / motion.linear.length()).clamp(1.0, BOUNDS_STEPS_AHEAD);
        self.through(motion * steps).inflated((BOUNDS_MARGIN * length_unit).min(0.25 * size))
    }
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
        let mut leeway = Leeway::all_round(f32::MAX);
        for &id in &body.colliders {
            let collider = &colliders[id];
            if collider.leaf.is_none() {
                continue;
            }
            let fit = Fit::new(collider, body, length_unit);
            let (turning, mut bounds) = (fit.turning(motion.angular), collider.bounds);
            let needed = turning.swept(motion.linear);
            // A body that has stopped gives up the room that it took while it was fast.
            let is_baggy =
                |bounds: &Aabb<D>, held: &Aabb<D>| bounds.half_size().greatest() > 4.0 * held.half_size().greatest();
            if !bounds.contains(&needed) || is_baggy(&bounds, &needed) {
                bounds = fit.roomy(body.motion, length_unit).union(&needed);
                outgrown.push((id, bounds));
            }
            leeway = match is_baggy(&bounds, &turning) {
                true => Leeway::unknown(),
                false => leeway.within(&bounds, &turning.shifted(motion.linear)),
            };
        }
        body.leeway = leeway;
    }

    pub(crate) fn move_boxes(&mut self, outgrown: &mut Vec<(ColliderId, Aabb<D>)>) {
        outgrown.sort_unstable_by_key(|entry| entry.0);
        for (turn, &(id, bounds)) in outgrown.iter().enumerate() {
            outgrown.get(turn + 8).into_iter().for_each(|ahead| prefetch(&self.colliders[ahead.0], 64));
            if let Some((leaf, false)) = outgrown.get(turn + 4).and_then(|ahead| self.colliders[ahead.0].leaf) {
                self.broad.moving.prefetch(leaf);
            }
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
        body.leeway = Leeway::unknown();
        collider.bounds = Aabb::empty();
        self.broad.place(id, collider, bounds, is_static);
    }

    /// Has a body's colliders look for neighbours again.
    pub(crate) fn unsettle(&mut self, body: BodyId) {
        self.broad.unsettled.extend(self.bodies[body].colliders.iter().map(|&id| (id, Aabb::empty())));
    }

    pub(crate) fn find_pairs(&mut self, workers: &dyn Workers) {
        self.broad.rebuild();
        let mut search = std::mem::take(&mut self.scratch.pair_search);
        let PairSearch { locals, movers, found } = &mut search;
        let BroadPhase { fixed, moving, unsettled } = &self.broad;
        let moved = unsettled.iter().filter_map(|&(id, before)| match self.colliders.get(id)?.leaf? {
            (leaf, false) => Some((leaf, before)),
            (_, true) => None,
        });
        movers.list(moving, moved);
        share(workers, locals, movers.branches.chunks(128), |(found, queue), branches| {
            movers.meetings(moving, branches, queue, |indices| found.extend(self.new_pair(indices)));
        });
        share(workers, locals, unsettled.chunks(512), |(found, _), ids| {
            for &(id, _) in ids {
                if let Some(&Collider { leaf: Some((_, is_static)), bounds, .. }) = self.colliders.get(id) {
                    let others = if is_static { moving } else { fixed };
                    others.overlapping(&bounds, |other| found.extend(self.new_pair([id.index() as u32, other])));
                }
            }
        });
        self.broad.unsettled.clear();
        collect_sorted(locals, |local| &mut local.0, found);
        found.drain(..).for_each(|ids| self.add_pair(ids));
        self.scratch.pair_search = search;
    }

    /// The colliders with these indices, if they are to have a pair and have none.
    #[inline]
    fn new_pair(&self, [first, second]: [u32; 2]) -> Option<[ColliderId; 2]> {
        let (id, collider) = self.colliders.at_index(first)?;
        let has_few = collider.pairs.len() <= 32;
        if has_few && collider.pairs.iter().any(|entry| entry.1.index() == second as usize) {
            return None;
        }
        let (other_id, other) = self.colliders.at_index(second)?;
        let is_new = has_few || self.pair_of([id, other_id]).is_none();
        (is_new && self.can_meet(collider, other)).then(|| [id.min(other_id), id.max(other_id)])
    }
}

/// Working memory.
#[derive(Default)]
pub struct PairSearch<D: Dimension> {
    /// What each worker has found, and the nodes that it has yet to compare.
    locals: PerWorker<(Vec<[ColliderId; 2]>, Vec<[u32; 2]>)>,
    movers: Movers<D>,
    found: Vec<[ColliderId; 2]>,
}
