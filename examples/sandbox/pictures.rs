//! The command-line options that save screenshots.

use std::path::PathBuf;

use bevy::prelude::*;
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured};
use bevy::time::TimeUpdateStrategy;
use bevy_torsa::prelude::*;

/// The number of frames that are rendered, with physics paused, before the first screenshot. Earlier frames are not
/// rendered, since rendering takes most of the time without a graphics card.
const WARM_UP: u32 = 6;

#[derive(clap::Args, Resource, Clone)]
pub struct Options {
    /// Save a picture, and exit
    #[arg(long, value_name = "FILE.png")]
    screenshot: Option<PathBuf>,
    /// Frames, of one step each, to run before the picture
    #[arg(long, value_name = "N", default_value_t = 120, requires = "screenshot")]
    frames: u32,
    /// Save this many pictures, 3 steps apart, with their numbers after the file's name
    #[arg(long, value_name = "N", requires = "screenshot", value_parser = clap::value_parser!(u32).range(1..))]
    film: Option<u32>,
}

impl Options {
    pub fn are_wanted(&self) -> bool {
        self.screenshot.is_some()
    }
}

impl Plugin for Options {
    fn build(&self, app: &mut App) {
        if self.are_wanted() {
            app.insert_resource(self.clone())
                .insert_resource(TimeUpdateStrategy::FixedTimesteps(1))
                .add_systems(Update, photograph);
        }
    }
}

fn photograph(
    options: Res<Options>,
    (mut time, mut pace): (ResMut<PhysicsTime>, ResMut<TimeUpdateStrategy>),
    mut camera: Single<&mut Camera>,
    mut frame: Local<u32>,
    mut commands: Commands,
) {
    *frame += 1;
    let count = options.film.unwrap_or(1);
    let number = frame.checked_sub(options.frames.saturating_add(WARM_UP));
    (time.paused, camera.is_active) = (*frame > options.frames && number.is_none(), *frame >= options.frames);
    let Some((number, path)) = number.filter(|&number| number < count).zip(options.screenshot.clone()) else { return };
    *pace = TimeUpdateStrategy::FixedTimesteps(3);
    let path = if options.film.is_some() { path.with_extension(format!("{number:04}.png")) } else { path };
    commands.spawn(Screenshot::primary_window()).observe(
        move |shot: On<ScreenshotCaptured>, mut exit: MessageWriter<AppExit>| {
            let save = || -> Result { Ok(shot.image.clone().try_into_dynamic()?.to_rgb8().save(&path)?) };
            if let Err(error) = save() {
                eprintln!("{}: {error}", path.display());
                exit.write(AppExit::error());
            } else if number + 1 == count {
                exit.write(AppExit::Success);
            }
        },
    );
}
