//! The values that have been edited, and saving them for a game to load.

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
    /// Edited entities that a file could not name.
    nameless: EntityHashSet,
    /// Of the last save, or of an edit that could not be noted.
    outcome: String,
}

/// An edit of an entity, or with `None` of the default world's settings.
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

/// Puts another list in the place of what has been tuned, and returns the old one.
pub fn replace(world: &mut World, values: PhysicsTuning) -> PhysicsTuning {
    std::mem::replace(&mut *world.resource_mut::<Tuned>(), Tuned { values, ..default() }).values
}

/// After a rewind, which has put back the values from before.
pub fn apply_again(world: &mut World) {
    world.resource::<Tuned>().values.clone().apply(world);
}

/// Gives an entity a component, or takes it away, and notes that.
pub fn set<C: Tunable>(entity: &mut EntityWorldMut, value: Option<C>) {
    let (id, before) = (entity.id(), entity.get::<C>().cloned());
    entity.world_scope(|world| note(world, Some(id), [before.as_ref(), value.as_ref()]));
    match (value, entity.get_mut::<C>()) {
        (Some(value), Some(mut own)) => *own = value,
        (Some(value), None) => _ = entity.insert(value),
        (None, _) => _ = entity.remove::<C>(),
    }
}

/// The buttons that take tuned values out of the inspector.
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

/// They are kept through a restart or a rewind, so what a save would write must be open to view.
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

/// What the file has from before is kept, so one that cannot be read is left as it is.
fn save(values: &PhysicsTuning, path: &Path) -> Result<(), Box<dyn Error>> {
    let mut all = if path.exists() { PhysicsTuning::load(path)? } else { PhysicsTuning::default() };
    all.merge(values);
    let draft = path.with_added_extension("new");
    let written = std::fs::write(&draft, all.to_string()).and_then(|()| std::fs::rename(&draft, path));
    Ok(written.map_err(|error| format!("{}: {error}", path.display()))?)
}
