//! Arithmetic that the panels share.

/// 1 / x, with zero standing for infinity both ways, as it does in an inverse mass.
pub fn invert_or_zero(x: f32) -> f32 {
    if x > f32::MIN_POSITIVE { 1.0 / x } else { 0.0 }
}
