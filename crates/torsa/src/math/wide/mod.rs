//! Arithmetic on several constraints at once, one in each SIMD lane.
//!
//! Kernels are generic over [`Lanes`] and must be inlined whole into [`Number::vectorize`], which is what turns the
//! instruction set on. So everything here is `#[inline(always)]`, and kernels use loops in place of closures.

#![allow(unsafe_code, reason = "two traits carry a promise that the solver relies on")]

/// Runs a block as a kernel. The first argument is any [`Number`] of its lanes.
macro_rules! in_lanes {
    ($number:expr, $kernel:block) => {
        $crate::math::wide::Number::vectorize(
            $number,
            #[inline(always)]
            || $kernel,
        )
    };
}
pub(crate) use in_lanes;

/// The lanes that have a bit, in order.
#[inline(always)]
pub fn lanes_of(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (bits != 0).then(|| bits.trailing_zeros() as usize % MAX_LANES)?;
        bits &= bits - 1;
        Some(lane)
    })
}

mod columns;
mod entry;
mod halves;
mod lanes;
mod motion;
mod number;
mod space;

pub use columns::Columns;
#[cfg(feature = "3d")]
pub use entry::EightDoubles;
pub use entry::Entry;
#[cfg(feature = "2d")]
pub use entry::FourDoubles;
pub use lanes::{Lanes, MAX_LANES, Table, WideJob, dispatch};
pub use motion::Motion;
pub use number::{Number, Real};
#[cfg(feature = "2d")]
pub use space::Wide2;
#[cfg(feature = "3d")]
pub use space::Wide3;
pub use space::{Angular, Inertia, Turn, Vector, WideSpace};
