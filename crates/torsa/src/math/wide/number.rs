//! Arithmetic that is written once for a scalar and for a SIMD register, and gives the same bits in both.
//!
//! A mask is a number that is positive in the lanes where something holds, and zero in the others.

use std::f32::consts::PI;
use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub, SubAssign};

use super::Entry;

/// One number in each lane. Only operations that round alike on every platform are offered.
pub trait Number:
    Copy
    + Send
    + Sync
    + 'static
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + AddAssign
    + SubAssign
{
    type Element: Copy + From<f32>;
    const COUNT: usize;

    /// Puts `value` in every lane. `self` only proves that the instruction set is available.
    fn splat(self, value: Self::Element) -> Self;
    fn lane(&self, lane: usize) -> Self::Element;
    fn set_lane(&mut self, lane: usize, value: Self::Element);
    /// Selects `then` where `self < other`, and `otherwise` elsewhere.
    fn select_lt(self, other: Self, then: Self, otherwise: Self) -> Self;
    /// Whether `self < other` in any lane.
    fn any_below(self, other: Self) -> bool;
    /// Runs `kernel` with this instruction set turned on.
    fn vectorize<R>(self, kernel: impl FnOnce() -> R) -> R;

    #[inline(always)]
    fn zero(self) -> Self {
        self.splat(0.0.into())
    }

    /// The minimum. Unlike `f32::min`, it returns `other` if either is NaN or the two are equal, on every platform.
    #[inline(always)]
    fn min(self, other: Self) -> Self {
        self.select_lt(other, self, other)
    }

    /// The maximum, which treats NaN and equal numbers as [`Self::min`] does.
    #[inline(always)]
    fn max(self, other: Self) -> Self {
        other.select_lt(self, self, other)
    }

    /// Clamps the number to ±`limit`.
    #[inline(always)]
    fn within(self, limit: Self) -> Self {
        self.max(-limit).min(limit)
    }

    #[inline(always)]
    fn magnitude(self) -> Self {
        self.max(-self)
    }

    /// The mask that is 1 where `self < other`.
    #[inline(always)]
    fn is_below(self, other: Self) -> Self {
        self.select_lt(other, self.splat(1.0.into()), self.zero())
    }

    /// Selects `then` where this mask holds, and `otherwise` elsewhere.
    #[inline(always)]
    fn select(self, then: Self, otherwise: Self) -> Self {
        self.zero().select_lt(self, then, otherwise)
    }

    /// Whether this mask holds in any lane.
    #[inline(always)]
    fn any(self) -> bool {
        self.zero().any_below(self)
    }
}

/// Up to eight numbers of one record, or a register for each of them. Unused entries cost nothing.
pub type Row<T = f32> = [T; 8];

/// An `f32` in each lane.
pub trait Real:
    Number<Element = f32> + Add<f32, Output = Self> + Sub<f32, Output = Self> + Mul<f32, Output = Self>
{
    /// The `f64` type with the same number of lanes.
    type Double: Entry;

    fn square_root(self) -> Self;
    fn widened(self) -> Self::Double;
    fn narrowed(double: Self::Double) -> Self;
    /// A bit for each lane in which this mask holds.
    fn bits(self) -> u32;
    /// Transposes one row for each lane into registers. Groups of four that are contiguous in memory are the quickest.
    fn read_rows(self, row_of: impl Fn(usize) -> Row) -> Row<Self>;
    /// Transposes registers into one row for each lane, which reverses [`Self::read_rows`].
    fn write_rows(columns: Row<Self>, write: impl FnMut(usize, Row));

    #[inline(always)]
    fn inverse_or_zero(self) -> Self {
        self.splat(f32::MIN_POSITIVE).select_lt(self, self.splat(1.0) / self, self.splat(0.0))
    }

    /// Rounds a number below 2²² to the nearest integer. Adding 1.5 × 2²³ leaves no bits for a fraction.
    #[inline(always)]
    fn nearest_whole(self) -> Self {
        self + 12_582_912.0 - 12_582_912.0
    }

    /// The atan2 of the point (`x`, `self`), by a polynomial on one octant (Abramowitz and Stegun, 4.4.49).
    #[inline(always)]
    fn angle_with(self, x: Self) -> Self {
        let zero = self.splat(0.0);
        let y = self;
        let (run, rise) = (x.max(-x), y.max(-y));
        let tan = run.min(rise) * run.max(rise).inverse_or_zero();
        // The terms are evaluated in pairs, so that few products wait for another.
        let square = tan * tan;
        let fourth = square * square;
        let low = (square * 0.199_935_51 - 0.333_331_45) + fourth * (square * 0.106_562_64 - 0.142_089);
        let high = (square * 0.042_909_615 - 0.075_289_64) + fourth * (square * 0.002_866_225_7 - 0.016_165_737);
        let octant = tan + tan * square * (low + fourth * fourth * high);
        let acute = run.select_lt(rise, self.splat(0.5 * PI) - octant, octant);
        let acute = y.select_lt(zero, -acute, acute);
        x.select_lt(zero, y.select_lt(zero, self.splat(-PI), self.splat(PI)) - acute, acute)
    }
}

macro_rules! one_lane {
    ($element:ty) => {
        impl Number for $element {
            type Element = Self;
            const COUNT: usize = 1;

            #[inline(always)]
            fn splat(self, value: Self) -> Self {
                value
            }

            #[inline(always)]
            fn lane(&self, _: usize) -> Self {
                *self
            }

            #[inline(always)]
            fn set_lane(&mut self, _: usize, value: Self) {
                *self = value;
            }

            #[inline(always)]
            fn select_lt(self, other: Self, then: Self, otherwise: Self) -> Self {
                if self < other { then } else { otherwise }
            }

            #[inline(always)]
            fn any_below(self, other: Self) -> bool {
                self < other
            }

            #[inline(always)]
            fn vectorize<R>(self, kernel: impl FnOnce() -> R) -> R {
                kernel()
            }
        }
    };
}

one_lane!(f32);
one_lane!(f64);

impl Real for f32 {
    type Double = f64;

    #[inline(always)]
    fn square_root(self) -> Self {
        self.sqrt()
    }

    #[inline(always)]
    fn widened(self) -> f64 {
        self.into()
    }

    #[inline(always)]
    fn narrowed(double: f64) -> Self {
        double as f32
    }

    #[inline(always)]
    fn bits(self) -> u32 {
        (self > 0.0).into()
    }

    #[inline(always)]
    fn read_rows(self, row_of: impl Fn(usize) -> Row) -> Row {
        row_of(0)
    }

    #[inline(always)]
    fn write_rows(columns: Row, mut write: impl FnMut(usize, Row)) {
        write(0, columns);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn angle_is_exact_to_rounding_all_round() {
        for angle in (-3141..=3141).map(|step| f64::from(step) * 1e-3) {
            let [y, x] = [angle.sin(), angle.cos()].map(|part| 3.0 * part as f32);
            let error = f64::from(y.angle_with(x)) - angle;
            assert!(error.abs() <= 3e-7 * angle.abs(), "{angle} is off by {error}");
        }
    }
}
