//! One lane, so that scalar code can share the kernels' formulas.

use std::ops::{Add, AddAssign, Div, Index, IndexMut, Mul, Neg, Sub, SubAssign};

use super::{Lanes, Table};

#[derive(Clone, Copy)]
pub struct Single(pub f32);

macro_rules! operators {
    ($($trait:ident $method:ident),*) => {$(
        impl $trait for Single {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0))
            }
        }

        impl $trait<f32> for Single {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f32) -> Self {
                Self(self.0.$method(other))
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div);

impl Neg for Single {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl AddAssign for Single {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        self.0 += other.0;
    }
}

impl SubAssign for Single {
    #[inline(always)]
    fn sub_assign(&mut self, other: Self) {
        self.0 -= other.0;
    }
}

impl Index<usize> for Single {
    type Output = f32;

    #[inline(always)]
    fn index(&self, _: usize) -> &f32 {
        &self.0
    }
}

impl IndexMut<usize> for Single {
    #[inline(always)]
    fn index_mut(&mut self, _: usize) -> &mut f32 {
        &mut self.0
    }
}

// SAFETY: its gather and scatter keep to the given rows.
unsafe impl Lanes for Single {
    const COUNT: usize = 1;
    type Indices = [u32; 1];

    #[inline(always)]
    fn filled(self, value: f32) -> Self {
        Self(value)
    }

    #[inline(always)]
    fn square_root(self) -> Self {
        Self(self.0.sqrt())
    }

    #[inline(always)]
    fn if_below(self, other: Self, then: Self, otherwise: Self) -> Self {
        if self.0 < other.0 { then } else { otherwise }
    }

    #[inline(always)]
    fn any_below(self, other: Self) -> bool {
        self.0 < other.0
    }

    #[inline(always)]
    fn vectorize<R>(self, kernel: impl FnOnce() -> R) -> R {
        kernel()
    }

    #[inline(always)]
    fn gather(self, rows: &impl Table, &[row]: &[u32; 1], part: usize) -> [Self; 4] {
        rows.read(row, part).map(Self)
    }

    #[inline(always)]
    fn scatter(columns: [Self; 4], rows: &impl Table, &[row]: &[u32; 1], part: usize) {
        rows.write(row, part, columns.map(|column| column.0));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn angle_is_exact_to_rounding_all_round() {
        for angle in (-3141..=3141).map(|step| f64::from(step) * 1e-3) {
            let [y, x] = [angle.sin(), angle.cos()].map(|part| 3.0 * part as f32);
            let error = f64::from(Single(y).angle_with(Single(x)).0) - angle;
            assert!(error.abs() <= 3e-7 * angle.abs(), "{angle} is off by {error}");
        }
    }
}
