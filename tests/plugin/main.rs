//! The plugin's behaviour, through a headless app.

#[macro_use]
#[path = "../../crates/torsa/tests/engine/macros.rs"]
mod macros;

mod bodies;
mod characters;
mod contact_editor;
mod game;
mod lifecycle;
mod queries;
mod replay;
mod saved_games;
mod transforms;
