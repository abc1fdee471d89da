//! Two colliders whose fat boxes overlap.

use smallvec::SmallVec;

use super::manifold::{Manifold, ManifoldList};
use super::near_parts::NearParts;
use super::recycling::Recycling;
use crate::base::tuning::{TOUCH_DISTANCE, TOUCH_SHARE};
use crate::base::{Arena, BodyId, ColliderId, PairId, Short};
use crate::geometry::shape::Hint;
use crate::math::Dimension;
use crate::model::{Body, Coefficients, Collider, Model};

pub type Pairs<D> = Arena<PairId, Pair<D>, Vec<Recycling<D>>>;

/// What the surfaces of only a few pairs have.
#[derive(Clone, Debug, Default)]
pub struct Surfaces<D: Dimension> {
    /// Of B's surface relative to A's, beyond what their bodies' motion gives.
    pub velocity: D::Vector,
    /// Where a collider has materials for its parts, what the manifold of each two parts has in place of the pair's coefficients.
    pub part_coefficients: SmallVec<[([u32; 2], Coefficients); 2]>,
}

/// Whether the colliders stop each other for now.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Solidity {
    Solid,
    /// By a hook, for this step.
    Rejected,
    /// One has entered the other, which is one-way, and has yet to leave.
    PassingThrough,
}

/// Where any overlap of the colliders comes from, which decides what undoes it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Overlap {
    /// From the solver, which pushes it out.
    Solved,
    /// From an edit, or they are new to each other. The bodies are moved apart.
    Edited,
    /// B is in A, which is a mesh or a grid, and is being moved out.
    Leaving,
    /// The same with no way out.
    Trapped,
}

impl Overlap {
    #[inline(always)]
    pub fn needs_depenetration(self) -> bool {
        matches!(self, Self::Edited | Self::Leaving)
    }

    #[inline(always)]
    pub fn is_buried(self) -> bool {
        matches!(self, Self::Leaving | Self::Trapped)
    }
}

/// The first collider, A, is the immovable or the larger one. Normals point from it to the second, B.
#[derive(Clone, Debug)]
#[repr(C, align(32))] // The solver reads no further than the manifolds.
pub struct Pair<D: Dimension> {
    pub is_sensor: bool,
    /// As the last event said.
    pub is_touching: bool,
    pub solidity: Solidity,
    pub overlap: Overlap,
    /// Whether its coefficients, thickness and surface velocity will stay as they are until an edit.
    pub knows_surfaces: bool,
    /// Whether its manifolds have been reduced, so that each stands for many parts.
    pub(super) is_reduced: bool,
    /// The side, if any, whose body the contact does not move, though both bodies are movable.
    pub dominant: Option<u8>,
    /// How many manifolds, from the first, are the solver's to hold, and how many the graph has.
    pub active: u32,
    pub in_graph: u32,
    /// Surfaces this near are touching.
    pub tolerance: f32,
    /// Half the width of the smaller collider.
    pub thickness: f32,
    pub bodies: [BodyId; 2],
    pub colliders: [Short<ColliderId>; 2],
    /// Where it stands in each collider's list.
    pub(super) places: [u32; 2],
    /// For shapes that are not both convex.
    pub(super) near_parts: Option<Box<NearParts<D>>>,
    pub coefficients: Coefficients,
    pub(super) surfaces: Option<Box<Surfaces<D>>>,
    pub manifolds: ManifoldList<D>,
    /// For two convex shapes.
    pub(super) hint: Hint<D>,
}

impl<D: Dimension> Pair<D> {
    pub const SOLVER_BYTES: usize = std::mem::offset_of!(Self, hint);

    /// `ids` are in the order A, B.
    #[inline(always)]
    pub(super) fn new(ids: [ColliderId; 2], [a, b]: [&Collider<D>; 2], length_unit: f32) -> Self {
        Self {
            bodies: [a.body, b.body],
            is_sensor: a.options.sensor || b.options.sensor,
            is_touching: false,
            solidity: Solidity::Solid,
            is_reduced: false,
            dominant: None,
            active: 0,
            in_graph: 0,
            tolerance: (TOUCH_DISTANCE * length_unit).min(TOUCH_SHARE * a.max_extent.min(b.max_extent)),
            coefficients: a.options.material.coefficients,
            thickness: 0.0,
            surfaces: None,
            manifolds: ManifoldList::new(),
            colliders: ids.map(Short::from),
            places: [a.pairs.len() as u32, b.pairs.len() as u32],
            overlap: Overlap::Edited,
            knows_surfaces: false,
            hint: Default::default(),
            near_parts: None,
        }
    }

    /// Those that are the solver's to hold.
    #[inline(always)]
    pub fn active_manifolds(&self) -> &[Manifold<D>] {
        &self.manifolds[..self.active as usize]
    }

    #[inline(always)]
    pub fn coefficients_of(&self, manifold: &Manifold<D>) -> &Coefficients {
        let Some(surfaces) = &self.surfaces else { return &self.coefficients };
        let own = surfaces.part_coefficients.iter().find(|entry| entry.0 == manifold.parts);
        own.map_or(&self.coefficients, |entry| &entry.1)
    }

    /// Whether it may have a surface velocity, or coefficients for its parts.
    #[inline(always)]
    pub fn has_surfaces(&self) -> bool {
        self.surfaces.is_some()
    }

    /// See [`Surfaces::velocity`].
    #[inline(always)]
    pub fn surface_velocity(&self) -> D::Vector {
        self.surfaces.as_ref().map(|surfaces| surfaces.velocity).unwrap_or_default()
    }

    #[inline]
    pub fn collider_ids(&self, model: &Model<D>) -> [ColliderId; 2] {
        self.colliders.map(|short| model.colliders.id_of(short))
    }

    /// m/s. The fastest that any of its points will strike in a step of `dt`, by the velocities of its bodies.
    #[inline]
    pub fn approach_speed(&self, bodies: [&Body<D>; 2], dt: f32) -> f32 {
        let mut fastest = 0f32;
        for manifold in self.active_manifolds() {
            for point in manifold.points() {
                let speed = -manifold.opening(point.arm, [bodies[0].velocity, bodies[1].velocity]);
                fastest = fastest.max(if speed * dt > point.gap { speed } else { 0.0 });
            }
        }
        fastest
    }

    /// For two members of one cluster of welded bodies, which the solver never sees.
    pub fn touch_without_force(&mut self) {
        for manifold in &mut self.manifolds {
            manifold.forget_forces();
            manifold.impulse = 0.0;
            manifold.update_touch(manifold.least_gap(), self.tolerance);
        }
    }

    /// A hook's rejection lasts only until the manifolds are made anew.
    #[inline(always)]
    pub(super) fn forget_rejection(&mut self) {
        if self.solidity == Solidity::Rejected {
            self.solidity = Solidity::Solid;
        }
    }

    /// Whether an event is due.
    #[inline]
    pub fn is_touch_unreported(&self) -> bool {
        !self.is_sensor && self.is_touching != self.manifolds.iter().any(|manifold| manifold.is_touching)
    }
}
