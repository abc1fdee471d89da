//! A cheap test, which reads no joint, that none of a body's hinges can have completed a turn.

use crate::math::Linear;

/// The angle that a body may still rotate before its hinges are checked, in rad.
#[derive(Clone, Copy, Debug)]
pub struct TurnSlack(f32);

impl Default for TurnSlack {
    fn default() -> Self {
        Self(f32::MAX)
    }
}

impl TurnSlack {
    pub fn limit(&mut self, angle: f32) {
        self.0 = self.0.min(angle);
    }

    /// Forces a check of the hinges after the next step.
    pub fn forget(&mut self) {
        self.0 = -1.0;
    }

    /// Subtracts a step's rotation, and returns whether the slack is spent.
    #[inline(always)]
    pub fn spend(&mut self, turn: impl Linear) -> bool {
        self.0 -= turn.components().map(f32::abs).sum::<f32>();
        self.0 < 0.0
    }
}
