//! Scenes to watch, poke and tune. Run it with `--help` for its options.

mod actors;
mod bounds;
mod camera;
mod choice;
#[path = "../figure.rs"]
mod figure;
mod files;
mod kit;
mod looks;
mod palette;
mod pictures;
mod scenes;
mod shaders;
mod sliders;
mod stage;
#[cfg(test)]
mod tests;
mod tools;
mod ui;
#[cfg(target_arch = "wasm32")]
mod web;

use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::window::WindowResolution;
use bevy_torsa::prelude::*;
use bevy_torsa_inspector::PhysicsInspectorPlugin;
use choice::Choice;
use clap::Parser;

/// Torsa's sandbox: scenes to watch, poke and tune.
#[derive(Parser)]
#[command(name = "sandbox")]
struct Arguments {
    /// A built-in scene, or a scene file
    #[arg(long, value_name = "NAME_OR_FILE", default_value = "playground-3d")]
    scene: String,
    /// List the built-in scenes
    #[arg(long)]
    list: bool,
    /// The size of the window
    #[arg(long, num_args = 2, value_names = ["WIDTH", "HEIGHT"], default_values_t = [1280, 720], value_parser = clap::value_parser!(u32).range(200..=8192))]
    size: Vec<u32>,
    #[command(flatten)]
    pictures: pictures::Options,
}

fn main() -> AppExit {
    let arguments = Arguments::parse();
    if arguments.list {
        scenes::all().for_each(|scene| println!("{:20}{}", scene.name(), scene.entry.about));
        return AppExit::Success;
    }
    let choice = match Choice::find(&arguments.scene) {
        Ok(choice) => choice,
        Err(error) => {
            eprintln!("{error}");
            return AppExit::from_code(2);
        }
    };
    let mut app = App::new();
    let window = Window {
        title: "Torsa sandbox".into(),
        resolution: WindowResolution::new(arguments.size[0], arguments.size[1]),
        fit_canvas_to_parent: true,
        ..default()
    };
    // Bevy draws nothing until its shader is ready, so screenshots need shaders to be compiled synchronously.
    let renderer = RenderPlugin { synchronous_pipeline_compilation: arguments.pictures.are_wanted(), ..default() };
    app.add_plugins(DefaultPlugins.set(WindowPlugin { primary_window: Some(window), ..default() }).set(renderer));
    if !arguments.pictures.are_wanted() {
        app.add_plugins(shaders::plugin);
    }
    app.add_plugins((simulation, camera::plugin, looks::plugin, tools::plugin, ui::plugin, arguments.pictures))
        .insert_resource(choice);
    #[cfg(target_arch = "wasm32")]
    app.add_systems(First, web::take_requests);
    app.run()
}

/// Adds everything that can run without a window.
fn simulation(app: &mut App) {
    app.add_plugins((Physics2dPlugin::default(), Physics3dPlugin::default(), PhysicsInspectorPlugin::default()))
        .add_plugins((actors::plugin, bounds::plugin, choice::plugin, files::plugin, scenes::plugin));
}
