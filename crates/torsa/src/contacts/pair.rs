//! Two colliders whose fat boxes overlap.

use super::manifold::Manifold;
use super::manifold_list::{ManifoldList, Surfaces};
use super::recycling::Recycling;
use crate::base::tuning::{TOUCH_DISTANCE, TOUCH_SHARE};
use crate::base::{Arena, BodyId, ColliderId, PairId, Short};
use crate::math::Dimension;
use crate::model::{Body, Coefficients, Collider, Colliders, Model};

pub type Pairs<D> = Arena<PairId, Pair<D>, Vec<Recycling<D>>>;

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
    pub active: u16,
    pub in_graph: u16,
    /// Surfaces this near are touching.
    pub tolerance: f32,
    /// Half the width of the smaller collider.
    pub thickness: f32,
    pub colliders: [Short<ColliderId>; 2],
    /// Where it is likely to stand in the longer of its colliders' lists. A list that does not have it there is searched.
    pub(super) place: u32,
    pub coefficients: Coefficients,
    pub manifolds: ManifoldList<D>,
}

impl<D: Dimension> Pair<D> {
    /// `ids` are in the order A, B.
    #[inline(always)]
    pub(super) fn new(ids: [ColliderId; 2], [a, b]: [&Collider<D>; 2], length_unit: f32) -> Self {
        Self {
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
            manifolds: ManifoldList::Empty,
            colliders: ids.map(Short::from),
            place: a.pairs.len().max(b.pairs.len()) as u32,
            overlap: Overlap::Edited,
            knows_surfaces: false,
        }
    }

    /// Those of its colliders.
    #[inline(always)]
    pub fn bodies(&self, colliders: &Colliders<D>) -> [BodyId; 2] {
        self.colliders.map(|collider| colliders[collider].body)
    }

    /// Makes all its manifolds the solver's to hold.
    #[inline(always)]
    pub(super) fn activate_manifolds(&mut self) {
        self.active = self.manifolds.len().try_into().unwrap_or(u16::MAX);
    }

    #[inline(always)]
    fn surfaces(&self) -> Option<&Surfaces<D>> {
        self.manifolds.extras()?.surfaces.as_deref()
    }

    #[inline(always)]
    pub(super) fn surfaces_mut(&mut self) -> Option<&mut Surfaces<D>> {
        self.manifolds.extras_mut()?.surfaces.as_deref_mut()
    }

    /// Those that are the solver's to hold.
    #[inline(always)]
    pub fn active_manifolds(&self) -> &[Manifold<D>] {
        &self.manifolds[..self.active as usize]
    }

    #[inline(always)]
    pub fn coefficients_of(&self, manifold: &Manifold<D>) -> &Coefficients {
        let Some(surfaces) = self.surfaces() else { return &self.coefficients };
        let own = surfaces.part_coefficients.iter().find(|entry| entry.0 == manifold.parts);
        own.map_or(&self.coefficients, |entry| &entry.1)
    }

    /// Whether it may have a surface velocity, or coefficients for its parts.
    #[inline(always)]
    pub fn has_surfaces(&self) -> bool {
        self.surfaces().is_some()
    }

    /// See [`Surfaces::velocity`].
    #[inline(always)]
    pub fn surface_velocity(&self) -> D::Vector {
        self.surfaces().map(|surfaces| surfaces.velocity).unwrap_or_default()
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
        for manifold in self.manifolds.iter_mut() {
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
