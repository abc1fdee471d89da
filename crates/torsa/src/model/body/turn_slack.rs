//! Telling that none of a body's hinges can have made a whole turn, without reading them.

use crate::math::Linear;

/// rad. How much further a body may turn before its hinges are looked at.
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

    /// Has the hinges looked at after the next step.
    pub fn forget(&mut self) {
        self.0 = -1.0;
    }

    /// Counts a step's turn, and returns whether the slack is spent.
    #[inline(always)]
    pub fn spend(&mut self, turn: impl Linear) -> bool {
        self.0 -= turn.components().map(f32::abs).sum::<f32>();
        self.0 < 0.0
    }
}
