//! The rotation of a body whose moments of inertia differ, by Euler's equations.

use crate::math::wide::{Angular, Columns, Real, Turn, WideSpace};
use crate::math::{Dimension, Linear, Rotation, Tensor};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PrincipalInertia<D: Dimension> {
    /// The principal axes, in the body's frame.
    pub axes: D::Rotation,
    /// The inverse principal moments, in ascending order.
    pub inverse_moments: D::Angular,
}

impl<D: Dimension> PrincipalInertia<D> {
    pub fn new(inverse_inertia: D::Inertia) -> Self {
        let (axes, inverse_moments) = inverse_inertia.principal();
        Self { axes, inverse_moments }
    }

    #[inline]
    pub fn inertia(&self, rotation: D::Rotation) -> D::Inertia {
        rotation.compose(self.axes).rotate_tensor(D::Inertia::diagonal(self.inverse_moments.map_each(f32::recip)))
    }

    #[inline]
    pub fn momentum(&self, rotation: D::Rotation, spin: D::Angular) -> D::Angular {
        self.scaled(rotation, spin, self.inverse_moments.map_each(f32::recip))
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

    /// The ratio of the greatest moment of inertia to the least.
    #[inline]
    pub fn slenderness(&self) -> f32 {
        self.inverse_moments.at(D::Angular::LEN - 1) / self.inverse_moments.at(0)
    }

    /// Whether a rotation by `angle` moves the principal axes so far that an impulse, applied with the earlier inertia,
    /// could give the body twice the energy that it should. A small angle is enough for a slender body.
    #[inline]
    pub fn is_upset_by(&self, angle: f32) -> bool {
        (self.slenderness() - 1.0) * angle * angle > 1.0
    }

    /// The rotation after `time` without torque.
    #[inline]
    pub fn coast(&self, rotation: D::Rotation, momentum: D::Angular, time: f32) -> D::Rotation {
        let [rotation, axes] = [rotation, self.axes].map(|it| Columns::splat_turn(0.0, it.parts()));
        let (inverse_moments, momentum) = (Columns::splat(0.0, self.inverse_moments), Columns::splat(0.0, momentum));
        coast::<D, f32>(rotation, D::Wide::<f32>::axes(axes), inverse_moments, momentum, time).turn::<D>(0)
    }
}

/// Advances a body's rotation by `time` without torque. The principal `axes` are in the body's frame, and the rotations
/// are applied in that frame too, since a change of frame would round a slow rotation away.
///
/// The energy is split into that of a sphere with the middle moment and a remainder about each of the other two axes.
/// Each part alone is a steady rotation, so their symmetric sequence conserves the angular momentum exactly and keeps
/// the energy error bounded (McLachlan 1993; Dullweber, Leimkuhler and McLachlan 1997).
#[inline(always)]
pub fn coast<D: Dimension, L: Real>(
    rotation: Turn<D, L>,
    axes: [Angular<D, L>; 3],
    inverse_moments: Angular<D, L>,
    momentum: Angular<D, L>,
    time: L,
) -> Turn<D, L> {
    let (zero, last, middle) = (time.zero(), D::Angular::LEN - 1, inverse_moments[D::Angular::LEN / 2]);
    let mut local = D::Wide::<L>::rotate_angular(D::Wide::<L>::inverted(rotation), momentum);
    let mut rotation = D::Wide::<L>::compose(D::Wide::<L>::exp(momentum * (middle * time)), rotation);
    // A capsule or a cylinder has only one remainder, which is applied in a single rotation.
    let closing_time = (middle - inverse_moments[0]).select(time * 0.5, zero);
    for (axis, time) in [(last, time - closing_time), (0, time), (last, closing_time)] {
        let angle = (inverse_moments[axis] - middle) * local.dot(axes[axis]) * time;
        if angle.magnitude().any() {
            let turn = D::Wide::<L>::exp(axes[axis] * angle);
            rotation = D::Wide::<L>::compose(rotation, turn);
            local = D::Wide::<L>::rotate_angular(D::Wide::<L>::inverted(turn), local);
        }
    }
    rotation.renormalized_fast()
}
