//! Separating bodies that were put inside each other.
//!
//! The solver would push them apart with impulses, and never remove quite all of the resulting velocity. So overlap
//! that an edit made is resolved by moving the bodies a little in each step, and is hidden from the solver.
//!
//! The members of a crowd have no contacts with each other. Each drifts in its own direction, as far as its other
//! contacts allow.

use super::Contacts;
use super::pair::Overlap;
use super::pairs::Pairs;
use crate::base::tuning::{MAX_PUSH_SPEED, PUSH_SWEEPS, SINK_FRACTION, TOUCH_BAND};
use crate::base::{BodyId, PairId};
use crate::math::{Dimension, Linear, Rotation, Spatial, invert_or_zero};
use crate::model::{Bodies, Body, Clock, Colliders, WorldInverseMass};

/// A contact point whose separation must grow by at least `wanted`.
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
    /// The least separation of each pair, before the bodies are moved.
    separations: Vec<f32>,
    ids: Vec<BodyId>,
    movers: Vec<(WorldInverseMass<D>, Spatial<D>)>,
    rows: Vec<PushRow<D>>,
}

impl<D: Dimension> Contacts<D> {
    /// Moves overlapping bodies apart, and adds them to `moved`. `crowded` lists the members of crowds, in order of id.
    pub fn depenetrate(
        &mut self,
        bodies: &mut Bodies<D>,
        (colliders, length_unit): (&Colliders<D>, f32),
        crowded: &[BodyId],
        clock: Clock,
        moved: &mut Vec<BodyId>,
    ) {
        if self.lists.overlapping.is_empty() && crowded.is_empty() {
            return;
        }
        let mut work = std::mem::take(&mut *self.depenetration);
        self.gather_overlaps((bodies, colliders, length_unit), crowded, clock, &mut work);
        for _ in 0..PUSH_SWEEPS {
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
            let body = &mut bodies[id];
            // A long lever arm can call for a larger move than is safe, so the move is clamped.
            let motion = motion
                * (SINK_FRACTION * body.design.thickness * invert_or_zero(motion.extreme(body.design.max_extent)))
                    .min(1.0);
            body.center += motion.linear;
            body.rotation = body.rotation.turned(motion.angular);
            moved.push(id);
            body.restart();
            self.shift_separations((body, colliders), id, motion);
            bodies.forget_fat_box_slack(id);
        }
        // New overlap that these moves have made is hidden from the solver too.
        for (&id, &before) in work.pairs.iter().zip(&work.separations) {
            let (separation, pair) = (least_separation(&self.pairs, id), &mut self.pairs[id]);
            let is_deeper = separation < (before - pair.tolerance).min(-TOUCH_BAND * pair.tolerance);
            if is_deeper && pair.overlap == Overlap::Solved {
                pair.overlap = Overlap::Edited;
                self.lists.overlapping.push(id);
            }
        }
        for id in self.lists.overlapping.drain(..) {
            for lane in self.pairs.lanes_of(&self.pairs[id]) {
                lane.update(|manifold| {
                    manifold.points_mut().iter_mut().for_each(|point| point.separation = point.separation.max(0.0))
                });
            }
        }
        *self.depenetration = work;
    }

