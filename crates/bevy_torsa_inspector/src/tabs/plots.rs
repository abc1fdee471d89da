//! The Plots tab.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;

use bevy::prelude::*;
use bevy_egui::egui::{self, Ui};

use super::chart;
use crate::history::{ENERGIES, History, MOMENTA, SPEEDS};
use crate::inspected::Inspected;
use crate::names::name_of;

const PLOTS: [(&str, Range<usize>); 3] = [("Energy", ENERGIES), ("Momentum", MOMENTA), ("The selected body", SPEEDS)];

pub fn show<D: Inspected>(ui: &mut Ui, world: &mut World) {
    let history = world.resource::<History<D>>();
    let csv = || history.to_csv(|entity| name_of(world, entity));
    let outcome = ui.id().with("outcome");
    ui.horizontal_wrapped(|ui| {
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
        egui::CollapsingHeader::new(title)
            .default_open(true)
            .show_unindented(ui, |ui| chart::show(ui, title, history, columns));
    }
}

/// Saves a CSV file in the working directory under an unused name, and returns that name.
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
