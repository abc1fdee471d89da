//! The colours and the spacing of the panels. All text has a contrast of at least 4.5 to 1.

use bevy_egui::egui::{self, Color32, CornerRadius, FontId, Stroke, TextStyle};

pub const PANEL: Color32 = Color32::from_rgb(0x17, 0x1c, 0x28);
pub const TEXT: Color32 = Color32::from_rgb(0xe6, 0xea, 0xf2);
pub const QUIET_TEXT: Color32 = Color32::from_rgb(0xb4, 0xbe, 0xd0);
pub const HEADING: Color32 = Color32::from_rgb(0xf7, 0xc3, 0x63);
pub const ALARM: Color32 = Color32::from_rgb(0x8c, 0x1f, 0x1f);
const WELL: Color32 = Color32::from_rgb(0x0f, 0x13, 0x1c);
const CONTROL: Color32 = Color32::from_rgb(0x2b, 0x34, 0x48);
const HOVERED: Color32 = Color32::from_rgb(0x3a, 0x46, 0x60);
const CHOSEN: Color32 = Color32::from_rgb(0x2a, 0x55, 0xa8);

pub fn style(style: &mut egui::Style) {
    for (kind, size) in
        [(TextStyle::Body, 13.0), (TextStyle::Button, 13.0), (TextStyle::Small, 11.0), (TextStyle::Heading, 17.0)]
    {
        style.text_styles.insert(kind, FontId::proportional(size));
    }
    style.spacing.item_spacing = egui::vec2(6.0, 4.0);
    style.spacing.button_padding = egui::vec2(5.0, 2.0);
    style.spacing.scroll = egui::style::ScrollStyle::thin();
    style.interaction.selectable_labels = false;

    let visuals = &mut style.visuals;
    *visuals = egui::Visuals::dark();
    (visuals.panel_fill, visuals.window_fill, visuals.extreme_bg_color) = (PANEL, PANEL, WELL);
    visuals.faint_bg_color = WELL;
    visuals.weak_text_color = Some(QUIET_TEXT);
    visuals.hyperlink_color = Color32::from_rgb(0x8f, 0xbc, 0xff);
    visuals.selection.bg_fill = CHOSEN;
    visuals.selection.stroke = Stroke::new(1.0, Color32::WHITE);
    visuals.slider_trailing_fill = true;
    visuals.disabled_alpha = 0.7;
    let widgets = &mut visuals.widgets;
    widgets.noninteractive.bg_stroke.color = CONTROL;
    for (widget, fill, text) in [
        (&mut widgets.noninteractive, PANEL, TEXT),
        (&mut widgets.inactive, CONTROL, TEXT),
        (&mut widgets.open, CONTROL, TEXT),
        (&mut widgets.hovered, HOVERED, Color32::WHITE),
        (&mut widgets.active, HOVERED, Color32::WHITE),
    ] {
        (widget.bg_fill, widget.weak_bg_fill, widget.fg_stroke.color) = (fill, fill, text);
        widget.corner_radius = CornerRadius::same(4);
    }
}

#[test]
fn every_text_has_the_contrast_that_wcag_asks() {
    use bevy::prelude::{Color, Luminance};
    let light = |color: Color32| Color::srgb_u8(color.r(), color.g(), color.b()).luminance() + 0.05;
    let mut own = egui::Style::default();
    style(&mut own);
    let disabled = |color: Color32| PANEL.lerp_to_gamma(color, own.visuals.disabled_alpha);
    let texts = [TEXT, QUIET_TEXT, HEADING, own.visuals.hyperlink_color];
    let pairs = texts.into_iter().flat_map(|text| [PANEL, WELL, CONTROL, HOVERED].map(|fill| (text, fill)));
    for (text, fill) in pairs.chain([(Color32::WHITE, CHOSEN), (TEXT, ALARM), (disabled(TEXT), disabled(CONTROL))]) {
        assert!(light(text) / light(fill) >= 4.5, "{text:?} on {fill:?}");
    }
}
