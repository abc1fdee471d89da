//! The engines take turns on each scene, and their times are printed side by side.

use std::path::Path;

use bevy::prelude::Result;

use crate::Arguments;
use crate::case::Case;
use crate::runner::{Outcome, Runner, Timing};

/// No one scene counts for more than this in a mean lead.
const MAX_LEAD: f64 = 10.0;

#[derive(Clone, Copy, PartialEq)]
enum Engine {
    Bare,
    Box,
    Jolt,
    Plugin,
    Rapier,
    Avian,
}

impl Engine {
    fn name(self) -> &'static str {
        match self {
            Self::Bare => "Torsa, bare",
            Self::Box => "Box",
            Self::Jolt => "Jolt",
            Self::Plugin => "Torsa in Bevy",
            Self::Rapier => "Rapier",
            Self::Avian => "Avian",
        }
    }

    fn runner(self, ours: &Path, peers: &Path) -> Runner {
        match self {
            Self::Bare => Runner(ours.into(), "--bare"),
            Self::Box => Runner(peers.into(), "box"),
            Self::Jolt => Runner(peers.into(), "jolt"),
            Self::Plugin => Runner(ours.into(), ""),
            Self::Rapier => Runner(peers.into(), "rapier"),
            Self::Avian => Runner(peers.into(), "avian"),
        }
    }
}

/// Torsa against the fastest of some others.
#[derive(Clone, Copy)]
struct Contest {
    name: &'static str,
    ours: Engine,
    theirs: &'static [Engine],
}

const BOX: Contest = Contest { name: "bare, over Box", ours: Engine::Bare, theirs: &[Engine::Box] };
const JOLT: Contest = Contest { name: "bare, over Jolt", ours: Engine::Bare, theirs: &[Engine::Jolt] };
const BEVY: Contest = Contest { name: "in Bevy", ours: Engine::Plugin, theirs: &[Engine::Rapier, Engine::Avian] };

/// A column of a table.
#[derive(Clone, Copy)]
enum Column {
    Time(Engine),
    Lead(Contest),
}

/// The mean or the 99th percentile.
type Figure = fn(Timing) -> f64;

/// One scene's results.
pub struct Row {
    name: String,
    outcomes: Vec<(Engine, Outcome)>,
}

impl Row {
    fn timing(&self, engine: Engine) -> Option<Timing> {
        self.outcomes.iter().find_map(|outcome| match outcome {
            (it, Outcome::Timed(timing)) if *it == engine => Some(*timing),
            _ => None,
        })
    }

    fn lead(&self, contest: Contest, figure: Figure) -> Option<f64> {
        let theirs = contest.theirs.iter().filter_map(|&engine| self.timing(engine)).map(figure).reduce(f64::min)?;
        Some(theirs / figure(self.timing(contest.ours)?))
    }

    /// Its name and its two bars, if every engine that they need was run.
    pub fn bars(&self) -> Option<(String, [f64; 2])> {
        let [bare, in_bevy] = [BOX, BEVY].map(|contest| self.lead(contest, |timing| timing.mean));
        Some((self.name.clone(), [bare?, in_bevy?]))
    }

    fn print(&self, columns: &[Column], figure: Figure) {
        let cell = |column: &Column| match *column {
            Column::Time(engine) => self
                .timing(engine)
                .map(|timing| format!("{:.3}{}", figure(timing), if timing.is_sound { "" } else { " (UNSOUND)" })),
            Column::Lead(contest) => self.lead(contest, figure).map(|lead| format!("{lead:.2}")),
        };
        let cells: Vec<_> = columns.iter().map(|column| cell(column).unwrap_or("–".into())).collect();
        println!("| {} | {} |", self.name, cells.join(" | "));
    }
}

fn columns(arguments: &Arguments) -> Vec<Column> {
    let mut columns = vec![Column::Time(Engine::Bare), Column::Time(Engine::Box), Column::Lead(BOX)];
    if arguments.jolt {
        columns.extend([Column::Time(Engine::Jolt), Column::Lead(JOLT)]);
    }
    if !arguments.bare {
        columns.extend([Engine::Plugin, Engine::Rapier, Engine::Avian].map(Column::Time));
        columns.push(Column::Lead(BEVY));
    }
    columns
}

