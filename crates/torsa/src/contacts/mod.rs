//! Pairs of colliders: where they touch, and when.

mod buried;
mod collide;
mod continuous;
mod depenetration;
mod editor;
mod impacts;
mod internal_edges;
mod lane_queue;
mod lanes;
mod listing;
mod manifold;
mod manifold_builder;
mod narrow_phase;
mod near_parts;
mod pair;
mod pair_run;
mod pairs;
mod part_contacts;
mod recycling;
mod reduction;
mod sensors;
mod touches;
mod views;
mod wide_builder;

use std::collections::HashSet;

use crate::base::{BodyId, PairId, PerWorker, Scratch};
use crate::math::{Dimension, Spatial};
use crate::model::{Bodies, Body, Colliders, Model};
pub use continuous::{Approach, Mover, note_bounce, spend_clearances_near};
use continuous::{Ending, forget_clearance};
use depenetration::Depenetration;
use impacts::Impacts;
pub use lanes::{ABSENT_SEPARATION, Lane, LaneBatch, LaneList, ListId, ManifoldId, Surface, SweptForces, WideSurfaces};
use listing::ListingMemory;
pub use manifold::Manifold;
use narrow_phase::PairLists;
use pair::Overlap;
pub use pair::Pair;
use pair_run::PairRunMemory;
pub use pairs::Pairs;
pub use recycling::{PairKind, Travel};
use sensors::Reading;
pub use touches::{Touch, TouchChange};
pub use views::{Contact, ContactEdit, ContactPoint};

/// Every pair of colliders whose fat boxes overlap.
#[derive(Clone, Default)]
pub struct Contacts<D: Dimension> {
    pairs: Pairs<D>,
    /// The work that the narrow phase leaves for later in the step.
    lists: PairLists,
    locals: PerWorker<(PairLists, PairRunMemory<D>)>,
    listing: Scratch<ListingMemory<D>>,
    depenetration: Scratch<Depenetration<D>>,
    endings: PerWorker<Vec<Ending<D>>>,
    readings: PerWorker<Vec<Reading<D>>>,
    touch_changes: Scratch<Vec<Option<TouchChange<D>>>>,
    impacts: Impacts<D>,
}

impl<D: Dimension> Contacts<D> {
    #[inline]
    pub fn pairs(&self) -> &Pairs<D> {
        &self.pairs
    }

    /// Lends the pairs to the graph, which wakes them, and to the solver, which stores its impulses in them.
    #[inline]
    pub fn pairs_mut(&mut self) -> &mut Pairs<D> {
        &mut self.pairs
    }

    /// Wakes a pair and discards all its cached data, after an edit to one of its colliders.
    pub fn reset_pair(&mut self, bodies: &mut Bodies<D>, id: PairId) {
        self.pairs.set_awake(id, true);
        let pair = &mut self.pairs[id];
        pair.overlap = if pair.overlap.is_buried() { Overlap::Leaving } else { Overlap::Edited };
        pair.knows_surfaces = false;
        pair.extras_mut().into_iter().for_each(|extras| extras.near_parts = Default::default());
        self.forget_distance(bodies, id);
    }

    /// Discards a pair's recycle distance and its body's clearance, without waking anything. It is for edits that leave
    /// the contacts valid, but may have put an obstacle in the way.
    pub fn forget_distance(&mut self, bodies: &mut Bodies<D>, id: PairId) {
        self.pairs.note_mut(id).expire();
        forget_clearance(bodies, self.pairs.note(id));
    }

    /// Makes the next step rebuild the manifolds of a body that left its predicted path.
    pub fn expire_pairs_of(&mut self, model: &Model<D>, body: BodyId) {
        model.pairs_of(body).for_each(|pair| self.pairs.note_mut(pair).expire());
    }

    /// The mean load that contacts put on a body in the last step, about its centre of mass.
    pub fn mean_load(&self, colliders: &Colliders<D>, (id, body): (BodyId, &Body<D>), dt: f32) -> Spatial<D> {
        let mut sum = Spatial::ZERO;
        for pair in body.pairs(colliders).map(|pair| &self.pairs[pair]) {
            for manifold in self.pairs.manifolds_of(pair).filter(|it| it.impulse > 0.0) {
                sum += manifold.mean_load(usize::from(pair.bodies(colliders)[1] == id), dt);
            }
        }
        sum
    }

    pub fn release_memory(&mut self) {
        self.locals.iter_mut().for_each(|local| *local = Default::default());
        (self.listing, self.touch_changes) = Default::default();
        self.lists.release_memory();
        self.pairs.release_memory();
        self.endings.iter_mut().for_each(Vec::shrink_to_fit);
    }

    pub fn validate(&self, model: &Model<D>) -> Result<(), String> {
        for (id, collider) in model.colliders.iter() {
            for &(pair, other) in &collider.pairs {
                let ends = self.pairs.get(pair).map(|pair| pair.colliders);
                ensure!(ends == Some([id.into(), other]) || ends == Some([other, id.into()]), id, pair);
            }
        }
        for (id, collider) in model.colliders.iter() {
            let is_anchored =
                |pair: PairId| self.pairs.note(pair).is_anchored() && self.pairs[pair].colliders[1] == id.into();
            ensure!(
                collider.pairs.iter().filter(|it| is_anchored(it.0)).count() == collider.anchored_pairs as usize,
                id
            );
        }
        let mut seen = HashSet::new();
        for (id, pair) in self.pairs.iter() {
            let [a, b] = pair.collider_ids(model);
            ensure!(seen.insert((a.min(b), a.max(b))) && model.pair_of([a, b]) == Some(id), id);
            ensure!(model.can_touch(&model.colliders[a], &model.colliders[b]), id);
            let recycling = self.pairs.note(id);
            ensure!(recycling.bodies == pair.bodies(&model.colliders).map(Into::into), id);
            ensure!(recycling.has_manifolds || pair.manifold_count + pair.in_graph == 0, id);
            ensure!(
                pair.manifold_count == 0 || pair.dominant().is_some() == (recycling.kind == PairKind::OneSided),
                id
            );
            ensure!(!self.pairs.is_touch_unreported(id), id);
            ensure!(self.pairs.is_awake(id) || !recycling.bodies.iter().any(|&body| model.bodies.is_awake(body)), id);
        }
        self.pairs.validate_lanes()
    }
}
