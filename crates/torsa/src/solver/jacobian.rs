//! One row of a constraint between two bodies, A and B, in each lane.
//!
//! Along a direction n, with axes a = r_A × n and b = r_B × n, its speed is n·(v_B - v_A) + b·ω_B - a·ω_A. An impulse λ
//! along it adds n λ / m_B to v_B and I_B⁻¹ b λ to ω_B, and does the opposite to A.

use super::batches::Rows;
use crate::math::Dimension;
use crate::math::wide::{Angular, Columns, Inertia, Lanes, Motion, Vector, WideSpace};

/// The inverse masses and inverse inertias of the two bodies.
#[derive(Clone, Copy)]
pub struct InverseMasses<D: Dimension, L: Lanes> {
    pub linear: [Vector<D, L>; 2],
    pub angular: [Inertia<D, L>; 2],
}

impl<D: Dimension, L: Lanes> InverseMasses<D, L> {
    #[inline(always)]
    pub fn zeroed(zero: L) -> Self {
        Self { linear: [Columns::repeat(zero); 2], angular: [Columns::repeat(zero); 2] }
    }

    #[inline(always)]
    pub fn gather(zero: L, rows: &Rows<D, L>) -> Self {
        let (a, b) = (Self::gather_side(zero, rows, 0), Self::gather_side(zero, rows, 1));
        Self { linear: [a.0, b.0], angular: [a.1, b.1] }
    }

    /// Gathers one body's inverse mass. A loop here would be too long to unroll, and so would go through memory.
    #[inline(always)]
    fn gather_side(zero: L, rows: &Rows<D, L>, side: usize) -> (Vector<D, L>, Inertia<D, L>) {
        let mut blocks = [rows.inverse_mass_block(zero, side, 0), [zero; 4], [zero; 4]];
        if D::AXES + Inertia::<D, L>::LEN > 4 {
            blocks[1] = rows.inverse_mass_block(zero, side, 1);
            blocks[2] = rows.inverse_mass_block(zero, side, 2);
        }
        let columns = blocks.as_flattened();
        (Columns::from_slice(columns), Columns::from_slice(&columns[D::AXES..]))
    }

    /// Zeroes the inverse mass of one body in one lane, so that it ignores impulses.
    #[inline(always)]
    pub fn clear_body(&mut self, side: usize, lane: usize) {
        (0..D::AXES).for_each(|i| self.linear[side][i][lane] = 0.0);
        (0..Inertia::<D, L>::LEN).for_each(|i| self.angular[side][i][lane] = 0.0);
    }

    /// The speed along `a` that a unit impulse along `b` gives, ignoring rotation.
    #[inline(always)]
    pub fn linear_coupling(&self, a: Vector<D, L>, b: Vector<D, L>) -> L {
        a.dot((self.linear[0] + self.linear[1]).times(b))
    }

    #[inline(always)]
    pub fn push(&self, impulse: Vector<D, L>, velocities: &mut [Motion<D, L>; 2]) {
        velocities[0].linear -= self.linear[0].times(impulse);
        velocities[1].linear += self.linear[1].times(impulse);
    }

    #[inline(always)]
    pub fn twist(&self, impulse: Angular<D, L>, velocities: &mut [Motion<D, L>; 2]) {
        velocities[0].angular -= D::Wide::<L>::apply(self.angular[0], impulse);
        velocities[1].angular += D::Wide::<L>::apply(self.angular[1], impulse);
    }
}

/// The angular half of a row.
#[derive(Clone, Copy)]
pub struct AngularJacobian<D: Dimension, L: Lanes> {
    pub axes: [Angular<D, L>; 2],
    /// The angular velocity that a unit impulse gives each body.
    pub spins: [Angular<D, L>; 2],
}

impl<D: Dimension, L: Lanes> AngularJacobian<D, L> {
    #[inline(always)]
    pub fn zeroed(zero: L) -> Self {
        Self { axes: [Columns::repeat(zero); 2], spins: [Columns::repeat(zero); 2] }
    }

    #[inline(always)]
    pub fn new([a, b]: [Angular<D, L>; 2], inverse_masses: &InverseMasses<D, L>) -> Self {
        Self {
            axes: [a, b],
            spins: [
                D::Wide::<L>::apply(inverse_masses.angular[0], a),
                D::Wide::<L>::apply(inverse_masses.angular[1], b),
            ],
        }
    }

    #[inline(always)]
    pub fn along(direction: Vector<D, L>, [a, b]: [Vector<D, L>; 2], inverse_masses: &InverseMasses<D, L>) -> Self {
        Self::new([D::Wide::<L>::cross(a, direction), D::Wide::<L>::cross(b, direction)], inverse_masses)
    }

    #[inline(always)]
    pub fn speed(&self, [a, b]: &[Motion<D, L>; 2]) -> L {
        self.axes[1].dot(b.angular) - self.axes[0].dot(a.angular)
    }

    /// The speed of this row that a unit impulse along `other` gives.
    #[inline(always)]
    pub fn coupling(&self, other: &Self) -> L {
        self.axes[0].dot(other.spins[0]) + self.axes[1].dot(other.spins[1])
    }

    #[inline(always)]
    pub fn push(&self, impulse: L, velocities: &mut [Motion<D, L>; 2]) {
        velocities[0].angular -= self.spins[0] * impulse;
        velocities[1].angular += self.spins[1] * impulse;
    }

    #[inline(always)]
    pub fn scale(&mut self, factor: L) {
        for side in 0..2 {
            self.axes[side] = self.axes[side] * factor;
            self.spins[side] = self.spins[side] * factor;
        }
    }

    #[inline(always)]
    pub fn subtract(&mut self, other: &Self, factor: L) {
        for side in 0..2 {
            self.axes[side] -= other.axes[side] * factor;
            self.spins[side] -= other.spins[side] * factor;
        }
    }
}
