//! A pair whose manifolds are being changed.
//!
//! The manifolds are built in a plain list, and then stored in the pair's lanes.

use std::cmp::Ordering;

use super::collide::Sides;
use super::lanes::{Lane, LaneId, LaneList, LaneStore, ListId, ManifoldId, Surface};
use super::manifold::Manifold;
use super::pair::Pair;
use crate::base::PairId;
use crate::math::{Dimension, Linear, Rotation};

/// One thread's working memory for editing pairs.
#[derive(Default)]
pub struct EditorMemory<D: Dimension> {
    manifolds: Vec<Manifold<D>>,
    old_manifolds: Vec<Manifold<D>>,
    /// Threads cannot add lanes to the store, so a manifold that needs a new lane gets a temporary one here.
    pub begun: LaneList<D>,
}

pub struct PairEditor<'a, D: Dimension> {
    id: PairId,
    pub pair: &'a mut Pair<D>,
    /// The new manifolds, which [`Self::store`] stores, and the old ones, which [`Self::load_old`] loads.
    pub manifolds: &'a mut Vec<Manifold<D>>,
    pub old_manifolds: &'a mut Vec<Manifold<D>>,
    lanes: &'a LaneStore<D>,
    begun: &'a mut LaneList<D>,
}

impl<'a, D: Dimension> PairEditor<'a, D> {
    #[inline(always)]
    pub fn new(id: PairId, pair: &'a mut Pair<D>, lanes: &'a LaneStore<D>, memory: &'a mut EditorMemory<D>) -> Self {
        let EditorMemory { manifolds, old_manifolds, begun } = memory;
        Self { id, pair, manifolds, old_manifolds, lanes, begun }
    }

    #[inline(always)]
    pub fn lane(&self, place: u16) -> Lane<'_, D> {
        let LaneId { list, index } = self.pair.lane_id(place);
        if list == ListId::BEGUN { &*self.begun } else { self.lanes.list(list) }.lane(index as usize)
    }

    #[inline(always)]
    pub fn lanes(&self) -> impl Iterator<Item = Lane<'_, D>> {
        (0..self.pair.manifold_count).map(|place| self.lane(place))
    }

    /// Copies the pair's manifolds to `old_manifolds`, and clears the list of new ones.
    #[inline(always)]
    pub fn load_old(&mut self) {
        self.manifolds.clear();
        self.old_manifolds.clear();
        for place in 0..self.pair.manifold_count {
            let manifold = self.pair.manifold_in(self.lane(place));
            self.old_manifolds.push(manifold);
        }
    }

    /// Gives the pair one more manifold, in a lane that is yet to be written.
    #[inline(always)]
    pub fn add_lane(&mut self) {
        let place = self.pair.manifold_count;
        if usize::from(place) == self.pair.lane_count() {
            self.pair.push_lane(LaneId { list: ListId::BEGUN, index: self.begun.take_lane(None) });
            self.lane(place).begin(ManifoldId(self.id, place), self.pair.tolerance);
        }
        self.pair.manifold_count += 1;
        self.pair.knows_surfaces = false;
    }

    /// Stores the new manifolds in the pair's lanes.
    #[inline(always)]
    pub fn store(&mut self, sides: &Sides<D>) {
        let count = self.manifolds.len().try_into().unwrap_or(u16::MAX);
        (self.pair.manifold_count..count).for_each(|_| self.add_lane());
        self.pair.manifold_count = count;
        self.lanes().zip(self.manifolds.iter()).for_each(|(lane, manifold)| lane.set(manifold));
        self.pair.keep_parts_of(self.manifolds);
        if count > 0 && !self.pair.knows_surfaces {
            self.learn_surfaces(sides);
        }
    }

    /// Stores the combined materials, the surface velocity and the dominance in the pair and its manifolds.
    #[inline(never)]
    pub fn learn_surfaces(&mut self, &Sides { bodies, colliders, .. }: &Sides<D>) {
        let [first, second] = colliders.map(|collider| &collider.options);
        let pair = &mut *self.pair;
        let dominant = match bodies[0].design.options.dominance.cmp(&bodies[1].design.options.dominance) {
            Ordering::Greater if bodies[0].design.is_movable => Some(0),
            Ordering::Less if bodies[0].design.is_movable => Some(1),
            _ => None,
        };
        let has_part_materials = colliders[0].has_part_materials || colliders[1].has_part_materials;
        let is_conveyor = [first, second].iter().any(|it| it.surface_velocity != D::Vector::ZERO);
        pair.knows_surfaces = !has_part_materials && !is_conveyor;
        let poses = || [0, 1].map(|side| colliders[side].pose_from(bodies[1].center, bodies[side]));
        let is_unusual = is_conveyor || dominant.is_some();
        if is_unusual || pair.extras().is_some() {
            let [a, b] = if is_conveyor { poses().map(|pose| pose.rotation) } else { [D::Rotation::NONE; 2] };
            let extras = pair.make_extras();
            extras.surface_velocity = b.rotate(second.surface_velocity) - a.rotate(first.surface_velocity);
            extras.dominant = dominant;
        }

        let mut surface = Surface {
            coefficients: first.material.against(&second.material),
            thickness: colliders[usize::from(colliders[1].max_extent <= colliders[0].max_extent)].options.thickness,
            is_unusual,
        };
        for lane in self.lanes() {
            if has_part_materials {
                let (manifold, poses) = (self.pair.manifold_in(lane), poses());
                let of_first = first.material_of(manifold.part_of(0, &first.shape, &poses[0]));
                surface.coefficients =
                    of_first.against(second.material_of(manifold.part_of(1, &second.shape, &poses[1])));
            }
            lane.set_surface(surface);
        }
    }

    /// Clears the forces and updates the touches of a pair within one welded cluster, which the solver never sees.
    pub fn touch_without_force(&self) {
        for lane in self.lanes() {
            lane.update(|manifold| {
                manifold.forget_forces();
                manifold.impulse = 0.0;
                manifold.update_touch(manifold.least_separation(), self.pair.tolerance);
            });
        }
    }
}
