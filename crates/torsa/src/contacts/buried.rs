//! Contacts for a body that an edit buried in a mesh or a grid.
//!
//! These contacts replace the body's ordinary ones until it is free. Each acts at the centre of mass, so the body
//! leaves without rotating.

use smallvec::SmallVec;

use super::collide::Sides;
use super::editor::PairEditor;
use super::manifold::Manifold;
use super::pair::Overlap;
use super::pairs::Pairs;
use super::recycling::Travel;
use crate::base::tuning::{FACE_COSINE, FLAT_SINE, TOUCH_BAND};
use crate::base::{BodyId, PairId};
use crate::geometry::{Intruder, WayOut, WaysOut};
use crate::math::{Dimension, Linear, Rotation};
use crate::model::{Body, Collider, Model};

/// Finds the translation, along a grid's axes, that frees an intruder from the grid and the selected obstacles.
pub type ExitFinder<'a, D> =
    &'a dyn Fn(&Intruder<D>, &Collider<D>, &dyn Fn(&Collider<D>) -> bool) -> Option<<D as Dimension>::Vector>;

pub struct Burial<'a, D: Dimension> {
    pub model: &'a Model<D>,
    pub pairs: &'a mut Pairs<D>,
    pub find_exit: ExitFinder<'a, D>,
}

