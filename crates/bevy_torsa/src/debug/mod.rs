//! Tools that show a developer how the simulation is doing: refused input, gizmos and diagnostics. None of them changes
//! a step.

pub(crate) mod advice;
pub(crate) mod bodiless;
pub(crate) mod diagnostics;
pub(crate) mod energy_monitor;
#[cfg(feature = "gizmos")]
pub(crate) mod gizmos;
pub(crate) mod problems;

pub use diagnostics::{PhysicsDiagnostics, Totals};
#[cfg(feature = "2d")]
pub use diagnostics::{PhysicsDiagnostics2d, Totals2d};
#[cfg(feature = "3d")]
pub use diagnostics::{PhysicsDiagnostics3d, Totals3d};
pub use energy_monitor::{EnergyJump, EnergyMonitor};
#[cfg(feature = "gizmos")]
pub use gizmos::PhysicsGizmos;
pub use problems::PhysicsProblems;
