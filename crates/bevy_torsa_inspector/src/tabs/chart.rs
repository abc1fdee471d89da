//! Plots of values over time. The legend is below each plot, where it hides nothing.

use std::ops::Range;

use bevy_egui::egui::{Color32, Ui};
use egui_plot::{GridInput, Line, Plot, uniform_grid_spacer};

use crate::editors::widgets::swatch;
use crate::history::{COLUMNS, History};
use crate::inspected::Inspected;
use crate::numbers::brief;

/// Colours from Masataka Okabe and Kei Ito's palette, which can be told apart with any kind of colour vision.
pub const COLORS: [Color32; 6] = [
    Color32::from_rgb(86, 180, 233),
    Color32::from_rgb(230, 159, 0),
    Color32::from_rgb(0, 158, 115),
    Color32::from_rgb(204, 121, 167),
    Color32::from_rgb(240, 228, 66),
    Color32::from_rgb(213, 94, 0),
];

pub fn plot(id: &str) -> Plot<'_> {
    Plot::new(id)
        .height(100.0)
        .allow_scroll(false)
        .include_y(0.0)
        .y_axis_min_width(28.0)
        .x_grid_spacer(uniform_grid_spacer(few_steps))
        .y_grid_spacer(uniform_grid_spacer(few_steps))
        .x_axis_formatter(|mark, _| format!("{} s", mark.value as f32))
        .y_axis_formatter(|mark, _| (mark.value as f32).to_string())
}

/// Returns a grid spacing of 1, 2 or 5 times a power of ten, with at most three steps to an axis. Powers of ten alone
/// can leave a small plot with no label.
fn few_steps(axis: GridInput) -> [f64; 3] {
    let least = ((axis.bounds.1 - axis.bounds.0) / 3.0).max(axis.base_step_size);
    let power = 10f64.powf(least.log10().floor());
    [[1.0, 2.0, 5.0].map(|digit| digit * power).into_iter().find(|&step| step >= least).unwrap_or(10.0 * power); 3]
}

/// Plots these columns, with a legend that gives the latest value of each.
pub fn show<D: Inspected>(ui: &mut Ui, id: &str, history: &History<D>, columns: Range<usize>) {
    plot(id).show(ui, |plot| {
        for (column, color) in columns.clone().zip(COLORS) {
            plot.line(Line::new(COLUMNS[column].0, history.curve(column).collect::<Vec<_>>()).color(color));
        }
    });
    for (column, color) in columns.zip(COLORS) {
        let (name, unit) = COLUMNS[column];
        let latest = history.samples.back().and_then(|sample| sample.values[column]);
        ui.horizontal(|ui| {
            swatch(ui, color);
            ui.label(match latest {
                Some(value) if unit == "count" => format!("{name}: {value}"),
                Some(value) => format!("{name}: {} {}", brief(value), unit.replace('2', "²")),
                None => name.to_owned(),
            });
        });
    }
}
