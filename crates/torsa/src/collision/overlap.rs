//! Parting bodies that were put inside each other.
//!
//! The solver would push them out with impulses, and never quite take all of that speed back. So overlap that an edit
//! made is undone by moving the bodies, a little in each step, and the solver is not told of it.

use crate::body::Mobility;
use crate::math::{Dimension, Rotation, Spatial, invert_or_zero};
use crate::roster::{BodyId, PairId};
use crate::tuning::{MAX_PUSH_SPEED, SINK_SHARE};
use crate::world::World;

/// A contact point that is to open by at least `wanted`.
struct Row<D: Dimension> {
    movers: [usize; 2],
    pushes: [Spatial<D>; 2],
    wanted: f32,
    mass: f32,
    total: f32,
}

#[derive(Default)]
pub struct Parting<D: Dimension> {
    pairs: Vec<PairId>,
    ids: Vec<BodyId>,
    movers: Vec<(Mobility<D>, Spatial<D>)>,
    rows: Vec<Row<D>>,
}

impl<D: Dimension> World<D> {
    pub(crate) fn part_overlaps(&mut self) {
        if self.narrow.parting.is_empty() {
            return;
        }
        let mut work = std::mem::take(&mut self.scratch.parting);
        self.gather_overlaps(&mut work);
        for _ in 0..8 {
            for row in &mut work.rows {
                let opened: f32 = (0..2).map(|side| row.pushes[side].dot(&work.movers[row.movers[side]].1)).sum();
                let change = ((row.wanted - opened) * row.mass).max(-row.total);
                row.total += change;
                for (mover, push) in row.movers.into_iter().zip(row.pushes) {
                    let (mobility, motion) = &mut work.movers[mover];
                    *motion += mobility.apply(push * change);
                }
            }
        }
        for (&id, &(_, motion)) in work.ids.iter().zip(&work.movers).filter(|entry| entry.1.1 != Spatial::ZERO) {
            let body = &mut self.bodies[id];
            // A long lever can ask for more than a body can safely be moved.
            let motion = motion * (SINK_SHARE * body.thickness * invert_or_zero(motion.extreme(body.reach))).min(1.0);
            (body.center, body.rotation) = (body.center + motion.linear, body.rotation.turned(motion.angular));
            (body.leeway, body.rest_time) = (super::Leeway::unknown(), 0.0);
            body.restart();
            self.shift_gaps(id, motion);
        }
        for id in self.narrow.parting.drain(..) {
            let manifolds = self.pairs[id].manifolds.iter_mut();
            manifolds.flat_map(|manifold| manifold.points_mut()).for_each(|point| point.gap = point.gap.max(0.0));
        }
        self.scratch.parting = work;
    }

    /// The overlaps, and their bodies' other contacts, which must not be made worse.
    fn gather_overlaps(&self, Parting { pairs, ids, movers, rows }: &mut Parting<D>) {
        let overlapping =
            self.narrow.parting.iter().flat_map(|&id| self.pairs[id].bodies).filter(|&id| self.bodies[id].is_movable);
        pairs.clear();
        pairs.extend(overlapping.flat_map(|id| self.pairs_of(id)).filter(|&id| self.pairs[id].active > 0));
        pairs.sort_unstable();
        pairs.dedup();
        ids.clear();
        ids.extend(pairs.iter().flat_map(|&id| self.pairs[id].bodies));
        ids.sort_unstable();
        ids.dedup();
        movers.clear();
        movers.extend(ids.iter().map(|&id| (self.bodies[id].mobility(), Spatial::ZERO)));
        rows.clear();
        let stride = MAX_PUSH_SPEED * self.settings.length_unit * self.dt;
        for pair in pairs.iter().map(|&id| &self.pairs[id]) {
            let ends = pair.bodies.map(|id| ids.partition_point(|&other| other < id));
            for (manifold, point) in
                pair.manifolds.iter().flat_map(|manifold| manifold.points().iter().map(move |point| (manifold, point)))
            {
                let pushes = [
                    Spatial::acting_at(point.arm + manifold.offset, -manifold.normal),
                    Spatial::acting_at(point.arm, manifold.normal),
                ];
                let yielding: f32 =
                    (0..2).map(|side| movers[ends[side]].0.apply(pushes[side]).dot(&pushes[side])).sum();
                let wanted = (-point.gap).min(if pair.is_parting { stride } else { 0.0 });
                rows.push(Row { movers: ends, pushes, wanted, mass: invert_or_zero(yielding), total: 0.0 });
            }
        }
    }

    /// Brings the gaps of a body's contacts up to date with a small move of it.
    pub(super) fn shift_gaps(&mut self, id: BodyId, motion: Spatial<D>) {
        for &(pair, _) in self.bodies[id].colliders.iter().flat_map(|&id| &self.colliders[id].pairs) {
            self.pairs.note_mut(pair).expire();
            let pair = &mut self.pairs[pair];
            let motions = pair.bodies.map(|body| if body == id { motion } else { Spatial::ZERO });
            for manifold in &mut pair.manifolds {
                let before = *manifold;
                manifold.points_mut().iter_mut().for_each(|point| point.gap += before.opening(point.arm, motions));
            }
        }
    }
}
