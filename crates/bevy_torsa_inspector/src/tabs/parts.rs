//! The Parts tab: colliders, joints, fields, characters, fluids, vehicles, wheels and ragdolls.

use bevy::prelude::*;
use bevy_egui::egui::{self, Ui};
use bevy_torsa::PhysicsProblems;

use crate::editors::{body, collider, reflected, status};
use crate::inspected::Inspected;
use crate::names::{joined_by, name_of};
use crate::numbers::Units;
use crate::shown_world::{self, read};
use crate::{PhysicsInspector, meeting, tuned};

/// A kind of part, which consists of the entities that have a given component.
#[derive(Clone, Copy)]
pub struct Sort {
    name: &'static str,
    list: fn(&mut World) -> Vec<Entity>,
}

pub const fn sort<C: Component>(name: &'static str) -> Sort {
    Sort { name, list: |world| world.query_filtered::<Entity, With<C>>().iter(world).collect() }
}

pub fn show<D: Inspected>(ui: &mut Ui, world: &mut World) {
    let shared = [
        sort::<D::Character>("Character"),
        sort::<D::ForceField>("Field"),
        sort::<D::Fluid>("Fluid"),
        sort::<D::Explosion>("Explosion"),
        sort::<D::Joint>("Joint"),
        sort::<D::Collider>("Collider"),
    ];
    let of_sort = |sort: &Sort| (sort.list)(world).into_iter().map(|entity| (entity, sort.name)).collect::<Vec<_>>();
    let mut parts: Vec<_> = D::MORE_PARTS.iter().chain(&shared).flat_map(of_sort).collect();
    super::keep_shown::<D, _>(world, &mut parts, |part| part.0);
    if parts.is_empty() {
        ui.label("There are no colliders, joints, fields, characters, fluids or vehicles.");
        return;
    }
    let selected = world.resource::<PhysicsInspector>().selected_part;
    let selected = selected.filter(|&entity| parts.iter().any(|part| part.0 == entity));
    narrow(ui, &mut parts);
    let rows = egui::ScrollArea::vertical().id_salt("parts").max_height(100.0).auto_shrink([false, true]);
    rows.show_rows(ui, ui.spacing().interact_size.y, parts.len(), |ui, shown| {
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Truncate);
        for &(entity, sort) in &parts[shown] {
            if ui.selectable_label(selected == Some(entity), format!("{sort}: {}", name_of(world, entity))).clicked() {
                let body = body_of::<D>(world, entity);
                let is_second = ui.input(|input| input.modifiers.shift);
                world.resource_mut::<PhysicsInspector>().choose(body, Some(entity), is_second);
            }
        }
    });
    ui.separator();
    match selected {
        Some(entity) => show_part::<D>(ui, world, entity),
        None => _ = ui.label("Click one in the list, or a collider in the view."),
    }
}

/// Shows a filter with the kinds of part that are present, and keeps only the parts of the chosen kind.
fn narrow(ui: &mut Ui, parts: &mut Vec<(Entity, &'static str)>) {
    let sorts: Vec<_> = parts.chunk_by(|a, b| a.1 == b.1).map(|same| (same[0].1, same.len())).collect();
    let id = ui.id().with("sort");
    let mut chosen =
        ui.data(|data| data.get_temp::<Option<&str>>(id)).flatten().filter(|&it| sorts.iter().any(|sort| sort.0 == it));
    ui.horizontal_wrapped(|ui| {
        ui.selectable_value(&mut chosen, None, "All");
        sorts
            .into_iter()
            .for_each(|(name, count)| _ = ui.selectable_value(&mut chosen, Some(name), format!("{name}s ({count})")));
    });
    ui.data_mut(|data| data.insert_temp(id, chosen));
    parts.retain(|part| chosen.is_none_or(|name| name == part.1));
}

/// Returns the body that an entity is or belongs to. For a joint, this is its second body.
fn body_of<D: Inspected>(world: &mut World, entity: Entity) -> Option<Entity> {
    read::<D, _>(world, |physics| {
        let engine = physics.engine();
        let of_collider = || Some(engine.collider(physics.collider_id(entity)?)?.body());
        let of_joint = || Some(engine.joint_bodies(engine.joints().find(|it| it.1.tag() == entity.to_bits())?.0)?.1);
        Some(Entity::from_bits(engine.body(physics.body_id(entity).or_else(of_collider).or_else(of_joint)?)?.tag()))
    })
}

fn show_part<D: Inspected>(ui: &mut Ui, world: &mut World, entity: Entity) {
    let units = shown_world::units::<D>(world);
    ui.strong(name_of(world, entity));
    if let Some(bodies) = joined_by(world, entity) {
        ui.label(format!("It joins {bodies}."));
    }
    if let Some(error) = world.resource::<PhysicsProblems>().get(entity) {
        ui.label(format!("Refused: {error}."));
    }
    if let Some(load) = read::<D, _>(world, |physics| physics.joint(entity).map(|it| status::joint_load(it, units))) {
        ui.label(format!("It {load}."));
    }
    edit_components::<D>(ui, &mut world.entity_mut(entity), units);
    if world.get::<D::Collider>(entity).is_some() {
        meeting::show::<D>(ui, world, entity);
        collider::show::<D>(ui, world, entity, units);
    }
    ui.separator();
    tuned::show(ui, world, body::as_rust(world.entity(entity)));
}

/// Edits an entity's physics components, other than those of a body or a collider.
pub fn edit_components<D: Inspected>(ui: &mut Ui, entity: &mut EntityWorldMut, units: Units) {
    D::edit_more_parts(ui, entity, units);
    reflected::component::<D::Character>(ui, entity);
    reflected::component::<D::ForceField>(ui, entity);
    reflected::component::<D::Fluid>(ui, entity);
    reflected::component::<D::Explosion>(ui, entity);
    reflected::component::<D::Joint>(ui, entity);
}
