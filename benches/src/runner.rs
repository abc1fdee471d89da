//! Building the programs that run a scene file, and running them.

use std::path::{Path, PathBuf};
use std::process::Command;

use bevy::prelude::Result;
use serde_json::Value;

use crate::case::Case;

/// A command line that takes a scene file.
pub struct Runner(pub PathBuf, pub &'static str);

/// Milliseconds per step.
#[derive(Clone, Copy)]
pub struct Timing {
    pub mean: f64,
    pub p99: f64,
    pub is_sound: bool,
}

pub enum Outcome {
    Timed(Timing),
    /// With the reason.
    Unsupported(String),
}

impl Runner {
    /// The JSON lines that it prints.
    pub fn run(&self, scene: &Value, options: &[&str]) -> Result<Vec<Value>> {
        let file = std::env::temp_dir().join(format!("torsa-bench-{}.json", std::process::id()));
        std::fs::write(&file, scene.to_string())?;
        let output = Command::new(&self.0).args(self.1.split_whitespace()).arg(&file).args(options).output();
        std::fs::remove_file(file)?;
        let output = output?;
        if !output.status.success() {
            let message = String::from_utf8_lossy(&output.stderr);
            return Err(format!("{} {} ended with {}: {message}", self.0.display(), self.1, output.status).into());
        }
        Ok(String::from_utf8(output.stdout)?.lines().map(serde_json::from_str).collect::<Result<_, _>>()?)
    }

    /// Runs `scene`, which is the case's with any settings of this engine's own.
    pub fn time(&self, case: &Case, scene: &Value, threads: u32) -> Result<Outcome> {
        let options = ["--threads", &threads.to_string(), "--every", &case.steps_per_frame().to_string()];
        let lines = self.run(scene, &options)?;
        let (summary, frames) = lines.split_last().ok_or("nothing was printed")?;
        if let Some(reason) = summary["unsupported"].as_str() {
            return Ok(Outcome::Unsupported(reason.into()));
        }
        let time = |key: &str| summary[key].as_f64().ok_or("no time was printed");
        let (mean, p99) = (time("mean_step_ms")?, time("p99_step_ms")?);
        Ok(Outcome::Timed(Timing { mean, p99, is_sound: case.is_sound(frames) }))
    }
}

pub fn folder() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// A plain release build. It goes beside this program, whose build of Bevy it shares.
pub fn build_torsa() -> Result<PathBuf> {
    let program = std::env::current_exe()?;
    let target = program.ancestors().nth(2).ok_or("this program is not in a target folder")?;
    build(folder(), target, "torsa-run", &["--package", "torsa_scene"], &[])
}

/// With AVX2, which the other engines choose when they are compiled. Their Bevy 0.20 asks for a newer Rust than it needs.
pub fn build_peers(target: &Path, with_jolt: bool) -> Result<PathBuf> {
    let flags = [("RUSTFLAGS", "-C target-cpu=x86-64-v3"), ("CFLAGS", "-O3 -DNDEBUG -mavx2")];
    let options = &["--ignore-rust-version", "--features", if with_jolt { "jolt" } else { "" }];
    build(&folder().join("peers"), &std::path::absolute(target)?, "torsa_peers", options, &flags)
}

fn build(folder: &Path, target: &Path, program: &str, options: &[&str], flags: &[(&str, &str)]) -> Result<PathBuf> {
    let status = Command::new("cargo")
        .args(["build", "--release", "--bin", program, "--target-dir"])
        .arg(target)
        .args(options)
        .current_dir(folder)
        .envs(flags.iter().copied())
        .status()?;
    if status.success() {
        Ok(target.join("release").join(program))
    } else {
        Err(format!("{program} did not build").into())
    }
}
