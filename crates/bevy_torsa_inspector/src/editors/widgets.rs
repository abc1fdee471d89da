//! Editors for single values. Each returns whether it changed the value.

use bevy::prelude::*;
use bevy_egui::egui::{self, Color32, DragValue, Slider, SliderClamping, Ui};
use bevy_torsa::Integrator;
use bevy_torsa::engine::Linear;

use crate::numbers::Units;
use crate::tuned::{self, Tunable};

/// The change per point of drag, for a plain number or for a length in metres.
const DRAG_STEP: f32 = 0.05;

pub fn number(value: &mut f32) -> DragValue<'_> {
    let parser = if_retyped(*value);
    DragValue::new(value).custom_formatter(|value, _| figures(value)).custom_parser(parser)
}

fn figures(value: f64) -> String {
    match value.abs() {
        0.0 => "0".to_owned(),
        ..0.001 => format!("{value:.1e}"),
        ..0.1 => format!("{value:.4}"),
        _ => format!("{value:.2}"),
    }
}

/// Returns a parser that ignores unchanged text. egui parses a field when it loses focus, which would otherwise round a
/// value that was never edited.
fn if_retyped(value: f32) -> impl Fn(&str) -> Option<f64> {
    move |text| text.trim().parse().ok().filter(|_| text != figures(value.into()))
}

pub fn vector<V: Linear>(ui: &mut Ui, label: &str, value: &mut V) -> bool {
    stepped(ui, label, value, DRAG_STEP)
}

/// Edits a quantity whose unit includes a length, which is written as `L` in `unit`.
pub fn measure<V: Linear>(ui: &mut Ui, (name, unit): (&str, &str), value: &mut V, units: Units) -> bool {
    stepped(ui, &units.label(name, unit), value, DRAG_STEP * units.0)
}

fn stepped<V: Linear>(ui: &mut Ui, label: &str, value: &mut V, step: f32) -> bool {
    let mut changed = false;
    ui.horizontal_wrapped(|ui| {
        let mut fields = Vec::new();
        *value = V::from_fn(|axis| {
            let mut part = value.at(axis);
            fields.push(ui.add(number(&mut part).speed(step)));
            part
        });
        let label = ui.label(label).id;
        fields.into_iter().for_each(|field| changed |= field.labelled_by(label).changed());
    });
    changed
}

/// Shows a slider from 0 to `max`. A value outside that range is shown but not clamped.
pub fn slider(ui: &mut Ui, label: &str, value: &mut f32, max: f32) -> bool {
    let parser = if_retyped(*value);
    let slider = Slider::new(value, 0.0..=max).clamping(SliderClamping::Never).text(label);
    ui.add(slider.custom_formatter(|value, _| figures(value)).custom_parser(parser)).changed()
}

pub fn swatch(ui: &mut Ui, color: Color32) {
    let (rect, _) = ui.allocate_exact_size(egui::Vec2::splat(10.0), egui::Sense::hover());
    ui.painter().rect_filled(rect, 2.0, color);
}

pub fn integrator(ui: &mut Ui, integrator: &mut Integrator) -> bool {
    let before = *integrator;
    egui::ComboBox::from_label("Integrator").selected_text(format!("{before:?}")).show_ui(ui, |ui| {
        Integrator::ALL.iter().for_each(|&scheme| _ = ui.selectable_value(integrator, scheme, format!("{scheme:?}")));
    });
    before != *integrator
}

/// Shows a component, or `fallback` where the entity has none, and writes it only if it is edited.
pub fn component<C: Tunable>(entity: &mut EntityWorldMut, fallback: C, edit: impl FnOnce(&mut C) -> bool) {
    let mut value = entity.get::<C>().cloned().unwrap_or(fallback);
    if edit(&mut value) {
        tuned::set(entity, Some(value));
    }
}

/// Works like [`component`] for run-time state, such as a pose or a velocity. The edit is not recorded as tuning.
pub fn state<C: Component + Clone>(entity: &mut EntityWorldMut, edit: impl FnOnce(&mut C) -> bool) {
    if let Some(mut value) = entity.get::<C>().cloned()
        && edit(&mut value)
    {
        entity.insert(value);
    }
}

/// Shows a checkbox that inserts the component `fresh` or removes it.
pub fn switch<C: Tunable>(ui: &mut Ui, entity: &mut EntityWorldMut, label: &str, fresh: C) {
    let mut is_on = entity.contains::<C>();
    if ui.checkbox(&mut is_on, label).changed() {
        tuned::set(entity, is_on.then_some(fresh));
    }
}

/// Shows a button that removes a component, if the entity has that component.
pub fn reset<C: Tunable>(ui: &mut Ui, entity: &mut EntityWorldMut, label: &str) {
    if entity.contains::<C>() && ui.small_button(label).clicked() {
        tuned::set::<C>(entity, None);
    }
}
