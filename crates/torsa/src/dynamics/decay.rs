//! Damping, solved exactly.

/// The solution of v' = a - c v over a time h:
///
/// v(h) = kept v + mean a h, and x(h) = mean v h + drift_fraction a h² / 2.
#[derive(Clone, Copy, Debug)]
pub struct Decay {
    pub kept: f32,
    pub mean: f32,
    pub drift_fraction: f32,
}

impl Decay {
    #[inline]
    pub fn new(rate: f32, time: f32) -> Self {
        if rate == 0.0 {
            return Self { kept: 1.0, mean: 1.0, drift_fraction: 1.0 };
        }
        let x = f64::from(rate) * f64::from(time);
        // For small x the closed forms lose their precision to cancellation.
        let drift_fraction =
            if x < 1e-3 { 1.0 - x / 3.0 + x * x / 12.0 } else { 2.0 * (x + libm::expm1(-x)) / (x * x) };
        let mean = if x < 1.0 { 1.0 - 0.5 * x * drift_fraction } else { -libm::expm1(-x) / x };
        let kept = if x < 1.0 { 1.0 - x * mean } else { libm::exp(-x) };
        Self { kept: kept as f32, mean: mean as f32, drift_fraction: drift_fraction as f32 }
    }
}
