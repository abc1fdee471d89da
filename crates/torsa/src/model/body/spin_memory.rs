//! What a tumbling body in free flight carries from one step to the next.

use crate::math::{Dimension, Few, Linear};

/// An angular velocity, and the angular momentum that it came from.
/// Converting back in each step would accumulate rounding error.
#[derive(Clone, Copy)]
pub struct SpinMemory<D: Dimension>(D::InSpace<[D::Angular; 2]>);

impl<D: Dimension> Default for SpinMemory<D> {
    fn default() -> Self {
        Self::new(D::Angular::ZERO, D::Angular::ZERO)
    }
}

impl<D: Dimension> SpinMemory<D> {
    #[inline(always)]
    pub fn new(spin: D::Angular, momentum: D::Angular) -> Self {
        Self(Few::all([spin, momentum]))
    }

    /// The saved angular momentum, if `spin` is the angular velocity that was saved with it.
    #[inline(always)]
    pub fn momentum_at(&self, spin: D::Angular) -> Option<D::Angular> {
        self.0.as_ref().iter().find(|known| known[0] == spin).map(|known| known[1])
    }
}
