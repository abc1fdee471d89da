//! Measurements of the most recent steps.

use std::collections::VecDeque;
use std::fmt::Write;
use std::ops::Range;

use bevy::diagnostic::DiagnosticsStore;
use bevy::prelude::*;
use bevy_torsa::PhysicsDiagnostics;
use bevy_torsa::engine::Linear;

use crate::inspected::Inspected;
use crate::numbers::Units;
use crate::potential::potential_energy;
use crate::shown_world::Shown;

/// The number of steps that are kept.
const LENGTH: usize = 1024;

/// The name and the unit of each measurement.
pub const COLUMNS: [(&str, &str); 18] = [
    ("kinetic energy", "J"),
    ("potential energy", "J"),
    ("total energy", "J"),
    ("momentum", "kg m/s"),
    ("angular momentum", "kg m2/s"),
    ("speed", "m/s"),
    ("spin", "rad/s"),
    ("prepare", "ms"),
    ("detect", "ms"),
    ("integrate", "ms"),
    ("resolve", "ms"),
    ("damp", "ms"),
    ("write back", "ms"),
    ("awake bodies", "count"),
    ("pairs", "count"),
    ("contacts", "count"),
    ("joints", "count"),
    ("islands", "count"),
];
pub const ENERGIES: Range<usize> = 0..3;
pub const MOMENTA: Range<usize> = 3..5;
pub const SPEEDS: Range<usize> = 5..7;
pub const PHASES: Range<usize> = 7..13;
pub const COUNTS: Range<usize> = 13..18;

pub struct Sample<D: Inspected> {
    pub time: f64,
    /// The measurements, in the order of [`COLUMNS`].
    pub values: [Option<f32>; COLUMNS.len()],
    /// The selected body, and its centre of mass.
    pub selected: Option<(Entity, D::Vector)>,
}

#[derive(Resource)]
pub struct History<D: Inspected> {
    pub samples: VecDeque<Sample<D>>,
    world: Option<Entity>,
    /// The world time at which the plots start, in seconds. `None` makes them start at the next step.
    start: Option<f64>,
}

pub fn record<D: Inspected>(
    shown: Shown<D>,
    timing: Option<(Res<DiagnosticsStore>, Res<PhysicsDiagnostics<D>>)>,
    mut history: ResMut<History<D>>,
) {
    let physics = shown.physics();
    if history.world != physics.world() {
        *history = History { world: physics.world(), ..default() };
    }
    if physics.delta_secs() == 0.0 {
        return;
    }
    let engine = physics.engine();
    let start = *history.start.get_or_insert(engine.time() - f64::from(physics.delta_secs()));
    let (time, units) = (engine.time() - start, Units(engine.settings().length_unit));
    let totals = physics.totals();
    let [kinetic, potential] = [totals.kinetic_energy, potential_energy(engine)].map(|energy| units.to_si(energy, 2));
    let selected = shown.inspector.selected.and_then(|entity| Some((entity, physics.body(entity)?)));

    let mut values = [None; COLUMNS.len()];
    values[ENERGIES].copy_from_slice(&[kinetic, potential, kinetic + potential].map(Some));
    let momenta = [units.to_si(totals.momentum.length(), 1), units.to_si(totals.angular_momentum.length(), 2)];
    values[MOMENTA].copy_from_slice(&momenta.map(Some));
    if let Some((_, body)) = selected {
        let speeds = [units.to_si(body.velocity().length(), 1), body.angular_velocity().length()];
        values[SPEEDS].copy_from_slice(&speeds.map(Some));
    }
    if let Some((store, paths)) = timing {
        for (value, (_, path)) in values[PHASES].iter_mut().zip(&paths.phases) {
            *value = store.get_measurement(path).map(|it| it.value as f32);
        }
    }
    let [contacts, joints, islands] =
        engine.islands().fold([0; 3], |sums, it| [sums[0] + it.contacts, sums[1] + it.joints, sums[2] + 1]);
    let awake = engine.active_bodies().filter(|body| engine.is_awake(body.0)).count();
    let counts = [awake, engine.pair_count(), contacts, joints, islands];
    values[COUNTS].copy_from_slice(&counts.map(|count| Some(count as f32)));

    // After a rewind, the samples from later times are discarded.
    let samples = &mut history.samples;
    samples.truncate(samples.partition_point(|sample| sample.time < time));
    if samples.len() == LENGTH {
        samples.pop_front();
    }
    samples.push_back(Sample {
        time,
        values,
        selected: selected.map(|(entity, body)| (entity, body.center_of_mass())),
    });
}

impl<D: Inspected> Default for History<D> {
    fn default() -> Self {
        Self { start: Some(0.0), ..Self::from_now() }
    }
}

impl<D: Inspected> History<D> {
    pub fn from_now() -> Self {
        Self { samples: default(), world: None, start: None }
    }

    /// Returns the time and the value of each sample that is finite in this column.
    pub fn curve(&self, column: usize) -> impl Iterator<Item = [f64; 2]> {
        self.samples.iter().filter_map(move |it| Some([it.time, it.values[column].filter(|y| y.is_finite())?.into()]))
    }

    pub fn to_csv(&self, name_of: impl Fn(Entity) -> String) -> String {
        let mut text =
            COLUMNS.iter().fold("time (s),body".to_owned(), |text, (name, unit)| format!("{text},{name} ({unit})"));
        for sample in &self.samples {
            // The apostrophe keeps a spreadsheet from taking a name for a formula, a number or a date.
            let name = sample.selected.map(|(entity, _)| format!("\"'{}\"", name_of(entity).replace('"', "\"\"")));
            _ = write!(text, "\n{},{}", sample.time, name.unwrap_or_default());
            sample
                .values
                .iter()
                .for_each(|value| _ = write!(text, ",{}", value.map(|value| value.to_string()).unwrap_or_default()));
        }
        text + "\n"
    }
}
