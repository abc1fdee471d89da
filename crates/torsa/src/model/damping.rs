//! Exponential decay, which is the same at any tick rate.

use crate::base::Checked;
use crate::math::check;

/// Damping rates, in 1/s. With no other force, a speed decays as exp(-rate t).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default, deny_unknown_fields))]
pub struct Damping {
    /// The damping rate of the linear velocity.
    pub linear: f32,
    /// The damping rate of the angular velocity.
    pub angular: f32,
}

impl Damping {
    /// Makes the rates from the fractions of linear and angular velocity that remain after a second: 0.99 means
    /// velocity *= 0.99^dt.
    pub fn from_share_kept(linear: f32, angular: f32) -> Self {
        let rate = |fraction: f32| 0.0 - libm::logf(if fraction == 0.0 { f32::MIN_POSITIVE } else { fraction });
        Self { linear: rate(linear), angular: rate(angular) }
    }

    pub(crate) fn check(&self) -> Checked {
        check::non_negative("damping.linear", self.linear)?;
        check::non_negative("damping.angular", self.angular)
    }
}
