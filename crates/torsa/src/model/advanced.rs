//! What is left to do for bodies once they have been advanced.

use super::body::Body;
use crate::base::BodyId;
use crate::math::Dimension;

/// The few bodies that need more work, in no order.
#[derive(Clone, Default)]
pub struct Advanced {
    /// Their numbers ran away.
    pub runaways: Vec<BodyId>,
    /// They left their predicted path fast enough to sink into something, or have spent their clearance.
    pub to_sweep: Vec<BodyId>,
    /// They may have left their fat boxes.
    pub to_refit: Vec<BodyId>,
}

impl Advanced {
    /// Of a body that has just been advanced. One that `is_deflected` may have left its predicted path.
    #[inline(always)]
    pub fn note<D: Dimension>(&mut self, id: BodyId, body: &Body<D>, is_sound: bool, is_deflected: bool) {
        if !is_sound {
            self.runaways.push(id);
        }
        if body.needs_sweep(is_deflected) {
            self.to_sweep.push(id);
        }
        if body.fat_box_slack.is_spent() {
            self.to_refit.push(id);
        }
    }

    pub fn append(&mut self, other: &mut Self) {
        self.runaways.append(&mut other.runaways);
        self.to_sweep.append(&mut other.to_sweep);
        self.to_refit.append(&mut other.to_refit);
    }
}
