//! Where a step's time goes, beside Box's, and how much of it threads cannot share.

use std::num::NonZeroUsize;
use std::time::Duration;

use bevy::prelude::Result;
use serde_json::Value;
use torsa::profile::{Profile, Stage};
use torsa_scene::{Host, Scene, Simulation};

use crate::case::Case;
use crate::runner::Runner;

/// The serial share is that of work which is split as for so many threads.
const THREADS: usize = 8;

/// Milliseconds of a mean step, for each of [`Stage::ALL`].
type Times = Vec<f64>;

/// All the time, and the serial time, of every step but the first.
fn profile(scene: &Value, threads: usize) -> Result<[Times; 2]> {
    let scene = Scene::parse(scene.to_string().as_bytes())?;
    let (mut simulation, mut sum) = (Simulation::new(&scene, Host::Bare, NonZeroUsize::MIN)?, Profile::default());
    simulation.step();
    for _ in 1..scene.steps() {
        sum += simulation.profile_step(threads).ok_or("the bare engine gave no profile")?;
    }
    let mean = |time: Duration| time.as_secs_f64() * 1e3 / (scene.steps() - 1) as f64;
    Ok([Profile::time, Profile::serial_time].map(|time| Stage::ALL.iter().map(|&it| mean(time(&sum, it))).collect()))
}

/// Box keeps its graph within its narrow phase, and does its continuous collision within its pass over bodies.
fn profile_box(scene: &Value, peer: &Runner) -> Result<Times> {
    let summary = peer.run(scene, &[])?.pop().ok_or("nothing was printed")?;
    let [broad, narrow, solver]: [f64; 3] = serde_json::from_value(summary["mean_phase_ms"].clone())?;
    let step = summary["mean_step_ms"].as_f64().ok_or("no time was printed")?;
    let time = |stage: &Stage| match stage {
        Stage::BroadPhase => broad,
        Stage::NarrowPhase => narrow,
        Stage::Solver => solver,
        Stage::Bodies => step - (broad + narrow + solver),
        _ => 0.0,
    };
    Ok(Stage::ALL.iter().map(time).collect())
}

fn print_head(title: &str) {
    let stages: Vec<_> = Stage::ALL.iter().map(|stage| format!("{stage:?}")).collect();
    println!("\n{title}:\n\n| Scene | {} | All |\n{}|", stages.join(" | "), "| --- ".repeat(stages.len() + 2));
}

/// Each time, and then their sum, in hundredths of the sum of `whole`.
fn percentages(times: &[f64], whole: &[f64]) -> Vec<f64> {
    let whole: f64 = whole.iter().sum();
    times.iter().copied().chain([times.iter().sum()]).map(|time| 100.0 * time / whole).collect()
}

fn print_beside(name: &str, [ours, theirs]: &[Vec<f64>; 2]) {
    let cells: Vec<_> = ours.iter().zip(theirs).map(|(ours, theirs)| format!("{ours:.0} ({theirs:.0})")).collect();
    println!("| {name} | {} |", cells.join(" | "));
}

/// The engines take turns, and each one's fastest round counts.
pub fn compare(cases: impl Iterator<Item = (String, Case)>, peer: &Runner, rounds: u32) -> Result {
    print_head("Torsa's time on one thread, with Box's in brackets, where Box's whole step is 100");
    let mut rows = Vec::new();
    for (name, case) in cases {
        let mut best = [(); 2].map(|()| vec![f64::INFINITY]);
        for _ in 0..rounds {
            let [ours, _] = profile(&case.scene, 1)?;
            for (best, times) in best.iter_mut().zip([ours, profile_box(&case.scene, peer)?]) {
                if times.iter().sum::<f64>() < best.iter().sum() {
                    *best = times;
                }
            }
        }
        let row = best.each_ref().map(|times| percentages(times, &best[1]));
        print_beside(&name, &row);
        rows.push(row);
    }
    let mean = |side: usize, column: usize| rows.iter().map(|row| row[side][column]).sum::<f64>() / rows.len() as f64;
    print_beside("Mean", &[0, 1].map(|side| (0..=Stage::ALL.len()).map(|column| mean(side, column)).collect()));
    Ok(())
}

pub fn measure_serial_share(cases: impl Iterator<Item = (String, Case)>) -> Result {
    print_head(&format!("The percentage of a step that is serial, with its work split as for {THREADS} threads"));
    for (name, case) in cases {
        let [all, serial] = profile(&case.scene, THREADS)?;
        let cells: Vec<_> = percentages(&serial, &all).iter().map(|share| format!("{share:.1}")).collect();
        println!("| {name} | {} |", cells.join(" | "));
    }
    Ok(())
}
