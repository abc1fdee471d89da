//! The settings of a whole world.

use super::body::Body;
use super::damping::Damping;
use super::integrator::Integrator;
use crate::base::tuning::{EARTH_GRAVITY, MAX_SUBSTEPS, SUBSTEP_ANGLE};
use crate::base::{Checked, SimdWidth};
use crate::math::{Dimension, Linear, check};

/// The default limit on angular speed, in rad/s.
/// No ball or wheel reaches it: a marble with a radius of a centimetre would roll at 100 m/s.
const DEFAULT_SPIN_LIMIT: f32 = 10_000.0;

/// How finely a step is divided for a spinning body.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[cfg_attr(feature = "bevy_reflect", derive(bevy_reflect::Reflect), type_path = "bevy_torsa")]
#[non_exhaustive]
pub enum SpinSubsteps {
    /// No substep rotates a body by more than this many radians: h = angle / |spin|.
    MaxAngle(f32),
    /// Every body has substeps of h ≤ min(1 ms, 0.1 / (|spin| + 1)).
    Precise,
}

impl Default for SpinSubsteps {
    fn default() -> Self {
        Self::MaxAngle(SUBSTEP_ANGLE)
    }
}

impl SpinSubsteps {
    #[inline]
    pub(crate) fn count(self, spin: f32, dt: f32) -> u32 {
        let per_second = match self {
            Self::MaxAngle(angle) if spin * dt <= angle => return 1,
            Self::MaxAngle(angle) => spin / angle,
            Self::Precise => (10.0 * (spin + 1.0)).max(1000.0),
        };
        let count = per_second * dt;
        if count > 1.0 { (count.ceil() as u32).min(MAX_SUBSTEPS) } else { 1 }
    }
}

/// The settings of a [`World`](crate::World). Start from [`Settings::default`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings<D: Dimension> {
    /// The acceleration of gravity, in m/s². The default is 9.81 along -y.
    pub gravity: D::Vector,
    /// The integrator for bodies that touch nothing, unless they override it.
    pub integrator: Integrator,
    /// The exact number of solver substeps for touching bodies, or `None` for as many as each island needs.
    pub substeps: Option<u32>,
    /// How finely a step is divided for a spinning body.
    pub spin_substeps: SpinSubsteps,
    /// The damping of bodies that do not override it.
    pub damping: Damping,
    /// The limit on angular speed for dynamic bodies that do not override it, in rad/s. The default is 10,000.
    pub max_angular_speed: f32,
    /// The angular speed below which a spin that is not growing is set to zero, in rad/s. The default is 0.0001.
    pub min_angular_speed: f32,
    /// Whether bodies at rest may sleep.
    pub sleeping: bool,
    /// The number of world units in a metre. It scales every tolerance.
    pub length_unit: f32,
    /// A limit on the solver's SIMD width, to use narrower lanes than the processor has.
    pub simd_width: SimdWidth,
}

impl<D: Dimension> Default for Settings<D> {
    fn default() -> Self {
        Self {
            gravity: D::Vector::from_fn(|axis| if axis == 1 { -EARTH_GRAVITY } else { 0.0 }),
            integrator: Integrator::default(),
            substeps: None,
            spin_substeps: SpinSubsteps::default(),
            damping: Damping::default(),
            max_angular_speed: DEFAULT_SPIN_LIMIT,
            min_angular_speed: 1e-4,
            sleeping: true,
            length_unit: 1.0,
            simd_width: SimdWidth::default(),
        }
    }
}

impl<D: Dimension> Settings<D> {
    #[inline(always)]
    pub(crate) fn damping_of(&self, body: &Body<D>) -> Damping {
        body.design.options.damping.unwrap_or(self.damping)
    }

    #[inline(always)]
    pub(crate) fn spin_limit(&self, body: &Body<D>) -> f32 {
        body.design.options.max_angular_speed.unwrap_or(self.max_angular_speed)
    }

    /// The magnitude of gravity, but at least the Earth's, so that a weightless world still has a scale of force.
    #[inline]
    pub(crate) fn reference_gravity(&self) -> f32 {
        self.gravity.length().max(EARTH_GRAVITY * self.length_unit)
    }

    pub(crate) fn check(&self) -> Checked {
        check::finite("gravity", self.gravity)?;
        if let Some(count) = self.substeps {
            check::require((1..=MAX_SUBSTEPS).contains(&count), "substeps", count, "use from 1 to 1024")?;
        }
        if let SpinSubsteps::MaxAngle(angle) = self.spin_substeps {
            check::require(angle > 0.0, "spin_substeps", angle, "make it greater than zero")?;
        }
        self.damping.check()?;
        check::limit("max_angular_speed", self.max_angular_speed)?;
        check::non_negative("min_angular_speed", self.min_angular_speed)?;
        check::positive("length_unit", self.length_unit)
    }
}