impl<D: Dimension> Burial<'_, D> {
    /// Gives a buried body the contacts that lead it out. Reports each pair whose manifolds changed, and whether that
    /// pair needs depenetration.
    pub fn free_if_buried(&mut self, body: BodyId, mut report: impl FnMut(PairId, bool)) {
        let is_candidate = |&id: &PairId| {
            let pair = &self.pairs[id];
            !self.pairs.note(id).is_sensor()
                && pair.bodies(&self.model.colliders)[1] == body
                && self.model.colliders[pair.colliders[0]].can_bury()
        };
        let pairs: SmallVec<[PairId; 4]> = self.model.pairs_of(body).filter(is_candidate).collect();
        let ways = self.ways_out(body, &pairs);
        for (id, ways) in pairs.into_iter().zip(ways) {
            if ways.is_some() || self.pairs[id].overlap.is_buried() {
                self.renew_contacts(id, ways);
                report(id, self.pairs[id].overlap.needs_depenetration());
            }
        }
    }

    /// Returns, for each pair, the ways out that replace its contacts, or `None` if it keeps its ordinary ones.
    fn ways_out(&self, body: BodyId, pairs: &[PairId]) -> SmallVec<[Option<WaysOut<D>>; 4]> {
        let center = self.model.bodies[body].center;
        let colliders = self.model.bodies[body].colliders().iter().map(|&id| &self.model.colliders[id]);
        let obstacle = |id: PairId| &self.model.colliders[self.pairs[id].colliders[0]];
        let is_paired =
            |own: &&Collider<D>| !own.options.sensor && pairs.iter().any(|&id| self.model.can_meet(obstacle(id), own));
        let intruder = Intruder {
            center,
            shapes: colliders.filter(is_paired).map(|own| self.model.standing(own, center)).collect(),
            slack: TOUCH_BAND * pairs.iter().map(|&id| self.pairs[id].tolerance).fold(0.0, f32::max),
            was_buried: pairs.iter().any(|&id| self.pairs[id].overlap.is_buried()),
        };
        let shape_of = |id: PairId| self.model.standing(obstacle(id), center);
        let is_grid = |id: PairId| obstacle(id).options.shape.cell_size().is_some();
        let burying_grid = pairs
            .iter()
            .copied()
            .find(|&id| is_grid(id) && intruder.is_buried_in_grid(&shape_of(id), obstacle(id).options.thickness));
        let level_of = |id: PairId| Some(obstacle(id).body).filter(|&body| self.model.bodies[body].design.is_movable);
        let ways_of = |&id: &PairId| match burying_grid {
            Some(burying_grid) if burying_grid == id => Some(self.ways_out_of_grid(&intruder, id)),
            // The way out may lead through the next chunk of the level, but the way out of a movable grid must not lead
            // through the floor.
            Some(burying_grid) if is_grid(id) && level_of(id) == level_of(burying_grid) => Some(WaysOut::new()),
            _ if is_grid(id) => None,
            _ => Some(intruder.ways_out_of_surface(&shape_of(id))).filter(|ways| !ways.is_empty()),
        };
        pairs.iter().map(ways_of).collect()
    }

    /// Finds the ways out of a grid. On an axis along which the body need not move, it is held from both sides, so that
    /// it does not sink.
    fn ways_out_of_grid(&self, intruder: &Intruder<D>, id: PairId) -> WaysOut<D> {
        let [grid, own] = self.pairs[id].colliders.map(|id| &self.model.colliders[id]);
        let obstacles = |other: &Collider<D>| {
            let is_fixed = other.body == grid.body || !self.model.bodies[other.body].design.is_movable;
            is_fixed && !other.options.sensor && !other.is_one_way && self.model.can_meet(other, own)
        };
        let shift = (self.find_exit)(intruder, grid, &obstacles).unwrap_or_default();
        let rotation = self.model.standing(grid, intruder.center).path.start.rotation;
        let sides = (0..D::AXES).flat_map(|axis| [D::Vector::axis(axis), -D::Vector::axis(axis)]);
        let way = |side: D::Vector| WayOut { normal: rotation.rotate(side), distance: side.dot(shift).max(0.0) };
        sides.filter(|side| side.dot(shift) >= -intruder.slack).map(way).collect()
    }

    /// Rebuilds the manifolds of a pair that is or was buried. The narrow phase skips such pairs.
    fn renew_contacts(&mut self, id: PairId, ways: Option<WaysOut<D>>) {
        let (model, sides @ Sides { bodies, colliders, .. }) = (self.model, Sides::of(&self.pairs[id], self.model));
        self.pairs.edit(id, |editor| {
            if ways.is_some() && !colliders[0].options.shape.is_surface() {
                editor.load_old();
            } else {
                editor.collide_alone(&sides, [&Travel::default(); 2], model);
            }
            editor.pair.overlap = match &ways {
                // In the step when the body comes out, its remaining overlap is depenetrated too, or the solver would
                // give it speed.
                None => Overlap::Edited,
                Some(ways) if ways.iter().any(|way| way.distance > 0.0) => Overlap::Leaving,
                Some(_) => Overlap::Trapped,
            };
            if let Some(ways) = ways {
                editor.follow_ways_out(&ways, bodies);
                editor.store(&sides);
            }
        });
        let is_one_sided = self.pairs[id].dominant().is_some();
        let recycling = self.pairs.note_mut(id);
        recycling.note_dominance(is_one_sided);
        recycling.leeway.distance = 0.0;
        recycling.has_manifolds = true;
    }
}

impl<D: Dimension> PairEditor<'_, D> {
    fn follow_ways_out(&mut self, ways: &[WayOut<D>], bodies: [&Body<D>; 2]) {
        // A wall that is part of the same mesh still stops the body.
        let tolerance = self.pair.tolerance;
        self.manifolds.retain(|manifold| {
            let is_in_the_way = ways.iter().any(|way| way.normal.dot(manifold.normal) < -FLAT_SINE);
            manifold.least_separation() >= -tolerance && !is_in_the_way
        });
        for way in ways {
            let mut manifold = Manifold::at_center(way.normal, bodies[1].center - bodies[0].center, -way.distance);
            let is_same = |old: &&Manifold<D>| old.parts == manifold.parts && old.normal.dot(way.normal) >= FACE_COSINE;
            if let Some(old) = self.old_manifolds.iter().find(is_same) {
                manifold.inherit(old);
                // A contact that only holds the body keeps its depth, or the body would creep.
                if way.distance == 0.0 {
                    manifold.points_mut()[0].separation = old.least_separation();
                }
            }
            self.manifolds.push(manifold);
        }
        self.pair.forget_rejection();
    }
}
