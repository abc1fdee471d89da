//! The window, in apps whose cameras come and go, and that have egui of their own.

#![cfg(feature = "2d")]

use bevy::camera::{RenderTarget, Viewport};
use bevy::input::InputPlugin;
use bevy::prelude::*;
use bevy::window::WindowRef;
use bevy_egui::{EguiContext, EguiGlobalSettings, EguiPlugin, PrimaryEguiContext, egui};
use bevy_torsa::prelude::*;
use bevy_torsa_inspector::PhysicsInspectorPlugin;

fn app(add_tools: impl FnOnce(&mut App)) -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, InputPlugin, AssetPlugin::default(), ImagePlugin::default()))
        .add_plugins((WindowPlugin::default(), Physics2dPlugin::default()))
        .init_asset::<Shader>();
    add_tools(&mut app);
    app.finish();
    app
}

/// The camera on which egui has drawn the inspector's window.
fn shown_on(app: &mut App) -> Option<Entity> {
    (0..4).for_each(|_| app.update());
    let mut contexts = app.world_mut().query_filtered::<(Entity, &mut EguiContext), With<PrimaryEguiContext>>();
    let (camera, mut context) = contexts.single_mut(app.world_mut()).ok()?;
    let is_window = |layer: &egui::LayerId| layer.order == egui::Order::Middle;
    context.get_mut().memory(|memory| memory.areas().visible_layer_ids().iter().any(is_window)).then_some(camera)
}

#[test]
fn window_moves_to_the_best_camera_that_there_is() {
    let mut app = app(|app| _ = app.add_plugins(PhysicsInspectorPlugin::default()));
    let inset = app.world_mut().spawn(Camera { viewport: Some(Viewport::default()), order: 1, ..default() }).id();
    assert_eq!(shown_on(&mut app), Some(inset));
    let context = |app: &mut App, camera| app.world_mut().get_mut::<EguiContext>(camera).unwrap().get_mut().clone();
    context(&mut app, inset).all_styles_mut(|style| style.spacing.indent = 7.0);
    let window = app.world_mut().spawn(Window::default()).id();
    let aside = app.world_mut().spawn((Camera::default(), RenderTarget::Window(WindowRef::Entity(window)))).id();
    let main = app.world_mut().spawn(Camera::default()).id();
    assert_eq!(shown_on(&mut app), Some(main));
    let overlay = app.world_mut().spawn(Camera { order: 2, ..default() }).id();
    assert_eq!(shown_on(&mut app), Some(main));
    app.world_mut().despawn(overlay);
    app.world_mut().get_mut::<Camera>(main).unwrap().is_active = false;
    assert_eq!(shown_on(&mut app), Some(inset));
    app.world_mut().despawn(inset);
    assert_eq!(shown_on(&mut app), Some(aside));
    [aside, main].into_iter().for_each(|camera| _ = app.world_mut().despawn(camera));
    assert_eq!(shown_on(&mut app), None);
    let next = app.world_mut().spawn(Camera::default()).id();
    assert_eq!(shown_on(&mut app), Some(next));
    assert_eq!(context(&mut app, next).global_style().spacing.indent, 7.0);
}

#[test]
fn app_may_add_egui_before_or_after_and_place_its_context_itself() {
    let orders: [fn(&mut App); 2] = [
        |app| _ = app.add_plugins((EguiPlugin::default(), PhysicsInspectorPlugin::default())),
        |app| _ = app.add_plugins((PhysicsInspectorPlugin::default(), EguiPlugin::default())),
    ];
    for add_tools in orders {
        let mut app = app(add_tools);
        app.world_mut().resource_mut::<EguiGlobalSettings>().auto_create_primary_context = false;
        let main = app.world_mut().spawn(Camera { order: 1, ..default() }).id();
        assert_eq!(shown_on(&mut app), Some(main));
        let own = app.world_mut().spawn((Camera::default(), PrimaryEguiContext)).id();
        assert_eq!(shown_on(&mut app), Some(own));
    }
}
