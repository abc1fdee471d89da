//! Editors for single values. Each returns whether it changed the value.

use bevy::ecs::component::Mutable;
use bevy::prelude::*;
use bevy_egui::egui::{self, DragValue, Slider, SliderClamping, Ui};
use bevy_torsa::engine::Linear;
use bevy_torsa::{Damping, Integrator};

/// 1/s. Where the sliders of damping end.
const DAMPING_RANGE: f32 = 5.0;

pub fn vector<V: Linear>(ui: &mut Ui, label: &str, value: &mut V) -> bool {
    let mut changed = false;
    ui.horizontal(|ui| {
        *value = V::from_fn(|axis| {
            let mut part = value.at(axis);
            changed |= ui.add(DragValue::new(&mut part).speed(0.05).max_decimals(3)).changed();
            part
        });
        ui.label(label);
    });
    changed
}

/// A value beyond the slider's range is shown, and left as it is.
pub fn slider(ui: &mut Ui, label: &str, value: &mut f32, max: f32) -> bool {
    ui.add(Slider::new(value, 0.0..=max).clamping(SliderClamping::Never).max_decimals(3).text(label)).changed()
}

pub fn damping(ui: &mut Ui, damping: &mut Damping) -> bool {
    slider(ui, "Linear damping, 1/s", &mut damping.linear, DAMPING_RANGE)
        | slider(ui, "Angular damping, 1/s", &mut damping.angular, DAMPING_RANGE)
}

pub fn integrator(ui: &mut Ui, integrator: &mut Integrator) -> bool {
    let before = *integrator;
    egui::ComboBox::from_label("Integrator").selected_text(format!("{before:?}")).show_ui(ui, |ui| {
        Integrator::ALL.iter().for_each(|&scheme| _ = ui.selectable_value(integrator, scheme, format!("{scheme:?}")));
    });
    before != *integrator
}

/// Shows a component, or `fallback` where the entity has none, and writes it only if it is edited.
pub fn component<C: Component<Mutability = Mutable> + Clone>(
    entity: &mut EntityWorldMut,
    fallback: C,
    edit: impl FnOnce(&mut C) -> bool,
) {
    let mut value = entity.get::<C>().cloned().unwrap_or(fallback);
    if edit(&mut value) {
        entity.insert(value);
    }
}

/// A button that removes a component, shown while the entity has it.
pub fn reset<C: Component>(ui: &mut Ui, entity: &mut EntityWorldMut, label: &str) {
    if entity.contains::<C>() && ui.small_button(label).clicked() {
        entity.remove::<C>();
    }
}
