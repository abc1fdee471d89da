//! Euler's equations for free bodies, one in each lane.

use crate::math::wide::{Angular, Columns, Lanes, Turn, WideSpace};
use crate::math::{Dimension, Linear, Rotation};
use crate::model::PrincipalInertia;

/// One body alone is slow, since each of its turns waits for the one before.
pub struct GyroscopicBatch<D: Dimension, L: Lanes> {
    axes: Turn<D, L>,
    inverse_moments: Angular<D, L>,
    rotation: Turn<D, L>,
    momentum: Angular<D, L>,
    spin: Angular<D, L>,
    /// s, to turn for.
    time: L,
}

impl<D: Dimension, L: Lanes> GyroscopicBatch<D, L> {
    /// rad. The series for a turn in lanes is exact up to this.
    pub const MAX_ANGLE: f32 = 1.0;

    pub fn zeroed(zero: L) -> Self {
        let turn = D::Wide::<L>::unturned(zero);
        let angular = Columns::repeat(zero);
        Self { axes: turn, inverse_moments: angular, rotation: turn, momentum: angular, spin: angular, time: zero }
    }

    #[inline(always)]
    pub fn set(
        &mut self,
        lane: usize,
        principal_inertia: &PrincipalInertia<D>,
        rotation: D::Rotation,
        momentum: D::Angular,
        time: f32,
    ) {
        self.axes.set_turn(lane, principal_inertia.axes.parts());
        self.inverse_moments.set_lane(lane, principal_inertia.inverse_moments);
        self.rotation.set_turn(lane, rotation.parts());
        self.momentum.set_lane(lane, momentum);
        self.time[lane] = time;
    }

    /// The rotation, the spin and the angular momentum that [`Self::coast`] has left.
    #[inline(always)]
    pub fn get(&self, lane: usize) -> (D::Rotation, D::Angular, D::Angular) {
        let parts = std::array::from_fn(|i| if i < Turn::<D, L>::LEN { self.rotation[i][lane] } else { 0.0 });
        (D::Rotation::from_parts(parts), self.spin.lane(lane), self.momentum.lane(lane))
    }

    #[inline(always)]
    pub fn coast(&mut self, zero: L) {
        let frame = D::Wide::<L>::compose(self.rotation, self.axes);
        let local = D::Wide::<L>::rotate_angular(D::Wide::<L>::inverted(frame), self.momentum);
        let frame = coast::<D, L>(zero, frame, self.inverse_moments, [self.momentum, local], self.time);
        self.rotation = D::Wide::<L>::compose(frame, D::Wide::<L>::inverted(self.axes));
        let local = D::Wide::<L>::rotate_angular(D::Wide::<L>::inverted(frame), self.momentum);
        self.spin = D::Wide::<L>::rotate_angular(frame, local.times(self.inverse_moments));
    }
}

/// As [`PrincipalInertia::coast`], of the principal axes' `frame`. The momentum is about the world's axes and about those.
#[inline(always)]
pub fn coast<D: Dimension, L: Lanes>(
    zero: L,
    mut frame: Turn<D, L>,
    inverse_moments: Angular<D, L>,
    [momentum, mut local]: [Angular<D, L>; 2],
    time: L,
) -> Turn<D, L> {
    let (last, middle) = (D::Angular::LEN - 1, inverse_moments[D::Angular::LEN / 2]);
    for (axis, share) in [(last, 0.5), (0, 1.0), (last, 0.5)] {
        let angle = (inverse_moments[axis] - middle) * local[axis] * (time * share);
        let turn = D::Wide::<L>::turned(D::Wide::<L>::unturned(zero), Angular::<D, L>::unit(zero, axis) * angle);
        frame = D::Wide::<L>::compose(frame, turn);
        local = D::Wide::<L>::rotate_angular(D::Wide::<L>::inverted(turn), local);
    }
    D::Wide::<L>::turned(frame, momentum * (middle * time))
}
