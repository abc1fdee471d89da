//! Text labels in the scene.

use bevy::prelude::*;
use bevy_egui::egui::{self, Align2, Color32, FontId};

use super::theme::{PANEL, TEXT};
use crate::palette::Paint;

/// Text that is shown at its entity's position, with a dot of the entity's `Paint` if it has one.
#[derive(Component)]
#[require(Transform)]
pub struct Label {
    pub text: String,
    /// The point of the label that is placed at the entity.
    pub anchor: Align2,
}

pub fn show(
    In((context, view)): In<(egui::Context, egui::Rect)>,
    camera: Single<(&Camera, &GlobalTransform)>,
    labels: Query<(&Label, &GlobalTransform, Option<&Paint>)>,
) {
    let painter = context.layer_painter(egui::LayerId::background()).with_clip_rect(view);
    for (label, place, paint) in &labels {
        let Ok(at) = camera.0.world_to_viewport(camera.1, place.translation()) else { continue };
        let text = painter.layout_no_wrap(label.text.clone(), FontId::proportional(12.0), TEXT);
        let (margin, dot) = (egui::vec2(6.0, 3.0), egui::vec2(if paint.is_some() { 13.0 } else { 0.0 }, 0.0));
        let plate =
            label.anchor.anchor_size(egui::pos2(at.x, at.y) / context.zoom_factor(), text.size() + dot + 2.0 * margin);
        painter.rect_filled(plate, 4.0, PANEL);
        if let Some([red, green, blue]) = paint.map(|paint| paint.color().to_srgba().to_u8_array_no_alpha()) {
            painter.circle_filled(
                plate.left_center() + egui::vec2(10.0, 0.0),
                4.5,
                Color32::from_rgb(red, green, blue),
            );
        }
        painter.galley(plate.min + margin + dot, text, TEXT);
    }
}
