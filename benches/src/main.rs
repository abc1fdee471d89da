//! Compares Torsa with Box2D, Box3D, Rapier and Avian, and measures how it scales. See `docs/performance.md`.

mod chart;
mod costs;
mod scenes;

use std::path::{Path, PathBuf};
use std::process::Command;

use bevy::prelude::Result;
use clap::Parser;
use scenes::Case;
use serde_json::Value;

#[derive(Parser)]
struct Arguments {
    /// Threads for every engine
    #[arg(long, default_value_t = 1)]
    threads: u32,
    /// Runs of each engine on each scene, of which the fastest counts
    #[arg(long, default_value_t = 2)]
    rounds: u32,
    /// Only the scenes whose names contain this
    #[arg(long, default_value = "")]
    only: String,
    /// Hold Torsa to AVX2, as the others are
    #[arg(long)]
    avx2: bool,
    /// Measure scaling, memory, spawning, snapshots, rays and characters instead
    #[arg(long)]
    costs: bool,
    /// Where the other engines are built
    #[arg(long, value_name = "FOLDER")]
    peers_target: Option<PathBuf>,
}

/// A command line that takes a scene file.
pub struct Runner(PathBuf, &'static str);

impl Runner {
    /// The JSON lines that it prints.
    pub fn run(&self, scene: &Value, options: &[&str]) -> Result<Vec<Value>> {
        let file = std::env::temp_dir().join(format!("torsa-bench-{}.json", std::process::id()));
        std::fs::write(&file, scene.to_string())?;
        let output = Command::new(&self.0).args(self.1.split_whitespace()).arg(&file).args(options).output();
        std::fs::remove_file(file)?;
        Ok(String::from_utf8(output?.stdout)?.lines().map(serde_json::from_str).collect::<Result<_, _>>()?)
    }

    /// Milliseconds per step, and the scene's error.
    fn time(&self, case: &Case, scene: &Value, threads: u32) -> Result<(f64, f32)> {
        match &self.run(scene, &["--threads", &threads.to_string()])?[..] {
            [.., frame, times] => {
                Ok((times["mean_step_ms"].as_f64().ok_or("no time")?, (case.error)(&case.scene, frame)))
            }
            _ => Err(format!("{} {} failed on {}", self.0.display(), self.1, case.name).into()),
        }
    }
}

fn build(folder: &Path, target: &Path, flags: &[(&str, &str)]) -> Result<PathBuf> {
    let status = Command::new("cargo")
        .args(["build", "--release", "--target-dir"])
        .arg(target)
        .current_dir(folder)
        .envs(flags.iter().copied())
        .status()?;
    if status.success() {
        Ok(target.join("release"))
    } else {
        Err(format!("{} did not build", folder.display()).into())
    }
}

fn main() -> Result {
    let (arguments, here) = (Arguments::parse(), Path::new(env!("CARGO_MANIFEST_DIR")));
    // Torsa gets a plain release build. The others get AVX2, which they choose when they are compiled.
    let ours = build(&here.join(".."), &here.join("../target"), &[])?.join("torsa-run");
    let flags = [("RUSTFLAGS", "-C target-cpu=x86-64-v3"), ("CFLAGS", "-O3 -DNDEBUG -mavx2")];
    let peers = build(&here.join("peers"), &arguments.peers_target.unwrap_or(here.join("peers/target")), &flags)?
        .join("torsa_peers");
    if arguments.costs {
        return costs::measure(&Runner(peers, "rapier"));
    }
    let runners = [
        Runner(ours.clone(), "--bare"),
        Runner(peers.clone(), "box"),
        Runner(ours.clone(), ""),
        Runner(peers.clone(), "rapier"),
        Runner(peers, "avian"),
    ];
    println!("| Scene | Torsa, bare | Box | Lead | Torsa in Bevy | Rapier | Avian | Lead |\n{}|", "| --- ".repeat(8));
    let mut leads = Vec::new();
    for case in scenes::all().filter(|case| case.name.contains(&arguments.only)) {
        let mut own_scene = case.scene.clone();
        own_scene["simd_width"] = if arguments.avx2 { "eight" } else { "widest" }.into();
        let mut best = [(f64::MAX, 0.0); 5];
        for index in (0..arguments.rounds).flat_map(|_| 0..runners.len()) {
            let scene = if runners[index].0 == ours { &own_scene } else { &case.scene };
            let result = runners[index].time(&case, scene, arguments.threads)?;
            best[index] = if result.0 < best[index].0 { result } else { best[index] };
        }
        let [a, b, c, d, e] =
            best.map(|(time, error)| format!("{time:.3} ({})", if error <= case.limit { "sound" } else { "UNSOUND" }));
        let lead = [best[1].0 / best[0].0, best[3].0.min(best[4].0) / best[2].0];
        println!("| {} | {a} | {b} | {:.2} | {c} | {d} | {e} | {:.2} |", case.name, lead[0], lead[1]);
        leads.push((case.name, lead));
    }
    let mean =
        |side: usize| (leads.iter().map(|lead| lead.1[side].min(10.0).ln()).sum::<f64>() / leads.len() as f64).exp();
    println!(
        "\nms per step on {} thread(s). Geometric-mean lead: {:.2} bare, {:.2} in Bevy.",
        arguments.threads,
        mean(0),
        mean(1)
    );
    if arguments.only.is_empty() && arguments.threads == 1 && !arguments.avx2 {
        std::fs::write(here.join("../docs/performance.svg"), chart::draw(&leads))?;
    }
    Ok(())
}
