//! The choice of a scheme for free bodies.

/// A scheme that advances a body while it has no contact and no joint.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Integrator {
    /// First order. An oscillator's energy grows.
    ExplicitEuler,
    /// First order, with bounded energy: velocity first, then position from the new velocity.
    SemiImplicitEuler,
    /// First order. Energy decays, and no force is too stiff.
    BackwardEuler,
    /// Second order. Energy grows slowly.
    Midpoint,
    /// The classic Runge-Kutta scheme, of fourth order. Energy decays very slowly.
    Rk4,
    /// Second order, with bounded energy and one force evaluation: x' = 2x - x_before + a h².
    PositionVerlet,
    /// Second order, with bounded energy.
    #[default]
    VelocityVerlet,
}
