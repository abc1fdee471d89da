//! Giving the entities what the engine has found.

mod bodies;
mod events;
mod insert;
pub mod interpolation;

pub use bodies::{write_components, write_nested};
pub use events::announce_events;
pub use insert::InsertFromEngine;
