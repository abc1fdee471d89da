//! The three locks, or two in 2D, that keep a joint's anchors together, solved as one block.
//!
//! With arms a and b, the anchors part at v = v_B + ω_B × b - v_A - ω_A × a. An impulse λ between them changes that by
//! K λ, where K = 1/m_A + 1/m_B + [a]ᵀ I_A⁻¹ [a] + [b]ᵀ I_B⁻¹ [b].

use crate::base::tuning::ROUNDING;
use crate::math::Dimension;
use crate::math::wide::{Columns, Lanes, Motion, Vector, WideSpace};
use crate::solver::factors::Factors;
use crate::solver::jacobian::{AngularJacobian, InverseMasses};

#[derive(Clone, Copy)]
pub struct PointConstraint<D: Dimension, L: Lanes> {
    /// The arms from each body's centre of mass to B's anchor.
    pub arms: [Vector<D, L>; 2],
    pub impulse: Vector<D, L>,
    factors: Factors<D, L>,
    /// The vector from A's anchor to B's.
    pub error: Vector<D, L>,
}

impl<D: Dimension, L: Lanes> PointConstraint<D, L> {
    pub fn zeroed(zero: L) -> Self {
        let vector = Columns::repeat(zero);
        Self { arms: [vector; 2], impulse: vector, factors: Factors::zeroed(zero), error: vector }
    }

    #[inline(always)]
    pub fn factorize(&mut self, zero: L, inverse_masses: &InverseMasses<D, L>) {
        let (mut columns, mut floors) = ([Vector::<D, L>::repeat(zero); 3], [zero; 3]);
        for i in 0..D::AXES {
            let axis = Columns::unit(zero, i);
            columns[i] =
                self.anchor_speed(axis, &AngularJacobian::along(axis, self.arms, inverse_masses), inverse_masses);
            // If the anchors have been torn far apart, an entry of D is mere rounding error, so it has a floor.
            floors[i] = columns[i][i] * ROUNDING;
        }
        self.factors = Factors::of::<false>(zero, columns, floors);
    }

    /// The speed of the anchors that a unit impulse along a row gives.
    #[inline(always)]
    pub fn anchor_speed(
        &self,
        direction: Vector<D, L>,
        jacobian: &AngularJacobian<D, L>,
        inverse_masses: &InverseMasses<D, L>,
    ) -> Vector<D, L> {
        (inverse_masses.linear[0] + inverse_masses.linear[1]).times(direction)
            + D::Wide::<L>::cross_spin(jacobian.spins[0], self.arms[0])
            + D::Wide::<L>::cross_spin(jacobian.spins[1], self.arms[1])
    }

    /// Returns K⁻¹ `speed`.
    #[inline(always)]
    pub fn impulse_for(&self, speed: Vector<D, L>) -> Vector<D, L> {
        self.factors.solve(speed)
    }

    #[inline(always)]
    pub fn speed_at(&self, [a, b]: &[Motion<D, L>; 2]) -> Vector<D, L> {
        (b.linear - a.linear)
            + (D::Wide::<L>::cross_spin(b.angular, self.arms[1]) - D::Wide::<L>::cross_spin(a.angular, self.arms[0]))
    }

    #[inline(always)]
    pub fn push(
        &self,
        impulse: Vector<D, L>,
        inverse_masses: &InverseMasses<D, L>,
        velocities: &mut [Motion<D, L>; 2],
    ) {
        let spins = AngularJacobian::along(impulse, self.arms, inverse_masses).spins;
        inverse_masses.push(impulse, velocities);
        velocities[0].angular -= spins[0];
        velocities[1].angular += spins[1];
    }

    #[inline(always)]
    pub fn add(
        &mut self,
        change: Vector<D, L>,
        inverse_masses: &InverseMasses<D, L>,
        velocities: &mut [Motion<D, L>; 2],
    ) {
        self.impulse += change;
        self.push(change, inverse_masses, velocities);
    }
}
