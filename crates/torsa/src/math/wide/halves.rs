//! Two registers of `f64`, which together have the lanes of one register of `f32`.

use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub, SubAssign};

use super::Number;

#[derive(Clone, Copy)]
pub struct Halves<N>(pub N, pub N);

macro_rules! operators {
    ($($trait:ident $method:ident),*) => {$(
        impl<N: Number> $trait for Halves<N> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0), self.1.$method(other.1))
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div);

impl<N: Number> Neg for Halves<N> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self(-self.0, -self.1)
    }
}

impl<N: Number> AddAssign for Halves<N> {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl<N: Number> SubAssign for Halves<N> {
    #[inline(always)]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

impl<N: Number> Number for Halves<N> {
    type Element = N::Element;
    const COUNT: usize = 2 * N::COUNT;

    #[inline(always)]
    fn splat(self, value: N::Element) -> Self {
        Self(self.0.splat(value), self.1.splat(value))
    }

    #[inline(always)]
    fn lane(&self, lane: usize) -> N::Element {
        if lane < N::COUNT { &self.0 } else { &self.1 }.lane(lane % N::COUNT)
    }

    #[inline(always)]
    fn set_lane(&mut self, lane: usize, value: N::Element) {
        if lane < N::COUNT { &mut self.0 } else { &mut self.1 }.set_lane(lane % N::COUNT, value);
    }

    #[inline(always)]
    fn select_lt(self, other: Self, then: Self, otherwise: Self) -> Self {
        Self(self.0.select_lt(other.0, then.0, otherwise.0), self.1.select_lt(other.1, then.1, otherwise.1))
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        Self(self.0.min(other.0), self.1.min(other.1))
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        Self(self.0.max(other.0), self.1.max(other.1))
    }

    #[inline(always)]
    fn any_below(self, other: Self) -> bool {
        self.0.any_below(other.0) | self.1.any_below(other.1)
    }

    #[inline(always)]
    fn vectorize<R>(self, kernel: impl FnOnce() -> R) -> R {
        self.0.vectorize(kernel)
    }
}
