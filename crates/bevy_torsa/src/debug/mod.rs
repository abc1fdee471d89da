//! What shows a developer how the simulation is doing. None of it changes a step.

pub mod bodiless;
pub mod diagnostics;
pub mod energy_monitor;
#[cfg(feature = "gizmos")]
pub mod gizmos;
pub mod problems;
