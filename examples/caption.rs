//! Text in the corner of a 3D example's window.

use bevy::camera::visibility::RenderLayers;
use bevy::prelude::*;
use bevy::sprite::Anchor;

/// The distance from the text to the window's edges, in pixels.
const MARGIN: f32 = 12.0;

/// Shows `text`. To change it later, write to the app's only `Text2d`.
pub fn plugin(text: &'static str) -> impl Plugin {
    move |app: &mut App| {
        app.add_systems(Startup, move |mut commands: Commands| {
            // A separate render layer keeps gizmos out of this camera's view.
            let camera = Camera { order: 1, clear_color: ClearColorConfig::None, ..default() };
            commands.spawn((Camera2d, camera, RenderLayers::layer(1)));
            commands.spawn((Text2d::new(text), Anchor::TOP_LEFT, RenderLayers::layer(1)));
        });
        app.add_systems(Update, |window: Single<&Window>, mut place: Single<&mut Transform, With<Text2d>>| {
            place.translation = ((0.5 * window.size() - MARGIN) * vec2(-1.0, 1.0)).extend(0.0);
        });
    }
}
