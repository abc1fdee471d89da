//! Writing the engine's results to the entities.

mod bodies;
mod events;
mod insert;
pub mod interpolation;
mod reports;
mod turns;
#[cfg(feature = "3d")]
mod vehicles;

pub use bodies::{write_components, write_nested, write_precise_positions};
pub use events::{EventQueues, announce_events};
pub use insert::InsertFromEngine;
pub use reports::{write_sleep, write_touching};
pub use turns::write_turns;
#[cfg(feature = "3d")]
pub use vehicles::write_vehicles;
