//! Compares Torsa with Box2D, Box3D, Jolt, Rapier and Avian, and measures how it scales. See `docs/performance.md`.

mod cars;
mod case;
mod chart;
mod cliffs;
mod compare;
mod costs;
mod features;
mod games;
mod headless;
mod kernel;
mod matches;
mod parts;
mod phases;
#[path = "../peers/src/probes.rs"]
mod probes;
mod ragdoll;
mod runner;
mod scenes;

use std::path::PathBuf;

use bevy::prelude::Result;
use case::Recipe;
use clap::Parser;
use parts::Space;
use runner::Runner;

#[derive(Parser)]
struct Arguments {
    /// Threads for every engine
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    threads: u32,
    /// Runs of each engine on each scene, of which the fastest counts
    #[arg(long, default_value_t = 2, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Run the large piles and worlds, at 4 substeps, in place of the game scenes
    #[arg(long)]
    stress: bool,
    /// Only the scenes or features whose names contain one of these, such as `ropes,gas-3d`
    #[arg(long, value_delimiter = ',', value_name = "NAMES")]
    only: Vec<String>,
    /// Only the bare engines, with no Bevy app around them
    #[arg(long)]
    bare: bool,
    /// Run Jolt too, which needs CMake, a C++ compiler and libclang to build
    #[arg(long)]
    jolt: bool,
    /// Hold Torsa to AVX2, as the others are
    #[arg(long)]
    avx2: bool,
    /// Measure scaling, memory, spawning, snapshots, rays, characters and the cost of each feature instead
    #[arg(long)]
    costs: bool,
    /// Measure only the cost of each feature, which needs no other engine
    #[arg(long, conflicts_with = "costs")]
    features: bool,
    /// Measure 500 driving cars beside Rapier's instead
    #[arg(long, conflicts_with_all = ["costs", "features"])]
    cars: bool,
    /// Measure 200 matches of 50 bodies instead, as a world each and all in one
    #[arg(long, conflicts_with_all = ["costs", "features", "cars"])]
    matches: bool,
    /// Measure crowds, blasts and shapes of many parts instead, each beside a simpler scene
    #[arg(long, conflicts_with_all = ["costs", "features", "cars", "matches"])]
    cliffs: bool,
    /// Give the time of each phase of the scenes instead, beside Box's
    #[arg(long, conflicts_with_all = ["costs", "features", "cars", "matches", "cliffs"])]
    phases: bool,
    /// Give the part of the scenes' steps that threads cannot share instead
    #[arg(long, conflicts_with_all = ["costs", "features", "cars", "matches", "cliffs", "phases"])]
    serial: bool,
    /// Time a substep beside the most arithmetic that a core can do instead
    #[arg(long, conflicts_with_all = ["costs", "features", "cars", "matches", "cliffs", "phases", "serial"])]
    kernel: bool,
    /// Where the other engines are built
    #[arg(long, value_name = "FOLDER")]
    peers_target: Option<PathBuf>,
}

impl Arguments {
    fn wants(&self, name: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|part| name.contains(part))
    }

    /// Refuses a misspelt name before anything is built or run.
    fn check_names(&self, names: &[String]) -> Result {
        match self.only.iter().find(|&part| !names.iter().any(|name| name.contains(part))) {
            Some(part) => Err(format!("`{part}` is in none of these names: {}", names.join(", ")).into()),
            None => Ok(()),
        }
    }

    fn build_peers(&self) -> Result<PathBuf> {
        runner::build_peers(&self.peers_target.clone().unwrap_or(runner::folder().join("peers/target")), self.jolt)
    }
}

fn compare_engines(arguments: &Arguments) -> Result {
    let recipes: &[Recipe] = if arguments.stress { &scenes::ALL } else { &games::ALL };
    let all = recipes.iter().flat_map(|&(name, build)| [2, 3].map(|axes| (format!("{name}-{axes}d"), build, axes)));
    arguments.check_names(&all.clone().map(|(name, ..)| name).collect::<Vec<_>>())?;
    let cases = all.filter(|(name, ..)| arguments.wants(name)).map(|(name, build, axes)| (name, build(Space(axes))));
    if arguments.serial {
        return phases::measure_serial_share(cases);
    }
    if arguments.phases {
        return phases::compare(cases, &Runner(arguments.build_peers()?, "box"), arguments.rounds);
    }
    let rows = compare::run(cases, &runner::build_torsa()?, &arguments.build_peers()?, arguments)?;

    let is_charted = arguments.only.is_empty() && arguments.threads == 1 && !arguments.stress && !arguments.avx2;
    if is_charted && let Some(bars) = rows.iter().map(compare::Row::bars).collect::<Option<Vec<_>>>() {
        std::fs::write(runner::folder().join("../docs/performance.svg"), chart::draw(&bars))?;
    }
    Ok(())
}

fn main() -> Result {
    let arguments = Arguments::parse();
    if arguments.kernel {
        return kernel::measure();
    }
    if arguments.matches {
        matches::measure(arguments.threads as usize, arguments.rounds);
        return Ok(());
    }
    if arguments.cliffs {
        arguments.check_names(&cliffs::names())?;
        cliffs::measure(arguments.rounds, &|name| arguments.wants(name));
        return Ok(());
    }
    if arguments.cars {
        return cars::measure(&Runner(arguments.build_peers()?, "rapier"), arguments.rounds);
    }
    if !arguments.costs && !arguments.features {
        return compare_engines(&arguments);
    }
    arguments.check_names(&features::names())?;
    if arguments.costs {
        costs::measure(&Runner(arguments.build_peers()?, "rapier"))?;
    }
    features::measure(arguments.rounds, &|name| arguments.wants(name))
}
