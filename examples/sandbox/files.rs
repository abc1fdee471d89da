//! Scene files: opened by a drop on the window, loaded again when they change, and saved.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy::time::common_conditions::on_real_timer;
use bevy_torsa::fluid::{Waves2d, Waves3d};
use bevy_torsa::prelude::*;
use bevy_torsa::worlds::{PhysicsWorld2d, PhysicsWorld3d};
use torsa_scene::{Scene, SceneError};

use crate::camera::View;
use crate::choice::Choice;

const LOOK_EVERY: Duration = Duration::from_millis(250);

/// What came of the last thing that was done with a file.
#[derive(Resource, Clone, Debug, Default, PartialEq)]
pub enum Notice {
    #[default]
    None,
    News(String),
    Error(String),
}

/// The file that was last opened, also if it had an error, and how it then was.
#[derive(Resource, Default)]
struct Watched(Option<(PathBuf, Option<Stamp>)>);

/// The time of its last change, and its length.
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

/// A file with an error leaves the scene as it is.
pub fn show(path: String, scene: Result<Scene, SceneError>, choice: &mut ResMut<Choice>, notice: &mut Notice) {
    *notice = match scene {
        Ok(scene) => {
            **choice = Choice::File(path, scene);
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

type Any<'w, 's, A, B> = Query<'w, 's, (), Or<(With<A>, With<B>)>>;

/// What a scene may have that a scene file cannot hold.
#[derive(SystemParam)]
pub struct LeftOut<'w, 's> {
    characters: Any<'w, 's, Character2d, Character3d>,
    worlds: Any<'w, 's, PhysicsWorld2d, PhysicsWorld3d>,
    disabled: Query<'w, 's, (), With<PhysicsDisabled>>,
    fields: Any<'w, 's, CustomField2d, CustomField3d>,
    waves: Any<'w, 's, Waves2d, Waves3d>,
}

impl LeftOut<'_, '_> {
    fn sentence(&self) -> String {
        let counts = [
            (self.characters.count(), "the controllers of characters"),
            (self.worlds.count(), "the other worlds"),
            (self.disabled.count(), "what is disabled"),
            (self.fields.count(), "the fields that are code"),
            (self.waves.count(), "the waves"),
        ];
        let names: Vec<_> = counts.into_iter().filter(|entry| entry.0 > 0).map(|entry| entry.1).collect();
        if names.is_empty() { String::new() } else { format!("\nLeft out: {}.", names.join(", ")) }
    }
}

/// To the working folder, under a name that is not taken, with ten seconds to run.
pub fn save(
    plane: Physics2d,
    space: Physics3d,
    view: Res<View>,
    time: Res<Time<Fixed>>,
    left_out: LeftOut,
    mut notice: ResMut<Notice>,
) {
    let hz = 1.0 / time.timestep().as_secs_f64();
    let steps = (10.0 * hz).round() as u64;
    let scene = if view.is_flat {
        Scene::capture_2d(plane.engine(), hz, steps)
    } else {
        Scene::capture_3d(space.engine(), hz, steps)
    };
    let name =
        (1..).map(|number| format!("scene-{number}.json")).find(|name| !Path::new(name).exists()).unwrap_or_default();
    let outcome =
        scene.map_err(|error| error.to_string()).and_then(|scene| scene.save(&name).map_err(|error| error.to_string()));
    *notice = match outcome {
        Ok(()) => {
            let path = std::path::absolute(&name).unwrap_or_else(|_| name.into());
            Notice::News(format!("Saved {}{}", path.display(), left_out.sentence()))
        }
        Err(error) => Notice::Error(format!("{name} was not saved: {error}")),
    };
}
