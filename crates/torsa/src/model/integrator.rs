//! The choice of an integrator for free bodies.

/// A scheme that advances a body while it has no contact and no joint.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Integrator {
    /// The explicit Euler scheme, of first order. An oscillator's energy grows.
    ExplicitEuler,
    /// The semi-implicit Euler scheme, of first order, with bounded energy. It updates the velocity first, and then the
    /// position from the new velocity.
    SemiImplicitEuler,
    /// The backward Euler scheme, of first order. Energy decays, and no force is too stiff.
    BackwardEuler,
    /// The midpoint scheme, of second order. Energy grows slowly.
    Midpoint,
    /// The classic Runge-Kutta scheme, of fourth order. Energy decays very slowly.
    Rk4,
    /// Position Verlet, of second order, with bounded energy and one force evaluation: x' = 2x - x_before + a h².
    PositionVerlet,
    /// Velocity Verlet, of second order, with bounded energy.
    #[default]
    VelocityVerlet,
}
