//! Keeps egui on a camera that can be seen.
//!
//! `bevy_egui` gives its context to the first camera, once. That may be despawned, switched off, or only a small inset.

use bevy::camera::{NormalizedRenderTarget, RenderTarget};
use bevy::prelude::*;
use bevy::window::PrimaryWindow;
use bevy_egui::{EguiContext, EguiGlobalSettings, PrimaryEguiContext};

pub fn keep_on_screen(
    cameras: Query<(Entity, &Camera, &RenderTarget, Has<EguiContext>)>,
    holders: Query<Entity, With<PrimaryEguiContext>>,
    (primary_window, settings): (Query<Entity, With<PrimaryWindow>>, Res<EguiGlobalSettings>),
    mut chosen: Local<Option<Entity>>,
    mut commands: Commands,
) {
    let (holder, primary_window) = (holders.iter().next(), primary_window.single().ok());
    // An app that has switched that off places the context itself, and one that it has placed is left alone.
    if !settings.auto_create_primary_context && holder.is_some() && holder != *chosen {
        if let Some(own) = chosen.take().filter(|&own| holders.contains(own)) {
            commands.entity(own).try_remove::<EguiParts>();
        }
        return;
    }
    let merit = |camera: &Camera, target: &RenderTarget| match target.normalize(primary_window) {
        Some(NormalizedRenderTarget::Window(window)) if camera.is_active => {
            Some((Some(window.entity()) == primary_window, camera.viewport.is_none(), camera.order))
        }
        _ => None,
    };
    let present = holder.and_then(|holder| cameras.get(holder).ok()).and_then(|it| merit(it.1, it.2));
    let free = cameras.iter().filter(|camera| !camera.3);
    let best = free.filter_map(|(entity, camera, target, _)| Some((merit(camera, target)?, entity))).max();
    if let Some((_, camera)) = best.filter(|best| Some(best.0) > present) {
        holders.iter().for_each(|holder| _ = commands.entity(holder).try_remove::<EguiParts>());
        commands.entity(camera).try_insert(PrimaryEguiContext);
        *chosen = Some(camera);
    }
}

type EguiParts = (PrimaryEguiContext, EguiContext, bevy_egui::EguiSchedule, bevy_egui::EguiRenderOutput);
