//! How the entries of a matrix's blocks are stored.

use std::ops::{Index, IndexMut};

use super::Number;
use super::halves::Halves;
use crate::math::{Dimension, Few};

/// An entry of one matrix, or of several that share lanes.
pub trait Entry: Number<Element = f64> {
    /// A row of a block.
    type Line<D: Dimension>: Few<Self>;
}

impl Entry for f64 {
    type Line<D: Dimension> = D::PaddedFreedoms;
}

impl<N: Number<Element = f64>> Entry for Halves<N> {
    type Line<D: Dimension> = D::Freedoms<Self>;
}

macro_rules! padded {
    ($name:ident, $count:literal, $bytes:literal) => {
        /// A row of a block, padded and aligned to fill a register.
        #[derive(Clone, Copy)]
        #[repr(align($bytes))]
        pub struct $name([f64; $count]);

        impl Few<f64> for $name {
            #[inline(always)]
            fn all(value: f64) -> Self {
                Self([value; $count])
            }
        }

        impl AsRef<[f64]> for $name {
            #[inline(always)]
            fn as_ref(&self) -> &[f64] {
                &self.0
            }
        }

        impl AsMut<[f64]> for $name {
            #[inline(always)]
            fn as_mut(&mut self) -> &mut [f64] {
                &mut self.0
            }
        }

        impl Index<usize> for $name {
            type Output = f64;

            #[inline(always)]
            fn index(&self, index: usize) -> &f64 {
                &self.0[index]
            }
        }

        impl IndexMut<usize> for $name {
            #[inline(always)]
            fn index_mut(&mut self, index: usize) -> &mut f64 {
                &mut self.0[index]
            }
        }
    };
}

#[cfg(feature = "2d")]
padded!(FourDoubles, 4, 32);
#[cfg(feature = "3d")]
padded!(EightDoubles, 8, 64);
