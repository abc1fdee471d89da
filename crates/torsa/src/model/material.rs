//! The materials of surfaces, and the rules that combine two of them.

use crate::base::Checked;
use crate::base::tuning::LARGEST_INPUT;
use crate::math::check;

/// The rule that combines the coefficients of two surfaces. Where their rules differ, the later one in this list wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[cfg_attr(feature = "bevy_reflect", derive(bevy_reflect::Reflect), type_path = "bevy_torsa")]
#[non_exhaustive]
pub enum CombineRule {
    /// The geometric mean, √(a b).
    GeometricMean,
    /// The arithmetic mean, (a + b) / 2.
    Average,
    /// The smaller coefficient.
    Min,
    /// The product, a b.
    Multiply,
    /// The larger coefficient.
    Max,
}

impl CombineRule {
    fn apply(self, a: f32, b: f32) -> f32 {
        match self {
            Self::Multiply => a * b,
            _ if a == b => a,
            Self::GeometricMean => (a * b).sqrt(),
            Self::Average => 0.5 * (a + b),
            Self::Min => a.min(b),
            Self::Max => a.max(b),
        }
    }
}

/// The surface of a collider. Start from [`Material::default`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Material {
    /// The coefficients, which are combined with the other surface's in a contact.
    pub coefficients: Coefficients,
    /// The rule for both frictions. `None` defers to the other surface, and then to the geometric mean.
    pub friction_combine: Option<CombineRule>,
    /// The rule for restitution. `None` defers to the other surface, and then to the maximum.
    pub restitution_combine: Option<CombineRule>,
}

impl Default for Material {
    fn default() -> Self {
        let coefficients =
            Coefficients { static_friction: 0.6, sliding_friction: 0.6, restitution: 0.0, rolling_resistance: 0.0 };
        Self { coefficients, friction_combine: None, restitution_combine: None }
    }
}

/// The dimensionless coefficients of a surface, or of a contact between two.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Coefficients {
    /// The greatest ratio of friction to normal force that holds without slipping. By default 0.6.
    pub static_friction: f32,
    /// The ratio of friction to normal force while slipping. By default 0.6.
    pub sliding_friction: f32,
    /// The ratio of separating speed to approach speed, by default 0. Above 1 it adds energy, as a bumper does.
    pub restitution: f32,
    /// The torque against rolling, divided by normal force times radius. A contact uses the larger of its two
    /// values. By default 0.
    pub rolling_resistance: f32,
}

impl Coefficients {
    pub(crate) fn check(&self) -> Checked {
        check::non_negative("friction", self.sliding_friction)?;
        check::non_negative("static_friction", self.static_friction)?;
        check::non_negative("rolling_resistance", self.rolling_resistance)?;
        check::non_negative("restitution", self.restitution)
    }
}

/// Clamps a value that may not be negative to the valid range, or returns `default` if it is not finite.
pub fn clamped(value: f32, default: f32) -> f32 {
    if value.is_finite() { value.clamp(0.0, LARGEST_INPUT) } else { default }
}

impl Material {
    pub(super) fn clamp(&mut self) {
        let (own, default) = (&mut self.coefficients, Self::default().coefficients);
        own.static_friction = clamped(own.static_friction, default.static_friction);
        own.sliding_friction = clamped(own.sliding_friction, default.sliding_friction);
        own.restitution = clamped(own.restitution, default.restitution);
        own.rolling_resistance = clamped(own.rolling_resistance, default.rolling_resistance);
    }

    /// Sets both static and sliding friction to `coefficient`.
    pub fn with_friction(mut self, coefficient: f32) -> Self {
        self.coefficients.static_friction = coefficient;
        self.coefficients.sliding_friction = coefficient;
        self
    }

    /// Sets the coefficient of restitution.
    pub fn with_restitution(mut self, coefficient: f32) -> Self {
        self.coefficients.restitution = coefficient;
        self
    }

    pub(crate) fn against(&self, other: &Self) -> Coefficients {
        let friction = self.friction_combine.max(other.friction_combine).unwrap_or(CombineRule::GeometricMean);
        let restitution = self.restitution_combine.max(other.restitution_combine).unwrap_or(CombineRule::Max);
        let a = &self.coefficients;
        let b = &other.coefficients;
        Coefficients {
            static_friction: friction.apply(a.static_friction, b.static_friction),
            sliding_friction: friction.apply(a.sliding_friction, b.sliding_friction),
            restitution: restitution.apply(a.restitution, b.restitution),
            rolling_resistance: a.rolling_resistance.max(b.rolling_resistance),
        }
    }
}
