//! An editor for any component, by reflection.

use bevy::prelude::*;
use bevy::reflect::enums::{DynamicEnum, DynamicVariant, Enum, VariantInfo};
use bevy::reflect::{ReflectMut, ReflectRef, TypeInfo};
use bevy_egui::egui::{self, DragValue, Ui};
use bevy_torsa::{JointMotor, JointSpring, SpringLaw};

use super::widgets;
use crate::tuned::{self, Tunable};

/// The maximum number of items that are shown of a list, such as the points of a path.
const MOST_ITEMS: usize = 32;
/// Dragging by one point changes a number by this fraction of its magnitude, which counts as at least 0.1.
const DRAG_FRACTION: f32 = 0.01;

/// Shows a component if the entity has it, and writes it only if it is edited.
pub fn component<C: Tunable>(ui: &mut Ui, entity: &mut EntityWorldMut) {
    if let Some(mut value) = entity.get::<C>().cloned()
        && whole(ui, &mut value)
    {
        tuned::set(entity, Some(value));
    }
}

/// Works like [`component`] for run-time state that the game writes. The edit is not recorded as tuning.
#[cfg(feature = "3d")]
pub fn state<C: Tunable>(ui: &mut Ui, entity: &mut EntityWorldMut) {
    widgets::state::<C>(entity, |value| whole(ui, value));
}

fn whole<C: Tunable>(ui: &mut Ui, value: &mut C) -> bool {
    let title = match value.reflect_ref() {
        ReflectRef::Enum(choice) => format!("{}: {}", C::short_type_path(), choice.variant_name()),
        _ => C::short_type_path().to_owned(),
    };
    egui::CollapsingHeader::new(title).default_open(true).show(ui, |ui| fields(ui, value)).body_returned == Some(true)
}

/// Edits each field of a value. Like the functions below, it returns whether it changed anything.
fn fields(ui: &mut Ui, value: &mut dyn PartialReflect) -> bool {
    let mut changed = false;
    let mut show = |index: usize, name: Option<String>, field: Option<&mut dyn PartialReflect>| {
        let label = name.map_or_else(|| index.to_string(), |name| name.replace('_', " "));

        changed |= field.is_some_and(|field| ui.push_id(index, |ui| edit(ui, &label, field)).inner);
    };
    match value.reflect_mut() {
        ReflectMut::Struct(it) => {
            (0..it.field_len()).for_each(|i| show(i, it.name_at(i).map(str::to_owned), it.field_at_mut(i)))
        }
        ReflectMut::Enum(it) => {
            (0..it.field_len()).for_each(|i| show(i, it.name_at(i).map(str::to_owned), it.field_at_mut(i)))
        }
        ReflectMut::TupleStruct(it) => (0..it.field_len()).for_each(|i| show(i, None, it.field_mut(i))),
        ReflectMut::List(it) => (0..it.len().min(MOST_ITEMS)).for_each(|i| show(i, None, it.get_mut(i))),
        ReflectMut::Array(it) => (0..it.len()).for_each(|i| show(i, None, it.get_mut(i))),
        _ => {}
    }
    changed
}

