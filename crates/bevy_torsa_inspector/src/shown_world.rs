//! The world that the inspector shows, which is the default one or an entity.

use bevy::ecs::system::{SystemParam, SystemState};
use bevy::prelude::*;
use bevy_egui::egui::{self, Ui};
use bevy_torsa::engine::Settings;
use bevy_torsa::{Physics, PhysicsTime};

use crate::PhysicsInspector;
use crate::inspected::Inspected;
use crate::names::name_of;
use crate::numbers::Units;
use crate::tuned;

/// The system parameter that gives access to the shown world.
#[derive(SystemParam)]
pub struct Shown<'w, D: Inspected> {
    all: Physics<'w, D>,
    pub inspector: Res<'w, PhysicsInspector>,
}

impl<D: Inspected> Shown<'_, D> {
    pub fn physics(&self) -> Physics<'_, D> {
        let other = self.inspector.world.and_then(|world| self.all.in_world(world));
        other.unwrap_or_else(|| self.all.in_default_world())
    }
}

/// Reads the shown world from a panel, which has exclusive access to Bevy's world.
pub fn read<D: Inspected, R: Default>(world: &mut World, look: impl FnOnce(&Physics<D>) -> R) -> R {
    SystemState::<Shown<D>>::new(world).get(world).map(|shown| look(&shown.physics())).unwrap_or_default()
}

pub fn entity<D: Inspected>(world: &World) -> Option<Entity> {
    world.resource::<PhysicsInspector>().world.filter(|&entity| world.get::<D::PhysicsWorld>(entity).is_some())
}

fn parts<D: Inspected>(world: &World) -> (D::Settings, PhysicsTime) {
    match entity::<D>(world).and_then(|entity| world.get::<D::PhysicsWorld>(entity)) {
        Some(own) => {
            let mut own = own.clone();
            let (settings, time) = D::world_parts(&mut own);
            (settings.clone(), *time)
        }
        None => (world.resource::<D::Settings>().clone(), *world.resource::<PhysicsTime>()),
    }
}

pub fn settings<D: Inspected>(world: &World) -> Settings<D> {
    parts::<D>(world).0.into()
}

pub fn units<D: Inspected>(world: &World) -> Units {
    Units(settings::<D>(world).length_unit)
}

pub fn time<D: Inspected>(world: &World) -> PhysicsTime {
    parts::<D>(world).1
}

/// Sets the shown world's settings. They are written in place, since inserting them would apply the plugin's length
/// unit.
pub fn set_settings<D: Inspected>(world: &mut World, settings: Settings<D>) {
    let Some(entity) = entity::<D>(world) else {
        let before = std::mem::replace(&mut *world.resource_mut::<D::Settings>(), settings.into());
        return tuned::note(world, None, [Some(&before), Some(&settings.into())]);
    };
    let Some(mut own) = world.get_mut::<D::PhysicsWorld>(entity) else { return };
    let before = own.clone();
    *D::world_parts(&mut own).0 = settings.into();
    let after = own.clone();
    tuned::note(world, Some(entity), [Some(&before), Some(&after)]);
}

pub fn set_time<D: Inspected>(world: &mut World, time: PhysicsTime) {
    match entity::<D>(world).and_then(|entity| world.get_mut::<D::PhysicsWorld>(entity)) {
        Some(own) => _ = own.map_unchanged(|own| D::world_parts(own).1).set_if_neq(time),
        None => _ = world.resource_mut::<PhysicsTime>().set_if_neq(time),
    }
}

/// Shows a drop-down list of the worlds, if there is more than one.
pub fn choose<D: Inspected>(ui: &mut Ui, world: &mut World) {
    let others: Vec<Entity> = read::<D, _>(world, |physics| physics.worlds().filter_map(|it| it.world()).collect());
    if others.is_empty() {
        return;
    }
    let name = |choice: Option<Entity>| choice.map_or("The default world".to_owned(), |it| name_of(world, it));
    let before = entity::<D>(world);
    let mut chosen = before;
    egui::ComboBox::from_label("Shown world").selected_text(name(before)).show_ui(ui, |ui| {
        for choice in [None].into_iter().chain(others.into_iter().map(Some)) {
            ui.selectable_value(&mut chosen, choice, name(choice));
        }
    });
    if chosen != before {
        let mut inspector = world.resource_mut::<PhysicsInspector>();
        (inspector.world, inspector.selected, inspector.selected_part) = (chosen, None, None);
    }
}
