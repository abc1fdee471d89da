//! The Plots tab.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;

use bevy::prelude::*;
use bevy_egui::egui::{self, Ui};
use egui_plot::{Corner, Legend, Line, Plot};

use crate::history::{COLUMNS, History};
use crate::inspected::{Inspected, name_of};

const PLOTS: [(&str, Range<usize>); 4] = [
    ("Energy, J", 0..3),
    ("Momentum", 3..5),
    ("Speed and spin of the selected body", 5..7),
    ("Time per phase, ms", 7..13),
];

pub fn show<D: Inspected>(ui: &mut Ui, world: &mut World) {
    let history = world.resource::<History<D>>();
    let csv = || history.to_csv(|entity| name_of(world, entity));
    let outcome = ui.id().with("outcome");
    ui.horizontal(|ui| {
        if ui.button("Copy CSV").clicked() {
            ui.ctx().copy_text(csv());
        }
        if ui.button("Save CSV").clicked() {
            let text = save(&csv()).map_or_else(|error| format!("Not saved: {error}"), |name| format!("Saved {name}"));
            ui.data_mut(|data| data.insert_temp(outcome, text));
        }
        ui.label(ui.data(|data| data.get_temp::<String>(outcome)).unwrap_or_default());
    });
    for (title, columns) in PLOTS {
        egui::CollapsingHeader::new(title).default_open(true).show_unindented(ui, |ui| {
            let legend =
                Legend::default().position(Corner::LeftTop).background_alpha(0.4).text_style(egui::TextStyle::Small);
            Plot::new(title).height(120.0).allow_scroll(false).include_y(0.0).legend(legend).show(ui, |plot| {
                for column in columns {
                    let points = history.0.iter().filter_map(|sample| {
                        Some([sample.time, sample.values[column].filter(|y| y.is_finite())?.into()])
                    });
                    plot.line(Line::new(COLUMNS[column].0, points.collect::<Vec<_>>()));
                }
            });
        });
    }
}

/// In the working folder, under a name that is not taken.
fn save(text: &str) -> io::Result<String> {
    let mut number = 1;
    loop {
        let name = format!("physics-plots-{number}.csv");
        match File::create_new(&name) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
            file => {
                return file?
                    .write_all(text.as_bytes())
                    .inspect_err(|_| _ = std::fs::remove_file(&name))
                    .map(|()| name);
            }
        }
    }
}