fn print_head(title: &str, columns: &[Column], threads: u32) {
    let name = |column: &Column| match column {
        Column::Time(engine) => engine.name(),
        Column::Lead(_) => "Lead",
    };
    println!("\n{title}, in ms, on {threads} thread(s):\n");
    println!("| Scene | {} |", columns.iter().map(name).collect::<Vec<_>>().join(" | "));
    println!("{}|", "| --- ".repeat(columns.len() + 1));
}

fn print_mean_leads(rows: &[Row], columns: &[Column], figure: Figure) {
    println!();
    for column in columns {
        let Column::Lead(contest) = *column else { continue };
        let leads: Vec<_> = rows.iter().filter_map(|row| row.lead(contest, figure)).collect();
        if let Some(least) = leads.iter().copied().reduce(f64::min) {
            let mean = (leads.iter().map(|lead| lead.min(MAX_LEAD).ln()).sum::<f64>() / leads.len() as f64).exp();
            println!(
                "Geometric-mean lead {}: {mean:.2} in {} scene(s), and {least:.2} at least.",
                contest.name,
                leads.len()
            );
        }
    }
}

/// Each figure is the least over the rounds, since a busy machine only ever adds time.
fn take_turns(case: &Case, runners: &[(Engine, Runner)], arguments: &Arguments) -> Result<Vec<(Engine, Outcome)>> {
    let mut own_scene = case.scene.clone();
    own_scene["simd_width"] = if arguments.avx2 { "eight" } else { "widest" }.into();
    let run = |(engine, runner): &(Engine, Runner)| {
        let scene = if matches!(engine, Engine::Bare | Engine::Plugin) { &own_scene } else { &case.scene };
        runner.time(case, scene, arguments.threads)
    };
    let mut outcomes = runners.iter().map(|it| Ok((it.0, run(it)?))).collect::<Result<Vec<_>>>()?;
    for _ in 1..arguments.rounds {
        for (runner, (_, outcome)) in runners.iter().zip(&mut outcomes) {
            if let Outcome::Timed(best) = outcome
                && let Outcome::Timed(Timing { mean, p99, is_sound }) = run(runner)?
            {
                *best =
                    Timing { mean: mean.min(best.mean), p99: p99.min(best.p99), is_sound: is_sound && best.is_sound };
            }
        }
    }
    Ok(outcomes)
}

pub fn run(
    cases: impl Iterator<Item = (String, Case)>,
    ours: &Path,
    peers: &Path,
    arguments: &Arguments,
) -> Result<Vec<Row>> {
    let columns = columns(arguments);
    let runner = |column: &Column| match *column {
        Column::Time(engine) => Some((engine, engine.runner(ours, peers))),
        Column::Lead(_) => None,
    };
    let runners: Vec<_> = columns.iter().filter_map(runner).collect();
    let (mean, p99): (Figure, Figure) = (|timing| timing.mean, |timing| timing.p99);

    print_head("The mean step", &columns, arguments.threads);
    let mut rows = Vec::new();
    for (name, case) in cases {
        let outcomes = take_turns(&case, &runners, arguments).map_err(|error| format!("{name}: {error}"))?;
        let row = Row { name, outcomes };
        row.print(&columns, mean);
        rows.push(row);
    }
    print_mean_leads(&rows, &columns, mean);

    print_head("The 99th percentile of a step", &columns, arguments.threads);
    rows.iter().for_each(|row| row.print(&columns, p99));
    print_mean_leads(&rows, &columns, p99);

    print_unsupported(&rows);
    Ok(rows)
}

fn print_unsupported(rows: &[Row]) {
    let mut scenes = std::collections::BTreeMap::<_, Vec<_>>::new();
    for row in rows {
        for (engine, outcome) in &row.outcomes {
            if let Outcome::Unsupported(reason) = outcome {
                scenes.entry((engine.name(), reason)).or_default().push(row.name.as_str());
            }
        }
    }
    for ((engine, reason), names) in scenes {
        println!("\n{engine} did not run {}: {reason}.", names.join(", "));
    }
}
