//! The Profile tab: where a step's time goes, and how much it has to do.

use bevy::prelude::*;
use bevy_egui::egui::{self, Ui};
use egui_plot::FilledArea;

use super::chart::{self, COLORS};
use crate::editors::widgets::swatch;
use crate::history::{COLUMNS, COUNTS, History, PHASES, Sample};
use crate::inspected::Inspected;
use crate::names::name_of;
use crate::numbers::count;
use crate::shown_world::{self, read};

/// What makes each phase slow, in the order of the phases.
const CAUSES: [&str; 6] = [
    "It takes in what the game spawned, moved or edited, and moves characters.",
    "It grows with the pairs that move, and most with meshes and hulls. Layers spare pairs that need not meet.",
    "It grows with the bodies that touch nothing, with force fields, and with contacts that come and go.",
    "It grows with each island's contacts and joints, times its substeps. Great mass ratios call for more of those.",
    "It grows with the bodies that are awake.",
    "It grows with the bodies that are awake, and includes the game's observers of collisions.",
];
const MOST_ISLANDS: usize = 5;
/// The number of steps over which the mean and the worst times are taken.
const RECENT_STEPS: usize = 128;

pub fn show<D: Inspected>(ui: &mut Ui, world: &mut World) {
    let history = world.resource::<History<D>>();
    let timed: Vec<_> = history.samples.iter().filter(|sample| sample.values[PHASES.start].is_some()).collect();
    if timed.is_empty() {
        ui.label("There are no times yet. They need Bevy's DiagnosticsPlugin.");
    } else {
        show_phases(ui, &timed, world.get_resource::<Time<Fixed>>().map(Time::<Fixed>::timestep));
    }
    ui.separator();
    chart::show(ui, "counts", history, COUNTS);
    if shown_world::entity::<D>(world).is_some() {
        ui.weak("The counts are of this world, and the times of all worlds together.");
    }
    ui.separator();
    show_islands::<D>(ui, world);
}

fn show_phases<D: Inspected>(ui: &mut Ui, samples: &[&Sample<D>], tick: Option<std::time::Duration>) {
    let spent = |sample: &Sample<D>, column: usize| f64::from(sample.values[column].unwrap_or(0.0));
    let times: Vec<_> = samples.iter().map(|sample| sample.time).collect();
    chart::plot("phases").height(130.0).show(ui, |plot| {
        let mut below = vec![0.0; samples.len()];
        for (column, color) in PHASES.zip(COLORS).filter(|_| samples.len() > 1) {
            let above: Vec<_> = below.iter().zip(samples).map(|(sum, sample)| sum + spent(sample, column)).collect();
            plot.add(FilledArea::new(COLUMNS[column].0, &times, &below, &above).fill_color(color));
            below = above;
        }
    });

    let recent = &samples[samples.len().saturating_sub(RECENT_STEPS)..];
    let series = |column| recent.iter().map(move |sample| spent(sample, column));
    let means: Vec<f64> = PHASES.map(|column| series(column).sum::<f64>() / recent.len() as f64).collect();
    egui::Grid::new("phases").striped(true).show(ui, |ui| {
        ["Phase", "Mean, ms", "Worst, ms"].into_iter().for_each(|title| _ = ui.strong(title));
        ui.end_row();
        for ((column, color), mean) in PHASES.zip(COLORS).zip(&means) {
            ui.horizontal(|ui| {
                swatch(ui, color);
                ui.label(COLUMNS[column].0);
            });
            ui.monospace(format!("{mean:7.3}"));
            ui.monospace(format!("{:7.3}", series(column).fold(0.0, f64::max)));
            ui.end_row();
        }
    });
    let total: f64 = means.iter().sum();
    let share = tick.map(|tick| format!(", or {:.0}% of a tick", 0.1 * total / tick.as_secs_f64())).unwrap_or_default();
    let slowest = (0..means.len()).max_by(|&a, &b| means[a].total_cmp(&means[b])).unwrap_or(0);
    let name = COLUMNS[PHASES.start + slowest].0;
    ui.label(format!("A step takes {total:.2} ms{share}. The slowest phase is {name}. {}", CAUSES[slowest]));
}

fn show_islands<D: Inspected>(ui: &mut Ui, world: &mut World) {
    let islands: Vec<(Entity, String)> = read::<D, _>(world, |physics| {
        let engine = physics.engine();
        let mut islands: Vec<_> = engine.islands().collect();
        islands.sort_by_key(|it| std::cmp::Reverse((it.contacts + it.joints) * it.substeps as usize));
        let described = islands.iter().take(MOST_ISLANDS).filter_map(|island| {
            let heaviest =
                island.bodies.iter().filter_map(|&id| engine.body(id)).max_by(|a, b| a.mass().total_cmp(&b.mass()))?;
            let counts = [
                count(island.bodies.len(), "body", "bodies"),
                count(island.contacts, "contact", "contacts"),
                count(island.joints, "joint", "joints"),
                count(island.substeps as usize, "substep", "substeps"),
            ];
            Some((Entity::from_bits(heaviest.tag()), counts.join(", ")))
        });
        described.collect()
    });
    ui.strong(if islands.is_empty() {
        "No island is awake."
    } else {
        "The costliest islands, each by its heaviest body"
    });
    for (entity, counts) in islands {
        ui.horizontal_wrapped(|ui| {
            let name = name_of(world, entity);
            super::link::<D>(ui, world, entity, name);
            ui.label(counts);
        });
    }
}
