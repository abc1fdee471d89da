//! Records the values that have been edited, and saves them for a game to load.

use std::error::Error;
use std::path::Path;

use bevy::ecs::component::Mutable;
use bevy::ecs::entity::EntityHashSet;
use bevy::prelude::*;
use bevy_egui::egui::{self, Ui};
use bevy_torsa::tuning::PhysicsTuning;

use crate::PhysicsInspector;
use crate::names::name_of;

pub trait Tunable: Component<Mutability = Mutable> + Reflect + TypePath + Clone {}

impl<C: Component<Mutability = Mutable> + Reflect + TypePath + Clone> Tunable for C {}

#[derive(Resource, Default)]
pub struct Tuned {
    values: PhysicsTuning,
    /// The edited entities that have no `Name`, so that a file cannot refer to them.
    nameless: EntityHashSet,
    /// The message from the last save, or from an edit that could not be recorded.
    outcome: String,
}

/// Records an edit, given as the values before and after. An `entity` of `None` means the default world's settings.
pub fn note<C: Tunable>(world: &mut World, entity: Option<Entity>, edit: [Option<&C>; 2]) {
    let name = entity.and_then(|entity| world.get::<Name>(entity)).cloned();
    let types = world.resource::<AppTypeRegistry>().clone();
    let mut tuned = world.resource_mut::<Tuned>();
    if entity.is_some() && name.is_none() {
        return tuned.nameless.extend(entity);
    }
    let noted = tuned.values.note(name.as_deref(), edit, &types.read());
    tuned.outcome = noted.err().map(|error| format!("That edit cannot be saved. {error}")).unwrap_or_default();
}

/// Replaces the list of tuned values, and returns the old list.
pub fn replace(world: &mut World, values: PhysicsTuning) -> PhysicsTuning {
    std::mem::replace(&mut *world.resource_mut::<Tuned>(), Tuned { values, ..default() }).values
}

/// Applies the tuned values again after a rewind, which has restored the earlier values.
pub fn apply_again(world: &mut World) {
    world.resource::<Tuned>().values.clone().apply(world);
}

/// Sets or removes an entity's component, and records the edit.
pub fn set<C: Tunable>(entity: &mut EntityWorldMut, value: Option<C>) {
    let (id, before) = (entity.id(), entity.get::<C>().cloned());
    entity.world_scope(|world| note(world, Some(id), [before.as_ref(), value.as_ref()]));
    match (value, entity.get_mut::<C>()) {
        (Some(value), Some(mut own)) => *own = value,
        (Some(value), None) => _ = entity.insert(value),
        (None, _) => _ = entity.remove::<C>(),
    }
}

/// Shows the buttons that copy and save tuned values.
pub fn show(ui: &mut Ui, world: &mut World, as_rust: Option<String>) {
    let path = world.resource::<PhysicsInspector>().tuning_file.clone();
    ui.horizontal_wrapped(|ui| {
        if let Some(code) = as_rust
            && ui.button("Copy as Rust").clicked()
        {
            ui.ctx().copy_text(code);
        }
        let mut tuned = world.resource_mut::<Tuned>();
        let save_button = ui.add_enabled(!tuned.values.is_empty(), egui::Button::new("Save tuning"));
        if save_button.on_hover_text(format!("Adds all that has been edited to {}", path.display())).clicked() {
            tuned.outcome = match save(&tuned.values, &path) {
                Ok(()) => format!("Saved. In the game: app.insert_resource(PhysicsTuning::load({path:?})?)"),
                Err(error) => format!("Not saved. {error}"),
            };
        }
    });
    show_values(ui, &mut world.resource_mut::<Tuned>());
    let tuned = world.resource::<Tuned>();
    if !tuned.outcome.is_empty() {
        ui.label(&tuned.outcome);
    }
    if let Some(&entity) = tuned.nameless.iter().find(|&&entity| world.get_entity(entity).is_ok()) {
        ui.label(format!("Edits of entities with no Name are not saved, as of {}.", name_of(world, entity)));
    }
}

/// Lists the tuned values. They survive a restart or a rewind, so the user must be able to see what a save would write.
fn show_values(ui: &mut Ui, tuned: &mut Tuned) {
    if tuned.values.is_empty() {
        return;
    }
    ui.collapsing("All that is tuned", |ui| {
        let text = tuned.values.to_string();
        ui.horizontal(|ui| {
            if ui.button("Copy all as Rust").clicked() {
                ui.ctx().copy_text(format!("app.insert_resource(r##\"{text}\"##.parse::<PhysicsTuning>()?);\n"));
            }
            if ui.button("Forget all").clicked() {
                *tuned = Tuned::default();
            }
        });
        ui.add(egui::Label::new(egui::RichText::new(text).monospace()).wrap());
    });
}

/// Merges the tuned values into a file. Its earlier values are kept, so a file that cannot be read is not overwritten.
fn save(values: &PhysicsTuning, path: &Path) -> Result<(), Box<dyn Error>> {
    let mut all = if path.exists() { PhysicsTuning::load(path)? } else { PhysicsTuning::default() };
    all.merge(values);
    let draft = path.with_added_extension("new");
    let written = std::fs::write(&draft, all.to_string()).and_then(|()| std::fs::rename(&draft, path));
    Ok(written.map_err(|error| format!("{}: {error}", path.display()))?)
}
