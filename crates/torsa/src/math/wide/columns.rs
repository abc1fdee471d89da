//! Small vectors, one in each lane.

use std::ops::{Add, AddAssign, Index, IndexMut, Mul, Neg, Sub, SubAssign};

use super::Real;
use crate::math::{Dimension, Linear, Rotation};

/// A small vector in each lane, held as one register for each component.
pub trait Columns<L: Real>:
    Copy
    + Send
    + Sync
    + 'static
    + Add<Output = Self>
    + Sub<Output = Self>
    + Neg<Output = Self>
    + Mul<L, Output = Self>
    + AddAssign
    + SubAssign
    + IndexMut<usize, Output = L>
{
    const LEN: usize;

    fn repeat(value: L) -> Self;

    /// Takes the components from the start of `columns`.
    #[inline(always)]
    fn from_slice(columns: &[L]) -> Self {
        let mut all = Self::repeat(columns[0]);
        for i in 1..Self::LEN {
            all[i] = columns[i];
        }
        all
    }

    /// The unit vector along an axis.
    #[inline(always)]
    fn unit(zero: L, axis: usize) -> Self {
        let mut all = Self::repeat(zero);
        for i in 0..Self::LEN {
            all[i] = zero.splat(if i == axis { 1.0 } else { 0.0 });
        }
        all
    }

    #[inline(always)]
    fn dot(self, other: Self) -> L {
        let mut sum = self[0] * other[0];
        for i in 1..Self::LEN {
            sum += self[i] * other[i];
        }
        sum
    }

    #[inline(always)]
    fn length_squared(self) -> L {
        self.dot(self)
    }

    #[inline(always)]
    fn length(self) -> L {
        self.dot(self).square_root()
    }

    /// The unit vector in the same direction, or zero for a zero vector.
    #[inline(always)]
    fn normalized(self) -> Self {
        self * self.length().inverse_or_zero()
    }

    /// Renormalises a product of unit rotations, by one step of Newton's method for 1 / √x.
    #[inline(always)]
    fn renormalized_fast(self) -> Self {
        self - self * (self.dot(self) * 0.5 - 0.5)
    }

    /// Selects this vector where `mask` holds, and `otherwise` elsewhere.
    #[inline(always)]
    fn only_if(mut self, mask: L, otherwise: Self) -> Self {
        for i in 0..Self::LEN {
            self[i] = mask.select(self[i], otherwise[i]);
        }
        self
    }

    /// Puts `value` in every lane.
    #[inline(always)]
    fn splat<V: Linear>(zero: L, value: V) -> Self {
        let mut all = Self::repeat(zero);
        for i in 0..V::LEN {
            all[i] = zero.splat(value.at(i));
        }
        all
    }

    /// Puts the components of a rotation in every lane.
    #[inline(always)]
    fn splat_turn(zero: L, [a, b, c, d]: [f32; 4]) -> Self {
        Self::from_slice(&[zero.splat(a), zero.splat(b), zero.splat(c), zero.splat(d)])
    }

    /// The product, component by component.
    #[inline(always)]
    fn times(mut self, other: Self) -> Self {
        for i in 0..Self::LEN {
            self[i] = self[i] * other[i];
        }
        self
    }

    /// The vector, with its length clamped to `limit`.
    #[inline(always)]
    fn clamp_length_to(mut self, limit: L) -> Self {
        if Self::LEN == 1 {
            self[0] = self[0].within(limit);
            return self;
        }
        let (square, most) = (self.dot(self), limit * limit);
        if !most.any_below(square) {
            return self;
        }
        self * most.select_lt(square, limit / square.square_root(), limit.splat(1.0))
    }

    #[inline(always)]
    fn set_lane<V: Linear>(&mut self, lane: usize, value: V) {
        for i in 0..V::LEN {
            self[i].set_lane(lane, value.at(i));
        }
    }

    /// Sets one lane from the components of a rotation.
    #[inline(always)]
    fn set_turn(&mut self, lane: usize, parts: [f32; 4]) {
        for (i, part) in parts.into_iter().enumerate().take(Self::LEN) {
            self[i].set_lane(lane, part);
        }
    }

    #[inline(always)]
    fn lane<V: Linear>(&self, lane: usize) -> V {
        V::from_fn(|i| self[i].lane(lane))
    }

    /// Reads one lane as the components of a rotation.
    #[inline(always)]
    fn turn<D: Dimension>(&self, lane: usize) -> D::Rotation {
        D::Rotation::from_parts(std::array::from_fn(|i| if i < Self::LEN { self[i].lane(lane) + 0.0 } else { 0.0 }))
    }
}

#[derive(Clone, Copy)]
pub struct Wide<L, const N: usize>(pub(super) [L; N]);

impl<L: Real, const N: usize> Columns<L> for Wide<L, N> {
    const LEN: usize = N;

    #[inline(always)]
    fn repeat(value: L) -> Self {
        Self([value; N])
    }
}

impl<L, const N: usize> Index<usize> for Wide<L, N> {
    type Output = L;

    #[inline(always)]
    fn index(&self, index: usize) -> &L {
        &self.0[index]
    }
}

impl<L, const N: usize> IndexMut<usize> for Wide<L, N> {
    #[inline(always)]
    fn index_mut(&mut self, index: usize) -> &mut L {
        &mut self.0[index]
    }
}

macro_rules! by_component {
    ($op:ident::$method:ident, $assign:ident::$assign_method:ident) => {
        impl<L: Real, const N: usize> $assign for Wide<L, N> {
            #[inline(always)]
            fn $assign_method(&mut self, other: Self) {
                for i in 0..N {
                    self[i].$assign_method(other[i]);
                }
            }
        }

        impl<L: Real, const N: usize> $op for Wide<L, N> {
            type Output = Self;

            #[inline(always)]
            fn $method(mut self, other: Self) -> Self {
                self.$assign_method(other);
                self
            }
        }
    };
}

by_component!(Add::add, AddAssign::add_assign);
by_component!(Sub::sub, SubAssign::sub_assign);

impl<L: Real, const N: usize> Neg for Wide<L, N> {
    type Output = Self;

    #[inline(always)]
    fn neg(mut self) -> Self {
        for i in 0..N {
            self[i] = -self[i];
        }
        self
    }
}

impl<L: Real, const N: usize> Mul<L> for Wide<L, N> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: L) -> Self {
        self.times(Self::repeat(factor))
    }
}
