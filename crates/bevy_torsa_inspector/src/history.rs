//! What the last steps measured.

use std::collections::VecDeque;
use std::fmt::Write;

use bevy::diagnostic::DiagnosticsStore;
use bevy::prelude::*;
use bevy_torsa::engine::Linear;
use bevy_torsa::{Physics, PhysicsDiagnostics, PhysicsTime};

use crate::PhysicsInspector;
use crate::inspected::Inspected;
use crate::potential::potential_energy;

/// Steps that are kept.
const LENGTH: usize = 1024;

/// Each with its unit.
pub const COLUMNS: [(&str, &str); 13] = [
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
];

pub struct Sample<D: Inspected> {
    pub time: f64,
    /// By [`COLUMNS`].
    pub values: [Option<f32>; COLUMNS.len()],
    /// The selected body, and its centre of mass.
    pub selected: Option<(Entity, D::Vector)>,
}

#[derive(Resource, Default)]
pub struct History<D: Inspected>(pub VecDeque<Sample<D>>);

pub fn record<D: Inspected>(
    physics: Physics<D>,
    (inspector, clock): (Res<PhysicsInspector>, Res<PhysicsTime>),
    timing: Option<(Res<DiagnosticsStore>, Res<PhysicsDiagnostics<D>>)>,
    mut history: ResMut<History<D>>,
) {
    if clock.delta_secs() == 0.0 {
        return;
    }
    let time = physics.engine().time();
    let totals = physics.totals();
    let potential = potential_energy(physics.engine());
    let selected = inspector.selected.and_then(|entity| Some((entity, physics.body(entity)?)));
    let sums = [
        totals.kinetic_energy,
        potential,
        totals.kinetic_energy + potential,
        totals.momentum.length(),
        totals.angular_momentum.length(),
    ];
    let own = [
        selected.map(|(_, body)| body.velocity().length()),
        selected.map(|(_, body)| body.angular_velocity().length()),
    ];
    let phases = timing.iter().flat_map(|(store, paths)| {
        paths.phases.iter().map(|(_, path)| store.get_measurement(path).map(|it| it.value as f32))
    });
    let mut values = sums.into_iter().map(Some).chain(own).chain(phases);

    // After going back in time, what followed never happened.
    let kept = history.0.partition_point(|sample| sample.time < time);
    history.0.truncate(kept);
    if history.0.len() == LENGTH {
        history.0.pop_front();
    }
    let selected = selected.map(|(entity, body)| (entity, body.center_of_mass()));
    history.0.push_back(Sample { time, values: std::array::from_fn(|_| values.next().flatten()), selected });
}

impl<D: Inspected> History<D> {
    pub fn to_csv(&self, name_of: impl Fn(Entity) -> String) -> String {
        let mut text =
            COLUMNS.iter().fold("time (s),body".to_owned(), |text, (name, unit)| format!("{text},{name} ({unit})"));
        for sample in &self.0 {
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
