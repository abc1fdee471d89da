//! Keeps the egui context on a camera that is visible.
//!
//! `bevy_egui` gives its context to the first camera, once. That camera may be despawned, inactive or a small inset.

use bevy::camera::{NormalizedRenderTarget, RenderTarget};
use bevy::prelude::*;
use bevy::window::PrimaryWindow;
use bevy_egui::{EguiContext, EguiGlobalSettings, EguiRenderOutput, EguiSchedule, PrimaryEguiContext, egui};

use crate::bevy_version::OnAdd;

/// Marks the camera that the inspector gave the context to.
#[derive(Component)]
pub struct Chosen;

type Context = (Chosen, PrimaryEguiContext, EguiContext, EguiSchedule, EguiRenderOutput);

pub fn keep_on_screen(
    cameras: Query<(Entity, &Camera, &RenderTarget, Has<EguiContext>)>,
    mut holders: Query<(Entity, Has<Chosen>, &mut EguiContext), With<PrimaryEguiContext>>,
    (primary_window, settings): (Query<Entity, With<PrimaryWindow>>, Res<EguiGlobalSettings>),
    mut last: Local<Option<egui::Context>>,
    mut commands: Commands,
) {
    let holder = holders.iter_mut().next().map(|(entity, is_chosen, mut context)| {
        *last = Some(context.get_mut().clone());
        (entity, is_chosen)
    });

    // An app that has turned off `auto_create_primary_context` has placed its context on purpose.
    if holder.is_some_and(|(_, is_chosen)| !is_chosen) && !settings.auto_create_primary_context {
        return;
    }
    let primary_window = primary_window.single().ok();
    let merit = |camera: &Camera, target: &RenderTarget| match target.normalize(primary_window) {
        Some(NormalizedRenderTarget::Window(window)) if camera.is_active => {
            Some((Some(window.entity()) == primary_window, camera.viewport.is_none(), camera.order))
        }
        _ => None,
    };
    let holder = holder.map(|holder| holder.0);
    let present = holder.and_then(|holder| cameras.get(holder).ok()).and_then(|it| merit(it.1, it.2));
    let free = cameras.iter().filter(|camera| !camera.3);
    let best = free.filter_map(|(entity, camera, target, _)| Some((merit(camera, target)?, entity))).max();
    let fills_primary = |(is_primary, is_whole, _)| is_primary && is_whole;
    if let Some((_, camera)) =
        best.filter(|best| present.is_none_or(|(_, is_whole, _)| !is_whole && fills_primary(best.0)))
    {
        holder.into_iter().for_each(|holder| _ = commands.entity(holder).try_remove::<Context>());
        commands.entity(camera).try_insert((Chosen, PrimaryEguiContext, successor(last.as_ref())));
    }
}

/// Returns a new context with the style, fonts and window positions of the last one. The last context cannot be reused,
/// since it would not upload its textures again.
fn successor(last: Option<&egui::Context>) -> EguiContext {
    let mut next = EguiContext::default();
    if let Some(last) = last.filter(|last| last.cumulative_pass_nr() > 0) {
        next.get_mut().memory_mut(|memory| *memory = last.memory(Clone::clone));
        next.get_mut().set_fonts(last.fonts(|fonts| fonts.definitions().clone()));
    }
    next
}

/// Removes the inspector's context when another is added, since `bevy_egui` panics if there are two primary contexts.
pub fn give_way(added: OnAdd<PrimaryEguiContext>, chosen: Query<Entity, With<Chosen>>, mut commands: Commands) {
    for camera in chosen.iter().filter(|&camera| camera != added.entity) {
        commands.entity(camera).try_remove::<Context>();
    }
}
