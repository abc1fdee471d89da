//! Two colliders whose broad-phase boxes overlap.

use smallvec::SmallVec;

use super::{Manifold, Watch};
use crate::collider::Collider;
use crate::material::Coefficients;
use crate::math::Dimension;
use crate::roster::{BodyId, ColliderId, PairId, Roster};
use crate::shape::Hint;
use crate::tuning::{TOUCH_DISTANCE, TOUCH_SHARE};
use crate::world::World;

pub type Pairs<D> = Roster<PairId, Pair<D>, Watch>;

/// The first collider, A, is the immovable or the larger one. Normals point from it to the second, B.
#[derive(Clone, Debug)]
#[repr(C, align(64))] // The solver reads only the first fields.
pub struct Pair<D: Dimension> {
    pub is_sensor: bool,
    /// As the last event said.
    pub is_touching: bool,
    /// By a hook, for this step.
    pub is_rejected: bool,
    /// One has entered the other, which is one-way, and has yet to leave.
    pub is_passing_through: bool,
    /// Any overlap that they have is not of the solver's making, since they are new or were edited.
    pub is_parting: bool,
    /// B is on its way out of A, which is a mesh or a grid.
    pub is_buried: bool,
    /// Whether its coefficients, thickness and surface velocity will stay as they are until an edit.
    pub knows_surfaces: bool,
    /// How many manifolds, from the first, are the solver's to hold, and how many its plan has.
    pub active: u32,
    pub planned: u32,
    /// Surfaces this near are touching.
    pub tolerance: f32,
    pub coefficients: Coefficients,
    /// Of B's surface relative to A's, beyond what their bodies' motion gives.
    pub surface_velocity: D::Vector,
    /// Half the width of the smaller collider.
    pub thickness: f32,
    pub manifolds: SmallVec<[Manifold<D>; 1]>,
    pub bodies: [BodyId; 2],
    pub colliders: [ColliderId; 2],
    /// Where it stands in each collider's list.
    places: [u32; 2],
    pub hint: Hint<D>,
}

impl<D: Dimension> Pair<D> {
    pub const SOLVER_BYTES: usize = std::mem::offset_of!(Self, bodies);

    /// Whether an event is due.
    #[inline]
    pub fn has_news(&self) -> bool {
        !self.is_sensor && self.is_touching != self.manifolds.iter().any(|manifold| manifold.is_touching)
    }
}

impl<D: Dimension> World<D> {
    pub(crate) fn pair_of(&self, ids: [ColliderId; 2]) -> Option<PairId> {
        let [a, b] = ids.map(|id| &self.colliders[id].pairs);
        let (list, other) = if a.len() <= b.len() { (a, ids[1]) } else { (b, ids[0]) };
        list.iter().find(|entry| entry.1 == other).map(|entry| entry.0)
    }

    pub(crate) fn pairs_of(&self, body: BodyId) -> impl Iterator<Item = PairId> {
        self.bodies[body].colliders.iter().flat_map(|&id| &self.colliders[id].pairs).map(|entry| entry.0)
    }

    /// Whether two colliders are to touch or to sense each other.
    pub(crate) fn can_meet(&self, a: &Collider<D>, b: &Collider<D>) -> bool {
        if a.body == b.body || !a.options.layers.meets(b.options.layers) {
            return false;
        }
        let (first, second) = (&self.bodies[a.body], &self.bodies[b.body]);
        if a.options.sensor || b.options.sensor {
            return true;
        }
        let joints = if first.joints().len() <= second.joints().len() { first.joints() } else { second.joints() };
        (first.is_movable || second.is_movable)
            && !joints.iter().any(|&id| self.joints[id].keeps_apart([a.body, b.body]))
    }

    pub(crate) fn add_pair(&mut self, mut ids: [ColliderId; 2]) {
        let rank = |id: ColliderId| {
            let (collider, shape) = (&self.colliders[id], &self.colliders[id].options.shape);
            (shape.is_half_space(), !self.bodies[collider.body].is_movable, shape.as_convex().is_none(), collider.reach)
        };
        if rank(ids[0]) < rank(ids[1]) {
            ids.reverse();
        }
        let [a, b] = ids.map(|id| &self.colliders[id]);
        let pair = Pair {
            bodies: [a.body, b.body],
            is_sensor: a.options.sensor || b.options.sensor,
            is_touching: false,
            is_rejected: false,
            active: 0,
            planned: 0,
            tolerance: (TOUCH_DISTANCE * self.settings.length_unit).min(TOUCH_SHARE * a.reach.min(b.reach)),
            coefficients: a.options.material.coefficients,
            surface_velocity: D::Vector::default(),
            thickness: 0.0,
            manifolds: SmallVec::new(),
            colliders: ids,
            places: [a.pairs.len() as u32, b.pairs.len() as u32],
            is_passing_through: false,
            is_parting: true,
            is_buried: false,
            knows_surfaces: false,
            hint: Default::default(),
        };
        let id = self.pairs.insert_noted(pair, Watch::new(a, b));
        self.pairs.set_awake(id, true);
        self.forget_clearance(self.pairs[id].bodies);
        self.colliders[ids[0]].pairs.push((id, ids[1]));
        self.colliders[ids[1]].pairs.push((id, ids[0]));
    }

    /// Ends the contact, if there was one, and wakes what it held up.
    pub(crate) fn remove_pair(&mut self, id: PairId) {
        self.report_touch(id, false);
        let Some(pair) = self.pairs.remove(id) else { return };
        for (collider, place) in pair.colliders.into_iter().zip(pair.places) {
            let list = &mut self.colliders[collider].pairs;
            list.swap_remove(place as usize);
            if let Some(&(moved, _)) = list.get(place as usize) {
                let moved = &mut self.pairs[moved];
                moved.places[usize::from(moved.colliders[1] == collider)] = place;
            }
        }
        self.plan.is_stale |= pair.planned > 0;
        if !pair.manifolds.is_empty() {
            pair.bodies.into_iter().for_each(|body| self.wake_movable(body));
        }
    }
}
