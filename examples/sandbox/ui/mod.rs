//! The bar, the gallery, the inspector and the caption.

mod gallery;
mod labels;
mod layout;
mod theme;

use bevy::prelude::*;
use bevy_egui::egui::{self, Align, Align2, Color32, RichText, Ui};
use bevy_egui::{EguiContext, EguiPrimaryContextPass, PrimaryEguiContext};
use bevy_torsa::PhysicsTime;
use bevy_torsa::worlds::{PhysicsWorld2d, PhysicsWorld3d};
use bevy_torsa_inspector::{PhysicsInspector, inspector_ui};
pub use labels::Label;
use layout::Layout;

use crate::choice::Choice;
use crate::files::{self, Notice};
use crate::shaders::Compiling;
use crate::sliders;
use crate::tools::Tool;

const MARGIN: f32 = 8.0;
const WIDEST_CARD: f32 = 620.0;

/// The part of the window that the panels and the caption leave free, in fractions of the window's size.
#[derive(Resource)]
pub struct FreeArea(pub Rect);

#[derive(Resource, Clone, Copy)]
struct Panels {
    has_gallery: bool,
    has_inspector: bool,
    /// The dimension that the gallery offers.
    axes: usize,
}

pub fn plugin(app: &mut App) {
    // The inspector keeps running while its panel is hidden, since it drags bodies and records the timeline.
    let mut inspector = app.world_mut().resource_mut::<PhysicsInspector>();
    (inspector.records, inspector.has_window, inspector.toggle_key) = (true, false, None);
    inspector.has_tool_choice = false;
    app.insert_resource(FreeArea(Rect::new(0.0, 0.0, 1.0, 1.0)))
        .insert_resource(Panels { has_gallery: true, has_inspector: true, axes: 3 })
        .add_systems(Update, shortcuts)
        .add_systems(EguiPrimaryContextPass, show);
}

fn shortcuts(
    keys: Res<ButtonInput<KeyCode>>,
    mut panels: ResMut<Panels>,
    mut choice: ResMut<Choice>,
    mut time: ResMut<PhysicsTime>,
    mut worlds: Query<AnyOf<(&mut PhysicsWorld2d, &mut PhysicsWorld3d)>>,
) {
    for key in keys.get_just_pressed() {
        match key {
            KeyCode::F12 => panels.has_inspector ^= true,
            KeyCode::KeyR => choice.set_changed(),
            KeyCode::KeyP => {
                time.paused ^= true;
                for (plane, space) in &mut worlds {
                    plane.into_iter().for_each(|mut world| world.time.paused = time.paused);
                    space.into_iter().for_each(|mut world| world.time.paused = time.paused);
                }
            }
            _ => {}
        }
    }
}

fn show(
    world: &mut World,
    (contexts, windows): (&mut QueryState<&mut EguiContext, With<PrimaryEguiContext>>, &mut QueryState<&Window>),
    mut had_inspector: Local<Option<bool>>,
) {
    let Ok(context) = contexts.single_mut(world).map(|mut context| context.get_mut().clone()) else { return };
    let Ok(window) = windows.single(world).map(|window| egui::vec2(window.width(), window.height())) else { return };
    if had_inspector.is_none() {
        context.all_styles_mut(theme::style);
    }
    context.set_zoom_factor(layout::zoom(window));
    let screen = egui::Rect::from_min_size(egui::Pos2::ZERO, window / context.zoom_factor());

    let mut panels = *world.resource::<Panels>();
    if panels.has_gallery && panels.has_inspector && !layout::fits_both(screen) {
        // Only one panel fits, so the one that has just been opened is kept.
        let is_new = *had_inspector == Some(false);
        (panels.has_gallery, panels.has_inspector) = (!is_new, is_new);
    }
    *had_inspector = Some(panels.has_inspector);
    let layout = Layout::new(screen, panels.has_gallery, panels.has_inspector);
    let shown = if let Choice::BuiltIn(scene) = world.resource() { Some(*scene) } else { None };
    if let Some(Choice::File(_, scene)) = world.get_resource_ref::<Choice>().filter(Ref::is_changed).as_deref() {
        panels.axes = scene.dimension();
    }
    if panels.has_gallery
        && let Some(scene) = panel(&context, "gallery", layout.gallery, |ui| gallery::show(ui, shown, &mut panels.axes))
    {
        world.insert_resource(Choice::BuiltIn(scene));
    }
    if panels.has_inspector {
        panel(&context, "inspector", layout.inspector, |ui| {
            egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| inspector_ui(ui, world));
        });
    }
    panel(&context, "bar", layout.bar, |ui| ui.horizontal_centered(|ui| bar(ui, world, &mut panels)));
    world.insert_resource(panels);

    let caption = card(&context, "caption", layout.view, Align2::CENTER_BOTTOM, theme::PANEL, |ui| caption(ui, world));
    notice(&context, layout.view, &mut world.resource_mut::<Notice>());
    if world.get_resource::<Compiling>().is_some_and(Compiling::is_under_way) {
        let text = "Compiling shaders. The scene starts once it can be drawn.";
        card(&context, "compiling", layout.view, Align2::CENTER_CENTER, theme::PANEL, |ui| _ = ui.label(text));
    }
    let free = layout.view.with_max_y(caption.top().max(layout.view.center().y));
    let fraction = |corner: egui::Pos2| vec2(corner.x / screen.width(), corner.y / screen.height());
    world.insert_resource(FreeArea(Rect::from_corners(fraction(free.min), fraction(free.max))));
    _ = world.run_system_cached_with(labels::show, (context, layout.view));
}