    /// Builds rows for the overlapping contacts, and for their bodies' other contacts, which must not get deeper.
    fn gather_overlaps(
        &self,
        (bodies, colliders, length_unit): (&Bodies<D>, &Colliders<D>, f32),
        crowded: &[BodyId],
        clock: Clock,
        Depenetration { pairs, separations, ids, movers, rows }: &mut Depenetration<D>,
    ) {
        let overlapping = self.lists.overlapping.iter().flat_map(|&id| self.pairs[id].bodies(colliders));
        ids.clear();
        ids.extend(overlapping.filter(|&id| bodies[id].design.is_movable).chain(crowded.iter().copied()));
        ids.sort_unstable();
        ids.dedup();
        pairs.clear();
        pairs.extend(
            ids.iter().flat_map(|&id| bodies[id].pairs(colliders)).filter(|&id| self.pairs[id].manifold_count > 0),
        );
        pairs.sort_unstable();
        pairs.dedup();
        separations.clear();
        separations.extend(pairs.iter().map(|&id| least_separation(&self.pairs, id)));
        ids.extend(pairs.iter().flat_map(|&id| self.pairs[id].bodies(colliders)));
        ids.sort_unstable();
        ids.dedup();
        movers.clear();
        movers.extend(ids.iter().map(|&id| (bodies[id].world_inverse_mass(), Spatial::ZERO)));
        rows.clear();
        let max_push = MAX_PUSH_SPEED * length_unit * clock.dt;
        for &id in crowded {
            let body = &bodies[id];
            let drift = drift_of::<D>(id, clock.time) * max_push.min(SINK_FRACTION * body.design.thickness);
            movers[ids.partition_point(|&other| other < id)].1 =
                body.design.options.locks.applied_to(Spatial::new(drift, D::Angular::ZERO));
        }
        for pair in pairs.iter().map(|&id| &self.pairs[id]) {
            let ends = pair.bodies(colliders).map(|id| ids.partition_point(|&other| other < id));
            let lanes = self.pairs.lanes_of(pair);
            for (lane, point) in lanes.flat_map(|lane| lane.points().map(move |point| (lane, point))) {
                let mut pushes = [
                    Spatial::acting_at(point.arm + lane.offset(), -lane.normal()),
                    Spatial::acting_at(point.arm, lane.normal()),
                ];
                pair.dominant().into_iter().for_each(|side| pushes[usize::from(side)] = Spatial::ZERO);
                let inverse_mass: f32 =
                    (0..2).map(|side| movers[ends[side]].0.apply(pushes[side]).dot(&pushes[side])).sum();
                let wanted = (-point.separation).min(if pair.overlap.needs_depenetration() { max_push } else { 0.0 });
                rows.push(PushRow { movers: ends, pushes, wanted, mass: invert_or_zero(inverse_mass), total: 0.0 });
            }
        }
    }

    /// Updates the separations of a body's contacts after a small move of the body.
    fn shift_separations(&mut self, (body, colliders): (&Body<D>, &Colliders<D>), id: BodyId, motion: Spatial<D>) {
        for pair_id in body.pairs(colliders) {
            self.pairs.note_mut(pair_id).expire();
            let pair = &mut self.pairs[pair_id];
            // No row has kept the body out of this neighbour.
            if pair.manifold_count == 0 && pair.overlap == Overlap::Solved {
                pair.overlap = Overlap::Edited;
            }
            let motions = pair.bodies(colliders).map(|body| if body == id { motion } else { Spatial::ZERO });
            for lane in self.pairs.lanes_of(&self.pairs[pair_id]) {
                let openings = lane.openings(motions);
                lane.update(|it| {
                    it.points_mut().iter_mut().zip(openings).for_each(|(point, by)| point.separation += by.1)
                });
            }
        }
    }
}

fn least_separation<D: Dimension>(pairs: &Pairs<D>, id: PairId) -> f32 {
    pairs.manifolds_of(&pairs[id]).fold(f32::MAX, |least, manifold| least.min(manifold.least_separation()))
}

/// A body's drift, as a point in the unit ball. Successive ids fill the ball evenly, so a crowd thins out evenly.
fn drift_of<D: Dimension>(id: BodyId, time: f64) -> D::Vector {
    /// The time, in s, after which each body changes direction, so that none stays pressed into a corner. The
    /// directions repeat after eight changes.
    const DRIFT_TIME: f64 = 0.5;
    /// The steps of Roberts's low-discrepancy sequence in three dimensions, as fractions of 2³².
    const STEPS: [u32; 3] = [0xd1b5_4a33, 0xabc9_8389, 0x8cb9_2ba7];
    let place = (id.index() as u32).wrapping_mul(1 + (time / DRIFT_TIME) as u32 % 8);
    let coordinate = |axis: usize| STEPS[axis].wrapping_mul(place) as i32 as f32 / i32::MAX as f32;
    let in_cube = D::Vector::from_fn(coordinate);
    in_cube * (in_cube.map_each(f32::abs).greatest() * invert_or_zero(in_cube.length()))
}
