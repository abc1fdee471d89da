use std::fmt::Debug;
use std::ops::{Add, AddAssign, Mul, Neg, Sub, SubAssign};

use glam::{Vec2, Vec3};

use super::sealed;

/// A vector of one, two or three numbers. The product of two vectors is taken component by component.
///
/// Code that is generic over the [`Dimension`](super::Dimension) uses its `Vector` and `Angular` through this trait.
/// Only `f32`, `Vec2` and `Vec3` can implement it.
pub trait Linear:
    sealed::Sealed
    + Copy
    + super::Storable
    + Debug
    + Default
    + PartialEq
    + Send
    + Sync
    + 'static
    + Add<Output = Self>
    + Sub<Output = Self>
    + Neg<Output = Self>
    + Mul<Output = Self>
    + Mul<f32, Output = Self>
    + AddAssign
    + SubAssign
{
    /// The number of components.
    const LEN: usize;
    /// The zero vector.
    const ZERO: Self;

    /// Builds a vector from a function that gives the component at each index.
    fn from_fn(component: impl FnMut(usize) -> f32) -> Self;
    /// The component at an index below [`LEN`](Self::LEN).
    fn at(self, index: usize) -> f32;
    /// The dot product.
    fn dot(self, other: Self) -> f32;

    /// The vector with every component equal to `value`.
    #[inline(always)]
    fn splat(value: f32) -> Self {
        Self::from_fn(|_| value)
    }

    /// The unit vector along an axis.
    #[inline(always)]
    fn axis(index: usize) -> Self {
        Self::from_fn(|i| if i == index { 1.0 } else { 0.0 })
    }

    /// Applies `f` to each component.
    #[inline(always)]
    fn map_each(self, f: impl Fn(f32) -> f32) -> Self {
        Self::from_fn(|i| f(self.at(i)))
    }

    /// The components, in order.
    #[inline(always)]
    fn components(self) -> impl Iterator<Item = f32> {
        (0..Self::LEN).map(move |i| self.at(i))
    }

    /// The square of the length.
    #[inline(always)]
    fn length_squared(self) -> f32 {
        self.dot(self)
    }

    /// The length.
    #[inline(always)]
    fn length(self) -> f32 {
        if Self::LEN == 1 { self.at(0).abs() } else { self.length_squared().sqrt() }
    }

    /// The unit vector in the same direction, or `None` if the length is nearly zero or not finite.
    #[inline(always)]
    fn direction(self) -> Option<Self> {
        let length = self.length();
        (length > 1e-18 && length.is_finite()).then(|| self.map_each(|x| x / length))
    }

    /// The vector less its component along `unit`.
    #[inline(always)]
    fn reject_from_unit(self, unit: Self) -> Self {
        self - unit * self.dot(unit)
    }

    /// The vector, shortened if necessary to a length of `limit`.
    #[inline(always)]
    fn clamp_length_to(self, limit: f32) -> Self {
        if self.length_squared() > limit * limit { self * (limit / self.length()) } else { self }
    }

    /// The lesser of each pair of components.
    #[inline(always)]
    fn lesser(self, other: Self) -> Self {
        Self::from_fn(|i| if self.at(i) < other.at(i) { self.at(i) } else { other.at(i) })
    }

    /// The greater of each pair of components.
    #[inline(always)]
    fn greater(self, other: Self) -> Self {
        Self::from_fn(|i| if self.at(i) > other.at(i) { self.at(i) } else { other.at(i) })
    }

    /// The smallest component.
    #[inline(always)]
    fn least(self) -> f32 {
        self.components().fold(f32::INFINITY, |least, x| if x < least { x } else { least })
    }

    /// The largest component.
    #[inline(always)]
    fn greatest(self) -> f32 {
        -(-self).least()
    }

    /// The index of the largest component.
    #[inline(always)]
    fn greatest_axis(self) -> usize {
        (1..Self::LEN).fold(0, |best, i| if self.at(i) > self.at(best) { i } else { best })
    }

    /// Whether no component is infinite or NaN.
    #[inline(always)]
    fn all_finite(self) -> bool {
        self.components().all(f32::is_finite)
    }
}

impl Linear for f32 {
    const LEN: usize = 1;
    const ZERO: Self = 0.0;

    #[inline(always)]
    fn from_fn(mut component: impl FnMut(usize) -> f32) -> Self {
        component(0)
    }

    #[inline(always)]
    fn at(self, _: usize) -> f32 {
        self
    }

    #[inline(always)]
    fn dot(self, other: Self) -> f32 {
        self * other
    }
}

macro_rules! impl_linear {
    ($vector:ident, $len:literal, $($index:literal),+) => {
        impl Linear for $vector {
            const LEN: usize = $len;
            const ZERO: Self = $vector::ZERO;

            #[inline(always)]
            fn from_fn(mut component: impl FnMut(usize) -> f32) -> Self {
                $vector::new($(component($index)),+)
            }

            #[inline(always)]
            fn at(self, index: usize) -> f32 {
                self.to_array()[index]
            }

            #[inline(always)]
            fn dot(self, other: Self) -> f32 {
                $vector::dot(self, other)
            }
        }
    };
}

impl_linear!(Vec2, 2, 0, 1);
impl_linear!(Vec3, 3, 0, 1, 2);
