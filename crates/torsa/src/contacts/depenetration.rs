//! Separating bodies that were put inside each other.
//!
//! The solver would push them out with impulses, and never quite take all of that speed back. So overlap that an edit
//! made is undone by moving the bodies, a little in each step, and the solver is not told of it.

use super::Contacts;
use crate::base::tuning::{MAX_PUSH_SPEED, SINK_SHARE};
use crate::base::{BodyId, PairId};
use crate::math::{Dimension, Rotation, Spatial, invert_or_zero};
use crate::model::{FatBoxSlack, Model, WorldInverseMass};

/// Gauss-Seidel sweeps in one step. What they leave is undone in the next.
const SWEEPS: usize = 8;

/// A contact point that is to open by at least `wanted`.
struct PushRow<D: Dimension> {
    movers: [usize; 2],
    pushes: [Spatial<D>; 2],
    wanted: f32,
    mass: f32,
    total: f32,
}

#[derive(Default)]
pub struct Depenetration<D: Dimension> {
    pairs: Vec<PairId>,
    ids: Vec<BodyId>,
    movers: Vec<(WorldInverseMass<D>, Spatial<D>)>,
    rows: Vec<PushRow<D>>,
}

impl<D: Dimension> Contacts<D> {
    pub fn depenetrate(&mut self, model: &mut Model<D>, dt: f32) {
        if self.lists.overlapping.is_empty() {
            return;
        }
        let mut work = std::mem::take(&mut *self.depenetration);
        self.gather_overlaps(model, dt, &mut work);
        for _ in 0..SWEEPS {
            for row in &mut work.rows {
                let opened: f32 = (0..2).map(|side| row.pushes[side].dot(&work.movers[row.movers[side]].1)).sum();
                let change = ((row.wanted - opened) * row.mass).max(-row.total);
                row.total += change;
                for (mover, push) in row.movers.into_iter().zip(row.pushes) {
                    let (world_inverse_mass, motion) = &mut work.movers[mover];
                    *motion += world_inverse_mass.apply(push * change);
                }
            }
        }
        for (&id, &(_, motion)) in work.ids.iter().zip(&work.movers).filter(|entry| entry.1.1 != Spatial::ZERO) {
            let body = &mut model.bodies[id];
            // A long lever can ask for more than a body can safely be moved.
            let motion =
                motion * (SINK_SHARE * body.thickness * invert_or_zero(motion.extreme(body.max_extent))).min(1.0);
            body.center += motion.linear;
            body.rotation = body.rotation.turned(motion.angular);
            body.fat_box_slack = FatBoxSlack::unknown();
            body.rest_time = 0.0;
            body.restart();
            self.shift_gaps(model, id, motion);
        }
        for id in self.lists.overlapping.drain(..) {
            let manifolds = self.pairs[id].manifolds.iter_mut();
            manifolds.flat_map(|manifold| manifold.points_mut()).for_each(|point| point.gap = point.gap.max(0.0));
        }
        *self.depenetration = work;
    }

    /// The overlaps, and their bodies' other contacts, which must not be made worse.
    fn gather_overlaps(
        &self,
        model: &Model<D>,
        dt: f32,
        Depenetration { pairs, ids, movers, rows }: &mut Depenetration<D>,
    ) {
        let overlapping = self
            .lists
            .overlapping
            .iter()
            .flat_map(|&id| self.pairs[id].bodies)
            .filter(|&id| model.bodies[id].is_movable);
        pairs.clear();
        pairs.extend(overlapping.flat_map(|id| model.pairs_of(id)).filter(|&id| self.pairs[id].active > 0));
        pairs.sort_unstable();
        pairs.dedup();
        ids.clear();
        ids.extend(pairs.iter().flat_map(|&id| self.pairs[id].bodies));
        ids.sort_unstable();
        ids.dedup();
        movers.clear();
        movers.extend(ids.iter().map(|&id| (model.bodies[id].world_inverse_mass(), Spatial::ZERO)));
        rows.clear();
        let max_push = MAX_PUSH_SPEED * model.settings.length_unit * dt;
        for pair in pairs.iter().map(|&id| &self.pairs[id]) {
            let ends = pair.bodies.map(|id| ids.partition_point(|&other| other < id));
            for (manifold, point) in
                pair.manifolds.iter().flat_map(|manifold| manifold.points().iter().map(move |point| (manifold, point)))
            {
                let mut pushes = [
                    Spatial::acting_at(point.arm + manifold.offset, -manifold.normal),
                    Spatial::acting_at(point.arm, manifold.normal),
                ];
                pair.dominant.into_iter().for_each(|side| pushes[usize::from(side)] = Spatial::ZERO);
                let inverse_mass: f32 =
                    (0..2).map(|side| movers[ends[side]].0.apply(pushes[side]).dot(&pushes[side])).sum();
                let wanted = (-point.gap).min(if pair.overlap.needs_depenetration() { max_push } else { 0.0 });
                rows.push(PushRow { movers: ends, pushes, wanted, mass: invert_or_zero(inverse_mass), total: 0.0 });
            }
        }
    }

    /// Brings the gaps of a body's contacts up to date with a small move of it.
    fn shift_gaps(&mut self, model: &Model<D>, id: BodyId, motion: Spatial<D>) {
        for &(pair, _) in model.bodies[id].colliders.iter().flat_map(|&id| &model.colliders[id].pairs) {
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
