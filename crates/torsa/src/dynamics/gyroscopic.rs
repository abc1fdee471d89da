//! Euler's equations for free bodies, one in each lane.

use crate::math::wide::{Angular, Columns, Lanes, Turn, WideSpace};
use crate::math::{Dimension, Rotation};
use crate::model::{PrincipalInertia, coast};

/// A batch of tumbling bodies. One body alone is slow, since each of its rotations depends on the one before.
pub struct GyroscopicBatch<D: Dimension, L: Lanes> {
    axes: Turn<D, L>,
    inverse_moments: Angular<D, L>,
    rotation: Turn<D, L>,
    momentum: Angular<D, L>,
    spin: Angular<D, L>,
    /// The time to rotate for, in s.
    time: L,
}

impl<D: Dimension, L: Lanes> GyroscopicBatch<D, L> {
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

    /// One lane's rotation, angular velocity and angular momentum after [`Self::coast`].
    #[inline(always)]
    pub fn get(&self, lane: usize) -> (D::Rotation, D::Angular, D::Angular) {
        (self.rotation.turn::<D>(lane), self.spin.lane(lane), self.momentum.lane(lane))
    }

    #[inline(always)]
    pub fn coast(&mut self) {
        let axes = D::Wide::<L>::axes(self.axes);
        self.rotation = coast::<D, L>(self.rotation, axes, self.inverse_moments, self.momentum, self.time);
        let frame = D::Wide::<L>::compose(self.rotation, self.axes);
        let local = D::Wide::<L>::rotate_angular(D::Wide::<L>::inverted(frame), self.momentum);
        self.spin = D::Wide::<L>::rotate_angular(frame, local.times(self.inverse_moments));
        // Whether a rotation by zero was skipped depends on the other lanes, so -0 is turned into 0.
        self.spin += Columns::repeat(self.time.zero());
    }
}
