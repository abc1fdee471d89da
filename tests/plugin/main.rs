//! The plugin's behaviour, through a headless app.

#[macro_use]
#[path = "../../crates/torsa/tests/engine/macros.rs"]
mod macros;

mod bodies;
mod characters;
mod contact_editor;
#[path = "../../examples/figure.rs"]
mod figure;
mod fluids;
mod game;
mod lifecycle;
mod machines;
mod queries;
mod ragdolls;
mod replay;
mod saved_games;
mod transforms;
mod vehicles;
