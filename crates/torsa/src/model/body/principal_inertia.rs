//! The rotation of a body whose moments of inertia differ, by Euler's equations.

use crate::math::{Dimension, Linear, Rotation, Tensor};

#[derive(Clone, Copy, Debug)]
pub struct PrincipalInertia<D: Dimension> {
    /// The principal axes, in the body's frame.
    pub axes: D::Rotation,
    /// In rising order.
    pub inverse_moments: D::Angular,
    /// A spin and the angular momentum that it came from. Converting back each step would let rounding pile up.
    known: [D::Angular; 2],
}

impl<D: Dimension> PrincipalInertia<D> {
    pub fn new(inverse_inertia: D::Inertia) -> Self {
        let (axes, inverse_moments) = inverse_inertia.principal();
        Self { axes, inverse_moments, known: [D::Angular::ZERO; 2] }
    }

    /// The same with no moment of inertia less than this.
    #[inline]
    pub fn with_least_moment(&self, moment: f32) -> Self {
        let inverse_moments = self.inverse_moments.map_each(|inverse| inverse / (inverse * moment).max(1.0));
        Self { inverse_moments, ..*self }
    }

    /// Its principal axes in the world, each times the square root of its inverse moment.
    #[inline]
    pub fn inverse_inertia_roots(&self, rotation: D::Rotation) -> [D::Angular; 3] {
        let frame = rotation.compose(self.axes);
        let mut roots = [D::Angular::ZERO; 3];
        for (axis, root) in roots.iter_mut().enumerate().take(D::Angular::LEN) {
            *root = frame.rotate_angular(D::Angular::axis(axis) * self.inverse_moments.at(axis).sqrt());
        }
        roots
    }

    pub fn forget(&mut self) {
        self.known = [D::Angular::ZERO; 2];
    }

    #[inline]
    pub fn remember(&mut self, spin: D::Angular, momentum: D::Angular) {
        self.known = [spin, momentum];
    }

    #[inline]
    pub fn inertia(&self, rotation: D::Rotation) -> D::Inertia {
        rotation.compose(self.axes).rotate_tensor(D::Inertia::diagonal(self.inverse_moments.map_each(f32::recip)))
    }

    #[inline]
    pub fn momentum(&self, rotation: D::Rotation, spin: D::Angular) -> D::Angular {
        if spin == self.known[0] {
            self.known[1]
        } else {
            self.scaled(rotation, spin, self.inverse_moments.map_each(f32::recip))
        }
    }

    #[inline]
    pub fn spin(&self, rotation: D::Rotation, momentum: D::Angular) -> D::Angular {
        self.scaled(rotation, momentum, self.inverse_moments)
    }

    #[inline]
    fn scaled(&self, rotation: D::Rotation, angular: D::Angular, factors: D::Angular) -> D::Angular {
        let frame = rotation.compose(self.axes);
        frame.rotate_angular(frame.inverted().rotate_angular(angular) * factors)
    }

    /// rad/s. No part of its spin is faster, however it is turned.
    #[inline]
    pub fn fastest_spin(&self, momentum: D::Angular) -> f32 {
        momentum.length() * self.inverse_moments.at(D::Angular::LEN - 1)
    }

    /// Its greatest moment over its least.
    #[inline]
    pub fn slenderness(&self) -> f32 {
        self.inverse_moments.at(D::Angular::LEN - 1) / self.inverse_moments.at(0)
    }

    /// Whether a turn by this angle moves its axes so far that an impulse, taken with the inertia from before, could give it
    /// twice the energy that it should. That takes little for a slender body.
    #[inline]
    pub fn is_upset_by(&self, angle: f32) -> bool {
        (self.slenderness() - 1.0) * angle * angle > 1.0
    }

    /// The rotation after `time` without torque.
    ///
    /// The energy is split into that of a ball with the middle moment and a remainder about each of the other two
    /// axes. Each part alone is a steady turn, so their symmetric sequence keeps the angular momentum exactly and
    /// the energy within a bound (McLachlan 1993; Dullweber, Leimkuhler and McLachlan 1997).
    #[inline]
    pub fn coast(&self, rotation: D::Rotation, momentum: D::Angular, time: f32) -> D::Rotation {
        let last = D::Angular::LEN - 1;
        let middle = self.inverse_moments.at(D::Angular::LEN / 2);
        let mut frame = rotation.compose(self.axes);
        let mut local = frame.inverted().rotate_angular(momentum);
        let mut turn_about = |axis: usize, time: f32| {
            let turn = D::Rotation::about_axis(axis, (self.inverse_moments.at(axis) - middle) * local.at(axis) * time);
            local = turn.inverted().rotate_angular(local);
            turn
        };
        // A capsule or a cylinder has only one such remainder.
        let inner = match [0, last].map(|axis| self.inverse_moments.at(axis) == middle) {
            [true, _] => turn_about(last, time),
            [false, true] => turn_about(0, time),
            [false, false] => {
                turn_about(last, 0.5 * time).compose(turn_about(0, time)).compose(turn_about(last, 0.5 * time))
            }
        };
        frame = D::Rotation::exp(momentum * (middle * time)).compose(frame);
        frame.compose(inner.compose(self.axes.inverted())).renormalized_fast()
    }
}
