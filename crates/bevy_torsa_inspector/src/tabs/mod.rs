//! The tabs.

mod bodies;
mod chart;
pub mod parts;
mod plots;
pub mod problems;
mod profile;
mod world;

use bevy::prelude::*;
use bevy_egui::egui::Ui;
use bevy_torsa::PhysicsProblems;
use bevy_torsa::worlds::DefaultWorld;

use crate::PhysicsInspector;
use crate::inspected::Inspected;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tab {
    World,
    Bodies,
    Parts,
    Plots,
    Profile,
    Problems,
}

pub fn show<D: Inspected>(ui: &mut Ui, world: &mut World) {
    let count = world.resource::<PhysicsProblems>().iter().count() + world.resource::<problems::Log>().len();
    let mut inspector = world.resource_mut::<PhysicsInspector>();
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        for tab in [Tab::World, Tab::Bodies, Tab::Parts, Tab::Plots, Tab::Profile, Tab::Problems] {
            let name =
                if tab == Tab::Problems && count > 0 { format!("{tab:?} ({count})") } else { format!("{tab:?}") };
            ui.selectable_value(&mut inspector.tab, tab, name);
        }
    });
    ui.separator();
    match inspector.tab {
        Tab::World => world::show::<D>(ui, world),
        Tab::Bodies => bodies::show::<D>(ui, world),
        Tab::Parts => parts::show::<D>(ui, world),
        Tab::Plots => plots::show::<D>(ui, world),
        Tab::Profile => profile::show::<D>(ui, world),
        Tab::Problems => problems::show::<D>(ui, world),
    }
}

/// Shows a link that selects an entity and opens the tab that lists it.
fn link<D: Inspected>(ui: &mut Ui, world: &mut World, entity: Entity, text: String) {
    if ui.link(text).clicked() {
        let is_body = world.get::<D::RigidBody>(entity).is_some();
        let own_world = crate::shown_world::read::<D, _>(world, |physics| physics.in_world_of(entity).world());
        let is_settings = is_default_world(world, entity);
        let mut inspector = world.resource_mut::<PhysicsInspector>();
        inspector.choose(is_body.then_some(entity), Some(entity), false);
        inspector.world = own_world;
        inspector.tab = match () {
            () if is_settings => Tab::World,
            () if is_body => Tab::Bodies,
            () => Tab::Parts,
        };
    }
}

/// Keeps the entities that are in the shown world.
fn keep_shown<D: Inspected, T>(world: &mut World, items: &mut Vec<T>, entity: impl Fn(&T) -> Entity) {
    crate::shown_world::read::<D, _>(world, |physics| {
        if physics.worlds().nth(1).is_some() {
            items.retain(|item| physics.in_world_of(entity(item)).world() == physics.world());
        }
    });
}

fn is_default_world(world: &World, entity: Entity) -> bool {
    world.get_resource::<DefaultWorld>().is_some_and(|own| **own == entity)
}
