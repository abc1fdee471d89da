//! The Bodies tab: the searchable list.

use std::marker::PhantomData;

use bevy::prelude::*;
use bevy_egui::egui::{self, Ui};

use crate::inspected::{Inspected, name_of};
use crate::{PhysicsInspector, PointerTool, body};

/// The bodies that match the search. It is made anew only when that or their number changes.
#[derive(Resource, Default)]
struct List<D: Inspected> {
    search: String,
    total: Option<usize>,
    matches: Vec<Entity>,
    dimension: PhantomData<D>,
}

pub fn show<D: Inspected>(ui: &mut Ui, world: &mut World) {
    let mut list = world.remove_resource::<List<D>>().unwrap_or_default();
    let is_new_search =
        ui.add(egui::TextEdit::singleline(&mut list.search).hint_text("Search by name or id")).changed();
    let mut bodies = world.query_filtered::<(Entity, Option<&Name>), With<D::RigidBody>>();
    let total = bodies.iter(world).len();
    if list.total.replace(total) != Some(total) || is_new_search {
        let search = list.search.to_lowercase();
        let is_id = search.starts_with(|first: char| first.is_ascii_digit());
        let matches = |(entity, name): &(Entity, Option<&Name>)| {
            search.is_empty()
                || name.is_some_and(|name| name.to_lowercase().contains(&search))
                || is_id && entity.to_string().starts_with(&search)
        };
        list.matches = bodies.iter(world).filter(matches).map(|entry| entry.0).collect();
    }
    let mut inspector = world.resource::<PhysicsInspector>().clone();
    let rows = egui::ScrollArea::vertical().id_salt("bodies").max_height(100.0).auto_shrink([false, true]);
    rows.show_rows(ui, ui.spacing().interact_size.y, list.matches.len(), |ui, shown| {
        for &entity in &list.matches[shown] {
            ui.selectable_value(&mut inspector.selected, Some(entity), name_of(world, entity));
        }
    });
    ui.weak(format!("{} of {total} bodies", list.matches.len()));
    world.insert_resource(list);

    ui.horizontal(|ui| {
        ui.label("Left button:");
        for tool in [PointerTool::Off, PointerTool::Select, PointerTool::Drag, PointerTool::Flick] {
            ui.selectable_value(&mut inspector.tool, tool, format!("{tool:?}"));
        }
    });
    ui.horizontal(|ui| {
        ui.checkbox(&mut inspector.shows_trail, "Trail");
        ui.checkbox(&mut inspector.shows_forecast, "Predicted path");
    });
    ui.separator();
    let selected = inspector.selected.filter(|&entity| world.get::<D::RigidBody>(entity).is_some());
    world.insert_resource(inspector);
    match selected {
        Some(entity) => body::show::<D>(ui, world, entity),
        None => _ = ui.label("Click a body in the view or in the list."),
    }
}
