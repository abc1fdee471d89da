//! Arithmetic and units that the panels share.

/// Returns 1 / x, where zero stands for infinity in both the argument and the result, as it does in an inverse mass.
pub fn invert_or_zero(x: f32) -> f32 {
    if x > f32::MIN_POSITIVE { 1.0 / x } else { 0.0 }
}

/// The number of world units in a metre.
///
/// Editable values are shown in world units, as in the game's code. Forces, energies and plots are shown in SI units.
#[derive(Clone, Copy)]
pub struct Units(pub f32);

impl Units {
    pub fn length(self) -> &'static str {
        if self.0 == 1.0 { "m" } else { "units" }
    }

    /// Formats a name and a unit, replacing `L` in the unit with the unit of length.
    pub fn label(self, name: &str, unit: &str) -> String {
        format!("{name}, {}", unit.replace('L', self.length()))
    }

    /// Converts a value to SI. `power` is the power of length in its unit: 1 for a force, 2 for an energy or a torque.
    pub fn to_si(self, value: f32, power: i32) -> f32 {
        value / self.0.powi(power)
    }
}

/// Formats a value to three significant figures, or as a whole number if that has more.
pub fn brief(value: f32) -> String {
    let decimals = if value.is_normal() { (2.0 - value.abs().log10().floor()).clamp(0.0, 6.0) } else { 0.0 };
    format!("{value:.*}", decimals as usize)
}

/// Formats a count with its noun, as in `1 point` or `2 points`.
pub fn count(number: usize, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}
