//! Pauses the first scene until it can be seen. Bevy compiles shaders in the background, and draws nothing whose shader
//! is not ready.

use bevy::prelude::*;
use bevy::render::render_resource::PipelineCache;
use bevy::render::{ExtractSchedule, MainWorld, RenderApp};

/// The number of frames to wait, since Bevy requests a shader some frames after the entity that needs it appears.
const QUIET_FRAMES: u32 = 5;

/// The number of frames that must still pass with no shader pending. It stays at zero once the first scene has begun.
#[derive(Resource)]
pub struct Compiling(u32);

impl Compiling {
    pub fn is_under_way(&self) -> bool {
        self.0 > 0
    }
}

pub fn plugin(app: &mut App) {
    app.insert_resource(Compiling(QUIET_FRAMES)).add_systems(Startup, |mut time: ResMut<Time<Virtual>>| time.pause());
    if let Some(renderer) = app.get_sub_app_mut(RenderApp) {
        renderer.add_systems(ExtractSchedule, count_down);
    }
}

fn count_down(mut game: ResMut<MainWorld>, pipelines: Res<PipelineCache>) {
    let mut compiling = game.resource_mut::<Compiling>();
    if compiling.is_under_way() {
        compiling.0 = if pipelines.waiting_pipelines().next().is_some() { QUIET_FRAMES } else { compiling.0 - 1 };
        if !compiling.is_under_way() {
            game.resource_mut::<Time<Virtual>>().unpause();
        }
    }
}
