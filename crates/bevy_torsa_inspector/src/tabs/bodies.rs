//! The Bodies tab: the searchable list.

use std::marker::PhantomData;

use bevy::prelude::*;
use bevy_egui::egui::{self, Ui};

use crate::editors::body;
use crate::inspected::Inspected;
use crate::names::{description, name_of};
use crate::{PhysicsInspector, PointerTool, shown_world};

/// The list is rebuilt at this interval in frames, even if the search, the world and the body count are unchanged.
const REFRESH_FRAMES: u64 = 30;

/// The bodies that match the search.
#[derive(Resource, Default)]
struct List<D: Inspected> {
    search: String,
    /// The body count, the world and the refresh interval that `matches` was built for.
    occasion: Option<(usize, Option<Entity>, u64)>,
    matches: Vec<Entity>,
    dimension: PhantomData<D>,
}

pub fn show<D: Inspected>(ui: &mut Ui, world: &mut World) {
    let mut list = world.remove_resource::<List<D>>().unwrap_or_default();
    let is_new_search =
        ui.add(egui::TextEdit::singleline(&mut list.search).hint_text("Search by name, kind, shape or id")).changed();
    let mut bodies = world.query_filtered::<Entity, With<D::RigidBody>>();
    let total = bodies.iter(world).len();
    let occasion = (total, shown_world::entity::<D>(world), ui.ctx().cumulative_frame_nr() / REFRESH_FRAMES);
    if list.occasion.replace(occasion) != Some(occasion) || is_new_search {
        let search = list.search.to_lowercase();
        let matches = |&entity: &Entity| search.is_empty() || row(world, entity).to_lowercase().contains(&search);
        list.matches = bodies.iter(world).filter(matches).collect();
        list.matches.sort_unstable_by_key(|entity| entity.index_u32());
        super::keep_shown::<D, _>(world, &mut list.matches, |&entity| entity);
    }
    let mut inspector = world.resource::<PhysicsInspector>().clone();
    let rows = egui::ScrollArea::vertical().id_salt("bodies").max_height(100.0).auto_shrink([false, true]);
    rows.show_rows(ui, ui.spacing().interact_size.y, list.matches.len(), |ui, shown| {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Truncate);
        for &entity in &list.matches[shown] {
            if ui.selectable_label(inspector.selected == Some(entity), row(world, entity)).clicked() {
                inspector.choose(Some(entity), None, ui.input(|input| input.modifiers.shift));
            }
        }
    });
    ui.weak(format!("{} of {total} bodies", list.matches.len()));
    world.insert_resource(list);

    if inspector.has_tool_choice {
        ui.horizontal(|ui| {
            ui.label("Left button:");
            for tool in [PointerTool::Off, PointerTool::Select, PointerTool::Drag, PointerTool::Flick] {
                ui.selectable_value(&mut inspector.tool, tool, format!("{tool:?}"));
            }
        });
    }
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

fn row(world: &World, entity: Entity) -> String {
    match world.get::<Name>(entity) {
        Some(name) => format!("{name} ({})", description(world, entity)),
        None => name_of(world, entity),
    }
}
