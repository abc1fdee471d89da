//! The rotation of a body whose moments of inertia differ, by Euler's equations.

use crate::math::{Dimension, Linear, Rotation, Tensor};
use crate::wide::{Angular, Columns, Lanes, Turn, WideSpace};

#[derive(Clone, Copy, Debug)]
pub struct Tumbler<D: Dimension> {
    /// The principal axes, in the body's frame.
    axes: D::Rotation,
    /// In rising order.
    inverse_moments: D::Angular,
    /// A spin and the angular momentum that it came from. Converting back each step would let rounding pile up.
    known: [D::Angular; 2],
}

impl<D: Dimension> Tumbler<D> {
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

    /// The rotation after `time` without torque.
    ///
    /// The energy is split into that of a ball with the middle moment and a remainder about each of the other two
    /// axes. Each part alone is a steady turn, so their symmetric sequence keeps the angular momentum exactly and
    /// the energy within a bound (McLachlan 1993; Dullweber, Leimkuhler and McLachlan 1997).
    #[inline]
    pub fn coast(&self, rotation: D::Rotation, momentum: D::Angular, time: f32) -> D::Rotation {
        let (last, middle) = (D::Angular::LEN - 1, self.inverse_moments.at(D::Angular::LEN / 2));
        let mut local = rotation.compose(self.axes).inverted().rotate_angular(momentum);
        let mut inner = self.axes;
        for (axis, share) in [(last, 0.5), (0, 1.0), (last, 0.5)] {
            let angle = (self.inverse_moments.at(axis) - middle) * local.at(axis) * (share * time);
            let turn = D::Rotation::about_axis(axis, angle);
            (inner, local) = (inner.compose(turn), turn.inverted().rotate_angular(local));
        }
        let outer = D::Rotation::exp(momentum * (middle * time));
        outer.compose(rotation).compose(inner.compose(self.axes.inverted())).trued()
    }
}

/// A tumbler in each lane. One alone is slow, since each of its turns waits for the one before.
pub struct TumblerBatch<D: Dimension, L: Lanes> {
    axes: Turn<D, L>,
    inverse_moments: Angular<D, L>,
    rotation: Turn<D, L>,
    momentum: Angular<D, L>,
    spin: Angular<D, L>,
}

impl<D: Dimension, L: Lanes> TumblerBatch<D, L> {
    /// rad. The series for a turn in lanes is exact up to this.
    pub const MAX_ANGLE: f32 = 1.0;

    pub fn zeroed(zero: L) -> Self {
        let (turn, angular) = (D::Wide::<L>::unturned(zero), Columns::repeat(zero));
        Self { axes: turn, inverse_moments: angular, rotation: turn, momentum: angular, spin: angular }
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, tumbler: &Tumbler<D>, rotation: D::Rotation, momentum: D::Angular) {
        self.axes.set_turn(lane, tumbler.axes.parts());
        self.inverse_moments.set_lane(lane, tumbler.inverse_moments);
        self.rotation.set_turn(lane, rotation.parts());
        self.momentum.set_lane(lane, momentum);
    }

    /// The rotation, the spin and the angular momentum that [`Self::coast`] has left.
    #[inline(always)]
    pub fn get(&self, lane: usize) -> (D::Rotation, D::Angular, D::Angular) {
        let parts = std::array::from_fn(|i| if i < Turn::<D, L>::LEN { self.rotation[i][lane] } else { 0.0 });
        (D::Rotation::from_parts(parts), self.spin.lane(lane), self.momentum.lane(lane))
    }

    /// As [`Tumbler::coast`].
    #[inline(always)]
    pub fn coast(&mut self, zero: L, time: f32) {
        let (last, middle) = (D::Angular::LEN - 1, self.inverse_moments[D::Angular::LEN / 2]);
        let (mut local, mut inner) = (self.local_momentum().1, self.axes);
        for (axis, share) in [(last, 0.5), (0, 1.0), (last, 0.5)] {
            let angle = (self.inverse_moments[axis] - middle) * local[axis] * (share * time);
            let turn = D::Wide::<L>::turned(D::Wide::<L>::unturned(zero), Angular::<D, L>::unit(zero, axis) * angle);
            inner = D::Wide::<L>::compose(inner, turn);
            local = D::Wide::<L>::rotate_angular(D::Wide::<L>::inverted(turn), local);
        }
        let inner = D::Wide::<L>::compose(inner, D::Wide::<L>::inverted(self.axes));
        self.rotation =
            D::Wide::<L>::turned(D::Wide::<L>::compose(self.rotation, inner), self.momentum * (middle * time));
        let (frame, local) = self.local_momentum();
        self.spin = D::Wide::<L>::rotate_angular(frame, local.times(self.inverse_moments));
    }

    /// The principal axes in the world, and the angular momentum about them.
    #[inline(always)]
    fn local_momentum(&self) -> (Turn<D, L>, Angular<D, L>) {
        let frame = D::Wide::<L>::compose(self.rotation, self.axes);
        (frame, D::Wide::<L>::rotate_angular(D::Wide::<L>::inverted(frame), self.momentum))
    }
}
