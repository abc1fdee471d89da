//! The window, and the choice of dimension, world and tab.

use bevy::prelude::*;
use bevy_egui::egui::{self, Ui};
use bevy_egui::{EguiContext, PrimaryEguiContext};

use crate::history::History;
use crate::inspected::Inspected;
use crate::shown_world::{self, read};
use crate::{PhysicsInspector, tabs, timeline};

pub fn show_window(world: &mut World, contexts: &mut QueryState<&mut EguiContext, With<PrimaryEguiContext>>) {
    let Ok(context) = contexts.single_mut(world).map(|mut context| context.get_mut().clone()) else { return };
    if !world.resource::<PhysicsInspector>().has_window {
        return;
    }
    let mut open = true;
    let window = egui::Window::new("Physics").open(&mut open).default_size([330.0, 600.0]).vscroll(true);
    window
        .pivot(egui::Align2::RIGHT_TOP)
        .default_pos(context.content_rect().right_top() + egui::vec2(-8.0, 8.0))
        .show(&context, |ui| inspector_ui(ui, world));
    world.resource_mut::<PhysicsInspector>().open &= open;
}

/// A dimension that the inspector can show.
struct Offer {
    axes: usize,
    has_bodies: bool,
    show: fn(&mut Ui, &mut World),
}

fn offer<D: Inspected>(world: &mut World) -> Option<Offer> {
    world.contains_resource::<History<D>>().then(|| Offer {
        axes: D::AXES,
        has_bodies: read::<D, _>(world, |physics| physics.worlds().any(|it| it.engine().bodies().next().is_some())),
        show: panel::<D>,
    })
}

/// Shows the inspector inside a panel of your own. The app must have [`PhysicsInspectorPlugin`](crate::PhysicsInspectorPlugin).
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_torsa_inspector::bevy_egui::{EguiContext, PrimaryEguiContext, egui};
/// fn tools(world: &mut World, contexts: &mut QueryState<&mut EguiContext, With<PrimaryEguiContext>>) -> Result {
///     let context = contexts.single_mut(world)?.get_mut().clone();
///     egui::Window::new("Tools").show(&context, |ui| bevy_torsa_inspector::inspector_ui(ui, world));
///     Ok(())
/// }
/// # App::new().add_systems(bevy_torsa_inspector::bevy_egui::EguiPrimaryContextPass, tools);
/// ```
pub fn inspector_ui(ui: &mut Ui, world: &mut World) {
    let offers = [
        #[cfg(feature = "2d")]
        offer::<bevy_torsa::engine::Dim2>(world),
        #[cfg(feature = "3d")]
        offer::<bevy_torsa::engine::Dim3>(world),
    ];
    let offers: Vec<Offer> = offers.into_iter().flatten().collect();
    let Some(mut inspector) = world.get_resource_mut::<PhysicsInspector>().filter(|_| !offers.is_empty()) else {
        ui.label("This needs PhysicsInspectorPlugin, and Physics2dPlugin or Physics3dPlugin.");
        return;
    };
    if offers.iter().filter(|offer| offer.has_bodies).count() > 1 {
        ui.horizontal(|ui| {
            offers
                .iter()
                .for_each(|offer| _ = ui.selectable_value(&mut inspector.axes, offer.axes, format!("{}D", offer.axes)))
        });
    }
    if let Some(&Offer { show, .. }) =
        offers.iter().max_by_key(|offer| (offer.has_bodies, offer.axes == inspector.axes))
    {
        ui.scope(|ui| {
            // egui's own weak text is too faint to read.
            let readable = ui.visuals().weak_text_color.unwrap_or(ui.visuals().text_color());
            ui.visuals_mut().weak_text_color = Some(readable);
            show(ui, world);
        });
    }
}

fn panel<D: Inspected>(ui: &mut Ui, world: &mut World) {
    shown_world::choose::<D>(ui, world);
    timeline::show::<D>(ui, world);
    ui.separator();
    tabs::show::<D>(ui, world);
}
