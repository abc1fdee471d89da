//! Arithmetic and units that the panels share.

/// 1 / x, with zero standing for infinity both ways, as it does in an inverse mass.
pub fn invert_or_zero(x: f32) -> f32 {
    if x > f32::MIN_POSITIVE { 1.0 / x } else { 0.0 }
}

/// How many of a world's units make a metre.
///
/// What is edited is shown in those units, as the game's code has it. Forces, energies and plots are shown in SI units.
#[derive(Clone, Copy)]
pub struct Units(pub f32);

impl Units {
    pub fn length(self) -> &'static str {
        if self.0 == 1.0 { "m" } else { "units" }
    }

    /// With `L` in the unit standing for the length.
    pub fn label(self, name: &str, unit: &str) -> String {
        format!("{name}, {}", unit.replace('L', self.length()))
    }

    /// Of a quantity whose unit has this power of length: 1 for a force, and 2 for an energy or a torque.
    pub fn to_si(self, value: f32, power: i32) -> f32 {
        value / self.0.powi(power)
    }
}

/// To three significant figures, or to a whole number if that has more.
pub fn brief(value: f32) -> String {
    let decimals = if value.is_normal() { (2.0 - value.abs().log10().floor()).clamp(0.0, 6.0) } else { 0.0 };
    format!("{value:.*}", decimals as usize)
}

/// As `1 point` or `2 points`.
pub fn count(number: usize, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}
