//! A small symmetric matrix in each lane, kept as its factors, K = L D Lᵀ.

use crate::math::Dimension;
use crate::math::wide::{Angular, Columns, Lanes, Vector};

#[derive(Clone, Copy)]
pub struct Factors<D: Dimension, L: Lanes> {
    /// The inverse of D.
    masses: Vector<D, L>,
    /// The entry of L in row j and column i is at i + j - 1.
    multipliers: Angular<D, L>,
}

impl<D: Dimension, L: Lanes> Factors<D, L> {
    #[inline(always)]
    pub fn zeroed(zero: L) -> Self {
        Self { masses: Columns::repeat(zero), multipliers: Columns::repeat(zero) }
    }

    /// Factors a matrix. An entry of D that is under its floor is raised to that or, with `DROPS`, has its direction
    /// left out.
    #[inline(always)]
    pub fn of<const DROPS: bool>(zero: L, mut columns: [Vector<D, L>; 3], floors: [L; 3]) -> Self {
        let Self { mut masses, mut multipliers } = Self::zeroed(zero);
        for i in 0..D::AXES {
            let entry = columns[i][i];
            let floor = floors[i];
            masses[i] = if DROPS { floor.select_lt(entry, entry, zero) } else { entry.max(floor) }.inverse_or_zero();
            for j in i + 1..D::AXES {
                multipliers[i + j - 1] = columns[i][j] * masses[i];
                columns[j] -= columns[i] * multipliers[i + j - 1];
            }
        }
        Self { masses, multipliers }
    }

    /// Returns K⁻¹ `speed`.
    #[inline(always)]
    pub fn solve(&self, mut speed: Vector<D, L>) -> Vector<D, L> {
        for i in 0..D::AXES {
            for j in i + 1..D::AXES {
                speed[j] = speed[j] - speed[i] * self.multipliers[i + j - 1];
            }
        }
        let mut impulse = speed.times(self.masses);
        for i in (0..D::AXES).rev() {
            for j in i + 1..D::AXES {
                impulse[i] = impulse[i] - impulse[j] * self.multipliers[i + j - 1];
            }
        }
        impulse
    }
}
