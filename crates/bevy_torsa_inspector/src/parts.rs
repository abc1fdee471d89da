//! The Parts tab: joints, fluids, vehicles, wheels and ragdolls.

use bevy::prelude::*;
use bevy_egui::egui::{self, Ui};

use crate::PhysicsInspector;
use crate::inspected::{Inspected, name_of};

pub fn show<D: Inspected>(ui: &mut Ui, world: &mut World) {
    let parts = D::parts(world);
    let mut selected = world.resource::<PhysicsInspector>().selected_part;
    let rows = egui::ScrollArea::vertical().id_salt("parts").max_height(100.0).auto_shrink([false, true]);
    rows.show_rows(ui, ui.spacing().interact_size.y, parts.len(), |ui, shown| {
        for &(entity, sort) in &parts[shown] {
            ui.selectable_value(&mut selected, Some(entity), format!("{sort}: {}", name_of(world, entity)));
        }
    });
    ui.separator();
    world.resource_mut::<PhysicsInspector>().selected_part = selected;
    match selected.filter(|&entity| parts.iter().any(|part| part.0 == entity)) {
        Some(entity) => D::edit_part(ui, &mut world.entity_mut(entity)),
        None if parts.is_empty() => _ = ui.label("There are no joints, fluids, vehicles or ragdolls."),
        None => _ = ui.label("Click one in the list."),
    }
}

/// The entities that have a component, each with what it is called.
pub fn list<C: Component>(world: &mut World, sort: &'static str) -> Vec<(Entity, &'static str)> {
    world.query_filtered::<Entity, With<C>>().iter(world).map(|entity| (entity, sort)).collect()
}