fn edit(ui: &mut Ui, label: &str, value: &mut dyn PartialReflect) -> bool {
    let labelled =
        |ui: &mut Ui, drag: DragValue| ui.horizontal(|ui| ui.add(drag).labelled_by(ui.label(label).id).changed()).inner;
    if let Some(number) = value.try_downcast_mut::<f32>() {
        let speed = if number.is_finite() { DRAG_FRACTION * number.abs().max(0.1) } else { 0.0 };
        labelled(ui, widgets::number(number).speed(speed))
    } else if let Some(number) = value.try_downcast_mut::<i32>() {
        labelled(ui, DragValue::new(number).speed(0.1))
    } else if let Some(number) = value.try_downcast_mut::<i8>() {
        labelled(ui, DragValue::new(number).speed(0.1))
    } else if let Some(mask) = value.try_downcast_mut::<u32>() {
        labelled(ui, DragValue::new(mask).hexadecimal(1, false, true))
    } else if let Some(law) = value.try_downcast_mut::<SpringLaw>() {
        choose_law(ui, law) | fields(ui, law)
    } else if let Some(switch) = value.try_downcast_mut::<bool>() {
        ui.checkbox(switch, label).changed()
    } else if let Some(vector) = value.try_downcast_mut::<Vec2>() {
        widgets::vector(ui, label, vector)
    } else if let Some(vector) = value.try_downcast_mut::<Vec3>() {
        widgets::vector(ui, label, vector)
    } else if value.represents::<Entity>() || value.represents::<Option<Entity>>() {
        // Entity ids are hidden, since the part's heading already gives the entities' names.
        false
    } else {
        optional(ui, label, value, 1.0f32)
            .or_else(|| optional(ui, label, value, 1i32))
            .or_else(|| optional(ui, label, value, Vec2::ZERO))
            .or_else(|| optional(ui, label, value, Vec3::ZERO))
            .or_else(|| optional(ui, label, value, [-1.0f32, 1.0]))
            .or_else(|| optional(ui, label, value, JointSpring::new(2.0, 0.5)))
            .or_else(|| optional(ui, label, value, JointMotor::speed(0.0, 100.0)))
            .unwrap_or_else(|| nested(ui, label, value))
    }
}

fn choose_law(ui: &mut Ui, law: &mut SpringLaw) -> bool {
    let laws = [
        ("by frequency", JointSpring::new(2.0, 0.5).law),
        ("by stiffness", JointSpring::from_stiffness(100.0, 1.0).law),
    ];
    let before = *law;
    ui.horizontal(|ui| {
        for (label, other) in laws {
            let is_chosen = std::mem::discriminant(law) == std::mem::discriminant(&other);
            if ui.selectable_label(is_chosen, label).clicked() && !is_chosen {
                *law = other;
            }
        }
    });
    *law != before
}

/// Edits `value` if it is an `Option<T>`, and returns `None` otherwise. Switching the option on sets it to `fresh`.
fn optional<T: PartialReflect>(ui: &mut Ui, label: &str, value: &mut dyn PartialReflect, fresh: T) -> Option<bool> {
    let option = value.try_downcast_mut::<Option<T>>()?;
    let show = |ui: &mut Ui| {
        let mut is_given = option.is_some();
        let is_switched = ui.checkbox(&mut is_given, if option.is_some() { "" } else { label }).changed();
        if is_switched {
            *option = is_given.then_some(fresh);
        }
        is_switched | option.as_mut().is_some_and(|inner| ui.vertical(|ui| edit(ui, label, inner)).inner)
    };
    Some(ui.horizontal_top(show).inner)
}

fn nested(ui: &mut Ui, label: &str, value: &mut dyn PartialReflect) -> bool {
    let mut title = label.to_owned();
    if let ReflectMut::Enum(choice) = value.reflect_mut() {
        if let Some(changed) = choose(ui, label, choice) {
            return changed;
        }
        match choice.variant_name() {
            "None" => return false,
            "Some" => return choice.field_at_mut(0).is_some_and(|inner| edit(ui, label, inner)),
            variant => title = format!("{label}: {variant}"),
        }
    }
    egui::CollapsingHeader::new(title).id_salt(label).show(ui, |ui| fields(ui, value)).body_returned == Some(true)
}

/// Shows a drop-down list for an enum whose variants have no fields. Returns `None` for any other enum.
fn choose(ui: &mut Ui, label: &str, choice: &mut dyn Enum) -> Option<bool> {
    let Some(TypeInfo::Enum(info)) = choice.get_represented_type_info() else { return None };
    info.iter().all(|variant| matches!(variant, VariantInfo::Unit(_))).then(|| {
        let mut chosen = choice.variant_index();
        egui::ComboBox::from_label(label)
            .show_index(ui, &mut chosen, info.variant_len(), |index| info.variant_names()[index]);
        chosen != choice.variant_index()
            && choice.try_apply(&DynamicEnum::new(info.variant_names()[chosen], DynamicVariant::Unit)).is_ok()
    })
}
