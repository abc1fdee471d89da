//! The list of scenes, by topic.

use bevy_egui::egui::{self, RichText, Ui};

use super::theme::HEADING;
use crate::scenes::{BuiltIn, TOPICS};

/// Shows the list, and returns the scene that is clicked. `axes` is the preferred dimension for scenes that have both.
pub fn show(ui: &mut Ui, shown: Option<BuiltIn>, axes: &mut usize) -> Option<BuiltIn> {
    let mut chosen = None;
    *axes = shown.filter(|scene| scene.entry.has_both()).map_or(*axes, |scene| scene.axes);
    ui.columns(2, |halves| {
        for (ui, choice) in halves.iter_mut().zip([2, 3]) {
            if ui
                .vertical_centered_justified(|ui| ui.selectable_value(axes, choice, format!("{choice}D")))
                .inner
                .changed()
            {
                chosen = shown.filter(|scene| scene.entry.has_both()).map(|scene| scene.entry.nearest(choice));
            }
        }
    });
    egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 1.0;
        ui.with_layout(egui::Layout::top_down_justified(egui::Align::Min), |ui| {
            for topic in TOPICS {
                ui.add_space(8.0);
                ui.label(RichText::new(topic.title.to_uppercase()).small().color(HEADING));
                for entry in topic.entries {
                    let scene = entry.nearest(*axes);
                    let title = if scene.axes == *axes {
                        entry.title.to_owned()
                    } else {
                        format!("{} ({}D)", entry.title, scene.axes)
                    };
                    let is_shown = shown.is_some_and(|shown| shown.entry.name == entry.name);
                    if ui.selectable_label(is_shown, title).on_hover_text(entry.about).clicked() {
                        chosen = Some(scene);
                    }
                }
            }
        });
    });
    chosen
}
