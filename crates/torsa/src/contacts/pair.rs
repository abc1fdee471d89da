//! Two colliders whose broad-phase boxes overlap.

use smallvec::SmallVec;

use super::manifold::Manifold;
use super::recycling::Recycling;
use crate::base::tuning::{TOUCH_DISTANCE, TOUCH_SHARE};
use crate::base::{Arena, BodyId, ColliderId, PairId};
use crate::geometry::shape::Hint;
use crate::math::Dimension;
use crate::model::{Coefficients, Model};

pub type Pairs<D> = Arena<PairId, Pair<D>, Recycling>;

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
    pub needs_depenetration: bool,
    /// B is on its way out of A, which is a mesh or a grid.
    pub is_buried: bool,
    /// Whether its coefficients, thickness and surface velocity will stay as they are until an edit.
    pub knows_surfaces: bool,
    /// How many manifolds, from the first, are the solver's to hold, and how many its plan has.
    pub active: u32,
    pub in_graph: u32,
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
    pub(super) places: [u32; 2],
    pub hint: Hint<D>,
}

impl<D: Dimension> Pair<D> {
    pub const SOLVER_BYTES: usize = std::mem::offset_of!(Self, bodies);

    /// `ids` are in the order A, B.
    pub(super) fn new(ids: [ColliderId; 2], model: &Model<D>) -> Self {
        let [a, b] = ids.map(|id| &model.colliders[id]);
        Self {
            bodies: [a.body, b.body],
            is_sensor: a.options.sensor || b.options.sensor,
            is_touching: false,
            is_rejected: false,
            active: 0,
            in_graph: 0,
            tolerance: (TOUCH_DISTANCE * model.settings.length_unit).min(TOUCH_SHARE * a.max_extent.min(b.max_extent)),
            coefficients: a.options.material.coefficients,
            surface_velocity: D::Vector::default(),
            thickness: 0.0,
            manifolds: SmallVec::new(),
            colliders: ids,
            places: [a.pairs.len() as u32, b.pairs.len() as u32],
            is_passing_through: false,
            needs_depenetration: true,
            is_buried: false,
            knows_surfaces: false,
            hint: Default::default(),
        }
    }

    /// Whether an event is due.
    #[inline]
    pub fn is_touch_unreported(&self) -> bool {
        !self.is_sensor && self.is_touching != self.manifolds.iter().any(|manifold| manifold.is_touching)
    }
}
