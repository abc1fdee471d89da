//! A row of a block, held in registers while it is worked on.
//!
//! Matrices that share lanes take a register for each entry. A single matrix takes a whole row in one register, where
//! the processor has one so wide. Each entry gets the same operations either way, so the results match bit for bit.

use super::{BlockVector, Line};
use crate::base::SimdWidth;
use crate::math::wide::{Entry, Number};
use crate::math::{Dimension, Few, Spatial};

/// A row of a block in registers. In a method that makes a new strip, `self` only proves that the instruction set is
/// available.
pub trait Strip<D: Dimension, N: Entry>: Copy + Send + Sync {
    fn of_vector(self, vector: &BlockVector<D, N>) -> Self;
    fn load(self, line: &Line<D, N>) -> Self;
    /// Stores the entries from `first` on. The earlier ones may be overwritten too.
    fn store(self, line: &mut Line<D, N>, first: usize);
    fn at(self, column: usize) -> N;
    fn times(self, factor: N) -> Self;
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    /// Runs `kernel` with this instruction set turned on.
    fn vectorize<R>(self, kernel: impl FnOnce() -> R) -> R;
}

/// A strip with a separate number for each entry. The compiler drops the work on entries that are never stored.
#[derive(Clone, Copy)]
pub struct Entries<D: Dimension, N: Number>(BlockVector<D, N>);

impl<D: Dimension, N: Number> Entries<D, N> {
    #[inline(always)]
    pub fn new(zero: N) -> Self {
        Self(Few::all(zero))
    }
}

/// Sets each entry of a copy of `$strip`.
macro_rules! each_entry {
    ($strip:ident, $column:ident => $value:expr) => {{
        let mut new = $strip;
        for $column in 0..Spatial::<D>::LEN {
            new.0[$column] = $value;
        }
        new
    }};
}

impl<D: Dimension, N: Entry> Strip<D, N> for Entries<D, N> {
    #[inline(always)]
    fn of_vector(self, vector: &BlockVector<D, N>) -> Self {
        Self(*vector)
    }

    #[inline(always)]
    fn load(self, line: &Line<D, N>) -> Self {
        each_entry!(self, column => line[column])
    }

    #[inline(always)]
    fn store(self, line: &mut Line<D, N>, first: usize) {
        // Scalars are stored in pairs, which fill a register.
        for column in if N::COUNT == 1 { first & !1 } else { first }..Spatial::<D>::LEN {
            line[column] = self.0[column];
        }
    }

    #[inline(always)]
    fn at(self, column: usize) -> N {
        self.0[column]
    }

    #[inline(always)]
    fn times(self, factor: N) -> Self {
        each_entry!(self, column => self.0[column] * factor)
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        each_entry!(self, column => self.0[column] + other.0[column])
    }

    #[inline(always)]
    fn minus(self, other: Self) -> Self {
        each_entry!(self, column => self.0[column] - other.0[column])
    }

    #[inline(always)]
    fn vectorize<R>(self, kernel: impl FnOnce() -> R) -> R {
        self.0[0].vectorize(kernel)
    }
}

/// Work on a single matrix, written once for any kind of strip.
pub trait StripJob<D: Dimension> {
    fn run(self, strip: impl Strip<D, f64>);
}

/// Runs `job` with the widest strips that the processor has and `width` allows.
#[inline(always)]
pub fn dispatch<D: Dimension>(width: SimdWidth, job: impl StripJob<D>) {
    if width < SimdWidth::Eight {
        return job.run(Entries::new(0.0));
    }
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    {
        use fearless_simd::{Level, SimdBase, f64x4, f64x8};
        let level = Level::new();
        if const { D::AXES == 2 } {
            if let Some(simd) = level.as_avx2() {
                return job.run(x86::Register(<f64x4<_> as SimdBase<_>>::splat(simd, 0.0)));
            }
        } else if let Some(simd) = level.as_avx512().filter(|_| width >= SimdWidth::Sixteen) {
            return job.run(x86::Register(<f64x8<_> as SimdBase<_>>::splat(simd, 0.0)));
        } else if let Some(simd) = level.as_avx2() {
            return job.run(x86::Register(<f64x8<_> as SimdBase<_>>::splat(simd, 0.0)));
        }
    }
    job.run(Entries::new(0.0));
}

#[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
mod x86 {
    use fearless_simd::prelude::*;
    use fearless_simd::{f64x2, f64x4, f64x8};

    use super::{BlockVector, Dimension, Line, Strip};

    /// A strip in one vector, whose spare lanes are zero.
    #[derive(Clone, Copy)]
    pub struct Register<V>(pub V);

    #[inline(always)]
    fn three_in_four<S: Simd>(simd: S, entries: &[f64]) -> f64x4<S> {
        f64x2::from_slice(simd, &entries[..2]).combine(f64x2::load_array(simd, [entries[2], 0.0]))
    }

    #[inline(always)]
    fn six_in_eight<S: Simd>(simd: S, entries: &[f64]) -> f64x8<S> {
        let rest = f64x2::from_slice(simd, &entries[4..]).combine(f64x2::splat(simd, 0.0));
        f64x4::from_slice(simd, &entries[..4]).combine(rest)
    }

    macro_rules! strip {
        ($vector:ident, $pad:ident) => {
            impl<D: Dimension, S: Simd> Strip<D, f64> for Register<$vector<S>> {
                #[inline(always)]
                fn of_vector(self, vector: &BlockVector<D>) -> Self {
                    Self($pad(self.0.simd, vector.as_ref()))
                }

                #[inline(always)]
                fn load(self, line: &Line<D, f64>) -> Self {
                    Self($vector::from_slice(self.0.simd, line.as_ref()))
                }

                #[inline(always)]
                fn store(self, line: &mut Line<D, f64>, _: usize) {
                    self.0.store_slice(line.as_mut());
                }

                #[inline(always)]
                fn at(self, column: usize) -> f64 {
                    self.0[column]
                }

                #[inline(always)]
                fn times(self, factor: f64) -> Self {
                    Self(self.0 * factor)
                }

                #[inline(always)]
                fn plus(self, other: Self) -> Self {
                    Self(self.0 + other.0)
                }

                #[inline(always)]
                fn minus(self, other: Self) -> Self {
                    Self(self.0 - other.0)
                }

                #[inline(always)]
                fn vectorize<R>(self, kernel: impl FnOnce() -> R) -> R {
                    self.0.simd.vectorize(kernel)
                }
            }
        };
    }

    strip!(f64x4, three_in_four);
    strip!(f64x8, six_in_eight);
}
