//! `torsa-run`: simulates a scene file without a window, and prints the states of its bodies.

mod step_times;

use std::io::{self, BufWriter, IsTerminal, Write};
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::{Parser, ValueEnum};
use step_times::StepTimes;
use torsa_scene::{BodyState, Host, Scene, Simulation};

/// Simulates a Torsa scene file without a window.
///
/// Prints the bodies' states, in the file's order, and then the time that the steps took.
/// A bad file gets exit status 2 and one message that names the place and the cause.
#[derive(Parser)]
#[command(name = "torsa-run", version)]
struct Arguments {
    /// The scene, as JSON
    scene: PathBuf,
    /// Threads to step on; the results do not depend on it
    #[arg(long, default_value_t = 1, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    threads: u16,
    /// Print the states after every Nth step, as well as after the last
    #[arg(long, value_name = "N")]
    every: Option<NonZeroU64>,
    /// Step the engine alone, with no Bevy app around it
    #[arg(long)]
    bare: bool,
    /// How to print the states
    #[arg(long, value_enum, default_value_t = Format::Json)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    /// One JSON line for each frame, then one with the times
    Json,
    /// One row for each body in each frame; the times go to standard error
    Csv,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let host = if arguments.bare { Host::Bare } else { Host::Bevy };
    let threads = NonZeroUsize::new(arguments.threads.into()).unwrap_or(NonZeroUsize::MIN);
    let loaded = Scene::load(&arguments.scene).and_then(|scene| Ok((Simulation::new(&scene, host, threads)?, scene)));
    match loaded.map(|(simulation, scene)| run(simulation, &scene, &arguments)) {
        Err(error) => {
            eprintln!("{}: {error}", arguments.scene.display());
            ExitCode::from(2)
        }
        // A reader such as `head` may stop early.
        Ok(Err(error)) if error.kind() != io::ErrorKind::BrokenPipe => {
            eprintln!("cannot write the output: {error}");
            ExitCode::FAILURE
        }
        Ok(_) => ExitCode::SUCCESS,
    }
}

fn run(mut simulation: Simulation, scene: &Scene, arguments: &Arguments) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    let mut progress = Progress::new(scene.steps());
    if arguments.format == Format::Csv {
        writeln!(
            out,
            "step,time,body,{}",
            if scene.dimension() == 2 { "x,y,angle,vx,vy,spin" } else { "x,y,z,qx,qy,qz,qw,vx,vy,vz,wx,wy,wz" }
        )?;
    }
    let mut times = StepTimes::new(scene.steps());
    for step in 1..=scene.steps() {
        let start = Instant::now();
        simulation.step();
        times.add(start.elapsed());
        if step == scene.steps() || arguments.every.is_some_and(|every| step % every == 0) {
            progress.make_way();
            match arguments.format {
                Format::Json => {
                    writeln!(out, r#"{{"step": {step}, "bodies": {}}}"#, serde_json::to_string(&simulation.states())?)?
                }
                Format::Csv => write_rows(&mut out, step, step as f64 / scene.hz(), &simulation.states())?,
            }
        }
        progress.show(step, start);
    }
    progress.clear();
    match arguments.format {
        Format::Json => writeln!(out, "{times}")?,
        Format::Csv => eprintln!("{times}"),
    }
    out.flush()
}

fn write_rows(out: &mut impl Write, step: u64, time: f64, states: &[BodyState]) -> io::Result<()> {
    for (body, state) in states.iter().enumerate() {
        let numbers = match *state {
            BodyState::Plane { position, rotation, velocity, angular_velocity, .. } => {
                [&position.to_array()[..], &[rotation], &velocity.to_array(), &[angular_velocity]].concat()
            }
            BodyState::Space { position, rotation, velocity, angular_velocity, .. } => {
                [&position.to_array()[..], &rotation.to_array(), &velocity.to_array(), &angular_velocity.to_array()]
                    .concat()
            }
        };
        write!(out, "{step},{time},{body}")?;
        numbers.iter().try_for_each(|number| write!(out, ",{number}"))?;
        writeln!(out)?;
    }
    Ok(())
}

/// The time before progress is first shown, so that a short run shows none.
const PROGRESS_DELAY: Duration = Duration::from_secs(1);
/// The time between updates of the progress line.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(200);

/// A progress line on standard error, shown if that is a terminal and the run takes more than a second.
struct Progress {
    steps: u64,
    due: Option<Instant>,
    is_shown: bool,
    shares_terminal: bool,
}

impl Progress {
    fn new(steps: u64) -> Self {
        let due = io::stderr().is_terminal().then(|| Instant::now() + PROGRESS_DELAY);
        Self { steps, due, is_shown: false, shares_terminal: io::stdout().is_terminal() }
    }

    fn show(&mut self, step: u64, now: Instant) {
        if self.due.is_some_and(|due| now >= due) {
            eprint!("\rstep {step} of {} ({}%)", self.steps, 100 * step / self.steps);
            self.due = Some(now + PROGRESS_INTERVAL);
            self.is_shown = true;
        }
    }

    fn make_way(&mut self) {
        if self.shares_terminal {
            self.clear();
        }
    }

    fn clear(&mut self) {
        if std::mem::take(&mut self.is_shown) {
            eprint!("\r{:40}\r", "");
        }
    }
}
