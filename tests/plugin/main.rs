//! The plugin's behaviour, through a headless app.

#[macro_use]
#[path = "../../crates/torsa/tests/engine/macros.rs"]
mod macros;

mod bodies;
mod characters;
mod characters_in_the_world;
mod contact_editor;
mod defaults;
mod far_away;
#[path = "../../examples/figure.rs"]
mod figure;
mod fluids;
mod game;
mod gltf;
mod lifecycle;
mod machines;
mod meshes;
mod mistakes;
mod neighbours;
mod queries;
mod ragdolls;
mod random_edits;
mod recipes;
mod replay;
mod reports;
mod saved_games;
mod splits;
mod sprites;
mod stored;
mod systems;
mod teleports;
mod templates;
mod transforms;
mod tuning;
mod vehicles;
mod worlds;