/// Shows a panel as an egui `Area`, since `bevy_egui` does not count the pointer as captured over egui's own panels.
fn panel<R>(context: &egui::Context, id: &str, place: egui::Rect, contents: impl FnOnce(&mut Ui) -> R) -> R {
    let fill = |ui: &mut Ui| {
        ui.set_clip_rect(place);
        ui.painter().rect_filled(place, 0.0, theme::PANEL);
        ui.allocate_rect(place, egui::Sense::hover());
        contents(&mut ui.new_child(egui::UiBuilder::new().max_rect(place.shrink(MARGIN))))
    };
    egui::Area::new(egui::Id::new(id)).fixed_pos(place.min).constrain(false).fade_in(false).show(context, fill).inner
}

/// Shows a card that floats at an edge of the view, and returns its rectangle.
fn card(
    context: &egui::Context,
    id: &str,
    view: egui::Rect,
    edge: Align2,
    fill: Color32,
    contents: impl FnOnce(&mut Ui),
) -> egui::Rect {
    let area =
        egui::Area::new(egui::Id::new(id)).pivot(edge).fixed_pos(edge.pos_in_rect(&view.shrink(MARGIN))).fade_in(false);
    let framed = |ui: &mut Ui| {
        egui::Frame::new().fill(fill).corner_radius(6).inner_margin(MARGIN + 2.0).show(ui, |ui| {
            ui.set_width((view.width() - 5.0 * MARGIN).clamp(0.0, WIDEST_CARD));
            contents(ui);
        })
    };
    area.show(context, framed).response.rect
}

fn bar(ui: &mut Ui, world: &mut World, panels: &mut Panels) {
    ui.label(RichText::new("Torsa").heading().color(theme::HEADING));
    ui.toggle_value(&mut panels.has_gallery, "Scenes");
    ui.separator();
    ui.weak("Left button");
    let mut tool = world.resource_mut::<Tool>();
    for (number, (choice, _)) in (1..).zip(Tool::ALL) {
        if ui.selectable_label(*tool == choice, format!("{choice:?}")).on_hover_text(format!("Key {number}")).clicked()
        {
            *tool = choice;
        }
    }
    ui.separator();
    if ui.button("Restart").on_hover_text("Key R").clicked() {
        world.resource_mut::<Choice>().set_changed();
    }
    if cfg!(not(target_arch = "wasm32")) && ui.button("Save scene").on_hover_text("As a scene file").clicked() {
        _ = world.run_system_cached(files::save);
    }
    ui.with_layout(egui::Layout::right_to_left(Align::Center), |ui| {
        ui.toggle_value(&mut panels.has_inspector, "Inspector").on_hover_text("Key F12");
    });
}

fn caption(ui: &mut Ui, world: &mut World) {
    let choice = world.resource::<Choice>();
    let (title, about, axes) = match choice {
        Choice::BuiltIn(scene) => (scene.entry.title, scene.entry.about, scene.axes),
        Choice::File(path, scene) => {
            (path.as_str(), "It is loaded again whenever the file changes.", scene.dimension())
        }
    };
    ui.horizontal_wrapped(|ui| {
        ui.heading(title);
        if let Choice::BuiltIn(scene) = choice {
            ui.label(RichText::new(scene.entry.source()).small().color(theme::QUIET_TEXT));
        }
    });
    ui.label(about);
    if world.get_resource_mut().is_some_and(|mut own| sliders::show(ui, &mut own)) {
        world.resource_mut::<Choice>().set_changed();
    }
    let steering = if axes == 2 { "Right button: pan." } else { "Right button: orbit. Middle: pan." };
    ui.label(
        RichText::new(format!("{steering} Wheel: zoom. P: pause. Drop a scene file here to open it."))
            .small()
            .color(theme::QUIET_TEXT),
    );
}

fn notice(context: &egui::Context, view: egui::Rect, notice: &mut Notice) {
    let (text, fill) = match notice.clone() {
        Notice::None => return,
        Notice::News(text) => (text, theme::PANEL),
        Notice::Error(text) => (text, theme::ALARM),
    };
    card(context, "notice", view, Align2::CENTER_TOP, fill, |ui| {
        ui.label(text);
        if ui.button("Close").clicked() {
            *notice = Notice::None;
        }
    });
}
