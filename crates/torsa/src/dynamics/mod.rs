//! How bodies move under forces.

mod damping;
mod field;
mod free;
mod implicit;
mod integrator;
mod tumbler;

pub use damping::{Damping, Decay};
pub use field::{FieldSample, Fields, ForceField, Load};
pub use free::FreeFlight;
pub use integrator::{Integrator, Memory};
pub use tumbler::Tumbler;
