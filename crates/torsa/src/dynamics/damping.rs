//! Exponential decay, which is the same at any tick rate.

use crate::error::{self, Checked};

/// Rates of decay, in 1/s: left alone, a speed falls as exp(-rate t).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default, deny_unknown_fields))]
pub struct Damping {
    /// Of the velocity.
    pub linear: f32,
    /// Of the angular velocity.
    pub angular: f32,
}

impl Damping {
    /// From the shares of velocity and of spin that are left after a second: 0.99 means spin *= 0.99^dt.
    pub fn from_share_kept(linear: f32, angular: f32) -> Self {
        let rate = |share: f32| 0.0 - libm::logf(if share == 0.0 { f32::MIN_POSITIVE } else { share });
        Self { linear: rate(linear), angular: rate(angular) }
    }

    pub(crate) fn check(&self) -> Checked {
        error::non_negative("linear damping", self.linear)?;
        error::non_negative("angular damping", self.angular)
    }
}

/// The solution of v' = a - c v over a time h:
///
/// v(h) = kept v + mean a h, and x(h) = mean v h + gain a h² / 2.
#[derive(Clone, Copy, Debug)]
pub struct Decay {
    pub kept: f32,
    pub mean: f32,
    pub gain: f32,
}

impl Decay {
    #[inline]
    pub fn new(rate: f32, time: f32) -> Self {
        if rate == 0.0 {
            return Self { kept: 1.0, mean: 1.0, gain: 1.0 };
        }
        let x = f64::from(rate) * f64::from(time);
        // For small x the closed forms cancel to nothing.
        let gain = if x < 1e-3 { 1.0 - x / 3.0 + x * x / 12.0 } else { 2.0 * (x + libm::expm1(-x)) / (x * x) };
        let mean = if x < 1.0 { 1.0 - 0.5 * x * gain } else { -libm::expm1(-x) / x };
        let kept = if x < 1.0 { 1.0 - x * mean } else { libm::exp(-x) };
        Self { kept: kept as f32, mean: mean as f32, gain: gain as f32 }
    }
}
