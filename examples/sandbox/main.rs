//! Scenes to watch, poke and tune. Run it with `--help` for its options.

mod actors;
mod camera;
#[path = "../figure.rs"]
mod figure;
mod looks;
mod menu;
mod scenes;
mod stage;

use std::path::PathBuf;

use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured};
use bevy::time::TimeUpdateStrategy;
use bevy_torsa::prelude::*;
use bevy_torsa_inspector::{PhysicsInspector, PhysicsInspectorPlugin};
use clap::Parser;
use menu::Choice;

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
    /// Save a picture, and exit
    #[arg(long, value_name = "FILE.png")]
    screenshot: Option<PathBuf>,
    /// Frames, of one step each, to run before the picture
    #[arg(long, value_name = "N", default_value_t = 120, requires = "screenshot")]
    frames: u32,
}

fn main() -> AppExit {
    let arguments = Arguments::parse();
    if arguments.list {
        scenes::all().iter().for_each(|scene| println!("{:20}{}", scene.name, scene.about));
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
    let window = Window { title: "Torsa sandbox".into(), ..default() };
    // Nothing is drawn until its shader is ready, so a picture must wait for them.
    let renderer = RenderPlugin { synchronous_pipeline_compilation: arguments.screenshot.is_some(), ..default() };
    app.add_plugins(DefaultPlugins.set(WindowPlugin { primary_window: Some(window), ..default() }).set(renderer))
        .add_plugins((Physics2dPlugin::default(), Physics3dPlugin::default(), PhysicsInspectorPlugin::default()))
        .add_plugins((actors::plugin, camera::plugin, looks::plugin, menu::plugin))
        .insert_resource(choice);
    app.world_mut().resource_mut::<PhysicsInspector>().records = true;
    if let Some(path) = arguments.screenshot {
        app.insert_resource(TimeUpdateStrategy::FixedTimesteps(1))
            .add_systems(Update, photograph(path, arguments.frames));
    }
    app.run()
}

fn photograph(
    path: PathBuf,
    frames: u32,
) -> impl FnMut(Commands, Single<&mut Camera>, ResMut<PhysicsTime>, Local<u32>) {
    // Only the last few frames are drawn, which is what takes the time without a graphics card.
    const DRAWN_FRAMES: u32 = 6;
    move |mut commands, mut camera, mut time, mut frame| {
        *frame += 1;
        (time.paused, camera.is_active) = (*frame > frames, *frame >= frames);
        if *frame == frames.saturating_add(DRAWN_FRAMES) {
            let path = path.clone();
            commands.spawn(Screenshot::primary_window()).observe(
                move |shot: On<ScreenshotCaptured>, mut exit: MessageWriter<AppExit>| {
                    let save = || -> Result { Ok(shot.image.clone().try_into_dynamic()?.to_rgb8().save(&path)?) };
                    exit.write(
                        save()
                            .inspect_err(|error| eprintln!("{}: {error}", path.display()))
                            .map_or(AppExit::error(), |()| AppExit::Success),
                    );
                },
            );
        }
    }
}
