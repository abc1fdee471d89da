//! Opens scene files that are dropped on the window, reloads them when they change, and saves them.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use bevy::ecs::query::QueryFilter;
use bevy::prelude::*;
use bevy::time::common_conditions::on_real_timer;

use bevy_torsa::prelude::*;

use torsa_scene::{Scene, SceneError, SceneView};

use crate::actors::Scripted;
use crate::camera::View;
use crate::choice::Choice;

const LOOK_EVERY: Duration = Duration::from_millis(250);

/// The result of the last file operation.
#[derive(Resource, Clone, Debug, Default, PartialEq)]
pub enum Notice {
    #[default]
    None,
    News(String),
    Error(String),
}

/// The file that was last opened, even if it had an error, and its stamp at that time.
#[derive(Resource, Default)]
struct Watched(Option<(PathBuf, Option<Stamp>)>);

/// A file's modification time and length.
type Stamp = (SystemTime, u64);

fn stamp(path: &Path) -> Option<Stamp> {
    std::fs::metadata(path).and_then(|file| Ok((file.modified()?, file.len()))).ok()
}

pub fn plugin(app: &mut App) {
    let systems =
        (follow_choice.run_if(resource_changed::<Choice>), take_drops, reload.run_if(on_real_timer(LOOK_EVERY)));
    app.init_resource::<Notice>()
        .init_resource::<Watched>()
        .add_message::<FileDragAndDrop>()
        .add_systems(Update, systems.chain());
}

/// Shows a loaded scene. If the file had an error, this reports it and keeps the current scene.
pub fn show(path: String, scene: Result<Scene, SceneError>, choice: &mut ResMut<Choice>, notice: &mut Notice) {
    *notice = match scene {
        Ok(scene) => {
            **choice = Choice::File(path, Box::new(scene));
            Notice::None
        }
        Err(error) => Notice::Error(format!("{path}: {error}")),
    };
}

fn follow_choice(choice: Res<Choice>, mut watched: ResMut<Watched>, mut notice: ResMut<Notice>) {
    let path = match &*choice {
        Choice::File(path, _) => Some(PathBuf::from(path)),
        Choice::BuiltIn(_) => None,
    };
    if path.as_ref() != watched.0.as_ref().map(|watched| &watched.0) || path.is_none() {
        watched.0 = path.map(|path| (path.clone(), stamp(&path)));
        *notice = Notice::None;
    }
}

fn open(path: PathBuf, watched: &mut Watched, choice: &mut ResMut<Choice>, notice: &mut Notice) {
    watched.0 = Some((path.clone(), stamp(&path)));
    show(path.display().to_string(), Scene::load(&path), choice, notice);
}

fn take_drops(
    mut drops: MessageReader<FileDragAndDrop>,
    mut watched: ResMut<Watched>,
    mut choice: ResMut<Choice>,
    mut notice: ResMut<Notice>,
) {
    for drop in drops.read() {
        if let FileDragAndDrop::DroppedFile { path_buf, .. } = drop {
            open(path_buf.clone(), &mut watched, &mut choice, &mut notice);
        }
    }
}

fn reload(mut watched: ResMut<Watched>, mut choice: ResMut<Choice>, mut notice: ResMut<Notice>) {
    if let Some((path, _)) = watched.0.clone().filter(|(path, before)| stamp(path) != *before) {
        open(path, &mut watched, &mut choice, &mut notice);
    }
}

/// Lists the parts of the current scene that a scene file cannot hold.
fn left_out(world: &mut World) -> String {
    fn has<F: QueryFilter>(world: &mut World) -> bool {
        world.query_filtered::<(), F>().iter(world).next().is_some()
    }
    let kinds = [
        (has::<Scripted>(world), "the code that steers and spawns things"),
        (has::<Or<(With<CustomField2d>, With<CustomField3d>)>>(world), "the fields that are code"),
        (has::<Or<(With<Waves2d>, With<Waves3d>)>>(world), "the waves"),
        (has::<With<Ragdoll3d>>(world), "the skeletons of ragdolls"),
        (
            has::<(With<PhysicsDisabled>, Without<RigidBody2d>, Without<RigidBody3d>)>(world),
            "what is disabled and is no body",
        ),
    ];
    let names: Vec<_> = kinds.into_iter().filter(|kind| kind.0).map(|kind| kind.1).collect();
    if names.is_empty() { String::new() } else { format!("\nLeft out: {}.", names.join(", ")) }
}

/// Captures the current state of the scene and its view, with a run time of ten seconds.
pub fn capture(world: &mut World) -> Result<Scene, SceneError> {
    let View { is_flat, target, height, angles } = *world.resource();
    let steps = (10.0 / world.resource::<Time<Fixed>>().timestep().as_secs_f64()).round() as u64;
    let scene = if is_flat { Scene::capture_app_2d(world, steps) } else { Scene::capture_app_3d(world, steps) };
    scene?.with_view(SceneView { target, height, angles })
}

/// Saves the scene to the working directory, under an unused name.
pub fn save(world: &mut World) {
    let name =
        (1..).map(|number| format!("scene-{number}.json")).find(|name| !Path::new(name).exists()).unwrap_or_default();
    let scene = capture(world).map_err(|error| error.to_string());
    *world.resource_mut() = match scene.and_then(|scene| scene.save(&name).map_err(|error| error.to_string())) {
        Ok(()) => {
            let path = std::path::absolute(&name).unwrap_or_else(|_| name.into());
            Notice::News(format!("Saved {}{}", path.display(), left_out(world)))
        }
        Err(error) => Notice::Error(format!("{name} was not saved: {error}")),
    };
}
