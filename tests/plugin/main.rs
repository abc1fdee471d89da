//! The plugin's behaviour, through a headless app.

#[macro_use]
#[path = "../../crates/torsa/tests/engine/macros.rs"]
mod macros;

mod bodies;
mod characters;
mod game;
mod lifecycle;
mod replay;
mod saved_games;
mod transforms;
