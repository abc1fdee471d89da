//! How much there is for a step to do.

use super::World;
use crate::base::BodyId;
use crate::math::Dimension;

/// Awake bodies that touch or are joined, and so are solved together.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Island<'a> {
    /// Any that have been removed since the step are still listed.
    pub bodies: &'a [BodyId],
    /// How many contacts it has, with those that are about to touch.
    pub contacts: usize,
    /// How many joints it has.
    pub joints: usize,
    /// Into how many parts its step is divided.
    pub substeps: u32,
}

impl<D: Dimension> World<D> {
    /// The islands that the last step solved. A body that touches nothing is in none.
    pub fn islands(&self) -> impl Iterator<Item = Island<'_>> {
        let layout = self.graph.layout();
        layout.islands.iter().map(|island| Island {
            bodies: &layout.bodies[island.bodies.clone()],
            contacts: island.contacts,
            joints: island.joints,
            substeps: island.substeps,
        })
    }

    /// How many pairs of colliders are near enough to be watched, asleep or not.
    pub fn pair_count(&self) -> usize {
        self.contacts.pairs().len()
    }
}
