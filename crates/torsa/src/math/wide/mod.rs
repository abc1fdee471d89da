//! Arithmetic on several constraints at once, one in each SIMD lane.
//!
//! Kernels are generic over [`Lanes`] and must be inlined whole into [`Number::vectorize`], which is what turns the
//! instruction set on. So everything here is `#[inline(always)]`, and kernels use loops in place of closures.

#![allow(unsafe_code, reason = "two traits carry a promise that the solver relies on")]

/// Runs a block as a SIMD kernel. The first argument is any [`Number`] of the kernel's width.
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

/// Runs a kernel on `$count` items, a register's worth at a time, and then on the remainder one by one. The kernel is
/// given a zero of the width that it is to use, and the index of its first item.
macro_rules! in_batches {
    ($zero:expr, $count:expr, |$own_zero:ident, $first:ident| $kernel:expr) => {{
        let (count, lanes) = ($count, $crate::math::wide::lane_count($zero));
        $crate::math::wide::in_lanes!($zero, {
            for batch in 0..count / $crate::math::wide::lane_count($zero) {
                let ($own_zero, $first) = ($zero, batch * $crate::math::wide::lane_count($zero));
                $kernel;
            }
        });
        for $first in count - count % lanes..count {
            let $own_zero = 0f32;
            $kernel;
        }
    }};
}
pub(crate) use in_batches;

#[inline(always)]
pub const fn lane_count<L: Number>(_: L) -> usize {
    L::COUNT
}

/// The lanes whose bits are set, in order.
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
pub use number::{Number, Real, Row};
#[cfg(feature = "2d")]
pub use space::Wide2;
#[cfg(feature = "3d")]
pub use space::Wide3;
pub use space::{Angular, Inertia, Turn, Vector, WideSpace};
