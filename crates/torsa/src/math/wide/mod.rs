//! Arithmetic on several constraints at once, one in each SIMD lane.
//!
//! Kernels are generic over [`Lanes`] and must be inlined whole into [`Lanes::vectorize`], which is what turns the
//! instruction set on. So everything here is `#[inline(always)]`, and kernels use loops in place of closures.

#![allow(unsafe_code, reason = "two traits carry a promise that the solver relies on")]

mod lanes;
mod single;
mod space;

pub use lanes::{Lanes, Table, WideJob, dispatch};
pub use single::Single;
#[cfg(feature = "2d")]
pub use space::Wide2;
#[cfg(feature = "3d")]
pub use space::Wide3;
pub use space::{Angular, Columns, Inertia, Motion, Turn, Vector, WideSpace};
