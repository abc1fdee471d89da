//! Choosing, loading and saving scenes.

use std::path::Path;

use bevy::prelude::*;
use bevy_egui::{EguiContexts, EguiPrimaryContextPass, egui};
use bevy_torsa::fluid::{Fluid2d, Fluid3d};
use bevy_torsa::prelude::*;
use bevy_torsa_inspector::PhysicsInspector;
use torsa_scene::Scene;

use crate::camera::View;
use crate::scenes::{self, BuiltIn};
use crate::stage::Prop;

/// The scene that is shown. Changing or touching it loads it afresh.
#[derive(Resource, Clone)]
pub enum Choice {
    BuiltIn(BuiltIn),
    File(String, Scene),
}

impl Choice {
    pub fn find(name: &str) -> Result<Self, String> {
        match scenes::all().into_iter().find(|scene| scene.name.eq_ignore_ascii_case(name)) {
            Some(scene) => Ok(Self::BuiltIn(scene)),
            None if !Path::new(name).exists() => {
                Err(format!("{name} is neither a file nor a built-in scene; --list names those"))
            }
            None => Scene::load(name)
                .map(|scene| Self::File(name.to_owned(), scene))
                .map_err(|error| format!("{name}: {error}")),
        }
    }
}

pub fn plugin(app: &mut App) {
    app.init_resource::<Status>()
        .add_systems(PreUpdate, load.run_if(resource_changed::<Choice>))
        .add_systems(EguiPrimaryContextPass, show);
}

type Physical = Or<(
    With<Prop>,
    With<RigidBody2d>,
    With<RigidBody3d>,
    With<Collider2d>,
    With<Collider3d>,
    With<Joint2d>,
    With<Joint3d>,
    With<ForceField2d>,
    With<ForceField3d>,
    With<Fluid2d>,
    With<Fluid3d>,
)>;

fn load(world: &mut World) {
    for entity in world.query_filtered::<Entity, Physical>().iter(world).collect::<Vec<_>>() {
        _ = world.try_despawn(entity);
    }
    world.insert_resource(PhysicsSettings2d::default());
    world.insert_resource(PhysicsSettings3d::default());
    world.insert_resource(PhysicsGizmos::default());
    world.resource_mut::<Time<Fixed>>().set_timestep_hz(64.0);
    PhysicsInspector::forget_past(world);
    match world.resource::<Choice>().clone() {
        Choice::BuiltIn(scene) => (scene.build)(world),
        Choice::File(_, scene) => {
            let bodies = scene.spawn(world).bodies;
            let places: Vec<_> =
                bodies.iter().filter_map(|&body| Some(world.get::<Transform>(body)?.translation)).collect();
            let target = places.iter().sum::<Vec3>() / places.len().max(1) as f32;
            let radius = places.iter().map(|place| place.distance(target)).fold(4.0, f32::max);
            world.insert_resource(View::new(scene.dimension(), target, 3.0 * radius));
        }
    }
    RefreshPhysics.apply(world);
}

/// What came of the last save.
#[derive(Resource, Default)]
struct Status(String);

fn show(mut contexts: EguiContexts, mut choice: ResMut<Choice>, status: Res<Status>, mut commands: Commands) -> Result {
    let (name, about) = match &*choice {
        Choice::BuiltIn(scene) => (scene.name.clone(), scene.about),
        Choice::File(name, _) => (name.clone(), "A scene file."),
    };
    egui::Window::new("Scene").default_pos([8.0, 8.0]).default_width(250.0).show(contexts.ctx_mut()?, |ui| {
        ui.horizontal(|ui| {
            egui::ComboBox::from_id_salt("scene").selected_text(&name).width(130.0).height(600.0).show_ui(ui, |ui| {
                for scene in scenes::all() {
                    if ui.selectable_label(scene.name == name, &scene.name).clicked() {
                        *choice = Choice::BuiltIn(scene);
                    }
                }
            });
            if ui.button("Restart").clicked() {
                choice.set_changed();
            }
            if ui.button("Save").clicked() {
                commands.run_system_cached(save);
            }
        });
        ui.label(about);
        ui.weak("Left button: drag a body. Right: orbit. Middle: pan. Wheel: zoom. F12: inspector.");
        if !status.0.is_empty() {
            ui.label(&status.0);
        }
    });
    Ok(())
}

/// To the working folder, under a name that is not taken, with ten seconds to run.
fn save(plane: Physics2d, space: Physics3d, view: Res<View>, time: Res<Time<Fixed>>, mut status: ResMut<Status>) {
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
    status.0 = outcome.map_or_else(|error| format!("{name} was not saved: {error}"), |()| format!("Saved {name}"));
}
